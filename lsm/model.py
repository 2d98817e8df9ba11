"""A compiled model, which can be solved and can check assignments."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

from lsm.compiler.columns import Array
from lsm.compiler.ground import Grounded
from lsm.dsl.errors import DataError
from lsm.readers import json_data
from lsm.readers.source import FilePath, Source
from lsm.result import Result
from lsm.settings import (
    DEFAULT_BACKEND,
    MAX_THREADS,
    available_cores,
    choose_backend,
    finite_number,
    whole_number,
)

if TYPE_CHECKING:
    from lsm.backends.run import Outcome, Progress
    from lsm.compiler.lower import Problem

Assignment = Result | Mapping[str, Any] | FilePath


class Model:
    """Made by `lsm.compile` or `lsm.load`. It can be solved and checked any number of times."""

    def __init__(self, grounded: Grounded, compile_seconds: float) -> None:
        self._grounded = grounded
        self._compile_seconds = compile_seconds
        self._problem: Problem | None = None

    def prepare(self) -> Problem | None:
        """Do the part of compiling that only a search needs. With an empty domain there is none."""
        if self._problem is None and not self._grounded.empty_domain:
            started = perf_counter()
            from lsm.compiler.lower import lower  # A mere check does not wait for Numba to load.

            self._problem = lower(self._grounded)
            self._compile_seconds += perf_counter() - started
        return self._problem

    def solve(
        self,
        /,
        *,
        backend: str = DEFAULT_BACKEND,
        time: float | None = None,
        steps: int | None = None,
        target: float | None = None,
        seed: int = 0,
        threads: int | None = None,
        start: Assignment | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        **options: object,
    ) -> Result:
        """Search for the best assignment. `options` are the backend's own.

        The search ends after `time` seconds, after `steps` moves on each thread, or when the first
        objective reaches `target`; with no limit it stops by itself. Ctrl-C ends it too, and the
        result then has the best so far, with `interrupted` set. `start` is as for `check`.
        `on_progress` is called about ten times a second.
        """
        from lsm.backends.run import Limits, search

        method = choose_backend(backend)
        settings = method.configure(options)
        limits = Limits(
            time=None if time is None else finite_number("time", time, 0),
            steps=None if steps is None else whole_number("steps", steps, 0),
            target=None if target is None else finite_number("target", target),
            seed=whole_number("seed", seed, 0),
            threads=available_cores()
            if threads is None
            else whole_number("threads", threads, 1, MAX_THREADS),
        )
        if target is not None and not self._grounded.objectives:
            raise DataError("a target was given, but the model has no objective")
        first = None if start is None else self._encode(start)

        problem = self.prepare()
        stats = self._stats() | {"backend": backend, "seed": limits.seed, "threads": limits.threads}
        if problem is None:
            return Result(self._grounded, None, stats, statuses=("feasible", "infeasible"))
        return self._conclude(search(problem, method, settings, limits, first, on_progress), stats)

    def check(self, assignment: Assignment, /) -> Result:
        """Judge an assignment: values by variable name, a result, or a JSON file that holds either."""
        return Result(
            self._grounded, self._encode(assignment), self._stats(), statuses=("feasible", "violated")
        )

    def _conclude(self, outcome: Outcome, stats: dict[str, Any]) -> Result:
        stats["steps"] = int(outcome.steps)
        stats["compile_seconds"] = round(self._compile_seconds + outcome.kernel_seconds, 6)
        stats["search_seconds"] = round(outcome.seconds, 6)
        judge = partial(
            Result,
            self._grounded,
            outcome.assignment,
            stats,
            statuses=(
                "optimal" if outcome.proved and self._grounded.objectives else "feasible",
                "infeasible" if outcome.proved else "unknown",
            ),
            trace=outcome.trace,
        )
        try:
            return judge(interrupted=outcome.interrupted)
        except KeyboardInterrupt:  # One that just missed the search must not cost its result.
            return judge(interrupted=True)

    def _stats(self) -> dict[str, Any]:
        """The figures before any search."""
        return {
            "backend": None,
            "seed": None,
            "threads": None,
            "steps": 0,
            "compile_seconds": round(self._compile_seconds, 6),
            "search_seconds": 0.0,
        }

    def _encode(self, assignment: Assignment) -> Array:
        given: Any = assignment
        if isinstance(given, str | os.PathLike):
            given = json_data.read(Source.read(given))
        if isinstance(given, Result):
            given = given.values
        elif isinstance(given, Mapping) and "values" in given:
            # A model may have a variable called `values`, but a whole result has other fields too.
            names = {array.name for array in self._grounded.arrays}
            given = given if given.keys() <= names else given["values"]
        return self._grounded.encode(given)
