"""Digraphs, and `Tree` and `Connected` on chosen nodes."""

import itertools
import random

import networkx as nx
import pytest
from test_engine import walk_and_compare

import lsm

ARCS = {"nodes": [1, 2, 3, 4], "edges": [[1, 2, 5], [2, 1, 7], [3, 2], [3, 3], [1, 2, 5]]}
FIELDS = """
    var x[G.edges]: bool
    output edges = G.edges
    output weights = [G.weight[1, 2], G.weight[2, 1], G.weight[3, 2]]
    output successors = [G.successors[v] for v in G.nodes]
    output predecessors = [G.predecessors[v] for v in G.nodes]
    output neighbors = [G.neighbors[v] for v in G.nodes]
    output degrees = [degree(G, x, v) for v in G.nodes]
    output has = [(3, 2) in G.edges, (2, 3) in G.edges]
"""


def as_networkx(data):
    graph = nx.empty_graph(data["nodes"], nx.DiGraph)
    graph.add_weighted_edges_from((*edge, 1)[:3] for edge in data["edges"])
    return graph


@pytest.mark.parametrize(
    ("declaration", "data"),
    [
        ("param G: digraph", {"G": ARCS}),
        ("param G: digraph", {"G": as_networkx(ARCS)}),
        (f"let G = digraph(1..4, {ARCS['edges']})", {}),
        (f"param G: digraph = digraph(1..4, {ARCS['edges']})", {}),
    ],
)
def test_a_digraph_has_ordered_edges(declaration, data):
    assert lsm.compile(declaration + FIELDS, **data).check({"x": [True, True, False, True]}).outputs == {
        "edges": [[1, 2], [2, 1], [3, 2], [3, 3]],
        "weights": [5, 7, 1],
        "successors": [[2], [1], [2, 3], []],
        "predecessors": [[2], [1, 3], [3], []],
        "neighbors": [[2], [1, 3], [2, 3], []],
        "degrees": [2, 2, 2, 0],
        "has": [True, False],
    }


@pytest.mark.parametrize(
    ("source", "graph", "message"),
    [
        ("param G: digraph", nx.path_graph(2), "is undirected"),
        ("param G: graph", nx.path_graph(2, nx.DiGraph), "declare a digraph"),
        ("param G: graph  output o = G.successors[0]", nx.path_graph(2), "only a digraph has"),
        ("param G: graph  param D: digraph = G", nx.path_graph(2), "must be a digraph"),
        ("param G: digraph  output o = G.weight[2, 3]", ARCS, "weight"),
        ("param G: graph  constraint Tree(G, [true], [true])", nx.path_graph(2), "for each node"),
    ],
)
def test_misuse_is_explained(source, graph, message):
    with pytest.raises(lsm.Error, match=message):
        lsm.compile(source, G=graph).check({})


def test_proximities_on_chosen_nodes():
    nodes, edges = range(4), [(0, 1), (1, 0), (1, 2), (2, 2), (3, 2)]
    model = lsm.compile(
        """param G: digraph  var x[G.edges], y[G.nodes]: bool
        constraint tree: Tree(G, x, y)  constraint joined: Connected(G, x, y)  constraint all: Tree(G, x)""",
        G={"nodes": nodes, "edges": edges},
    )
    for x, y in itertools.product(*(itertools.product((False, True), repeat=len(s)) for s in (edges, nodes))):
        graph = nx.empty_graph(nodes, nx.MultiGraph)
        graph.add_edges_from(itertools.compress(edges, x))
        part = graph.subgraph(itertools.compress(nodes, y))
        splits = max(0, nx.number_connected_components(part) - 1)
        loose = sum(graph.degree[v] for v in nodes if not y[v])
        h = {v["name"]: v["h"] for v in model.check({"x": list(x), "y": list(y)}).violations}
        assert h.get("joined", 0) == splits
        assert h.get("tree", 0) == 4 * splits + abs(sum(x) - max(0, sum(y) - 1)) + loose
        assert ("tree" not in h) == (not loose and (not any(y) or nx.is_tree(part)))
        assert not all(y) or h.get("tree") == h.get("all")


@pytest.mark.parametrize(
    "statement",
    [
        "constraint Tree(G, x, y)",
        "constraint Connected(G, x, [v < 2 or y[v] for v in G.nodes])",
        "constraint Connected(G, [true for e in G.edges], [zone[v] == z for v in G.nodes]) for z in 1..3",
        "soft Connected(G, [true for e in G.edges], [zone[v] == z for v in G.nodes]) for z in 1..3",
        "soft Tree(G, x, y) penalty 3  constraint Connected(G, x)",
        "constraint Connected(G, x, [y[v] or zone[v] == 1 for v in G.nodes]) or Tree(G, x)",
    ],
)
def test_components_are_kept_up_to_date(statement):
    source = f"param G: graph  var x[G.edges], y[G.nodes]: bool  var zone[G.nodes]: 1..3  {statement}"
    for seed in range(3):
        rng = random.Random(seed)
        edges = [rng.choices(range(16), k=2) for _ in range(25 + 15 * seed)]
        walk_and_compare(source, {"G": {"nodes": range(16), "edges": edges}}, seed, actions=80)
