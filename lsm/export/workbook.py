"""A result as an Excel workbook: a sheet for each array, and sheets that explain it."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from lsm.dsl.errors import DataError
from lsm.export.tables import Table, as_cell, distinct_names, is_within, records
from lsm.export.text import FIRST, LAST
from lsm.formatting import show_index, show_sides

if TYPE_CHECKING:
    from lsm.result import Result

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT, _LONGEST_TITLE = 2**20, 2**14, 2**15 - 1, 31
_LARGEST_GRID = _MOST_ROWS - 1, _MOST_COLUMNS - 1  # beside its keys
_EXACT = 10**15  # Excel keeps 15 digits
_MOST_VIOLATIONS = 10_000
_SUMMARY, _SINGLES, _BREAKDOWN, _VIOLATIONS = "Summary", "Single values", "Breakdown", "Violations"

Rows = list[Sequence[Any]]


def sheet_titles(names: Sequence[str]) -> dict[str, str]:
    """Excel ignores a title's case, limits its length, and keeps one for itself."""
    titles = distinct_names(names, _SUMMARY, _BREAKDOWN, _VIOLATIONS, "History", longest=_LONGEST_TITLE)
    return dict(zip(names, titles, strict=True))


def check_size(name: str, shape: tuple[int, ...] | None, rows: int) -> None:
    if rows >= _MOST_ROWS and not is_within(shape, *_LARGEST_GRID):
        raise DataError(f"{name} has {rows:,} entries, which is more than a sheet holds; save as CSV or JSON")


def to_xlsx(result: Result, tables: Sequence[Table]) -> bytes:
    from xlsxwriter import Workbook

    titles = sheet_titles([table.name for table in tables])
    singles = [table for table in tables if table.is_single]
    sheets = {titles[t.name]: _rows(t, result) for t in tables if not t.is_single}
    if singles:
        sheets[_SINGLES] = [(FIRST, LAST), *((t.name, value) for t in singles for value in t.values)]
    sheets |= {_SUMMARY: _summary(result), _BREAKDOWN: _breakdown(result), _VIOLATIONS: _violations(result)}
    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bg_color": "#E8ECF1", "align": "left"})
        for title, rows in sheets.items():
            if len(rows) > 1 or title not in (_BREAKDOWN, _VIOLATIONS):
                _write(book.add_worksheet(title), rows, heading)
    return file.getvalue()


def _rows(table: Table, result: Result) -> Rows:
    columns = records(table.name, result.outputs.get(table.name))
    if columns is None or len(columns) > _MOST_COLUMNS:
        if table.fits_grid(*_LARGEST_GRID):
            keys, headings, cells = table.grid()
            return [(table.name, *headings), *((key, *row) for key, row in zip(keys, cells, strict=True))]
        columns = table.long(keep_empty=True)
    rows: Rows = [list(columns), *zip(*columns.values(), strict=True)]
    check_size(table.name, None, len(rows) - 1)
    return rows


def _summary(result: Result) -> Rows:
    objectives = distinct_names(["objective"] * len(result.objective))
    figures = [*zip(objectives, result.objective, strict=True), ("proximity", result.proximity)]
    return [("status", result.status), *figures, *result.stats.items()]


def _breakdown(result: Result) -> Rows:
    rows = [(e["objective"] + 1, e["term"], e["line"], e["value"], e.get("broken")) for e in result.breakdown]
    return [("objective", "term", "line", "value", "times broken"), *rows]


def _violations(result: Result) -> Rows:
    rows: Rows = [("constraint", "line", "where", "kind", "h", "penalty", "needs")]
    for examples, count in result.broken(_MOST_VIOLATIONS):
        for v in examples:
            where, kind = show_index(v["index"]), "soft" if v["soft"] else "hard"
            rows.append((v["name"], v["line"], where, kind, v["h"], v.get("penalty"), show_sides(v["sides"])))
        if count > len(examples):
            rows.append((examples[0]["name"], examples[0]["line"], f"... and {count - len(examples):,} more"))
    return rows[:_MOST_ROWS]


def _write(sheet: Any, rows: Rows, heading: object) -> None:
    """Each cell is written by its type, so that no text is taken for a formula, a link or a number."""
    for row, cells in enumerate(rows):
        style = None if row else heading
        for column, cell in enumerate(map(as_cell, cells)):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell, style)
            elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < _EXACT):
                sheet.write_number(row, column, cell, style)
            elif cell is not None:
                _write_text(sheet, row, column, str(cell), style)
    for column, width in enumerate(_widths(islice(rows, 200))):
        sheet.set_column(column, column, width)
    sheet.freeze_panes(1, 1)


def _write_text(sheet: Any, row: int, column: int, text: str, style: object) -> None:
    if len(text) > _LONGEST_TEXT:
        raise DataError(f"a value has {len(text):,} characters, which is more than a cell holds")
    text = text.encode(errors="backslashreplace").decode()
    if text.startswith("<r>") and text.endswith("</r>"):  # the library would take it for its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *[style] * (style is not None))
    else:
        sheet.write_string(row, column, text, style)


def _widths(rows: Iterable[Sequence[Any]]) -> list[int]:
    widths: dict[int, int] = {}
    for cells in rows:
        for column, cell in enumerate(cells):
            widths[column] = max(widths.get(column, 4), min(len(str(cell)) + 2, 60))
    return list(widths.values())
