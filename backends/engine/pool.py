"""Several distinct solutions from one search.

The search goes in rounds of two runs. First the backend runs as it always does. Then a walk strays from the
best state that it found, over every assignment, which reaches what the backend has no reason to try: other
values of a slack or of an unused variable, and whatever lies past a solution at which it stops.
"""

import bisect
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from lsm.backends.engine.run import LONGEST_UNLIMITED, Limits, Outcome, Progress, search, underived
from lsm.backends.engine.shelf import Shelf, new_shelf
from lsm.backends.engine.worker import ENDLESS, Worker
from lsm.backends.moves.change import propose_change
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.moves.swap import propose_swap
from lsm.backends.options import Backend
from lsm.backends.parts import penalty
from lsm.backends.parts.metropolis import metropolis, new_walk
from lsm.backends.parts.repertoire import repertoire
from lsm.compiler.columns import Array
from lsm.compiler.foreign import forgiving
from lsm.compiler.ground.model import Assessment
from lsm.compiler.lower import Problem
from lsm.compiler.native import seconds_linking
from lsm.compiler.proximity.state import FREE

_WALK_STEPS, _STRETCHES = 100_000, 25
_TEMPERATURES = np.geomspace(0.02, 2, 7)  # in units of a typical move
_WALK_SHARE = 0.1  # of a limit, kept back from the backend
_PATIENCE = 20  # rounds
_TRACE_LENGTH = 1000


def _stray(worker: Worker, settings: None) -> None:
    """Metropolis's rule, in stretches that each leave the start at another temperature."""
    space, start = worker.problem.space, worker.search.value.copy()
    kinds = [
        Moves("change", propose_change, Mover(), space.free),
        Moves("swap", propose_swap, Mover(), space.members),
    ]
    worker.begin()
    penalty.calibrate(worker)
    walk = new_walk(repertoire(worker, [kind for kind in kinds if len(kind.anchors)], focus=False))
    length = worker.search.limit // _STRETCHES + 1
    while worker.running:
        walk.temperature = worker.rng.choice(_TEMPERATURES)
        metropolis(walk, worker.search, length)
        worker.load(start)


_STRAY = Backend("stray", "", type(None), _stray)


def _opened(whole: Problem) -> Problem:
    """The problem with no cost low enough to stop at, where variables move even if nothing reads them."""
    space, domains = whole.space.fresh(), whole.space.variables.columns
    space.free = ((domains["group"] == FREE) & (domains["low"] < domains["high"])).nonzero()[0]
    opened = replace(whole, space=space, floors=np.full(whole.levels, -np.inf))
    opened.shuffled = whole.groups.members
    return opened


class _Pool:
    """The best distinct solutions of all runs so far, and what those runs have spent."""

    def __init__(
        self, problem: Problem, wanted: int, limits: Limits, on_progress: Callable[[Progress], None] | None
    ) -> None:
        self._problem, self._wanted, self._limits, self._on_progress = problem, wanted, limits, on_progress
        self._began, self._linked, self._reported = time.perf_counter(), seconds_linking(), 0.0
        self._signs = [-1 if objective.maximize else 1 for objective in problem.grounded.objectives]
        self._seeds = np.random.default_rng(limits.seed)
        self._seen: set[bytes] = set()
        self._is_limited = limits.time is not None or limits.steps is not None
        self._deadline = math.inf if self._is_limited else LONGEST_UNLIMITED
        if limits.time is not None:
            self._deadline = limits.time
        self._steps_left = ENDLESS if limits.steps is None else limits.steps
        self.solutions: list[Assessment] = []
        self.outcome: Outcome | None = None  # of all runs together
        self._best: Assessment | None = None

    def fill(self, opened: Problem, backend: Backend[Any], settings: Any, start: Array | None) -> None:
        limits, fruitful = self._limits, 0
        for number in itertools.count(1):
            before, left = list(self.solutions), self._steps_left
            share = replace(
                limits,
                time=None if limits.time is None else max(0, limits.time - self._seconds) * (1 - _WALK_SHARE),
                steps=None if limits.steps is None else left - min(_WALK_STEPS, int(left * _WALK_SHARE)),
                seed=limits.seed if number == 1 else self._new_seed(),
            )
            found, has_ended = self._run(
                self._problem, backend, settings, share, start if number == 1 else None
            )
            if found.proximity == 0 and not self._is_done():
                walk = Limits(steps=min(_WALK_STEPS, self._steps_left), seed=self._new_seed())
                self._run(opened, _STRAY, None, walk, found.assignment)
            fruitful = fruitful if self.solutions == before else number
            has_stalled = not self._is_limited and number >= _PATIENCE + 3 * fruitful
            if self._is_done() or has_stalled or not has_ended:
                return

    @property
    def _seconds(self) -> float:
        return time.perf_counter() - self._began - (seconds_linking() - self._linked)

    def _new_seed(self) -> int:
        return int(self._seeds.integers(2**63))

    def _is_done(self) -> bool:
        """Whether the search must end, or has enough solutions and none of them need be better."""
        assert self.outcome
        if self.outcome.interrupted or self._steps_left <= 0 or self._seconds >= self._deadline:
            return True
        if len(self.solutions) < self._wanted:
            return self.outcome.proved and not self.solutions
        worst, target = self._cost(self.solutions[-1]), self._limits.target
        on_target = target is not None and worst[1] <= self._signs[0] * target
        return on_target or worst <= self._problem.floors.tolist()

    def _cost(self, verdict: Assessment) -> list[float]:
        objectives = zip(self._signs, verdict.objective, strict=True)
        return [
            verdict.proximity,
            *(math.inf if value is None else sign * value for sign, value in objectives),
        ]

    def _run(
        self, problem: Problem, backend: Backend[Any], settings: Any, limits: Limits, start: Array | None
    ) -> tuple[Assessment, bool]:
        """Keep what a run finds. Returns its best state, and whether the backend ended before the limits."""
        shelves: dict[Worker, Shelf] = {}
        stopped: list[Worker] = []
        began, steps = self._seconds, self.outcome.steps if self.outcome else 0

        def watched(worker: Worker, settings: Any) -> None:
            worker.run.deadline = min(worker.run.deadline, self._deadline - began)
            shelves[worker] = new_shelf(worker, self._wanted)
            backend.run(worker, settings)
            if not worker.running:
                stopped.append(worker)

        def report(progress: Progress) -> None:
            self._report(replace(progress, steps=steps + progress.steps))

        outcome = search(problem, replace(backend, run=watched), settings, limits, start, report)
        self._steps_left -= max(1, math.ceil(outcome.steps / limits.threads))
        with forgiving():  # the result's own check reports what a user's function raises
            found = self._problem.grounded.assess(outcome.assignment)
        self._add(found)
        self._total(outcome, found, began)
        # Once a thread has finished, how far the others got is a matter of load.
        workers = sorted(shelves, key=lambda worker: (worker.search.finished_at, worker.index))
        finished = [worker for worker in workers if worker.search.finished_at >= 0][:1]
        for worker in finished or workers:
            self._empty(shelves[worker], worker.problem)
        self._report(Progress(0, steps + outcome.steps, found.proximity, next(iter(found.objective), None)))
        return found, bool(finished) or not stopped

    def _empty(self, shelf: Shelf, problem: Problem) -> None:
        """Check its solutions from scratch, the best first, while there is time."""
        values, costs = (column.reshape(len(shelf.keys), -1) for column in (shelf.values, shelf.costs))
        for place in np.lexsort(costs[: shelf.count].T[::-1]):
            if self._seconds >= self._deadline:
                break
            assignment = problem.translation.to_model(values[place])
            if assignment.tobytes() not in self._seen:
                self._add(problem.grounded.assess(assignment))

    def _add(self, verdict: Assessment) -> None:
        key = verdict.assignment.tobytes()
        if verdict.proximity == 0 and key not in self._seen:
            self._seen.add(key)
            bisect.insort(self.solutions, verdict, key=self._cost)
            del self.solutions[self._wanted :]

    def _total(self, outcome: Outcome, found: Assessment, began: float) -> None:
        """Count a run into `outcome`."""
        if self.outcome is None or self._best is None:
            self._best, self.outcome = found, outcome
            return
        trace = self.outcome.trace
        if self._cost(found) < self._cost(self._best):
            self._best = found
            trace = [*trace[: _TRACE_LENGTH - 1], [began + outcome.trace[-1][0], *outcome.trace[-1][1:]]]
        self.outcome = Outcome(
            self._best.assignment,
            trace,
            self.outcome.steps + outcome.steps,
            self._seconds,
            self.outcome.kernel_seconds + outcome.kernel_seconds,
            self.outcome.proved or outcome.proved,
            outcome.interrupted,
            outcome.failure,
        )

    def _report(self, progress: Progress) -> None:
        if self._on_progress and (now := self._seconds) >= self._reported + 0.1:
            self._reported = now
            self._on_progress(replace(progress, seconds=now))


def collect(
    problem: Problem,
    wanted: int,
    backend: Backend[Any],
    settings: Any,
    limits: Limits,
    start: Array | None,
    on_progress: Callable[[Progress], None] | None,
) -> tuple[Outcome, list[Assessment]]:
    """As `search`, with up to `wanted` solutions, the best first."""
    began = time.perf_counter()
    opened = _opened(underived(problem))
    lowering = time.perf_counter() - began
    pool, interrupted = _Pool(problem, wanted, limits, on_progress), False
    try:
        pool.fill(opened, backend, settings, start)
    except KeyboardInterrupt:
        if pool.outcome is None:
            raise
        interrupted = True
    assert pool.outcome
    outcome = replace(
        pool.outcome,
        assignment=pool.solutions[0].assignment if pool.solutions else pool.outcome.assignment,
        kernel_seconds=pool.outcome.kernel_seconds + lowering,
        interrupted=interrupted or pool.outcome.interrupted,
    )
    return outcome, pool.solutions
