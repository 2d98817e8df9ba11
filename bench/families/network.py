"""Capacitated fixed-charge network design for many commodities."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_table
from bench.geometry import distances
from bench.peers import cpsat


def generate(rng: Generator, nodes: int) -> Data:
    """After Crainic, Frangioni and Gendron. A ring joins all nodes, and each has links to five near ones."""
    places = rng.random((nodes, 2))
    far = distances(places, places)
    linked = np.roll(np.eye(nodes, dtype=bool), 1, axis=1)
    np.put_along_axis(linked, far.argsort(axis=1)[:, 1:6], True, axis=1)
    tail, head = np.nonzero(linked | linked.T)
    haul = 5 + 50 * far[tail, head]
    links = [tail, head, rng.integers(60, 160, len(tail)), haul * rng.uniform(30, 70, len(tail)), haul]
    ends = [rng.choice(nodes, 2, replace=False) for _ in range(2 * nodes)]
    orders = [np.arange(len(ends)), ends, rng.integers(5, 26, len(ends))]
    return {"links": np.column_stack(links).astype(int).tolist(), "orders": np.column_stack(orders).tolist()}


def check(data: Data, answer: Answer) -> int:
    tail, head, capacity, build, haul = np.transpose(data["links"])
    flow = require_table(answer, (len(data["orders"]), len(tail)), range(capacity.max() + 1))
    for (_, source, sink, amount), sent in zip(data["orders"], flow, strict=True):
        surplus = np.bincount([*head, source], [*sent, amount]) - np.bincount([*tail, sink], [*sent, amount])
        require(not surplus.any(), "each order's goods get from its source to its sink")
    load = flow.sum(axis=0)
    require((load <= capacity).all(), "no link is overloaded")
    return int(haul @ load + build @ (load > 0))


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """The strong formulation, which ties each single flow to its link."""
    tail, head, capacity, build, haul = np.transpose(data["links"])
    flow = cpsat.integers(model, np.minimum.outer(np.array(data["orders"])[:, 3], capacity))
    built = cpsat.booleans(model, len(tail))
    for (_, source, sink, amount), sent in zip(data["orders"], flow, strict=True):
        for node in range(tail.max() + 1):
            supply = amount * ((node == source) - (node == sink))
            model.add(sum(sent[tail == node]) - sum(sent[head == node]) == supply)
        for part, is_built in zip(sent, built, strict=True):
            model.add(part <= amount * is_built)
    load = flow.sum(axis=0)
    for carried, room in zip(load, capacity * built, strict=True):
        model.add(carried <= room)
    model.minimize(haul @ load + build @ built)
    return cpsat.reader(flow)


FAMILY = Family(
    name="network",
    goal="minimize",
    model=MODELS / "network.lsm",
    answer="flows",
    check=check,
    generate=generate,
    sizes=(20,),
    peers=(cpsat.peer(for_cpsat),),
)
