"""Vehicle routing with capacities."""

from itertools import chain

from numpy.random import Generator

from bench.family import Answer, Data, Family, Floor, require
from bench.formats import routes
from bench.peers import routing


def generate(rng: Generator, stops: int) -> Data:
    demand = rng.integers(1, 100, stops)
    demand[0] = 0
    return routes.capacitated(rng.integers(1000, size=(stops, 2)), demand, 400)


def check(data: Data, plan: Answer) -> int:
    require(len(plan) == data["vehicles"], "each vehicle has a route")
    require(sorted(chain(*plan)) == list(range(1, len(data["dist"]))), "each customer is served once")
    require(
        all(data["demand"][route].sum() <= data["capacity"] for route in plan), "no vehicle is overloaded"
    )
    return sum(int(data["dist"][[0, *route], [*route, 0]].sum()) for route in plan)


FAMILY = Family(
    name="cvrp",
    goal="minimize",
    model="cvrp",
    answer="route",
    check=check,
    read=lambda path, _: routes.read_capacitated(path),
    generate=generate,
    sizes=(200,),
    floors={"X-n200-k36": Floor(percent=1), "X-n1001-k43": Floor(percent=2.5)},
    peers=routing.PEERS,
)
