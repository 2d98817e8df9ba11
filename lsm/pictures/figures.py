"""Pictures as Matplotlib figures, and as SVG for a page."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from lsm.pictures.kinds import FAINT, INK, WIDTH, Picture, text

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Helvetica", "Arial"],
    "text.usetex": False,
    "text.parse_math": True,  # labels come with their dollars escaped
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), FAINT),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon", "axes.grid"), False),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 8),
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 10,
    "grid.color": "#e4e7eb",
    "agg.path.chunksize": 10_000,
}


@contextmanager
def _styled(**more: Any) -> Iterator[None]:
    style: Any = _STYLE | more
    with matplotlib.rc_context(style), warnings.catch_warnings():
        # A browser finds a font for any script, and a layout that is too tight is still a picture.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not|constrained_layout")
        yield


class _Figure(Figure):
    """It keeps its style when it is drawn, and shows in a notebook without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _styled():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=100)
        return image.getvalue()


def figure_of(pictures: Sequence[Picture], titled: bool = True) -> Figure:
    """One above the other."""
    heights = [picture.height + 0.3 * titled for picture in pictures]
    with _styled():
        figure = _Figure(figsize=(WIDTH, sum(heights) or 1), layout="constrained")
        if not pictures:
            return figure
        parts = figure.subfigures(len(pictures), squeeze=False, height_ratios=heights).flat
        for picture, part in zip(pictures, parts, strict=True):
            picture.draw(axes := part.add_subplot())
            if titled:
                axes.set_title(text(picture.title, 100))
    return figure


def svg_of(picture: Picture) -> str:
    """An element for a page, with its text as text."""
    figure, image = figure_of([picture], titled=False), io.StringIO()
    with _styled(**{"svg.fonttype": "none", "svg.hashsalt": picture.title}):
        nothing = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(image, format="svg", dpi=130, metadata=nothing, bbox_inches="tight")
    return "<svg" + image.getvalue().partition("<svg")[2]
