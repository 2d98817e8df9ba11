"""A case distinction over the rows of a column."""

from collections.abc import Callable

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, lengths, offsets_of, spans

Rule = Callable[[Array], Terms]


class Cases:
    """Each row is given to the first rule whose condition it meets. A rule gets its rows' numbers."""

    def __init__(self, length: int) -> None:
        self.open = np.ones(length, bool)
        self._parts: list[tuple[Array, Terms]] = []

    def when(self, condition: Array, rule: Rule) -> None:
        rows = (condition & self.open).nonzero()[0]
        if len(rows):
            self._parts.append((rows, rule(rows)))
            self.open[rows] = False

    def otherwise(self, rule: Rule) -> Terms:
        self.when(self.open, rule)
        return self._parts[0][1] if len(self._parts) == 1 else Terms.assemble(len(self.open), self._parts)


def some_rows(items: Terms, offsets: Array, rows: Array) -> tuple[Terms, Array]:
    """The given rows of a ragged column; `rows` is in rising order."""
    if len(rows) == len(offsets) - 1:
        return items, offsets
    counts = lengths(offsets)[rows]
    return items[spans(offsets[rows], counts)], offsets_of(counts)
