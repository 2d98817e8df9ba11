"""WalkSAT's own loops keep the same figures as a count from scratch."""

import numpy as np
import pytest

import lsm
from lsm.backends import flips
from lsm.backends.engine.run import Limits, Run
from lsm.backends.flips import cached, scanned


def random_problem(seed, variables, count, lengths):
    rng = np.random.default_rng(seed)
    # A few variables are in very many clauses, so that their rows run over.
    odds = np.where(np.arange(variables) < 3, 8.0, 1.0)
    clauses = [
        (rng.choice(variables, length, replace=False, p=odds / odds.sum()) + 1) * rng.choice([-1, 1], length)
        for length in rng.choice(lengths, count)
    ]
    return lsm.load("sat", n=variables, clauses=[clause.tolist() for clause in clauses]).prepare()


def true_literals(state, values):
    """For each clause, the variables that make it true."""
    clauses = np.split(state.literal, state.start[1:-1])
    return [[code >> 2 for code in clause if values[code >> 2] == code >> 1 & 1] for clause in clauses]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("loop", "lengths", "count", "probsat"),
    [(scanned, [3], 260, True), (cached, [2, 3, 4, 7], 700, True), (cached, [3], 260, False)],
)
def test_counts_after_a_walk(monkeypatch, loop, lengths, count, probsat, seed):
    problem, states, walk = random_problem(seed, 50, count, lengths), [], loop.walk
    monkeypatch.setattr(loop, "walk", lambda state, search: (states.append(state), walk(state, search)))
    (worker,) = Run(problem, Limits(steps=200 + 700 * seed, seed=seed), None).workers
    flips.run(worker, 0.5, probsat)

    (state,) = states
    makers = true_literals(state.flips, worker.search.value)
    false = [clause for clause, variables in enumerate(makers) if not variables]
    assert sorted(state.flips.false[: state.flips.falses]) == false
    assert state.flips.false[state.flips.listed_at[false]].tolist() == false
    assert worker.search.best_cost[0] == sum(
        not found for found in true_literals(state.flips, worker.search.best)
    )
    if loop is scanned:
        assert state.count[: len(makers)].tolist() == [len(variables) for variables in makers]
    else:
        alone = [variables[0] for variables in makers if len(variables) == 1]
        assert state.breaks.tolist() == np.bincount(alone, minlength=len(state.breaks)).tolist()


def test_both_widths_of_tally_take_the_same_walk(monkeypatch):
    problem, ends = random_problem(0, 50, 700, [2, 3, 4, 7]), []
    for _ in range(2):
        (worker,) = Run(problem, Limits(steps=3000), None).workers
        flips.run(worker, 0.5, True)
        ends.append(worker.search.value.tolist())
        monkeypatch.setattr(cached, "_NARROW", 0)
    assert ends[0] == ends[1]
