"""Edge assembly (Nagata and Kobayashi): a child is its parent with the arcs of some cycles exchanged.

That leaves subtours, of which the smallest is joined to another by the cheapest exchange of two arcs, until
one is left. Subtours are known by the stretches of the parent that they consist of, so the cost of a child
does not grow with the trip.
"""

from lsm.backends.tours.offspring import Offspring, cut_place, record, replay
from lsm.backends.tours.population import linked
from lsm.compiler.native import entry, kernel
from lsm.compiler.proximity.state import below
from lsm.compiler.proximity.subgraphs import find
from lsm.compiler.tours.costs import cost

_REACH = 60  # from each end of a stretch: the cities at which a subtour may be joined


@kernel
def stretch_of(child: Offspring, city: int) -> int:
    """Stretch s ends at `cut[s]`, so the first one wraps around."""
    place, low, count = child.population.place[child.base + city], 0, child.stretches
    while count > 1:
        half = count >> 1
        low, count = low + half if child.cut[low + half - 1] < place else low, count - half
    return 0 if child.cut[low] < place else low


@kernel
def extent(child: Offspring, stretch: int) -> int:
    before = child.cut[stretch - 1] if stretch else child.cut[child.stretches - 1] - child.population.size
    return int(child.cut[stretch] - before)


@kernel
def unite(child: Offspring, one: int, other: int) -> int:
    """Put the subtours of two cities together. Returns whether they were two."""
    one, other = find(child.label, stretch_of(child, one)), find(child.label, stretch_of(child, other))
    if one != other:
        child.weight[other] += child.weight[one]
        child.label[one], child.weight[one] = other, 0
    return int(one != other)


@kernel
def find_subtours(child: Offspring) -> int:
    """Returns how many there are."""
    count = child.stretches = child.logged // 4
    for index in range(count):
        place, at = cut_place(child, child.log[4 * index], child.log[4 * index + 1]), index
        if count > 32:
            child.is_cut[place] = 1
            continue
        while at and child.cut[at - 1] > place:
            child.cut[at], at = child.cut[at - 1], at - 1
        child.cut[at] = place
    at = 0
    for place in range(child.population.size if count > 32 else 0):
        if child.is_cut[place]:
            child.cut[at], child.is_cut[place], at = place, 0, at + 1
    for stretch in range(count):
        child.label[stretch], child.weight[stretch] = stretch, extent(child, stretch)
    for index in range(child.stretches):
        count -= unite(child, child.log[4 * index + 2], child.log[4 * index + 3])
    return count


@kernel
def offer_join(child: Offspring, city: int, other: int, arc: float, least: float) -> float:
    """Log the best join by an arc from the city to the other, if it costs less than `least`."""
    costs, links, directed = child.costs, child.population.links, child.costs.directed
    for side in range(2 - directed):
        left = linked(links[child.base + city], side)
        opened = arc - cost(costs, city, left)
        if opened > max(least, 0) / 2:
            continue
        for other_side in range(directed, 2):
            right = linked(links[child.base + other], other_side)
            price = opened + cost(costs, right, left) - cost(costs, right, other)
            if price < least:
                least, at = price, child.logged
                record(child, city, left, city, other)
                record(child, right, other, right, left)
                child.logged = at
    return least


@kernel
def smallest_subtour(child: Offspring) -> int:
    smallest = find(child.label, 0)
    for stretch in range(child.stretches):
        smallest = stretch if 0 < child.weight[stretch] < child.weight[smallest] else smallest
    return smallest


@kernel
def join_smallest(child: Offspring) -> bool:
    near, order, size = child.near, child.population.order, child.population.size
    smallest = smallest_subtour(child)
    least = most = child.bound - child.change
    work = 3 * child.stretches
    for stretch in range(child.stretches):
        if find(child.label, stretch) != smallest:
            continue
        length, last = extent(child, stretch), child.cut[stretch]
        for index in range(min(length, 2 * _REACH)):
            place = last - (index if index < _REACH else index + max(length - 2 * _REACH, 0))
            city = order[child.base + (place + size if place < 0 else place)]
            for at in range(near.start[2 * city], near.start[2 * city + 1]):
                other = near.other[at]
                behind = last - child.population.place[child.base + other]
                work += 2
                if (behind + size if behind < 0 else behind) >= length:
                    work += 6
                    if find(child.label, stretch_of(child, other)) != smallest:
                        least = offer_join(child, city, other, near.cost[at], least)
                        work += 25
    child.cycles.search.work += work
    if least == most:
        return False
    child.logged += 8
    replay(child, child.logged - 8, 0)
    unite(child, child.log[child.logged - 6], child.log[child.logged - 5])
    child.change += least
    return True


@kernel
def add_cycle(child: Offspring, cycle: int) -> None:
    cycles, city, first = child.cycles, child.cycles.city, child.logged
    start, end = cycles.start[cycle], cycles.start[cycle + 1]
    for pair in range((end - start) // 2):
        at = start + 2 * pair
        record(child, city[at], city[at + 1], city[at + 2 if at + 2 < end else start], city[at + 1])
    child.change += cycles.change[cycle]
    child.taken[cycle] = child.stamp
    replay(child, first, 0)
    cycles.search.work += 50 + 20 * child.logged


@kernel
def crosses(child: Offspring, cycle: int, subtour: int) -> bool:
    cycles = child.cycles
    for at in range(cycles.start[cycle], cycles.start[cycle + 1]):
        cycles.search.work += 8
        if find(child.label, stretch_of(child, cycles.city[at])) != subtour:
            return True
    return False


@kernel
def crossing_cycle(child: Offspring) -> int:
    """A random cycle that leads out of the smallest subtour, or -1."""
    cycles, smallest, size = child.cycles, smallest_subtour(child), child.population.size
    skip = below(cycles.search, child.weight[smallest])  # so many of its cities come last
    child.look += 1
    for turn in range(2 * child.stretches):
        stretch = turn % child.stretches
        length = extent(child, stretch) if find(child.label, stretch) == smallest else 0
        for behind in range(max(skip, 0), length):
            place = child.cut[stretch] - behind
            cycle = cycles.through[place + size if place < 0 else place] - cycles.numbered
            cycles.search.work += 1
            if cycle >= 0 and child.taken[cycle] != child.stamp and child.looked[cycle] != child.look:
                child.looked[cycle] = child.look
                if crosses(child, cycle, smallest):
                    return int(cycle)
        skip -= length
    return -1


@entry
def conceive(child: Offspring, cycle: int, more: int) -> int:
    """Make the child of a cycle, and of up to so many more that might join its subtours.

    Returns whether it is one trip.
    """
    child.logged, child.change, child.stamp, subtours = 0, 0.0, child.stamp + 1, 1
    while cycle >= 0:
        add_cycle(child, cycle)
        subtours, more = find_subtours(child), more - 1
        cycle = crossing_cycle(child) if more >= 0 and subtours > 1 else -1
    for _ in range(subtours - 1):
        if child.change >= child.bound or not join_smallest(child):
            return 0
    return 1
