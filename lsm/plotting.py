"""Pictures, drawn with matplotlib, which is optional and loads only here."""

from __future__ import annotations

import io
import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from lsm.dsl.errors import DataError, Error
from lsm.formatting import printable
from lsm.saving import check_writable, write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lsm.comparison import Comparison
    from lsm.readers.source import FilePath

_FORMATS = ("png", "svg", "pdf")
NO_MATPLOTLIB = "plots need matplotlib; install it with: pip install matplotlib"


def has_matplotlib() -> bool:
    return find_spec("matplotlib") is not None


def require_matplotlib() -> None:
    if not has_matplotlib():
        raise Error(NO_MATPLOTLIB)


def check_plot(path: FilePath) -> str:
    """Raise now what drawing would raise later. Returns the image's format."""
    require_matplotlib()
    form = os.path.splitext(path)[1][1:].lower()
    if form not in _FORMATS:
        raise DataError(f"a plot's file must end in one of .{', .'.join(_FORMATS)}, not {os.fspath(path)!r}")
    check_writable(path)
    return form


def save_figure(figure: Figure, path: FilePath) -> None:
    figure.savefig(image := io.BytesIO(), format=check_plot(path), dpi=110)
    write_whole(path, image.getvalue())


def plot_comparison(comparison: Comparison, path: FilePath) -> None:
    check_plot(path)
    from matplotlib.figure import Figure

    rows = comparison.rows
    figure = Figure(figsize=(11, 1.3 + 0.38 * len(rows)), layout="constrained")
    success, quality, time = figure.subplots(1, 3, sharey=True, width_ratios=(2, 3, 3))
    for place, row in enumerate(rows):
        colour = f"C{place}"
        success.barh(place, 100 * row.success_rate, height=0.6, color=colour)
        for axes, values in ((quality, row.qualities), (time, row.seconds_to_best)):
            heights = [place + 0.5 * ((rank + 0.5) / len(values) - 0.5) for rank in range(len(values))]
            axes.plot(values, heights, "o", color=colour, alpha=0.7, markersize=4)
    success.set_yticks(range(len(rows)), [printable(row.label) for row in rows], parse_math=False)
    success.invert_yaxis()
    success.set(xlabel="successful runs (%)", xlim=(0, 100))
    quality.set(xlabel=f"final {comparison.quality} of each run")
    quality.locator_params(axis="x", integer=True, nbins=5)
    time.set_xscale("symlog", linthresh=0.001)
    time.set(xlabel="seconds to each run's best")
    time.set_xlim(-0.0001, max(0.01, time.get_xlim()[1]))
    for axes in (success, quality, time):
        axes.grid(axis="x", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    save_figure(figure, path)
