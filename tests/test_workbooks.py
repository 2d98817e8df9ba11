"""A workbook, or a file without a name, fills the parameters that it can."""

import datetime

import pandas as pd
import pytest
import xlsxwriter
from sheet_samples import (
    IMPLIED,
    TABLE,
    bound,
    csv,
    outputs,
    workbook,
)

import lsm
from lsm.sheets.files import read_sheets


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_date_cells_are_dates():
    model = "param Days: set param need[Days]: int output it = [d + need[d] for d in Days]"
    day = datetime.date(2027, 4, 3)
    sources = workbook(Days=[["day", "need"], [day, 1]]), csv("day,need\n2027-04-03,1")
    for source in (*sources, pd.DataFrame({"day": [pd.Timestamp(day)], "need": [1]})):
        assert outputs(model, source)["it"] == ["2027-04-04"]


BOOK = """
param Stops: set
param depot: Stops
param demand[Stops], due[Stops], km[Stops, Stops], capacity: int
param rate: float = 1
param trucks: table(id: str, demand: int, since: str)
output it = (Stops, depot, demand, due, km["b", "a"], capacity, rate, trucks)
"""
SHEETS = {
    "Read me": [["Fill in the sheets."]],
    "STOPS": [
        ["All stops"],
        [],
        ["", "Name", "Demand", "Due", "Notes"],
        ["", "a", 0, 9],
        ["", "b", 3.0, "8", "x"],
    ],
    "km": [["", "a", "b"], ["a", 0, 5], ["b", 6, 0]],
    "Settings": [["Setting", "Value", "Unit"], ["Depot", "a"], ["capacity", 10, "kg"], ["rate", ""]],
    "Trucks": [
        ["id", "demand", "since"],
        [7, 1, datetime.date(2027, 4, 3)],
        ["007", 2, "never", "", "a note"],
    ],
}


def test_a_workbook_fills_the_model():
    trucks = [{"id": "7", "demand": 1, "since": "2027-04-03"}, {"id": "007", "demand": 2, "since": "never"}]
    expected = [["a", "b"], "a", {"a": 0, "b": 3}, {"a": 9, "b": 8}, 6, 10, 1, trucks]
    assert outputs(BOOK, workbook(**SHEETS))["it"] == expected
    assert outputs(BOOK, "v.xlsx", capacity=4)["it"][5] == 4
    assert bound(IMPLIED, "v.xlsx#KM")["b"] == {"a": 6, "b": 0}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"km": [[], ["", "", "a", "b"], ["", "a", 0, 5], ["", "b", "far", 0]]},
            "v.xlsx, sheet 'km', row 4, column C ('a')",
        ),
        (
            {"Settings": [["depot", "c"], ["capacity", 1]]},
            "row 1, column B: depot is 'c', which is not in Stops",
        ),
        (
            {"Settings": [["depot", "a"], ["capacity", 1], ["rates", 2]]},
            "row 3, column A: the model has no parameter 'rates'",
        ),
        ({"Rates": [[2]]}, "did you mean 'rate'"),
        ({"More": [["stop", "due"], ["a", 1]]}, "due is given twice"),
    ],
)
def test_faults_in_a_workbook(changes, message):
    with pytest.raises(lsm.DataError) as caught:
        outputs(BOOK, workbook(**SHEETS | changes))
    assert message in str(caught.value)


def test_a_note_beside_a_set_is_no_member():
    assert bound("param v: set", workbook(v=[["name"], ["Ann"], ["Bob", "", "on leave"], ["Cy"]])) == [
        "Ann",
        "Bob",
        "Cy",
    ]


def test_merged_cells_and_errors():
    with xlsxwriter.Workbook("v.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:B1", "Title")
        sheet.write_column("B2", ["n", 1, 2])
        sheet.write("A2", "id")
        sheet.merge_range("A3:A4", "a")
        sheet = book.add_worksheet("broken")
        sheet.write("A1", "id")
        sheet.write_formula("A2", "=NA()", None, "#N/A")
    assert read_sheets("v.xlsx")[0].top_rows == [["Title", ""], ["id", "n"], ["a", 1], ["a", 2]]
    with pytest.raises(lsm.DataError, match=r"row 2, column A .*#N/A"):
        bound("param v: table(id: str)", "v.xlsx#broken")
    with pytest.raises(lsm.DataError, match="as a workbook"):
        bound(TABLE, csv("id,size", "not.xlsx"))


def test_files_are_named_like_parameters_or_have_their_columns():
    model = "param S: set param x[S], y[S], n: int output it = (x, y, n)"
    files = csv("town,y,x\na,1,2", "towns.csv"), csv("5", "N.tsv")
    assert outputs(model, *files)["it"] == [{"a": 2}, {"a": 1}, 5]
    assert outputs(model, pd.DataFrame({"x": [1], "y": [2]}), n=0)["it"] == [{"0": 1}, {"0": 2}, 0]
    with pytest.raises(lsm.DataError, match="NAME=FILE"):
        outputs(model, csv("a,b\n1,2", "other.csv"))
