"""Job shops as in JSPLIB and OR-Library: `JOBS MACHINES`, then a line of `MACHINE DURATION` pairs a job."""

import re

import numpy as np

from lsm.readers.header import Header
from lsm.readers.instance import Instance, numbered
from lsm.readers.numbers import Numbers
from lsm.readers.source import Source

# JSPLIB has `#` comments. OR-Library has the instance's name between rows of `+`, and a line about it.
_PREAMBLE = r"(?:\s*+#.*\n)*+(?:[\s+]*+instance\s.*\n[\s+]*+[A-Za-z].*\n)?\s*+"
_SIZES = r"(?P<entries>\d{1,18})[ \t]+(?P<size>\d+)[ \t]*\n"
# A Gset file opens with two counts as well, but its lines have at most three numbers.
OPENING = _PREAMBLE + _SIZES + r"\s*+(?:\d+[ \t]+){3}\d"


def read(source: Source) -> Instance:
    match = re.match(f"{_PREAMBLE}(?:{_SIZES})?", source.text, re.ASCII)
    assert match is not None
    if match["size"] is None:
        raise source.error(match.end(), "expected a header of the form 'JOBS MACHINES'")
    header = Header(source, match)
    jobs, machines = header.entries, header.size
    if not machines:
        raise source.error(match.start("size"), "a job shop needs a machine")
    numbers = Numbers(source, match.end(), len(source.text.rstrip("+ \t\n")))
    rows = numbers.rows((2 * machines,), f"a job of a job shop: {machines} pairs 'MACHINE DURATION'")
    header.check_entries(len(rows), "jobs")
    numbers.refuse_non_counts()

    machine, duration = rows[:, ::2], rows[:, 1::2]
    last = machines - int((machine == 0).any())
    numbers.refuse((rows > last) & np.tile([True, False], machines), f"machines go only up to {last}")
    return Instance(
        "jobshop",
        {
            "jobs": lambda: jobs,
            "machines": lambda: machines,
            "machine": lambda: numbered(machine),
            "duration": lambda: numbered(duration),
        },
    )
