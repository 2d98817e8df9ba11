"""Graphs, directed or not: building them, and their fields."""

from functools import cached_property
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, group_offsets, stable_order
from lsm.compiler.ground.arrays import Stored
from lsm.compiler.ground.coercion import choose, is_numeric, numeric_view, unmixed
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.keys import Keys
from lsm.compiler.ground.layout import Axis, Layout
from lsm.compiler.ground.merging import concat, interleave, scatter
from lsm.compiler.ground.plain import Unfit, show, to_python
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.sequences import as_collection, length, nth, spread
from lsm.compiler.ground.values import Arrays, Graphs, Lists, Numbers, Pool, Tuples, Value, zeros
from lsm.compiler.ground.vectors import fractional, never
from lsm.compiler.ground.world import World
from lsm.dsl.errors import suggest

_FIELDS = ("nodes", "edges", "neighbors", "weight")
_DIRECTED_FIELDS = (*_FIELDS, "successors", "predecessors")


class Graph:
    """`ends` has the two node numbers of each edge."""

    def __init__(
        self, world: World, nodes: Value | None, tails: Value, heads: Value, weights: Terms, directed: bool
    ) -> None:
        """Without `nodes`, they are those that the edges mention. Raises `Unfit` for an edge."""
        self.directed = directed
        mentioned = interleave(world, [tails, heads])
        listed = mentioned if nodes is None else nodes
        self.nodes = listed.take(Keys(world, listed).distinct)
        self.axis = Axis.of(world, Lists.single(Pool(self.nodes, is_set=True)), shared=True)
        number, missing = self.axis.find(world, zeros(len(mentioned)), mentioned)
        if not never(missing):
            end = int(missing.const.argmax())
            raise Unfit(end // 2, f"mentions {show(world, mentioned, end)}, which is not among the nodes")
        ends = number.const.reshape(-1, 2)
        tail, head = ends.T if directed else (np.minimum(*ends.T), np.maximum(*ends.T))
        keys = Keys(world, Numbers(Terms.data(tail * len(self.nodes) + head)))
        if (differs := weights.const != weights.const[keys.first]).any():
            edge = int(differs.argmax())
            pair, first = show(world, Tuples([tails, heads]), edge), weights.const[keys.first[edge]]
            raise Unfit(edge, f"repeats the edge {pair} with weight {weights.const[edge]}, after {first}")
        kept = keys.distinct
        self.ends, self.weights = ends[kept], Numbers(weights[kept])
        self.edges = Tuples([self.nodes.take(column) for column in self.ends.T], unordered=not directed)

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
        # A loop names a neighbour twice, and so do two opposite edges.
        firsts = np.unique(flat[order] * len(self.nodes) + flat[order ^ 1], return_index=True)[1]
        return self._across("neighbors", order[np.sort(firsts)])

    @cached_property
    def successors(self) -> Stored:
        order = self._incidence[0]
        return self._across("successors", order[order % 2 == 0])

    @cached_property
    def predecessors(self) -> Stored:
        order = self._incidence[0]
        return self._across("predecessors", order[order % 2 == 1])

    def _across(self, name: str, ends: Array) -> Stored:
        """For each node, the set of those opposite its `ends`, which are sorted by node."""
        flat = self.ends.ravel()
        pool = Pool(self.nodes.take(flat[ends ^ 1]), is_set=True)
        return Stored(name, Layout([self.axis]), Lists.cut(pool, group_offsets(flat[ends], len(self.nodes))))

    @cached_property
    def weight(self) -> Stored:
        axis = Axis(np.array([len(self.edges)]), shared=True, members=self.edges)
        return Stored("weight", Layout([axis]), self.weights)

    def field(self, name: str) -> Value:
        if name in ("nodes", "edges"):
            return Lists.single(Pool(self.nodes if name == "nodes" else self.edges, is_set=True))
        return Arrays(getattr(self, name), [zeros(1)])

    def to_json(self, world: World) -> dict[str, Any]:
        weighted = [self.weights] if (self.weights.terms.const != 1).any() else []
        edges = Tuples([*self.edges.parts, *weighted])
        return {"nodes": to_python(world, self.nodes), "edges": to_python(world, edges)}


def graph_column(graphs: list[Graph]) -> Graphs:
    return Graphs(Terms.data(np.arange(len(graphs))), tuple(graphs))


def graph_field(world: World, graphs: Graphs, name: str) -> Value:
    directed = all(graph.directed for graph in graphs.graphs)
    kind, fields = ("digraph", _DIRECTED_FIELDS) if directed else ("graph", _FIELDS)
    if name not in fields:
        hint = suggest(name, fields) or f"; it has {', '.join(fields)}"
        hint = "; only a digraph has" if name in _DIRECTED_FIELDS else hint
        raise world.error(f"a {kind} has no field '{name}'{hint}")
    return choose(world, concat(world, [graph.field(name) for graph in graphs.graphs]), graphs.terms)


@built_in("graph(nodes?, edges)")
def _graph(frame: Frame, *arguments: Value) -> Value:
    return _build(frame, arguments, directed=False)


@built_in("digraph(nodes?, edges)")
def _digraph(frame: Frame, *arguments: Value) -> Value:
    return _build(frame, arguments, directed=True)


def _build(frame: Frame, arguments: tuple[Value, ...], directed: bool) -> Value:
    world, graphs = frame.world, []
    *nodes, edges = (as_collection(frame, argument) for argument in arguments)
    for row in range(frame.size):
        *given, items = (spread(world, column.take(slice(row, row + 1))) for column in (*nodes, edges))
        if any(part.present is not None or not part.values.is_data for part in (*given, items)):
            raise world.needs_data("a graph")
        try:
            parts = _edge_parts(Frame(world, len(items.values)), items.values)
            graphs.append(Graph(world, given[0].values if given else None, *parts, directed))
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
