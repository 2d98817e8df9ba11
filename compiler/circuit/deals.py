"""List variables in a circuit.

A *deal* shares one set out among some lists. It is a permutation of the members and of *separators*, the
tokens from `members` on. Separator s opens list s, and whatever stands before all separators is the last list
or, if members may be left *spare*, in none. So any shuffle keeps each member in at most one list.

A model never reads the permutation, only *facts* and *totals*: variables whose values follow from it.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property

import numpy as np

from lsm.compiler.columns import Array, join, offsets_of, owners, spans, stable_order


class Fact(IntEnum):
    # One for each member. A spare one has `lists` for an owner, rank 0, and no next.
    OWNER = 0
    RANK = auto()
    GOES_ON = auto()  # whether another member follows
    NEXT = auto()  # that member, or else itself
    # One for each list. What an empty list lacks is 0.
    LENGTH = auto()
    FIRST = auto()
    LAST = auto()
    ITEM = auto()  # one for each list and rank


@dataclass(frozen=True, eq=False)
class Totals:
    """Sums along lists, of one term each: `node`, for each member or for each two neighbours.

    The nodes depend on nothing but the variables `probe` and `probe + 1`, which stand for those members.
    Sum i is `unit[i] * (value + least[i])`, where `value` is that of variable `first + i`.
    """

    first: int
    lists: Array
    node: Array
    probe: int
    of_pairs: bool
    unit: Array
    least: Array


@dataclass(eq=False)
class Deals:
    """All the deals of a model. Their members are numbered through, and so are their lists."""

    first: Array  # the first variable of each permutation
    members: Array
    lists: Array
    spare: Array
    facts: dict[Fact, int] = field(default_factory=dict)  # the first variable of each that is in use
    totals: list[Totals] = field(default_factory=list)

    @cached_property
    def member_offsets(self) -> Array:
        return offsets_of(self.members)

    @cached_property
    def list_offsets(self) -> Array:
        return offsets_of(self.lists)

    @cached_property
    def deal_of(self) -> Array:
        """By list."""
        return owners(self.list_offsets)

    @cached_property
    def item_offsets(self) -> Array:
        """By list."""
        return offsets_of(self.members[self.deal_of])

    @property
    def tokens(self) -> Array:
        counts: Array = self.members + self.lists + self.spare - 1
        return counts

    def sizes(self, fact: Fact) -> Array:
        """How many values each variable of a fact has."""
        size = {Fact.OWNER: self.lists + self.spare, Fact.GOES_ON: 0 * self.lists + 2}.get(fact, self.members)
        return np.repeat(np.maximum(size + (fact is Fact.LENGTH), 1), self.counts(fact))

    def counts(self, fact: Fact) -> Array:
        """How many variables of a fact each deal has."""
        if fact is Fact.ITEM:
            return np.asarray(self.lists * self.members)
        return self.members if fact < Fact.LENGTH else self.lists

    def variables(self, fact: Fact) -> Array:
        """None at all if the fact is not in use."""
        first = self.facts.get(fact, 0)
        variables: Array = first + np.arange(self.counts(fact).sum() * (fact in self.facts))
        return variables

    @property
    def derived(self) -> Array:
        """The variables of all facts and totals."""
        sums = [totals.first + np.arange(len(totals.lists)) for totals in self.totals]
        return join([*map(self.variables, self.facts), *sums])

    def subjects(self) -> tuple[Array, Array]:
        """What each derived variable is about: a member or else -1, and a list or else -1."""
        members, lists = np.arange(self.member_offsets[-1]), np.arange(self.list_offsets[-1])
        about = {fact: members if fact < Fact.LENGTH else ~lists for fact in self.facts}
        if Fact.ITEM in about:
            about[Fact.ITEM] = ~owners(self.item_offsets)
        subject = join([*about.values(), *(~totals.lists for totals in self.totals)])
        return np.maximum(subject, -1), np.maximum(~subject, -1)

    def read(self, assignment: Array) -> tuple[Array, Array]:
        """The list and the member of each item, in order."""
        token, deal = assignment[spans(self.first, self.tokens)], owners(offsets_of(self.tokens))
        separator = token - self.members[deal]
        opened = np.maximum.accumulate(np.where(separator >= 0, np.arange(len(token)), -1))
        is_leading = (opened < 0) | (deal[opened] != deal)
        seat = np.where(is_leading, (self.lists + self.spare - 1)[deal], separator[opened])
        kept = (separator < 0) & (seat < self.lists[deal])
        lists = (self.list_offsets[deal] + seat)[kept]
        order = stable_order(lists)
        return lists[order], token[kept][order]

    def write(self, assignment: Array, lists: Array, members: Array) -> None:
        """Arrange the permutations after some items, as far as that keeps each member in one place."""
        numbers, at = np.unique(self.member_offsets[self.deal_of[lists]] + members, return_index=True)
        offsets = offsets_of(self.tokens)
        token, deal = spans(0 * self.tokens, self.tokens), owners(offsets)
        seat, rank = token - self.members[deal], np.full(len(token), -1)
        is_member = (seat < 0).nonzero()[0]
        seat[is_member], rank[is_member] = -1, len(lists)
        seat[is_member[numbers]] = lists[at] - self.list_offsets[self.deal_of[lists[at]]]
        rank[is_member[numbers]] = at
        seat[seat == (self.lists + self.spare - 1)[deal]] = -1
        assignment[spans(self.first, self.tokens)] = token[np.lexsort((rank, seat, deal))]
