"""The local search with which population methods improve each new state."""

from typing import Any

import numpy as np

from lsm.backends.engine.search import Search, energy, running
from lsm.backends.engine.states import gene_count
from lsm.backends.engine.worker import Worker
from lsm.backends.options import option
from lsm.backends.parts.common import Common, adapt_penalty, noise_floor, penalty_rate, walk_for
from lsm.backends.parts.metropolis import Walk, metropolis
from lsm.backends.parts.neighbourhood import WIDE
from lsm.backends.parts.repertoire import rebalance
from lsm.compiler.native import Struct, call, kernel

_STRETCHES = 4
_PATIENCE_A_GENE = 20


class LocalSearch(Struct):
    walk: Walk  # at a temperature of 0
    metropolis: int
    stretch: int  # or 0 for no search at all
    penalty_rate: float


def local_search_option(default: str) -> Any:
    return option(
        None,
        f"local search on a new state ends after so many moves without gain; 0 for none. Left out, {default}",
    )


def new_local_search(worker: Worker, settings: Common, patience: int | None) -> LocalSearch:
    if patience is None:  # a wide variable has a step of every magnitude to try
        sizes = worker.problem.sizes[worker.problem.space.free]
        patience = _PATIENCE_A_GENE * (gene_count(worker) + 4 * int(np.log2(sizes[sizes > WIDE]).sum()) + 5)
    return LocalSearch(
        walk=walk_for(worker, settings),
        metropolis=metropolis.load(),
        stretch=-(-patience // _STRETCHES),
        penalty_rate=penalty_rate(worker, settings, 1.1),
    )


@kernel
def improve(local: LocalSearch, search: Search) -> None:
    """Take the moves that do not raise the energy, for as long as some lower it."""
    lowest, idle = energy(search), 0
    while local.stretch and idle < _STRETCHES and running(search):
        call(local.metropolis, local.walk, search, local.stretch)
        rebalance(local.walk.repertoire, 0.98)
        idle = 0 if energy(search) < lowest - noise_floor(search) - 1e-12 * abs(lowest) else idle + 1
        lowest = min(lowest, energy(search))
    adapt_penalty(search, local.penalty_rate)
