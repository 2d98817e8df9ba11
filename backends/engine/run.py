"""A run: a backend on each thread, one more thread to keep the clock, and the calling thread to report."""

import copy
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from lsm.backends.engine.meeting import Meeting
from lsm.backends.engine.search import Clock
from lsm.backends.engine.supervisor import Supervisor
from lsm.backends.engine.worker import Migrant, Worker
from lsm.backends.options import Backend
from lsm.compiler.columns import Array
from lsm.compiler.labels import find_labels
from lsm.compiler.lower import Problem, lower
from lsm.compiler.native import seconds_linking
from lsm.compiler.proximity.state import Space

Shared = TypeVar("Shared")

LONGEST_UNLIMITED = 25.0  # seconds
_CHECK_SECONDS_A_NODE, _CHECK_SECONDS_A_LEVEL = 1.5e-7, 2.5e-5
TRACE_LENGTH = 1000
_underived: WeakKeyDictionary[Space, Problem] = WeakKeyDictionary()


@dataclass(frozen=True)
class Limits:
    time: float | None = None
    steps: int | None = None
    target: float | None = None
    seed: int = 0
    threads: int = 1


@dataclass(frozen=True)
class Progress:
    """`cost` is the search's own figure for its best state, and `snapshot` copies that state."""

    seconds: float
    steps: int
    proximity: float
    objective: float | None
    cost: tuple[float, ...] = field(default=(), repr=False)
    snapshot: Callable[[], Array] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Outcome:
    """`proved` says that no assignment is better, or, if this one violates something, that all do."""

    assignment: Array
    trace: list[list[Any]]
    steps: int
    seconds: float
    kernel_seconds: float
    proved: bool
    interrupted: bool
    failure: BaseException | None = None  # of a user's function, which interrupted the run


class Run:
    """What the threads of one run share."""

    def __init__(self, problem: Problem, limits: Limits, start: Array | None) -> None:
        self._began, self._linked = time.perf_counter(), seconds_linking()
        self.problem, self.limits, self.start, self.clock = problem, limits, start, Clock()
        unlimited = limits.time is None and limits.steps is None
        self.deadline = LONGEST_UNLIMITED if unlimited else math.inf if limits.time is None else limits.time
        # The final check is part of the time allowed, and for a huge model it is not short.
        circuit = problem.grounded.circuit
        check = _CHECK_SECONDS_A_NODE * len(circuit) + _CHECK_SECONDS_A_LEVEL * int(circuit.level.max())
        self.deadline -= min(self.deadline / 2, check)
        self._patience = (
            max(0.5, problem.size / 1000 - 1) if unlimited and limits.target is None else math.inf
        )
        self.supervisor = Supervisor(circuit.routines, self.stop, is_timed=limits.steps is None)
        self.labels = find_labels(problem.grounded, len(problem.sizes))
        self.workers = [Worker(self, index) for index in range(limits.threads)]
        self.meeting = Meeting(limits.threads)
        self.migrant: Migrant | None = None
        self._sharing, self._shared = threading.Lock(), dict[str, Any]()
        self._failure: BaseException | None = None
        self.interrupted = False
        if problem.infeasible:  # only the closest assignment is left to find
            self.stop(after=1000 + 10 * problem.size)

    @property
    def kernel_seconds(self) -> float:
        return seconds_linking() - self._linked

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began - self.kernel_seconds

    def shared(self, name: str, build: Callable[[], Shared]) -> Shared:
        """Something that only the first thread to ask for it builds."""
        with self._sharing:
            if name not in self._shared:
                self._shared[name] = build()
            built: Shared = self._shared[name]
            return built

    def stop(self, after: int = 0) -> None:
        for worker in self.workers:
            worker.search.limit = min(worker.search.limit, after)
        if not after:
            self.supervisor.halt_soon()

    def leader(self) -> Worker:
        """The first to finish, counted in steps so that it is the same under any load; or else the best."""
        if finished := [worker for worker in self.workers if worker.search.finished_at >= 0]:
            return min(finished, key=lambda worker: worker.search.finished_at)
        return min(self.workers, key=lambda worker: worker.search.best_cost.tolist())

    def snapshot(self) -> Array:
        """The best assignment while the threads run. Only a check from scratch can tell its cost.

        The leader may be writing a better state over it. The copy then mixes the two, and has to be mended.
        """
        reader = copy.copy(self.leader())
        reader.rng = np.random.default_rng(0)  # drawing from the thread's own would change its course
        return self.problem.translation.to_model(reader.fitted(reader.search.best.copy()))

    def execute(self, task: Callable[[Worker], None], on_progress: Callable[[Progress], None] | None) -> None:
        ended = [threading.Event() for _ in self.workers]
        started: list[threading.Event] = []
        try:
            for worker, event in zip(self.workers, ended, strict=True):
                threading.Thread(target=self._work, args=(task, worker, event), daemon=True).start()
                started.append(event)
            # A report may take any time, during which the search must still stop when it is due.
            threading.Thread(
                target=self._keep_time, args=(ended, kept := threading.Event()), daemon=True
            ).start()
            started.append(kept)
            for event in ended:
                while not event.wait(0.01):
                    if on_progress:
                        self._report(on_progress)
        except KeyboardInterrupt:
            self.interrupted = True
        finally:
            self.stop()
            self._await(started)
        if self._failure:
            raise self._failure

    def _work(self, task: Callable[[Worker], None], worker: Worker, ended: threading.Event) -> None:
        try:
            task(worker)
            if worker.search.finished_at >= 0:
                if (
                    not worker.exhausted
                ):  # the kernels' clock lags by a few milliseconds when all cores are busy
                    worker.trace()[-1, 0] = round(self.seconds * 1e6)
                # The others complete that step, in which one of them may finish too.
                self.stop(after=0 if self.limits.steps is None else worker.search.finished_at + 1)
        except BaseException as failure:
            self._failure = failure
            self.stop()
        finally:
            self.meeting.leave(worker.index)
            ended.set()

    def _keep_time(self, ended: list[threading.Event], kept: threading.Event) -> None:
        try:
            self._watch_clock(ended)
        finally:
            kept.set()

    def _watch_clock(self, ended: list[threading.Event]) -> None:
        for event in ended:
            while not event.wait(max(min(self.seconds / 50, 0.01, self.deadline - self.seconds), 0.0005)):
                now = self.seconds
                self.clock.microseconds = int(now * 1e6)
                if now >= self.deadline or (now > self._patience and self._has_stalled(now)):
                    self.stop()

    def _report(self, on_progress: Callable[[Progress], None]) -> None:
        cost = tuple(self.leader().search.best_cost.tolist())
        if cost[0] < math.inf:
            steps = sum(worker.search.steps for worker in self.workers)
            figures = self._figures(cost[0], cost[min(1, len(cost) - 1)])
            on_progress(Progress(self.seconds, steps, *figures, cost, self.snapshot))

    def _await(self, ended: list[threading.Event]) -> None:
        """Wait for the stopped threads, whose best states are whole only then, through further interrupts."""
        while not all(event.is_set() for event in ended):
            try:
                for event in ended:
                    event.wait(0.01)
                self.stop()
            except KeyboardInterrupt:
                self.interrupted = True

    def _has_stalled(self, now: float) -> bool:
        leader = self.leader()
        improved = float(leader.trace()[-1:, 0].sum()) / 1e6
        # Having no solution at all is worse than having one that could be better.
        patience = self._patience if leader.search.best_cost[0] == 0 else max(1, 3 * self._patience - 1)
        return now - improved > max(patience, min(improved, 4 * patience))

    def _figures(self, proximity: float, cost: float) -> tuple[float, float | None]:
        """H and the first objective as users know them."""
        objectives = self.problem.grounded.objectives
        proximity = int(proximity) if proximity % 1 == 0 else float(proximity)
        if not objectives or not math.isfinite(cost):
            return proximity, None
        value = float(-cost if objectives[0].maximize else cost) + 0.0
        return proximity, value if objectives[0].value.real else round(value)

    def trace(self) -> list[list[Any]]:
        """The records among all threads' improvements, in the order of time."""
        leader = self.leader()
        final = leader.trace()[-1:]
        rows = np.concatenate([worker.trace() for worker in self.workers])
        if not len(final):
            return []
        rank = np.unique(rows[:, 1:], axis=0, return_inverse=True)[1].ravel()
        last = rank[(rows[:, 1:] == final[:, 1:]).all(axis=1)][0]
        order = np.lexsort((-rank, rows[:, 0]))
        order = order[rank[order] >= last]
        rows = rows[order[np.diff(np.minimum.accumulate(rank[order]), prepend=len(rows)) < 0]]
        rows = rows[
            np.unique(np.linspace(len(rows) - 1, 0, min(len(rows), TRACE_LENGTH)).round().astype(int))
        ]
        return [[microseconds / 1e6, *self._figures(h, cost)] for microseconds, h, cost in rows.tolist()]


def underived(problem: Problem) -> Problem:
    """The same model over every assignment, as the textbook methods search it."""
    if problem.space not in _underived:
        _underived[problem.space] = lower(problem.grounded, derive=False)
    return _underived[problem.space]


def search(
    problem: Problem,
    backend: Backend[Any],
    settings: Any,
    limits: Limits,
    start: Array | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Outcome:
    """Run a backend. An interrupt ends the run, and is reported with the best state so far.

    `on_progress` is called up to a hundred times a second.
    """
    began = time.perf_counter()
    problem = problem if getattr(settings, "derive", True) else underived(problem)
    lowering = time.perf_counter() - began
    run = Run(problem, limits, start)
    run.execute(
        (lambda worker: backend.run(worker, settings)) if problem.has_moves else Worker.begin, on_progress
    )
    settled = not problem.has_moves or run.leader().exhausted
    settled &= not run.supervisor.has_skipped
    leader = run.leader().search
    steps = [worker.search.steps for worker in run.workers]
    # How far the other threads overshot the finish is a matter of load.
    if leader.finished_at >= 0 and limits.steps is not None:
        steps = [min(count, leader.finished_at) for count in steps]
    at_floor = problem.levels > 1 and bool(
        (leader.best_cost - leader.rounding * abs(leader.best_cost) <= problem.floors).all()
    )
    proved = problem.infeasible or at_floor or (settled and (problem.levels > 1 or leader.best_cost[0] > 0))
    assignment, trace = problem.translation.to_model(leader.best), run.trace()
    run.workers.clear()  # they refer back to the run, and their arrays should not wait for the collector
    return Outcome(
        assignment,
        trace,
        sum(steps),
        run.seconds,
        run.kernel_seconds + lowering,
        proved,
        run.interrupted or run.supervisor.failure is not None,
        run.supervisor.failure,
    )
