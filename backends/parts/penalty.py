"""Balances the levels of cost, so that one energy can stand for them all."""

import math
from dataclasses import dataclass

import numpy as np

from lsm.backends.engine.search import Search, discard, is_empty, price, random_violation, reweight
from lsm.backends.engine.worker import Worker
from lsm.backends.moves import change, swap
from lsm.backends.parts.repertoire import Repertoire, choose, propose, repertoire
from lsm.compiler.columns import Array
from lsm.compiler.native import Reals, Struct, entry, kernel

_SAMPLES, _FEWEST_HELD = 300, 3
_RAISED_AT_ONCE = 3
_HEAVIEST = 1e8


class Sample(Struct):
    repertoire: Repertoire
    deltas: Reals


@entry
def sample_moves(sample: Sample, search: Search) -> None:
    levels = len(search.delta)
    for index in range(len(sample.deltas) // levels):
        propose(sample.repertoire, choose(sample.repertoire, search), search)
        if not is_empty(search):
            price(search, math.inf)
            for level in range(levels):
                sample.deltas[index * levels + level] = search.delta[level]
            discard(search)


def _sampled(worker: Worker, focus: bool) -> Array:
    """By level, what some random changes and swaps would do to it."""
    kinds = [kind for kind in (next(change.offers(worker)), next(swap.offers(worker))) if len(kind.anchors)]
    sample = Sample(repertoire=repertoire(worker, kinds, focus), deltas=_SAMPLES * worker.problem.levels)
    sample_moves(sample, worker.search)
    return sample.deltas.reshape(_SAMPLES, -1).T


@dataclass(frozen=True)
class Changes:
    """By level, about the least change that matters, and that of a typical move."""

    least: Array
    typical: Array

    def finest(self, scales: Array) -> float:
        """The least change in energy that matters: that of the last level that counts."""
        last = scales.nonzero()[0][-1]
        return float(scales[last] * self.least[last])


def calibrate(worker: Worker) -> Changes:
    """Scale the levels: a typical move changes the first objective by 1, and each outweighs the next."""
    search, objectives = worker.search, worker.problem.grounded.objectives
    small, typical = np.array([_sizes(deltas) for deltas in np.abs(_sampled(worker, focus=False))]).T
    # Random moves of a wide variable are huge, yet in the end a whole number comes down by ones.
    whole = np.array([True, *(not objective.value.real for objective in objectives)])
    least = np.minimum(small, np.where(whole, 1, np.inf))
    least[0] = min(least[0], search.weight.min(initial=1))
    search.scale[0] = 1 / max(1, typical[0] / 8)
    search.scale[1:] = np.cumprod([1, *(least / typical / 8)[1:-1]])[: len(objectives)] / typical[1:]
    return Changes(least, typical)


def _sizes(deltas: Array) -> Array:
    """A small change and a typical one."""
    changes = np.sort(deltas[deltas > 1e-9 * deltas.max()]) if deltas.any() else np.ones(1)
    return changes[[len(changes) // 30, 7 * len(changes) // 10]]


def outbid_objectives(worker: Worker) -> bool:
    """If the objectives hold back many moves that would mend something, scale H so that most of those pay."""
    scale, sampled = worker.search.scale, _sampled(worker, focus=True)
    mended, loss = -sampled[0], scale[1:] @ sampled[1:]
    is_held = (mended > 1e-9) & (loss > scale[0] * mended)
    if is_held.sum() < _FEWEST_HELD or scale[0] >= _HEAVIEST:
        return False
    scale[0] = min(1.5 * np.median(loss[is_held] / mended[is_held]), _HEAVIEST)
    return True


class Pressure(Struct):
    """How the weights follow the search. The rates are by stage, which is about a move for each variable.

    A violated constraint gets heavier, and all sink back toward their `unit`. Against the objectives, H as a
    whole is tightened while something is violated and loosened while nothing is.
    """

    unit: Reals
    rise: float
    relief: float  # the share of the constraints that sink back a little
    tighten: float
    loosen: float
    cursor: int
    due: float


@kernel
def seek_edge(search: Search, tighter: float, looser: float) -> None:
    """Scale H so as to keep the search near the edge of feasibility, where the best solutions are."""
    search.scale[0] = min(max(search.scale[0] * (tighter if search.violated else looser), 1e-12), _HEAVIEST)


@kernel
def apply_pressure(pressure: Pressure, search: Search) -> None:
    for index in range(min(search.violated, _RAISED_AT_ONCE) if pressure.rise else 0):
        constraint = (
            search.violation[index] if search.violated <= _RAISED_AT_ONCE else random_violation(search)
        )
        if search.weight[constraint] < _HEAVIEST * pressure.unit[constraint]:
            reweight(search, constraint, pressure.rise * search.weight[constraint])
    if len(search.cost) > 1 and search.scale[len(search.cost) - 1]:
        seek_edge(search, 1 + pressure.tighten, 1 - pressure.loosen)
    pressure.due += pressure.relief * len(search.h)
    while pressure.due >= 1:
        pressure.due -= 1
        pressure.cursor = constraint = pressure.cursor + 1 if pressure.cursor + 1 < len(search.h) else 0
        ratio = search.weight[constraint] / pressure.unit[constraint]
        if ratio > 1.001:
            reweight(search, constraint, (ratio**0.8 - ratio) * pressure.unit[constraint])
        search.work += 2
