"""Equality, order and membership, for values of every kind."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, offsets_of, owners
from lsm.compiler.ground.coercion import (
    as_days,
    as_labels,
    as_numbers,
    bare,
    day_view,
    is_date,
    is_mixed,
    is_numeric,
    is_text,
    numeric_view,
    sample,
    unmixed,
)
from lsm.compiler.ground.days import day_number
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.keys import Keys, as_tuples, find_in_range
from lsm.compiler.ground.logic import all_hold
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.progressions import Progressions
from lsm.compiler.ground.sequences import (
    COLLECTION_KINDS,
    Collection,
    Items,
    as_collection,
    capacity,
    is_set,
    length,
    nth,
    overlap_much,
    spread,
)
from lsm.compiler.ground.values import (
    Condition,
    Graphs,
    Labels,
    Lists,
    Members,
    Nothing,
    Numbers,
    Paths,
    Ranges,
    Rows,
    Scalars,
    Tuples,
    Value,
    complement,
    zeros,
)
from lsm.compiler.ground.vectors import either, exceeds, lookup, masked, never, only_where, pairwise, steps
from lsm.compiler.ground.world import World
from lsm.dsl.errors import suggest

_SHORT_LIST = 8


def compare(frame: Frame, operator: str, left: Value, right: Value) -> Condition:
    if isinstance(left, Nothing) or isinstance(right, Nothing):
        return Condition.of(zeros(frame.size))
    if operator in ("in", "not in"):
        result = Condition.of(contains(frame, as_collection(frame, right), left))
    elif operator in ("==", "!="):
        result = equal(frame, left, right)
    elif operator in (">=", "<"):
        return _ordered(frame, right, left, operator == "<")
    else:
        return _ordered(frame, left, right, operator == ">")
    return result.negated() if operator in ("!=", "not in") else result


def check_comparable(world: World, left: Value, right: Value) -> None:
    """Refuse to compare things that could never be equal for their kinds alone."""
    kinds = {_kind(left), _kind(right)} - {None}
    if len(kinds) > 1 and not _strangers(left, right):
        hint = '; write a date as "2027-04-13", in quotes' if is_date(left) or is_date(right) else ""
        if any(isinstance(side, Tuples) and side.fields for side in (left, right)):
            hint = "; a run has a .value and a .length"
        raise world.error(f"cannot compare {sample(left).noun} with {sample(right).noun}{hint}")


def _kind(value: Value) -> str | None:
    kind = sample(value)
    if isinstance(kind, Nothing) or is_mixed(kind):
        return None
    if is_date(kind):
        return Labels.noun
    return "number" if is_numeric(kind) else "collection" if isinstance(kind, COLLECTION_KINDS) else kind.noun


def _strangers(left: Value, right: Value) -> bool:
    """Whether these are rows of two tables, at least one of which has no key."""
    if not (isinstance(left, Rows) and isinstance(right, Rows)):
        return False
    return left.table is not right.table and not (left.table.keyed and right.table.keyed)


def check_spelling(world: World, value: Value, text: str) -> None:
    """Refuse a string that a variable is compared with but can never take, or a date with what is none."""
    if is_date(value) and not day_number(text):
        raise world.error(f"'{text}' is not a date such as 2027-04-13")
    if isinstance(value, Members) and not is_numeric(value):
        options = to_python(world, value.options, frozen=True)
        if text not in options:
            hint = suggest(text, [option for option in options if isinstance(option, str)])
            raise world.error(f"'{text}' is not in the domain of this variable{hint}")


def equal(frame: Frame, left: Value, right: Value) -> Condition:
    world, algebra = frame.world, frame.world.algebra
    check_comparable(world, left, right)
    if _strangers(left, right) or isinstance(left, Nothing) or isinstance(right, Nothing):
        return Condition.of(zeros(len(left)))
    if _kind(left) == "collection" or _kind(right) == "collection":
        return Condition.of(_equal_collections(frame, left, right))
    if isinstance(left, Graphs):
        raise world.error("graphs cannot be compared; compare their nodes and edges")
    if _are_dates(world, left, right):
        return equal(frame, Numbers(as_days(frame, left)), Numbers(as_days(frame, right)))
    same = Condition(len(left), lambda: _equal_scalars(world, left, right))
    kinds = {type(side.options if isinstance(side, Members) else side) for side in (left, right)}
    if kinds not in ({Numbers}, {Numbers, Condition}):
        return same

    def proximity(holds: bool) -> Terms:
        if not holds:
            return same.truth()
        return algebra.distance(numeric_view(world, left)[0], numeric_view(world, right)[0])

    return Condition(len(left), same.truth, proximity)


def _are_dates(world: World, left: Value, right: Value) -> bool:
    """Whether these are two dates, or a date and the text of one. A row is only equal to its key or not."""
    if not (is_date(left) or is_date(right)):
        return False
    sides = [side.options if isinstance(side, Members) else side for side in (left, right)]
    return all(not isinstance(side, Rows) and never(day_view(world, side)[1]) for side in sides)


def _equal_scalars(world: World, left: Value, right: Value) -> Terms:
    algebra = world.algebra
    if isinstance(left, Rows) and isinstance(right, Rows) and left.table is right.table:
        return algebra.equal(left.terms, right.terms)
    one, other = (left, right) if isinstance(left, Members) else (right, left)
    if isinstance(one, Members) and (
        isinstance(other, Members) or (other.is_data and not _has_floats(other))
    ):
        numbers, (position, missing) = one.terms, Keys.of(world, one.options).find(world, other)
        possible = missing.symbolic | (missing.const == 0)  # Where variables decide, a miss is position -1.
        return only_where(possible, lambda rows: algebra.equal(numbers[rows], position[rows]))
    if is_numeric(left) or is_numeric(right) or is_date(left) or is_date(right):
        view = numeric_view if is_numeric(left) or is_numeric(right) else day_view
        (a, a_is_other), (b, b_is_other) = view(world, left), view(world, right)
        if is_numeric(left) and is_numeric(right):
            return algebra.equal(a, b)
        return masked(world, complement(either(world, a_is_other, b_is_other)), algebra.equal(a, b))
    return algebra.equal(as_labels(world, left).terms, as_labels(world, right).terms)


def _equal_collections(frame: Frame, left: Value, right: Value) -> Terms:
    world, algebra, size = frame.world, frame.world.algebra, frame.size
    if is_mixed(left) or is_mixed(right):
        return algebra.equal(as_labels(world, left).terms, as_labels(world, right).terms)
    left, right = as_tuples(world, left), as_tuples(world, right)
    if isinstance(left, Tuples) and isinstance(right, Tuples):
        if len(left.parts) != len(right.parts):
            return zeros(size)
        truths = [equal(frame, *pair).truth() for pair in zip(left.parts, right.parts, strict=True)]
        return all_hold(world, Terms.interleave(truths), np.arange(size + 1) * len(truths))
    one, other = as_collection(frame, left), as_collection(frame, right)
    if is_set(one) and is_set(other):
        return masked(world, _subset(frame, one, other), _subset(frame, other, one))
    count = length(world, one)
    inner, step, offsets = _side_by_side(frame, one, other)
    same = equal(inner, *(nth(world, side.take(inner.rows), step) for side in (one, other))).truth()
    frame.absorb(inner)
    alike = all_hold(world, same, offsets, exceeds(world, count[inner.rows], step))
    return masked(world, algebra.equal(count, length(world, other)), alike)


def _side_by_side(frame: Frame, one: Collection, other: Collection) -> tuple[Frame, Terms, Array]:
    """A frame with a row for each position that both lists may have, that position, and the offsets."""
    counts = np.minimum(capacity(frame.world, one), capacity(frame.world, other))
    frame.world.spend(counts)
    offsets = offsets_of(counts)
    return frame.child(owners(offsets)), Terms.data(steps(offsets)), offsets


def _subset(frame: Frame, part: Collection, whole: Collection) -> Terms:
    items = spread(frame.world, part, merge=False)
    inner = frame.child(items.owner)
    inside = contains(inner, whole.take(items.owner), items.values)
    frame.absorb(inner, items.present)
    return all_hold(frame.world, inside, items.offsets, items.present)


def contains(frame: Frame, collection: Collection, item: Value, strict: bool = True) -> Terms:
    """The truth of `item in collection`. Unless `strict`, a thing of another kind is merely absent."""
    world = frame.world
    if not len(item):
        return zeros(0)
    if isinstance(collection, Paths) and collection.is_bare and is_exact(item):
        return locate(world, collection, item, strict)[1]
    if isinstance(collection, Ranges | Progressions):
        members = nth(world, collection, zeros(len(item)))
    else:
        members = collection.pool.items
    if not len(members) or _strangers(item, members):
        return zeros(len(item))
    if not strict and len({_kind(item), _kind(members)} - {None}) > 1:
        return zeros(len(item))
    check_comparable(world, item, members)
    if isinstance(collection, Progressions) and not _has_floats(item):
        return complement(collection.find(world, item).missing)
    if isinstance(collection, Ranges) and not _has_floats(item):
        return complement(find_in_range(world, item, collection.low, collection.high).missing)
    if isinstance(collection, Ranges | Progressions):
        number = numeric_view(world, item)[0]
        nearest = world.algebra.round(number)
        inside = contains(frame, collection, Numbers(nearest))
        return masked(world, inside, world.algebra.equal(number, nearest))
    if shared := indexed_members(collection, item):
        return complement(Keys.of(world, shared).find(world, item).missing)
    if item.is_data and overlap_much(collection) and is_exact(item) and is_exact(members):
        return _among_data(world, collection, item)
    items = spread(world, collection, merge=False)
    hits = matches(frame, items, item)
    return world.algebra.maximum(hits, items.offsets)


def _among_data(world: World, lists: Lists, item: Value) -> Terms:
    """By bisection among the places in the pool at which each value stands."""
    pool, size = lists.pool.items, len(lists.pool.items)
    keys = Keys.of(world, pool)
    if "places" not in pool.cache:
        pool.cache["places"] = np.sort(keys.first * size + np.arange(size))
    first, missing = (terms.const for terms in keys.find(world, item))
    start = first * size + lists.start.const
    before, after = (pool.cache["places"].searchsorted(end) for end in (start, start + lists.count.const))
    return Terms.data((after > before) & (missing == 0))


def locate(world: World, lists: Paths, item: Value, strict: bool = True) -> tuple[Terms, Terms]:
    """The item's rank in the set of each list, and the truth of its being in the list."""
    variables, sets = lists.variables, lists.variables.dealt[lists.numbers]
    members = variables.members(sets[np.arange(1)], zeros(1))
    if _strangers(item, members) or (not strict and len({_kind(item), _kind(members)} - {None}) > 1):
        return zeros(len(item)), zeros(len(item))
    check_comparable(world, item, members)
    ranks, missing = variables.find(sets, item)
    return ranks, masked(world, complement(missing), variables.holds(lists.numbers, ranks))


def matches(frame: Frame, items: Items, sought: Value) -> Terms:
    """For each item, whether it is present and is the one that its row seeks. Edges match in either order."""
    world, inner = frame.world, frame.child(items.owner)
    if not inner.size:
        return zeros(0)
    sought, values = sought.take(items.owner), items.values
    hits = equal(inner, values, sought).truth()
    if isinstance(edges := as_tuples(world, values), Tuples) and edges.unordered:
        hits = either(world, hits, equal(inner, Tuples(edges.parts[::-1]), sought).truth())
    frame.absorb(inner, items.present)
    return masked(world, items.present, hits)


def _has_floats(value: Value) -> bool:
    kind = sample(value)
    if isinstance(kind, Tuples):
        return any(map(_has_floats, kind.parts))
    if isinstance(kind, Lists):
        return _has_floats(kind.pool.items)
    return isinstance(kind, Numbers) and kind.terms.real


def is_exact(value: Value) -> bool:
    """Whether `Keys` finds just the rows that `==` does: no tolerance applies, and no edge turns around."""
    kind = sample(value)
    if isinstance(kind, Tuples):
        return not kind.unordered and all(map(is_exact, kind.parts))
    return isinstance(kind, Scalars | Condition) and not isinstance(kind, Graphs) and not _has_floats(kind)


def indexed_members(lists: Lists, sought: Value) -> Value | None:
    """The items of the one data list that every row holds, if `Keys` is the way to search them."""
    start, count, items = lists.start.const, lists.count.const, lists.pool.items
    if not lists.is_data or _has_floats(sought) or _has_floats(items):
        return None
    if (start != start[0]).any() or (count != count[0]).any():
        return None
    # A few equalities say more to the passes that follow than a lookup does.
    if not sought.is_data and (count[0] <= 4 or isinstance(sample(items), Lists | Ranges)):
        return None
    return items if count[0] == len(items) else items.take(slice(start[0], start[0] + count[0]))


def _ordered(frame: Frame, left: Value, right: Value, reverse: bool) -> Condition:
    """`left <= right` or, with `reverse`, `left > right`."""
    world, algebra = frame.world, frame.world.algebra
    left, right = unmixed(world, left), unmixed(world, right)
    check_comparable(world, left, right)
    if is_set(left) and is_set(right):
        one, other = as_collection(frame, left), as_collection(frame, right)
        within = _subset(frame, one, other)
        return Condition.of(
            masked(world, _subset(frame, other, one), complement(within)) if reverse else within
        )
    if _kind(left) == "collection":
        result = Condition.of(complement(_comes_after(frame, bare(world, left), bare(world, right))))
    elif is_text(left) and is_text(right):
        rank = alphabetical(world)[0]
        a, b = (lookup(world, rank, as_labels(world, side).terms) for side in (left, right))
        result = Condition.of(complement(algebra.greater(a, b)))
    else:
        read = as_days if is_date(left) or is_date(right) else as_numbers
        a, b = read(frame, left), read(frame, right)
        greater = Condition(
            len(a),
            lambda: algebra.greater(a, b),
            lambda holds: algebra.excess(b, a, strict=True) if holds else algebra.excess(a, b),
        )
        return greater if reverse else greater.negated()
    return result.negated() if reverse else result


def _comes_after(frame: Frame, left: Value, right: Value) -> Terms:
    """The truth of `left > right` for tuples or lists: the first difference decides, and then the length."""
    world, algebra = frame.world, frame.world.algebra
    one, other = as_collection(frame, left), as_collection(frame, right)
    counts = length(world, one), length(world, other)
    after = exceeds(world, *counts)
    longest = np.minimum(capacity(world, one), capacity(world, other)).max()
    if longest > _SHORT_LIST and not (isinstance(left, Tuples) or isinstance(right, Tuples)):
        return _first_difference(frame, one, other, after)
    for place in reversed(range(longest)):
        step = Terms.constant(place, frame.size)
        a, b = (
            side.parts[place] if isinstance(side, Tuples) else nth(world, listed, step)
            for side, listed in ((left, one), (right, other))
        )
        shared = masked(world, exceeds(world, counts[0], step), exceeds(world, counts[1], step))
        decides = masked(world, shared, complement(equal(frame, a, b).truth()))
        after = algebra.select(decides, _ordered(frame, a, b, reverse=True).truth(), after)
    return after


def _first_difference(frame: Frame, one: Collection, other: Collection, is_longer: Terms) -> Terms:
    """Each difference has a score, higher the earlier it is, and odd if `one` is the greater there."""
    world, algebra = frame.world, frame.world.algebra
    inner, step, offsets = _side_by_side(frame, one, other)
    a, b = (nth(world, side.take(inner.rows), step) for side in (one, other))
    in_one, in_other = (exceeds(world, length(world, side)[inner.rows], step) for side in (one, other))
    shared = masked(world, in_one, in_other)
    differs = masked(world, shared, complement(equal(inner, a, b).truth()))
    scores = algebra.affine(_ordered(inner, a, b, reverse=True).truth(), shift=2 * (len(step) - step.const))
    frame.absorb(inner, shared)
    best = pairwise(algebra.maximum, algebra.maximum(masked(world, differs, scores), offsets), is_longer)
    return algebra.apply(Op.MODULO, best, Terms.constant(2, frame.size))


def alphabetical(world: World) -> tuple[Array, Array]:
    """The rank of each symbol in alphabetical order, and the symbol at each rank."""
    objects = world.symbols.objects
    key = ("alphabetical", len(objects))
    if key not in world.memo:
        order = np.array(sorted(range(len(objects)), key=lambda code: str(objects[code])))
        world.memo[key] = order.argsort(), order
    ranks: tuple[Array, Array] = world.memo[key]
    return ranks
