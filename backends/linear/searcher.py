"""One thread's search of a program, and its trade with the whole model."""

from functools import cached_property

import numpy as np

from lsm.backends.engine.legs import left, new_leg
from lsm.backends.engine.worker import ENDLESS, Worker
from lsm.backends.linear.improving import improve, new_improver
from lsm.backends.linear.prices import Relaxed
from lsm.backends.parts.metropolis import Walk, metropolis, new_walk
from lsm.backends.parts.repertoire import repertoire
from lsm.compiler.columns import Array, sum_rows
from lsm.compiler.linear.program import Linearised

_DIVE_SHARE = 0.6  # of a fresh start
_STRICTNESS = 1e6


class Searcher:
    def __init__(self, worker: Worker, linearised: Linearised, relaxed: Relaxed) -> None:
        self.worker, self.linearised, self.relaxed = worker, linearised, relaxed
        self.improver = new_improver(linearised.program, relaxed)
        self._between_reports = 5_000_000 + 200 * len(linearised.program.rows.index)
        self._keep()

    def start_afresh(self, work: float) -> None:
        """Search from the rounded relaxation. The worker stays where it is unless that does better."""
        program, point = self.linearised.program, self.relaxed.point
        self._keep()
        rounded = np.where(program.is_integer, point.round(), point)
        self._place(np.where(program.is_held, self.linearised.to_columns(self._assignment), rounded))
        self.improver.dive = _DIVE_SHARE * work
        improve(self.improver, self.worker.search, new_leg(self.worker, work), ENDLESS)
        self._offer(self._searched())

    def search(self, work: float) -> None:
        worker, improver, leg = self.worker, self.improver, new_leg(self.worker, work)
        # Taking another thread's state would skew the race, but in the last leg that is over.
        trades = worker.run.limits.steps is None and work > left(worker) / 2
        self._keep()
        self._place(self.linearised.to_columns(self._assignment))
        while improve(improver, worker.search, leg, worker.search.work + self._between_reports):
            former, leader = self._values, worker.run.leader().search
            if improver.is_news:
                self._offer(self._searched())
            elif self.linearised.is_partial:
                self._offer(self._descended())
            if trades and leader.best_cost.tolist() < self._cost:
                self._offer(worker.fitted(leader.best.copy()))
            if improver.is_news or self._values is not former:
                self._place(self.linearised.to_columns(self._assignment))
        if improver.is_news:
            self._offer(self._searched())

    def _searched(self) -> Array:
        problem = self.worker.problem
        assignment = self.linearised.to_model(self.improver.part.point, self._assignment)
        return self.worker.fitted(problem.translation.from_model(assignment, len(problem.sizes)))

    def _descended(self) -> Array:
        """The general moves are all that can change the held variables."""
        search, penalty = self.worker.search, self.worker.search.scale[0]
        search.scale[0], until = _STRICTNESS * penalty, search.work + self._between_reports // 2
        while self.worker.running and search.work < until:
            metropolis(self._walk, search, 2000)
        search.scale[0] = penalty
        return search.value.copy()

    @cached_property
    def _walk(self) -> Walk:
        return new_walk(repertoire(self.worker))

    def _offer(self, values: Array) -> None:
        """The whole model has the last word, on rounding and on the objectives after the first."""
        self.worker.load(values)
        if self.worker.search.cost.tolist() <= self._cost:
            self._keep()
        else:
            self.worker.load(self._values)

    def _keep(self) -> None:
        search = self.worker.search
        self._values, self._cost = search.value.copy(), search.cost.tolist()
        self._assignment = self.worker.problem.translation.to_model(self._values)

    def _place(self, point: Array) -> None:
        part, program = self.improver.part, self.linearised.program
        part.point[:], self.improver.is_news = point, 0
        part.slack[:] = program.limit - sum_rows(
            program.rows.coef * point[program.rows.index], program.rows.start
        )
