"""Bounds of each operation from the bounds of its arguments. Integer bounds are exact, or `Overflow`."""

from itertools import product

import numpy as np

from lsm.compiler.circuit.operations import RESOURCES, Op, Overflow, checked, finite, scalar, task_places
from lsm.compiler.columns import Array, lengths, reduce_rows, sum_rows

Interval = tuple[Array, Array]

# These are steepest next to zero, so the smallest steps to either side of it are extremes too.
_SINGULAR = frozenset({Op.LOG, Op.DIVIDE, Op.FLOOR_DIVIDE, Op.POWER})
_MONOTONE = frozenset({Op.HINGE, Op.STEP, Op.SQRT, Op.EXP, Op.FLOOR, Op.EXCEEDS, Op.MULTIPLY})
_SMALLEST_STEP = 1e-100


def scalar_bounds(op: Op, arguments: list[Interval], whole: list[Array]) -> Interval:
    """`whole` says, for each argument, in which rows it takes only whole values."""
    low, high = arguments[-1]
    if op is Op.SELECT:
        return np.minimum(arguments[1][0], low), np.maximum(arguments[1][1], high)
    if op is Op.EXCESS:
        return np.zeros_like(low), np.maximum(arguments[0][1], 0)
    if op is Op.MODULO:
        gap = int(low.dtype.kind == "i")
        return np.minimum(low, -gap) + gap, np.maximum(high, gap) - gap
    points = [_extremes(op, *argument, integral) for argument, integral in zip(arguments, whole, strict=True)]
    corners = [np.concatenate(column) for column in zip(*product(*points), strict=True)]
    values = finite(scalar(op, *corners, check=True)).reshape(-1, len(low))
    least, most = values.min(axis=0), values.max(axis=0)
    if op is Op.POWER and (swings := (arguments[0][0] < 0) & (low < high)).any():
        magnitude = (
            finite(scalar(op, np.abs(corners[0]), corners[1], check=True)).reshape(-1, len(low)).max(axis=0)
        )
        return np.where(swings, -magnitude, least), np.where(swings, magnitude, most)
    return least, most


def _extremes(op: Op, low: Array, high: Array, whole: Array) -> list[Array]:
    """The points of an argument's range at which the result can be least or greatest."""
    inner: list[Array | int] = [] if op in _MONOTONE else [0]
    if op in _SINGULAR:
        step = np.where(whole, 1, _SMALLEST_STEP).astype(low.dtype)
        inner += [step, -step]
    return [low, high, *(np.minimum(np.maximum(point, low), high) for point in inner)]


def aggregate_bounds(op: Op, low: Array, high: Array, offsets: Array) -> Interval:
    if op is Op.SUM:
        least, most = (finite(checked(lambda items: sum_rows(items, offsets), end)) for end in (low, high))
        return least, most
    if op is Op.DISTINCT:
        return np.minimum(lengths(offsets), 1), lengths(offsets)
    if op in RESOURCES:
        most = _largest_area(op, low, high, offsets)
        return np.zeros_like(most), most
    lower = np.minimum if op is Op.VECTOR else np.maximum
    return reduce_rows(lower, low, offsets), reduce_rows(np.maximum, high, offsets)


def _largest_area(op: Op, low: Array, high: Array, offsets: Array) -> Array:
    places, tasks = task_places(offsets)
    length, use = np.maximum(high[places + 1], 0), np.maximum(high[places + 2], 0)
    checked(np.add, high[places], length)
    sizes = np.maximum(use.astype(np.float64), -low[places + 2].astype(np.float64))
    if high.dtype.kind == "i" and (sum_rows(sizes, tasks) >= 2**53).any():  # kernels keep loads as doubles
        raise Overflow
    work = checked(lambda a, b: sum_rows(a * b, tasks), length, use)
    if op is Op.OVERLAP:
        work = checked(np.multiply, work, lengths(tasks) // 2)
    return np.where(sum_rows(use, tasks) > low[offsets[:-1]], finite(work), 0)
