"""Formulas that are the distance between two points, perhaps scaled and rounded, however they are spelt."""

import math

import numpy as np

from lsm.compiler.circuit import Op
from lsm.compiler.circuit.operations import scalar
from lsm.compiler.columns import Array
from lsm.compiler.native import Reals, Struct, kernel
from lsm.compiler.proximity.formulas import Formula

AXES = 3
EUCLIDEAN, MANHATTAN, CHEBYSHEV = range(3)
_FARTHEST = 1e100  # squares must not overflow
_WITH_DATA = (Op.LOOKUP, Op.MODULO, Op.FLOOR_DIVIDE)

Axes = list[tuple[Formula, float]]  # the tail's coordinate, and the factor on differences in it


class Points(Struct):
    """The distance is `stretch * norm + shift`, or else `factor` times the floor of that."""

    coordinates: Reals  # `AXES` for each member; empty if the formula is of another kind
    weights: Reals  # by axis
    norm: int
    stretch: float
    shift: float
    factor: float  # 0 if nothing is rounded

    @property
    def slope(self) -> float:
        """About how fast the distance grows as two points move apart; 0 if there are no points."""
        return self.stretch * (self.factor or 1)


@kernel
def length(points: Points, x: float, y: float, z: float) -> float:
    x, y, z = x * points.weights[0], y * points.weights[1], z * points.weights[2]
    if points.norm == EUCLIDEAN:
        return math.sqrt(x * x + y * y + z * z)
    return float(abs(x) + abs(y) + abs(z) if points.norm == MANHATTAN else max(abs(x), abs(y), abs(z)))


@kernel
def unrounded(points: Points, one: int, other: int) -> float:
    at, one, other = points.coordinates, AXES * one, AXES * other
    apart = length(points, at[one] - at[other], at[one + 1] - at[other + 1], at[one + 2] - at[other + 2])
    return float(points.stretch * apart + points.shift)


def as_points(formula: Formula, tables: list[Array], size: int) -> Points:
    while formula.op == Op.SUM and len(formula.arguments) == 1 and not formula.const:
        formula = formula.arguments[0].times(formula.coef)
    factor = 0.0
    if formula.op == Op.FLOOR and not formula.const:
        factor, formula = formula.coef, formula.arguments[0]
    stretch = 1.0
    shift, formula = formula.const, formula._replace(const=0)
    if formula.op == Op.DIVIDE and (divisor := _number(formula.arguments[1])):
        stretch, formula = formula.coef / divisor, formula.arguments[0]
    stretch *= formula.coef
    norm, axes = _norm(formula._replace(coef=1)) if not formula.const else (0, [])
    if not 0 < len(axes) <= AXES:
        return Points(coordinates=0)
    coordinates, weights = np.zeros((size, AXES)), np.zeros(AXES)
    for axis, (coordinate, weight) in enumerate(axes):
        coordinates[:, axis], weights[axis] = _values(coordinate, tables, size), weight
    if max(np.abs(coordinates).max(), 1) * max(weights.max(), 1) > _FARTHEST:
        return Points(coordinates=0)
    return Points(
        coordinates=coordinates.ravel(),
        weights=weights,
        norm=norm,
        stretch=stretch,
        shift=shift,
        factor=factor,
    )


def _number(formula: Formula) -> float:
    return 0 if formula.op else formula.const


def _all(parts: list[Axes]) -> Axes:
    return [axis for part in parts for axis in part] if all(parts) else []


def _norm(formula: Formula) -> tuple[int, Axes]:
    op, arguments = formula.op, formula.arguments
    if op == Op.HYPOT:
        return EUCLIDEAN, _all([_squares(Formula(Op.MULTIPLY, (side, side)), 1) for side in arguments])
    if op == Op.SQRT or (op == Op.POWER and _number(arguments[1]) == 0.5):
        return EUCLIDEAN, _squares(arguments[0], 1)
    sides = arguments if op in (Op.SUM, Op.MAX) else (formula,)
    if any(side.op != Op.ABS or side.const or side.coef < 0 for side in sides):
        return 0, []
    axes = _all([_difference(side.arguments[0].times(side.coef)) for side in sides])
    return CHEBYSHEV if op == Op.MAX else MANHATTAN, axes


def _squares(formula: Formula, factor: float) -> Axes:
    """The axes of a sum of squared differences."""
    op, arguments, factor = formula.op, formula.arguments, factor * formula.coef
    if formula.const or factor <= 0:
        return []
    if op == Op.SUM:
        return _all([_squares(argument, factor) for argument in arguments])
    if op == Op.DIVIDE and _number(arguments[1]):
        return _squares(arguments[0], factor / _number(arguments[1]))
    if (op == Op.POWER and _number(arguments[1]) == 2) or (
        op == Op.MULTIPLY and arguments[0] == arguments[1]
    ):
        return _difference(arguments[0].times(math.sqrt(factor)))
    return []


def _difference(formula: Formula) -> Axes:
    """The axis of `x[tail] - x[head]`."""
    if formula.op != Op.SUM or len(formula.arguments) != 2 or formula.const:
        return []
    one, other = formula.arguments
    return [(one, abs(formula.coef))] if _of_head(one.times(-1)) == other else []


def _of_head(formula: Formula) -> Formula | None:
    """The same function of the head, if this one is made of the tail by operations with data."""
    if formula.op == Op.VARIABLE:
        return None if formula.end else formula._replace(end=1)
    has_data = formula.op in _WITH_DATA and formula.arguments[1].op == Op.NOTHING
    if not has_data and (formula.op != Op.SUM or len(formula.arguments) != 1):
        return None
    inner = _of_head(formula.arguments[0])
    return inner and formula._replace(arguments=(inner, *formula.arguments[1:]))


def _values(formula: Formula, tables: list[Array], size: int) -> Array:
    """Of such a function, for each member."""
    values = np.arange(size) if formula.op == Op.VARIABLE else _values(formula.arguments[0], tables, size)
    if formula.op == Op.LOOKUP:
        values = tables[int(formula.arguments[1].const)].take(values.astype(np.int64), mode="clip")
    elif formula.op in _WITH_DATA:
        values = scalar(Op(formula.op), values, np.array(formula.arguments[1].const))
    return values * float(formula.coef) + formula.const
