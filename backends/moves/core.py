"""Changes within a *core*: the few values of each variable that a relaxation finds promising.

One variable takes a value, one that had this value makes way, and so on for a link or two.
"""

from lsm.backends.engine.search import Search, change
from lsm.backends.moves.mover import Mover, Moves
from lsm.compiler.columns import Array, group_offsets, lengths, offsets_of, owners, spans
from lsm.compiler.lower import Problem
from lsm.compiler.native import Indices, entry, kernel
from lsm.compiler.proximity.block import index_by
from lsm.compiler.proximity.state import below


class Core(Mover):
    links: int
    start: Indices
    value: Indices
    takers: Indices  # offsets by value
    taker: Indices  # variables that have a choice


@kernel
def other_core_value(core: Core, search: Search, variable: int, wanted: int) -> int:
    """`wanted` if the variable may take it, else any but its present value, if it has another."""
    start, count = core.start[variable], core.start[variable + 1] - core.start[variable]
    for at in range(start, start + count if wanted >= 0 else start):
        if core.value[at] == wanted:
            return wanted
    at = below(search, count)
    if core.value[start + at] == search.value[variable] and count > 1:
        at = (at + 1 + below(search, count - 1)) % count
    return int(core.value[start + at])


@entry
def propose(core: Core, search: Search, variable: int, hint: int) -> None:
    vacated, value = search.value[variable], other_core_value(core, search, variable, -1)
    change(search, variable, value)
    for link in range(core.links - 1 if value != vacated else 0):
        start, count = core.takers[value], core.takers[value + 1] - core.takers[value]
        for _ in range(min(count, 8)):
            variable = core.taker[start + below(search, count)]
            search.work += 4
            if search.value[variable] == value == search.trial[variable]:
                value = other_core_value(core, search, variable, vacated if link == core.links - 2 else -1)
                change(search, variable, value)
                break


def within(problem: Problem, chosen: Array) -> list[Moves]:
    """The moves among the slots of a mask, which has at least one for each variable."""
    variable, value = (
        owners(offsets_of(problem.sizes))[chosen],
        spans(0 * problem.sizes, problem.sizes)[chosen],
    )
    start = group_offsets(variable, len(problem.sizes))
    has_choice = lengths(start) > 1
    takers, taker = index_by(
        value[has_choice[variable]], int(problem.sizes.max()), variable[has_choice[variable]]
    )
    cores = [Core(links=links, start=start, value=value, takers=takers, taker=taker) for links in range(1, 5)]
    return [Moves("core", propose, core, has_choice.nonzero()[0]) for core in cores]
