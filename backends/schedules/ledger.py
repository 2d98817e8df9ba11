"""What a schedule costs, with the part that the side search prices, and how the best one is reported."""

import math

import numpy as np

from lsm.backends.engine.idioms import larger
from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.reports import Reporter, is_due, report_natively
from lsm.backends.engine.search import Search, beats, change, force
from lsm.backends.schedules.lanes import FORWARD
from lsm.backends.schedules.lists import Lists, deal_out
from lsm.backends.schedules.shop import NEVER, Shop, earliest
from lsm.compiler.native import Integers, Reals, Records, Struct, call, entry, kernel
from lsm.compiler.schedules.charges import HINGE, LINEAR

_TOLERANCE, _VAST = 1e-9, 1e13


class Flag(Struct):
    """See `precedences.Flags`."""

    variable: int
    value: int
    source: int
    target: int
    lag: float


class Ledger(Struct):
    shop: Shop
    search: Search  # of the whole model
    flags: Records[Flag]
    lists: Lists
    # By level. H is in typical lengths.
    own: Reals  # what charges and deadlines cost
    total: Reals
    worth: Reals  # what it typically costs if everything is one typical length later
    best_total: Reals
    best: Integers  # by variable
    best_key: Reals
    best_floor: Reals
    is_unreported: int
    reporter: Reporter
    # Entries.
    assess: int
    report: int
    show_lists: int  # or 0 if the side has no use for them


@kernel
def excess(amount: float) -> float:
    return amount if amount > _TOLERANCE else 0.0


@kernel
def charged(shop: Shop, number: int, time: float) -> float:
    charge = shop.charges[number]
    amount = charge.slope * time + shop.amount[shop.first_shift + number]
    if charge.shape == LINEAR:
        return float(charge.weight * amount if amount > NEVER else 0.0)
    return float(charge.weight * (excess(amount) if charge.shape == HINGE else amount > _TOLERANCE))


@kernel
def unruly(shop: Shop) -> float:
    """How far the tasks that found no room and the arcs that lead backward are from being right."""
    total = shop.clash
    for arc in range(shop.back[0], shop.back[len(shop.points)]):
        total += excess(shop.time[shop.source[arc]] + shop.amount[arc] - shop.time[shop.target[arc]])
    return total


@kernel
def value_at(shop: Shop, variable: int, point: int) -> int:
    entry = shop.domains[variable]
    return max(entry.low, min(entry.high, int(np.floor(shop.time[point] / shop.points[point].stride + 0.5))))


@kernel
def show_time(shop: Shop, point: int) -> None:
    for at in range(shop.variables_by[point], shop.variables_by[point + 1]):
        change(shop.side, shop.variable[at], value_at(shop, shop.variable[at], point))


@kernel
def show_choice(shop: Shop, variable: int) -> None:
    if shop.domains[variable].is_shown and shop.side.trial[variable] == shop.side.value[variable]:
        change(shop.side, variable, shop.value[variable])


@kernel
def write_keys(shop: Shop, keys: Reals, origin: int) -> None:
    """Keys from which `arrange` makes this schedule again: the starts, but rising along all machines."""
    for place in range(len(shop.points)):
        number = shop.order[place]
        key = shop.time[number] + shop.points[number].offset
        for arc in range(shop.into[number], shop.into[number + 1] if shop.has_free_orders else 0):
            if shop.source[arc] < len(shop.points):
                key = larger(key, keys[origin + shop.source[arc]] + 1e-4 * shop.unit)
        keys[origin + number] = key


@kernel
def retime(shop: Shop, point: int) -> None:
    shop.time[point] = earliest(shop, point)
    if shop.is_awkward[point]:
        call(shop.admit, shop, point)


@kernel
def time_all(shop: Shop) -> int:
    """Returns the work."""
    if shop.is_listed:
        return call(shop.place_all, shop, FORWARD)
    for place in range(1, len(shop.points)):
        retime(shop, shop.order[place])
    return 4 * len(shop.points)


@kernel
def write_values(ledger: Ledger, values: Integers) -> None:
    shop = ledger.shop
    for variable in range(len(values)):
        point = shop.point_of[variable]
        values[variable] = shop.value[variable] if point < 0 else value_at(shop, variable, point)
    for number in range(len(ledger.flags)):
        flag = ledger.flags[number]
        holds = shop.time[flag.source] + flag.lag <= shop.time[flag.target] + _TOLERANCE
        values[flag.variable] = flag.value if holds else 1 - flag.value
    if len(ledger.lists.first):
        deal_out(ledger.lists, shop, values)


@entry
def assess(ledger: Ledger) -> int:
    """Work out the cost of the present times afresh. Returns whether they are the best so far."""
    shop, search = ledger.shop, ledger.search
    side, began = shop.side, shop.side.work
    for level in range(len(ledger.own)):
        ledger.own[level] = 0.0
    for number in range(len(shop.points)):
        point, time = shop.points[number], shop.time[number]
        ledger.own[0] += excess(time - point.high)
        for at in range(point.first_charge, point.stop_charge):
            shop.charges[at].paid = charged(shop, at, time)
            ledger.own[shop.charges[at].level] += shop.charges[at].paid
        if point.is_watched:
            show_time(shop, number)
    for index in range(len(shop.choices)):
        show_choice(shop, shop.choices[index])
    if ledger.show_lists:
        call(ledger.show_lists, ledger.lists, shop, 1)
    if side.move.count:
        force(side)
    if side.harm > _VAST:  # the running total of H has lost its last digits
        call(side.reset, side)
        side.harm = 0.0
    for level in range(1, len(ledger.own)):
        ledger.total[level] = ledger.own[level] + side.cost[level]
    ledger.total[0] = (ledger.own[0] + unruly(shop)) / shop.unit + (
        larger(side.weighted, _TOLERANCE) if side.violated else 0.0
    )
    search.work += 3 * len(shop.points) + len(shop.choices) + side.work - began
    if not beats(search, ledger.total, ledger.best_total):
        return 0
    for level in range(len(ledger.total)):
        ledger.best_total[level] = ledger.total[level]
    write_values(ledger, ledger.best)
    write_keys(shop, ledger.best_key, 0)
    for number in range(len(shop.points)):
        ledger.best_floor[number] = shop.floor[number]
    ledger.is_unreported = 1
    search.work += 3 * len(ledger.best)
    return 1


@entry
def appraise(ledger: Ledger) -> int:
    """`assess`, for a schedule that has only been arranged."""
    ledger.search.work += time_all(ledger.shop)
    return call(ledger.assess, ledger)


@entry
def report(ledger: Ledger) -> None:
    """Have the whole model judge the best schedule."""
    report_natively(ledger.reporter, ledger.best)
    ledger.is_unreported = 0


@kernel
def goes_on(ledger: Ledger, leg: Leg) -> bool:
    if ledger.is_unreported and is_due(ledger.reporter):
        call(ledger.report, ledger)
    return progress(leg, ledger.search) < 1


@kernel
def deadline(shop: Shop, number: int) -> float:
    point = shop.points[number]
    tail = -point.high if number else -math.inf
    for at in range(point.first_charge, point.stop_charge if number else 0):
        if shop.charges[at].level == 0:
            tail = larger(tail, shop.amount[shop.first_shift + at])
    return -tail
