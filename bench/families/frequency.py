"""Frequency assignment with the least span."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_values
from bench.geometry import distances
from bench.peers import cpsat


def generate(rng: Generator, size: int) -> Data:
    """The closer two transmitters stand, the further apart their channels must be."""
    points = rng.random((size, 2))
    gaps = np.triu(np.ceil(6 - 20 * distances(points, points)).clip(0).astype(int), 1)
    separations = [{"a": a, "b": b, "gap": int(gaps[a, b])} for a, b in np.argwhere(gaps).tolist()]
    return {"transmitters": size, "channels": 20 + size, "separations": separations}


def check(data: Data, channel: Answer) -> int:
    require_values(channel, data["transmitters"], range(data["channels"]))
    require(
        all(abs(channel[s["a"]] - channel[s["b"]]) >= s["gap"] for s in data["separations"]),
        "channels are far enough apart",
    )
    return max(channel) - min(channel)


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """The band starts at channel 0, and a Boolean orders each pair."""
    highest, *channel = cpsat.integers(model, np.full(1 + data["transmitters"], data["channels"] - 1))
    for separation in data["separations"]:
        above, difference = model.new_bool_var(""), channel[separation["a"]] - channel[separation["b"]]
        model.add(difference >= separation["gap"]).only_enforce_if(above)
        model.add(difference <= -separation["gap"]).only_enforce_if(~above)
    model.add_max_equality(highest, channel)
    model.minimize(highest)
    return cpsat.reader(channel)


FAMILY = Family(
    name="frequency",
    goal="minimize",
    model=MODELS / "frequency.lsm",
    answer="channel",
    check=check,
    generate=generate,
    sizes=(150,),
    peers=(cpsat.peer(for_cpsat),),
)
