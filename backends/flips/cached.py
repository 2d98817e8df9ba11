"""Flips that keep each variable's number of breaks. This pays where a variable is in many clauses."""

from typing import Annotated

import numpy as np

from lsm.backends.engine.search import Search
from lsm.backends.engine.worker import Worker
from lsm.backends.flips.common import (
    MOST_BREAKS,
    Flips,
    goes_on,
    holds,
    keep_if_best,
    list_if_false,
    load,
    record,
    unlist,
)
from lsm.compiler.columns import Array, lengths
from lsm.compiler.native import Indices, Reals, Struct, Words, entry, kernel
from lsm.compiler.proximity.clauses import Clauses
from lsm.compiler.proximity.state import below, random_bits, uniform

Halves = Annotated[Array, np.dtype(np.uint16)]
_NARROW = 2**16


class Shared(Struct):
    flips: Flips
    occurrences: Indices
    count_bits: int
    breaks: Indices
    buffer: Indices
    ladder: Reals


class Wide(Shared):
    occurrence: Indices
    tally: Words  # by clause: how many literals are true, and above `count_bits` the XOR of their variables


class Narrow(Shared):
    """Half the size, which is what keeps a dense formula in the processor's cache."""

    occurrence: Halves
    tally: Halves


Cached = Wide | Narrow


def run(worker: Worker, clauses: Clauses, flips: Flips) -> None:
    longest = int(lengths(clauses.start).max())
    is_small = max(len(clauses.price), len(flips.value) << longest.bit_length()) <= _NARROW
    cached = (Narrow if is_small else Wide)(
        flips=flips,
        occurrences=clauses.occurrences,
        occurrence=clauses.occurrence,
        count_bits=longest.bit_length(),
        tally=len(clauses.price),
        breaks=len(flips.value),
        buffer=2 * int(lengths(clauses.occurrences).max()) + 1,
        ladder=longest,
    )
    walk(cached, worker.search)


def walk(cached: Cached, search: Search) -> None:
    if isinstance(cached, Narrow):
        walk_narrow(cached, search)
    else:
        walk_wide(cached, search)


@kernel
def pick(cached: Cached, search: Search, start: int, length: int) -> int:
    flips, total, place = cached.flips, 0.0, 0
    if flips.noise < 0:
        for at in range(length):
            total += flips.odds[min(cached.breaks[flips.literal[start + at] >> 2], MOST_BREAKS)]
            cached.ladder[at] = total
        total *= uniform(search)
        for at in range(length - 1):
            place += cached.ladder[at] <= total
        return place
    fewest = 2**62
    for at in range(length):  # the low bits settle ties at random
        rank = cached.breaks[flips.literal[start + at] >> 2] << 24 | random_bits(search) & 0xFFFFFF
        fewest, place = min(fewest, rank), at if rank < fewest else place
    return below(search, length) if fewest >> 24 and uniform(search) < flips.noise else place


@kernel
def flip(cached: Cached, literal: int) -> None:
    """Make a literal true. One pass updates all its clauses, and gathers the few that matter for a second."""
    flips, bits = cached.flips, cached.count_bits
    mask, stamp = (1 << bits) - 1, literal >> 2 << bits
    found = 0
    for at in range(cached.occurrences[literal], cached.occurrences[literal + 1]):
        clause = cached.occurrence[at]
        tally = cached.tally[clause]
        cached.tally[clause], cached.buffer[found] = (tally ^ stamp) + 1, clause
        found += tally & (mask - 1) == 0
    raised = found
    for at in range(cached.occurrences[literal ^ 2], cached.occurrences[(literal ^ 2) + 1]):
        clause = cached.occurrence[at]
        tally = (cached.tally[clause] ^ stamp) - 1
        cached.tally[clause], cached.buffer[found] = tally, clause
        found += tally & (mask - 1) == 0
    made = 0
    for at in range(raised):
        clause = cached.buffer[at]
        tally = cached.tally[clause]
        cached.breaks[(tally ^ stamp) >> bits] -= tally >> 1 & 1
        cached.buffer[made] = clause
        made += tally & 1
    for at in range(made):
        unlist(flips, cached.buffer[at])
    broken = 0
    for at in range(raised, found):
        clause = cached.buffer[at]
        tally = cached.tally[clause]
        cached.breaks[tally >> bits] += tally & 1
        cached.buffer[broken] = clause
        broken += tally == 0
    for at in range(broken):
        list_if_false(flips, cached.buffer[at], 0)
    cached.breaks[literal >> 2] = made


@kernel
def flip_on(cached: Cached, search: Search) -> None:
    flips = cached.flips
    load(flips, search)
    for clause in range(len(cached.tally)):
        count = variables = 0
        for at in range(flips.start[clause], flips.start[clause + 1]):
            count, variables = (
                count + holds(flips, at),
                variables ^ holds(flips, at) * (flips.literal[at] >> 2),
            )
        cached.tally[clause] = variables << cached.count_bits | count
        cached.breaks[variables if count == 1 else 0] += count == 1
        list_if_false(flips, clause, count)
    keep_if_best(flips, search)
    while goes_on(flips, search):
        search.steps += 1
        clause = flips.false[below(search, flips.falses)]
        start = flips.start[clause]
        literal = flips.literal[start + pick(cached, search, start, flips.start[clause + 1] - start)]
        flip(cached, literal)
        record(flips, search, literal)


@entry
def walk_wide(cached: Wide, search: Search) -> None:
    flip_on(cached, search)


@entry
def walk_narrow(cached: Narrow, search: Search) -> None:
    flip_on(cached, search)
