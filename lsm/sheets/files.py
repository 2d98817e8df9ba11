"""The sheets of a CSV or TSV file, or of a workbook."""

import csv
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from lsm.dsl.errors import DataError
from lsm.readers.source import UNBACKED, FilePath, Source, quote, suffix_of
from lsm.sheets.sheet import TOP_ROWS, Sheet, matches, sheet_of
from lsm.sheets.workbooks import read_workbook

_TEXTS = (".csv", ".tsv", ".tab")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*_TEXTS, *WORKBOOKS)

_SEPARATORS = "\t;,|"
_DECLARED_SEPARATOR = re.compile(f"sep=([{_SEPARATORS}])\n")
# One column has no separator to show that its commas are decimal, but it has a heading without one.
_DECIMAL_COMMAS = re.compile(r"(?=.*[^\W\d])[^,;\t\n]+(?=(?s:.*),)(?:\n-?\d+(?:,\d+)?)+")


def read_sheets(path: FilePath) -> list[Sheet]:
    if suffix_of(path) in WORKBOOKS:
        return read_workbook(os.fspath(path))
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
    if len(rows) * width > max(UNBACKED, 10 * len(cells)):  # short rows are filled up with empty cells
        longest = widths.argmax() + 1
        raise DataError(f"{source.name}, row {longest}: {width:,} cells is far more than others have")
    grid = np.full((len(rows), width), "", object)
    grid[np.arange(width) < widths[rows, None]] = np.fromiter(map(str.strip, cells), object, len(cells))
    letters = [str(number + 1) for number in range(width)]
    return sheet_of(source.name, Path(source.name).stem, grid, rows + 1, letters, separator)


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
