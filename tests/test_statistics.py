"""The native backends behave as the theory says. Each test also shows that it would notice a wrong theory."""

import itertools

import numpy as np
import pytest

import lsm
from lsm.backends import tempering
from lsm.backends.engine.run import Limits, Run, underived
from lsm.backends.parts.common import begin

# Frustrated, so that no run stops at a bound, and with a different energy for each state.
SPINS = """
    var a, b, c: bool
    minimize 16 * (a == b) + 24 * (b == c) + 32 * (a == c) + a + 2 * b + 4 * c
"""
ENERGIES = np.array(
    [
        16 * (a == b) + 24 * (b == c) + 32 * (a == c) + a + 2 * b + 4 * c
        for a, b, c in itertools.product((0, 1), repeat=3)
    ]
)
LADDER = {"hottest": 24, "coldest": 6}
TEMPERATURES = (24, 12, 6)

# Its only solution has every variable true.
CLAUSES = """
    var x[0..5]: bool
    constraint x[i] or not x[(i + 1) % 6] for i in 0..5
    constraint x[i] or x[(i + 2) % 6] or x[(i + 3) % 6] for i in 0..5
"""


def distance(seen, temperature):
    """The total variation between the frequencies of the energies seen and Boltzmann's."""
    frequencies = (np.asarray(seen)[:, None] == ENERGIES).mean(axis=0)
    assert frequencies.sum() == pytest.approx(1)
    weights = np.exp(-ENERGIES / temperature)
    return np.abs(frequencies - weights / weights.sum()).sum() / 2


def assert_boltzmann(seen, temperature):
    assert distance(seen, temperature) < 0.015
    assert min(distance(seen, temperature * factor) for factor in (2 / 3, 3 / 2)) > 0.04


@pytest.mark.parametrize("temperature", TEMPERATURES)
def test_annealing_visits_states_with_boltzmann_frequencies(temperature):
    run = {"steps": 3_000_000, "threads": 1, "history": 100_000}
    result = lsm.compile(SPINS).solve(backend="anneal", temperature=temperature, **run)
    assert_boltzmann(result.history["objective"], temperature)


def test_each_path_of_parallel_tempering_does():
    # One move a round, so that the swaps do most of the mixing. The thread takes its paths in turn.
    run = {"steps": 1_500_000, "threads": 1, "history": 400_000}
    history = (
        lsm.compile(SPINS).solve(backend="parallel-tempering", paths=3, round=1, **LADDER, **run).history
    )
    steps, energies = np.array(history["steps"]), np.array(history["objective"])
    for rung, temperature in enumerate(TEMPERATURES):
        assert_boltzmann(energies[steps % 3 == rung], temperature)


def test_each_level_of_simulated_tempering_does_and_all_are_visited_alike():
    settings = tempering.BACKEND.configure({"levels": 3, "round": 1} | LADDER)
    worker = Run(underived(lsm.compile(SPINS).prepare()), Limits(), None).workers[0]
    begin(worker, settings)
    state, search, samples = tempering.new_tempering(worker, settings), worker.search, []
    for limit in range(25, 1_500_000, 25):
        search.limit = limit
        tempering.temper(state, search)
        samples.append((state.level, search.cost[1]))
    levels, energies = np.array(samples).T
    for level, temperature in enumerate(TEMPERATURES):
        assert np.mean(levels == level) == pytest.approx(1 / 3, abs=0.02)
        assert_boltzmann(energies[levels == level], temperature)


@pytest.mark.parametrize(
    ("backend", "options", "wrong"),
    [
        ("random-walk", {}, ("anneal", {"temperature": 1})),
        ("anneal", {"temperature": 0.5}, ("anneal", {"temperature": 1})),
        ("walksat", {"noise": 0.5}, ("walksat", {"noise": 1})),
    ],
)
def test_steps_to_a_solution_match_the_exact_hitting_time(backend, options, wrong):
    model = lsm.compile(CLAUSES)
    runs = [model.solve(backend=backend, seed=seed, steps=10**6, threads=1, **options) for seed in range(600)]
    steps = np.array([run.stats["steps"] for run in runs])

    def standard_errors_from(method, options):
        exact = model.chain(**options).behaviour(method).expected_steps
        return abs(steps.mean() - exact) / (steps.std() / np.sqrt(len(steps)))

    assert standard_errors_from(backend, options) < 3.5
    assert standard_errors_from(*wrong) > 6
