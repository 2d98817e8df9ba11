"""The permutation flow shop."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.family import Answer, Data, Family, require
from bench.peers import cpsat

NO_PRESOLVE = {"cp_model_presolve": False, "cp_model_probing_level": 0}
"""Or it would take most of the time."""


def generate(rng: Generator, jobs: int) -> Data:
    """After Taillard, with at most 20 machines."""
    machines = min(20, 2 + jobs // 2)
    return {"jobs": jobs, "machines": machines, "duration": rng.integers(1, 100, (jobs, machines))}


def finishes(duration: NDArray[Any]) -> NDArray[Any]:
    """By job and machine, when the jobs go in the order of the rows."""
    columns = [np.zeros(len(duration), int)]
    for lengths in duration.T:
        busy = lengths.cumsum()
        columns.append(busy + np.maximum.accumulate(columns[-1] - (busy - lengths)))
    return np.transpose(columns[1:])


def check(data: Data, order: Answer) -> int:
    require(sorted(order) == list(range(1, data["jobs"] + 1)), "each job is done once")
    return int(finishes(data["duration"][np.subtract(order, 1)])[-1, -1])


def inserted_order(duration: NDArray[Any]) -> list[int]:
    """Nawaz, Enscore and Ham: from the longest job down, put each where it delays the end least."""
    order: list[int] = []
    for job in np.argsort(-duration.sum(axis=1)).tolist():
        options = ([*order[:place], job, *order[place:]] for place in range(len(order) + 1))
        order = min(options, key=lambda option: finishes(duration[option])[-1, -1])
    return order


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """A job for each place, and its finish on each machine. The order by insertion is the hint."""
    duration = data["duration"]
    order = inserted_order(duration)
    hinted = finishes(duration[order])
    placed = cpsat.choices(model, len(order), len(order))
    for places in placed.T:
        model.add_exactly_one(places)
    finish = cpsat.integers(model, np.full_like(duration, hinted.max()))
    for (place, machine), done in np.ndenumerate(finish):
        start = done - cpsat.dot(duration[:, machine], placed[place])
        model.add(start >= (finish[place - 1, machine] if place else 0))
        model.add(start >= (finish[place, machine - 1] if machine else 0))
        model.add_hint(done, hinted[place, machine])
    for (place, job), literal in np.ndenumerate(placed):
        model.add_hint(literal, order[place] == job)
    model.minimize(finish[-1, -1])
    return cpsat.reader(placed, lambda values: 1 + values.argmax(axis=1))


FAMILY = Family(
    name="flowshop",
    goal="minimize",
    model="flowshop",
    answer="order",
    check=check,
    generate=generate,
    sizes=(50, 100),
    peers=(cpsat.peer(for_cpsat, **NO_PRESOLVE),),
)
