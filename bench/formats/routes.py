"""Routing instances in the layouts of CVRPLIB and of Solomon. Stop 0 is the depot."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.family import Data
from bench.formats import tsplib
from bench.geometry import distances

TENTHS = 10
"""With time windows, the records count in tenths and cut off what is below."""


def read_capacitated(path: Path) -> Data:
    text = path.read_text()
    return capacitated(*_stops(text), int(tsplib.header(text)["CAPACITY"]))


def read_timed(path: Path) -> Data:
    text = path.read_text()
    if path.suffix == ".vrp":
        header, (points, demand) = tsplib.header(text), _stops(text)
        vehicles, capacity = int(header["VEHICLES"]), int(header["CAPACITY"])
        _, ready, due = tsplib.section(text, "TIME_WINDOW").reshape(-1, 3).T
        service = int(header["SERVICE_TIME"]) * (np.arange(len(points)) > 0)
    else:
        vehicles, capacity, *numbers = (int(word) for word in text.split() if word.isdigit())
        stops = np.reshape(numbers, (-1, 7))
        points, (demand, ready, due, service) = stops[:, 1:3], stops[:, 3:].T
    return timed(points, demand, capacity, vehicles, ready=ready, due=due, service=service)


def capacitated(points: NDArray[Any], demand: NDArray[Any], capacity: int) -> Data:
    """The records allow any number of vehicles, and these are more than a good answer uses."""
    vehicles = math.ceil(1.3 * demand.sum() / capacity) + 3
    return _instance(distances(points, points) + 0.5, demand, capacity, vehicles)


def timed(points: NDArray[Any], demand: NDArray[Any], capacity: int, vehicles: int, **times: Any) -> Data:
    data = _instance(TENTHS * distances(points, points), demand, capacity, vehicles)
    return data | {name: TENTHS * values.astype(np.int64) for name, values in times.items()}


def _instance(dist: NDArray[Any], demand: NDArray[Any], capacity: int, vehicles: int) -> Data:
    return {
        "depot": 0,
        "dist": dist.astype(np.int64),
        "demand": demand.astype(np.int64),
        "capacity": capacity,
        "vehicles": vehicles,
    }


def _stops(text: str) -> tuple[NDArray[Any], NDArray[Any]]:
    if tsplib.section(text, "DEPOT").tolist() != [1, -1]:
        raise ValueError("the first stop must be the only depot")
    return tsplib.section(text, "NODE_COORD").reshape(-1, 3)[:, 1:], tsplib.section(text, "DEMAND")[1::2]
