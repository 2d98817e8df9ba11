"""Two arrays of one shape often describe one thing, as a lecture's time and its room do. These move both."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from lsm.backends.engine.search import Search, change
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import is_free, other_value
from lsm.backends.moves.mover import Mover, Moves, mask_of
from lsm.backends.moves.swap import partner, trade
from lsm.compiler.native import Indices, entry, kernel
from lsm.compiler.proximity.state import below

_MOST_PAIRS = 3


class Twins(Mover):
    twin: Indices  # by variable, or -1
    variables: Indices  # those of one array, then those of the other


@kernel
def mate(search: Search, variable: int) -> int:
    """Someone to trade with in the variable's group, or -1 if it is in none."""
    if search.space.variables[variable].group < 0:
        return -1
    group = search.space.groups[search.space.variables[variable].group]
    return partner(search, variable, -1, search.space.members, group.start, group.stop)


@entry
def propose(twins: Twins, search: Search, variable: int, hint: int) -> None:
    twin = twins.twin[variable]
    if twin < 0:
        return
    other = mate(search, variable)
    if other < 0 and below(search, 2):
        other = twins.variables[below(search, len(twins.variables))]
    if other >= 0:
        trade(search, variable, other if other != twin else variable)
    elif is_free(search, variable):
        change(search, variable, other_value(search, variable))
    if other >= 0 and other != twin and twins.twin[other] >= 0:
        trade(search, twin, twins.twin[other])
    elif other != twin and is_free(search, twin):
        change(search, twin, other_value(search, twin))


def offers(worker: Worker) -> Iterator[Moves]:
    problem = worker.problem
    is_movable = mask_of(problem, problem.space.free, problem.shuffled)
    arrays = [array for array in problem.arrays if array.size > 1 and is_movable[array].mean() > 0.5]
    pairs = ((one, other) for one, other in combinations(arrays[:16], 2) if one.shape == other.shape)
    for one, other in islice(pairs, _MOST_PAIRS):
        variables, twin = np.concatenate([one.ravel(), other.ravel()]), np.full(len(problem.sizes), -1)
        if np.bincount(variables).max() == 1:
            twin[one], twin[other] = other, one
            yield Moves(
                "twin", propose, Twins(twin=twin, variables=variables), variables[is_movable[variables]]
            )
