"""Load balancing on unrelated parallel machines."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require_values
from bench.peers import cpsat


def generate(rng: Generator, jobs: int) -> Data:
    """A job that is long on one machine is long on all, which makes the loads hard to level."""
    return {"hours": rng.integers(10, 1000, (jobs, 1)) + rng.integers(200, size=(jobs, 2 + jobs // 10))}


def check(data: Data, machine: Answer) -> int:
    jobs, machines = data["hours"].shape
    require_values(machine, jobs, range(machines))
    return int(np.bincount(machine, data["hours"][range(jobs), machine]).max())


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    hours = data["hours"]
    given = cpsat.choices(model, *hours.shape)
    makespan = model.new_int_var(0, int(hours.max(axis=1).sum()), "")
    for lengths, jobs in zip(hours.T, given.T, strict=True):
        model.add(cpsat.dot(lengths, jobs) <= makespan)
    model.minimize(makespan)
    return cpsat.choice_reader(given)


FAMILY = Family(
    name="machines",
    goal="minimize",
    model=MODELS / "machines.lsm",
    answer="machine",
    check=check,
    generate=generate,
    sizes=(200,),
    peers=(cpsat.peer(for_cpsat),),
    has_slack=True,
)
