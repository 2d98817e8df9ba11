"""Vector idioms for ragged data: a flat column cut into rows by `offsets`, which has one entry more."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

# Work on long columns goes a chunk at a time, so that temporaries stay small and in cache.
CHUNK = 1 << 16
_LARGE_BLOCK = 1 << 25  # bytes


@lru_cache(maxsize=1024, typed=True)
def filled(value: float, length: int, dtype: DTypeLike = np.int64) -> Array:
    """A read-only column of one value, which takes no memory."""
    return np.ndarray((length,), dtype, np.array(value + 0, dtype).tobytes(), strides=(0,))


def is_filled(column: Array) -> bool:
    """Whether the column plainly holds one value throughout."""
    return len(column) == 1 or (len(column) > 0 and not column.strides[0])


def compact(column: Array) -> Array:
    """The column, as a `filled` one if its values are all the same."""
    if len(column) and (is_filled(column) or (column == column[0]).all()):
        return filled(column.item(0), len(column), column.dtype)
    return column


def pick(column: Array, rows: Array | slice) -> Array:
    """`column[rows]`, keeping a `filled` column free."""
    if isinstance(rows, slice):
        return column[rows]
    is_mask = rows.dtype.kind == "b"
    if column.strides[0] or not len(column):
        return column[rows] if is_mask or not column.flags.c_contiguous else column.take(rows)
    return filled(column.item(0), int(np.count_nonzero(rows)) if is_mask else len(rows), column.dtype)


def extent(column: Array) -> tuple[Any, Any]:
    """The least and the greatest value, or 0 and 0, as Python numbers, which cannot overflow."""
    if len(column) == 1:
        return column.item(), column.item()
    if len(column) > 16 and column.strides[0]:
        return column.min().item(), column.max().item()
    values = column[:16].tolist() or [0]
    return min(values), max(values)


def magnitude(integers: Array) -> int:
    low, high = extent(integers)
    return int(max(-low, high))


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
    items: Array = np.arange(offsets[-1])
    items += (starts - offsets[:-1]).repeat(counts)
    return items


def reduce_rows(operation: np.ufunc, items: Array, offsets: Array, empty: float = 0) -> Array:
    """Reduce each row by `operation`; a row without items gives `empty`."""
    present = offsets[1:] > offsets[:-1]
    if np.count_nonzero(present) == len(present) > 0:
        if len(present) > 256 and (width := _short_width(offsets)) and offsets[-1] == len(items):
            result = items[::width].copy()  # NumPy's own loop starts afresh for each row.
            for place in range(1, width):
                operation(result, items[place::width], out=result)
            return result
        return operation.reduceat(items, offsets[:-1], dtype=items.dtype)
    result = np.full(len(present), empty, items.dtype)
    if len(items):
        result[present] = operation.reduceat(items, offsets[:-1][present], dtype=items.dtype)
    return result


def _short_width(offsets: Array) -> int:
    """The length of all rows, if they are short and alike; else 0."""
    width = offsets.item(1)
    is_even = width <= 4 and offsets[-1] == width * (len(offsets) - 1) and (lengths(offsets) == width).all()
    return int(width) if is_even else 0


def sum_rows(items: Array, offsets: Array) -> Array:
    """Sum each row. Floats are added left to right, as the kernels add them."""
    if items.dtype == bool and items.all():
        return lengths(offsets).astype(np.int64, copy=False)
    if items.dtype.kind == "f":
        return np.bincount(owners(offsets), items, len(offsets) - 1).astype(np.float64, copy=False)
    return reduce_rows(np.add, items.astype(np.int64) if items.dtype == bool else items, offsets)


def is_sorted(keys: Array) -> bool:
    return not np.count_nonzero(keys[1:] < keys[:-1])


def stable_order(keys: Array) -> Array:
    """A stable argsort of non-negative integers. Sorting packed words is ten times as fast as NumPy's."""
    if is_sorted(keys):
        return np.arange(len(keys))
    bits = len(keys).bit_length()
    if len(keys) < 256 or int(keys.max()).bit_length() + bits > 63:
        return keys.argsort(kind="stable")
    packed = keys.astype(np.int64)
    packed <<= bits
    for part in stretches(len(keys)):
        packed[part] |= np.arange(part.start, part.stop)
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


def distinct(items: Array) -> Array:
    """The different items in rising order. Plain `np.unique` hashes them, which takes many times as long."""
    if len(items) < 2:
        return items
    ordered = np.sort(items)
    return ordered.take(runs(ordered)[:-1])


def groups(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct non-negative key, in rising order, with the rows that have it."""
    order = stable_order(keys)
    for start, stop in pairwise(runs(keys[order]).tolist()):
        yield int(keys[order[start]]), order[start:stop]


def stretches(length: int) -> Iterator[slice]:
    """Cut a column into stretches of CHUNK items."""
    return (slice(start, min(start + CHUNK, length)) for start in range(0, length, CHUNK))


def chunks(counts: Array) -> Iterator[slice]:
    """Cut rows of the given lengths into stretches of about CHUNK items."""
    for part in stretches(len(counts)):
        ends, start = counts[part].cumsum(), 0
        while start < len(ends):
            stop = int(ends.searchsorted(ends[start] + CHUNK, "right"))
            yield slice(part.start + start, part.start + stop)
            start = stop


def chunked(counts: Array) -> Iterator[tuple[Array, Array]]:
    """The (row, number within the row) of each item of rows of the given lengths, in chunks."""
    offsets = offsets_of(counts)
    total = int(offsets[-1])
    for start in range(0, total, CHUNK):
        stop = min(start + CHUNK, total)
        if len(counts) == 1:
            yield filled(0, stop - start), np.arange(start, stop)
            continue
        first, last = offsets.searchsorted([start, stop - 1], "right") - 1
        ends = offsets[first : last + 2].clip(start, stop)
        rows = np.arange(first, last + 1).repeat(ends[1:] - ends[:-1])
        yield rows, np.arange(start, stop) - offsets[rows]


def is_uniform(items: Array, offsets: Array) -> Array:
    """Which rows hold no two different items."""
    mask: Array = reduce_rows(np.minimum, items, offsets) == reduce_rows(np.maximum, items, offsets)
    return mask


def has_repeats(items: Array, offsets: Array) -> Array:
    """Which rows hold some number twice. The numbers are not negative."""
    width = int(items.max(initial=0)) + 1
    keys = (np.arange(len(offsets) - 1) * width).repeat(lengths(offsets))
    keys += items
    if not is_sorted(keys):
        keys.sort()
    repeats = np.zeros(len(offsets) - 1, bool)
    repeats[keys[1:][keys[1:] == keys[:-1]] // width] = True
    return repeats


def transpose(items: Array, offsets: Array, count: int) -> tuple[Array, Array]:
    """For each number below `count` the rows that hold it, as offsets and rows of 32 bits."""
    packed = np.empty(len(items), np.int64)
    for rows in chunks(lengths(offsets)):
        inner = offsets[rows.start : rows.stop + 1]
        part = slice(inner[0], inner[-1])
        packed[part] = items[part].astype(np.int64) << 32 | owners(inner) + rows.start
    packed.sort()
    starts = [packed.searchsorted(np.arange(p.start, p.stop) << 32) for p in stretches(count + 1)]
    for part in stretches(len(items)):  # narrowed in place, as a copy would be the peak of a whole compile
        packed.view(np.int32)[part] = packed[part].astype(np.int32)
    packed.resize((len(items) + 1) // 2, refcheck=False)
    return join(starts, np.int32), packed.view(np.int32)[: len(items)]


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


def join_compactly(columns: Sequence[Array]) -> Array:
    """Concatenate one column or more. If all are `filled` alike, so is the result."""
    first = columns[0]
    if all(is_filled(c) and c.dtype == first.dtype and c.item(0) == first.item(0) for c in columns):
        return filled(first.item(0), sum(map(len, columns)), first.dtype)
    return np.concatenate(columns)


def widened(column: Array, values: Array) -> Array:
    """The column, or a copy in 64 bits if it is of int8 and too narrow for these values."""
    if column.itemsize == 1 and column.dtype.kind == "i":
        low, high = extent(values)
        if low < -128 or high > 127:
            return column.astype(np.int64)
    return column


class Pool:
    """A column that grows at its end. One of int8 widens itself when a value does not fit."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._store: Array = np.empty(64, dtype)
        self.items: Array = self._store[:0]

    def extend(self, values: Array) -> None:
        start, items = len(self.items), widened(self.items, values)
        stop = start + len(values)
        if stop > len(self._store) or items is not self.items:
            # Room costs nothing until it is written, and a large block is never cut from used memory.
            large = _LARGE_BLOCK // items.itemsize
            self._store = np.empty(2 * stop if stop < CHUNK else max(2 * stop, large), items.dtype)
            self._store[:start] = items
        self._store[start:stop] = values
        self.items = self._store[:stop]


def release_memory() -> None:
    """Hand freed memory back to the system. The GNU allocator would keep hundreds of megabytes of it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
