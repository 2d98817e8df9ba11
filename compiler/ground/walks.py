"""The turns of a loop along list variables, or over their indices, in no particular order.

Most turns belong to a member of the set, or to a member and its next, so a move changes few of them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, distinct, extent, offsets_of, owners
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.lists import Cursor, ListVariables
from lsm.compiler.ground.sequences import length
from lsm.compiler.ground.values import Numbers, Paths, Ranges, Tuples, Value, complement
from lsm.compiler.ground.vectors import both, exceeds, steps
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.syntax import Expression, Loop

_MOST_EXTRA_TURNS = 4


@dataclass(frozen=True, eq=False)
class Visit:
    """Some turns, each continuing a row of the loop's source."""

    rows: Array
    items: Value
    present: Terms | None = None


class Walk:
    """There is an inner turn for each member of a list or, if it is `of_pairs`, for each but the last."""

    def __init__(self, variables: ListVariables, numbers: Array, of_pairs: bool) -> None:
        self.variables, self.numbers, self.of_pairs = variables, numbers, of_pairs
        self.world, self.rows = variables.world, np.arange(len(numbers))

    def ends(self) -> Iterator[Visit]:
        """The other turns."""
        raise NotImplementedError

    def inner(self, rows: Array, ranks: list[Terms], position: Callable[[], Terms]) -> Value:
        """The items of inner turns, given their members by rank in the set."""
        raise NotImplementedError

    def members(self, kinds: Array | None = None) -> Visit:
        """The inner turns. Rows of one kind differ only in their list, so a whole deal needs but one row."""
        variables, deals, deal = self.variables, self.variables.deals, self.variables.deal_of(self.numbers)
        rows = None if kinds is None else self._one_for_each_deal(kinds)
        is_whole, rows = rows is not None, self.rows if rows is None else rows
        self.world.spend(deals.members[deal[rows]])
        offsets = offsets_of(deals.members[deal[rows]])
        rows, own = rows[owners(offsets)], Terms.data(steps(offsets))

        def fact(fact: Fact) -> Terms:
            return variables.of_members(fact, self.numbers[rows], own)

        present = fact(Fact.GOES_ON) if self.of_pairs else None
        if not is_whole:
            present = both(self.world, present, variables.holds(self.numbers[rows], own))
        elif not self.of_pairs and deals.spare[deal].any():
            present = exceeds(self.world, Terms.data(deals.lists[deal[rows]]), fact(Fact.OWNER))
        ranks = [own, fact(Fact.NEXT)] if self.of_pairs else [own]
        return Visit(rows, self.inner(rows, ranks, lambda: fact(Fact.RANK)), present)

    def _one_for_each_deal(self, kinds: Array) -> Array | None:
        deals, deal = self.variables.deals, self.variables.deal_of(self.numbers)
        _, rows, counts = np.unique(kinds * len(deals.lists) + deal, return_index=True, return_counts=True)
        repeats = len(distinct(kinds * len(deals.deal_of) + self.numbers)) < len(kinds)
        return None if repeats or (counts != deals.lists[deal[rows]]).any() else rows


class _Along(Walk):
    def __init__(self, paths: Paths) -> None:
        super().__init__(paths.variables, paths.numbers, paths.pairs is not None)
        self._paths = paths

    def ends(self) -> Iterator[Visit]:
        before, after = self._paths.before, self._paths.after
        if not self.of_pairs:
            yield from (Visit(self.rows, value) for value in before + after)
        elif before or after or self._paths.pairs == "cycle":
            first, last = (self.variables.end(fact, self.numbers) for fact in (Fact.FIRST, Fact.LAST))
            used = self.variables.is_used(self.numbers)
            for stretches, present in (
                ([(*before, first), (last, *after)], used),
                ([before + after], complement(used)),
            ):
                links = [link for stretch in stretches for link in pairwise(stretch)]
                if self._paths.pairs == "cycle" and stretches[0]:
                    links.append((stretches[-1][-1], stretches[0][0]))
                yield from (Visit(self.rows, Tuples(list(link)), present) for link in links)

    def inner(self, rows: Array, ranks: list[Terms], position: Callable[[], Terms]) -> Value:
        members = [self.variables.members(self.variables.dealt[self.numbers[rows]], rank) for rank in ranks]
        return Tuples(members) if self.of_pairs else members[0]


class _Indices(Walk):
    """A range that is `extra` longer than a list. It is taken to stick out equally at both ends."""

    def __init__(self, variables: ListVariables, numbers: Array, low: Array, extra: int) -> None:
        super().__init__(variables, numbers, extra % 2 == 1)
        self._margin = (extra + 1) // 2
        self._origin = low + self._margin

    def ends(self) -> Iterator[Visit]:
        count, used = self.variables.length(self.numbers), self.variables.is_used(self.numbers)
        for step in range(self._margin):
            yield Visit(self.rows, Numbers(Terms.data(self._origin - 1 - step)))
            index = self.world.algebra.affine(count, shift=self._origin + step - self.of_pairs)
            yield Visit(self.rows, Numbers(index), used if step < self.of_pairs else None)

    def inner(self, rows: Array, ranks: list[Terms], position: Callable[[], Terms]) -> Value:
        # Nodes of their own, by which `at_cursor` knows the turn.
        index = self.world.circuit.make(Op.SUM, position(), np.arange(len(rows) + 1))
        if len(rows):
            self.variables.cursors.append(Cursor(index.node.item(0), self.numbers[rows], ranks))
        return Numbers(self.world.algebra.affine(index, shift=self._origin[rows]))

    def _one_for_each_deal(self, kinds: Array) -> None:
        return None


def walk_along(world: World, source: Value) -> Walk | None:
    if isinstance(source, Paths):
        return None if source.is_data else _Along(source)
    circuit, variables = world.circuit, world.lists
    if not (variables and circuit.deals and isinstance(source, Ranges) and source.low.is_data):
        return None
    end, lengths = source.high, circuit.variable_nodes[circuit.deals.variables(Fact.LENGTH)]
    if not len(end) or not (np.isin(end.node, lengths) & (end.coef == 1)).all():
        return None
    fewest, most = extent(end.const - source.low.const + 1)
    if not -1 <= fewest == most <= _MOST_EXTRA_TURNS:
        return None
    return _Indices(variables, variables.numbers[end.node - lengths[0]], source.low.const, most)


def walk_of(frame: Frame, loop: Loop, source: Value, inside: Expression) -> Walk | None:
    """Also where a range of data goes through the indices of permutations that are deals."""
    if not (
        isinstance(source, Ranges) and source.is_data and (base := permutation_indexed(frame, loop, inside))
    ):
        return walk_along(frame.world, source)
    paths, faults = frame.attempt(base)
    if faults or not isinstance(paths, Paths) or paths.is_data or not paths.count.is_data:
        return None
    fewest, most = extent(length(frame.world, source).const - paths.count.const)
    is_plain = type(source) is Ranges and -1 <= fewest == most <= 0
    return _Indices(paths.variables, paths.numbers, source.low.const, most) if is_plain else None


def permutation_indexed(frame: Frame, loop: Loop, inside: Expression) -> Expression | None:
    """The first such permutation that the loop's variable indexes."""
    chained = frame.world.lists.chained if frame.world.lists else set()
    for node in syntax.descendants(inside) if not chained.isdisjoint(inside.free_names) else ():
        if isinstance(node, syntax.Index) and loop.pattern in node.indices[-1].free_names:
            base = replace(node, indices=node.indices[:-1]) if len(node.indices) > 1 else node.base
            if base.free_names & chained and base.free_names <= (frame.names | chained) - {loop.pattern}:
                return base
    return None
