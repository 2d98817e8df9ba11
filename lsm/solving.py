"""One call of `Model.solve`: from the start, through the search, to a result that is checked from scratch."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

from lsm.backends.engine.history import Recorder
from lsm.backends.engine.pool import collect
from lsm.backends.engine.run import Limits, Outcome, Progress, search
from lsm.backends.options import Backend
from lsm.compiler.columns import Array
from lsm.compiler.foreign import forgiving
from lsm.compiler.lower import Problem, tidy
from lsm.conflict import Diagnosis
from lsm.replanning.replan import Replan
from lsm.result import Result, Status
from lsm.watching import Audience, Watch, cost_of

if TYPE_CHECKING:
    from lsm.cluster.archipelago import Archipelago

_DIAGNOSIS_SECONDS, _DIAGNOSIS_SHARE = 0.7, 0.1  # the least and the usual, where no limit says otherwise
_BRIEF, _GRACE = 0.5, 0.1  # so brief a run lends the diagnosis half of what it may overrun
_TOY_SECONDS = 1.7  # a toy model's run is over by then
_LONGEST_WAIT = 15.0  # for a first solution, before the diagnosis begins beside the search


class Solving:
    def __init__(
        self, replan: Replan, limits: Limits, stats: dict[str, Any], audience: Audience, can_prove: bool
    ) -> None:
        self._can_prove = can_prove
        self._replan, self._limits, self._stats, self._audience = replan, limits, stats, audience
        self._watch = Watch(audience, self._interim, limits.time, keeps_trace=replan.counts_changes)
        self._diagnosis: Diagnosis | None = None
        self._filling: Outcome | None = None

    def run(
        self,
        problem: Problem | None,
        backend: Backend[Any],
        settings: Any,
        wanted: int | None,
        samples: int | None,
        islands: Archipelago | None,
    ) -> Result:
        """`problem` is None if a domain is empty. `wanted` is of solutions, and `samples` of history."""
        replan = self._replan
        if problem is None:
            result = Result(replan.model, None, self._stats, statuses=("feasible", "infeasible"))
            result.solutions = [] if wanted else None
            return self._watch.finish(result)
        self._filling = replan.fill(self._limits)
        given = None if replan.start is None else self._judged(replan.start)
        self._watch.begin(given)
        limits, start = self._limits_left(), None if replan.start is None else replan.inward(replan.start)
        recorder = Recorder(backend, samples) if samples else None
        with self._watch.guard():
            if wanted:
                outcome, found = collect(problem, wanted, backend, settings, limits, start, self._on_tick)
            elif islands:
                outcome, found = islands.search(problem, backend, settings, limits, start, self._on_tick), []
                self._stats = self._stats | islands.stats
            else:
                backend = recorder.backend if recorder else backend
                outcome, found = search(problem, backend, settings, limits, start, self._on_tick), []
        if failure := outcome.failure or (self._filling and self._filling.failure):
            self._fail(failure, outcome, given)
        try:
            result = self._conclude(outcome, given)
            if replan.model.world.functions:
                result.outputs  # noqa: B018 (they may raise too)
        except KeyboardInterrupt:  # One that just missed the search must not cost its result.
            result = self._conclude(replace(outcome, interrupted=True), given)
        except Exception as error:
            if not replan.model.world.functions:
                raise
            self._fail(error, outcome, given)
        if wanted:
            result.solutions = [self._judged(replan.outward(verdict.assignment)) for verdict in found]
            if given and given.feasible and not any(cost_of(s) <= cost_of(given) for s in result.solutions):
                result.solutions = [given, *result.solutions][:wanted]
        if recorder:
            result.history = recorder.columns(next((o.maximize for o in problem.grounded.objectives), None))
        if self._can_prove and not result.feasible and not result.interrupted:
            self._diagnose(result, outcome)
        return self._watch.finish(result)

    def _fail(self, failure: BaseException, outcome: Outcome, given: Result | None) -> NoReturn:
        """Raise the exception of a user's function, with the best so far saved and attached."""
        with forgiving():
            result = self._conclude(replace(outcome, interrupted=True, proved=False), given)
            result.outputs  # noqa: B018 (later they would raise again)
            self._watch.finish(result)
        with suppress(AttributeError):
            failure.result = result  # type: ignore[attr-defined]
        raise failure

    def _limits_left(self) -> Limits:
        limits, spent = self._limits, self._filling
        if spent is None:
            return limits
        time = None if limits.time is None else max(limits.time - spent.seconds, 0)
        each = math.ceil(spent.steps / limits.threads)
        steps = None if limits.steps is None else max(limits.steps - each, 0)
        return replace(limits, time=time, steps=0 if spent.interrupted else steps)

    def _on_tick(self, progress: Progress) -> None:
        if spent := self._filling:
            seconds, steps = progress.seconds + spent.seconds, progress.steps + spent.steps
            progress = replace(progress, seconds=seconds, steps=steps)
        self._watch.tick(progress)
        time = self._limits.time
        if not (
            self._audience.diagnose and self._can_prove and time and progress.proximity and progress.snapshot
        ):
            return
        # The search keeps all of its time, so the diagnosis runs beside its last part.
        if progress.seconds > min(time - max(0.15 * time, min(time / 2, 1)), _LONGEST_WAIT):
            self._diagnosis = self._diagnosis or self._new_diagnosis(progress.snapshot())
            self._diagnosis.advance(_with_grace(time) - progress.seconds, pause=0.05)
            if self._diagnosis.is_infeasible and self._diagnosis.is_over:
                raise KeyboardInterrupt

    def _new_diagnosis(self, closest: Array) -> Diagnosis:
        return Diagnosis(self._replan.searched, closest, self._limits.steps)

    def _diagnose(self, result: Result, outcome: Outcome) -> None:
        limits, spent = self._limits, result.stats["search_seconds"]
        diagnosis = self._diagnosis or self._new_diagnosis(outcome.assignment)
        seconds = max(_DIAGNOSIS_SECONDS, _DIAGNOSIS_SHARE * spent) if limits.steps is None else math.inf
        if self._audience.diagnose and limits.time is not None:
            seconds = _with_grace(limits.time) - spent
        elif limits.steps is None:
            seconds = max(seconds, _TOY_SECONDS - spent)

        def diagnose() -> Diagnosis:
            diagnosis.advance(seconds)
            return diagnosis

        result.diagnose = diagnose
        if self._audience.diagnose:
            try:
                diagnose()
            except KeyboardInterrupt:
                diagnosis.is_over = True
            if diagnosis.is_infeasible:
                result.status = "infeasible"

    def _conclude(self, outcome: Outcome, given: Result | None) -> Result:
        replan, parts = self._replan, [outcome, *filter(None, [self._filling])]
        linking, proved = sum(part.kernel_seconds for part in parts), outcome.proved and self._can_prove
        stats = self._stats | {
            "steps": sum(int(part.steps) for part in parts),
            "compile_seconds": round(self._stats["compile_seconds"] + linking, 6),
            "search_seconds": round(sum(part.seconds for part in parts), 6),
        }
        is_refuted = bool(self._diagnosis and self._diagnosis.is_infeasible and self._diagnosis.is_over)
        statuses: tuple[Status, Status] = (
            "optimal" if proved and replan.searched.objectives else "feasible",
            "infeasible" if proved or is_refuted else "unknown",
        )
        before = stats["search_seconds"] - outcome.seconds if self._filling else 0
        trace = [[round(seconds + before, 6), *figures] for seconds, *figures in outcome.trace]
        result = self._judged(replan.outward(outcome.assignment), stats, statuses, trace)
        # A start is mended to fit what the moves keep true, which may make it worse than it was.
        # What the watch saw depends on load, so it has no say in a run that must be repeatable.
        for rival in (given, self._watch.best if self._limits.steps is None else None):
            if rival and cost_of(rival) < cost_of(result):
                result = self._judged(rival.assignment, stats, statuses, rival.trace or [[0.0]])
        if replan.counts_changes:  # the search's own trace is of the changes
            result.trace = self._watch.trace_to(result)
        result.interrupted = any(part.interrupted for part in parts) and not is_refuted
        return result

    def _interim(self, assignment: Array, progress: Progress) -> Result:
        stats = self._stats | {"steps": progress.steps, "search_seconds": round(progress.seconds, 6)}
        with forgiving():  # a snapshot may be a state that the search never visited
            return self._judged(self._replan.outward(assignment), stats)

    def _judged(
        self,
        assignment: Array,
        stats: dict[str, Any] | None = None,
        statuses: tuple[Status, Status] = ("feasible", "unknown"),
        trace: list[list[Any]] | None = None,
    ) -> Result:
        replan = self._replan
        tidy(replan.model)
        verdict = replan.model.assess(assignment)
        tidy(replan.model)
        result = Result(replan.model, verdict, dict(stats or self._stats), statuses=statuses, trace=trace)
        if replan.counts_changes:
            result.stats["changes"], result.changes = replan.changes(assignment)
        return result


def _with_grace(time: float) -> float:
    return time + _GRACE * (time < _BRIEF)
