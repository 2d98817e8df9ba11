"""State spaces and exact chains, against values worked out on paper."""

import json
import math

import networkx
import numpy as np
import pytest

import lsm
from lsm import markov

CUBE = "var x, y, z: bool  constraint x and y and z"
# Two Booleans with energies 1, 2, 3, 0, so that state 0 is a trap.
TRAP = "let cost = [1, 2, 3, 0]  var a, b: bool  minimize cost[2 * a + b]"


def round_trip(cities):
    x, y = np.random.default_rng(cities).uniform(0, 1000, (2, cities))
    return lsm.load("tsp_points", x=x, y=y)


def test_three_booleans_make_a_cube():
    chain = lsm.compile(CUBE).chain()
    assert (len(chain), chain.graph.number_of_edges(), chain.solutions) == (8, 12, [7])
    assert networkx.is_isomorphic(chain.graph, networkx.cubical_graph())
    assert chain.state(7).values == {"x": True, "y": True, "z": True}
    assert [energy for _, energy in chain.graph.nodes("energy")] == [3, 2, 2, 1, 2, 1, 1, 0]
    assert (chain.local_minima, chain.plateaus) == ([7], [])


@pytest.mark.parametrize(
    ("method", "by_distance"),
    [("random-walk", [0, 7, 9, 10]), ("hill-climb", [0, 1, 2, 3]), ("walksat", [0, 1, 2, 3])],
)
def test_steps_to_the_corner_of_the_cube(method, by_distance):
    chain = lsm.compile(CUBE).chain()
    expected = [by_distance[int(h)] for h in chain.proximity]
    assert chain.behaviour(method).hitting_times == pytest.approx(expected)


def test_a_random_walk_on_the_cube_is_periodic():
    assert markov.period(lsm.compile(CUBE).chain().matrix("random-walk")) == 2


@pytest.mark.parametrize("n", [4, 5, 8])
def test_a_tour_has_n_times_n_minus_3_over_2_neighbours(n):
    chain = round_trip(n).chain(neighbourhood="2-opt")
    assert len(chain) == math.factorial(n - 1)
    assert {degree for _, degree in chain.graph.degree} == {n * (n - 3) // 2}


def test_annealing_is_in_balance_with_boltzmanns_distribution():
    chain = round_trip(5).chain(temperature=300)
    lengths = np.array([chain.state(state).objective[0] for state in range(len(chain))])
    boltzmann = np.exp(-lengths / 300) / np.exp(-lengths / 300).sum()
    assert chain.behaviour("anneal").stationary == pytest.approx(boltzmann)
    assert markov.stationary(chain.matrix("anneal")) == pytest.approx(boltzmann)
    assert markov.satisfies_detailed_balance(chain.matrix("anneal"), boltzmann)


def test_a_local_minimum_traps_hill_climbing():
    chain = lsm.compile(TRAP).chain(temperature=0)
    assert (chain.local_minima, chain.goals, chain.methods[-1]) == ([3, 0], [3], "anneal")
    climbing, frozen = chain.behaviour("hill-climb"), chain.behaviour("anneal")
    assert (climbing.success, climbing.expected_steps) == (pytest.approx(0.75), math.inf)
    assert climbing.stationary == pytest.approx([0.25, 0, 0, 0.75])
    assert frozen.success == pytest.approx(0.5)


@pytest.mark.parametrize("temperature", [1e-3, 1 / 720, 1e-320])
def test_annealing_too_cold_for_floating_point_still_succeeds(temperature):
    cold = lsm.compile(TRAP).chain(temperature=temperature).behaviour("anneal")
    assert (cold.stationary.tolist()[3], cold.success, cold.expected_steps) == (1, 1, math.inf)


def test_walksat_mixes_a_random_and_a_greedy_change():
    # At a = b = false only the first clause is broken, and setting a would break the second.
    chain = lsm.compile("var a, b: bool  constraint a or b  constraint not a or b").chain(noise=0.4)
    assert chain.matrix("walksat")[0] == pytest.approx([0, 0.8, 0.2, 0])


def test_plateaus_are_connected_and_ignore_rounding():
    model = lsm.compile(
        "var a, b: bool  var c: 0..2  minimize 0.1 * a + 0.2 * a - 0.3 * a + b + (c == 1) / 2"
    )
    assert model.chain().plateaus == [[0, 2, 6, 8], [1, 7], [3, 5, 9, 11], [4, 10]]


def test_the_goal_is_feasible_whatever_the_penalty():
    model = lsm.compile("var x: 0..3  constraint x <= 1  maximize x")
    assert model.chain().energy.tolist() == [0, -1, 2, 5]
    lenient = model.chain(penalty=0.5)
    assert (lenient.local_minima, lenient.goals) == ([3], [1])


@pytest.mark.parametrize(
    ("source", "states", "success"),
    [("var x: 1..1", 1, 1), ("var x: 0..2  constraint x * x == 2", 3, 0)],
)
def test_degenerate_models(source, states, success):
    chain = lsm.compile(source).chain()
    saved = json.loads(chain.to_json())
    assert len(saved["states"]) == states
    assert {method["success"] for method in saved["methods"].values()} == {success}
    assert f"states:       {states}\n" in str(chain)


def test_the_petersen_graph_has_a_landscape_but_no_matrix():
    chain = lsm.load("petersen").chain()
    assert (len(chain), len(chain.solutions), chain.methods) == (2**15, 120, [])
    with pytest.raises(lsm.Error, match="32,768 states"):
        chain.matrix("anneal")


@pytest.mark.parametrize(
    ("n", "options", "cause"),
    [
        (1000, {}, "about 1.0e3000 states"),
        (9, {"neighbourhood": "swap"}, "362,880 states"),
        (4, {"neighbourhood": "swop"}, "did you mean 'swap'"),
        (4, {"noise": 2}, "noise must be at most 1"),
        (4, {"temperature": -1}, "temperature must be at least 0"),
    ],
)
def test_refusals(n, options, cause):
    with pytest.raises(lsm.Error, match=cause):
        lsm.load("queens", n=n).chain(**options)
