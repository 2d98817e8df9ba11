"""Loops that go through all moves of a kind in turn, and reject most of them by the scores alone.

A sweep's entry takes `(sweeper, heat, search, steps)` and runs Metropolis's rule itself.
"""

from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Moves
from lsm.backends.sweeps import changes, reversals, spins, swaps

_SWEEPS = {"change": (spins, changes), "swap": (swaps,), "2-opt": (reversals,)}


def in_place_of(moves: Moves, worker: Worker) -> Moves | None:
    offers = (sweep.offer(worker) for sweep in _SWEEPS.get(moves.name, ()))
    return next((offer for offer in offers if offer), None) if len(worker.search.cost) <= 2 else None
