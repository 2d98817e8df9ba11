"""Data that the tests of sheets, workbooks and frames give in many forms, and ways to hand it in."""

from pathlib import Path

import xlsxwriter

from lsm.loading import Origin, build
from lsm.readers.source import Source

TABLE = "param v: table(id: str, size: float, open: bool)"
ROWS = [{"id": "007", "size": 1.5, "open": True}, {"id": "New York", "size": 1200, "open": False}]
KNOWN = 'let A = {"x", "y"} let B = {"p", "q", "r"} param v[A, B]: int'
IMPLIED = "param A, B: set param v[A, B]: int"
MATRIX = {"x": {"p": 1, "q": 2, "r": 3}, "y": {"p": 4, "q": 5, "r": 6}}
LONG = "".join(f"{a},{b},{value}\n" for a, row in MATRIX.items() for b, value in row.items())
NARROW = {"x": {"p": 1, "q": 2}, "y": {"p": 4, "q": 5}}
PATH = {"nodes": [1, 2, 3], "edges": [[1, 2, 5], [2, 3, 1]]}


def outputs(model, *data, **named):
    return build(Origin(Source("m.lsm", model)), data, named).check({}).outputs


def bound(declarations, given):
    return outputs(f"{declarations} output it = v", v=given)["it"]


def csv(text, name="v.csv"):
    Path(name).write_bytes(text.encode())
    return Path(name)


def workbook(name="v.xlsx", /, **sheets):
    with xlsxwriter.Workbook(name, {"default_date_format": "dd/mm/yy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return Path(name)
