"""From the keys in a sheet to the numbers of an array's entries."""

from collections.abc import Sequence

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array
from lsm.compiler.ground.layout import Axis
from lsm.compiler.ground.plain import Unfit, from_python
from lsm.compiler.ground.scope import Scope
from lsm.compiler.ground.typed import ranks_in
from lsm.compiler.ground.values import Tuples, Value, zeros
from lsm.dsl import syntax
from lsm.sheets.arrangement import Key
from lsm.sheets.members import Part
from lsm.sheets.sheet import Sheet


def find_entries(scope: Scope, sheet: Sheet, parts: Sequence[Part], keys: Sequence[Key]) -> Array:
    """The entry that each value's keys name."""
    entries, start = zeros(len(keys[0].picks)), 0
    for loop, axis in zip(scope.loops, scope.layout.axes, strict=True):
        own = slice(start, start := start + axis.width(scope.world))
        where = loop.source.name if isinstance(loop.source, syntax.Name) else "its index set"
        if keys[own][0].cells is None:
            ranks = _positions(sheet, axis, keys[own][0].picks, where)
        else:
            ranks = _ranks(scope, axis, entries, parts[own], keys[own], where)
        entries = axis.entry(scope.world, entries, Terms.data(ranks))
    return entries.const


def _positions(sheet: Sheet, axis: Axis, picks: Array, where: str) -> Array:
    count = int(picks.max(initial=-1)) + 1
    if not axis.shared or count != axis.sizes[0]:
        members = f"{where} has {axis.sizes[0]} members"
        raise sheet.error(f"{count} values stand in line without keys, but {members}")
    return picks


def _ranks(
    scope: Scope, axis: Axis, parents: Terms, parts: Sequence[Part], keys: Sequence[Key], where: str
) -> Array:
    world, (cells, picks, _) = scope.world, keys[0]
    assert cells is not None
    values = [_members(scope, part, key) for part, key in zip(parts, keys, strict=True)]
    try:
        if axis.shared and len(keys) == 1:  # Each key of a wide table is then looked up just once.
            return ranks_in(world, axis, zeros(len(cells)), values[0], where).const[picks]
        cells = cells.take(picks)
        values = [value.take(key.picks) for value, key in zip(values, keys, strict=True)]
        return ranks_in(world, axis, parents, Tuples(values) if len(values) > 1 else values[0], where).const
    except Unfit as unfit:
        raise cells.error(unfit.position, f"the key {unfit.problem}") from None


def _members(scope: Scope, part: Part, key: Key) -> Value:
    assert key.cells is not None
    try:
        return from_python(scope.world, part.read(key.cells, key.is_header), frozen=True)
    except Unfit as unfit:
        raise key.cells.error(unfit.position, f"the key {unfit.problem}") from None


def first_repeat(entries: Array) -> tuple[int, int] | None:
    """The first value whose entry an earlier one names too: that earlier one, and itself."""
    order = entries.argsort(kind="stable")
    repeats = np.flatnonzero(np.diff(entries[order]) == 0)
    if not len(repeats):
        return None
    at = repeats[order[repeats + 1].argmin()]
    return int(order[at]), int(order[at + 1])
