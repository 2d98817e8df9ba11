"""One thread's schedule: an order of the points, a value for each choice, and the times that follow.

Arcs lead forward in the order. A machine is a ring of *seats* in that order, and each link of the ring is an
arc too. Any other resource is part of a *lane*, on which each point in turn takes the first gap that fits. A
point is as early as all that allows, but not below its *floor*, which is how a search can make it wait.
"""

import math

from lsm.backends.engine.idioms import larger
from lsm.backends.engine.search import Search
from lsm.compiler.native import Bytes, Indices, Integers, Reals, Records, Struct, kernel

NEVER = -math.inf  # the lag of an arc that does not bind


class Point(Struct):
    low: float
    high: float
    stride: float
    calendar: int
    offset: float  # from the point to the start of its tasks
    span: float  # and on to their end
    # Its seats on machines come first, then those on lanes.
    first_seat: int
    first_lane_seat: int
    stop_seat: int
    first_charge: int
    stop_charge: int
    is_watched: int  # by the side search
    gains_by_waiting: int


class Domain(Struct):
    """Of a variable."""

    low: int
    high: int
    calendar: int
    is_free: int  # whether it changes on its own
    is_shown: int  # to the side search


class Switch(Struct):
    """It picks entry `origin + value[first] * stride + value[second]` of a table."""

    first: int
    second: int
    stride: int
    origin: int


class Seat(Switch):
    """A point's place on one resource at a time. Its switch picks its task, or task 0 for none."""

    point: int
    task: int
    arc: int  # from the seat before it
    exit: int  # where the arc to the next seat stands in `Shop.out_arc`
    previous: int
    next: int
    is_free: int  # whether its switch is one choice, which changes on its own and moves no other point's seat
    taken: float  # on a lane: from when, or NEVER


class Task(Struct):
    resource: int  # the seat that closes a machine's ring, or a lane
    offset: float
    length: float
    demand: int  # packed like `Lane.full`
    calendar: int  # of the machine
    row: int  # of its set-up times, or -1
    column: int
    reach: float  # if set-up times bind all later tasks, the longest lag; else 0


class Part(Switch):
    coef: float
    const: float
    waives: int


class Formula(Struct):
    """Of an amount that choices decide, which concerns two points."""

    amount: int
    const: float
    first: int  # part
    stop: int
    source: int
    target: int


class Charge(Struct):
    level: int
    shape: int
    weight: float
    slope: float
    paid: float


class Lane(Struct):
    """What is free of some resources over time, in fields of one word. Each field's top bit is a guard."""

    first: int  # segment
    stop: int
    guard: int
    full: int
    # The segments that the last gap found begins and ends in.
    at: int
    last: int


class Share(Struct):
    """A resource's field in its lane."""

    lane: int
    shift: int
    scale: float
    most: int
    amount: int  # its capacity


class Shop(Struct):
    # Vectors by point have one more entry, for the *nowhere* that unused arcs and the ends of rings have.
    points: Records[Point]
    is_awkward: Bytes  # whether there are times that it cannot take
    order: Indices
    place: Indices
    floor: Reals
    time: Reals
    due: Reals
    tail: Reals  # minus the latest time that keeps all dues
    key: Reals  # to sort by
    value: Integers  # by variable, and a 0 for switches of none

    into: Indices  # offsets of the arcs by target; each point has at least two
    out: Indices  # and of `out_arc` by source
    out_arc: Indices
    source: Indices
    target: Indices
    seat_of: Indices  # by arc, or -1
    no_arc: int
    back: Indices  # offsets by source of the arcs that may lead backward, such as maximum lags
    leader: Indices  # by point: one of those that such arcs tie it to, which are best placed together
    amount: Reals  # the lags of the arcs, the shifts of the charges, the capacities
    first_shift: int
    plain_order: Indices  # one that suits all arcs but those of machines

    seats: Records[Seat]
    first_ring: int
    has_free_orders: int  # whether some machine's order may differ from that of the starts
    tasks: Records[Task]
    task_of: Indices
    setups: Reals
    charges: Records[Charge]
    formulas: Records[Formula]
    parts: Records[Part]
    table: Reals
    calendars: Indices  # offsets of the intervals
    banned_from: Reals
    banned_to: Reals

    choices: Indices
    domains: Records[Domain]
    formulas_by: Indices  # offsets by variable
    formula: Indices
    seats_by: Indices
    seat: Indices
    point_of: Indices  # by variable, or -1
    variables_by: Indices  # offsets by point
    variable: Indices

    is_listed: int  # whether times come from placing all points in turn, and not just from the arcs
    lanes: Records[Lane]
    shares: Records[Share]
    begin: Reals  # by segment
    free: Integers
    clash: float  # the length of the tasks that could not be placed

    # What a move has changed, until it is kept or undone.
    is_touched: Bytes
    touched: Indices
    touches: int
    former_time: Reals
    former_floor: Reals
    former_order: Indices
    first_moved: int  # place
    last_moved: int
    reseated: Indices  # seat, task, previous seat
    reseats: int
    chosen: Integers  # variable, value
    changes: int

    spare: Indices
    is_marked: Bytes
    pushed: Reals

    unit: float  # a typical length
    outlook: int  # see `dispatch`
    side: Search
    # Entries that are too large to be compiled into each caller.
    admit: int
    choose: int
    reseat: int
    undo: int
    arrange: int
    place_all: int


@kernel
def picked(shop: Shop, switch: Switch) -> int:
    return int(switch.origin + shop.value[switch.first] * switch.stride + shop.value[switch.second])


@kernel
def gap(shop: Shop, task: int, following: int) -> float:
    """The lag between the points of two tasks that follow each other on a machine."""
    one, other = shop.tasks[task], shop.tasks[following]
    lag = one.offset + one.length - other.offset
    return lag + shop.setups[one.row + other.column] if one.row >= 0 else lag


@kernel
def earliest(shop: Shop, point: int) -> float:
    first = shop.into[point]
    time = larger(shop.floor[point], shop.time[shop.source[first]] + shop.amount[first])
    time = larger(time, shop.time[shop.source[first + 1]] + shop.amount[first + 1])
    arc = first + 2
    while arc < shop.into[point + 1]:
        time = larger(time, shop.time[shop.source[arc]] + shop.amount[arc])
        arc += 1
    return time


@kernel
def tail_by(shop: Shop, exit: int) -> float:
    arc = shop.out_arc[exit]
    return float(shop.tail[shop.target[arc]] + shop.amount[arc])


@kernel
def tail_of(shop: Shop, point: int) -> float:
    first = shop.out[point]
    tail = larger(larger(-shop.due[point], tail_by(shop, first)), tail_by(shop, first + 1))
    exit = first + 2
    while exit < shop.out[point + 1]:
        tail = larger(tail, tail_by(shop, exit))
        exit += 1
    return tail


@kernel
def cleared(shop: Shop, calendar: int, start: float, length: float) -> float:
    """The earliest time from `start` on at which so long a stretch meets no interval of the calendar."""
    at, stop = shop.calendars[calendar], shop.calendars[calendar + 1]
    beyond = stop
    while at < beyond:
        middle = (at + beyond) >> 1
        at, beyond = (at, middle) if shop.banned_to[middle] > start else (middle + 1, beyond)
    while at < stop and shop.banned_from[at] < start + length:
        start, at = shop.banned_to[at], at + 1
    return start


@kernel
def is_allowed(shop: Shop, variable: int, value: int) -> bool:
    domain = shop.domains[variable]
    if value < domain.low or value > domain.high:
        return False
    return bool(domain.calendar == 0 or cleared(shop, domain.calendar, float(value), 1.0) == value)
