"""Under an AllDifferent of sparse domains, a variable takes a second's member, that one a third's, etc.

Two can seldom just trade there. The last takes what the first gave up, or a member that no one has.
"""

from collections.abc import Iterator

import numpy as np

from lsm.backends.engine.search import Search, change, discard
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import is_free, other_value
from lsm.backends.moves.mover import Mover, Moves, mask_of
from lsm.backends.moves.swap import admits
from lsm.compiler.columns import spans
from lsm.compiler.native import Indices, Integers, entry, kernel
from lsm.compiler.proximity.block import index_by
from lsm.compiler.proximity.distinct import Distinct, bucket_of
from lsm.compiler.proximity.state import below

_LONGEST = 8
_MOST_CELLS = 2_000_000


class Rotation(Mover):
    block: Distinct
    # By bucket, the items that can be in it, and at which value.
    start: Indices
    item: Indices
    value: Indices
    # By item: the last turn in which it could close the rotation, and at which value.
    closes_at: Integers
    closes_by: Indices
    turn: int


@kernel
def may_move(search: Search, variable: int) -> bool:
    return is_free(search, variable) and search.trial[variable] == search.value[variable]


@kernel
def onward(rotation: Rotation, search: Search, item: int) -> int:
    """A value for an ousted item whose bucket is empty, or held by one that can close; failing that, any."""
    block, variable = rotation.block, rotation.block.variable[item]
    domain, value = search.space.variables[variable], other_value(search, variable)
    for _ in range(domain.high - domain.low + 1):
        holder = block.head[bucket_of(block, item, value)] - 1
        search.work += 2
        if holder < 0 or (holder != item and rotation.closes_at[holder] == rotation.turn):
            break
        value = value + 1 if value < domain.high else domain.low
    return value


@entry
def propose(rotation: Rotation, search: Search, variable: int, hint: int) -> None:
    block = rotation.block
    items = block.start[variable + 1] - block.start[variable]
    if not (items and is_free(search, variable)):
        return
    item, rotation.turn = block.start[variable] + below(search, items), rotation.turn + 1
    vacated = bucket_of(block, item, search.value[variable])
    for at in range(rotation.start[vacated], rotation.start[vacated + 1]):
        rotation.closes_at[rotation.item[at]], rotation.closes_by[rotation.item[at]] = (
            rotation.turn,
            rotation.value[at],
        )
    search.work += rotation.start[vacated + 1] - rotation.start[vacated]
    value = hint if hint >= 0 else other_value(search, variable)
    for length in range(_LONGEST):
        if not (may_move(search, variable) and admits(search, variable, value)):
            break
        change(search, variable, value)
        bucket = bucket_of(block, item, value)
        if bucket == vacated or not block.head[bucket]:
            return
        item = block.head[bucket] - 1
        variable = block.variable[item]
        if rotation.closes_at[item] == rotation.turn and (length or below(search, 2)):
            value = rotation.closes_by[item]
        elif may_move(search, variable):
            value = onward(rotation, search, item)
    discard(search)


def offers(worker: Worker) -> Iterator[Moves]:
    problem = worker.problem
    for block in (block for block in worker.blocks if isinstance(block, Distinct)):
        sizes = problem.sizes[block.variable] * mask_of(problem, problem.space.free)[block.variable]
        if 0 < sizes.sum() <= _MOST_CELLS and len(worker.search.labels.domains):
            item, value = np.arange(len(sizes)).repeat(sizes), spans(0 * sizes, sizes)
            origin, stride = block.rule.reshape(-1, 2)[item].T
            bucket = origin + stride * value
            bucket[stride == 0] = block.mapped[(origin + value)[stride == 0]]
            start, item, value = index_by(bucket, len(block.count), item, value)
            by_item = {"closes_at": len(sizes), "closes_by": len(sizes)}
            rotation = Rotation(block=block, start=start, item=item, value=value, **by_item)
            yield Moves("rotation", propose, rotation, block.variable[sizes > 0])
