"""Quadratic assignment."""

import math
from pathlib import Path

import numpy as np
from numpy.random import Generator

from bench.family import Answer, Data, Family, Floor, require
from bench.formats.numbers import Numbers
from bench.peers import cpsat
from bench.peers.peer import Attempt, Peer


def read(path: Path, _: float | None) -> Data:
    numbers = Numbers(path)
    size = numbers.one()
    return {"flow": numbers.take(size, size), "dist": numbers.take(size, size)}


def generate(rng: Generator, size: int) -> Data:
    flow, dist = np.triu(rng.integers(100, size=(2, size, size)), 1)
    return {"flow": flow + flow.T, "dist": dist + dist.T}


def check(data: Data, slot: Answer) -> int:
    require(sorted(slot) == list(range(len(data["flow"]))), "each part has a slot of its own")
    return int((data["flow"] * data["dist"][np.ix_(slot, slot)]).sum())


def with_scipy(data: Data, attempt: Attempt) -> None:
    """Restarts of FAQ, which gets much further than SciPy's 2-opt in the same time."""
    from scipy.optimize import quadratic_assignment

    options, best = {"P0": "randomized", "rng": np.random.default_rng(attempt.seed)}, math.inf
    flow, dist = data["flow"].astype(float), data["dist"].astype(float)
    attempt.start()
    while attempt.left > 0:
        found = quadratic_assignment(flow, dist, options=options)
        if found.fun < best:
            best = found.fun
            attempt.offer(found.col_ind.tolist())


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    flow, dist = data["flow"], data["dist"]
    size, farthest = len(flow), int(dist.max())
    slot = [model.new_int_var(0, size - 1, "") for _ in flow]
    model.add_all_different(slot)
    for part, variable in enumerate(slot):
        model.add_hint(variable, part)
    symmetric = (dist == dist.T).all()
    weights = np.triu(flow + np.tril(flow, -1).T) if symmetric else flow
    pairs, table = np.argwhere(weights).tolist(), dist.ravel().tolist()
    apart = [model.new_int_var(0, farthest, "") for _ in pairs]
    for (p, q), distance in zip(pairs, apart, strict=True):
        cell = model.new_int_var(0, size * size - 1, "")
        model.add(cell == size * slot[p] + slot[q])
        model.add_element(cell, table, distance)
    model.minimize(cpsat.dot(weights[weights != 0], apart))
    return cpsat.reader(slot)


FAMILY = Family(
    name="qap",
    goal="minimize",
    model="qap",
    answer="slot",
    check=check,
    read=read,
    generate=generate,
    sizes=(50,),
    floors={"tai50a": Floor(percent=0.8), "sko100a": Floor(percent=0.1)},
    peers=(Peer("SciPy", "scipy", with_scipy), cpsat.peer(for_cpsat)),
)
