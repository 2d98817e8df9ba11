"""Start times along a route. A member that cannot start by its window's close *warps* back to it.

The warp of a changed route follows in constant time from the members on either side of the change (Nagata,
Bräysy and Dullaert, 2010).
"""

from lsm.backends.routes.fleet import NOBODY, Fleet, member_at
from lsm.compiler.native import entry, kernel
from lsm.compiler.routes import Pace, Window


@kernel
def gap(fleet: Fleet, pace: Pace, tail: int, head: int) -> float:
    return float(fleet.table[pace.gaps + tail * pace.stride + head])


@kernel
def arrival(fleet: Fleet, pace: Pace, before: int, start: float, member: int) -> float:
    """The earliest that a member can start, after one that starts at `start`."""
    ready = (
        fleet.table[pace.release + member] if before == NOBODY else start + gap(fleet, pace, before, member)
    )
    return float(max(ready, fleet.windows[member].open))


@kernel
def warp_onward(fleet: Fleet, pace: Pace, before: int, start: float, member: int) -> float:
    """The warp from a member to the end of its route, if it came after another."""
    if member == NOBODY:
        return 0.0 if before == NOBODY else float(max(start - fleet.table[pace.deadline + before], 0.0))
    timing = fleet.timings[member]
    return timing.after + max(arrival(fleet, pace, before, start, member) - timing.late, 0.0)


@kernel
def lateness(window: Window, start: float) -> float:
    return window.rate * max(start - window.due, 0.0)


@kernel
def pass_forward(fleet: Fleet, place: int, low: int, high: int) -> None:
    route, pace = fleet.routes[place], fleet.paces[place]
    before = member_at(fleet, route, low - 1)
    start, warp = fleet.timings[max(before, 0)].early, fleet.timings[before].before if low else 0.0
    for rank in range(low, route.length):
        member = fleet.stop[route.base + rank]
        timing, ready = fleet.timings[member], arrival(fleet, pace, before, start, member)
        before, start = member, min(ready, fleet.windows[member].close)
        warp += ready - start
        if rank >= high and start == timing.early and warp == timing.before:
            break
        timing.early, timing.before = start, warp


@kernel
def pass_backward(fleet: Fleet, place: int, low: int, high: int) -> None:
    route, pace = fleet.routes[place], fleet.paces[place]
    after = member_at(fleet, route, high)
    start, warp = fleet.timings[max(after, 0)].late, 0.0 if after == NOBODY else fleet.timings[after].after
    for rank in range(high - 1, -1, -1):
        member = fleet.stop[route.base + rank]
        window, timing = fleet.windows[member], fleet.timings[member]
        latest = (
            fleet.table[pace.deadline + member]
            if after == NOBODY
            else start - gap(fleet, pace, member, after)
        )
        after, start = member, max(min(latest, window.close), window.open)
        warp += max(window.open - latest, 0.0)
        if rank < low and start == timing.late and warp == timing.after:
            break
        timing.late, timing.after = start, warp


@entry
def retime(fleet: Fleet, place: int, low: int, high: int) -> None:
    """After the ranks from `low` up to `high` have been rewritten, as far to either side as that tells."""
    route, pace = fleet.routes[place], fleet.paces[place]
    pass_forward(fleet, place, low, high)
    pass_backward(fleet, place, low, high)
    route.warp, route.lateness = warp_onward(fleet, pace, NOBODY, 0.0, member_at(fleet, route, 0)), 0.0
    for rank in range(route.length if fleet.has_rates else 0):
        member = fleet.stop[route.base + rank]
        route.lateness += lateness(fleet.windows[member], fleet.timings[member].early)


@kernel
def timely_ranks(fleet: Fleet, place: int, member: int, low: int, high: int, room: float) -> tuple[int, int]:
    """Narrow some ranks to those where the windows alone do not add more energy than there is room for."""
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
    route, pace, window = fleet.routes[place], fleet.paces[place], fleet.windows[member]
    previous = fleet.timings[max(before, 0)]
    ready = arrival(fleet, pace, before, previous.early, member)
    start = min(ready, window.close)
    warp = (previous.before if rank else 0.0) + ready - start + warp_onward(fleet, pace, member, start, after)
    added = fleet.warp_weight * (warp - route.warp) + lateness(window, start)
    for later in range(rank, route.length if fleet.has_rates else rank):
        other = fleet.stop[route.base + later]
        window, former = fleet.windows[other], fleet.timings[other].early
        member, start = other, min(arrival(fleet, pace, member, start, other), window.close)
        if start == former:
            break
        added += lateness(window, start) - lateness(window, former)
    return added
