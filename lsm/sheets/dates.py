"""Dates in the spellings that leave no doubt about the day."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from lsm.compiler.columns import Array
from lsm.readers.source import quote
from lsm.sheets.sheet import Cell, Cells, objects, spell

_MIDNIGHT = re.compile(r"[ T](?:0?0:00(?::00(?:\.0+)?)?(?:Z|\+00:00)?|12:00(?::00)? AM)$")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", re.IGNORECASE)
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_NUMERIC = re.compile(r"\d\d? \d\d? (?:\d\d){1,2}")
_SPELT = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y")
_DAY_FIRST, _MONTH_FIRST = "%d %m", "%m %d"


def is_date(cell: Cell) -> bool:
    return bool(_readings(spell(cell)))


def read_dates(cells: Cells) -> Array:
    """03/04/2027 is read only if other cells, such as 13/04/2027, all show which part is the day."""
    texts = list(map(spell, cells.values.tolist()))
    readings = {text: _readings(text) for text in dict.fromkeys(texts)}
    shown = {order for found in readings.values() if len(found) == 1 for order in found} - {""}
    dates = {}
    for text, found in readings.items():
        days = {found[order] for order in shown & found.keys()} or set(found.values())
        if len(days) != 1:
            options = " or ".join(map(str, sorted(days)))
            problem = f"could mean {options}; write it in that form"
            problem = problem if days else "is not a date like 2027-04-13"
            raise cells.error(texts.index(text), f"{quote(text)} {problem}")
        dates[text] = days.pop()
    return objects([dates[text] for text in texts])


@lru_cache(maxsize=4096)
def _readings(text: str) -> dict[str, date]:
    """What the text means, by the order of day and month that it takes; "" if that is not in question."""
    text = _MIDNIGHT.sub("", text)
    if re.fullmatch(r"\d{4}-\d\d-\d\d|\d{8}", text):
        with suppress(ValueError):
            return {"": date.fromisoformat(text)}
    words = " ".join(re.split(r"[\s,./-]+", _ORDINAL.sub("", _WEEKDAY.sub("", text))))
    forms = [("", form) for form in _SPELT]
    if _NUMERIC.fullmatch(words):
        year = "%y" if words[-3] == " " else "%Y"
        # Where dots part a date, the day comes first.
        orders = [_DAY_FIRST] if "." in text else [_DAY_FIRST, _MONTH_FIRST]
        forms = [(order, f"{order} {year}") for order in orders]
    readings = {}
    for order, form in forms:
        with suppress(ValueError):
            readings[order] = datetime.strptime(words, form).date()
    return readings
