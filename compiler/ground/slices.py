"""Which items of a list, or keys of an index set, a slice names."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.ground.coercion import as_days, as_integers
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.layout import Axis
from lsm.compiler.ground.plain import show
from lsm.compiler.ground.progressions import Progressions
from lsm.compiler.ground.sequences import Collection, Items, is_set, length, nth, spread
from lsm.compiler.ground.values import Change, Lists, Numbers, Ranges, Value, zeros
from lsm.compiler.ground.vectors import exceeds, offset, pairwise, vanishes
from lsm.dsl import syntax


@dataclass(eq=False)
class Slices(Value):
    """`from_end` says which of the two bounds are written as negative numbers."""

    bounds: list[Value | None]
    from_end: list[bool]
    step: Terms
    noun = "a slice"

    def __len__(self) -> int:
        return len(self.step)

    def map(self, change: Change, length: int) -> Self:
        bounds = [None if bound is None else bound.map(change, length) for bound in self.bounds]
        return replace(self, bounds=bounds, step=change(self.step))


def evaluate_slice(node: syntax.Slice, frame: Frame) -> Value:
    ends, step = (node.start, node.stop), Terms.constant(1, frame.size)
    bounds = [frame.evaluate(end) if end else None for end in ends]
    if node.step:
        step = as_integers(frame, frame.evaluate(node.step), "a step")
        frame.undefined(vanishes(frame.world, step), "the step of a slice cannot be 0")
    return Slices(bounds, list(map(_is_written_negative, ends)), step)


def _is_written_negative(node: syntax.Expression | None) -> bool:
    match node:
        case syntax.Unary(operator="-", operand=syntax.Literal(value=value)):
            return value != 0
    return False


def cut_list(frame: Frame, lists: Collection, cut: Slices) -> Lists:
    world, size = frame.world, length(frame.world, lists)

    def position(bound: Value, from_end: bool) -> Terms:
        place = as_integers(frame, bound, "the bound of a slice")
        if from_end:
            return world.algebra.add(size, place)
        frame.undefined(
            exceeds(world, zeros(frame.size), place),
            "this slice has a negative bound; only a written one, as in L[:-1], counts from the end",
        )
        return place

    ends = [
        None if b is None else position(b, back) for b, back in zip(cut.bounds, cut.from_end, strict=True)
    ]
    chosen = _between(frame, ends, cut.step, size)
    is_dense = isinstance(lists, Lists) and not is_set(lists) and lists.pool.present is None
    if isinstance(lists, Lists) and is_dense and isinstance(chosen, Ranges) and chosen.low.is_data:
        start, pool = offset(world, lists.start, chosen.low), replace(lists.pool, permutations=None)
        return Lists(start, length(world, chosen), pool)  # a view
    places = spread(world, chosen)
    assert isinstance(places.values, Numbers)
    return replace(places, values=nth(world, lists.take(places.owner), places.values.terms)).as_lists()


def cut_axis(frame: Frame, axis: Axis, parent: Terms, cut: Slices, name: str) -> Items:
    """The ranks of the keys from one bound up to the other."""
    world, algebra = frame.world, frame.world.algebra
    size = axis.per_parent(world, axis.sizes, parent)

    def rank(bound: Value, from_end: bool) -> Terms:
        if from_end and (axis.find(world, parent, bound).missing.const != 0).all() and _starts_high(axis):
            return algebra.add(size, as_integers(frame, bound, "the bound of a slice"))
        if axis.low is None:
            found = axis.find(world, parent, bound)
            frame.undefined(found.missing, lambda row: f"{show(world, bound, row)} is not a key of '{name}'")
            return found.position
        key = as_days(frame, bound) if axis.dated else as_integers(frame, bound, "the bound of a slice")
        first = axis.per_parent(world, axis.low, parent)
        if axis.step is None:
            return algebra.subtract(key, first)
        # Between two keys, a bound stands for the one that the slice comes to next.
        stride, back = axis.per_parent(world, axis.step, parent), exceeds(world, zeros(frame.size), cut.step)
        before = algebra.apply(Op.FLOOR_DIVIDE, algebra.subtract(key, first), stride)
        after = algebra.negate(algebra.apply(Op.FLOOR_DIVIDE, algebra.subtract(first, key), stride))
        return algebra.select(back, before, after)

    ends = [None if b is None else rank(b, back) for b, back in zip(cut.bounds, cut.from_end, strict=True)]
    return spread(world, _between(frame, ends, cut.step, size))


def _starts_high(axis: Axis) -> bool:
    """Whether no range of keys reaches below 0, where a negative bound would be a key."""
    if axis.low is None:
        return True
    last = axis.low + (axis.sizes - 1) * (1 if axis.step is None else axis.step)
    return bool((np.minimum(axis.low, last)[axis.sizes > 0] >= 0).all())


def _between(frame: Frame, ends: list[Terms | None], step: Terms, size: Terms) -> Collection:
    """The positions that Python would take, for bounds that no longer wrap."""
    world, algebra = frame.world, frame.world.algebra
    back = exceeds(world, zeros(frame.size), step)
    least, most = algebra.negate(back), algebra.subtract(size, back)
    first, stop = (
        algebra.select(back, *default)
        if end is None
        else pairwise(algebra.maximum, least, _at_most(frame, end, most))
        for end, default in zip(ends, [(most, least), (least, most)], strict=True)
    )
    last = algebra.add(stop, algebra.affine(back, 2, -1))
    if step.is_data and (step.const == 1).all():
        # A start past the end needs no clipping here, so it stays data even if the length is not.
        start = first if ends[0] is None else pairwise(algebra.maximum, least, ends[0])
        return Ranges(start, last)
    return Progressions.between(world, first, last, step)


def _at_most(frame: Frame, terms: Terms, most: Terms) -> Terms:
    return pairwise(frame.world.algebra.minimum, terms, most)
