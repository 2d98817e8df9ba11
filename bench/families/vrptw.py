"""Vehicle routing with time windows."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from bench.families import cvrp
from bench.family import Answer, Data, Family, Floor, require
from bench.formats import routes
from bench.peers import routing


def generate(rng: Generator, stops: int) -> Data:
    """A vehicle can serve any one customer and be home in time."""
    is_customer = np.arange(stops) > 0
    ready = rng.integers(100, 600, stops) * is_customer
    due = np.where(is_customer, ready + rng.integers(50, 200, stops), 1000)
    points, demand = rng.integers(100, size=(stops, 2)), rng.integers(1, 40, stops) * is_customer
    return routes.timed(points, demand, 200, 3 + stops // 4, ready=ready, due=due, service=10 * is_customer)


def check(data: Data, plan: Answer) -> int:
    length = cvrp.check(data, plan)
    for route in plan:
        now = data["ready"][0]
        for a, b in pairwise([0, *route, 0]):
            now = max(now + data["service"][a] + data["dist"][a, b], data["ready"][b])
            require(now <= data["due"][b], "no stop is reached late")
    return length


FAMILY = Family(
    name="vrptw",
    goal="minimize",
    model="vrptw",
    answer="route",
    check=check,
    read=lambda path, _: routes.read_timed(path),
    scale=routes.TENTHS,
    generate=generate,
    sizes=(100,),
    floors={"RC208": Floor(percent=0.5), "C1_10_1": Floor(percent=0.5)},
    peers=routing.PEERS,
)
