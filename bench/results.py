"""Raw results, kept as one JSON file for each family."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median_high

from bench.family import Family
from bench.runs import OURS, Run


@dataclass(frozen=True)
class Contest:
    """All runs on one instance."""

    family: Family
    instance: str
    best: float | None
    threads: int
    runs: list[Run]

    @property
    def limit(self) -> float:
        return max(run.limit for run in self.runs)

    @property
    def peers(self) -> list[str]:
        return list(dict.fromkeys(run.solver for run in self.runs if run.solver != OURS))

    def runs_of(self, solver: str, share: float = 1) -> list[Run]:
        return [
            run for run in self.runs if run.solver == solver and math.isclose(run.limit, share * self.limit)
        ]

    def cost(self, run: Run) -> float:
        """What is judged: the time to a solution, or else the objective with less made better."""
        if not run.trace:
            return math.inf
        return run.seconds if self.family.goal == "satisfy" else self.family.sign * run.value

    def median(self, solver: str, share: float = 1) -> float | None:
        """The median cost, or None if there was no such run."""
        costs = [self.cost(run) for run in self.runs_of(solver, share)]
        return median_high(costs) if costs else None

    def seconds_to(self, solver: str, percent: float) -> float:
        """The median time to come within a gap of the best-known value."""
        sign = self.family.sign
        goal = sign * self.best + abs(self.best) * percent / 100
        return median_high(
            next((seconds for seconds, value in run.trace if sign * value <= goal), math.inf)
            for run in self.runs_of(solver)
        )


def load(folder: Path, family: Family) -> list[Contest]:
    path = _path(folder, family)
    stored = json.loads(path.read_text()) if path.exists() else {}
    return [
        Contest(family, name, entry["best"], entry["threads"], [Run(**run) for run in entry["runs"]])
        for name, entry in stored.items()
    ]


def save(folder: Path, contest: Contest) -> None:
    """Replace all earlier runs on the instance, so that both sides are always measured together."""
    stored = {
        each.instance: {"best": each.best, "threads": each.threads, "runs": list(map(asdict, each.runs))}
        for each in [*load(folder, contest.family), contest]
    }
    _path(folder, contest.family).write_text(json.dumps(stored, separators=(",", ":")) + "\n")


def _path(folder: Path, family: Family) -> Path:
    return folder / f"{family.name}.json"
