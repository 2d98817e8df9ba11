"""One thread's routes: the members of each list in order, and the amount on each of its gauges.

A trial *touches* lists before it changes them, and ends with all of them either kept or restored.
"""

from lsm.compiler.native import Indices, Reals, Records, Struct, call, entry, kernel
from lsm.compiler.proximity.distances import Distances, distance
from lsm.compiler.routes import Pace, Window
from lsm.compiler.routes.gauges import LINEAR, Gauge

NOBODY = -1  # the member before a list's first and after its last, and the list of a member that is in none


class Route(Struct):
    base: int  # in `Fleet.stop`
    length: int
    home: float  # the first gauge's link from the last member on
    warp: float  # by how much its members would have to start before they can, over all chains
    lateness: float  # what late starts cost
    saved: int  # where the trial keeps its former members, or -1 if untouched
    former: int  # length
    former_warp: float
    former_lateness: float
    is_summed: int  # whether `exchanges` has its running sums
    is_frozen: int  # whether another thread has it for now
    seen: int
    # As of the last trial that was kept: its share of the objectives, and of H.
    cost: float
    harm: float


class Timing(Struct):
    """By chain and member, its earliest and its latest start, and the warp up to it and from it on."""

    early: float
    late: float
    before: float
    after: float


class Fleet(Struct):
    gauges: Records[Gauge]
    width: int
    table: Reals
    formula: Distances
    measure: int
    measured: float
    windows: Records[Window]
    paces: Records[Pace]
    chains: int
    warp_weight: float
    has_rates: int
    retime: int

    routes: Records[Route]
    stop: Indices
    amount: Reals  # by gauge
    owner: Indices
    rank: Indices
    leg: Reals  # by member, the first gauge's link to it
    timings: Records[Timing]

    touched: Indices
    touches: int
    former_energy: float  # of the touched lists
    saved_stop: Indices
    saved_leg: Reals
    saved_amount: Reals
    saved_timings: Records[Timing]
    saved: int


@entry
def measure(fleet: Fleet, tail: int, head: int) -> None:
    fleet.measured = distance(fleet.formula, tail, head)


@kernel
def arc(fleet: Fleet, gauge: Gauge, tail: int, head: int) -> float:
    if gauge.stride >= 0:
        return float(fleet.table[gauge.arcs + tail * gauge.stride + head])
    call(fleet.measure, fleet, gauge.arcs + tail, gauge.arcs + head)
    return fleet.measured


@kernel
def link(fleet: Fleet, gauge: Gauge, tail: int, head: int) -> float:
    if tail == NOBODY:
        return gauge.empty - gauge.const if head == NOBODY else float(fleet.table[gauge.head + head])
    if head == NOBODY:
        return float(fleet.table[gauge.tail + tail])
    return gauge.scale * arc(fleet, gauge, tail, head)


@kernel
def detour(fleet: Fleet, gauge: Gauge, before: int, member: int, after: int) -> float:
    """What a member adds to a gauge's amount between two others."""
    added = fleet.table[gauge.members + member]
    if not gauge.is_flat or before == after:
        added += link(fleet, gauge, before, member) + link(fleet, gauge, member, after)
        added -= link(fleet, gauge, before, after)
    return float(added)


@kernel
def charge(gauge: Gauge, amount: float) -> float:
    over = amount - gauge.limit
    return gauge.slope * over + gauge.step if over > 0 else gauge.fill * over * (2 * gauge.const - over)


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
def ordered_charge(fleet: Fleet, place: int, before: int, member: int, after: int) -> float:
    """What it costs by the other limits, between two members."""
    added = 0.0
    for at in range(place * fleet.width + 1, (place + 1) * fleet.width):
        gauge, amount = fleet.gauges[at], fleet.amount[at]
        if not (gauge.is_flat and fleet.routes[place].length):
            raised = amount + detour(fleet, gauge, before, member, after)
            added += charge(gauge, raised) - charge(gauge, amount)
    return added


@kernel
def member_at(fleet: Fleet, route: Route, rank: int) -> int:
    return int(fleet.stop[route.base + rank]) if 0 <= rank < route.length else NOBODY


@kernel
def energy_of(fleet: Fleet, place: int) -> float:
    route, first = fleet.routes[place], place * fleet.width
    energy = fleet.amount[first + LINEAR] + fleet.warp_weight * route.warp + route.lateness
    for at in range(first + 1, first + fleet.width):
        energy += charge(fleet.gauges[at], fleet.amount[at])
    return float(energy)


@kernel
def energy_change(fleet: Fleet) -> float:
    change = -fleet.former_energy
    for index in range(fleet.touches):
        change += energy_of(fleet, fleet.touched[index])
    return change


@kernel
def refresh_times(fleet: Fleet, place: int, low: int, high: int) -> None:
    if len(fleet.windows):
        call(fleet.retime, fleet, place, low, high)


@kernel
def pace_of(fleet: Fleet, chain: int, place: int) -> Pace:
    return fleet.paces[chain * len(fleet.routes) + place]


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
def relink(fleet: Fleet, place: int, before: int, after: int) -> None:
    cost = link(fleet, fleet.gauges[place * fleet.width], before, after)
    if after == NOBODY:
        fleet.routes[place].home = cost
    else:
        fleet.leg[after] = cost


@entry
def recount(fleet: Fleet, place: int) -> None:
    """Work out all else from the list's members."""
    route = fleet.routes[place]
    for at in range(place * fleet.width, (place + 1) * fleet.width):
        gauge, before = fleet.gauges[at], NOBODY
        amount = gauge.const
        for rank in range(route.length):
            member = fleet.stop[route.base + rank]
            cost = link(fleet, gauge, before, member)
            if gauge.rule == LINEAR:
                fleet.owner[member], fleet.rank[member], fleet.leg[member] = place, rank, cost
            amount, before = amount + cost + fleet.table[gauge.members + member], member
        fleet.amount[at] = amount + link(fleet, gauge, before, NOBODY) if route.length else gauge.empty
    relink(fleet, place, member_at(fleet, route, route.length - 1), NOBODY)
    route.is_summed = 0
    refresh_times(fleet, place, 0, route.length)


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
