"""The functions that number, pair and reorder the items of lists."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, lengths
from lsm.compiler.ground.coercion import (
    as_amounts,
    as_condition,
    as_integers,
    as_labels,
    choose,
    is_text,
    unmixed,
)
from lsm.compiler.ground.comparison import alphabetical
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.keys import leaves
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.sequences import (
    Items,
    as_collection,
    by_position,
    capacity,
    is_set,
    length,
    nth,
    positions_of,
    spread,
)
from lsm.compiler.ground.slices import Slices, cut_list
from lsm.compiler.ground.values import Lists, Numbers, Pool, Tuples, Value, complement
from lsm.compiler.ground.vectors import exceeds, lookup, masked, pairwise, steps
from lsm.compiler.ground.world import World


@built_in("enumerate(items, start?)")
def _enumerate(frame: Frame, collection: Value, start: Value | None = None) -> Value:
    world, lists = frame.world, as_collection(frame, collection)
    items = spread(world, lists)
    numbers = positions_of(world, lists, items)
    if start is not None:
        numbers = world.algebra.add(numbers, as_integers(frame, start, "a start")[items.owner])
    return replace(items, values=Tuples([Numbers(numbers), items.values])).as_lists()


@built_in("zip(items, ...)")
def _zip(frame: Frame, *collections: Value) -> Value:
    world, lists = frame.world, [as_collection(frame, collection) for collection in collections]
    shortest = reduce(partial(pairwise, world.algebra.minimum), [length(world, side) for side in lists])
    parts = [by_position(world, side, shortest) for side in lists]
    return replace(parts[0], values=Tuples([part.values for part in parts])).as_lists()


@built_in("reversed(items)")
def _reversed(frame: Frame, collection: Value) -> Value:
    backward = Slices([None, None], [False, False], Terms.constant(-1, frame.size))
    return cut_list(frame, as_collection(frame, collection), backward)


@built_in("sorted(items, keys?, reverse?)")
def _sorted(
    frame: Frame, collection: Value, keys: Value | None = None, reverse: Value | None = None
) -> Value:
    world, algebra, lists = frame.world, frame.world.algebra, as_collection(frame, collection)
    items = spread(world, lists)
    if not len(items.values):
        return items.as_lists()
    by = items if keys is None else spread(world, as_collection(frame, keys))
    if not np.array_equal(by.offsets, items.offsets):
        raise world.error("sorted needs one key for each item, as in sorted(jobs, key=lambda job: job.due)")
    inner = frame.child(items.owner)
    columns = _sort_keys(inner, by.values)
    frame.absorb(inner, items.present)
    sign = Terms.constant(1, inner.size)
    if reverse is not None:
        sign = algebra.affine(as_condition(world, reverse).truth(), -2, 1)[items.owner]
    columns = [algebra.multiply(column, sign) for column in columns]
    if items.present is not None:
        columns.insert(0, complement(items.present))
    if all(column.is_data for column in columns):
        values = items.values.take(np.lexsort([*(column.const for column in columns[::-1]), items.owner]))
    elif len(columns) == 1 and isinstance(items.values, Numbers) and _are_same(items.values, by.values):
        values = Numbers(algebra.multiply(_sort(world, columns, items)[0], sign))
    else:
        order = _sort(world, [*columns, Terms.data(np.arange(inner.size))], items)[-1]
        values = choose(world, items.values, order)
    return Lists(Terms.data(items.offsets[:-1]), items.count(world), Pool(values))


def _are_same(one: Numbers, other: Value) -> bool:
    parts = ("node", "coef", "const")
    return isinstance(other, Numbers) and all(
        np.array_equal(getattr(one.terms, part), getattr(other.terms, part)) for part in parts
    )


def _sort_keys(frame: Frame, values: Value) -> list[Terms]:
    """Columns of numbers that order as the values do, the first deciding first."""
    world = frame.world
    if len(parts := leaves(world, unmixed(world, values))) > 1:
        return [column for part in parts for column in _sort_keys(frame, part)]
    if is_text(part := unmixed(world, parts[0])):
        codes = as_labels(world, part).terms
        return [lookup(world, alphabetical(world)[0], codes)]
    if not isinstance(part, Lists) or is_set(part):
        return [as_amounts(frame, part)]
    size, columns = length(world, part), []
    for place in range(capacity(world, part).max()):
        world.spend(frame.size)
        there = exceeds(world, size, index := Terms.constant(place, frame.size))
        columns += [there, *(masked(world, there, key) for key in _sort_keys(frame, nth(world, part, index)))]
    return columns or [size]


def _sort(world: World, columns: list[Terms], items: Items) -> list[Terms]:
    """The columns with each list's rows in order, the first column deciding first."""
    algebra = world.algebra
    sizes = lengths(items.offsets)
    levels = np.floor(np.log2(sizes.clip(1)))
    world.spend(0, foreseen=int(sizes @ (levels * (levels - 1)) / 4) * len(columns))  # a lower bound
    for low, high in _comparators(items):
        world.spend(len(low) * len(columns))
        sides = [(column[low], column[high]) for column in columns]
        if len(columns) == 1:
            sides = [(pairwise(algebra.minimum, *sides[0]), pairwise(algebra.maximum, *sides[0]))]
        else:
            swaps = exceeds(world, *sides[-1])
            for a, b in sides[-2::-1]:
                swaps = algebra.select(swaps, complement(exceeds(world, b, a)), exceeds(world, a, b))
            sides = [(algebra.select(swaps, b, a), algebra.select(swaps, a, b)) for a, b in sides]
        columns = [c.replaced(low, a).replaced(high, b) for c, (a, b) in zip(columns, sides, strict=True)]
    return columns


def _comparators(items: Items) -> Iterator[tuple[Array, Array]]:
    """The stages of Batcher's odd-even merge sort, for all lists at once: n log² n comparisons each."""
    place, size = steps(items.offsets), lengths(items.offsets)[items.owner]
    for level in range(int(size.max() - 1).bit_length()):
        block = 1 << level
        for gap in (block >> halvings for halvings in range(level + 1)):
            leads = (place // gap % 2 == (gap < block)) & (place + gap < size)
            low = np.flatnonzero(leads & (place // (2 * block) == (place + gap) // (2 * block)))
            yield low, low + gap
