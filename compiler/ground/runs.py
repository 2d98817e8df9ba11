"""`runs(xs)`: the stretches of equal items.

Where a run starts and ends depends on many variables. But a sum over runs of something that only their
value and length decide is also a sum of short patterns, such as "off, on, off" or "six times on": clauses.
"""

from collections.abc import Sequence

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, extent, lengths, offsets_of, owners, spans
from lsm.compiler.ground.coercion import as_condition, as_numbers
from lsm.compiler.ground.comparison import equal, is_exact
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.logic import all_hold, quantify, violation
from lsm.compiler.ground.loops import Turns, gather
from lsm.compiler.ground.patterns import bind
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.sequences import Items, as_collection, by_position, length, spread
from lsm.compiler.ground.values import Condition, Members, Numbers, Tuples, Value, complement
from lsm.compiler.ground.vectors import exceeds, masked, scan, steps, total_by_row
from lsm.dsl import syntax
from lsm.dsl.shorthands import loop_over_runs
from lsm.dsl.syntax import Clause, Expression, Loop

_MOST_VALUES = 64
# Patterns grow as the square of a least length. Past both of these, the general form is used.
_MOST_LITERALS, _MOST_FOR_AN_ITEM = 1 << 22, 100


def _run(value: Value, size: Terms, inner: Terms, start: Terms | None = None) -> Tuples:
    fields = {"value": value, "length": Numbers(size), "inner": Condition.of(inner)}
    return Tuples(
        [value, Numbers(size)], fields=fields | ({} if start is None else {"start": Numbers(start)})
    )


@built_in("runs(items)")
def _runs(frame: Frame, collection: Value) -> Value:
    world, algebra, lists = frame.world, frame.world.algebra, as_collection(frame, collection)
    items = by_position(world, lists, size := length(world, lists))
    if not len(items.values):
        return items.as_lists()
    place, ends = steps(items.offsets), size[items.owner]
    later, here = place.nonzero()[0], Terms.data(place)
    inner = frame.child(items.owner[later])
    starts = Terms.constant(1, len(place))
    if len(later):
        same = equal(inner, items.values.take(later), items.values.take(later - 1)).truth()
        starts = starts.replaced(later, complement(same))
    starts = masked(world, items.present, starts)
    # A run stops at the first start after its own, which is a running minimum from the right.
    stops = ends.replaced(later - 1, algebra.select(starts[later], here[later], ends[later]))
    stops = scan(algebra.minimum, stops[::-1], items.offsets[-1] - items.offsets[::-1])[::-1]
    is_inner = masked(world, Terms.data(place > 0), exceeds(world, ends, stops))
    runs = _run(items.values, algebra.subtract(stops, here), is_inner, here)
    return Items(runs, items.offsets).kept(world, starts).as_lists()


def call_over_runs(node: syntax.Call, frame: Frame) -> Value | None:
    """`sum` or `all` over runs, as patterns; None if it is no such call, or they would not do."""
    source = node.arguments[0] if node.name in ("sum", "all") else None
    if not isinstance(source, syntax.Comprehension) or source.kind == "set":
        return None
    total = total_over_runs(frame, source.item, source.clauses, of_proximity=node.name == "all")
    if total is None or node.name == "sum":
        return None if total is None else Numbers(total)

    def proximity(holds: bool) -> Terms:
        spare = frame.child(np.arange(frame.size))  # Its faults have been reported.
        return total if holds else quantify(spare, *gather(spare, source.item, source.clauses), True).h(False)

    return Condition(frame.size, violation(frame.world, total).truth, proximity)


def total_over_runs(
    frame: Frame, item: Expression, clauses: Sequence[Clause], of_proximity: bool
) -> Terms | None:
    """The sum of an item, or of its h, over loops of which the last is over runs."""
    world, at = frame.world, loop_over_runs(clauses)
    if (
        at is None
        or world.is_bound
        or not world.varying.isdisjoint(syntax.names_used(clauses[at + 1 :], item))
    ):
        return None
    loop, sums, turns = clauses[at], [], Turns(frame, clauses[:at])
    assert isinstance(loop, Loop)
    assert isinstance(loop.source, syntax.Call)
    if any(map(_asks_for_start, [item, *clauses[at + 1 :]])):
        return None
    for inner in turns:
        items = spread(world, as_collection(inner, inner.evaluate(loop.source.arguments[0])))
        if inner.faults or items.present is not None or (options := _options(inner, items.values)) is None:
            return None
        sequences = _Sequences(inner, items, options)
        costs = sequences.costs(loop, clauses[at + 1 :], item, of_proximity)
        if costs is None or (terms := sequences.patterns(costs)) is None:
            return None
        sums.append((inner.rows_in(frame), masked(world, inner.present, terms)))
    return None if turns.deferred else total_by_row(world, sums, frame.size)


def _asks_for_start(node: Clause) -> bool:
    assert not isinstance(node, Loop)
    is_start = isinstance(node, syntax.Field) and node.name == "start"
    return is_start or any(map(_asks_for_start, syntax.children(node)))


def _options(frame: Frame, values: Value) -> Value | None:
    """The few values that the items can take, if variables decide them."""
    if not len(values) or values.is_data or not is_exact(values):
        return None
    if isinstance(values, Condition):
        return Condition.of(Terms.data(np.arange(2)))
    if isinstance(values, Members):
        return values.options if len(values.options) <= _MOST_VALUES else None
    if not isinstance(values, Numbers):
        return None
    low, high = extent(np.concatenate(frame.world.circuit.bounds(values.terms)))
    return Numbers(Terms.data(np.arange(low, high + 1))) if high - low < _MOST_VALUES else None


class _Sequences:
    """A *track* tells for each item of one row's sequence whether it is one option. They lie end to end."""

    def __init__(self, frame: Frame, items: Items, options: Value) -> None:
        self.frame, self.items, self.options = frame, items, options
        self.row, self.option = np.divmod(np.arange(frame.size * len(options)), len(options))
        self.sizes = lengths(items.offsets)[self.row]
        frame.world.spend(2 * self.sizes)
        self.offsets = offsets_of(self.sizes)
        self.track, self.place = owners(self.offsets), steps(self.offsets)

    def costs(
        self, loop: Loop, filters: Sequence[Clause], item: Expression, of_proximity: bool
    ) -> Array | None:
        """What a run of length `place + 1` would add: first if it touches an end, and then if it does not."""
        track, world = np.tile(self.track, 2), self.frame.world
        trial, is_inner = self.frame.child(self.row[track]), np.arange(2).repeat(len(self.track))
        sizes = Terms.data(np.tile(self.place + 1, 2))
        run = _run(self.options.take(self.option[track]), sizes, Terms.data(is_inner))
        trial.define(bind(trial, loop.pattern, run))
        turns, parts = Turns(trial, filters), []
        for turn in turns:
            value = turn.evaluate(item)
            world.place = item.place
            terms = as_condition(world, value).h() if of_proximity else as_numbers(turn, value)
            parts.append((turn.rows_in(trial), masked(world, turn.present, terms)))
        costs = Terms.assemble(trial.size, parts)
        is_plain = costs.is_data and not (trial.faults or turns.deferred or (of_proximity and costs.real))
        return costs.const.reshape(2, -1) if is_plain else None

    def patterns(self, costs: Array) -> Terms | None:
        """Short runs are matched exactly. From some length on the cost is a line, made of two patterns."""
        (at_end, inside), size, length = costs, self.sizes[self.track], self.place + 1
        last = self.offsets[1:][self.track] - 1
        slope = np.maximum(at_end[last] - at_end[np.maximum(last - 1, last - size + 1)], 0)
        line = at_end[last] - slope * (size - length)
        strays = (length < size) & ((at_end != line) | ((inside != line) & (length <= size - 2)))
        bend = np.ones(len(self.sizes), np.int64)
        np.maximum.at(bend, self.track[strays], length[strays] + 1)
        is_short, is_bend = length < bend[self.track], length == bend[self.track]
        exact = np.flatnonzero(is_short & ((at_end != 0) | (inside != 0)))
        begun, grown = np.flatnonzero(is_bend & (at_end != 0)), np.flatnonzero(is_bend & (slope != 0))
        cells = np.concatenate([exact, begun, grown])
        kind = np.arange(3).repeat([len(exact), len(begun), len(grown)])
        width = length[cells] + (kind == 2)
        counts = size[cells] - width + 1
        if (counts * (width + 2.0)).sum() > max(_MOST_LITERALS, _MOST_FOR_AN_ITEM * len(self.items.values)):
            return None
        pattern, start = owners(offsets_of(counts)), steps(offsets_of(counts))
        cells, kind, width = cells[pattern], kind[pattern], width[pattern]
        has_left, has_right = start > 0, start + width < size[cells]
        weight = np.where(has_left & has_right & (kind == 0), inside[cells], at_end[cells])
        weight = np.where(kind == 2, slope[cells], weight)
        kept = weight != 0
        first = self.offsets[self.track[cells]] + start
        truths = self._match(
            first[kept], width[kept], (has_left & (kind < 2))[kept], (has_right & (kind == 0))[kept]
        )
        world, rows = self.frame.world, self.row[self.track[cells[kept]]]
        return total_by_row(world, [(rows, world.algebra.affine(truths, weight[kept]))], self.frame.size)

    def _match(self, first: Array, width: Array, left: Array, right: Array) -> Terms:
        """Whether a track is on for `width` places from `first`, and off to the `left` and `right`."""
        world, counts = self.frame.world, width + left + right
        world.spend(counts)
        if not len(first):
            return Terms.constant(0, 0)
        offsets, places = offsets_of(counts), spans(first - left, counts)
        used, which = np.unique(places, return_inverse=True)
        track = self.track[used]
        values = self.items.values.take(self.items.offsets[self.row[track]] + self.place[used])
        if isinstance(values, Condition):
            is_on = Terms.where(self.option[track] == 1, values.truth(), complement(values.truth()))
        else:
            is_on = equal(
                self.frame.child(self.row[track]), values, self.options.take(self.option[track])
            ).truth()
        is_off = np.zeros(len(places), bool)
        is_off[offsets[:-1][left]] = is_off[offsets[1:][right] - 1] = True
        return all_hold(world, Terms.where(is_off, complement(is_on[which]), is_on[which]), offsets)
