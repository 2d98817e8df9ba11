"""One variable takes another value: the hinted one, or any other."""

from collections.abc import Iterator

from lsm.backends.engine.search import Search, change
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Mover, Moves
from lsm.compiler.native import entry, kernel
from lsm.compiler.proximity.state import FREE, below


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


def offers(worker: Worker) -> Iterator[Moves]:
    yield Moves("change", propose_change, Mover(), worker.problem.space.free)
