"""VRPLIB: TSPLIB's layout for routes from one depot, with capacities and perhaps time windows."""

import numpy as np

from lsm.readers.distances import METRICS, TENTHS, Floats
from lsm.readers.instance import Instance
from lsm.readers.numbers import outside
from lsm.readers.places import by_node, read_places
from lsm.readers.routing import check_amounts, routing_instance
from lsm.readers.source import Source
from lsm.readers.tsplib_parts import Parts


def read(source: Source) -> Instance:
    parts = Parts(source)
    kind = parts.choice("TYPE", ("CVRP", "ACVRP", "VRPTW", "CVRPTW"), default="CVRP")
    has_windows = kind.endswith("TW") or "TIME_WINDOW_SECTION" in parts
    size = parts.count("DIMENSION")
    places = read_places(parts, size, TENTHS if has_windows else METRICS["EUC_2D"])
    depot = _depot(parts, size)
    demand = _amounts(parts, "DEMAND_SECTION", size, 1, "its demand")[:, 0]
    if demand[depot - 1]:
        raise parts.error("DEMAND_SECTION", "a demand at the depot is not supported")
    capacity = int(_amount(parts, "CAPACITY"))
    vehicles = parts.count("VEHICLES") if "VEHICLES" in parts else None
    times = _times(parts, size, depot, 1 if places.plane is None else 10) if has_windows else None
    if "DISTANCE" in parts:
        raise parts.error("DISTANCE", "DISTANCE, a limit on a route's length, is not supported")
    parts.refuse_unread()
    return routing_instance(places, depot, demand, capacity, vehicles, times)


def _depot(parts: Parts, size: int) -> int:
    numbers = parts.numbers("DEPOT_SECTION")
    depots = numbers.values[:-1] if numbers.values[-1:].tolist() == [-1] else numbers.values
    numbers.refuse(outside(depots, size), f"expected a node number from 1 to {size}")
    if len(depots) != 1:
        problem = "several depots are not supported" if len(depots) else "expected the depot's number"
        raise numbers.error(1, problem)
    return int(depots[0])


def _times(parts: Parts, size: int, depot: int, scale: int) -> Floats:
    windows = _amounts(parts, "TIME_WINDOW_SECTION", size, 2, "its earliest and latest time", scale)
    service: Floats = np.zeros(size)
    if "SERVICE_TIME_SECTION" in parts:
        service = _amounts(parts, "SERVICE_TIME_SECTION", size, 1, "its service time", scale)[:, 0]
        if service[depot - 1]:
            raise parts.error("SERVICE_TIME_SECTION", "a service time at the depot is not supported")
    elif "SERVICE_TIME" in parts:
        service[np.arange(size) != depot - 1] = _amount(parts, "SERVICE_TIME", scale)
    return np.column_stack([windows, service])


def _amount(parts: Parts, name: str, scale: int = 1) -> float:
    numbers = parts.numbers(name)
    if len(numbers.values) != 1:
        raise numbers.error(1, f"{name} takes one number")
    check_amounts(numbers, scale)
    return float(numbers.values[0] * scale)


def _amounts(parts: Parts, name: str, size: int, width: int, content: str, scale: int = 1) -> Floats:
    numbers = parts.numbers(name)
    rows = by_node(parts, numbers, size, width, content)
    check_amounts(numbers, scale)
    return rows * scale
