"""Two variables trade values: members of one group, or free variables of one array."""

from collections.abc import Iterator

import numpy as np

from lsm.backends.engine import Search, assign
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.worker import Worker
from lsm.compiler.columns import join, offsets_of, owners
from lsm.compiler.native import Indices, entry, kernel
from lsm.compiler.proximity.state import FREE, below

_TRIES = 256


class Arrays(Mover):
    array: Indices  # by variable, or -1
    start: Indices
    variable: Indices


@kernel
def partner(search: Search, variable: int, hint: int, pool: Indices, start: int, stop: int) -> int:
    """One of `pool[start:stop]` with another value, the hinted one if that is soon found."""
    other = variable
    for attempt in range(min(_TRIES, 8 * (stop - start))):
        other = pool[start + below(search, stop - start)]
        search.work += 2
        if search.value[other] != search.value[variable] and (
            hint < 0 or attempt > 32 or search.value[other] == hint
        ):
            break
    return int(other)


@kernel
def admits(search: Search, variable: int, value: int) -> bool:
    return search.space.variables[variable].low <= value <= search.space.variables[variable].high


@kernel
def trade(search: Search, one: int, other: int) -> None:
    """Add the trade to the move, if the two differ and the space allows it."""
    group, value, other_value = search.space.variables[one].group, search.value[one], search.value[other]
    allowed = group >= 0 or (
        group == FREE and admits(search, one, other_value) and admits(search, other, value)
    )
    if allowed and group == search.space.variables[other].group and value != other_value:
        assign(search, one, other_value)
        assign(search, other, value)


@entry
def propose_swap(mover: Mover, search: Search, variable: int, hint: int) -> None:
    if search.space.variables[variable].group >= 0:
        group = search.space.groups[search.space.variables[variable].group]
        trade(
            search, variable, partner(search, variable, hint, search.space.members, group.start, group.stop)
        )


@entry
def propose_exchange(arrays: Arrays, search: Search, variable: int, hint: int) -> None:
    array = arrays.array[variable]
    if array >= 0:
        start, stop = arrays.start[array], arrays.start[array + 1]
        trade(search, variable, partner(search, variable, hint, arrays.variable, start, stop))


def offers(worker: Worker) -> Iterator[Moves]:
    problem = worker.problem
    yield Moves("swap", propose_swap, Mover(), problem.shuffled)
    is_free = np.zeros(len(problem.sizes), bool)
    is_free[problem.space.free] = True
    pool = [np.unique(variables[is_free[variables]]) for variables in problem.arrays]
    pool = [variables for variables in pool if len(variables) > 1]
    start, variable = offsets_of(np.array([len(variables) for variables in pool], np.int64)), join(pool)
    array = np.full(len(problem.sizes), -1)
    array[variable] = owners(start)
    arrays = Arrays(array=array, start=start, variable=variable)
    yield Moves("exchange", propose_exchange, arrays, variable, symmetric=False)
