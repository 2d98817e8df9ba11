"""2-opt moves that join a member of a symmetric tour to one of its nearest."""

from lsm.backends.engine.search import Search, running
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.moves.segments import reverse
from lsm.backends.parts.heat import Heat, exponential, is_worth_pricing, settle
from lsm.compiler.native import entry
from lsm.compiler.proximity.arcs import Arcs, arc, member_at


class Reversals(Mover):
    arcs: Arcs
    member: int
    side: int  # whether the arcs after the two members are replaced, or those before


@entry
def sweep(reversals: Reversals, heat: Heat, search: Search, steps: int) -> None:
    arcs, end = reversals.arcs, search.steps + steps
    count = len(arcs.near) // arcs.size
    search.work += 3 * steps
    while search.steps < end and running(search):
        member, side = reversals.member, reversals.side
        reversals.member = member + 1 if member + 1 < arcs.size else 0
        reversals.side ^= reversals.member == 0
        here, first = arcs.position[member], search.steps
        beside = member_at(arcs, here + 2 * side - 1)
        removed, search.steps = arc(arcs, member, beside), min(first + count, end)
        for rank in range(search.steps - first):
            near = arcs.near[member * count + rank]
            there = arcs.position[near]
            beyond = member_at(arcs, there + 2 * side - 1)
            delta = arc(arcs, member, near) + arc(arcs, beside, beyond) - removed - arc(arcs, near, beyond)
            bound = heat.temperature * exponential(heat, search)
            if is_worth_pricing(search, arcs.coef * delta, bound) & (near != beside) & (beyond != member):
                search.steps = first + rank + 1
                reverse(
                    search, arcs.start + min(here, there) + side, arcs.start + max(here, there) - 1 + side
                )
                settle(heat, search, bound)
                break


def offer(worker: Worker) -> Moves | None:
    blocks = [block for block in worker.blocks if block.level]
    if len(blocks) != 1 or not isinstance(arcs := blocks[0], Arcs) or len(worker.problem.groups.inverse) != 1:
        return None
    if len(arcs.reversal) or not len(arcs.near) or len(worker.problem.value_costs):
        return None
    return Moves("sweep", sweep, Reversals(arcs=arcs), worker.problem.shuffled)
