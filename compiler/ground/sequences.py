"""Looping over, measuring and indexing lists, sets and ranges, whose contents variables may decide."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeGuard

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import (
    Array,
    group_offsets,
    lengths,
    offsets_of,
    owners,
    runs,
    spans,
    stable_order,
    sum_rows,
)
from lsm.compiler.ground.coercion import choose, unmixed
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.keys import Keys, identity
from lsm.compiler.ground.merging import concat, concat_guards, listed, range_capacity, range_items
from lsm.compiler.ground.progressions import Progressions
from lsm.compiler.ground.values import (
    Arrays,
    Lists,
    Nothing,
    Numbers,
    Paths,
    Pool,
    Ranges,
    Tuples,
    Value,
    complement,
    zeros,
)
from lsm.compiler.ground.vectors import both, exceeds, masked, offset, scan, select_terms, steps
from lsm.compiler.ground.world import World

Collection = Lists | Ranges
COLLECTION_KINDS = (Lists, Ranges, Tuples, Arrays)


@dataclass(frozen=True, eq=False)
class Items:
    """The items of each row of a column of collections, laid end to end."""

    values: Value
    offsets: Array
    present: Terms | None = None

    @cached_property
    def owner(self) -> Array:
        return owners(self.offsets)

    def count(self, world: World) -> Terms:
        if self.present is None:
            return Terms.data(lengths(self.offsets))
        return world.algebra.total(self.present, self.offsets)

    def kept(self, world: World, guard: Terms | None) -> "Items":
        """The items for which a guard holds. Those that data rules out are dropped."""
        present = both(world, self.present, guard)
        if present is None:
            return self
        alive = present.symbolic | (present.const != 0)
        present, offsets = present[alive], offsets_of(sum_rows(alive, self.offsets))
        return Items(self.values.take(alive.nonzero()[0]), offsets, None if present.is_data else present)

    def as_lists(self) -> Lists:
        return Lists.cut(Pool(self.values, self.present), self.offsets)

    def as_sets(self, world: World) -> Lists:
        if self.present is not None or not self.values.is_data:
            return Lists.cut(Pool(self.values, self.present, is_set=True, repeats=True), self.offsets)
        owned = [Numbers(Terms.data(self.owner))] if len(self.offsets) > 2 else []
        keys = Keys(world, Tuples([*owned, self.values])) if owned else Keys.of(world, self.values)
        if len(first := keys.distinct) == len(self.values):
            return Lists.cut(Pool(self.values, is_set=True), self.offsets)
        offsets = group_offsets(self.owner[first], len(self.offsets) - 1)
        return Lists.cut(Pool(self.values.take(first), is_set=True), offsets)


def as_collection(frame: Frame, value: Value) -> Collection:
    """A column as something to loop over."""
    world = frame.world
    value = unmixed(world, value)
    if isinstance(value, Nothing):
        return Lists(zeros(len(value)), zeros(len(value)), Pool(Nothing(zeros(0))))
    if isinstance(value, Paths):
        return value.plain if value.is_data else value
    if isinstance(value, Arrays):
        return value.array.values(frame, value.ranks)
    if isinstance(value, Tuples):
        return listed(world, value)
    if not isinstance(value, Lists | Ranges):
        hint = {"a number": "; a range is written 1..n", "a graph": "; use its .nodes or .edges"}
        raise world.error(f"expected a list or a set, but this is {value.noun}{hint.get(value.noun, '')}")
    return value


def is_set(value: Value) -> bool:
    return isinstance(value, Ranges | Progressions) or (type(value) is Lists and value.pool.is_set)


def overlap_much(lists: Collection) -> TypeGuard[Lists]:
    """Whether these are lists of data, like `w[:i]`, with far more items than they are cut from."""
    if type(lists) is not Lists or not lists.is_data or lists.pool.repeats:
        return False
    return bool(lists.count.const.sum(dtype=np.float64) > 4 * (len(lists.pool.items) + len(lists)))


def capacity(world: World, collection: Collection) -> Array:
    """The most items that each row can have."""
    if isinstance(collection, Ranges):
        return range_capacity(world, collection)
    return world.circuit.bounds(collection.count)[1]


def candidates(world: World, collection: Collection, rows: Array, step: Array) -> tuple[Value, Terms | None]:
    """Candidate number `step` in each of `rows`, and whether it is there. A row's steps are consecutive."""
    if isinstance(collection, Ranges):
        return range_items(world, collection, rows, step)
    if isinstance(collection, Progressions):
        there = None if collection.is_fixed else exceeds(world, collection.count[rows], Terms.data(step))
        return nth(world, collection.take(rows), Terms.data(step)), there
    pool, within = collection.pool, Terms.data(step)
    if (
        len(collection) == 1 and collection.is_fixed and len(step)
    ):  # Then a view will do, and costs no memory.
        start = int(collection.start.const[0] + step[0])
        return pool.items.take(slice(start, start + len(step))), None
    index = offset(world, collection.start[rows], within)
    present = None if pool.present is None else select_terms(world, pool.present, index)
    if not collection.count.is_data:
        present = both(world, exceeds(world, collection.count[rows], within), present)
    return choose(world, pool.items, index), present


def spread(world: World, collection: Collection, merge: bool = True) -> Items:
    """All the items. Without `merge`, a set over variables may give a member more than once."""
    if merge:
        collection = merged(world, collection)
    counts = capacity(world, collection)
    offsets = offsets_of(counts)
    if isinstance(collection, Lists) and collection.start.is_data and collection.count.is_data:
        pool = collection.pool
        if offsets[-1] == len(pool.items) and (collection.start.const == offsets[:-1]).all():
            return Items(pool.items, offsets, pool.present)
    world.spend(counts)
    values, present = candidates(world, collection, owners(offsets), steps(offsets))
    return Items(values, offsets).kept(world, present)


def merged(world: World, collection: Collection) -> Collection:
    """A set in which an item is present only if no equal one before it is."""
    if isinstance(collection, Ranges | Paths | Progressions) or not collection.pool.repeats:
        return collection
    items = spread(world, collection, merge=False)
    ids, size, algebra = identity(world, items.values), len(items.values), world.algebra
    if ids.is_data:
        group = Keys(world, Tuples([Numbers(Terms.data(items.owner)), Numbers(ids)])).first
        order = stable_order(group)
        bounds = runs(group[order])
        there = Terms.constant(1, size) if items.present is None else items.present
        seen, later = scan(algebra.maximum, there[order], bounds), steps(bounds).nonzero()[0]
        repeated = Terms.assemble(size, [(order[later], seen[later - 1])])
    else:
        before = steps(items.offsets)
        world.spend(before)
        earlier, own = spans(items.offsets[items.owner], before), np.arange(size).repeat(before)
        same = algebra.apply(Op.ZERO, algebra.subtract(ids[earlier], ids[own]))
        guard = None if items.present is None else items.present[earlier]
        repeated = algebra.maximum(masked(world, guard, same), offsets_of(before))
    lists = items.kept(world, complement(repeated)).as_lists()
    return Lists(lists.start, lists.count, replace(lists.pool, is_set=True))


def length(world: World, collection: Collection) -> Terms:
    algebra = world.algebra
    if isinstance(collection, Ranges):
        gap = algebra.subtract(collection.high, collection.low)
        return algebra.apply(Op.HINGE, algebra.affine(gap, shift=1))
    if isinstance(collection, Paths | Progressions):
        return collection.count
    if collection.pool.repeats:
        return count_distinct(world, spread(world, collection, merge=False))
    return collection.count if collection.pool.present is None else spread(world, collection).count(world)


def count_distinct(world: World, items: Items) -> Terms:
    return world.algebra.distinct(identity(world, items.values), items.offsets, items.present)


def nth(world: World, collection: Collection, index: Terms) -> Value:
    """Item number `index` of each row; some item or other if there is none."""
    if isinstance(collection, Ranges):
        return Numbers(world.algebra.add(collection.low, index))
    if isinstance(collection, Progressions):
        return collection.kind(collection.item(world, index))
    if isinstance(collection, Paths) and (end := collection.variables.near_end(collection, index)):
        return end
    if collection.pool.present is None and not collection.pool.repeats:
        return choose(world, collection.pool.items, offset(world, collection.start, index))
    items = spread(world, collection)
    if items.present is not None:
        # The candidates to skip are those up to which at most `index` are present.
        running = scan(world.algebra.total, items.present, items.offsets)
        skipped = complement(exceeds(world, running, index[items.owner]))
        index = world.algebra.total(skipped, items.offsets)
    return choose(world, items.values, offset(world, Terms.data(items.offsets[:-1]), index))


def positions_of(world: World, collection: Collection, items: Items) -> Terms:
    """Where each of a collection's `spread` items stands in it."""
    if isinstance(collection, Lists) and collection.pool.present is None and not collection.pool.repeats:
        return Terms.data(steps(items.offsets))
    if items.present is None:
        return Terms.data(steps(items.offsets))
    return world.algebra.affine(scan(world.algebra.total, items.present, items.offsets), shift=-1)


def by_position(world: World, lists: Collection, count: Terms) -> Items:
    """The first `count` items of each list, of which only the last can be absent."""
    most = world.circuit.bounds(count)[1].clip(min=0)
    world.spend(most)
    offsets = offsets_of(most)
    owner, step = owners(offsets), Terms.data(steps(offsets))
    values = nth(world, lists.take(owner), step) if len(owner) else Nothing(zeros(0))
    return Items(values, offsets, None if count.is_data else exceeds(world, count[owner], step))


def neighbours(world: World, lists: Collection, closed: bool) -> Lists:
    """Each two neighbouring items and, if `closed`, the last and the first."""
    counts = np.maximum(capacity(world, lists) - (not closed), 0)
    world.spend(counts)
    offsets = offsets_of(counts)
    owner, step = owners(offsets), steps(offsets)
    each, size = lists.take(owner), length(world, lists)[owner]
    here, following = Terms.data(step), Terms.data(step + 1)
    goes_on = exceeds(world, size, following)
    pairs = Tuples([nth(world, each, here), nth(world, each, masked(world, goes_on, following))])
    return Items(pairs, offsets).kept(world, exceeds(world, size, here) if closed else goes_on).as_lists()


def joined(world: World, parts: list[Items]) -> Items:
    """Row by row, the items of each part in turn."""
    owner = np.concatenate([part.owner for part in parts])
    values = concat(world, [part.values for part in parts])
    present = concat_guards([(part.present, len(part.values)) for part in parts])
    order = stable_order(owner)
    offsets = group_offsets(owner, len(parts[0].offsets) - 1)
    return Items(values.take(order), offsets, None if present is None else present[order])
