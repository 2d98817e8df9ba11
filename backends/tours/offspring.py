"""A child on trial. It is made in its parent's links, and logged so that it can be taken back."""

from lsm.backends.tours.cycles import Cycles
from lsm.backends.tours.population import Population, linked, packed
from lsm.compiler.native import Bytes, Indices, Integers, Struct, entry, kernel
from lsm.compiler.tours.candidates import Candidates
from lsm.compiler.tours.costs import Costs


class Offspring(Struct):
    costs: Costs
    near: Candidates
    population: Population
    cycles: Cycles
    base: int  # of the parent
    # Pairs of cities: at even pairs an arc that the child loses, at odd ones an arc that it gains.
    log: Indices
    logged: int
    change: float  # in length
    bound: float  # a child is given up if it is sure to be longer by more
    taken: Integers  # by cycle: `stamp`, if the child has it
    stamp: int
    looked: Integers  # by cycle: `look`, if it is known not to cross
    look: int

    stretches: int
    cut: Indices  # rising: the parent's places after which a stretch ends
    label: Indices  # by stretch: its subtour
    weight: Indices  # by subtour: how many cities it has; 0 once it is joined to another
    is_cut: Bytes  # by place
    order: Indices


def new_offspring(costs: Costs, near: Candidates, cycles: Cycles, order: object) -> Offspring:
    size = costs.size
    return Offspring(
        costs=costs,
        near=near,
        population=cycles.population,
        cycles=cycles,
        log=12 * size,
        **dict.fromkeys(("cut", "label", "weight", "is_cut", "taken", "looked"), size),
        order=order,
    )


@kernel
def relink(child: Offspring, city: int, side: int, old: int, new: int) -> None:
    """The side counts only if costs are directed."""
    population = child.population
    links = population.links[child.base + city]
    side = side if population.directed else linked(links, 0) != old
    kept = linked(links, 1 - side)
    population.links[child.base + city] = packed(population, kept if side else new, new if side else kept)


@kernel
def replay(child: Offspring, first: int, undoing: int) -> None:
    """Make the changes that are logged from `first` on, or take them all back."""
    log, spare = child.log, child.population.size
    count = (child.logged - first) // 4
    for index in range(2 * count):  # all arcs go before any comes
        gains = index >= count
        at = first + 4 * (index - count * gains) + 2 * (gains ^ undoing)
        for side in range(2):
            other = log[at + 1 - side]
            relink(child, log[at + side], side, spare if gains else other, other if gains else spare)


@kernel
def record(child: Offspring, tail: int, old: int, new_tail: int, new: int) -> None:
    at = child.logged
    child.log[at], child.log[at + 1], child.log[at + 2], child.log[at + 3] = tail, old, new_tail, new
    child.logged += 4


@kernel
def cut_place(child: Offspring, one: int, other: int) -> int:
    """The place after which an arc of the parent lies."""
    one, other = child.population.place[child.base + one], child.population.place[child.base + other]
    return int(min(one, other) if abs(one - other) == 1 else max(one, other))


@entry
def take_back(child: Offspring) -> None:
    """A join may cut an arc that came before, so the joins are undone one by one."""
    logged = child.logged
    while child.logged:
        first = child.logged - 8 if child.logged > 4 * child.stretches else 0
        replay(child, first, 1)
        child.logged = first
    child.logged = logged


@entry
def spell(child: Offspring) -> None:
    """Write the child's cities to `order`, a stretch of the parent at a time."""
    population, base, size = child.population, child.base, child.population.size
    for index in range(child.logged // 4):
        one, other = child.log[4 * index], child.log[4 * index + 1]
        if abs(population.place[base + one] - population.place[base + other]) == 1:
            child.is_cut[cut_place(child, one, other)] = 1
    child.is_cut[size - 1] = 1
    city, filled = population.order[base], 0
    before = linked(population.links[base + city], 1)
    while filled < size:
        place = population.place[base + city]
        child.order[filled], filled = city, filled + 1
        if not child.is_cut[place]:
            while not child.is_cut[place]:
                place += 1
                child.order[filled], filled = population.order[base + place], filled + 1
        else:
            while place and not child.is_cut[place - 1]:
                place -= 1
                child.order[filled], filled = population.order[base + place], filled + 1
        before, city = child.order[filled - 2] if filled > 1 else before, child.order[filled - 1]
        links = population.links[base + city]
        city = linked(links, 0) + linked(links, 1) - before
    for place in range(size):
        child.is_cut[place] = 0
    child.cycles.search.work += size
