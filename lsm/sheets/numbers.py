"""Numbers as spreadsheets write them, with either decimal mark."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from functools import cache

import numpy as np

from lsm.compiler.columns import Array
from lsm.readers.source import quote
from lsm.sheets.sheet import Cell, Cells, objects, spell

_PLAIN = re.compile(r"[0-9+\-.,eE\n]*")
_AMBIGUOUS = re.compile(r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$", re.MULTILINE)
_CURRENCY = re.compile(r"^([+-]?)[$€£¥₹]\s*|\s*[$€£¥₹]$")
_ACCOUNTED = re.compile(r"^\((.+)\)$|^(.+)-$")
# The minus sign, and the wide digits and marks of East Asian keyboards.
_LOOKALIKES = {0x2212: ord("-")} | {0xFEE0 + code: code for code in b"0123456789+-.,%"}
_GROUPING = r"\s'\u2019"
_OTHER = {".": ",", ",": "."}
_FORMS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?[0-9])(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}{_GROUPING}][0-9]{{3}})+)"
        rf"(?:[{mark}][0-9]*)?(?:[eE][+-]?[0-9]{{1,3}})?"
    )
    for mark, other in _OTHER.items()
}
_LONGEST = 400


def is_number(cell: Cell) -> bool:
    return bool(_readings(cell)) if isinstance(cell, str) else _is_numeric(cell)


def is_sum(total: Cell, parts: Array) -> bool:
    """Whether a cell adds up two or more numbers, under either decimal mark."""

    def number(cell: Cell, mark: str) -> float | None:
        reading = _readings(cell).get(mark) if isinstance(cell, str) else cell if _is_numeric(cell) else None
        return None if reading is None else float(reading)

    for mark in _OTHER:
        if whole := number(total, mark):
            terms = [term for cell in parts if (term := number(cell, mark)) is not None]
            if len(terms) > 1 and math.isclose(whole, sum(terms), rel_tol=1e-3):
                return True
    return False


def read_numbers(cells: Cells, whole: bool) -> Array:
    """Integers are exact. Whether numbers are whole, and finite, is left for the model to check."""
    if cells.values.dtype != object:
        return cells.values
    items = cells.values.tolist()
    types = set(map(type, items))
    if types <= {int, float}:
        return cells.values
    if types == {str}:
        with suppress(ValueError, OverflowError):
            return _plain_numbers(cells, items, whole)

    is_decimal = cache(lambda mark: _is_decimal_mark(cells, mark))

    @cache
    def number(text: str) -> object:
        readings = _readings(text)
        if len(set(readings.values())) > 1:
            mark = "," if "," in text else "."
            if is_decimal(mark) is None:
                return None
            return _exact(readings[mark if is_decimal(mark) else _OTHER[mark]])
        return next((_exact(reading) for reading in readings.values()), None)

    numbers = []
    for at, cell in enumerate(items):
        value = number(cell) if isinstance(cell, str) else _exact(cell) if _is_numeric(cell) else None
        if value is None:
            raise cells.error(at, _complaint(spell(cell), whole))
        numbers.append(value)
    return objects(numbers)


def _plain_numbers(cells: Cells, items: list[str], whole: bool) -> Array:
    """The quick way, for bare numbers with one decimal mark. Raises `ValueError` for anything else."""
    text = "\n".join(items)
    if not _PLAIN.fullmatch(text):
        raise ValueError
    marks = [mark for mark in _OTHER if mark in text]
    if not marks:
        with suppress(ValueError):
            return np.fromiter(map(int, items), np.int64, len(items))
    elif len(marks) > 1 or (_AMBIGUOUS.search(text) and not _is_decimal_mark(cells, marks[0])):
        raise ValueError
    pointed = (item.replace(",", ".") for item in items) if marks == [","] else items
    numbers = np.fromiter(map(float, pointed), np.float64, len(items))
    if whole and np.abs(numbers).max() >= 2**53:
        raise ValueError
    return numbers


def _is_numeric(cell: Cell) -> bool:
    return isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)


def _exact(number: Decimal | float) -> float:
    return int(number) if -(2**63) < number < 2**63 and number == int(number) else float(number)


def _readings(text: str) -> dict[str, Decimal]:
    """What the text means, for each decimal mark under which it is a number."""
    bare = _CURRENCY.sub(r"\1", _ACCOUNTED.sub(r"-\1\2", text.translate(_LOOKALIKES)), count=1)
    digits = bare.removesuffix("%").strip()
    readings = {}
    for mark, form in _FORMS.items():
        if len(digits) <= _LONGEST and form.fullmatch(digits):
            number = Decimal(re.sub(f"[{_OTHER[mark]}{_GROUPING}]", "", digits).replace(",", "."))
            readings[mark] = number.scaleb(-2) if bare.endswith("%") else number
    return readings


def _shown_marks(cells: Iterable[Cell]) -> set[str]:
    """The decimal mark of the first cell that can be read in only one way."""
    for cell in cells:
        is_marked = isinstance(cell, str) and ("." in cell or "," in cell)
        if is_marked and not _AMBIGUOUS.match(cell) and len(readings := _readings(cell)) == 1:
            return set(readings)
    return set()


def _is_decimal_mark(cells: Cells, mark: str) -> bool | None:
    """Whether the mark in 1,234 or 1.234 is the decimal one, if other numbers or the file's kind tell."""
    if shown := _shown_marks(cells.values):
        return mark in shown
    sheet = cells.sheet
    if mark == "." and sheet.separator == ",":
        return True
    for column in sheet.columns:
        if column.dtype == object and all(cell == "" or is_number(cell) for cell in column[:100]):
            shown |= _shown_marks(column)
    if sheet.separator == ";":
        return mark in shown if len(shown) == 1 else None
    # Elsewhere a column of "2,3" may well hold lists, so it can cast doubt, but cannot decide.
    return None if "," in shown or (mark == "," and not shown) else mark == "."


def _complaint(text: str, whole: bool) -> str:
    if len(readings := set(_readings(text).values())) > 1:
        small, large = sorted(readings, key=abs)
        return f"{quote(text)} could mean {large:f} or {small:f}; write {large:f}, or {small:f}0"
    return f"expected {'an integer' if whole else 'a number'}, found {quote(text)}"
