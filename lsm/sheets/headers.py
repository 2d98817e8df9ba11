"""Finds where a sheet's table starts, below any titles, and whether its first row is a header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from lsm.readers.source import quote
from lsm.sheets.dates import is_date
from lsm.sheets.numbers import is_number, is_sum
from lsm.sheets.sheet import Cell, Sheet, extent, fold, is_filled, objects, spell

_TOTAL = re.compile(r"(?i)(?:grand )?(?:totals?|sum):?")
_TITLE = re.compile(r"[ :#]")
_NOTES = re.compile(r"(?i)(?:note|remark|comment|description)s?")
_COMMON_HEADING = re.compile(r"(?i)(?:.*[ _])?(?:name|id|key|code|label|value|item|member|first|second|date)")


def below_titles(sheet: Sheet, names: Collection[str] = (), ragged: bool = False) -> Sheet:
    """From the row with most of these headings, or else from the first that is as wide as the table."""
    rows = sheet.top_rows
    if sheet.headings is not None or not rows:
        return sheet
    first = _first_full_row(rows, ragged)
    wanted = {form for name in names for form in _forms(name)}
    scores = [len(wanted.intersection(fold(cell) for cell in row if isinstance(cell, str))) for row in rows]
    has_gap = [*(np.diff(sheet.rows[: len(rows)]) > 1).tolist(), False]
    best, is_in_titles = first, True
    for at, row in enumerate(rows):
        # A title or a key may well be one of the names, so that counts only right below the titles.
        is_named = scores[at] > 1 or (scores[at] > 0 and at > first and is_in_titles)
        is_better = scores[at] > scores[best] or (is_in_titles and at > first and has_gap[at - 1])
        if is_named and is_better and scores[at] >= scores[best] and not any(map(is_number, row)):
            best = at
        if at >= first:
            is_in_titles &= has_gap[at] or scores[at] > 0 or bool(_TITLE.search(spell(row[0])))
    return sheet.from_row(best) if best else sheet


def _first_full_row(rows: Sequence[Sequence[Cell]], ragged: bool) -> int:
    extents = list(map(extent, rows))
    counts = Counter(width for width in extents if width > 1)
    if not counts or (ragged and extents[-1] == 1 and 2 * counts.total() < len(rows)):
        return 0
    usual = 2 if ragged else max(counts, key=lambda width: (counts[width], width))
    return next(at for at, row in enumerate(rows) if extents[at] >= usual or _opens_with_value(row))


def _opens_with_value(row: Sequence[Cell]) -> bool:
    return is_number(next(cell for cell in row if cell != ""))


def with_header(sheet: Sheet) -> Sheet:
    """The first row as the header. A cell beyond it shows that a separator has shifted the row's cells."""
    sheet = sheet.headed()
    width = extent(sheet.top)
    if sheet.is_frame or width == sheet.width:
        return sheet
    if sheet.separator:
        beyond = sheet.block(range(width, sheet.width))
        message = f"this cell has no heading; put quotes around a cell that has {sheet.separator!r} in it"
        raise beyond.error(int(np.argmax(is_filled(beyond.values))), message)
    return sheet.only(range(width))


def without_notes(sheet: Sheet, names: Collection[str]) -> Sheet:
    """Without the columns of remarks, unless they go by one of these names."""
    if not sheet.width:
        raise sheet.error("there is no data")
    notes = {
        at
        for at, heading in enumerate(sheet.top)
        if _NOTES.fullmatch(spell(heading)) and not any(is_like(heading, name) for name in names)
    }
    notes = {at for at in notes if at and not all(is_number(row[at]) for row in sheet.headed().top_rows)}
    return sheet.only([at for at in range(sheet.width) if at not in notes]) if notes else sheet


def refuse_totals(sheet: Sheet) -> None:
    """A last row of sums would otherwise pass for data."""
    last = [column[-1] for column in sheet.columns] if len(sheet.rows) and not sheet.is_frame else []
    label = next((at for at, cell in enumerate(last) if _TOTAL.fullmatch(spell(cell))), None)
    if label is not None and any(is_sum(column[-1], column[:-1]) for column in sheet.columns):
        message = "this row adds up those above it; delete it, or rename it if it is data"
        raise sheet.column(label).error(len(sheet.rows) - 1, message)


def refuse_total_column(sheet: Sheet) -> None:
    is_named = _TOTAL.fullmatch(spell(sheet.top[-1]))
    if is_named and any(is_sum(row[-1], objects(row[1:-1])) for row in sheet.top_rows):
        message = "this column adds up those before it; delete it, or rename it if it is data"
        raise sheet.header().error(sheet.width - 1, message)


def has_header(sheet: Sheet, names: Sequence[str]) -> bool:
    """For cells of no declared type. If nothing tells, the user is asked: a guess could lose a member."""
    if sheet.headings is not None:
        return True
    top, *rows = sheet.top_rows
    if any(is_like(cell, name) for cell in top for name in names):
        return True
    if any(map(_is_value, top)):
        return False
    if any(_COMMON_HEADING.fullmatch(spell(cell)) for cell in top):
        return True
    for heading, *cells in zip(top, *rows, strict=True):
        if heading != "" and any(cells) and all(cell == "" or _is_value(cell) for cell in cells):
            return True
    if any(cell != "" and np.equal(column[1:], cell).any() for cell in top for column in sheet.columns):
        return False
    first = quote(spell(next(filter(None, top), "")))
    message = f"{first} could be a heading or data; head the first column {quote(names[0])}"
    raise sheet.headed().header().error(0, message)


def _is_value(cell: Cell) -> bool:
    return is_number(cell) or is_date(cell)


def is_like(cell: Cell, name: str) -> bool:
    """Whether they are one word, perhaps in the singular and the plural: city and Cities."""
    return fold(cell) in _forms(name)


def _forms(name: str) -> set[str]:
    word = fold(name)
    singulars = {word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)}
    return {word, word + "s", *(singular for singular in singulars if len(singular) > 1)}
