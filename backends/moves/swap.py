"""Two variables trade values: members of one group, or free variables of one array."""

from collections.abc import Iterator

import numpy as np

from lsm.backends.engine import Search, assign, change
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.worker import Worker
from lsm.compiler.native import Indices, entry, kernel
from lsm.compiler.proximity.state import below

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


@entry
def propose_swap(mover: Mover, search: Search, variable: int, hint: int) -> None:
    if search.space.variables[variable].group >= 0:
        group = search.space.groups[search.space.variables[variable].group]
        other = partner(search, variable, hint, search.space.members, group.start, group.stop)
        if search.value[other] != search.value[variable]:
            assign(search, variable, search.value[other])
            assign(search, other, search.value[variable])


@kernel
def admits(search: Search, variable: int, value: int) -> bool:
    return search.space.variables[variable].low <= value <= search.space.variables[variable].high


@entry
def propose_exchange(arrays: Arrays, search: Search, variable: int, hint: int) -> None:
    array = arrays.array[variable]
    if array >= 0:
        other = partner(search, variable, hint, arrays.variable, arrays.start[array], arrays.start[array + 1])
        if admits(search, variable, search.value[other]) and admits(search, other, search.value[variable]):
            change(search, variable, search.value[other])
            change(search, other, search.value[variable])


def offers(worker: Worker) -> Iterator[Moves]:
    problem = worker.problem
    yield Moves("swap", propose_swap, Mover(), problem.shuffled)
    free, array = problem.space.free, np.full(len(problem.sizes), -1)
    firsts = np.array(
        [declared.first for declared in problem.grounded.arrays if declared.count] + [len(array)]
    )
    start = free.searchsorted(firsts)
    array[free] = firsts.searchsorted(free, "right") - 1
    anchors = free[np.diff(start)[array[free]] > 1]
    yield Moves(
        "exchange",
        propose_exchange,
        Arrays(array=array, start=start, variable=free),
        anchors,
        symmetric=False,
    )
