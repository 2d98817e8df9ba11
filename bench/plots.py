"""Time-to-quality plots: one panel for each instance, one line for each run."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.results import Contest
from bench.runs import OURS

_COLUMNS = 3
_EARLIEST = 0.001  # seconds


def draw(contests: Sequence[Contest], path: Path) -> None:
    columns = min(len(contests), _COLUMNS)
    rows = -(-len(contests) // columns)
    # Plain text and fixed ids keep the file small, and the same for the same results.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "lsm", "font.size": 8}):
        figure = Figure((3.4 * columns, 2.5 * rows), layout="constrained")
        for number, contest in enumerate(contests, 1):
            axes = figure.add_subplot(rows, columns, number)
            (_solved if contest.family.goal == "satisfy" else _gaps)(axes, contest)
            axes.set(
                title=contest.instance, xlabel="seconds", xscale="log", xlim=(_EARLIEST, 1.1 * contest.limit)
            )
            axes.minorticks_off()
            if axes.lines:
                axes.legend(frameon=False)
        figure.savefig(path, metadata={"Date": None})


def _solved(axes: Axes, contest: Contest) -> None:
    for number, solver in enumerate([OURS, *contest.peers]):
        if runs := contest.runs_of(solver):
            times = sorted(run.seconds for run in runs if run.trace)
            shares = [100 * count / len(runs) for count in range(len(times) + 1)]
            _steps(axes, contest, [0, *times], shares, number, solver)
    axes.set(ylabel="runs solved, %", ylim=(-5, 105))


def _gaps(axes: Axes, contest: Contest) -> None:
    sign, best = contest.family.sign, contest.best
    if best is None:
        best = sign * min((contest.cost(run) for run in contest.runs if run.trace), default=0)
    unit = abs(best) / 100 or 1
    for number, solver in enumerate([OURS, *contest.peers]):
        for index, run in enumerate(run for run in contest.runs_of(solver) if run.trace):
            times, values = zip(*run.trace, strict=True)
            gaps = [sign * (value - best) / unit for value in values]
            _steps(axes, contest, times, gaps, number, None if index else solver)
    axes.set_yscale("symlog", linthresh=0.01 if best else 1)
    reference = "best found" if contest.best is None else "best known"
    axes.set_ylabel(f"gap to {reference}{', %' if best else ''}")


def _steps(
    axes: Axes,
    contest: Contest,
    times: Sequence[float],
    levels: Sequence[float],
    colour: int,
    label: str | None,
) -> None:
    times = [*(max(seconds, _EARLIEST) for seconds in times), max(contest.limit, times[-1])]
    axes.step(times, [*levels, levels[-1]], where="post", color=f"C{colour}", linewidth=1, label=label)
