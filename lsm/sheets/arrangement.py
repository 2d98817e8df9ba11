"""Tells how an array is laid out on a sheet: long, wide, or bare values in index order."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from lsm.compiler.columns import Array
from lsm.readers.source import quote
from lsm.sheets.headers import (
    below_titles,
    has_header,
    is_like,
    refuse_total_column,
    with_header,
    without_notes,
)
from lsm.sheets.kinds import fits
from lsm.sheets.members import Part
from lsm.sheets.sheet import TOP_ROWS, Cells, Sheet, extent, fold, spell


class Key(NamedTuple):
    """One part of the values' keys: value i has `cells[picks[i]]`, or with no cells, that position."""

    cells: Cells | None
    picks: Array
    is_header: bool = False


class Arranged(NamedTuple):
    keys: list[Key]
    values: Cells


class Wanted(NamedTuple):
    """What is known of the array. `kind` is its values' type, and `others` are the other arrays' names."""

    name: str
    kind: str
    parts: Sequence[Part]
    shape: tuple[int, ...] | None
    is_sparse: bool
    others: Collection[str]

    @property
    def headings(self) -> list[str]:
        return [self.name, "value", *(name for part in self.parts for name in part.names)]


def arrange(sheet: Sheet, wanted: Wanted) -> Arranged:
    sheet, count = below_titles(sheet, wanted.headings), len(wanted.parts)
    if wanted.kind != "str":
        sheet = _keys_first(without_notes(sheet, wanted.headings), wanted)
    if _is_bare(sheet, wanted):
        return _bare(sheet, count)
    headed = sheet.headed()
    if count > 1 and (skipped := _columns_before_members(headed, wanted)) is not None:
        return _wide(with_header(sheet), wanted, skipped)
    if (value := _value_column(headed, wanted)) is not None:
        return _long(with_header(sheet), wanted, value)
    if sheet.width == 1 == count:
        return _long(headed, wanted, 0)
    if sheet.is_frame and count == 2 and _lacks_row_keys(sheet, wanted):
        return _wide(sheet, wanted, 0)
    if count == 1 and len(headed.rows) == 1 and _is_one_row(headed, wanted):
        return _wide(headed, wanted, 0)
    if sheet.has_spare_index and sheet.width == count + 2 and not fits(sheet.top_rows[0][1], wanted.kind):
        sheet = headed = sheet.only(range(1, sheet.width))
    if sheet.width == count + 1 and (count == 1 or _is_long(sheet, wanted)):
        return _long(headed if _heads_values(sheet, wanted) else sheet, wanted, count)
    if count == 1 or sheet.width < count:
        raise sheet.error(
            f"{wanted.name} needs {count} column{'s' * (count > 1)} of keys and a column headed "
            f"{quote(wanted.name)}, but the first row has {sheet.listing}"
        )
    return _wide(with_header(sheet), wanted, count - 1)


def arrange_groups(sheet: Sheet, wanted: Wanted) -> tuple[Sheet, list[int], list[int]]:
    """For an array of sets or lists: the rows, the columns of keys, and the columns of members."""
    sheet, count = below_titles(sheet, wanted.headings, ragged=True), len(wanted.parts)
    sheet = without_notes(sheet, wanted.headings)
    if sheet.width < count:
        raise sheet.error(f"{wanted.name} needs {count} columns of keys, and then the members")
    value = sheet.find(wanted.name)
    if value is None and sheet.headings is None:
        is_known = wanted.parts[0].members is not None
        is_data = _opens_with_key(sheet, wanted) if is_known else not has_header(sheet, wanted.headings)
        if is_data:
            return sheet, list(range(count)), list(range(count, sheet.width))
    sheet = sheet.headed()
    keys = key_columns(sheet, wanted, [] if value is None else [value])
    rest = [at for at in range(sheet.width) if at not in keys and not (at == 0 and sheet.has_spare_index)]
    # Members run on through the columns that have no heading of their own.
    members = [at for at in rest if value is None or at == value or (at > value and sheet.top[at] == "")]
    return sheet, keys, members


def key_columns(sheet: Sheet, wanted: Wanted, taken: Collection[int]) -> list[int]:
    """Those headed like an index, and for the other indices the first ones; too few if there are no more."""
    others = set(map(fold, wanted.others))
    free = [at for at, heading in enumerate(sheet.top) if at not in taken and fold(heading) not in others]
    if sheet.has_spare_index and len(free) > len(wanted.parts):
        free.remove(0)
    named: list[int | None] = []
    for part in wanted.parts:
        named.append(next((at for at in free if at not in named and _heads(sheet, at, part)), None))
    unnamed = [at for at in free if at not in named]
    chosen = [unnamed.pop(0) if at is None and unnamed else at for at in named]
    return [at for at in chosen if at is not None]


def _heads(sheet: Sheet, place: int, part: Part) -> bool:
    return any(is_like(sheet.top[place], name) for name in part.names)


def _keys_first(sheet: Sheet, wanted: Wanted) -> Sheet:
    """Columns that are headed like an index go to the front, if the first column holds values instead."""
    if sheet.top[0] == "" or sheet.has_index or not _all_fit(sheet.headed(), 0, wanted):
        return sheet
    places = range(sheet.width)
    named = [at for at in places if any(_heads(sheet, at, part) for part in wanted.parts)]
    if 0 in named or all(_all_fit(sheet.headed(), at, wanted) for at in named):
        return sheet
    return sheet.only(named + [at for at in places if at not in named])


def row_keys(sheet: Sheet, wanted: Wanted, columns: Sequence[int]) -> list[Key]:
    """From these columns. One index may go without any, by the order of the rows."""
    rows, count = np.arange(len(sheet.rows)), len(wanted.parts)
    if count == 1 and not columns:
        return [Key(None, rows)]
    if len(columns) < count:
        raise sheet.error(f"{wanted.name} needs {count} columns of keys, but there are {sheet.listing}")
    return [Key(sheet.column(at), rows) for at in columns]


def _long(sheet: Sheet, wanted: Wanted, value: int) -> Arranged:
    columns = range(len(wanted.parts)) if sheet.headings is None else key_columns(sheet, wanted, [value])
    return Arranged(row_keys(sheet, wanted, columns), sheet.column(value))


def _wide(sheet: Sheet, wanted: Wanted, skipped: int) -> Arranged:
    """The header holds the last part of the keys, after `skipped` columns that hold the others."""
    if wanted.parts[-1].members is None:
        refuse_total_column(sheet)
    across, leading = range(skipped, sheet.width), wanted._replace(parts=wanted.parts[:-1], others=())
    rows, columns = np.indices((len(sheet.rows), len(across))).reshape(2, -1)
    keys = [Key(sheet.column(at), rows) for at in key_columns(sheet, leading, across)]
    if len(keys) < len(leading.parts):
        keys = [Key(None, rows)]
    last = Key(sheet.header().take(np.array(across, np.int64)), columns, is_header=True)
    return Arranged([*keys, last], sheet.block(across))


def _bare(sheet: Sheet, count: int) -> Arranged:
    shape = (len(sheet.rows), sheet.width) if count == 2 else (len(sheet.rows) * sheet.width,)
    keys = [Key(None, picks) for picks in np.indices(shape).reshape(count, -1)]
    return Arranged(keys, sheet.block(range(sheet.width)))


def _is_bare(sheet: Sheet, wanted: Wanted) -> bool:
    """Whether there are only values: a row, a column or a matrix."""
    count, shape = len(wanted.parts), (len(sheet.rows), sheet.width)
    if sheet.headings is not None or count > 2 or not all(fits(cell, wanted.kind) for cell in sheet.top):
        return False
    could_be_long = sheet.width == count + 1
    if wanted.shape is not None:
        fitting = [wanted.shape] if count == 2 else [(*wanted.shape, 1), (1, *wanted.shape)]
        is_bare = shape in fitting and not any(is_like(sheet.top[0], name) for name in wanted.headings)
        could_be_long = could_be_long and wanted.is_sparse and _opens_with_key(sheet, wanted)
    else:
        is_known = all(part.members is not None for part in wanted.parts)
        is_bare = not is_known and wanted.kind != "str" and (count == 2 or 1 in shape)
    if is_bare and could_be_long:
        message = "these could be bare values, or keys and values; add a header"
        raise sheet.headed().header().error(0, message)
    return is_bare


def _columns_before_members(sheet: Sheet, wanted: Wanted) -> int | None:
    """How many columns of keys there are, if the rest of the header is members of the last index."""
    count, last = len(wanted.parts), wanted.parts[-1]
    header = sheet.header()
    width = extent(sheet.top)
    if width < count - 1 or not last.includes(header.take(np.arange(count - 1, width)), as_headings=True):
        return None
    is_complete = wanted.shape is not None and wanted.shape[1:] == (len(set(map(fold, sheet.top))),)
    if count == 2 and is_complete and sheet.width == width and last.includes(header, as_headings=True):
        return 0 if wanted.shape and len(sheet.rows) == wanted.shape[0] else None
    return None if width < count or _opens_with_key(sheet, wanted) else count - 1


def _value_column(sheet: Sheet, wanted: Wanted) -> int | None:
    count = len(wanted.parts)
    value = sheet.find(wanted.name)
    # The corner of a wide table often names the array.
    names_an_index = any(_heads(sheet, at, part) for at in range(sheet.width) for part in wanted.parts)
    if value == 0 and count > 1 and not names_an_index:
        return None
    if value is not None:
        return value
    keys = key_columns(sheet, wanted, [])
    are_named = len(keys) == count and all(map(_heads, [sheet] * count, keys, wanted.parts))
    rest = [at for at in range(sheet.has_spare_index, sheet.width) if at not in keys]
    if are_named and len(rest) == 1 and rest[0] > max(keys):
        return rest[0]
    return sheet.find("value") if are_named or count == 1 or len(rest) == 1 else None


def _lacks_row_keys(frame: Sheet, wanted: Wanted) -> bool:
    """Whether a frame's first column is values like the rest, and not an index or a column of keys."""
    is_index = frame.has_index or _heads(frame, 0, wanted.parts[0])
    is_known = wanted.parts[-1].members is not None
    return not is_index and not is_known and _all_fit(frame, 0, wanted)


def _is_one_row(sheet: Sheet, wanted: Wanted) -> bool:
    """Whether an array of one index runs across, with its keys above its values."""
    if wanted.parts[0].members is not None:
        return wanted.parts[0].includes(sheet.header(), as_headings=True)
    if sheet.has_index or _heads(sheet, 0, wanted.parts[0]) or (sheet.width == 2 and wanted.kind == "str"):
        return False
    is_across = all(fits(cell, wanted.kind) for cell in sheet.top_rows[0])
    if is_across and sheet.width == 2:
        raise sheet.header().error(1, _doubt(wanted, "list the keys down the first column"))
    return is_across


def _doubt(wanted: Wanted, advice: str) -> str:
    return f"this could head the values, or be a key; write {quote(wanted.name)} here, or else {advice}"


def _is_long(sheet: Sheet, wanted: Wanted) -> bool:
    """With one column more than its keys have parts, a table is long, or wide with two members across."""
    count, headed = len(wanted.parts), sheet.headed()
    if wanted.parts[-1].members is not None:
        return sheet.top[0] != "" or sheet.is_frame
    leading = list(zip(*(map(spell, sheet.columns[at].tolist()) for at in range(count - 1)), strict=True))
    if len(set(leading)) < len(leading) or not _all_fit(headed, count - 1, wanted):
        return True
    is_constant = len(set(headed.columns[count - 1].tolist())) == 1
    is_plainly_wide = sheet.top[0] == "" or (wanted.kind != "str" and fits(sheet.top[-1], wanted.kind))
    if (is_constant or wanted.is_sparse) and not is_plainly_wide and not sheet.has_index:
        raise headed.header().error(count, _doubt(wanted, "leave the first heading empty"))
    return False


def _heads_values(sheet: Sheet, wanted: Wanted) -> bool:
    """Whether the first row of a long table is a header."""
    if sheet.headings is not None or (sheet.top[-1] != "" and not fits(sheet.top[-1], wanted.kind)):
        return not _opens_with_key(sheet, wanted)
    if wanted.parts[0].members is not None:
        is_named = _heads(sheet, 0, wanted.parts[0]) or sheet.top[0] == ""
        return (is_named or wanted.kind == "str") and not _opens_with_key(sheet, wanted)
    if wanted.kind == "str":
        return has_header(sheet, wanted.headings)
    return sheet.top[0] == "" or _heads(sheet, 0, wanted.parts[0])


def _opens_with_key(sheet: Sheet, wanted: Wanted) -> bool:
    return not sheet.is_frame and wanted.parts[0].includes(sheet.header().take(np.arange(1)))


def _all_fit(sheet: Sheet, place: int, wanted: Wanted) -> bool:
    return all(cell == "" or fits(cell, wanted.kind) for cell in sheet.columns[place][:TOP_ROWS].tolist())
