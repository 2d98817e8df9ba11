"""The language's contract, a sentence at a time, through the public API."""

import json
import math

import networkx as nx
import numpy as np
import pytest
from language_cases import (
    ASSIGNMENT,
    DECLARATIONS,
    GUARDED,
    NEXT_LINE,
    PROXIMITIES,
    UNDEFINED,
    VALUES,
    spelled,
)

import lsm

ITEMS = [{"name": "tent", "weight": 3}, {"name": "pan", "weight": 1.5}, {"name": "map", "weight": 1.5}]
ITEMS_PARAMETER = "param items: table(name: str, weight: float)\n"


def check(statements):
    return lsm.compile(DECLARATIONS + statements).check(ASSIGNMENT)


def solve(source, **data):
    return lsm.compile(source, **data).solve(steps=20_000, seed=0, threads=1)


def as_json(result):
    return json.loads(result.to_json())


def broken(result):
    return [(v.name, v.index, v.line, v.h, v.soft) for v in result.violations]


@pytest.mark.parametrize(("expression", "value"), VALUES)
def test_value(expression, value):
    assert spelled(as_json(check(f"output it = {expression}"))["outputs"]["it"]) == spelled(value)


@pytest.mark.parametrize(("condition", "h"), PROXIMITIES + [(condition, 0) for condition in GUARDED])
def test_proximity(condition, h):
    result = check(f"constraint rule: {condition}")
    assert broken(result) == ([("rule", {}, NEXT_LINE, h, False)] if h else [])
    assert (result.proximity, result.status) == (h, "violated" if h else "feasible")


def test_a_float_comparison_that_fails_by_nothing_costs_the_tolerance():
    assert 3.5e-9 <= check("constraint x * 0.5 < 3.5").proximity * 1.001 < 1e-6


def test_a_condition_keeps_its_proximity_through_let():
    assert check("let low[i in 1..4] = a[i] <= 0\nlet fine = all(low)\nconstraint fine").proximity == 7


def test_petersen_has_proximity_22_plus_1():
    edges = [(1, 2), (2, 3), (3, 4), (4, 5), (5, 1), (1, 6), (2, 7), (3, 8), (4, 9), (5, 10)]
    edges += [(6, 8), (8, 10), (10, 7), (7, 9), (9, 6)]
    chosen = [{1, 6}, {6, 8}, {6, 9}, {1, 2}, {2, 3}, {3, 4}, {4, 5}]
    model = lsm.compile(f"""let G = graph({edges})
        var x[G.edges]: bool
        constraint spanning: Tree(G, x)
        constraint degree_bound: degree(G, x, v) <= 2 for v in G.nodes""")
    x = {str(u): {str(v): {u, v} in chosen for start, v in edges if start == u} for u, _ in edges}
    result = model.check({"x": x})
    assert broken(result) == [("spanning", {}, 3, 22, False), ("degree_bound", {"v": 6}, 4, 1, False)]
    assert result.proximity == 23


@pytest.mark.parametrize(
    ("graph", "x", "condition", "h"),
    [
        ({"nodes": [], "edges": []}, {}, "Tree(G, x) and Connected(G, x)", 0),
        ({"nodes": [1, 2, 3], "edges": []}, {}, "Tree(G, x)", 3 * 2 + 2),
        ({"nodes": [1, 2, 3], "edges": []}, {}, "Connected(G, x)", 2),
        ({"nodes": [1], "edges": [[1, 1]]}, {"1": {"1": True}}, "Tree(G, x)", 1),
        ({"nodes": [1], "edges": [[1, 1]]}, {"1": {"1": True}}, "degree(G, x, 1) == 0", 2),
    ],
)
def test_degenerate_graphs(graph, x, condition, h):
    model = lsm.compile(f"param G: graph var x[G.edges]: bool constraint {condition}", G=graph)
    assert model.check({"x": x}).proximity == h


@pytest.mark.parametrize("expression", UNDEFINED)
def test_an_undefined_value_breaks_defined(expression):
    assert ("defined", NEXT_LINE, 1, False) in [
        (v.name, v.line, v.h, v.soft) for v in check(f"constraint {expression} >= -99").violations
    ]
    result = check(f"minimize {expression}")
    assert (result.status, as_json(result)["objective"]) == ("violated", [None])


@pytest.mark.parametrize("expression", UNDEFINED)
def test_an_undefined_output_is_null_and_harmless(expression):
    result = check(f"output it = {expression}")
    assert (result.status, result.outputs) == ("feasible", {"it": None})


@pytest.mark.parametrize(
    ("statements", "objective"),
    [
        ("constraint p", []),
        ("minimize x maximize z minimize y / 2", [7, -2, 0]),
        ("soft q", [1]),
        ("soft p", [0]),
        ("soft x <= 3", [1]),
        ("soft x <= 3 penalty 2 * (x - 3)", [8]),
        ("soft a[i] == 0 penalty i / 2 for i in 1..4 if i != 3", [2.5]),
        ("soft y == 0 penalty x // y", [0]),
        ("minimize x minimize z soft q penalty 10", [17, -2]),
        ("soft q penalty 10 maximize x maximize z", [-3, -2]),
        ("let share[i in 1..4] = x // a[i] minimize share[4]", [2]),
        ("let stock[d in 0..4] = x if d == 0 else stock[d - 1] - a[d] minimize stock[3]", [3]),
        ("let rest[d in 1..4] = a[d] + (rest[d + 1] if d < 4 else 0) minimize rest[2]", [5]),
    ],
)
def test_objectives(statements, objective):
    result = check(statements)
    assert (result.status, as_json(result)["objective"]) == ("feasible", objective)


def test_violations_give_name_index_line_and_h():
    result = check(
        "constraint low: a[i] <= j for i in 1..4 for j in 1..2 if i > 3\nsoft small: x <= 3 penalty 9"
    )
    assert broken(result) == [
        ("low", {"i": 4, "j": 1}, NEXT_LINE, 2, False),
        ("low", {"i": 4, "j": 2}, NEXT_LINE, 1, False),
        ("small", {}, NEXT_LINE + 1, 4, True),
    ]
    assert result.proximity == 3


@pytest.mark.parametrize(
    ("source", "data", "value"),
    [
        ("let a = 1; let b = 2; output it = a + b;", {}, 3),
        ("let a = 1 let b = 2 output it = a + b", {}, 3),
        ("let\na\n=\n1\n      + 2 # output it = 0\n  output it = a", {}, 3),
        ('output it = "a # b"', {}, "a # b"),
        ("let größe = 2 let 数 = 3 output it = größe * 数", {}, 6),
        ("param output, penalty, var: int = 2 output it = output * penalty * var", {"var": 5}, 20),
        ("let sum = 4 let cycle = [5] output it = sum + cycle[0]", {}, 9),
        ("param n: int = 8 output it = n", {}, 8),
        ("param n: int = 8 output it = n", {"n": 3}, 3),
        ("param r: float output it = r", {"r": 3}, 3.0),
        ("param on: bool param w: str output it = (on, w)", {"on": True, "w": "a"}, [True, "a"]),
        ("param L: list output it = L[1][0]", {"L": [[1], [2, 3]]}, 2),
        ("param S: set param home: S output it = S - {home}", {"S": [3, 1, 2], "home": 1}, [3, 2]),
        ("param S: set param w[S]: int output it = S", {"w": [5, 6, 7]}, [0, 1, 2]),
        ("param S: set param w[S]: int output it = S", {"w": {"4": 5, "-2": 6}}, [4, -2]),
        ("param S: set param w[S]: int output it = S", {"w": {"4": 5, "02": 6}}, ["4", "02"]),
        ("param A, B: set param c[A, B], cap[A]: int output it = B", {"c": [[1, 2]], "cap": [1]}, [0, 1]),
        ("param c[1..2, {7, 5}]: int output it = c[2, 7]", {"c": [[1, 2], [3, 4]]}, 3),
        ("param c[1..2, {7, 5}]: int output it = c[2, 7]", {"c": np.array([[1, 2], [3, 4]])}, 3),
        ("param c[1..2]: int output it = [v for v in c]", {"c": {"2": 8, "1": 9}}, [9, 8]),
        ("param S: set param ops[S]: set output it = ops[1]", {"ops": [[4], [6, 5]]}, [6, 5]),
        ("param G: graph output it = (len(G.nodes), len(G.edges))", {"G": nx.petersen_graph()}, [10, 15]),
        ("param G: graph output it = G.weight[2, 1]", {"G": {"nodes": [1, 2], "edges": [[1, 2, 7]]}}, 7),
        (ITEMS_PARAMETER + "output it = sum(i.weight for i in items)", {"items": ITEMS}, 6.0),
        (ITEMS_PARAMETER + "output it = items[1].name", {"items": ITEMS}, "pan"),
        (ITEMS_PARAMETER + "output it = len(set(items))", {"items": [ITEMS[0], ITEMS[0]]}, 2),
        (
            ITEMS_PARAMETER
            + 'let w[i in items] = i.weight output it = (w["pan"], sum(i == "map" for i in items))',
            {"items": ITEMS},
            [1.5, 1],
        ),
        (
            ITEMS_PARAMETER + "param lent: table(item: items) output it = [k.item.weight for k in lent]",
            {"items": ITEMS, "lent": [{"item": "pan"}, {"item": "pan"}]},
            [1.5, 1.5],
        ),
    ],
)
def test_statements_and_data(source, data, value):
    assert spelled(as_json(lsm.compile(source, **data).check({}))["outputs"]["it"]) == spelled(value)


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ("var x, y: bool constraint x and not y", {"x": True, "y": False}),
        ("var x: {2, 9, 4} maximize x % 5 maximize x", {"x": 9}),
        ('var s: {"day", "night"} constraint s != "day"', {"s": "night"}),
        (
            "var s[j in 1..2, k in 1..j]: k..j + k maximize sum(s)",
            {"s": {"1": {"1": 2}, "2": {"1": 3, "2": 4}}},
        ),
        ('var x[{(1, "a")}]: 3..3', {"x": {"1": {"a": 3}}}),
        ("var t: permutation(1..3) constraint a > b for (a, b) in pairwise(t)", {"t": [3, 2, 1]}),
        ("var x: 0..3 minimize 6 // x + x - 9 * (x == 0) minimize x", {"x": 2}),
        ("var x: 0..3 soft x <= 1 penalty 5 maximize x", {"x": 1}),
    ],
)
def test_solutions_in_json_form(source, values):
    assert spelled(as_json(solve(source))["values"]) == spelled(values)


def test_a_row_is_reported_as_its_key():
    source = ITEMS_PARAMETER + "var best: items var take[items]: 1..1 maximize best.weight"
    values = as_json(solve(source, items=ITEMS))["values"]
    assert values == {"best": "tent", "take": {"tent": 1, "pan": 1, "map": 1}}


def test_an_empty_domain_proves_infeasibility():
    assert solve("var x: 1..0").status == "infeasible"


def test_a_result_has_the_documented_shape_and_can_be_checked():
    model = lsm.compile("let G = graph([(0, 1), (1, 2)]) var x[G.edges]: bool maximize x[0, 1] - x[1, 2]")
    result = model.solve(backend="anneal", steps=2_000, seed=3, threads=1)
    assert (result["x"][0, 1], result["x"][1, 0], result["x"][1, 2]) == (True, True, False)
    report = as_json(result)
    assert {"status", "objective", "proximity", "values", "outputs", "violations", "trace"} <= set(report)
    assert {"backend", "seed", "steps", "compile_seconds", "search_seconds"} <= set(report["stats"])
    assert (report["stats"]["seed"], list(report["trace"][-1][1:])) == (3, [0, 1])
    assert as_json(model.check(report))["objective"] == [1]


def test_the_same_seed_steps_and_threads_give_the_same_result():
    model = lsm.compile(
        "var q[1..30]: 1..30 constraint AllDifferent(q) minimize sum(q[i] * i % 7 for i in 1..30)"
    )
    first, again, other = (as_json(model.solve(steps=500, seed=s, threads=2))["values"] for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    "marked",
    [
        "var x: bool\nconstraint «y»",
        "constraint «x»\nvar x: bool",
        "var x: bool\nconstraint x and «)»",
        "var «in»: bool",
        "var x: bool\nvar «x»: bool",
        "var x: 0..3\nconstraint «x and true»",
        "var x: 0..3\nconstraint «not x»",
        'var x: 0..3\nconstraint «x == "three"»',
        'output it = «1 < "a"»',
        'var duty[1..2]: {"on", "off"}\nconstraint «duty[1] != "of"»',
        "var n: 1..3\nvar x[«1..n»]: bool",
        "var n: 1..3\nvar x: «1..n»",
        "output it = «2 ** 63»",
        "var x: 0..10 ** 10\nminimize «x * x»",
        "var x[1..3]: bool\nconstraint «x[i + 1]» for i in 1..3",
        "let L = [1, 2]\nvar x: 0..3\nminimize x + «L[-1]»",
        "var x: 0..3\nminimize x + «1 // 0»",
        "var x: 0..3\nminimize x + «min(i for i in 1..0)»",
        "var x: 0..3\nminimize x + «exp(1000)»",
        "«let f[i in 0..1] = f[1 - i]»\nvar x: 0..3\nminimize x + f[0]",
        "let G = «graph([(1, 2, 3), (2, 1, 4)])»\nvar x[G.edges]: bool",
        "«var x[1..10 ** 5, 1..10 ** 5]: bool»",
        "var x: bool\nminimize «sum(x * i * j for i in 1..10 ** 5 for j in 1..10 ** 5)»",
        pytest.param(f"var x: 0..1\nminimize «{'abs(' * 300}x{')' * 300}»", id="deep nesting"),
    ],
)
def test_a_bad_model_is_refused_at_the_marked_place(marked):
    with pytest.raises(lsm.Error) as caught:
        lsm.compile(marked.replace("«", "").replace("»", ""))
    place = caught.value.place
    line = marked.split("\n")[place.line - 1]
    assert 0 <= line.find("«") < place.column < line.find("»")
    assert f":{place.line}:{place.column}" in str(caught.value)


@pytest.mark.parametrize(
    ("source", "data", "named"),
    [
        ("param size: int", {}, "size"),
        ("param size: int", {"size": 1.5}, "size"),
        ("param size: int", {"size": "3"}, "size"),
        ("param size: int", {"size": 2**63}, "size"),
        ("param size: int = 1", {"sise": 1}, "sise"),
        ("param rate: float", {"rate": math.nan}, "rate"),
        ("param rate[1..2]: float", {"rate": [1, math.inf]}, "rate"),
        ("param flag: bool", {"flag": 2}, "flag"),
        ("param word: str", {"word": [1]}, "word"),
        ("param home: 1..3", {"home": 4}, "home"),
        ("param cost[1..2]: int", {"cost": [1, 2, 3]}, "cost"),
        ("param cost[1..2, 1..2]: int", {"cost": [[1, 2], [3]]}, "cost"),
        ("param cost[1..2]: int", {"cost": {"1": 5}}, "cost"),
        ("param cost[1..2]: int", {"cost": {"1": 5, "2": 5, "3": 5}}, "cost"),
        ("param Keys: set var x[Keys]: bool", {"Keys": [1, "1"]}, "Keys"),
        ("param Net: graph", {"Net": {"nodes": [1, 2], "edges": [[1, 2, 3], [2, 1, 4]]}}, "Net"),
        (ITEMS_PARAMETER, {"items": [{"name": "tent"}]}, "weight"),
        (ITEMS_PARAMETER + "var take[items]: bool", {"items": [ITEMS[0], ITEMS[0]]}, "tent"),
        (ITEMS_PARAMETER + "param best: items", {"items": ITEMS, "best": "rope"}, "rope"),
    ],
)
def test_bad_data_is_refused_by_name(source, data, named):
    with pytest.raises(lsm.DataError, match=named):
        lsm.compile(source, **data)


@pytest.mark.parametrize("change", [{"x": 10}, {"s": "noon"}, {"t": [1, 1, 2, 3]}, {"a": {"1": 0}}, {"w": 0}])
def test_check_refuses_what_is_not_an_assignment(change):
    with pytest.raises(lsm.DataError):
        lsm.compile(DECLARATIONS).check(ASSIGNMENT | change)


def test_a_range_is_not_expanded_to_be_a_domain():
    model = lsm.compile("var x: 0..10 ** 15 constraint x >= 10 ** 15 - 1")
    assert model.check({"x": 10**15 - 3}).proximity == 2


@pytest.mark.parametrize(("joint", "value"), [(" + ", 100_000), (" or ", 1)])
def test_a_long_chain_is_not_nesting(joint, value):
    model = lsm.compile("var x: bool minimize " + joint.join(["x"] * 100_000))
    assert as_json(model.check({"x": True}))["objective"] == [value]


def test_nesting_within_the_limit_is_accepted():
    model = lsm.compile(f"var x: 0..1 minimize {'abs(' * 150}x{')' * 150}")
    assert as_json(model.check({"x": 1}))["objective"] == [1]
