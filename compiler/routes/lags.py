"""Precedences along lists: each member has a start, and the next starts at least a gap later."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, chunks, distinct, filled, groups
from lsm.compiler.routes.picks import Limits, Picks
from lsm.compiler.routes.reading import Reading, members_of

NEVER = -1e15  # a gap or a release that cannot bind; the opposite is such a deadline
_MOST_CELLS = 100_000_000


@dataclass(frozen=True)
class Lags:
    """Starts are counted as their variables' values. A member whose start is data counts as starting at 0.

    `gaps[kind[k]][a, b]` holds in list k, with members by their rank in its set. So do `release[k]` for the
    first member and `deadline[k]` for the last, where there are any.
    """

    covered: Array  # a mask of the atoms of H
    start: Array  # by member, a variable or -1
    origin: Array  # by member, the time on a common clock at which its variable is 0
    kind: Array  # by list, or -1 if it has no gaps
    gaps: list[Array]
    release: dict[int, Array]
    deadline: dict[int, Array]
    pinned: Array  # variables that releases take to be at their least, such as the start at a depot


def find_lags(reading: Reading) -> Lags | None:
    if Fact.NEXT not in reading.deals.facts or not len(reading.levels[0]) or not len(reading.deal_of):
        return None
    finder = _Finder(reading)
    finder.add_gaps()
    if not finder.covered.any():
        return None
    finder.add_ends()
    starts, pinned = (finder.start, finder.origin), distinct(np.array(finder.pinned, np.int64))
    return Lags(finder.covered, *starts, finder.kind, finder.gaps, finder.release, finder.deadline, pinned)


class _Finder:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.deals, self.picks = reading, reading.deals, Picks(reading)
        self.role, self.subject = reading.role[self.picks.fact], reading.subject[self.picks.fact]
        self.covered = np.zeros(len(self.role), bool)
        self.start, self.origin = np.full(len(reading.deal_of), -1), np.zeros(len(reading.deal_of))
        self.kind, self.gaps = np.full(len(self.deals.deal_of), -1), list[Array]()
        self.release, self.deadline, self.pinned = dict[int, Array](), dict[int, Array](), list[int]()

    def add_gaps(self) -> None:
        reading, picks = self.reading, self.picks
        atoms = ((self.role == Fact.NEXT) & ((picks.place < 0) | (picks.member == self.subject))).nonzero()[0]
        atoms = atoms[reading.vanish_without_next(reading.outline.levels[0].terms[atoms])]
        for deal, some in groups(reading.deal_of[self.subject[atoms]]):
            self._add_deal(deal, atoms[some])

    def _add_deal(self, deal: int, atoms: Array) -> None:
        """Lists whose own atoms are the same share a table."""
        deals, place = self.deals, self.picks.place[atoms]
        places = np.arange(deals.list_offsets[deal], deals.list_offsets[deal + 1])
        signatures, size = np.zeros(len(places), np.uint64), int(deals.members[deal])
        np.add.at(signatures, place[place >= 0] - places[0], self.picks.signature[atoms[place >= 0]])
        _, leaders, kind = np.unique(signatures, return_index=True, return_inverse=True)
        if len(leaders) * size**2 > _MOST_CELLS:
            return
        samples = [atoms[(place < 0) | (place == leader)] for leader in places[leaders]]
        by_kind = [self._limits(some, size) for some in samples]
        every = [limits for some in by_kind for limits in some]
        if sum(len(limits.atoms) for limits in every) < sum(map(len, samples)):
            return
        timed = next((limits for limits in every if limits.sign), None)
        starts = timed.starts if timed else np.full(size, -1)
        taken = np.concatenate([starts[starts >= 0], self.start[self.start >= 0]])
        if len(distinct(taken)) < len(taken) or not all(
            self._is_gap(limits, deal, starts) for limits in every
        ):
            return
        self.start[members_of(deals, deal)] = starts
        self.origin[members_of(deals, deal)] = timed.origins if timed else 0
        self.kind[places], self.covered[atoms] = len(self.gaps) + kind, True
        self.gaps += [self._table(some, deal, starts) for some in by_kind]

    def _limits(self, atoms: Array, size: int) -> list[Limits]:
        parts = chunks(filled(size, len(atoms)))
        return [limits for part in parts for limits in self.picks.limits(atoms[part], size)]

    def _tails(self, limits: Limits, deal: int) -> Array:
        tails: Array = self.subject[limits.atoms] - self.deals.member_offsets[deal]
        return tails

    def _is_gap(self, limits: Limits, deal: int, starts: Array) -> bool:
        if not limits.sign:
            return bool((limits.own < 0).all())
        is_own = np.array_equal(limits.own, starts[self._tails(limits, deal)])
        return limits.sign < 0 and is_own and np.array_equal(limits.starts, starts)

    def _table(self, some: list[Limits], deal: int, starts: Array) -> Array:
        outline, table = self.reading.outline, np.full((len(starts), len(starts)), NEVER)
        low, high = (np.where(starts >= 0, ends[starts], 0) for ends in (outline.low, outline.high))
        for limits in some:
            tails = self._tails(limits, deal)
            # With no start in it, a constraint bars the pair, and that is a gap too long to keep.
            barred = np.where(limits.data > 0, high - low[tails, None] + 1, NEVER)
            np.maximum.at(table, tails, np.ceil(limits.data) if limits.sign else barred)
        return table

    def add_ends(self) -> None:
        reading, picks = self.reading, self.picks
        atoms = (np.isin(self.role, (Fact.FIRST, Fact.LAST)) & picks.has_start & (picks.place < 0)).nonzero()[
            0
        ]
        atoms = atoms[reading.when_empty(reading.outline.levels[0].terms[atoms]) == 0]
        for deal, some in groups(self.deals.deal_of[self.subject[atoms]]):
            starts = self.start[members_of(self.deals, deal)]
            for limits in self._limits(atoms[some], len(starts)):
                if np.array_equal(limits.starts, starts):
                    for atom, own, data in zip(limits.atoms, limits.own, limits.data, strict=True):
                        self._add_end(atom, own, data, limits.sign)

    def _add_end(self, atom: int, own: int, data: Array, sign: int) -> None:
        place = int(self.subject[atom])
        if sign < 0 and self.role[atom] == Fact.FIRST and (own < 0 or own not in self.start):
            ready = np.ceil(data + (self.reading.outline.low[own] if own >= 0 else 0))
            self.release[place], self.covered[atom] = np.maximum(self.release.get(place, NEVER), ready), True
            self.pinned += [own] if own >= 0 else []
        elif sign > 0 and self.role[atom] == Fact.LAST and own < 0:
            self.deadline[place] = np.minimum(self.deadline.get(place, -NEVER), -np.ceil(data))
            self.covered[atom] = True
