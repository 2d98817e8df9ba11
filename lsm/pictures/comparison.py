"""Several methods side by side: their success, the quality of each run, and its time."""

from matplotlib.figure import Figure

from lsm.formatting import printable
from lsm.study.comparison import Comparison


def comparison_figure(comparison: Comparison) -> Figure:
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
    return figure
