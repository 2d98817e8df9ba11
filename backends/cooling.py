"""Annealing that calibrates itself."""

import math

from lsm.backends.engine import Search, running
from lsm.backends.metropolis import Walk, metropolis
from lsm.backends.repertoire import rebalance
from lsm.backends.worker import Worker
from lsm.compiler.native import Reals, Struct, call, entry

BINS = 64


class Cooling(Struct):
    walk: Walk
    metropolis: int
    hot: float
    cold: float
    steps: int
    until: int
    stage: int
    tried: Reals
    uphill: Reals
    improved_at: float


@entry
def cool(cooling: Cooling, search: Search) -> None:
    walk, first, began = cooling.walk, search.steps, search.clock.microseconds
    stages = 0
    while running(search):
        progress = (search.steps - first) / cooling.steps
        if cooling.until:
            progress = max(progress, (search.clock.microseconds - began) / max(cooling.until - began, 1))
        if progress >= 1:
            break
        walk.temperature = cooling.hot * math.pow(cooling.cold / cooling.hot, progress)
        before, walk.uphill = search.steps, 0
        call(cooling.metropolis, walk, search, cooling.stage)
        cooling.tried[int(progress * BINS)] += search.steps - before
        cooling.uphill[int(progress * BINS)] += walk.uphill
        stages += 1
        if stages % 8 == 0:
            rebalance(walk.repertoire, 0.95)
        if len(search.cost) > 1 and len(search.h):
            search.scale[0] = min(max(search.scale[0] * (1.01 if search.violated else 0.99), 1e-6), 1e6)


def anneal(worker: Worker, walk: Walk) -> None:
    search = worker.search
    cooling = Cooling(walk=walk, metropolis=metropolis.load(), tried=BINS, uphill=BINS)
    length = 20 * len(search.value) + 1000
    while worker.running:
        cooling.hot, cooling.cold, cooling.steps, cooling.stage = 0.5, 0.005, length, 128
        cool(cooling, search)
        length *= 2
