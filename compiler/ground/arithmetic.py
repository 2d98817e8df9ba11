"""The binary operators, on numbers, sets, lists and strings."""

from dataclasses import replace

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import extent
from lsm.compiler.ground.coercion import as_numbers, is_date, is_text, may_be_dates, sample, unmixed
from lsm.compiler.ground.comparison import contains
from lsm.compiler.ground.dates import operate_on_dates
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.plain import from_python, to_python
from lsm.compiler.ground.sequences import (
    COLLECTION_KINDS,
    Collection,
    as_collection,
    is_set,
    joined,
    nth,
    spread,
)
from lsm.compiler.ground.values import (
    Condition,
    Lists,
    Nothing,
    Numbers,
    Paths,
    Ranges,
    Tuples,
    Value,
    complement,
    zeros,
)
from lsm.compiler.ground.vectors import exceeds, fractional, masked, never, pairwise, vanishes
from lsm.compiler.ground.world import World

_MOST_PADDING = 4
_DIVISIONS = {"/": Op.DIVIDE, "//": Op.FLOOR_DIVIDE, "%": Op.MODULO}


def operate(frame: Frame, operator: str, left: Value, right: Value) -> Value:
    world = frame.world
    if isinstance(left, Nothing) and isinstance(right, Nothing):
        return left
    if operator in "|&" and isinstance(left, Condition):
        word = "or" if operator == "|" else "and"
        raise world.error(f"'{operator}' works on sets; did you mean '{word}'?")
    if operator in "+-":
        if _involves_dates(world, operator, left, right):
            return operate_on_dates(frame, operator, left, right)
        left, right = unmixed(world, left), unmixed(world, right)
    collections = isinstance(left, COLLECTION_KINDS) or isinstance(right, COLLECTION_KINDS)
    if operator in "|&" or (operator == "-" and collections):
        return _set_operation(frame, operator, left, right)
    if operator == "+" and (collections or (is_text(left) and is_text(right))):
        return _join(frame, left, right)
    a, b = as_numbers(frame, left), as_numbers(frame, right)
    if operator in _DIVISIONS:
        frame.undefined(vanishes(world, b), "division by zero")
        return finite(frame, world.algebra.apply(_DIVISIONS[operator], a, b))
    if operator == "**":
        return finite(frame, _power(frame, a, b))
    if operator == "*":
        return finite(frame, world.algebra.multiply(a, b))
    return finite(frame, world.algebra.add(a, b) if operator == "+" else world.algebra.subtract(a, b))


def _involves_dates(world: World, operator: str, left: Value, right: Value) -> bool:
    if isinstance(sample(left), COLLECTION_KINDS) or isinstance(sample(right), COLLECTION_KINDS):
        return False
    if operator == "+" and is_text(left) and is_text(right):
        return False
    return any(is_date(side) or (is_text(side) and may_be_dates(world, side)) for side in (left, right))


def finite(frame: Frame, terms: Terms) -> Numbers:
    """A result, which is undefined if it is too large for a float."""
    if terms.real and not terms.is_data:
        frame.undefined(frame.world.algebra.overflowed(terms), "this overflows a float")
    return Numbers(terms)


def _power(frame: Frame, base: Terms, exponent: Terms) -> Terms:
    world, zero = frame.world, zeros(frame.size)
    inverts = exceeds(world, zero, exponent)
    if not never(inverts):
        frame.undefined(
            masked(world, inverts, vanishes(world, base)), "division by zero: 0 to a negative power"
        )
        base = base.as_real()
    if exponent.real:
        complex_result = masked(world, fractional(world, exponent), exceeds(world, zero, base))
        frame.undefined(complex_result, "a negative number has no fractional power")
    return world.algebra.apply(Op.POWER, base, exponent)


def joined_texts(world: World, columns: list[list[str]]) -> Value:
    # Joins can double a string again and again, so each word of memory counts as a term.
    world.spend(sum(sum(map(len, column)) for column in columns) // 8)
    return from_python(world, list(map("".join, zip(*columns, strict=True))))


def _join(frame: Frame, left: Value, right: Value) -> Value:
    world = frame.world
    if isinstance(left, Tuples) and isinstance(right, Tuples):
        return Tuples(left.parts + right.parts)
    if is_text(left) and is_text(right):
        if not (left.is_data and right.is_data):
            raise world.needs_data("a string that is joined to another")
        return joined_texts(world, [to_python(world, side, frozen=True) for side in (left, right)])
    if not all(isinstance(side, (*COLLECTION_KINDS, Nothing)) for side in (left, right)):
        raise world.error(f"cannot add {left.noun} and {right.noun}")
    if is_set(left) and is_set(right):
        raise world.error("'+' joins lists; for the union of sets, did you mean '|'?")
    one, other = as_collection(frame, left), as_collection(frame, right)
    if isinstance(one, Paths) and not one.pairs and (items := _few_items(world, other)) is not None:
        return replace(one, after=one.after + items)
    if isinstance(other, Paths) and not other.pairs and (items := _few_items(world, one)) is not None:
        return replace(other, before=items + other.before)
    return joined(world, [spread(world, side) for side in (one, other)]).as_lists()


def _few_items(world: World, lists: Collection) -> tuple[Value, ...] | None:
    """A column for each item, if the lists are all of one small length."""
    if type(lists) is not Lists or not lists.is_fixed or lists.pool.repeats:
        return None
    fewest, most = extent(lists.count.const)
    if not fewest == most <= _MOST_PADDING:
        return None
    return tuple(nth(world, lists, Terms.constant(at, len(lists))) for at in range(most))


def _set_operation(frame: Frame, operator: str, left: Value, right: Value) -> Value:
    world = frame.world
    one, other = as_collection(frame, left), as_collection(frame, right)
    if operator == "&" and isinstance(one, Ranges) and isinstance(other, Ranges):
        low = pairwise(world.algebra.maximum, one.low, other.low)
        return Ranges(low, pairwise(world.algebra.minimum, one.high, other.high))
    items = spread(world, one, merge=False)
    if operator == "|":
        return joined(world, [items, spread(world, other, merge=False)]).as_sets(world)
    inner = frame.child(items.owner)
    inside = contains(inner, other.take(items.owner), items.values, strict=False)
    frame.absorb(inner, items.present)
    return items.kept(world, inside if operator == "&" else complement(inside)).as_sets(world)
