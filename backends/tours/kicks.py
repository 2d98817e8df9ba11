"""Iterated search: kick the trip, improve it around the kick, and keep the outcome unless it is worse."""

from lsm.backends.engine.idioms import any_distance, trade
from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import gather_candidates, random_violation
from lsm.backends.tours.chains import Chains, wake_around
from lsm.backends.tours.judge import city_at, position, toll_of
from lsm.backends.tours.ring import ahead, beside, place, undo
from lsm.compiler.native import Indices, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below
from lsm.compiler.tours.costs import cost

_WALK = 12  # steps between the cities of a kick
_SUSPECTS = 8


class Kicks(Struct):
    chains: Chains
    # Its own entries.
    turn: int
    bridge: int
    meddle: int
    cut: Indices  # four cities
    faults: int  # of the present trip


def new_kicks(chains: Chains) -> Kicks:
    meddles = meddle.load() if chains.judge.assess else 0
    return Kicks(chains=chains, turn=turn.load(), bridge=bridge.load(), meddle=meddles, cut=4)


@entry
def turn(chains: Chains, first: int, last: int) -> None:
    """Reverse a stretch, and queue the cities around its ends."""
    ring = chains.ring
    wake_around(chains, first)
    wake_around(chains, last)
    call(ring.reverse, ring, first, last)


@entry
def bridge(kicks: Kicks, count: int) -> int:
    """Cut after the first 3 or 4 cities of `cut`, and visit the stretches between in the opposite order."""
    chains, ring, cut = kicks.chains, kicks.chains.ring, kicks.cut
    origin, removed, added = place(ring, cut[0]), 0.0, 0.0
    for one in range(1, count):
        for other in range(one + 1, count):
            if ahead(ring, origin, cut[other], 0) < ahead(ring, origin, cut[one], 0):
                trade(cut, one, other)
    for number in range(count):
        after = beside(ring, cut[number], 0)
        if min(cut[number], after) >= chains.costs.cities or cut[number] == cut[(number + 1) % count]:
            return 0
        removed += cost(chains.costs, cut[number], after)
        added += cost(chains.costs, cut[(number + 2) % count], after)
    start, stop = cut[0], cut[0]
    for back in range(1, count):
        stop = beside(ring, cut[count - 1 - back], 0) if back == 1 else stop
        call(kicks.turn, chains, beside(ring, cut[count - 1 - back], 0), cut[count - back])
    call(kicks.turn, chains, beside(ring, start, 0), stop)
    chains.length += added - removed
    return 1


@kernel
def wander(chains: Chains, city: int, steps: int) -> int:
    """The end of a random walk over candidates and neighbours in the trip."""
    near = chains.near
    for _ in range(steps):
        first = near.start[2 * city]
        draw = below(chains.search, near.start[2 * city + 1] - first + 2) - 2
        city = near.other[first + draw] if draw >= 0 else beside(chains.ring, city, draw + 2)
    chains.ring.work += 5 * steps
    return city


@kernel
def kick(kicks: Kicks, city: int) -> int:
    for number in range(4):
        kicks.cut[number] = wander(kicks.chains, city, _WALK if number else 0)
    return call(kicks.bridge, kicks, 4)


@kernel
def suspect(kicks: Kicks) -> tuple[int, int]:
    """A city that has to do with a fault or a toll, and another that might be wanted near it, or -1."""
    judge, ring, side = kicks.chains.judge, kicks.chains.ring, kicks.chains.judge.side
    extra, search = judge.surcharges, kicks.chains.search
    first = below(search, len(extra.tail))
    for offset in range(len(extra.tail) if not side.violated or below(search, 2) else 0):
        at = (first + offset) % len(extra.tail)
        if beside(ring, extra.tail[at], judge.sense) == extra.head[at]:
            return extra.tail[at], extra.head[at]
    if side.violated:
        gather_candidates(side, random_violation(side), _SUSPECTS)
    if side.violated and side.candidates:
        pick, first = below(search, side.candidates), side.space.variables[judge.variable[0]].position
        here = side.space.variables[side.candidate[pick]].position - first
        there = side.space.variables[side.candidate[below(search, side.candidates)]].position - first
        if min(here, there) >= 0 and max(here, there) < len(judge.member):
            other = judge.city[side.hint[pick]] if side.hint[pick] >= 0 else city_at(judge, ring, there)
            return city_at(judge, ring, here), other
    draw = below(search, len(judge.cities) + len(judge.places))
    if draw < len(judge.cities):
        return judge.cities[draw], -1
    return city_at(judge, ring, judge.places[draw - len(judge.cities)]) if len(judge.places) else 0, -1


@entry
def meddle(kicks: Kicks) -> int:
    """A kick aimed at the toll. It moves a suspect, or a stretch that ends in it, next to another city."""
    chains, ring, judge, search = kicks.chains, kicks.chains.ring, kicks.chains.judge, kicks.chains.search
    chains.toll = toll_of(judge, ring)
    call(ring.write_out, ring)
    city, other = suspect(kicks)
    cities, way = len(judge.member), below(search, 4)
    is_pair = other >= 0 and other != city and below(search, 3) > 0
    if not is_pair:
        reach = int(any_distance(search, cities - 1)) * (1 if below(search, 2) else -1)
        other = city_at(judge, ring, (position(judge, ring, city) + reach) % cities)
        other = other if below(search, 2) else wander(chains, city, _WALK)
    if way == 0 and not chains.costs.directed:
        before, after = beside(ring, city, 1), beside(ring, other, 0)
        if below(search, 2):
            before, after, city, other = beside(ring, other, 1), beside(ring, city, 0), other, city
        if max(city, other) >= cities or after == city:
            return 0
        for end in range(2):
            outer, old, new = (after, other, city) if end else (before, city, other)
            chains.length += cost(chains.costs, outer, new) - cost(chains.costs, outer, old)
        call(kicks.turn, chains, city, other)
        return 1
    if is_pair and below(search, 2):
        city, other = other, city
    side = below(search, 2)
    kicks.cut[0] = beside(ring, other, 1) if side else other
    kicks.cut[1] = city if side else beside(ring, city, 1)
    if way == 1:
        kicks.cut[2] = wander(chains, city, _WALK)
    else:
        kicks.cut[2] = beside(ring, city, 1) if side else city
    return call(kicks.bridge, kicks, 3)


@entry
def iterate(kicks: Kicks, leg: Leg, until_sound: int) -> None:
    """Until the leg ends or, with `until_sound`, the trip has no fault."""
    chains, ring, judge, search = kicks.chains, kicks.chains.ring, kicks.chains.judge, kicks.chains.search
    chains.toll = toll_of(judge, ring)
    kicks.faults = judge.faults
    while progress(leg, search) < 1 and (kicks.faults or not until_sound):
        length, toll, anchor, ring.journaled = chains.length, chains.toll, judge.anchor, 0
        search.steps += 1
        aimed = judge.assess != 0 and below(search, 16) < (12 if kicks.faults else 1)
        if not (call(kicks.meddle, kicks) if aimed else kick(kicks, below(search, ring.size))):
            search.work += 100
            continue
        kicked, kicked_length = ring.journaled, chains.length
        # Judging each chain is slow, so first see whether the outcome needs it.
        for careful in range(aimed, 2):
            chains.careful = careful
            if careful:
                undo(ring, kicked)
                judge.anchor, chains.length = anchor, kicked_length
                chains.toll = toll_of(judge, ring)
                if aimed and kicks.faults and chains.toll >= toll:
                    break
                for at in range(kicked):
                    wake_around(chains, ring.journal[at])
            call(chains.descend, chains, 1)
            is_promising = chains.length < length - chains.least_gain
            if not (careful or judge.is_priced or chains.length <= length):
                break
            chains.toll = toll_of(judge, ring)
            if chains.length - length + (chains.toll - toll) <= 0 or not is_promising:
                break
        if chains.length - length + (chains.toll - toll) <= 0:
            kicks.faults = judge.faults
        else:
            undo(ring, 0)
            chains.length, chains.toll, judge.anchor = length, toll, anchor
