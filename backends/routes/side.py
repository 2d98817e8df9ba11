"""The side search of routes, which also moves the variables that are neither lists nor starts."""

from dataclasses import replace

import numpy as np

from lsm.backends.engine.definer import new_definer
from lsm.backends.engine.search import Search
from lsm.backends.engine.specialist import side_worker, withholding
from lsm.backends.engine.worker import Worker
from lsm.backends.parts.metropolis import metropolis, new_walk
from lsm.backends.parts.penalty import Pressure, apply_pressure
from lsm.backends.parts.repertoire import repertoire
from lsm.compiler.columns import Array, join
from lsm.compiler.lower import Problem
from lsm.compiler.native import entry
from lsm.compiler.routes import Routes


def starts_of(routes: Routes) -> Array:
    variables = routes.windows.columns["variable"]
    return join([variables[variables >= 0], routes.pinned, routes.copies[0]])


def reads_starts(problem: Problem, routes: Routes) -> bool:
    return bool(problem.structures[routes].space.variables.columns["watchers"][starts_of(routes)].any())


def others_in(rest: Problem, routes: Routes) -> tuple[Array, Array]:
    """The free variables, and the members of groups, that routes do not decide."""
    dealt = rest.space.groups.columns["deal"][rest.space.variables.columns["group"][rest.shuffled]] >= 0
    return np.setdiff1d(rest.space.free, starts_of(routes)), rest.shuffled[~dealt]


class Side:
    def __init__(self, worker: Worker, routes: Routes) -> None:
        rest = worker.problem.structures[routes]
        assert rest.measures
        free, shuffled = others_in(rest, routes)
        space = withholding(rest.space, starts_of(routes))
        space.free = free
        # The deals' permutations are not kept up to date here, so no violation may lead to them.
        for field in ("locator", "extent"):
            space.variables.columns[field][rest.measures.deals.derived] = -1
        own = replace(rest, space=space)
        own.shuffled = shuffled
        self.worker = side_worker(worker, own)
        self.search, self.definer = self.worker.search, new_definer(own, watched_only=True)
        self.search.scale[1:] = routes.scales[1:]
        self.exists, self.has_costs = bool(rest.plans), any(plan.level for plan in rest.plans)
        self._walk = new_walk(repertoire(self.worker, focus=False)) if own.has_moves else None
        self.others = join([free, shuffled])
        self._pressure = Pressure(
            unit=self.search.weight.copy(), rise=0.05, relief=0.01, tighten=0.05, loosen=0.03
        )

    def step(self, search: Search, temperature: float) -> None:
        """Between the routes' rounds: adapt the weights, and anneal the other variables a little."""
        side, began = self.search, self.search.work
        if len(side.h):
            press(self._pressure, side)
        if self._walk:
            self._walk.temperature = temperature
            metropolis(self._walk, side, min(20 * len(self.others), 1000))
        search.work += side.work - began


@entry
def press(pressure: Pressure, search: Search) -> None:
    apply_pressure(pressure, search)
