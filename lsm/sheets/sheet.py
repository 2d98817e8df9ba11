"""A grid of cells, and runs of its cells that know where they stand."""

from __future__ import annotations

import datetime
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.dsl.errors import DataError
from lsm.readers.source import quote

Cell = Any
"""Text, a number, a Boolean or a date; in a frame, anything. An empty cell is ""."""

# A header is looked for in this many rows.
TOP_ROWS = 50


def spell(cell: Cell) -> str:
    """A cell's text, as a CSV file would have it."""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    if isinstance(cell, datetime.time) and not cell.second:
        return cell.isoformat("minutes")
    return str(cell)


def fold(cell: Cell) -> str:
    """What is left of a name without its letter case and the ways to part its words."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", spell(cell)).casefold())


def extent(row: Sequence[Cell]) -> int:
    """A row's width, up to its last cell that is not empty."""
    return max((at + 1 for at, cell in enumerate(row) if cell != ""), default=0)


def objects(items: Collection[Any]) -> Array:
    return np.fromiter(items, object, len(items))


def is_filled(values: Array) -> Array:
    return np.not_equal(values, "") if values.dtype == object else np.ones(len(values), bool)


def matches(name: str, names: Iterable[Cell]) -> list[int]:
    """Where a name stands among others: as it is spelt, or else in any case and spacing."""
    names = list(names)
    exact = [place for place, other in enumerate(names) if other == name]
    return exact or [place for place, other in enumerate(names) if fold(other) == fold(name) != ""]


@dataclass(frozen=True, eq=False)
class Cells:
    sheet: Sheet
    values: Array
    where: Callable[[int], str]

    def __len__(self) -> int:
        return len(self.values)

    def take(self, picks: Array) -> Cells:
        return Cells(self.sheet, self.values[picks], lambda at: self.where(int(picks[at])))

    def error(self, at: int, message: str) -> DataError:
        return DataError(f"{self.sheet.name}, {self.where(int(at))}: {message}")


@dataclass(frozen=True, eq=False)
class Sheet:
    """`columns` hold what is below the `headings`, or everything until a row is made the header.

    `rows` and `letters` are what the user's own program calls each row and column.
    """

    name: str
    title: str
    columns: Sequence[Array]
    rows: Array
    letters: Sequence[str]
    headings: Sequence[Cell] | None = None
    heading_row: str = "header"
    separator: str = ""
    is_frame: bool = False
    has_index: bool = False
    """Whether the first columns are a frame's index."""

    @property
    def has_spare_index(self) -> bool:
        """Whether that is unnamed integers, which may be no more than what is left of a filter."""
        is_unnamed = self.has_index and self.top[0] == "" and self.top[1:2] != [""]
        return is_unnamed and self.columns[0].dtype.kind == "i"

    @property
    def width(self) -> int:
        return len(self.columns)

    @cached_property
    def top_rows(self) -> list[list[Cell]]:
        return list(map(list, zip(*(column[:TOP_ROWS].tolist() for column in self.columns), strict=True)))

    @property
    def top(self) -> Sequence[Cell]:
        """The header, or the row that could become it."""
        if self.headings is None and not self.top_rows:
            raise self.error("there is no data")
        return self.top_rows[0] if self.headings is None else self.headings

    @property
    def listing(self) -> str:
        """The start of that row, for a message."""
        return ", ".join(quote(spell(cell)) for cell in self.top[:8]) + ", ..." * (self.width > 8)

    def headed(self) -> Sheet:
        if self.headings is not None:
            return self
        return replace(self._rows(slice(1, None)), headings=self.top, heading_row=f"row {self.rows[0]}")

    def from_row(self, row: int) -> Sheet:
        """Without the rows above this one, and the columns that only they use."""
        rest = self._rows(slice(row, None))
        used = [at for at, column in enumerate(rest.columns) if is_filled(column).any()]
        return rest.only(used)

    def only(self, places: Sequence[int]) -> Sheet:
        return replace(
            self,
            columns=[self.columns[at] for at in places],
            letters=[self.letters[at] for at in places],
            headings=None if self.headings is None else [self.headings[at] for at in places],
            has_index=self.has_index and 0 in places,
        )

    def _rows(self, rows: slice) -> Sheet:
        return replace(self, columns=[column[rows] for column in self.columns], rows=self.rows[rows])

    def find(self, *names: str) -> int | None:
        """The column that the first of these names heads, of those that head one."""
        for name in names:
            if len(places := matches(name, self.top)) > 1:
                raise self.headed().header().error(places[1], f"a second column is headed {quote(name)}")
            if places:
                return places[0]
        return None

    def header(self) -> Cells:
        return Cells(self, objects(self.top), lambda at: f"{self.heading_row}, column {self.letters[at]}")

    def column(self, place: int) -> Cells:
        return Cells(self, self.columns[place], lambda row: self._where(row, place))

    def block(self, places: Sequence[int]) -> Cells:
        """The cells of some columns, row by row."""
        columns = [self.columns[place] for place in places]
        if len({column.dtype for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        values = np.column_stack(columns).ravel() if columns else objects([])
        return Cells(self, values, lambda at: self._where(at // len(places), places[at % len(places)]))

    def error(self, message: str) -> DataError:
        return DataError(f"{self.name}: {message}")

    def _where(self, row: int, place: int) -> str:
        heading = "" if self.headings is None or self.is_frame else spell(self.headings[place])
        return f"row {self.rows[row]}, column {self.letters[place]}" + (heading and f" ({quote(heading)})")


def sheet_of(
    name: str, title: str, grid: Array, rows: Array, letters: Sequence[str], separator: str = ""
) -> Sheet:
    """Without the grid's empty rows and columns."""
    filled = np.not_equal(grid, "")
    kept = filled.any(axis=1)
    columns = list((grid if kept.all() else grid[kept]).T)
    sheet = Sheet(name, title, columns, rows[kept], letters, separator=separator)
    return sheet.only(np.flatnonzero(filled.any(axis=0)).tolist())
