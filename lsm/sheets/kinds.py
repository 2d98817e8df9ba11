"""Cells as values of a type: a declared one, or the one that they all show."""

import datetime
import re
from collections.abc import Callable
from decimal import Decimal

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.ground.plain import ordered
from lsm.dsl.errors import DataError
from lsm.readers import json_data
from lsm.readers.numbers import integers_if_whole
from lsm.readers.source import Source, quote
from lsm.sheets.dates import is_date, read_dates
from lsm.sheets.numbers import is_number, read_numbers
from lsm.sheets.sheet import Cell, Cells, is_filled, objects, spell

_TRUE = ("true", "t", "yes", "y", "on", "x", "1", "1.0", "1,0", "wahr", "ja", "vrai", "oui", "verdadero")
_FALSE = ("false", "f", "no", "n", "off", "0", "0.0", "0,0", "falsch", "nein", "faux", "non", "falso")
_TRUTHS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
# Codes such as 007, +49, 12E3 and 20-digit numbers are names.
_NUMERIC_KEYS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,17})(?:[.,][0-9]+)?\n)*+")
_FULL_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_SEVERAL = re.compile(r"[;|,\n\[]|\d\s")
_LEADING_ZERO = re.compile(r"^-?0[0-9]", re.MULTILINE)
_VALUES = (str, int, float, Decimal, datetime.date, datetime.time, datetime.timedelta)


def convert(cells: Cells, kind: str) -> Array:
    """`kind` is a scalar type, or else "key" or "item", for the members of a set or of a list."""
    if kind != "str" and not (filled := is_filled(cells.values)).all():
        raise cells.error(int(filled.argmin()), "this cell is empty")
    return _READERS[kind](cells)


def truth_of(cell: Cell) -> bool | None:
    return _TRUTHS.get(spell(cell).lower())


def fits(cell: Cell, kind: str) -> bool:
    """Whether a cell could be a value of this type."""
    if kind in ("int", "float"):
        return is_number(cell)
    if kind == "date":
        return is_date(cell)
    return truth_of(cell) is not None if kind == "bool" else True


def split(cells: Cells, kind: str) -> tuple[Array, Array]:
    """The members of the collections that the cells hold, and the cell that each comes from."""
    filled = np.flatnonzero(is_filled(cells.values))
    given = cells.values[filled].tolist()
    types = set(map(type, given))
    if types <= {int, float} or (types == {str} and not _SEVERAL.search("\0".join(given))):
        return convert(cells.take(filled), kind), filled
    members = [_members(cells, at, cell) for at, cell in enumerate(cells.values.tolist())]
    owners = np.arange(len(members)).repeat(np.array(list(map(len, members)), np.int64))
    items = objects([member for row in members for member in row])
    return convert(Cells(cells.sheet, items, lambda at: cells.where(int(owners[at]))), kind), owners


def narrowest(numbers: Array) -> Array:
    """As integers if all are whole, since a spreadsheet does not tell 3 from 3.0."""
    numbers = np.array(numbers.tolist()) if numbers.dtype == object else numbers
    with np.errstate(invalid="ignore"):
        return integers_if_whole(numbers) if numbers.dtype.kind == "f" else numbers


def _members(cells: Cells, at: int, cell: Cell) -> list[Cell]:
    if not isinstance(cell, str):
        return list(ordered(cell)) if isinstance(cell, list | tuple | set) else [cell]
    if cell.startswith("["):
        try:
            members = json_data.read(Source("", cell))
        except DataError as error:
            raise cells.error(at, error.message) from None
        assert isinstance(members, list)
        return members
    # A name may have spaces in it, and next to a semicolon a comma may be a decimal one.
    separator = next((mark for mark in ";|\n," if mark in cell), None)
    if separator is None and not all(map(is_number, cell.split())):
        return [cell]
    return [member for part in cell.split(separator) if (member := part.strip())]


def _texts(cells: Cells) -> Array:
    items = cells.values.tolist()
    if set(map(type, items)) <= {str}:
        return cells.values.astype(object, copy=False)
    for at, cell in enumerate(items):
        if not isinstance(cell, _VALUES):
            raise cells.error(at, f"expected text, found {quote(spell(cell))}")
    return objects(list(map(spell, items)))


def _booleans(cells: Cells) -> Array:
    texts = _texts(cells).tolist()
    truths = {text: truth_of(text) for text in dict.fromkeys(texts)}
    for text, truth in truths.items():
        if truth is None:
            message = f"expected true or false, yes or no, 1 or 0, found {quote(text)}"
            raise cells.error(texts.index(text), message)
    return np.fromiter(map(truths.__getitem__, texts), bool, len(texts))


def _is_plainly_date(cell: Cell, is_typed: bool) -> bool:
    """20270403 and 1.2.27 could be dates, but are more likely codes."""
    if isinstance(cell, str):
        return not is_typed and _FULL_YEAR.search(cell) is not None and is_date(cell)
    return isinstance(cell, datetime.date) and is_date(cell)


def _untyped(cells: Cells, as_keys: bool) -> Array:
    """Dates or numbers if all cells plainly are, and otherwise text. A frame has types of its own."""
    items = cells.values.tolist()
    if items and all(_is_plainly_date(cell, cells.sheet.is_frame) for cell in items):
        return read_dates(cells)
    if cells.sheet.is_frame or any(isinstance(cell, list) for cell in items):
        return cells.values
    texts = _texts(cells)
    text = "\n".join([*texts.tolist(), ""])
    is_numeric = _NUMERIC_KEYS.fullmatch(text) or (
        not as_keys and not _LEADING_ZERO.search(text) and all(map(is_number, items))
    )
    if not (is_numeric and items):
        return texts
    numbers = narrowest(read_numbers(cells, whole=True))
    # As keys, 1.1 and 1.10 are two.
    merges = as_keys and numbers.dtype.kind == "f" and len(set(numbers.tolist())) < len(set(items))
    return texts if merges else numbers


_READERS: dict[str, Callable[[Cells], Array]] = {
    "int": lambda cells: read_numbers(cells, whole=True),
    "float": lambda cells: read_numbers(cells, whole=False),
    "bool": _booleans,
    "str": _texts,
    "date": read_dates,
    "key": lambda cells: _untyped(cells, as_keys=True),
    "item": lambda cells: _untyped(cells, as_keys=False),
}
