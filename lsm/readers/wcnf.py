"""Weighted CNF, with one clause a line: a weight, the literals, and 0.

The old form opens with `p wcnf VARIABLES CLAUSES [TOP]`, and a weight of TOP or more makes a clause
hard. The form in use since 2022 has no header, and `h` in place of a hard clause's weight.
"""

import numpy as np
from numpy.typing import NDArray

from lsm.compiler.ground.inputs import Ragged
from lsm.readers.header import first_content, read_header
from lsm.readers.instance import Instance
from lsm.readers.numbers import TOO_LARGE, Numbers
from lsm.readers.source import Source


def read(source: Source) -> Instance:
    header = None
    if source.text[first_content(source)[0]] == "p":
        form = "p wcnf VARIABLES CLAUSES [TOP]"
        header = read_header(source, form, before=r"p\s+wcnf\s+", after=r"(?:\s+(?P<top>\d{1,30}))?")
    numbers = Numbers(source, header.match.end() if header else 0, comments=True, tag="h")
    is_literal = _find_literals(numbers)
    values = numbers.values
    most = header.size if header else source.most_declared
    numbers.refuse(is_literal & ((values > most) | (values < -most)), f"variables go only up to {most}")

    weights = values[numbers.line_offsets[:-1]]
    is_hard = numbers.tagged
    if header:
        header.check_entries(len(weights), "clauses")
        if header.match["top"]:
            is_hard = is_hard | (weights >= min(int(header.match["top"]), TOO_LARGE))
    numbers.refuse_lines(weights < 0, "a weight cannot be negative")
    numbers.refuse_lines(~is_hard & (weights == TOO_LARGE), "this weight is too large for 64 bits")

    literals = values[is_literal].astype(np.int32)
    lengths = np.diff(numbers.line_offsets) - 2

    def clauses(chosen: NDArray[np.bool_]) -> Ragged:
        offsets = np.concatenate([[0], np.cumsum(lengths[chosen])])
        return Ragged(offsets, literals[np.repeat(chosen, lengths)])

    return Instance(
        "maxsat",
        {
            "n": lambda: header.size if header else int(np.abs(literals).max(initial=0)),
            "hard_clauses": lambda: clauses(is_hard),
            "soft_clauses": lambda: clauses(~is_hard),
            "weights": lambda: weights[~is_hard],
        },
    )


def _find_literals(numbers: Numbers) -> NDArray[np.bool_]:
    """Check each line's form, and mark the values between its weight and its closing 0."""
    first, last = numbers.line_offsets[:-1], numbers.line_offsets[1:] - 1
    numbers.refuse_lines(
        (first == last) | (numbers.values[last] != 0), "expected a line of the form 'WEIGHT LITERALS... 0'"
    )
    is_literal = np.ones(len(numbers.values), np.bool_)
    is_literal[first] = is_literal[last] = False
    numbers.refuse(is_literal & (numbers.values == 0), "0 ends a clause, so it must end the line")
    return is_literal
