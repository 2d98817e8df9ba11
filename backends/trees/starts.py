"""First trees, by Kruskal's algorithm."""

import numpy as np

from lsm.backends.engine.worker import Worker
from lsm.backends.trees.forest import Forest, empty, flip, new_forest, node_at
from lsm.backends.trees.paths import join_all, new_paths
from lsm.backends.trees.relaxation import Relaxation
from lsm.backends.trees.relief import new_relief, relieve, relieve_all
from lsm.compiler.columns import Array, lengths
from lsm.compiler.native import Indices, Struct, entry
from lsm.compiler.proximity.subgraphs import find
from lsm.compiler.trees import Trees


class Kruskal(Struct):
    order: Indices
    given: int  # so many are taken whatever the degrees; so are the others at a second pass
    leader: Indices


@entry
def span_greedily(kruskal: Kruskal, forest: Forest) -> None:
    empty(forest)
    for lenient in range(2):
        for index in range(len(kruskal.order)):
            if forest.size == len(forest.tree) - len(forest.pieces):
                return
            edge = kruskal.order[index]
            one, other = node_at(forest, 2 * edge), node_at(forest, 2 * edge + 1)
            degree = forest.graphs.degree
            has_room = degree[one] < forest.most[one] and degree[other] < forest.most[other]
            if has_room or lenient or index < kruskal.given:
                one, other = find(kruskal.leader, one), find(kruskal.leader, other)
                if one != other:
                    kruskal.leader[one] = other
                    flip(forest, edge)


class Builder:
    """Keeps one thread's forest, and puts trees in it."""

    def __init__(self, worker: Worker, trees: Trees) -> None:
        self.search, self.network = worker.search, trees.network
        self.forest = forest = new_forest(trees, len(worker.problem.sizes))
        self.prices = Relaxation(worker, trees, forest).prices()
        degree, weight = lengths(forest.graphs.start), self.prices.weight
        self.paths = None if forest.required.all() else new_paths(forest, self.prices.gap)
        self.relief = new_relief(forest) if (forest.most < degree).any() else None
        if not weight.any():  # nodes with few edges have the least choice
            weight = degree[self.network.ends].min(axis=1) + worker.rng.random(len(weight))
        is_spanning = np.bincount(forest.tree, forest.required == 0) == 0
        edges = is_spanning[forest.tree[self.network.ends[:, 0]]].nonzero()[0]
        self.order = edges[weight[edges].argsort()]

    def fresh(self, values: Array) -> Array:
        """The values, with greedy trees."""
        self._build(self.order[:0], guests=self.forest.node_cost < 0)
        if self.relief:
            relieve_all(self.relief, self.search, relieve.load())
        return self._spelt_out(values)

    def least(self, values: Array) -> Array:
        """The values, with only the best node for each tree that requires none. No move leads there."""
        network, forest = self.network, self.forest
        self._build(self.order[:0])
        values, nodes = self._spelt_out(values), forest.node_cost.argsort()
        nodes = nodes[(network.node_variable[nodes] >= 0) & (forest.pieces[forest.tree[nodes]] == 0)]
        nodes = nodes[np.unique(forest.tree[nodes], return_index=True)[1]]
        values[network.node_variable[nodes]] = network.node_on[nodes]
        return values

    def mended(self, values: Array) -> Array:
        """The values, with trees that have as many of their edges as can be."""
        self._build((values[self.network.variable] == self.network.on).nonzero()[0])
        return self._spelt_out(values)

    def _build(self, given: Array, guests: Array | bool = False) -> None:
        first = np.concatenate([(self.network.variable < 0).nonzero()[0], given])
        order, leader = np.concatenate([first, self.order]), np.arange(self.network.nodes)
        span_greedily(Kruskal(order=order, given=len(first), leader=leader), self.forest)
        if self.paths:
            join_all(self.paths, self.search, guests)

    def _spelt_out(self, values: Array) -> Array:
        network, forest, values = self.network, self.forest, values.copy()
        forest.status[:], forest.touched, forest.paths.work = 0, 0, 0
        for variables, truth in (
            (network.variable, forest.is_chosen == network.on),
            (network.node_variable, (forest.graphs.degree + forest.required > 0) == network.node_on),
            (network.idle, network.idle_value),
        ):
            values[variables[variables >= 0]] = truth[variables >= 0]
        return values
