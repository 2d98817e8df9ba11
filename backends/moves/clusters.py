"""Variables that gain by being equal, as neighbours in a partition do, change their value together.

Clusters come in layers. The lowest has single variables, and each further one joins pairs from the one below.
"""

import numpy as np

from lsm.backends.engine.search import Search, change
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import is_free, other_value
from lsm.backends.moves.mover import Mover, Moves, mask_of
from lsm.backends.moves.swap import admits, trade
from lsm.compiler.columns import Array
from lsm.compiler.lower import Problem
from lsm.compiler.native import Indices, Integers, Reals, Records, Struct, entry, kernel
from lsm.compiler.proximity.matches import Matches
from lsm.compiler.proximity.state import below

_MOST_LAYERS, _ROOM = 24, 5  # the latter in clusters for each variable
_TRIES, _DEFECTIONS_A_TRADE = 32, 4


class Cluster(Struct):
    """So many variables, each the `following` of the one before. Joining two leaves both as they were."""

    first: int
    last: int
    size: int
    is_joined: int


class Layer(Struct):
    start: int  # of its clusters
    stop: int
    pull: float  # between a cluster and all others, on average


class Hierarchy(Mover):
    block: Matches
    members: Indices
    rival: Integers  # a second state: only variables that are equal there too are joined
    clusters: Records[Cluster]
    layers: Records[Layer]
    depth: int
    layer: int  # the one that moves draw from
    following: Indices  # by variable
    # Scratch: a cluster by variable; and the clusters that pull at one, and how much.
    owner: Indices
    pulling: Indices
    pull: Reals


@kernel
def best_mate(hierarchy: Hierarchy, search: Search, layer: Layer, number: int) -> int:
    """The unjoined cluster of the same value that pulls most for its size, or -1."""
    block, cluster, count = hierarchy.block, hierarchy.clusters[number], 0
    variable = cluster.first
    for _ in range(cluster.size):
        search.work += 3 * (block.start[variable + 1] - block.start[variable])
        for at in range(block.start[variable], block.start[variable + 1]):
            other = hierarchy.owner[block.neighbour[at]]
            if other >= 0 and other != number and block.coef[at] < 0:
                hierarchy.pulling[count] = other
                count += hierarchy.pull[other] == 0
                hierarchy.pull[other] -= block.coef[at]
        variable = hierarchy.following[variable]
    best, most, offset = -1, 0.0, below(search, count)
    for index in range(count):
        other = hierarchy.pulling[(index + offset) % count]
        mate, pull, hierarchy.pull[other] = hierarchy.clusters[other], hierarchy.pull[other], 0.0
        layer.pull += pull / (layer.stop - layer.start)
        is_alike = search.value[mate.first] == search.value[cluster.first]
        is_alike &= hierarchy.rival[mate.first] == hierarchy.rival[cluster.first]
        if is_alike and not mate.is_joined and pull * pull / mate.size > most:
            best, most = other, pull * pull / mate.size
    return best


@kernel
def add_cluster(hierarchy: Hierarchy, search: Search, layer: Layer, first: int, last: int, size: int) -> None:
    """It takes a random place in the layer, so that no two hierarchies are the same."""
    end, place = hierarchy.clusters[layer.stop], layer.start + below(search, layer.stop - layer.start + 1)
    cluster = hierarchy.clusters[place]
    end.first, end.last, end.size, end.is_joined = cluster.first, cluster.last, cluster.size, 0
    cluster.first, cluster.last, cluster.size, cluster.is_joined = first, last, size, 0
    layer.stop += 1


@kernel
def join_pairs(hierarchy: Hierarchy, search: Search, layer: Layer, above: Layer) -> None:
    for number in range(layer.start, layer.stop):
        variable = hierarchy.clusters[number].first
        for _ in range(hierarchy.clusters[number].size):
            hierarchy.owner[variable], variable = number, hierarchy.following[variable]
    layer.pull, above.start, above.stop = 0.0, layer.stop, layer.stop
    for number in range(layer.start, layer.stop):
        cluster, other = hierarchy.clusters[number], best_mate(hierarchy, search, layer, number)
        if not cluster.is_joined:
            mate, size = cluster, cluster.size
            if other >= 0:
                mate = hierarchy.clusters[other]
                hierarchy.following[cluster.last], size = mate.first, size + mate.size
            cluster.is_joined = mate.is_joined = 1
            add_cluster(hierarchy, search, above, cluster.first, mate.last, size)


@entry
def coarsen(hierarchy: Hierarchy, search: Search) -> None:
    """Make new layers, in which each cluster has one value."""
    layer = hierarchy.layers[0]
    layer.stop = hierarchy.depth = 0
    for index in range(len(hierarchy.members)):
        add_cluster(hierarchy, search, layer, hierarchy.members[index], hierarchy.members[index], 1)
    for depth in range(1, _MOST_LAYERS):
        layer, above = hierarchy.layers[depth - 1], hierarchy.layers[depth]
        if 2 * layer.stop - layer.start > len(hierarchy.clusters):
            break
        join_pairs(hierarchy, search, layer, above)
        hierarchy.depth = depth
        if above.stop - above.start > 0.9 * (layer.stop - layer.start):
            break


@kernel
def any_cluster(hierarchy: Hierarchy, search: Search) -> Cluster:
    layer = hierarchy.layers[hierarchy.layer]
    search.work += 4
    return hierarchy.clusters[layer.start + below(search, layer.stop - layer.start)]


@kernel
def value_beside(hierarchy: Hierarchy, search: Search, cluster: Cluster) -> int:
    """Another value that pulls at the cluster, or -1."""
    block, variable, value, seen = hierarchy.block, cluster.first, -1, 0
    own = search.value[variable]
    for _ in range(cluster.size):
        search.work += 2 + block.start[variable + 1] - block.start[variable]
        for at in range(block.start[variable], block.start[variable + 1]):
            if search.value[block.neighbour[at]] != own and block.coef[at] < 0:
                seen += 1
                value = search.value[block.neighbour[at]] if below(search, seen) == 0 else value
        variable = hierarchy.following[variable]
    return int(value)


@entry
def propose_defection(hierarchy: Hierarchy, search: Search, variable: int, hint: int) -> None:
    cluster = any_cluster(hierarchy, search)
    variable, value = cluster.first, value_beside(hierarchy, search, cluster)
    if below(search, 16) == 0:  # a cluster may be loose, and useful anywhere
        value = other_value(search, variable)
    for _ in range(cluster.size if value >= 0 else 0):
        if is_free(search, variable) and admits(search, variable, value):
            change(search, variable, value)
        variable = hierarchy.following[variable]


@entry
def propose_trade(hierarchy: Hierarchy, search: Search, variable: int, hint: int) -> None:
    """Two clusters of like size trade values, as far as the smaller goes."""
    cluster = any_cluster(hierarchy, search)
    variable, value = cluster.first, value_beside(hierarchy, search, cluster)
    for _ in range(_TRIES if value >= 0 else 0):
        mate = any_cluster(hierarchy, search)
        other = mate.first
        if search.value[other] != value or 4 * abs(mate.size - cluster.size) > mate.size:
            continue
        if value_beside(hierarchy, search, mate) == search.value[variable] or below(search, 8) == 0:
            for _ in range(min(cluster.size, mate.size)):
                trade(search, variable, other)
                variable, other = hierarchy.following[variable], hierarchy.following[other]
            return


def attracted(problem: Problem) -> tuple[int, Array]:
    """The number of the first objective's `Matches`, and the movable variables that gain there by a match."""
    for number, plan in enumerate(problem.plans):
        if plan.level == 1 and isinstance(block := plan.block, Matches):
            is_movable = mask_of(problem, problem.space.free, problem.shuffled)
            return number, np.flatnonzero(
                mask_of(problem, block.ends[(block.price < 0).repeat(2)]) & is_movable
            )
    return -1, np.empty(0, int)


def new_hierarchy(worker: Worker) -> Hierarchy:
    number, members = attracted(worker.problem)
    variables, room = len(worker.problem.sizes), _ROOM * len(members)
    return Hierarchy(
        block=worker.blocks[number],
        members=members,
        rival=variables,
        clusters=Records(Cluster, room),
        layers=Records(Layer, _MOST_LAYERS),
        following=variables,
        owner=np.full(variables, -1),
        pulling=len(members) + 1,
        pull=room,
    )


def within(worker: Worker, hierarchy: Hierarchy) -> list[Moves]:
    """The moves on the hierarchy's present layer. They draw their own clusters, whatever the anchor."""
    trades = Moves("cluster trade", propose_trade, hierarchy, hierarchy.members)
    defections = Moves("defection", propose_defection, hierarchy, hierarchy.members)
    has_free = mask_of(worker.problem, worker.problem.space.free)[hierarchy.members].any()
    return [trades, *[defections] * (_DEFECTIONS_A_TRADE if has_free else 0)]
