"""Dates as data, as values, as keys and as variables."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest

import lsm

DAY = datetime.date(2028, 2, 27)


@pytest.mark.parametrize(
    "given",
    ["2028-02-27", DAY, datetime.datetime(2028, 2, 27), np.datetime64(DAY, "ns"), pd.Timestamp(DAY)],
    ids=repr,
)
def test_every_form_of_a_date_is_read(given):
    model = lsm.compile(
        """param first: date  param Days: set  param need[Days]: int  param T: table(on: date, n: int)
           output it = [first + 3, need[first], [d + 1 for d in Days], T[first].n, T[0].on - first]""",
        first=given,
        need={given: 5},
        T=[{"on": given, "n": 7}],
    )
    assert model.check({}).outputs["it"] == ["2028-03-01", 5, ["2028-02-28"], 7, 0]


@pytest.mark.parametrize(
    "given", ["2027-02-29", "27.2.2028", "20280227", 20280227, datetime.datetime(2028, 2, 27, 9), pd.NaT]
)
def test_what_is_no_date_is_refused(given):
    with pytest.raises(lsm.DataError, match="first must be a date such as"):
        lsm.compile("param first: date", first=given)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ('d - date("2027-02-27")', 365),
        ("[1 + d, d - 27]", ["2028-02-28", "2028-01-31"]),
        ('[d < "2028-03-01", d == "2028-02-27", d != date(2028, 2, 27)]', [True, True, False]),
        ("d..d + 2", ["2028-02-27", "2028-02-28", "2028-02-29"]),
        ('"2028-01-01"..d step 28', ["2028-01-01", "2028-01-29", "2028-02-26"]),
        ('[d in d - 7..d + 7 step 7, d in {"2028-02-27"}, "2028-03-09" in d..d + 9]', [True, True, False]),
        ('(d..d + 2) - {"2028-02-28"}', ["2028-02-27", "2028-02-29"]),
        ('[min(d, d - 1), max(d..d + 2), max(d, "2029-01-01")]', ["2028-02-26", "2028-02-29", "2029-01-01"]),
        ("sorted({d + 9, d})", ["2028-02-27", "2028-03-07"]),
        ('{d} | {"never"}', ["2028-02-27", "never"]),
        ('f"on {d}"', "on 2028-02-27"),
        ("[d.year, d.month, d.day]", [2028, 2, 27]),
    ],
)
def test_value(expression, value):
    model = lsm.compile(f'param d: date = "2028-02-27"  output it = {expression}')
    assert model.check({}).outputs["it"] == value


@pytest.mark.parametrize("domain", ["first..first + 400", "{d for d in first..first + 400}"])
def test_the_calendar_is_pythons_also_for_variables(domain):
    parts = ["year(x)", "month(x)", "day(x)", "week(x)", "weekday(x)", "x - date(year(x), month(x), 1)"]
    source = f"param first: date  var x: {domain} " + " ".join(f"minimize {part}" for part in parts)
    model = lsm.compile(source, first="2026-12-20")
    for days in [*range(20), *range(60, 400, 17)]:
        x = datetime.date(2026, 12, 20) + datetime.timedelta(days)
        expected = [x.year, x.month, x.day, x.isocalendar().week, x.weekday(), x.day - 1]
        assert model.check({"x": x}).objective == expected


def test_dates_index_arrays_and_come_back_from_json():
    model = lsm.compile(
        """param price["2027-03-01".."2027-03-07"]: int = 9
           let Days = date("2027-03-01").."2027-03-07"
           var visit: Days  var other: (Days - {"2027-03-01"}) | {"never"}  var open[Days]: bool
           constraint open[visit] and sum(open) == 1 and weekday(visit) < 5
           constraint other != "never" and other - visit == 2
           minimize price[visit]""",
        price={"2027-03-06": 1, datetime.date(2027, 3, 3): 4},
    )
    result = model.solve(steps=20_000, threads=1)
    saved = json.loads(result.to_json())
    assert (saved["values"]["visit"], saved["values"]["other"]) == ("2027-03-03", "2027-03-05")
    assert saved["values"]["open"]["2027-03-03"] is result["open"][datetime.date(2027, 3, 3)] is True
    assert model.check(saved).objective == [4]


def test_the_proximity_of_dates_is_in_days():
    model = lsm.compile(
        'var x: "2027-01-01".."2027-12-31"  constraint x <= "2027-01-10" and x == "2027-01-05"'
    )
    assert model.check({"x": "2027-02-01"}).proximity == 22 + 27


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("d + d", "only date . days"),
        ("d + 0.5", "must be an integer"),
        ("d > 2028-02-01", "in quotes"),
        ("date(2027, 2, 29)", "no such date"),
        ('d < "tomorrow"', "'tomorrow' is not a date"),
        ('d != "2028-2-27"', "is not a date"),
        ("d + 10 ** 7", "years 1 to 9999"),
        ("2 * d", "take another date from it"),
    ],
)
def test_mistake(expression, message):
    with pytest.raises(lsm.ModelError, match=message):
        lsm.compile(f'param d: date = "2028-02-27"  output it = {expression}')
