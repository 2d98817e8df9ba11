"""Pins the judge to values worked by hand, since every other verdict rests on it."""

import random

import naive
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

PETERSEN = """
let G = graph([(1, 2), (2, 3), (3, 4), (4, 5), (5, 1), (1, 6), (2, 7), (3, 8), (4, 9), (5, 10),
               (6, 8), (8, 10), (10, 7), (7, 9), (9, 6)])
var x[G.edges]: bool
constraint spanning: Tree(G, x)
constraint degree_bound: degree(G, x, v) <= 2 for v in G.nodes
"""


def judge(statement):
    return naive.Model(DECLARATIONS + statement).judge(ASSIGNMENT)


@pytest.mark.parametrize(("expression", "value"), VALUES)
def test_value(expression, value):
    assert spelled(judge(f"output it = {expression}").outputs["it"]) == spelled(value)


@pytest.mark.parametrize(("condition", "h"), PROXIMITIES + [(condition, 0) for condition in GUARDED])
def test_proximity(condition, h):
    verdict = judge(f"constraint {condition}")
    assert (verdict.proximity, verdict.undefined) == (h, False)


@pytest.mark.parametrize("expression", UNDEFINED)
def test_undefined(expression):
    verdict = judge(f"minimize {expression}")
    assert verdict.violations == [("defined", NEXT_LINE, 1, False, {})]
    assert verdict.objective == [None]


@pytest.mark.parametrize(
    ("condition", "h"),
    [
        ("Partition([a, b])", 1 + 2),  # 2 is used twice, 3 and 4 never
        ("Partition([a])", 1),
        ("Disjoint([a, b, [1, 2, 9]])", 1 + 2),
        ("Tree(graph([(1, 2), (2, 3), (3, 3)]), [true, false, true], [true, false, true])", 3 + 1 + 1),
        ("digraph([(1, 2), (3, 1), (1, 4)]).successors[1] != {2, 4}", 1),
        ("digraph([(1, 2), (3, 1), (1, 4)]).predecessors[1] != {3}", 1),
        ("not Disjoint([a, [3]])", 1),
        ("NoOverlap([(0, 4), (2, 5), (3, 1), (7, 2)])", 2 + 1 + 1),
        ("NoOverlap([(0, 4), (2, 0), (3, -2)])", 0),
        ("NoOverlap([(0.1, 0.2), (0.3, 1), (1, 1)])", 0.3),
        ("Cumulative([(0, 4, 2), (2, 5, 3), (3, 1, 4), (1, 0, 9)], 2)", 3 + 7 + 3 * 1),
        ("Cumulative([(0, 10**12, 2), (10**12, 1, 1)], 1)", 10**12),
    ],
)
def test_proximity_of_lists_tasks_and_subgraphs(condition, h):
    model = naive.Model(f"var a: list(1..3) var b: list(2..4) constraint {condition}")
    assert model.judge({"a": [2, 1], "b": [2]}).proximity == pytest.approx(h, rel=1e-15)


def test_petersen_has_proximity_22_plus_1():
    model = naive.Model(PETERSEN)
    chosen = [{1, 6}, {6, 8}, {6, 9}, {1, 2}, {2, 3}, {3, 4}, {4, 5}]
    verdict = model.judge(model.values([set(v.key[0]) in chosen for v in model.variables]))
    assert verdict.violations == [("spanning", 5, 22, False, {}), ("degree_bound", 6, 1, False, {"v": 6})]
    assert (verdict.proximity, verdict.feasible) == (23, False)


@pytest.mark.parametrize(
    ("source", "assignments", "solutions"),
    [
        ("var x, y, z: bool constraint x and y and z", 8, 1),
        ("var q: permutation(0..4) constraint AllDifferent(q[c] + c for c in 0..4)"
         "constraint AllDifferent(q[c] - c for c in 0..4)", 120, 10),
        # Cayley's formula, and the number of connected labelled graphs on four nodes.
        ("let G = graph((u, v) for u in 1..4 for v in u + 1..4) var x[G.edges]: bool constraint Tree(G, x)",
         64, 16),
        ("let G = graph((u, v) for u in 1..4 for v in u + 1..4) var x[G.edges]: bool "
         "constraint Connected(G, x)", 64, 38),
        ("var s[j in 1..2, k in 1..j]: k..2", 4, 4),
        ("var x, y: 0..2 constraint x // y >= 0", 9, 6),
        ("var x: 1..0", 0, 0),
        # Three items in a row, cut in two at one of four places.
        ("var r[1..2]: list(1..3) constraint Partition(r)", 16 * 16, 6 * 4),
        ("var r[1..2]: list(1..2) constraint Disjoint(r)", 5 * 5, 1 + 4 + 6),
        ("var r: list(1..3) constraint position(r, 2) == 1", 16, 4),
        # The empty tree, three nodes, two edges and the whole path.
        ("let G = graph([(1, 2), (2, 3)]) var x[G.edges], y[G.nodes]: bool constraint Tree(G, x, y)", 32, 7),
        ("let G = graph([(1, 2)]) var x[G.edges], y[G.nodes]: bool constraint Connected(G, x, y)", 8, 7),
        ("let G = digraph([(1, 2), (2, 1), (2, 3)]) var x[G.edges]: bool constraint Tree(G, x)", 8, 2),
        ("var r: list(1..0)", 1, 1),
        ("var a, b: 0..3 constraint NoOverlap([(a, 2), (b, 3)])", 16, 3 + 1),
    ],
)  # fmt: skip
def test_counts_solutions(source, assignments, solutions):
    model = naive.Model(source)
    verdicts = [model.judge(values) for values in model.assignments()]
    assert model.size() == len(verdicts) == assignments
    assert sum(verdict.feasible for verdict in verdicts) == solutions


def test_assignments_are_in_json_form():
    model = naive.Model('var x[{(1, "a")}, 3..3]: {"on"} var p: permutation({7, 8})')
    assert list(model.assignments()) == [
        {"x": {"1": {"a": {"3": "on"}}}, "p": [7, 8]},
        {"x": {"1": {"a": {"3": "on"}}}, "p": [8, 7]},
    ]


@pytest.mark.parametrize("values", [{"x": 3, "p": [1, 2]}, {"x": 1, "p": [1, 1]}, {"x": 1, "p": [1]}])
def test_objects_to_values_outside_the_domain(values):
    with pytest.raises(ValueError, match="not"):
        naive.Model("var x: 1..2 var p: permutation(1..2)").judge(values)


def test_draws_from_a_wide_range_without_expanding_it():
    model = naive.Model("var x: 0..10**15 maximize x")
    values = model.draw(random.Random(0))
    assert model.judge(values).objective == [values["x"]]


def test_optimum_ranks_objectives_in_order_and_charges_penalties_to_the_first():
    model = naive.Model("var x, y: 0..3 soft x <= 1 penalty 2 * x constraint y >= x maximize x minimize y")
    assert model.judge({"x": 3, "y": 3}).objective == [-3, 3]
    assert model.optimum() == [1, 1]
    assert naive.Model("var x: bool constraint x and not x").optimum() is None


@pytest.mark.parametrize(
    ("constraint", "inexact", "undefined"),
    [
        ("y != 0 and 6 // y > 9", True, False),
        ("not (y == 0 or 6 // y > 9)", True, False),
        ("all(6 // (y + i) > 9 for i in [1, 0])", True, False),
        ("all(6 // (y + i) > 9 for i in [0, 1])", False, True),
        ("6 // y > 9 and y != 0", False, True),
        ("y > 1 and y > 2", False, False),
    ],
)
def test_flags_what_is_unspecified(constraint, inexact, undefined):
    verdict = naive.Model(f"var y: 0..1 constraint {constraint}").judge({"y": 0})
    assert (verdict.feasible, verdict.inexact, verdict.undefined) == (False, inexact, undefined)


def test_reads_tables_and_implied_sets():
    source = """
        param Bins: set
        param room[Bins]: float
        param items: table(name: str, weight: float)
        var bin[items]: Bins
        constraint fits: sum(i.weight for i in items if bin[i] == b) <= room[b] for b in Bins
        output first = [i for i in items if bin[i] == 4]
    """
    items = [{"name": "tent", "weight": 3}, {"name": "pan", "weight": 1.5}]
    model = naive.Model(source, {"room": {"4": 2, "9": 5}, "items": items})
    verdict = model.judge({"bin": {"tent": 4, "pan": 4}})
    assert verdict.violations == [("fits", 6, 2.5, False, {"b": 4})]
    assert verdict.outputs == {"first": ["tent", "pan"]}
