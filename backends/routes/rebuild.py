"""Ruin and recreate: strings of neighbours leave their routes, and each returns where it costs least.

This is slack induction by string removals (Christiaens and Vanden Berghe, 2020).
"""

import math

from lsm.backends.engine.search import Search
from lsm.backends.routes.fleet import (
    NOBODY,
    Fleet,
    Route,
    charge,
    cut,
    detour,
    energy_change,
    insert,
    link,
    member_at,
    restore,
    touch,
)
from lsm.backends.routes.timing import delay, timely_ranks
from lsm.backends.routes.verdict import Judge, side_slack
from lsm.compiler.native import Bytes, Indices, Reals, Records, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below, random_bits, uniform
from lsm.compiler.routes.ties import Tie

SETTLED = NOBODY - 1
REMOVALS = 10  # on average
_REACH = 20  # how many of a member's neighbours lead to places to try
_OPENING = 0.04  # the share of trials that start a new route
_BLINK = 100  # one better place in so many is overlooked
_FEW_LISTS, _SHORT_LIST = 12, 40  # these are gone through whole


class Wrecker(Struct):
    judge: Judge
    near: Indices  # for each member `breadth` others of its deal, the nearest first
    breadth: int
    deal: Indices  # by member
    first_list: Indices  # by deal
    vacant: Indices  # by deal: a list that was last seen empty
    required: Bytes
    keys: Reals  # several ways to order the members
    tie_start: Indices
    ties: Records[Tie]
    tie_price: float  # of a hard one
    is_symmetric: int
    is_metric: int  # whether no detour is a short cut
    has_spare: int
    lists_differ: int
    only_adds: int  # whether no insertion lowers the energy
    longest: float  # string
    find_place: int

    loose: Indices
    count: int
    opens: int  # whether the first of them starts a new route, whatever that costs
    came_from: Indices  # by member: the list that it is loose from, or else SETTLED
    turn: int
    # The best place so far for the member at hand.
    least: float
    place: int
    rank: int


@kernel
def flat_charge(fleet: Fleet, place: int, member: int) -> float:
    """What a member costs a list wherever it stands."""
    first = place * fleet.width
    added = fleet.table[fleet.gauges[first].members + member]
    for at in range(first + 1, first + fleet.width if fleet.routes[place].length else first):
        gauge, amount = fleet.gauges[at], fleet.amount[at]
        if gauge.is_flat:
            added += charge(gauge, amount + fleet.table[gauge.members + member]) - charge(gauge, amount)
    return float(added)


@kernel
def tie_charge(wrecker: Wrecker, place: int, member: int, rank: int) -> float:
    """What the member's ties to a list cost at a rank or, given -1, at least."""
    fleet, added = wrecker.judge.fleet, 0.0
    for index in range(wrecker.tie_start[member], wrecker.tie_start[member + 1]):
        tie = wrecker.ties[index]
        if fleet.owner[tie.other] == place:
            cost = tie.before if rank <= fleet.rank[tie.other] else tie.after
            added += (cost if rank >= 0 else min(tie.before, tie.after)) * (
                wrecker.tie_price if tie.is_hard else 1.0
            )
    return added


@kernel
def scan(wrecker: Wrecker, search: Search, place: int, member: int, low: int, high: int) -> None:
    """Try a member at the ranks from `low` to `high` of a list."""
    fleet = wrecker.judge.fleet
    route, first, flat = fleet.routes[place], place * fleet.width, flat_charge(fleet, place, member)
    tied = tie_charge(wrecker, place, member, -1) if len(wrecker.ties) else 0.0
    flat += tied
    search.work += 5
    if flat >= wrecker.least and wrecker.is_metric:
        return
    if len(fleet.windows) and wrecker.is_metric:
        low, high = timely_ranks(fleet, place, member, low, high, wrecker.least - flat + route.lateness)
    linear, before = fleet.gauges[first], member_at(fleet, route, low - 1)
    inward = link(fleet, linear, before, member)
    search.work += 3 * (high - low + 2)
    for rank in range(low, high + 1):
        after = member_at(fleet, route, rank)
        outward = link(fleet, linear, member, after)
        added = flat + inward + outward - (route.home if after == NOBODY else fleet.leg[after])
        if added < wrecker.least:
            for at in range(first + 1, first + fleet.width):
                gauge, amount = fleet.gauges[at], fleet.amount[at]
                if not (gauge.is_flat and route.length):
                    added += charge(gauge, amount + detour(fleet, gauge, before, member, after)) - charge(
                        gauge, amount
                    )
            if len(wrecker.ties):
                added += tie_charge(wrecker, place, member, rank) - tied
            if len(fleet.windows):
                added += delay(fleet, place, rank, before, member, after)
                search.work += 6
            if added < wrecker.least and (wrecker.place == NOBODY or below(search, _BLINK)):
                wrecker.least, wrecker.place, wrecker.rank = added, place, rank
        if after != NOBODY:
            inward = outward if wrecker.is_symmetric else link(fleet, linear, after, member)
        before = after


@entry
def find_place(wrecker: Wrecker, search: Search, member: int) -> None:
    """Among the touched lists, those of the member's neighbours, an empty one and some others."""
    fleet, deal = wrecker.judge.fleet, wrecker.deal[member]
    first, lists = wrecker.first_list[deal], wrecker.first_list[deal + 1] - wrecker.first_list[deal]
    touches, reach = min(fleet.touches, _FEW_LISTS), _REACH
    wrecker.turn += 1
    if lists <= _FEW_LISTS and len(fleet.owner) <= _SHORT_LIST:
        reach = 0
    ties = min(wrecker.tie_start[member + 1] - wrecker.tie_start[member], _FEW_LISTS)
    for index in range(-ties, touches + reach + (lists if lists <= _FEW_LISTS else 3)):
        other, extra = NOBODY, index - touches - reach
        if index < 0:
            place = fleet.owner[wrecker.ties[wrecker.tie_start[member] - 1 - index].other]
        elif index < touches:
            place = fleet.touched[index]
        elif extra < 0:
            other = wrecker.near[member * wrecker.breadth + index - touches]
            place = fleet.owner[other]
        elif lists <= _FEW_LISTS:
            place = first + extra
        else:
            place = first + below(search, lists) if extra else wrecker.vacant[deal]
            if not fleet.routes[place].length and not fleet.routes[place].is_frozen:
                wrecker.vacant[deal] = place
        if not first <= place < first + lists:
            continue
        route = fleet.routes[place]
        if route.seen == wrecker.turn or route.is_frozen:
            continue
        low, high = 0, route.length
        if route.length <= _SHORT_LIST or index < 0:
            route.seen = wrecker.turn
        elif other == NOBODY:
            low = high = route.length * (random_bits(search) & 1)
        else:
            low, high = fleet.rank[other], fleet.rank[other] + 1
        scan(wrecker, search, place, member, low, high)
    search.work += 2 * reach


@kernel
def open_any(wrecker: Wrecker, search: Search, member: int) -> None:
    """The cheapest empty list for one member is seldom the best for a whole route."""
    fleet, first = wrecker.judge.fleet, wrecker.first_list[wrecker.deal[member]]
    for _ in range(_FEW_LISTS):
        place = first + below(search, wrecker.first_list[wrecker.deal[member] + 1] - first)
        if not (fleet.routes[place].length or fleet.routes[place].is_frozen):
            wrecker.place, wrecker.rank, wrecker.least = place, 0, 0.0
            break


@kernel
def loosen(wrecker: Wrecker, member: int) -> None:
    wrecker.loose[wrecker.count], wrecker.came_from[member] = member, wrecker.judge.fleet.owner[member]
    wrecker.count += 1


@kernel
def remove_string(wrecker: Wrecker, search: Search, member: int, whole: int) -> None:
    """Half of the strings leave a stretch in their middle standing."""
    fleet = wrecker.judge.fleet
    place = fleet.owner[member]
    route = fleet.routes[place]
    count, spared = 1 + int(uniform(search) * min(wrecker.longest, route.length)), 0
    if whole and route.length <= _SHORT_LIST:
        count = route.length
    if 1 < count < route.length and random_bits(search) < 0:
        spared = 1 + below(search, min(route.length - count, 1 + below(search, 4 * _FEW_LISTS)))
    low, high = (
        max(fleet.rank[member] - count - spared + 1, 0),
        min(fleet.rank[member], route.length - count - spared),
    )
    first, leading = low + below(search, high - low + 1), 1 + below(search, count - 1) if spared else count
    touch(fleet, place)
    for part in range(2 if spared else 1):
        start, length = (first + spared, count - leading) if part else (first, leading)
        for rank in range(start, start + length):
            loosen(wrecker, fleet.stop[route.base + rank])
        cut(fleet, place, start, length)
    search.work += 20 * count + 3 * route.length


@kernel
def is_loose(wrecker: Wrecker, member: int) -> bool:
    return bool(wrecker.came_from[member] != SETTLED)


@kernel
def may_lose_string(route: Route) -> bool:
    return not route.is_frozen and (route.saved < 0 or route.length > _SHORT_LIST)


@kernel
def ruin(wrecker: Wrecker, search: Search) -> None:
    fleet = wrecker.judge.fleet
    seed = below(search, len(fleet.owner))
    for _ in range(20):
        if fleet.owner[seed] == NOBODY or not fleet.routes[fleet.owner[seed]].is_frozen:
            break
        seed = below(search, len(fleet.owner))
    strings = 1 + int(uniform(search) * (4 * REMOVALS / (1 + wrecker.longest) - 1))
    spare, wrecker.opens = below(search, REMOVALS), uniform(search) < _OPENING
    whole = below(search, 3) if wrecker.opens and wrecker.lists_differ else 0  # routes that are dissolved
    strings = max(strings, whole)
    for index in range(wrecker.breadth + 1):
        member = wrecker.near[seed * wrecker.breadth + index - 1] if index else seed
        place = fleet.owner[member]
        if place == NOBODY:
            if (spare > 0 or not index) and not is_loose(wrecker, member):
                loosen(wrecker, member)
                spare -= 1
        elif strings and may_lose_string(fleet.routes[place]):
            remove_string(wrecker, search, member, whole > 0)
            whole -= 1
            strings -= 1
        if not strings and (spare <= 0 or not wrecker.has_spare):
            break


@kernel
def loosen_companions(wrecker: Wrecker, search: Search) -> None:
    """Members that belong with a loose one mostly leave too, or it could only go back to them."""
    fleet = wrecker.judge.fleet
    for index in range(wrecker.count if len(wrecker.ties) and below(search, 8) else 0):
        member = wrecker.loose[index]
        for at in range(wrecker.tie_start[member], wrecker.tie_start[member + 1]):
            tie, place = wrecker.ties[at], fleet.owner[wrecker.ties[at].other]
            if (
                min(tie.before, tie.after) < 0
                and not is_loose(wrecker, tie.other)
                and wrecker.count < 4 * REMOVALS
            ):
                loosen(wrecker, tie.other)
                if place != NOBODY:
                    touch(fleet, place)
                    cut(fleet, place, fleet.rank[tie.other], 1)


@kernel
def put_in_order(wrecker: Wrecker, search: Search) -> None:
    """At random, or by one of the keys."""
    loose, size = wrecker.loose, len(wrecker.deal)
    keys = size * below(search, len(wrecker.keys) // size)
    for index in range(wrecker.count):
        member, at = loose[index], below(search, index + 1)
        loose[index], loose[at] = loose[at], member
    for index in range(1, wrecker.count):
        member, at = loose[index], index
        while at and wrecker.keys[keys + loose[at - 1]] > wrecker.keys[keys + member]:
            loose[at], at = loose[at - 1], at - 1
        loose[at] = member


@entry
def recreate(wrecker: Wrecker, search: Search, bound: float) -> int:
    """Put the loose members back, and settle the trial. Returns whether it was kept."""
    judge, fleet, is_kept = wrecker.judge, wrecker.judge.fleet, 0
    # Members that pay only together would never get in one by one.
    forced = (
        below(search, wrecker.count + 1)
        if wrecker.has_spare and bound < math.inf and random_bits(search) < 0
        else 0
    )
    room = bound + side_slack(judge) - energy_change(fleet) if wrecker.only_adds else math.inf
    for index in range(wrecker.count):
        member = wrecker.loose[index]
        is_required = wrecker.required[member]
        wrecker.place, wrecker.least = NOBODY, room if is_required or index < forced else 0.0
        if not is_required and judge.has_side and below(search, 4) == 0:
            wrecker.least = math.inf if random_bits(search) < 0 else -math.inf
        if not index and wrecker.opens:
            open_any(wrecker, search, member)
        if wrecker.place == NOBODY:
            call(wrecker.find_place, wrecker, search, member)
        if wrecker.place != NOBODY:
            touch(fleet, wrecker.place)
            insert(fleet, wrecker.place, wrecker.rank, member)
            search.work += 30 + (1 + 2 * (len(fleet.windows) > 0)) * fleet.routes[wrecker.place].length
            room -= wrecker.least
        elif is_required:
            restore(fleet)
            break
    else:
        is_kept = call(judge.settle, judge, search, bound)
    for index in range(wrecker.count):
        member = wrecker.loose[index]
        if not is_kept and wrecker.came_from[member] == NOBODY:
            fleet.owner[member] = NOBODY
        wrecker.came_from[member] = SETTLED
    wrecker.count = 0
    return is_kept


@entry
def wreck(wrecker: Wrecker, search: Search) -> None:
    ruin(wrecker, search)
    loosen_companions(wrecker, search)
    put_in_order(wrecker, search)
