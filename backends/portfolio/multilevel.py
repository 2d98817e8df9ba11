"""Multilevel annealing, as in graph partitioners: large clusters settle first, and then ever smaller ones.

Each cycle keeps apart what the last loser kept apart, so it can take the best of two states, as in Sanders
and Schulz's KaFFPaE.
"""

import numpy as np

from lsm.backends.engine import legs
from lsm.backends.engine.worker import Worker
from lsm.backends.moves import clusters
from lsm.backends.parts.metropolis import Walk, metropolis, new_walk
from lsm.backends.parts.repertoire import repertoire
from lsm.compiler.lower import Problem

_FEWEST_VARIABLES, _LEAST_SHARE = 20, 0.75
# In units of the pull on a cluster: the temperatures, and what a step of h weighs for each of its variables.
_HOT, _COLD, _PENALTY = (0.1, 0.25), 0.03, (0.3, 0.7)
_STAGES, _MOST_SWEEPS, _WORK_A_LINK = 4, 5, 150
_CLOSING_STAGES = 8


def applies(problem: Problem) -> bool:
    movable = len(problem.space.free) + len(problem.shuffled)
    return len(clusters.attracted(problem)[1]) >= max(_FEWEST_VARIABLES, _LEAST_SHARE * movable)


class Multilevel:
    """`walk` has the ordinary moves, with which each cycle ends."""

    def __init__(self, worker: Worker, walk: Walk) -> None:
        self.worker, self.fine, self.hierarchy = worker, walk, clusters.new_hierarchy(worker)
        self.coarse = new_walk(repertoire(worker, clusters.within(worker, self.hierarchy), focus=False))

    def run(self, work: float) -> None:
        worker, search, hierarchy = self.worker, self.worker.search, self.hierarchy
        affordable = min(work, legs.left(worker)) / (_WORK_A_LINK * len(hierarchy.block.neighbour))
        leg, kept, least = legs.new_leg(worker, work), search.value.copy(), search.cost.tolist()
        while legs.progress(leg, search) < 1:
            bests = search.bests
            self._cycle(int(np.clip(affordable, 1, _MOST_SWEEPS)))
            self._close()
            if search.bests > bests:
                worker.load(search.best)
            if search.cost.tolist() <= least:
                hierarchy.rival[:], kept, least = kept, search.value.copy(), search.cost.tolist()
            else:
                hierarchy.rival[:] = search.value
                worker.load(kept)

    def _cycle(self, sweeps: int) -> None:
        search, hierarchy, rng = self.worker.search, self.hierarchy, self.worker.rng
        clusters.coarsen(hierarchy, search)
        shares, penalty = np.geomspace(rng.uniform(*_HOT), _COLD, _STAGES), rng.uniform(*_PENALTY)
        for layer in range(rng.integers(hierarchy.depth // 2, hierarchy.depth), -1, -1):
            start, stop, pull = hierarchy.layers.columns[layer].tolist()
            hierarchy.layer, pull = layer, pull * search.scale[1]
            search.scale[0] = max(penalty * pull * (stop - start) / len(hierarchy.members), 1e-9)
            for self.coarse.temperature in shares * pull:
                metropolis(self.coarse, search, sweeps * (stop - start))

    def _close(self) -> None:
        search, self.fine.temperature = self.worker.search, self.coarse.temperature / 4
        for _ in range(_CLOSING_STAGES):
            metropolis(self.fine, search, 4 * len(self.hierarchy.members))
            if not search.violated:
                break
            search.scale[0] *= 2
