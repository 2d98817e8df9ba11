"""Strings of neighbouring members leave their routes, for `recreate` to put back.

This is slack induction by string removals (Christiaens and Vanden Berghe, 2020).
"""

from lsm.backends.engine.idioms import shuffle
from lsm.backends.engine.search import Search
from lsm.backends.routes.fleet import NOBODY, Route
from lsm.backends.routes.trials import cut, touch
from lsm.backends.routes.verdict import Judge
from lsm.compiler.native import Bytes, Indices, Reals, Records, Struct, entry, kernel
from lsm.compiler.proximity.state import below, random_bits, uniform
from lsm.compiler.routes.ties import Tie

SETTLED = NOBODY - 1
REMOVALS = 10  # on average
_OPENING = 0.04  # the share of trials that start a new route
_BLINK = 100  # one better place in so many is overlooked
FEW_LISTS, SHORT_LIST = 12, 40  # these are gone through whole


class Wrecker(Struct):
    judge: Judge
    search: Search  # for `scan_couple`, since a call has room for only four arguments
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
    # By member, those of its couple. See `couples`.
    first: Indices
    second: Indices
    scan_couple: int

    loose: Indices
    count: int
    opens: int  # whether the first of them starts a new route, whatever that costs
    came_from: Indices  # by member: the list that it is loose from, or else SETTLED
    turn: int
    # The best place so far for the member at hand.
    least: float
    place: int
    rank: int
    companion: int  # the second of its couple if that goes along, or NOBODY
    second_rank: int
    start: Reals  # by chain, on the way from one to the other


@kernel
def offer_place(wrecker: Wrecker, search: Search, added: float, place: int, rank: int) -> bool:
    """Returns whether it is now the best."""
    if added >= wrecker.least or (wrecker.place != NOBODY and not below(search, _BLINK)):
        return False
    wrecker.least, wrecker.place, wrecker.rank = added, place, rank
    return True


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
    if whole and route.length <= SHORT_LIST:
        count = route.length
    if 1 < count < route.length and random_bits(search) < 0:
        spared = 1 + below(search, min(route.length - count, 1 + below(search, 4 * FEW_LISTS)))
    low = max(fleet.rank[member] - count - spared + 1, 0)
    high = min(fleet.rank[member], route.length - count - spared)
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
    return not route.is_frozen and (route.saved < 0 or route.length > SHORT_LIST)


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
    shuffle(search, loose, wrecker.count)
    for index in range(1, wrecker.count):
        member, at = loose[index], index
        while at and wrecker.keys[keys + loose[at - 1]] > wrecker.keys[keys + member]:
            loose[at], at = loose[at - 1], at - 1
        loose[at] = member


@entry
def wreck(wrecker: Wrecker, search: Search) -> None:
    ruin(wrecker, search)
    loosen_companions(wrecker, search)
    put_in_order(wrecker, search)
