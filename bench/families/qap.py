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
    """A cubic formulation, hinted with the identity. A table for each pair of parts is far too large."""
    flow, dist = data["flow"], data["dist"]
    placed = cpsat.choices(model, *flow.shape)
    for parts in placed.T:
        model.add_exactly_one(*parts)
    away = np.empty(flow.shape, object)  # how far a part is from a slot
    for part, slot in np.ndindex(flow.shape):
        away[part, slot] = model.new_int_var(0, int(dist.max()), "")
        model.add(away[part, slot] == cpsat.dot(dist[slot], placed[part]))
        model.add_hint(away[part, slot], int(dist[slot, part]))
        model.add_hint(placed[part, slot], part == slot)
    costs = [model.new_int_var(0, int(flows.sum() * dist.max()), "") for flows in flow]
    for part, cost in enumerate(costs):
        model.add_hint(cost, int(flow[part] @ dist[part]))
        for slot, there in enumerate(placed[part]):
            model.add(cost == cpsat.dot(flow[part], away[:, slot])).only_enforce_if(there)
    model.minimize(sum(costs))
    return cpsat.choice_reader(placed)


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
    # Presolve would use up CP-SAT's time on a model of this size.
    peers=(Peer("SciPy", "scipy", with_scipy), cpsat.peer(for_cpsat, cp_model_presolve=False)),
)
