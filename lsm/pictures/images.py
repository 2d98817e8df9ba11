"""Files of pictures. They need Matplotlib, which is optional."""

from __future__ import annotations

import io
import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from lsm.dsl.errors import DataError, Error
from lsm.saving import check_writable, write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
