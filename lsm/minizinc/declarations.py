"""The searched slots as the variables of a model. Arrays keep their shapes, which some moves follow."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.columns import Array, lengths, owners, reduce_rows, spans, sum_rows
from lsm.minizinc.definitions import Plan
from lsm.minizinc.parser import UNBOUNDED, Named
from lsm.minizinc.relations import Kind
from lsm.minizinc.system import System

WIDEST = 10**9  # how far from 0 a variable without bounds is searched
_MOST_ARRAYS, _MOST_LISTED = 50, 100_000


@dataclass(frozen=True)
class Block:
    """One declared array. An entry whose slot is -1 is not searched there, and has a single value."""

    name: str
    ranges: list[tuple[int, int]]  # none for the block of all the others
    slots: Array
    low: Array
    high: Array
    is_boolean: bool = False
    is_faithful: bool = False  # whether its values are those of the file's array of that name


class Declarations:
    """A variable with a sparse domain is searched by the rank of its value in the table `listed`."""

    def __init__(self, system: System, plan: Plan) -> None:
        self._system, self._is_left = system, plan.searched.copy()
        self.is_cut = bool((plan.searched & (system.high == UNBOUNDED)).any())
        self.low = np.where(system.low == -UNBOUNDED, -WIDEST, system.low)
        self.high = np.maximum(np.where(system.high == UNBOUNDED, WIDEST, system.high), self.low)
        self.listed = np.full(len(self.low), -1)
        self._list_sparse(plan.searched & ~self._align(plan))
        arrays = [named for named in (*system.flat.outputs, *system.flat.arrays) if len(named.slots) > 1]
        self.blocks: list[Block] = []
        for named in arrays:
            if len(self.blocks) < _MOST_ARRAYS and (block := self._claim(named)):
                self.blocks.append(block)
        if len(rest := self._is_left.nonzero()[0]):
            self.blocks.append(Block("others", [], rest, self.low[rest], self.high[rest]))

    def _align(self, plan: Plan) -> Array:
        """Give variables that must all differ one range, so that they form a group. Returns their mask."""
        rows = plan.relations[(plan.relations.kind == Kind.REPEATS).nonzero()[0]]
        slots, counts = rows.inputs, lengths(rows.offsets)
        is_searched = plan.searched[slots]
        low = reduce_rows(np.minimum, np.where(is_searched, self.low[slots], UNBOUNDED), rows.offsets)
        high = reduce_rows(np.maximum, np.where(is_searched, self.high[slots], -UNBOUNDED), rows.offsets)
        fits = ~reduce_rows(np.logical_or, self._system.is_variable[slots] & ~is_searched, rows.offsets)
        fits &= high.astype(np.float64) - low < 2 * counts
        items = (is_searched & fits.repeat(counts)).nonzero()[0]
        slots, first = np.unique(slots[items], return_index=True)
        row = owners(rows.offsets)[items[first]]
        self.low[slots], self.high[slots] = low[row], high[row]
        mask = np.zeros(len(self.low), bool)
        mask[slots] = True
        return mask

    def _list_sparse(self, may: Array) -> None:
        system = self._system
        slots = (may & (system.holes >= 0)).nonzero()[0]
        sets, which = np.unique(system.holes[slots], return_inverse=True)
        ranges, offsets = system.flat.ranges.take(sets)
        sizes = sum_rows(ranges[:, 1].astype(np.float64) - ranges[:, 0] + 1, offsets)
        is_sparse = (2 * sizes <= system.widths(sets)) & (sizes < _MOST_LISTED)
        tables = np.full(len(sets), -1)
        for at in is_sparse.nonzero()[0].tolist():
            first, last = system.flat.ranges.row(sets[at]).T
            tables[at] = system.table(spans(first, last - first + 1))
        slots, which = slots[is_sparse[which]], which[is_sparse[which]]
        self.listed[slots], self.low[slots], self.high[slots] = tables[which], 0, sizes[which] - 1

    def _claim(self, named: Named) -> Block | None:
        """The array, if most of its variables are searched and in no block yet."""
        slots, is_variable = named.slots, self._system.is_variable[named.slots]
        is_own = np.zeros(len(slots), bool)
        is_own[np.unique(slots, return_index=True)[1]] = True
        is_own &= self._is_left[slots]
        if is_own.sum() < max(2, is_variable.sum() / 3):
            return None
        self._is_left[slots[is_own]] = False
        is_as_written = is_own | (~is_variable & (not named.is_boolean))
        is_faithful = bool(is_as_written.all() and self.listed[slots].max() < 0)
        low, high = (np.where(is_own | ~is_variable, end[slots], 0) for end in (self.low, self.high))
        name = named.name if is_faithful else f"{named.name}_codes"
        is_boolean = named.is_boolean and is_faithful
        return Block(name, named.ranges, np.where(is_own, slots, -1), low, high, is_boolean, is_faithful)
