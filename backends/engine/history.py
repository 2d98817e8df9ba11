"""The course of a run: the cost of the state that its first thread is at, every so many steps."""

from dataclasses import replace
from typing import Any

import numpy as np

from lsm.backends.engine.search import Search
from lsm.backends.engine.worker import Worker
from lsm.backends.options import Backend
from lsm.compiler.native import Reals, Struct, entry, kernel


class Log(Struct):
    """Sample k is of the state after `k * stride` steps. When room runs out, the stride doubles."""

    proximity: Reals
    objective: Reals
    count: int
    stride: int
    # Of the state since the last commit.
    last_proximity: float
    last_objective: float


@kernel
def fill(log: Log, steps: int) -> None:
    """Take the samples before so many steps."""
    while log.count * log.stride < steps:
        if log.count == len(log.proximity):
            log.count, log.stride = (log.count + 1) // 2, 2 * log.stride
            for at in range(log.count):
                log.proximity[at], log.objective[at] = log.proximity[2 * at], log.objective[2 * at]
        else:
            log.proximity[log.count], log.objective[log.count] = log.last_proximity, log.last_objective
            log.count += 1


@entry
def note(log: Log, search: Search) -> None:
    fill(log, search.steps)
    log.last_proximity, log.last_objective = search.cost[0], search.cost[min(1, len(search.cost) - 1)]


@entry
def close(log: Log, search: Search) -> None:
    fill(log, search.steps + 1)


class Recorder:
    """Run `backend` in place of the one given, then read `columns`."""

    def __init__(self, backend: Backend[Any], samples: int) -> None:
        self._log = Log(proximity=samples, objective=samples, stride=1, last_proximity=np.nan)
        self._run, self.backend = backend.run, replace(backend, run=self._record)

    def _record(self, worker: Worker, settings: Any) -> None:
        if worker.index == 0:
            worker.search.observe, worker.search.observer = note.load(), self._log.address
        self._run(worker, settings)
        if worker.index == 0:
            close(self._log, worker.search)

    def columns(self, maximize: bool | None) -> dict[str, list[float]]:
        """`maximize` is None if there is no objective. A loop that bypasses the engine leaves no samples."""
        log = self._log
        taken = (~np.isnan(log.proximity[: log.count])).nonzero()[0]
        columns = {"steps": (taken * log.stride).tolist(), "proximity": log.proximity[taken].tolist()}
        if maximize is not None:
            columns["objective"] = (log.objective[taken] * (-1 if maximize else 1) + 0.0).tolist()
        return columns
