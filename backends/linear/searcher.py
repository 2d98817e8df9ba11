"""One thread's search of a program, and its trade with the whole model."""

from functools import cached_property

import numpy as np

from lsm.backends.engine.legs import left, new_leg
from lsm.backends.engine.worker import ENDLESS, Worker
from lsm.backends.linear.improving import improve, new_improver
from lsm.backends.linear.neighbourhoods import guide
from lsm.backends.linear.relaxation import Relaxation
from lsm.backends.parts.metropolis import Walk, metropolis, new_walk
from lsm.backends.parts.repertoire import repertoire
from lsm.compiler.columns import Array, sum_rows
from lsm.compiler.linear.program import Linearised

_DIVE_SHARE = 0.6  # of a fresh start
_SEARCH_TO_GUIDANCE = 13  # once the search has had this many times the relaxation's last work, that doubles
_STRICTNESS = 1e6


class Searcher:
    """The worker always holds the best state of this search, as the whole model sees it."""

    def __init__(self, worker: Worker, linearised: Linearised) -> None:
        self.worker, self.linearised, entries = worker, linearised, len(linearised.program.rows.index)
        self.improver, self.relaxation = new_improver(linearised.program), Relaxation(linearised.program)
        definitions = worker.problem.translation.circuit
        depth = int(definitions.level.max()) if definitions else 0
        self._between_reports, self._searched = 5_000_000 + 200 * entries + 150_000 * depth, 0
        self._values: Array = np.empty(0, np.int64)
        self._relax(max(10_000_000, 600 * entries))

    def start_afresh(self, work: float) -> None:
        """Search from the rounded relaxation. The worker stays where it is unless that does better."""
        improver, program, point = self.improver, self.linearised.program, self.relaxation.point
        self._keep()
        rounded = np.where(program.is_integer, point.round(), point)
        self._place(np.where(program.is_held, self.linearised.to_columns(self._assignment), rounded))
        stall, improver.dive = improver.stall, _DIVE_SHARE * work
        improve(improver, self.worker.search, new_leg(self.worker, work), ENDLESS)
        self._report()
        improver.stall = stall

    def search(self, work: float) -> None:
        worker, improver, leg = self.worker, self.improver, new_leg(self.worker, work)
        # Taking another thread's state would skew the race, but in the last leg that is over.
        trades = worker.run.limits.steps is None and work > left(worker) / 2
        self._keep()
        self._place(self.linearised.to_columns(self._assignment))
        while improve(improver, worker.search, leg, worker.search.work + self._between_reports):
            former, is_news = self._values, improver.is_news
            if is_news:
                self._report()
            elif self.linearised.is_partial:
                self._offer(self._descended())
            if trades and (leader := worker.run.leader().search).best_cost.tolist() < self._cost:
                self._offer(worker.fitted(leader.best.copy()))
            self._renew_guidance()
            if is_news or self._values is not former:
                self._place(self.linearised.to_columns(self._assignment))
        if improver.is_news:
            self._report()

    def _relax(self, work: int) -> None:
        self._relaxed = work
        self.relaxation.advance(self.worker.search, work)
        guide(self.improver.picker, self.relaxation)

    def _renew_guidance(self) -> None:
        self._searched += self._between_reports
        if self._searched > _SEARCH_TO_GUIDANCE * self._relaxed:
            self._relax(2 * self._relaxed)
            if self.improver.stall > self._relaxed:
                self.start_afresh(2 * self._relaxed)

    def _report(self) -> None:
        problem = self.worker.problem
        assignment = self.linearised.to_model(self.improver.part.point, self._assignment)
        values = problem.translation.from_model(assignment, len(problem.sizes))
        self._offer(self.worker.fitted(values), assignment)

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

    def _offer(self, values: Array, assignment: Array | None = None) -> None:
        """The whole model has the last word, on what the program leaves out and on rounding."""
        self.worker.load(values)
        if self.worker.search.cost.tolist() <= self._cost:
            self._keep(assignment)
        else:
            self.worker.load(self._values)

    def _keep(self, assignment: Array | None = None) -> None:
        """Note the worker's state. Where definitions are deep, its assignment is slow to work out."""
        search = self.worker.search
        if assignment is not None:
            self._assignment = assignment
        elif not np.array_equal(search.value, self._values):
            self._assignment = self.worker.problem.translation.to_model(search.value)
        self._values, self._cost = search.value.copy(), search.cost.tolist()

    def _place(self, point: Array) -> None:
        part, rows = self.improver.part, self.linearised.program.rows
        part.point[:], self.improver.is_news = point, 0
        part.slack[:] = part.program.limit - sum_rows(rows.coef * point[rows.index], rows.start)
