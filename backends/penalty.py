"""Balances the levels of cost, so that one energy can stand for them all."""

import numpy as np

from lsm.backends.engine import Search, discard, is_empty, price
from lsm.backends.repertoire import Repertoire, choose, propose, repertoire
from lsm.backends.worker import Worker
from lsm.compiler.native import Reals, Struct, entry

_SAMPLES = 400


class Sample(Struct):
    repertoire: Repertoire
    deltas: Reals


@entry
def sample_moves(sample: Sample, search: Search) -> None:
    levels = len(search.delta)
    for index in range(len(sample.deltas) // levels):
        propose(sample.repertoire, choose(sample.repertoire, search), search)
        if not is_empty(search):
            price(search, np.inf)
            for level in range(levels):
                sample.deltas[index * levels + level] = abs(search.delta[level])
            discard(search)


def calibrate(worker: Worker) -> None:
    """Scale the objectives so that a typical move changes the first by 1, and each outweighs the next."""
    search = worker.search
    if len(search.cost) == 1:
        return
    sample = Sample(repertoire=repertoire(worker), deltas=_SAMPLES * len(search.cost))
    sample_moves(sample, search)
    unit = 1.0
    for level, deltas in enumerate(sample.deltas.reshape(_SAMPLES, -1).T[1:], 1):
        changes = deltas[deltas > 1e-9 * deltas.max()] if deltas.any() else np.ones(1)
        small, typical = np.quantile(changes, [0.05, 0.7])
        search.scale[level] = unit / typical
        unit = search.scale[level] * small / 8
