"""Several backends, each run with several seeds, side by side."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from lsm.dsl.errors import DataError
from lsm.formatting import json_lines, printable, show, table
from lsm.pictures.images import require_matplotlib, save_figure
from lsm.settings import by_name, choose_backend

if TYPE_CHECKING:
    from lsm.readers.source import FilePath
    from lsm.result import Result

# "anneal", "anneal:cooling=linear,a=2", or ("anneal", {"cooling": "linear", "a": 2}).
Entrant = str | tuple[str, Mapping[str, object]]


class Method(NamedTuple):
    backend: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Trial:
    """One run. It is a success if it found a solution that, if there is a target, reaches it."""

    seed: int
    success: bool
    proximity: float
    objective: list[float | None]
    steps: int
    seconds: float
    seconds_to_best: float
    trace: list[list[Any]]


@dataclass
class Row:
    """One method's runs. Quality is the first objective of the solutions or, with no objective, H."""

    label: str
    backend: str
    options: dict[str, str]
    maximize: bool | None  # None if there is no objective
    runs: list[Trial] = field(default_factory=list)

    @property
    def success_rate(self) -> float:
        return statistics.fmean(run.success for run in self.runs)

    @property
    def qualities(self) -> list[float]:
        """From best to worst."""
        if self.maximize is None:
            return sorted(run.proximity for run in self.runs)
        values = (run.objective[0] for run in self.runs if run.proximity == 0)
        return sorted((value for value in values if value is not None), reverse=self.maximize)

    @property
    def seconds_to_best(self) -> list[float]:
        return [run.seconds_to_best for run in self.runs]

    def summary(self) -> dict[str, float | None]:
        qualities = self.qualities
        return {
            "success_rate": self.success_rate,
            "best": qualities[0] if qualities else None,
            "median": statistics.median(qualities) if qualities else None,
            "worst": qualities[-1] if qualities else None,
            "median_steps": statistics.median(run.steps for run in self.runs),
            "median_seconds": statistics.median(run.seconds for run in self.runs),
            "median_seconds_to_best": statistics.median(self.seconds_to_best),
        }


@dataclass
class Comparison:
    """What `Model.compare` returns. `print` shows its table, and `comparison["tabu"]` is a row by label."""

    rows: list[Row]
    quality: str  # "objective" or "H"
    interrupted: bool = False

    def __getitem__(self, label: str) -> Row:
        return {row.label: row for row in self.rows}[label]

    def to_json(self) -> str:
        methods = [
            {"label": row.label, "backend": row.backend, "options": row.options}
            | row.summary()
            | {"runs": [asdict(run) for run in row.runs]}
            for row in self.rows
        ]
        return json_lines({"quality": self.quality, "interrupted": self.interrupted, "methods": methods})

    def plot(self, path: FilePath) -> None:
        """Draw success, quality and time to an image file. This needs the `plot` extra."""
        require_matplotlib()
        from lsm.pictures.comparison import comparison_figure

        save_figure(comparison_figure(self), path)

    def __str__(self) -> str:
        if not self.rows:
            return "Interrupted before any run had finished."
        heading = ["backend", "success", "best", "median", "worst", "steps", "seconds", "to best"]
        return "\n".join(
            [
                *table([heading, *map(_cells, self.rows)]),
                "",
                f"Best, median and worst are of {'H' if self.quality == 'H' else 'the objective'}."
                " Steps and seconds are medians.",
                *(["Interrupted: only finished runs count."] if self.interrupted else []),
            ]
        )


def methods(entrants: Iterable[Entrant]) -> dict[str, Method]:
    """By label. All are checked now, so that a slip in the last does not cost the runs before it."""
    found: dict[str, Method] = {}
    for entrant in [entrants] if isinstance(entrants, str) else entrants:
        match entrant:
            case str():
                name, _, listed = entrant.partition(":")
                options = by_name(
                    filter(None, listed.split(",")), "options follow a backend as NAME:OPTION=VALUE"
                )
            case (str(name), Mapping() as given):
                options = dict(given)
            case _:
                raise DataError(f"expected a backend's name, or its name and options, not {entrant!r}")
        choose_backend(name).configure(options)
        label = f"{name}:{','.join(f'{option}={value}' for option, value in options.items())}".rstrip(":")
        if label in found:
            raise DataError(f"{label!r} is given twice")
        found[label] = Method(name, options)
    if not found:
        raise DataError("there is no backend to compare")
    return found


def compare(
    run: Callable[[Method, int], Result],
    chosen: Mapping[str, Method],
    seeds: int,
    maximize: bool | None,
    target: float | None,
    on_run: Callable[[str, Trial], None] | None,
) -> Comparison:
    rows = {
        label: Row(label, backend, {name: str(value) for name, value in options.items()}, maximize)
        for label, (backend, options) in chosen.items()
    }
    interrupted = True
    with suppress(KeyboardInterrupt):
        # Seed by seed, so that an interrupt leaves every method with about as many runs.
        for seed, label in ((seed, label) for seed in range(seeds) for label in chosen):
            result = run(chosen[label], seed)
            if result.interrupted:
                break
            rows[label].runs.append(_trial(result, maximize, target))
            if on_run:
                on_run(label, rows[label].runs[-1])
        else:
            interrupted = False
    quality = "H" if maximize is None else "objective"
    return Comparison([row for row in rows.values() if row.runs], quality, interrupted)


def _trial(result: Result, maximize: bool | None, target: float | None) -> Trial:
    success, stats = result.feasible, result.stats
    if success and target is not None:
        value = result.objective[0]
        slack = 1e-9 * max(1, abs(target)) if isinstance(value, float) else 0
        success = value is not None and (value >= target - slack if maximize else value <= target + slack)
    # The trace's clock ticks in milliseconds, which is too coarse for a short run.
    ended_at_best = success and (maximize is None or target is not None)
    assert result.proximity is not None
    return Trial(
        stats["seed"],
        success,
        result.proximity,
        result.objective,
        stats["steps"],
        stats["search_seconds"],
        stats["search_seconds"] if ended_at_best or not result.trace else result.trace[-1][0],
        result.trace,
    )


def _cells(row: Row) -> list[str]:
    summary = row.summary()
    return [
        printable(row.label),
        f"{sum(run.success for run in row.runs)}/{len(row.runs)}",
        *("-" if summary[name] is None else show(summary[name]) for name in ("best", "median", "worst")),
        f"{summary['median_steps']:,.0f}",
        f"{summary['median_seconds']:.3f}",
        f"{summary['median_seconds_to_best']:.3f}",
    ]
