"""A compiled model, which can be solved and can check assignments."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any

from lsm import models
from lsm.compiler.ground.model import Grounded
from lsm.dsl.errors import DataError, Place
from lsm.export.forms import Checkpoint
from lsm.readers.source import FilePath
from lsm.result import Result, judged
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
from lsm.study.comparison import Comparison, Entrant, Method, Trial, compare, methods

if TYPE_CHECKING:
    from distributed import Client

    from lsm.backends.engine.run import Progress
    from lsm.backends.options import Backend
    from lsm.compiler.lower import Problem
    from lsm.study.chain import Chain
    from lsm.study.inspection import Inspection

Assignment = Result | Mapping[str, Any] | FilePath

_KEYWORDS = (
    *("time", "steps", "target", "seed", "threads", "start", "fix", "fewest_changes"),
    *("checkpoint", "on_progress", "on_improvement", "cluster"),
)


class Model:
    """Made by `lsm.compile` or `lsm.load`. It can be solved and checked any number of times.

    `warnings` are of what was probably not meant, each with a `message` and a `place`. They are logged too.
    """

    def __init__(self, grounded: Grounded, compile_seconds: float, can_prove: bool = True) -> None:
        """Unless it `can_prove`, the model is only a part of the user's, so no search settles anything."""
        self._grounded, self._can_prove = grounded, can_prove
        self._compile_seconds = compile_seconds
        self._problem: Problem | None = None
        self.warnings = [warning for warning in grounded.warnings if not _is_bundled(warning.place)]
        for warning in self.warnings:
            logging.getLogger("lsm").warning("warning: %s", warning)

    @property
    def grounded(self) -> Grounded:
        return self._grounded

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
        backend: str | Backend[Any] = DEFAULT_BACKEND,
        time: float | None = None,
        steps: int | None = None,
        target: float | None = None,
        seed: int = 0,
        threads: int | None = None,
        cluster: Client | str | None = None,
        start: Assignment | None = None,
        fix: Assignment | Sequence[Assignment] | None = None,
        fewest_changes: bool = False,
        solutions: int | None = None,
        history: int | None = None,
        checkpoint: FilePath | Checkpoint | None = None,
        diagnose: bool = False,
        on_progress: Callable[[Progress], object] | None = None,
        on_improvement: Callable[[Result], object] | None = None,
        **options: object,
    ) -> Result:
        """Search for the best assignment. `options` are the backend's own.

        The search ends after `time` seconds, after `steps` moves on each thread, or when the first
        objective reaches `target`; with no limit it stops by itself. Ctrl-C ends it too, and the
        result then has the best so far, with `interrupted` set.

        `cluster` is a Dask client or a scheduler's address. Each of its workers then searches as an island.

        `start` is as for `check`, but may be partial or outdated. `fix` pins some values, in the same forms
        or as `"x[3]=7"`. `fewest_changes` ranks staying close to `start` before the objectives.
        `solutions` asks for up to that many distinct ones, the best first, in `Result.solutions`.
        `history` asks for up to that many samples of the first thread's course, in `Result.history`.
        `checkpoint` is a file that always has the best so far. `diagnose` works `Result.conflict` out
        within `time`, rather than on first use.

        `on_progress` is called about ten times a second, and `on_improvement` with a `Result` for each
        new best. Either stops the search by returning True.
        """
        from lsm.backends.engine.run import Limits
        from lsm.cluster import islands_on
        from lsm.replanning.replan import Replan
        from lsm.solving import Solving
        from lsm.watching import Audience

        method = choose_backend(backend)
        settings = configure(backend, options, _KEYWORDS)
        limits = Limits(
            time=None if time is None else finite_number("time", time, 0),
            steps=None if steps is None else whole_number("steps", steps, 0),
            target=None if target is None else finite_number("target", target),
            seed=whole_number("seed", seed, 0),
            threads=whole_number(
                "threads", available_cores() if threads is None else threads, 1, MAX_THREADS
            ),
        )
        if target is not None and not self._grounded.objectives:
            raise DataError("a target was given, but the model has no objective")
        if target is not None and fewest_changes:
            raise DataError("a target is for the first objective, but the fewest changes rank before it")
        wanted = None if solutions is None else whole_number("solutions", solutions, 1)
        samples = None if history is None else whole_number("history", history, 2, MAX_SAMPLES)
        if wanted and samples:
            raise DataError("a history is of one run, so it cannot be had together with several solutions")
        islands = None if cluster is None else islands_on(cluster, threads, solutions, history)

        if not isinstance(checkpoint, Checkpoint | None):
            checkpoint = Checkpoint(checkpoint, self._grounded)
        audience = Audience(on_progress, on_improvement, checkpoint, diagnose)

        started = perf_counter()
        replan = Replan(self._grounded, start, fix, fewest_changes)
        seconds = perf_counter() - started
        problem = replan.problem or self.prepare()
        stats = self._stats(seconds) | {
            "backend": method.name,
            "seed": limits.seed,
            "threads": limits.threads,
        }
        stats |= {"fixed": replan.pins.count} if replan.pins.count else {}
        solving = Solving(replan, limits, stats, audience, self._can_prove)
        return solving.run(problem, method, settings, wanted, samples, islands)

    def check(self, assignment: Assignment, /) -> Result:
        """Judge an assignment: values by variable name, a result, or a JSON, CSV or xlsx file."""
        from lsm.replanning.assignments import encode

        return judged(self._grounded, encode(self._grounded, assignment), self._stats())

    def inspect(self) -> Inspection:
        """What the compiler made of the model: its variables, blocks and moves, and its costliest lines."""
        from lsm.study.inspection import inspect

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
        from lsm.compiler.lower import lower
        from lsm.study.chain import Chain

        options = {"neighbourhood": neighbourhood, "penalty": penalty}
        settings = choose_backend("random-walk").configure(options)
        temperature = None if temperature is None else finite_number("temperature", temperature, 0)
        noise = finite_number("noise", noise, 0, 1)
        self._require_states()
        return Chain(
            Survey(lower(self._grounded, settings.derive), settings, MAX_STATES),
            lambda assignment: judged(self._grounded, assignment, self._stats()),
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

    def _stats(self, more_seconds: float = 0) -> dict[str, Any]:
        """The figures before any search."""
        return {
            "backend": None,
            "seed": None,
            "threads": None,
            "steps": 0,
            "compile_seconds": round(self._compile_seconds + more_seconds, 6),
            "search_seconds": 0.0,
        }


def _is_bundled(place: Place | None) -> bool:
    """Whether this is a line of a bundled model, which its user did not write and cannot mend."""
    if place is None or (name := place.file.removesuffix(".lsm")) not in models.names():
        return False
    return models.source(name).splitlines()[place.line - 1 : place.line] == [place.text]
