"""Results as spreadsheets, arrays, frames and graphs, and the way back."""

import csv
import pickle
import zipfile

import networkx
import numpy as np
import pytest
from python_calamine import CalamineWorkbook

import lsm
from lsm.export.text import marked

NAMES = [
    "=1+1",
    "+1",
    "-",
    "@x",
    "'=a",
    "007",
    "<script>",
    "<r>x</r>",
    "a,b;c",
    'q"',
    "Zoë 李",
    " pad",
    "true",
]
EVERYTHING = """
param Names: set
let G = graph([(1, 2), (2, 3)])
var pick[Names, 1..2]: Names
var Pick[Names]: bool
var summary: -5..9000000000000000001
var link[G.edges]: bool
var ragged[i in 1..2, j in 1..i, {"p", "q"}]: i..5
var order: permutation(Names)
var route[1..3]: list(1..4)
constraint a != 2 for r in route for (a, b) in pairwise(r)  # or else their order would not be searched
output rows = [(n, summary) for n in Names]
output half = 0.5
"""
VALUES = {
    "pick": [[name, NAMES[0]] for name in NAMES],
    "Pick": [at % 2 == 0 for at in range(len(NAMES))],
    "summary": 9000000000000000001,
    "link": {(2, 1): True, (2, 3): False},
    "ragged": [[[1, 2]], [[3, 4], [5, 2]]],
    "order": NAMES[::-1],
    "route": [[3, 1], [], [2]],
}


@pytest.fixture(scope="module")
def model():
    return lsm.compile(EVERYTHING, Names=NAMES)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", ["a.csv", "a.tsv", "a.xlsx", "a.json"])
def test_every_kind_of_variable_comes_back(model, path):
    result = model.check(VALUES)
    result.save(path)
    assert model.check(path).values == result.values
    assert model.solve(start=path, steps=0).values == result.values


@pytest.mark.parametrize("path", ["a.csv", "a.xlsx"])
def test_dates_steps_and_keys_of_several_columns_come_back(path):
    source = """param first: date  param t: table(a: str, b: int) key(a, b)
        var day[first..first + 1]: first..first + 9
        var row[t]: t  var even: 2..10 step 2  var p: permutation(t)"""
    model = lsm.compile(source, first="2027-01-31", t=[("x", 1), ("x", 2)])
    rows = [("x", 2), ("x", 1)]
    result = model.check({"day": ["2027-02-03", "2027-01-31"], "row": rows, "even": 8, "p": rows})
    result.save(path)
    assert model.check(path).values == result.values
    assert model.solve(start=path, fewest_changes=True, fix="even=6", steps=5000).stats["changes"] == 1
    assert "2027-02-03" in result.to_html()
    assert list(result.to_pandas("row").columns) == ["a", "b", "row"]


def test_no_cell_is_a_formula(model):
    result = model.check(VALUES)
    result.save("a.csv")
    with open("a.csv", encoding="utf-8-sig", newline="") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"'=1+1", "'+1", "'-", "'@x", "''=a", "007", "Zoë 李"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    assert marked("\t=1") == "'\t=1"
    result.save("a.xlsx")
    with zipfile.ZipFile("a.xlsx") as book:
        assert not [name for name in book.namelist() if b"<f>" in book.read(name)]
    rows = CalamineWorkbook.from_path("a.xlsx").get_sheet_by_name("pick", load_merged_cells=False).to_python()
    assert rows == [["pick", 1, 2], *([name, name, "=1+1"] for name in NAMES)]


def sheet(text):
    with open("edited.csv", "w") as file:
        file.write(text)
    return "edited.csv"


def test_a_planners_own_sheets_are_read():
    grid = lsm.compile('var on[{"Ann", "Bob"}, 1..2]: bool')
    wanted = {"on": {"Ann": {"1": True, "2": False}, "Bob": {"1": False, "2": True}}}
    assert grid.check(sheet("who;2;1\nBob;yes;0\n\nAnn;FALSE;x\n")).values == wanted
    assert grid.check(sheet("a,b,on,note\nAnn,1,1,hi\nAnn,2,0,\nBob,1,0,\nBob,2,1,\n")).values == wanted
    routes = lsm.compile("var r[1..3]: list(1..4)")
    moved = sheet("van,position,r\n1,1,4\n2,,1\n1,0,3\n1,0.5,2\n")
    assert routes.check(moved).values == {"r": {"1": [3, 2, 4], "2": [1], "3": []}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("variable,index,value\nx,1,2\nx,2,9\n", r"edited.csv, row 3, column .*x\[2\] cannot be '9'"),
        ("variable,index,value\nx,1,2\nx,3,1\n", r"row 3.*there is no x\[3\]"),
        ("variable,index,value\nx,1,2\nx,1,3\n", "row 3.*given twice"),
        ("variable,index,value\nx,1,2\ny,,1\n", r"no value for x\[2\]"),
        ("variable,index,value\nz,1,2\n", "row 2.*no variable 'z'"),
        ("variable,value\nx,1\n", "needs a column"),
        ("a,b\n1,2\n", "there are no values for x, y"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_place(text, cause):
    with pytest.raises(lsm.DataError, match=cause):
        lsm.compile("var x[1..2], y: 0..3").check(sheet(text))


def test_what_a_sheet_cannot_hold_is_refused_before_the_search():
    with pytest.raises(lsm.DataError, match="more than a sheet holds"):
        lsm.compile("var x[1..1048576]: bool").solve(checkpoint="a.xlsx")


def test_arrays(model):
    result = pickle.loads(pickle.dumps(model.check(VALUES)))
    assert result.to_numpy("pick").tolist() == VALUES["pick"]
    assert (result.to_numpy("Pick").dtype, result.to_numpy("order").shape) == (bool, (len(NAMES),))
    assert result.to_numpy("ragged").tolist() == [1, 2, 3, 4, 5, 2]
    assert result.to_numpy("route").tolist() == VALUES["route"]
    assert (result.to_numpy("summary").item(), result.to_numpy("rows").shape) == (
        VALUES["summary"],
        (len(NAMES), 2),
    )
    with pytest.raises(lsm.DataError, match="name one of pick, Pick"):
        result.to_numpy()
    assert np.array_equal(
        lsm.compile("var x[1..2, 1..2]: 0..9").check({"x": np.eye(2, dtype=int)}).to_numpy(), np.eye(2)
    )


@pytest.mark.parametrize("convert", [lsm.Result.to_pandas, lsm.Result.to_polars])
def test_frames_go_out_and_come_back(model, convert):
    result = model.check(VALUES)
    assert list(convert(result, "pick").columns) == ["Names", "index", "pick"]
    assert list(convert(result, "route")["route"]) == [3, 1, 2]
    assert list(convert(result, "rows")["rows[0]"]) == NAMES
    frames = {name: convert(result, name) for name in VALUES}
    assert model.check(frames).values == result.values
    assert model.check(frames | {"pick": convert(result, "pick", wide=True)}).values == result.values


def test_graphs():
    graph = networkx.petersen_graph()
    path = lsm.load("hamilton_path", G=graph).solve().to_networkx()
    assert networkx.is_tree(path)
    assert (len(path), all(edge in graph.edges for edge in path.edges)) == (10, True)
    coloured = lsm.load("coloring", G=graph, k=3).solve().to_networkx()
    assert all(coloured.nodes[u]["color"] != coloured.nodes[v]["color"] for u, v in graph.edges)
    routes = lsm.compile("var r[1..2]: list(1..4)").check({"r": [[3, 1, 2], [4]]}).to_networkx()
    assert (list(routes.edges), routes.nodes[4]) == ([(3, 1), (1, 2)], {"r": 2, "position": 0})
    with pytest.raises(lsm.DataError, match="graph"):
        lsm.load("queens").solve().to_networkx()
