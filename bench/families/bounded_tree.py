"""The cheapest spanning tree with a bound on degrees, in a complete graph that is cheap at a few hubs."""

from collections import Counter
from itertools import chain, combinations, compress

import networkx as nx
import numpy as np
from numpy.random import Generator

from bench.family import Answer, Data, Family, Floor, require, require_values
from bench.formats import dimacs
from bench.geometry import distances
from bench.peers import cpsat

NEIGHBOURS = 6


def generate(rng: Generator, size: int) -> Data:
    """One node in twenty is a hub, whose edges cost a tenth of their length."""
    points, is_hub = rng.uniform(0, 1000, (size, 2)), np.arange(size) % 20 == 0
    weight = 1 + (distances(points, points) * np.where(is_hub[:, None] | is_hub, 0.1, 1)).astype(int)
    edges = ((u + 1, v + 1, int(weight[u, v])) for u, v in combinations(range(size), 2))
    return {"G": dimacs.graph(size, edges), "ports": 3}


def require_tree(graph: Data, chosen: Answer, ports: int) -> None:
    require_values(chosen, len(graph["edges"]), (False, True))
    tree = nx.empty_graph(graph["nodes"])
    tree.add_edges_from(edge[:2] for edge in compress(graph["edges"], chosen))
    require(nx.is_tree(tree), "the edges form a spanning tree")
    require(all(degree <= ports for _, degree in tree.degree), f"no node has more than {ports} edges")


def check(data: Data, link: Answer) -> int:
    require_tree(data["G"], link, data["ports"])
    return sum(weight for _, _, weight in compress(data["G"]["edges"], link))


def greedy_tree(data: Data) -> nx.Graph:
    """Kruskal's algorithm, passing over nodes that are full."""
    tree, parts = nx.empty_graph(data["G"]["nodes"]), nx.utils.UnionFind()
    for u, v, _ in sorted(data["G"]["edges"], key=lambda edge: edge[2]):
        if max(len(tree[u]), len(tree[v])) < data["ports"] and parts[u] != parts[v]:
            parts.union(u, v)
            tree.add_edge(u, v)
    return tree


def promising_edges(data: Data, greedy: nx.Graph) -> list[int]:
    """The greedy tree's edges, and each node's cheapest to nodes that this tree fills and to others."""
    edges, seen, kept = data["G"]["edges"], Counter(), []
    for index in sorted(range(len(edges)), key=lambda index: edges[index][2]):
        u, v, _ = edges[index]
        kinds = [(a, len(greedy[b]) == data["ports"]) for a, b in [(u, v), (v, u)]]
        seen.update(kinds)
        if greedy.has_edge(u, v) or min(seen[kind] for kind in kinds) <= NEIGHBOURS:
            kept.append(index)
    return kept


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """Each node but the root has a parent that lies less deep. The greedy tree is the hint."""
    nodes, edges, greedy = data["G"]["nodes"], data["G"]["edges"], greedy_tree(data)
    kept, hinted_depth = promising_edges(data, greedy), nx.shortest_path_length(greedy, nodes[0])
    depth = dict(zip(nodes, cpsat.integers(model, [len(nodes)] * len(nodes)), strict=True))
    used = cpsat.booleans(model, len(kept), 2)
    entering, leaving = ({node: [] for node in nodes} for _ in range(2))
    for index, both in zip(kept, used, strict=True):
        u, v, _ = edges[index]
        model.add_at_most_one(both)
        for (parent, child), literal in zip([(u, v), (v, u)], both, strict=True):
            model.add(depth[parent] < depth[child]).only_enforce_if(literal)
            model.add_hint(literal, greedy.has_edge(u, v) and hinted_depth[parent] < hinted_depth[child])
            entering[child].append(literal)
            leaving[parent].append(literal)
    for node in nodes:
        model.add(sum(entering[node]) == int(node != nodes[0]))
        model.add(sum(chain(entering[node], leaving[node])) <= data["ports"])
        model.add_hint(depth[node], hinted_depth[node])
    model.minimize(cpsat.dot([[edges[index][2]] * 2 for index in kept], used))
    return cpsat.reader(used, lambda values: np.bincount(kept, values.sum(axis=1), len(edges)) > 0)


FAMILY = Family(
    name="bounded_tree",
    goal="minimize",
    model="bounded_tree",
    answer=lambda values: list(chain(*values["link"])),
    check=check,
    generate=generate,
    sizes=(100, 400),
    floors={"*": Floor(peer=cpsat.NAME)},
    peers=(cpsat.peer(for_cpsat),),
)
