"""One variable takes another value: any other, or on a wide range one at a distance of any magnitude."""

from collections.abc import Iterator

from lsm.backends.engine import Search, change
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.worker import Worker
from lsm.compiler.native import entry, kernel
from lsm.compiler.proximity.state import FREE, below, random_bits

_WIDE = 8


@kernel
def other_value(search: Search, variable: int) -> int:
    domain = search.space.variables[variable]
    value = domain.low + below(search, domain.high - domain.low)
    return int(value + (value >= search.value[variable]))


@kernel
def is_free(search: Search, variable: int) -> bool:
    domain = search.space.variables[variable]
    return domain.group == FREE and domain.low < domain.high


@entry
def propose_change(mover: Mover, search: Search, variable: int, hint: int) -> None:
    if is_free(search, variable):
        change(search, variable, hint if hint >= 0 else other_value(search, variable))


@entry
def propose_nudge(mover: Mover, search: Search, variable: int, hint: int) -> None:
    if is_free(search, variable):
        domain, value, bits = search.space.variables[variable], search.value[variable], 1
        while bits < 62 and (domain.high - domain.low) >> bits:
            bits += 1
        step = 1 + below(search, 1 << below(search, bits + 1))
        if random_bits(search) < 0:
            change(search, variable, value + min(step, domain.high - value))
        else:
            change(search, variable, value - min(step, value - domain.low))


def offers(worker: Worker) -> Iterator[Moves]:
    free = worker.problem.space.free
    yield Moves("change", propose_change, Mover(), free)
    yield Moves("nudge", propose_nudge, Mover(), free[worker.problem.sizes[free] > _WIDE], symmetric=False)
