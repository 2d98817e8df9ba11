"""Costs reach the block that is meant for them, and that block agrees with the circuit move after move."""

import numpy as np
import pytest
from test_engine import walk_and_compare

from lsm.compiler.proximity import distances

DATA = "param w[0..8, 0..8]: int  param f[0..8, 0..8]: float  let N = 0..8"
CASES = [
    ("linear ordering", "var p: permutation(N)  maximize sum(f[p[i], p[j]] for i in N for j in N if i < j)"),
    (
        "linear ordering",
        "var p: permutation(N)  var y: 0..3  constraint p[0] >= y"
        "  minimize sum(w[a, b] for a in N for b in N if position(p, a) <= position(p, b)) - y",
    ),
    ("matches", "var x[N]: bool  minimize sum((1 - x[i]) * (2 + sum(f[i, j] * x[j] for j in N)) for i in N)"),
    (
        "clauses",
        "var x[N]: 0..2"
        "  maximize sum(sum(w[i, j] for j in N if x[j] == k) for i in N for k in 0..2 if x[i] == k)",
    ),
    (
        "clauses",
        "var t[0..2]: list(N)  constraint Partition(t)  constraint len(s) <= 4 for s in t"
        "  maximize sum(f[i, j] for s in t for i in s for j in s if i < j)",
    ),
    (
        "linear rows",
        "var t[0..2]: list(N)  constraint Disjoint(t)"
        "  minimize sum(abs(sum(w[0, i] for i in s) - 20) for s in t)",
    ),
    ("best options", "var x[N]: bool  minimize sum(min([w[i, j] for j in N if x[j]] + [18]) for i in N)"),
    (
        "best options",
        "var x[N]: bool  minimize sum(max(abs(f[i, j]) * (not x[j]) for j in N if i != j) for i in N)",
    ),
    (
        "best options",
        "var x[N]: bool  constraint sum(x) == 3  minimize sum(min(f[i, j] for j in N if x[j]) for i in N)",
    ),
    (
        "best options",
        "var x[N]: bool  constraint sum(x) == 4"
        "  maximize sum(max(w[i, j] * x[j] for j in N if w[i, j] > 3) for i in N)",
    ),
    ("squares", "var x[N]: 0..50  let s = sum(f[0, j] * x[j] for j in N) - 9  minimize s * s"),
    (
        "squares",
        "var x[N]: 0..2  minimize sum(max(0, sum(w[0, j] for j in N if x[j] == k) - 20) ** 2 for k in 0..2)",
    ),
    (
        "squares",
        "var x[N]: 0..5  let s = 2 * sum(x) - 31  maximize 0.5 * s * s - abs(3 * sum(x[:4]) - 9) ** 2",
    ),
]


@pytest.mark.parametrize(("kind", "source"), CASES)
@pytest.mark.parametrize("seed", range(2))
def test_an_objective_has_its_block(kind, source, seed):
    rng = np.random.default_rng(seed)
    data = {"w": rng.integers(20, size=(9, 9)), "f": rng.normal(size=(9, 9))}
    problem = walk_and_compare(f"{DATA}  {source}", data, seed, actions=120)
    assert {plan.kind.name for plan in problem.plans if plan.level} - {"value costs"} == {kind}


def test_cells_of_a_grid_are_points(monkeypatch):
    monkeypatch.setattr(distances, "LARGEST_TABLE", 5)
    arc = "hypot(a % 4 - b % 4, a // 4 - b // 4)"
    [plan] = walk_and_compare(f"var t: permutation(0..11)  minimize sum({arc} for a, b in cycle(t))").plans
    assert len(plan.block.distances.points.coordinates)
