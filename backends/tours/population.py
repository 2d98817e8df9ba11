"""Trips that threads share, and how often each arc occurs among them."""

from typing import NamedTuple

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.native import Indices, Integers, Reals, Struct, entry, high_product, kernel
from lsm.compiler.tours.costs import Costs


class Trip(NamedTuple):
    order: Array
    anchor: int
    length: float
    toll: float

    @property
    def total(self) -> float:
        return self.length + self.toll


class Population(Struct):
    """Trip p has the stretch from `p * size` of the first three vectors."""

    order: Indices
    place: Indices
    links: Integers  # by city: its two neighbours, the lower first or, if costs are directed, the next
    length: Reals
    toll: Reals
    anchor: Indices
    size: int
    directed: int
    tally: Indices  # by an arc's hash; each thread has its own


def storage(costs: Costs, trips: int) -> dict[str, Array]:
    """The part of a population that is shared."""
    cells = {"order": np.int32, "place": np.int32, "links": np.int64}
    figures = {"length": np.float64, "toll": np.float64, "anchor": np.int32}
    return {name: np.zeros(trips * costs.size, kind) for name, kind in cells.items()} | {
        name: np.zeros(trips, kind) for name, kind in figures.items()
    }


def new_population(costs: Costs, shared: dict[str, Array]) -> Population:
    return Population(**shared, size=costs.size, directed=costs.directed, tally=32 * costs.size)


def get(population: Population, number: int) -> Trip:
    order = population.order.reshape(-1, population.size)[number].copy()
    return Trip(order, population.anchor[number], population.length[number], population.toll[number])


def put(population: Population, number: int, trip: Trip) -> None:
    population.order.reshape(-1, population.size)[number] = trip.order
    population.anchor[number], population.length[number], population.toll[number] = trip[1:]
    enrol(population, number)
    count_arcs(population, number, 1)


@kernel
def packed(population: Population, after: int, before: int) -> int:
    if population.directed:
        return after | before << 32
    return min(after, before) | max(after, before) << 32


@kernel
def linked(links: int, side: int) -> int:
    return links >> 32 if side else links & 0xFFFFFFFF


@kernel
def bucket(population: Population, tail: int, head: int) -> int:
    return high_product(packed(population, tail, head) * 0x2545F4914F6CDD1D, len(population.tally))


@entry
def enrol(population: Population, trip: int) -> None:
    """Fill in the rest from the trip's `order`."""
    size, base = population.size, trip * population.size
    for at in range(size):
        city, after = population.order[base + at], population.order[base + (at + 1 if at + 1 < size else 0)]
        before = population.order[base + (at if at else size) - 1]
        population.place[base + city], population.links[base + city] = at, packed(population, after, before)


@entry
def count_arcs(population: Population, trip: int, times: int) -> None:
    size, base = population.size, trip * population.size
    for at in range(size):
        before = population.order[base + (at if at else size) - 1]
        population.tally[bucket(population, before, population.order[base + at])] += times
