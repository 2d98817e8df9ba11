"""The arcs in which two trips differ fall into cycles, whose arcs come from one and the other in turn."""

from lsm.backends.engine.search import Search
from lsm.backends.tours.population import Population, linked
from lsm.compiler.native import Indices, Integers, Reals, Struct, entry, kernel
from lsm.compiler.proximity.state import below, random_bits
from lsm.compiler.tours.costs import Costs, cost


class Cycles(Struct):
    """In a cycle, the first trip's arcs lead from the cities at even places to the next."""

    costs: Costs
    population: Population
    search: Search
    most: int
    count: int
    start: Indices
    city: Indices
    change: Reals  # by cycle: the second trip's arcs less the first's
    through: Integers  # by place in the first trip: `numbered` plus a cycle through its city, or less
    numbered: int
    differences: int  # how many cities have other neighbours in the two trips

    differing: Indices
    unused: Indices  # by city, trip and side: the other end of an arc that no walk has taken, or -1
    walk: Indices
    seen: Indices  # by city and parity: its index in the walk, or -1
    visited: Integers  # by city: `stamp`, if the two vectors before are up to date for it
    stamp: int


def new_cycles(costs: Costs, population: Population, search: Search) -> Cycles:
    size = population.size
    return Cycles(
        costs=costs,
        change=size,
        through=size,
        population=population,
        search=search,
        start=size + 2,
        city=2 * size,
        differing=size + 1,
        unused=4 * size,
        walk=2 * size + 2,
        seen=2 * size,
        visited=size,
    )


@kernel
def visit(cycles: Cycles, one: int, other: int, city: int) -> None:
    """With directed costs, a walk takes the first trip's arcs forwards and the second's backwards."""
    if cycles.visited[city] != cycles.stamp:
        cycles.visited[city], links = cycles.stamp, cycles.population.links
        for trip in range(2):
            own, theirs = links[(other if trip else one) + city], links[(one if trip else other) + city]
            cycles.seen[2 * city + trip] = -1
            for side in range(2):
                end = linked(own, side)
                barred = side != trip if cycles.population.directed else end == linked(theirs, 1 - side)
                cycles.unused[4 * city + 2 * trip + side] = (
                    -1 if barred | (end == linked(theirs, side)) else end
                )


@kernel
def take(cycles: Cycles, one: int, other: int, city: int, trip: int) -> int:
    """Follow an unused arc of one of the trips. Returns where it leads, or -1."""
    at = 4 * city + 2 * trip + (random_bits(cycles.search) & 1)
    at ^= cycles.unused[at] < 0
    end, cycles.unused[at] = cycles.unused[at], -1
    if end >= 0:
        visit(cycles, one, other, end)
        if not cycles.population.directed:
            cycles.unused[4 * end + 2 * trip + (cycles.unused[4 * end + 2 * trip] != city)] = -1
    return int(end)


@entry
def find_cycles(cycles: Cycles, first: int, second: int) -> None:
    """Up to `most` cycles, by random walks that leave a cycle behind whenever they meet themselves."""
    population, walk, search = cycles.population, cycles.walk, cycles.search
    one, other, left = first * population.size, second * population.size, 0
    for city in range(population.size):
        cycles.differing[left] = city
        left += population.links[one + city] != population.links[other + city]
    cycles.numbered += cycles.count + 1
    cycles.differences, cycles.count = left, 0
    cycles.stamp += 1
    search.work += population.size // 2 + 100
    while left and cycles.count < cycles.most:
        pick, top = below(search, left), 0
        city = walk[0] = cycles.differing[pick]
        visit(cycles, one, other, city)
        cycles.seen[2 * city] = 0
        while cycles.count < cycles.most:
            city = take(cycles, one, other, walk[top], top & 1)
            search.work += 15
            if city < 0:  # which happens only at the start
                left -= 1
                cycles.differing[pick] = cycles.differing[left]
                break
            top += 1
            since = cycles.seen[2 * city + (top & 1)]
            if since < 0:
                walk[top], cycles.seen[2 * city + (top & 1)] = city, top
                continue
            walk[top], at, change = city, cycles.start[cycles.count], 0.0
            for index in range(since, top):
                cycles.city[at + index - since] = walk[index + (since & 1)]
                cycles.seen[2 * walk[index] + (index & 1)] = -1
                cycles.through[population.place[one + walk[index]]] = cycles.numbered + cycles.count
                arc = cost(cycles.costs, walk[index + (index & 1)], walk[index + 1 - (index & 1)])
                change += arc if index & 1 else -arc
            cycles.change[cycles.count] = change
            cycles.count += 1
            cycles.start[cycles.count] = at + top - since
            top = cycles.seen[2 * city + (top & 1)] = since
            if not top:
                break
        cycles.seen[2 * walk[0]] = -1
