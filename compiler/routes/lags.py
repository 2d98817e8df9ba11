"""Chains along lists: each member has a *start*, and the next starts at least a gap later.

A start may as well be a load on board. One that falls along the list, such as a charge, counts negated.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, chunks, distinct, filled, groups
from lsm.compiler.routes.picks import Limits, Picks
from lsm.compiler.routes.reading import Reading, members_of

NEVER = -1e15  # a gap or a release that cannot bind; the opposite is such a deadline
_MOST_CELLS = 100_000_000
_MOST_CHAINS = 4


@dataclass(frozen=True)
class Lags:
    """One chain. A start is its variable's value times its `direction`, or 0 if it is data.

    `gaps[kind[k]][a, b]` holds in list k, with members by their rank in its set. So do `release[k]` for the
    first member and `deadline[k]` for the last, where there are any.
    """

    # Masks of the atoms of H: those that its gaps say, and those that hold at all chains' earliest starts.
    covered: Array
    tight: Array
    # By member.
    start: Array  # a variable or -1
    direction: Array
    origin: Array  # the time on a common clock at which its start is 0
    low: Array
    high: Array

    alias: Array  # by variable: itself or, for a list's own copy of a start, the variable in `start`
    kind: Array  # by list, or -1 if it has no gaps
    gaps: list[Array] = field(default_factory=list)
    release: dict[int, Array] = field(default_factory=dict)
    deadline: dict[int, Array] = field(default_factory=dict)
    pinned: list[int] = field(default_factory=list)  # variables that releases take to be at their least

    @property
    def is_plain(self) -> bool:
        """Whether it is of inequalities between rising starts, one for each member."""
        has_copies = (self.alias != np.arange(len(self.alias))).any()
        return bool((self.direction > 0).all() and not has_copies)


def find_lags(reading: Reading) -> list[Lags]:
    """In each deal, the chain that reaches furthest comes first, as that is most likely one of times."""
    if Fact.NEXT not in reading.deals.facts or not len(reading.levels[0]) or not len(reading.deal_of):
        return []
    finder = _Finder(reading)
    finder.add_gaps()
    for lags in finder.chains:
        finder.add_ends(lags)
        lags.tight[:] &= finder.first_starts_wait(lags)

    def wholly(mask: Array) -> Array:
        return np.isin(np.arange(len(reading.levels[0])), finder.picks.parent[~mask], invert=True)

    kept = np.any([lags.covered | lags.tight for lags in finder.chains], axis=0)
    return [replace(lags, covered=wholly(lags.covered), tight=wholly(kept)) for lags in finder.chains]


class _Finder:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.deals, self.picks = reading, reading.deals, Picks(reading)
        self.role, self.subject = reading.role[self.picks.fact], reading.subject[self.picks.fact]
        self.chains: list[Lags] = []

    def add_gaps(self) -> None:
        reading, picks = self.reading, self.picks
        atoms = ((self.role == Fact.NEXT) & ((picks.place < 0) | (picks.member == self.subject))).nonzero()[0]
        atoms = atoms[reading.vanish_without_next(reading.outline.levels[0].terms[picks.parent[atoms]])]
        for deal, some in groups(reading.deal_of[self.subject[atoms]]):
            name, number = picks.chain[atoms[some]], 0
            names = distinct(name[name >= 0])
            names = names[np.argsort(-reading.outline.high[names], kind="stable")][:_MOST_CHAINS]
            # Constraints without a start, which bar some neighbours, go with the first chain if they fit.
            for wanted in names.tolist() or [-1]:
                own, bars = name == wanted, (name < 0) & (number == 0) & (wanted >= 0)
                is_added = bars.any() and self._add_deal(number, deal, atoms[some][own | bars])
                number += bool(is_added) or self._add_deal(number, deal, atoms[some][own])

    def _chain(self, number: int) -> Lags:
        if number == len(self.chains):
            members, (covered, tight) = len(self.reading.deal_of), np.zeros((2, len(self.role)), bool)
            start, kind = np.full(members, -1), np.full(len(self.deals.deal_of), -1)
            origin, low, high = np.zeros((3, members))
            self.chains.append(
                Lags(covered, tight, start, np.ones(members), origin, low, high, self.picks.alias[:-1], kind)
            )
        return self.chains[number]

    def _is_taken(self, variables: Array | int) -> bool:
        return any(np.isin(variables, lags.start[lags.start >= 0]).any() for lags in self.chains)

    def _add_deal(self, number: int, deal: int, atoms: Array) -> bool:
        """Returns whether the atoms make a chain. Lists whose own atoms are the same share a table."""
        deals, place, outline = self.deals, self.picks.place[atoms], self.reading.outline
        places = np.arange(deals.list_offsets[deal], deals.list_offsets[deal + 1])
        signatures, size = np.zeros(len(places), np.uint64), int(deals.members[deal])
        np.add.at(signatures, place[place >= 0] - places[0], self.picks.signature[atoms[place >= 0]])
        _, leaders, kind = np.unique(signatures, return_index=True, return_inverse=True)
        if len(leaders) * size**2 > _MOST_CELLS:
            return False
        samples = [atoms[(place < 0) | (place == leader)] for leader in places[leaders]]
        by_kind = [self._limits(some, size) for some in samples]
        every = [limits for some in by_kind for limits in some]
        if sum(len(limits.atoms) for limits in every) < sum(map(len, samples)):
            return False
        timed = [limits for limits in every if limits.sign]
        starts, direction = timed[0].starts if timed else np.full(size, -1), _direction(timed)
        variables = starts[starts >= 0]
        if len(distinct(variables)) < len(variables) or self._is_taken(variables):
            return False
        if not all(self._is_gap(limits.facing(-direction), deal, starts, direction) for limits in every):
            return False

        lags, members = self._chain(number), members_of(deals, deal)
        ends = np.where(starts >= 0, [outline.low[starts], outline.high[starts]], 0)
        lags.low[members], lags.high[members] = np.sort(direction * ends, axis=0)
        lags.start[members], lags.direction[members] = starts, direction
        lags.origin[members] = direction * timed[0].origins if timed else 0
        lags.kind[places], is_tight = len(lags.gaps) + kind, True
        for sample, some in zip(samples, by_kind, strict=True):
            is_tight &= self._take_ready_times(
                lags.low[members], lags.high[members], sample[self.picks.may_wait[sample]], direction
            )
            table, never_waits = self._table(lags, deal, [limits.facing(-direction) for limits in some])
            lags.gaps.append(table)
            is_tight &= never_waits
        is_equation = self.picks.is_equation[atoms]
        lags.covered[atoms], lags.tight[atoms] = ~is_equation, is_equation & is_tight
        return True

    @cached_property
    def _waiting_picks(self) -> Picks:
        return Picks(self.reading, waiting=True)

    def _take_ready_times(self, low: Array, high: Array, atoms: Array, direction: int) -> bool:
        """Raise the least starts to what equations wait for. Returns whether they wait for just those."""
        ready = self._limits(atoms, len(low), self._waiting_picks) if len(atoms) else []
        times = [limits.facing(-direction).data for limits in ready if (limits.own < 0).all()]
        for data in times:
            np.clip(np.ceil(data.min(axis=0)), low, high, out=low)
        return sum(map(len, times)) == len(atoms) and all((data == low).all() for data in times)

    def _limits(self, atoms: Array, size: int, picks: Picks | None = None) -> list[Limits]:
        parts = chunks(filled(size, len(atoms)))
        return [limits for part in parts for limits in (picks or self.picks).limits(atoms[part], size)]

    def _tails(self, limits: Limits, deal: int) -> Array:
        tails: Array = self.subject[limits.atoms] - self.deals.member_offsets[deal]
        return tails

    def _is_gap(self, limits: Limits, deal: int, starts: Array, direction: int) -> bool:
        if not limits.sign:
            return bool((limits.own < 0).all())
        is_own = np.array_equal(limits.own, starts[self._tails(limits, deal)])
        return limits.sign == -direction and is_own and np.array_equal(limits.starts, starts)

    def _table(self, lags: Lags, deal: int, some: list[Limits]) -> tuple[Array, bool]:
        """Also whether no earliest start comes later than an equation has it."""
        low, high = (ends[members_of(self.deals, deal)] for ends in (lags.low, lags.high))
        table, never_waits = np.full((len(low), len(low)), NEVER), True
        for limits in some:
            tails = self._tails(limits, deal)
            # With no start in it, a constraint bars the pair, and that is a gap too long to keep.
            barred = np.where(limits.data > 0, high - low[tails, None] + 1, NEVER)
            np.maximum.at(table, tails, np.ceil(limits.data) if limits.sign else barred)
        for limits in (limits for limits in some if limits.is_equation):
            tails, exact = self._tails(limits, deal), limits.data
            waited = np.where(self.picks.may_wait[limits.atoms, None], NEVER, low - low[tails, None])
            earliest = np.maximum(table[tails], waited)
            never_waits &= bool(((earliest == exact) | (tails[:, None] == np.arange(len(low)))).all())
        return table, never_waits

    def first_starts_wait(self, lags: Lags) -> bool:
        """Whether no list's first member may start before `low`, which ready times have raised."""
        outline = self.reading.outline
        own = lags.direction * np.where(lags.direction > 0, outline.low[lags.start], outline.high[lags.start])
        is_raised = (lags.low > own) & (lags.start >= 0)
        for place, deal in enumerate(self.deals.deal_of.tolist() if is_raised.any() else ()):
            members = members_of(self.deals, deal)
            if (is_raised[members] & (lags.release.get(place, NEVER) < lags.low[members])).any():
                return False
        return True

    def add_ends(self, lags: Lags) -> None:
        reading, picks = self.reading, self.picks
        is_end = np.isin(self.role, (Fact.FIRST, Fact.LAST)) & (picks.place < 0)
        atoms = (is_end & np.isin(picks.chain, lags.start[lags.start >= 0])).nonzero()[0]
        atoms = atoms[reading.when_empty(reading.outline.levels[0].terms[picks.parent[atoms]]) == 0]
        for deal, some in groups(self.deals.deal_of[self.subject[atoms]]):
            members = members_of(self.deals, deal)
            starts, direction = lags.start[members], int(lags.direction[members][0])
            for limits in self._limits(atoms[some], len(starts)):
                if np.array_equal(limits.starts, starts):
                    self._add_ends(lags, limits.facing(-direction), direction, lags.low[members])

    def _add_ends(self, lags: Lags, limits: Limits, direction: int, low: Array) -> None:
        for atom, own, data in zip(limits.atoms, limits.own, limits.data, strict=True):
            place, is_release = int(self.subject[atom]), limits.sign == -direction
            may_pin = direction > 0 and not limits.is_equation and not self._is_taken(own)
            if is_release and self.role[atom] == Fact.FIRST and (own < 0 or may_pin):
                ready = np.ceil(data + (self.reading.outline.low[own] if own >= 0 else 0))
                lags.release[place] = np.maximum(lags.release.get(place, NEVER), ready)
                lags.pinned.extend([own] if own >= 0 else [])
                lags.covered[atom] = not limits.is_equation
                lags.tight[atom] = limits.is_equation and (np.maximum(lags.release[place], low) == data).all()
            elif not is_release and self.role[atom] == Fact.LAST and own < 0:
                lags.deadline[place] = np.minimum(lags.deadline.get(place, -NEVER), -np.ceil(data))
                lags.covered[atom] = True


def _direction(timed: list[Limits]) -> int:
    """That of the first inequality or else, as equations hold both ways, the way they go on average."""
    for limits in timed:
        if not limits.is_equation:
            return -limits.sign
    return 1 if sum(limits.facing(-1).data.sum() for limits in timed) >= 0 else -1
