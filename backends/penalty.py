"""Balances the levels of cost, so that one energy can stand for them all."""

import math

import numpy as np

from lsm.backends.engine import Search, discard, is_empty, price, random_violation, reweight
from lsm.backends.moves import change, swap
from lsm.backends.repertoire import Repertoire, choose, propose, repertoire
from lsm.backends.worker import Worker
from lsm.compiler.columns import Array
from lsm.compiler.native import Reals, Struct, entry, kernel

_SAMPLES = 300
_RAISED_AT_ONCE = 3
_HEAVIEST = 1e4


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
                sample.deltas[index * levels + level] = abs(search.delta[level])
            discard(search)


def calibrate(worker: Worker) -> float:
    """Scale the levels so that a typical move changes the first objective by 1, and each outweighs the next.

    Returns about the least change in energy that matters.
    """
    search = worker.search
    kinds = [kind for kind in (next(change.offers(worker)), next(swap.offers(worker))) if len(kind.anchors)]
    sample = Sample(repertoire=repertoire(worker, kinds, focus=False), deltas=_SAMPLES * len(search.cost))
    sample_moves(sample, search)
    hard, *objectives = (_sizes(deltas) for deltas in sample.deltas.reshape(_SAMPLES, -1).T)
    search.scale[0] = 1 / max(1, hard[1] / 8)
    least, unit = search.scale[0] * min(hard[0], 1), 1.0
    for level, (small, typical) in enumerate(objectives, 1):
        search.scale[level] = unit / typical
        real = worker.problem.grounded.objectives[level - 1].value.real
        least = search.scale[level] * (small if real else max(min(small, 1), small / 30))
        unit = search.scale[level] * small / 8
    return float(least)


def _sizes(deltas: Array) -> Array:
    """A small change and a typical one."""
    changes = np.sort(deltas[deltas > 1e-9 * deltas.max()]) if deltas.any() else np.ones(1)
    return changes[[len(changes) // 30, 7 * len(changes) // 10]]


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
def apply_pressure(pressure: Pressure, search: Search) -> None:
    for index in range(min(search.violated, _RAISED_AT_ONCE) if pressure.rise else 0):
        constraint = search.violation[index] if search.violated <= _RAISED_AT_ONCE else random_violation(search)
        if search.weight[constraint] < _HEAVIEST * pressure.unit[constraint]:
            reweight(search, constraint, pressure.rise * search.weight[constraint])
    if len(search.cost) > 1:
        factor = 1 + pressure.tighten if search.violated else 1 - pressure.loosen
        search.scale[0] = min(max(search.scale[0] * factor, 1e-12), _HEAVIEST)
    pressure.due += pressure.relief * len(search.h)
    while pressure.due >= 1:
        pressure.due -= 1
        pressure.cursor = constraint = pressure.cursor + 1 if pressure.cursor + 1 < len(search.h) else 0
        ratio = search.weight[constraint] / pressure.unit[constraint]
        if ratio > 1.001:
            reweight(search, constraint, (ratio**0.8 - ratio) * pressure.unit[constraint])
        search.work += 2
