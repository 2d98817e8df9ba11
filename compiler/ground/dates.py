"""Arithmetic on dates, and their parts."""

from collections.abc import Callable
from functools import partial

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, extent
from lsm.compiler.ground.coercion import as_days, as_integers, is_numeric
from lsm.compiler.ground.days import LAST_DAY, as_datetime64, day_numbers
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.values import Dates, Numbers, Value
from lsm.compiler.ground.vectors import lookup, outside


def operate_on_dates(frame: Frame, operator: str, left: Value, right: Value) -> Value:
    """`+` or `-`, where one side at least is a date."""
    world, algebra = frame.world, frame.world.algebra
    if operator == "+" and is_numeric(left):
        left, right = right, left
    if is_numeric(left) or (operator == "+" and not is_numeric(right)):
        raise world.error("dates allow only date + days, date - days and date - date")
    days = as_days(frame, left)
    if not is_numeric(right):
        return Numbers(algebra.subtract(days, as_days(frame, right)))
    more = as_integers(frame, right, "a number of days")
    days = algebra.add(days, more) if operator == "+" else algebra.subtract(days, more)
    ends = Terms.constant(1, frame.size), Terms.constant(LAST_DAY, frame.size)
    frame.undefined(outside(world, days, *ends), "this date is not within the years 1 to 9999")
    return Dates(days)


@built_in("date(text_or_year, month?, day?)")
def _date(frame: Frame, *parts: Value) -> Value:
    if len(parts) == 1:
        return Dates(as_days(frame, parts[0]))
    if len(parts) == 2:
        raise frame.world.error('a date is written date("2027-04-13") or date(2027, 4, 13)')
    world, algebra = frame.world, frame.world.algebra
    year, month, day = (as_integers(frame, part, "a part of a date") for part in parts)
    months = algebra.add(algebra.affine(year, 12, -13), month)  # since January of the year 1
    starts = day_numbers(np.datetime64("0001-01") + np.arange(12 * 9999).astype("timedelta64[M]"))
    longest, one = lookup(world, np.diff(starts, append=LAST_DAY + 1), months), Terms.constant(1, frame.size)
    for part, most in ((year, algebra.affine(one, 9999)), (month, algebra.affine(one, 12)), (day, longest)):
        frame.undefined(outside(world, part, one, most), "there is no such date")
    return Dates(algebra.add(lookup(world, starts - 1, months), day))


def _within(days: Array, period: str, unit: str) -> Array:
    """How many whole units of its period lie before each day."""
    return np.asarray(days.astype(f"datetime64[{unit}]") - days.astype(f"datetime64[{period}]")).astype(int)


def _week(days: Array) -> Array:
    """ISO weeks belong to the year of their Thursday, as 1970-01-01 was one."""
    thursdays = days + (3 - (days.astype(np.int64) + 3) % 7).astype("timedelta64[D]")
    return np.asarray(_within(thursdays, "Y", "D") // 7 + 1)


_CALENDAR: dict[str, Callable[[Array], Array]] = {
    "year": lambda days: days.astype("datetime64[Y]").astype(np.int64) + 1970,
    "month": lambda days: _within(days, "Y", "M") + 1,
    "day": lambda days: _within(days, "M", "D") + 1,
    "week": _week,
}
DATE_PARTS = (*_CALENDAR, "weekday")


def date_part(name: str, frame: Frame, value: Value) -> Value:
    world, days = frame.world, as_days(frame, value)
    if name == "weekday":
        week = Terms.constant(7, len(days))
        return Numbers(world.algebra.apply(Op.MODULO, world.algebra.affine(days, shift=-1), week))
    if days.is_data:
        return Numbers(Terms.data(_CALENDAR[name](as_datetime64(days.const))))
    first, last = extent(np.concatenate(world.circuit.bounds(days)).clip(1, LAST_DAY))
    table = _CALENDAR[name](as_datetime64(np.arange(first, last + 1)))
    return Numbers(lookup(world, table, world.algebra.affine(days, shift=-first)))


for _name in DATE_PARTS:
    built_in(f"{_name}(date)")(partial(date_part, _name))
