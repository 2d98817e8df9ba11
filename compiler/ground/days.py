"""A date is held as its number in `date.toordinal`, which starts from 1, and shown as ISO text."""

import re
from contextlib import suppress
from datetime import date, datetime, time

import numpy as np

from lsm.compiler.columns import Array

DATE_TYPES = (date, np.datetime64)
LAST_DAY = date.max.toordinal()
_EPOCH = np.datetime64("0000-12-31")
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


def day_number(thing: object) -> int:
    """0 unless it is a date, a midnight, or text like 2027-04-13."""
    with suppress(ValueError):  # no such day, or pandas' NaT
        if isinstance(thing, str):
            return date.fromisoformat(thing).toordinal() if _ISO.fullmatch(thing) else 0
        if isinstance(thing, np.datetime64):
            return int(day_numbers(np.array([thing]))[0])
        if isinstance(thing, date) and (not isinstance(thing, datetime) or thing.time() == time.min):
            return thing.toordinal()
    return 0


def day_numbers(moments: Array) -> Array:
    """`day_number` of each datetime64."""
    days = moments.astype("datetime64[D]")
    numbers = (days - _EPOCH).astype(np.int64)
    return np.where((days == moments) & (numbers > 0) & (numbers <= LAST_DAY), numbers, 0)


def as_datetime64(numbers: Array) -> Array:
    days: Array = _EPOCH + numbers.clip(1, LAST_DAY).astype("timedelta64[D]")
    return days


def iso_texts(numbers: Array) -> list[str]:
    return list(np.datetime_as_string(as_datetime64(numbers)).tolist())


def as_text_if_date(thing: object) -> object:
    number = day_number(thing) if isinstance(thing, DATE_TYPES) else 0
    return date.fromordinal(number).isoformat() if number else thing
