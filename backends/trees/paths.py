"""Steiner trees: some paths between key nodes are torn out, and the pieces joined again by shortest paths.

Joining is Takahashi and Matsuyama's heuristic: one piece keeps taking in the nearest other.
"""

import math

import numpy as np

from lsm.backends.engine.search import Search
from lsm.backends.trees.forest import Forest, chosen_end, flip, is_present, node_at, random_end
from lsm.backends.trees.heap import Heap, drain, lower, new_heap, pop
from lsm.backends.trees.linkcut import reaches
from lsm.compiler.columns import Array
from lsm.compiler.native import Indices, Integers, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below, uniform

_MOST_PATHS = 12
_MOST_FELLED = 200  # nodes
_DETOUR = 1.5  # new paths may be so many times as long as the old


class Paths(Struct):
    forest: Forest
    join: int
    least: float  # the length of a free edge
    detour: float  # the length of a node that has no room
    noise: float
    budget: float  # for all new paths
    reach: int  # paths start from so many nodes around each loose end
    heap: Heap
    searches: int
    visit: Integers
    via: Indices  # by node, the end that it was reached from, or -1 for a source
    queue: Indices
    stubs: int
    stub: Indices  # where the pieces were cut off


def new_paths(forest: Forest, gap: float) -> Paths:
    nodes = len(forest.tree)
    return Paths(
        forest=forest,
        join=join.load(),
        least=1e-3 * gap,
        detour=10 * gap,
        heap=new_heap(nodes),
        **dict.fromkeys(("visit", "via", "queue"), nodes),
        stub=2 * _MOST_PATHS + 1,
    )


def join_all(paths: Paths, search: Search, guests: Array | bool = False) -> None:
    """Join the pieces of each tree, and the nodes in the mask `guests` that can be reached."""
    forest = paths.forest
    own = np.where(forest.graphs.degree + forest.required > 0, 2, guests)
    guests = (own == 1).nonzero()[0]
    present = np.concatenate([(own == 2).nonzero()[0], guests])
    forest.required[guests] = 1
    np.add.at(forest.pieces, forest.tree[guests], 1)
    paths.noise, paths.budget, paths.reach, paths.stubs = 0.0, math.inf, len(forest.tree), 0
    for tree, first in zip(*np.unique(forest.tree[present], return_index=True), strict=True):
        if forest.pieces[tree] > 1:
            join(paths, search, int(present[first]))
    forest.required[guests] = 0
    np.subtract.at(forest.pieces, forest.tree[guests], forest.graphs.degree[guests] == 0)


@kernel
def length_to(paths: Paths, end: int) -> float:
    """Of an edge, with the node at this end if that would be new."""
    forest, node = paths.forest, node_at(paths.forest, end)
    length = forest.cost[end >> 1] + (0.0 if is_present(forest, node) else forest.node_cost[node])
    return float(max(length, 0.0) + paths.least)


@kernel
def crowding(paths: Paths, node: int) -> float:
    return paths.detour if paths.forest.graphs.degree[node] >= paths.forest.most[node] else 0.0


@kernel
def is_source(paths: Paths, node: int) -> bool:
    return bool(paths.visit[node] == paths.searches and paths.via[node] < 0)


@kernel
def flood(paths: Paths, search: Search, origin: int) -> int:
    """Let paths start from a node, and from those near it in its tree. Returns how many they are."""
    forest, found, done = paths.forest, 1, 0
    paths.queue[0], paths.visit[origin], paths.via[origin] = origin, paths.searches, -1
    while done < found:
        node, done = paths.queue[done], done + 1
        lower(paths.heap, node, 0.0)
        for index in range(forest.graphs.degree[node] if found < paths.reach else 0):
            other = node_at(forest, chosen_end(forest, node, index) ^ 1)
            if not is_source(paths, other):
                paths.queue[found], paths.visit[other], paths.via[other] = other, paths.searches, -1
                found += 1
    search.work += 20 * found
    return found


@kernel
def scan(paths: Paths, search: Search, node: int) -> None:
    forest, heap = paths.forest, paths.heap
    so_far = heap.key[node] + crowding(paths, node)
    for at in range(forest.graphs.start[node], forest.graphs.start[node + 1]):
        end = forest.incident[at]
        other = node_at(forest, end ^ 1)
        distance = so_far + length_to(paths, end ^ 1) * (1 + paths.noise * uniform(search))
        distance += crowding(paths, other)
        is_nearer = paths.visit[other] != paths.searches or distance < heap.key[other]
        if is_nearer and distance <= paths.budget and not forest.is_chosen[end >> 1]:
            paths.visit[other], paths.via[other] = paths.searches, end
            lower(heap, other, distance)
    search.work += 40 + 8 * (forest.graphs.start[node + 1] - forest.graphs.start[node])


@entry
def join(paths: Paths, search: Search, origin: int) -> int:
    """Join the other pieces of a tree to that of a node, as far as the budget goes."""
    forest, heap, node, next_stub = paths.forest, paths.heap, origin, 0
    paths.searches += 1
    flood(paths, search, origin)
    while forest.pieces[forest.tree[origin]] > 1:
        if next_stub < paths.stubs:
            node, next_stub = paths.stub[next_stub], next_stub + 1
            if not is_source(paths, node) and reaches(forest.paths, origin, node):
                flood(paths, search, node)
            continue
        if heap.size == 0:
            break
        node = pop(heap)
        if paths.via[node] < 0 or not is_present(forest, node):
            scan(paths, search, node)
        elif not reaches(forest.paths, origin, node):
            paths.budget -= heap.key[node] / (1 + paths.noise)
            end, next_stub = paths.via[node], 0
            flood(paths, search, node)
            while end >= 0:
                flip(forest, end >> 1)
                node = node_at(forest, end)
                end, paths.via[node] = paths.via[node], -1
                lower(heap, node, 0.0)
    drain(heap)
    return 0


@kernel
def prune(paths: Paths, node: int, is_ruthless: int) -> int:
    """Take a dead end away, but for nodes with a prize. Returns where that stopped."""
    forest = paths.forest
    while forest.graphs.degree[node] == 1 and not forest.required[node]:
        if forest.node_cost[node] < 0 and not is_ruthless:
            break
        end = chosen_end(forest, node, 0)
        flip(forest, end >> 1)
        paths.budget += length_to(paths, end)
        node = node_at(forest, end ^ 1)
    return node


@kernel
def fell(paths: Paths, search: Search, origin: int) -> None:
    """Take a whole piece away, if it is small and none of its nodes is required."""
    forest, paths.searches, paths.reach = paths.forest, paths.searches + 1, _MOST_FELLED
    found = flood(paths, search, origin)
    drain(paths.heap)
    is_spared = found >= _MOST_FELLED
    for index in range(found):
        is_spared |= forest.required[paths.queue[index]] != 0
    for index in range(0 if is_spared else found):
        while forest.graphs.degree[paths.queue[index]]:
            flip(forest, chosen_end(forest, paths.queue[index], 0) >> 1)


@kernel
def wander(paths: Paths, search: Search, node: int) -> int:
    """Where a short random walk ends."""
    for _ in range(1 + below(search, 8)):
        node = node_at(paths.forest, random_end(paths.forest, search, node) ^ 1)
    return node


@kernel
def tear_out(paths: Paths, search: Search, node: int, count: int) -> None:
    """Take out up to so many paths near a node."""
    forest, is_ruthless = paths.forest, int(below(search, 4) == 0)
    for _ in range(4 * count):
        degree = forest.graphs.degree[node]
        end = chosen_end(forest, node, below(search, degree)) if degree else -1
        if end >= 0 and not forest.is_locked[end >> 1] and paths.stubs < 2 * count:
            flip(forest, end >> 1)
            paths.budget += length_to(paths, end)
            for side in range(2):
                paths.stub[paths.stubs] = prune(paths, node_at(forest, end ^ side), is_ruthless)
                paths.stubs += 1
        if paths.stubs:
            node = paths.stub[below(search, paths.stubs)]
        if not paths.stubs or not forest.graphs.degree[node] or below(search, 4) == 0:
            node = wander(paths, search, node)


@entry
def regraft(paths: Paths, search: Search, end: int) -> int:
    """Tear out paths near an edge, and join the pieces again, perhaps by way of a *guest* node."""
    forest, node, guest = paths.forest, node_at(paths.forest, end), -1
    paths.budget, paths.stubs, tree = 0.0, 0, forest.tree[node]
    count = 1 + below(search, 1 + below(search, _MOST_PATHS))
    if not forest.is_chosen[end >> 1]:
        guest = wander(paths, search, node) if is_present(forest, node) else node
        count *= below(search, 2) if forest.node_cost[guest] < 0 else 1
    tear_out(paths, search, node, count)
    if paths.stubs and below(search, 8) == 0:
        fell(paths, search, paths.stub[below(search, paths.stubs)])
    origin = guest = -1 if guest >= 0 and is_present(forest, guest) else guest
    if guest >= 0:
        forest.required[guest], forest.pieces[tree] = 1, forest.pieces[tree] + 1
        paths.budget -= min(forest.node_cost[guest], 0.0)
    for index in range(paths.stubs if guest < 0 else 0):
        if is_present(forest, paths.stub[index]) and (origin < 0 or below(search, index + 1) == 0):
            origin = paths.stub[index]
    paths.noise, paths.reach = 0.4 * uniform(search) ** 2, 2 << below(search, 6)
    paths.budget = _DETOUR * (1 + paths.noise) * paths.budget + paths.detour / 4
    if origin >= 0:
        call(paths.join, paths, search, origin)
    if guest >= 0:
        forest.required[guest] = 0
        forest.pieces[tree] -= forest.graphs.degree[guest] == 0
        prune(paths, guest, 0)
    search.steps += count
    return 0
