"""Start times along a route. A member that cannot start by its window's close *warps* back to it.

The warp of a changed route follows in constant time from the members on either side of the change (Nagata,
Bräysy and Dullaert, 2010).
"""

from lsm.backends.routes.fleet import NOBODY, Fleet, Route, Timing, member_at, pace_of
from lsm.compiler.native import entry, kernel
from lsm.compiler.routes import Pace, Window


@kernel
def window_of(fleet: Fleet, pace: Pace, member: int) -> Window:
    return fleet.windows[pace.windows + member]


@kernel
def timing_of(fleet: Fleet, pace: Pace, member: int) -> Timing:
    """For NOBODY, it is anybody's."""
    return fleet.timings[pace.windows + max(member, 0)]


@kernel
def gap(fleet: Fleet, pace: Pace, tail: int, head: int) -> float:
    return float(fleet.table[pace.gaps + tail * pace.stride + head])


@kernel
def arrival(fleet: Fleet, pace: Pace, before: int, start: float, member: int) -> float:
    """The earliest that a member can start, after one that starts at `start`."""
    ready = (
        fleet.table[pace.release + member] if before == NOBODY else start + gap(fleet, pace, before, member)
    )
    return float(max(ready, window_of(fleet, pace, member).open))


@kernel
def warp_onward(fleet: Fleet, pace: Pace, before: int, start: float, member: int) -> float:
    """The warp from a member to the end of its route, if it came after another."""
    if member == NOBODY:
        return 0.0 if before == NOBODY else float(max(start - fleet.table[pace.deadline + before], 0.0))
    timing = timing_of(fleet, pace, member)
    return timing.after + max(arrival(fleet, pace, before, start, member) - timing.late, 0.0)


@kernel
def lateness(window: Window, start: float) -> float:
    return window.rate * max(start - window.due, 0.0)


@kernel
def pass_forward(fleet: Fleet, route: Route, pace: Pace, low: int, high: int) -> None:
    before = member_at(fleet, route, low - 1)
    timing = timing_of(fleet, pace, before)
    start, warp = timing.early, timing.before if low else 0.0
    for rank in range(low, route.length):
        member = fleet.stop[route.base + rank]
        timing, ready = timing_of(fleet, pace, member), arrival(fleet, pace, before, start, member)
        before, start = member, min(ready, window_of(fleet, pace, member).close)
        warp += ready - start
        if rank >= high and start == timing.early and warp == timing.before:
            break
        timing.early, timing.before = start, warp


@kernel
def pass_backward(fleet: Fleet, route: Route, pace: Pace, low: int, high: int) -> None:
    after = member_at(fleet, route, high)
    timing = timing_of(fleet, pace, after)
    start, warp = timing.late, 0.0 if after == NOBODY else timing.after
    for rank in range(high - 1, -1, -1):
        member = fleet.stop[route.base + rank]
        window, timing = window_of(fleet, pace, member), timing_of(fleet, pace, member)
        if after == NOBODY:
            latest = fleet.table[pace.deadline + member]
        else:
            latest = start - gap(fleet, pace, member, after)
        after, start = member, max(min(latest, window.close), window.open)
        warp += max(window.open - latest, 0.0)
        if rank < low and start == timing.late and warp == timing.after:
            break
        timing.late, timing.after = start, warp


@entry
def retime(fleet: Fleet, place: int, low: int, high: int) -> None:
    """After the ranks from `low` up to `high` have been rewritten, as far to either side as that tells."""
    route = fleet.routes[place]
    route.warp = route.lateness = 0.0
    for chain in range(fleet.chains):
        pace = pace_of(fleet, chain, place)
        pass_forward(fleet, route, pace, low, high)
        pass_backward(fleet, route, pace, low, high)
        route.warp += pace.weight * warp_onward(fleet, pace, NOBODY, 0.0, member_at(fleet, route, 0))
        for rank in range(route.length if fleet.has_rates else 0):
            member = fleet.stop[route.base + rank]
            route.lateness += lateness(window_of(fleet, pace, member), timing_of(fleet, pace, member).early)


@kernel
def timely_ranks(fleet: Fleet, place: int, member: int, low: int, high: int, room: float) -> tuple[int, int]:
    """Narrow some ranks to those where the first chain's windows add no more energy than `room`."""
    route, window = fleet.routes[place], fleet.windows[member]
    slack = room / fleet.warp_weight + route.warp - fleet.paces[place].least_gap
    while low < high and fleet.timings[fleet.stop[route.base + low]].late < window.open - slack:
        low += 1
    while low < high and fleet.timings[fleet.stop[route.base + high - 1]].early > window.close + slack:
        high -= 1
    return low, high


@kernel
def delay(fleet: Fleet, place: int, rank: int, before: int, member: int, after: int) -> float:
    """What a member adds to a route's energy by its start times, if it stands at a rank."""
    route, warp, added = fleet.routes[place], 0.0, 0.0
    for chain in range(fleet.chains):
        pace = pace_of(fleet, chain, place)
        window, previous = window_of(fleet, pace, member), timing_of(fleet, pace, before)
        ready = arrival(fleet, pace, before, previous.early, member)
        last, start = member, min(ready, window.close)
        so_far = (previous.before if rank else 0.0) + ready - start
        warp += pace.weight * (so_far + warp_onward(fleet, pace, member, start, after))
        added += lateness(window, start)
        for later in range(rank, route.length if fleet.has_rates else rank):
            other = fleet.stop[route.base + later]
            window, former = window_of(fleet, pace, other), timing_of(fleet, pace, other).early
            last, start = other, min(arrival(fleet, pace, last, start, other), window.close)
            if start == former:
                break
            added += lateness(window, start) - lateness(window, former)
    return added + fleet.warp_weight * (warp - route.warp)
