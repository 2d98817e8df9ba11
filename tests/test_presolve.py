"""The space that is searched keeps an optimum, and what the compiler claims of it is true."""

import itertools
import json
import random

import naive
import numpy as np
import pytest
from random_models import random_model, reducible_model
from test_engine import walk_and_compare

from lsm.backends.engine.run import Limits, Run
from lsm.compiler.ground import ground
from lsm.compiler.lower import lower
from lsm.compiler.presolve import equalities
from lsm.dsl import parse


def states(problem, rng):
    """All that moves can reach. A variable that no move changes is left at any of its values."""
    domains, groups = problem.space.variables.columns, problem.groups
    values = np.array([rng.randint(low, high) for low, high in domains[["low", "high"]].tolist()], np.int64)
    choices = [([v], range(domains["low"][v], domains["high"][v] + 1)) for v in problem.space.free]
    for start, stop in itertools.pairwise(groups.offsets):
        members = groups.members[start:stop]
        members = members[members < len(problem.sizes) - groups.spares]
        choices.append((members, set(itertools.permutations(groups.values[start:stop], len(members)))))
    for chosen in itertools.product(*(options for _, options in choices)):
        for (variables, _), choice in zip(choices, chosen, strict=True):
            values[variables] = choice
        problem.grounded.circuit.complete(values)
        yield values


def compare_space(source, seed):
    rng, judge, grounded = random.Random(seed), naive.Model(source), ground(parse(source), {})
    problem = lower(grounded)

    def key(values):
        return json.dumps(values, sort_keys=True)

    def judged(values):
        return verdicts[key(grounded.decode(problem.translation.to_model(values)))]

    verdicts = {key(values): judge.judge(values) for values in judge.assignments()}
    solutions = {name: judge.rank(v.objective) for name, v in verdicts.items() if v.feasible}
    reached = [judge.rank(v.objective) for v in map(judged, states(problem, rng)) if v.feasible]
    assert min(reached, default=None) == min(solutions.values(), default=None)
    assert not (problem.infeasible and solutions)
    for rank in solutions.values():
        assert all(floor <= cost + 1e-6 for floor, cost in zip(problem.floors, [0, *rank], strict=True))

    for name in [*rng.sample(list(solutions), min(len(solutions), 4)), *rng.choices(list(verdicts), k=2)]:
        values = Run(problem, Limits(seed=seed), grounded.encode(json.loads(name))).workers[0].search.value
        for start, stop in itertools.pairwise(problem.groups.offsets):
            held = values[problem.groups.members[start:stop]]
            assert sorted(held) == sorted(problem.groups.values[start:stop])
        begun = judged(values)
        if name in solutions:
            assert begun.feasible
            assert judge.rank(begun.objective) <= solutions[name]


@pytest.mark.parametrize("seed", range(100))
def test_a_reducible_model_keeps_its_optimum(seed):
    compare_space(reducible_model(seed), seed)


@pytest.mark.parametrize("seed", range(30))
def test_any_model_keeps_its_optimum(seed):
    compare_space(random_model(seed), seed)


@pytest.mark.parametrize(
    ("source", "sizes"),
    [
        (
            "var x[1..2, 1..3]: bool constraint sum(x[i]) == 1 for i in 1..2 minimize x[1, 1] * x[2, 2]",
            [3, 3],
        ),
        ("var x[1..3]: bool constraint sum(x) <= 1 minimize x[1] - x[2] * 2", [4]),
        ("var x: 0..99 constraint 7 <= x constraint 2 * x < 20 minimize x % 4", [3]),
        ("var x, y, z: 0..9 constraint x == y + 2 constraint y + z == 6 minimize x * z", [7]),
        ("var p, q: bool constraint p == q minimize p - 2 * q", [2]),
        ("var x, y: 0..3 var z: 0..9 constraint z == x * y minimize (z - 5) ** 2", [4, 4]),
        ("var x, y: 0..5 var d: 0..9 constraint abs(x - 2 * y) <= d minimize d - x * y", [6, 6]),
        ("var x: 0..5 var over, under: 0..9 constraint x * x + under - over == 7 minimize over + under", [5]),
        ("var x, y: 0..5 var s: 0..9 constraint x + y <= 3 * s minimize s maximize s + x * y", [6, 6, 10]),
    ],
)
def test_what_is_left_to_search(source, sizes):
    space = lower(ground(parse(source), {})).space
    domains = space.variables.columns[space.free]
    assert (domains["high"] - domains["low"] + 1).tolist() == sizes
    compare_space(source, 0)


@pytest.mark.parametrize(
    "source",
    [
        "var x: 0..9 constraint x > 5 constraint x * x < 20",
        "var x, y, z: 0..99 constraint x == y + 1 constraint y == z + 1 constraint z == x + 1",
        "var x, y, z: 0..5 constraint x == y + 3 constraint y == z + 3",
    ],
)
def test_contradictions_are_found(source):
    assert lower(ground(parse(source), {})).infeasible


def test_a_start_outside_a_narrowed_range_leaves_a_group_whole():
    source = "var q[1..3]: 1..3 constraint AllDifferent(q) constraint q[1] >= 2"
    grounded = ground(parse(source), {})
    run = Run(lower(grounded), Limits(), grounded.encode({"q": [1, 2, 3]}))
    assert run.workers[0].search.value.tolist() == [0, 1, 2]


def test_a_long_chain_of_ties_is_one_variable():
    source = "var x[0..5000]: 0..9999 constraint x[t] == x[t - 1] + t % 2 for t in 1..5000 minimize x[7]"
    problem = lower(ground(parse(source), {}))
    assert problem.sizes[problem.space.free].tolist() == [7500]


def test_a_long_chain_of_definitions_is_cut(monkeypatch):
    monkeypatch.setattr(equalities, "_LONGEST_CHAIN", 20)
    source = """var make[1..100]: 0..3 var stock[0..100]: 0..30
    constraint stock[t] == stock[t - 1] + make[t] - t % 3 for t in 1..100 minimize sum(stock)"""
    assert len(walk_and_compare(source, actions=10).space.free) == 101 + 100 // 21
