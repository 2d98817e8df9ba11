"""Flips, for a quadratic objective of Booleans alone. So many are taken that commits are inlined."""

from lsm.backends.engine.search import Search, keep_if_best, note_stray
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.parts.heat import Heat, exponential, note_accepted
from lsm.compiler.native import call, entry
from lsm.compiler.proximity.matches import Matches, flip_scores


class Spins(Mover):
    block: Matches
    cursor: int


@entry
def sweep(spins: Spins, heat: Heat, search: Search, steps: int) -> None:
    free, base, taken = search.space.free, search.space.slots, 0
    first, stop = spins.cursor, min(spins.cursor + steps, len(free))
    search.steps, spins.cursor = search.steps + stop - first, stop % len(free)
    scale = search.scale[1]
    for at in range(first, stop):
        variable = free[at]
        old = search.value[variable]
        delta = (search.score[base + 2 * variable + 1] - search.score[base + 2 * variable]) * (1 - 2 * old)
        if delta * scale <= heat.temperature * exponential(heat, search):
            search.value[variable] = search.trial[variable] = 1 - old
            flip_scores(spins.block, search, variable, 1 - old)
            note_stray(search, variable)
            note_accepted(heat, delta * scale)
            search.cost[1] += delta
            taken += 1
            if search.cost[1] < search.leg_cost[1]:
                keep_if_best(search)
    search.work += 2 * (stop - first) + taken * (12 + len(spins.block.slot) // len(free) // 2)
    if search.refresh_work and search.work > search.refresh_at:
        call(search.reset, search)


def offer(worker: Worker) -> Moves | None:
    problem, block = worker.problem, worker.blocks[0] if len(worker.blocks) == 1 else None
    if (
        isinstance(block, Matches)
        and block.level
        and (problem.sizes == 2).all()
        and not worker.search.observe
    ):
        return Moves("sweep", sweep, Spins(block=block), problem.space.free)
    return None
