"""The sheets of a workbook, through Calamine."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.dsl.errors import DataError
from lsm.readers.source import UNBACKED, reading, suffix_of
from lsm.sheets.sheet import Sheet, is_filled, objects, sheet_of

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_NOT_AN_ARCHIVE = (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OSError)
_DIMENSION = re.compile(rb'<dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^<>]*(?<!/)>(?!</c>)')


def read_workbook(name: str) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    with reading(name) as file:
        content = file.read_bytes()
    _refuse_stray_cells(name, content)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return [_worksheet(name, book, title) for title in titles]
    except BaseException as error:
        # A panic in Rust, as over a date far out of range, has no class that could be imported.
        if not (isinstance(error, CalamineError | OverflowError) or type(error).__name__ == "PanicException"):
            raise
        raise DataError(f"cannot read {name!r} as a workbook: {error}") from None


def _refuse_stray_cells(name: str, content: bytes) -> None:
    """Calamine holds a sheet's whole rectangle, and aborts the process if there is no memory for it."""
    with suppress(*_NOT_AN_ARCHIVE):  # Calamine reads other formats too, and says what is damaged.
        archive = zipfile.ZipFile(io.BytesIO(content))
        for part in (part for part in archive.infolist() if part.filename.startswith("xl/worksheets/")):
            most = max(UNBACKED, part.file_size)
            # The stated dimension also counts cells that only have a format.
            if _span(_DIMENSION.findall(archive.open(part).read(4096))) <= most:
                continue
            if _span(cells := _FILLED_CELL.findall(archive.read(part))) > most:
                stray = b"".join(max(cells, key=lambda cell: _span([cell]))).decode()
                raise DataError(
                    f"{name}: cells as far out as {stray} make a sheet span {_span(cells):,} cells, "
                    "nearly all empty; delete them, or move them next to the data"
                )


def _span(cells: list[tuple[bytes, bytes]]) -> int:
    """The size of the rectangle from A1 that covers these cells."""
    letters = max((letters for letters, _ in cells), key=lambda it: (len(it), it), default=b"")
    columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
    return int(columns * max((int(row) for _, row in cells), default=0))


def _worksheet(name: str, book: "CalamineWorkbook", title: str) -> Sheet:
    tells_merges = suffix_of(name) != ".ods"
    sheet = book.get_sheet_by_name(title, load_merged_cells=tells_merges)
    merges = sheet.merged_cell_ranges if tells_merges else []
    top, left = sheet.start or (0, 0)
    is_merged = np.zeros(top + sheet.height, bool)
    for (row, _), (last_row, _) in merges:
        is_merged[row : last_row + 1] = True
    # One stray cell far below the data makes many empty rows, which must not be held.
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
    return sheet_of(f"{name}, sheet {title!r}", title, grid, numbers + 1, letters)


def _fill(rows: Array, merged: slice) -> None:
    """A merged cell stands for all that it covers, unless it has its rows to itself, as a title does."""
    if rows[:, merged].size and is_filled(rows[0]).sum() > 1:
        rows[:, merged] = rows[0, merged.start]


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
