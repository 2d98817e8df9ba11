"""Graphs whose edges are switched on and off, and how their number of components changes.

A node that may be left out has a *stub*, an edge with one end, which switches it. A switch searches from all
sides in turn until only one is left, so it costs no more than the smaller sides. All graphs of a block share
one numbering of nodes and of edges.
"""

import numpy as np

from lsm.compiler.circuit import Circuit
from lsm.compiler.columns import Array, group_offsets, join, offsets_of
from lsm.compiler.native import Bytes, Indices, Integers, Struct, kernel
from lsm.compiler.proximity.state import State


class Subgraphs(Struct):
    ends: Indices  # two for each edge; a stub's second is -1
    has_stub: Bytes
    present: Bytes
    start: Indices  # by node, in `chosen`
    degree: Indices
    chosen: Indices  # the first `degree` of a node's places hold its chosen edges' ends
    place: Indices  # by end
    # Disjoint sets: of the sides that have met or, as long as nothing has been switched off, of components.
    leader: Indices
    growing: int
    visit: Integers
    searches: int
    sides: int
    side: Indices  # the node that each began at, which also holds the `first` and `last` of its queue
    first: Indices
    last: Indices
    behind: Indices


def subgraphs(circuit: Circuit, nodes: Array) -> tuple[Subgraphs, Array]:
    """A copy of the graph of each COMPONENTS node, and how many components it has with nothing chosen."""
    graphs = [circuit.graphs[number] for number in circuit.argument(nodes, 0).const.tolist()]
    sizes, edges = (
        np.array(counts, np.int64) for counts in ([g[0] for g in graphs], [len(g[1]) for g in graphs])
    )
    stubs, offsets, parts = circuit.arity[nodes] - 1 - edges, offsets_of(sizes), []
    for (_, ends), first, count in zip(graphs, offsets.tolist(), stubs.tolist(), strict=False):
        parts += [ends + first, np.column_stack([first + np.arange(count), np.full(count, -1)])]
    ends, count = join([part.ravel() for part in parts]), int(offsets[-1])
    struct = Subgraphs(
        ends=ends,
        has_stub=(stubs > 0).repeat(sizes),
        start=group_offsets(ends[ends >= 0], count),
        **dict.fromkeys(("chosen", "place"), len(ends)),
        **dict.fromkeys(("present", "degree", "leader", "visit", "side", "first", "last", "behind"), count),
    )
    return struct, sizes - stubs


@kernel
def clear_edges(graphs: Subgraphs) -> None:
    graphs.growing = 1
    for node in range(len(graphs.degree)):
        graphs.degree[node], graphs.present[node], graphs.leader[node] = 0, 1 - graphs.has_stub[node], node


@kernel
def set_edge(graphs: Subgraphs, edge: int, on: int) -> None:
    """Switch an edge that is the other way now."""
    graphs.growing &= on
    if graphs.ends[2 * edge + 1] < 0:
        graphs.present[graphs.ends[2 * edge]] = on
        return
    for end in range(2 * edge, 2 * edge + 2):
        node = graphs.ends[end]
        graphs.degree[node] += 1 if on else -1
        last = graphs.start[node] + graphs.degree[node] - on
        moved, place = (end, last) if on else (graphs.chosen[last], graphs.place[end])
        graphs.chosen[place], graphs.place[moved] = moved, place


@kernel
def find(leader: Indices, node: int) -> int:
    """Who stands for a node's set."""
    while leader[node] != node:
        leader[node] = leader[leader[node]]
        node = leader[node]
    return node


@kernel
def add_side(graphs: Subgraphs, node: int) -> None:
    if graphs.present[node] and graphs.visit[node] != graphs.searches:
        graphs.visit[node], graphs.side[graphs.sides] = graphs.searches, node
        graphs.sides += 1


@kernel
def unite_sides(graphs: Subgraphs, node: int) -> int:
    """Put the sides in a node's set, and return how many other sets they were in."""
    own, others = find(graphs.leader, node), 0
    for index in range(graphs.sides):
        other = find(graphs.leader, graphs.side[index])
        graphs.leader[other] = own
        others += other != own
    return others


@kernel
def enqueue(graphs: Subgraphs, side: int, first: int, last: int) -> None:
    if graphs.first[side] < 0:
        graphs.first[side] = first
    else:
        graphs.behind[graphs.last[side]] = first
    graphs.last[side] = last


@kernel
def count_sides(graphs: Subgraphs, state: State) -> int:
    """How many components the sides are in."""
    for index in range(graphs.sides):
        side = graphs.side[index]
        graphs.leader[side], graphs.first[side], graphs.last[side], graphs.behind[side] = side, side, side, -1
    count, spreading, turn = graphs.sides, graphs.sides, 0
    while spreading > 1:
        turn = turn + 1 if turn + 1 < graphs.sides else 0
        side = graphs.side[turn]
        node = graphs.first[side]
        if node < 0 or graphs.leader[side] != side:
            spreading -= graphs.leader[side] == side
            graphs.sides -= 1
            graphs.side[turn] = graphs.side[graphs.sides]
            continue
        graphs.first[side] = graphs.behind[node]
        for at in range(graphs.start[node], graphs.start[node] + graphs.degree[node]):
            neighbour = graphs.ends[graphs.chosen[at] ^ 1]
            state.work += 3
            if graphs.visit[neighbour] != graphs.searches:
                if graphs.present[neighbour]:
                    graphs.visit[neighbour], graphs.leader[neighbour] = graphs.searches, side
                    graphs.behind[neighbour] = -1
                    enqueue(graphs, side, neighbour, neighbour)
                continue
            other = find(graphs.leader, neighbour)
            if other != side:
                graphs.leader[other], count, spreading = side, count - 1, spreading - 1
                if spreading == 1:
                    break
                if graphs.first[other] >= 0:
                    enqueue(graphs, side, graphs.first[other], graphs.last[other])
    return count


@kernel
def switch_edge(graphs: Subgraphs, state: State, edge: int, on: int) -> int:
    """Switch an edge, and return the change in the number of components."""
    if not on:
        set_edge(graphs, edge, 0)
    one, other, sides = graphs.ends[2 * edge], graphs.ends[2 * edge + 1], 1
    if other < 0 or (graphs.present[one] and graphs.present[other]):
        graphs.searches, graphs.sides = graphs.searches + 1, 0
        if other < 0:
            for at in range(graphs.start[one], graphs.start[one] + graphs.degree[one]):
                add_side(graphs, graphs.ends[graphs.chosen[at] ^ 1])
        else:
            add_side(graphs, one)
            add_side(graphs, other)
        sides = unite_sides(graphs, one) + (other >= 0) if graphs.growing else count_sides(graphs, state)
    if on:
        set_edge(graphs, edge, 1)
    return 1 - sides if on else sides - 1
