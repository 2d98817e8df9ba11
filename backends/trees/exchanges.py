"""The smallest changes of a tree: one edge for another, and a leaf more or less."""

import math

from lsm.backends.engine.search import Search
from lsm.backends.trees.forest import (
    Forest,
    chosen_end,
    edge_between,
    flip,
    is_present,
    node_at,
    plan,
    random_end,
)
from lsm.backends.trees.linkcut import before, reaches, settle
from lsm.compiler.native import entry, kernel
from lsm.compiler.proximity.state import below, uniform

_STRETCH = 48  # of a cycle, that is looked through
_TRIES = 8


@kernel
def rival(forest: Forest, search: Search, end: int) -> int:
    """An edge on the cycle that another would close: that at its end, a dear one, or any; or else -1."""
    paths, node, origin = forest.paths, node_at(forest, end), node_at(forest, end ^ 1)
    if not reaches(paths, origin, node):
        return -1
    way, best, highest = below(search, 4), -1, -math.inf
    # A long cycle may be entered anywhere.
    for _ in range(below(search, 12) if way >= 2 and below(search, 4) == 0 else 0):
        child = paths.child[2 * node + below(search, 2)]
        if child != paths.none and child != origin:
            node = child
            settle(paths, node)
    for _ in range(1 if way < 2 else _STRETCH):
        previous = before(paths, node)
        edge = edge_between(forest, node, previous)
        merit = forest.cost[edge] * (1 + 0.1 * uniform(search)) if way == 2 else 0.0
        merit += 1e-12 * uniform(search)
        if merit > highest and not forest.is_locked[edge]:
            best, highest = edge, merit
        node = previous
        search.work += 15
        if node == origin:
            break
    return best


@kernel
def replace_edge(forest: Forest, search: Search, end: int) -> int:
    """Replace a chosen edge by one near its end that joins the pieces again. Returns that, or -1."""
    node = node_at(forest, end)
    flip(forest, end >> 1)
    for attempt in range(_TRIES):
        other = random_end(forest, search, node)
        beyond = node_at(forest, other ^ 1)
        is_open = other >> 1 != end >> 1 and not forest.is_chosen[other >> 1] and is_present(forest, beyond)
        if is_open and not reaches(forest.paths, node, beyond):
            flip(forest, other >> 1)
            return other >> 1
        if attempt and forest.graphs.degree[node]:
            node = node_at(forest, chosen_end(forest, node, below(search, forest.graphs.degree[node])) ^ 1)
    flip(forest, end >> 1)
    return -1


@kernel
def is_loose_leaf(forest: Forest, node: int) -> bool:
    return bool(forest.graphs.degree[node] == 1 and not forest.required[node])


@kernel
def end_of(forest: Forest, search: Search, switch: int) -> int:
    """An end of the edge, or one at the node, most often of a chosen edge. -1 if it has none."""
    node = switch - len(forest.variable)
    if node < 0:
        return 2 * switch + below(search, 2)
    if forest.graphs.degree[node]:
        return chosen_end(forest, node, below(search, forest.graphs.degree[node]))
    return (
        random_end(forest, search, node) if forest.graphs.start[node + 1] > forest.graphs.start[node] else -1
    )


@kernel
def end_on_trees(forest: Forest, search: Search) -> int:
    """An end at some node that has a chosen edge."""
    edge = forest.listed[below(search, forest.size)]
    return random_end(forest, search, node_at(forest, 2 * edge + below(search, 2)))


@kernel
def sprout(forest: Forest, end: int) -> None:
    """Put an edge in if it brings just one new node, or begins a tree."""
    node = node_at(forest, end)
    present = is_present(forest, node) + is_present(forest, node_at(forest, end ^ 1))
    if present == min(forest.pieces[forest.tree[node]], 1):
        flip(forest, end >> 1)


@entry
def exchange(forest: Forest, search: Search, end: int) -> int:
    """Flip an edge, and what else it takes to have a tree again."""
    edge, one, other = end >> 1, node_at(forest, end), node_at(forest, end ^ 1)
    if forest.is_locked[edge]:
        return 0
    if not (is_present(forest, one) and is_present(forest, other)):
        sprout(forest, end)
    elif not forest.is_chosen[edge]:
        out = rival(forest, search, end)
        if out >= 0:
            plan(forest, edge)
            plan(forest, out)
    elif (is_loose_leaf(forest, one) or is_loose_leaf(forest, other)) and below(search, 4):
        flip(forest, edge)
        if forest.size and below(search, 2):
            sprout(forest, end_on_trees(forest, search))
    else:
        replace_edge(forest, search, end)
    return 0
