"""Clusters, and the multilevel search that moves them."""

import networkx
import numpy as np
import pytest

import lsm
from lsm.backends.engine.run import Limits, Run
from lsm.backends.moves import clusters
from lsm.backends.parts.metropolis import metropolis, new_walk
from lsm.backends.parts.repertoire import repertoire

PARTITION = """
param G: graph
var part[G.nodes]: 0..3
constraint sum(part[v] == p for v in G.nodes) {} len(G.nodes) // 4 for p in 0..3
minimize sum(part[u] != part[v] for u, v in G.edges)
"""


def members_of(hierarchy, cluster):
    members = [cluster["first"]]
    while len(members) < cluster["size"]:
        members.append(hierarchy.following[members[-1]])
    return members


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("relation", ["==", "- 2 <="])
def test_layers_split_the_variables_by_both_states_and_moves_on_them_are_priced_right(relation, seed):
    problem = lsm.compile(PARTITION.format(relation), G=networkx.gnm_random_graph(60, 300, seed)).prepare()
    worker = Run(problem, Limits(seed=seed), None).workers[0]
    worker.begin()
    search, hierarchy = worker.search, clusters.new_hierarchy(worker)
    hierarchy.rival[:] = worker.rng.integers(2, size=60)
    clusters.coarsen(hierarchy, search)
    assert hierarchy.depth > 1
    for start, stop, _ in hierarchy.layers.columns[: hierarchy.depth]:
        layer = [members_of(hierarchy, cluster) for cluster in hierarchy.clusters.columns[start:stop]]
        assert sorted(np.concatenate(layer)) == list(range(60))
        assert all(len({(search.value[v], hierarchy.rival[v]) for v in members}) == 1 for members in layer)

    walk, first = new_walk(repertoire(worker, clusters.within(worker, hierarchy), False)), search.value.copy()
    walk.temperature = 5
    for hierarchy.layer in (1, 0, 1):
        metropolis(walk, search, 300)
        cost = search.cost.tolist()
        worker.load(search.value)
        assert cost == search.cost.tolist()
    assert (search.value != first).any()
    assert relation != "==" or np.bincount(search.value).tolist() == [15] * 4


@pytest.mark.parametrize("relation", ["==", "- 2 <="])
def test_a_ring_of_cliques_is_cut_in_four_places(relation):
    model = lsm.compile(PARTITION.format(relation), G=networkx.ring_of_cliques(24, 8))
    assert model.solve(steps=1_500_000, threads=1).objective == [4]
