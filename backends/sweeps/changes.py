"""Single changes, where all blocks keep scores."""

from lsm.backends.engine.search import Search, accept, change, running
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import other_value
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.parts.heat import Heat, exponential, note_accepted
from lsm.compiler.native import entry


class Changes(Mover):
    cursor: int


@entry
def sweep(changes: Changes, heat: Heat, search: Search, steps: int) -> None:
    space, level = search.space, len(search.cost) - 1
    hard = search.scale[0] if len(search.h) and level else 0.0
    base, scale, cursor, end = level * space.slots, search.scale[level], changes.cursor, search.steps + steps
    search.work += 5 * steps
    for step in range(search.steps, end):
        variable = space.free[cursor]
        cursor = cursor + 1 if cursor + 1 < len(space.free) else 0
        domain, old = space.variables[variable], search.value[variable]
        new = 1 - old if domain.high == 1 else other_value(search, variable)
        own = search.score[base + domain.slot + new] - search.score[base + domain.slot + old]
        other = search.score[domain.slot + new] - search.score[domain.slot + old] if hard else 0.0
        delta = scale * own + hard * other
        if delta <= heat.temperature * exponential(heat, search):
            search.steps, search.delta[level] = step + 1, own
            change(search, variable, new)
            accept(search)
            note_accepted(heat, delta)
            if not running(search):
                return
    search.steps, changes.cursor = end, cursor


def offer(worker: Worker) -> Moves | None:
    space = worker.problem.space
    unscored = space.variables.columns["watchers"][space.free] & ~worker.search.scored
    return None if unscored.any() else Moves("sweep", sweep, Changes(), space.free)
