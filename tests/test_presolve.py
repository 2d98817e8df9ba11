"""The space that is searched keeps an optimum, and what the compiler claims of it is true."""

import itertools
import json
import random

import naive
import numpy as np
import pytest
from random_models import random_model, reducible_model

from lsm.backends.run import Limits, Run
from lsm.compiler.ground import ground
from lsm.compiler.lower import lower
from lsm.dsl import parse


def states(problem, rng):
    """All that moves can reach. A variable that no move changes is left at any of its values."""
    domains, groups = problem.space.variables.columns, problem.groups
    values = np.array([rng.randint(low, high) for low, high in domains[["low", "high"]].tolist()], np.int64)
    choices = [([v], range(domains["low"][v], domains["high"][v] + 1)) for v in problem.space.free]
    for start, stop in itertools.pairwise(groups.offsets):
        members = groups.members[start:stop]
        members = members[members < len(problem.sizes) - groups.spares]
        choices.append((members, set(itertools.permutations(groups.values[start:stop], len(members)))))
    for chosen in itertools.product(*(options for _, options in choices)):
        for (variables, _), choice in zip(choices, chosen, strict=True):
            values[variables] = choice
        problem.grounded.circuit.complete(values)
        yield values


def compare_space(source, seed):
    rng, judge, grounded = random.Random(seed), naive.Model(source), ground(parse(source), {})
    problem = lower(grounded)

    def key(values):
        return json.dumps(values, sort_keys=True)

    def judged(values):
        return verdicts[key(grounded.decode(problem.translation.to_model(values)))]

    verdicts = {key(values): judge.judge(values) for values in judge.assignments()}
    solutions = {name: judge.rank(v.objective) for name, v in verdicts.items() if v.feasible}
    reached = [judge.rank(v.objective) for v in map(judged, states(problem, rng)) if v.feasible]
    assert min(reached, default=None) == min(solutions.values(), default=None)
    assert not (problem.infeasible and solutions)
    for rank in solutions.values():
        assert all(floor <= cost + 1e-6 for floor, cost in zip(problem.floors, [0, *rank], strict=True))

    for name in [*rng.sample(list(solutions), min(len(solutions), 4)), *rng.choices(list(verdicts), k=2)]:
        values = Run(problem, Limits(seed=seed), grounded.encode(json.loads(name))).workers[0].search.value
        for start, stop in itertools.pairwise(problem.groups.offsets):
            held = values[problem.groups.members[start:stop]]
            assert sorted(held) == sorted(problem.groups.values[start:stop])
        begun = judged(values)
        if name in solutions:
            assert begun.feasible
            assert judge.rank(begun.objective) <= solutions[name]


@pytest.mark.parametrize("seed", range(100))
def test_a_reducible_model_keeps_its_optimum(seed):
    compare_space(reducible_model(seed), seed)


@pytest.mark.parametrize("seed", range(30))
def test_any_model_keeps_its_optimum(seed):
    compare_space(random_model(seed), seed)
