"""What the routing formats have in common: the data of the bundled models cvrp and vrptw."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm.readers.distances import Floats
from lsm.readers.instance import Instance, numbered
from lsm.readers.numbers import Numbers
from lsm.readers.places import Places, refuse_huge


def routing_instance(
    places: Places, depot: int, demand: Floats, capacity: int, vehicles: int | None, times: Floats | None
) -> Instance:
    """`times` has a row for each stop, if there are time windows: ready, due and service."""
    if vehicles is None:
        customers = max(places.size - 1, 1)
        # Windows can force any number of routes.
        vehicles = min(_ample_fleet(demand, capacity), customers) if times is None else customers

    def by_stop(values: NDArray[Any]) -> object:
        return numbered(np.rint(values).astype(np.int64), places.first)

    data = places.data() | {
        "Stops": lambda: range(places.first, places.first + places.size),
        "depot": lambda: depot,
        "demand": lambda: by_stop(demand),
        "capacity": lambda: capacity,
        "vehicles": lambda: vehicles,
    }
    if times is None:
        return Instance("cvrp", data)
    data["ready"] = lambda: by_stop(times[:, 0])
    data["due"] = lambda: by_stop(times[:, 1])
    data["service"] = lambda: by_stop(times[:, 2])
    return Instance("vrptw", data)


def check_amounts(numbers: Numbers, scale: Any = 1) -> None:
    """Refuse what is negative, or would be rounded after scaling. `scale` may differ by value."""
    refuse_huge(numbers)
    scaled = numbers.values * scale
    numbers.refuse(scaled < 0, "this number cannot be negative")
    message = "this number has too many decimals: loads are whole, and times whole or in tenths"
    numbers.refuse(np.abs(scaled - np.rint(scaled)) > 1e-6, message)


def _ample_fleet(demand: Floats, capacity: int) -> int:
    """Enough vehicles to carry all loads, and to spare: the shortest plan seldom uses the fewest."""
    filled, room = 0, 0.0
    for load in np.sort(demand)[::-1].tolist():
        if load > room:
            filled, room = filled + 1, capacity
        room -= load
    return max(filled, math.ceil(1.3 * demand.sum() / max(capacity, 1)) + 3)
