"""The built-in functions on the chosen edges and nodes of a graph. They ignore the direction of an edge."""

from collections.abc import Callable

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, groups
from lsm.compiler.ground.coercion import as_condition, as_numbers, choose
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.graphs import Graph
from lsm.compiler.ground.indexing import index
from lsm.compiler.ground.logic import violation
from lsm.compiler.ground.plain import show
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.sequences import as_collection, length, spread
from lsm.compiler.ground.values import Arrays, Graphs, Nothing, Numbers, Value, complement, zeros
from lsm.compiler.ground.vectors import masked


def _per_graph(frame: Frame, graphs: Value, function: Callable[..., Terms], *arguments: Value) -> Terms:
    """`function(frame, graph, *arguments)` on the rows of each graph in turn."""
    if isinstance(graphs, Nothing):
        return zeros(frame.size)
    if not isinstance(graphs, Graphs):
        raise frame.world.error(f"the first argument must be a graph, but this is {graphs.noun}")
    if not graphs.is_data:
        raise frame.world.needs_data("a graph")
    parts = []
    for number, rows in groups(graphs.terms.const):
        inner = frame.child(rows)
        parts.append((rows, function(inner, graphs.graphs[number], *(a.take(rows) for a in arguments))))
        frame.absorb(inner)
    return Terms.assemble(frame.size, parts)


def _chosen(
    frame: Frame, graph: Graph, part: str, choice: Value, rows: Array, numbers: Terms, guard: Terms | None
) -> Terms:
    """Whether each of some edges or nodes is chosen, by an array over them or a list in their order."""
    world, inner, members = frame.world, frame.child(rows), graph.edges if part == "edge" else graph.nodes
    if not inner.size:
        return zeros(0)
    if not isinstance(choice, Arrays):
        sizes = length(world, as_collection(frame, choice))
        if not sizes.is_data or (sizes.const != len(members)).any():
            raise world.error(f"expected an array with a Boolean for each {part} of the graph")
        value = index(inner, choice.take(rows), [Numbers(numbers)])
    elif choice.array.layout.axes[len(choice.ranks) - 1].members is members:
        value = choice.array.select(inner, [*choice.take(rows).ranks, numbers])
    else:
        value = index(inner, choice.take(rows), [choose(world, members, numbers)])
    frame.absorb(inner, guard)
    if isinstance(value, Numbers) and not value.terms.real:
        low, high = world.circuit.bounds(value.terms)
        if low.min() >= 0 and high.max() <= 1:
            return masked(world, guard, value.terms)
    return masked(world, guard, as_condition(world, value).truth())


def _degrees(frame: Frame, graph: Graph, choice: Value, node: Value) -> Terms:
    world = frame.world
    number, missing = graph.axis.find(world, zeros(frame.size), node)
    frame.undefined(missing, lambda row: f"{show(world, node, row)} is not a node of the graph")
    items = spread(world, as_collection(frame, choose(world, graph.incident, number)))
    edges = as_numbers(frame, items.values)
    return world.algebra.total(
        _chosen(frame, graph, "edge", choice, items.owner, edges, items.present), items.offsets
    )


def _all_chosen(frame: Frame, graph: Graph, part: str, choice: Value) -> Terms:
    """Row by row, whether each edge or each node is chosen."""
    count = len(graph.edges if part == "edge" else graph.nodes)
    frame.world.spend(frame.size * count)
    rows, numbers = np.arange(frame.size).repeat(count), np.tile(np.arange(count), frame.size)
    return _chosen(frame, graph, part, choice, rows, Terms.data(numbers), None)


def _splits(frame: Frame, graph: Graph, edges: Terms, nodes: Terms | None) -> Terms:
    """How many components there are besides the first."""
    circuit, algebra = frame.world.circuit, frame.world.algebra
    known = [number for number, (_, ends) in enumerate(circuit.graphs) if ends is graph.ends]
    number = known[0] if known else circuit.graph(len(graph.nodes), graph.ends)
    splits = algebra.affine(algebra.components(number, edges, frame.size, nodes), shift=-1)
    return splits if nodes is None else algebra.apply(Op.HINGE, splits)


def _connected_proximity(frame: Frame, graph: Graph, choice: Value, among: Value | None = None) -> Terms:
    if not len(graph.nodes):
        return zeros(frame.size)
    edges = _all_chosen(frame, graph, "edge", choice)
    return _splits(frame, graph, edges, None if among is None else _all_chosen(frame, graph, "node", among))


def _tree_proximity(frame: Frame, graph: Graph, choice: Value, among: Value | None = None) -> Terms:
    algebra, size, rows = frame.world.algebra, len(graph.nodes), np.arange(frame.size + 1)
    if not size:
        return zeros(frame.size)
    edges = _all_chosen(frame, graph, "edge", choice)
    nodes = None if among is None else _all_chosen(frame, graph, "node", among)
    needed, loose = Terms.constant(size - 1, frame.size), zeros(frame.size)
    if nodes is not None:
        needed = algebra.apply(Op.HINGE, algebra.affine(algebra.total(nodes, rows * size), shift=-1))
        absent = complement(nodes)[(rows[:-1, None] * size + graph.ends.ravel()).ravel()]
        ends = masked(frame.world, edges[np.arange(len(edges)).repeat(2)], absent)
        loose = algebra.total(ends, rows * graph.ends.size)
    surplus = algebra.distance(algebra.total(edges, rows * len(graph.edges)), needed)
    return algebra.add(algebra.add(algebra.affine(_splits(frame, graph, edges, nodes), size), surplus), loose)


@built_in("degree(G, x, v)")
def _degree(frame: Frame, graphs: Value, choice: Value, node: Value) -> Value:
    return Numbers(_per_graph(frame, graphs, _degrees, choice, node))


@built_in("Tree(G, x, nodes?)")
def _tree(frame: Frame, graphs: Value, *choices: Value) -> Value:
    return violation(frame.world, _per_graph(frame, graphs, _tree_proximity, *choices))


@built_in("Connected(G, x, nodes?)")
def _connected(frame: Frame, graphs: Value, *choices: Value) -> Value:
    return violation(frame.world, _per_graph(frame, graphs, _connected_proximity, *choices))
