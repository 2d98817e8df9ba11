"""Deduction: a search that propagates and learns, for tight models. It takes turns with the race.

It has no H to be ranked by, so it gets a share of each round, which goes by who last made headway.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from lsm.backends.deduction.deducer import Deducer
from lsm.backends.engine.worker import Worker
from lsm.compiler.columns import Array
from lsm.compiler.deduction import encode
from lsm.compiler.deduction.formula import Formula, Unfit
from lsm.compiler.lower import Problem

# Its share of the time: while there is no solution, and by whose the best one is.
_UNSOLVED, _LEADING, _STALLED, _TRAILING = 0.4, 0.55, 0.15, 0.05
_FALLING = 0.8  # a round that takes H down to this share of it may well end in a solution
_EARLY = 3e8  # the race's work
_NEAR = 0.02  # a race that promises to come this close will do better with the long last leg
_FIRST_WORK = 4e6  # what the race gets to itself, which is about what the smallest formula takes to write
_WORK_AN_ENTRY, _FEWEST_ENTRIES, _MOST_ENTRIES = 250, 150_000, 2_000_000
_MOST_FREE = 200  # variables
_SLICE = 6.1e7  # the most work between reports


def _applies(problem: Problem) -> bool:
    """Without constraints there is little to propagate, and only a small model can be proved."""
    is_loose = not any(len(plan.units) for plan in problem.plans) and len(problem.sizes) > _MOST_FREE
    return bool(problem.outline) and not problem.infeasible and not is_loose


class Deduction:
    """All threads come to the same shares and slices, since they go only by what the threads have traded."""

    def __init__(self, worker: Worker) -> None:
        self.share = 0.0
        self._worker = worker
        self._deducer: Deducer | None = None
        self._raced = 0.0
        self._refused = 0.0 if _applies(worker.problem) else math.inf
        self._record, self._leads = [math.inf], False

    def take_turn(
        self, raced: float, left: float, promise: float, trade: Callable[[], tuple[list[float], Array]]
    ) -> None:
        """Follow a round of so much work. `trade` meets the other threads, and gives the best state.

        `promise` is the objective that the race is heading for. To polish its states is not to lead it.
        """
        worker, share = self._worker, self.share or _UNSOLVED
        self._raced += raced
        budget = self._budget(left)
        if not (worker.running and (self._deducer or budget)):
            return
        cost, values = trade()
        self._deducer = self._deducer or self._set_up(budget, cost[0] == 0)
        if not self._deducer or (cost[0] == 0 and not self._deducer.formula.has_cost):
            self.share = 0
            return
        before, is_stalled = cost, cost >= self._record
        is_gaining = cost[0] < _FALLING * self._record[0] if cost[0] else not is_stalled
        if is_gaining and self._raced > 10 * _FIRST_WORK and 3 * raced < left:
            share = _TRAILING
        work = min(raced * share / (1 - share), left)
        slices = math.ceil(work / _SLICE)
        for _ in range(slices):
            if worker.running:
                self._deducer.search(cost, values, work / slices)
            if worker.running:
                cost, values = trade()
        self._record, self._leads = cost, cost < before or (self._leads and is_stalled)
        if self._leads and len(cost) > 1 and promise < cost[1] + _NEAR * abs(cost[1]):
            self._leads, is_stalled = False, is_stalled and cost == before
        self.share = (
            self._unsolved if cost[0] else _LEADING if self._leads else _STALLED if is_stalled else _TRAILING
        )

    @property
    def _unsolved(self) -> float:
        """What it solves it mostly solves early, and on hard colourings the race needs the time."""
        is_late = self._raced > _EARLY and self._worker.run.limits.threads > 1
        return _STALLED if is_late else _UNSOLVED

    def _budget(self, left: float) -> float:
        """A formula may take as long to write as the race has run, and a quarter of what is left."""
        earned = max(self._raced / _WORK_AN_ENTRY, _FEWEST_ENTRIES)
        budget = min(earned, left / 4 / _WORK_AN_ENTRY, _MOST_ENTRIES)
        is_larger = budget > 3 * self._refused or budget == _MOST_ENTRIES > self._refused
        return budget if is_larger and self._raced >= _FIRST_WORK else 0

    def _set_up(self, budget: float, is_solved: bool) -> Deducer | None:
        worker = self._worker
        encoding = partial(self._encode, budget, is_solved)
        formula = worker.unless_stopped(partial(worker.run.shared, f"formula within {budget}", encoding))
        if isinstance(formula, Formula):
            return Deducer(worker, formula)
        self._refused = formula or budget
        return None

    def _encode(self, budget: float, is_solved: bool) -> Formula | float:
        """The formula, or a budget that it will not fit. The constraints alone can give a first solution."""
        outline = self._worker.problem.outline
        assert outline
        try:
            return encode(outline, budget)
        except Unfit as refusal:
            refused = max(budget, refusal.at_least / 3)
        if refused >= _MOST_ENTRIES and not is_solved and len(outline.levels) > 1:
            with suppress(Unfit):
                return encode(outline, budget, with_objectives=False)
        return refused
