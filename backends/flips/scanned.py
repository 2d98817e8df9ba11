"""probSAT's flips for sparse 3-SAT, counting breaks only for the three variables in question.

Each literal's clauses stand in a row of fixed width, so that no loop's length has to be guessed. A row is
padded with spare clauses that never become false, and its last place links to a further row or is 0.
False clauses are taken in turn, which needs a fifth fewer flips than drawing them.
"""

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
from lsm.compiler.columns import lengths
from lsm.compiler.native import Bytes, Indices, Struct, entry, kernel, lowest_bit, prefetch
from lsm.compiler.proximity.clauses import Clauses
from lsm.compiler.proximity.state import uniform

WIDTH = 12
_LINK = WIDTH - 1
_SAFE = 128  # a spare clause's count, which is put back before it can drift to 0


class Scanned(Struct):
    flips: Flips
    rows: Indices
    count: Bytes


def suits(clauses: Clauses) -> bool:
    sparse = len(clauses.literal) <= 8 * len(clauses.variable_of)
    return sparse and bool((lengths(clauses.start) == 3).all())


def run(worker: Worker, clauses: Clauses, flips: Flips) -> None:
    def rows() -> Indices:
        count = np.maximum(-(-lengths(clauses.occurrences[::2]) // _LINK), 1).sum()
        scanned = Scanned(flips=flips, rows=int(count) * WIDTH)
        lay_out(scanned, clauses)
        return scanned.rows

    walk(
        Scanned(flips=flips, rows=worker.run.shared("rows of clauses", rows), count=len(flips.false)),
        worker.search,
    )


@entry
def lay_out(scanned: Scanned, clauses: Clauses) -> None:
    further = len(clauses.variable_of) * WIDTH
    for slot in range(len(clauses.variable_of)):
        row, at, stop = slot * WIDTH, clauses.occurrences[2 * slot], clauses.occurrences[2 * slot + 1]
        while row >= 0:
            for place in range(_LINK):
                scanned.rows[row + place] = (
                    clauses.occurrence[at] if at < stop else len(clauses.price) + place
                )
                at += 1
            scanned.rows[row + _LINK] = further if at < stop else 0
            row, further = (further, further + WIDTH) if at < stop else (-1, further)


@kernel
def odds_of(scanned: Scanned, literal: int) -> float:
    row, breaks = (literal >> 1 ^ 1) * WIDTH, 0
    prefetch(scanned.rows, (literal >> 1) * WIDTH)
    while True:
        for place in range(_LINK):
            breaks += scanned.count[scanned.rows[row + place]] < 2
        row = scanned.rows[row + _LINK]
        if not row:
            return float(scanned.flips.odds[min(breaks, MOST_BREAKS)])


@kernel
def shift_counts(scanned: Scanned, row: int, step: int) -> int:
    """Add to the counts of a row's clauses. Returns a bit for each place where one leaves or reaches 0."""
    turned = 0
    for place in range(_LINK - 1, -1, -1):
        clause = scanned.rows[row + place]
        count = scanned.count[clause]
        scanned.count[clause] = count + step
        turned = 2 * turned + (count < 1 + (step < 0))
    return turned


@kernel
def flip(scanned: Scanned, literal: int) -> None:
    flips, row = scanned.flips, (literal >> 1) * WIDTH
    while True:
        made = shift_counts(scanned, row, 1)
        while made:
            unlist(flips, scanned.rows[row + lowest_bit(made)])
            made &= made - 1
        row = scanned.rows[row + _LINK]
        if not row:
            break
    row = (literal >> 1 ^ 1) * WIDTH
    while True:
        broken = shift_counts(scanned, row, -1)
        while True:  # most flips break two clauses at most: going through two places in any case is cheapest
            for _ in range(2):
                clause = scanned.rows[row + lowest_bit(broken | 1 << _LINK)]
                list_if_false(flips, clause if broken else len(flips.false) - 1, int(broken == 0))
                broken &= broken - 1
            if not broken:
                break
        row = scanned.rows[row + _LINK]
        if not row:
            break


@entry
def walk(scanned: Scanned, search: Search) -> None:
    flips = scanned.flips
    load(flips, search)
    for clause in range(len(scanned.count)):
        at = 3 * clause
        real = at < len(flips.literal)
        scanned.count[clause] = (
            holds(flips, at) + holds(flips, at + 1) + holds(flips, at + 2) if real else _SAFE
        )
        list_if_false(flips, clause, scanned.count[clause])
    keep_if_best(flips, search)
    turn = 0
    while goes_on(flips, search):
        search.steps += 1
        turn = turn + 1 if turn + 1 < flips.falses else 0
        at = 3 * flips.false[turn]
        first = odds_of(scanned, flips.literal[at])
        second = first + odds_of(scanned, flips.literal[at + 1])
        draw = uniform(search) * (second + odds_of(scanned, flips.literal[at + 2]))
        literal = flips.literal[at + (first <= draw) + (second <= draw)]
        flip(scanned, literal)
        record(flips, search, literal)
        for spare in range(len(scanned.count) - WIDTH, len(scanned.count) if search.steps & 63 == 0 else 0):
            scanned.count[spare] = _SAFE
