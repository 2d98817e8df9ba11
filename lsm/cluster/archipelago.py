"""The client's side of a run: it follows the islands until they end or are lost, and draws the conclusion."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any

from distributed import Client

from lsm.backends.engine.run import Limits, Outcome, Progress
from lsm.backends.options import Backend
from lsm.cluster.finds import Finds
from lsm.cluster.island import Ending
from lsm.cluster.islands import Islands
from lsm.cluster.link import Envoy, Link
from lsm.cluster.parcel import pack
from lsm.compiler.columns import Array
from lsm.compiler.lower import Problem
from lsm.dsl.errors import Error

_log = logging.getLogger("lsm")

_LEAST_PATIENCE, _PATIENCE = 2.0, 10.0  # seconds for a scheduler to answer, or for a worker to appear
_NOTICEABLE = 3.0  # seconds of compiling
_LEISURE = 10  # checking waits this many times as long as it took


class Archipelago:
    """For one search, after which `stats` has its figures."""

    def __init__(self, cluster: Client | str, threads: int | None) -> None:
        self._cluster, self._threads = cluster, threads
        self._noted: set[str] = set()
        self.stats: dict[str, Any] = {}

    def search(
        self,
        problem: Problem,
        backend: Backend[Any],
        settings: Any,
        limits: Limits,
        start: Array | None,
        on_progress: Callable[[Progress], None],
    ) -> Outcome:
        """As `engine.run.search`."""
        began, interrupted = perf_counter(), False
        time = math.inf if limits.time is None else limits.time
        patience = min(max(time, _LEAST_PATIENCE), _PATIENCE)
        parcel = pack(problem.grounded, backend, settings, limits, start)
        self._link, self._finds = Link(self._cluster, parcel, patience), Finds(problem.grounded)
        self._islands = Islands(self._link, self._finds, limits, self._threads)
        try:
            try:
                if trouble := self._follow(time, patience, on_progress):
                    self._give_up(trouble)
            finally:
                self._islands.recall()
        except KeyboardInterrupt:
            interrupted = True
        finally:
            self._link.close()
        # Envoys may still be at work, and only endings that came before the last check count.
        endings = {envoy: envoy.ending for envoy in self._islands.envoys if envoy.ending}
        self._check()
        failure = self._islands.failure
        if not self._finds.best:
            raise failure or KeyboardInterrupt  # nothing else ends a search that has nothing
        return replace(self._conclude(endings, began), interrupted=interrupted, failure=failure)

    def _follow(self, time: float, patience: float, on_progress: Callable[[Progress], None]) -> str | None:
        """Returns what went wrong, if the run cannot go on."""
        link, finds, islands = self._link, self._finds, self._islands
        inhabited, check_at, seconds = perf_counter(), 0.0, 0.0
        while True:
            link.wait(0.02)
            islands.review()
            self._explain()
            now, is_done = perf_counter(), islands.are_done
            if now >= check_at:
                self._check()
                check_at = now + _LEISURE * (perf_counter() - now)
            if finds.best:
                seconds = max(seconds, islands.clock())
                on_progress(finds.progress(seconds, sum(envoy.report.steps for envoy in islands.envoys)))
            if is_done or islands.failure or (finds.best and islands.clock() >= time):
                return None
            if not link.is_up or (now - link.heard > _PATIENCE and not link.is_uploading):
                return f"the scheduler at {link.address} was lost"
            if islands.keep_dying:
                return "the workers keep dying; do they have enough memory?"
            islands.settle()
            if link.is_uploading or any(envoy.is_active and envoy.has_begun for envoy in islands.envoys):
                inhabited = now
            elif islands.are_refused or now - inhabited > patience:
                refusals = "".join(f"\n  {e.worker}: {e.refusal}" for e in islands.envoys if e.refusal)
                return (
                    f"the cluster at {link.address} has no worker that is free and able to search{refusals}"
                )

    def _check(self) -> None:
        for envoy in self._islands.envoys:
            if envoy.finds:
                self._finds.offer(*envoy.finds.pop(), envoy)

    def _give_up(self, trouble: str) -> None:
        self._check()
        if not self._finds.best:
            raise Error(trouble)
        _log.warning("warning: the search ends early, with the best so far: %s", trouble)

    def _explain(self) -> None:
        """Say once why the run has fewer islands than workers, or seems to stand still."""
        envoys = self._islands.envoys
        for envoy in envoys:
            if envoy.refusal and any(other.has_begun and not other.refusal for other in envoys):
                self._note(logging.WARNING, f"warning: worker {envoy.worker} is left out: {envoy.refusal}")
            if envoy.is_lost and envoy.has_begun and self._link.is_up:
                self._note(logging.WARNING, f"warning: the island on worker {envoy.worker} was lost")
            if envoy.report.is_compiling and envoy.report.compile_seconds > _NOTICEABLE:
                self._note(logging.INFO, "Workers are compiling the model, and any kernels that they lack.")

    def _note(self, level: int, message: str) -> None:
        if message not in self._noted:
            self._noted.add(message)
            _log.log(level, "%s", message)

    def _conclude(self, endings: dict[Envoy, Ending], began: float) -> Outcome:
        finds, islands = self._finds, self._islands
        assert finds.best
        envoys = [envoy for envoy in islands.envoys if envoy.has_begun and not envoy.refusal]
        reports = [envoy.report for envoy in envoys]
        seconds = max(report.seconds for report in reports) if endings else islands.clock()
        compiling = min(reports, key=lambda report: (not report.seconds, report.lag)).compile_seconds
        waiting = max(perf_counter() - began - seconds - compiling, 0)
        self.stats = {
            "threads": max(envoy.threads for envoy in envoys),
            "islands": len(envoys),
            "islands_lost": sum(envoy.is_lost for envoy in envoys),
            "migrations": sum(report.migrations for report in reports),
            "model_uploads": self._link.uploads,
            "coordination_seconds": round(waiting + max(report.trade_seconds for report in reports), 6),
        }
        proved = any(finds.bears_out(ending.outcome, envoy) for envoy, ending in endings.items())
        steps = sum(report.steps for report in reports)
        outcome = Outcome(finds.best[1], finds.trace, steps, seconds, compiling, proved, interrupted=False)
        is_whole = len(endings) == len(islands.seeds)
        return self._repeatable(endings, outcome) if islands.are_fixed and is_whole else outcome

    def _repeatable(self, endings: dict[Envoy, Ending], outcome: Outcome) -> Outcome:
        """The first to finish wins, counted in steps; or else the best, and then the first."""
        islands, finds, last = self._islands, self._finds, self._islands.finished_at
        rivals = [envoy for envoy, ending in endings.items() if ending.finished_at == last]
        winner = min(rivals, key=lambda envoy: (finds.cost_from(envoy), islands.seeds.index(envoy.seed)))
        won = endings[winner].outcome
        steps = (e.report.steps if last is None else min(e.report.steps, last * e.threads) for e in endings)
        proved = finds.bears_out(won, winner)
        return replace(outcome, assignment=won.assignment, trace=won.trace, steps=sum(steps), proved=proved)
