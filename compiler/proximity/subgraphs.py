"""Graphs whose edges are switched on and off, and how their number of components changes.

A switch searches from both ends at once and stops when either side runs out, so it costs no more than the
smaller side. All graphs of a block share one numbering of nodes and of edges.
"""

import numpy as np

from lsm.compiler.circuit import Circuit
from lsm.compiler.columns import Array, join, offsets_of
from lsm.compiler.native import Indices, Integers, Struct, kernel
from lsm.compiler.proximity.block import index_by
from lsm.compiler.proximity.state import State


class Subgraphs(Struct):
    ends: Indices  # two for each edge
    start: Indices  # by node, in `chosen`
    degree: Indices
    chosen: Indices  # the first `degree` of a node's places hold its chosen edges' ends
    place: Indices  # by end
    visit: Integers
    searches: int
    queue: Indices  # one side fills it from the front, the other from the back


def subgraphs(circuit: Circuit, numbers: Array) -> tuple[Subgraphs, Array]:
    """A copy of each numbered graph, with no edge chosen, and their sizes."""
    graphs = [circuit.graphs[number] for number in numbers.tolist()]
    nodes = offsets_of(np.array([size for size, _ in graphs], np.int64))
    ends = join([edges.ravel() + first for (_, edges), first in zip(graphs, nodes.tolist(), strict=False)])
    count = int(nodes[-1])
    struct = Subgraphs(
        ends=ends,
        start=index_by(ends, count)[0],
        degree=count,
        chosen=len(ends),
        place=len(ends),
        visit=count,
        queue=count,
    )
    return struct, np.diff(nodes)


@kernel
def clear_edges(graphs: Subgraphs) -> None:
    for node in range(len(graphs.degree)):
        graphs.degree[node] = 0


@kernel
def set_edge(graphs: Subgraphs, edge: int, on: int) -> None:
    """Switch an edge that is the other way now."""
    for end in range(2 * edge, 2 * edge + 2):
        node = graphs.ends[end]
        graphs.degree[node] += 1 if on else -1
        last = graphs.start[node] + graphs.degree[node] - on
        moved, place = (end, last) if on else (graphs.chosen[last], graphs.place[end])
        graphs.chosen[place], graphs.place[moved] = moved, place


@kernel
def are_apart(graphs: Subgraphs, state: State, one: int, other: int) -> int:
    if one == other:
        return 0
    graphs.searches += 2
    mark, last = graphs.searches, len(graphs.queue) - 1
    graphs.visit[one], graphs.visit[other] = mark, mark + 1
    graphs.queue[0], graphs.queue[last] = one, other
    done, found, found_opposite, side = 0, 1, 1, 0
    while done < found:
        node = graphs.queue[last - done if side else done]
        state.work += 5
        for at in range(graphs.start[node], graphs.start[node] + graphs.degree[node]):
            neighbour = graphs.ends[graphs.chosen[at] ^ 1]
            if graphs.visit[neighbour] == mark + 1 - side:
                return 0
            if graphs.visit[neighbour] != mark + side:
                graphs.visit[neighbour] = mark + side
                graphs.queue[last - found if side else found] = neighbour
                found += 1
        done, found, found_opposite, side = done + side, found_opposite, found, 1 - side
    return 1


@kernel
def switch_edge(graphs: Subgraphs, state: State, edge: int, on: int) -> int:
    """Switch an edge, and return the change in the number of components."""
    if not on:
        set_edge(graphs, edge, 0)
    apart = are_apart(graphs, state, graphs.ends[2 * edge], graphs.ends[2 * edge + 1])
    if on:
        set_edge(graphs, edge, 1)
    return -apart if on else apart
