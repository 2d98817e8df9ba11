"""Simulated tempering (Marinari and Parisi): the temperature is part of the state.

The pair of a state s and a level k has probability proportional to exp(g[k] - E(s) / T[k]). The weights g are
learnt by Wang and Landau's rule, with a gain that fades, so that all levels come to be visited equally often.
"""

import math
from dataclasses import dataclass

from lsm.backends.engine.search import Search, energy, running
from lsm.backends.engine.worker import Worker
from lsm.backends.options import Backend, option
from lsm.backends.parts.common import adapt_penalty, begin, penalty_rate, walk_for
from lsm.backends.parts.metropolis import Walk, metropolis
from lsm.backends.parts.repertoire import rebalance
from lsm.backends.parts.temperatures import Laddered, ladder, round_length
from lsm.compiler.native import Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below, uniform


@dataclass(frozen=True)
class Settings(Laddered):
    levels: int = option(16, "how many temperatures the ladder has", low=2, high=10_000)


class Tempering(Struct):
    walk: Walk
    metropolis: int
    round: int
    penalty_rate: float
    temperature: Reals  # by level, the hottest first
    weight: Reals
    level: int
    deepest: int  # level that has been proposed
    crossings: int  # from one end of the ladder to the other


@kernel
def change_level(tempering: Tempering, search: Search) -> None:
    level, last = tempering.level, len(tempering.weight) - 1
    tempering.weight[level] -= 1 / (1 + tempering.crossings)
    other = level + 2 * below(search, 2) - 1
    if not 0 <= other <= last:
        return
    toll = (1 / tempering.temperature[other] - 1 / tempering.temperature[level]) * energy(search)
    if other > tempering.deepest:  # a first guess at its weight: the one that makes this step even
        tempering.deepest, tempering.weight[other] = other, tempering.weight[level] + toll
    if uniform(search) < math.exp(tempering.weight[other] - tempering.weight[level] - toll):
        tempering.level = other
        tempering.crossings += other == (0 if tempering.crossings & 1 else last)


@entry
def temper(tempering: Tempering, search: Search) -> None:
    while running(search):
        tempering.walk.temperature = tempering.temperature[tempering.level]
        call(tempering.metropolis, tempering.walk, search, tempering.round)
        rebalance(tempering.walk.repertoire, 0.98)
        if tempering.level == len(tempering.weight) - 1:
            adapt_penalty(search, tempering.penalty_rate)
        change_level(tempering, search)


def new_tempering(worker: Worker, settings: Settings) -> Tempering:
    walk = walk_for(worker, settings)
    return Tempering(
        walk=walk,
        metropolis=metropolis.load(),
        round=round_length(worker, settings),
        penalty_rate=penalty_rate(worker, settings, 1.05),
        temperature=ladder(worker, walk, settings, settings.levels),
        weight=settings.levels,
    )


def run(worker: Worker, settings: Settings) -> None:
    begin(worker, settings)
    temper(new_tempering(worker, settings), worker.search)


BACKEND = Backend("tempering", "Anneals while the temperature wanders up and down a ladder", Settings, run)
