"""The job shop."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.family import Answer, Data, Family, Floor, require, require_table
from bench.peers import cpsat


def instance(machine: NDArray[Any], duration: NDArray[Any]) -> Data:
    jobs, machines = duration.shape
    return {"jobs": jobs, "machines": machines, "machine": machine, "duration": duration}


def read(path: Path, _: float | None) -> Data:
    jobs, machines, *pairs = map(int, re.sub("#.*", "", path.read_text()).split())
    return instance(*np.reshape(pairs, (jobs, machines, 2)).transpose(2, 0, 1))


def generate(rng: Generator, jobs: int) -> Data:
    """After Taillard, with at most 20 machines."""
    machine = rng.permuted(np.tile(np.arange(min(20, 2 + jobs // 4)), (jobs, 1)), axis=1)
    return instance(machine, rng.integers(1, 100, machine.shape))


def makespan(answer: Answer, machine: NDArray[Any], duration: NDArray[Any]) -> int:
    """Of start times by job and step, which must form a schedule."""
    start = require_table(answer, duration.shape, range(2**62))
    finish = start + duration
    require((finish[:, :-1] <= start[:, 1:]).all(), "a job's steps follow each other")
    for each in np.unique(machine):
        held = (machine == each) & (duration > 0)
        order = start[held].argsort()
        require(
            (finish[held][order[:-1]] <= start[held][order[1:]]).all(), "a machine does one step at a time"
        )
    return int(finish.max())


def check(data: Data, start: Answer) -> int:
    return makespan(start, data["machine"], data["duration"])


def minimize_makespan(model: cpsat.Model, start: NDArray[Any], finish: NDArray[Any], horizon: int) -> Any:
    """States that each job's steps follow each other, and returns the objective's variable."""
    end = model.new_int_var(0, int(horizon), "")
    for starts, finishes in zip(start, finish, strict=True):
        for done, following in zip(finishes, [*starts[1:], end], strict=True):
            model.add(done <= following)
    model.minimize(end)
    return end


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    machine, duration = data["machine"], data["duration"]
    start = cpsat.integers(model, duration.sum() - duration)
    steps = cpsat.intervals(model, start, duration)
    for each in np.unique(machine):
        model.add_no_overlap(steps[machine == each])
    minimize_makespan(model, start, start + duration, duration.sum())
    return cpsat.reader(start)


FAMILY = Family(
    name="jobshop",
    goal="minimize",
    model="jobshop",
    answer="start",
    check=check,
    read=read,
    generate=generate,
    sizes=(50,),
    floors={"ta21": Floor(percent=1.5), "ta71": Floor(percent=0.1)},
    peers=(cpsat.peer(for_cpsat),),
)
