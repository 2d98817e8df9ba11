"""The job shop with a choice of machines."""

import numpy as np
from numpy.random import Generator

from bench.families import jobshop
from bench.family import Answer, Data, Family, require, require_table
from bench.peers import cpsat


def generate(rng: Generator, jobs: int) -> Data:
    """After Brandimarte: a step suits one to five machines, and takes from 5 to 20 on each."""
    steps = machines = min(15, 2 + jobs // 2)
    ranks = rng.random((jobs, steps, machines)).argsort()
    suits = ranks < rng.integers(1, 6, (jobs, steps, 1))
    duration = suits * rng.integers(5, 21, suits.shape)
    return {"jobs": jobs, "steps": steps, "machines": machines, "duration": duration}


def check(data: Data, answer: Answer) -> int:
    require(len(answer) == 2, "it has machines and start times")
    machine = require_table(answer[0], (data["jobs"], data["steps"]), range(1, data["machines"] + 1))
    duration = np.take_along_axis(data["duration"], machine[..., None] - 1, axis=2)[..., 0]
    require(duration.all(), "each step suits its machine")
    return jobshop.makespan(answer[1], machine, duration)


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """An optional interval for each machine that suits a step, tied to one interval for the step."""
    duration = data["duration"]
    horizon = duration.max(axis=2).sum()
    start, finish = cpsat.integers(model, np.full((2, *duration.shape[:2]), horizon))
    chosen = cpsat.choices(model, *duration.shape)
    queues = [[] for _ in range(data["machines"])]
    for step, begin in np.ndenumerate(start):
        lengths = duration[step]
        length = model.new_int_var(lengths[lengths > 0].min(), lengths.max(), "")
        model.new_interval_var(begin, length, finish[step], "")
        model.add(length == cpsat.dot(lengths, chosen[step]))
        for queue, size, literal in zip(queues, lengths, chosen[step], strict=True):
            if size:
                queue.append(model.new_optional_fixed_size_interval_var(begin, size, literal, ""))
            else:
                model.add(literal == 0)
    end = jobshop.minimize_makespan(model, start, finish, horizon)
    for machine, queue in enumerate(queues):
        model.add_no_overlap(queue)
        model.add(cpsat.dot(duration[..., machine], chosen[..., machine]) <= end)
    machines, starts = cpsat.reader(chosen, lambda values: 1 + values.argmax(axis=2)), cpsat.reader(start)
    return lambda values: [machines(values), starts(values)]


FAMILY = Family(
    name="flexible_jobshop",
    goal="minimize",
    model="flexible_jobshop",
    answer=lambda values: [values["machine"], values["start"]],
    check=check,
    generate=generate,
    sizes=(20, 60),
    peers=(cpsat.peer(for_cpsat),),
)
