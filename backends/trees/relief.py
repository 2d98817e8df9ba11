"""Takes an edge from a node that has too many, along an alternating path to a node with room.

The paths are searched breadth first, as for a matching. Enough of them happen to leave a tree.
"""

from lsm.backends.engine.search import Search, running
from lsm.backends.trees.forest import NEAR, Forest, chosen_end, flip, is_present, node_at, random_end
from lsm.backends.trees.linkcut import reaches
from lsm.compiler.native import Indices, Integers, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below

_MOST_TRIALS = 40
_PASSES = 8
_MOST_FAILURES = 100  # a success makes up for a few


class Relief(Struct):
    forest: Forest
    searches: int
    visit: Integers
    # By node: its end of the edge that it loses, and the far end of the edge that takes its place.
    out: Indices
    into: Indices
    queue: Indices
    trail: Indices


def new_relief(forest: Forest) -> Relief:
    nodes = len(forest.tree)
    return Relief(forest=forest, trail=2 * nodes, **dict.fromkeys(("visit", "out", "into", "queue"), nodes))


@kernel
def try_path(relief: Relief, last: int) -> bool:
    """Make the exchanges that lead up to putting in the edge of an end, if they leave a tree."""
    forest, length, is_sound = relief.forest, 0, True
    for on in range(2):
        end = last
        while end >= 0 and is_sound:
            node = node_at(forest, end)
            edge = end >> 1 if on else relief.out[node] >> 1
            is_sound = forest.is_chosen[edge] != on
            if on and is_sound:
                is_sound = not reaches(forest.paths, node, node_at(forest, end ^ 1))
            if is_sound:
                flip(forest, edge)
                relief.trail[length], length = edge, length + 1
            end = relief.into[node]
    for index in range(0 if is_sound else length):
        flip(forest, relief.trail[length - 1 - index])
    return is_sound


@kernel
def loosen(relief: Relief, search: Search, node: int, into: int, found: int) -> int:
    """Queue the neighbours that a node could let go. Returns how many are in the queue."""
    forest = relief.forest
    for index in range(forest.graphs.degree[node]):
        end = chosen_end(forest, node, index) ^ 1
        other = node_at(forest, end)
        if relief.visit[other] != relief.searches and not forest.is_locked[end >> 1]:
            relief.visit[other], relief.out[other], relief.into[other] = relief.searches, end, into
            relief.queue[found], found = other, found + 1
    search.work += 6 * forest.graphs.degree[node]
    return found


@entry
def relieve(relief: Relief, search: Search, end: int) -> int:
    """Relieve the node at an end, or else the one across. Returns whether that worked."""
    forest = relief.forest
    origin = node_at(forest, end)
    origin = origin if forest.graphs.degree[origin] > forest.most[origin] else node_at(forest, end ^ 1)
    if forest.graphs.degree[origin] <= forest.most[origin]:
        return 0
    relief.searches += 1
    relief.visit[origin] = relief.searches
    found, done, trials = loosen(relief, search, origin, -1, 0), 0, 0
    while done < found and trials < _MOST_TRIALS:
        at = done + below(search, min(found - done, 4))
        node, relief.queue[at], done = relief.queue[at], relief.queue[done], done + 1
        for index in range(NEAR):
            end = forest.near[NEAR * node + index]
            if end < 0:
                break
            end = end if index < NEAR - 1 else random_end(forest, search, node)
            other = node_at(forest, end ^ 1)
            if forest.is_chosen[end >> 1] or not is_present(forest, other):
                continue
            if forest.graphs.degree[other] < forest.most[other]:
                trials += 1
                if try_path(relief, end):
                    return 1
            found = loosen(relief, search, other, end, found)
    return 0


@entry
def relieve_all(relief: Relief, search: Search, relieve: int) -> None:
    forest, failures = relief.forest, 0
    for _ in range(_PASSES):
        for node in range(len(forest.tree)):
            for _edge in range(forest.graphs.degree[node] - forest.most[node]):
                if failures < _MOST_FAILURES and running(search):
                    has_worked = call(relieve, relief, search, chosen_end(forest, node, 0))
                    failures = max(failures + 1 - 8 * has_worked, 0)
