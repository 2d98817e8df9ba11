"""Puts columns together, finding the one kind of column that can hold them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, offsets_of
from lsm.compiler.ground.coercion import as_labels, numeric_view, require_key, resolve
from lsm.compiler.ground.keys import Keys
from lsm.compiler.ground.progressions import Progressions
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
    Paths,
    Pool,
    Ranges,
    Rows,
    Tuples,
    Value,
    complement,
    zeros,
)
from lsm.compiler.ground.vectors import never, outside, steps
from lsm.compiler.ground.world import World


def concat(world: World, parts: Sequence[Value]) -> Value:
    """The rows of all the parts in turn."""
    typed = [part for part in parts if len(part) and not isinstance(part, Nothing)]
    if not typed:
        return Nothing(zeros(sum(map(len, parts))))
    columns: list[Any] = [
        typed[0].take(zeros(len(part)).const) if isinstance(part, Nothing) else part
        for part in parts
        if len(part)
    ]
    if len(columns) == 1:
        return typed[0]
    if members := _as_members(world, columns):
        return members
    if paths := _as_paths(world, columns):
        return paths
    if progressions := _as_progressions(world, columns):
        return progressions
    columns = [c.plain if isinstance(c, Paths | Progressions) else resolve(world, c) for c in columns]
    kinds, first = set(map(type, columns)), columns[0]
    if kinds == {Condition}:
        return concat_conditions(columns)
    if kinds <= {Numbers, Condition}:
        return Numbers(Terms.concat([numeric_view(world, column)[0] for column in columns]))
    if kinds == {Dates}:
        return Dates(Terms.concat([column.terms for column in columns]))
    if kinds == {Rows} and all(column.table is first.table for column in columns):
        return Rows(Terms.concat([column.terms for column in columns]), first.table)
    if kinds == {Tuples} and all(len(column.parts) == len(first.parts) for column in columns):
        merged = [concat(world, part) for part in zip(*(column.parts for column in columns), strict=True)]
        names = [name for name in first.fields if all(name in column.fields for column in columns)]
        fields = {name: concat(world, [column.fields[name] for column in columns]) for name in names}
        return Tuples(merged, all(column.unordered for column in columns), fields)
    if kinds == {Ranges}:
        return Ranges(Terms.concat([c.low for c in columns]), Terms.concat([c.high for c in columns]))
    if kinds == {Graphs}:
        bases = offsets_of(np.array([len(column.graphs) for column in columns]))
        numbers = [world.algebra.affine(c.terms, shift=b) for c, b in zip(columns, bases, strict=False)]
        return Graphs(Terms.concat(numbers), tuple(graph for column in columns for graph in column.graphs))
    if kinds == {Arrays}:
        return first.array.stack(world, columns)  # type: ignore[no-any-return]
    if kinds <= {Lists, Ranges, Tuples, Arrays}:
        return _concat_lists(world, [listed(world, column) for column in columns])
    labels = [as_labels(world, column) for column in columns]
    tables = {label.table for label in labels if label.table}
    for table in tables:
        require_key(world, table)
    terms = Terms.concat([label.terms for label in labels])
    return Labels(terms, any(label.mixed for label in labels), tables.pop() if len(tables) == 1 else None)


def concat_conditions(parts: Sequence[Condition]) -> Condition:
    def proximity(holds: bool) -> Terms:
        return Terms.concat([part.h(holds) for part in parts])

    return Condition(
        sum(map(len, parts)),
        lambda: Terms.concat([part.truth() for part in parts]),
        proximity if any(part.graded for part in parts) else None,
    )


def _as_members(world: World, columns: list[Value]) -> Members | None:
    """The columns as members of one variable's domain, if they all are."""
    options = next((column.options for column in columns if isinstance(column, Members)), None)
    if options is None:
        return None
    numbers = []
    for column in columns:
        if isinstance(column, Members) and column.options is options:
            numbers.append(column.terms)
            continue
        if not (
            isinstance(column, Members)
            or (isinstance(column, Numbers | Labels | Rows | Dates) and column.is_data)
        ):
            return None
        position, missing = Keys.of(world, options).find(world, column)
        if not never(missing) or (isinstance(column, Numbers) and column.terms.real):
            return None
        numbers.append(position)
    return Members(Terms.concat(numbers), options)


def _as_progressions(world: World, columns: list[Any]) -> Progressions | None:
    kinds = set(map(type, columns))
    if Progressions not in kinds or not kinds <= {Progressions, Ranges}:
        return None
    columns = [
        Progressions.between(world, c.low, c.high, Terms.constant(1, len(c))) if isinstance(c, Ranges) else c
        for c in columns
    ]
    if len({column.dated for column in columns}) > 1:
        return None
    first, step, count = (
        Terms.concat(part) for part in zip(*((c.first, c.step, c.count) for c in columns), strict=True)
    )
    return Progressions(world, first, step, count, columns[0].dated)


def _as_paths(world: World, columns: list[Any]) -> Paths | None:
    if not all(isinstance(column, Paths) for column in columns):
        return None
    if len({(len(column.before), len(column.after), column.pairs) for column in columns}) > 1:
        return None
    before, after = (
        tuple(concat(world, parts) for parts in zip(*ends, strict=True))
        for ends in ([column.before for column in columns], [column.after for column in columns])
    )
    numbers = np.concatenate([column.numbers for column in columns])
    return Paths(columns[0].variables, numbers, before, after, columns[0].pairs)


def select_values(world: World, truth: Terms, chosen: Value, other: Value) -> Value:
    """`chosen if truth else other`."""
    size = len(truth)
    both = concat(world, [chosen, other])
    return both.map(lambda terms: world.algebra.select(truth, terms[:size], terms[size:]), size)


def _concat_lists(world: World, columns: list[Lists]) -> Lists:
    pools = list(dict.fromkeys(column.pool for column in columns))
    counts = Terms.concat([column.count for column in columns])
    if len(pools) == 1:
        return Lists(Terms.concat([column.start for column in columns]), counts, pools[0])
    bases = dict(zip(pools, offsets_of(np.array([len(pool.items) for pool in pools])), strict=False))
    starts = [world.algebra.affine(column.start, shift=bases[column.pool]) for column in columns]
    present = concat_guards([(pool.present, len(pool.items)) for pool in pools])
    items = concat(world, [pool.items for pool in pools])
    is_set = all(pool.is_set or not len(pool.items) for pool in pools) and any(p.is_set for p in pools)
    repeats = any(pool.repeats for pool in pools)
    if repeats and not is_set:
        raise world.needs_data("a set that stands in place of a list")
    return Lists(Terms.concat(starts), counts, Pool(items, present, is_set, repeats))


def concat_guards(guards: Sequence[tuple[Terms | None, int]]) -> Terms | None:
    """Joins (guard, length) pairs, None being a guard that always holds."""
    if all(guard is None for guard, _ in guards):
        return None
    return Terms.concat([Terms.constant(1, length) if guard is None else guard for guard, length in guards])


def interleave(world: World, parts: Sequence[Value]) -> Value:
    """Row 0 of each part, then row 1 of each, and so on."""
    column, count = concat(world, parts), len(parts)
    if count <= 1 or len(column) == count:
        return column
    return column.take(np.arange(len(column)).reshape(count, -1).T.ravel())


def scatter(world: World, parts: Sequence[tuple[Array, Value]]) -> Value:
    """A column from (rows, values) pairs that cover each row once."""
    rows = np.concatenate([rows for rows, _ in parts])
    order = np.empty(len(rows), np.int64)
    order[rows] = np.arange(len(rows))
    return concat(world, [values for _, values in parts]).take(order)


def listed(world: World, value: Lists | Ranges | Tuples | Arrays) -> Lists:
    """A collection with its items spelled out. An array gives its values in index order."""
    if isinstance(value, Lists):
        return value
    if isinstance(value, Arrays):
        return value.array.as_lists(world, value.ranks)
    if isinstance(value, Tuples):
        return Lists.cut(Pool(interleave(world, value.parts)), np.arange(len(value) + 1) * len(value.parts))
    counts = range_capacity(world, value)
    world.spend(counts)
    offsets = offsets_of(counts)
    items, present = range_items(world, value, np.arange(len(value)).repeat(counts), steps(offsets))
    return Lists.cut(Pool(items, present, is_set=True), offsets)


def range_capacity(world: World, ranges: Ranges) -> Array:
    """The most members that each range can have."""
    low, high = world.circuit.bounds(ranges.low)[0], world.circuit.bounds(ranges.high)[1]
    if len(low) and (high.astype(np.float64) - low).max() >= 2.0**63:
        raise world.error("this range is too wide: its length overflows 64 bits")
    return np.where(high < low, 0, high - low + 1)


def range_items(world: World, ranges: Ranges, rows: Array, step: Array) -> tuple[Value, Terms | None]:
    """Candidate number `step` of the range in each of `rows`, and whether it is a member."""
    items = Terms.data(world.circuit.bounds(ranges.low)[0][rows] + step)
    if ranges.is_data:
        return Numbers(items), None
    return Numbers(items), complement(outside(world, items, ranges.low[rows], ranges.high[rows]))
