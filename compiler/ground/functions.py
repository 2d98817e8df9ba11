"""The built-in functions on numbers and collections. Those on graphs are in `connectivity`."""

from dataclasses import replace
from functools import partial, reduce

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import magnitude, offsets_of
from lsm.compiler.ground.arithmetic import finite, operate
from lsm.compiler.ground.coercion import (
    as_days,
    as_labels,
    as_numbers,
    choose,
    is_date,
    is_text,
    resolve,
    unmixed,
)
from lsm.compiler.ground.comparison import alphabetical, equal, indexed_members, is_exact, locate, matches
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.keys import Found, Keys
from lsm.compiler.ground.logic import least_present, quantify, violation
from lsm.compiler.ground.merging import interleave
from lsm.compiler.ground.plain import show
from lsm.compiler.ground.progressions import Progressions
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.sequences import (
    Collection,
    Items,
    as_collection,
    count_distinct,
    is_set,
    length,
    neighbours,
    nth,
    overlap_much,
    positions_of,
    spread,
)
from lsm.compiler.ground.values import (
    Arrays,
    Condition,
    Dates,
    Labels,
    Lists,
    Nothing,
    Numbers,
    Paths,
    Ranges,
    Rows,
    Tuples,
    Value,
    complement,
    zeros,
)
from lsm.compiler.ground.vectors import at_most, certain, exceeds, lookup, masked, steps, vanishes


def _items(frame: Frame, collection: Value, merge: bool = True) -> Items:
    return spread(frame.world, as_collection(frame, collection), merge)


def _numbers(frame: Frame, items: Items) -> Terms:
    inner = frame.child(items.owner)
    numbers = as_numbers(inner, items.values)
    frame.absorb(inner, items.present)
    return numbers


@built_in("sum(items)", takes_bag=True)
def _sum(frame: Frame, collection: Value) -> Value:
    world, lists = frame.world, as_collection(frame, collection)
    if overlap_much(lists) and isinstance(data := lists.pool.items, Numbers) and _adds_exactly(data.terms):
        running, start = offsets_of(data.terms.const), lists.start.const
        after, before = (running.take(end, mode="clip") for end in (start + lists.count.const, start))
        return Numbers(Terms.data(after - before))
    items = spread(world, lists)
    return finite(
        frame, world.algebra.total(masked(world, items.present, _numbers(frame, items)), items.offsets)
    )


def _adds_exactly(data: Terms) -> bool:
    return not data.real and magnitude(data.const) * len(data) < 2**63


def _extreme(sign: int, frame: Frame, *arguments: Value) -> Value:
    """The least item, with `sign` 1, or the greatest, with -1."""
    world, algebra = frame.world, frame.world.algebra
    empty = f"{'min' if sign > 0 else 'max'} of nothing; add a fallback to the list"
    if len(arguments) > 1:
        if any(map(is_date, arguments)):
            arguments = tuple(Dates(as_days(frame, argument)) for argument in arguments)
        items = Items(interleave(world, arguments), np.arange(frame.size + 1) * len(arguments))
    elif isinstance(span := arguments[0], Ranges):
        frame.undefined(exceeds(world, span.low, span.high), empty)
        return Numbers(span.low if sign > 0 else span.high)
    elif isinstance(span, Progressions):
        frame.undefined(vanishes(world, span.count), empty)
        return span.kind(span.extreme(world, greatest=sign < 0))
    else:
        items = _items(frame, arguments[0], merge=False)
    values = unmixed(world, items.values)
    if is_text(values):
        numbers = lookup(world, alphabetical(world)[0], as_labels(world, values).terms)
    else:
        numbers = as_days(frame, values) if is_date(values) else _numbers(frame, items)
    least, occupied = least_present(world, algebra.affine(numbers, sign), items.offsets, items.present)
    frame.undefined(complement(occupied), empty)
    best = algebra.affine(least, sign)
    if is_text(values):
        return Labels(lookup(world, alphabetical(world)[1], best))
    if is_date(values):
        return Dates(best)
    return Condition.of(best) if isinstance(values, Condition) else Numbers(best)


built_in("min(items, ...)", takes_bag=True)(partial(_extreme, 1))
built_in("max(items, ...)", takes_bag=True)(partial(_extreme, -1))


@built_in("any(conditions)")
def _any(frame: Frame, collection: Value) -> Value:
    return quantify(frame, _items(frame, collection), [], every=False)


@built_in("all(conditions)")
def _all(frame: Frame, collection: Value) -> Value:
    return quantify(frame, _items(frame, collection), [], every=True)


@built_in("len(items)", takes_bag=True)
def _len(frame: Frame, collection: Value) -> Value:
    if isinstance(collection, Arrays):
        return Numbers(collection.array.layout.extent(frame.world, collection.ranks)[1])
    return Numbers(length(frame.world, as_collection(frame, collection)))


@built_in("set(items?)")
def _set(frame: Frame, collection: Value | None = None) -> Value:
    if collection is None:
        collection = Nothing(zeros(frame.size))
    return collection if is_set(collection) else _items(frame, collection).as_sets(frame.world)


@built_in("abs(x)")
def _abs(frame: Frame, x: Value) -> Value:
    return Numbers(frame.world.algebra.apply(Op.ABS, as_numbers(frame, x)))


@built_in("sqrt(x)")
def _sqrt(frame: Frame, x: Value) -> Value:
    numbers = as_numbers(frame, x)
    frame.undefined(exceeds(frame.world, zeros(frame.size), numbers), "sqrt of a negative number")
    return Numbers(frame.world.algebra.apply(Op.SQRT, numbers))


@built_in("exp(x)")
def _exp(frame: Frame, x: Value) -> Value:
    return finite(frame, frame.world.algebra.apply(Op.EXP, as_numbers(frame, x)))


@built_in("log(x, base?)")
def _log(frame: Frame, x: Value, base: Value | None = None) -> Value:
    if base is not None:
        return operate(frame, "/", _log(frame, x), _log(frame, base))
    numbers = as_numbers(frame, x)
    frame.undefined(at_most(frame.world, numbers, zeros(frame.size)), "log of a number that is not positive")
    return Numbers(frame.world.algebra.apply(Op.LOG, numbers))


@built_in("hypot(x, y, ...)")
def _hypot(frame: Frame, *sides: Value) -> Value:
    hypot = partial(frame.world.algebra.apply, Op.HYPOT)
    return finite(frame, reduce(hypot, [as_numbers(frame, side) for side in sides]))


@built_in("floor(x)")
def _floor(frame: Frame, x: Value) -> Value:
    return Numbers(frame.world.algebra.floor(as_numbers(frame, x)))


@built_in("ceil(x)")
def _ceil(frame: Frame, x: Value) -> Value:
    return Numbers(frame.world.algebra.ceil(as_numbers(frame, x)))


@built_in("round(x)")
def _round(frame: Frame, x: Value) -> Value:
    return Numbers(frame.world.algebra.round(as_numbers(frame, x)))


def _pairs(name: str, frame: Frame, value: Value) -> Value:
    lists = as_collection(frame, value)
    if isinstance(lists, Paths) and not lists.pairs:
        return replace(lists, pairs=name)
    return neighbours(frame.world, lists, closed=name == "cycle")


built_in("pairwise(list)")(partial(_pairs, "pairwise"))
built_in("cycle(list)")(partial(_pairs, "cycle"))


@built_in("position(list, item)")
def _position(frame: Frame, value: Value, item: Value) -> Value:
    world, lists = frame.world, as_collection(frame, value)
    position, missing = find_in(frame, lists, item)
    frame.undefined(
        missing, lambda row: f"{show(world, item, row)} is not in the list, so it has no position"
    )
    return Numbers(position)


def find_in(frame: Frame, lists: Collection, item: Value) -> Found:
    world = frame.world
    if isinstance(lists, Paths) and lists.is_bare and is_exact(item):
        rank, held = locate(world, lists, item)
        position, missing = lists.variables.of_members(Fact.RANK, lists.numbers, rank), complement(held)
    elif isinstance(lists, Progressions) and is_exact(item):
        position, missing = lists.find(world, item)
    elif isinstance(lists, Lists) and lists.pool.permutations and lists.start.is_data:
        position, missing = lists.pool.permutations.find(world, lists.start, item)
    elif isinstance(lists, Lists) and (shared := indexed_members(lists, item)):
        position, missing = Keys.of(world, shared).find(world, item)
    else:
        items = spread(world, lists)
        ranks = positions_of(world, lists, items)
        position, found = least_present(world, ranks, items.offsets, matches(frame, items, item))
        missing = complement(found)
    if not (item.is_data and lists.is_data) and len(rows := certain(missing).nonzero()[0]):
        # Even if no assignment finds it, that is for variables to decide, so it names one.
        missing = missing.replaced(
            rows, Terms(world.circuit.variable_nodes[0 * rows], 0 * rows, 0 * rows + 1)
        )
    return Found(position, missing)


@built_in(
    "AllDifferent(items)", takes_bag=True, h="repeats: the number of items less the number of distinct values"
)
def _all_different(frame: Frame, collection: Value) -> Value:
    world, items = frame.world, _items(frame, collection)
    return violation(world, world.algebra.subtract(items.count(world), count_distinct(world, items)))


@built_in("Table(items, rows)", h="mismatches: the fewest places in which the items differ from a row")
def _table(frame: Frame, chosen: Value, allowed: Value) -> Value:
    world, rows = frame.world, _items(frame, allowed, merge=False)
    if not len(rows.values):
        return Condition.of(zeros(frame.size))
    by_row, row = frame.child(rows.owner), resolve(world, rows.values)
    if isinstance(row, Rows):
        row = Tuples([choose(world, column, row.terms) for column in row.table.columns.values()])
    wanted, cells = as_collection(frame, chosen).take(rows.owner), _items(by_row, row)
    sizes = cells.count(world), length(world, wanted)
    wrong = complement(world.algebra.equal(*sizes))
    by_row.undefined(wrong, lambda r: f"a row has {sizes[0].const[r]} items, not {sizes[1].const[r]}")
    by_cell = by_row.child(cells.owner)
    same = equal(
        by_cell, nth(world, wanted.take(cells.owner), Terms.data(steps(cells.offsets))), cells.values
    )
    by_row.absorb(by_cell, cells.present)
    frame.absorb(by_row, rows.present)
    differences = world.algebra.total(masked(world, cells.present, complement(same.truth())), cells.offsets)
    fewest, occupied = least_present(world, differences, rows.offsets, rows.present)
    return violation(world, world.algebra.select(occupied, fewest, Terms.constant(1, frame.size)))
