"""Deduction proves things, so it is held to enumeration, by NumPy and by the naive judge."""

import math
import random

import naive
import numpy as np
import pytest
from test_brute_force import TINY, as_json, assert_truthful

import lsm
from lsm.backends import BACKENDS, auto
from lsm.backends.deduction.deducer import Deducer
from lsm.backends.options import Backend
from lsm.compiler.deduction import encode
from lsm.compiler.deduction.formula import Unfit

COUNT, LOW, HIGH = 6, -2, 4
GRID = np.indices(COUNT * [HIGH - LOW + 1], np.int32).reshape(COUNT, -1) + LOW


def deduce_alone(worker, settings):
    worker.begin()
    try:
        deducer = Deducer(worker, encode(worker.problem.outline, math.inf))
    except Unfit:
        return
    while worker.running and not worker.problem.infeasible:
        deducer.search(worker.search.best_cost.tolist(), worker.search.best.copy(), 200_000)
        worker.search.steps += 100
        assert not deducer._incumbent.is_known or worker.search.best_cost[0] == 0


@pytest.fixture
def deduce(monkeypatch):
    monkeypatch.setitem(BACKENDS, "deduce", Backend("deduce", "", auto.Settings, deduce_alone))
    return lambda source, steps=10**6: lsm.compile(source).solve(backend="deduce", steps=steps, threads=1)


def number(rng, depth):
    """An expression, and its value under every assignment."""
    if depth == 0:
        index = rng.randrange(COUNT)
        return f"x[{index}]", GRID[index]
    (a, u), (b, v), (c, w) = (number(rng, rng.randrange(depth)) for _ in range(3))
    k, table = rng.choice([-3, 2, 3, 7]), [rng.randrange(-9, 9) for _ in range(49)]
    (t, truth), (i, index), (j, other) = condition(rng, depth - 1), number(rng, 0), number(rng, 0)
    return rng.choice(
        [
            lambda: (f"({a} + {k} * {b} - {c})", u + k * v - w),
            lambda: (f"({a} - {b})", u - v),
            lambda: (f"({i} * {b})", index * v),
            lambda: (f"({a} // {k})", u // k),
            lambda: (f"({a} % {k})", u % k),
            lambda: (f"({a} // (2 * {i} + 1))", u // (2 * index + 1)),
            lambda: (f"({a} % (2 * {i} + 1))", u % (2 * index + 1)),
            lambda: (f"({i} ** 3)", index**3),
            lambda: (f"abs({a} - {b})", abs(u - v)),
            lambda: (f"max({a}, {b}, {c})", np.maximum.reduce([u, v, w])),
            lambda: (f"min({a}, {k})", np.minimum(u, k)),
            lambda: (f"({a} if {t} else {b})", np.where(truth, u, v)),
            lambda: (f"({k} * {t})", k * truth),
            lambda: (f"{table}[7 * {i} + {j} + 16]", np.take(table, 7 * index + other + 16)),
            lambda: (f"[{a}, {b}, {c}][{i} % 3]", np.choose(index % 3, [u, v, w])),
            lambda: (f"len(set([{a}, {b}, {c}]))", 1 + (v != u) + 1 * ((w != u) & (w != v))),
        ]
    )()


def condition(rng, depth):
    (a, u), (b, v), (c, w) = (number(rng, depth) for _ in range(3))
    return rng.choice(
        [
            lambda: (f"({a} <= {b})", u <= v),
            lambda: (f"({a} == {b})", u == v),
            lambda: (f"({a} != {b})", u != v),
            lambda: (f"({a} < {b} or {c} == 1)", (u < v) | (w == 1)),
            lambda: (f"({a} != 2 and {b} >= {c})", (u != 2) & (v >= w)),
            lambda: (f"AllDifferent([{a}, {b}, {c}])", (u != v) & (v != w) & (u != w)),
        ]
    )()


def resource(rng):
    tasks = [(rng.randrange(COUNT), rng.randint(1, 3), rng.randrange(COUNT)) for _ in range(4)]
    loads = (
        sum(
            (GRID[start] <= time) * (time < GRID[start] + span) * (GRID[use] % 3)
            for start, span, use in tasks
        )
        for time in range(LOW, HIGH + 3)
    )
    spelt = ", ".join(f"(x[{start}], {span}, x[{use}] % 3)" for start, span, use in tasks)
    return f"Cumulative([{spelt}], 3)", np.all([load <= 3 for load in loads], axis=0)


def puzzle(seed):
    """A model and its optimum, or None if it has no solution."""
    rng = random.Random(seed)
    constraints = [condition(rng, rng.randint(1, 2)) for _ in range(rng.randint(2, 6))]
    constraints += [resource(rng)] * (seed % 4 == 0)
    if seed % 3 == 0:
        ordered = np.sort(GRID[:4], axis=0)
        constraints.append(("AllDifferent(x[0:4])", (ordered[1:] != ordered[:-1]).all(axis=0)))
    objectives = [number(rng, 2) for _ in range(1 + seed % 2)]
    lines = [f"var x[0..{COUNT - 1}]: {LOW}..{HIGH}"]
    lines += [f"constraint {text}" for text, _ in constraints] + [
        f"minimize {text}" for text, _ in objectives
    ]
    holds = np.all([values for _, values in constraints], axis=0)
    costs = zip(*(values[holds].tolist() for _, values in objectives), strict=True)
    return "\n".join(lines), min(map(list, costs), default=None)


@pytest.mark.parametrize("seed", range(30))
def test_it_proves_what_enumeration_finds(deduce, seed):
    source, optimum = puzzle(seed)
    result = deduce(source)
    assert result.status == ("infeasible" if optimum is None else "optimal"), source
    assert optimum is None or result.objective == optimum, source


@pytest.mark.parametrize("kind", ["random", "reducible", "tiny_schedule", "plan"])
@pytest.mark.parametrize("seed", range(5))
def test_it_claims_nothing_false_of_any_model(deduce, kind, seed):
    judge = naive.Model(source := TINY[kind](seed))
    assert_truthful(as_json(deduce(source, 3000)), judge, judge.optimum())


def golomb(marks, longest):
    return f"""
        var at[1..{marks}]: 0..{longest}
        constraint at[1] == 0
        constraint at[i] < at[i + 1] for i in 1..{marks - 1}
        constraint AllDifferent(at[j] - at[i] for i in 1..{marks} for j in i + 1..{marks})
        minimize at[{marks}]"""


@pytest.mark.parametrize("longest", [64, 10**9])
def test_a_long_proof_survives_forgetting_on_narrow_and_wide_ranges(deduce, longest):
    result = deduce(golomb(8 if longest == 64 else 7, longest), 10**6)
    assert (result.status, result.objective) == ("optimal", [34 if longest == 64 else 25])


def test_bounds_that_creep_along_a_wide_range_prove_nothing_false(deduce):
    source = "var x, y: 0..10**10 constraint 1000001 * x <= 1000000 * y constraint y <= x + 1 maximize x"
    result = deduce(source, 3000)
    assert result.status != "infeasible"
    assert result.status != "optimal" or result.objective == [10**6]


def test_floats_are_searched_but_prove_nothing(deduce):
    source = """
        var x[0..2]: 0..9
        constraint 0.1 * x[0] + 0.2 * x[1] + 0.7 * x[2] == 2.3
        minimize sum(sqrt(v + 1) for v in x)"""
    result = deduce(source, 3000)
    assert (result.status, result.objective) == (
        "feasible",
        [pytest.approx(naive.Model(source).optimum()[0])],
    )


def test_a_formula_past_the_budget_is_refused():
    with pytest.raises(Unfit):
        encode(lsm.compile(golomb(8, 64)).prepare().outline, 1000)


@pytest.mark.parametrize("threads", [1, 2])
def test_the_default_search_ends_with_a_proof_and_repeats_itself(threads):
    model = lsm.compile(golomb(7, 49))
    one, other = (model.solve(steps=3_000_000, threads=threads) for _ in range(2))
    assert (one.status, one.objective) == ("optimal", [25])
    assert (one["at"], one.stats["steps"]) == (other["at"], other.stats["steps"])


@pytest.mark.parametrize("objective", ["", "minimize sqrt(sum(side))", "minimize round(sqrt(sum(side)))"])
def test_the_default_search_refutes_whatever_the_objective(objective):
    """Any two colours on 1..35 leave four evenly spaced numbers alike, as van der Waerden's number says."""
    source = f"""
        var side[1..35]: bool
        constraint 0 < sum(side[a + k * d] for k in 0..3) < 4 for a in 1..35 for d in 1..11 if a + 3 * d <= 35
        {objective}"""
    assert lsm.compile(source).solve(steps=3_000_000, threads=1).status == "infeasible"


def test_a_cost_that_leaves_an_objective_out_proves_no_optimum(deduce):
    assert (
        deduce("var x[1..3]: 0..9 constraint sum(x) >= 5 maximize sqrt(sum(x)) - x[1]", 500).status
        == "feasible"
    )


@pytest.mark.parametrize("objective", ["2**60 - x - y", "abs(2**59 * (big - 2**62) + 1) - x - y"])
def test_no_optimum_is_claimed_among_costs_that_doubles_confuse(deduce, objective):
    source = f"var x, y: 0..3 var big: 2**62 + 1..2**62 + 1 constraint x + 2 * y <= 5 minimize {objective}"
    assert deduce(source, 500).status == "feasible"
