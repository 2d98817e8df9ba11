"""Binding data of every form, and refusing what does not fit."""

import networkx as nx
import numpy as np
import pytest

from lsm.compiler.ground import ground
from lsm.compiler.ground.inputs import EdgeList, Labelled, Ragged
from lsm.dsl import DataError, parse

PATH = {"nodes": [1, 2, 3], "edges": [[1, 2, 5], [2, 3, 1]]}
ON_EDGES = "let G = graph([(1, 2), (2, 3)]) param v[G.edges]: int"
RAGGED = Ragged(np.array([0, 2, 2, 3]), np.array([4, -1, 7]))


def bound(declarations, given):
    model = ground(parse(f"{declarations} output it = v"), {"v": given})
    return model.assess(np.zeros(0, np.int64)).outputs["it"]


@pytest.mark.parametrize(
    ("declarations", "given", "value"),
    [
        ("param v: int", np.int32(4), 4),
        ("param v: bool", 1, True),
        ("param v: set", {3, 1, 2}, [1, 2, 3]),
        ("param v: set", [[1, 2], [1, 2], [2, 1]], [[1, 2], [2, 1]]),
        ("param v: set", range(2, 5), [2, 3, 4]),
        ("param v: set", nx.path_graph(2).nodes, [0, 1]),
        ("param v: list", RAGGED, [[4, -1], [], [7]]),
        ("param v: list", np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        ("param v: list", [["a", 1.5], ["b", 2]], [["a", 1.5], ["b", 2]]),
        ("param S: set param v[S]: set", RAGGED, {"0": [4, -1], "1": [], "2": [7]}),
        ("param v[i in 1..2, 1..i - 1]: int", [[], [3]], {"2": {"1": 3}}),
        ("param v[i in 1..2, 1..i - 1]: int", {"2": {"1": 3}}, {"2": {"1": 3}}),
        ("param A, B: set param v[A, B]: int", {(1, "a"): 5, (2, "a"): 6}, {"1": {"a": 5}, "2": {"a": 6}}),
        ("param v[{2, 1}]: float", Labelled(np.array([5, 6]), [np.array([1, 2])]), {"2": 6, "1": 5}),
        ("param S: set param v[S]: int", Labelled(np.array([5.0]), [np.array(["a"])]), {"a": 5}),
        ("param v[i in 1..2]: i..2", [1, 2], {"1": 1, "2": 2}),
        (ON_EDGES, {"2": {"1": 8, "3": 9}}, {"1": {"2": 8}, "2": {"3": 9}}),
        (ON_EDGES, {(2, 1): 8, (2, 3): 9}, {"1": {"2": 8}, "2": {"3": 9}}),
        ("param v: graph", nx.Graph([(1, 2, {"weight": 5}), (2, 3)]), PATH),
        (
            "param v: graph",
            EdgeList(np.arange(1, 4), np.array([[1, 2], [2, 1], [2, 3]]), np.array([5, 5, 1])),
            PATH,
        ),
        ("param v: graph", {"edges": []}, {"nodes": [], "edges": []}),
        (
            "param v: table(id: str, at: set)",
            [("a", [1]), {"id": "b", "at": [], "more": 0}],
            [{"id": "a", "at": [1]}, {"id": "b", "at": []}],
        ),
        ("param v: table(id: str)", [], []),
    ],
)
def test_forms_of_data(declarations, given, value):
    assert bound(declarations, given) == value


def test_data_frames():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"id": ["a", "b"], "size": [3, 4]})
    assert bound("param v: table(id: str, size: int)", frame) == frame.to_dict("records")
    assert bound("param S: set param v[S]: int", frame.set_index("id")["size"]) == {"a": 3, "b": 4}
    assert bound("param v[1..2]: int", frame["size"]) == {"1": 3, "2": 4}


@pytest.mark.parametrize(
    ("declaration", "value"),
    [
        ("v[1..2]: int = 7", {"1": 7, "2": 7}),
        ("v[1..2]: int = [7, 8]", {"1": 7, "2": 8}),
        ("v[i in 1..2]: int = i * i", {"1": 1, "2": 4}),
        ("v[1..2]: set = {3, 4}", {"1": [3, 4], "2": [3, 4]}),
        ("v: graph = graph([(1, 2, 5), (2, 3)])", PATH),
    ],
)
def test_defaults(declaration, value):
    model = ground(parse(f"param {declaration} output it = v"), {})
    assert model.assess(np.zeros(0, np.int64)).outputs["it"] == value


@pytest.mark.parametrize(
    ("declarations", "given", "message"),
    [
        ("param v: int", True, "v must be an integer, not true"),
        ("param v: int", None, "v must be an integer, not null"),
        ("param v: set", "abc", "v must be a list"),
        ("param v: list", [[1], [2, float("nan")]], "v[1][1] must be a finite number"),
        ("param v: list", [1, {}], "v[1] must be a finite number, a string or a list"),
        ("param v[1..2, 1..2]: int", [[1, 2], [3, 4.5]], "v[2, 2] must be an integer, not 4.5"),
        ("param v[1..2, 1..2]: int", [[1, 2], [3]], "v[2] has 1 entries"),
        ("param v[1..2, 1..2]: int", np.zeros((2, 3)), "v has the shape (2, 3)"),
        ("param v[1..1]: int", {1: 5, "1": 6}, "v repeats the key 1"),
        ('param v[{"red"}]: int', {"rad": 5}, "did you mean 'red'"),
        ("param v[1..2]: int", Labelled(np.array([5, 6]), [np.array([0, 1])]), "v has the key 0"),
        (ON_EDGES, {(1, 2): 1, (2, 1): 1, (2, 3): 1}, "repeated"),
        ("param v: table(id: str, size: int)", [{"id": "a", "size": "big"}], "v[0].size must be an integer"),
        ("param v: graph", nx.DiGraph(), "directed"),
        ("param v: graph", {"nodes": [1], "edges": [[1, 2]]}, "v.edges[0] mentions 2"),
        ("param v: graph", {"edges": [[1, 2, "far"]]}, "v.edges[0] has a weight that must be a number"),
    ],
)
def test_refusals_name_the_entry(declarations, given, message):
    with pytest.raises(DataError) as caught:
        bound(declarations, given)
    assert message in caught.value.message


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"x": [1, 2]}, "no value for 't'"),
        ({"x": [1, 4], "t": [1, 2]}, "x[2] is 4, which is not in its domain"),
        ({"x": [1, 2], "t": [2, 2]}, "t[1] repeats 2"),
        ({"x": [1, 2], "t": [2]}, "permutation of 2"),
        ({"x": [1, 2], "t": [2, 1], "tt": 0}, "did you mean 't'"),
    ],
)
def test_bad_assignments(values, message):
    with pytest.raises(DataError) as caught:
        ground(parse("var x[1..2]: 1..3 var t: permutation(1..2)"), {}).encode(values)
    assert message in caught.value.message
