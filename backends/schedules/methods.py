"""Sets up the two methods: a population for the makespan, and annealing for anything."""

import math

import numpy as np

from lsm.backends.engine import legs
from lsm.backends.engine.legs import Leg, new_leg
from lsm.backends.parts.repertoire import Repertoire, repertoire
from lsm.backends.schedules import alignment, dispatch, estimates, justification, population, proposals, tabu
from lsm.backends.schedules.annealing import Annealer, anneal
from lsm.backends.schedules.paths import Path
from lsm.backends.schedules.population import Population
from lsm.backends.schedules.proposer import Proposer
from lsm.backends.schedules.shop import Shop
from lsm.backends.schedules.workshop import Snapshot, Workshop

_TABU_MEMBERS, _TABU_RUNS, _TENURE = 8, 200, 4
_LIST_MEMBERS = 0.15  # times the square root of the number of steps
_MUTATIONS = 0.7
_CLOSENESS = 0.25
_HOT, _COLD = 0.6, 0.005  # times the mean rise of an uphill move
_AMPLE = 1000  # moves for each point; with fewer, a hot start would not be made good
_POLISH = 0.25
_DEEPEST = 12
_STRETCHES, _SETTLED = 24, 0.03

_FOCUS, _SWAPS, _HURRY = 0.7, 0.7, 0.4


class Evolution:
    def __init__(self, workshop: Workshop, horizon: Leg | None) -> None:
        """The members converge over the horizon or, if there is none, in each leg."""
        self.workshop, self.horizon = workshop, horizon
        self.newcomer: Snapshot | None = workshop.best
        shop, count, worker = workshop.shop, len(workshop.points), workshop.worker
        step_work = 150 * count if shop.is_listed else 1000 + 4 * count
        steps = worker.run.limits.steps or np.clip(legs.left(worker), 0, 1e12) / step_work
        if shop.is_listed:
            size = int(np.clip(_LIST_MEMBERS * math.sqrt(steps), 4, 400))
        else:
            size = _TABU_MEMBERS
            self._tabu = self._new_tabu(int(np.clip(steps / _TABU_RUNS, 2000, 200_000)))
        self._population = Population(
            size=size,
            start=(size + 1) * count,
            choice=(size + 1) * len(shop.choices),
            **dict.fromkeys(("h", "cost"), size + 1),
            priority=workshop.priority,
            noise=max(float(np.ptp(workshop.priority[1:])), 4 * shop.unit),
            closeness=_CLOSENESS,
            mutations=_MUTATIONS * shop.is_listed,
            improve=(justification.justify if shop.is_listed else tabu.improve).load(),
            method=(shop if shop.is_listed else self._tabu).address,
            dispatch=0 if shop.is_listed else dispatch.dispatch.load(),
        )

    @staticmethod
    def suits(workshop: Workshop) -> bool:
        if workshop.goal is not None:
            return True
        return bool(workshop.graph.is_listed and not workshop.points["gains_by_waiting"].any())

    def __call__(self, work: float) -> None:
        own, workshop, shop = self._population, self.workshop, self.workshop.shop
        leg = new_leg(workshop.worker, work)
        if self.newcomer:
            workshop.load(self.newcomer, waits=False)
            own.start[own.size * len(workshop.points) :] = self.newcomer.key
            own.choice[own.size * len(shop.choices) :], own.is_pending = shop.value[shop.choices], 1
        shop.floor[:-1], own.horizon, self.newcomer = workshop.points["low"], self.horizon or leg, None
        population.evolve(own, workshop.ledger, leg)

    def _new_tabu(self, patience: int) -> tabu.Tabu:
        count, has_choices = len(self.workshop.points), self.workshop.shop.seats.columns["is_free"].any()
        survey = estimates.Survey(
            path=Path(point=count, seat=count),
            banned_until=1 << 14,
            **dict.fromkeys(("block", "clock", "head", "tail"), count),
        )
        return tabu.Tabu(
            survey=survey,
            goal=self.workshop.goal or 0,
            limit=math.inf,
            lateness=count,
            tenure=_TENURE,
            patience=patience,
            survey_blocks=estimates.survey_blocks.load(),
            survey_choices=estimates.survey_choices.load() if has_choices else 0,
        )


class Cooling:
    """Anneals one level from the best schedule: for most of a leg from hot, and then once more from warm."""

    def __init__(self, workshop: Workshop, level: int, sticks: bool) -> None:
        self.workshop, self.level = workshop, level
        self._annealer = Annealer(
            proposer=_new_proposer(workshop, level, sticks),
            make_move=proposals.make_move.load(),
            **dict.fromkeys(("ceiling", "own", "total"), workshop.rest.levels),
            depth=0 if workshop.graph.is_listed else _depth(workshop.shop),
            lows=_STRETCHES,
            penalty=1.0,
        )
        self._ranges: dict[int, tuple[float, float]] = {}  # by level: hot and cold
        self._pace = 0.0  # steps for each unit of work

    def __call__(self, work: float) -> None:
        """Without a solution it first looks for one."""
        for share in (1 - _POLISH, _POLISH):
            level = 0 if self.workshop.best_total[0] else self.level
            leg = new_leg(self.workshop.worker, share * work)
            self._cool(level, leg, share * work, is_polish=share == _POLISH)
            if level != self.level and not self.workshop.best_total[0]:
                self._cool(self.level, leg, 0, is_polish=True)

    def _cool(self, level: int, leg: Leg, work: float, is_polish: bool) -> None:
        annealer, workshop, search = self._annealer, self.workshop, self.workshop.worker.search
        hot, cold = self._ranges.get(level, (1e-30, 1e-30))
        effort = self._pace * work / len(workshop.points) / _AMPLE
        start = cold * (hot / cold) ** (
            0.3 if is_polish else np.clip(1 + math.log10(effort + 1e-9) / 2, 0.2, 1)
        )
        workshop.load(workshop.best, waits=True)
        if not annealer.proposer.sticks and not is_polish:
            gains = workshop.points["gains_by_waiting"] != 0
            workshop.shop.floor[:-1][gains] = workshop.points["low"][gains]
        annealer.level, annealer.ceiling[:], annealer.lows[:] = level, workshop.best_total, math.inf
        annealer.hot, annealer.cold, annealer.rise, annealer.rises = start, cold, 0, 0
        steps = search.steps
        anneal(annealer, workshop.ledger, leg)
        self._pace = (search.steps - steps) / work if work else self._pace
        if annealer.rises:
            rise = annealer.rise / annealer.rises
            if level not in self._ranges:
                cold = _COLD * rise
            elif not is_polish:
                cold = math.sqrt(cold * self._settling_point() / 2)
            self._ranges[level] = _HOT * rise, float(np.clip(cold, 1e-5 * rise, _HOT * rise / 4))

    def _settling_point(self) -> float:
        """The temperature at which the last leg had gained nearly all that it did."""
        annealer, lows = self._annealer, self._annealer.lows
        if len(seen := lows[lows < math.inf]) <= _STRETCHES / 2:
            return 2 * annealer.cold
        peak = int(np.where(lows < math.inf, lows, -math.inf)[: _STRETCHES // 2].argmax())
        least = lows[peak:].min()
        done = (peak + 1 + (lows[peak:] <= least + _SETTLED * (seen.max() - least)).argmax()) / len(lows)
        return float(annealer.hot * (annealer.cold / annealer.hot) ** done)


def _depth(shop: Shop) -> int:
    """See `Annealer.depth`."""
    tasks = shop.tasks.columns[shop.tasks.columns["reach"] > 0]
    depth = np.ceil(tasks["reach"] / tasks["length"].min(initial=np.inf)).max(initial=1)
    return int(depth) if depth <= _DEEPEST else 0


def _new_proposer(workshop: Workshop, level: int, sticks: bool) -> Proposer:
    shop, points, rest, count = workshop.shop, workshop.points, workshop.rest, len(workshop.points)
    seats, tasks = shop.seats.columns[: shop.first_ring], shop.tasks.columns[shop.task_of[shop.task_of > 0]]
    seated, restless = np.count_nonzero(seats["arc"] >= 0), len(workshop.restless)
    has_side_moves = rest.has_moves and bool(workshop.side.blocks) and not workshop.schedule.sequences
    odds = np.zeros(proposals.SIDE + 1)
    odds[proposals.SHIFT], odds[proposals.SWAP] = seated, _SWAPS * seated
    odds[proposals.HURRY] = _HURRY * seated * bool(len(workshop.schedule.arcs))
    odds[proposals.REORDER], odds[proposals.CHOOSE] = count * shop.is_listed, len(shop.choices)
    odds[proposals.WAIT] = (
        0.5 * points["gains_by_waiting"].sum() + 0.1 * restless + 0.02 * count * (restless > 0)
    )
    odds[proposals.SIDE] = has_side_moves * (0.05 * count + 0.2 * len(rest.space.free))
    is_costly = points["stop_charge"] > points["first_charge"]
    is_costly |= points["high"] < np.median(points["high"]) if is_costly.any() else True
    return Proposer(
        odds=np.append(odds.cumsum()[:-1] / odds.sum(), 1),
        focus=_FOCUS if len(workshop.schedule.arcs) and not shop.is_listed else 0,
        path=Path(point=count, seat=count),
        costly=np.flatnonzero(is_costly),
        restless=workshop.restless,
        sticks=sticks,
        longest=int(np.bincount(tasks["resource"]).max() * len(seats) / len(tasks)) + 1,
        side_moves=repertoire(workshop.side) if has_side_moves else Repertoire(),
        pulls=256,
        aligner=alignment.new_aligner(level),
        align=alignment.align.load() if sticks and points["gains_by_waiting"].any() else 0,
    )
