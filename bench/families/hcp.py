"""A path through all nodes of a graph, written as a spanning tree without branches."""

from itertools import chain, pairwise
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
from numpy.random import Generator

from bench.families import bounded_tree
from bench.family import Answer, Data, Family, Floor
from bench.formats import dimacs, tsplib
from bench.peers import cpsat, lkh
from bench.peers.peer import Attempt, Peer


def read(path: Path, _: float | None) -> Data:
    return {"G": tsplib.read_graph(path) if path.suffix == ".hcp" else dimacs.read_graph(path)}


def generate(rng: Generator, size: int) -> Data:
    """A hidden path, and as many edges again."""
    pairs = [*pairwise((1 + rng.permutation(size)).tolist()), *rng.integers(1, size + 1, (size, 2)).tolist()]
    return {"G": dimacs.graph(size, sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}))}


def check(data: Data, chosen: Answer) -> int:
    bounded_tree.require_tree(data["G"], chosen, 2)
    return 0


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """A circuit through one more node, 0, which is joined to all."""
    edges = data["G"]["edges"]
    closed = edges + [[0, node] for node in data["G"]["nodes"]]
    used = cpsat.booleans(model, len(closed), 2)
    model.add_circuit(
        [arc for (u, v), (on, back) in zip(closed, used, strict=True) for arc in [(u, v, on), (v, u, back)]]
    )
    return cpsat.reader(used[: len(edges)], lambda values: values.any(axis=1))


def with_lkh(data: Data, attempt: Attempt) -> None:
    """LKH counts a tour's steps that are not edges. With at most one, the rest is a path."""
    graph = data["G"]
    text = tsplib.graph_text(graph)
    with NamedTemporaryFile("w") as file:  # elkai reads a list of edges only from a file
        print(text, file=file, flush=True)
        tour, improvements = lkh.run(text, attempt, PROBLEM_FILE=file.name, OPTIMUM=0, SUBGRADIENT="NO")
    steps = set(map(frozenset, pairwise(tour + tour[:1])))
    chosen = np.array([frozenset(edge) in steps for edge in graph["edges"]])
    if chosen.sum() >= len(graph["nodes"]) - 1:
        attempt.offer((chosen & (chosen.cumsum() < len(tour))).tolist())
        attempt.claims = [(seconds, 0) for seconds, missing in improvements if missing <= 1]


FAMILY = Family(
    name="hcp",
    goal="satisfy",
    model="hamilton_path",
    answer=lambda values: list(chain(*values["x"])),
    check=check,
    read=read,
    generate=generate,
    sizes=(1000,),
    floors={"alb1000": Floor(seconds=0.1), "alb5000": Floor(seconds=1)},
    peers=(Peer(lkh.PEER.name, lkh.PEER.needs, with_lkh), cpsat.peer(for_cpsat)),
)
