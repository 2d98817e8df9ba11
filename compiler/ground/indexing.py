"""`base[keys]` of every kind: in arrays, lists and tables, by single keys, slices and sets."""

from dataclasses import replace

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.ground.coercion import (
    as_integers,
    is_date,
    is_numeric,
    is_text,
    require_key,
    sample,
    unmixed,
)
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.functions import find_in
from lsm.compiler.ground.keys import as_tuples, leaves
from lsm.compiler.ground.layout import Axis
from lsm.compiler.ground.plain import show, to_python
from lsm.compiler.ground.sequences import COLLECTION_KINDS, Items, as_collection, is_set, length, nth, spread
from lsm.compiler.ground.slices import Slices, cut_axis, cut_list
from lsm.compiler.ground.values import (
    Arrays,
    Lists,
    Nothing,
    Numbers,
    Paths,
    Rows,
    Table,
    Tuples,
    Value,
    zeros,
)
from lsm.compiler.ground.vectors import both, outside
from lsm.compiler.ground.world import World
from lsm.dsl.errors import suggest


def index(frame: Frame, base: Value, keys: list[Value]) -> Value:
    """`base[keys]`. Keys left over index the entry, and the parts of a tuple may be given one by one."""
    keys = list(keys)
    while keys and not isinstance(base, Nothing):
        base = unmixed(frame.world, base)
        if isinstance(base, COLLECTION_KINDS) and _names_several(frame.world, base, keys[0]):
            return _index_several(frame, base, keys[0], keys[1:])
        if isinstance(base, Arrays):
            base = _index_array(frame, base, keys)
        elif type(base) is Lists and (table := _asked_by_key(base, keys)):
            base = _index_table(frame, base, table, keys)
        elif isinstance(base, COLLECTION_KINDS):
            base = _index_list(frame, base, keys.pop(0))
        else:
            raise frame.world.error(f"too many indices: {base.noun} cannot be indexed")
    return base


def _names_several(world: World, base: Value, key: Value) -> bool:
    """Whether the key is a slice, or a set where no set could be a key."""
    if not is_set(key):
        return isinstance(key, Slices)
    members = base.array.layout.axes[len(base.ranks) - 1].members if isinstance(base, Arrays) else None
    return members is None or all(is_numeric(p) or is_text(p) or is_date(p) for p in leaves(world, members))


def _index_several(frame: Frame, base: Value, key: Value, rest: list[Value]) -> Lists:
    """The entries that a slice or a set names, as one flat list."""
    world = frame.world
    if not isinstance(key, Slices):
        items = spread(world, as_collection(frame, key))
    elif isinstance(base, Arrays):
        layout = base.array.layout
        axis = layout.axes[len(base.ranks) - 1]
        items = cut_axis(frame, axis, layout.entry(world, base.ranks), key, base.array.name)
    else:
        lists = cut_list(frame, as_collection(frame, base), key)
        if not rest:
            return lists
        items = spread(world, lists)
    inner, values = frame.child(items.owner), items.values
    if not inner.size:
        return replace(items, values=Nothing(zeros(0))).as_lists()
    if not isinstance(key, Slices):
        values = index(inner, base.take(items.owner), [values])
    elif isinstance(base, Arrays):
        assert isinstance(values, Numbers)
        values = base.array.select(inner, [*base.take(items.owner).ranks, values.terms])
    values = index(inner, values, [later.take(items.owner) for later in rest])
    offsets, present = items.offsets, items.present
    if isinstance(values, Arrays) or any(isinstance(later, Slices) or is_set(later) for later in rest):
        parts = spread(world, as_collection(inner, values))
        values, offsets = parts.values, parts.offsets[offsets]
        present = both(world, None if present is None else present[parts.owner], parts.present)
    frame.absorb(inner, items.present)
    return Items(values, offsets, present).as_lists()


def _asked_by_key(rows: Lists, keys: list[Value]) -> Table | None:
    """The table, if these are its rows and the keys could not be a position."""
    if not isinstance(items := rows.pool.items, Rows):
        return None
    if len(items.table.key) > 1:
        return items.table if len(keys) > 1 or isinstance(sample(keys[0]), Tuples) else None
    return items.table if is_text(keys[0]) or is_date(keys[0]) else None


def _index_table(frame: Frame, rows: Lists, table: Table, keys: list[Value]) -> Value:
    world = frame.world
    require_key(world, table)
    key = _next_key(world, Axis(np.array([0]), True, members=table.rows), keys, table.name)
    position, missing = find_in(frame, rows, key)
    frame.undefined(missing, lambda row: f"'{table.name}' has no row with the key {show(world, key, row)}")
    return nth(world, rows, position)


def _index_array(frame: Frame, base: Arrays, keys: list[Value]) -> Value:
    """Applies one index set, taking what it needs off the front of `keys`."""
    world, array = frame.world, base.array
    axis = array.layout.axes[len(base.ranks) - 1]
    key = _next_key(world, axis, keys, array.name)
    parent = base.ranks[0] if axis.shared else array.layout.entry(world, base.ranks)
    rank, missing = axis.find(world, parent, key)

    def explain(row: int) -> str:
        message = f"index {show(world, key, row)} is out of range for '{array.name}'"
        if axis.low is not None and (axis.shared or parent.is_data):
            at = 0 if axis.shared else parent.const[row]
            if axis.step is not None:
                ends = axis.member(
                    world, Terms.constant(int(at), 2), Terms.data(np.array([0, axis.sizes[at] - 1]))
                )
                step = f" step {axis.step[at]}" * int(axis.step[at] != 1)
                return f"{message}, which takes {show(world, ends, 0)}..{show(world, ends, 1)}{step} here"
            return f"{message}, which takes {axis.low[at]}..{axis.low[at] + axis.sizes[at] - 1} here"
        if axis.members is not None and is_text(axis.members) and is_text(key):
            known = to_python(world, axis.members, frozen=True)
            return message + suggest(show(world, key, row)[1:-1], known)
        return message

    frame.undefined(missing, explain)
    return array.select(frame, [*base.ranks, rank])


def _next_key(world: World, axis: Axis, keys: list[Value], name: str) -> Value:
    width, parts = axis.width(world), list[Value]()
    odd_members = axis.members is not None and not (is_numeric(axis.members) or is_text(axis.members))
    if isinstance(keys[0], Nothing) or (width == 1 and odd_members):
        return keys.pop(0)
    needed = width
    while needed:
        if not keys:
            raise world.error(f"'{name}' needs {width} indices here, one for each part of its keys")
        if isinstance(key := keys.pop(0), Slices):
            raise world.error(f"the keys of '{name}' are tuples, whose parts cannot be sliced; use a loop")
        split = as_tuples(world, key)
        if (size := len(leaves(world, split))) > needed and isinstance(split, Tuples):
            keys[:0] = split.parts
        else:
            parts.append(key)
            needed -= size
    return parts[0] if len(parts) == 1 else Tuples(parts)


def _index_list(frame: Frame, base: Value, key: Value) -> Value:
    world = frame.world
    place = as_integers(frame, key, "an index")
    first = int(place.const[0])
    if (
        isinstance(base, Tuples)
        and place.is_data
        and first in range(len(base.parts))
        and (place.const == first).all()
    ):
        return base.parts[first]
    collection = as_collection(frame, base)
    if isinstance(collection, Paths) and (item := collection.variables.at_cursor(collection, place)):
        return item
    size = length(world, collection)

    def explain(row: int) -> str:
        note = "; negative indices do not wrap" if place.const[row] < 0 else ""
        return f"index {place.const[row]} is out of range for {base.noun} of {size.const[row]}{note}"

    frame.undefined(outside(world, place, zeros(len(place)), world.algebra.affine(size, shift=-1)), explain)
    return nth(world, collection, place)
