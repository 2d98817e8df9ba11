"""What all pictures share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.formatting import show

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH = 9.5  # inches
INK, FAINT, BLANK, ACCENT, ALARM = "#1f2933", "#cbd2d9", "#eef1f4", "#2b6cb0", "#c53030"
MOST_SHAPES = 2000  # more are drawn as pixels, which keeps a page small
MOST_IN_LEGEND = 16
_PALETTE = (
    *("#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#b07aa1", "#76b7b2", "#edc948", "#9c755f", "#ff9da7"),
    *("#79706e", "#a0cbe8", "#ffbe7d", "#8cd17d", "#b6992d", "#d4a6c8", "#499894", "#d37295", "#d7b5a6"),
)
_LONGEST_LABEL = 24


@dataclass(frozen=True, eq=False)
class Picture:
    title: str

    @property
    def height(self) -> float:
        """In inches."""
        return 6.0

    def draw(self, axes: Axes) -> None:
        raise NotImplementedError


def text(value: object, longest: int = _LONGEST_LABEL) -> str:
    """A label that Matplotlib does not take for a formula."""
    shown = ", ".join(map(show, value)) if isinstance(value, tuple) else show(value)
    return (shown if len(shown) <= longest else f"{shown[: longest - 1]}…").replace("$", r"\$")


def named(index: Mapping[str, object]) -> tuple[object, ...]:
    """The values of some loop variables. A row that is not a key goes by its first field."""
    return tuple(next(iter(value.values())) if isinstance(value, dict) else value for value in index.values())


def colours(numbers: Iterable[int]) -> list[str]:
    return [_PALETTE[number % len(_PALETTE)] for number in numbers]


def ink_on(colour: Any) -> str:
    from matplotlib.colors import to_rgb

    return INK if np.dot(to_rgb(colour), (0.3, 0.59, 0.11)) > 0.56 else "white"


def write_on(axes: Axes, x: float, y: float, label: object, shade: Any) -> None:
    """In the middle of a shape of this shade."""
    axes.text(x, y, text(label), ha="center", va="center_baseline", fontsize=7.5, color=ink_on(shade))


def numbered(values: Sequence[Any]) -> tuple[Array, list[Any]]:
    """A number for each value, and the distinct values: numbers in rising order, others as they come."""
    kinds = list(dict.fromkeys(values))
    if all(isinstance(kind, int | float) for kind in kinds):
        kinds.sort()
    numbers = {kind: number for number, kind in enumerate(kinds)}
    return np.fromiter(map(numbers.__getitem__, values), np.int64, len(values)), kinds


def add_legend(axes: Axes, labels: Sequence[object], shades: Sequence[Any]) -> None:
    from matplotlib.patches import Patch

    if 1 < len(labels) <= MOST_IN_LEGEND:
        handles = [Patch(color=shade) for shade in shades]
        blanks = ["."] * len(labels)
        legend = axes.legend(handles, blanks, loc="upper left", bbox_to_anchor=(1.01, 1))
        for entry, label in zip(legend.get_texts(), labels, strict=True):
            entry.set_text(text(label))  # given at first, one that begins with _ could be left out


def add_arrow(axes: Axes, ends: Array, share: float, shade: str, size: int) -> None:
    """A head on a line, at this share of the way."""
    tail, head = ends
    style = {"arrowstyle": "-|>", "color": shade, "linewidth": 0, "mutation_scale": size}
    axes.annotate("", tuple(tail + share * (head - tail)), tuple(tail), arrowprops=style)


def set_ticks(axis: Any, labels: Sequence[object], most: int) -> None:
    """Label every place along an axis, or evenly spaced ones if they are many."""
    step = -(-len(labels) // most) or 1
    texts = [text(label) for label in labels[::step]]
    is_crowded = axis.axis_name == "x" and len(texts) * (max(map(len, texts), default=0) + 1) > 110
    axis.set_ticks(range(0, len(labels), step), texts, rotation=90 * is_crowded)


def as_map(axes: Axes) -> None:
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.04)
    axes.autoscale_view()
    axes.set_axis_off()
