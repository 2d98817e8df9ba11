"""The methods take turns in rounds of growing length. The one that last found a better schedule gets most."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lsm.backends.engine import legs
from lsm.backends.engine.legs import new_leg
from lsm.backends.engine.worker import Worker
from lsm.backends.schedules import ledger
from lsm.backends.schedules.graph import graph_of
from lsm.backends.schedules.methods import Cooling, Evolution
from lsm.backends.schedules.workshop import Snapshot, Workshop
from lsm.compiler.schedules import Schedule

_FIRST_ROUND = 30_000  # work for each point
_GROWTH = 2.0
_LEADER_SHARE = 0.75
_LATER_OBJECTIVES = 0.25
_MEETINGS = 12  # at least, in a run that a population has to itself

Method = Callable[[float], None]  # it is given the work that it may take


class Planner:
    def __init__(self, worker: Worker, schedule: Schedule, is_alone: bool) -> None:
        self.worker, self.is_alone, limits = worker, is_alone, worker.run.limits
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

    def search(self, work: float) -> None:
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
        own_choices = (
            0
            if shop.is_listed
            else len(np.unique(shop.seats.columns["first"][shop.seats.columns["is_free"] != 0]))
        )
        is_closed = not workshop.rest.plans and len(shop.choices) <= own_choices
        return (
            is_closed
            and workshop.goal is not None
            and workshop.graph.is_simple
            and not workshop.graph.is_tangled
        )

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
        relaxed.ledger.report_at = np.iinfo(np.int64).max
        method = Evolution(relaxed, self.horizon) if Evolution.suits(relaxed) else Cooling(relaxed, 1, True)

        def search(work: float) -> None:
            method(work)
            self._take(relaxed.best)

        return [search]

    def _run_out(self) -> None:
        worker, spent = self.worker, 0.0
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
            if self.is_alone:
                self._meet()

    def _round(self, work: float) -> None:
        first = work * (1 - _LATER_OBJECTIVES) if self.refiners else work
        others = len(self.methods) - 1
        shares = [_LEADER_SHARE, *[(1 - _LEADER_SHARE) / others] * others] if others else [1]
        for method, share in reversed(list(zip(self.methods, shares, strict=True))):
            before = self.workshop.best_total[:2]
            method(first * share)
            if self.workshop.best_total[:2] < before:
                self.methods.remove(method)
                self.methods.insert(0, method)
                if self.evolution and method is not self.evolution:
                    self.evolution.newcomer = self.workshop.best
        for refiner in self.refiners:
            refiner((work - first) / len(self.refiners))

    def _take(self, snapshot: Snapshot) -> None:
        if self.workshop.consider(snapshot) and self.evolution:
            self.evolution.newcomer = self.workshop.best

    def _meet(self) -> None:
        own = self.workshop.best_total, self.workshop.best
        posts = self.worker.exchange(own, wait=self.worker.run.limits.steps is not None)
        total, best = min(filter(None, posts), key=lambda post: post[0])
        if total < own[0]:
            self._take(best)
