"""The methods take turns in rounds of growing length. The one that last found a better schedule gets most."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lsm.backends.engine import legs
from lsm.backends.engine.legs import new_leg
from lsm.backends.engine.team import Team, take_turns
from lsm.backends.engine.worker import Worker
from lsm.backends.schedules import ledger
from lsm.backends.schedules.graph import graph_of
from lsm.backends.schedules.methods import Cooling, Evolution
from lsm.backends.schedules.workshop import Snapshot, Workshop
from lsm.compiler.schedules import Schedule

_FIRST_ROUND = 30_000  # work for each point
_GROWTH = 2.0
_LATER_OBJECTIVES = 0.25
_MEETINGS = 12  # at least, in a run that a population has to itself

Method = Callable[[float], None]  # it is given the work that it may take


class Planner:
    def __init__(self, worker: Worker, schedule: Schedule) -> None:
        self.worker, limits = worker, worker.run.limits
        self.horizon = None if limits.time is None and limits.steps is None else new_leg(worker)
        self._given = [worker.search.value.copy()]  # before a report takes their place
        self.workshop = workshop = Workshop(
            worker, schedule, graph_of(schedule), worker.problem.structures[schedule]
        )
        ledger.report(workshop.ledger)
        self.evolution = Evolution(workshop, self.horizon) if Evolution.suits(workshop) else None
        self.methods: list[Method] = [self.evolution] if self.evolution else []
        if not self.evolution or not self._is_plain():
            variants = (True, False) if workshop.points["gains_by_waiting"].any() else (False,)
            self.methods += [
                Cooling(workshop, min(1, workshop.rest.levels - 1), sticks) for sticks in variants
            ]
        self.methods += self._relaxed() if workshop.graph.is_listed else []
        self.refiners = [Cooling(workshop, level, sticks=True) for level in range(2, workshop.rest.levels)]

    def __call__(self, work: float) -> None:
        worker, workshop = self.worker, self.workshop
        for values in (self._given.pop() if self._given else worker.search.value, worker.search.best):
            self._take(workshop.snapshot_of(values))
        ledger.report(workshop.ledger)
        if work < math.inf:
            self._round(work)
        else:
            self._run_out()
        ledger.report(workshop.ledger)

    def _is_plain(self) -> bool:
        """Whether the population's own moves can change all that matters."""
        workshop, shop = self.workshop, self.workshop.shop
        seats, graph = shop.seats.columns, workshop.graph
        own_choices = 0 if shop.is_listed else len(np.unique(seats["first"][seats["is_free"] != 0]))
        is_closed = not workshop.rest.plans and len(shop.choices) <= own_choices
        return is_closed and workshop.goal is not None and graph.is_simple and not graph.is_tangled

    def _relaxed(self) -> list[Method]:
        """A far quicker search of the machines alone, which pays if the other resources seldom bind."""
        workshop, resources = self.workshop, self.workshop.schedule.resources
        tasks = resources.tasks[resources.is_machine[resources.tasks.resource]]
        if 2 * len(np.unique(tasks.point)) < len(workshop.points) or len(tasks) == len(resources.tasks):
            return []
        schedule = replace(workshop.schedule, resources=replace(resources, tasks=tasks))
        if (graph := graph_of(schedule)).is_listed or workshop.rest.levels == 1:
            return []
        relaxed = Workshop(self.worker, schedule, graph, workshop.rest)
        relaxed.ledger.reporter.due = np.iinfo(np.int64).max
        method = Evolution(relaxed, self.horizon) if Evolution.suits(relaxed) else Cooling(relaxed, 1, True)

        def search(work: float) -> None:
            method(work)
            self._take(relaxed.best)

        return [search]

    def _run_out(self) -> None:
        worker, team, spent = self.worker, Team(self.worker), 0.0
        work = least = float(_FIRST_ROUND * len(self.workshop.points))
        while worker.running:
            left = legs.left(worker)
            if self.methods == [self.evolution] and self.horizon:
                work = min(work, (spent + left) / _MEETINGS)
            elif (1 + _GROWTH) * work > left:
                work = max(left, work / 8)
            work = max(work, least)
            self._round(work)
            work, spent = work * _GROWTH, spent + work
            if worker.welcome():
                self._take(self.workshop.snapshot_of(worker.search.value))
            own = self.workshop.best
            best = team.best(self.workshop.best_total, own, wait=worker.run.limits.steps is not None)
            if best is not own:
                self._take(best)

    def _round(self, work: float) -> None:
        first = work * (1 - _LATER_OBJECTIVES) if self.refiners else work
        take_turns(self.methods, first, self._improves)
        for refiner in self.refiners:
            refiner((work - first) / len(self.refiners))

    def _improves(self, method: Method, work: float) -> bool:
        before = self.workshop.best_total[:2]
        method(work)
        has_improved = self.workshop.best_total[:2] < before
        if has_improved and self.evolution and method is not self.evolution:
            self.evolution.newcomer = self.workshop.best
        return has_improved

    def _take(self, snapshot: Snapshot) -> None:
        if self.workshop.consider(snapshot) and self.evolution:
            self.evolution.newcomer = self.workshop.best
