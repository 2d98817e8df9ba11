"""The trees as the moves see them. A move edits them, and the next undoes that if it was not accepted."""

import numpy as np

from lsm.backends.engine.search import Search, change
from lsm.backends.trees.linkcut import LinkCut, clear, cut, link, new_link_cut
from lsm.compiler.columns import Array
from lsm.compiler.native import Bytes, Indices, Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.block import index_by
from lsm.compiler.proximity.state import below
from lsm.compiler.proximity.subgraphs import Subgraphs, set_edge
from lsm.compiler.trees import Trees

NEAR = 8  # candidates for each node
_EDITED, _PLANNED = 1, 2


class Forest(Struct):
    """An *end* is `2 * edge + side`. A node is present while it is required or has an edge."""

    graphs: Subgraphs
    paths: LinkCut
    flip: int
    incident: Indices  # the ends at each node, from `graphs.start`
    switch: Indices  # by variable: its edge, or the number of edges plus its node, or -1
    # By edge.
    variable: Indices
    on: Bytes
    cost: Reals
    is_chosen: Bytes
    is_locked: Bytes
    # By node.
    node_variable: Indices
    node_on: Bytes
    node_cost: Reals
    required: Bytes
    least: Indices
    most: Indices
    tree: Indices
    near: Indices  # the ends of its most promising edges, then -1
    pieces: Indices  # by tree
    # The chosen edges, in any order.
    size: int
    listed: Indices
    listed_at: Indices
    # The edges of the last move.
    touched: int
    edits: Indices
    status: Bytes


def new_forest(trees: Trees, variables: int) -> Forest:
    network, guide = trees.network, trees.guide
    nodes, ends, edges = network.nodes, network.ends.ravel(), len(network.ends)
    start, incident = index_by(ends, nodes, np.arange(len(ends)))
    owners: Array = np.concatenate([network.variable, network.node_variable])
    switch = np.full(variables, -1)
    switch[owners[owners >= 0]] = (owners >= 0).nonzero()[0]
    return Forest(
        graphs=Subgraphs(ends=ends, start=start, degree=nodes, chosen=len(ends), place=len(ends)),
        paths=new_link_cut(nodes),
        flip=flip_edge.load(),
        incident=incident,
        switch=switch,
        **{name: getattr(network, name) for name in ("variable", "on", "node_variable", "node_on", "tree")},
        cost=guide.cost,
        node_cost=guide.node_cost,
        is_locked=network.variable < 0,
        required=network.required | ((guide.least > 0) & (np.diff(start) > 0)),
        least=guide.least.clip(0, edges),
        most=guide.most.clip(0, edges),
        near=NEAR * nodes,
        pieces=int(network.tree[-1]) + 1,
        listed=nodes,
        **dict.fromkeys(("is_chosen", "listed_at", "edits", "status"), edges),
    )


@kernel
def node_at(forest: Forest, end: int) -> int:
    return int(forest.graphs.ends[end])


@kernel
def is_present(forest: Forest, node: int) -> bool:
    return bool(forest.graphs.degree[node] + forest.required[node] > 0)


@kernel
def chosen_end(forest: Forest, node: int, index: int) -> int:
    return int(forest.graphs.chosen[forest.graphs.start[node] + index])


@kernel
def edge_between(forest: Forest, one: int, other: int) -> int:
    """The chosen edge of two neighbours."""
    if forest.graphs.degree[one] > forest.graphs.degree[other]:
        one, other = other, one
    index = 0
    while node_at(forest, chosen_end(forest, one, index) ^ 1) != other:
        index += 1
    return chosen_end(forest, one, index) >> 1


@kernel
def random_end(forest: Forest, search: Search, node: int) -> int:
    """An end at a node that has edges, most often of a promising one."""
    end, start = forest.near[NEAR * node + below(search, 1 + below(search, NEAR))], forest.graphs.start[node]
    if end < 0 or below(search, 8) == 0:
        end = forest.incident[start + below(search, forest.graphs.start[node + 1] - start)]
    return int(end)


@kernel
def note(forest: Forest, edge: int, status: int) -> None:
    if not forest.status[edge]:
        forest.edits[forest.touched] = edge
        forest.touched += 1
    forest.status[edge] = status


@entry
def flip_edge(forest: Forest, edge: int) -> int:
    one, other, on = node_at(forest, 2 * edge), node_at(forest, 2 * edge + 1), 1 - forest.is_chosen[edge]
    present = is_present(forest, one) + is_present(forest, other)
    set_edge(forest.graphs, edge, on)
    forest.is_chosen[edge] = on
    forest.pieces[forest.tree[one]] += (
        is_present(forest, one) + is_present(forest, other) - present + 1 - 2 * on
    )
    note(forest, edge, _EDITED)
    if on:
        link(forest.paths, one, other)
        forest.listed[forest.size], forest.listed_at[edge] = edge, forest.size
        forest.size += 1
    else:
        cut(forest.paths, one, other)
        forest.size -= 1
        last = forest.listed[forest.size]
        forest.listed[forest.listed_at[edge]], forest.listed_at[last] = last, forest.listed_at[edge]
    return 0


@kernel
def flip(forest: Forest, edge: int) -> None:
    """Take an edge out, or put one in that closes no cycle."""
    call(forest.flip, forest, edge)


@kernel
def plan(forest: Forest, edge: int) -> None:
    """Flip an edge only if the move is accepted. The move must leave all nodes as they are."""
    note(forest, edge, _PLANNED)


@kernel
def forget_edits(forest: Forest) -> None:
    for index in range(forest.touched):
        forest.status[forest.edits[index]] = 0
    forest.touched = 0


@kernel
def catch_up(forest: Forest, search: Search) -> None:
    """Bring the edges of the last move into line with their variables."""
    for on in range(2):
        for index in range(forest.touched):
            edge = forest.edits[index]
            is_wanted = search.value[forest.variable[edge]] == forest.on[edge]
            if is_wanted == on and forest.is_chosen[edge] != on:
                flip(forest, edge)
    forget_edits(forest)


@kernel
def put_on_trial(forest: Forest, search: Search) -> None:
    """Make the edits the move, unless they leave a tree in pieces."""
    for index in range(forest.touched):
        if forest.pieces[forest.tree[node_at(forest, 2 * forest.edits[index])]] > 1:
            return
    for index in range(forest.touched):
        edge = forest.edits[index]
        is_wanted = forest.is_chosen[edge] ^ (forest.status[edge] == _PLANNED)
        change(search, forest.variable[edge], int(is_wanted == forest.on[edge]))
        for end in range(2 * edge, 2 * edge + 2):
            node = node_at(forest, end)
            variable = forest.node_variable[node]
            if variable >= 0 and search.trial[variable] == search.value[variable]:
                change(search, variable, int(is_present(forest, node) == forest.node_on[node]))


@kernel
def empty(forest: Forest) -> None:
    clear(forest.paths)
    forest.size = 0
    for tree in range(len(forest.pieces)):
        forest.pieces[tree] = 0
    for edge in range(len(forest.is_chosen)):
        forest.is_chosen[edge] = 0
    for node in range(len(forest.tree)):
        forest.graphs.degree[node] = 0
        forest.pieces[forest.tree[node]] += forest.required[node]
