"""Project scheduling with renewable resources."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from bench.family import Answer, Data, Family, Floor, require, require_values
from bench.peers import cpsat


def read(path: Path, _: float | None) -> Data:
    """PSPLIB's single-mode layout, which numbers the tasks from 1."""

    def rows(title: str) -> list[list[int]]:
        lines = map(str.split, path.read_text().partition(title)[2].partition("*")[0].splitlines())
        return [list(map(int, words)) for words in lines if words and words[0].isdigit()]

    requests = np.array(rows("REQUESTS/DURATIONS"))
    return {
        "duration": requests[:, 2],
        "use": requests[:, 3:],
        "capacity": np.array(rows("RESOURCEAVAILABILITIES")[0]),
        "successors": [[task - 1 for task in row[3:]] for row in rows("PRECEDENCE RELATIONS")],
    }


def generate(rng: Generator, tasks: int) -> Data:
    later = np.arange(tasks)[:, None] + rng.integers(1, 2 + tasks // 2, (tasks, 2))
    return {
        "duration": rng.integers(1, 11, tasks),
        "use": rng.integers(11, size=(tasks, 4)),
        "capacity": rng.integers(15, 25, 4),
        "successors": [np.unique(row[row < tasks]).tolist() for row in later],
    }


def check(data: Data, answer: Answer) -> int:
    require_values(answer, len(data["duration"]), range(2**62))
    start = np.array(answer)
    finish = start + data["duration"]
    for done, successors in zip(finish, data["successors"], strict=True):
        require((done <= start[successors]).all(), "a task ends before its successors start")
    running = (start <= start[:, None]) & (start[:, None] < finish)  # use rises only where a task starts
    require((running @ data["use"] <= data["capacity"]).all(), "no resource is overused")
    return int(finish.max())


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    duration = data["duration"]
    start, end = cpsat.integers(model, duration.sum() - duration), model.new_int_var(0, duration.sum(), "")
    tasks = cpsat.intervals(model, start, duration)
    for done, successors in zip(start + duration, data["successors"], strict=True):
        for following in start[successors].tolist() or [end]:
            model.add(done <= following)
    for use, capacity in zip(data["use"].T, data["capacity"], strict=True):
        model.add_cumulative(tasks, use, capacity)
    model.minimize(end)
    return cpsat.reader(start)


FAMILY = Family(
    name="rcpsp",
    goal="minimize",
    model="rcpsp",
    answer="start",
    check=check,
    read=read,
    generate=generate,
    sizes=(120,),
    floors={"j6013_1": Floor(percent=2), "j12016_1": Floor(percent=5)},
    peers=(cpsat.peer(for_cpsat),),
)
