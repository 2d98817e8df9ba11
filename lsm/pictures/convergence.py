"""The course of a search: how far it was from a solution, and then its best objective."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lsm.pictures.kinds import ACCENT, ALARM, Picture, text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Convergence(Picture):
    trace: list[list[Any]]
    seconds: float

    @property
    def height(self) -> float:
        return 2.7

    def draw(self, axes: Axes) -> None:
        end = max(self.seconds, self.trace[-1][0], 0.001)
        solved = [(time, value) for time, h, value in self.trace if not h and value is not None]
        unsolved = [(time, h) for time, h, _ in self.trace if h]
        unsolved += [(time, 0) for time, h, _ in self.trace if not h][: bool(unsolved or not solved)]
        if unsolved:
            own = axes.twinx() if solved else axes
            _steps(own, unsolved, unsolved[-1][0] if solved else end, "proximity H", ALARM)
            own.set_ylim(bottom=-0.02 * (max(h for _, h in unsolved) or 1))
            own.spines["right"].set_visible(bool(solved))
        if solved:
            _steps(axes, solved, end, "best objective", ACCENT)
            rise = 7 if solved[-1][1] <= solved[0][1] else -13
            last, label = (end, solved[-1][1]), text(solved[-1][1])
            axes.annotate(label, last, (0, rise), textcoords="offset points", ha="right", color=ACCENT)
        axes.set_xscale("symlog", linthresh=0.001, linscale=0.3)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="seconds of search", xlim=(min(0.8 * self.trace[0][0], end / 100), end * 1.05))
        axes.grid()


def _steps(axes: Axes, points: list[tuple[float, float]], end: float, label: str, colour: str) -> None:
    times, values = zip(*points, (end, points[-1][1]), strict=True)
    axes.step(times, values, where="post", color=colour, linewidth=1.5)
    axes.plot(*points[-1], "o", color=colour, markersize=4)
    axes.set_ylabel(label, color=colour)
    axes.ticklabel_format(axis="y", useOffset=False, scilimits=(-4, 9))
