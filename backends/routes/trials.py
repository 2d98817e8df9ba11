"""A trial *touches* lists before it changes them, and ends with all of them either kept or restored."""

from lsm.backends.routes.fleet import (
    NOBODY,
    Fleet,
    Route,
    Timing,
    detour,
    energy_of,
    member_at,
    refresh_times,
    relink,
)
from lsm.compiler.native import Records, kernel


@kernel
def energy_change(fleet: Fleet) -> float:
    change = -fleet.former_energy
    for index in range(fleet.touches):
        change += energy_of(fleet, fleet.touched[index])
    return change


@kernel
def copy_timings(fleet: Fleet, route: Route, sources: Records[Timing], targets: Records[Timing]) -> None:
    for chain in range(fleet.chains):
        for rank in range(route.length):
            at = chain * len(fleet.owner) + fleet.stop[route.base + rank]
            source, target = sources[at], targets[at]
            target.early, target.late = source.early, source.late
            target.before, target.after = source.before, source.after


@kernel
def touch(fleet: Fleet, place: int) -> None:
    route = fleet.routes[place]
    if route.saved >= 0:
        return
    fleet.touched[fleet.touches] = place
    fleet.touches += 1
    fleet.former_energy += energy_of(fleet, place)
    route.saved, route.former = fleet.saved, route.length
    for rank in range(route.length):
        member = fleet.stop[route.base + rank]
        fleet.saved_stop[route.saved + rank], fleet.saved_leg[route.saved + rank] = member, fleet.leg[member]
    copy_timings(fleet, route, fleet.timings, fleet.saved_timings)
    route.former_warp, route.former_lateness = route.warp, route.lateness
    fleet.saved_leg[route.saved + route.length] = route.home
    fleet.saved += route.length + 1
    for at in range(place * fleet.width, (place + 1) * fleet.width):
        fleet.saved_amount[at] = fleet.amount[at]


@kernel
def end_trial(fleet: Fleet) -> None:
    for index in range(fleet.touches):
        fleet.routes[fleet.touched[index]].saved = -1
    fleet.touches, fleet.saved, fleet.former_energy = 0, 0, 0.0


@kernel
def restore(fleet: Fleet) -> None:
    """Undo the trial. Members that came from no list are the caller's to send back."""
    for index in range(fleet.touches):
        place = fleet.touched[index]
        route = fleet.routes[place]
        route.length, route.home = route.former, fleet.saved_leg[route.saved + route.former]
        for rank in range(route.length):
            member = fleet.saved_stop[route.saved + rank]
            fleet.stop[route.base + rank], fleet.leg[member] = member, fleet.saved_leg[route.saved + rank]
            fleet.owner[member], fleet.rank[member] = place, rank
        copy_timings(fleet, route, fleet.saved_timings, fleet.timings)
        for at in range(place * fleet.width, (place + 1) * fleet.width):
            fleet.amount[at] = fleet.saved_amount[at]
        route.warp, route.lateness = route.former_warp, route.former_lateness
    end_trial(fleet)


@kernel
def cut(fleet: Fleet, place: int, first: int, count: int) -> None:
    """Take some neighbouring members out of a touched list."""
    route = fleet.routes[place]
    before, after = member_at(fleet, route, first - 1), member_at(fleet, route, first + count)
    for rank in range(first, first + count):
        member, following = fleet.stop[route.base + rank], member_at(fleet, route, rank + 1)
        fleet.owner[member] = NOBODY
        for at in range(place * fleet.width, (place + 1) * fleet.width):
            fleet.amount[at] -= detour(fleet, fleet.gauges[at], before, member, following)
    route.length -= count
    for rank in range(first, route.length):
        member = fleet.stop[route.base + rank + count]
        fleet.stop[route.base + rank], fleet.rank[member] = member, rank
    relink(fleet, place, before, after)
    refresh_times(fleet, place, first, first)


@kernel
def insert(fleet: Fleet, place: int, rank: int, member: int) -> None:
    route = fleet.routes[place]
    before, after = member_at(fleet, route, rank - 1), member_at(fleet, route, rank)
    for at in range(place * fleet.width, (place + 1) * fleet.width):
        fleet.amount[at] += detour(fleet, fleet.gauges[at], before, member, after)
    for later in range(route.length, rank, -1):
        other = fleet.stop[route.base + later - 1]
        fleet.stop[route.base + later], fleet.rank[other] = other, later
    route.length += 1
    fleet.stop[route.base + rank], fleet.owner[member], fleet.rank[member] = member, place, rank
    relink(fleet, place, before, member)
    relink(fleet, place, member, after)
    refresh_times(fleet, place, rank, rank + 1)
