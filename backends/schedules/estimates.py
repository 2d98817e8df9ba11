"""The moves of the tabu search, each estimated in constant time from heads and tails.

A *block* is a run of seats of one machine on the critical path. Its first or last seat moves inside, or an
inner one to either end, which is the neighbourhood N7 of Zhang and others. With set-up times any seat moves.
A critical point may also take another value of its choice, at any place on the machine that this gives it.
"""

import math

from lsm.backends.engine.idioms import larger
from lsm.backends.schedules.edits import set_value
from lsm.backends.schedules.paths import Path
from lsm.backends.schedules.shop import NEVER, Shop, gap, is_allowed, tail_by
from lsm.compiler.native import Indices, Integers, Reals, Struct, entry, high_product, kernel
from lsm.compiler.proximity.state import State, below

_GOLDEN = -0x61C8864680B583EB
_LONGEST_INNER_MOVE = 12
_EFFORT = 30_000  # work for the choices in one turn


class Survey(Struct):
    path: Path
    turn: int
    banned_until: Integers  # by a hash of two seats that may not come in that order, or of a seat and a task
    record: float  # a banned move is made all the same if it promises less than this
    # By place in a block: the seat, its time in the block, and its head and tail off the machine.
    block: Indices
    clock: Reals
    head: Reals
    tail: Reals
    # The best move: a seat goes behind another, or past `count` others, perhaps with a new value.
    estimate: float
    ties: int
    seat: int
    previous: int
    count: int  # negative if it goes backward
    value: int  # or -1


@kernel
def ban_of(survey: Survey, one: int, other: int) -> int:
    return high_product(((one << 32) + other) * _GOLDEN, len(survey.banned_until))


@kernel
def is_banned(survey: Survey, one: int, other: int) -> bool:
    return bool(survey.banned_until[ban_of(survey, one, other)] > survey.turn)


@kernel
def head_apart(shop: Shop, number: int) -> float:
    seat = shop.seats[number]
    time = shop.floor[seat.point]
    for arc in range(shop.into[seat.point], shop.into[seat.point + 1]):
        time = larger(time, shop.time[shop.source[arc]] + shop.amount[arc] if arc != seat.arc else NEVER)
    return float(time)


@kernel
def tail_apart(shop: Shop, number: int) -> float:
    seat = shop.seats[number]
    tail = -shop.due[seat.point]
    for exit in range(shop.out[seat.point], shop.out[seat.point + 1]):
        tail = larger(tail, tail_by(shop, exit) if exit != seat.exit else NEVER)
    return float(tail)


@kernel
def may_reach(shop: Shop, one: int, other: int) -> bool:
    """False if times and tails leave no room for a path from one point to the other."""
    if shop.place[one] >= shop.place[other] or shop.place[one] < 0:
        return one == other and shop.place[one] >= 0
    span = shop.points[one].span
    return bool(shop.time[one] + span <= shop.time[other] and shop.tail[one] - span >= shop.tail[other])


@kernel
def is_safe(shop: Shop, number: int, earlier: int, later: int) -> bool:
    """Whether a seat can plainly go after one point and before another without a cycle."""
    seat, safe = shop.seats[number], True
    for exit in range(shop.out[seat.point], shop.out[seat.point + 1]):
        arc = shop.out_arc[exit]
        is_shared = shop.seat_of[arc] >= 0 and shop.target[arc] == earlier
        safe &= exit == seat.exit or is_shared or not may_reach(shop, shop.target[arc], earlier)
    for arc in range(shop.into[seat.point], shop.into[seat.point + 1]):
        is_shared = shop.seat_of[arc] >= 0 and shop.source[arc] == later
        safe &= arc == seat.arc or is_shared or not may_reach(shop, later, shop.source[arc])
    return safe


@kernel
def offer(
    survey: Survey, state: State, estimate: float, seat: int, previous: int, count: int, value: int
) -> None:
    survey.ties = survey.ties + 1 if estimate == survey.estimate else 1
    if survey.ties == 1 or below(state, survey.ties) == 0:
        survey.estimate, survey.seat, survey.previous = estimate, seat, previous
        survey.count, survey.value = count, value


@kernel
def offer_shift(survey: Survey, shop: Shop, state: State, estimate: float, start: int, end: int) -> None:
    """The seat at one place of the block goes to another."""
    seat, passed, nowhere = survey.block[start], survey.block[end], len(shop.points)
    for place in range(min(start + 1, end), max(start, end + 1) if estimate >= survey.record else 0):
        other = survey.block[place]
        if is_banned(survey, other if start < end else seat, seat if start < end else other):
            return
    point = shop.seats[passed].point
    if is_safe(shop, seat, point if start < end else nowhere, nowhere if start < end else point):
        previous = passed if start < end else shop.seats[passed].previous
        offer(survey, state, estimate, seat, previous, end - start, -1)


@kernel
def estimates(
    survey: Survey, shop: Shop, i: int, j: int, head: float, tail: float, both: float
) -> tuple[float, float]:
    """If the seat at place i goes behind that at j, and if that at j goes before that at i.

    Of the seats between them, on the block's clock: the latest head, the longest tail, and the longest path.
    """
    first, last = shop.seats[survey.block[i]], shop.seats[survey.block[j]]
    before, after, clock = shop.seats[first.previous], shop.seats[last.next], survey.clock
    ready, rest, turn = shop.time[before.point], shop.tail[after.point], gap(shop, last.task, first.task)

    enters = ready + gap(shop, before.task, shop.seats[first.next].task) - clock[i + 1]
    delay = larger(enters, larger(head, survey.head[j]))
    start = larger(survey.head[i] + clock[i], clock[j] + delay + turn)
    moved = start + larger(survey.tail[i] - clock[i], gap(shop, first.task, after.task) + rest)
    forward = larger(larger(both, enters + tail), larger(delay + survey.tail[j], moved))

    start = larger(survey.head[j] + clock[j], ready + gap(shop, before.task, last.task))
    enters = larger(start + turn - clock[i], survey.head[i])
    leaves = clock[j - 1] + gap(shop, shop.seats[last.previous].task, after.task) + rest
    backward = larger(start + survey.tail[j] - clock[j], enters + larger(survey.tail[i], tail))
    return forward, larger(backward, larger(both, larger(enters, head) + leaves))


@kernel
def can_open(survey: Survey, shop: Shop, size: int) -> bool:
    """Whether another seat could start the block sooner, as it cannot where the schedule starts."""
    first = shop.seats[survey.block[0]]
    start = shop.time[first.point] + shop.tasks[first.task].offset
    for place in range(1, size):
        task = shop.tasks[shop.seats[survey.block[place]].task]
        if survey.head[place] + survey.clock[place] + task.offset < start:
            return True
    return False


@kernel
def can_close(survey: Survey, shop: Shop, size: int) -> bool:
    last = shop.seats[survey.block[size - 1]]
    rest = shop.tail[last.point] - shop.tasks[last.task].offset - shop.tasks[last.task].length
    for place in range(size - 1):
        task = shop.tasks[shop.seats[survey.block[place]].task]
        if survey.tail[place] - survey.clock[place] - task.offset - task.length < rest:
            return True
    return False


@kernel
def survey_block(survey: Survey, shop: Shop, state: State, seat: int, size: int) -> None:
    """`seat` is its last."""
    clock, last = 0.0, size - 1
    for place in range(last, -1, -1):
        survey.block[place], survey.clock[place] = seat, clock
        survey.head[place] = head_apart(shop, seat) - clock
        survey.tail[place] = tail_apart(shop, seat) + clock
        clock, seat = clock - shop.amount[shop.seats[seat].arc], shop.seats[seat].previous
    has_setups = shop.tasks[shop.seats[survey.block[0]].task].row >= 0
    opens, closes = has_setups or can_open(survey, shop, size), has_setups or can_close(survey, shop, size)
    for anchor in range(size):
        if not (opens if anchor == 0 else closes if anchor == last else has_setups):
            continue
        step, head, tail, both = 1 if anchor < last else -1, NEVER, NEVER, NEVER
        outer = last if anchor == 0 else last - opens
        reach = outer if anchor == 0 or anchor == last else min(last - 1 - anchor, _LONGEST_INNER_MOVE)
        state.work += 25 * reach + 15
        for distance in range(1, reach + 1):
            other = anchor + step * distance
            i, j = min(anchor, other), max(anchor, other)
            forward, backward = estimates(survey, shop, i, j, head, tail, both)
            for turn in range(1 + (distance > 1)):
                estimate = backward if turn else forward
                if estimate <= survey.estimate:
                    offer_shift(survey, shop, state, estimate, j if turn else i, i if turn else j)
            head, tail = larger(head, survey.head[other]), larger(tail, survey.tail[other])
            both = larger(both, head + survey.tail[other] if step > 0 else survey.head[other] + tail)


@entry
def survey_blocks(survey: Survey, shop: Shop, state: State) -> None:
    path, index = survey.path, 0
    while index < path.seats:
        size = 2
        while (
            index + size - 1 < path.seats
            and path.seat[index + size - 1] == shop.seats[path.seat[index + size - 2]].previous
        ):
            size += 1
        survey_block(survey, shop, state, path.seat[index], size)
        index += size - 1


@kernel
def survey_places(survey: Survey, shop: Shop, state: State, number: int, value: int) -> None:
    """The seat's choice has the value, and the amounts have followed."""
    seat = shop.seats[number]
    task = shop.task_of[seat.origin + value]
    head, tail, ring = head_apart(shop, number), tail_apart(shop, number), shop.tasks[task].resource
    bound = min(survey.estimate, survey.record) if is_banned(survey, number, ~task) else survey.estimate
    if head + tail > bound:
        return
    if not task:
        offer(survey, state, head + tail, number, -1, 0, value)
        return
    stays = seat.task and shop.tasks[seat.task].resource == ring
    previous = seat.previous if stays else ring
    while True:
        before = shop.seats[previous]
        after = shop.seats[seat.next if stays else before.next]
        start = larger(head, shop.time[before.point] + gap(shop, before.task, task))
        estimate = start + larger(tail, gap(shop, task, after.task) + shop.tail[after.point])
        is_better = estimate <= survey.estimate and (estimate < bound or bound >= survey.estimate)
        if is_better and (stays or is_safe(shop, number, before.point, after.point)):
            offer(survey, state, estimate, number, previous, 0, value)
        previous = before.next
        state.work += 5
        if stays or previous == ring or start + tail > survey.estimate:
            return


@entry
def survey_choices(survey: Survey, shop: Shop, state: State) -> None:
    """Of a long path only a stretch is looked at."""
    first, enough = below(state, survey.path.points), state.work + _EFFORT + 4 * len(shop.points)
    for index in range(survey.path.points):
        if state.work > enough:
            return
        point = shop.points[survey.path.point[(first + index) % survey.path.points]]
        for number in range(point.first_seat, point.first_lane_seat):
            seat = shop.seats[number]
            if not seat.is_free:
                continue
            variable, entry, former = seat.first, shop.domains[seat.first], shop.value[seat.first]
            for value in range(entry.low, entry.high + 1):
                if value != former and is_allowed(shop, variable, value):
                    set_value(shop, variable, value)
                    survey_places(survey, shop, state, number, value)
                    state.work += 30
            set_value(shop, variable, former)


@kernel
def begin(survey: Survey) -> None:
    survey.estimate, survey.seat, survey.ties = math.inf, -1, 0
