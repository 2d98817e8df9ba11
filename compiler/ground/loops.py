"""Runs the `for` and `if` clauses of a comprehension or a statement, a chunk of turns at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import (
    CHUNK,
    Array,
    filled,
    group_offsets,
    is_sorted,
    join,
    offsets_of,
    stable_order,
)
from lsm.compiler.ground.coercion import as_condition, choose, unmixed
from lsm.compiler.ground.comparison import check_comparable, is_exact
from lsm.compiler.ground.frames import Faults, Frame
from lsm.compiler.ground.keys import Keys
from lsm.compiler.ground.logic import Deferred
from lsm.compiler.ground.merging import concat, concat_guards
from lsm.compiler.ground.sequences import (
    COLLECTION_KINDS,
    Items,
    as_collection,
    candidates,
    capacity,
    length,
    merged,
    nth,
)
from lsm.compiler.ground.values import Nothing, Rows, Tuples, Value, complement
from lsm.compiler.ground.vectors import both, possible
from lsm.compiler.ground.walks import Visit, Walk, walk_of
from lsm.dsl import syntax
from lsm.dsl.syntax import Clause, Expression, Loop, Pattern

_MOST_FILTERS = 32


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


def chunked(counts: Array) -> Iterator[tuple[Array, Array]]:
    """The (row, number within the row) of each item of rows of the given lengths, in chunks."""
    offsets = offsets_of(counts)
    total = int(offsets[-1])
    for start in range(0, total, CHUNK):
        stop = min(start + CHUNK, total)
        if len(counts) == 1:
            yield filled(0, stop - start), np.arange(start, stop)
            continue
        first, last = offsets.searchsorted([start, stop - 1], "right") - 1
        ends = offsets[first : last + 2].clip(start, stop)
        rows = np.arange(first, last + 1).repeat(ends[1:] - ends[:-1])
        yield rows, np.arange(start, stop) - offsets[rows]


class Turns:
    """Iterating gives frames that together hold every turn, in order.

    Faults that the clauses, or the caller, leave on those frames gather in `deferred`, by row of `outer`.
    A caller that needs the turns in no order says so by giving the `bodies` that it will evaluate in them.
    A loop along list variables then goes through the members of their set.
    """

    def __init__(
        self, outer: Frame, clauses: Sequence[Clause], bodies: Sequence[Expression] | None = None
    ) -> None:
        self.outer, self.world, self._bodies = outer, outer.world, bodies
        self.clauses = [part for clause in clauses for part in _conjuncts(clause)]
        self.deferred: list[Deferred] = []
        self._count = 0

    def __iter__(self) -> Iterator[Frame]:
        root = self.outer.child(np.arange(self.outer.size))
        root.total = self.outer.total
        return self._walk(root, 0)

    def _walk(self, frame: Frame, position: int) -> Iterator[Frame]:
        if position == len(self.clauses):
            yield frame
            if faults := frame.take_faults():
                self._defer(frame, faults, self._count + faults.rows, in_item=True)
            self._count += frame.size
            return frame.release()
        children, position = self._step(frame, position)
        faults = frame.take_faults()
        before = np.full(len(faults.rows) if faults else 0, self._count)
        for child in children:
            for last in self._walk(child, position) if child.size else ():
                if faults:
                    before += last.rows_in(frame).searchsorted(faults.rows)
                yield last
        if faults:
            self._defer(frame, faults, before, in_item=False)
        frame.release()

    def _defer(self, frame: Frame, faults: Faults, before: Array, in_item: bool) -> None:
        faults = faults.given(self.world, None if frame.present is None else frame.present[faults.rows])
        self.deferred.append(Deferred(faults.at(frame.rows_in(self.outer, faults.rows)), before, in_item))

    def _step(self, frame: Frame, position: int) -> tuple[Iterable[Frame], int]:
        """The frames that one clause or more lead to, and the position of the next."""
        clause, world = self.clauses[position], self.world
        if not isinstance(clause, Loop):
            value = frame.evaluate(clause)
            world.place = clause.place
            return [_filtered(frame, as_condition(world, value).truth())], position + 1
        if joined := _join(frame, self.clauses[position:]):
            return joined[0], position + joined[1]
        value = frame.evaluate(clause.source)
        world.place = clause.source.place
        source = merged(world, as_collection(frame, value))
        if (
            world.lists
            and self._bodies is not None
            and (walk := walk_of(frame, clause, source, self._inside(position)))
        ):
            return self._visits(frame, walk, position), position + 1
        counts = capacity(world, source)
        invariant = frame.names.isdisjoint(clause.source.free_names)
        total = frame.total * int(counts[0]) if invariant else int(counts.sum(dtype=np.float64))
        world.spend(counts, total)

        def children() -> Iterator[Frame]:
            for rows, step in chunked(counts):
                world.place = clause.source.place
                items, present = candidates(world, source, rows, step)
                child = _continued(frame, rows, present)
                child.total = total
                child.define(bind(child, clause.pattern, items))
                yield child

        return children(), position + 1

    def _inside(self, position: int) -> Expression:
        bodies = syntax.Display(self.world.place, "tuple", tuple(self._bodies or ()))
        return looped(bodies, self.clauses[position + 1 :])

    def _visits(self, frame: Frame, walk: Walk, position: int) -> Iterator[Frame]:
        loop = self.clauses[position]
        assert isinstance(loop, Loop)
        for visit in (
            *walk.ends(),
            walk.members(self.kinds(frame, self.clauses, position, self._bodies or ())),
        ):
            yield visiting(frame, visit, loop.pattern)

    def kinds(
        self, frame: Frame, clauses: Sequence[Clause], position: int, bodies: Sequence[Expression]
    ) -> Array | None:
        """If nothing inside a loop tells apart the turns of the clauses before it: their outer rows."""
        bound = [{*syntax.pattern_names(c.pattern)} if isinstance(c, Loop) else set() for c in clauses]
        used = syntax.names_used(clauses[position + 1 :], *bodies) - bound[position]
        are_alike = frame.present is None and all(map(used.isdisjoint, bound[:position]))
        return frame.rows_in(self.outer) if are_alike else None


def looped(item: Expression, clauses: Sequence[Clause]) -> Expression:
    return syntax.Comprehension(item.place, "list", item, tuple(clauses))


def visiting(frame: Frame, visit: Visit, pattern: Pattern | None) -> Frame:
    rows = np.arange(len(visit.rows)) if visit.present is None else possible(visit.present)
    is_sure = visit.present is None or visit.present.is_data
    child = _continued(frame, visit.rows[rows], None if is_sure or not visit.present else visit.present[rows])
    child.define(bind(child, pattern, visit.items.take(rows)))
    return child


def _continued(frame: Frame, rows: Array, guard: Terms | None = None) -> Frame:
    child = frame.child(rows)
    child.present = both(frame.world, None if frame.present is None else frame.present[rows], guard)
    return child


def _filtered(frame: Frame, truth: Terms) -> Frame:
    rows = possible(truth)
    return _continued(frame, rows, None if truth.is_data else truth[rows])


def _conjuncts(clause: Clause) -> Sequence[Clause]:
    """`if a and b` as two filters, so that the first thins the rows and either can be a join."""
    if isinstance(clause, Loop) and clause.filter:
        return [Loop(clause.pattern, clause.source), *_conjuncts(clause.filter)]
    if (
        isinstance(clause, syntax.Logic)
        and clause.operator == "and"
        and len(clause.operands) <= _MOST_FILTERS
    ):
        return clause.operands
    return [clause]


def _join(frame: Frame, clauses: list[Clause]) -> tuple[Iterator[Frame], int] | None:
    """If loops over data are followed by filters that equate their items with outer data: only the matches.

    Returns those frames and how many loops they cover. The filters still run, on what is left.
    """
    world = frame.world
    leading = takewhile(lambda clause: isinstance(clause, Loop), clauses)
    loops = [clause for clause in leading if isinstance(clause, Loop)]
    if len(loops) == len(clauses) or frame.total == 1:
        return None
    if not syntax.names_used(loops).isdisjoint(frame.names | world.varying):
        return None
    names = list(dict.fromkeys(name for loop in loops for name in syntax.pattern_names(loop.pattern)))
    pairs = list(_equalities(frame, set(names), clauses[len(loops) :]))
    if not pairs:
        return None
    outer = [frame.attempt(side) for _, side in pairs]
    if any(faults or not value.is_data or not is_exact(value) for value, faults in outer):
        return None
    if loops[0] not in world.memo:
        world.memo[loops[0]] = _Partners.of(frame, loops, names, [side for side, _ in pairs])
    partners: _Partners | None = world.memo[loops[0]]
    if partners is None:
        return None
    for key, (value, _), (side, _) in zip(partners.key.parts, outer, pairs, strict=True):
        world.place = side.place
        check_comparable(world, key, value)
    return partners.frames(frame, Tuples([value for value, _ in outer])), len(loops)


def _equalities(
    frame: Frame, bound: set[str], clauses: list[Clause]
) -> Iterator[tuple[Expression, Expression]]:
    """The (inner, outer) sides of the leading filters that a join can use."""
    for clause in takewhile(lambda clause: not isinstance(clause, Loop), clauses):
        if not (isinstance(clause, syntax.Comparison) and clause.operators == ("==",)):
            continue
        if not clause.free_names.isdisjoint(frame.world.varying) or frame.world.functions.is_called_in(
            clause
        ):
            continue
        for inner, outer in (clause.operands, clause.operands[::-1]):
            inner_only = inner.free_names & bound and frame.names.isdisjoint(inner.free_names - bound)
            if inner_only and outer.free_names.isdisjoint(bound):
                yield inner, outer


class _Partners:
    """The turns of some loops, grouped by a key."""

    def __init__(self, frame: Frame, columns: dict[str, Value], key: Tuples) -> None:
        self.columns, self.key = columns, key
        self._keys = Keys(frame.world, key)
        self._order = stable_order(self._keys.first)
        self._offsets = group_offsets(self._keys.first, len(key))

    @staticmethod
    def of(frame: Frame, loops: list[Loop], names: list[str], sides: list[Expression]) -> "_Partners | None":
        place = loops[0].source.place
        item = syntax.Display(place, "tuple", (*(syntax.Name(place, name) for name in names), *sides))
        items, deferred = gather(Frame(frame.world), item, loops)
        if deferred or not isinstance(items.values, Tuples):
            return None
        parts = items.values.parts
        if not all(map(is_exact, parts[len(names) :])):
            return None
        return _Partners(frame, dict(zip(names, parts, strict=False)), Tuples(parts[len(names) :]))

    def frames(self, frame: Frame, sought: Tuples) -> Iterator[Frame]:
        group, missing = (terms.const for terms in self._keys.find(frame.world, sought))
        starts = self._offsets[group]
        counts = np.where(missing, 0, self._offsets[group + 1] - starts)
        frame.world.spend(counts)
        for rows, step in chunked(counts):
            child, turns = _continued(frame, rows), self._order[starts[rows] + step]
            child.define({name: column.take(turns) for name, column in self.columns.items()})
            yield child


def gather(
    frame: Frame, item: Expression, clauses: Sequence[Clause], ordered: bool = True
) -> tuple[Items, list[Deferred]]:
    """The items of a comprehension for each row of the frame, and the faults met on the way."""
    turns, values, guards, rows = Turns(frame, clauses, None if ordered else [item]), [], [], []
    counts = np.zeros(frame.size, np.int64)
    for inner in turns:
        values.append(inner.evaluate(item))
        guards.append((inner.present, inner.size))
        counts += np.bincount(inner.rows_in(frame), minlength=frame.size)
        rows += [] if ordered else [inner.rows_in(frame)]
    items, present = concat(frame.world, values), concat_guards(guards)
    if not is_sorted(owner := join(rows)):
        order = stable_order(owner)
        items, present = items.take(order), None if present is None else present[order]
    return Items(items, offsets_of(counts), present), turns.deferred
