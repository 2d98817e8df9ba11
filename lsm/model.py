"""A compiled model, which can be solved and can check assignments."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from time import perf_counter
from typing import TYPE_CHECKING, Any

from lsm.comparison import Comparison, Entrant, Method, Trial, compare, methods
from lsm.compiler.columns import Array
from lsm.compiler.ground.model import Assessment, Grounded
from lsm.dsl.errors import DataError
from lsm.readers import json_data
from lsm.readers.source import FilePath, Source
from lsm.result import Result, Status
from lsm.settings import (
    DEFAULT_BACKEND,
    DEFAULT_NOISE,
    DEFAULT_SEEDS,
    DEFAULT_TRIAL_SECONDS,
    MAX_SAMPLES,
    MAX_STATES,
    MAX_THREADS,
    available_cores,
    choose_backend,
    configure,
    finite_number,
    whole_number,
)

if TYPE_CHECKING:
    from lsm.backends.engine.run import Outcome, Progress
    from lsm.chain import Chain
    from lsm.compiler.lower import Problem
    from lsm.inspection import Inspection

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
        solutions: int | None = None,
        history: int | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        **options: object,
    ) -> Result:
        """Search for the best assignment. `options` are the backend's own.

        The search ends after `time` seconds, after `steps` moves on each thread, or when the first
        objective reaches `target`; with no limit it stops by itself. Ctrl-C ends it too, and the
        result then has the best so far, with `interrupted` set. `start` is as for `check`.
        `solutions` asks for up to that many distinct ones, the best first, in `Result.solutions`.
        `history` asks for up to that many samples of the first thread's course, in `Result.history`.
        `on_progress` is called about ten times a second.
        """
        from lsm.backends.engine.history import Recorder
        from lsm.backends.engine.pool import collect
        from lsm.backends.engine.run import Limits, search

        method = choose_backend(backend)
        settings = configure(backend, options, ("time", "steps", "target", "seed", "threads", "start"))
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
        wanted = None if solutions is None else whole_number("solutions", solutions, 1)
        samples = None if history is None else whole_number("history", history, 2, MAX_SAMPLES)
        if wanted and samples:
            raise DataError("a history is of one run, so it cannot be had together with several solutions")

        problem = self.prepare()
        stats = self._stats() | {"backend": backend, "seed": limits.seed, "threads": limits.threads}
        if problem is None:
            statuses: tuple[Status, Status] = ("feasible", "infeasible")
            return Result(self._grounded, None, stats, statuses=statuses, solutions=[] if wanted else None)
        if wanted:
            outcome, found = collect(problem, wanted, method, settings, limits, first, on_progress)
            return self._conclude(outcome, stats, solutions=[self._judged(verdict) for verdict in found])
        recorder = Recorder(method, samples) if samples else None
        outcome = search(
            problem, recorder.backend if recorder else method, settings, limits, first, on_progress
        )
        return self._conclude(outcome, stats, history=recorder.columns(self._maximize) if recorder else None)

    def check(self, assignment: Assignment, /) -> Result:
        """Judge an assignment: values by variable name, a result, or a JSON file that holds either."""
        return self._judged(self._grounded.assess(self._encode(assignment)))

    def inspect(self) -> Inspection:
        """What the compiler made of the model: its variables, blocks and moves, and its costliest lines."""
        from lsm.inspection import inspect

        self._require_states()
        problem = self.prepare()
        assert problem is not None
        return inspect(problem)

    def compare(
        self,
        backends: Iterable[Entrant] | None = None,
        /,
        *,
        seeds: int = DEFAULT_SEEDS,
        time: float | None = None,
        steps: int | None = None,
        target: float | None = None,
        threads: int = 1,
        on_run: Callable[[str, Trial], None] | None = None,
    ) -> Comparison:
        """Solve with each backend, or all of them, and each seed from 0 to `seeds - 1`.

        A backend is `"anneal"`, `"walksat:noise=0.3"` or `("walksat", {"noise": 0.3})`. The limits are
        those of one run, as for `solve`; with neither `time` nor `steps`, a run gets 0.2 seconds.
        Ctrl-C keeps the runs that have finished. `on_run` is called after each.
        """
        from lsm.backends import BACKENDS

        chosen = methods(BACKENDS if backends is None else backends)
        self._require_states()
        time = DEFAULT_TRIAL_SECONDS if time is None and steps is None else time

        def run(method: Method, seed: int) -> Result:
            limits: dict[str, Any] = {"time": time, "steps": steps, "target": target, "threads": threads}
            return self.solve(backend=method.backend, seed=seed, **limits, **method.options)

        return compare(run, chosen, whole_number("seeds", seeds, 1), self._maximize, target, on_run)

    def chain(
        self,
        *,
        neighbourhood: str = "auto",
        penalty: float | None = None,
        temperature: float | None = None,
        noise: float = DEFAULT_NOISE,
    ) -> Chain:
        """The state space of a small model, and the exact Markov chains of the textbook methods on it.

        The options are the backends' own. `temperature` is annealing's, by default the median rise of
        energy between neighbours, and `noise` is WalkSAT's.
        """
        from lsm.backends.engine.survey import Survey
        from lsm.chain import Chain
        from lsm.compiler.lower import lower

        settings = choose_backend("random-walk").configure(
            {"neighbourhood": neighbourhood, "penalty": penalty}
        )
        temperature = None if temperature is None else finite_number("temperature", temperature, 0)
        noise = finite_number("noise", noise, 0, 1)
        self._require_states()
        return Chain(
            Survey(lower(self._grounded, settings.derive), settings, MAX_STATES),
            lambda assignment: self._judged(self._grounded.assess(assignment)),
            bool(self._grounded.objectives),
            temperature,
            noise,
        )

    @property
    def _maximize(self) -> bool | None:
        """The sense of the first objective, if there is one."""
        return self._grounded.objectives[0].maximize if self._grounded.objectives else None

    def _require_states(self) -> None:
        if self._grounded.empty_domain:
            raise DataError(f"there is nothing to search, since {self._grounded.empty_domain}")

    def _judged(self, verdict: Assessment) -> Result:
        return Result(self._grounded, verdict, self._stats(), statuses=("feasible", "violated"))

    def _conclude(self, outcome: Outcome, stats: dict[str, Any], **extras: Any) -> Result:
        from lsm.compiler.lower import tidy

        stats["steps"] = int(outcome.steps)
        stats["compile_seconds"] = round(self._compile_seconds + outcome.kernel_seconds, 6)
        stats["search_seconds"] = round(outcome.seconds, 6)
        statuses: tuple[Status, Status] = (
            "optimal" if outcome.proved and self._grounded.objectives else "feasible",
            "infeasible" if outcome.proved else "unknown",
        )

        def judge(interrupted: bool) -> Result:
            tidy(self._grounded)
            verdict = self._grounded.assess(outcome.assignment)
            tidy(self._grounded)
            return Result(
                self._grounded,
                verdict,
                stats,
                statuses=statuses,
                trace=outcome.trace,
                interrupted=interrupted,
                **extras,
            )

        try:
            return judge(outcome.interrupted)
        except KeyboardInterrupt:  # One that just missed the search must not cost its result.
            return judge(True)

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
