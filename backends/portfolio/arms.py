"""The methods that the portfolio tries. Each goes on, leg after leg, from where it left off."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lsm.backends import flips, linear, recurrences, routes, schedules, tours, trees
from lsm.backends.engine.legs import left, new_leg, progress
from lsm.backends.engine.specialist import Specialist
from lsm.backends.engine.worker import Worker
from lsm.backends.moves import available, core
from lsm.backends.parts import cooling, penalty, relaxation
from lsm.backends.parts.cooling import Range, Style
from lsm.backends.parts.metropolis import Walk, new_walk
from lsm.backends.parts.repertoire import repertoire
from lsm.backends.portfolio import conflicts, kicks, multilevel
from lsm.backends.weighting import Weighting, new_weighting, search_by_weights
from lsm.compiler.columns import Array, offsets_of, reduce_rows, spans
from lsm.compiler.lower import Problem

SPECIALISTS = (
    routes.SPECIALIST,
    schedules.SPECIALIST,
    recurrences.SPECIALIST,
    tours.SPECIALIST,
    trees.SPECIALIST,
    linear.SPECIALIST,
)


@dataclass(frozen=True)
class Memory:
    """All that an arm needs to go on, on any thread.

    `record` is the least cost that it has reached, and `former` what that was before its last leg.
    """

    values: Array
    weights: Array
    penalty: float
    temperatures: Range | None
    record: tuple[float, ...]
    former: tuple[float, ...]
    is_idle: bool = False  # whether it gave its last leg back, having nothing to do


class Kit:
    """What the arms on one thread share."""

    def __init__(self, worker: Worker) -> None:
        self.worker, search = worker, worker.search
        self.unit = search.weight.copy()
        self.changes = penalty.calibrate(worker)
        self._cores: dict[float, Walk] = {}
        self._specialists: dict[Specialist, Callable[[float], None]] = {}

    @cached_property
    def walk(self) -> Walk:
        return new_walk(repertoire(self.worker, sweep=True))

    @cached_property
    def capped_walk(self) -> Walk:
        """Sweeps do not look at ceilings."""
        return new_walk(repertoire(self.worker))

    @cached_property
    def squeezing_walk(self) -> Walk:
        """Trading two values throughout would hand a violation to a lighter constraint, and mend nothing."""
        kinds = [kind for kind in available(self.worker) if kind.name != "value ripple"]
        return new_walk(repertoire(self.worker, kinds))

    @cached_property
    def multilevel(self) -> multilevel.Multilevel:
        return multilevel.Multilevel(self.worker, self.walk)

    def cool(
        self, walk: Walk, style: Style, known: Range | None, work: float, squeezer: Weighting | None = None
    ) -> Range:
        known = known or Range.wide(self.changes.finest(self.worker.search.scale))
        return cooling.run_leg(
            self.worker, walk, style, self.unit, known, new_leg(self.worker, work), squeezer
        )

    @contextmanager
    def capped(self, levels: int, scales: Array) -> Iterator[None]:
        """Hold the first objectives at or below their present values, and steer by other scales meanwhile."""
        search, former = self.worker.search, self.worker.search.scale.copy()
        search.capped, search.ceiling[:], search.scale[:] = levels, search.cost, scales
        yield
        search.capped, search.scale[:] = 0, former

    @cached_property
    def reduced_costs(self) -> Array:
        return self.worker.run.shared("reduced costs", partial(relaxation.reduced_costs, self.worker.problem))

    def consult(self, specialist: Specialist, work: float) -> None:
        if specialist not in self._specialists:
            self._specialists[specialist] = specialist.start(self.worker)
        # Infinite work would tell it that it has all threads to itself.
        rest = max(left(self.worker), cooling.first_work(self.worker))
        self._specialists[specialist](min(work, rest))

    def core(self, breadth: float) -> Walk:
        """A walk among each variable's cheapest value and `breadth` others for each row."""
        if breadth not in self._cores:
            problem, costs = self.worker.problem, self.reduced_costs
            count = len(problem.sizes) + int(breadth * relaxation.rows(problem))
            chosen = costs <= np.sort(costs[np.isfinite(costs)])[:count][-1]
            self._cores[breadth] = new_walk(
                repertoire(self.worker, core.within(problem, chosen), focus=False)
            )
        return self._cores[breadth]


@dataclass(frozen=True)
class Arm:
    """`run` is given the work that the leg may take, and returns what it now knows of the temperatures."""

    name: str  # the method, then after a comma which variant of it
    run: Callable[[Kit, Range | None, float], Range | None]

    @property
    def method(self) -> str:
        return self.name.partition(",")[0]

    def leg(self, kit: Kit, memory: Memory, work: float) -> Memory:
        search = kit.worker.search
        search.weight[:], search.scale[0], search.leg_cost[:] = memory.weights, memory.penalty, memory.record
        kit.worker.load(memory.values)
        leg = new_leg(kit.worker, work)
        temperatures = self.run(kit, memory.temperatures, work)
        is_idle = search.steps <= leg.first_step + 1 and progress(leg, search) < 0.5
        record = tuple(search.leg_cost.tolist())
        values, weights = search.value.copy(), search.weight.copy()
        return Memory(values, weights, search.scale[0], temperatures, record, memory.record, is_idle)


def _anneal(style: Style, kit: Kit, known: Range | None, work: float) -> Range | None:
    return kit.cool(kit.walk, style, known, work)


def _anneal_core(style: Style, breadth: float, kit: Kit, known: Range | None, work: float) -> Range | None:
    sizes = kit.worker.problem.sizes
    cheapest = np.where(kit.reduced_costs == 0, spans(0 * sizes, sizes), 0)
    kit.worker.load(reduce_rows(np.maximum, cheapest, offsets_of(sizes)))
    return kit.cool(kit.core(breadth), style, known, work)


def _squeeze(style: Style, kit: Kit, known: Range | None, work: float) -> None:
    """Mend the constraints alone, under a ceiling on the first objective that sinks with each solution.

    It is too cold for uphill moves: among many constraints some would always be broken by chance.
    """
    worker, scales = kit.worker, np.eye(kit.worker.problem.levels)[0]
    with kit.capped(1, scales):
        if worker.search.leg_cost[0] > 0:  # it starts from the first solution, wherever that is
            worker.search.ceiling[1] = math.inf
        frozen = Range(*kit.changes.finest(scales) / np.array([12, 20, 12, 20]))
        kit.cool(kit.squeezing_walk, style, frozen, work, new_weighting(worker, kit.unit))


def refine(level: int, kit: Kit, known: Range | None, work: float) -> Range | None:
    """Anneal one of the later objectives, holding those before it."""
    scales = kit.worker.search.scale.copy()
    scales[1:] /= scales[level] * kit.changes.typical[level]
    scales[1:level] = 0
    with kit.capped(level - 1, scales):
        return kit.cool(kit.capped_walk, Style(span=0.5), known, work)


def _weigh(kit: Kit, known: Range | None, work: float) -> Range | None:
    search_by_weights(new_weighting(kit.worker, kit.unit), kit.worker.search, new_leg(kit.worker, work))
    return known


def _coarsen(kit: Kit, known: Range | None, work: float) -> None:
    kit.multilevel.run(work)


def _kick(kit: Kit, known: Range | None, work: float) -> None:
    kicks.run_leg(kit.worker, kit.walk, new_leg(kit.worker, work))


def _tabu(kit: Kit, known: Range | None, work: float) -> Range | None:
    conflicts.run_leg(kit.worker, new_leg(kit.worker, work))
    return known


def _flip(kit: Kit, known: Range | None, work: float) -> Range | None:
    flips.run(kit.worker, 0, probsat=True, leg=new_leg(kit.worker, work))
    return known


def _consult(specialist: Specialist, kit: Kit, known: Range | None, work: float) -> None:
    kit.consult(specialist, work)


def _has_bounds(problem: Problem) -> bool:
    """Whether the first objective is of only some variables, so that others can move while it is held."""
    blocks = sum(1 << number for number, plan in enumerate(problem.plans) if plan.level == 1)
    movable = np.concatenate([problem.space.free, problem.shuffled])
    return bool(np.mean(problem.space.variables.columns["watchers"][movable] & blocks != 0) < 0.6)


def arms_for(problem: Problem) -> list[Arm]:
    """The likeliest first. The linear search has a long set-up, and must show that it pays."""
    specialists = [Arm(s.name, partial(_consult, s)) for s in SPECIALISTS if s.applies(problem)]
    return sorted(specialists + _general_arms(problem), key=lambda arm: arm.name == linear.SPECIALIST.name)


def _general_arms(problem: Problem) -> list[Arm]:
    if problem.levels == 1:
        return [
            *([Arm("flips", _flip)] if flips.applies(problem) else []),
            Arm("tabu", _tabu),
            Arm("anneal, brisk weights", partial(_anneal, Style(span=0.6, rise=0.1))),
            Arm("anneal, gentle weights", partial(_anneal, Style(span=0.4, rise=0.01))),
        ]
    anneals = [
        *([Arm("multilevel", _coarsen)] if multilevel.applies(problem) else []),
        Arm("anneal", partial(_anneal, Style())),
        Arm("anneal, from hot", partial(_anneal, Style(least_hot=0.6))),
    ]
    if not any(len(plan.units) for plan in problem.plans):
        return anneals
    squeezes = [
        Arm(f"squeeze, {name} weights", partial(_squeeze, Style(rise=rise, pace=20)))
        for name, rise in (("gentle", 0.02), ("brisk", 0.1))
    ]
    style = Style(span=0.75, relief=0.0005, tighten=0.001, loosen=0.003)
    cores = [Arm(f"core, {breadth} wide", partial(_anneal_core, style, breadth)) for breadth in (10, 25)]
    return [
        *(squeezes if _has_bounds(problem) else ()),
        *anneals,
        *([Arm("kicks", _kick)] if kicks.applies(problem) else []),
        *(cores if relaxation.applies(problem) else ()),
        Arm("weighting", _weigh),
    ]
