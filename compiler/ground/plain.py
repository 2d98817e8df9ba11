"""Converts between columns and lists of plain Python values."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, SupportsInt

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, offsets_of, spans, sum_rows
from lsm.compiler.ground.days import DATE_TYPES, as_text_if_date, day_number, day_numbers, iso_texts
from lsm.compiler.ground.inputs import Ragged
from lsm.compiler.ground.values import (
    Arrays,
    Condition,
    Dates,
    Graphs,
    Labels,
    Lists,
    Members,
    Nothing,
    Numbers,
    Pool,
    Ranges,
    Rows,
    Tuples,
    Value,
    zeros,
)
from lsm.compiler.ground.world import World
from lsm.dsl.nesting import MAX_NESTING

Read = Callable[[Terms], Array]
Entries = Sequence[Any] | Array | Ragged
COLLECTIONS = (list, tuple, set, frozenset, range, np.ndarray)
_WIDEST_RECORD = 8


class Unfit(Exception):
    """The entry at `position` is not acceptable; `path` leads on into it."""

    def __init__(self, position: SupportsInt, problem: str, path: str = "") -> None:
        super().__init__(position, problem, path)
        self.position, self.problem, self.path = int(position), problem, path

    def within(self, offsets: Array) -> "Unfit":
        """The same complaint about the list that holds the entry."""
        row = int(offsets.searchsorted(self.position, "right")) - 1
        return Unfit(row, self.problem, f"[{self.position - offsets[row]}]{self.path}")


def brief(thing: object) -> str:
    """A value as a message quotes it."""
    import reprlib  # It keeps huge and deep values short; only a failing run pays for the import.

    if isinstance(thing, DATE_TYPES):
        return str(thing)
    thing = thing.tolist() if isinstance(thing, np.generic) else thing
    if isinstance(thing, int) and not isinstance(thing, bool) and thing.bit_length() > 200:
        return "a huge integer"
    return {"True": "true", "False": "false", "None": "null"}.get(text := reprlib.repr(thing), text)


def show(world: World, value: Value, row: int) -> str:
    one = value.take(slice(row, row + 1))
    if isinstance(one, Ranges) and one.is_data:
        return f"{one.low.const[0]}..{one.high.const[0]}"
    if isinstance(one, Arrays | Graphs) or not one.is_data:
        return "..."
    return brief(to_python(world, one, frozen=isinstance(one, Tuples))[0])


def _constants(terms: Terms) -> Array:
    return terms.const


def to_python(world: World, value: Value, read: Read = _constants, frozen: bool = False) -> list[Any]:
    """Each row as JSON would have it or, if `frozen`, as something hashable. `read` gives terms' values."""

    def convert(column: Value) -> list[Any]:
        return to_python(world, column, read, frozen)

    def picked(column: Value, rows: Terms) -> list[Any]:
        return convert(column.take(read(rows).clip(0, len(column) - 1)))

    match value:
        case Numbers():
            return list(read(value.terms).tolist())
        case Condition():
            return list((read(value.truth()) != 0).tolist())
        case Dates():
            return iso_texts(read(value.terms))
        case Labels():
            objects = world.symbols.decode(read(value.terms))
            return list(map(_thaw, objects)) if value.mixed and not frozen else objects
        case Members():
            return picked(value.options, value.terms)
        case Rows(table=table) if table.keyed or frozen:
            return picked(table.identity, value.terms)
        case Rows(table=table):
            fields = zip(*(picked(column, value.terms) for column in table.columns.values()), strict=True)
            return [dict(zip(table.columns, row, strict=True)) for row in fields]
        case Tuples():
            return list(map(tuple if frozen else list, zip(*map(convert, value.parts), strict=True)))
        case Ranges():
            low, high = read(value.low), read(value.high)
            world.spend(np.maximum(high - low + 1.0, 0))
            ends = zip(low.tolist(), high.tolist(), strict=True)
            return [(frozenset if frozen else list)(range(a, b + 1)) for a, b in ends]
        case Lists():
            return _lists_to_python(world, value, read, frozen)
        case Graphs() | Arrays() if frozen:
            raise world.error(f"{value.noun} cannot be a member of a set, or mix with other kinds of value")
        case Graphs():
            return [value.graphs[number].to_json(world) for number in read(value.terms)]
        case Arrays():
            return [value.array.to_json(world, r, read) for r in zip(*map(read, value.ranks), strict=True)]
    return [None] * len(value)


def _lists_to_python(world: World, lists: Lists, read: Read, frozen: bool) -> list[Any]:
    pool, counts = lists.pool, read(lists.count)
    positions = spans(read(lists.start), counts).clip(0, len(pool.items) - 1)
    if pool.present is not None:
        present = read(pool.present[positions]) != 0
        positions, counts = positions[present], sum_rows(present, offsets_of(counts))
    items = to_python(world, pool.items.take(positions), read, frozen)
    rows = [items[start:stop] for start, stop in pairwise(offsets_of(counts).tolist())]
    if pool.repeats:
        rows = [list({repr(item): item for item in row}.values()) for row in rows]
    return list(map(frozenset if pool.is_set else tuple, rows)) if frozen else rows


def _thaw(thing: object) -> object:
    return [_thaw(item) for item in ordered(thing)] if isinstance(thing, tuple | frozenset) else thing


def ordered(collection: Iterable[Any]) -> Iterable[Any]:
    """Python's sets have no order of their own that would be the same in every run, so they are sorted."""
    if not isinstance(collection, set | frozenset):
        return collection
    return sorted(collection, key=lambda x: (0, x, "") if isinstance(x, int | float) else (1, 0, repr(x)))


def from_python(world: World, entries: Entries, frozen: bool = False, depth: int = 0) -> Value:
    """A column of any plain values; if `frozen`, lists are read as tuples. Raises `Unfit`."""
    if depth > MAX_NESTING:
        raise Unfit(0, f"is nested more than {MAX_NESTING} levels deep")
    if isinstance(entries, Ragged):
        return lists_from_python(world, entries.items, entries.offsets, frozen, depth)
    if not len(entries):
        return Nothing(zeros(0))
    if isinstance(entries, np.ndarray):
        if entries.ndim > 1 and frozen and entries.shape[1]:
            return Tuples([from_python(world, part, True, depth + 1) for part in entries.swapaxes(0, 1)])
        if entries.ndim > 1:
            items = entries.reshape(len(entries) * entries.shape[1], *entries.shape[2:])
            offsets = np.arange(len(entries) + 1) * entries.shape[1]
            return lists_from_python(world, items, offsets, frozen, depth)
        if entries.dtype.kind in "biuf":
            return _numbers(entries)
        if entries.dtype.kind == "M":
            return read_dates(entries)
        entries = entries.tolist()
    types = set(map(type, entries))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(kind, kinds) for kind in types)

    if all_are(bool, np.bool_):
        return _numbers(np.array(entries, bool))
    if all_are(int, float, np.integer, np.floating, np.bool_):
        real = not all_are(int, np.integer, np.bool_)
        try:
            return _numbers(np.fromiter(entries, np.float64 if real else np.int64, len(entries)))
        except OverflowError:
            position = next(i for i, entry in enumerate(entries) if not -(2**63) <= entry < 2**63)
            raise Unfit(position, "is too large: it overflows 64 bits") from None
    if all_are(str):
        return Labels(Terms.data(world.symbols.encode(entries if types == {str} else map(str, entries))))
    if all_are(*DATE_TYPES):
        return read_dates(entries)
    if all_are(*COLLECTIONS) and (np.ndarray not in types or all(getattr(e, "ndim", 1) for e in entries)):
        return _collections(world, entries, types, frozen, depth)
    objects = [_freeze(entry, position, depth) for position, entry in enumerate(entries)]
    return Labels(Terms.data(world.symbols.encode(objects)), mixed=True)


def read_dates(entries: Sequence[Any] | Array) -> Dates:
    if isinstance(entries, np.ndarray) and entries.dtype.kind == "M" and entries.ndim == 1:
        days = day_numbers(entries)
    else:
        days = np.fromiter(map(day_number, entries), np.int64, len(entries))
    if not days.all():
        position = int(days.argmin())
        raise Unfit(position, f"must be a date such as 2027-04-13, not {brief(entries[position])}")
    return Dates(Terms.data(days))


def _numbers(entries: Array) -> Value:
    kind = entries.dtype.kind
    if kind == "f" and not (finite := np.isfinite(entries)).all():
        raise Unfit(finite.argmin(), f"must be a finite number, not {entries[finite.argmin()]}")
    if kind == "u" and entries.max() >= 2**63:
        raise Unfit(entries.argmax(), "is too large: it overflows 64 bits")
    return Condition.of(Terms.data(entries)) if kind == "b" else Numbers(Terms.data(entries))


def _collections(world: World, entries: Any, types: set[type], frozen: bool, depth: int) -> Value:
    counts = np.fromiter(map(len, entries), np.int64, len(entries))
    is_set = types <= {set, frozenset}
    world.spend(0, int(counts.sum(dtype=np.float64)))
    items = list(chain.from_iterable(map(ordered, entries) if types & {set, frozenset} else entries))
    offsets, width = offsets_of(counts), int(counts[0])
    # Short lists such as [1, 2, 0.5] are records, and as tuples each place keeps its own type.
    records = width <= _WIDEST_RECORD and len(set(map(type, items[: width * 64]))) > 1
    if (frozen or types == {tuple} or records) and not is_set and width and (counts == width).all():
        parts = []
        for place in range(width):
            try:
                parts.append(from_python(world, items[place::width], frozen, depth + 1))
            except Unfit as unfit:
                raise Unfit(unfit.position, unfit.problem, f"[{place}]{unfit.path}") from None
        return Tuples(parts)
    return lists_from_python(world, items, offsets, frozen, depth, is_set)


def lists_from_python(
    world: World, items: Entries, offsets: Array, frozen: bool, depth: int = 0, is_set: bool = False
) -> Lists:
    """Lists of the items between the offsets."""
    try:
        column = from_python(world, items, frozen, depth + 1)
    except Unfit as unfit:
        raise unfit.within(offsets) from None
    return Lists.cut(Pool(column, is_set=is_set), offsets.astype(np.int64, copy=False))


def _freeze(thing: Any, position: int, depth: int) -> Any:
    thing = as_text_if_date(thing)
    thing = thing.tolist() if isinstance(thing, np.generic | np.ndarray) else thing
    if isinstance(thing, COLLECTIONS) and depth < MAX_NESTING:
        items = [_freeze(item, position, depth + 1) for item in thing]
        return frozenset(items) if isinstance(thing, set | frozenset) else tuple(items)
    if isinstance(thing, str) or (isinstance(thing, int) and -(2**63) <= thing < 2**63):
        return thing
    if isinstance(thing, float) and np.isfinite(thing):
        return thing
    raise Unfit(position, f"must be a finite number, a string or a list, not {brief(thing)}")
