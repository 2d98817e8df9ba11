"""Runs the `for` and `if` clauses of a comprehension or a statement, a chunk of turns at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import (
    Array,
    chunked,
    is_sorted,
    join,
    offsets_of,
    stable_order,
)
from lsm.compiler.ground.coercion import as_condition
from lsm.compiler.ground.frames import Faults, Frame
from lsm.compiler.ground.join_plans import plan_join
from lsm.compiler.ground.joins import Join
from lsm.compiler.ground.logic import Deferred
from lsm.compiler.ground.matches import Matches
from lsm.compiler.ground.merging import concat, concat_guards
from lsm.compiler.ground.patterns import bind
from lsm.compiler.ground.sequences import (
    Items,
    as_collection,
    candidates,
    capacity,
    merged,
)
from lsm.compiler.ground.values import Numbers, Ranges, Tuples
from lsm.compiler.ground.vectors import both, possible
from lsm.compiler.ground.walks import Visit, Walk, walk_of
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.syntax import Clause, Expression, Loop, Pattern

_MOST_FILTERS = 32
# With fewer, a join saves nothing, and every turn is tried as it is written.
_FEWEST_ROWS, _FEWEST_PAIRS = 3, 1024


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
    """The frames that a join of some leading clauses leads to, and how many clauses those are."""
    world = frame.world
    if frame.total < _FEWEST_ROWS or not (plan := plan_join(frame, clauses)):
        return None
    if not plan.is_shared:
        return _join_ranges(frame, clauses[0], plan.filters)
    if (key := tuple(plan.leading)) not in world.memo:
        world.memo[key] = _all_turns(world, plan.leading)
    inner: Frame | None = world.memo[key]
    if inner is None or frame.total * max(inner.size, frame.total) < _FEWEST_PAIRS:
        return None
    sides = Join(frame, inner)
    matches = sides.matches(plan.filters)
    if matches is None and all(isinstance(clause, Loop) for clause in plan.leading):
        return None
    return _matched(frame, inner, matches or sides.everything()), len(plan.leading)


def _all_turns(world: World, clauses: Sequence[Clause]) -> Frame | None:
    loops, place = [clause for clause in clauses if isinstance(clause, Loop)], world.place
    names = list(dict.fromkeys(name for loop in loops for name in syntax.pattern_names(loop.pattern)))
    item = syntax.Display(place, "tuple", tuple(syntax.Name(place, name) for name in names))
    items, deferred = gather(Frame(world), item, clauses)
    if deferred or not isinstance(items.values, Tuples):
        return None
    frame = Frame(world, len(items.values))
    frame.define(dict(zip(names, items.values.parts, strict=True)))
    return frame


def _join_ranges(frame: Frame, loop: Clause, filters: list[Expression]) -> tuple[Iterator[Frame], int] | None:
    """`for j in i + 1..n if ...` is joined over the range that covers those of all rows."""
    assert isinstance(loop, Loop)
    world, (ranges, faults) = frame.world, frame.attempt(loop.source)
    if faults or not (isinstance(ranges, Ranges) and ranges.is_data and isinstance(loop.pattern, str)):
        return None
    low, high = ranges.low.const, ranges.high.const
    first, stop, pairs = int(low.min()), int(high.max()) + 1, capacity(world, ranges).sum(dtype=np.float64)
    if pairs < _FEWEST_PAIRS or stop - first > min(pairs / _FEWEST_ROWS, world.max_terms):
        return None
    inner = Frame(world, stop - first)
    inner.define({loop.pattern: Numbers(Terms.data(np.arange(first, stop)))})
    if not (matches := Join(frame, inner).matches(filters)) or matches.size > pairs:
        return None

    def inside(rows: Array, turns: Array) -> tuple[Array, Array]:
        kept = (low[rows] <= first + turns) & (first + turns <= high[rows])
        return rows[kept], turns[kept]

    return _matched(frame, inner, matches._replace(chunks=starmap(inside, matches.chunks))), 1


def _matched(frame: Frame, inner: Frame, matches: Matches) -> Iterator[Frame]:
    frame.world.spend(matches.size)
    for rows, turns in matches.ordered():
        child = _continued(frame, rows)
        child.total = matches.size
        child.define({name: column.take(turns) for name, column in inner.columns.items()})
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
