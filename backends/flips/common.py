"""What WalkSAT's loops share: the false clauses, and the best state."""

from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import Search, note_best, running
from lsm.compiler.native import Bytes, Indices, Reals, Struct, kernel

MOST_BREAKS = 63


class Flips(Struct):
    """The clause block's literals are all positive here: `4 * variable + 2 * value`."""

    start: Indices
    literal: Indices
    odds: Reals  # by number of breaks
    noise: float  # for the fewest-breaks rule, or below 0 for probSAT's
    leg: Leg
    work_a_flip: int
    value: Bytes
    false: Indices
    listed_at: Indices
    falses: int
    log: Indices  # the flips since the best state, unless there were more than it holds
    logged: int


@kernel
def holds(flips: Flips, at: int) -> int:
    return int(flips.value[flips.literal[at] >> 2] == flips.literal[at] >> 1 & 1)


@kernel
def list_if_false(flips: Flips, clause: int, count: int) -> None:
    flips.false[flips.falses], flips.listed_at[clause] = clause, flips.falses
    flips.falses += count == 0


@kernel
def unlist(flips: Flips, clause: int) -> None:
    flips.falses -= 1
    place, last = flips.listed_at[clause], flips.false[flips.falses]
    flips.false[place], flips.listed_at[last] = last, place


@kernel
def load(flips: Flips, search: Search) -> None:
    for variable in range(len(search.value)):
        flips.value[variable] = search.value[variable]
    flips.logged = len(search.value)


@kernel
def keep_if_best(flips: Flips, search: Search) -> None:
    search.leg_cost[0] = min(search.leg_cost[0], flips.falses)
    if flips.falses < search.best_cost[0]:
        whole = flips.logged == len(search.best)
        for at in range(flips.logged):
            variable = at if whole else flips.log[at]
            search.best[variable] = flips.value[variable]
        flips.logged, search.cost[0] = 0, flips.falses
        note_best(search)


@kernel
def goes_on(flips: Flips, search: Search) -> bool:
    if search.steps & 255:
        return running(search)
    search.work += 256 * flips.work_a_flip
    return progress(flips.leg, search) < 1


@kernel
def record(flips: Flips, search: Search, literal: int) -> None:
    flips.value[literal >> 2], flips.log[flips.logged] = literal >> 1 & 1, literal >> 2
    flips.logged = min(flips.logged + 1, len(search.best))
    keep_if_best(flips, search)
