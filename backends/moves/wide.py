"""Moves for variables that are amounts rather than choices. None of them goes through the values."""

import math
from collections.abc import Iterator

from lsm.backends.engine.search import Search, change, discard, price
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import is_free
from lsm.backends.moves.mover import Mover, Moves, mask_of
from lsm.backends.moves.swap import Arrays, arrays_of
from lsm.compiler.columns import Array
from lsm.compiler.native import entry, kernel
from lsm.compiler.proximity.general.network import Network
from lsm.compiler.proximity.rows import Rows
from lsm.compiler.proximity.state import below, random_bits
from lsm.compiler.proximity.tables import Tables

_WIDE = 8
_TRIES = 512


@kernel
def room(search: Search, variable: int, direction: int) -> int:
    domain = search.space.variables[variable]
    return int(domain.high - search.value[variable] if direction > 0 else search.value[variable] - domain.low)


@kernel
def any_magnitude(search: Search, most: int) -> int:
    """From 1 to `most`, each power of two about as likely; 0 if `most` is."""
    bits = 0
    while most >> bits > 0:
        bits += 1
    return min(1 + below(search, 1 << min(below(search, bits + 1), 62)), most)


@kernel
def shift(search: Search, variable: int, other: int, step: int) -> None:
    """Add to one variable, and take as much from the other unless that is -1."""
    change(search, variable, search.value[variable] + step)
    if other >= 0:
        change(search, other, search.value[other] - step)


@kernel
def counterpart(arrays: Arrays, search: Search, variable: int, direction: int) -> int:
    """Another variable of the array that can give what this one takes: often the next or the last. Or -1."""
    array = arrays.array[variable]
    for _ in range(16 if array >= 0 else 0):
        start, count = arrays.start[array], arrays.start[array + 1] - arrays.start[array]
        other = (
            arrays.variable[start + below(search, count)]
            if below(search, 4)
            else variable + 2 * below(search, 2) - 1
        )
        if (
            0 <= other < len(arrays.array)
            and arrays.array[other] == array
            and other != variable
            and room(search, other, -direction)
        ):
            return int(other)
    return -1


@kernel
def way_to_go(search: Search, variable: int, hint: int) -> int:
    direction = 1 if (hint > search.value[variable] if hint >= 0 else random_bits(search) < 0) else -1
    return direction if room(search, variable, direction) else -direction


@entry
def propose_nudge(mover: Mover, search: Search, variable: int, hint: int) -> None:
    if is_free(search, variable):
        direction = way_to_go(search, variable, hint)
        shift(search, variable, -1, direction * any_magnitude(search, room(search, variable, direction)))


@entry
def propose_transfer(arrays: Arrays, search: Search, variable: int, hint: int) -> None:
    direction = way_to_go(search, variable, hint)
    other = counterpart(arrays, search, variable, direction)
    if other >= 0:
        most = min(room(search, variable, direction), room(search, other, -direction))
        shift(search, variable, other, direction * any_magnitude(search, most))


@kernel
def any_in_use(arrays: Arrays, search: Search, array: int) -> int:
    """A variable of the array that is above its least value, if one is soon found."""
    start, count = arrays.start[array], arrays.start[array + 1] - arrays.start[array]
    for _ in range(min(_TRIES, 2 * count)):
        variable = arrays.variable[start + below(search, count)]
        search.work += 3
        if room(search, variable, -1):
            break
    return int(variable)


@entry
def propose_rebalance(arrays: Arrays, search: Search, variable: int, hint: int) -> None:
    """A transfer between two amounts in use. Where few are, other transfers mostly open a new one."""
    array = arrays.array[variable]
    if array >= 0:
        giver, taker = any_in_use(arrays, search, array), any_in_use(arrays, search, array)
        if giver != taker:
            most = min(room(search, taker, 1), room(search, giver, -1))
            shift(search, taker, giver, any_magnitude(search, most))


@entry
def propose_jump(arrays: Arrays, search: Search, variable: int, hint: int) -> None:
    """Go on in one direction, alone or against a counterpart, to where the energy first bends upward."""
    if not is_free(search, variable):
        return
    direction = way_to_go(search, variable, hint)
    other = -1 if below(search, 2) else counterpart(arrays, search, variable, direction)
    near, far = 0, room(search, variable, direction)
    far, slope, step = min(far, room(search, other, -direction)) if other >= 0 else far, 0.0, 1
    while near < far:  # the first step gives the slope, then the far end is tried, and then halves
        shift(search, variable, other, direction * step)
        delta = price(search, math.inf)
        discard(search)
        slope = delta if near == 0 else slope
        near, far = (step, far) if delta <= step * slope + 1e-9 * abs(delta) else (near, step - 1)
        step = far if step == 1 else near + (far - near + 1) // 2
    shift(search, variable, other, direction * near)


def amounts(worker: Worker) -> Array:
    """By variable, whether anything depends on its size rather than on which value it has."""
    lists = [(worker.problem.space.variables.columns["slot"] < 0).nonzero()[0]]
    for block in worker.blocks:
        if isinstance(block, Rows):
            lists.append(block.variable[block.value < 0])
        elif isinstance(block, Network):
            lists.append(block.input[(block.input >= 0) & (block.input_value < 0)])
        elif isinstance(block, Tables):
            lists.append(block.ends)
    return mask_of(worker.problem, *lists)


def offers(worker: Worker) -> Iterator[Moves]:
    problem, free = worker.problem, worker.problem.space.free
    wide = free[(problem.sizes[free] > _WIDE) & amounts(worker)[free]] if len(free) else free
    if len(wide):
        arrays = arrays_of(problem)
        yield Moves("nudge", propose_nudge, Mover(), wide)
        yield Moves("transfer", propose_transfer, arrays, wide[arrays.array[wide] >= 0])
        yield Moves("rebalance", propose_rebalance, arrays, wide[arrays.array[wide] >= 0])
        yield Moves("jump", propose_jump, arrays, wide)
