"""The `table` constraint, as look-ups whose cost does not grow with its rows."""

import math

import numpy as np

from lsm.compiler.columns import Array, groups, lengths
from lsm.minizinc.parser import FALSE, TRUE
from lsm.minizinc.relations import Kind
from lsm.minizinc.system import Part, Writer, rows_of

_CELLS, _CELLS_AN_ENTRY = 20_000, 30  # how large a grid may be: in any case, and for each entry of its table


def table(out: Writer, x: Array, t: Array) -> None:
    widths, sizes = (lengths(out.flat.members.offsets)[arrays] for arrays in (x, t))
    out.require((widths > 0) & (sizes % np.maximum(widths, 1) == 0), "takes rows as long as its variables")
    for key, calls in groups(t << 32 | widths):
        rows = out.flat.low[out.flat.members.row(key >> 32)].reshape(-1, key % 2**32)
        _alike(out.of(calls), out.list(x[calls]).items.reshape(len(calls), -1), rows)


def _alike(out: Writer, slots: Array, rows: Array) -> None:
    """Constraints with the same rows. A column that follows from the others becomes a function of them."""
    if not len(rows):
        return out.add(Kind.EQUAL, Part(TRUE))
    rows = np.unique(rows, axis=0)
    dependent = _dependent_column(rows)
    is_key = np.arange(rows.shape[1]) != dependent
    keys, low, high = rows[:, is_key], rows[:, is_key].min(axis=0), rows[:, is_key].max(axis=0)
    shape = [last - first + 1 for first, last in zip(low.tolist(), high.tolist(), strict=True)]
    if math.prod(shape) > _CELLS + _CELLS_AN_ENTRY * rows.size:
        return _by_row_number(out, slots, rows)
    for column, first, last in zip(slots.T[is_key], low, high, strict=True):
        out.confine(column, first, last)
    strides = np.cumprod([1, *shape[:0:-1]])[::-1]
    index = Part(rows_of(slots[:, is_key]), np.tile(strides, len(slots))), Part(TRUE, -strides @ low)
    if len(rows) < math.prod(shape):
        out.add(Kind.LOOKUP, *index, result=FALSE, datum=out.system.table(_distances(keys - low, shape)))
    if dependent >= 0:
        values = np.full(math.prod(shape), np.sort(rows[:, dependent])[len(rows) // 2])
        values[(keys - low) @ strides] = rows[:, dependent]
        out.add(Kind.LOOKUP, *index, result=slots[:, dependent], datum=out.system.table(values))


def _dependent_column(rows: Array) -> int:
    """Or -1. In a sparse table most columns follow from the others by chance, so only the widest may."""
    spreads = rows.max(axis=0).astype(np.float64) - rows.min(axis=0)
    for column in range(len(spreads) * (len(spreads) > 1))[::-1]:
        others = np.delete(spreads, column)
        is_total = len(rows) == math.prod((others + 1).tolist())
        if (is_total or spreads[column] > others.max()) and _are_distinct(np.delete(rows, column, axis=1)):
            return column
    return -1


def _are_distinct(rows: Array) -> bool:
    return len(np.unique(rows, axis=0)) == len(rows)


def _distances(rows: Array, shape: list[int]) -> Array:
    """For each cell of a grid, the fewest places in which it differs from a row."""
    sizes = np.array(shape)
    grid = np.full(sizes[sizes > 1], len(shape), np.int32)
    grid[tuple(rows[:, sizes > 1].T)] = 0
    for axis in range(grid.ndim):
        grid = np.minimum(grid, grid.min(axis, keepdims=True) + 1)
    return grid.ravel().astype(np.int64)


def _by_row_number(out: Writer, slots: Array, rows: Array) -> None:
    """The search picks a row, and the variables follow."""
    number = out.system.fresh(len(slots), 0, len(rows) - 1)
    for column, values in zip(slots.T, rows.T, strict=True):
        out.add(Kind.LOOKUP, Part(number), result=column, datum=out.system.table(values))
