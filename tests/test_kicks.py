"""Iterated local search over fixed charges."""

import itertools

import numpy as np
import pytest

import lsm
from lsm.backends.portfolio.arms import arms_for

SITES = """
param rent[0..7], haul[0..39, 0..7]: int
var site[0..39]: 0..7
var open[0..7]: bool
constraint site[c] == s -> open[s] for c in 0..39 for s in 0..7
minimize sum(rent[s] * open[s] for s in 0..7) + sum(haul[c, site[c]] for c in 0..39)
"""


@pytest.mark.parametrize("seed", range(4))
def test_kicks_alone_open_the_best_sites(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    rent, haul = rng.integers(100, 400, 8), rng.integers(1, 100, (40, 8))
    subsets = (list(sites) for count in range(1, 9) for sites in itertools.combinations(range(8), count))
    least = min(rent[sites].sum() + haul[:, sites].min(axis=1).sum() for sites in subsets)

    monkeypatch.setattr(
        "lsm.backends.portfolio.arms_for", lambda p: [arm for arm in arms_for(p) if arm.name == "kicks"]
    )
    monkeypatch.setattr("lsm.backends.portfolio.Deduction.take_turn", lambda *_: None)
    result = lsm.compile(SITES, rent=rent, haul=haul).solve(steps=400_000, threads=1, seed=seed)
    assert (result.objective, result.stats["steps"]) == ([least], 400_000)
