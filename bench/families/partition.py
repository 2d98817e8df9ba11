"""Balanced graph partitioning."""

import math

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_values
from bench.formats import dimacs
from bench.geometry import distances
from bench.peers import cpsat

PARTS = 4


def generate(rng: Generator, size: int) -> Data:
    """A geometric graph with about ten neighbours to a node, and 3% of imbalance."""
    points = rng.random((size, 2))
    joined = np.triu(distances(points, points) < math.sqrt(10 / (math.pi * size)), 1)
    graph = dimacs.graph(size, (np.argwhere(joined) + 1).tolist())
    return {"G": graph, "parts": PARTS, "largest": math.ceil(1.03 * size / PARTS)}


def check(data: Data, part: Answer) -> int:
    require_values(part, len(data["G"]["nodes"]), range(data["parts"]))
    require(np.bincount(part).max() <= data["largest"], "no part is too large")
    return sum(part[u - 1] != part[v - 1] for u, v in data["G"]["edges"])


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    inside = cpsat.choices(model, len(data["G"]["nodes"]), data["parts"])
    for nodes in inside.T:
        model.add(sum(nodes) <= data["largest"])
    cuts = cpsat.booleans(model, len(data["G"]["edges"]))
    for cut, (u, v) in zip(cuts, data["G"]["edges"], strict=True):
        for one, other in zip(inside[u - 1], inside[v - 1], strict=True):
            model.add(one == other).only_enforce_if(~cut)
    model.minimize(sum(cuts))
    return cpsat.choice_reader(inside)


FAMILY = Family(
    name="partition",
    goal="minimize",
    model=MODELS / "partition.lsm",
    answer="part",
    check=check,
    generate=generate,
    sizes=(500,),
    peers=(cpsat.peer(for_cpsat),),
)
