"""The classical neighbourhoods, numbered so that they can be both scanned and drawn from uniformly.

Every state has the same number of neighbours, and is a neighbour of each of them. A free variable moves by
a single change, and a group by the named move. Neighbours are distinct, except where a group repeats a value.
"""

import math

import numpy as np

from lsm.backends.engine.search import Search, add_piece, change
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.moves.swap import trade
from lsm.compiler.columns import Array, join, lengths, offsets_of
from lsm.compiler.lower import Problem
from lsm.compiler.native import Integers, Records, Struct, entry, kernel
from lsm.compiler.proximity.arcs import Arcs
from lsm.compiler.proximity.state import below
from lsm.dsl.errors import Error

# A variable with more values than this only steps by a power of two, up or down, wrapping around its range.
WIDE = 1024

CHANGE, SWAP, REVERSE, FORWARD, BACKWARD, THREE_OPT = range(6)
# A shape is a kind of move and, for a segment, its length and the least distance that it goes.
_FAR = [(FORWARD, 1, 2), (BACKWARD, 1, 2)]
_LONG = [(FORWARD, 2, 2), (BACKWARD, 2, 3), (FORWARD, 3, 3), (BACKWARD, 3, 4)]
_SHAPES = {
    "change": [(SWAP, 0, 0)],  # the least that a permutation can change
    "swap": [(SWAP, 0, 0)],
    "segment": [(FORWARD, 1, 1), (BACKWARD, 1, 2), *_LONG],
    "2-opt": [(REVERSE, 0, 0)],
    "2-opt+segment": [(REVERSE, 0, 0), *_FAR, *_LONG],
    "3-opt": [(REVERSE, 0, 0), *_FAR, (THREE_OPT, 0, 0)],
}
NAMES = ("auto", *_SHAPES)


class Part(Struct):
    """The moves of one shape on one group, or the changes of some free variables with equally many."""

    kind: int
    start: int  # in `Space.members`, or in `Space.free`
    width: int  # of the segment, or how many changes each variable has
    least: int


class Neighbourhood(Mover):
    size: int
    parts: Records[Part]
    first: Integers  # by part: the number of its first neighbour


@kernel
def nth_pair(rank: int) -> tuple[int, int]:
    """In the order (0, 1), (1, 2), (0, 2), (2, 3), ..., so that the widest pair of any range comes last."""
    high = int(0.5 + math.sqrt(0.25 + 2.0 * rank))
    high -= high * (high - 1) // 2 > rank
    return high - 1 - (rank - high * (high - 1) // 2), high


@kernel
def nth_triple(rank: int) -> tuple[int, int, int]:
    high = int(math.pow(6.0 * rank, 1 / 3)) + 2
    while high * (high - 1) * (high - 2) // 6 > rank:
        high -= 1
    low, middle = nth_pair(rank - high * (high - 1) * (high - 2) // 6)
    return low, middle, high


@kernel
def nth_value(search: Search, variable: int, rank: int) -> int:
    domain = search.space.variables[variable]
    count = domain.high - domain.low + 1
    step = rank + 1 if count <= WIDE else count - (1 << (rank >> 1)) if rank & 1 else 1 << (rank >> 1)
    value = search.value[variable]
    return int(value + step if step <= domain.high - value else value - (count - step))


@kernel
def reconnect(search: Search, low: int, middle: int, stop: int, way: int) -> None:
    """Two adjoining stretches B and C become C B, C' B, C B' or B' C', where ' reverses."""
    if way == 3:
        add_piece(search, low, middle - 1, low)
    add_piece(search, low, stop - 1 if way & 1 else middle, middle if way & 1 else stop - 1)
    if way != 3:
        add_piece(search, low, middle - 1 if way == 2 else low, low if way == 2 else middle - 1)


@kernel
def try_neighbour(neighbourhood: Neighbourhood, search: Search, number: int) -> None:
    """Put one of the `size` neighbours on trial. The move is empty if it trades equal values."""
    index, stop = 0, len(neighbourhood.parts)
    while index + 1 < stop:
        middle = (index + stop) >> 1
        index, stop = (middle, stop) if neighbourhood.first[middle] <= number else (index, middle)
    part, rank = neighbourhood.parts[index], number - neighbourhood.first[index]
    if part.kind == CHANGE:
        place = rank if part.width == 1 else rank // part.width
        variable = search.space.free[part.start + place]
        change(search, variable, nth_value(search, variable, rank - place * part.width))
    elif part.kind == THREE_OPT:
        low, middle, high = nth_triple(rank >> 2)
        reconnect(search, part.start + low, part.start + middle + 1, part.start + high + 2, rank & 3)
    else:
        low, high = nth_pair(rank)
        low, high = part.start + low, part.start + high
        if part.kind == SWAP:
            trade(search, search.space.members[low], search.space.members[high])
        elif part.kind == REVERSE:
            add_piece(search, low, high, low)
        else:
            stop = high + part.width + part.least - 1
            reconnect(search, low, low + part.width if part.kind == FORWARD else stop - part.width, stop, 0)


@entry
def propose_neighbour(neighbourhood: Neighbourhood, search: Search, variable: int, hint: int) -> None:
    """A uniform draw, whatever the anchor."""
    try_neighbour(neighbourhood, search, below(search, neighbourhood.size))


def uniform_moves(neighbourhood: Neighbourhood) -> Moves:
    """The neighbourhood as the one kind of move of a repertoire without focus."""
    return Moves("neighbour", propose_neighbour, neighbourhood, np.zeros(1, np.int64))


def tours(problem: Problem) -> dict[int, int]:
    """For each group whose cost includes its length as a tour or path, the number of that block."""
    return {
        int(problem.groups.offsets.searchsorted(plan.block.start, "right")) - 1: number
        for number, plan in reversed(list(enumerate(problem.plans)))
        if isinstance(plan.block, Arcs)
    }


def new_neighbourhood(problem: Problem, name: str = "auto") -> Neighbourhood:
    """`auto` is 2-opt on a round trip, with segments too on other tours and paths, and otherwise swaps."""
    offsets, records = problem.groups.offsets, problem.space.groups.columns
    moving, is_tour, is_round_trip = (np.zeros(len(records), bool) for _ in range(3))
    moving[problem.space.variables.columns["group"][problem.shuffled]] = True
    for group, number in tours(problem).items():
        arcs = problem.plans[number].block
        assert isinstance(arcs, Arcs)
        is_tour[group] = True
        is_round_trip[group] = (
            arcs.closed and not len(arcs.reversal) and records["watchers"][group] == 1 << number
        )
    chosen = {"swap": ~is_tour, "2-opt": is_round_trip, "2-opt+segment": is_tour & ~is_round_trip}
    parts = [_changes(problem)]
    for move, groups in (chosen if name == "auto" else {name: moving}).items():
        groups = (groups & moving).nonzero()[0]
        # A round trip is the same from any city and either way round. So 2-opt keeps the first city in
        # place, and never reverses all the others: that leaves n(n - 3)/2 neighbours.
        pinned = is_round_trip[groups] * (move == "2-opt")
        for kind, length, least in _SHAPES[move]:
            counts = _count(kind, lengths(offsets)[groups] - pinned, length + least) - pinned
            parts.append(np.broadcast_arrays(counts, kind, offsets[groups] + pinned, length, least))
    counts, *columns = (join(column) for column in zip(*parts, strict=True))
    fields = dict(zip(Part.fields, (column[counts > 0] for column in columns), strict=True))
    first = offsets_of(counts[counts > 0])
    return Neighbourhood(size=first[-1], parts=Records(Part, len(first) - 1, **fields), first=first)


def _changes(problem: Problem) -> tuple[Array, ...]:
    domains, free = problem.space.variables.columns, problem.space.free
    each = domains["high"][free] - domains["low"][free]
    each[each >= WIDE] = 2 * np.frexp(each[each >= WIDE] // 2)[1]
    start = np.diff(each, prepend=0).nonzero()[0]
    counts = each[start] * np.diff(start, append=len(each))
    return tuple(np.broadcast_arrays(counts, CHANGE, start, each[start], 0))


def _count(kind: int, members: Array, span: int) -> Array:
    if kind == THREE_OPT and (members**3.0).sum() > 2**62:
        raise Error("the 3-opt neighbourhood of this model is too large to number; use 2-opt+segment")
    points = np.maximum(members - 1 if kind == THREE_OPT else members - max(span - 2, 0), 0)
    pairs: Array = points * (points - 1) // 2
    return pairs * (points - 2) // 3 * 4 if kind == THREE_OPT else pairs
