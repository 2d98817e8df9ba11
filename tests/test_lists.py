"""List variables: what the search makes of them, against the naive judge."""

import pytest
from naive import Model
from test_brute_force import compare_backends, compare_checks, compare_optimum, near
from test_engine import walk_and_compare

import lsm
from lsm.backends.engine.run import Limits, Run
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.routes import Routes

DATA = """
let d[a in 0..4, b in 0..4] = (3 * a + 7 * b * b + a * b) % 11
let w[c in 0..4] = c * c % 5 + 1
var x[0..4]: 0..1
"""
DECLARATIONS = {
    "partition": "var r[1..2]: list(1..3)\nconstraint Partition(r)",
    "disjoint": "var r[1..2]: list({3, 1, 4})\nconstraint Disjoint(r[k] for k in 1..2)",
    "free": "var r[1..2]: list({1, 3})",
    "unlike": "var r[k in 1..2]: list(k..k + 2)\nconstraint Partition(r)",
    "ragged": "var r[k in 1..2]: list(2..2 * k - 1)",
    "chained": "var r[1..2]: permutation(1..3)\nconstraint x[a] <= x[b] for (a, b) in pairwise(r[1])",
}
NUMBERS = [
    "sum(d[a, b] for k in 1..2 for (a, b) in pairwise([0] + r[k] + [0]))",
    "sum(k * d[a, b] / 3 + 1 for k in 1..2 for (a, b) in cycle([0, 4] + r[k]))",
    "sum(w[b] - 3 for l in r for (a, b) in cycle(l))",
    "sum(w[a] for (a, b) in pairwise(r[1] + [x[0]]) if a != b)",
    "sum(w[c] * x[c] for k in 1..2 for c in r[k])",
    "sum(d[a, b] * x[b] for l in r for (a, b) in pairwise(l))",
    "sum(d[a, b] for a in r[1] for b in r[2])",
    "sum(d[r[k][i], r[k][i + 1]] for k in 1..2 for i in 0..len(r[k]) - 2)",
    "sum(d[r[2][i - 1], r[2][i]] * i for i in 1..len(r[2]) - 1)",
    "sum(d[p[i], p[i + 1]] for p in [[0] + l + [4] for l in r] for i in 0..len(p) - 2)",
    "sum(w[p[i]] for p in [[0] + r[2] + [4]] for i in 0..len(p) - 1)",
    "sum(d[0, l[0]] + d[l[len(l) - 1], 0] for l in r if len(l) > 0)",
    "sum(6 // (c - 3) for c in r[2])",
    "sum(position(r[k], c) * c for k in 1..2 for c in 0..4 if c in r[k])",
    "max([0] + [w[c] + x[c] for c in r[1]]) - min(r[2] + [9])",
    "max(sum(w[c] for c in l) for l in r)",
    "len(set(w[c] for l in r for c in l)) + len([c for c in r[2] if c > 1]) + len(pairwise(r[1]))",
    "(r[1] + r[2] + [0, 0])[1] + sum(r[1 + x[1]]) + (x[2] + 2 in r[2])",
    "(r[1] < r[2]) + 2 * (r[1] == [3, 1]) + 4 * ((1, 3) in pairwise(r[1]))",
    "any(c > 2 for c in r[1]) + 2 * all(3 // (c - 1) > 0 for c in r[2])",
    "AllDifferent(w[c] for c in r[2]) + 2 * NoOverlap((c, 2) for c in r[1])",
    "Partition(r) + 2 * Disjoint([r[1], [3], r[2]]) + 4 * Partition([r[2]])",
    "r[2][1] + position(r[1], 3)",
]
CONSTRAINTS = [
    "constraint x[a] + d[a, b] <= 5 + x[b] for k in 1..2 for (a, b) in pairwise([0] + r[k])",
    "soft x[a] == x[b] penalty w[a] for l in r for (a, b) in cycle(l)",
    "constraint w[c] != k + 1 for k in 1..2 for c in r[k]\nsoft len(l) == 1 for l in r",
    "constraint sum(c in l for l in r) == 1 for c in 1..3\nminimize len(r[1])",
    "soft r[2][i] < r[2][i + 1] for i in 0..len(r[2]) - 2",
]
BODIES = [f"minimize {number}\noutput same = {number}" for number in NUMBERS] + CONSTRAINTS
KINDS = list(DECLARATIONS)


def model_of(kind, body):
    return f"{DATA}{DECLARATIONS[kind]}\n{body}"


def compare_states(source, states=12):
    model, judge = lsm.compile(source), Model(source)
    problem = model.prepare()
    worker = Run(problem, Limits(), None).workers[0]
    worker.begin()
    for _ in range(states):
        worker.load(worker.random_values())
        cost = worker.search.cost
        values = problem.grounded.decode(problem.translation.to_model(worker.search.value))
        verdict = judge.judge(values)
        if cost[0] == 0:
            assert verdict.feasible, values
            assert cost[1:].tolist() == near(verdict.objective), values
        else:
            assert not verdict.feasible, values


@pytest.mark.parametrize("body", range(len(BODIES)))
def test_any_expression(body):
    for kind in (KINDS[body % 2], KINDS[2 + body % 4]):
        source = model_of(kind, BODIES[body])
        compare_checks(source, body)
        compare_states(source)
        walk_and_compare(source, seed=body, actions=25)


@pytest.mark.parametrize("kind", KINDS)
def test_every_backend(kind):
    source = model_of(kind, BODIES[0] + "\n" + CONSTRAINTS[1]).replace("x[0..4]: 0..1", "x[0..4]: 1..1")
    compare_backends(source, 0)
    compare_optimum(source, 0)


@pytest.mark.parametrize("number", [NUMBERS[at] for at in (0, 1, 2, 7, 9, 10, 11, 15)])
def test_sums_of_data_need_no_term_for_each_member(number):
    deals = lsm.compile(model_of("partition", f"minimize {number}")).prepare().grounded.circuit.deals
    assert deals.facts.keys() <= {Fact.LENGTH, Fact.FIRST, Fact.LAST}


def test_overlapping_lists_are_judged_as_given_and_mended_as_a_start():
    model = lsm.compile("var r[1..2]: list(1..4)\nconstraint once: Partition(r)")
    given = {"r": {"1": [2, 1], "2": [1, 2, 3]}}
    verdict = model.check(given)
    assert (verdict.proximity, verdict.values) == (3, given)
    assert sorted(c for route in model.solve(start=given)["r"].values() for c in route) == [1, 2, 3, 4]


def test_lists_of_two_arrays_share_a_set_of_names():
    source = """
        var van: list({"a", "b"})
        var truck: list({"b", "c"})
        constraint Partition([van, truck])
        minimize len(van) + position(truck, "c")
    """
    result = lsm.compile(source).solve()
    assert (result.status, result["van"], result["truck"]) == ("optimal", ["a"], ["c", "b"])


def test_solutions_differ_in_their_lists():
    result = lsm.compile("var r: list(1..3)\nconstraint len(r) <= 1").solve(solutions=10)
    assert sorted(solution["r"] for solution in result.solutions) == [[], [1], [2], [3]]


@pytest.mark.parametrize(
    ("values", "message"), [([1, 1], "repeats 1"), ([7], "not in its set"), (3, "must be a list")]
)
def test_a_bad_list_is_refused(values, message):
    with pytest.raises(lsm.DataError, match=message):
        lsm.compile("var r: list(1..3)").check({"r": values})


def test_partition_needs_to_know_its_set():
    with pytest.raises(lsm.ModelError, match="Partition takes variables of type list"):
        lsm.compile("var x: 1..2\nconstraint Partition([[x], [2]])")


@pytest.mark.parametrize(
    ("rule", "deals"),
    [
        ("sum(c in l for l in r) == 1 for c in 1..2", 1),
        ("2 * len([k for k in 1..3 if c in r[k]]) < 4 for c in 1..2", 1),
        ("c not in r[1] or c not in r[3] for c in 1..2", 2),
        ("sum(c in l for l in r) == 2 for c in 1..2", 3),
        ("sum(c in l for l in r) >= 1 for c in 1..2", 3),
        ("sum(1 in l for l in r) == 1", 3),
    ],
)
def test_lists_that_counts_keep_apart_are_linked(rule, deals):
    source = f"var r[1..3]: list(1..2)\nconstraint {rule}\nmaximize len(r[1]) + 2 * len(r[2]) + sum(r[3])"
    assert len(lsm.compile(source).grounded.circuit.deals.lists) == deals
    compare_checks(source, 0)
    compare_optimum(source, 0)


def test_precedences_by_index_along_a_permutation_are_lags():
    source = """
        var order: permutation(1..4)
        var start[1..4]: 0..99
        constraint start[order[i]] + order[i] <= start[order[i + 1]] for i in 0..2
        minimize sum(abs(order[i] - order[i - 1]) for i in 1..3)
    """
    problem = lsm.compile(source).prepare()
    assert not problem.structures[problem.found(Routes)].plans
    compare_states(source)
    compare_checks(source, 0)
