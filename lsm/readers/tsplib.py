"""TSPLIB: tours (TSP, ATSP) and graphs (HCP). Cities and nodes are numbered from 1."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm.compiler.ground.inputs import EdgeList, Labelled
from lsm.readers.distances import METRICS, Floats
from lsm.readers.instance import Instance, graph_instance, numbered_graph
from lsm.readers.numbers import Numbers, integers_if_whole, outside
from lsm.readers.source import Source
from lsm.readers.tsplib_parts import Parts

MAX_MATRIX_CITIES = 8_000
# Below this, a double still holds every distance exactly.
_MAX_COORDINATE = 1e15

# Read row by row, is it the upper triangle, and is the diagonal in it? The columns of one triangle
# of a symmetric matrix are the rows of the other.
_TRIANGLES = {
    "UPPER_ROW": (True, False),
    "LOWER_ROW": (False, False),
    "UPPER_DIAG_ROW": (True, True),
    "LOWER_DIAG_ROW": (False, True),
    "UPPER_COL": (False, False),
    "LOWER_COL": (True, False),
    "UPPER_DIAG_COL": (False, True),
    "LOWER_DIAG_COL": (True, True),
}


def read(source: Source) -> Instance:
    parts = Parts(source)
    kind = parts.choice("TYPE", ("TSP", "ATSP", "HCP"), default="HCP" if source.suffix == ".hcp" else "TSP")
    size = parts.count("DIMENSION")
    if kind == "HCP":
        ends = _edges(parts, size)
        parts.refuse_unread(harmless=["NODE_COORD_SECTION"])
        return graph_instance("hamilton_path", size, ends)

    weight_type = parts.choice("EDGE_WEIGHT_TYPE", ("EXPLICIT", *METRICS))
    if weight_type == "EXPLICIT":
        matrix = _explicit_matrix(parts, size)
        parts.refuse_unread(harmless=["NODE_COORD_SECTION"])
        return Instance("tsp", _tour_data(parts, size, lambda: matrix))

    metric = METRICS[weight_type]
    parts.choice("EDGE_WEIGHT_FORMAT", ("FUNCTION",), default="FUNCTION")
    points = _points(parts, size, metric.dimensions)
    parts.refuse_unread()
    data = _tour_data(parts, size, lambda: metric.matrix(points))
    if weight_type != "EUC_2D":
        return Instance("tsp", data)
    data["x"] = lambda: _by_city(points[:, 0])
    data["y"] = lambda: _by_city(points[:, 1])
    return Instance("tsp_points", data)


def _tour_data(
    parts: Parts, size: int, matrix: Callable[[], NDArray[Any]]
) -> dict[str, Callable[[], object]]:
    def bounded_matrix() -> NDArray[Any]:
        if size > MAX_MATRIX_CITIES:
            message = (
                f"a matrix of distances is limited to {MAX_MATRIX_CITIES:,} cities; for more, "
                "work them out from coordinates, as the bundled model tsp_points does"
            )
            raise parts.error("DIMENSION", message)
        return matrix()

    def complete_graph() -> EdgeList:
        distances = bounded_matrix()
        if (distances != distances.T).any():
            raise parts.error("EDGE_WEIGHT_SECTION", "a graph is undirected, but this matrix is asymmetric")
        pairs = np.triu_indices(size, 1)
        return numbered_graph(size, np.column_stack(pairs) + 1, distances[pairs])

    return {"dist": lambda: _by_city(bounded_matrix()), "G": complete_graph}


def _by_city(values: NDArray[Any]) -> Labelled:
    return Labelled(values, (np.arange(1, len(values) + 1),) * values.ndim)


def _points(parts: Parts, size: int, dimensions: int) -> Floats:
    numbers = parts.numbers("NODE_COORD_SECTION")
    rows = numbers.rows((1 + dimensions,), f"a node's number and its {dimensions} coordinates")
    if len(rows) != size:
        raise parts.error("DIMENSION", f"DIMENSION is {size}, but the file lists {len(rows)} nodes")
    numbers.refuse_non_nodes(rows, slice(0, 1), size)
    numbers.refuse(np.abs(numbers.values) > _MAX_COORDINATE, "this coordinate is too large")
    _, order = np.unique(rows[:, 0], return_index=True)
    numbers.refuse_lines(np.bincount(order, minlength=size) == 0, "this node is listed twice")
    return rows[order, 1:]


def _explicit_matrix(parts: Parts, size: int) -> NDArray[Any]:
    layout = parts.choice("EDGE_WEIGHT_FORMAT", ("FULL_MATRIX", *_TRIANGLES))
    values = parts.numbers("EDGE_WEIGHT_SECTION").values

    def expect(count: int) -> None:
        if len(values) != count:
            message = f"{layout} for {size} cities takes {count} numbers, but the file has {len(values)}"
            raise parts.error("EDGE_WEIGHT_SECTION", message)

    if layout == "FULL_MATRIX":
        expect(size * size)
        matrix = values.reshape(size, size)
    else:
        upper, diagonal = _TRIANGLES[layout]
        expect(size * (size + 1 if diagonal else size - 1) // 2)
        lower = np.tri(size, k=0 if diagonal else -1, dtype=np.bool_)
        matrix = np.zeros((size, size))
        matrix[lower.T if upper else lower] = values
        matrix = matrix + matrix.T
    # No tour uses the diagonal, and files fill it with huge numbers that could overflow a sum.
    np.fill_diagonal(matrix, 0)
    return integers_if_whole(matrix)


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
