"""A model's tables and sets, and the terms that look into them."""

import numpy as np

from lsm.compiler.circuit import Algebra, Op, Terms
from lsm.compiler.columns import Array, join, lengths, offsets_of, owners, spans
from lsm.minizinc.parser import Ragged
from lsm.minizinc.system import System

_SPAN_A_RANGE = 200  # a set with more room between its ranges gets no mask
_SPARE_CELLS = 2_000_000  # that the slices of tables may take up beyond the tables themselves


class Data:
    """A set of many ranges has a mask of what lies outside it, which reaches one beyond either end."""

    def __init__(self, system: System) -> None:
        flat = self.flat = system.flat
        sizes = join([lengths(flat.members.offsets), np.array(list(map(len, system.tables)), np.int64)])
        self.tables = Ragged(join([flat.low[flat.members.items], *system.tables]), offsets_of(sizes))
        counts = lengths(flat.ranges.offsets)
        self.has_mask = (counts > 2) & (flat.high.astype(np.float64) - flat.low < _SPAN_A_RANGE * counts)
        offsets = offsets_of(np.where(self.has_mask, flat.high - flat.low + 3, 0))
        self.masks, self.origin = np.ones(offsets[-1], np.int64), offsets[:-1] + 1 - flat.low
        sets = self.has_mask.nonzero()[0]
        first, last = flat.ranges.take(sets).items.T
        self.masks[spans(self.origin[sets].repeat(counts[sets]) + first, last - first + 1)] = 0


class Lookups:
    """Of one circuit."""

    def __init__(self, data: Data, algebra: Algebra) -> None:
        self._data, self._algebra, self._circuit = data, algebra, algebra.circuit
        self._slices: dict[tuple[int, int], int] = {}
        self._room = 2 * len(data.tables.items) + _SPARE_CELLS
        self._masks = self._circuit.table(data.masks) if len(data.masks) else -1

    def entries(self, tables: Array, index: Terms) -> Terms:
        """An index out of range is clipped. A node sees only the slice in its reach, for tight bounds."""
        items, offsets = self._data.tables
        origin, end = offsets[tables], offsets[tables + 1] - 1
        first, last = (origin + np.clip(bound, 0, end - origin) for bound in self._circuit.bounds(index))
        if not len(rows := (first < last).nonzero()[0]):
            return Terms.data(items[first])
        slices, which = np.unique(np.column_stack([first, last])[rows], axis=0, return_inverse=True)
        if (slices[:, 1] - slices[:, 0]).sum() > self._room:
            slices, which = np.unique(np.column_stack([origin, end])[rows], axis=0, return_inverse=True)
        numbers = np.array([self._slice(*ends) for ends in slices.tolist()])[which]
        index = self._algebra.affine(index[rows], shift=origin[rows] - slices[which, 0])
        arguments = Terms.interleave([index, Terms.data(numbers)])
        found = self._circuit.make(Op.LOOKUP, arguments, 2 * np.arange(len(rows) + 1), False)
        return Terms.data(items[first]).replaced(rows, found)

    def _slice(self, first: int, last: int) -> int:
        if (first, last) not in self._slices:
            self._slices[first, last] = self._circuit.table(self._data.tables.items[first : last + 1])
            self._room -= last - first
        return self._slices[first, last]

    def outside(self, values: Terms, sets: Array) -> Terms:
        """0 for a value in its set. Otherwise how far it is from it, or 1 if the set has many ranges."""
        data, algebra = self._data, self._algebra
        masked = data.has_mask[sets]
        ranges, offsets = data.flat.ranges.take(sets[~masked])
        each = values[~masked][owners(offsets)]
        gaps = algebra.add(*(self.beyond(each, ranges[:, end], end) for end in (0, 1)))
        gaps = algebra.affine(algebra.minimum(gaps, offsets), shift=1 * (lengths(offsets) == 0))
        if not masked.any():
            return gaps
        sets = sets[masked]
        near = self.clipped(values[masked], data.flat.low[sets] - 1, data.flat.high[sets] + 1)
        marks = algebra.lookup(self._masks, algebra.affine(near, shift=data.origin[sets]))
        return Terms.assemble(len(values), [(~masked, gaps), (masked, marks)])

    def beyond(self, values: Terms, limit: Array, is_upper: int) -> Terms:
        """How far values are past a limit."""
        sign, reach = 2 * is_upper - 1, self._circuit.bounds(values)[is_upper]
        rows = (sign * reach > sign * limit).nonzero()[0]
        if not len(rows):
            return Terms.constant(0, len(values))
        excess = self._algebra.apply(Op.HINGE, self._algebra.affine(values[rows], sign, -sign * limit[rows]))
        return Terms.assemble(len(values), [(rows, excess)])

    def clipped(self, values: Terms, low: Array, high: Array) -> Terms:
        for sign, limit in ((1, low), (-1, high)):
            reach = self._circuit.bounds(values)[sign < 0]
            if len(rows := (sign * reach < sign * limit).nonzero()[0]):
                pairs = self._algebra.affine(Terms.interleave([values[rows], Terms.data(limit[rows])]), sign)
                held = self._algebra.maximum(pairs, 2 * np.arange(len(rows) + 1))
                values = values.replaced(rows, self._algebra.affine(held, sign))
        return values

    def surely_in(self, values: Terms, sets: Array) -> Array:
        """Which values are entries of a table that lies wholly within their set."""
        circuit, mask = self._circuit, np.zeros(len(values), bool)
        rows = (circuit.op[values.node] == Op.LOOKUP) & (values.coef == 1) & (values.const == 0)
        keys = np.column_stack([circuit.argument(values.node[rows], 1).const, sets[rows]])
        pairs, which = np.unique(keys, axis=0, return_inverse=True)
        fits = []
        for table, number in pairs.tolist():
            (first, last), entries = self._data.flat.ranges.row(number).T, circuit.tables[table]
            fits.append((first.searchsorted(entries, "right") > last.searchsorted(entries)).all())
        mask[rows] = np.array(fits, bool)[which]
        return mask
