"""TSPLIB: tours (TSP, ATSP) and graphs (HCP). Cities and nodes are numbered from 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm.compiler.ground.inputs import EdgeList
from lsm.readers.instance import Instance, graph_instance, numbered_graph
from lsm.readers.numbers import Numbers, outside
from lsm.readers.places import read_places
from lsm.readers.source import Source
from lsm.readers.tsplib_parts import Parts


def read(source: Source) -> Instance:
    parts = Parts(source)
    kind = parts.choice("TYPE", ("TSP", "ATSP", "HCP"), default="HCP" if source.suffix == ".hcp" else "TSP")
    size = parts.count("DIMENSION")
    if kind == "HCP":
        ends = _edges(parts, size)
        parts.skip("NODE_COORD_SECTION")
        parts.refuse_unread()
        return graph_instance("hamilton_path", size, ends)

    places = read_places(parts, size)
    parts.refuse_unread()

    def complete_graph() -> EdgeList:
        distances = places.distances()
        if (distances != distances.T).any():
            raise parts.error("EDGE_WEIGHT_SECTION", "a graph is undirected, but this matrix is asymmetric")
        pairs = np.triu_indices(size, 1)
        return numbered_graph(size, np.column_stack(pairs) + 1, distances[pairs])

    return Instance("tsp" if places.plane is None else "tsp_points", places.data() | {"G": complete_graph})


def _edges(parts: Parts, size: int) -> NDArray[Any]:
    layout = parts.choice("EDGE_DATA_FORMAT", ("EDGE_LIST", "ADJ_LIST"), default="EDGE_LIST")
    numbers = parts.numbers("EDGE_DATA_SECTION")
    values = numbers.values
    closers = 2 if layout == "ADJ_LIST" and len(values) > 1 else 1
    if values[-closers:].tolist() != [-1] * closers:
        raise numbers.error(max(len(values) - 1, 0), "the edges do not end with -1; is the file cut short?")
    values = values[:-1]
    is_end = (values == -1) & (layout == "ADJ_LIST")
    numbers.refuse(outside(values, size) & ~is_end, f"expected a node number from 1 to {size}")
    if layout == "ADJ_LIST":
        return _adjacent_pairs(numbers, is_end)
    if len(values) % 2:
        raise numbers.error(len(values) - 1, "this edge has only one end")
    return values.reshape(-1, 2)


def _adjacent_pairs(numbers: Numbers, is_end: NDArray[np.bool_]) -> NDArray[Any]:
    """Edges from lists that each hold a node, its neighbours and -1."""
    values = numbers.values[:-1]
    is_head = np.roll(is_end, 1)
    heads = values[is_head][np.cumsum(is_head) - 1]
    return np.column_stack([heads, values])[~is_head & ~is_end]
