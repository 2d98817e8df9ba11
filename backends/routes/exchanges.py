"""Moves that cut one or two routes and join the pieces anew, priced from running sums along the routes."""

from lsm.backends.engine.search import Search
from lsm.backends.routes.fleet import NOBODY, Fleet, arc, charge, energy_of, link, pace_of
from lsm.backends.routes.timing import arrival, timing_of, warp_onward, window_of
from lsm.backends.routes.trials import touch
from lsm.backends.routes.verdict import Judge, side_slack
from lsm.compiler.native import Indices, Records, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below, random_bits
from lsm.compiler.routes.gauges import Gauge

_NEAREST = 12


class Sums(Struct):
    """Of one gauge, from a route's start to a member: the weights, the arcs, and the arcs turned around."""

    weights: float
    onward: float
    backward: float


class Piece(Struct):
    """Ranks `first` to `last` of a list, backwards if `first > last`."""

    place: int
    first: int
    last: int


class Splicer(Struct):
    judge: Judge
    near: Indices
    breadth: int
    first_list: Indices
    sums: Records[Sums]  # by member and column
    side_margin: float  # how much the side search is taken to gain at most
    # The first `split` pieces are to be list `one`, and any others list `other`.
    pieces: Records[Piece]
    count: int
    split: int
    one: int
    other: int
    promise: float  # their price


@kernel
def sum_up(splicer: Splicer, place: int) -> None:
    fleet = splicer.judge.fleet
    route = fleet.routes[place]
    for column in range(fleet.width):
        gauge, weights, onward, backward = fleet.gauges[place * fleet.width + column], 0.0, 0.0, 0.0
        for rank in range(route.length):
            member, before = fleet.stop[route.base + rank], fleet.stop[route.base + max(rank - 1, 0)]
            if rank and gauge.stride:
                onward += arc(fleet, gauge, before, member)
                backward += arc(fleet, gauge, member, before)
            weights += fleet.table[gauge.members + member]
            sums = splicer.sums[member * fleet.width + column]
            sums.weights, sums.onward, sums.backward = weights, onward, backward
    route.is_summed = 1


@kernel
def add(splicer: Splicer, place: int, low: int, high: int, turned: int) -> None:
    if low <= high:
        piece = splicer.pieces[splicer.count]
        piece.place, piece.first, piece.last = place, high if turned else low, low if turned else high
        splicer.count += 1


@kernel
def member_of(fleet: Fleet, piece: Piece, step: int) -> int:
    rank = piece.first + step if piece.first <= piece.last else piece.first - step
    return int(fleet.stop[fleet.routes[piece.place].base + rank])


@kernel
def within(splicer: Splicer, gauge: Gauge, column: int, piece: Piece, head: int, tail: int) -> float:
    """A piece's amount. The sums of its own list serve if that has the same tables."""
    fleet = splicer.judge.fleet
    own, amount = fleet.gauges[piece.place * fleet.width + column], fleet.table[gauge.members + head]
    if own.arcs != gauge.arcs or own.members != gauge.members:
        for step in range(1, abs(piece.last - piece.first) + 1):
            member = member_of(fleet, piece, step)
            amount += link(fleet, gauge, head, member) + fleet.table[gauge.members + member]
            head = member
        return float(amount)
    start, end = splicer.sums[head * fleet.width + column], splicer.sums[tail * fleet.width + column]
    if piece.first <= piece.last:
        return float(amount + end.weights - start.weights + gauge.scale * (end.onward - start.onward))
    weights = fleet.table[gauge.members + tail] + start.weights - end.weights
    return float(weights + gauge.scale * (start.backward - end.backward))


@kernel
def amount_of(splicer: Splicer, place: int, column: int, low: int, high: int) -> float:
    fleet, before = splicer.judge.fleet, NOBODY
    gauge = fleet.gauges[place * fleet.width + column]
    amount = gauge.const
    for index in range(low, high):
        piece = splicer.pieces[index]
        base = fleet.routes[piece.place].base
        head, tail = fleet.stop[base + piece.first], fleet.stop[base + piece.last]
        amount += link(fleet, gauge, before, head) + within(splicer, gauge, column, piece, head, tail)
        before = tail
    return amount + link(fleet, gauge, before, NOBODY)


@kernel
def warp_of(splicer: Splicer, chain: int, place: int, low: int, high: int) -> float:
    """Only the pieces between a route's own start and the end of a like route are walked."""
    fleet = splicer.judge.fleet
    pace, before, start, warp = pace_of(fleet, chain, place), NOBODY, 0.0, 0.0
    for index in range(low, high):
        piece = splicer.pieces[index]
        route, own = fleet.routes[piece.place], pace_of(fleet, chain, piece.place)
        if index == low and piece.first == 0 and piece.place == place:
            before = fleet.stop[route.base + piece.last]
            start, warp = timing_of(fleet, pace, before).early, timing_of(fleet, pace, before).before
        elif (
            index == high - 1
            and piece.last == route.length - 1
            and own.gaps == pace.gaps
            and own.deadline == pace.deadline
        ):
            return warp + warp_onward(fleet, pace, before, start, member_of(fleet, piece, 0))
        else:
            for step in range(abs(piece.last - piece.first) + 1):
                member = member_of(fleet, piece, step)
                ready = arrival(fleet, pace, before, start, member)
                before, start = member, min(ready, window_of(fleet, pace, member).close)
                warp += ready - start
    return warp + warp_onward(fleet, pace, before, start, NOBODY)


@kernel
def price_pieces(splicer: Splicer, bound: float) -> float:
    """The change in energy if nobody were late any more, or some lesser figure that passes the bound."""
    fleet, lists = splicer.judge.fleet, 1 + (splicer.other != splicer.one)
    change = -energy_of(fleet, splicer.one) - (energy_of(fleet, splicer.other) if lists > 1 else 0.0)
    for column in range(fleet.width + fleet.chains):
        for turn in range(lists):
            place, low = (splicer.other, splicer.split) if turn else (splicer.one, 0)
            high = splicer.split if turn + 1 < lists else splicer.count
            if column >= fleet.width:
                weight = fleet.warp_weight * pace_of(fleet, column - fleet.width, place).weight
                change += weight * warp_of(splicer, column - fleet.width, place, low, high)
            else:
                amount = amount_of(splicer, place, column, low, high)
                change += charge(fleet.gauges[place * fleet.width + column], amount) if column else amount
        if change > bound:
            break
    return change


@kernel
def splice_within(splicer: Splicer, search: Search, place: int, here: int, there: int) -> None:
    """Turn a stretch around or move it, so that two members meet."""
    bits, end = random_bits(search), splicer.judge.fleet.routes[place].length - 1
    side = bits & 1
    if bits & 2:
        low, high = min(here, there) + side, max(here, there) - 1 + side
        if low < high:
            add(splicer, place, 0, low - 1, 0)
            add(splicer, place, low, high, 1)
            add(splicer, place, high + 1, end, 0)
        return
    far = min(max(here + below(search, 3 if bits & 8 else 30) * (1 if bits & 4 else -1), 0), end)
    low, high, gap = min(here, far), max(here, far), there + side
    turned = int(here != (low if side else high))
    if gap < low:
        add(splicer, place, 0, gap - 1, 0)
        add(splicer, place, low, high, turned)
        add(splicer, place, gap, low - 1, 0)
        add(splicer, place, high + 1, end, 0)
    elif gap > high + 1:
        add(splicer, place, 0, low - 1, 0)
        add(splicer, place, high + 1, gap - 1, 0)
        add(splicer, place, low, high, turned)
        add(splicer, place, gap, end, 0)


@kernel
def splice_between(splicer: Splicer, search: Search, here: int, there: int) -> None:
    """Trade a stretch from `here` on for one after `there`. Either may be short, or run to the end."""
    bits, one, other, routes = random_bits(search), splicer.one, splicer.other, splicer.judge.fleet.routes
    end, other_end = routes[one].length - 1, routes[other].length - 1
    if bits & 7 == 0:  # the two starts make one route and the two ends the other
        here, there = (here - 1, there - 1) if bits & 8 and there >= 0 else (here, there)
        add(splicer, one, 0, here, 0)
        add(splicer, other, 0, there, 1)
        splicer.split = splicer.count
        add(splicer, one, here + 1, end, 1)
        add(splicer, other, there + 1, other_end, 0)
        return
    last, other_last, turned = end, other_end, 0
    if bits & 6:
        last, other_last = min(here + below(search, 3), end), min(there + below(search, 4), other_end)
        if bits & 8 and there >= 0:  # it goes before the neighbour instead
            here, last, turned = max(2 * here - last, 0), here, 0
            there, other_last = max(2 * there - other_last - 1, -1), there - 1
        turned = int(bits & 48 == 0)
    add(splicer, one, 0, here - 1, 0)
    add(splicer, other, there + 1, other_last, turned)
    add(splicer, one, last + 1, end, 0)
    splicer.split = splicer.count
    add(splicer, other, 0, there, 0)
    add(splicer, one, here, last, 0)
    add(splicer, other, other_last + 1, other_end, 0)


@kernel
def propose(splicer: Splicer, search: Search) -> None:
    fleet, splicer.count = splicer.judge.fleet, 0
    member = below(search, len(fleet.owner))
    other = splicer.near[member * splicer.breadth + below(search, min(splicer.breadth, _NEAREST))]
    splicer.one, splicer.other = fleet.owner[member], fleet.owner[other]
    here, there = fleet.rank[member], fleet.rank[other]
    if splicer.one == NOBODY or fleet.routes[splicer.one].is_frozen:
        return
    if splicer.other == NOBODY or below(search, 16) == 0:  # the start of any list, such as an empty one
        deal = splicer.judge.deal[splicer.one]
        splicer.other = splicer.first_list[deal] + below(
            search, splicer.first_list[deal + 1] - splicer.first_list[deal]
        )
        here, there = here * (random_bits(search) & 1), -1
    if splicer.one == splicer.other:
        splice_within(splicer, search, splicer.one, here, max(there, 0))
    elif not fleet.routes[splicer.other].is_frozen:
        splice_between(splicer, search, here, there)


@kernel
def carry_out(splicer: Splicer) -> None:
    judge, fleet = splicer.judge, splicer.judge.fleet
    for place in (splicer.one, splicer.other):
        touch(fleet, place)
    fleet.routes[splicer.one].length = fleet.routes[splicer.other].length = 0
    for index in range(splicer.count):
        piece = splicer.pieces[index]
        route = fleet.routes[splicer.one if index < splicer.split else splicer.other]
        saved = fleet.routes[piece.place].saved
        for step in range(abs(piece.last - piece.first) + 1):
            rank = piece.first + step if piece.first <= piece.last else piece.first - step
            fleet.stop[route.base + route.length] = fleet.saved_stop[saved + rank]
            route.length += 1
    for index in range(fleet.touches):
        call(judge.recount, fleet, fleet.touched[index])


@entry
def exchange(splicer: Splicer, search: Search, bound: float) -> int:
    """Try one move. Returns whether it was made."""
    judge, fleet = splicer.judge, splicer.judge.fleet
    propose(splicer, search)
    search.work += 15
    if not splicer.count:
        return 0
    for place in (splicer.one, splicer.other):
        if not fleet.routes[place].is_summed:
            sum_up(splicer, place)
            search.work += 5 * fleet.width * fleet.routes[place].length
    search.work += 45
    lenient = bound + min(side_slack(judge), splicer.side_margin)
    splicer.promise = price_pieces(splicer, lenient)
    if splicer.promise > lenient:
        return 0
    carry_out(splicer)
    search.work += 4 * fleet.width * fleet.saved
    return call(judge.settle, judge, search, bound)
