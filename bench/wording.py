"""Figures as text."""

from collections.abc import Iterable, Sequence

from bench.family import Family
from bench.instances import Instance
from bench.runs import Run


def gap(family: Family, value: float, best: float) -> str:
    """How much worse than the best-known value: in percent, or in units if that value is 0."""
    excess = family.sign * (value - best) + 0.0
    return f"{excess / abs(best):.3%}" if best else f"{excess:+g}"


def value_and_gap(family: Family, value: float, best: float | None) -> str:
    return f"{value:.0f}" if best is None else f"{value:.0f} ({gap(family, value, best)})"


def run_line(family: Family, instance: Instance, run: Run) -> str:
    if run.value is None:
        outcome = f"{'none':>11} {'' if run.proximity is None else f'H={run.proximity:g}':>9} {'':>11}"
    else:
        solved = family.goal == "satisfy"
        behind = "" if solved or instance.best is None else gap(family, run.value, instance.best)
        outcome = f"{'solved' if solved else round(run.value, 4):>11} {behind:>9} at {run.seconds:6.3f} s"
    steps = "" if run.steps is None else f" {run.steps:>14,} steps"
    return f"{instance.name:<20} {run.solver:<14} {run.limit:>3g} s seed {run.seed} {outcome}{steps}"


def verdict(holds: bool | None) -> str:
    return {True: "holds", False: "**fails**", None: ""}[holds]


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table_head(titles: Sequence[str]) -> str:
    return f"{table_row(titles)}\n{table_row(['---'] * len(titles))}"
