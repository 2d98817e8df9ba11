"""The sheets of a CSV or TSV file, or of a workbook."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.dsl.errors import DataError
from lsm.readers.source import FilePath, Source, quote, reading, suffix_of
from lsm.sheets.sheet import TOP_ROWS, Sheet, is_filled, matches, objects

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_TEXTS = (".csv", ".tsv", ".tab")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*_TEXTS, *WORKBOOKS)

_SEPARATORS = "\t;,|"
_DECLARED_SEPARATOR = re.compile(f"sep=([{_SEPARATORS}])\n")
# One column has no separator to show that its commas are decimal, but it has a heading without one.
_DECIMAL_COMMAS = re.compile(r"(?=.*[^\W\d])[^,;\t\n]+(?=(?s:.*),)(?:\n-?\d+(?:,\d+)?)+")
# Short rows are filled up with empty cells, but only up to this many, or ten times the file's own.
_MAX_PADDED = 10**7


def read_sheets(path: FilePath) -> list[Sheet]:
    if suffix_of(path) in WORKBOOKS:
        return _workbook(os.fspath(path))
    return [text_sheet(Source.read(path))]


def find_sheets(name: str) -> list[Sheet] | None:
    """The sheets that FILE or WORKBOOK#SHEET names, if it is of such a kind."""
    book = re.fullmatch(rf"(.*?(?:{'|'.join(map(re.escape, WORKBOOKS))}))#(.+)", name, re.IGNORECASE)
    if book is None or os.path.lexists(name):
        return read_sheets(name) if suffix_of(name) in SUFFIXES else None
    sheets = read_sheets(book[1])
    titles = [sheet.title for sheet in sheets]
    if not (places := matches(book[2], titles)):
        raise DataError(f"{book[1]} has no sheet {quote(book[2])}; it has {', '.join(map(quote, titles))}")
    return [sheets[places[0]]]


def text_sheet(source: Source) -> Sheet:
    declared = _DECLARED_SEPARATOR.match(source.text)
    text = source.text[declared.end() - 1 :] if declared else source.text
    separator = declared[1] if declared else _separator(text, "," if source.suffix == ".csv" else "\t")
    cells: list[str] = []
    ends: list[int] = []
    try:
        for row in _records(text, separator):
            cells += row
            ends.append(len(cells))
    except csv.Error as error:
        advice = 'a cell that opens with " must close with it, and double any " inside'
        raise DataError(f"{source.name}, row {len(ends) + 1}: {error}; {advice}") from None

    widths = np.diff(np.array(ends, np.int64), prepend=0)
    rows, width = np.flatnonzero(widths), int(widths.max(initial=0))
    if len(rows) * width > max(_MAX_PADDED, 10 * len(cells)):
        raise DataError(
            f"{source.name}, row {widths.argmax() + 1}: {width:,} cells is far more than others have"
        )
    grid = np.full((len(rows), width), "", object)
    grid[np.arange(width) < widths[rows, None]] = np.fromiter(map(str.strip, cells), object, len(cells))
    letters = [str(number + 1) for number in range(width)]
    return _sheet(source.name, Path(source.name).stem, grid, rows + 1, letters, separator)


def _records(text: str, separator: str, strict: bool = True) -> Iterator[list[str]]:
    # Strictness catches a quote that is never closed, which would swallow the rows below it.
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str, usual: str) -> str:
    """The one that parts the most rows in a run: a title has none, and a header has no decimal comma."""
    lines = [line[0] for line in islice(re.finditer(r".*\S.*", text), TOP_ROWS)]
    sample = "\n".join(lines)
    if _DECIMAL_COMMAS.fullmatch(sample):
        return ";"

    def longest_run(separator: str) -> int:
        with suppress(csv.Error):
            runs = groupby(len(row) > 1 for row in _records(sample, separator, strict=False))
            return max((len(list(run)) for is_parted, run in runs if is_parted), default=0)
        return 0

    best = max(_SEPARATORS, key=longest_run)
    # In a single column, a few cells may hold such a character by chance.
    return best if longest_run(best) >= max(min(2, len(lines)), len(lines) / 4, 1) else usual


def _workbook(name: str) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    with reading(name) as file:
        content = io.BytesIO(file.read_bytes())
    try:
        book = CalamineWorkbook.from_filelike(content)
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        merges = suffix_of(name) != ".ods"
        return [_worksheet(name, book.get_sheet_by_name(title, load_merged_cells=merges)) for title in titles]
    except BaseException as error:
        # A panic in Rust, as over a date far out of range, has no class that could be imported.
        if not (isinstance(error, CalamineError | OverflowError) or type(error).__name__ == "PanicException"):
            raise
        raise DataError(f"cannot read {name!r} as a workbook: {error}") from None


def _worksheet(name: str, sheet: "CalamineSheet") -> Sheet:
    merges = sheet.merged_cell_ranges if suffix_of(name) != ".ods" else []
    top, left = sheet.start or (0, 0)
    is_merged = np.zeros(top + sheet.height, bool)
    for (row, _), (last_row, _) in merges:
        is_merged[row : last_row + 1] = True
    # One stray cell far below the data makes a million empty rows, which must not be held.
    every_row: Iterator[Any] = sheet.iter_rows(preserve_errors=True)
    rows = {
        number: row for number, row in enumerate(every_row) if is_merged[number] or row.count("") < len(row)
    }
    cells = [cell.strip() if isinstance(cell, str) else cell for cell in chain.from_iterable(rows.values())]
    grid, numbers = objects(cells).reshape(len(rows), sheet.width), np.fromiter(rows, np.int64)
    for (row, column), (last_row, last_column) in merges:
        if row >= top and column >= left:
            first, end = np.searchsorted(numbers, [row, last_row + 1])
            _fill(grid[first:end], slice(column - left, last_column - left + 1))
    letters = [_letters(left + number) for number in range(sheet.width)]
    return _sheet(f"{name}, sheet {sheet.name!r}", sheet.name, grid, numbers + 1, letters)


def _fill(rows: Array, merged: slice) -> None:
    """A merged cell stands for all that it covers, unless it has its rows to itself, as a title does."""
    if rows[:, merged].size and is_filled(rows[0]).sum() > 1:
        rows[:, merged] = rows[0, merged.start]


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _sheet(
    name: str, title: str, grid: Array, rows: Array, letters: Sequence[str], separator: str = ""
) -> Sheet:
    filled = np.not_equal(grid, "")
    kept = filled.any(axis=1)
    sheet = Sheet(
        name, title, list((grid if kept.all() else grid[kept]).T), rows[kept], letters, separator=separator
    )
    return sheet.only(np.flatnonzero(filled.any(axis=0)).tolist())
