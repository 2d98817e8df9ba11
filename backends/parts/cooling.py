"""Annealing that calibrates itself.

Each leg cools geometrically and notes what happened at each temperature. The next then starts where few
uphill moves pass, and ends where nothing more was gained.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from lsm.backends.engine import legs
from lsm.backends.engine.legs import Leg, new_leg, progress
from lsm.backends.engine.search import Search, energy
from lsm.backends.engine.worker import Worker
from lsm.backends.parts import penalty
from lsm.backends.parts.metropolis import Walk, metropolis
from lsm.backends.parts.penalty import Pressure, apply_pressure
from lsm.backends.parts.repertoire import Repertoire, rebalance
from lsm.backends.weighting import Weighting, lower_ceiling
from lsm.compiler.columns import Array
from lsm.compiler.native import Reals, Struct, call, entry

_BINS = 40  # the last is a quench
_HOT_ACCEPTANCE = 0.1
_FLUID_ACCEPTANCE = 0.01
_FROZEN_ACCEPTANCE = 1e-5
_NEGLIGIBLE = 1e-3  # of a leg's whole gain
_SLOW_DESCENT = 0.98  # of H, left after a sixteenth more steps
_CUT_SHORT = 0.05
_REBALANCE_WORK = 50_000
_FEWEST_STAGES = 500
_CLOSING = 4  # bins, in which a search that violates something is pressed hard


@dataclass(frozen=True)
class Style:
    """`span` is how much of the range of temperatures is used, from the cold end. See `Pressure` too."""

    span: float = 0.8
    least_hot: float = 0.0  # where costs are of many sizes, large ones freeze while small ones pass freely
    rise: float = 0.02
    relief: float = 0.002
    tighten: float = 0.0005
    loosen: float = 0.004
    pace: float = 1.0  # stages for each move of every variable


@dataclass(frozen=True)
class Range:
    """The temperatures that a leg spans, the limits that they may drift to, and how many legs have told."""

    hot: float
    cold: float
    hottest: float
    coldest: float
    legs: int = 0

    @classmethod
    def wide(cls, least_change: float) -> "Range":
        """From where a typical move passes, which `calibrate` makes 1, to where the least rise does not."""
        cold = min(least_change, 1) / 20
        return cls(1.0, cold, 2.0, cold / 4)


class Cooling(Struct):
    walk: Walk
    pressure: Pressure
    metropolis: int
    # If not 0, an entry that is called with `(squeezer, search)` whenever nothing is violated.
    squeeze: int
    squeezer: int
    stage: int
    hot: float
    cold: float
    penalty: float  # as it stood before the leg closed in on a solution
    # By bin of progress.
    tried: Reals
    uphill: Reals
    lowest: Reals


@entry
def cool(cooling: Cooling, search: Search, leg: Leg) -> None:
    walk, balanced, steps = cooling.walk, search.work, 16
    pressed, pressed_at, cooling.penalty = search.steps, 0.0, search.scale[0]
    while progress(leg, search) < 1:
        done, before, work = min(progress(leg, search), 0.999) * _BINS, search.steps, search.work
        walk.temperature = cooling.hot * math.pow(cooling.cold / cooling.hot, done / (_BINS - 1))
        walk.temperature, walk.uphill = walk.temperature * (0.1 if done >= _BINS - 1 else 1.0), 0
        call(cooling.metropolis, walk, search, steps)
        # Long enough to pay for this loop, and short enough for a short leg.
        is_short = search.work - work < min(leg.work / 500, 20_000)
        steps = min(2 * steps, cooling.stage) if is_short else max(steps - steps // 8, 16)
        cooling.tried[int(done)] += search.steps - before
        cooling.uphill[int(done)] += walk.uphill
        if len(search.cost) == 1 or not (search.violated or cooling.squeeze):
            level = energy(search) if len(search.cost) > 1 else search.cost[0]
            cooling.lowest[int(done)] = min(cooling.lowest[int(done)], level)
        if cooling.squeeze and not search.violated:
            call(cooling.squeeze, cooling.squeezer, search)
        if search.work > balanced + _REBALANCE_WORK:
            rebalance(walk.repertoire, 0.99)
            balanced = search.work
        # A short leg has as many stages as a long one needs to get its weights right.
        due = max((search.steps - pressed) / cooling.stage, (done - pressed_at) / _BINS * _FEWEST_STAGES)
        for _ in range(int(due) if len(search.h) else 0):
            apply_pressure(cooling.pressure, search)
            pressed, pressed_at = search.steps, done
            if done < _BINS - _CLOSING:
                cooling.penalty = search.scale[0]
            elif search.violated and len(search.cost) > 1 and not cooling.squeeze:
                cooling.pressure.rise = max(cooling.pressure.rise, 0.1)
                search.scale[0] = min(1.03 * search.scale[0], 100 * cooling.penalty)
    search.scale[0] = cooling.penalty


def run_leg(
    worker: Worker,
    walk: Walk,
    style: Style,
    unit: Array,
    known: Range,
    leg: Leg,
    squeezer: Weighting | None = None,
) -> Range:
    """Cool once from the present state, and return what is then known of the useful temperatures."""
    search = worker.search
    span = style.span if known.legs > 1 else 1.0
    pressure = Pressure(
        unit=unit, rise=style.rise, relief=style.relief, tighten=style.tighten, loosen=style.loosen
    )
    cooling = Cooling(
        walk=walk,
        pressure=pressure,
        metropolis=metropolis.load(),
        stage=max(128, int((len(worker.problem.space.free) + len(worker.problem.shuffled)) / style.pace)),
        hot=max(known.cold * (known.hot / known.cold) ** span, style.least_hot),
        cold=known.cold,
        tried=_BINS,
        uphill=_BINS,
        lowest=np.full(_BINS, np.inf),
    )
    if squeezer:
        cooling.squeeze, cooling.squeezer = lower_ceiling.load(), squeezer.address
    cool(cooling, search, leg)
    if search.leg_cost[0] > 0 and len(search.cost) > 1 and not squeezer:
        search.scale[0] *= 2
    return _revised(known, cooling, span)


def _revised(known: Range, cooling: Cooling, span: float) -> Range:
    if cooling.tried.sum() < 10 * cooling.stage:
        return known  # the leg was too short to tell
    temperatures = cooling.hot * (cooling.cold / cooling.hot) ** ((np.arange(_BINS) + 0.5) / (_BINS - 1))
    acceptance = cooling.uphill / np.maximum(cooling.tried, 1)
    hot = known.hot
    if len(melted := (acceptance > _HOT_ACCEPTANCE).nonzero()[0]):
        hot = temperatures[melted[-1]]
    elif span == 1 and acceptance[:3].max() < _HOT_ACCEPTANCE / 3:
        hot = min(1.5 * hot, known.hottest)
    alive = acceptance > _FROZEN_ACCEPTANCE
    lowest = np.minimum.accumulate(np.where(np.arange(_BINS) < 2, np.inf, cooling.lowest))
    if np.isfinite(lowest[_BINS // 2]):
        still_to_gain = lowest - lowest[-1]
        alive &= still_to_gain > _NEGLIGIBLE * still_to_gain[np.isfinite(lowest)][0]
    cold = 0.7 * temperatures[alive.nonzero()[0][-1]] if alive.any() else 1.5 * known.cold
    cold = max(math.sqrt(cold * known.cold) if known.legs else cold / 1.5, known.coldest)
    if acceptance[-4:-1].mean() > _FLUID_ACCEPTANCE and _was_cut_short(cooling.lowest):
        cold = known.cold / 3
    cold = min(cold, hot / 2)
    return replace(known, hot=hot, cold=cold, coldest=min(cold, known.coldest), legs=known.legs + 1)


def _was_cut_short(lowest: Array) -> bool:
    """Whether the last bins still gained much against the whole cooling."""
    seen = lowest[2:][np.isfinite(lowest[2:])]
    return len(seen) > 8 and seen[-6:-1].mean() - seen[-1] > _CUT_SHORT * (seen[:5].mean() - seen[-1]) > 0


def descend(worker: Worker, walk: Walk) -> None:
    """Take what comes cheaply, which on a loosely constrained model of any size is all there is to take."""
    search, walk.temperature = worker.search, 0.0
    least = 64 + walk.burst * len(walk.repertoire.offers) * bool(search.violated)  # a burst of each
    steps, stalls, began, first = least, 0, search.steps, search.scale[0]
    while worker.running and stalls < 3:
        before = search.best_cost[0] * (1 if search.steps - began < worker.problem.size else _SLOW_DESCENT)
        metropolis(walk, search, steps)
        balance(walk.repertoire, 0.7)
        stalls = stalls + 1 if search.best_cost[0] >= before or not search.violated else 0
        if stalls == 2 and search.violated and len(search.cost) > 1 and penalty.outbid_objectives(worker):
            stalls = 0
        steps = least + (search.steps - began) // 16
    # Annealing needs less of a penalty than a descent, and more would freeze it.
    search.scale[0] = math.sqrt(first * search.scale[0])


@entry
def balance(repertoire: Repertoire, memory: float) -> None:
    rebalance(repertoire, memory)


def first_work(worker: Worker) -> float:
    return 100_000 + 100.0 * worker.problem.size


def anneal(worker: Worker, walk: Walk) -> None:
    """Ever longer legs, the last stretched to the end of the run."""
    unit, work = worker.search.weight.copy(), first_work(worker)
    known = Range.wide(penalty.calibrate(worker).finest(worker.search.scale))
    style = Style() if worker.problem.levels > 1 else Style(span=0.5)
    while worker.running:
        leg = new_leg(worker, work if 6 * work < legs.left(worker) else math.inf)
        known, work = run_leg(worker, walk, style, unit, known, leg), 2 * work
