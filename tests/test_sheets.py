"""CSV files, workbooks and frames give what the same data gives in JSON, or say which cell is wrong."""

import datetime
import itertools
import random
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

import lsm
from lsm.loading import Origin, build
from lsm.readers.source import Source
from lsm.sheets.files import read_sheets, text_sheet
from lsm.sheets.kinds import convert

TABLE = "param v: table(id: str, size: float, open: bool)"
ROWS = [{"id": "007", "size": 1.5, "open": True}, {"id": "New York", "size": 1200, "open": False}]
KNOWN = 'let A = {"x", "y"} let B = {"p", "q", "r"} param v[A, B]: int'
IMPLIED = "param A, B: set param v[A, B]: int"
MATRIX = {"x": {"p": 1, "q": 2, "r": 3}, "y": {"p": 4, "q": 5, "r": 6}}
LONG = "".join(f"{a},{b},{value}\n" for a, row in MATRIX.items() for b, value in row.items())
NARROW = {"x": {"p": 1, "q": 2}, "y": {"p": 4, "q": 5}}
PATH = {"nodes": [1, 2, 3], "edges": [[1, 2, 5], [2, 3, 1]]}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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


def column(kind, *cells, separator=","):
    text = f"key{separator}value\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
    return convert(text_sheet(Source("v.csv", text)).headed().column(1), kind).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "id,size,open\n007,1.5,true\nNew York,1200,false",
        "\ufeffid;size;open\r\n007;1,5;WAHR\r\nNew York;1.200;FALSCH\r\n",
        "sep=;\nid;size;open\n007;1,5;1\nNew York;1200;0\n",
        "id\tsize\topen\n007\t1.5\tyes\nNew York\t1200.0\tNo\n",
        'Sites, as of March\nMade by,someone\n\n ID , Size ,OPEN\n,,\n007, 1.5 ,Y\n\n"New York","1,200",N\n',
        ",open,notes,size,id,\n,TRUE,a;b,1.5,007,\n,FALSE,,1.2E3,New York,\n",
    ],
)
def test_untidy_tables(text):
    assert bound(TABLE, csv(text)) == ROWS


@pytest.mark.parametrize("declarations", [KNOWN, IMPLIED])
@pytest.mark.parametrize(
    "text",
    [
        ",p,q,r\nx,1,2,3\ny,4,5,6",
        "Costs\n\nv;p;q;r\nx;1;2;3,0\ny;4;5;6",
        "from,to,cost\n" + LONG,
        LONG,
        "v,note,b,a\n" + "".join(f"{n},hm,{b},{a}\n" for a, row in MATRIX.items() for b, n in row.items()),
    ],
)
def test_wide_and_long(declarations, text):
    assert bound(declarations, csv(text)) == MATRIX


@pytest.mark.parametrize(
    ("declarations", "text", "value"),
    [
        (KNOWN, "1,2,3\n4,5,6", MATRIX),
        (KNOWN, "p,q,r\n1,2,3\n4,5,6", MATRIX),
        (KNOWN, "a, R ,Q,P\ny,6,5,4\nx,3,2,1", MATRIX),
        (IMPLIED, "site,p,q\nx,1,2\ny,4,5", NARROW),
        ('param v[{"x", "y"}, {"p", "q"}]: int', "site,p,q\nx,1,2\ny,4,5", NARROW),
        (IMPLIED, "1,2\n3,4", {"0": {"0": 1, "1": 2}, "1": {"0": 3, "1": 4}}),
        (
            "param S: set param v[S, S]: int",
            "km,1,2\n1,0,7\n2,8,0",
            {"1": {"1": 0, "2": 7}, "2": {"1": 8, "2": 0}},
        ),
        ("param v[1..2, 1..2]: int", "1,2\n3,4", {"1": {"1": 1, "2": 2}, "2": {"1": 3, "2": 4}}),
        ("param v[1..2, 1..1]: int", "1,1,1\n2,1,9", {"1": {"1": 1}, "2": {"1": 9}}),
        ("param v[1..1, 1..1, 1..2]: int", "i,j,1,2\n1,1,8,9", {"1": {"1": {"1": 8, "2": 9}}}),
        ("param v[i in 1..2, 1..i]: int", ",1,2\n1,5,\n2,6,7", {"1": {"1": 5}, "2": {"1": 6, "2": 7}}),
        (
            "let G = graph([(1, 2), (2, 3)]) param v[G.edges]: int",
            "a,b,c\n3,2,9\n1,2,8",
            {"1": {"2": 8}, "2": {"3": 9}},
        ),
        ('param v[{"007", "7"}]: int', "id,n\n7,1\n007,2", {"007": 2, "7": 1}),
        ('param v[{"depot", 1}]: int', "1,5\ndepot,6", {"depot": 6, "1": 5}),
        ("param S: set param v[S]: str", "id,v\n01,007\n2,", {"01": "007", "2": ""}),
        ('param v[1..2]: {"on", "off"}', "day,state\n2.0,on\n1,off", {"1": "off", "2": "on"}),
        ("param v[1..2]: float", "v\n1.5\n2", {"1": 1.5, "2": 2}),
        ("param v[1..2]: float", "v\n1,5\n2,25", {"1": 1.5, "2": 2.25}),
        (KNOWN, "r,q,p,A,Remarks\n3,2,1,x,fine\n6,5,4,y,", MATRIX),
        (IMPLIED, "n,b,a,notes\n1,p,x,hm\n2,q,x,\n4,p,y,\n5,q,y,", NARROW),
        (IMPLIED, "from,to,km\nx,x,1\na,x,2\nx,b,3\na,b,4", {"x": {"x": 1, "b": 3}, "a": {"x": 2, "b": 4}}),
        ('param v[{"Zoë"}]: int', "Zoe\u0308,5", {"Zoë": 5}),
        ("param v: set", "Staff list\nName,Notes\nAnn,new", ["Ann"]),
        ("param v: set", "v\n\nName\nAnn", ["Ann"]),
        ("param v: set", "v\nID\nNY", ["ID", "NY"]),
        ("param v: set param n[v]: int = 0", "n,town\n5,Rome", ["Rome"]),
        ("param v: int", "value,name\n5,v", 5),
        ("param v[1..2]: int", "5\n6", {"1": 5, "2": 6}),
        ("param v[1..3]: int", "5,6,7", {"1": 5, "2": 6, "3": 7}),
        ("param S: set param v[S]: int", "Mo,Tu,We\n5,6,7", {"Mo": 5, "Tu": 6, "We": 7}),
        ("param v[1..3]: set", "task,after\n1,2\n1,3\n2,3", {"1": [2, 3], "2": [3], "3": []}),
        ("param v[1..3]: list", "1,3,2\n2,3\n3", {"1": [3, 2], "2": [3], "3": []}),
        (
            "param S: set param v[S]: set",
            'id,v,n\na,"2, 3",0\nb,4 5,0\nc,,0',
            {"a": [2, 3], "b": [4, 5], "c": []},
        ),
        (
            "param v: table(id: int, at: set)",
            "id,at\n1,New York;Rome\n2,",
            [{"id": 1, "at": ["New York", "Rome"]}, {"id": 2, "at": []}],
        ),
        (
            "param J: set param v[J]: table(t: int)",
            "job,t\na,1\nb,2\na,3",
            {"a": [{"t": 1}, {"t": 3}], "b": [{"t": 2}]},
        ),
        ("param v: table(id: str)", "id\n", []),
        ("param v: set", "Staff list\nv\nAnn\nBob", ["Ann", "Bob"]),
        ("param v: set", "name\n007\n8", ["007", "8"]),
        ("param v: set", "week\n1.0\n2", [1, 2]),
        ("param v: set", "id\n1.1\n1.10", ["1.1", "1.10"]),
        ("param v: set", "Mon,Tue", ["Mon", "Tue"]),
        ("param v: set", "who,day\na,1\nb,2", [["a", 1], ["b", 2]]),
        ("param v: list", "1\n2.5\n1", [1, 2.5, 1]),
        ("param v: list", "1\n1,-2\n3,4,5", [[1], [1, -2], [3, 4, 5]]),
        ("param v: graph", "1,2,5\n2,3,1", PATH),
        ("param v: graph", "Roads\nweight,note,to,from\n5,,2,1\n1,new,3,2", PATH),
        (
            "param v: graph",
            "u,v\nv,w\nz,",
            {"nodes": ["u", "v", "w", "z"], "edges": [["u", "v"], ["v", "w"]]},
        ),
        ("param v: int", "12", 12),
        ("param v: float", "name;value\nv;0,5", 0.5),
    ],
)
def test_layouts(declarations, text, value):
    assert bound(declarations, csv(text)) == value


@pytest.mark.parametrize(
    ("declarations", "text", "message"),
    [
        (
            TABLE,
            'id,size,open\n\na,"1,234",1',
            "v.csv, row 3, column 2 ('size'): '1,234' could mean 1234 or 1.234",
        ),
        (TABLE, "id;size;open\na;1.234;1", "row 2, column 2 ('size'): '1.234' could mean"),
        (TABLE, "id,size,open\na,1,maybe", "row 2, column 3 ('open'): expected true or false"),
        (TABLE, "id,size,open\na,,1", "row 2, column 2 ('size'): this cell is empty"),
        (TABLE, "id,size,open\na,nan,1", "expected a number, found 'nan'"),
        (TABLE, "id,size,open\na,1e999,1", "column 2 ('size'): size must be a finite number"),
        (TABLE, "id,size,open\na,1,1,0", "row 2, column 4: this cell has no heading"),
        (TABLE, "id,sise,open\na,1,1", "no column 'size' for v; did you mean 'sise'"),
        (TABLE, "id,size,open,size\na,1,1,2", "row 1, column 4: a second column is headed 'size'"),
        (TABLE, 'id,size,open\n"a,1,1\nb,2,0', "v.csv, row 2: unexpected end"),
        (TABLE, "", "there is no data"),
        (
            TABLE + " var x[v]: bool",
            "id,size,open\na,1,1\n\nb,1,1\na,2,0",
            "row 5, column 1 ('id'): this repeats the key 'a' of row 2",
        ),
        (
            'param v: table(who: {"Ann"})',
            "who\nAnn\nAnne",
            "row 3, column 1 ('who'): who is 'Anne', which is not in",
        ),
        (KNOWN, ",p,q,r\nx,1,2,3\ny,4,5.5,6", "row 3, column 3 ('q'): v['y', 'q'] must be an integer"),
        (KNOWN, ",p,q,s\nx,1,2,3\ny,4,5,6", "row 1, column 4: the key is 's', which is not in B"),
        (KNOWN, ",p,q,r\nx,1,2,3\nz,4,5,6", "row 3, column 1: the key is 'z', which is not in A"),
        (KNOWN, ",p,q,r\nx,1,2,3", "there is no value for v['y', 'p']"),
        (KNOWN, LONG + "x,q,9", "row 7, column 3: v['x', 'q'] is given twice; it is also in row 2"),
        (IMPLIED, "1,1,5\n1,2,6", "bare values, or keys and values"),
        (IMPLIED, "site,day,n\nx,1,5\ny,1,6", "could head the values, or be a key"),
        ("param S: set param v[S]: int", "id,n\na,1\nb,5\nTotal,6", "row 4, column 1: this row adds up"),
        ("param v[1..2]: int", "n\n1\n2\n3", "3 values stand in line without keys"),
        ("param v[1..2]: int", f"1,1\n2,{2**63}", "row 2, column 2"),
        ("param v: set", "Ann\nBob", "row 1, column 1: 'Ann' could be a heading or data"),
        ("param v: graph", "from,to,km\n1,2,5\n2,1,6", "row 3, column 3 ('km'): this row repeats the edge"),
        ("param v: graph", "from,to,km,min\n1,2,5,6", "expected the columns from, to and perhaps weight"),
        ("param v: set", "CA\nNY\nID\nTX", "'CA' could be a heading or data"),
        (IMPLIED, ",p,q,Total\nx,1,2,3", "row 1, column 4: this column adds up"),
        (
            "param v: table(a: int, b: int) key(a, b)",
            "a,b\n1,2\n1,3\n1,2",
            "row 4, column 1 ('a'): this repeats the key (1, 2) of row 2",
        ),
        ("param v: table(id: str, weight: int = 1)", "id,wieght\na,2", "did you mean 'wieght'"),
        (KNOWN + " = 0", "a,b,n\ny,q,5.5", "row 2, column 3 ('n'): v['y', 'q'] must be an integer"),
        ("param v: table(day: date)", "day\n03/04/2027", "row 2, column 1 ('day'): '03/04/2027' could mean"),
        ("param v: int", "1\n2", "expected one value"),
    ],
)
def test_refusals_name_the_cell(declarations, text, message):
    with pytest.raises(lsm.DataError) as caught:
        bound(declarations, csv(text))
    assert message in str(caught.value)


def random_array(rng):
    """A declaration, an array for it, and that array as an untidy file."""
    pools = [["Ann", "Bob", "Zoë", "Al, Jr"], [1, 2, 3, 4], ["007", "08", "9", "010"], [10, 30, 20, 0]]
    sets = [rng.choice(pools)[: rng.randint(1, 4)] for _ in range(rng.randint(1, 3))]
    names = ["Staff", "Cities", "Weeks"][: len(sets)]
    kind, cells = rng.choice(
        [("int", [0, 1, 2, 3]), ("float", [1.5, 2, -0.25]), ("bool", [True, False]), ("str", ["E", "L"])]
    )
    array = {key: rng.choice(cells) for key in itertools.product(*sets)}
    headings = rng.choice([["staff", "City", "WEEK"], ["who", "where", "when"]])[: len(sets)]
    if len(sets) > 1 and rng.random() < 0.5:
        rows = [[*key, *(array[*key, last] for last in sets[-1])] for key in itertools.product(*sets[:-1])]
        rows.insert(0, [*([""] if len(sets) == 2 and rng.random() < 0.5 else headings[:-1]), *sets[-1]])
    else:
        rows = [
            [*headings, rng.choice(["v", "Value", "amount"])],
            *([*key, cell] for key, cell in array.items()),
        ]
    rows = rng.choice([[], [["Plan"]], [["Plan, March"], []]]) + rows
    separator = rng.choice(",;\t")

    def spell(cell):
        return (
            str(cell)
            .replace(".", "," if separator == ";" else ".")
            .join('""' if "," in str(cell) else ("", ""))
        )

    text = "".join(separator.join(map(spell, row)) + "\n" for row in rows)
    given = "".join(f"param {name}: set = {members} " for name, members in zip(names, sets, strict=True))
    known = given.replace("'", '"') + f"param v[{', '.join(names)}]: {kind}"
    return known, f"param {', '.join(names)}: set param v[{', '.join(names)}]: {kind}", array, text


def test_random_arrays_are_read_right_or_refused():
    rng, refused = random.Random(0), []
    for _ in range(300):
        known, implied, array, text = random_array(rng)
        expected = bound(known, array)
        assert bound(known, csv(text)) == expected, (known, text)
        try:
            assert bound(implied, csv(text)) == expected, (implied, text)
        except lsm.DataError as error:
            refused.append(error.message)
    assert len(refused) < 40
    assert all("could " in message for message in refused)


@pytest.mark.parametrize(
    ("declarations", "text", "value"),
    [
        (
            "param v: table(id: str, n: int = 5, m: int = n + 1)",
            "id,n\na,\nb,1",
            [{"id": "a", "n": 5, "m": 6}, {"id": "b", "n": 1, "m": 2}],
        ),
        ('param v: table(id: int, tag: str = "none")', "id,tag\n1,", [{"id": 1, "tag": "none"}]),
        (KNOWN + " = 0", "a,b,n\ny,q,5", {"x": {"p": 0, "q": 0, "r": 0}, "y": {"p": 0, "q": 5, "r": 0}}),
        (KNOWN + " = 2", ",p,r,q\nx,1,3\ny,4,6,5", MATRIX),
        (IMPLIED + " = 2", "a,b,n\nx,p,1\ny,p,4\ny,q,5", NARROW),
        ("param v[1..2]: set = {9}", "id,to\n2,3", {"1": [9], "2": [3]}),
        (
            "param v: table(day: date)",
            "day\n03/04/2027\n13/04/2027",
            [{"day": "2027-04-03"}, {"day": "2027-04-13"}],
        ),
        ("param v: set", "3 Apr 2027\n04.04.2027", ["2027-04-03", "2027-04-04"]),
        ("param D: set param v[D]: int", "day,n\n03.04.2027,5", {"2027-04-03": 5}),
        (
            'param v[1..1, date("2027-04-03")..date("2027-04-04")]: int',
            "who,4 Apr 2027,3 Apr 2027\n1,6,5",
            {"1": {"2027-04-03": 5, "2027-04-04": 6}},
        ),
        ("param v: date", "v,3 April 2027", "2027-04-03"),
        ('param v: table(at: {("Mon", 3)})', 'at\n"Mon, 3"', [{"at": ["Mon", 3]}]),
        (
            'param T: table(a: str, b: int) key(a, b) = [("x", 1)] param v[T]: int',
            "b,a,v\n1,x,5",
            {"x": {"1": 5}},
        ),
    ],
)
def test_defaults_dates_and_keys(declarations, text, value):
    assert bound(declarations, csv(text)) == value


def test_date_cells_are_dates():
    model = "param Days: set param need[Days]: int output it = [d + need[d] for d in Days]"
    day = datetime.date(2027, 4, 3)
    sources = workbook(Days=[["day", "need"], [day, 1]]), csv("day,need\n2027-04-03,1")
    for source in (*sources, pd.DataFrame({"day": [pd.Timestamp(day)], "need": [1]})):
        assert outputs(model, source)["it"] == ["2027-04-04"]


def test_a_digraph_keeps_its_directions():
    assert bound("param v: digraph", csv("to,from\n1,2\n2,1\n1,3"))["edges"] == [[2, 1], [1, 2], [3, 1]]
    nx.write_graphml(nx.DiGraph([(2, 1)]), "g.graphml")
    assert bound("param v: digraph", "g.graphml")["edges"] == [[2, 1]]
    with pytest.raises(lsm.DataError, match="undirected"):
        bound("param v: digraph", csv("p edge 2 1\ne 1 2\n", "g.col"))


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


@pytest.mark.parametrize("Frame", [pd.DataFrame, pl.DataFrame])
def test_frames(Frame):
    assert bound(TABLE, Frame({"ID": ["007", "New York"], "size": [1.5, 1200.0], "open": [1, 0]})) == ROWS
    long = Frame({"a": list("xxxyyy"), "b": list("pqrpqr"), "n": range(1, 7)})
    wide = Frame({"site": ["x", "y"], "p": [1, 4], "q": [2, 5], "r": [3, 6]})
    for declarations in (KNOWN, IMPLIED):
        assert bound(declarations, long) == bound(declarations, wide) == MATRIX
    assert bound(KNOWN, wide[["p", "q", "r"]]) == MATRIX
    assert bound(IMPLIED, wide[["p", "q", "r"]]) == {"0": MATRIX["x"], "1": MATRIX["y"]}
    assert bound("param v[1..2]: int", wide["p"]) == {"1": 1, "2": 4}
    assert bound("param v: set", wide["site"]) == ["x", "y"]
    assert bound("param v: graph", Frame({"source": [1, 2], "target": [2, 3], "weight": [5, 1]})) == PATH
    assert bound("param v: table(at: set)", Frame({"at": [[1, 2], []]})) == [{"at": [1, 2]}, {"at": []}]
    with pytest.raises(lsm.DataError, match="frame for v, row 1, column 'size': this cell is empty"):
        bound("param v: table(size: float)", Frame({"size": [1.0, None]}))


def test_the_index_of_a_pandas_frame():
    wide = pd.DataFrame(MATRIX).T
    assert bound(IMPLIED, wide) == bound(KNOWN, wide[::-1]) == bound(IMPLIED, wide.stack()) == MATRIX
    assert bound(IMPLIED, wide[["p", "q"]]) == NARROW
    levels = pd.DataFrame([[7, 8]], ["x"], pd.MultiIndex.from_tuples([(1, 2), (2, 3)]))
    assert bound('param v[{"x"}, {(1, 2), (2, 3)}]: int', levels) == {"x": {"1": {"2": 7}, "2": {"3": 8}}}
    assert bound(KNOWN, pd.DataFrame(wide.to_numpy())) == MATRIX
    assert bound(IMPLIED, wide.stack().reset_index()[::-1]) == MATRIX
    assert bound(TABLE, pd.DataFrame(ROWS).set_index("id")) == ROWS
    assert bound("param S: set param v[S]: int", pd.Series([5, 6], [3, 1])) == {"3": 5, "1": 6}


def test_npy_files():
    np.save("v.npy", np.arange(1, 7).reshape(2, 3))
    assert bound(KNOWN, "v.npy") == MATRIX
    np.save("v.npy", np.array([("007", 1.5, 1)], [("id", "U3"), ("size", float), ("open", bool)]))
    assert bound(TABLE, "v.npy") == ROWS[:1]
    np.save("v.npy", np.array([{}], object))
    for path in ("v.npy", csv("1,2", "text.npy"), csv("", "empty.npy")):
        with pytest.raises(lsm.DataError, match=r"not a \.npy file of numbers"):
            bound("param v: list", path)


@pytest.mark.parametrize(("name", "write"), [("g.graphml", nx.write_graphml), ("g.gml", nx.write_gml)])
def test_graph_files(name, write):
    write(nx.Graph([(1, 2, {"weight": 5}), (2, 3)]), name)
    assert bound("param v: graph", name) == PATH
    write(nx.Graph([("007", "é")]), name)
    assert bound("param v: graph", name)["nodes"] == ["007", "é"]
    with pytest.raises(lsm.DataError, match="not valid G"):
        bound("param v: graph", csv(Path(name).read_text(encoding="utf-8")[:-20], name))


def test_a_json_run_imports_no_reader_library():
    csv('{"n": 1}', "n.json")
    script = "import sys, lsm; lsm.compile('param n: int', 'n.json'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"pandas", "polars", "python_calamine", "networkx"}.isdisjoint(loaded.split())
