"""The permutation flow shop."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.families import jobshop
from bench.family import Answer, Data, Family, require
from bench.peers import cpsat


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
    """One Boolean for each pair of jobs orders it on all machines. The order by insertion is the hint."""
    duration = data["duration"]
    order = inserted_order(duration)
    hinted = finishes(duration[order])[np.argsort(order)]
    start = cpsat.integers(model, hinted.max() - duration)
    finish = start + duration
    for steps in cpsat.intervals(model, start, duration).T:
        model.add_no_overlap(steps)
    for a, b in combinations(order, 2):
        is_first = model.new_bool_var("")
        model.add_hint(is_first, True)
        for first, second, literal in [(a, b, is_first), (b, a, ~is_first)]:
            for done, following in zip(finish[first], start[second], strict=True):
                model.add(done <= following).only_enforce_if(literal)
    model.add_hint(jobshop.minimize_makespan(model, start, finish, hinted.max()), hinted.max())
    for variable, value in zip(start.flat, (hinted - duration).flat, strict=True):
        model.add_hint(variable, value)
    return cpsat.reader(start[:, 0], lambda values: 1 + values.argsort())


FAMILY = Family(
    name="flowshop",
    goal="minimize",
    model="flowshop",
    answer="order",
    check=check,
    generate=generate,
    sizes=(50, 100),
    peers=(cpsat.peer(for_cpsat),),
)
