"""Each member's cheapest others. Without a table, that takes far fewer distances than there are pairs."""

import math
from collections.abc import Callable

import numpy as np

from lsm.compiler.columns import Array, chunks, filled
from lsm.compiler.native import Indices, Integers, Reals, Struct, entry, kernel
from lsm.compiler.proximity.distances import Distances, distance
from lsm.compiler.proximity.points import AXES, Points, length

ANYWHERE = -1  # in place of a quadrant
_LEAF = 8
_LEAST_BREADTH, _MOST_ROUNDS = 10, 30  # of a descent


class Lists(Struct):
    """For each member `count` others and their costs, cheapest first."""

    count: int
    other: Indices
    cost: Reals


class Tree(Struct):
    """A k-d tree. Node i has the children 2i and 2i + 1, and the last half of the nodes are leaves."""

    points: Points
    member: Indices  # by leaf
    start: Indices  # where each leaf's members are
    low: Reals  # by node and axis
    high: Reals
    stack: Indices


def nearest(distances: Distances, count: int, goes_on: Callable[[], bool] = lambda: True) -> Array:
    """A row of `count < size` others for each member, cheapest first.

    For a general formula they are nearly the cheapest, or merely others if `goes_on` says to stop early.
    """
    if len(distances.table):
        return cheapest(distances.table.reshape(distances.size, distances.size), count)
    if distances.points.slope > 0:
        return closest(kd_tree(distances.points), count)
    size, breadth = distances.size, min(max(count, _LEAST_BREADTH), distances.size - 1)
    lists, random = _lists(size, breadth), np.random.default_rng(0)
    descent = Descent(distances=distances.fresh(), lists=lists, since=size * breadth, ring=size, met=size)
    for turn in range(_MOST_ROUNDS):
        descent.ring[:] = random.permutation(size)
        if 1000 * descend(descent, turn) < size * breadth / _LEAST_BREADTH or not goes_on():
            break
    return lists.other.reshape(size, breadth)[:, :count]


def cheapest(table: Array, count: int, sign: float = 1) -> Array:
    size = len(table)
    near, members = np.empty((size, count), np.int32), np.arange(size)
    for rows in chunks(filled(size, size)) if count else ():
        costs = np.multiply(table[rows], sign, dtype=np.float64)
        costs[np.arange(len(costs)), members[rows]] = np.inf
        some = costs.argpartition(count - 1, axis=1)[:, :count]
        near[rows] = np.take_along_axis(some, np.take_along_axis(costs, some, 1).argsort(kind="stable"), 1)
    return near


def closest(tree: Tree, count: int, quadrant: int = ANYWHERE) -> Array:
    """As `nearest`. Where a quadrant around a member has too few others, its row ends in -1."""
    lists = _lists(len(tree.member), count)
    if count:
        query(tree, lists, quadrant)
    return lists.other.reshape(len(tree.member), count)


def kd_tree(points: Points) -> Tree:
    at = points.coordinates.reshape(-1, AXES)
    size, member = len(at), np.arange(len(at))
    rank = at.argsort(axis=0, kind="stable").argsort(axis=0)
    lows, highs, nodes = [at[:1]], [at[:1]], 1
    while True:
        start, placed = np.arange(nodes + 1) * size // nodes, at.take(member, axis=0)
        lows.append(np.minimum.reduceat(placed, start[:-1]))
        highs.append(np.maximum.reduceat(placed, start[:-1]))
        if nodes * _LEAF >= size:
            break
        node = np.arange(nodes).repeat(np.diff(start))
        widest = ((highs[-1] - lows[-1]) * points.weights).argmax(axis=1)
        member, nodes = member[np.argsort(node * size + rank[member, widest[node]])], 2 * nodes
    low, high = np.concatenate(lows).ravel(), np.concatenate(highs).ravel()
    return Tree(points=points, member=member, start=start, low=low, high=high, stack=128)


def _lists(size: int, count: int) -> Lists:
    return Lists(count=count, other=np.full(size * count, -1), cost=np.full(size * count, math.inf))


@kernel
def insert(lists: Lists, member: int, other: int, cost: float) -> int:
    """Returns the place in the lists that it took, or -1."""
    first, at = member * lists.count, (member + 1) * lists.count - 1
    if cost >= lists.cost[at]:
        return -1
    while at > first and lists.cost[at - 1] > cost:
        lists.other[at], lists.cost[at] = lists.other[at - 1], lists.cost[at - 1]
        at -= 1
    lists.other[at], lists.cost[at] = other, cost
    return at


@kernel
def gap(tree: Tree, node: int, member: int, axis: int) -> float:
    here, at = tree.points.coordinates[AXES * member + axis], AXES * node + axis
    return float(max(tree.low[at] - here, here - tree.high[at], 0.0))


@kernel
def reach(tree: Tree, node: int, member: int) -> float:
    return length(
        tree.points, gap(tree, node, member, 0), gap(tree, node, member, 1), gap(tree, node, member, 2)
    )


@kernel
def touches(quadrant: int, left: float, right: float, bottom: float, top: float) -> bool:
    """Whether a box reaches into a quadrant around the origin. Each quadrant owns one half of an axis."""
    if quadrant < 2:
        return quadrant == ANYWHERE or (right > 0 and top >= 0 if quadrant == 0 else left <= 0 and top > 0)
    return left < 0 and bottom <= 0 if quadrant == 2 else right >= 0 and bottom < 0


@entry
def query(tree: Tree, lists: Lists, quadrant: int) -> None:
    at, leaves = tree.points.coordinates, len(tree.start) - 1
    for index in range(len(tree.member)):
        member, depth = tree.member[index], 1
        x, y, z = at[AXES * member], at[AXES * member + 1], at[AXES * member + 2]
        tree.stack[0] = 1
        while depth:
            depth -= 1
            node = tree.stack[depth]
            low, high, box = tree.low, tree.high, AXES * node
            if reach(tree, node, member) >= lists.cost[(member + 1) * lists.count - 1] or not touches(
                quadrant, low[box] - x, high[box] - x, low[box + 1] - y, high[box + 1] - y
            ):
                continue
            if node < leaves:
                nearer = 2 * node + (reach(tree, 2 * node + 1, member) < reach(tree, 2 * node, member))
                tree.stack[depth], tree.stack[depth + 1] = nearer ^ 1, nearer
                depth += 2
                continue
            for place in range(tree.start[node - leaves], tree.start[node - leaves + 1]):
                other = tree.member[place]
                across, up = at[AXES * other] - x, at[AXES * other + 1] - y
                if other != member and touches(quadrant, across, across, up, up):
                    insert(lists, member, other, length(tree.points, across, up, at[AXES * other + 2] - z))


class Descent(Struct):
    """Neighbour descent (Dong, Charikar and Li): a neighbour's neighbours are likely to be near too."""

    distances: Distances
    lists: Lists
    since: Indices  # by place in the lists: the round in which it was filled
    ring: Indices  # the members in a random order, for strangers to meet
    met: Integers  # by member: the last `meeting` in which it was looked at
    meeting: int


@kernel
def introduce(descent: Descent, member: int, other: int, turn: int) -> int:
    lists, first = descent.lists, member * descent.lists.count
    for at in range(first, first + lists.count):
        if lists.other[at] == other or other == member:
            return 0
    place = insert(lists, member, other, distance(descent.distances, member, other))
    if place < 0:
        return 0
    for back in range(first + lists.count - 1 - place):
        at = first + lists.count - 1 - back
        descent.since[at] = descent.since[at - 1]
    descent.since[place] = turn
    return 1


@entry
def descend(descent: Descent, turn: int) -> int:
    """One round. Returns how many better neighbours it found."""
    lists, size, found = descent.lists, len(descent.ring), 0
    count = lists.count
    for index in range(size):
        member = descent.ring[index]
        descent.meeting += 1
        for at in range(member * count, (member + 1) * count if turn else 0):
            descent.met[lists.other[at]] = descent.meeting
        for pair in range(min(count, _LEAST_BREADTH) * count if turn else 0):
            via = member * count + pair // count
            beyond = lists.other[via] * count + pair % count
            other, is_new = lists.other[beyond], max(descent.since[via], descent.since[beyond]) >= turn - 1
            if is_new and descent.met[other] != descent.meeting:
                descent.met[other] = descent.meeting
                if introduce(descent, member, other, turn):
                    found += 1 + introduce(descent, other, member, turn)
        for step in range(1 if turn else count):
            found += introduce(descent, member, descent.ring[(index + step + 1) % size], turn)
    return found
