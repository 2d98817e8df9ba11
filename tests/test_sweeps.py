"""Sweeps price and commit by shortcuts, which must leave what a reset would."""

import numpy as np
import pytest
from test_engine import close, from_scratch, relative_scores

import lsm
from lsm.backends import moves, sweeps
from lsm.backends.engine.run import Limits, Run
from lsm.backends.parts.metropolis import metropolis, new_walk
from lsm.backends.parts.repertoire import repertoire

DATA = "param w[0..11, 0..11], d[0..11, 0..11]: int\n"
PAIRS = "for i in 0..11 for j in 0..11 if i != j"
MODELS = {
    "spins": f"var x[0..11]: bool minimize sum(w[i, j] * x[i] * x[j] {PAIRS})",
    "spins of floats": f"var x[0..11]: bool maximize sum(0.1 * w[i, j] * (x[i] != x[j]) {PAIRS})",
    "changes": (
        f"var x[0..11]: 0..3 constraint x[i] != x[j] {PAIRS} and w[i, j] > 6"
        " minimize sum(d[i, x[i]] for i in 0..11)"
    ),
    "reversals": "var t: permutation(0..11) minimize sum(d[a, b] * d[b, a] for (a, b) in cycle(t))",
    "reversals of a path with a rule": (
        "var t: permutation(0..11) constraint position(t, 3) < position(t, 5)"
        " minimize sum(d[a, b] * d[b, a] for (a, b) in pairwise(t))"
    ),
    "swaps": f"var x[0..11]: 0..11 constraint AllDifferent(x) minimize sum(w[i, j] * d[x[i], x[j]] {PAIRS})",
    "swaps of a symmetric table": (
        f"var x: permutation(0..11) minimize sum(w[i, j] * (d[x[i], x[j]] * d[x[j], x[i]]) {PAIRS})"
    ),
    "swaps with spare values and a rule": (
        "var x[0..8]: 0..11 constraint AllDifferent(x) constraint x[0] + x[1] + x[2] <= 12"
        " minimize sum(w[i, j] * d[x[i], x[j]] for i in 0..8 for j in 0..8)"
    ),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", MODELS)
def test_a_sweep_keeps_every_figure(name, seed):
    w, d = np.random.default_rng(seed).integers(-9, 10, (2, 12, 12))
    problem = lsm.compile(DATA + MODELS[name], w=w, d=d).prepare()
    worker, twin = Run(problem, Limits(threads=2, seed=seed), None).workers
    worker.begin()
    twin.begin()
    search, kind = (
        worker.search,
        next(kind for kind in moves.available(worker) if sweeps.in_place_of(kind, worker)),
    )
    assert sweeps.in_place_of(kind, worker).propose.function.__module__.endswith(name.split()[0])
    walk = new_walk(repertoire(worker, [kind], focus=False, sweep=True))
    for walk.temperature in (100.0, 10.0, 1.0):
        metropolis(walk, search, 300)
        twin.load(search.value)
        assert close(search.cost, twin.search.cost)
        assert close(relative_scores(problem, search), relative_scores(problem, twin.search))
        assert close(
            search.best_cost, from_scratch(problem.grounded, problem.translation.to_model(search.best))
        )
    assert walk.uphill > 0

    if name.startswith("reversals"):
        return  # it looks only at near members
    # Left cold, it misses no move that lowers the energy.
    walk.temperature, plain = 0.0, new_walk(repertoire(worker, [kind], focus=False))
    metropolis(walk, search, 20_000)
    before = search.weighted + search.cost[1]
    metropolis(plain, search, 500)
    assert close(search.weighted + search.cost[1], before)
