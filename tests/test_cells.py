"""Numbers and dates as spreadsheets write them."""

import datetime

import pytest

import lsm
from lsm.readers.source import Source
from lsm.sheets.files import text_sheet
from lsm.sheets.kinds import convert


def column(kind, *cells, separator=","):
    text = f"key{separator}value\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
    return convert(text_sheet(Source("v.csv", text)).headed().column(1), kind).tolist()


def test_numbers():
    assert column("int", "3.0", "+4", "1e3", "1 234", "$1,234,567", str(2**60 + 1)) == [
        3,
        4,
        1000,
        1234,
        1234567,
        2**60 + 1,
    ]
    assert column("int", f"{2**60 + 1}.0") == [2**60 + 1]
    assert column("float", "1.234", "\N{MINUS SIGN}2", "12.5%", "($4)") == [1.234, -2, 0.125, -4]
    assert column("float", "1,234", "0,5") == [1.234, 0.5]
    assert column("float", "1,234", "0.5") == [1234, 0.5]
    assert column("float", "1.234", "1.234,5 €", separator=";") == [1234, 1234.5]
    for text in ("1_000", "1,23,4", "1.2.3", "-", "٣", "inf"):
        with pytest.raises(lsm.DataError, match="expected a number"):
            column("float", text)


def test_dates():
    spellings = ["2027-04-03", "2027/4/3", "03.04.2027", "3 April 2027", "Sat, Apr 3rd, 2027", "03-Apr-27"]
    assert set(column("date", *spellings, "2027-04-03 00:00:00")) == {datetime.date(2027, 4, 3)}
    assert column("date", "03/04/2027", "13/04/2027")[0] == datetime.date(2027, 4, 3)
    assert column("date", "03/04/2027", "04/13/2027")[0] == datetime.date(2027, 3, 4)
    for cells in (["03/04/2027"], ["03/04/2027", "13/04/2027", "04/13/2027"]):
        with pytest.raises(lsm.DataError, match=r"row 2, .*could mean 2027-03-04 or 2027-04-03"):
            column("date", *cells)
    for text in ("2027-02-30", "2027-04-03 10:30", "46480"):
        with pytest.raises(lsm.DataError, match="is not a date"):
            column("date", text)
