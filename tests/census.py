"""Every assignment of a tiny model, judged naively, and what each stage of the product owes to that.

Each `holds_*` method asserts one thing. `holds` asserts them all.
"""

import itertools
import json
import math
import random
from functools import cached_property
from unittest.mock import patch

import naive
import numpy as np
import pytest
from test_engine import vast_cost

import lsm
from lsm.backends import BACKENDS
from lsm.backends.engine.run import Limits, Run
from lsm.backends.engine.search import Search, force, is_empty
from lsm.backends.parts.repertoire import Repertoire, choose, propose, repertoire
from lsm.backends.portfolio import exhaustion
from lsm.compiler.lower import lower
from lsm.compiler.native import entry

MOST_STATES = 20_000  # the variables that presolve adds can make a space far larger than the model's


def near(expected):
    # A failed float comparison may cost any h from the tolerance up, which the absolute margin allows for.
    return pytest.approx(expected, rel=1e-8, abs=1e-6)


def is_near(found, expected):
    return all(math.isclose(a, b, rel_tol=1e-8, abs_tol=1e-6) for a, b in zip(found, expected, strict=True))


def key(values):
    return json.dumps(values, sort_keys=True)


def states(problem, rng):
    """The searched space. A variable that no move changes is left at any of its values."""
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


@entry
def wander(moves: Repertoire, search: Search, steps: int) -> None:
    for _ in range(steps):
        propose(moves, choose(moves, search), search)
        if not is_empty(search):
            force(search)


class Census:
    def __init__(self, source, seed):
        self.seed, self.rng, self.judge = seed, random.Random(seed), naive.Model(source)
        self.model = lsm.compile(source)
        self.grounded, self.problem = self.model.grounded, self.model.prepare()
        self.verdicts = {key(values): self.judge.judge(values) for values in self.judge.assignments()}
        self.solutions = {k: self.judge.rank(v.objective) for k, v in self.verdicts.items() if v.feasible}
        # Then the search's doubles are not exact. It may miss the optimum, but must still claim no falsehood.
        self.is_vast = vast_cost(self.grounded) > 0 or self.problem.is_vast

    @cached_property
    def optimum(self):
        return min(self.solutions.values(), default=None)

    def holds(self):
        self.holds_costs()
        self.holds_space()
        self.holds_moves()
        self.holds_search("auto", steps=30_000, is_complete=True)
        # Left alone, the default search would go through so small a space, and try none of its methods.
        with patch.object(exhaustion, "states", lambda problem: math.inf):
            backend = self.rng.choice(["auto", self.rng.choice(list(BACKENDS))])
            self.holds_search(backend, steps=20_000 if backend == "auto" else 500)

    def holds_costs(self):
        """The simplified circuit, in its blocks, gives each assignment the judge's H and objectives."""
        problem, senses = lower(self.grounded, derive=False), self.judge.senses()
        worker = self._worker(problem)
        for name, verdict in self.verdicts.items():
            assignment = self.grounded.encode(json.loads(name))
            if self.grounded.lists and not verdict.feasible:  # the engine cannot hold lists that overlap
                proximity, cost = self.grounded.assess(assignment).proximity, None
            else:
                values = problem.translation.from_model(assignment, len(problem.sizes))
                worker.load(worker.with_positions(values))
                proximity, *cost = worker.search.cost.tolist()
            assert (proximity == 0) == verdict.feasible, name
            if not verdict.undefined and not self.is_vast:
                assert verdict.inexact or is_near([proximity], [verdict.proximity]), name
                assert cost is None or is_near(np.multiply(cost, senses), verdict.objective), name

    def holds_space(self):
        """Presolve and groups keep an optimum, claim only what is true, and make no start worse."""
        problem = self.problem
        if exhaustion.states(problem) <= MOST_STATES:
            reached = (self._rank(values) for values in states(problem, self.rng))
            assert min((rank for rank in reached if rank is not None), default=None) == self.optimum
        assert not (problem.infeasible and self.solutions)
        for rank in self.solutions.values():
            assert all(floor <= cost + 1e-6 for floor, cost in zip(problem.floors, [0, *rank], strict=True))
        some = self.rng.sample(list(self.solutions), min(len(self.solutions), 2))
        for name in [*some, self.rng.choice(list(self.verdicts))]:
            start = self.grounded.encode(json.loads(name))
            values = Run(problem, Limits(seed=self.seed), start).workers[0].search.value
            for first, stop in itertools.pairwise(problem.groups.offsets):
                held = values[problem.groups.members[first:stop]]
                assert sorted(held) == sorted(problem.groups.values[first:stop])
            assert name not in self.solutions or self._rank(values) <= self.solutions[name]

    def holds_moves(self):
        """A blind walk by the derived moves comes by an optimum."""
        if self.solutions and self.problem.has_moves and not self.is_vast:
            worker = self._worker(self.problem)
            moves = repertoire(worker)
            for steps in (300, 3000, 300_000):
                wander(moves, worker.search, steps)
                if self._rank(worker.search.best) == self.optimum:
                    return
            raise AssertionError("the moves do not reach an optimum")

    def holds_search(self, backend, steps, is_complete=False):
        """A result's figures and status are true. If `is_complete`, it has to be an optimum."""
        result = self.model.solve(backend=backend, steps=steps, seed=self.seed, threads=1)
        verdict = self.verdicts[key(result.values)]
        assert result.feasible == verdict.feasible, backend
        assert verdict.undefined or is_near(result.objective, verdict.objective), backend
        assert result.status != "infeasible" or not self.solutions, backend
        if result.status == "optimal" or (is_complete and self.solutions and not self.is_vast):
            assert self.solutions.get(key(result.values)) == self.optimum, backend

    def _rank(self, values):
        """Of a state of the search; None if it is no solution."""
        if self.problem.measures:  # presolve's definitions may use what the engine derives from lists
            self._deriver.load(values)
            values = self._deriver.search.value
        return self.solutions.get(key(self.grounded.decode(self.problem.translation.to_model(values))))

    @cached_property
    def _deriver(self):
        return self._worker(self.problem)

    def _worker(self, problem):
        worker = Run(problem, Limits(seed=self.seed), None).workers[0]
        worker.begin()
        return worker
