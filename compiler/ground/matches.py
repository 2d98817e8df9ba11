"""The pairs of an outer row and an inner turn that a join lets through, counted before they are listed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from lsm.compiler.circuit.operations import TOLERANCE
from lsm.compiler.columns import Array, chunked, distinct, join, stretches

Pairs = tuple[Array, Array]


class Matches(NamedTuple):
    """`chunks` of (rows, turns) can be gone through once. Unless they are `in_order`, a pair may repeat."""

    size: int
    chunks: Iterable[Pairs]
    in_order: bool = False

    @staticmethod
    def of_spans(turns: Array, starts: Array, counts: Array, in_order: bool = False) -> "Matches":
        """Each row with a stretch of `turns`."""
        chunks = ((rows, turns[starts[rows] + step]) for rows, step in chunked(counts))
        return Matches(int(counts.sum()), chunks, in_order)

    @staticmethod
    def union(parts: Sequence["Matches"]) -> "Matches":
        return Matches(sum(part.size for part in parts), (pairs for part in parts for pairs in part.chunks))

    def flipped(self) -> "Matches":
        return Matches(self.size, ((turns, rows) for rows, turns in self.chunks))

    def owned(self, owner: Array) -> "Matches":
        """With each row replaced by its owner."""
        return Matches(self.size, ((owner[rows], turns) for rows, turns in self.chunks))

    def ordered(self) -> Iterator[Pairs]:
        """Each pair once, as the loops would come to it."""
        if self.in_order:
            yield from self.chunks
            return
        codes = distinct(join([rows << 32 | turns for rows, turns in self.chunks]))
        for part in stretches(len(codes)):
            yield codes[part] >> 32, codes[part] & 0xFFFFFFFF


class Limit(NamedTuple):
    """`outer[row] + inner[turn] <= 0`, where no number that went into it is larger than `scale`."""

    outer: Array
    inner: Array
    scale: float

    def reversed(self) -> "Limit":
        return Limit(-self.outer, -self.inner, self.scale)

    def flipped(self) -> "Limit":
        return Limit(self.inner, self.outer, self.scale)

    @property
    def most(self) -> Array:
        """The greatest `inner` that each row could accept, with room for the tolerance and for rounding."""
        return 4 * TOLERANCE * max(1, self.scale) - self.outer


def within(limits: Sequence[Limit]) -> Iterator[Matches]:
    """What each limit lets through, and each two that hold one quantity from both sides."""
    for limit in limits:
        yield _between(limit, None)
    for one, other in permutations(limits, 2):
        if np.array_equal(one.inner, -other.inner):
            yield _between(one, other)
        elif np.array_equal(one.outer, -other.outer):  # a point of each row in an interval of each turn
            yield _between(one.flipped(), other.flipped()).flipped()


def _between(above: Limit, below: Limit | None) -> Matches:
    order = above.inner.argsort()
    points = above.inner[order]
    stops = points.searchsorted(above.most, "right")
    starts = np.zeros_like(stops) if below is None else points.searchsorted(-below.most)
    return Matches.of_spans(order, starts, np.maximum(stops - starts, 0))
