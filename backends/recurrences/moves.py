"""Moves on an order. Each rearranges one stretch.

Every shape and every power of two in length gets the same work. Favouring those that are often accepted does
worse, since it is the rare long moves that lead somewhere.
"""

import numpy as np

from lsm.backends.engine.idioms import trade
from lsm.backends.engine.search import Search, gather_candidates, random_violation
from lsm.backends.recurrences.sequence import Sequence
from lsm.backends.recurrences.slopes import find_place
from lsm.compiler.columns import Array
from lsm.compiler.native import Indices, Records, Struct, call, kernel
from lsm.compiler.proximity.nearest import cheapest
from lsm.compiler.proximity.state import below, random_bits
from lsm.compiler.recurrences.program import Program

# A block goes LATER or EARLIER by the whole stretch. A member that SLIDES may stop anywhere within reach.
SWAP, LATER, EARLIER, REVERSE, SLIDES = range(5)
_NEAR = 8
_CREDIT, _NEAR_CREDIT = 1000, 6000  # work, for each turn


class Kind(Struct):
    shape: int
    reach: int  # the stretch is up to this long and more than half of it; 0: up to a near member
    credit: int


class Shuffler(Struct):
    kinds: Records[Kind]
    turn: int
    near: Indices  # for each member, those that it follows at least cost
    position: Indices  # by member, or -1
    find_place: int  # its address
    first: int
    last: int
    foreseen: float  # a rise in energy that the choice of the move has already paid for


def new_shuffler(count: int, size: int, near: Array, has_slopes: bool) -> Shuffler:
    reaches = [0] * bool(len(near)) + [1 << power for power in range((count - 2).bit_length() + 1)]
    kinds = [(shape, reach) for reach in reaches for shape in range(SLIDES) if reach != 1 or shape == SWAP]
    shape, reach = np.array(kinds + [(SLIDES, reach) for reach in reaches if has_slopes and reach > 2]).T
    return Shuffler(
        kinds=Records(Kind, len(shape), shape=shape, reach=reach),
        near=near,
        find_place=find_place.load() if has_slopes else 0,
        position=np.full(size, -1),
    )


def near_members(program: Program) -> Array:
    """By the sum of the tables of pairs, which are most often set-up or travel times."""
    size, columns = program.size, program.pair_columns
    if not columns or size <= _NEAR:
        return np.empty(0, np.int32)
    costs = program.tables[size * program.columns :][: size * size * columns].reshape(size, size, columns)
    return cheapest(costs.sum(axis=2).T, _NEAR).ravel()


@kernel
def reverse(order: Indices, first: int, last: int, most_swaps: int) -> None:
    for offset in range(min((last - first + 1) // 2, most_swaps)):
        trade(order, first + offset, last - offset)


@kernel
def culprit(sequence: Sequence, shuffler: Shuffler, search: Search) -> tuple[int, int]:
    """A position in a broken side constraint, and one whose member might mend it."""
    side, count = sequence.side, len(sequence.members)
    gather_candidates(side, random_violation(side), 4)
    one, other = below(search, count), below(search, count)
    if side.candidates:
        at = below(search, side.candidates)
        origin = side.space.variables[sequence.members[0]]
        variable = side.space.variables[side.candidate[at]]
        if variable.group == origin.group:
            one = abs(variable.position - origin.position)
            other = shuffler.position[side.hint[at]] if side.hint[at] >= 0 else other
    return one, other if other >= 0 else one


@kernel
def toward_near(
    shuffler: Shuffler, sequence: Sequence, search: Search, shape: int, block: int
) -> tuple[int, int]:
    """The ends of a stretch whose rearrangement brings the member at the anchor next to a near one."""
    anchor, order = sequence.anchor, sequence.now.order
    other = shuffler.position[shuffler.near[_NEAR * order[anchor] + below(search, _NEAR)]]
    if other < 0:
        return anchor, anchor
    if other < anchor:
        return other + 1, min(anchor + (block - 1) * (shape == EARLIER), len(order) - 1)
    return anchor, other - (shape == REVERSE)


@kernel
def propose(shuffler: Shuffler, sequence: Sequence, search: Search, kind: Kind) -> None:
    """Rearrange the trial order from `first` to `last`, if those differ."""
    bits, order, anchor, shape = random_bits(search), sequence.trial.order, sequence.anchor, kind.shape
    block, shuffler.foreseen = 1 if bits & 1 else 1 + below(search, 2 << below(search, 6)), 0.0
    if sequence.side.violated and bits >> 3 & 7 == 0 and shape != SLIDES:
        one, other = culprit(sequence, shuffler, search)
    elif shape == SLIDES:
        low, high = max(anchor - kind.reach, 0), min(anchor + kind.reach, len(order) - 1)
        one, other = anchor, call(shuffler.find_place, sequence, search, low, high)
        shape, block = LATER if other > one else EARLIER, 1
        shuffler.foreseen = max(sequence.estimate[other], 0.0)
    elif kind.reach:
        one, other = anchor, max(anchor - kind.reach + below(search, (kind.reach + 1) // 2), 0)
    else:
        one, other = toward_near(shuffler, sequence, search, shape, block)
    first, last = min(one, other), max(one, other)
    shuffler.first, shuffler.last, length = first, last, last - first + 1
    if shape in (SWAP, REVERSE):
        reverse(order, first, last, 1 if shape == SWAP else length)
    else:
        block = min(block, length - 1)
        turn = block if shape == LATER else length - block
        for offset in range(length):
            source = offset + turn if offset + turn < length else offset + turn - length
            order[first + offset] = sequence.now.order[first + source]
        if len(shuffler.near) and bits >> 6 & 1:
            start = first + length - block if shape == LATER else first
            reverse(order, start, start + block - 1, block)


@kernel
def next_kind(shuffler: Shuffler) -> Kind:
    """The caller takes a move's work off its kind's credit."""
    while shuffler.kinds[shuffler.turn].credit <= 0:
        shuffler.kinds[shuffler.turn].credit += (
            _CREDIT if shuffler.kinds[shuffler.turn].reach else _NEAR_CREDIT
        )
        shuffler.turn = shuffler.turn + 1 if shuffler.turn + 1 < len(shuffler.kinds) else 0
    return shuffler.kinds[shuffler.turn]
