"""The linear specialist: its program against the circuit, and its solver against SciPy's."""

import itertools
import random

import numpy as np
import pytest
from scipy import optimize

import lsm
from lsm.backends import linear
from lsm.backends.engine.run import Limits, Run
from lsm.backends.linear.branching import branch_and_bound
from lsm.backends.linear.relaxation import Relaxation
from lsm.backends.linear.searcher import Searcher
from lsm.backends.linear.subproblem import extract, new_subproblem
from lsm.backends.linear.tree import new_tree
from lsm.compiler.columns import owners
from lsm.compiler.linear import linearise

CONDITIONS = [
    "{s} <= {k}",
    "{s} == {k}",
    "0.7 * ({s}) < {k} * 0.7",
    "b -> {s} >= {k}",
    "x == 0 or x >= 2",
    "x + 2 <= y or y + 1 <= x",
    "b and c -> abs(x - y) <= 1",
    "x + y + z <= 7 * b",
    "AllDifferent([x, y + 1, z])",
    "(x == 1) + (y == 2) + c <= 1",
    "max(x, y) >= 2",
    "{t} <= {k}",
]
TERMS = [
    "max(x, y, 1)",
    "min(x + 1, z)",
    "abs({s})",
    "max(0, 0.5 * ({s}))",
    "b * x",
    "(x if c else z - 1)",
    "(5 + y if y > 0 else 0)",
    "(x + z > 0)",
    "(0.5 * y + z > 1.2)",
    "(y + z + 2) // 3",
    "ceil((x + y) / 4)",
    "z ** 2",
    "(b or c or x > 2)",
]


def small_model(seed):
    rng = random.Random(seed)

    def filled(text):
        form = " + ".join(f"{rng.choice([-2, -1, 1, 3])} * {name}" for name in rng.sample("xyzbc", 3))
        return text.format(s=form, k=rng.randint(0, 4), t="{t}" in text and filled(rng.choice(TERMS)))

    cost = " + ".join(f"{rng.choice([-3, -1, 2, 4])} * {filled(term)}" for term in rng.sample(TERMS, 3))
    rules = [f"constraint {filled(condition)}" for condition in rng.sample(CONDITIONS, 2)]
    return "\n".join(["var x, y: 0..3", "var z: 0..2", "var b, c: bool", *rules, f"minimize {cost}"])


def dense(program):
    matrix = np.zeros((len(program.limit), len(program.cost)))
    matrix[owners(program.rows.start), program.rows.index] = program.rows.coef
    return matrix


def by_scipy(program, is_integer):
    rows = (dense(program), np.where(program.is_equality, program.limit, -np.inf), program.limit)
    bounds, options = (program.low, program.high), {"mip_rel_gap": 0, "presolve": False}
    return optimize.milp(
        program.cost, constraints=rows, integrality=is_integer, bounds=bounds, options=options
    )


def begun(model, seed=0):
    worker = Run(model.prepare(), Limits(steps=10**12, seed=seed), None).workers[0]
    worker.begin()
    return worker


def endless(model):
    search = begun(model).search
    search.limit, search.finished_at = 10**12, -1
    return search


def by_branching(model, program, rounds):
    """From a corner, which the elastic columns have to lead out of. None if they cannot."""
    search, part = endless(model), new_subproblem(program)
    tree, count = new_tree(part), len(program.cost)
    part.point[:], part.slack[:] = program.low, program.limit - dense(program) @ program.low
    part.picks, part.picked[:], part.penalty = count, np.arange(count), 1e6
    extract(part, search)
    part.tableau.cutoff, part.tableau.until = 1e18, search.work + 10**9
    assert branch_and_bound(tree, search, rounds)
    point = part.point + tree.found[:count]
    return point if tree.is_found and holds(program, point) else None


def holds(program, point):
    slack = program.limit - dense(program) @ point
    return (np.where(program.is_equality, -np.abs(slack), slack) > -1e-7).all()


@pytest.mark.parametrize("seed", range(40))
def test_the_program_has_the_solutions_and_the_costs_of_the_model(seed):
    model = lsm.compile(small_model(seed))
    grounded = model.grounded
    if model.prepare().infeasible or not (linearised := linearise(grounded)):
        return
    program, least, offsets = linearised.program, np.inf, []
    assert not program.is_held.any()
    for values in itertools.product(*map(range, grounded.circuit.sizes)):
        nodes = grounded.circuit.evaluate(np.array(values))
        point = linearised.to_columns(np.array(values))
        is_solution = not any(nodes.of(family.h).any() for family in grounded.constraints)
        cost = nodes.of(grounded.objectives[0].value)[0]
        least = min(least, cost) if is_solution else least
        if linearised.to_model(point, np.array(values)).tolist() != list(values):
            continue  # outside of the narrowed bounds
        assert holds(program, point) == is_solution
        if is_solution:
            offsets.append(cost - program.cost @ point)
    best = by_scipy(program, program.is_integer)
    assert best.success == (least < np.inf)
    if best.success:
        assert np.ptp(offsets) < 1e-6
        assert best.fun + offsets[0] == pytest.approx(least, abs=1e-4)


def random_program(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(2, 9), rng.integers(4, 15)
    most = rng.choice([1, 1, 4, 30], columns)
    use = rng.integers(-6, 10, (rows, columns)) * (rng.random((rows, columns)) < 0.7)
    source = """
        param Rows, Columns: set
        param use[Rows, Columns], limit[Rows], most[Columns]: int
        param cost[Columns]: float
        var x[c in Columns]: 0..most[c]
        let total[r in Rows] = sum(use[r, c] * x[c] for c in Columns)
        constraint total[r] <= limit[r] + 3 for r in Rows
        constraint total[0] == limit[0]
        minimize sum(cost[c] * x[c] for c in Columns)
    """
    limit, cost = use @ rng.integers(most + 1), rng.normal(size=columns).round(2)
    model = lsm.compile(source, use=use, limit=limit, most=most, cost=cost)
    return model, linearise(model.grounded).program


@pytest.mark.parametrize("seed", range(21))
def test_simplex_branching_and_cuts_reach_the_optimum(seed):
    model, program = random_program(seed)
    best = by_scipy(program, program.is_integer).fun
    for rounds in (0, 3):
        assert program.cost @ by_branching(model, program, rounds) == pytest.approx(best, abs=1e-3)
    program.is_integer[:] = 0
    best = by_scipy(program, program.is_integer).fun
    assert program.cost @ by_branching(model, program, 0) == pytest.approx(best, abs=1e-3)
    relaxation = Relaxation(program)
    relaxation.advance(endless(model), 1e7)
    assert program.cost @ relaxation.point == pytest.approx(best, rel=0.01, abs=0.05)


def sites(extra=""):
    rng = np.random.default_rng(1)
    source = f"""
        param Sites, Towns: set
        param rent[Sites], demand[Towns], haul[Towns, Sites]: int
        var ship[t in Towns, Sites]: 0..demand[t]
        let load[s in Sites] = sum(ship[t, s] for t in Towns)
        constraint sum(ship[t, s] for s in Sites) == demand[t] for t in Towns
        constraint load[s] <= 400 for s in Sites
        minimize sum(rent[s] for s in Sites if load[s] > 0)
            + sum(haul[t, s] * ship[t, s] for t in Towns for s in Sites)
        {extra}
    """
    data = {"rent": (500, 900, 8), "demand": (40, 90, 15), "haul": (1, 20, (15, 8))}
    return lsm.compile(source, **{name: rng.integers(*spread) for name, spread in data.items()})


def searched(model):
    worker, linearised = begun(model), linearise(model.grounded)
    searcher = Searcher(worker, linearised)
    searcher.start_afresh(1e7)
    searcher.search(4e7)
    return worker.search.best_cost.tolist()


@pytest.fixture(scope="module")
def optimum():
    program = linearise(sites().grounded).program
    return round(by_scipy(program, program.is_integer).fun)


def test_links_make_the_relaxation_pay_nearly_all_of_the_fixed_charges(optimum):
    program = linearise(sites().grounded).program
    assert by_scipy(program, 0).fun > 0.95 * optimum


def test_a_constraint_without_a_rule_on_all_variables_is_left_to_the_judge(optimum):
    assert searched(sites("constraint sum(load[s] * (load[s] + 1) for s in Sites) % 2 == 0")) == [0, optimum]


def test_variables_under_a_node_without_a_rule_are_held():
    linearised = linearise(sites("constraint ship[0, 0] * ship[0, 1] <= 300").grounded)
    held = linearised.program.is_held[: len(linearised.variable)]
    assert linearised.variable[held != 0].tolist() == [0, 1]


def test_held_variables_are_searched_by_the_general_moves(optimum):
    model = sites("var p, q: 0..5000 soft p * q == 0 penalty 1000 + p * q")
    assert searched(model) == [0, optimum]


def test_a_permutation_is_an_assignment():
    cost = np.random.default_rng(2).integers(100, size=(12, 12))
    source = """
        param cost[0..11, 0..11]: int
        var job: permutation(0..11)
        minimize sum(cost[w, job[w]] for w in 0..11)
    """
    assert searched(lsm.compile(source, cost=cost)) == [0, cost[optimize.linear_sum_assignment(cost)].sum()]


def test_the_race_uses_it_and_stays_repeatable(optimum, monkeypatch):
    starts = []
    monkeypatch.setattr(linear, "Searcher", lambda *given: starts.append(1) or Searcher(*given))
    model = sites()
    one, other = (model.solve(steps=3_000_000, threads=2) for _ in range(2))
    assert starts
    assert one.objective == [optimum]
    assert (one.values, one.stats["steps"]) == (other.values, other.stats["steps"])


def test_nodes_that_are_put_off_are_not_lost():
    rng = np.random.default_rng(3)
    use = rng.integers(1, 1000, (4, 24))
    source = """
        param use[0..3, 0..23], limit[0..3], gain[0..23]: int
        var x[0..23]: bool
        constraint sum(use[r, c] * x[c] for c in 0..23) <= limit[r] for r in 0..3
        maximize sum(gain[c] * x[c] for c in 0..23)
    """
    model = lsm.compile(source, use=use, limit=use.sum(1) // 2, gain=use.sum(0) + rng.integers(200, size=24))
    program = linearise(model.grounded).program
    assert program.cost @ by_branching(model, program, 0) == round(by_scipy(program, program.is_integer).fun)
