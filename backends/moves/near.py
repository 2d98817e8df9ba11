"""On a tour, a reversal or a segment move that puts a member next to one of its nearest."""

from collections.abc import Iterator

from lsm.backends.engine.search import Search
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.moves.segments import relocate, reverse
from lsm.compiler.native import entry
from lsm.compiler.proximity.arcs import Arcs
from lsm.compiler.proximity.state import below, random_bits


class Near(Mover):
    arcs: Arcs


@entry
def propose(near: Near, search: Search, variable: int, hint: int) -> None:
    arcs, here = near.arcs, search.space.variables[variable].position
    if not arcs.start <= here < arcs.start + arcs.size:
        return
    count, bits = len(arcs.near) // arcs.size, random_bits(search)
    there = arcs.start + arcs.position[arcs.near[search.value[variable] * count + below(search, count)]]
    side = bits & 1
    if bits & 2:
        reverse(search, min(here, there) + side, max(here, there) - 1 + side)
        return
    # A segment that ends at the anchor goes before or after the neighbour, turned so that the two meet.
    length = below(search, 3) if bits & 4 else below(search, 1 + min(arcs.size // 2, 50))
    far = min(max(here + (length if bits & 8 else -length), arcs.start), arcs.start + arcs.size - 1)
    if not min(here, far) <= there <= max(here, far):
        relocate(search, here if side else far, far if side else here, there + side)


def offers(worker: Worker) -> Iterator[Moves]:
    for block in worker.blocks:
        if isinstance(block, Arcs) and len(block.near):
            anchors = worker.problem.groups.members[block.start :][: block.size]
            yield Moves("near", propose, Near(arcs=block), anchors)
