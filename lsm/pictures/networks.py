"""A graph, with its chosen edges or with coloured nodes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lsm.compiler.columns import Array, distinct, group_offsets, spans, stable_order
from lsm.compiler.explain.graphs import graph_of
from lsm.compiler.ground.graphs import Graph
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.plain import to_python
from lsm.export.tables import Table
from lsm.pictures.kinds import (
    ACCENT,
    BLANK,
    FAINT,
    MOST_SHAPES,
    Picture,
    add_arrow,
    add_legend,
    as_map,
    colours,
    ink_on,
    numbered,
    text,
)
from lsm.pictures.places import landmarks, places, scaled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS, _MOST_SPRUNG, _MOST_NODES, _MOST_EDGES = 60, 499, 50_000, 10_000


@dataclass(frozen=True, eq=False)
class Network(Picture):
    """`edges` are drawn faintly, and `chosen` ones boldly. `values` colour the nodes."""

    nodes: list[Any]
    points: Array
    edges: Array
    chosen: Array
    is_directed: bool
    values: list[Any] | None

    def draw(self, axes: Axes) -> None:
        from matplotlib.collections import LineCollection

        points, count = self.points, len(self.nodes)
        is_large = count + len(self.edges) + len(self.chosen) > MOST_SHAPES
        width, is_labelled = np.clip(20 / np.sqrt(count), 0.4, 2.5), count <= _MOST_LABELS
        for edges, shade, share in ((self.edges, FAINT, 0.45), (self.chosen, ACCENT, 1)):
            lines = LineCollection(list(points[edges]), colors=shade, linewidths=share * width, zorder=1)
            axes.add_collection(lines).set_rasterized(is_large)
        for ends in points[self.chosen] if self.is_directed and is_labelled else ():
            add_arrow(axes, ends, 0.65, ACCENT, 16)
        self._draw_nodes(axes, is_labelled, is_large)
        as_map(axes)

    def _draw_nodes(self, axes: Axes, is_labelled: bool, is_large: bool) -> None:
        points, count = self.points, len(self.nodes)
        shades = [BLANK if is_labelled else ACCENT] * count
        if self.values is not None:
            numbers, kinds = numbered(self.values)
            is_truth = isinstance(kinds[0], bool)
            palette = [(FAINT, ACCENT)[kind] for kind in kinds] if is_truth else colours(range(len(kinds)))
            shades = [palette[number] for number in numbers]
            add_legend(axes, kinds, palette)
        labels = list(map(text, self.nodes[: count * is_labelled]))
        is_inside = is_labelled and max(map(len, labels)) <= 3
        size = 260 if is_inside else np.clip(8000 / count, 1.5, 110)
        rim: dict[str, Any] = {"edgecolors": "#52606d", "linewidths": 0.6 * is_labelled}
        axes.scatter(points[:, 0], points[:, 1], s=size, c=shades, zorder=3, rasterized=is_large, **rim)
        offset = (0, -0.5) if is_inside else (6, 6)
        for label, (x, y), shade in zip(labels, points, shades, strict=False):
            style: dict[str, Any] = {"textcoords": "offset points", "fontsize": 8, "zorder": 4}
            if is_inside:
                style |= {"ha": "center", "va": "center", "color": ink_on(shade)}
            axes.annotate(label, (x, y), offset, **style)


def networks_of(model: Grounded, tables: list[Table]) -> Iterator[tuple[set[str], Picture]]:
    """With the variables that each shows. The first over a graph's nodes shares a picture with its edges."""
    arrays = {array.name: array for array in model.arrays}
    by_graph: dict[Graph, dict[bool, Table]] = {}
    for table in tables:
        array = arrays[table.name]
        found = None if table.holds_lists else graph_of(model.world, array)
        if found and len(found[0].nodes) <= _MOST_NODES and (array.kind == "bool" or not found[1]):
            by_graph.setdefault(found[0], {}).setdefault(found[1], table)
    for graph, shown in by_graph.items():
        yield (
            {table.name for table in shown.values()},
            _network(model, graph, shown.get(True), shown.get(False)),
        )


def _network(model: Grounded, graph: Graph, on_edges: Table | None, on_nodes: Table | None) -> Network:
    nodes, ends = to_python(model.world, graph.nodes, frozen=True), graph.ends
    is_chosen = np.array(on_edges.values if on_edges else [False] * len(ends), bool)
    # In a dense graph the other edges are only a haze, and say nothing about where a node belongs.
    is_hazy = on_edges is not None and len(ends) > max(6 * len(nodes), 100)
    edges = ends[:0] if is_hazy else ends[~is_chosen]
    parts = [f"{on_edges.name}: {is_chosen.sum():,} of {len(ends):,} edges"] if on_edges else []
    parts += [f"{on_nodes.name}: {len(nodes):,} nodes"] if on_nodes else []
    if len(edges) > _MOST_EDGES:
        parts.append(f"showing {_MOST_EDGES:,} of the edges")
        edges = np.random.default_rng(0).choice(edges, _MOST_EDGES, replace=False)
    placed = places(model, nodes) if len(nodes) > 1 else None
    if placed and (placed[1].startswith("at") or np.ptp(graph.weights.terms.const if len(ends) else 0)):
        points, parts = placed[0], [*parts, placed[1]]
    else:
        points = _layout(len(nodes), ends[is_chosen] if is_hazy else ends)
    values, chosen = on_nodes.values if on_nodes else None, ends[is_chosen][: 10 * _MOST_EDGES]
    return Network(", ".join(parts), nodes, points, edges, chosen, graph.directed, values)


def _layout(count: int, ends: Array) -> Array:
    """By how many edges apart the nodes are, and for a small graph then by springs."""
    order, offsets = stable_order(ends.ravel()), group_offsets(ends.ravel(), count)
    neighbours = ends.ravel()[order ^ 1]

    def hops(node: int) -> Array:
        distances, front, steps = np.full(count, -1.0), np.array([node]), 0
        while len(front):
            distances[front], steps = steps, steps + 1
            front = distinct(neighbours[spans(offsets[front], offsets[front + 1] - offsets[front])])
            front = front[distances[front] < 0]
        return np.where(distances < 0, steps + 1, distances)

    sampled = landmarks(count, hops, most=30 if count < 5000 else 5)
    assert sampled
    points = scaled(*sampled)
    points += np.random.default_rng(0).normal(0, 0.3 / (sampled[1].max() or 1) / 2, points.shape)
    if count > _MOST_SPRUNG:
        return points
    import networkx

    network: networkx.Graph[int] = networkx.empty_graph(count)
    network.add_edges_from(ends.tolist())
    start = dict(enumerate(map(tuple, points)))
    sprung = networkx.spring_layout(network, pos=start, iterations=min(300, 20_000 // count), seed=0)
    return np.array([sprung[node] for node in range(count)])
