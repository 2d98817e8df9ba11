"""PSPLIB's projects with one mode for each task and renewable resources. Both are numbered from 1."""

import re

import numpy as np

from lsm.compiler.ground.inputs import Ragged
from lsm.readers.instance import Instance, numbered
from lsm.readers.numbers import Numbers, outside
from lsm.readers.source import Source, quote

_SECTIONS = ("PROJECT INFORMATION", "PRECEDENCE RELATIONS", "REQUESTS/DURATIONS", "RESOURCEAVAILABILITIES")
_HEADING = re.compile(r"^[ \t]*([A-Z][A-Z /]*):[ \t]*$", re.MULTILINE)


def read(source: Source) -> Instance:
    for label, supported, feature in (
        ("projects", 1, "several projects"),
        ("nonrenewable", 0, "non-renewable resources"),
        ("doubly constrained", 0, "doubly constrained resources"),
    ):
        count, offset = _count(source, label)
        if count != supported:
            raise source.error(offset, f"{feature} are not supported")
    for heading in _HEADING.finditer(source.text):
        if heading[1] not in _SECTIONS:
            message = f"{quote(heading[1])} is not supported here, and skipping it could change the problem"
            raise source.error(heading.start(1), message)
    tasks, resources = _count(source, "jobs")[0], _count(source, "renewable")[0]
    project, precedences, requests, limits = (_section(source, name) for name in _SECTIONS)

    # The horizon, due date and cost of lateness are by-products of the generator: the aim is the makespan.
    if project.values[2:3].any():
        raise project.error(2, "a release date for the project is not supported")
    successors = _successors(precedences, tasks)
    _expect_tasks(requests, tasks)
    rows = requests.rows((3 + resources,), f"a task's number, mode, duration and {resources} uses")
    if len(limits.values) != resources:
        raise limits.error(resources, f"expected the capacities of {resources} resources")
    return Instance(
        "rcpsp",
        {
            "Tasks": lambda: range(1, tasks + 1),
            "Resources": lambda: range(1, resources + 1),
            "duration": lambda: numbered(rows[:, 2]),
            "use": lambda: numbered(rows[:, 3:]),
            "capacity": lambda: numbered(limits.values),
            "successors": lambda: successors,
        },
    )


def _count(source: Source, label: str) -> tuple[int, int]:
    """The number in a line such as `- renewable : 4 R`, and its offset."""
    line = re.search(rf"^[ \t-]*{label}\b[^:\n]*:[ \t]*(\S*)", source.text, re.MULTILINE | re.IGNORECASE)
    if line is None:
        raise source.error(0, f"expected a PSPLIB file, with a line '{label} : NUMBER'")
    return source.count(line[1], line.start(1)), line.start(1)


def _section(source: Source, name: str) -> Numbers:
    """The numbers between a heading, with its line of column names, and the next row of stars."""
    pattern = rf"^[ \t]*{name}:\s+.*\n(?:\s*-{{3,}})?([^*]*)"
    section = re.search(pattern, source.text, re.MULTILINE | re.IGNORECASE)
    if section is None:
        raise source.error(len(source.text.rstrip()), f"the file has no {name}; is it cut short?")
    numbers = Numbers(source, *section.span(1))
    numbers.refuse_non_counts()
    return numbers


def _expect_tasks(numbers: Numbers, tasks: int) -> None:
    listed = numbers.values[numbers.line_offsets[:-1]]
    numbers.refuse_lines(listed != np.arange(1, len(listed) + 1), "tasks must be numbered 1, 2, 3 and so on")
    if len(listed) != tasks:
        raise numbers.error(0, f"the file promises {tasks} tasks, but lists {len(listed)} here")


def _successors(numbers: Numbers, tasks: int) -> Ragged:
    values, starts = numbers.values, numbers.line_offsets[:-1]
    counts = np.diff(numbers.line_offsets) - 3
    numbers.refuse_lines(counts < 0, "expected a task's number, its count of modes and of successors")
    numbers.refuse_lines(values[starts + 1] != 1, "several modes for a task are not supported")
    numbers.refuse_lines(values[starts + 2] != counts, "this task's successors are not as many as it says")
    _expect_tasks(numbers, tasks)
    is_successor = np.ones(len(values), np.bool_)
    is_successor[starts[:, None] + np.arange(3)] = False
    numbers.refuse(is_successor & outside(values, tasks), f"expected a task's number from 1 to {tasks}")
    return Ragged(np.concatenate([[0], np.cumsum(counts)]), values[is_successor])
