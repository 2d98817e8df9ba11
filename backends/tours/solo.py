"""One thread's trip, the best that it has seen, and what it can do to them."""

import numpy as np

from lsm.backends.engine.legs import new_leg
from lsm.backends.engine.reports import Reporter, is_due, report
from lsm.backends.engine.worker import Worker
from lsm.backends.tours.chains import measure
from lsm.backends.tours.descent import descend, new_chains
from lsm.backends.tours.greedy import build, new_greedy
from lsm.backends.tours.judge import as_members, as_order, assess, new_judge
from lsm.backends.tours.kicks import iterate, new_kicks
from lsm.backends.tours.population import Trip
from lsm.backends.tours.ring import new_ring, write_out
from lsm.compiler.tours import Positions, Tour

_NOISE = 0.85


class Solo:
    def __init__(self, worker: Worker, tour: Tour) -> None:
        self.worker, self.tour, self.search = worker, tour, worker.search
        costs, near = tour.folded.costs.fresh(), tour.candidates
        self.size, self.ring, self.judge = costs.size, new_ring(costs.size), new_judge(worker, tour)
        self.chains = new_chains(costs, near=near, ring=self.ring, judge=self.judge, search=self.search)
        self.chains.least_gain = 1e-12 * np.abs(near.cost).max()
        self._is_permutation = isinstance(tour.spelling, Positions)
        self.kicks = new_kicks(self.chains)
        self.greedy = new_greedy(self.chains)
        self.best = self._start = self._reported = self._take_values()
        self._reporter = Reporter(search=self.search, overhead=20_000 + 15 * self.size)

    def trip(self) -> Trip:
        write_out(self.ring)
        return Trip(self.ring.order.copy(), self.judge.anchor, self.chains.length, self.chains.toll)

    def take(self, trip: Trip) -> None:
        self.ring.order[:], self.judge.anchor = trip.order, trip.anchor
        measure(self.chains)

    def begin(self) -> None:
        """Improve a greedy trip and, if there is one, the user's start. The better one is kept."""
        self._build(0.0)
        self.offer(self.trip())
        self.report()
        self._descend()
        self.offer(self.trip())
        if self.worker.run.start is not None:
            self.resume(self._start)
            self.take(self.best)

    def resume(self, trip: Trip) -> None:
        """Go on from a trip that may be far from any local optimum."""
        self.take(trip)
        self._descend(careful=True)
        self.offer(self.trip())

    def sow(self, mending: float) -> None:
        """Make a good trip that is unlike the others, spending at most so much work on its faults."""
        self._build(_NOISE)
        self._descend()
        if self.count_faults():
            self.iterate(mending)

    def iterate(self, work: float) -> None:
        """Kick the trip. Mending its last fault ends that early, with a descent to clear up."""
        is_mending = self.count_faults() > 0
        iterate(self.kicks, new_leg(self.worker, work), is_mending)
        if is_mending and not self.count_faults():
            self._descend(careful=True)

    def count_faults(self) -> int:
        """Of the ring's trip, whose toll this brings up to date."""
        if self.judge.assess:
            assess(self.judge, self.ring)
            self.chains.toll = self.judge.toll
        return self.judge.faults

    def consider_values(self) -> None:
        """Another thread may have left a better trip in the worker's values."""
        present, values = self.trip(), self._take_values()
        self.offer(values)
        self.take(values if self.best is values else present)
        self._reported = values

    def offer(self, trip: Trip) -> None:
        if trip.length - self.best.length + (trip.toll - self.best.toll) < -self.chains.least_gain:
            self.best = trip

    def report(self, at_once: bool = False) -> None:
        """Show the best trip to the whole model, if it is new. The ring keeps its trip."""
        search, judge = self.search, self.judge
        if self.best is self._reported or not (at_once or is_due(self._reporter)):
            return
        self._reported, values = self.best, search.value.copy()
        present = self.trip() if judge.assess else None
        judge.anchor = self.best.anchor
        if present:
            self.take(self.best)
        self.tour.spelling.write(values, as_members(judge, self.best.order))
        report(self._reporter, self.worker, values if self._is_permutation else self.worker.fitted(values))
        if present:
            self.take(present)

    def _take_values(self) -> Trip:
        self.ring.order[:] = as_order(self.judge, self.tour.spelling.read(self.search.value), self.size)
        measure(self.chains)
        return self.trip()

    def _build(self, noise: float) -> None:
        build(self.greedy, noise)
        measure(self.chains)

    def _descend(self, careful: bool = False) -> None:
        chains = self.chains
        chains.careful = careful and self.judge.assess != 0
        chains.queue[:] = np.roll(np.arange(self.size), self.worker.rng.integers(self.size))
        chains.queued[:], chains.front, chains.waiting = 1, 0, self.size
        descend(chains, 0)
        self.count_faults()
