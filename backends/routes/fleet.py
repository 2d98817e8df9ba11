"""One thread's routes: the members of each list in order, and the amount on each of its gauges."""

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
def refresh_times(fleet: Fleet, place: int, low: int, high: int) -> None:
    if len(fleet.windows):
        call(fleet.retime, fleet, place, low, high)


@kernel
def pace_of(fleet: Fleet, chain: int, place: int) -> Pace:
    return fleet.paces[chain * len(fleet.routes) + place]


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
