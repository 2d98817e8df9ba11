"""Generalised assignment."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from bench.family import Answer, Data, Family, Floor, require, require_values
from bench.formats.numbers import Numbers
from bench.peers import linear


def read(path: Path, _: float | None) -> Data:
    numbers = Numbers(path)
    agents, jobs = numbers.take(2)
    cost, size = numbers.take(2, agents, jobs)
    return {"cost": cost, "size": size, "capacity": numbers.take(agents)}


def generate(rng: Generator, jobs: int) -> Data:
    """Chu and Beasley's type D, in which cheap jobs are big."""
    agents = 3 + jobs // 12
    size = rng.integers(1, 101, (agents, jobs))
    cost = 111 - size + rng.integers(-10, 11, size.shape)
    return {"cost": cost, "size": size, "capacity": 4 * size.sum(axis=1) // (5 * agents)}


def check(data: Data, agent: Answer) -> int:
    agents, jobs = data["cost"].shape
    require_values(agent, jobs, range(agents))
    given = np.equal.outer(range(agents), agent)
    require(((data["size"] * given).sum(axis=1) <= data["capacity"]).all(), "no agent is overloaded")
    return int(data["cost"][given].sum())


def program(data: Data) -> linear.Program:
    given = np.arange(data["cost"].size).reshape(data["cost"].shape)
    once = [linear.Row(job, low=1, high=1) for job in given.T]
    loads = [
        linear.Row(given[a], data["size"][a], high=most) for a, most in enumerate(data["capacity"].tolist())
    ]
    return linear.Program(data["cost"].ravel(), once + loads, lambda x: x[given].argmax(axis=0))


FAMILY = Family(
    name="gap",
    goal="minimize",
    model="gap",
    answer="agent",
    check=check,
    read=read,
    generate=generate,
    sizes=(200,),
    floors={"d20200": Floor(percent=0.8), "d30900": Floor(percent=0.4)},
    peers=linear.peers(program),
)
