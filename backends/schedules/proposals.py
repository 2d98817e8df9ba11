"""The moves of annealing: of a seat, a point in the order, a choice or a floor, or the side search's."""

from lsm.backends.engine.idioms import any_distance
from lsm.backends.engine.search import assign, discard, spell_out
from lsm.backends.parts.repertoire import choose, propose
from lsm.backends.schedules.edits import drag, set_floor
from lsm.backends.schedules.proposer import Proposer, critical_path
from lsm.backends.schedules.shop import NEVER, Shop, is_allowed
from lsm.backends.schedules.waiting import pull, wait
from lsm.compiler.native import call, entry, kernel
from lsm.compiler.proximity.state import State, below, uniform

SHIFT, SWAP, HURRY, REORDER, CHOOSE, WAIT, SIDE = range(7)
_LONGEST_CHAIN = 12


@kernel
def walk(shop: Shop, seat: int, steps: int) -> int:
    """So many seats on, or back, but no further than the machine's last, or than the one that closes it."""
    for _ in range(abs(steps)):
        following = shop.seats[seat].next if steps > 0 else shop.seats[seat].previous
        if (following if steps > 0 else seat) >= shop.first_ring:
            break
        seat = following
    return seat


@kernel
def move_seat(proposer: Proposer, shop: Shop, state: State, swaps: bool) -> bool:
    number, is_forward, most = below(state, shop.first_ring), below(state, 2) == 0, proposer.longest
    if uniform(state) < proposer.focus:
        path = critical_path(proposer, shop, state)
        if path.seats:
            number, most = path.seat[below(state, path.seats)], 1 if below(state, 2) else most
            number = shop.seats[number].previous if is_forward else number
    if number >= shop.first_ring or shop.seats[number].arc < 0 or not shop.seats[number].task:
        return False
    seat, steps = shop.seats[number], int(any_distance(state, most))
    other = walk(shop, number, steps if is_forward else -steps)
    other = shop.seats[other].next if other >= shop.first_ring else other
    if other == number:
        return False
    state.work += 2 * steps
    former, place = seat.previous, shop.seats[other].previous
    if swaps and not is_forward:
        number, other, former = other, number, place
    is_made = call(shop.reseat, shop, number, other if swaps or is_forward else place)
    if is_made and swaps:
        is_made = call(shop.reseat, shop, other, former)
    if is_made and len(proposer.restless) and below(state, 4):  # it would mostly be wrong to keep its floor
        set_floor(shop, shop.seats[number].point, NEVER)
    return bool(is_made)


@kernel
def hurry(shop: Shop, state: State) -> bool:
    """Along a chain of arcs, such as a job, each point passes those that hold it up, or that it holds up."""
    point, is_early, has_moved = 1 + below(state, len(shop.points) - 1), below(state, 2) == 0, False
    odds = 0.5 + 0.5 * uniform(state)
    for _ in range(_LONGEST_CHAIN):
        number = shop.points[point].first_seat
        if number == shop.points[point].first_lane_seat or not shop.seats[number].task:
            break
        seat = shop.seats[number]
        other = seat.previous if is_early else seat.next
        arc = seat.arc if is_early else shop.seats[other].arc
        is_tight = shop.time[shop.source[arc]] + shop.amount[arc] >= shop.time[shop.target[arc]]
        if other < shop.first_ring and (is_tight or has_moved) and uniform(state) < odds:
            if not call(shop.reseat, shop, number, shop.seats[other].previous if is_early else other):
                return False
            has_moved = True
        arc = shop.out_arc[shop.out[point]]
        point = shop.target[arc]
        if shop.seat_of[arc] >= 0 or point == len(shop.points):
            break
    return has_moved


@kernel
def reorder(proposer: Proposer, shop: Shop, state: State) -> bool:
    count = len(shop.points)
    place, distance = 1 + below(state, count - 1), int(any_distance(state, count))
    bound = max(1, min(count - 1, place + distance if below(state, 2) else place - distance))
    point, other = shop.order[place], shop.order[bound]
    if len(proposer.restless) and below(state, 2):
        keeps_time = proposer.sticks and shop.points[point].gains_by_waiting
        time = shop.time[other] + shop.points[other].offset - shop.points[point].offset
        set_floor(shop, point, time if keeps_time else NEVER)
    if bound != place:
        drag(shop, point, bound)
    return bound != place


@kernel
def seat_near(proposer: Proposer, shop: Shop, state: State, number: int, time: float) -> bool:
    """Move a seat that has just joined its machine to about where that is at a time."""
    ring = shop.tasks[shop.seats[number].task].resource
    previous = shop.seats[ring].previous
    while previous == number or (previous != ring and shop.time[shop.seats[previous].point] > time):
        previous = shop.seats[previous].previous
    if below(state, 2):
        previous = walk(
            shop, previous, int(any_distance(state, proposer.longest)) * (2 * below(state, 2) - 1)
        )
    state.work += proposer.longest
    return call(shop.reseat, shop, number, previous) != 0


@kernel
def trade_places(shop: Shop, number: int, ring: int, place: int) -> bool:
    """Send the seat behind this one to the place on another machine that this one has left."""
    other = shop.seats[number].next
    seat = shop.seats[other]
    if other >= shop.first_ring or not seat.is_free:
        return False
    for value in range(shop.domains[seat.first].high + 1):
        task = shop.task_of[seat.origin + value]
        if task and shop.tasks[task].resource == ring and is_allowed(shop, seat.first, value):
            call(shop.choose, shop, seat.first, value)
            is_there = place == ring or (
                shop.seats[place].task and shop.tasks[shop.seats[place].task].resource == ring
            )
            return bool(is_there) and call(shop.reseat, shop, other, place) != 0
    return False


@kernel
def change_choice(proposer: Proposer, shop: Shop, state: State) -> bool:
    variable, side = shop.choices[below(state, len(shop.choices))], shop.side
    if uniform(state) < proposer.focus:
        path = critical_path(proposer, shop, state)
        point = shop.points[path.point[below(state, path.points)] if path.points else 0]
        if point.first_seat < point.stop_seat and shop.seats[point.first_seat].is_free:
            variable = shop.seats[point.first_seat].first
    entry = shop.domains[variable]
    if not entry.is_free:
        if side.space.variables[variable].group < 0 or side.move.count or shop.changes:
            return False
        group = side.space.groups[side.space.variables[variable].group]
        other = side.space.members[group.start + below(state, group.stop - group.start)]
        if shop.value[other] != shop.value[variable]:
            assign(side, variable, shop.value[other])
            assign(side, other, shop.value[variable])
        return take_over(proposer, shop)
    size = entry.high - entry.low
    step = (
        1 + below(state, size)
        if size < 16 or below(state, 2)
        else int(any_distance(state, size)) * (2 * below(state, 2) - 1)
    )
    value = entry.low + (shop.value[variable] - entry.low + step) % (size + 1)
    if not is_allowed(shop, variable, value):
        return False
    is_seated = shop.seats_by[variable + 1] - shop.seats_by[variable] == 1
    number = shop.seat[shop.seats_by[variable]] if is_seated else 0
    seat = shop.seats[number]
    task, place = seat.task, seat.previous
    call(shop.choose, shop, variable, value)
    ring = shop.tasks[task].resource
    if not is_seated or seat.arc < 0 or not seat.task or (task and ring == shop.tasks[seat.task].resource):
        return True
    if not seat_near(proposer, shop, state, number, shop.time[seat.point]):
        return False
    return not task or below(state, 2) == 0 or trade_places(shop, number, ring, place)


@kernel
def take_over(proposer: Proposer, shop: Shop) -> bool:
    """Make the side search's move here. What it does to a time is only a wish."""
    side, is_possible = shop.side, shop.side.move.count > 0
    for index in range(side.move.count):
        variable = side.move.variable[index]
        point = shop.point_of[variable]
        if point >= 0:
            pull(proposer, shop, point, side.trial[variable] * shop.points[point].stride)
        elif shop.domains[variable].is_shown and is_allowed(shop, variable, side.trial[variable]):
            call(shop.choose, shop, variable, side.trial[variable])
        else:
            is_possible = False
    discard(side)
    return is_possible


@entry
def make_move(proposer: Proposer, shop: Shop, state: State) -> int:
    """Make a move. If it returns 0 the move has come to nothing, and is to be undone."""
    draw, kind = uniform(state), 0
    while proposer.odds[kind] < draw:
        kind += 1
    if kind <= SWAP:
        return int(move_seat(proposer, shop, state, kind == SWAP))
    if kind == HURRY:
        return int(hurry(shop, state))
    if kind == REORDER:
        return int(reorder(proposer, shop, state))
    if kind == WAIT:
        return int(wait(proposer, shop, state))
    if kind == CHOOSE:
        for _ in range(1 + (below(state, 4) == 0)):
            if not change_choice(proposer, shop, state):
                return 0
        return 1
    moves = proposer.side_moves
    moves.focus_left = 0
    propose(moves, choose(moves, shop.side), shop.side)
    spell_out(shop.side)
    return int(take_over(proposer, shop))
