"""Any array: as a coloured grid, or as a plot of its values."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.export.tables import POSITION, Table
from lsm.pictures.kinds import (
    ACCENT,
    BLANK,
    MOST_IN_LEGEND,
    MOST_SHAPES,
    Picture,
    add_legend,
    colours,
    numbered,
    set_ticks,
    text,
    write_on,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS, _MOST_COLUMNS, _MOST_TEXTS, _MOST_POINTS, _MOST_KINDS = 300, 600, 1500, 20_000, 40


@dataclass(frozen=True, eq=False)
class Grid(Picture):
    """A cell holds the number of one of `kinds`, or -1. `blank` is the kind that stands for nothing."""

    headings: tuple[str, str]
    rows: list[Any]
    columns: list[Any]
    cells: Array
    kinds: list[Any]
    blank: Any = None

    @property
    def _side(self) -> float:
        return min(0.42, 7.8 / len(self.columns))

    @property
    def height(self) -> float:
        return float(np.clip(1.3 + max(min(self._side, 0.3), 0.14) * len(self.rows), 1.7, 8.5))

    def draw(self, axes: Axes) -> None:
        from matplotlib import colormaps
        from matplotlib.cm import ScalarMappable
        from matplotlib.colors import Normalize, to_rgba_array

        kinds, (height, width) = self.kinds, self.cells.shape
        is_scale = len(kinds) > 9 and all(type(kind) in (int, float) for kind in kinds)
        if is_scale:
            scale = ScalarMappable(Normalize(kinds[0], kinds[-1]), colormaps["YlGnBu"])
            shades = scale.to_rgba(np.array(kinds, float))
            axes.figure.colorbar(scale, ax=axes, fraction=0.03, pad=0.01).outline.set_visible(False)
        else:
            others = iter(colours(range(len(kinds))))
            shades = to_rgba_array([BLANK if kind == self.blank else next(others) for kind in kinds])
        image = np.concatenate([shades, np.ones((1, 4))])[self.cells]
        axes.imshow(image, aspect="auto", interpolation="none")
        row_height = min((self.height - 1.1) / height, max(self._side, 0.14))
        axes.set_box_aspect(row_height * height / (self._side * width))
        axes.set_anchor("NW")
        if max(height, width) <= 100:
            axes.hlines(np.arange(height + 1) - 0.5, -0.5, width - 0.5, "white", linewidth=1)
            axes.vlines(np.arange(width + 1) - 0.5, -0.5, height - 0.5, "white", linewidth=1)
        is_truth = isinstance(kinds[0], bool)
        if is_written := not is_truth and self._texts_fit():
            self._write(axes, shades)
        if not (is_scale or is_truth or (is_written and self.blank not in kinds)):
            add_legend(axes, kinds, list(shades))
        set_ticks(axes.xaxis, self.columns, 45)
        set_ticks(axes.yaxis, self.rows, 50)
        axes.set(ylabel=text(self.headings[0] or " "), xlabel=text(self.headings[1] or " "))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    def _texts_fit(self) -> bool:
        if self.cells.size > _MOST_TEXTS or len(self.rows) > 50:
            return False
        shown = [kind for kind in self.kinds if kind != self.blank] or self.kinds
        return 0.06 * max(len(text(kind)) for kind in shown) < self._side - 0.02

    def _write(self, axes: Axes, shades: Array) -> None:
        for (row, column), cell in np.ndenumerate(self.cells):
            if cell >= 0 and self.kinds[cell] != self.blank:
                write_on(axes, column, row, self.kinds[cell], shades[cell])


@dataclass(frozen=True, eq=False)
class Series(Picture):
    """`kinds` names the values, unless they are numbers themselves."""

    keys: list[Any]
    values: Array
    kinds: list[Any] | None

    @property
    def height(self) -> float:
        return 3.2

    def draw(self, axes: Axes) -> None:
        count = len(self.values)
        if count <= 100 and self.kinds is None:
            axes.bar(range(count), self.values, color=ACCENT, width=0.7)
        else:
            size, is_large = np.clip(4000 / count, 0.5, 14), count > MOST_SHAPES // 2
            axes.scatter(range(count), self.values, size, ACCENT, linewidths=0, rasterized=is_large)
        if self.kinds is not None:
            set_ticks(axes.yaxis, self.kinds, 16)
        set_ticks(axes.xaxis, self.keys, 45 if count <= 100 else 10)
        axes.grid(axis="y")


def picture_of(table: Table, domain: list[Any] | None, blank: Any) -> Picture | None:
    """`domain` is the set that all entries share, if it is small. `blank` is its odd one out."""
    name, keys, headings, values = table.name, table.keys, table.headings, table.values
    if table.holds_lists:
        *keys, values = table.long().values()
        headings = [*headings, POSITION]
        if len(keys) == 1:
            return _wrapped(name, values) if values else None
    if not (values and keys):
        return None
    is_truth = isinstance(values[0], bool)
    if is_truth and len(keys) > 2 and (picture := _one_hot(table)):
        return picture
    if len(keys) > 1:
        rows = keys[0] if len(keys) == 2 else list(zip(*keys[:-1], strict=True))
        titles = ", ".join(headings[:-1]), headings[-1]
        return _grid(name, titles, rows, keys[-1], values, False if is_truth else blank, domain)
    if is_truth and len(values) > 60:
        return _wrapped(f"{name}: {sum(values):,} of {len(values):,} true", values)
    if is_truth:
        return _grid(name, ("", headings[0]), [" "] * len(values), keys[0], values, False, None)
    if domain and len(values) <= 200 and (len(domain) <= max(len(values), 8) or isinstance(domain[0], str)):
        cells = np.array([[value == member for value in values] for member in domain], np.int64)
        return Grid(name, (name, headings[0]), domain, keys[0], cells, [False, True], False)
    step = math.ceil(len(values) / _MOST_POINTS)
    title = f"{name}, one entry in {step:,}" if step > 1 else name
    if all(type(value) is int for value in values):
        return Series(title, keys[0][::step], np.array(values[::step], float), None)
    return Series(title, keys[0][::step], *numbered(values[::step]))


def _grid(
    title: str,
    headings: tuple[str, str],
    down: list[Any],
    across: list[Any],
    values: list[Any],
    blank: Any,
    order: list[Any] | None = None,
) -> Grid:
    (row, rows), (column, columns) = numbered(down), numbered(across)
    kept = (row < _MOST_ROWS) & (column < _MOST_COLUMNS)
    if not kept.all():
        title += f", up to {_MOST_ROWS} of {len(rows):,} rows and {_MOST_COLUMNS} of {len(columns):,} columns"
    # The domain's order gives a value the same colour in every result.
    first = order if order and len(order) <= MOST_IN_LEGEND else []
    numbers, kinds = numbered([*first, *compress(values, kept)])
    cells = np.full((min(len(rows), _MOST_ROWS), min(len(columns), _MOST_COLUMNS)), -1)
    cells[row[kept], column[kept]] = numbers[len(first) :]
    return Grid(title, headings, rows[:_MOST_ROWS], columns[:_MOST_COLUMNS], cells, kinds, blank)


def _one_hot(table: Table) -> Grid | None:
    """Booleans of which at most one is true along the last index, as the grid of which one that is."""
    *rows, columns, kinds = (list(compress(column, table.values)) for column in table.keys)
    chosen = dict(zip(zip(*rows, columns, strict=True), kinds, strict=True))
    if len(chosen) < len(kinds) or len(set(table.keys[-1])) > _MOST_KINDS:
        return None
    cells = list(dict.fromkeys(zip(*table.keys[:-1], strict=True)))
    headings = ", ".join(table.headings[:-2]), table.headings[-2]
    down, across = [cell[:-1] for cell in cells], [cell[-1] for cell in cells]
    return _grid(table.name, headings, down, across, [chosen.get(cell, "(none)") for cell in cells], "(none)")


def _wrapped(title: str, values: list[Any]) -> Grid:
    """A long row, broken into lines."""
    is_truth = isinstance(values[0], bool)
    width = min(_MOST_COLUMNS, max(50 if is_truth else 20, 10 * round(math.sqrt(len(values)) / 6)))
    down, across = [at - at % width for at in range(len(values))], [at % width for at in range(len(values))]
    return _grid(title, ("", POSITION), down, across, values, False if is_truth else None)
