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
    """Constraints with the same rows. A last column that follows from the others is a function of them."""
    if not len(rows):
        return out.add(Kind.EQUAL, Part(TRUE))
    rows = np.unique(rows, axis=0)
    low, high = rows.min(axis=0), rows.max(axis=0)
    shape = [last - first + 1 for first, last in zip(low.tolist(), high.tolist(), strict=True)]
    is_function = len(shape) > 1 and len(rows) == math.prod(shape[:-1]) == len(
        np.unique(rows[:, :-1], axis=0)
    )
    if not is_function and math.prod(shape) > _CELLS + _CELLS_AN_ENTRY * rows.size:
        return _by_row_number(out, slots, rows)
    keys = len(shape) - is_function
    for column in range(keys):
        out.confine(slots[:, column], low[column], high[column])
    strides = np.cumprod([1, *shape[:keys][:0:-1]])[::-1]
    index = Part(rows_of(slots[:, :keys]), np.tile(strides, len(slots))), Part(TRUE, -strides @ low[:keys])
    values, result = (rows[:, -1], slots[:, -1]) if is_function else (_distances(rows - low, shape), FALSE)
    out.add(Kind.LOOKUP, *index, result=result, datum=out.system.table(values))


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
