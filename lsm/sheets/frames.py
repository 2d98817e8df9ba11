"""Data frames and series of pandas and Polars as sheets, without importing either."""

from typing import Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.sheets.sheet import Cell, Sheet, objects


def is_frame(given: object) -> bool:
    is_structured = getattr(getattr(given, "dtype", None), "names", None) is not None
    return is_structured or _offers(given, "columns", "to_numpy")


def is_series(given: object) -> bool:
    return _offers(given, "to_frame", "to_numpy") and not is_frame(given)


def frame_sheet(frame: Any, name: str) -> Sheet:
    """An index that says more than the rows' positions becomes the first columns."""
    index: list[Any] = []
    if isinstance(frame, np.ndarray):
        headings = list(frame.dtype.names or ())
        columns = [objects(frame[heading].ravel().tolist()) for heading in headings]
    elif _offers(frame, "get_columns"):
        headings = frame.columns
        columns = [_cells(series, series.is_null()) for series in frame.get_columns()]
    else:
        if not _counts(frame.index):
            index = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
        headings = ["" if level.name is None else level.name for level in index]
        headings += _cells(labels := frame.columns.to_flat_index(), labels.isna()).tolist()
        columns = [_cells(series, series.isna()) for series in (*index, *(s for _, s in frame.items()))]
    rows = np.arange(len(columns[0]) if columns else 0)
    letters = list(map(repr, headings))
    return Sheet(name, "", columns, rows, letters, headings, is_frame=True, has_index=bool(index))


def flattened(given: Any, name: str) -> Any:
    """An array as a frame with one row of headings. A series becomes a column of this name."""
    if (levels := getattr(given.columns, "nlevels", 1) if _offers(given, "columns") else 1) > 1:
        given = given.stack(list(range(levels)))
    return given.to_frame(name) if is_series(given) else given


def is_unlabelled(given: Any) -> bool:
    """Whether the labels of a frame or series just count from 0, so that it is a plain array."""
    return all(map(_counts, given.axes)) if _offers(given, "axes") else is_series(given)


def _offers(given: object, *attributes: str) -> bool:
    return all(hasattr(type(given), attribute) for attribute in attributes)


def _counts(labels: Any) -> bool:
    is_plain = labels.nlevels == 1 and labels.name is None and labels.dtype.kind in "iu"
    return bool(is_plain and np.array_equal(labels, np.arange(len(labels))))


def _cells(series: Any, missing: Any) -> Array:
    missing = np.asarray(missing, bool)
    values = None if missing.any() else np.array(series.to_numpy())
    if values is not None and values.dtype.kind in "biuf" and values.ndim == 1:
        missing = np.isnan(values)
        if not missing.any():
            return values
    cells = objects([_plain(cell) for cell in series.to_list()])
    cells[missing] = ""
    return cells


def _plain(cell: Cell) -> Cell:
    return cell.tolist() if isinstance(cell, np.ndarray | np.generic) else cell
