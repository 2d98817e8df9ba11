"""A population of schedules. Each child is a cross of two, improved by a method that suits the resources.

A child may only replace a member that is close to it, if there is one. What counts as close shrinks to
nothing over the run, so the members converge just as the time is up.
"""

import math

from lsm.backends.engine.idioms import larger
from lsm.backends.engine.legs import Leg, progress
from lsm.backends.schedules.ledger import Ledger, goes_on, write_keys
from lsm.backends.schedules.shop import Shop, is_allowed
from lsm.compiler.native import Integers, Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.state import State, below, uniform


class Population(Struct):
    """Member `size` is the child."""

    size: int
    members: int
    start: Reals  # by member and point
    choice: Integers  # by member and choice
    h: Reals
    cost: Reals
    is_pending: int  # whether the child is there already, and is to be improved next
    priority: Reals  # by point, for making first members
    noise: float
    spread: float  # the mean distance between the first members
    closeness: float  # the share of that below which members are close, at first
    mutations: float  # for each child
    horizon: Leg
    # Entries. `improve` takes `(method, population, ledger, leg)`, and holds the best that it finds.
    improve: int
    method: int
    dispatch: int


@kernel
def merit(ledger: Ledger, h: float, cost: float) -> float:
    return float(
        cost + h * ledger.worth[min(1, len(ledger.worth) - 1)] * (2 if ledger.best_total[0] == 0 else 1e4)
    )


@kernel
def merit_of(population: Population, ledger: Ledger, member: int) -> float:
    return merit(ledger, population.h[member], population.cost[member])


@kernel
def hold_if_better(population: Population, ledger: Ledger) -> bool:
    """Make the schedule that was last assessed the child, if it is better."""
    shop, child, cost = ledger.shop, population.size, ledger.total[1] if len(ledger.total) > 1 else 0.0
    if merit(ledger, ledger.total[0], cost) >= merit_of(population, ledger, child):
        return False
    population.h[child], population.cost[child] = ledger.total[0], cost
    write_keys(shop, population.start, child * len(shop.points))
    for index in range(len(shop.choices)):
        population.choice[child * len(shop.choices) + index] = shop.value[shop.choices[index]]
    return True


@kernel
def distance(population: Population, shop: Shop, one: int, other: int) -> float:
    count, choices, total = len(shop.points), len(shop.choices), 0
    for point in range(count):
        apart = abs(population.start[one * count + point] - population.start[other * count + point])
        total += int(apart * (16 / shop.unit))
    for index in range(choices):
        total += 16 * (population.choice[one * choices + index] != population.choice[other * choices + index])
    return float(total)


@kernel
def admit_child(population: Population, ledger: Ledger) -> None:
    shop, child, worst = ledger.shop, population.size, 0
    if population.members < child:
        worst = population.members
        population.members += 1
        for member in range(min(worst, 4)):
            apart = distance(population, shop, child, member)
            population.spread += apart / min(worst, 4) / child
    else:
        own = merit_of(population, ledger, child)
        for member in range(1, child):
            if merit_of(population, ledger, member) > merit_of(population, ledger, worst):
                worst = member
        if own > merit_of(population, ledger, worst):
            return
        left = larger(1 - progress(population.horizon, ledger.search), 0.0)
        near = population.closeness * population.spread * left + 0.5
        nearest = near
        for member in range(child):
            apart = distance(population, shop, child, member)
            if apart < near and merit_of(population, ledger, member) < own:
                ledger.search.work += member * len(shop.points) // 2
                return
            worst, nearest = member if apart < nearest else worst, min(apart, nearest)
        ledger.search.work += child * len(shop.points) // 2
    population.h[worst], population.cost[worst] = population.h[child], population.cost[child]
    count, choices = len(shop.points), len(shop.choices)
    for point in range(count):
        population.start[worst * count + point] = population.start[child * count + point]
    for index in range(choices):
        population.choice[worst * choices + index] = population.choice[child * choices + index]


@kernel
def mutate_choice(shop: Shop, state: State, variable: int) -> None:
    entry = shop.domains[variable]
    for _ in range(8 if entry.is_free else 0):
        value = entry.low + below(state, entry.high - entry.low + 1)
        if is_allowed(shop, variable, value):
            shop.value[variable] = value
            return


@kernel
def cross(population: Population, shop: Shop, state: State, one: int, other: int) -> None:
    """On machines the child lies between its parents. In a list it has a window of time from the second."""
    count, choices = len(shop.points), len(shop.choices)
    share = 0.0 if one == other else 0.3 + 0.4 * uniform(state)
    opens = population.start[one * count + below(state, count)]
    closes = population.start[one * count + below(state, count)]
    opens, closes = min(opens, closes), max(opens, closes)
    for index in range(choices):
        is_free = shop.domains[shop.choices[index]].is_free
        parent = other if is_free and not shop.is_listed and uniform(state) < share else one
        shop.value[shop.choices[index]] = population.choice[parent * choices + index]
    for point in range(count):
        own, given = population.start[one * count + point], population.start[other * count + point]
        if not shop.is_listed:
            shop.key[point] = own + share * (given - own)
        elif opens <= own <= closes:
            shop.key[point] = opens + (closes - opens + shop.unit) * _squashed((given - opens) / shop.unit)
        else:
            shop.key[point] = own + shop.unit * (own > closes)
    for index in range(choices if shop.is_listed else 0):
        variable = shop.choices[index]
        if shop.seats_by[variable] < shop.seats_by[variable + 1] and shop.domains[variable].is_free:
            own = population.start[one * count + shop.seats[shop.seat[shop.seats_by[variable]]].point]
            if opens <= own <= closes:
                shop.value[variable] = population.choice[other * choices + index]


@kernel
def _squashed(amount: float) -> float:
    """Rising, and between 0 and 1."""
    return 0.5 + 0.5 * amount / (1 + abs(amount))


@kernel
def follow_leaders(shop: Shop) -> None:
    for point in range(len(shop.points)):
        shop.key[point] = shop.key[shop.leader[point]] + 1e-9 * shop.leader[point]


@kernel
def conceive(population: Population, shop: Shop, state: State) -> None:
    count = len(shop.points)
    if population.members < population.size and not population.is_pending:
        noise = population.noise * uniform(state)
        for point in range(count):
            shop.key[point] = population.priority[point] + noise * uniform(state)
        follow_leaders(shop)
        for index in range(len(shop.choices) if shop.is_listed else 0):
            mutate_choice(shop, state, shop.choices[index])
        if shop.is_listed:
            call(shop.arrange, shop)
        else:
            state.work += call(population.dispatch, shop)
        return
    one = other = population.size
    if not population.is_pending:
        one = below(state, population.size)
        other = (one + 1 + below(state, population.size - 1)) % population.size
    cross(population, shop, state, one, other)
    for _ in range(0 if population.is_pending else int(2 * population.mutations * uniform(state) + 0.5)):
        shop.key[shop.leader[below(state, count)]] += population.noise * (uniform(state) - 0.5)
        if len(shop.choices) and below(state, 2):
            mutate_choice(shop, state, shop.choices[below(state, len(shop.choices))])
    follow_leaders(shop)
    call(shop.arrange, shop)
    state.work += 30 * count


@entry
def evolve(population: Population, ledger: Ledger, leg: Leg) -> None:
    while goes_on(ledger, leg):
        conceive(population, ledger.shop, ledger.search)
        population.h[population.size] = population.cost[population.size] = math.inf
        call(population.improve, population.method, population, ledger, leg)
        population.is_pending = not (ledger.shop.is_listed or goes_on(ledger, leg))
        if not population.is_pending:
            admit_child(population, ledger)
