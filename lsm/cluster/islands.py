"""The islands of a run as the client knows them: which to start, what to tell them, and what time it is.

Under a limit on steps the run must be repeatable. Its islands are then fixed at the start and do not trade,
and one that is lost is run again on another worker.
"""

from time import perf_counter

import numpy as np

from lsm.backends.engine.run import Limits
from lsm.cluster.finds import Finds
from lsm.cluster.island import News
from lsm.cluster.link import Envoy, Link
from lsm.settings import MAX_THREADS

# In seconds.
_FIRST_ROUND, _LAST_ROUND, _ROUND_AN_ISLAND = 0.1, 0.5, 0.01
_OVERDUE = 0.5  # past its round, a report no longer tells the time
_MOURNING = 1.0  # for the scheduler to learn of a worker's death
_FAREWELL = 1.0  # for the islands to hand in their last states
_SILENCE = 60.0  # after which an island is given up

_ROUND_SHARE = 0.04  # of the run so far
_ATTEMPTS = 3  # for each worker, where islands keep dying and the run gets no further


class Islands:
    """Without `threads`, each has as many as its worker."""

    def __init__(self, link: Link, finds: Finds, limits: Limits, threads: int | None) -> None:
        self._link, self._finds, self._seed, self._threads = link, finds, limits.seed, threads
        self.are_fixed = limits.steps is not None
        self.envoys: list[Envoy] = []
        self._told: dict[Envoy, object] = {}
        self._last_step: int | None = None
        self._most_workers = 0

    @property
    def seeds(self) -> list[int]:
        """One for each island, in the order in which they were first started."""
        return list(dict.fromkeys(envoy.seed for envoy in self.envoys if not envoy.refusal))

    @property
    def finished_at(self) -> int | None:
        steps = (envoy.ending.finished_at for envoy in self.envoys if envoy.ending)
        return min((step for step in steps if step is not None), default=None)

    @property
    def failure(self) -> BaseException | None:
        return next((envoy.failure for envoy in self.envoys if envoy.failure), None)

    @property
    def are_done(self) -> bool:
        envoys = self.envoys
        if not any(envoy.ending for envoy in envoys):
            return False
        if self.are_fixed:
            return not (any(envoy.is_active for envoy in envoys) or self._orphans())
        return self.finished_at is not None or not any(e.is_active and e.report.seconds for e in envoys)

    @property
    def are_refused(self) -> bool:
        refused = {envoy.worker for envoy in self.envoys if envoy.refusal}
        return bool(refused) and refused >= self._link.workers.keys()

    @property
    def keep_dying(self) -> bool:
        is_stuck = self.are_fixed or not self._finds.best
        return is_stuck and sum(e.is_lost for e in self.envoys) >= _ATTEMPTS * max(self._most_workers, 1)

    def clock(self, overdue: float = 0.0) -> float:
        """That of the foremost island. It stands while all compile, but not if they fall silent."""
        now, seconds = perf_counter(), 0.0
        for envoy in self.envoys:
            age, report = now - envoy.heard, envoy.report
            seconds = max(seconds, report.seconds + age * (age > overdue and not report.is_compiling))
        return seconds

    def review(self) -> None:
        now = perf_counter()
        for envoy in self.envoys:
            is_silent = envoy.has_begun and now - envoy.heard > _SILENCE
            if envoy.is_active and (is_silent or envoy.worker not in self._link.workers):
                envoy.is_lost = True
        if self.finished_at is not None:  # the others complete that step, in which one of them may finish too
            self._last_step = self.finished_at + 1

    def settle(self) -> None:
        """Start an island on each worker that is free, if there is one to start."""
        link, workers = self._link, self._link.workers
        self._most_workers = max(self._most_workers, len(workers))
        is_open = not (self.are_fixed and self.envoys)
        taken = {
            e.worker
            for e in self.envoys
            if e.is_active or e.refusal or (is_open if e.ending else link.heard < e.heard + _MOURNING)
        }
        for worker in sorted(workers.keys() - taken, key=lambda worker: (-workers[worker], worker)):
            if is_open:
                seed, threads = self._new_seed(), self._threads or min(workers[worker], MAX_THREADS)
            elif orphans := self._orphans():
                seed, threads = orphans[0].seed, orphans[0].threads
            else:
                return
            self.envoys.append(Envoy(link, worker, seed, threads, self._news, self._round_seconds))

    def recall(self) -> None:
        """Stop them all, and wait a little for those that still answer."""
        self._last_step, began, link = 0, perf_counter(), self._link
        overdue = _OVERDUE + self._round_seconds()
        awaited = [envoy for envoy in self.envoys if began - envoy.heard < overdue]
        for envoy in self.envoys:
            envoy.hurry()
        while link.is_up and perf_counter() - began < _FAREWELL:
            if not any(e.is_active and (e.heard < began or not e.report.is_compiling) for e in awaited):
                return
            link.wait(0.005)

    def _new_seed(self) -> int:
        """The first island runs as the search would without a cluster."""
        number = len(self.envoys)
        return int(np.random.default_rng([self._seed, number]).integers(2**63)) if number else self._seed

    def _orphans(self) -> list[Envoy]:
        cared_for = {envoy.seed for envoy in self.envoys if not envoy.is_lost}
        return [envoy for envoy in self.envoys if envoy.seed not in cared_for]

    def _round_seconds(self) -> float:
        by_age = min(_ROUND_SHARE * self.clock(), _LAST_ROUND)
        return max(_FIRST_ROUND, by_age, _ROUND_AN_ISLAND * self._most_workers)

    def _news(self, envoy: Envoy) -> News:
        best = self._finds.best
        is_news = self._finds.finder is not envoy and self._told.get(envoy) is not best and not self.are_fixed
        if envoy.has_begun:  # until then, it may not have been there to hear
            self._told[envoy] = best
        seconds = self.clock(overdue=_OVERDUE + self._round_seconds())
        return News(seconds, 0 if envoy.is_lost else self._last_step, best if is_news else None)
