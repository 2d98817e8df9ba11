"""A filter that is run as a join keeps the same turns, in the same order, and only those cost terms."""

import random

import naive
import pytest

import lsm
from lsm.compiler.ground import ground, loops
from lsm.compiler.presolve import first_stage
from lsm.dsl import parse

DATA = """
param n: int
let I = 0..n - 1
let g[i in I] = i * i % 997 + i // 997 * 997
let f[i in I] = g[i] / 10
let name[i in I] = f"k{g[i]}"
let d[i in I] = date("2027-01-01") + g[i]
let S[i in I] = {g[i], (i + 5) % n}
let L[i in I] = [name[i], name[(i + 1) % n]]
let G = graph(I, [(i, g[i] % n) for i in I])
let P = {(i, g[i] % n) for i in I}
var x[I]: 0..2
"""
TIES = [
    "g[i] == t",
    "name[t] == name[i]",
    "f[i] == t * 0.1",
    "t <= g[i] < t + 3",
    "g[i] <= t <= g[i] + 2",
    "i - t == 1",
    "i + t - 2 in n..n + 1",
    "t in g[i]..g[i] + 1",
    "abs(f[i] - f[t]) <= 0.1",
    "hypot(i - t, g[i] - g[t]) < 4",
    "d[t] < d[i] <= d[t] + 2",
    "2 >= d[i] - d[t] >= 0",
    "t in S[i]",
    "i in S[t]",
    "name[t] in L[i]",
    "(i, t) in G.edges",
    "(t, i) in P",
    "(i, t) in P",
    "i in G.neighbors[t]",
    "i > 0 and g[i - 1] == t",
    "i == 3",
]
OTHERS = ["i != t", "i < t", "i % 2 == 0", "x[i] > 0", "i * t % 3 == 1", "t > 2", "false"]
LOOPS = ["for i in I", "for i in t + 1..n - 1", "for i in reversed(I)", "for i in I for k in 0..i % 2"]


def model(loop, condition, n, **options):
    items = f"i * x[i] {loop} if {condition}"
    return lsm.compile(
        f"{DATA} minimize sum(t * sum({items}) for t in I)  output turns = [[{items}] for t in I]",
        n=n,
        **options,
    )


@pytest.mark.parametrize("tie", [*TIES, "g[i] == t or (i < t and t in S[i])", "x[i] > 0 and g[i] == t"])
def test_rejected_turns_cost_no_terms(tie):
    for loop in LOOPS[:2]:
        if "i - 1" not in tie or loop == LOOPS[0]:
            model(loop, tie, 1500, max_terms=300_000)


@pytest.mark.parametrize("seed", range(len(TIES) * 2))
def test_a_join_keeps_what_the_filter_would(seed, monkeypatch):
    rng = random.Random(seed)
    loop, tie, other = rng.choice(LOOPS), TIES[seed // 2], rng.choice(TIES + OTHERS)
    forms = [f"({other}) and ({tie})", f"({tie}) or ({other})", f"{tie} if {other}"]
    condition, values = rng.choice(forms) if seed % 2 else tie, {"x": [rng.randrange(3) for _ in range(70)]}
    joined = model(loop, condition, 70).check(values)
    monkeypatch.setattr(loops, "_FEWEST_ROWS", 10**9)
    plain = model(loop, condition, 70).check(values)
    assert (joined.objective, joined.outputs) == (plain.objective, plain.outputs)


def test_a_join_does_not_skip_what_variables_can_leave_undefined():
    rule = "constraint sum(1 for i in I if 6 // x[i] > 0 and i == t) >= 0 for t in 0..49"
    assert not lsm.compile(DATA + rule, n=60).check({"x": [1] * 59 + [0]}).feasible


SPELLINGS = [
    "minimize sum(t * sum(x[i] * (g[i] == t) for i in I) for t in I)",
    "minimize sum(t * sum(x[i] if t in S[i] else 0 for i in I) for t in I)",
    "minimize sum(t * sum(6 // x[i] for i in I if i % 3 == k) for t in I for k in [t % 3])",
    "minimize sum(x[t] * max(g[i] * k for i in I) for k in 0..2 for t in I)",
    "let w = [g[i] for i in I]  minimize sum(x[t] * sum(w[t // 2:t]) for t in I)",
    "let w = [name[i] for i in I]  minimize sum(t * x[t] for t in I if name[t * 7 % n] in w[t // 2:t])",
    "constraint i < j and i // 2 == j // 2 -> 3 * x[i] <= x[j] for i in I for j in I",
    "let w = [v for v in x]  minimize sum((k + 1) * (w[:n // 2 - k] > w[n // 2:n - x[k]]) for k in 0..2)",
]


@pytest.mark.parametrize("statement", SPELLINGS)
def test_other_quadratic_spellings_are_linear_and_mean_what_they_say(statement):
    ground(parse(DATA + statement), {"n": 1500}, max_terms=300_000)
    source, rng = DATA.replace('f"k{g[i]}"', "str(g[i])") + statement, random.Random(0)
    ours, judge = lsm.compile(source, n=40), naive.Model(source, {"n": 40})
    for least in (0, 0, 1, 1):
        half = [rng.randint(least, 2) for _ in range(20)]
        values = {
            "x": dict(zip(map(str, range(40)), half + (half if least else half[:15] + half[:5]), strict=True))
        }
        result, expected = ours.check(values), judge.judge(values)
        assert result.objective == expected.objective
        assert expected.undefined or result.proximity == expected.proximity


def test_running_totals_are_not_all_spelt_out():
    model = lsm.compile("var x[0..2999]: 0..3  constraint any(6 // v == 2 for v in x)")
    assert first_stage(model.grounded).circuit.arity.sum() < 1_000_000
