"""A first trip: take the cheapest candidate arcs that fit, then join the paths, each to the nearest next."""

import math

from lsm.backends.tours.chains import Chains
from lsm.compiler.native import Indices, Struct, entry, kernel
from lsm.compiler.proximity.state import below, uniform
from lsm.compiler.tours.costs import cost

_WINDOW = 1000  # loose ends that are looked at, each way in the cities' numbering


class Greedy(Struct):
    chains: Chains
    link: Indices  # by city and side, or -1. If costs are symmetric, the sides mean nothing.
    far_end: Indices  # for an end of a path
    loose: Indices  # by city and direction: a circular list of the ends


def new_greedy(chains: Chains) -> Greedy:
    size = chains.costs.size
    return Greedy(chains=chains, link=2 * size, far_end=size, loose=2 * size)


@kernel
def free_side(greedy: Greedy, city: int, side: int) -> int:
    """Where in `link` the city can take an arc, or -1."""
    if greedy.link[2 * city + side] < 0:
        return 2 * city + side
    other = 2 * city + 1 - side
    return other if greedy.link[other] < 0 and not greedy.chains.costs.directed else -1


@kernel
def join(greedy: Greedy, tail: int, head: int) -> None:
    out, into = free_side(greedy, tail, 0), free_side(greedy, head, 1)
    if min(out, into) >= 0 and greedy.far_end[tail] != head:
        greedy.link[out], greedy.link[into] = head, tail
        one, other = greedy.far_end[tail], greedy.far_end[head]
        greedy.far_end[one], greedy.far_end[other] = other, one


@kernel
def drop(greedy: Greedy, city: int) -> None:
    after, before = greedy.loose[2 * city], greedy.loose[2 * city + 1]
    greedy.loose[2 * after + 1], greedy.loose[2 * before] = before, after


@kernel
def nearest_end(greedy: Greedy, city: int, ends: int) -> int:
    """Among so many other ends."""
    best, least = -1, math.inf
    for way in range(2):
        other = city
        for _ in range(min((ends + way) // 2, _WINDOW)):
            other = greedy.loose[2 * other + way]
            price = cost(greedy.chains.costs, city, other)
            if price < least and free_side(greedy, other, 1) >= 0:
                best, least = other, price
    greedy.chains.search.work += 5 * min(ends, 2 * _WINDOW)
    return best if best >= 0 else int(greedy.far_end[greedy.loose[2 * city]])


@entry
def build(greedy: Greedy, noise: float) -> None:
    """Fill `ring.order`. Each arc is put off with the probability `noise`."""
    chains, link, size = greedy.chains, greedy.link, greedy.chains.costs.size
    for city in range(size):
        link[2 * city], link[2 * city + 1], greedy.far_end[city] = -1, -1, city
    if size > chains.costs.cities:
        join(greedy, size - 1, size - 2)
    for sweep in range(2):
        for at in range(len(chains.near.tail)):
            if sweep or uniform(chains.search) >= noise:
                join(greedy, chains.near.tail[at], chains.near.head[at])
    chains.search.work += 12 * len(chains.near.tail)
    ends, last = 0, -1
    for index in range(2 * size):  # twice round closes the list
        city = index - size if index >= size else index
        if min(link[2 * city], link[2 * city + 1]) < 0:
            if last >= 0:
                greedy.loose[2 * last], greedy.loose[2 * city + 1] = city, last
            ends, last = ends + (index < size), city
    for _ in range(below(chains.search, ends)):
        last = greedy.loose[2 * last]
    city, filled = last if free_side(greedy, last, 1) >= 0 else greedy.far_end[last], 0
    while filled < size:
        end, before = greedy.far_end[city], -1
        if end != city:
            drop(greedy, city)
        ends -= 1 + (end != city)
        while city >= 0:
            chains.ring.order[filled], filled = city, filled + 1
            city, before = link[2 * city] + link[2 * city + 1] - before, city
        city = nearest_end(greedy, end, ends) if ends else -1
        drop(greedy, end)
