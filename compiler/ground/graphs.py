"""Undirected graphs: building them, their fields, and the built-in functions on them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, group_offsets, groups, stable_order
from lsm.compiler.ground.arrays import Stored, index
from lsm.compiler.ground.coercion import as_condition, as_numbers, choose, is_numeric, numeric_view, unmixed
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.keys import Keys
from lsm.compiler.ground.layout import Axis, Layout
from lsm.compiler.ground.logic import violation
from lsm.compiler.ground.merging import concat, interleave, scatter
from lsm.compiler.ground.plain import Unfit, show, to_python
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.sequences import as_collection, length, nth, spread
from lsm.compiler.ground.values import Arrays, Graphs, Lists, Nothing, Numbers, Pool, Tuples, Value, zeros
from lsm.compiler.ground.vectors import fractional, masked, never
from lsm.compiler.ground.world import World
from lsm.dsl.errors import suggest

_FIELDS = ("nodes", "edges", "neighbors", "weight")


class Graph:
    """`ends` has the two node numbers of each edge."""

    def __init__(self, world: World, nodes: Value | None, tails: Value, heads: Value, weights: Terms) -> None:
        """Without `nodes`, they are those that the edges mention. Raises `Unfit` for an edge."""
        mentioned = interleave(world, [tails, heads])
        listed = mentioned if nodes is None else nodes
        self.nodes = listed.take(Keys(world, listed).distinct)
        self.axis = Axis.of(world, Lists.single(Pool(self.nodes, is_set=True)), shared=True)
        number, missing = self.axis.find(world, zeros(len(mentioned)), mentioned)
        if not never(missing):
            end = int(missing.const.argmax())
            raise Unfit(end // 2, f"mentions {show(world, mentioned, end)}, which is not among the nodes")
        ends = number.const.reshape(-1, 2)
        low, high = np.minimum(ends[:, 0], ends[:, 1]), np.maximum(ends[:, 0], ends[:, 1])
        keys = Keys(world, Numbers(Terms.data(low * len(self.nodes) + high)))
        if (differs := weights.const != weights.const[keys.first]).any():
            edge = int(differs.argmax())
            pair, first = show(world, Tuples([tails, heads]), edge), weights.const[keys.first[edge]]
            raise Unfit(edge, f"repeats the edge {pair} with weight {weights.const[edge]}, after {first}")
        kept = keys.distinct
        self.ends, self.weights = ends[kept], Numbers(weights[kept])
        self.edges = Tuples([self.nodes.take(column) for column in self.ends.T], unordered=True)

    @cached_property
    def _incidence(self) -> tuple[Array, Array]:
        """The edges' ends (2 * edge + side) by node, and their offsets."""
        return stable_order(self.ends.ravel()), group_offsets(self.ends.ravel(), len(self.nodes))

    @cached_property
    def incident(self) -> Lists:
        """For each node, the numbers of its edges; a loop stands twice."""
        order, offsets = self._incidence
        return Lists.cut(Pool(Numbers(Terms.data(order // 2))), offsets)

    @cached_property
    def neighbors(self) -> Stored:
        order, flat = self._incidence[0], self.ends.ravel()
        order = order[(order % 2 == 0) | (flat[order] != flat[order ^ 1])]
        pool = Pool(self.nodes.take(flat[order ^ 1]), is_set=True)
        return Stored(
            "neighbors", Layout([self.axis]), Lists.cut(pool, group_offsets(flat[order], len(self.nodes)))
        )

    @cached_property
    def weight(self) -> Stored:
        axis = Axis(np.array([len(self.edges)]), shared=True, members=self.edges)
        return Stored("weight", Layout([axis]), self.weights)

    def field(self, name: str) -> Value:
        if name in ("nodes", "edges"):
            return Lists.single(Pool(self.nodes if name == "nodes" else self.edges, is_set=True))
        return Arrays(self.neighbors if name == "neighbors" else self.weight, [zeros(1)])

    def to_json(self, world: World) -> dict[str, Any]:
        weighted = [self.weights] if (self.weights.terms.const != 1).any() else []
        edges = Tuples([*self.edges.parts, *weighted])
        return {"nodes": to_python(world, self.nodes), "edges": to_python(world, edges)}


def graph_column(graphs: list[Graph]) -> Graphs:
    return Graphs(Terms.data(np.arange(len(graphs))), tuple(graphs))


def graph_field(world: World, graphs: Graphs, name: str) -> Value:
    if name not in _FIELDS:
        hint = suggest(name, _FIELDS) or f"; it has {', '.join(_FIELDS)}"
        raise world.error(f"a graph has no field '{name}'{hint}")
    return choose(world, concat(world, [graph.field(name) for graph in graphs.graphs]), graphs.terms)


@built_in("graph(nodes?, edges)")
def _graph(frame: Frame, *arguments: Value) -> Value:
    world, graphs = frame.world, []
    *nodes, edges = (as_collection(frame, argument) for argument in arguments)
    for row in range(frame.size):
        *given, items = (spread(world, column.take(slice(row, row + 1))) for column in (*nodes, edges))
        if any(part.present is not None or not part.values.is_data for part in (*given, items)):
            raise world.needs_data("a graph")
        try:
            parts = _edge_parts(Frame(world, len(items.values)), items.values)
            graphs.append(Graph(world, given[0].values if given else None, *parts))
        except Unfit as unfit:
            raise world.error(f"item {unfit.position} of the edges {unfit.problem}") from None
    return graph_column(graphs)


def _edge_parts(frame: Frame, edges: Value) -> tuple[Value, Value, Terms]:
    world, ones = frame.world, Terms.constant(1, frame.size)
    if isinstance(edges, Tuples) and len(edges.parts) in (2, 3):
        tails, heads, weights = (*edges.parts, Numbers(ones))[:3]
    else:
        lists = as_collection(frame, edges)
        sizes = length(world, lists).const
        if (wrong := (sizes < 2) | (sizes > 3)).any():
            raise Unfit(wrong.argmax(), "must be (u, v) or (u, v, weight)")
        tails, heads = (_node_column(world, nth(world, lists, Terms.constant(k, frame.size))) for k in (0, 1))
        weighted = (sizes == 3).nonzero()[0]
        third = unmixed(world, nth(world, lists.take(weighted), Terms.constant(2, len(weighted))))
        plain = (sizes == 2).nonzero()[0]
        weights = scatter(world, [(weighted, third), (plain, Numbers(ones[plain]))])
    if not is_numeric(weights):
        raise world.error("an edge's third item is its weight, which must be a number")
    return tails, heads, numeric_view(world, weights)[0]


def _node_column(world: World, ends: Value) -> Value:
    """Nodes that shared a list with weights, in their own type again."""
    if isinstance(ends, Numbers) and never(fractional(world, ends.terms)):
        return Numbers(world.algebra.floor(ends.terms))
    return unmixed(world, ends)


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
    frame: Frame, graph: Graph, choice: Value, rows: Array, edges: Terms, guard: Terms | None
) -> Terms:
    """Whether each of some edges is chosen, by an array over the edges or a list in their order."""
    world, inner = frame.world, frame.child(rows)
    if not inner.size:
        return zeros(0)
    if not isinstance(choice, Arrays):
        sizes = length(world, as_collection(frame, choice))
        if not sizes.is_data or (sizes.const != len(graph.edges)).any():
            raise world.error("expected an array with a Boolean for each edge of the graph")
        value = index(inner, choice.take(rows), [Numbers(edges)])
    elif choice.array.layout.axes[len(choice.ranks) - 1].members is graph.edges:
        value = choice.array.select(inner, [*choice.take(rows).ranks, edges])
    else:
        value = index(inner, choice.take(rows), [choose(world, graph.edges, edges)])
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
        _chosen(frame, graph, choice, items.owner, edges, items.present), items.offsets
    )


def _components(frame: Frame, graph: Graph, choice: Value) -> tuple[Terms, Terms]:
    """How many components the chosen edges leave, and whether each edge is chosen."""
    world, count = frame.world, len(graph.edges)
    world.spend(frame.size * count)
    rows, edges = np.arange(frame.size).repeat(count), np.tile(np.arange(count), frame.size)
    chosen = _chosen(frame, graph, choice, rows, Terms.data(edges), None)
    known = [number for number, (_, ends) in enumerate(world.circuit.graphs) if ends is graph.ends]
    number = known[0] if known else world.circuit.graph(len(graph.nodes), graph.ends)
    return world.algebra.components(number, chosen, frame.size), chosen


def _tree_proximity(frame: Frame, graph: Graph, choice: Value) -> Terms:
    algebra, nodes = frame.world.algebra, len(graph.nodes)
    if not nodes:
        return zeros(frame.size)
    components, chosen = _components(frame, graph, choice)
    edges = algebra.total(chosen, np.arange(frame.size + 1) * len(graph.edges))
    surplus = algebra.apply(Op.ABS, algebra.affine(edges, shift=1 - nodes))
    return algebra.add(algebra.affine(components, nodes, -nodes), surplus)


def _connected_proximity(frame: Frame, graph: Graph, choice: Value) -> Terms:
    if not len(graph.nodes):
        return zeros(frame.size)
    return frame.world.algebra.affine(_components(frame, graph, choice)[0], shift=-1)


@built_in("degree(G, x, v)")
def _degree(frame: Frame, graphs: Value, choice: Value, node: Value) -> Value:
    return Numbers(_per_graph(frame, graphs, _degrees, choice, node))


@built_in("Tree(G, x)")
def _tree(frame: Frame, graphs: Value, choice: Value) -> Value:
    return violation(frame.world, _per_graph(frame, graphs, _tree_proximity, choice))


@built_in("Connected(G, x)")
def _connected(frame: Frame, graphs: Value, choice: Value) -> Value:
    return violation(frame.world, _per_graph(frame, graphs, _connected_proximity, choice))
