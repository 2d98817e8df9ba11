"""The cities or stops of a file and the distances between them, and how TSPLIB states both."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm.dsl.errors import DataError
from lsm.readers.distances import METRICS, Floats, Metric
from lsm.readers.instance import Builders, numbered
from lsm.readers.numbers import Numbers, integers_if_whole
from lsm.readers.tsplib_parts import Parts

MAX_MATRIX_CITIES = 8_000
# Below this, a double still holds every distance exactly, even in tenths.
_MAX_COORDINATE = 1e14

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


@dataclass(frozen=True)
class Places:
    size: int
    matrix: Callable[[], NDArray[Any]]
    plane: Floats | None
    """Coordinates, if the distances are straight lines in the plane."""
    size_error: Callable[[str], DataError]
    first: int = 1

    def distances(self) -> NDArray[Any]:
        if self.size > MAX_MATRIX_CITIES:
            raise self.size_error(
                f"a matrix of distances is limited to {MAX_MATRIX_CITIES:,} cities; for more, "
                "work them out from coordinates, as the bundled model tsp_points does"
            )
        return self.matrix()

    def data(self) -> Builders:
        data: Builders = {"dist": lambda: numbered(self.distances(), self.first)}
        if (plane := self.plane) is not None:
            data["x"] = lambda: numbered(plane[:, 0], self.first)
            data["y"] = lambda: numbered(plane[:, 1], self.first)
        return data


def read_places(parts: Parts, size: int, euclidean: Metric = METRICS["EUC_2D"]) -> Places:
    """`euclidean` is what the file's collection means by EUC_2D."""

    def size_error(message: str) -> DataError:
        return parts.error("DIMENSION", message)

    weight_type = parts.choice("EDGE_WEIGHT_TYPE", ("EXPLICIT", *METRICS))
    if weight_type == "EXPLICIT":
        matrix = _explicit_matrix(parts, size)
        parts.skip("NODE_COORD_SECTION")
        return Places(size, lambda: matrix, None, size_error)

    metric = euclidean if weight_type == "EUC_2D" else METRICS[weight_type]
    parts.choice("EDGE_WEIGHT_FORMAT", ("FUNCTION",), default="FUNCTION")
    numbers = parts.numbers("NODE_COORD_SECTION")
    points = by_node(parts, numbers, size, metric.dimensions, f"its {metric.dimensions} coordinates")
    refuse_huge(numbers)
    return Places(size, lambda: metric.matrix(points), points if metric is euclidean else None, size_error)


def refuse_huge(numbers: Numbers) -> None:
    numbers.refuse(np.abs(numbers.values) > _MAX_COORDINATE, "this number is too large")


def by_node(parts: Parts, numbers: Numbers, size: int, width: int, content: str) -> Floats:
    """A section with a line for each node, as rows in the order of the nodes."""
    rows = numbers.rows((1 + width,), f"a node's number and {content}")
    if len(rows) != size:
        message = f"DIMENSION is {size}, but the file lists {len(rows)} nodes, each with {content}"
        raise parts.error("DIMENSION", message)
    numbers.refuse_non_nodes(rows, slice(0, 1), size)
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
