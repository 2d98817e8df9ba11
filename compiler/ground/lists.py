"""A model's list variables: which of them share a set, and the terms that say what is in them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.circuit.deals import Deals, Fact
from lsm.compiler.columns import Array, distinct, groups, join, offsets_of, owners, spans, stable_order
from lsm.compiler.ground.layout import Axis
from lsm.compiler.ground.merging import concat, select_values
from lsm.compiler.ground.sequences import Items, neighbours, nth
from lsm.compiler.ground.values import Lists, Paths, Pool, Value, zeros
from lsm.compiler.ground.vectors import exceeds, select_terms, steps
from lsm.compiler.ground.world import World


@dataclass(frozen=True, eq=False)
class Sets:
    """For each of some lists a set: that of entry `parent` in axis number `axis`."""

    axis: Array
    parent: Array

    def __getitem__(self, rows: Array) -> "Sets":
        return Sets(self.axis[rows], self.parent[rows])


@dataclass(frozen=True, eq=False)
class Cursor:
    """The turns of a loop over the indices of lists. The index of turn i is node `first_node + i`."""

    first_node: int
    numbers: Array
    ranks: list[Terms]  # in its set, of the member there and perhaps of the next


class ListVariables:
    """Lists are numbered as they are declared. *Linked* ones share a deal, and the others have one each.

    The deals are made when a model first looks into a list, and nothing can be declared or linked after that.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        self.known: Lists | None = None  # their contents, where an assignment is being judged
        self.chained: set[str] = set()  # the names of the permutations among them
        self.cursors: list[Cursor] = []
        self.axes: list[Axis] = []
        self.declared = Sets(join([]), join([]))
        self.dealt = self.declared  # of linked lists whose sets differ, the union
        self._leader, self._is_linked, self._has_spare = join([]), join([], bool), join([], bool)

    def within(self, world: World) -> "ListVariables":
        """The same lists in another world, where they have no deals yet."""
        other = ListVariables(world)
        other.axes, other.declared, other.dealt = self.axes, self.declared, self.dealt
        other._leader, other._has_spare = self._leader, self._has_spare
        other._is_linked = np.ones(len(self._leader), bool)
        return other

    def declare(self, domain: Axis, count: int, is_permutation: bool) -> Array:
        if self.world.circuit.deals:
            raise self.world.needs_data("the set of a list variable")
        numbers = len(self._leader) + np.arange(count)
        self.declared = self.dealt = Sets(
            join([self.declared.axis, np.full(count, len(self.axes))]),
            join([self.declared.parent, np.arange(count) * (not domain.shared)]),
        )
        self.axes.append(domain)
        self._leader = join([self._leader, numbers])
        self._is_linked = join([self._is_linked, np.full(count, is_permutation)], bool)
        self._has_spare = join([self._has_spare, np.full(count, not is_permutation)], bool)
        return numbers

    def link(self, numbers: Array, has_spare: bool) -> None:
        """Keep some lists disjoint by construction, if that is still possible."""
        if (
            self.world.circuit.deals
            or self._is_linked[numbers].any()
            or len(distinct(numbers)) < len(numbers)
        ):
            return
        self._leader[numbers], self._is_linked[numbers], self._has_spare[numbers] = (
            numbers[0],
            True,
            has_spare,
        )
        sets = self.declared[numbers]
        if np.ptp(sets.axis) or np.ptp(sets.parent):
            self.dealt = Sets(self.dealt.axis.copy(), self.dealt.parent.copy())
            self.dealt.axis[numbers], self.dealt.parent[numbers] = len(self.axes), 0
            union = self.union(numbers, np.array([0, len(numbers)]))
            self.axes.append(Axis.of(self.world, union, shared=True))

    def union(self, numbers: Array, offsets: Array) -> Lists:
        """For each row of lists, the members that any of them may hold."""
        rows, sets = owners(offsets), self.declared[numbers]
        unlike = np.sort(np.unique(np.stack([rows, sets.axis, sets.parent]), axis=1, return_index=True)[1])
        members = self.everything(sets[unlike])
        ends = members.offsets[rows[unlike].searchsorted(np.arange(len(offsets)))]
        return Items(members.values, ends).as_sets(self.world)

    def sizes(self, sets: Sets) -> Array:
        sizes = np.zeros(len(sets.axis), np.int64)
        for axis, rows in groups(sets.axis):
            sizes[rows] = self.axes[axis].sizes[sets.parent[rows]]
        return sizes

    def everything(self, sets: Sets) -> Items:
        offsets = offsets_of(self.sizes(sets))
        self.world.spend(int(offsets[-1]))
        return Items(self.members(sets[owners(offsets)], Terms.data(steps(offsets))), offsets)

    def members(self, sets: Sets, ranks: Terms) -> Value:
        parts = list(groups(sets.axis))
        values = [self.axes[a].member(self.world, Terms.data(sets.parent[r]), ranks[r]) for a, r in parts]
        order = stable_order(join([rows for _, rows in parts]))
        if not values:
            return self.axes[0].member(self.world, ranks, ranks)
        return values[0] if len(values) == 1 else concat(self.world, values).take(order)

    def find(self, sets: Sets, values: Value) -> tuple[Terms, Terms]:
        """The rank of each value in its set, and the truth of its being absent."""
        parts = [
            (rows, self.axes[axis].find(self.world, Terms.data(sets.parent[rows]), values.take(rows)))
            for axis, rows in groups(sets.axis)
        ]
        rank, missing = (Terms.assemble(len(values), [(r, found[i]) for r, found in parts]) for i in range(2))
        return rank, missing

    @cached_property
    def _leaders(self) -> Array:
        """For each list the first of its deal, once all links are known."""
        for numbers in self.world.implied_links:
            self.link(numbers, has_spare=True)
        return self._leader

    @cached_property
    def numbers(self) -> Array:
        """The lists in the order of their deals."""
        return stable_order(self._leaders)

    @cached_property
    def places(self) -> Array:
        """The inverse of `numbers`."""
        return stable_order(self.numbers)

    @cached_property
    def deals(self) -> Deals:
        leaders, counts = np.unique(self._leaders, return_counts=True)
        deals = Deals(0 * counts, self.sizes(self.dealt[leaders]), counts, self._has_spare[leaders] * 1)
        circuit = self.world.circuit
        self.world.spend(deals.tokens)
        for deal, size in enumerate(deals.tokens.tolist()):
            deals.first[deal] = len(circuit.sizes)
            if len(circuit.permutation(size)):
                circuit.positions(deals.first.item(deal))
        circuit.deals = deals
        return deals

    def deal_of(self, numbers: Array) -> Array:
        deals: Array = self.deals.deal_of[self.places[numbers]]
        return deals

    def fact(self, fact: Fact, at: Array) -> Terms:
        deals, circuit = self.deals, self.world.circuit
        if fact not in deals.facts:
            self.world.spend(deals.counts(fact))
            deals.facts[fact] = len(circuit.sizes)
            circuit.variables(deals.sizes(fact))
        return circuit.terms_of(np.minimum(deals.facts[fact] + at, len(circuit.sizes) - 1))

    def of_members(self, fact: Fact, numbers: Array, ranks: Terms) -> Terms:
        """A fact about some members of the lists' deals."""
        index = self.world.algebra.affine(ranks, shift=self.deals.member_offsets[self.deal_of(numbers)])
        every = self.fact(fact, np.arange(self.deals.member_offsets[-1]))
        return select_terms(self.world, every, index) if len(every) else zeros(len(numbers))

    def holds(self, numbers: Array, ranks: Terms) -> Terms:
        """The truth of each member being in its list."""
        deals, deal = self.deals, self.deal_of(numbers)
        if not ((deals.lists + deals.spare)[deal] > 1).any():
            return Terms.constant(1, len(numbers))
        seat = Terms.data(self.places[numbers] - deals.list_offsets[deal])
        return self.world.algebra.equal(self.of_members(Fact.OWNER, numbers, ranks), seat)

    def length(self, numbers: Array) -> Terms:
        deals, deal = self.deals, self.deal_of(numbers)
        is_fixed = ((deals.lists + deals.spare == 1) | (deals.members == 0))[deal]
        length = self.fact(Fact.LENGTH, self.places[numbers])
        return Terms.where(is_fixed, Terms.data(deals.members[deal]), length)

    def is_used(self, numbers: Array) -> Terms:
        return exceeds(self.world, self.length(numbers), zeros(len(numbers)))

    def end(self, fact: Fact, numbers: Array) -> Value:
        """The FIRST or LAST member of each list."""
        return self.members(self.dealt[numbers], self.fact(fact, self.places[numbers]))

    def spelled_out(self, paths: Paths) -> Lists:
        """Plain lists, which any operation can handle, with an item for every member that could be there."""
        if self.known is not None:
            return self.known.take(paths.numbers)
        if paths.pairs:
            return neighbours(self.world, replace(paths, pairs=None).plain, closed=paths.pairs == "cycle")
        if paths.before or paths.after:
            return self._padded(paths)
        numbers, which = np.unique(paths.numbers, return_inverse=True)
        sizes = self.deals.members[self.deal_of(numbers)]
        ranks = self.fact(Fact.ITEM, spans(self.deals.item_offsets[self.places[numbers]], sizes))
        items = self.members(self.dealt[numbers.repeat(sizes)], ranks)
        return Lists(Terms.data(offsets_of(sizes)[which]), self.length(numbers)[which], Pool(items))

    def _padded(self, paths: Paths) -> Lists:
        world, algebra, bare = self.world, self.world.algebra, Paths(self, paths.numbers)
        padding = len(paths.before) + len(paths.after)
        offsets = offsets_of(self.deals.members[self.deal_of(paths.numbers)] + padding)
        world.spend(int(offsets[-1]))
        rows, rank = owners(offsets), Terms.data(steps(offsets) - len(paths.before))
        items = nth(world, bare.plain.take(rows), rank)
        for at, value in enumerate(paths.after):
            there = algebra.equal(rank, algebra.affine(bare.count[rows], shift=at))
            items = select_values(world, there, value.take(rows), items)
        for at, value in enumerate(paths.before, -len(paths.before)):
            items = select_values(world, Terms.data(rank.const == at), value.take(rows), items)
        return Lists(Terms.data(offsets[:-1]), paths.count, Pool(items))

    def near_end(self, paths: Paths, index: Terms) -> Value | None:
        """`paths[index]`, if that is a list's first or last member or lies beyond."""
        world, numbers, length = self.world, paths.numbers, self.length(paths.numbers)
        if paths.pairs or not len(index):
            return None
        rank = index.const - len(paths.before)
        at = int(rank[0])
        if index.is_data and (rank == at).all() and -len(paths.before) <= at <= 0:
            if at:
                return paths.before[at]
            end = self.end(Fact.FIRST, numbers)
            return select_values(world, self.is_used(numbers), end, paths.after[0]) if paths.after else end
        rank = rank - length.const
        at = int(rank[0])
        from_end = (index.node == length.node) & (index.coef == length.coef) & (rank == at)
        if not (from_end.all() and -1 <= at < len(paths.after)):
            return None
        if at >= 0:
            return paths.after[at]
        end = self.end(Fact.LAST, numbers)
        return select_values(world, self.is_used(numbers), end, paths.before[-1]) if paths.before else end

    def at_cursor(self, paths: Paths, index: Terms) -> Value | None:
        """`paths[index]`, if the index is that of a loop along those lists, which is then in range."""
        for cursor in self.cursors if len(index) and not paths.pairs else ():
            turns = index.node - cursor.first_node
            if (turns >= 0).all() and (turns < len(cursor.numbers)).all() and (index.coef == 1).all():
                ahead = index.const - len(paths.before)
                for step, ranks in enumerate(cursor.ranks):
                    if (ahead == step).all() and (cursor.numbers[turns] == paths.numbers).all():
                        return self.members(self.dealt[paths.numbers], ranks[turns])
        return None
