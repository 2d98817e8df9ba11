"""Takes tuples, rows and lists apart into named columns."""

from lsm.compiler.circuit import Terms
from lsm.compiler.ground.coercion import as_amounts, choose, unmixed
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.sequences import COLLECTION_KINDS, Items, as_collection, length, nth, spread
from lsm.compiler.ground.values import Arrays, Lists, Nothing, Rows, Tuples, Value, complement
from lsm.dsl.syntax import Pattern


def bind(frame: Frame, pattern: Pattern | None, value: Value) -> dict[str, Value]:
    """The names in a pattern, with their parts of a column."""
    if pattern is None:
        return {}
    if isinstance(pattern, str):
        return {pattern: value}
    world = frame.world
    value = unmixed(world, value)
    if isinstance(value, Nothing):
        parts: list[Value] = [value] * len(pattern)
    elif isinstance(value, Rows):
        table = value.table
        names = table.key if 1 < len(pattern) == len(table.key) < len(table.columns) else table.columns
        parts = [choose(world, table.columns[name], value.terms) for name in names]
    elif isinstance(value, Tuples):
        parts = value.parts
    elif isinstance(value, COLLECTION_KINDS):
        lists = as_collection(frame, value)
        size = length(world, lists)
        wrong = complement(world.algebra.equal(size, Terms.constant(len(pattern), len(size))))
        frame.undefined(wrong, lambda row: f"cannot unpack {size.const[row]} items into {len(pattern)} names")
        parts = [nth(world, lists, Terms.constant(place, len(size))) for place in range(len(pattern))]
    else:
        raise world.error(f"cannot unpack {value.noun} into {len(pattern)} names")
    if len(parts) != len(pattern):
        raise world.error(f"cannot unpack {len(parts)} items into {len(pattern)} names")
    pairs = zip(pattern, parts, strict=True)
    return {name: column for inner, part in pairs for name, column in bind(frame, inner, part).items()}


def unpack_records(
    frame: Frame, records: Value, noun: str, names: tuple[str, ...]
) -> tuple[Items, list[Terms]]:
    """The items of each row's collection, and a column of numbers or days for each of their parts."""
    world = frame.world
    items = spread(world, as_collection(frame, records))
    inner, values = frame.child(items.owner), unmixed(world, items.values)
    expected = f"a {noun} is written ({', '.join(names)})"
    if not isinstance(values, Tuples | Lists | Arrays | Rows | Nothing):
        raise world.error(f"{expected}, but this is {values.noun}")
    if isinstance(values, Tuples) and len(values.parts) != len(names):
        raise world.error(f"{expected}, but this has {len(values.parts)} items")
    parts = [as_amounts(inner, part) for part in bind(inner, names, values).values()]
    frame.absorb(inner, items.present)
    return items, parts
