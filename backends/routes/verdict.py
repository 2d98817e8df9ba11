"""Ends a trial: asks the side search about it, keeps it or not, and remembers the best routes."""

import math

from lsm.backends.engine.definer import Definer, put
from lsm.backends.engine.search import Search, accept, discard, price
from lsm.backends.routes.fleet import NOBODY, Fleet
from lsm.backends.routes.trials import end_trial, energy_change, restore
from lsm.compiler.native import Indices, Integers, Reals, Struct, call, entry, kernel
from lsm.compiler.routes.gauges import HARD, SOFT


class Judge(Struct):
    fleet: Fleet
    deal: Indices  # by list
    recount: int
    settle: int
    price_side: int
    has_side: int
    side: Search
    definer: Definer
    side_change: float
    side_has_costs: int

    cost: float
    harm: float
    broken: int  # lists with any harm
    peak_column: int  # or 0
    peak_price: float

    best_cost: float
    best_harm: float
    best_owner: Indices
    best_rank: Indices
    best_start: Reals
    others: Indices  # the variables that the side search moves by itself
    best_others: Integers
    is_news: int  # whether the best has yet to be reported


@kernel
def side_slack(judge: Judge) -> float:
    """The most that the side search could gain."""
    side = judge.side
    return 0.0 if not judge.has_side else math.inf if judge.side_has_costs else side.scale[0] * side.weighted


@kernel
def start_at(fleet: Fleet, chain: int, member: int) -> float:
    """A member that is in no list starts when its window opens."""
    at = chain * len(fleet.owner) + member
    return fleet.windows[at].open if fleet.owner[member] == NOBODY else fleet.timings[at].early


@kernel
def tell_starts(judge: Judge, member: int) -> None:
    fleet = judge.fleet
    for chain in range(fleet.chains):
        window = fleet.windows[chain * len(fleet.owner) + member]
        if window.variable >= 0:
            start = start_at(fleet, chain, member) - window.origin
            put(judge.side, window.variable, int(window.direction * start))


@kernel
def tell_side(judge: Judge, place: int) -> None:
    """Add a list's facts and starts to the side search's move."""
    fleet, definer, route = judge.fleet, judge.definer, judge.fleet.routes[place]
    deal = definer.deals[judge.deal[place]]
    for rank in range(route.length):
        member = fleet.stop[route.base + rank]
        definer.line[rank] = member - deal.first_member
        tell_starts(judge, member)
    definer.length = route.length
    call(definer.describe, definer, judge.side, judge.deal[place], place - deal.first_list)


@kernel
def tell_dropped(judge: Judge, place: int) -> None:
    fleet, definer, route = judge.fleet, judge.definer, judge.fleet.routes[place]
    deal, definer.length = definer.deals[judge.deal[place]], 0
    for rank in range(route.former if deal.leading == deal.lists else 0):
        member = fleet.saved_stop[route.saved + rank]
        if fleet.owner[member] == NOBODY:
            tell_starts(judge, member)
            definer.line[definer.length] = member - deal.first_member
            definer.length += 1
    if definer.length:
        call(definer.describe, definer, judge.side, judge.deal[place], deal.lists)


@entry
def price_side(judge: Judge, search: Search, bound: float) -> None:
    """Put the touched lists on trial on the side, and price them into `side_change`."""
    began = judge.side.work
    for index in range(judge.fleet.touches):
        tell_side(judge, judge.fleet.touched[index])
        tell_dropped(judge, judge.fleet.touched[index])
    judge.side_change = price(judge.side, bound)
    search.work += judge.side.work - began


@kernel
def account(judge: Judge, place: int) -> None:
    fleet, route, first = judge.fleet, judge.fleet.routes[place], place * judge.fleet.width
    cost, harm = fleet.amount[first] + route.lateness, route.warp
    for at in range(first + 1, first + fleet.width):
        gauge, amount = fleet.gauges[at], fleet.amount[at]
        cost -= gauge.share * amount
        if amount > 0:
            cost += (gauge.slope * amount + gauge.step) * (gauge.rule == SOFT)
            harm += amount * (gauge.rule == HARD)
    judge.cost, judge.harm = judge.cost + cost - route.cost, judge.harm + harm - route.harm
    judge.broken += int(harm > 0) - int(route.harm > 0)
    route.cost, route.harm = cost, harm


@kernel
def highest_peak(judge: Judge) -> float:
    fleet, peak = judge.fleet, -math.inf if judge.peak_column else 0.0
    for place in range(len(fleet.routes) if judge.peak_column else 0):
        peak = max(peak, fleet.amount[place * fleet.width + judge.peak_column])
    return peak


@kernel
def keep_if_best(judge: Judge, search: Search) -> None:
    fleet, side, harm = judge.fleet, judge.side, judge.harm if judge.broken else 0.0
    harm += side.cost[0] - side.constants[0] if side.violated else 0.0
    if harm > judge.best_harm:
        return
    cost = judge.cost + judge.peak_price * highest_peak(judge)
    for level in range(1, len(side.cost)):
        cost += side.scale[level] * side.cost[level]
    if harm < judge.best_harm or cost < judge.best_cost - 1e-13 * abs(cost):
        judge.best_harm, judge.best_cost, judge.is_news = harm, cost, 1
        for member in range(len(fleet.owner)):
            judge.best_owner[member], judge.best_rank[member] = fleet.owner[member], fleet.rank[member]
            for chain in range(fleet.chains):
                judge.best_start[chain * len(fleet.owner) + member] = start_at(fleet, chain, member)
        for index in range(len(judge.others)):
            judge.best_others[index] = side.value[judge.others[index]]
        search.work += len(fleet.owner) // 2


@entry
def settle(judge: Judge, search: Search, bound: float) -> int:
    """Keep the trial if it raises the energy by no more than the bound. Returns whether it did."""
    fleet, is_kept = judge.fleet, False
    bound -= energy_change(fleet)
    if bound + side_slack(judge) >= 0:
        judge.side_change = 0.0
        if judge.has_side:
            call(judge.price_side, judge, search, bound)
        is_kept = judge.side_change <= bound
        if is_kept and judge.has_side:
            accept(judge.side)
        discard(judge.side)
    search.work += 20 + 3 * fleet.saved
    if not is_kept:
        restore(fleet)
        return 0
    for index in range(fleet.touches):
        fleet.routes[fleet.touched[index]].is_summed = 0
        account(judge, fleet.touched[index])
    end_trial(fleet)
    keep_if_best(judge, search)
    return 1


@entry
def review(judge: Judge, search: Search, is_whole: int) -> None:
    """Work everything out afresh from the lists' members, which also clears rounding."""
    fleet, judge.cost, judge.harm, judge.broken = judge.fleet, 0.0, 0.0, 0
    for place in range(len(fleet.routes)):
        call(judge.recount, fleet, place)
        fleet.routes[place].cost = fleet.routes[place].harm = 0.0
        account(judge, place)
    search.work += 10 * fleet.width * len(fleet.owner)
    if is_whole:
        keep_if_best(judge, search)
