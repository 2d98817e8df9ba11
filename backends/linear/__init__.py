"""The specialist for models that are close to integer linear programs.

Its set-up is costly, so it waits until the race has gone on for a while, and then takes a head start.
"""

import threading
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from lsm.backends.engine.legs import left
from lsm.backends.engine.specialist import Specialist
from lsm.backends.engine.worker import Worker
from lsm.backends.linear.searcher import Searcher
from lsm.compiler.circuit.operations import RESOURCES, Op
from lsm.compiler.ground.model import Grounded
from lsm.compiler.linear import linearise
from lsm.compiler.linear.program import Linearised
from lsm.compiler.lower import Problem
from lsm.compiler.proximity import rows
from lsm.compiler.proximity.state import Space

_MOST_TERMS, _MOST_LEVELS = 2_000_000, 1000
_FIRST_LEG = 1e6  # a model that is done before legs are this long never pays for the set-up
_SET_UP_SHARE, _HEAD_START_SHARE = 0.2, 0.06  # of what is left of the run
_LONGEST_HEAD_START = 2e8


class Groundwork:
    """What all threads and all runs of a model share. `work` is an estimate of what it takes."""

    def __init__(self, grounded: Grounded) -> None:
        circuit = grounded.circuit
        self.work = 10_000_000 + 1500 * int(circuit.arity.sum()) + 300_000 * int(circuit.level.max())
        self._grounded, self._lock = grounded, threading.Lock()

    def linearised(self) -> Linearised | None:
        with self._lock:
            return self._linearised

    @cached_property
    def _linearised(self) -> Linearised | None:
        return linearise(self._grounded)


_groundwork: WeakKeyDictionary[Space, Groundwork] = WeakKeyDictionary()


class Entrant:
    """One thread's part in the race."""

    def __init__(self, worker: Worker) -> None:
        self.worker, problem = worker, worker.problem
        self.groundwork = _groundwork.setdefault(problem.space, Groundwork(problem.grounded))
        self.searcher: Searcher | None = None
        self.is_first = True

    def __call__(self, work: float) -> None:
        is_first, self.is_first = self.is_first, False  # that leg comes before any descent
        is_affordable = self.groundwork.work < _SET_UP_SHARE * left(self.worker)
        if not (self.searcher or is_first) and work >= _FIRST_LEG and is_affordable:
            self._enter(work)
        if self.searcher:
            self.searcher.search(work)
        elif self.worker.running:
            self.worker.search.steps += 1

    def _enter(self, work: float) -> None:
        """Only the arm's first leg has a head start, whichever threads run that and the later ones."""
        worker = self.worker
        opening, opener = worker.run.shared("first linear leg", lambda: np.array([work, worker.index]))
        # Which of two threads comes first is a matter of load, which a run under --steps must not heed.
        opens = opener == worker.index if worker.run.limits.steps is None else opening == work
        if linearised := worker.unless_stopped(self.groundwork.linearised):
            worker.load(worker.search.best)
            self.searcher = Searcher(worker, linearised)
            head_start = min(_HEAD_START_SHARE * left(worker), _LONGEST_HEAD_START)
            if opens or work > head_start:
                self.searcher.start_afresh(head_start)


def _applies(problem: Problem) -> bool:
    circuit = problem.grounded.circuit
    has_rows = any(plan.kind is rows.KIND for plan in problem.plans)
    has_both = problem.levels > 1 and any(len(plan.units) for plan in problem.plans)
    if not (has_rows or has_both) or circuit.deals or problem.infeasible:
        return False
    is_small = circuit.arity.sum() <= _MOST_TERMS and circuit.level.max() <= _MOST_LEVELS
    return bool(is_small and not np.isin(circuit.op, (Op.COMPONENTS, *RESOURCES)).any())


SPECIALIST = Specialist("linear", _applies, lambda _: False, Entrant)
