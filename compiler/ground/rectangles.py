"""`NoOverlap2D`. The area that two rectangles share is the product of their overlaps along each side."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, spans
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.logic import violation
from lsm.compiler.ground.patterns import unpack_records
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.values import Value
from lsm.compiler.ground.vectors import steps, total_by_row
from lsm.compiler.ground.world import World

_PARTS = ("x", "y", "width", "height")


@built_in(
    "NoOverlap2D(rectangles)",
    takes_bag=True,
    h="overlap_area: the total area by which pairs of rectangles overlap",
)
def _no_overlap(frame: Frame, rectangles: Value) -> Value:
    world = frame.world
    items, (x, y, width, height) = unpack_records(frame, rectangles, "rectangle", _PARTS)
    before = steps(items.offsets)
    world.spend(8 * before)
    pairs = np.column_stack([spans(items.offsets[items.owner], before), np.arange(len(x)).repeat(before)])
    pairs = pairs[_may_meet(world, x, width, pairs) & _may_meet(world, y, height, pairs)]
    always = Terms.constant(1, len(x))
    along = _shared(world, x, width, always if items.present is None else items.present, pairs)
    areas = world.algebra.apply(Op.MULTIPLY, along, _shared(world, y, height, always, pairs))
    return violation(world, total_by_row(world, [(items.owner[pairs[:, 0]], areas)], frame.size))


def _may_meet(world: World, start: Terms, size: Terms, pairs: Array) -> Array:
    (low, high), longest = world.circuit.bounds(start), world.circuit.bounds(size)[1]
    ends = high + longest.astype(np.float64)
    return np.asarray(((longest[pairs] > 0) & (low[pairs] <= ends[pairs[:, ::-1]])).all(axis=1))


def _shared(world: World, start: Terms, size: Terms, there: Terms, pairs: Array) -> Terms:
    both, one, offsets = pairs.ravel(), Terms.constant(1, len(pairs)), 2 * np.arange(len(pairs) + 1)
    return world.algebra.resource(Op.OVERLAP, one, start[both], size[both], there[both], offsets)
