"""What runs on a worker: one search from start to end, which the client visits once a round.

The engine is imported only inside the task, since visits are served by the worker's event loop.
"""

from __future__ import annotations

import math
import pickle
import threading
from dataclasses import replace
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from lsm.backends.engine.run import Outcome, Progress, Run
    from lsm.backends.engine.worker import Worker
    from lsm.compiler.columns import Array

_LEASE = 15.0  # seconds without a visit, after which the client is taken to be gone
_LATE = 1.0  # seconds into the run, after which a new island starts from the best state of the others
_LEISURE = 100  # copying the best state waits this many times as long as it took

_islands: dict[str, Island] = {}


class News(NamedTuple):
    """From the client. `seconds` is the clock of the island that is furthest on."""

    seconds: float
    last_step: int | None
    migrant: tuple[list[float], Array] | None


class Report(NamedTuple):
    """To the client. `seconds` is on the common clock, of which this island has missed `lag`."""

    seconds: float = 0.0
    lag: float = 0.0
    is_compiling: bool = True
    compile_seconds: float = 0.0
    trade_seconds: float = 0.0
    steps: int = 0
    migrations: int = 0
    find: Array | None = None  # its best state, if that has changed


class Ending(NamedTuple):
    """`finished_at` is the step at which it reached the target, or all that there is to reach."""

    report: Report
    outcome: Outcome
    finished_at: int | None


def inhabit(name: str, parcel: bytes, seed: int, threads: int) -> Ending | None:
    """The task. `parcel` is a pickle of the model and of how to search it. None if the client went away."""
    _islands[name] = island = Island()
    try:
        return island.search(parcel, seed, threads)
    finally:
        del _islands[name]


def visit(name: str, news: News) -> Report | None:
    """None if the task has not begun, or is over."""
    island = _islands.get(name)
    return island.visit(news) if island else None


class Island:
    def __init__(self) -> None:
        self._began = self._heard = perf_counter()
        self._visited, self._lock = threading.Event(), threading.Lock()
        self._news = News(0.0, None, None)
        self._run: Run | None = None
        self._workers: list[Worker] = []
        self._lag = self._prepared = self._traded = self._copy_at = 0.0
        self._copied: tuple[float, ...] = (math.inf,)
        self._find: Array | None = None
        self._last: Report | None = None

    def search(self, parcel: bytes, seed: int, threads: int) -> Ending | None:
        from lsm.backends.engine.run import search
        from lsm.compiler.lower import lower

        model, backend, settings, limits, start = pickle.loads(parcel)
        problem, limits = lower(model), replace(limits, seed=seed, threads=threads)
        self._prepared = perf_counter() - self._began
        if not self._visited.wait(_LEASE):
            return None
        self._heard = perf_counter()
        if self._news.migrant and self._news.seconds > _LATE:
            start = self._news.migrant[1]

        def steered(worker: Worker, settings: Any) -> None:
            with self._lock:
                self._run, self._workers = worker.run, list(worker.run.workers)
                self._steer()
            backend.run(worker, settings)

        outcome = search(problem, replace(backend, run=steered), settings, limits, start, self._on_progress)
        if outcome.interrupted and not outcome.failure:
            return None
        with self._lock:
            self._run, report = None, self._report(outcome.seconds, outcome.kernel_seconds, False)
            self._last = report = report._replace(steps=outcome.steps, find=outcome.assignment)
            self._visited.clear()
        if outcome.failure:  # Dask can carry any exception, and the next visit fetches the best state
            self._visited.wait(_LEASE)
            raise outcome.failure
        steps = [worker.search.finished_at for worker in self._workers if worker.search.finished_at >= 0]
        finished_at = min(steps, default=0 if not problem.has_moves else None)
        return Ending(report, outcome, finished_at)

    def visit(self, news: News) -> Report:
        self._heard = began = perf_counter()
        with self._lock:
            self._news = news._replace(migrant=news.migrant or self._news.migrant)
            self._visited.set()
            if (run := self._run) is None:
                return self._last or Report(compile_seconds=began - self._began)
            self._steer()
            self._traded += perf_counter() - began
            linked = run.kernel_seconds
            return self._report(run.seconds, linked, is_compiling=run.kernel_seconds > linked)

    def _steer(self) -> None:
        """An island that began late, or has had to compile, still ends with the others."""
        from lsm.backends.engine.worker import Migrant

        run, news = self._run, self._news
        assert run
        lag = max(self._lag, news.seconds - run.seconds)
        run.deadline, self._lag = run.deadline - (lag - self._lag), lag
        if news.last_step is not None:
            run.stop(after=news.last_step)
        if news.migrant and not (run.migrant and run.migrant.assignment is news.migrant[1]):
            run.migrant = Migrant(*news.migrant)

    def _report(self, seconds: float, kernel_seconds: float, is_compiling: bool) -> Report:
        find, self._find = self._find, None
        return Report(
            self._lag + seconds,
            self._lag,
            is_compiling,
            self._prepared + kernel_seconds,
            self._traded,
            sum(worker.search.steps for worker in self._workers),
            max((worker.migrations for worker in self._workers), default=0),
            find,
        )

    def _on_progress(self, progress: Progress) -> None:
        began = perf_counter()
        if began - self._heard > _LEASE:
            raise KeyboardInterrupt  # which ends a search in good order
        if progress.snapshot and progress.cost < self._copied and began >= self._copy_at:
            find, now = progress.snapshot(), perf_counter()
            with self._lock:
                self._find, self._copied = find, progress.cost
                self._traded += now - began
            self._copy_at = now + _LEISURE * (now - began)
