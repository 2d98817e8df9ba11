"""The methods that the portfolio tries. Each goes on, leg after leg, from where it left off."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lsm.backends import cooling, flips, relaxation, weighting
from lsm.backends.cooling import Range, Style
from lsm.backends.legs import new_leg
from lsm.backends.metropolis import Walk, new_walk
from lsm.backends.moves import core
from lsm.backends.portfolio import conflicts
from lsm.backends.repertoire import repertoire
from lsm.backends.worker import Worker
from lsm.compiler.columns import Array, offsets_of, reduce_rows, spans
from lsm.compiler.lower import Problem


@dataclass(frozen=True)
class Memory:
    """All that an arm needs to go on, on any thread. `record` is the least cost it has reached."""

    values: Array
    weights: Array
    penalty: float
    temperatures: Range
    record: tuple[float, ...]


class Kit:
    """What the arms on one thread share."""

    def __init__(self, worker: Worker) -> None:
        self.worker, search = worker, worker.search
        self.unit = search.weight.copy()
        self._cores: dict[float, Walk] = {}

    @cached_property
    def walk(self) -> Walk:
        return new_walk(repertoire(self.worker, sweep=True))

    @cached_property
    def reduced_costs(self) -> Array:
        return relaxation.reduced_costs(self.worker.problem)

    def core(self, breadth: float) -> Walk:
        """A walk among each variable's cheapest value and `breadth` others for each row."""
        if breadth not in self._cores:
            problem, costs = self.worker.problem, self.reduced_costs
            count = len(problem.sizes) + int(breadth * relaxation.rows(problem))
            chosen = costs <= np.sort(costs[np.isfinite(costs)])[:count][-1]
            self._cores[breadth] = new_walk(repertoire(self.worker, core.within(problem, chosen), focus=False))
        return self._cores[breadth]


@dataclass(frozen=True)
class Arm:
    """`run` is given the work that the leg may take, and returns what it now knows of the temperatures."""

    name: str
    run: Callable[[Kit, Range, float], Range]

    def leg(self, kit: Kit, memory: Memory, work: float) -> Memory:
        search = kit.worker.search
        search.weight[:], search.scale[0], search.leg_cost[:] = memory.weights, memory.penalty, memory.record
        kit.worker.load(memory.values)
        temperatures = self.run(kit, memory.temperatures, work)
        record = tuple(search.leg_cost.tolist())
        return Memory(search.value.copy(), search.weight.copy(), search.scale[0], temperatures, record)


def _anneal(style: Style, kit: Kit, known: Range, work: float) -> Range:
    return cooling.run_leg(kit.worker, kit.walk, style, kit.unit, known, new_leg(kit.worker, work))


def _anneal_core(style: Style, breadth: float, kit: Kit, known: Range, work: float) -> Range:
    sizes = kit.worker.problem.sizes
    cheapest = np.where(kit.reduced_costs == 0, spans(0 * sizes, sizes), 0)
    kit.worker.load(reduce_rows(np.maximum, cheapest, offsets_of(sizes)))
    return cooling.run_leg(kit.worker, kit.core(breadth), style, kit.unit, known, new_leg(kit.worker, work))


def _weigh(kit: Kit, known: Range, work: float) -> Range:
    weighting.run_leg(kit.worker, kit.unit, new_leg(kit.worker, work))
    return known


def _tabu(tenure: int, kit: Kit, known: Range, work: float) -> Range:
    conflicts.run_leg(kit.worker, new_leg(kit.worker, work), tenure)
    return known


def _flip(kit: Kit, known: Range, work: float) -> Range:
    flips.run(kit.worker, 0, probsat=True, leg=new_leg(kit.worker, work))
    return known


def arms_for(problem: Problem) -> list[Arm]:
    """The likeliest first."""
    import os
    if "ARMS" in os.environ:
        A = lambda *a: Arm(f"A{a}", partial(_anneal, Style(*a)))
        C = lambda k, *a: Arm(f"C{k}{a}", partial(_anneal_core, Style(*a), k))
        T = lambda t: Arm(f"T{t}", partial(_tabu, t))
        W, F = Arm("W", _weigh), Arm("F", _flip)
        return eval("[" + os.environ["ARMS"] + "]")
    if problem.levels == 1:
        return [
            *([Arm("flips", _flip)] if flips.applies(problem) else []),
            Arm("tabu", partial(_tabu, 10)),
            Arm("anneal, gentle weights", partial(_anneal, Style(0.4, 0.01))),
            Arm("weighting", _weigh),
            Arm("anneal, brisk weights", partial(_anneal, Style(0.6, 0.1))),
        ]
    if not any(len(plan.units) for plan in problem.plans):
        return [Arm(f"anneal over {span:.0%}", partial(_anneal, Style(span))) for span in (0.75, 0.45)]
    cores = (10, 3, 25) if relaxation.applies(problem) else ()
    return [
        Arm("anneal, brisk weights", partial(_anneal, Style(0.75, 0.05))),
        *(Arm(f"core of {k}", partial(_anneal_core, Style(0.75, 0.003, 0.0005, 0.0005, 0.003), k)) for k in cores),
        Arm("weighting", _weigh),
        Arm("anneal, gentle weights", partial(_anneal, Style(0.5, 0.01))),
    ]
