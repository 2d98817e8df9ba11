"""Annealing on orders, choices and floors, for any objective and any side constraints."""

import math

from lsm.backends.engine.idioms import larger
from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import accept, beats, discard, price, running
from lsm.backends.schedules.edits import keep, touch
from lsm.backends.schedules.ledger import (
    Ledger,
    charged,
    excess,
    goes_on,
    retime,
    show_choice,
    show_time,
    time_all,
    unruly,
)
from lsm.backends.schedules.proposer import Proposer
from lsm.backends.schedules.shop import Shop
from lsm.compiler.native import Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.state import State, uniform

_PENALTY_STEP = 1.002
_LARGE = 1000  # with so many points, not every step of a descent is recorded
_REFRESH = 4096  # moves


class Annealer(Struct):
    proposer: Proposer
    make_move: int
    level: int  # the one that it lowers; those before it are constraints, with ceilings
    ceiling: Reals
    depth: int  # how many seats further on a seat can hold up directly; 0 if it can hold up any point
    # Temperatures, the penalty and rises are in multiples of the level's worth.
    hot: float
    cold: float
    rise: float  # the sum over the uphill moves of the last stretch
    rises: int
    penalty: float
    own: Reals  # by level, with the move on trial
    total: Reals
    assess_at: int
    lows: Reals  # the least cost in each stretch of the leg; the last stretch has no uphill moves


@kernel
def touch_followers(shop: Shop, point: int, depth: int) -> int:
    """Returns the last place of any."""
    last = 0
    for exit in range(shop.out[point], shop.out[point + 1]):
        target = shop.target[shop.out_arc[exit]]
        touch(shop, target)
        last = max(last, shop.place[target])
    own = shop.points[point]
    for number in range(own.first_seat, own.first_lane_seat if depth > 1 else 0):
        later = shop.seats[number].next if shop.seats[number].task else shop.first_ring
        for _ in range(depth):
            if later < shop.first_ring:
                touch(shop, shop.seats[later].point)
                last, later = max(last, shop.place[shop.seats[later].point]), shop.seats[later].next
    return last


@kernel
def align_moved(proposer: Proposer, shop: Shop, state: State) -> None:
    """Give new times to the seats around those that a move has taken out or put in."""
    for index in range(2 * min(shop.reseats, 4) if proposer.align else 0):
        number, task = shop.reseated[3 * (index >> 1)], shop.reseated[3 * (index >> 1) + 1]
        if not index & 1 and task:
            number = shop.reseated[3 * (index >> 1) + 2]
        seat = shop.seats[number]
        if number >= shop.first_ring or (seat.arc >= 0 and seat.task):
            state.work += call(proposer.align, proposer.aligner, shop, number)


@kernel
def spread(shop: Shop, depth: int) -> int:
    """Bring the times up to a move, and touch those that change. Returns the work."""
    if not depth:
        work = time_all(shop)
        for point in range(len(shop.points)):
            if shop.time[point] != shop.former_time[point]:
                touch(shop, point)
        return work
    for index in range(shop.touches if depth > 1 else 0):
        touch_followers(shop, shop.touched[index], depth)
    first, last = len(shop.points), 0
    for index in range(shop.touches):
        first, last = min(first, shop.place[shop.touched[index]]), max(last, shop.place[shop.touched[index]])
    place = max(first, 1)
    while place <= last:
        point = shop.order[place]
        if shop.is_touched[point]:
            retime(shop, point)
            if shop.time[point] != shop.former_time[point]:
                last = max(last, touch_followers(shop, point, depth))
        place += 1
    return last - first + 10 * shop.touches


@kernel
def price_move(annealer: Annealer, ledger: Ledger) -> None:
    """Fill in `own` and `total`, and put the move on trial in the side search."""
    shop, side = ledger.shop, ledger.shop.side
    for level in range(len(ledger.own)):
        annealer.own[level], side.delta[level] = ledger.own[level], 0.0
    late = 0.0
    for index in range(shop.touches):
        number = shop.touched[index]
        point, time = shop.points[number], shop.time[number]
        late += excess(time - point.high) - excess(shop.former_time[number] - point.high)
        for at in range(point.first_charge, point.stop_charge):
            annealer.own[shop.charges[at].level] += charged(shop, at, time) - shop.charges[at].paid
        if point.is_watched:
            show_time(shop, number)
    annealer.own[0] = excess(annealer.own[0] + late)
    for index in range(shop.changes):
        show_choice(shop, shop.chosen[2 * index])
    if ledger.show_lists:
        call(ledger.show_lists, ledger.lists, shop, 0)
    if side.move.count:
        price(side, math.inf)
    for level in range(1, len(ledger.own)):
        annealer.total[level] = annealer.own[level] + side.cost[level] + side.delta[level]
    annealer.total[0] = (annealer.own[0] + unruly(shop)) / shop.unit + excess(side.weighted + side.delta[0])


@kernel
def violation(annealer: Annealer, ledger: Ledger, total: Reals) -> float:
    amount = total[0]
    for level in range(1, annealer.level):
        amount += excess((total[level] - annealer.ceiling[level]) / ledger.worth[level])
    return float(amount)


@kernel
def rise_of(annealer: Annealer, ledger: Ledger) -> float:
    level = annealer.level
    rise = violation(annealer, ledger, annealer.total) - violation(annealer, ledger, ledger.total)
    if not level:
        return rise
    return float(
        annealer.penalty * rise + (annealer.total[level] - ledger.total[level]) / ledger.worth[level]
    )


@kernel
def commit(annealer: Annealer, ledger: Ledger) -> None:
    shop = ledger.shop
    for index in range(shop.touches):
        number = shop.touched[index]
        point = shop.points[number]
        for at in range(point.first_charge, point.stop_charge):
            shop.charges[at].paid = charged(shop, at, shop.time[number])
        if annealer.proposer.sticks and point.gains_by_waiting:
            shop.floor[number] = shop.time[number]
    keep(shop)
    if shop.side.move.count:
        accept(shop.side)
    for level in range(len(ledger.own)):
        ledger.own[level], ledger.total[level] = annealer.own[level], annealer.total[level]
    annealer.proposer.path_uses = 0
    search, count = ledger.search, len(shop.points)
    if beats(search, ledger.total, ledger.best_total) and (
        count < _LARGE or search.work > annealer.assess_at
    ):
        call(ledger.assess, ledger)
        annealer.assess_at = search.work + 50 * count


@entry
def anneal(annealer: Annealer, ledger: Ledger, leg: Leg) -> None:
    """Go on from the arranged schedule. On level 0 it stops at the first solution."""
    shop, search, side = ledger.shop, ledger.search, ledger.shop.side
    search.steps, search.work = search.steps + running(search), search.work + time_all(shop)
    for point in range(len(shop.points)):
        touch(shop, point)
    keep(shop)
    call(ledger.assess, ledger)
    annealer.proposer.path_uses, temperature, turn, stretch = 0, 0.0, 0, 0
    while goes_on(ledger, leg) and (annealer.level or ledger.best_total[0] > 0):
        search.steps, turn, began, clash = search.steps + 1, turn + 1, side.work, shop.clash
        if turn % 16 == 1:
            done = min(progress(leg, search), 0.999)
            temperature = annealer.hot * (annealer.cold / annealer.hot) ** done
            stretch = int(done * len(annealer.lows))
        if turn % (_REFRESH + len(shop.points)) == 0:
            call(ledger.assess, ledger)
        if not call(annealer.make_move, annealer.proposer, shop, search):
            call(shop.undo, shop)
            search.work += 60
            continue
        align_moved(annealer.proposer, shop, search)
        search.work += spread(shop, annealer.depth) + 2 * max(shop.last_moved - shop.first_moved, 0) + 150
        price_move(annealer, ledger)
        rise = rise_of(annealer, ledger)
        is_made = rise <= 1e-12
        if not is_made and stretch + 1 < len(annealer.lows):
            is_made = rise < -temperature * math.log(uniform(search) + 1e-300)
        elif not is_made and (not annealer.level or violation(annealer, ledger, annealer.total) == 0):
            annealer.rise, annealer.rises = annealer.rise + rise, annealer.rises + 1
        if is_made:
            commit(annealer, ledger)
        else:
            discard(side)
            call(shop.undo, shop)
            shop.clash = clash
        step = _PENALTY_STEP if violation(annealer, ledger, ledger.total) > 0 else 1 / _PENALTY_STEP
        if step < 1 or not annealer.level:
            annealer.lows[stretch] = min(annealer.lows[stretch], ledger.total[annealer.level])
        annealer.penalty = min(larger(annealer.penalty * step, 0.05), 1e6)
        search.work += side.work - began
    call(ledger.assess, ledger)
