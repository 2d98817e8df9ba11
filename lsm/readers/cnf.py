"""DIMACS CNF: `p cnf VARIABLES CLAUSES`, then clauses that each end in 0, whatever the line breaks."""

import re

import numpy as np

from lsm.compiler.ground.inputs import Ragged
from lsm.readers.header import read_header
from lsm.readers.instance import Instance
from lsm.readers.numbers import Numbers
from lsm.readers.source import Source

# SATLIB's files close with a line `%` and a line `0`.
_TRAILER = re.compile(r"%\s*(?:0\s*)?")


def read(source: Source) -> Instance:
    header = read_header(source, "p cnf VARIABLES CLAUSES", before=r"p\s+cnf\s+")
    start, variables = header.match.end(), header.size
    percent = source.text.rfind("%", start)
    end = percent if percent >= 0 and _TRAILER.fullmatch(source.text, percent) else None
    numbers = Numbers(source, start, end, comments=True)
    values = numbers.values
    numbers.refuse(
        (values > variables) | (values < -variables), f"the header declares only {variables} variables"
    )
    if len(values) and values[-1] != 0:
        raise numbers.error(len(values) - 1, "the last clause does not end with 0; is the file cut short?")

    zeros = np.flatnonzero(values == 0)
    header.check_entries(len(zeros), "clauses")
    offsets = np.concatenate([[0], zeros - np.arange(len(zeros))])
    literals = values.astype(np.int32)
    del numbers, values  # The 64-bit copy would otherwise set the peak of memory.
    clauses = Ragged(offsets, literals[literals != 0])
    return Instance("sat", {"n": lambda: variables, "clauses": lambda: clauses})
