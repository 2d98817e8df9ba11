"""The space that is searched keeps an optimum, and what the compiler claims of it is true."""

import pytest
from census import Census
from random_models import random_model, reducible_model
from test_engine import walk_and_compare

import lsm
from lsm.backends.engine.run import Limits, Run
from lsm.compiler.ground import ground
from lsm.compiler.lower import lower
from lsm.compiler.presolve import equalities
from lsm.dsl import parse


def compare_space(source, seed):
    Census(source, seed).holds_space()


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


def test_an_equality_is_not_given_up_for_one_slack_of_two():
    source = """var a, b, c, d: bool  constraint a + b + c + d == 2  constraint c * d <= 2 * d - 1
    minimize -7 * a + 4 * b - 3 * c + d"""
    assert lsm.compile(source).solve().objective == [-6]


def test_a_truth_made_of_vast_numbers_is_no_literal():
    source = """let big = 2 ** 61 - 1  var x: big..big + 1  var y: 0..2
    constraint x == big + 1  constraint (big + y) // 2 >= big // 2 + (x - big)  minimize y"""
    compare_space(source, 0)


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
