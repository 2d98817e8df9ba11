"""The terms of an objective that are a simple function of one point."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, filled, join
from lsm.compiler.schedules.amounts import Amounts
from lsm.compiler.schedules.points import Points
from lsm.compiler.tabular import Tabular

LINEAR, HINGE, STEP = range(3)


@dataclass(frozen=True)
class Charges(Tabular):
    """Each adds `weight * shape(slope * time[point] + shift)` to its level, or nothing if that is waived."""

    level: Array
    point: Array
    shape: Array
    weight: Array
    slope: Array  # 1 or -1
    shift: Amounts

    @staticmethod
    def deadlines(point: Array, shift: Amounts) -> "Charges":
        ones = filled(1, len(point))
        return Charges(0 * ones, point, HINGE * ones, ones, ones, shift)


@dataclass(frozen=True)
class Bends:
    """Atoms as `weight * gate * shape(argument)`. An absolute value is two."""

    atom: Array
    shape: Array
    weight: Array
    gate: Terms
    argument: Terms


def bends_of(points: Points, atoms: Terms) -> Bends:
    circuit, gate, inner = points.circuit, Terms.constant(1.0, len(atoms)), Terms.nodes(atoms.node, True)
    products = (circuit.op[atoms.node] == Op.MULTIPLY).nonzero()[0]
    flag, other, is_gated = points.gated(atoms.node[products])
    gate, inner = (
        old.replaced(products[is_gated], new[is_gated]) for old, new in ((gate, flag), (inner, other))
    )
    op = np.where((inner.const == 0) & ~points.is_straight[inner.node], circuit.op[inner.node], Op.NOTHING)
    shape = np.select(
        [np.isin(op, (Op.HINGE, Op.EXCESS, Op.ABS)), np.isin(op, (Op.STEP, Op.EXCEEDS))], [HINGE, STEP]
    )
    bent = shape.nonzero()[0]
    arguments, offsets = circuit.arguments(inner.node[bent])
    argument = inner.replaced(bent, arguments[offsets[:-1]])
    weight = atoms.coef * np.where(shape, inner.coef, 1)
    atom = join([np.arange(len(atoms)), (op == Op.ABS).nonzero()[0]])
    sign, argument = np.where(np.arange(len(atom)) < len(atoms), 1, -1), argument[atom]
    argument = Terms(argument.node, sign * argument.coef, sign * argument.const)
    return Bends(atom, shape[atom], weight[atom], gate[atom], argument)


def charges_of(points: Points, bends: Bends, level: int, is_broken: Array) -> tuple[Charges, Array]:
    """Also a mask of the atoms that they stand for."""
    rows = points.differences(bends.argument)
    point, slope = np.maximum(rows.source, rows.target), np.where(rows.source > 0, 1, -1)
    fits = (
        rows.fits & (rows.source * rows.target == 0) & (point > 0) & ~rows.gate.symbolic & ~is_broken[point]
    )
    # A maximum is only held from below.
    fits &= (points.circuit.op[point] == Op.VARIABLE) | (bends.weight * slope > 0)
    covered = np.bincount(bends.atom, ~fits) == 0
    gated = bends.gate.symbolic.nonzero()[0]
    weight = bends.weight * np.where(bends.shape == STEP, 1, rows.scale)
    shift = rows.lag.waived(gated, bends.gate[gated])
    charges = Charges(filled(level, len(point)), point, bends.shape, weight, slope, shift)
    return charges[covered[bends.atom]], covered
