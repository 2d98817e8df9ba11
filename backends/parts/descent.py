"""Looking through a neighbourhood for a way down. Each neighbour that is priced is one step."""

import math

from lsm.backends.engine.search import Search, discard, force, is_empty, price, running
from lsm.backends.parts.common import noise_floor
from lsm.backends.parts.neighbourhood import Neighbourhood, try_neighbour
from lsm.compiler.native import entry, kernel
from lsm.compiler.proximity.state import below

NONE = -1


@kernel
def try_priced(neighbourhood: Neighbourhood, search: Search, number: int, bound: float) -> float:
    """Put a neighbour on trial, and return its change in energy, or infinity if that passes `bound`."""
    search.steps += 1
    try_neighbour(neighbourhood, search, number)
    return math.inf if is_empty(search) else price(search, bound)


@entry
def go_to(neighbourhood: Neighbourhood, search: Search, number: int) -> None:
    try_neighbour(neighbourhood, search, number)
    force(search)


@entry
def best_neighbour(neighbourhood: Neighbourhood, search: Search, even_uphill: int) -> int:
    """One of the best, all being equally likely, or NONE."""
    noise = noise_floor(search)
    least, chosen, ties = math.inf, NONE, 0
    for number in range(neighbourhood.size):
        if not running(search):
            break
        delta = try_priced(
            neighbourhood, search, number, least + noise if even_uphill else min(least + noise, 0)
        )
        discard(search)
        if delta <= least + noise and delta < (math.inf if even_uphill else -noise):
            least, ties = min(least, delta), 1 if delta < least - noise else ties + 1
            chosen = number if below(search, ties) == 0 else chosen
    return chosen


@entry
def next_better(neighbourhood: Neighbourhood, search: Search, first: int) -> int:
    """The first better neighbour in a round that starts at `first`, or NONE."""
    noise, size = noise_floor(search), neighbourhood.size
    for offset in range(size):
        if not running(search):
            break
        number = first + offset - size * (first + offset >= size)
        delta = try_priced(neighbourhood, search, number, 0.0)
        discard(search)
        if delta < -noise:
            return number
    return NONE


@entry
def any_better(neighbourhood: Neighbourhood, search: Search) -> int:
    """A uniform draw from the better neighbours, or NONE. A scan settles it when draws keep failing."""
    noise, draws = noise_floor(search), neighbourhood.size // 2
    chosen, found = NONE, 0
    for turn in range(draws + neighbourhood.size):
        if not running(search):
            break
        number = below(search, neighbourhood.size) if turn < draws else turn - draws
        delta = try_priced(neighbourhood, search, number, 0.0)
        discard(search)
        if delta < -noise:
            if turn < draws:
                return number
            found += 1
            chosen = number if below(search, found) == 0 else chosen
    return chosen
