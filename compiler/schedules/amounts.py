"""Numbers that depend on choices alone, such as a lag or a length that depends on the machine chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsm.compiler.circuit import Circuit, Terms
from lsm.compiler.columns import (
    Array,
    chunks,
    filled,
    fingerprint,
    group_offsets,
    groups,
    join,
    lengths,
    offsets_of,
    owners,
    reduce_rows,
    spans,
    stable_order,
    sum_rows,
)
from lsm.compiler.structure.support import Support
from lsm.compiler.tabular import TooLarge

MOST_CASES = 1 << 14  # of one part
_MOST_CELLS = 60_000_000


@dataclass(frozen=True)
class Amounts:
    """Each is a constant plus *parts*: terms of one or two choices.

    A part that `waives` adds nothing while it is positive, and otherwise makes the amount minus infinity.
    """

    const: Array
    row: Array  # by part, rising
    parts: Terms
    waives: Array

    @staticmethod
    def constant(const: Array) -> "Amounts":
        return Amounts(const.astype(np.float64), filled(0, 0), Terms.constant(0.0, 0), filled(0, 0, bool))

    @staticmethod
    def concat(columns: Sequence["Amounts"]) -> "Amounts":
        starts = offsets_of(np.array([len(column) for column in columns]))
        return Amounts(
            join([column.const for column in columns], np.float64),
            join([column.row + start for column, start in zip(columns, starts, strict=False)]),
            Terms.concat([column.parts for column in columns]),
            join([column.waives for column in columns], bool),
        )

    def __len__(self) -> int:
        return len(self.const)

    def __getitem__(self, rows: Array) -> "Amounts":
        counts = lengths(self.offsets)[rows]
        at = spans(self.offsets[:-1][rows], counts)
        return Amounts(self.const[rows], owners(offsets_of(counts)), self.parts[at], self.waives[at])

    @cached_property
    def offsets(self) -> Array:
        return group_offsets(self.row, len(self))

    @property
    def is_constant(self) -> Array:
        mask: Array = lengths(self.offsets) == 0
        return mask

    def divided(self, divisor: Array) -> "Amounts":
        by, parts = divisor[self.row], self.parts
        return replace(
            self, const=self.const / divisor, parts=Terms(parts.node, parts.coef / by, parts.const / by)
        )

    def waived(self, rows: Array, conditions: Terms) -> "Amounts":
        row = join([self.row, rows])
        order = stable_order(row)
        parts = Terms.concat([self.parts, conditions.as_real()])
        waives = join([self.waives, filled(True, len(rows), bool)], bool)
        return Amounts(self.const, row[order], parts[order], waives[order])

    def bounds(self, circuit: Circuit) -> tuple[Array, Array]:
        low, high = circuit.bounds(self.parts)
        ends = np.where(self.waives, -np.inf, low), np.where(self.waives, 0.0, high)
        least, most = (self.const + sum_rows(end, self.offsets) for end in ends)
        return least, most

    def fingerprints(self) -> Array:
        """Alike for amounts that differ by a constant."""
        parts = self.parts
        return reduce_rows(
            np.add, fingerprint(parts.node, parts.coef, parts.const, self.waives), self.offsets
        )


@dataclass(frozen=True)
class Switches:
    """Two choices `first <= second` each, the same twice if there is one, or -1 twice for none.

    Their *case* is `value[first] * stride + value[second]`.
    """

    first: Array
    second: Array
    sizes: Array  # by variable

    @staticmethod
    def of(support: Support, *columns: Amounts) -> tuple["Switches", Array]:
        """What each row of all the columns depends on, and a mask of the rows for which that is all."""
        count, sizes = len(columns[0]), support.circuit.sizes
        nodes = join([column.parts.node for column in columns])
        row = np.tile(join([column.row for column in columns]), 2)
        variable = join([support.first[nodes], support.second[nodes]])
        first, second = np.full(count, len(sizes)), np.full(count, -1)
        np.minimum.at(first, row, variable)
        np.maximum.at(second, row, variable)
        fits = np.bincount(row, (variable != first[row]) & (variable != second[row]), count) == 0
        fits &= Switches(np.minimum(first, second), second, sizes).cases <= MOST_CASES
        second[~fits] = -1
        return Switches(np.minimum(first, second), second, sizes), fits

    def __getitem__(self, rows: Array) -> "Switches":
        return Switches(self.first[rows], self.second[rows], self.sizes)

    @property
    def stride(self) -> Array:
        return np.where(self.first == self.second, 0, self.sizes[self.second])

    @property
    def cases(self) -> Array:
        return np.where(self.first < 0, 1, self.sizes[self.first] * np.maximum(self.stride, 1))

    def values(self, case: Array) -> tuple[Array, Array]:
        stride = self.stride
        return case // np.maximum(stride, 1), np.where(stride > 0, case % np.maximum(stride, 1), case)

    def all_cases(self) -> Iterator[tuple[Array, Array]]:
        """Each row with each of its cases, some at a time."""
        cases = self.cases
        if cases.sum() > _MOST_CELLS:
            raise TooLarge
        for part in chunks(cases):
            yield part.start + owners(offsets_of(cases[part])), spans(0 * cases[part], cases[part])


class Tables:
    """The parts of some amounts, tabulated. Those of one shape share a table."""

    def __init__(self, support: Support, amounts: Amounts) -> None:
        nodes = amounts.parts.node
        self.amounts = amounts
        self.switches = Switches(support.first[nodes], support.second[nodes], support.circuit.sizes)
        _, leaders, shape = np.unique(support.shape[nodes], return_index=True, return_inverse=True)
        switches = self.switches[leaders]
        cases, starts = switches.cases, offsets_of(switches.cases)
        if starts[-1] > _MOST_CELLS / 2:
            raise TooLarge
        self.origin, self.table = starts[shape], np.empty(starts[-1])
        for _, rows in groups(cases * (MOST_CASES + 1) + switches.stride):
            case = np.arange(cases[rows[0]])
            values = support.tabulate(nodes[leaders[rows]], *switches[rows[:1]].values(case))
            self.table[starts[rows][:, None] + case] = values

    def at(self, rows: Array, switches: Switches, case: Array) -> Array:
        """Each amount of `rows` in one case of a switch that has all of its choices."""
        amounts, (one, other) = self.amounts, switches.values(case)
        counts = amounts.offsets[rows + 1] - amounts.offsets[rows]
        at, offsets = spans(amounts.offsets[rows], counts), offsets_of(counts)
        asker, own = owners(offsets), self.switches[at]
        first, second = (
            np.where(variable == switches.first[asker], one[asker], other[asker])
            for variable in (own.first, own.second)
        )
        parts = amounts.parts[at]
        values = parts.coef * self.table[self.origin[at] + first * own.stride + second] + parts.const
        values = np.where(amounts.waives[at], np.where(values > 0, 0, -np.inf), values)
        total: Array = amounts.const[rows] + sum_rows(values, offsets)
        return total
