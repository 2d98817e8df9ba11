"""`or` and `and` over any number of conditions, with their proximities and the guards they give."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, lengths, reduce_rows
from lsm.compiler.ground.coercion import as_condition
from lsm.compiler.ground.frames import Faults, Frame
from lsm.compiler.ground.sequences import Items
from lsm.compiler.ground.values import Condition, complement, zeros
from lsm.compiler.ground.vectors import both, masked, scan
from lsm.compiler.ground.world import World


@dataclass(frozen=True)
class Deferred:
    """Faults that came up when `before` items had been made; with `in_item`, in making the next one."""

    faults: Faults
    before: Array
    in_item: bool


def quantify(frame: Frame, items: Items, deferred: list[Deferred], every: bool) -> Condition:
    """`all` or `any` of each row. A fault counts only if no earlier item has settled the answer."""
    world = frame.world
    conditions = as_condition(world, items.values)
    if every:
        conditions = conditions.negated()
    undefined = None
    if deferred:
        settled = scan(world.algebra.maximum, masked(world, items.present, conditions.truth()), items.offsets)
        settled = Terms.concat([zeros(1), settled])
        for part in deferred:
            follows = np.where(part.before > items.offsets[part.faults.rows], part.before, 0)
            frame.report(part.faults.given(world, complement(settled[follows])))
        if own := [part.faults.at(part.before) for part in deferred if part.in_item]:
            undefined = Faults.merge(own).by_row(world, len(conditions))[0]
    result = some(world, conditions, items.offsets, items.present, undefined)
    return result.negated() if every else result


def some(
    world: World,
    items: Condition,
    offsets: Array,
    present: Terms | None = None,
    undefined: Terms | None = None,
) -> Condition:
    """Whether any present item of each row holds. Items that are `undefined` add nothing to a sum of h."""
    algebra, size = world.algebra, len(offsets) - 1
    holds_anywhere = Condition(size, lambda: algebra.maximum(masked(world, present, items.truth()), offsets))

    def proximity(holds: bool) -> Terms:
        if not holds:
            counted = both(world, present, None if undefined is None else complement(undefined))
            return algebra.total(masked(world, counted, items.h(False)), offsets)
        if not items.graded:
            return holds_anywhere.h()
        least, occupied = least_present(world, items.h(), offsets, present)
        return algebra.select(occupied, least, Terms.constant(1, size))

    return Condition(size, holds_anywhere.truth, proximity)


def least_present(world: World, terms: Terms, offsets: Array, present: Terms | None) -> tuple[Terms, Terms]:
    """The least present item of each row, and whether the row has any."""
    algebra, counts = world.algebra, lengths(offsets)
    if present is None:
        return algebra.minimum(terms, offsets), Terms.data(counts > 0)
    ceiling = reduce_rows(np.maximum, world.circuit.bounds(terms)[1], offsets).repeat(counts)
    padded = algebra.select(present, terms, Terms.data(ceiling))
    return algebra.minimum(padded, offsets), algebra.maximum(present, offsets)


def all_hold(world: World, truths: Terms, offsets: Array, present: Terms | None = None) -> Terms:
    return complement(world.algebra.maximum(masked(world, present, complement(truths)), offsets))


def violation(world: World, h: Terms) -> Condition:
    """A global constraint from its proximity, a whole number. That of its negation is 0 or 1."""
    broken = Condition(len(h), lambda: world.algebra.apply(Op.STEP, h))
    return Condition(len(h), broken.negated().truth, lambda holds: h if holds else broken.h())
