"""List scheduling: each point in turn takes the earliest time at which all its tasks find room."""

import math

from lsm.backends.engine.idioms import larger
from lsm.backends.schedules.shop import NEVER, Lane, Shop, earliest, tail_of
from lsm.compiler.native import call, entry, kernel

FORWARD, BACKWARD = 1, -1
_LONG, _STRETCH = 1000, 128  # in a long order, a point looks for gaps only among the last two stretches
_RETRIES = 32  # placements for each point, when arcs that lead backward are broken


@kernel
def segment_at(shop: Shop, lane: Lane, time: float) -> int:
    at, count = lane.first, lane.stop - lane.first
    while count > 1:
        half = count >> 1
        at, count = at + half * (shop.begin[at + half] <= time), count - half
    return at


@kernel
def first_gap(shop: Shop, lane: Lane, start: float, length: float, demand: int) -> float:
    at = last = segment_at(shop, lane, start)
    while True:
        end, fits = shop.begin[last + 1], (shop.free[last] - demand) & lane.guard == lane.guard
        start, at = start if fits else end, at if fits else last + 1
        if fits & (end >= start + length):
            lane.at, lane.last = at, last
            return start
        last += 1


@kernel
def split(shop: Shop, lane: Lane, segment: int, time: float) -> None:
    begin, free = time, shop.free[segment]
    for at in range(segment + 1, lane.stop + 2):
        begin, shop.begin[at] = shop.begin[at], begin
        free, shop.free[at] = shop.free[at], free
    lane.stop += 1


@kernel
def occupy(shop: Shop, lane: Lane, start: float, length: float, demand: int) -> None:
    """Take the gap that was found last."""
    at, last = lane.at, lane.last
    if shop.begin[last + 1] > start + length:
        split(shop, lane, last, start + length)
    if shop.begin[at] < start:
        split(shop, lane, at, start)
        at, last = at + 1, last + 1
    while at <= last:
        shop.free[at] -= demand
        at += 1


@kernel
def release(shop: Shop, lane: Lane, start: float, length: float, demand: int) -> None:
    """Undo an `occupy`. Only boundaries at which the free room changes are sure to be there."""
    at = segment_at(shop, lane, start)
    last = segment_at(shop, lane, start + length)
    lane.at, lane.last = at, last - (shop.begin[last] == start + length)
    occupy(shop, lane, start, length, -demand)
    to = max(at, lane.first + 1)
    for segment in range(to, lane.stop):
        shop.begin[to], shop.free[to] = shop.begin[segment], shop.free[segment]
        to += shop.free[to] != shop.free[to - 1]
    lane.stop, shop.begin[to] = to, math.inf


@kernel
def clear_lanes(shop: Shop) -> None:
    for number in range(len(shop.lanes)):
        shop.lanes[number].full = shop.lanes[number].guard
    for number in range(len(shop.shares)):
        share = shop.shares[number]
        room = larger(shop.amount[share.amount], 0.0) * share.scale + 1e-3
        shop.lanes[share.lane].full += min(int(room), share.most) << share.shift
    for number in range(len(shop.lanes)):
        lane = shop.lanes[number]
        lane.stop, shop.free[lane.first] = lane.first + 1, lane.full
        shop.begin[lane.first], shop.begin[lane.stop] = NEVER, math.inf


@kernel
def settle(shop: Shop, number: int, time: float, direction: int) -> float:
    """Place a point at `time` or later. Point 0 cannot wait, and nor does a task that would never fit."""
    point = shop.points[number]
    first, stop = point.first_lane_seat, point.stop_seat
    is_awkward = shop.is_awkward[number] and direction == FORWARD
    is_sure = number == 0 or (stop - first <= 1 and not is_awkward)
    while True:
        tried = time
        if is_awkward:
            shop.time[number] = time
            call(shop.admit, shop, number)
            time = shop.time[number]
        for at in range(first, stop):
            seat = shop.seats[at]
            task, seat.taken = shop.tasks[seat.task], NEVER
            lane = shop.lanes[task.resource]
            if (lane.full - task.demand) & lane.guard != lane.guard or not seat.task:
                continue
            offset = task.offset if direction == FORWARD else -task.offset - task.length
            start = first_gap(shop, lane, time + offset, task.length, task.demand)
            if start > time + offset and (not is_sure or (stop - first == 1 and number)):
                time = larger(time, start - offset)
            if is_sure and start - offset <= time + 1e-9 + 4e-16 * abs(start):
                occupy(shop, lane, start, task.length, task.demand)
                seat.taken = start
        if is_sure:
            return time
        is_sure = time == tried


@kernel
def unsettle(shop: Shop, number: int) -> None:
    for at in range(shop.points[number].first_lane_seat, shop.points[number].stop_seat):
        seat = shop.seats[at]
        task = shop.tasks[seat.task]
        if seat.taken > NEVER:
            release(shop, shop.lanes[task.resource], seat.taken, task.length, task.demand)


@kernel
def push_back(shop: Shop, place: int, extra: float) -> int:
    """Make the targets of a point's backward arcs wait. Returns the first place that must be done again."""
    point, again = shop.order[place], place + 1
    for arc in range(shop.back[point], shop.back[point + 1]):
        target, time = shop.target[arc], shop.time[point] + shop.amount[arc]
        is_placed = shop.place[target] <= place
        if time > (shop.time[target] if is_placed else shop.pushed[target]):
            shop.pushed[target] = time + extra * is_placed
            again = min(again, shop.place[target])
    return again


@kernel
def place_one(shop: Shop, place: int, frontier: float, direction: int) -> float:
    """Returns when its tasks start."""
    is_forward = direction == FORWARD
    number = shop.order[place if is_forward or place == 0 else len(shop.points) - place]
    point, time = shop.points[number], 0.0
    if number:
        time = larger(earliest(shop, number), shop.pushed[number]) if is_forward else tail_of(shop, number)
        time = larger(
            time, frontier - direction * point.offset if point.first_lane_seat < point.stop_seat else NEVER
        )
    time = settle(shop, number, time, direction)
    (shop.time if is_forward else shop.tail)[number] = time
    return time + direction * point.offset


@entry
def place_all(shop: Shop, direction: int) -> int:
    """Forward it works out the times. Backward it works out the tails, in mirrored time. Returns the work."""
    count = len(shop.points)
    has_back = direction == FORWARD and shop.back[0] < shop.back[count]
    clear_lanes(shop)
    for point in range(count if has_back else 0):
        shop.pushed[point] = NEVER
    place = turns = furthest = retries = 0
    frontier, coming, least = NEVER, NEVER, math.inf
    while place < count:
        least = min(least, place_one(shop, place, frontier, direction))
        place, turns = place + 1, turns + 1
        if place > furthest:
            furthest, retries = place, 0
            if count > _LONG and place % _STRETCH == 0:
                frontier, coming, least = coming, least, math.inf
        if has_back:
            is_slow = turns > _RETRIES * (place + _STRETCH) // 2
            again = push_back(shop, place - 1, float(int(shop.unit * retries * is_slow)))
            retries += again < place
            while place > again and turns < _RETRIES * (count + _STRETCH):
                place -= 1
                unsettle(shop, shop.order[place])
    shop.clash = 0.0
    for at in range(shop.first_ring if direction == FORWARD else 0):
        seat = shop.seats[at]
        is_unplaced = seat.arc < 0 and seat.task and seat.taken == NEVER
        shop.clash += shop.tasks[seat.task].length if is_unplaced else 0.0
    return turns * (20 + 50 * len(shop.seats) // count)
