"""Landing aircraft on several runways."""

from itertools import combinations

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_table
from bench.peers import cpsat

WAKES = np.array([[96, 157, 196], [60, 69, 131], [60, 69, 82]])
"""Seconds between a heavy, medium or light aircraft and the next."""


def generate(rng: Generator, planes: int) -> Data:
    """After Beasley, Krishnamoorthy, Sharaiha and Abramson, with two runways that are nearly full."""
    weight, target = rng.integers(3, size=planes), 600 + rng.integers(55 * planes, size=planes)
    return {
        "runways": 2,
        "earliest": target - rng.integers(60, 600, planes),
        "target": target,
        "latest": target + 1800,
        "early_cost": rng.integers(10, 20, planes),
        "late_cost": rng.integers(15, 40, planes),
        "wake": WAKES[np.ix_(weight, weight)],
    }


def check(data: Data, answer: Answer) -> int:
    time, runway = require_table(answer, (2, len(data["target"])), range(data["latest"].max() + 1))
    require((runway < data["runways"]).all(), "each runway exists")
    require(((data["earliest"] <= time) & (time <= data["latest"])).all(), "each lands within its window")
    clear = time[:, None] + data["wake"] <= time
    require(not np.triu((runway[:, None] == runway) & ~clear & ~clear.T, 1).any(), "none lands in a wake")
    delay = time - data["target"]
    return int(data["late_cost"] @ delay.clip(0) - data["early_cost"] @ delay.clip(None, 0))


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    earliest, target, latest, wake = data["earliest"], data["target"], data["latest"], data["wake"]
    early, late = cpsat.integers(model, target - earliest), cpsat.integers(model, latest - target)
    time, runway = cpsat.integers(model, latest), cpsat.integers(model, 0 * target + data["runways"] - 1)
    uses = cpsat.choices(model, len(target), data["runways"])
    for plane, wanted in enumerate(target):
        model.add(time[plane] == wanted - early[plane] + late[plane])
        model.add(runway[plane] == cpsat.dot(range(data["runways"]), uses[plane]))
    for p, q in combinations(range(len(target)), 2):
        if latest[p] + wake[p, q] > earliest[q] and latest[q] + wake[q, p] > earliest[p]:
            leads, follows = cpsat.booleans(model, 2)
            model.add(time[p] + wake[p, q] <= time[q]).only_enforce_if(leads)
            model.add(time[q] + wake[q, p] <= time[p]).only_enforce_if(follows)
            for one, other in zip(uses[p], uses[q], strict=True):
                model.add_bool_or(~one, ~other, leads, follows)
    model.minimize(cpsat.dot(data["early_cost"], early) + cpsat.dot(data["late_cost"], late))
    return cpsat.reader([time, runway])


FAMILY = Family(
    name="landing",
    goal="minimize",
    model=MODELS / "landing.lsm",
    answer=lambda reported: [reported["time"], reported["runway"]],
    check=check,
    generate=generate,
    sizes=(100,),
    peers=(cpsat.peer(for_cpsat),),
)
