"""A measured figure beside its target, as `speed` and `latency` report it."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import lsm
from bench import instances, wording
from bench.family import Data, Family

REPEATS = 3


@dataclass(frozen=True)
class Setting:
    folder: Path | None
    seconds: float
    """For each timed run."""

    def instance(self, family: Family) -> tuple[str, Data]:
        """The family's first instance, with its name."""
        first = instances.select(family, self.folder)[0]
        return f"{family.name} {first.name}", first.load()


@dataclass(frozen=True)
class Measure:
    what: str
    figure: str
    target: str = ""
    holds: bool | None = None


Check = Callable[[Setting], Iterator[Measure]]


def at_most(what: str, value: float, most: float, unit: str) -> Measure:
    return Measure(what, f"{_short(value)} {unit}", f"at most {most:g} {unit}", value <= most)


def at_least(what: str, value: float, least: float | None, unit: str) -> Measure:
    if least is None:
        return Measure(what, f"{_short(value)} {unit}")
    return Measure(what, f"{_short(value)} {unit}", f"at least {least:g} {unit}", value >= least)


def beside(what: str, ours: float, peer: str, theirs: float | None, factor: float) -> Measure:
    """Two rates. `theirs` is None if the peer is not installed."""
    target = f"{factor:g} times {peer}"
    if theirs is None:
        return Measure(what, f"{ours:,.0f}; {peer} is not installed", target)
    figure = f"{ours:,.0f} against {theirs:,.0f}: {ours / theirs:.2f} times"
    return Measure(what, figure, target, ours >= factor * theirs)


def typical(measure: Callable[[int], float]) -> float:
    """The median over seeds."""
    return median(map(measure, range(REPEATS)))


def duration(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def steps_a_second(model: lsm.Model, **arguments: Any) -> float:
    def rate(seed: int) -> float:
        stats = model.solve(seed=seed, **{"threads": 1, **arguments}).stats
        return stats["steps"] / stats["search_seconds"]

    return typical(rate)


def table(checks: Mapping[str, Check], names: Sequence[str], setting: Setting) -> Iterator[str]:
    """Markdown, a line as soon as it is measured."""
    yield wording.table_head(["What", "Measured", "Target", ""])
    for name in names or checks:
        for measure in _measured(name, checks[name], setting):
            yield wording.table_row(
                [measure.what, measure.figure, measure.target, wording.verdict(measure.holds)]
            )


def _measured(name: str, check: Check, setting: Setting) -> Iterator[Measure]:
    """A refusal by lsm fails its own check, and leaves the others to run."""
    try:
        yield from check(setting)
    except lsm.Error as error:
        yield Measure(name, str(error).partition("\n")[0], holds=False)


def _short(value: float) -> str:
    return f"{value:.3g}" if abs(value) < 100 else f"{value:,.0f}"
