"""One run as MiniZinc's solver: solutions, statuses and statistics in the form that it reads."""

import time
from dataclasses import dataclass
from typing import Any

from lsm.backends.engine.run import Progress
from lsm.commands import console
from lsm.commands.signals import Signals
from lsm.dsl.errors import ModelError
from lsm.minizinc.model import FlatModel
from lsm.minizinc.parser import Named
from lsm.readers.source import Source
from lsm.result import Result

_ALL = 1000  # how many solutions of a satisfaction problem are sought for "all"


@dataclass(frozen=True)
class Flags:
    """The standard flags."""

    all_solutions: bool
    intermediate: bool
    num_solutions: int
    parallel: int | None
    random_seed: int
    statistics: bool
    time_limit: int  # in milliseconds, of the whole run; 0 for none
    verbose: bool


class Run:
    def __init__(self, path: str, flags: Flags, signals: Signals, started: float) -> None:
        self._flags, self._signals, self._started = flags, signals, started
        self._model = FlatModel(Source.read(path, ModelError))
        self._printed: set[int] = set()
        self._best: list[float | None] | None = None
        self._reported: tuple[float, float | None] | None = None

    def solve(self) -> None:
        flags, model = self._flags, self._model
        model.prepare()
        ready, optimises = time.perf_counter() - self._started, bool(model.grounded.objectives)
        wanted = flags.num_solutions or _ALL * flags.all_solutions
        result = model.solve(
            time=max(flags.time_limit / 1000 - ready, 0) if flags.time_limit else None,
            seed=flags.random_seed % 2**63,
            threads=flags.parallel,
            solutions=wanted if wanted > 1 and not optimises else None,
            on_progress=self._on_progress,
            on_improvement=self._print if optimises and (wanted or flags.intermediate) else None,
        )
        self._signals.search_is_over()
        for solution in result.solutions or [result]:
            self._print(solution)
        if result.status == "optimal" and self._best == result.objective:
            console.write("==========\n")
        elif not self._printed:
            console.write(f"====={'UNSATISFIABLE' if result.status == 'infeasible' else 'UNKNOWN'}=====\n")
        if flags.statistics:
            self._print_statistics(result, ready)

    def _on_progress(self, progress: Progress) -> None:
        self._signals.search_is_running()
        if self._flags.verbose and self._reported != (figures := (progress.proximity, progress.objective)):
            objective = "" if progress.objective is None else f", objective {progress.objective}"
            console.note(f"% {progress.seconds:.1f} s: H = {progress.proximity}{objective}")
            self._reported = figures

    def _print(self, result: Result) -> bool:
        """Returns whether enough solutions have been printed."""
        limit = self._flags.num_solutions
        is_new = not result.objective or result.objective != self._best
        if result.feasible and is_new and not 0 < limit <= len(self._printed):
            shown = self._model.program.shown(result.grounded, result.assignment)
            text = "".join(f"{named.name} = {_spelt(named, values)};\n" for named, values in shown)
            if (key := hash((text, *result.objective))) not in self._printed:
                console.write(f"{text}----------\n")
                self._printed.add(key)
            self._best = result.objective
        return 0 < limit <= len(self._printed)

    def _print_statistics(self, result: Result, ready: float) -> None:
        figures = {
            "initTime": round(ready, 3),
            "solveTime": result.stats["search_seconds"],
            "solutions": len(self._printed),
            "variables": int(self._model.program.plan.searched.sum()),
            "steps": result.stats["steps"],
            **({"objective": self._best[0]} if self._best else {}),
        }
        lines = [f"%%%mzn-stat: {name}={value}\n" for name, value in figures.items()]
        console.write("".join(lines) + "%%%mzn-stat-end\n")


def _spelt(named: Named, values: list[Any]) -> str:
    text = ", ".join(map(str, values)).lower()
    ranges = "".join(f"{first}..{last}, " for first, last in named.ranges)
    return f"array{len(named.ranges)}d({ranges}[{text}])" if ranges else text
