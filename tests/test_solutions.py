"""Several distinct solutions from one search."""

import itertools
import json
import os
import signal

import pytest

import lsm
from lsm.backends import BACKENDS

WEIGHTS, VALUES = [3, 4, 5, 6, 7, 2, 9, 4], [40, 51, 63, 77, 82, 29, 110, 45]
KNAPSACK = f"""
    let w = {WEIGHTS}  let v = {VALUES}
    var x[0..7]: bool
    constraint sum(w[i] * x[i] for i in 0..7) <= 17
    maximize sum(v[i] * x[i] for i in 0..7)
"""


def found(result):
    return [json.dumps(solution.values) for solution in result.solutions]


def test_eight_queens_yields_all_92_and_stops():
    result = lsm.load("queens").solve(solutions=1000)
    boards = {tuple(solution["row"].values()) for solution in result.solutions}
    assert len(result.solutions) == 92
    assert boards == {
        rows
        for rows in itertools.permutations(range(1, 9))
        if all(len({row + slope * column for column, row in enumerate(rows)}) == 8 for slope in (1, -1))
    }


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("backend", BACKENDS)
def test_every_backend_finds_several_and_repeats_itself(backend, threads):
    model = lsm.load("queens", n=5)
    first, second = (
        model.solve(backend=backend, solutions=4, steps=10**6, threads=threads) for _ in range(2)
    )
    assert found(first) == found(second)
    assert len(set(found(first))) == 4
    assert all(model.check(solution).feasible for solution in first.solutions)


@pytest.mark.parametrize("backend", BACKENDS)
def test_with_an_objective_they_are_the_best_in_order(backend):
    def total(amounts, chosen):
        return sum(itertools.compress(amounts, chosen))

    fitting = [x for x in itertools.product((0, 1), repeat=8) if total(WEIGHTS, x) <= 17]
    result = lsm.compile(KNAPSACK).solve(backend=backend, solutions=5, steps=200_000, threads=2)
    assert [s.objective[0] for s in result.solutions] == sorted(total(VALUES, x) for x in fitting)[:-6:-1]
    assert (result.objective, result.values) == (result.solutions[0].objective, result.solutions[0].values)
    assert result.trace[-1][2] == result.objective[0]


@pytest.mark.parametrize(
    ("source", "count"),
    [
        pytest.param("var x: bool  var unused: 1..7  constraint x", 7, id="unused"),
        pytest.param("var p: permutation(1..3)", 6, id="nothing to search"),
        pytest.param("var x[1..2]: 1..5  constraint AllDifferent(x)", 20, id="spare members"),
        pytest.param("var x[1..6]: bool  constraint sum(x) == 1", 6, id="one of many"),
        pytest.param("var x, y, z: 0..6  constraint x + y == z", 28, id="defined"),
        pytest.param("var x, y: 0..4  constraint y <= x  maximize y - 2 * x", 15, id="slack"),
        pytest.param("var x[1..4]: bool  constraint x[i] or x[i + 1] for i in 1..3", 8, id="clauses"),
        pytest.param("var x: 1..3  constraint x > 3", 0, id="none"),
        pytest.param("var x: 1..0", 0, id="empty domain"),
    ],
)
def test_solutions_differ_in_the_models_own_variables(source, count):
    result = lsm.compile(source).solve(solutions=100, steps=300_000)
    assert len(found(result)) == len(set(found(result))) == count


def test_a_target_ends_the_search_once_enough_reach_it():
    result = lsm.compile(KNAPSACK).solve(solutions=3, target=200, steps=10**12)
    assert [solution.objective[0] >= 200 for solution in result.solutions] == [True] * 3


def test_text_and_json_list_them():
    result = lsm.compile("var x: 1..9  minimize x  output twice = 2 * x").solve(solutions=2, steps=10_000)
    assert "Solution 2, objective 2:\nx = 2\ntwice = 4" in str(result)
    assert json.loads(result.to_json())["solutions"] == [
        {"objective": [x], "values": {"x": x}, "outputs": {"twice": 2 * x}} for x in (1, 2)
    ]


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_an_interrupt_keeps_those_found():
    def interrupt(progress):
        if progress.steps > 100_000:
            signal.raise_signal(signal.SIGINT)

    result = lsm.load("queens").solve(solutions=1000, time=60, on_progress=interrupt)
    assert result.interrupted
    assert result.solutions
