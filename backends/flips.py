"""WalkSAT's own loop, for models that are nothing but clauses over Booleans.

A flip changes few clauses' fates but visits many, and which those are cannot be predicted. So the visit is
free of branches, and leaves the clauses that matter in a buffer for a second, short pass.
"""

import numpy as np

from lsm.backends.engine import Search, note_best, running
from lsm.backends.worker import Worker
from lsm.compiler.columns import lengths
from lsm.compiler.lower import Problem
from lsm.compiler.native import Bytes, Indices, Reals, Struct, Words, entry, kernel
from lsm.compiler.proximity.clauses import Clauses
from lsm.compiler.proximity.state import below, random_bits, uniform

_MOST_BREAKS = 63
# probSAT's tuned odds of a flip that breaks b clauses, by clause length (Balint and Schöning, 2012).
_BASES = {4: 2.85, 5: 3.7, 6: 5.1, 7: 5.4}


class Flips(Struct):
    """A literal is `2 * variable + value`, true when the variable has that value."""

    start: Indices
    literal: Indices
    occurrences: Indices
    occurrence: Indices
    odds: Reals
    noise: float  # for the fewest-breaks rule, or below 0 for probSAT's
    count_bits: int
    tally: Words  # by clause: how many literals are true, and above `count_bits` the XOR of their variables
    breaks: Indices
    value: Bytes
    false: Indices
    listed_at: Indices
    falses: int
    buffer: Indices
    ladder: Reals
    log: Indices  # the flips since the best state, unless there were more than it holds
    logged: int


def applies(problem: Problem) -> bool:
    block = problem.plans[0].block if len(problem.plans) == 1 else None
    if (
        not isinstance(block, Clauses)
        or problem.levels > 1
        or len(problem.groups.members)
        or problem.infeasible
    ):
        return False
    fits = int(lengths(block.start).max()).bit_length() + len(problem.sizes).bit_length() <= 32
    return fits and bool((problem.sizes == 2).all() and (block.price == 1).all())


def run(worker: Worker, noise: float, probsat: bool) -> None:
    clauses, variables = worker.problem.plans[0].block, len(worker.problem.sizes)
    assert isinstance(clauses, Clauses)
    count, longest = len(clauses.price), int(lengths(clauses.start).max())
    breaks, length = np.arange(_MOST_BREAKS + 1.0), round(len(clauses.literal) / count)
    flips = Flips(
        start=clauses.start,
        literal=clauses.literal >> 1,
        occurrences=clauses.occurrences[::2],
        occurrence=clauses.occurrence,
        odds=(0.9 + breaks) ** -2.06 if length <= 3 else _BASES[min(length, 7)] ** -breaks,
        noise=-1 if probsat else noise,
        count_bits=longest.bit_length(),
        **dict.fromkeys(("tally", "false", "listed_at"), count + 1),
        **dict.fromkeys(("breaks", "value", "log"), variables + 1),
        buffer=2 * int(lengths(clauses.occurrences).max()) + 2,
        ladder=longest,
    )
    flip_until_solved(flips, worker.search)


@kernel
def prepare(flips: Flips, search: Search) -> None:
    for variable in range(len(search.value)):
        flips.value[variable] = search.value[variable]
    for clause in range(len(flips.start) - 1):
        count = variables = 0
        for at in range(flips.start[clause], flips.start[clause + 1]):
            holds = int(flips.value[flips.literal[at] >> 1] == flips.literal[at] & 1)
            count, variables = count + holds, variables ^ holds * (flips.literal[at] >> 1)
        flips.tally[clause] = variables << flips.count_bits | count
        flips.breaks[variables if count == 1 else len(search.value)] += 1
        flips.false[flips.falses], flips.listed_at[clause] = clause, flips.falses
        flips.falses += count == 0


@kernel
def pick(flips: Flips, search: Search, start: int, length: int) -> int:
    total, place = 0.0, 0
    if flips.noise < 0:
        for at in range(length):
            total += flips.odds[min(flips.breaks[flips.literal[start + at] >> 1], _MOST_BREAKS)]
            flips.ladder[at] = total
        total *= uniform(search)
        for at in range(length - 1):
            place += flips.ladder[at] <= total
        return place
    fewest = 2**62
    for at in range(length):  # the low bits settle ties at random
        rank = flips.breaks[flips.literal[start + at] >> 1] << 16 | random_bits(search) & 0xFFFF
        fewest, place = min(fewest, rank), at if rank < fewest else place
    return below(search, length) if fewest >> 16 and uniform(search) < flips.noise else place


@kernel
def flip(flips: Flips, literal: int) -> None:
    """Make a literal true."""
    variable, bits = literal >> 1, flips.count_bits
    mask, stamp, spare = (1 << bits) - 1, variable << bits, len(flips.breaks) - 1
    flips.value[variable] = literal & 1
    found = 0
    for at in range(flips.occurrences[literal], flips.occurrences[literal + 1]):
        clause = flips.occurrence[at]
        tally = flips.tally[clause]
        flips.tally[clause], flips.buffer[found] = (tally ^ stamp) + 1, clause
        found += tally & mask <= 1
    raised = found
    for at in range(flips.occurrences[literal ^ 1], flips.occurrences[(literal ^ 1) + 1]):
        clause = flips.occurrence[at]
        tally = (flips.tally[clause] ^ stamp) - 1
        flips.tally[clause], flips.buffer[found] = tally, clause
        found += tally & mask <= 1
    falses, made = flips.falses, 0
    for at in range(raised):
        clause = flips.buffer[at]
        tally = flips.tally[clause]
        alone = tally & mask == 1
        flips.breaks[spare if alone else (tally ^ stamp) >> bits] -= 1
        flips.buffer[made] = clause
        made += alone
    for at in range(made):
        falses -= 1
        place = flips.listed_at[flips.buffer[at]]
        flips.false[place], flips.listed_at[flips.false[falses]] = flips.false[falses], place
    for at in range(raised, found):
        clause = flips.buffer[at]
        tally = flips.tally[clause]
        flips.breaks[tally >> bits if tally else spare] += 1
        flips.false[falses], flips.listed_at[clause] = clause, falses
        falses += tally == 0
    flips.breaks[variable], flips.falses = made, falses


@kernel
def keep_best(flips: Flips, search: Search) -> None:
    whole = flips.logged >= len(search.best)
    for at in range(len(search.best) if whole else flips.logged):
        variable = at if whole else flips.log[at]
        search.best[variable] = flips.value[variable]
    flips.logged, search.cost[0] = 0, flips.falses
    note_best(search)


@entry
def flip_until_solved(flips: Flips, search: Search) -> None:
    prepare(flips, search)
    keep_best(flips, search)
    fewest = flips.falses
    while running(search):
        search.steps += 1
        clause = flips.false[below(search, flips.falses)]
        start = flips.start[clause]
        literal = flips.literal[start + pick(flips, search, start, flips.start[clause + 1] - start)]
        flip(flips, literal)
        flips.log[flips.logged] = literal >> 1
        flips.logged = min(flips.logged + 1, len(search.best))
        if flips.falses < fewest:
            fewest = flips.falses
            keep_best(flips, search)
