"""The specialist for trees and districts."""

import itertools
import random

import networkx as nx
import numpy as np
import pytest

import lsm
from lsm import models
from lsm.backends.engine.run import Limits, Run
from lsm.backends.parts.metropolis import metropolis
from lsm.backends.trees.annealing import Annealing
from lsm.backends.trees.linkcut import LinkCut, before, clear, cut, link, new_link_cut, reaches
from lsm.compiler.ground import ground
from lsm.compiler.lower import lower
from lsm.compiler.native import entry
from lsm.compiler.trees import Trees
from lsm.dsl import parse

EDGES = "param G: graph  var x[G.edges]: bool "
NODES = EDGES + "var y[G.nodes]: bool "
COST = " minimize sum(G.weight[e] * x[e] for e in G.edges) "
PORTS = " constraint degree(G, x, v) <= 2 for v in G.nodes "
VARIANTS = {
    "path": EDGES + "constraint Tree(G, x)" + PORTS,
    "ports": EDGES + "constraint Tree(G, x)" + PORTS + COST,
    "connected": EDGES + "constraint Connected(G, x)" + PORTS + COST,
    "soft": EDGES + "soft Tree(G, x) penalty 1000" + COST,
    "fixed": EDGES + "constraint Tree(G, x) and x[0, 1] and not x[1, 2] and degree(G, x, 4) == 2" + COST,
    "budget": EDGES + "constraint Tree(G, x) constraint sum(u * x[u, v] for (u, v) in G.edges) <= 9" + COST,
    "negated": "param G: graph var z[G.edges]: bool let x[e in G.edges] = not z[e] constraint Tree(G, x)"
    + COST,
    "ranked": EDGES + "constraint Tree(G, x) maximize sum(degree(G, x, v) == 1 for v in G.nodes)" + COST,
    "other": EDGES + "var k: 0..9 constraint Tree(G, x) constraint degree(G, x, 0) * k >= 7 minimize k",
    "steiner": NODES + "constraint Tree(G, x, y) constraint y[0] and y[3] and y[5]" + COST,
    "steiner ports": NODES + "constraint Tree(G, x, y) constraint y[0] and y[3] and y[5]" + PORTS + COST,
    "steiner leaf": NODES + "constraint Tree(G, x, y) and y[0] and y[5] and degree(G, x, 3) == 1" + COST,
    "by degree": EDGES + "constraint Tree(G, x, [v < 3 or degree(G, x, v) > 0 for v in G.nodes])" + COST,
    "prizes": NODES + "constraint Tree(G, x, y)" + COST + "- sum(v % 3 * 9 * y[v] for v in G.nodes)",
    "lone node": NODES + "constraint Tree(G, x, y)" + COST + "- sum(y[v] / (v + 2) for v in G.nodes)",
    "so many": NODES + "constraint Tree(G, x, y) constraint sum(y) == 4" + COST,
}
TWO = """param G: graph  var x[1..2, G.edges]: bool
    constraint Tree(G, x[k]) for k in 1..2  constraint x[1, e] + x[2, e] <= 1 for e in G.edges
    minimize sum(G.weight[e] * x[k, e] for k in 1..2 for e in G.edges)"""


def graph_of(nodes, extra, seed=0):
    """A path through all nodes, and more edges, some of which may be loops."""
    rng, graph = random.Random(seed), nx.path_graph(nodes)
    while len(graph.edges) < nodes - 1 + extra:
        graph.add_edge(*rng.choices(range(nodes), k=2))
    nx.set_edge_attributes(graph, {edge: rng.randint(1, 30) for edge in graph.edges}, "weight")
    return graph


def annealing_of(source, graph, seed=0):
    problem = lower(ground(parse(source), {"G": graph}))
    worker = Run(problem, Limits(seed=seed, steps=10**9), None).workers[0]
    worker.begin()
    worker.search.floors = np.full(problem.levels, -np.inf)
    annealing = Annealing(worker, problem.found(Trees))
    annealing.begin()
    return annealing


@entry
def toggle(paths: LinkCut, one: int, other: int) -> int:
    """Link or cut two nodes if that can be done. Returns the next on the way back, or -1 if there is none."""
    if one < 0:
        clear(paths)
    elif not reaches(paths, one, other):
        link(paths, one, other)
    else:
        previous = before(paths, other)
        if previous == one:
            cut(paths, one, other)
        return previous
    return -1


def test_link_cut_trees_know_their_paths():
    rng, paths, forest = random.Random(0), new_link_cut(30), nx.empty_graph(30)
    toggle(paths, -1, 0)
    for _ in range(2000):
        is_cut = forest.edges and rng.random() < 0.2
        one, other = rng.choice(list(forest.edges)) if is_cut else rng.sample(range(30), 2)
        previous = nx.shortest_path(forest, one, other)[-2] if nx.has_path(forest, one, other) else -1
        assert toggle(paths, one, other) == previous
        if previous in (-1, one):
            (forest.add_edge if previous < 0 else forest.remove_edge)(one, other)


@pytest.mark.parametrize("source", [*VARIANTS.values(), TWO], ids=[*VARIANTS, "two"])
def test_moves_keep_the_trees_whole(source):
    annealing = annealing_of(source, graph_of(25, 40))
    main, side, seen = annealing.worker, annealing.side.search, set()
    side.floors, side.finished_at = main.search.floors, -1
    for method in annealing.methods:
        for turn in range(60):
            method.walk.temperature, side.limit = 1e9 if turn % 3 else 0.1, main.search.limit
            metropolis(method.walk, side, 10)
            main.load(side.value)
            assert np.allclose(main.search.cost, side.cost)
            seen.add(side.value.tobytes())
    assert len(seen) > 10


@pytest.mark.parametrize("name", VARIANTS)
def test_the_best_tree_is_found(name):
    graph = graph_of(6, 5, seed=3)
    model, edges = lsm.compile(VARIANTS[name], G=graph), list(graph.edges)
    problem = lower(ground(parse(VARIANTS[name]), {"G": graph}))
    annealing = annealing_of(VARIANTS[name], graph)
    annealing.search(2e7)
    found = problem.grounded.assess(problem.translation.to_model(annealing.worker.search.best))
    assert len(edges) == 10  # few enough for the default search to go through every state
    exact = model.solve(steps=10**7, threads=1)
    assert exact.status == ("optimal" if exact.objective else "feasible")
    assert (found.proximity, list(found.objective)) == (0, pytest.approx(exact.objective))


def test_alpha_picks_the_edges_that_cost_least_to_force_in():
    graph = nx.complete_graph(20)
    nx.set_edge_attributes(graph, {e: random.Random(str(e)).random() for e in graph.edges}, "weight")
    forest, edges = (
        annealing_of(EDGES + "constraint Tree(G, x)" + COST, graph).builder.forest,
        list(graph.edges),
    )
    tree = nx.minimum_spanning_tree(graph)

    def alpha(edge):
        path = itertools.pairwise(nx.shortest_path(tree, *edge))
        return graph.edges[edge]["weight"] - max(graph.edges[step]["weight"] for step in path)

    for node, near in enumerate(forest.near.reshape(20, -1)):
        assert [alpha(edges[end // 2]) for end in near] == sorted(map(alpha, graph.edges(node)))[: len(near)]


def test_a_hidden_hamilton_path_is_found():
    graph = graph_of(2000, 2000)
    graph = nx.relabel_nodes(graph, dict(enumerate(random.Random(1).sample(range(2000), 2000))))
    assert lsm.load("hamilton_path", G=graph).solve(steps=20_000, threads=1).status == "feasible"


def test_a_hub_gets_the_nodes_that_gain_most_from_it():
    """On a line of edges that cost 100, the hub can save most where it is cheapest."""
    graph = nx.complete_graph(61)
    for u, v in graph.edges:
        graph.edges[u, v]["weight"] = v if u == 0 else 100 * (v - u)
    result = lsm.load("bounded_tree", G=graph, ports=4).solve(steps=3000, threads=1)
    assert result.objective == [1 + 2 + 3 + 4 + 56 * 100]


def test_a_bound_on_degrees_is_lowered_a_step_at_a_time():
    source = EDGES + "constraint Tree(G, x) minimize max(degree(G, x, v) for v in G.nodes)"
    assert lsm.compile(source, G=nx.complete_graph(70)).solve(steps=60_000, threads=1).objective == [2]


def test_a_steiner_tree_of_three_terminals_meets_at_the_best_node():
    graph, terminals = graph_of(300, 200), [7, 150, 290]
    distances = [nx.single_source_dijkstra_path_length(graph, terminal) for terminal in terminals]
    result = lsm.load("steiner", G=graph, terminals=terminals).solve(steps=5000, threads=1)
    assert result.objective == [min(sum(distance[v] for distance in distances) for v in graph)]


def test_districts_are_cut_straight():
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 24))
    result = lsm.load("districts", G=graph, k=4, tolerance=0).solve(steps=300_000, threads=1)
    assert (result.status, result.objective) == ("feasible", [15])


@pytest.mark.parametrize(
    "source",
    [
        EDGES + "constraint Tree(G, x) constraint not x[e] for e in G.edges if e[0] == 0",
        EDGES + "constraint Tree(G, x) constraint x[e] for e in G.edges if e[0] < 12",
        EDGES + "constraint Tree(G, x) constraint degree(G, x, v) <= 1 for v in G.nodes" + COST,
    ],
)
def test_no_solution_is_claimed_where_there_is_none(source):
    assert lsm.compile(source, G=graph_of(20, 60)).solve(steps=2000).status in ("unknown", "infeasible")


def test_a_run_ends_although_only_connectivity_fails():
    source = NODES + "constraint Tree(G, x, y) constraint degree(G, x, v) >= 1 for v in G.nodes"
    graph = nx.disjoint_union(nx.complete_graph(8), nx.complete_graph(8))
    assert lsm.compile(source, G=graph).solve(steps=50_000).status == "unknown"


def test_a_connected_graph_may_need_cycles():
    source = EDGES + "constraint Connected(G, x) constraint degree(G, x, v) >= 2 for v in G.nodes" + COST
    assert lsm.compile(source, G=graph_of(20, 80)).solve(steps=100_000, threads=1).status == "feasible"


@pytest.mark.parametrize("source", [VARIANTS["ports"], VARIANTS["steiner"], models.source("districts")])
def test_runs_repeat_and_keep_their_start(source):
    model = lsm.compile(source, G=graph_of(60, 120), **({"k": 3} if "district" in source else {}))
    one, other = (model.solve(steps=20_000, threads=2, seed=4) for _ in range(2))
    assert one.status == "feasible"
    assert (one.values, one.stats["steps"]) == (other.values, other.stats["steps"])
    assert one.stats["steps"] <= 40_000
    assert model.solve(steps=5, threads=1, start=one.values).objective <= one.objective
