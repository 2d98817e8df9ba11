"""TSPLIB graphs and tours, with the weight types of its most used files."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.family import Data
from bench.formats import dimacs


def read(path: Path) -> Data:
    text = path.read_text()
    fields = header(text)
    count, kind = int(fields["DIMENSION"]), fields["EDGE_WEIGHT_TYPE"]
    if kind == "EXPLICIT":
        dist = _unfolded(section(text, "EDGE_WEIGHT"), count, fields["EDGE_WEIGHT_FORMAT"])
    else:
        _, x, y = section(text, "NODE_COORD").reshape(count, 3).T
        if kind == "EUC_2D":
            return {"x": x, "y": y}
        squares = np.subtract.outer(x, x) ** 2 + np.subtract.outer(y, y) ** 2
        scale = {"CEIL_2D": 1, "ATT": 10}
        dist = _geographical(x, y) if kind == "GEO" else np.ceil(np.sqrt(squares / scale[kind]))
    np.fill_diagonal(dist, 0)
    return {"dist": dist.astype(np.int64)}


def text(data: Data) -> str:
    if "x" in data:
        rows = [(city, *point) for city, point in enumerate(zip(data["x"], data["y"], strict=True), 1)]
        heading = "TYPE: TSP\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION"
    else:
        rows, kind = data["dist"], "TSP" if (data["dist"] == data["dist"].T).all() else "ATSP"
        heading = (
            f"TYPE: {kind}\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION"
        )
    return "\n".join([f"DIMENSION: {len(rows)}", heading, *(" ".join(map(str, row)) for row in rows), ""])


def read_graph(path: Path) -> Data:
    text = path.read_text()
    ends = section(text, "EDGE_DATA")[:-1].astype(int).reshape(-1, 2)
    return dimacs.graph(int(header(text)["DIMENSION"]), np.unique(np.sort(ends), axis=0).tolist())


def graph_text(graph: Data) -> str:
    heading = f"TYPE: HCP\nDIMENSION: {len(graph['nodes'])}\nEDGE_DATA_FORMAT: EDGE_LIST\nEDGE_DATA_SECTION"
    return "\n".join([heading, *(f"{u} {v}" for u, v in graph["edges"]), "-1", "EOF", ""])


def header(text: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)\s*:\s*(\S+)", text))


def section(text: str, name: str) -> NDArray[Any]:
    return np.array(re.split(r"\n\s*[A-Z]", text.partition(f"{name}_SECTION")[2])[0].split(), float)


def _unfolded(weights: NDArray[Any], count: int, layout: str) -> NDArray[Any]:
    if layout == "FULL_MATRIX":
        return weights.reshape(count, count)
    triangles = {
        "UPPER_ROW": np.triu_indices(count, 1),
        "UPPER_DIAG_ROW": np.triu_indices(count),
        "LOWER_ROW": np.tril_indices(count, -1),
        "LOWER_DIAG_ROW": np.tril_indices(count),
    }
    half = np.zeros((count, count))
    half[triangles[layout]] = weights
    return half + half.T


def _geographical(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    latitude, longitude = (3.141592 * (np.trunc(v) + 5 * (v - np.trunc(v)) / 3) / 180 for v in (x, y))
    across = np.cos(np.subtract.outer(longitude, longitude))
    apart, together = np.cos(np.subtract.outer(latitude, latitude)), np.cos(np.add.outer(latitude, latitude))
    return np.trunc(6378.388 * np.arccos(((1 + across) * apart - (1 - across) * together) / 2) + 1)
