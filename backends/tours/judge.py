"""What a trip costs besides its arcs: the atoms that the tour does not cover, and arcs taken the wrong way.

That is its *toll*. A closed trip can be read from any city, and a symmetric one in either direction, so the
judge looks for the reading that costs least.
"""

import math

import numpy as np

from lsm.backends.engine.search import Search, change, force, is_empty
from lsm.backends.engine.specialist import side_worker
from lsm.backends.engine.worker import Worker
from lsm.backends.tours.ring import Ring, ahead, beside, place
from lsm.compiler.columns import Array
from lsm.compiler.native import Indices, Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below
from lsm.compiler.tours import Positions, Tour
from lsm.compiler.tours.costs import Surcharges

_GRADES = 16
_TURNS = 3  # other first cities that are tried


class Judge(Struct):
    assess: int  # the entry, or 0 if there is nothing to judge
    side: Search
    scales: Reals
    surcharges: Surcharges
    member: Indices  # by city
    city: Indices  # by member
    variable: Indices  # by position
    inverse: int  # the first of the position variables
    places: Indices  # the positions that are watched
    cities: Indices  # the cities whose positions are
    is_priced: int  # whether a toll can be due when nothing is violated
    is_two_way: int
    is_round: int  # whether any city may be the first

    # The reading: from `anchor`, which stands at the position `offset`, to the side `sense`.
    anchor: int
    offset: int
    sense: int
    toll: float
    faults: int  # how many constraints it breaks


def new_judge(worker: Worker, tour: Tour) -> Judge:
    rest, costs, member = worker.problem.structures[tour], tour.folded.costs, tour.folded.member
    watchers = rest.space.variables.columns["watchers"]
    positions = tour.spelling if isinstance(tour.spelling, Positions) else Positions(member[:0], -1)
    places = watchers[positions.variable].nonzero()[0]
    cities = watchers[positions.inverse + member].nonzero()[0] if positions.inverse >= 0 else places[:0]
    is_path, surcharges = costs.size > costs.cities, tour.folded.surcharges
    anchor, offset = (member.argsort()[tour.pin[0]], tour.pin[1]) if tour.pin else (0, 0)
    return Judge(
        assess=assess.load() if len(places) + len(cities) + len(surcharges.tail) else 0,
        side=side_worker(worker, rest).search,
        scales=tour.scales,
        surcharges=surcharges,
        member=member,
        city=member.argsort(),
        variable=positions.variable,
        inverse=positions.inverse,
        places=places,
        cities=cities,
        is_priced=any(plan.level for plan in rest.plans),
        is_two_way=not (is_path or costs.directed),
        is_round=not (is_path or tour.pin) and len(places) + len(cities) > 0,
        anchor=costs.cities if is_path else anchor,
        offset=-1 if is_path else offset,
    )


def as_members(judge: Judge, order: Array) -> Array:
    """The permutation that a trip stands for, by the judge's last reading."""
    order = np.roll(order, -int((order == judge.anchor).argmax()))
    is_path = len(order) > len(judge.member)
    if order[1] >= len(judge.member) if is_path else judge.sense:
        order = np.roll(order[::-1], 1)
    members: Array = judge.member[np.roll(order, judge.offset)[: len(judge.member)]]
    return members


def as_order(judge: Judge, members: Array, size: int) -> Array:
    """The trip of a permutation. The judge goes on from its reading."""
    cities = judge.city[members]
    judge.anchor, judge.sense = cities[0] if judge.is_round else judge.anchor, 0
    return np.append(cities, np.arange(len(cities), size)[::-1])


@kernel
def position(judge: Judge, ring: Ring, city: int) -> int:
    at = ahead(ring, place(ring, judge.anchor), city, judge.sense) + judge.offset
    return at - ring.size if at >= ring.size else at


@kernel
def city_at(judge: Judge, ring: Ring, position: int) -> int:
    """`ring.order` must be up to date."""
    origin = ring.size - 1 - place(ring, judge.anchor) if ring.mirrored else place(ring, judge.anchor)
    at = origin + (judge.offset - position if judge.sense else position - judge.offset)
    return int(ring.order[at + ring.size if at < 0 else at - ring.size if at >= ring.size else at])


@kernel
def read(judge: Judge, ring: Ring) -> None:
    side, extra = judge.side, judge.surcharges
    for at in range(len(judge.places)):
        change(side, judge.variable[judge.places[at]], judge.member[city_at(judge, ring, judge.places[at])])
    for at in range(len(judge.cities)):
        change(side, judge.inverse + judge.member[judge.cities[at]], position(judge, ring, judge.cities[at]))
    if not is_empty(side):
        force(side)
    # H counts in steps of a few percent. Otherwise a shift by one place would be worth any detour.
    grade = np.floor(_GRADES * math.log(1 + side.cost[0])) if side.violated else 0.0
    judge.toll, judge.faults = judge.scales[0] * (side.violated + grade), side.violated
    for level in range(1, len(side.cost)):
        judge.toll += judge.scales[level] * (side.cost[level] - side.constants[level])
    for at in range(len(extra.tail)):
        if beside(ring, extra.tail[at], judge.sense) == extra.head[at]:
            judge.toll += extra.amount[at]
            judge.faults += 1
    ring.work += side.work + 30 + 4 * (len(judge.places) + len(judge.cities) + len(extra.tail))
    side.refresh_at, side.work = side.refresh_at - side.work, 0


@entry
def assess(judge: Judge, ring: Ring) -> None:
    """Set `toll`. The side search is left in the state of the best reading."""
    if len(judge.places):
        call(ring.write_out, ring)
    if ring.size > len(judge.member):
        judge.sense = beside(ring, judge.anchor, 0) == judge.anchor + 1
    least, anchor, sense = math.inf, judge.anchor, judge.sense
    readings = (1 + judge.is_two_way) * (1 + _TURNS * judge.is_round)
    for turn in range(readings + 1):
        if turn == readings:
            if (judge.anchor, judge.sense) == (anchor, sense):
                return
            judge.anchor, judge.sense = anchor, sense
        elif judge.is_two_way and turn % 2:
            judge.sense ^= 1
        elif turn:
            watched = len(judge.cities) and below(judge.side, 4)
            draw = below(judge.side, len(judge.cities) if watched else ring.size)
            judge.anchor = judge.cities[draw] if watched else draw
        read(judge, ring)
        if not (judge.faults or judge.is_priced):
            return
        if judge.toll < least:
            least, anchor, sense = judge.toll, judge.anchor, judge.sense


@kernel
def toll_of(judge: Judge, ring: Ring) -> float:
    if judge.assess:
        call(judge.assess, judge, ring)
    return judge.toll
