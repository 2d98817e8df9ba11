"""Swaps, for a quadratic assignment. Only those that the objective allows are priced in full."""

import numpy as np

from lsm.backends.engine.search import Search, running
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.moves.swap import trade
from lsm.backends.parts.heat import Heat, exponential, is_worth_pricing, settle
from lsm.compiler.native import Indices, Reals, entry
from lsm.compiler.proximity.quadratic import Quadratic


class Swaps(Mover):
    size: int  # of the group
    values: int
    slot: Indices  # by member, in the scores of the objective; -1 for a spare one
    # What the scores miss of a swap is the sum over the layers of `flow[member, other] * tension[a, b]`.
    flow: Reals
    tension: Reals
    layers: int
    one: int
    other: int


@entry
def sweep(swaps: Swaps, heat: Heat, search: Search, steps: int) -> None:
    members, size, values, end = search.space.members, swaps.size, swaps.values, search.steps + steps
    search.work += 4 * steps
    one, other = swaps.one, swaps.other
    for step in range(search.steps, end):
        other += 1
        if other >= size:
            one = one + 1 if one + 2 < size else 0
            other = one + 1
        a, b, delta = search.value[members[one]], search.value[members[other]], 0.0
        if swaps.slot[one] >= 0:
            delta += search.score[swaps.slot[one] + b] - search.score[swaps.slot[one] + a]
        if swaps.slot[other] >= 0:
            delta += search.score[swaps.slot[other] + a] - search.score[swaps.slot[other] + b]
        delta += swaps.flow[one * size + other] * swaps.tension[a * values + b]
        if swaps.layers > 1:
            delta += swaps.flow[(size + one) * size + other] * swaps.tension[(values + a) * values + b]
        bound = heat.temperature * exponential(heat, search)
        if is_worth_pricing(search, delta, bound) and a != b:
            search.steps = step + 1
            trade(search, members[one], members[other])
            settle(heat, search, bound)
            if not running(search):
                return
    search.steps, swaps.one, swaps.other = end, one, other


def offer(worker: Worker) -> Moves | None:
    problem, blocks = worker.problem, [block for block in worker.blocks if block.level]
    if len(blocks) != 1 or not isinstance(block := blocks[0], Quadratic) or len(problem.groups.inverse) != 1:
        return None
    members, count, values = problem.groups.members, len(block.variable), block.values
    if len(members) > 1024 or not np.isin(block.variable, members).all():
        return None
    flows = np.pad(block.flow.reshape(-1, count, count), ((0, 0), (0, 1), (0, 1)))  # the last is for spares
    tables = block.table.reshape(-1, values, values)
    own = np.diagonal(tables, axis1=1, axis2=2)
    slot = problem.space.variables.columns["slot"][members]
    swaps = Swaps(
        size=len(members),
        values=values,
        slot=np.where(slot < 0, -1, slot + problem.space.slots),
        flow=flows[:, block.number[members]][:, :, block.number[members]],
        tension=tables + tables.transpose(0, 2, 1) - own[:, :, None] - own[:, None, :],
        layers=len(tables),
    )
    return Moves("sweep", sweep, swaps, members)
