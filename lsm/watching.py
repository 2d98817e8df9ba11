"""While a search runs: reports of progress, and its best state for a callback and for a file."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np

from lsm.backends.engine.run import TRACE_LENGTH, Progress
from lsm.compiler.columns import Array
from lsm.compiler.ground.model import Grounded
from lsm.dsl.errors import DataError, Error
from lsm.export.forms import Checkpoint
from lsm.result import Result

_log = logging.getLogger("lsm")
_REPORT_SECONDS, _SAVE_SECONDS = 0.1, 1.0
_LEISURE = 5  # checking and saving wait this many times as long as they took


@dataclass(frozen=True)
class Audience:
    on_progress: Callable[[Progress], object] | None
    on_improvement: Callable[[Result], object] | None
    checkpoint: Checkpoint | None
    diagnose: bool

    def __post_init__(self) -> None:
        for name in ("on_progress", "on_improvement"):
            if (given := getattr(self, name)) is not None and not callable(given):
                raise DataError(f"{name} must be a function, not {type(given).__name__}")


def cost_of(result: Result) -> list[float]:
    """Of two results, the better has the lesser list."""
    costs = as_costs(result.grounded, result.objective)
    return [result.proximity or 0, result.stats.get("changes", 0), *costs]


def as_costs(model: Grounded, objective: Sequence[float | None]) -> list[float]:
    pairs = zip(model.objectives, objective, strict=True)
    return [math.inf if value is None else -value if each.maximize else value for each, value in pairs]


def extend_trace(trace: list[list[Any]], seconds: float, figures: Sequence[object]) -> None:
    if len(trace) >= TRACE_LENGTH:
        del trace[1::2]
    trace.append([max(round(seconds, 6), trace[-1][0] if trace else 0), *figures])


class _Pace:
    """Keeps a recurring job to a small share of the time, and from running past the end."""

    def __init__(self, least: float, end: float | None) -> None:
        self._least, self._end, self._due, self._took = least, end or math.inf, least, 0.0

    def is_due(self, now: float) -> bool:
        return self._due <= now < self._end - self._took

    @contextmanager
    def job(self, now: float) -> Iterator[None]:
        began = perf_counter()
        yield
        self._took = perf_counter() - began
        self._due = now + max(self._least, _LEISURE * self._took)


class Watch:
    """`best` is the best result that has been checked so far, if anyone needed one."""

    def __init__(
        self,
        audience: Audience,
        judge: Callable[[Array, Progress], Result],
        end: float | None,
        keeps_trace: bool,
    ) -> None:
        self._audience, self._judge = audience, judge
        self._is_eager = keeps_trace or audience.on_improvement is not None
        self._reports, self._checks = _Pace(_REPORT_SECONDS, end), _Pace(0, end)
        self._saves = _Pace(_SAVE_SECONDS, end)
        self._seen: tuple[float, ...] = ()
        self._trace: list[list[Any]] = []
        self._has_failed = False
        self.best: Result | None = None
        self._announced: Result | None = None
        self._saved: Result | None = None

    def begin(self, start: Result | None) -> None:
        if start:
            self._keep(start, 0.0)

    def tick(self, progress: Progress) -> None:
        """Raises `KeyboardInterrupt`, which ends a search in good order, if a callback asks for that."""
        audience, now = self._audience, progress.seconds
        will_save = audience.checkpoint is not None and self._saves.is_due(now)
        is_wanted = (self._is_eager or will_save) and self._checks.is_due(now)
        if is_wanted and progress.snapshot and progress.cost != self._seen:
            with self._checks.job(now):
                self._check(progress.snapshot(), progress)
        if will_save and self.best is not self._saved:
            with self._saves.job(now):
                self._save(self.best)
        answers = [self._announce(self.best)]
        if audience.on_progress and self._reports.is_due(now):
            if self.best and self.best.changes is not None:  # the search's own figure is of the changes
                progress = replace(progress, objective=next(iter(self.best.objective), None))
            with self._reports.job(now):
                answers.append(audience.on_progress(progress))
        if any(isinstance(answer, bool | np.bool_) and answer for answer in answers):
            raise KeyboardInterrupt

    @contextmanager
    def guard(self) -> Iterator[None]:
        """An exception from a callback must not cost the checkpoint what was found."""
        try:
            yield
        except Exception:
            self._save(self.best)
            raise

    def finish(self, result: Result) -> Result:
        if self._audience.checkpoint and self._audience.checkpoint.is_final:
            self._save(result)
        if result.proximity is not None:
            self._announce(result)
        return result

    def trace_to(self, result: Result) -> list[list[Any]]:
        """The improvements that were checked, up to the last."""
        self._keep(result, result.stats["search_seconds"])
        return list(self._trace)

    def _check(self, assignment: Array, progress: Progress) -> None:
        result = self._judge(assignment, progress)
        # A copy that was made while the state was being written is tried again, once.
        is_new = self._keep(result, progress.seconds)
        self._seen = progress.cost if is_new or self._seen == (*progress.cost, 0) else (*progress.cost, 0)

    def _keep(self, result: Result, seconds: float) -> bool:
        if self.best and cost_of(self.best) <= cost_of(result):
            return False
        extend_trace(self._trace, seconds, [result.proximity, next(iter(result.objective), None)])
        self.best, result.trace = result, list(self._trace)
        return True

    def _announce(self, result: Result | None) -> object:
        callback, last = self._audience.on_improvement, self._announced
        if callback is None or result is None or (last and cost_of(last) <= cost_of(result)):
            return None
        self._announced = result
        return callback(result)

    def _save(self, result: Result | None) -> None:
        if result is None or (checkpoint := self._audience.checkpoint) is None:
            return
        try:
            checkpoint.save(result)
            self._saved, self._has_failed = result, False
        except Error as error:  # the search goes on, and so does the result
            if not self._has_failed:
                _log.warning("warning: %s", error)
            self._has_failed = True
