"""A population that the threads breed together. Whenever they meet, its trips are dealt out anew."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lsm.backends.engine.legs import new_leg, progress
from lsm.backends.engine.team import Team
from lsm.backends.tours.breeding import STAGES, breed, enter, mate, new_breeding
from lsm.backends.tours.population import Trip, count_arcs, get, new_population, put, storage
from lsm.backends.tours.solo import Solo
from lsm.compiler.columns import Array

_MEETINGS = 50
_SHORTEST, _LONGEST = 3e5, 2.5e7  # work between meetings
_SEEDING = 0.5  # the most that it may take of the time
_SLOW_BIRTHS = 0.5  # for each mating
_FEWEST = 4  # trips for each thread
_BLEND_PATIENCE = 5


class Post(NamedTuple):
    trips: Array
    tally: Array  # its changes since the last meeting
    counts: Array  # of matings, births and differences
    seed: int


class Evolution:
    def __init__(self, solo: Solo, team: Team, trips: int) -> None:
        self.solo, self.team, costs = solo, team, solo.chains.costs
        shared = team.meet(storage(costs, trips) if team.index == 0 else None)[0] or storage(costs, trips)
        self.population = new_population(costs, shared)
        self.breeding = new_breeding(solo.chains, self.population)
        self.own = np.arange(team.index, trips, team.size)
        self.count = trips  # on all threads
        self._tally = self.population.tally.copy()

    def run(self, expected: float, allowed: float, mending: float) -> Iterator[None]:
        """Until no child is born. If that would take more than the time allowed, the worst trips leave."""
        solo, team, elder, began = self.solo, self.team, self.solo.best, self.team.now
        yield from self._seed(_SEEDING * allowed, mending)
        work, counts = min(max(expected / _MEETINGS, _SHORTEST), _LONGEST + 1000 * solo.size), self._meet()
        stage, first, spent = 0, 0.0, 0.0  # the time spent is for each trip
        while self.count >= 2 * team.size:
            self.breeding.trips[: len(self.own)], self.breeding.count = self.own, len(self.own)
            breed(self.breeding, new_leg(solo.worker, work))
            solo.offer(get(self.population, self._worst_first()[-1]))
            yield
            before = team.now
            matings, births, differences = counts = counts + self._meet()
            spent += (team.now - before) / self.count
            if matings < self.count:
                continue
            counts = 0 * counts
            if stage == len(STAGES) - 1 and not births:
                return
            if stage < len(STAGES) - 1 and births < _SLOW_BIRTHS * matings:
                stage += 1
                enter(self.breeding, stage)
                if self.breeding.more:
                    self._welcome(elder)
            # The square of the difference between two trips falls about evenly with time.
            variety = (differences / matings) ** 2
            first = max(first, variety)
            left = min(began + allowed - team.now, team.left)
            is_late = variety * spent * self.count > (first - variety) * left
            if is_late and team.now - began > allowed / 3 and not self.breeding.more:
                self._cull()

    def _seed(self, work: float, mending: float) -> Iterator[None]:
        leg = new_leg(self.solo.worker, work)
        for filled, number in enumerate(self.own.tolist()):
            if filled >= 2 and progress(leg, self.solo.search) >= 1:
                self.own = self.own[:filled]
                return
            self.solo.sow(mending)
            put(self.population, number, self.solo.trip())
            yield

    def _meet(self) -> Array:
        population, breeding, team = self.population, self.breeding, self.team
        counts = np.array([breeding.matings, breeding.births, breeding.differences])
        breeding.matings = breeding.births = breeding.differences = 0
        seed = int(self.solo.worker.rng.integers(2**62))
        posts = team.meet(Post(self.own, population.tally - self._tally, counts, seed))
        for post in posts:
            self._tally += post.tally
        population.tally[:] = self._tally
        trips = np.random.default_rng(posts[0].seed).permutation(np.concatenate([p.trips for p in posts]))
        self.own, self.count, breeding.turn = trips[team.index :: team.size], len(trips), 0
        share = np.arange(1, len(breeding.entropy)) / self.count
        breeding.entropy[1:] = -share * np.log(share)
        total: Array = np.sum([post.counts for post in posts], axis=0)
        return total

    def _worst_first(self) -> Array:
        return self.own[np.argsort(-self.population.length[self.own] - self.population.toll[self.own])]

    def _welcome(self, trip: Trip) -> None:
        """Let a trip from before join in, now that it can no longer crowd the others out."""
        worst = self._worst_first()[0]
        if trip.total < get(self.population, worst).total:
            count_arcs(self.population, worst, -1)
            put(self.population, worst, trip)

    def _cull(self) -> None:
        leaving = min(max(len(self.own) // 16, 1), max(len(self.own) - _FEWEST, 0))
        worst, self.own = np.split(self._worst_first(), [leaving])
        for number in worst:
            count_arcs(self.population, number, -1)


def blend(solo: Solo, other: Trip) -> None:
    """Bring into the solo's trip what is better in another."""
    costs = solo.chains.costs
    population = new_population(costs, storage(costs, 2))
    breeding = new_breeding(solo.chains, population)
    for number, trip in enumerate(sorted((solo.trip(), other), key=lambda trip: trip.total)):
        put(population, number, trip)
    enter(breeding, 1)
    failures = 0
    while failures < _BLEND_PATIENCE and solo.worker.running:
        failures = 0 if mate(breeding, 0, 1) else failures + 1
    solo.take(get(population, 0))
