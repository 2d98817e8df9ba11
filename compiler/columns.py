"""Vector idioms for ragged data: a flat column cut into rows by `offsets`, which has one entry more."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

# Work on long columns goes a chunk at a time, so that temporaries stay small and in cache.
CHUNK = 1 << 16


def filled(value: float, length: int, dtype: DTypeLike = np.int64) -> Array:
    """A read-only column of one value, which takes no memory."""
    return np.ndarray((length,), dtype, np.array(value, dtype).tobytes(), strides=(0,))


def pick(column: Array, rows: Array | slice) -> Array:
    """`column[rows]`, keeping a `filled` column free."""
    if isinstance(rows, slice) or column.strides[0] or not len(column):
        return column[rows]
    return filled(column[0], int(np.count_nonzero(rows)) if rows.dtype == bool else len(rows), column.dtype)


def offsets_of(counts: Array) -> Array:
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.add.accumulate(counts, dtype=np.int64, out=offsets[1:])
    return offsets


def lengths(offsets: Array) -> Array:
    counts: Array = offsets[1:] - offsets[:-1]
    return counts


def owners(offsets: Array) -> Array:
    """The row of each item."""
    return np.arange(len(offsets) - 1).repeat(lengths(offsets))


def group_offsets(rows: Array, count: int) -> Array:
    """The offsets of `count` rows, from the row of each item."""
    return offsets_of(np.bincount(rows, minlength=count))


def spans(starts: Array, counts: Array) -> Array:
    """The ranges `starts[i] .. starts[i] + counts[i] - 1`, joined."""
    offsets = offsets_of(counts)
    items: Array = (starts - offsets[:-1]).repeat(counts) + np.arange(offsets[-1])
    return items


def reduce_rows(operation: np.ufunc, items: Array, offsets: Array, empty: float = 0) -> Array:
    """Reduce each row by `operation`; a row without items gives `empty`."""
    present = offsets[1:] > offsets[:-1]
    if present.all() and len(present):
        return operation.reduceat(items, offsets[:-1], dtype=items.dtype)
    result = np.full(len(present), empty, items.dtype)
    if len(items):
        result[present] = operation.reduceat(items, offsets[:-1][present], dtype=items.dtype)
    return result


def sum_rows(items: Array, offsets: Array) -> Array:
    """Sum each row. Floats are added left to right, as the kernels add them."""
    if items.dtype.kind == "f":
        return np.bincount(owners(offsets), items, len(offsets) - 1).astype(np.float64, copy=False)
    return reduce_rows(np.add, items.astype(np.int64) if items.dtype == bool else items, offsets)


def stable_order(keys: Array) -> Array:
    """A stable argsort of non-negative integers. Sorting packed words is ten times as fast as NumPy's."""
    bits = len(keys).bit_length()
    if len(keys) < 256 or int(keys.max()).bit_length() + bits > 63:
        return keys.argsort(kind="stable")
    packed = keys.astype(np.int64)
    packed <<= bits
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def runs(*keys: Array) -> Array:
    """The offsets of the stretches over which all `keys` stay the same."""
    starts = np.ones(len(keys[0]) + 1, bool)
    starts[1:-1] = keys[0][1:] != keys[0][:-1]
    for key in keys[1:]:
        starts[1:-1] |= key[1:] != key[:-1]
    return starts.nonzero()[0]


def groups(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct non-negative key, in rising order, with the rows that have it."""
    order = stable_order(keys)
    for start, stop in pairwise(runs(keys[order]).tolist()):
        yield int(keys[order[start]]), order[start:stop]


def chunks(counts: Array) -> Iterator[slice]:
    """Cut rows of the given lengths into stretches of about CHUNK items."""
    ends = counts.cumsum()
    start = 0
    while start < len(counts):
        stop = int(ends.searchsorted(ends[start] + CHUNK, "right"))
        yield slice(start, stop)
        start = stop


def fingerprint(*columns: Array) -> Array:
    """A well-mixed 64-bit hash of each row of the columns."""
    state = np.full(len(columns[0]), 0x9E3779B97F4A7C15, np.uint64)
    for column in columns:
        state += (column + 0.0).view(np.uint64) if column.dtype.kind == "f" else column.astype(np.uint64)
        state ^= state >> np.uint64(32)
        state *= np.uint64(0xBF58476D1CE4E5B9)
        state ^= state >> np.uint64(29)
        state *= np.uint64(0x94D049BB133111EB)
    state ^= state >> np.uint64(32)
    return state


def join(columns: Sequence[Array], dtype: DTypeLike = np.int64) -> Array:
    """Concatenate any number of columns, none included."""
    if len(columns) == 1:
        return columns[0].astype(dtype, copy=False)
    return np.concatenate(columns, dtype=dtype, casting="unsafe") if columns else np.empty(0, dtype)


class Pool:
    """A column that grows at its end. One of int8 widens itself when a value does not fit."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._store: Array = np.empty(64, dtype)
        self.items: Array = self._store[:0]

    def extend(self, values: Array) -> None:
        start, stop = len(self.items), len(self.items) + len(values)
        dtype = self._store.dtype
        if dtype == np.int8 and len(values) and (values.min() < -128 or values.max() > 127):
            dtype = np.dtype(np.int64)
        if stop > len(self._store) or dtype != self._store.dtype:
            self._store = np.empty(2 * stop, dtype)
            self._store[:start] = self.items
        self._store[start:stop] = values
        self.items = self._store[:stop]
