"""Changing a schedule's choices and order, and taking that back. The caller works out the times."""

import numpy as np

from lsm.backends.engine.idioms import larger
from lsm.backends.schedules.shop import NEVER, Shop, cleared, gap, picked
from lsm.compiler.native import entry, kernel

_ROUNDING, _SHRINK = 5e-10, 1 - 4e-16  # so that a time on its grid is never rounded up again


@kernel
def touch(shop: Shop, point: int) -> None:
    """Nowhere always counts as touched."""
    shop.touched[shop.touches] = point
    shop.touches += 1 - shop.is_touched[point]
    shop.is_touched[point] = 1


@kernel
def set_floor(shop: Shop, point: int, time: float) -> None:
    shop.floor[point] = larger(shop.points[point].low, min(time, shop.points[point].high))
    touch(shop, point)


@kernel
def link(shop: Shop, one: int, other: int) -> None:
    seat, following = shop.seats[one], shop.seats[other]
    seat.next, following.previous = other, one
    shop.source[following.arc], shop.out_arc[seat.exit] = seat.point, following.arc
    shop.amount[following.arc] = gap(shop, seat.task, following.task)
    touch(shop, seat.point)
    touch(shop, following.point)


@kernel
def vacate(shop: Shop, number: int) -> None:
    seat = shop.seats[number]
    shop.source[seat.arc], shop.out_arc[seat.exit] = len(shop.points), shop.no_arc
    shop.amount[seat.arc] = NEVER


@kernel
def relink(shop: Shop, number: int, task: int, previous: int) -> None:
    """Give a seat on a machine a task, and put it behind another seat of that task's machine."""
    seat = shop.seats[number]
    if seat.task:
        link(shop, seat.previous, seat.next)
    seat.task = task
    if task:
        following = shop.seats[previous].next
        link(shop, previous, number)
        link(shop, number, following)
    else:
        vacate(shop, number)
        touch(shop, seat.point)


@kernel
def note_seat(shop: Shop, number: int) -> None:
    at, seat = 3 * shop.reseats, shop.seats[number]
    shop.reseated[at], shop.reseated[at + 1], shop.reseated[at + 2] = number, seat.task, seat.previous
    shop.reseats += 1


@kernel
def work_out(shop: Shop, number: int) -> None:
    formula = shop.formulas[number]
    amount = formula.const
    for at in range(formula.first, formula.stop):
        part = shop.parts[at]
        term = part.coef * shop.table[picked(shop, part)] + part.const
        amount += (0.0 if term > 0 else NEVER) if part.waives else term
    shop.amount[formula.amount] = amount


@kernel
def set_value(shop: Shop, variable: int, value: int) -> None:
    """Only the amounts follow."""
    shop.value[variable] = value
    for at in range(shop.formulas_by[variable], shop.formulas_by[variable + 1]):
        work_out(shop, shop.formula[at])


@entry
def choose(shop: Shop, variable: int, value: int) -> None:
    """A seat that changes machines joins the new one where the order has it."""
    shop.chosen[2 * shop.changes], shop.chosen[2 * shop.changes + 1] = variable, shop.value[variable]
    shop.changes += 1
    set_value(shop, variable, value)
    for at in range(shop.formulas_by[variable], shop.formulas_by[variable + 1]):
        touch(shop, shop.formulas[shop.formula[at]].source)
        touch(shop, shop.formulas[shop.formula[at]].target)
    for at in range(shop.seats_by[variable], shop.seats_by[variable + 1]):
        number = shop.seat[at]
        seat = shop.seats[number]
        task = shop.task_of[picked(shop, seat)]
        note_seat(shop, number)
        if seat.arc < 0:
            seat.task = task
            continue
        previous = shop.seats[shop.tasks[task].resource].previous if task else 0
        while task and shop.place[shop.seats[previous].point] >= shop.place[seat.point]:
            previous = shop.seats[previous].previous
        relink(shop, number, task, previous)


@kernel
def drag(shop: Shop, point: int, bound: int) -> bool:
    """Move a point just past place `bound` with all that must go along. False if the point there is one."""
    start = shop.place[point]
    step, first, last = 1 if bound > start else -1, min(start, bound), max(start, bound)
    shop.first_moved, shop.last_moved = min(shop.first_moved, first), max(shop.last_moved, last)
    obstacle, to, dragged = shop.order[bound], start, 0
    shop.is_marked[point] = 1
    for distance in range(last - first + 1):
        here = shop.order[start + step * distance]
        if not shop.is_marked[here]:
            shop.order[to], shop.place[here] = here, to
            to += step
            continue
        shop.spare[dragged] = here
        dragged += 1
        ends = shop.out if step > 0 else shop.into
        for at in range(ends[here], ends[here + 1]):
            other = shop.target[shop.out_arc[at]] if step > 0 else shop.source[at]
            if first <= shop.place[other] <= last and (shop.place[other] - start) * step > distance:
                shop.is_marked[other] = 1
    is_stuck = shop.is_marked[obstacle]
    for index in range(dragged):
        here = shop.spare[index]
        shop.order[to], shop.place[here], shop.is_marked[here] = here, to, 0
        to += step
    return not is_stuck


@kernel
def pass_elsewhere(shop: Shop, number: int, passed: int) -> None:
    """A seat has passed a point. So must its own point on any other machine that the two share."""
    point, other = shop.points[shop.seats[number].point], shop.points[passed]
    is_forward = shop.place[passed] > shop.place[shop.seats[number].point]
    for own in range(point.first_seat, point.first_lane_seat):
        task = shop.seats[own].task
        for at in range(other.first_seat, other.first_lane_seat if task and own != number else 0):
            if shop.seats[at].task and shop.tasks[shop.seats[at].task].resource == shop.tasks[task].resource:
                note_seat(shop, own)
                relink(shop, own, task, at if is_forward else shop.seats[at].previous)


@entry
def reseat(shop: Shop, number: int, previous: int) -> int:
    """Move a seat behind another of its machine. If that makes a cycle it returns 0, and must be undone."""
    seat = shop.seats[number]
    if previous == number or previous == seat.previous:
        return 1
    note_seat(shop, number)
    relink(shop, number, seat.task, previous)
    place, passed = shop.place[seat.point], shop.seats[previous].point
    passed = passed if shop.place[passed] > place else shop.seats[seat.next].point
    bound = shop.place[passed]
    if bound < 0 or (bound > place and passed != shop.seats[previous].point):
        return 1
    pass_elsewhere(shop, number, passed)
    return int(drag(shop, seat.point, bound))


@kernel
def forget(shop: Shop) -> None:
    shop.touches = shop.reseats = shop.changes = shop.last_moved = 0
    shop.first_moved = len(shop.points)


@kernel
def keep(shop: Shop) -> None:
    for place in range(shop.first_moved, shop.last_moved + 1):
        shop.former_order[place] = shop.order[place]
    for index in range(shop.touches):
        point = shop.touched[index]
        shop.former_time[point], shop.former_floor[point] = shop.time[point], shop.floor[point]
        shop.is_touched[point] = 0
    forget(shop)


@entry
def undo(shop: Shop) -> None:
    for place in range(shop.first_moved, shop.last_moved + 1):
        shop.order[place] = shop.former_order[place]
        shop.place[shop.order[place]] = place
    for index in range(shop.changes - 1, -1, -1):
        set_value(shop, shop.chosen[2 * index], shop.chosen[2 * index + 1])
    for index in range(shop.reseats - 1, -1, -1):
        number, task = shop.reseated[3 * index], shop.reseated[3 * index + 1]
        if shop.seats[number].arc < 0:
            shop.seats[number].task = task
        else:
            relink(shop, number, task, shop.reseated[3 * index + 2])
    for index in range(shop.touches):
        point = shop.touched[index]
        shop.time[point], shop.floor[point] = shop.former_time[point], shop.former_floor[point]
        shop.is_touched[point] = 0
    forget(shop)


@entry
def admit(shop: Shop, number: int) -> None:
    """Raise an awkward point's time to the next that it can take."""
    point, time, start = shop.points[number], shop.time[number], NEVER
    while time > start:
        start = time
        for at in range(point.first_seat, point.first_lane_seat):
            seat = shop.seats[at]
            task = shop.tasks[seat.task]
            if task.calendar:
                free = cleared(shop, task.calendar, time + task.offset, task.length)
                time = free - task.offset if free > time + task.offset else time
            earlier = shop.seats[seat.previous]
            while task.reach and earlier.point < len(shop.points):
                began = shop.time[earlier.point] + shop.tasks[earlier.task].offset
                if began + task.reach <= time + task.offset:
                    break
                time = larger(time, shop.time[earlier.point] + gap(shop, earlier.task, seat.task))
                earlier = shop.seats[earlier.previous]
        if point.stride:
            value = cleared(shop, point.calendar, np.ceil((time * _SHRINK - _ROUNDING) / point.stride), 1.0)
            time = larger(time, value * point.stride)
    shop.time[number] = time
