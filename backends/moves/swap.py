"""Two variables trade values: members of one group, or free variables of one array."""

import math
from collections.abc import Iterator

import numpy as np

from lsm.backends.engine.search import Search, assign
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Mover, Moves, mask_of
from lsm.compiler.labels import label_of, value_of
from lsm.compiler.lower import Problem
from lsm.compiler.native import Indices, entry, kernel
from lsm.compiler.proximity.block import index_by
from lsm.compiler.proximity.state import FREE, below

_TRIES = 256
_CACHED = 50_000
_PICKED_FROM = 16


class Arrays(Mover):
    array: Indices  # by variable, or -1
    start: Indices
    variable: Indices


@kernel
def partner(search: Search, variable: int, hint: int, pool: Indices, start: int, stop: int) -> int:
    """One of `pool[start:stop]` with another value, the hinted one if that is soon found."""
    other = variable
    for attempt in range(min(_TRIES, 8 * (stop - start))):
        # In a pool too large for the cache, a random member is a long wait away and the next one is as good.
        search.turn += 1
        other = pool[
            start + (search.turn % (stop - start) if stop - start > _CACHED else below(search, stop - start))
        ]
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
def carried(search: Search, giver: int, taker: int) -> int:
    """The taker's value for the member that the giver has. It may be one that it does not admit."""
    return value_of(search.labels, taker, label_of(search.labels, giver, search.value[giver]))


@kernel
def trade(search: Search, one: int, other: int) -> None:
    """Add the trade to the move, if the two differ and the space allows it."""
    group, value, other_value = search.space.variables[one].group, search.value[one], search.value[other]
    if group == FREE:
        value, other_value = carried(search, one, other), carried(search, other, one)
    allowed = group >= 0 or (
        group == FREE and admits(search, one, other_value) and admits(search, other, value)
    )
    if allowed and group == search.space.variables[other].group and other_value != search.value[one]:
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


@kernel
def scored_rise(search: Search, variable: int, value: int) -> float:
    slot, rise = search.space.variables[variable].slot, 0.0
    for level in range(len(search.scale) if slot >= 0 else 0):
        at = level * search.space.slots + slot
        rise += search.scale[level] * (search.score[at + value] - search.score[at + search.value[variable]])
    return rise


@entry
def propose_picked(mover: Mover, search: Search, variable: int, hint: int) -> None:
    """Of several swaps, the one that the scores like best."""
    if search.space.variables[variable].group >= 0:
        group, best, least = search.space.groups[search.space.variables[variable].group], variable, math.inf
        search.work += 4 * _PICKED_FROM
        for _ in range(_PICKED_FROM):
            other = search.space.members[group.start + below(search, group.stop - group.start)]
            rise = scored_rise(search, variable, search.value[other]) + scored_rise(
                search, other, search.value[variable]
            )
            if rise < least and search.value[other] != search.value[variable]:
                best, least = other, rise
        trade(search, variable, best)


def arrays_of(problem: Problem) -> Arrays:
    """The free variables of each array that has several."""
    array = np.full(len(problem.sizes), -1)
    for number, variables in enumerate(problem.arrays):
        array[variables] = number
    array[~mask_of(problem, problem.space.free)] = -1
    array[np.bincount(array + 1)[array + 1] < 2] = -1
    (members,) = (array >= 0).nonzero()
    start, variable = index_by(array[members], len(problem.arrays), members)
    return Arrays(array=array, start=start, variable=variable)


def offers(worker: Worker) -> Iterator[Moves]:
    yield Moves("swap", propose_swap, Mover(), worker.problem.shuffled)
    if worker.search.scored and len(worker.problem.shuffled) > 4 * _PICKED_FROM:
        yield Moves("picked swap", propose_picked, Mover(), worker.problem.shuffled)
    if len(worker.problem.space.free) > 1:
        arrays = arrays_of(worker.problem)
        yield Moves("exchange", propose_exchange, arrays, arrays.variable)
