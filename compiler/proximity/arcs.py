"""The length of a tour or path: one function of each two neighbouring members of a group, summed."""

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import fingerprint, lengths, owners
from lsm.compiler.columns import groups as grouped
from lsm.compiler.native import Indices, Reals, entry, kernel
from lsm.compiler.proximity.block import Block, Kind, Plan
from lsm.compiler.proximity.distances import Distances, can_be_computed, distance, distances
from lsm.compiler.proximity.formulas import formula, is_symmetric, shapes
from lsm.compiler.proximity.nearest import cheapest, closest, kd_tree
from lsm.compiler.proximity.state import State
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups
from lsm.compiler.structure.support import Support

_MOST_TOURS = 3  # for each level; the others are left to the pair tables
_NEAR = 8


class Arcs(Block):
    distances: Distances
    coef: float
    start: int
    size: int
    closed: int
    near: Indices  # for each member, the same number of others that are cheapest to go to
    member: Indices  # by position
    position: Indices  # by member
    # Unless arcs are symmetric: by position, what reversing all arcs before it would add.
    reversal: Reals


@kernel
def arc(block: Arcs, tail: int, head: int) -> float:
    return 0.0 if tail < 0 or head < 0 else distance(block.distances, tail, head)


@kernel
def member_at(block: Arcs, position: int) -> int:
    """One step beyond either end is the other end of a tour, and -1 on a path."""
    if 0 <= position < block.size:
        return int(block.member[position])
    return int(block.member[block.size - 1 if position < 0 else 0]) if block.closed else -1


@kernel
def sum_reversals(block: Arcs, first: int) -> None:
    for position in range(max(first, 1), len(block.reversal)):
        tail, head = block.member[position - 1], block.member[position]
        block.reversal[position] = (
            block.reversal[position - 1] + arc(block, head, tail) - arc(block, tail, head)
        )


@entry
def reset(block: Arcs, state: State) -> None:
    for position in range(block.size):
        block.member[position] = state.value[state.space.members[block.start + position]]
        block.position[block.member[position]] = position
    for position in range(block.size):
        state.cost[block.level] += block.coef * arc(
            block, block.member[position], member_at(block, position + 1)
        )
    sum_reversals(block, 0)


@kernel
def price_pieces(block: Arcs, state: State) -> float:
    move, delta = state.move, 0.0
    start = stop = move.start - block.start
    for index in range(move.pieces):
        stop += abs(move.piece[index].last - move.piece[index].first) + 1
    whole = block.closed and stop - start == block.size
    tail = (
        block.member[move.piece[move.pieces - 1].last - block.start] if whole else member_at(block, start - 1)
    )
    for index in range(move.pieces if whole else move.pieces + 1):
        first = last = stop
        if index < move.pieces:
            first, last = move.piece[index].first - block.start, move.piece[index].last - block.start
        cut = min(first, last)
        delta += arc(block, tail, member_at(block, first))
        delta -= arc(block, member_at(block, cut - 1), member_at(block, cut))
        if first > last and len(block.reversal):
            delta += block.reversal[first] - block.reversal[last]
        tail = member_at(block, last)
    return delta


@kernel
def price_changes(block: Arcs, state: State) -> float:
    delta = 0.0
    for index in range(state.move.count):
        position = state.space.variables[state.move.variable[index]].position - block.start
        for tail in (position - 1, position):
            if 0 <= position < block.size and (block.closed or 0 <= tail < block.size - 1):
                one = state.space.members[block.start + (tail if tail >= 0 else block.size - 1)]
                other = state.space.members[block.start + (tail + 1 if tail + 1 < block.size else 0)]
                if tail == position or state.trial[one] == state.value[one]:  # each arc once
                    delta += arc(block, state.trial[one], state.trial[other])
                    delta -= arc(block, state.value[one], state.value[other])
    return delta


@entry
def price(block: Arcs, state: State) -> None:
    move = state.move
    delta = price_pieces(block, state) if move.pieces else price_changes(block, state)
    state.delta[block.level] += block.coef * delta
    steps = 1 if len(block.distances.points.coordinates) else len(block.distances.op)
    state.work += (move.pieces + 1 if move.pieces else 2 * move.count) * (6 + 6 * steps)


@entry
def commit(block: Arcs, state: State) -> None:
    first = block.size
    for index in range(state.move.count):
        variable = state.move.variable[index]
        position = state.space.variables[variable].position - block.start
        if 0 <= position < block.size:
            block.member[position], block.position[state.trial[variable]] = state.trial[variable], position
            first = min(first, position)
    sum_reversals(block, first)
    state.work += 2 * state.move.count + 2 * max(len(block.reversal) - first, 0)


KIND = Kind("tour length", reset, price, commit, reads_pieces=True)


def recognise(analysis: Analysis, groups: Groups, terms: Terms, level: int) -> list[Plan]:
    support, sizes = analysis.support, lengths(groups.offsets)
    if not level or not len(sizes):
        return []
    position = np.full(analysis.variables, -2)
    position[groups.members] = np.arange(len(groups.members))
    atoms = support.is_binary(terms.node).nonzero()[0]
    tail, head = (position[side[terms.node[atoms]]] for side in (support.first, support.second))
    group_at = np.append(owners(groups.offsets), [-1, -1])
    arcs = ((tail >= 0) & (head == tail + 1) & (group_at[tail] == group_at[head])).nonzero()[0]
    nodes = terms.node[atoms[arcs]]
    keys = fingerprint(group_at[tail[arcs]], shapes(support, nodes), terms.coef[atoms[arcs]])
    _, family, counts = np.unique(keys, return_inverse=True, return_counts=True)
    complete = (counts[family] == sizes[group_at[tail[arcs]]] - 1) & (counts[family] > 2)
    plans: list[Plan] = []
    for _, rows in grouped(family[complete]):
        taken = arcs[complete][rows]
        group, node, coef = group_at[tail[taken[0]]], terms.node[atoms[taken[0]]], terms.coef[atoms[taken[0]]]
        start, stop = groups.offsets[group : group + 2]
        size = int(stop - start)
        members = np.arange(analysis.circuit.sizes[support.first[node]])
        is_permutation = np.array_equal(groups.values[start:stop], members)
        if len(plans) == _MOST_TOURS or not is_permutation or not can_be_computed(support, node):
            continue
        block = _block(support, node, coef, size)
        # An atom of the last position and the first closes the tour, if it is the same function.
        closing = ((tail == start) & (head == stop - 1) & (terms.coef[atoms] == coef)).nonzero()[0]
        same = {formula(support, node), formula(support, node, backwards=not len(block.reversal))}
        closing = closing[[formula(support, last, True) in same for last in terms.node[atoms[closing]]]][:1]
        block.start, block.closed = start, len(closing)
        plans.append(Plan(KIND, block, atoms[np.concatenate([taken, closing])], groups.members[start:stop]))
        tail[closing] = -2
    return plans


def _block(support: Support, node: int, coef: float, size: int) -> Arcs:
    costs, count = distances(support, node), min(_NEAR, size - 1)
    symmetric, near = is_symmetric(support, node), np.empty(0, np.int32)
    if len(costs.table):
        square = costs.table.reshape(size, size)
        symmetric, near = symmetric or np.array_equal(square, square.T), cheapest(square, count, coef)
    elif costs.points.slope * coef > 0:
        near = closest(kd_tree(costs.points), count)
    reversal = 0 if symmetric else size
    return Arcs(
        distances=costs,
        coef=coef,
        size=size,
        near=near.ravel(),
        member=size,
        position=size,
        reversal=reversal,
    )
