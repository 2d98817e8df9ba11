"""What blocks of two-variable atoms have in common: a graph of variables whose edges are the atoms."""

from typing import Any

import numpy as np

from lsm.compiler.columns import Array, group_offsets, stable_order
from lsm.compiler.native import Indices, Reals, entry, kernel
from lsm.compiler.proximity.block import OBJECTIVE, Block
from lsm.compiler.proximity.state import State, below, offer
from lsm.compiler.structure.analysis import Analysis


class Neighbours(Block):
    """Each edge stands twice, as a *link* from either end. A variable's links are sorted by neighbour."""

    ends: Indices  # two for each edge
    start: Indices
    neighbour: Indices
    slot: Indices  # the neighbour's
    edge: Indices
    coef: Reals


def links(analysis: Analysis, first: Array, second: Array, coef: Array) -> tuple[dict[str, Any], Array]:
    """The fields of `Neighbours`, and for each link its place in the edges forwards and then backwards."""
    owner, neighbour = np.concatenate([first, second]), np.concatenate([second, first])
    order = stable_order(owner.astype(np.int64) * analysis.variables + neighbour)
    neighbour, edge = neighbour.take(order), order.astype(np.int32)
    edge[edge >= len(first)] -= len(first)
    fields = {
        "ends": np.column_stack([first, second]).ravel(),
        "start": group_offsets(owner, analysis.variables),
        "neighbour": neighbour,
        "slot": analysis.slot.take(neighbour),
        "edge": edge,
        "coef": coef.take(edge),
    }
    return fields, order


@kernel
def links_within_move(block: Neighbours, state: State, index: int) -> tuple[int, int]:
    """A stretch of the links of the move's variable number `index` that has all those to later changes."""
    move = state.move
    variable = move.variable[index]
    start, stop = block.start[variable], block.start[variable + 1]
    if move.count > 2:
        state.work += stop - start
        return start, stop
    other = move.variable[1 - index]
    if other < variable or start == stop:
        return start, start
    # Guess the place as if the neighbours were spread evenly, as they are in a complete graph.
    low = start + (stop - start) * other // len(state.value)
    while low > start and block.neighbour[low - 1] >= other:
        low -= 1
    while low < stop and block.neighbour[low] < other:
        low += 1
    high = low
    while high < stop and block.neighbour[high] == other:
        high += 1
    return low, high


@entry
def suggest(block: Neighbours, state: State, edge: int, most: int) -> None:
    if edge == OBJECTIVE:
        edge = below(state, len(block.ends) // 2)
    side = below(state, 2)
    for turn in range(min(most, 2)):
        offer(state, block.ends[2 * edge + (side ^ turn)], -1)
