"""One thread's schedule, as Python sees it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lsm.backends.engine import legs
from lsm.backends.engine.reports import Reporter
from lsm.backends.engine.specialist import side_worker
from lsm.backends.engine.worker import Worker
from lsm.backends.schedules import dispatch, edits, lanes, layout, ledger, lists
from lsm.backends.schedules.arranging import arrange
from lsm.backends.schedules.graph import Graph
from lsm.backends.schedules.ledger import Flag, Ledger
from lsm.backends.schedules.shop import NEVER, Domain, Shop
from lsm.compiler.columns import Array, lengths
from lsm.compiler.lower import Problem
from lsm.compiler.native import Records
from lsm.compiler.proximity.state import FREE
from lsm.compiler.schedules import Schedule
from lsm.compiler.schedules.charges import STEP


@dataclass(frozen=True)
class Snapshot:
    values: Array
    key: Array  # by point, for its order
    floor: Array


class Workshop:
    def __init__(self, worker: Worker, schedule: Schedule, graph: Graph, rest: Problem) -> None:
        self.worker, self.schedule, self.graph, self.rest = worker, schedule, graph, rest
        self.side = side_worker(worker, rest)
        self.shop = self._new_shop()
        self.points = self.shop.points.columns
        self.ledger = self._new_ledger()
        self.load(self.snapshot_of(worker.search.value), waits=False)
        is_clocked = worker.run.limits.steps is None
        self.shop.outlook = dispatch.outlook(self.shop, legs.left(worker) if is_clocked else math.inf)
        self.priority = dispatch.latest_starts(self.shop)
        for key, floor in dispatch.rules(self.shop, self.priority):
            self.shop.key[:-1], self.shop.floor[:-1] = key, floor
            (arrange if graph.is_listed else dispatch.dispatch)(self.shop)
            ledger.appraise(self.ledger)
            if not worker.running:
                break

    @property
    def best_total(self) -> list[float]:
        total: list[float] = self.ledger.best_total.tolist()
        return total

    @property
    def best(self) -> Snapshot:
        return Snapshot(self.ledger.best.copy(), self.ledger.best_key.copy(), self.ledger.best_floor.copy())

    def snapshot_of(self, values: Array) -> Snapshot:
        """From the values of a search."""
        values = np.pad(values, (0, len(self.schedule.sizes) - len(values)))
        floor = self.points["low"].copy()
        time = self._times(values).clip(max=self.points["high"]).clip(floor)
        key, floor[self.restless] = time + self.points["offset"], time[self.restless]
        if sequences := self.schedule.sequences:
            deals, (machine, rank) = sequences.deals, sequences.deals.read(values)
            member = deals.member_offsets[deals.deal_of[machine]] + rank
            owner = deals.lists.repeat(deals.members)
            owner[member] = machine - deals.list_offsets[deals.deal_of[machine]]
            values[sequences.owner[sequences.owner >= 0]] = owner[sequences.owner >= 0]
            point = sequences.point[member]
            key[point] += np.arange(len(point)) / (len(point) + 1)
        return Snapshot(values, key, floor)

    def load(self, snapshot: Snapshot, waits: bool) -> None:
        """Take over its choices and its order. With `waits`, also its idle times."""
        shop = self.shop
        shop.value[:-1], shop.key[:-1] = snapshot.values, snapshot.key
        shop.floor[:-1] = snapshot.floor if waits else self.points["low"]
        dispatch.allow_choices(shop)
        arrange(shop)

    def consider(self, snapshot: Snapshot) -> bool:
        """Whether it leads to the best schedule so far."""
        is_best = False
        for waits in (False, True) if len(self.restless) else (False,):
            self.load(snapshot, waits)
            is_best |= bool(ledger.appraise(self.ledger))
        return is_best

    @cached_property
    def restless(self) -> Array:
        """The points that a best schedule may keep waiting."""
        points = self.points
        may_wait = (points["gains_by_waiting"] | points["is_watched"] | (not self.graph.is_simple)) != 0
        return np.flatnonzero(may_wait & (points["stride"] > 0))

    @cached_property
    def goal(self) -> int | None:
        """The point whose time is the first objective; 0 if there is no objective, and None if it is more."""
        if self.rest.levels == 1:
            return 0
        charges = self.schedule.charges[self.schedule.charges.level == 1]
        is_plain = len(charges.point) == 1 and charges.shape[0] != STEP and charges.shift.is_constant[0]
        if not is_plain or charges.weight[0] * charges.slope[0] < 0 or not self.schedule.covered[1].all():
            return None
        return int(charges.point[0])

    def _times(self, values: Array) -> Array:
        variables, time = self.shop.variable, np.full(len(self.points), NEVER)
        point = self.shop.point_of[variables]
        time[point] = values[variables] * self.points["stride"][point]
        return time

    def _domains(self) -> Records[Domain]:
        schedule, known = self.schedule, self.rest.space.variables.columns
        domains = Records(Domain, len(schedule.sizes), high=schedule.sizes - 1, calendar=schedule.calendar)
        columns = domains.columns
        columns["low"][: len(known)], columns["high"][: len(known)] = known["low"], known["high"]
        columns["is_free"][: len(known)] = known["group"] == FREE
        columns["is_shown"][: len(known)] = (known["group"] != FREE) | (known["watchers"] != 0)
        columns["is_shown"][self.rest.translation.replaced] = 0
        if sequences := schedule.sequences:
            columns["is_shown"][: len(known)] &= ~schedule.is_dealt
            columns["is_free"][sequences.owner[sequences.owner >= 0]] = 1
            columns["high"][sequences.pinned] = columns["low"][sequences.pinned]
        return domains

    def _new_shop(self) -> Shop:
        schedule, domains, count = self.schedule, self._domains(), len(self.schedule.low)
        columns = domains.columns
        fields = layout.fields(schedule, self.graph, self.rest, columns["is_free"] != 0)
        is_read = (lengths(fields["formulas_by"]) + lengths(fields["seats_by"]) + columns["is_shown"]) > 0
        shop = Shop(
            **fields,
            **dict.fromkeys(("order", "place", "former_order", "spare", "touched"), count + 1),
            **dict.fromkeys(("floor", "time", "due", "tail", "key", "pushed"), count + 1),
            **dict.fromkeys(("former_time", "former_floor", "is_touched", "is_marked"), count + 1),
            value=len(domains) + 1,
            domains=domains,
            choices=np.flatnonzero(is_read & (schedule.point < 0) & (columns["low"] < columns["high"])),
            reseated=3 * 8 * (len(fields["seat"]) + len(fields["seats"]) + 16),
            chosen=2 * (len(domains) + 8),
            first_moved=count,
            side=self.side.search,
            **{name: getattr(edits, name).load() for name in ("admit", "choose", "reseat", "undo")},
            arrange=arrange.load(),
            place_all=lanes.place_all.load() if self.graph.is_listed else 0,
        )
        shop.pushed[:] = NEVER
        shop.tail[count], shop.place[count], shop.is_touched[count] = NEVER, -1, 1
        return shop

    def _new_ledger(self) -> Ledger:
        schedule, levels = self.schedule, self.rest.levels
        charges, flags, arcs = schedule.charges, schedule.flags, schedule.flags.arcs
        steps = np.abs(charges.weight) * np.where(charges.shape == STEP, 1, self.shop.unit)
        weight, count = (np.bincount(charges.level, column, levels) for column in (steps, None))
        own = Ledger(
            shop=self.shop,
            search=self.worker.search,
            reporter=Reporter(search=self.worker.search),
            flags=Records(
                Flag,
                len(arcs),
                variable=flags.variable,
                value=flags.value,
                source=arcs.source,
                target=arcs.target,
                lag=arcs.lag.const,
            ),
            lists=lists.new_lists(self.rest, schedule.sequences) if schedule.sequences else lists.Lists(),
            **dict.fromkeys(("own", "total", "best_total"), levels),
            worth=np.where(weight > 0, weight / np.sqrt(np.maximum(count, 1)), 1),
            best=len(schedule.sizes),
            **dict.fromkeys(("best_key", "best_floor"), len(schedule.low)),
            assess=ledger.assess.load(),
            report=ledger.report.load(),
        )
        if self.rest.space.variables.columns["watchers"][schedule.is_dealt].any():
            own.show_lists = lists.show_lists.load()
        own.best_total[:] = math.inf
        return own
