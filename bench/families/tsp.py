"""The travelling salesman. An instance has either points `x`, `y` or a matrix `dist`."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.family import Answer, Data, Family, Floor, require
from bench.formats import tsplib
from bench.peers import cpsat, lkh

NEIGHBOURS = 10


def generate(rng: Generator, size: int) -> Data:
    x, y = rng.integers(100_000, size=(2, size)).astype(float)
    return {"x": x, "y": y}


def cities(data: Data) -> NDArray[np.int64]:
    return np.arange(len(data["x" if "x" in data else "dist"]))


def distance(data: Data, a: Any, b: Any) -> NDArray[np.int64]:
    if "dist" in data:
        return data["dist"][a, b]
    return (np.hypot(data["x"][a] - data["x"][b], data["y"][a] - data["y"][b]) + 0.5).astype(np.int64)


def check(data: Data, tour: Answer) -> int:
    require(sorted(tour) == cities(data).tolist(), "each city is visited once")
    return int(distance(data, tour, np.roll(tour, -1)).sum())


def nearest_neighbour_tour(data: Data) -> list[int]:
    tour, left = [0], cities(data)[1:]
    while len(left):
        tour.append(int(left[distance(data, tour[-1], left).argmin()]))
        left = left[left != tour[-1]]
    return tour


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """A circuit on the arcs between near cities and those of a greedy tour, which is the hint."""
    every, greedy = cities(data), nearest_neighbour_tour(data)
    hinted = set(zip(greedy, greedy[1:] + greedy[:1], strict=True))
    near = {
        (a, b)
        for a in greedy
        for b in distance(data, a, every).argsort()[: NEIGHBOURS + 1].tolist()
        if a != b
    }
    arcs = sorted(hinted | near | {(b, a) for a, b in near})
    used = cpsat.booleans(model, len(arcs))
    model.add_circuit([(*arc, literal) for arc, literal in zip(arcs, used, strict=True)])
    for arc, literal in zip(arcs, used, strict=True):
        model.add_hint(literal, arc in hinted)
    tails, heads = np.array(arcs).T
    model.minimize(cpsat.dot(distance(data, tails, heads), used))

    def follow(chosen: NDArray[np.int64]) -> list[int]:
        tour, after = [0], heads[chosen == 1]  # arcs are sorted by tail
        while len(tour) < len(every):
            tour.append(after[tour[-1]])
        return tour

    return cpsat.reader(used, follow)


FAMILY = Family(
    name="tsp",
    goal="minimize",
    model=lambda data: "tsp_points" if "x" in data else "tsp",
    answer="tour",
    check=check,
    read=lambda path, _: tsplib.read(path),
    generate=generate,
    sizes=(1000,),
    milestones=(1, 0.1, 0),
    floors={"pr1002": Floor(percent=0.1), "fnl4461": Floor(percent=0.3), "usa13509": Floor(percent=1)},
    peers=(lkh.PEER, replace(cpsat.peer(for_cpsat), suits=lambda data: len(cities(data)) <= 5000)),
)
