import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsm.markov as markov
from lsm.dsl.errors import DataError

WEATHER = [[0.8, 0.2], [0.5, 0.5]]
FOUR_STATES = [[0.85, 0.15, 0, 0], [0, 0, 0.6, 0.4], [0.65, 0.35, 0, 0], [0, 0, 0.7, 0.3]]
PROPOSAL = [[0.4, 0.2, 0.4], [0.25, 0.5, 0.25], [0.8, 0.2, 0]]
RUIN = [[1, 0, 0, 0], [0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [0, 0, 0, 1]]
UNIFORM = np.full(3, 1 / 3)


def rotation(n):
    return np.roll(np.eye(n), 1, axis=1)


def walk_on_a_line(n, up):
    chain = up * np.eye(n, k=1) + (1 - up) * np.eye(n, k=-1)
    return chain + np.diag(1 - chain.sum(axis=1))


def random_chain(seed, n, density):
    rng = np.random.default_rng(seed)
    weights = rng.random((n, n)) * (rng.random((n, n)) < density)
    weights[np.arange(n), rng.integers(n, size=n)] += 0.5
    return weights / weights.sum(axis=1, keepdims=True)


def test_t_step_matrices():
    assert_allclose(markov.t_step(WEATHER, 0), np.eye(2))
    assert_allclose(markov.t_step(WEATHER, 2), [[0.74, 0.26], [0.65, 0.35]])
    assert_allclose(markov.t_step(WEATHER, 4), [[0.7166, 0.2834], [0.7085, 0.2915]])
    assert_allclose(markov.distribution(WEATHER, [0, 1], 2), [0.65, 0.35])


def test_path_probability():
    assert markov.path_probability(WEATHER, [0.3, 0.7], [1, 0, 0, 1]) == pytest.approx(0.7 * 0.5 * 0.8 * 0.2)
    assert markov.path_probability(WEATHER, [0.3, 0.7], [0]) == 0.3


@pytest.mark.parametrize(
    ("chain", "pi"),
    [
        (WEATHER, np.array([5, 2]) / 7),
        (FOUR_STATES, np.array([91, 21, 21, 12]) / 145),
        (rotation(3), UNIFORM),
        ([[1]], np.ones(1)),
    ],
)
def test_stationary_distribution_and_return_times(chain, pi):
    assert_allclose(markov.stationary(chain), pi)
    assert_allclose(markov.return_times(chain), 1 / pi)
    assert markov.satisfies_master_equation(chain, pi)


def test_transient_states_have_no_share_and_may_never_return():
    assert_allclose(markov.stationary([[0.5, 0.5, 0], [0, 0, 1], [0, 1, 0]]), [0, 0.5, 0.5])
    assert_allclose(markov.return_times(RUIN), [1, np.inf, np.inf, 1])


def test_detailed_balance_is_stronger_than_the_master_equation():
    assert markov.satisfies_detailed_balance(WEATHER, [5 / 7, 2 / 7])
    assert not markov.satisfies_detailed_balance(FOUR_STATES, markov.stationary(FOUR_STATES))
    assert not markov.satisfies_master_equation(WEATHER, [0.5, 0.5])


@pytest.mark.parametrize(
    ("chain", "targets", "times"),
    [
        (WEATHER, 1, [5, 0]),
        (WEATHER, [0, 1], [0, 0]),
        (RUIN, {0, 3}, [0, 2, 2, 0]),
        (RUIN, [3], [np.inf, np.inf, np.inf, 0]),
        # What lies beyond the target does not matter.
        ([[0.5, 0.5, 0], [0, 0, 1], [0, 0, 1]], [1], [2, 0, np.inf]),
    ],
)
def test_hitting_times(chain, targets, times):
    assert_allclose(markov.hitting_times(chain, targets), times)


@pytest.mark.parametrize(
    ("chain", "irreducible", "period"),
    [
        (WEATHER, True, 1),
        (rotation(4), True, 4),
        ([[0, 1, 0], [0.5, 0, 0.5], [1, 0, 0]], True, 1),
        (RUIN, False, 1),
        (np.eye(5)[[1, 0, 3, 4, 2]], False, 6),
    ],
)
def test_irreducibility_and_period(chain, irreducible, period):
    assert markov.is_irreducible(chain) is irreducible
    assert markov.period(chain) == period
    assert markov.is_aperiodic(chain) is (period == 1)


@pytest.mark.parametrize("seed", range(40))
def test_structure_agrees_with_networkx(seed):
    chain = random_chain(seed, n=7, density=seed % 4 / 10)
    graph = markov.transition_graph(chain)
    assert_allclose(nx.to_numpy_array(graph), chain)
    assert markov.is_irreducible(chain) == nx.is_strongly_connected(graph)
    closed = list(nx.attracting_components(graph))
    assert set(np.flatnonzero(np.isfinite(markov.return_times(chain)))) == set().union(*closed)
    assert markov.is_aperiodic(chain) == all(nx.is_aperiodic(graph.subgraph(c)) for c in closed)


def test_a_dense_chain_meets_the_defining_equations():
    chain = random_chain(0, n=300, density=0.5)
    pi, times = markov.stationary(chain), markov.hitting_times(chain, [7])
    assert_allclose(pi @ chain, pi)
    assert_allclose(np.delete(1 + chain @ times, 7), np.delete(times, 7))
    assert 1 + chain[7] @ times == pytest.approx(1 / pi[7])


def test_a_long_chain_whose_shares_span_more_than_floats_do():
    assert_allclose(markov.stationary(walk_on_a_line(1200, up=1 / 3))[:3], [1 / 2, 1 / 4, 1 / 8])
    assert_allclose(markov.stationary(walk_on_a_line(200, up=0.999))[-1], 1 - 1 / 999)


def test_hastings_metropolis():
    assert_allclose(markov.acceptance(PROPOSAL, UNIFORM), [[1, 1, 1], [0.8, 1, 0.8], [0.5, 1, 1]])
    corrected = markov.metropolis(PROPOSAL, UNIFORM)
    assert_allclose(corrected, [[0.4, 0.2, 0.4], [0.2, 0.6, 0.2], [0.4, 0.2, 0.4]])
    assert markov.satisfies_detailed_balance(corrected, UNIFORM)


@pytest.mark.parametrize("temperature", [5, 1, 0.02])
def test_annealing_at_a_fixed_temperature_is_boltzmann(temperature):
    boltzmann = np.exp(-np.array([0, 0.1, 3, 2, 0.05, 0]) / temperature)
    annealing = markov.metropolis(walk_on_a_line(6, up=0.5), boltzmann)
    assert_allclose(markov.stationary(annealing), boltzmann / boltzmann.sum(), rtol=1e-12)


def test_the_sampler_is_seeded_and_visits_states_in_proportion():
    chain = markov.metropolis(PROPOSAL, [1, 2, 7])
    path = markov.sample(chain, 20_000, start=2, seed=1)
    assert (len(path), path[0]) == (20_001, 2)
    assert_allclose(np.bincount(path) / len(path), [0.1, 0.2, 0.7], atol=0.02)
    assert list(markov.sample(chain, 50, start=2, seed=1)) == list(path[:51])
    assert list(markov.sample(chain, 50, start=2, seed=2)) != list(path[:51])
    assert list(markov.sample(rotation(3), 4)) == [0, 1, 2, 0, 1]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (markov.stationary, [[[0.5, 0.5], [0.5, 0.4]]], "row 1 sums to 0.9"),
        (markov.stationary, [[[1.5, -0.5], [0, 1]]], r"P\[0\]\[1\] is -0.5"),
        (markov.stationary, [[[np.nan]]], "finite"),
        (markov.stationary, [[[0.5, 0.5]]], "square"),
        (markov.stationary, [[]], "square"),
        (markov.stationary, [[[1], [0, 1]]], "rectangular"),
        (markov.stationary, [RUIN], "not unique.*states 0 and 3"),
        (markov.t_step, [WEATHER, -1], "t must be a whole number"),
        (markov.distribution, [WEATHER, [0.5, 0.6], 1], "initial.*sums to 1.1"),
        (markov.path_probability, [WEATHER, [1, 0], [0, -1]], "state -1"),
        (markov.hitting_times, [WEATHER, []], "one or more"),
        (markov.hitting_times, [WEATHER, [True, False]], "state numbers"),
        (markov.hitting_times, [walk_on_a_line(200, up=0.001), 199], "floating point"),
        (markov.acceptance, [WEATHER, UNIFORM], "each of 2 states"),
        (markov.acceptance, [WEATHER, [0, 0]], "all zero"),
        (markov.sample, [WEATHER, 5, 2], "start names state 2"),
    ],
)
def test_bad_input_is_explained(function, arguments, message):
    with pytest.raises(DataError, match=message):
        function(*arguments)
