"""The classical neighbourhoods, against their definitions written out on lists."""

from itertools import combinations

import numpy as np
import pytest

import lsm
from lsm.backends.engine.run import Limits, Run
from lsm.backends.engine.search import Search, discard, spell_out
from lsm.backends.parts.neighbourhood import Neighbourhood, new_neighbourhood, try_neighbour
from lsm.compiler.native import entry

ORDER = "var p: permutation(0..{n} - 1) minimize sum(i * p[i] for i in 0..{n} - 1)"


@entry
def put(neighbourhood: Neighbourhood, search: Search, number: int) -> None:
    discard(search)
    try_neighbour(neighbourhood, search, number)
    spell_out(search)


def neighbours(model, name):
    """A random state, and its neighbours."""
    problem = model.prepare()
    search, neighbourhood = Run(problem, Limits(), None).workers[0].search, new_neighbourhood(problem, name)
    search.trial[:], found = search.value, []
    for number in range(neighbourhood.size):
        put(neighbourhood, search, number)
        found.append(tuple(search.trial.tolist()))
    return tuple(search.value.tolist()), found


def by_definition(name, p):
    pairs, cuts = list(combinations(range(len(p)), 2)), combinations(range(len(p) + 1), 3)
    parts = [(p[:i], p[i:j], p[j:k], p[k:]) for i, j, k in cuts]
    reversals = {p[:i] + p[i : j + 1][::-1] + p[j + 1 :] for i, j in pairs}
    segments = {a + c + b + d for a, b, c, d in parts if min(len(b), len(c)) <= 3}
    return {
        "swap": {(*p[:i], p[j], *p[i + 1 : j], p[i], *p[j + 1 :]) for i, j in pairs},
        "2-opt": reversals,
        "segment": segments,
        "2-opt+segment": reversals | segments,
        "3-opt": {
            a + x[::s] + y[::t] + d
            for a, b, c, d in parts
            for x, y in ((b, c), (c, b))
            for s in (1, -1)
            for t in (1, -1)
        }
        - {p},
    }[name]


@pytest.mark.parametrize("n", [2, 3, 4, 9])
@pytest.mark.parametrize("name", ["swap", "segment", "2-opt", "2-opt+segment", "3-opt"])
def test_a_permutation_has_each_neighbour_once(name, n):
    state, found = neighbours(lsm.compile(ORDER.format(n=n)), name)
    assert sorted(found) == sorted(by_definition(name, state))


@pytest.mark.parametrize("n", [4, 5, 12])
def test_a_tour_has_n_times_n_minus_3_over_2_neighbours_by_2_opt(n):
    def edges(tour):
        return frozenset(frozenset((tour[i - 1], tour[i])) for i in range(n))

    x, y = np.random.default_rng(0).uniform(0, 100, (2, n))
    state, found = neighbours(lsm.load("tsp_points", x=x, y=y), "2-opt")
    assert len(found) == len(set(map(edges, found))) == n * (n - 3) // 2
    assert all(len(edges(tour) - edges(state)) == 2 for tour in found)


def test_free_variables_change_one_at_a_time():
    state, found = neighbours(lsm.compile("var a, b: bool var c: 0..4 minimize (a + b + c) % 3"), "change")
    assert len(set(found)) == len(found) == 1 + 1 + 4
    assert all(np.count_nonzero(np.subtract(other, state)) == 1 for other in found)


@pytest.mark.parametrize("count", [1025, 2048, 10**18])
def test_a_wide_variable_steps_by_powers_of_two(count):
    (value,), found = neighbours(lsm.compile(f"var x: 0..{count - 1} minimize x % 7"), "change")
    steps = [sign * 2**k for k in range(63) if 2 * 2**k < count for sign in (1, -1)]
    assert sorted(found) == sorted({((value + step) % count,) for step in steps})
