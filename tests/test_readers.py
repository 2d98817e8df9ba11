"""Each format is read as published, and a damaged file is refused at the right place."""

import itertools
import math
import re

import numpy as np
import pytest

from lsm import DataError
from lsm.readers import find_format, json_data, numbers, places
from lsm.readers.source import Source


def read(name, text):
    source = Source(name, text)
    return find_format(source).read(source)


def read_file(path):
    source = Source.read(path)
    return find_format(source).read(source)


def lists(ragged):
    return [ragged.items[a:b].tolist() for a, b in itertools.pairwise(ragged.offsets)]


def matrix(instance):
    return instance.data["dist"]().values


def coordinates(kind, *points):
    lines = "".join(f"{i} {' '.join(map(str, point))}\n" for i, point in enumerate(points, 1))
    return f"TYPE: TSP\nDIMENSION: {len(points)}\nEDGE_WEIGHT_TYPE: {kind}\nNODE_COORD_SECTION\n{lines}"


def explicit(layout, size, values):
    head = f"TYPE: TSP\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    return f"{head}EDGE_WEIGHT_SECTION\n{values}\nEOF\n"


def hcp(layout, body):
    return f"TYPE: HCP\nDIMENSION: 4\nEDGE_DATA_FORMAT: {layout}\nEDGE_DATA_SECTION\n{body}\n"


TRIANGLE = coordinates("EUC_2D", (0, 0), (3, 4), (6, 0))


@pytest.mark.parametrize(
    "text",
    [
        "p cnf 3 2\n1 -2 0\n3 0\n",
        "c café 100%\n\np  cnf 3  2 \n 1 -2 0 3 0",
        "p cnf 3 2\n1\nc 5 6 0\n\t-2\n0\n+3\n0\nc 100%",
        "p cnf 3 2\n1 -2 0\n3 0\n%\n0\n\n",
    ],
)
def test_cnf_layouts(text):
    instance = read("a.cnf", text)
    assert (instance.model, instance.data["n"]()) == ("sat", 3)
    assert lists(instance.data["clauses"]()) == [[1, -2], [3]]
    assert instance.data["clauses"]().items.dtype == np.int32


def test_cnf_may_have_no_clauses_or_an_empty_one():
    assert lists(read("a.cnf", "p cnf 0 0\n").data["clauses"]()) == []
    assert lists(read("a.cnf", "p cnf 1 2\n0\n1 0\n").data["clauses"]()) == [[], [1]]


def test_windows_files(tmp_path):
    path = tmp_path / "A.CNF"
    path.write_bytes(b"\xef\xbb\xbfp cnf 2 1\r\n1 -2 0\r\n")
    assert lists(read_file(path).data["clauses"]()) == [[1, -2]]


def test_chunks_change_neither_values_nor_places(monkeypatch):
    monkeypatch.setattr(numbers, "_CHUNK", 7)
    body = "".join(f"c note\n{i} {i} -{i} 0\n\n" for i in range(1, 30))
    assert lists(read("a.wcnf", body).data["soft_clauses"]()) == [[i, -i] for i in range(1, 30)]
    with pytest.raises(DataError, match=r"a\.wcnf:84:4"):
        read("a.wcnf", "p wcnf 27 29\n" + body)


@pytest.mark.parametrize(
    "text",
    [
        "p wcnf 3 4 10\n10 1 -2 0\n4 3 0\n11 2 0\n0 -1 0\n",
        "c new form\nh 1 -2 0\n4 3 0\n h 2 0\n0 -1 0",
        f"p wcnf 3 4 {2**64 - 1}\n{2**64 - 1} 1 -2 0\n4 3 0\n{2**64 - 1} 2 0\n0 -1 0\n",
    ],
)
def test_wcnf_forms(text):
    data = {name: build() for name, build in read("a.wcnf", text).data.items()}
    assert data["n"] == 3
    assert lists(data["hard_clauses"]) == [[1, -2], [2]]
    assert lists(data["soft_clauses"]) == [[3], [-1]]
    assert data["weights"].tolist() == [4, 0]


def test_wcnf_without_a_top_is_all_soft_and_keeps_weights_exact():
    instance = read("a.wcnf", f"p wcnf 1 1\n{2**60 + 1} 1 0\n")
    assert instance.data["weights"]().tolist() == [2**60 + 1]


@pytest.mark.parametrize(
    ("name", "text", "model", "weights"),
    [
        ("a.col", "c a graph\np edge 4 2\ne 1 2\ne 2 3", "coloring", None),
        ("a.clq", "p col 4 2\ne 1 2 5\ne 2 3 1e1\n", None, [5, 10]),
        ("graph", "c a graph\np edge 4 2\ne 1 2\ne 2 3\n", None, None),
        ("G1.txt", "4 2 \n1 2 1\n2 3 -1\n", "maxcut", [1, -1]),
        ("G1", "4 2\n1 2 0.5\n2 3 2\n", "maxcut", [0.5, 2]),
        ("a.hcp", hcp("EDGE_LIST", "1 2\n2 3\n-1\nEOF"), "hamilton_path", None),
        ("a.hcp", hcp("ADJ_LIST", "1 2 -1\n4 -1\n2 3 -1\n-1"), "hamilton_path", None),
    ],
)
def test_graphs(name, text, model, weights):
    instance = read(name, text)
    graph = instance.data["G"]()
    assert instance.model == model
    assert graph.nodes.tolist() == [1, 2, 3, 4]
    assert graph.ends.tolist() == [[1, 2], [2, 3]]
    assert (None if graph.weights is None else graph.weights.tolist()) == weights


@pytest.mark.parametrize("count", [1, 2])
def test_a_doubled_edge_may_count_once_or_twice(count):
    assert len(read("a.col", f"p edge 2 {count}\ne 1 2\ne 2 1\n").data["G"]().ends) == 2


@pytest.mark.parametrize(
    ("kind", "point", "distance"),
    [
        ("EUC_2D", (1.5, 2), 3),
        ("EUC_2D", (1, 1), 1),
        ("CEIL_2D", (1, 1), 2),
        ("CEIL_2D", (3, 4), 5),
        ("MAN_2D", (1.3, -1.3), 3),
        ("MAX_2D", (1.4, -2.5), 3),
        ("ATT", (10, 0), 4),
        ("ATT", (30, 10), 10),
        ("EUC_3D", (2, 3, 6), 7),
        ("MAN_3D", (2, 3, -6), 11),
        ("MAX_3D", (2, 3, -6), 6),
        ("GEO", (0, -0.59), math.floor(6378.388 * math.radians(59 / 60)) + 1),
    ],
)
def test_distance_functions(kind, point, distance):
    instance = read("a.tsp", coordinates(kind, (0,) * len(point), point))
    assert instance.model == ("tsp_points" if kind == "EUC_2D" else "tsp")
    assert matrix(instance).tolist() == [[0, distance], [distance, 0]]


@pytest.mark.parametrize(
    ("layout", "values"),
    [
        ("FULL_MATRIX", "1e30 1 2 3 1 9999 4 5 2 4 9999 6 3 5 6 0"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_matrix_layouts(layout, values):
    distances = matrix(read("a.tsp", explicit(layout, 4, values)))
    assert distances.tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
    assert distances.dtype == np.int64


def test_nodes_may_come_in_any_order():
    text = TRIANGLE.replace("1 0 0\n", "") + "1 0 0\n"
    assert read("a.tsp", text).data["x"]().values.tolist() == [0, 3, 6]


def test_a_tour_file_gives_a_complete_graph_if_it_is_symmetric():
    graph = read("a.tsp", TRIANGLE).data["G"]()
    assert (graph.ends.tolist(), graph.weights.tolist()) == ([[1, 2], [1, 3], [2, 3]], [5, 6, 5])
    with pytest.raises(DataError, match="asymmetric"):
        read("a.atsp", explicit("FULL_MATRIX", 2, "0 1 2 0")).data["G"]()


def test_only_the_matrix_is_limited(monkeypatch):
    monkeypatch.setattr(places, "MAX_MATRIX_CITIES", 2)
    instance = read("a.tsp", TRIANGLE)
    assert instance.data["y"]().values.tolist() == [0, 4, 0]
    with pytest.raises(DataError, match="limited to 2 cities"):
        matrix(instance)


@pytest.mark.parametrize(
    ("name", "text", "place", "cause"),
    [
        ("a.cnf", "", "1:1", "no data"),
        ("a.cnf", "c x\n1 2 0\n", "2:1", "p cnf VARIABLES CLAUSES"),
        ("a.cnf", "p cnf 99999999999 0\n", "1:7", "expected a count"),
        ("a.cnf", "p cnf 2 2\n1 2 0\n", "1:9", "promises 2 clauses, but the file has 1"),
        ("a.cnf", "p cnf 2 1\n1 0\n2 0\n", "1:9", "the file has 2"),
        ("a.cnf", "p cnf 2 1\n1 2", "2:3", "does not end with 0"),
        ("a.cnf", "p cnf 2 1\nc é\n1 -3 0\n", "3:3", "only 2 variables"),
        ("a.cnf", "p cnf 2 1\n4294967297 0\n", "2:1", "only 2 variables"),
        ("a.cnf", "p cnf 2 1\n1 -99999999999999999999 0\n", "2:3", "only 2 variables"),
        ("a.cnf", "p cnf 2 1\n1 - 2 0\n", "2:3", "found '-'"),
        ("a.cnf", "p cnf 2 1\n1-2 0\n", "2:1", "found '1-2'"),
        ("a.cnf", "p cnf 2 1\n1.5 0\n", "2:1", "expected an integer"),
        ("a.cnf", "p cnf 2 1\n1 0\n\0 2 0\n", "3:1", r"'\x00'"),
        ("a.cnf", "p cnf 2 1\n1 0\n%\n2 0\n", "3:1", "found '%'"),
        ("a.wcnf", "h 1 2\n3 1 0\n", "1:1", "WEIGHT LITERALS"),
        ("a.wcnf", "h 1 0 2 0\n", "1:5", "must end the line"),
        ("a.wcnf", "1 h 0\n", "1:3", "found 'h'"),
        ("a.wcnf", "-1 2 0\n", "1:1", "negative"),
        ("a.wcnf", f"{2**63} 2 0\n", "1:1", "too large"),
        ("a.wcnf", "p wcnf 2 2 9\n1 2 0\n", "1:10", "cut short"),
        ("a.col", "p edge 3 2\ne 1 2\n", "1:10", "cut short"),
        ("a.col", "p edge 3 1\ne 1 2\ne 2 3\n", "1:10", "the file has 2"),
        ("a.col", "p edge 3 2\ne 1 2\ne 2", "3:1", "e U V"),
        ("a.col", "p edge 3 1\n0 1 2\n", "2:1", "e U V"),
        ("a.col", "p edge 3 1\ne 1 4\n", "2:5", "from 1 to 3"),
        ("a.col", "p edge 3 1\ne 1.5 2\n", "2:3", "from 1 to 3"),
        ("a.col", "p edge 3 1\nn 1 7\ne 1 2\n", "2:1", "weights on nodes"),
        ("G.txt", "3 2\n1 2 1\n0 3 1\n", "3:1", "from 1 to 3"),
        ("G.txt", "3 2\n1 2 1\n2 3\n", "3:1", "U V WEIGHT"),
        ("G.txt", "3 1\n1 2 nan\n", "2:5", "found 'nan'"),
        ("G.txt", "3 1\n1 2 1e999\n", "2:5", "finite"),
        ("a.tsp", TRIANGLE + "FIXED_EDGES_SECTION\n1 2\n-1\n", "8:1", "could change the problem"),
        ("a.tsp", TRIANGLE + "EOF\nFIXED_EDGES_SECTION\n1 2\n-1\n", "9:1", "after EOF"),
        ("a.tsp", TRIANGLE + "DIMENSION: 3\n", "8:1", "given twice"),
        ("a.tsp", TRIANGLE.replace("TSP", "CVRP"), "1:7", "'CVRP' is not supported"),
        ("a.tsp", TRIANGLE.replace("EUC_2D", "XRAY1"), "3:19", "'XRAY1' is not supported"),
        ("a.tsp", TRIANGLE.replace("DIMENSION: 3", "DIMENSION: 4"), "2:1", "lists 3 nodes"),
        ("a.tsp", TRIANGLE.replace("DIMENSION: 3", "DIMENSION: x"), "2:12", "expected a count"),
        ("a.tsp", TRIANGLE.replace("NODE_COORD_SECTION\n", ""), "4:1", "belong to no section"),
        ("a.tsp", TRIANGLE.replace("3 6 0", "2 6 0"), "7:1", "listed twice"),
        ("a.tsp", TRIANGLE.replace("3 6 0", "3 6"), "7:1", "its 2 coordinates"),
        ("a.tsp", TRIANGLE.replace("3 6 0", "3 6 1e200"), "7:5", "too large"),
        ("a.tsp", "NAME: a\n", "1:8", "no DIMENSION"),
        ("a.tsp", explicit("UPPER_ROW", 3, "1 2"), "5:1", "takes 3 numbers, but the file has 2"),
        ("a.hcp", hcp("EDGE_LIST", "1 2\n2 3"), "6:3", "cut short"),
        ("a.hcp", hcp("EDGE_LIST", "1 2\n2 -1"), "6:1", "only one end"),
        ("a.hcp", hcp("EDGE_LIST", "1 5\n-1"), "5:3", "from 1 to 4"),
        ("a.hcp", hcp("ADJ_LIST", "1 2 -1"), "5:5", "cut short"),
        ("a.hcp", hcp("EDGE_LIST", "1 2\n-1\nFIXED_EDGES :\n1 2\n-1"), "7:1", "could change"),
    ],
)
def test_damage_is_located(name, text, place, cause):
    with pytest.raises(DataError, match=re.escape(f"{name}:{place}: ") + ".*" + re.escape(cause)):
        read(name, text)


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ('{"a": {"b": 1},\n "b": "\\"a\\":", "\\u0061": 2}', "2:17", "'a' is repeated"),
        ('{"NaN": [1, NaN]}', "1:13", "not a finite number"),
        ("[-Infinity]", "1:2", "not a finite number"),
        ("[1e999]", "1:2", "not a finite number"),
        ("[" + "9" * 5000 + "]", "1:2", "not a finite number"),
        ('{"a": 1\n "b": 2}', "2:2", "not valid JSON"),
        ("", "1:1", "not valid JSON"),
        ("[" * 100_000, "1:201", "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_json_faults_are_located(text, place, cause):
    with pytest.raises(DataError, match=re.escape(f"d.json:{place}: ") + ".*" + re.escape(cause)):
        json_data.read(Source("d.json", text))


def test_unreadable_files(tmp_path):
    (tmp_path / "data.json").write_bytes(b"{\n\xff}")
    with pytest.raises(DataError, match=r"data\.json:2: .*UTF-8"):
        Source.read(tmp_path / "data.json")
    with pytest.raises(DataError, match=r"did you mean .*data\.json"):
        Source.read(tmp_path / "dta.json")
    with pytest.raises(DataError, match="cannot read"):
        Source.read(tmp_path)


@pytest.mark.parametrize("family", ["sat", "maxsat", "coloring", "maxcut", "hcp", "tsp"])
def test_published_files_load(shared, family):
    for path in (shared / "instances" / family).iterdir():
        assert read_file(path).data


@pytest.mark.parametrize(("name", "length"), [("gr666", 423710), ("pr2392", 378032)])
def test_lengths_of_canonical_tours(shared, name, length):
    """TSPLIB gives the length of the tour 1, 2, ..., n as a check on distance functions."""
    distances = matrix(read_file(shared / "instances" / "tsp" / f"{name}.tsp"))
    assert np.diagonal(np.roll(distances, -1, axis=1)).sum() == length
