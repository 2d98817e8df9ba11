"""Random moves on random models leave every incremental figure equal to one worked out from scratch."""

import math

import numpy as np
import pytest
from random_models import random_model, reducible_model, structured_model

import lsm
from lsm.backends.engine.run import Limits, Run
from lsm.backends.engine.search import (
    Search,
    discard,
    force,
    is_empty,
    mark,
    price,
    reset,
    reweight,
    roll_back,
)
from lsm.backends.parts.repertoire import Repertoire, choose, propose, repertoire
from lsm.compiler.ground import ground
from lsm.compiler.lower import lower
from lsm.compiler.native import entry
from lsm.compiler.proximity import arcs, distances
from lsm.compiler.proximity.state import below
from lsm.dsl import parse

COMMIT, REJECT, ROLL_BACK, REWEIGHT = range(4)


@entry
def act(moves: Repertoire, search: Search, action: int) -> float:
    """Do one thing that backends do, and return the change in energy that was promised."""
    if action == REWEIGHT:
        constraint = below(search, len(search.h))
        reweight(search, constraint, 0.5)
        return 0.5 * search.h[constraint]
    marked = mark(search) if action == ROLL_BACK else -1
    promised = 0.0
    for _ in range(2 if action == ROLL_BACK else 1):
        moves.focus_left = 0
        propose(moves, choose(moves, search), search)
        if action == REJECT and not is_empty(search):
            price(search, 0.0)
            discard(search)
        elif not is_empty(search):
            promised = force(search)
    if action == ROLL_BACK:
        roll_back(search, marked)
        return 0.0
    return promised


def energy(search):
    return search.weight @ search.h + search.cost[1:].sum()


def close(value, expected, scale=1.0):
    return np.allclose(value, expected, rtol=1e-9, atol=1e-9 * max(1.0, scale))


def relative_scores(problem, search):
    """Scores are kept only up to a constant for each variable."""
    slots = problem.space.variables.columns["slot"]
    scores = search.score.reshape(problem.levels, -1)
    return scores - scores[:, slots[slots >= 0].repeat(problem.sizes[slots >= 0])] if scores.size else scores


def walk_and_compare(source, data=None, seed=0, derive=True, actions=60):
    grounded = ground(parse(source), data or {})
    problem = lower(grounded, derive)
    worker, twin = Run(problem, Limits(seed=seed, threads=2), None).workers
    worker.begin()
    twin.begin()
    search, fresh, rng = worker.search, twin.search, np.random.default_rng(seed)
    search.floors = np.full(problem.levels, -math.inf)
    moves = repertoire(worker) if problem.has_moves else None
    scale = vast_cost(grounded)
    for action in rng.choice(4 if len(search.h) else 3, actions if moves else 1):
        before, values = energy(search), search.value.copy()
        if moves:
            promised = act(moves, search, int(action))
            scale = max(scale, abs(before), abs(energy(search)))
            assert close(energy(search) - before, promised, scale)
        assert action == COMMIT or (search.value == values).all()
        assert (search.trial == search.value).all()
        domains = problem.space.variables.columns
        assert ((domains["low"] <= search.value) & (search.value <= domains["high"]))[
            problem.space.free
        ].all()

        fresh.weight[:], fresh.value[:] = search.weight, search.value
        reset(fresh)
        assert close(search.h, fresh.h)
        assert close(search.cost, fresh.cost, scale)
        assert close(search.weighted, search.weight @ search.h, scale)
        assert sorted(search.violation[: search.violated]) == fresh.h.nonzero()[0].tolist()
        assert close(relative_scores(problem, search), relative_scores(problem, fresh), scale)

        for values, cost in ((search.value, search.cost), (search.best, search.best_cost)):
            expected = from_scratch(grounded, problem.translation.to_model(values))
            if problem.translation.is_loose:
                assert cost[0] > 0 or (expected[0] == 0 and expected[1] <= cost[1] + 1e-9 * abs(cost[1]))
                fresh.value[:] = worker.fitted(tightened(problem, values))
                reset(fresh)
                cost = fresh.cost
            assert (cost[0] == 0) == (expected[0] == 0)
            assert close(cost, expected, scale)
            assert (problem.floors <= expected + 1e-9 * abs(expected)).all()
    return problem


def tightened(problem, values):
    return problem.translation.from_model(problem.translation.to_model(values), len(values))


def vast_cost(grounded):
    """The largest cost if doubles cannot hold it, since then merely pricing it may round the others."""
    costs = [*(family.h for family in grounded.constraints), *(o.value for o in grounded.objectives)]
    largest = max(np.abs(grounded.circuit.bounds(cost), dtype=float).max(initial=0) for cost in costs)
    return largest if 2**49 < largest < 2**64 else 0


def from_scratch(grounded, assignment):
    values = grounded.circuit.evaluate(assignment)
    proximity = sum(values.of(family.h).sum() for family in grounded.constraints if not family.soft)
    objectives = [values.of(o.value)[0] * (-1 if o.maximize else 1) for o in grounded.objectives]
    return np.array([proximity, *objectives], float)


@pytest.mark.parametrize("seed", range(150))
def test_any_model(seed):
    try:
        walk_and_compare(random_model(seed), seed=seed, derive=seed % 2 == 0, actions=25)
    except lsm.ModelError:
        pytest.skip("the model is refused")


@pytest.mark.parametrize("seed", range(120))
def test_structured_model(seed):
    walk_and_compare(structured_model(seed), seed=seed, derive=seed % 3 > 0)


@pytest.mark.parametrize("seed", range(100))
def test_reducible_model(seed):
    walk_and_compare(reducible_model(seed), seed=seed, actions=20)


@pytest.mark.parametrize(
    "objective",
    [
        "max(x[i] * w[i] for i in 0..11) - min(x)",
        "len(set(x)) + 0.5 * x[0]",
        "sum(w[b] * any(x[i] == b for i in 0..11) for b in 0..5)",
    ],
)
def test_an_objective_lifted_to_bounds(objective):
    source = f"param w[0..11]: int var x[0..11]: 0..5 constraint sum(x) >= 20 minimize {objective}"
    problem = walk_and_compare(source, {"w": list(range(3, 15))}, actions=150)
    assert problem.translation.is_loose


@pytest.mark.parametrize("route", ["cycle(t)", "pairwise(t)"])
@pytest.mark.parametrize(
    "arc",
    [
        "round(hypot(x[a] - x[b], y[a] - y[b]))",
        "max(abs(x[a] - x[b]), abs(y[a] - y[b])) / 3",
        "(y[b] - y[a] if y[b] > y[a] else 2 * x[a]) + (a * 7 + b) % 5",
        "ceil(sqrt((x[a] - x[b]) ** 2 + 1)) + a // (b + 1)",
    ],
)
def test_a_tour_too_large_for_a_table(arc, route, monkeypatch):
    monkeypatch.setattr(distances, "LARGEST_TABLE", 5)
    x, y = np.random.default_rng(0).integers(50, size=(2, 12)).tolist()
    source = f"let x = {x} let y = {y} var t: permutation(0..11) minimize sum({arc} for (a, b) in {route})"
    tours = [plan.block for plan in walk_and_compare(source).plans if plan.kind is arcs.KIND]
    assert tours
    assert all(len(tour.distances.op) for tour in tours)
