"""Models reach the blocks and groups that make them fast, however they are spelt."""

import math

import numpy as np
import pytest
from test_ground_examples import INSTANCES

import lsm

RNG = np.random.default_rng(0)
GRAPH = {"nodes": list(range(12)), "edges": [[i, (i + d) % 12, d] for i in range(12) for d in (1, 2, 5)]}
SQUARE, OTHER_SQUARE = RNG.integers(1, 30, (2, 7, 7)).tolist()
DATA = f"let G = graph({GRAPH['edges']}) let I = 0..6 let f = {SQUARE} let d = {OTHER_SQUARE}\n"


def made_of(model):
    """The blocks of the constraints and of the objectives, the groups' sizes, and the free variables."""
    problem = model.prepare()
    hard, costs = (
        {plan.kind.name for plan in problem.plans if plan.block is not None and (plan.level > 0) == is_cost}
        for is_cost in (False, True)
    )
    return hard, costs, np.diff(problem.groups.offsets).tolist(), len(problem.space.free)


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("bounded_tree", {"G": GRAPH}, ({"components", "linear rows"}, set(), [36], 0)),
        ("coloring", {"G": GRAPH, "k": 4}, ({"matches"}, set(), [], 12)),
        ("gap", {"cost": SQUARE, "size": SQUARE, "capacity": [40] * 7}, ({"linear rows"}, set(), [], 7)),
        ("maxcut", {"G": GRAPH}, (set(), {"matches"}, [], 12)),
        ("petersen", {}, ({"components", "clauses"}, set(), [15], 0)),
        ("qap", {"flow": SQUARE, "dist": OTHER_SQUARE}, (set(), {"quadratic assignment"}, [7], 0)),
        ("queens", {}, ({"all different"}, set(), [8], 0)),
        ("sat", {"n": 4, "clauses": [[1, -2, 3], [2, 4], [-1, -3, -4]]}, ({"clauses"}, set(), [], 4)),
        ("tsp", {"dist": SQUARE}, (set(), {"tour length"}, [7], 0)),
        ("tsp_points", {"x": SQUARE[0], "y": SQUARE[1]}, (set(), {"tour length"}, [7], 0)),
        ("carseq", INSTANCES["carseq"] | {"demand": [5, 6], "most": [2, 2], "window": [5, 6]},
         (set(), {"linear rows"}, [11], 0)),
    ],
)  # fmt: skip
def test_bundled_models(name, data, expected):
    assert made_of(lsm.load(name, data)) == expected


@pytest.mark.parametrize(
    "spelling",
    [
        "var s[G.nodes]: bool maximize sum(G.weight[u, v] for (u, v) in G.edges if s[u] != s[v])",
        "var s[G.nodes]: 0..1 maximize sum(abs(s[u] - s[v]) for (u, v) in G.edges)",
        "var s[G.nodes]: bool maximize sum(s[u] + s[v] - 2 * s[u] * s[v] for (u, v) in G.edges)",
        "var s[G.nodes]: {-1, 1} minimize sum(0.5 * s[u] * s[v] for (u, v) in G.edges)",
        "var s[G.nodes]: bool soft s[u] != s[v] penalty G.weight[u, v] for (u, v) in G.edges",
    ],
)
def test_a_cut(spelling):
    assert made_of(lsm.compile(DATA + spelling)) == (set(), {"matches"}, [], 12)


@pytest.mark.parametrize(
    "clause",
    [
        "x[u] or not x[v] or x[w]",
        "x[v] and not x[u] -> x[w]",
        "x[u] + (1 - x[v]) + x[w] >= 1",
        "x[v] <= x[u] + x[w]",
        "(1 - x[u]) * x[v] * (1 - x[w]) == 0",
        "max(x[u], not x[v], x[w]) == 1",
        "len([b for b in [x[u], not x[v], x[w]] if b]) > 0",
    ],
)
def test_a_clause(clause):
    source = f"var x[0..8]: bool constraint {clause} for u in 0..6 for (v, w) in [(u + 1, u + 2)]"
    assert made_of(lsm.compile(source)) == ({"clauses"}, set(), [], 9)


@pytest.mark.parametrize(
    ("spelling", "places"),
    [
        ("var p: permutation(I)", 7),
        ("var p[I]: I constraint AllDifferent(p)", 7),
        ("var p[I]: I constraint len(set(p)) == 7", 7),
        ("var p[I]: I constraint p[i] != p[j] for i in I for j in I if i != j", 7),
        ("var p[I]: I constraint sum(p[i] == s for i in I) == 1 for s in I", 7),
        ("var p[I]: I constraint sum(p[i] == s for i in I) <= 1 for s in I", 7),
        ("var p[I]: 0..8 constraint AllDifferent(p)", 9),
        ("var p[I]: 0..8 constraint AllDifferent([p[i] for i in I] + [7])", 8),
    ],
)
def test_an_assignment(spelling, places):
    objective = " minimize sum(f[i][j] * d[p[i] % 7][p[j] % 7] for i in I for j in I)"
    hard, costs, groups, free = made_of(lsm.compile(DATA + spelling + objective))
    assert (hard, groups, free) == (set(), [places], 0)
    assert costs <= {"quadratic assignment", "pair tables"}


@pytest.mark.parametrize(
    "spelling",
    [
        "var a[I]: I constraint sum(f[k][j] for j in I if a[j] == k) <= 40 for k in I",
        "var a[I]: I constraint sum(f[k][j] * (a[j] == k) for j in I) <= 40 for k in I",
        "var x[I, I]: bool constraint sum(x[k, j] for k in I) == 1 for j in I "
        "constraint sum(f[k][j] * x[k, j] for j in I) <= 40 for k in I",
    ],
)
def test_loads(spelling):
    assert made_of(lsm.compile(DATA + spelling)) == ({"linear rows"}, set(), [], 7)


@pytest.mark.parametrize(
    "spelling",
    [
        "var t: permutation(I) minimize sum(d[a][b] for (a, b) in pairwise(t))",
        "var t: permutation(I) minimize sum(d[t[i]][t[(i + 1) % 7]] for i in I)",
        "var t[I]: I constraint AllDifferent(t) minimize sum(d[t[i - 1]][t[i]] for i in 1..6)",
    ],
)
def test_a_tour(spelling):
    assert made_of(lsm.compile(DATA + spelling)) == (set(), {"tour length"}, [7], 0)


def test_no_floor_is_claimed_that_rounding_could_reach():
    source = "var x, y: bool var z: 0..2 minimize {} * abs(x - y) + z"
    assert lsm.compile(source.format(1000)).prepare().floors.tolist() == [0, 0]
    assert lsm.compile(source.format(2**59)).prepare().floors.tolist() == [0, -math.inf]
