"""Puts each loose member back where it costs least."""

import math

from lsm.backends.engine.search import Search
from lsm.backends.routes.fleet import NOBODY, flat_charge, link, member_at, ordered_charge
from lsm.backends.routes.ruin import FEW_LISTS, SETTLED, SHORT_LIST, Wrecker, offer_place
from lsm.backends.routes.timing import delay, timely_ranks
from lsm.backends.routes.trials import energy_change, insert, restore, touch
from lsm.backends.routes.verdict import side_slack
from lsm.compiler.native import call, entry, kernel
from lsm.compiler.proximity.state import below, random_bits

_REACH = 20  # how many of a member's neighbours lead to places to try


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
            added += ordered_charge(fleet, place, before, member, after)
            if len(wrecker.ties):
                added += tie_charge(wrecker, place, member, rank) - tied
            if len(fleet.windows):
                added += delay(fleet, place, rank, before, member, after)
                search.work += 6 * fleet.chains
            offer_place(wrecker, search, added, place, rank)
        if after != NOBODY:
            inward = outward if wrecker.is_symmetric else link(fleet, linear, after, member)
        before = after


@entry
def find_place(wrecker: Wrecker, search: Search, member: int) -> None:
    """Among the touched lists, those of the member's neighbours, an empty one and some others."""
    fleet, deal = wrecker.judge.fleet, wrecker.deal[member]
    first, lists = wrecker.first_list[deal], wrecker.first_list[deal + 1] - wrecker.first_list[deal]
    touches, reach = min(fleet.touches, FEW_LISTS), _REACH
    wrecker.turn += 1
    if lists <= FEW_LISTS and len(fleet.owner) <= SHORT_LIST:
        reach = 0
    ties = min(wrecker.tie_start[member + 1] - wrecker.tie_start[member], FEW_LISTS)
    for index in range(-ties, touches + reach + (lists if lists <= FEW_LISTS else 3)):
        other, extra = NOBODY, index - touches - reach
        if index < 0:
            place = fleet.owner[wrecker.ties[wrecker.tie_start[member] - 1 - index].other]
        elif index < touches:
            place = fleet.touched[index]
        elif extra < 0:
            other = wrecker.near[member * wrecker.breadth + index - touches]
            place = fleet.owner[other]
        elif lists <= FEW_LISTS:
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
        if route.length <= SHORT_LIST or index < 0:
            route.seen = wrecker.turn
        elif other == NOBODY:
            low = high = route.length * (random_bits(search) & 1)
        else:
            low, high = fleet.rank[other], fleet.rank[other] + 1
        if wrecker.companion != NOBODY:
            call(wrecker.scan_couple, wrecker, place, low, high)
        else:
            scan(wrecker, search, place, member, low, high)
    search.work += 2 * reach


@kernel
def open_any(wrecker: Wrecker, search: Search, member: int) -> None:
    """The cheapest empty list for one member is seldom the best for a whole route."""
    fleet, first = wrecker.judge.fleet, wrecker.first_list[wrecker.deal[member]]
    for _ in range(FEW_LISTS):
        place = first + below(search, wrecker.first_list[wrecker.deal[member] + 1] - first)
        if not (fleet.routes[place].length or fleet.routes[place].is_frozen):
            wrecker.place, wrecker.rank, wrecker.second_rank, wrecker.least = place, 0, 1, 0.0
            break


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
        if fleet.owner[member] != NOBODY:  # it came along with another
            continue
        first, second = wrecker.first[member], wrecker.second[member]
        is_couple = first != NOBODY and fleet.owner[first] == fleet.owner[second]
        member, wrecker.companion = first if is_couple else member, second if is_couple else NOBODY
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
            for turn in range(1 + is_couple):
                rank = wrecker.second_rank if turn else wrecker.rank
                insert(fleet, wrecker.place, rank, second if turn else member)
                search.work += 30 + (1 + 2 * fleet.chains) * fleet.routes[wrecker.place].length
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
