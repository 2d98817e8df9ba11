"""Two members that must share a list in one order, such as a pickup and its delivery, are placed at once.

One by one, the first would choose a list that has no time for the second, and carry its load to the end.
"""

import numpy as np

from lsm.backends.routes.fleet import NOBODY, detour, flat_charge, member_at, ordered_charge, pace_of
from lsm.backends.routes.ruin import Wrecker, offer_place
from lsm.backends.routes.timing import arrival, timing_of, warp_onward, window_of
from lsm.compiler.columns import Array, lengths, owners
from lsm.compiler.native import entry, kernel
from lsm.compiler.routes import Routes


def couples_of(routes: Routes) -> tuple[Array, Array]:
    """By member: the first and the second of its couple, or NOBODY."""
    ties, member = routes.ties.columns, owners(routes.tie_offsets)
    is_single = (lengths(routes.tie_offsets) == 1) & routes.required
    leads = is_single[member] & is_single[ties["other"]] & (ties["is_hard"] != 0)
    leads &= (ties["before"] < 0) & (ties["after"] >= 0) & ~routes.windows.columns["rate"].any()
    first, second = np.full((2, len(routes.required)), NOBODY)
    for either in (member[leads], ties["other"][leads]):
        first[either], second[either] = member[leads], ties["other"][leads]
    return first, second


@kernel
def visit(wrecker: Wrecker, place: int, before: int, member: int) -> float:
    """Take `start` on to a member. Returns the warp of that step."""
    fleet, warp = wrecker.judge.fleet, 0.0
    for chain in range(fleet.chains):
        pace = pace_of(fleet, chain, place)
        ready = arrival(fleet, pace, before, wrecker.start[chain], member)
        wrecker.start[chain] = min(ready, window_of(fleet, pace, member).close)
        warp += pace.weight * (ready - wrecker.start[chain])
    return warp


@kernel
def warp_to_end(wrecker: Wrecker, place: int, before: int, member: int, after: int) -> float:
    """From `start`, by way of a member."""
    fleet, warp = wrecker.judge.fleet, 0.0
    for chain in range(fleet.chains):
        pace = pace_of(fleet, chain, place)
        ready = arrival(fleet, pace, before, wrecker.start[chain], member)
        start = min(ready, window_of(fleet, pace, member).close)
        warp += pace.weight * (ready - start + warp_onward(fleet, pace, member, start, after))
    return warp


@kernel
def cost_between(wrecker: Wrecker, place: int, before: int, member: int, after: int) -> float:
    fleet = wrecker.judge.fleet
    linear = detour(fleet, fleet.gauges[place * fleet.width], before, member, after)
    linear -= fleet.table[fleet.gauges[place * fleet.width].members + member]
    return float(linear + ordered_charge(fleet, place, before, member, after))


@entry
def scan_couple(wrecker: Wrecker, place: int, low: int, high: int) -> None:
    """Try the first at the ranks from `low` to `high`, and the second anywhere after it."""
    fleet, first, second = wrecker.judge.fleet, wrecker.first[wrecker.companion], wrecker.companion
    search = wrecker.search
    route, flat = fleet.routes[place], flat_charge(fleet, place, first) + flat_charge(fleet, place, second)
    for rank in range(low, high + 1):
        before, warp = member_at(fleet, route, rank - 1), -route.warp
        added = flat + cost_between(wrecker, place, before, first, member_at(fleet, route, rank))
        search.work += 8
        if added >= wrecker.least:
            continue
        for chain in range(fleet.chains):
            pace = pace_of(fleet, chain, place)
            wrecker.start[chain] = timing_of(fleet, pace, before).early
            warp += pace.weight * timing_of(fleet, pace, before).before if rank else 0.0
        member = first
        for later in range(rank, route.length + 1):
            warp += visit(wrecker, place, before, member)
            if added + fleet.warp_weight * warp >= wrecker.least:
                break
            before, member = member, member_at(fleet, route, later)
            total = added + fleet.warp_weight * warp + cost_between(wrecker, place, before, second, member)
            search.work += 8 + 5 * fleet.chains
            if total < wrecker.least:
                total += fleet.warp_weight * warp_to_end(wrecker, place, before, second, member)
                if offer_place(wrecker, search, total, place, rank):
                    wrecker.second_rank = later + 1
