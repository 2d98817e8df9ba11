"""The p-median problem."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_values
from bench.geometry import distances
from bench.peers import cpsat


def generate(rng: Generator, towns: int) -> Data:
    points = 100 * rng.random((towns, 2))
    return {"people": rng.integers(1, 100, towns), "p": 2 + towns // 15, "km": distances(points, points)}


def check(data: Data, opened: Answer) -> float:
    require_values(opened, len(data["km"]), (False, True))
    require(sum(opened) == data["p"], "p depots are open")
    return float(data["people"] @ data["km"][:, np.flatnonzero(opened)].min(axis=1))


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """Elloumi's formulation in metres, kept to the nearest few times the towns that a depot serves."""
    metres = np.round(1000 * data["km"])
    opened, costs = cpsat.booleans(model, len(metres)), []
    model.add(sum(opened) == data["p"])
    for people, far in zip(data["people"], metres, strict=True):
        near = np.argsort(far)[: 3 * len(far) // data["p"]]
        beyond = cpsat.booleans(model, len(near) - 1)  # no depot is open up to this one
        for before, depot, after in zip([True, *beyond], opened[near], [*beyond, False], strict=True):
            model.add_bool_or(depot, after).only_enforce_if(before)
        costs.append(cpsat.dot(people * np.diff(far[near]), beyond))
    model.minimize(sum(costs))
    return cpsat.reader(opened)


FAMILY = Family(
    name="pmedian",
    goal="minimize",
    model=MODELS / "pmedian.lsm",
    answer="open",
    check=check,
    generate=generate,
    sizes=(400,),
    peers=(cpsat.peer(for_cpsat),),
)
