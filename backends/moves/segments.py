"""A stretch of a group is reversed (2-opt on a tour), or moved elsewhere."""

from collections.abc import Iterator

from lsm.backends.engine.search import Search, add_piece
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Mover, Moves
from lsm.compiler.columns import lengths
from lsm.compiler.native import entry, kernel
from lsm.compiler.proximity.state import below, random_bits


class Reach(Mover):
    """How far from the anchor a stretch may end. Short stretches are cheap where they must be spelt out."""

    most: int


@kernel
def reverse(search: Search, low: int, high: int) -> None:
    if low < high:
        add_piece(search, low, high, low)


@kernel
def relocate(search: Search, first: int, last: int, gap: int) -> None:
    """Put the positions from `first` to `last` before position `gap`, which is outside of them."""
    low, high = min(first, last), max(first, last)
    if gap < low:
        add_piece(search, gap, first, last)
        add_piece(search, gap, gap, low - 1)
    elif gap > high + 1:
        add_piece(search, low, high + 1, gap - 1)
        add_piece(search, low, first, last)


@kernel
def nearby(reach: Reach, search: Search, position: int, start: int, stop: int) -> int:
    """Another of `start .. stop - 1`, or the same if the draw falls outside."""
    most = min(reach.most, stop - start - 1)
    other = position + (1 + below(search, most)) * (1 if random_bits(search) < 0 else -1)
    if most == stop - start - 1:
        return start + (other - start) % (stop - start)
    return other if start <= other < stop else position


@entry
def propose_reversal(reach: Reach, search: Search, variable: int, hint: int) -> None:
    anchor = search.space.variables[variable]
    if anchor.group >= 0:
        group = search.space.groups[anchor.group]
        other = nearby(reach, search, anchor.position, group.start, group.stop)
        reverse(search, min(anchor.position, other), max(anchor.position, other))


@entry
def propose_shift(reach: Reach, search: Search, variable: int, hint: int) -> None:
    """Up to three members from the anchor on move to start at another position."""
    anchor = search.space.variables[variable]
    if anchor.group >= 0:
        group, length = search.space.groups[anchor.group], 1 + below(search, 3)
        first, last = anchor.position, anchor.position + length - 1
        if last < group.stop and group.stop - group.start > length:
            other = nearby(reach, search, first, group.start, group.stop - length + 1)
            relocate(search, first, last, other if other <= first else other + length)


def offers(worker: Worker) -> Iterator[Moves]:
    problem = worker.problem
    longest = int(lengths(problem.groups.offsets).max(initial=0))
    for name, propose in (("2-opt", propose_reversal), ("segment", propose_shift)):
        if longest > 2:
            yield Moves(name, propose, Reach(most=min(longest, 2000)), problem.shuffled)
        if longest > 30:
            yield Moves(f"short {name}", propose, Reach(most=8), problem.shuffled)
