"""What each operation computes. All are total: where Python would raise, they give 0."""

from collections.abc import Callable
from enum import IntEnum, auto
from functools import partial

import numpy as np

from lsm.compiler.columns import (
    Array,
    group_offsets,
    lengths,
    magnitude,
    offsets_of,
    owners,
    reduce_rows,
    runs,
    sum_rows,
)

TOLERANCE = 1e-9
LARGEST = float(np.finfo(np.float64).max)


class Overflow(ArithmeticError):
    """An integer could leave 64 bits, or a float made from data is not finite."""


class Op(IntEnum):
    NOTHING = 0  # node 0
    VARIABLE = auto()

    HINGE = auto()  # max(0, a)
    ABS = auto()
    STEP = auto()  # a > 0
    ZERO = auto()  # a == 0
    SQRT = auto()
    EXP = auto()
    LOG = auto()
    FLOOR = auto()

    EXCESS = auto()  # a if a > tolerance else 0
    EXCEEDS = auto()  # a > tolerance
    MULTIPLY = auto()
    DIVIDE = auto()
    FLOOR_DIVIDE = auto()
    MODULO = auto()
    POWER = auto()
    HYPOT = auto()
    SELECT = auto()  # b if a else c

    SUM = auto()
    MAX = auto()
    ANY = auto()  # MAX of arguments that are all 0 or 1
    DISTINCT = auto()  # how many different values

    LOOKUP = auto()  # (index, number of a data table)
    VECTOR = auto()  # only holds its arguments, for ELEMENT nodes to share
    ELEMENT = auto()  # (index, VECTOR node)
    COMPONENTS = auto()  # (number of a graph, then 0 or 1 for each edge, then perhaps for each node)
    CALL = (
        auto()
    )  # (number of a routine, guard, then the arguments of a user's function); 0 unless the guard holds

    # Both take (capacity, then the start, length and use of each task). See `excess_area`.
    OVERLAP = auto()
    OVERLOAD = auto()


def _dividing(operation: np.ufunc) -> Callable[[Array, Array], Array]:
    return lambda a, b: np.where(b == 0, 0, operation(a, np.where(b == 0, 1, b)))


def _power(base: Array, exponent: Array) -> Array:
    if base.dtype.kind != "f":
        return np.asarray(base ** np.maximum(exponent, 0))
    result = base**exponent
    return np.where(np.isnan(result) | ((base == 0) & (exponent < 0)), 0.0, result)


def _select(truth: Array, chosen: Array, other: Array) -> Array:
    return np.where(truth != 0, chosen, other)


SCALAR: dict[Op, Callable[..., Array]] = {
    Op.HINGE: lambda a: np.maximum(a, 0),
    Op.ABS: np.abs,
    Op.STEP: lambda a: a > 0,
    Op.ZERO: lambda a: a == 0,
    Op.SQRT: lambda a: np.sqrt(np.maximum(a, 0)),
    Op.EXP: np.exp,
    Op.LOG: lambda a: np.log(np.where(a > 0, a, 1)),
    Op.FLOOR: np.floor,
    Op.EXCESS: lambda a, tolerance: np.where(a > tolerance, a, 0),
    Op.EXCEEDS: np.greater,
    Op.MULTIPLY: np.multiply,
    Op.DIVIDE: _dividing(np.divide),
    Op.FLOOR_DIVIDE: _dividing(np.floor_divide),
    Op.MODULO: _dividing(np.remainder),
    Op.POWER: _power,
    Op.HYPOT: np.hypot,
    Op.SELECT: _select,
}

# Their result is an integer whatever their arguments are.
INTEGER_VALUED = frozenset({Op.STEP, Op.ZERO, Op.FLOOR, Op.EXCEEDS, Op.ANY, Op.DISTINCT, Op.COMPONENTS})
RESOURCES = (Op.OVERLAP, Op.OVERLOAD)
_GROWING = frozenset({Op.ABS, Op.MULTIPLY, Op.FLOOR_DIVIDE, Op.POWER})


def is_small(*columns: Array) -> bool:
    """Whether these are integers of which no sum and no product of two can overflow."""
    return all(column.dtype.kind != "f" and magnitude(column) < 2**31 for column in columns)


def checked(function: Callable[..., Array], *columns: Array) -> Array:
    """A sum or product of the columns, refusing integer results that wrapped around."""
    return function(*columns) if is_small(*columns) else _shadowed(function, *columns)


def _shadowed(function: Callable[..., Array], *columns: Array) -> Array:
    with np.errstate(all="ignore"):
        result = function(*columns)
        if result.dtype.kind == "i":
            shadow = function(*[column.astype(np.float64) for column in columns])
            if np.count_nonzero(np.abs(shadow - result) > 2.0**62):
                raise Overflow
    return result


def scalar(op: Op, *columns: Array, check: bool = False) -> Array:
    """Apply an operation of fixed arity. With `check`, refuse integers that overflow."""
    with np.errstate(all="ignore"):
        risky = check and op in _GROWING and (op is Op.POWER or not is_small(*columns))
        result = _shadowed(SCALAR[op], *columns) if risky else SCALAR[op](*columns)
        if op not in INTEGER_VALUED:
            return result
        if check and op is Op.FLOOR and np.count_nonzero(np.abs(result) >= 2.0**63):
            raise Overflow
        return result.astype(np.int64)


def finite(values: Array) -> Array:
    """Floats that overflowed, held at the largest double."""
    return np.maximum(np.minimum(values, LARGEST), -LARGEST) if values.dtype.kind == "f" else values


def count_distinct(items: Array, offsets: Array) -> Array:
    rows = owners(offsets)
    if items.dtype.kind == "i" and len(items):
        low = int(items.min())
        width = int(items.max()) - low + 1
        if width * len(offsets) < 2**62:
            keys = np.sort(rows * width + (items - low))
            return lengths(group_offsets(rows[runs(keys)[:-1]], len(offsets) - 1))
    ordered = items[np.lexsort((items, rows))]
    return lengths(group_offsets(rows[runs(rows, ordered)[:-1]], len(offsets) - 1))


def component_roots(size: int, ends: Array) -> Array:
    """Hook each tree to its least neighbour and flatten, until no edge joins two trees."""
    root = np.arange(size)
    while len(ends):
        np.minimum.at(root, ends.max(axis=1), ends.min(axis=1))
        while ((above := root[root]) != root).any():
            root = above
        ends = root[ends]
        ends = ends[ends[:, 0] != ends[:, 1]]
    return root


def count_components(size: int, ends: Array) -> int:
    return int(np.count_nonzero(component_roots(size, ends) == np.arange(size)))


def task_places(offsets: Array) -> tuple[Array, Array]:
    """Where each task starts among the arguments of some resources, and the offsets of the tasks."""
    tasks = offsets_of(lengths(offsets) // 3)
    return 3 * np.arange(tasks[-1]) + owners(tasks) + 1, tasks


def excess_area(counts_pairs: bool, items: Array, offsets: Array) -> Array:
    """The integral over time of the load above the capacity, or of the number of pairs that make up the load.

    With floats, a load or a time span within the tolerance does not count.
    """
    places, tasks = task_places(offsets)
    start, length = items[places], np.maximum(items[places + 1], 0)
    use = np.where(length > 0, items[places + 2], 0)
    row, time = np.tile(owners(tasks), 2), finite(np.concatenate([start, start + length]))
    order = np.lexsort((time, row))
    row, time, rise = row[order], time[order], np.concatenate([use, -use])[order]
    load = rise.cumsum()
    load -= (load - rise)[2 * tasks[row]]  # what rounding has left of earlier rows
    capacity, width = np.maximum(items[offsets[row]], 0), np.diff(time, append=time[-1:])
    counted = (load > capacity) & (np.diff(row, append=-1) == 0)
    if items.dtype.kind == "f":
        counted &= load - capacity > TOLERANCE * np.maximum(1, capacity)
        counted &= width > TOLERANCE * np.maximum(1, np.abs(time + width))
    height = load * (load - 1) // 2 if counts_pairs else load - capacity
    return sum_rows(np.where(counted, width * height, 0), 2 * tasks)


AGGREGATE: dict[Op, Callable[[Array, Array], Array]] = {
    Op.SUM: sum_rows,
    Op.MAX: lambda items, offsets: reduce_rows(np.maximum, items, offsets),
    Op.ANY: lambda items, offsets: reduce_rows(np.maximum, items, offsets),
    Op.DISTINCT: count_distinct,
    Op.OVERLAP: partial(excess_area, True),
    Op.OVERLOAD: partial(excess_area, False),
}
