"""Where a search starts: at a random state, or at one built a piece at a time.

A piece is the value of one variable. On a tour it costs the arc that leads to it, so that the greedy start is
the nearest-neighbour tour. Elsewhere it costs its change in energy, the later variables being as they are.
"""

import math

import numpy as np

from lsm.backends.engine.search import Search, change, discard, force, is_empty, price, running
from lsm.backends.engine.states import randomise
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.swap import trade
from lsm.backends.parts.neighbourhood import tours
from lsm.compiler.native import Integers, Struct, call, entry, kernel
from lsm.compiler.proximity.arcs import Arcs, arc
from lsm.compiler.proximity.state import below

_BREADTH, _TOUR_BREADTH = 64, 10_000  # with more candidates for a piece, so many are sampled


class Builder(Struct):
    tour: Integers  # by group: the address of its `Arcs`, or 0
    arc_cost: int
    # If not 0, an entry that is called with `(guide, search)` and may rewrite the piece's `cost`.
    advise: int
    guide: int

    # The piece on offer: `variable` takes `value`, after the city `previous` on a tour (else -1).
    variable: int
    value: int
    previous: int
    cost: float


class Starts(Struct):
    builder: Builder
    randomise: int
    build: int  # or 0


def new_builder(worker: Worker) -> Builder:
    tour = np.zeros(len(worker.problem.space.groups), np.int64)
    for group, number in tours(worker.problem).items():
        tour[group] = worker.blocks[number].address
    return Builder(tour=tour, arc_cost=arc_cost.load() if tour.any() else 0)


def new_starts(worker: Worker, initial: str) -> Starts:
    if initial == "random":
        return Starts(builder=Builder(), randomise=randomise.load())
    return Starts(builder=new_builder(worker), randomise=randomise.load(), build=build.load())


@entry
def arc_cost(arcs: Arcs, builder: Builder) -> None:
    builder.cost = arcs.coef * arc(arcs, builder.previous, builder.value)


@kernel
def try_piece(search: Search, variable: int, candidate: int) -> None:
    """A candidate is a value or, in a group, the position of the member that holds it now."""
    if search.space.variables[variable].group >= 0:
        trade(search, variable, search.space.members[candidate])
    else:
        change(search, variable, candidate)


@kernel
def place(builder: Builder, search: Search, variable: int, first: int, count: int, tour: int) -> None:
    """Give the variable the cheapest of `count` candidates."""
    grouped, breadth = search.space.variables[variable].group >= 0, _TOUR_BREADTH if tour else _BREADTH
    least, chosen, offset = math.inf, first, below(search, count)
    for index in range(min(count, breadth)):
        candidate = first + ((offset + index) % count if count <= breadth else below(search, count))
        if index == 0 and count > breadth:  # a sample always has the present value
            candidate = first if grouped else search.value[variable]
        builder.variable, builder.cost = variable, 0.0
        builder.value = search.value[search.space.members[candidate]] if grouped else candidate
        if tour:
            call(builder.arc_cost, tour, builder)
        else:
            try_piece(search, variable, candidate)
            if not is_empty(search):
                builder.cost = price(search, math.inf)
                discard(search)
        if builder.advise:
            call(builder.advise, builder.guide, search)
        if builder.cost < least:
            least, chosen = builder.cost, candidate
    try_piece(search, variable, chosen)
    if not is_empty(search):
        force(search)


@entry
def build(builder: Builder, search: Search) -> None:
    space = search.space
    for index in range(len(space.free) + len(space.members)):
        if not running(search):
            return
        position, tour, builder.previous = index - len(space.free), 0, -1
        variable = space.free[index] if position < 0 else space.members[position]
        domain = space.variables[variable]
        first, count = domain.low, domain.high - domain.low + 1
        if position >= 0:
            group, tour = space.groups[domain.group], builder.tour[domain.group]
            first, count = position, group.stop - position
            if tour and position > group.start:
                builder.previous = search.value[space.members[position - 1]]
        place(builder, search, variable, first, count, tour)


@kernel
def restart(starts: Starts, search: Search) -> None:
    call(starts.randomise, search)
    if starts.build:
        call(starts.build, starts.builder, search)
