"""Putting all points in order at once, by their keys."""

from lsm.backends.engine.idioms import larger
from lsm.backends.schedules.edits import keep, link, vacate, work_out
from lsm.backends.schedules.shop import NEVER, Shop, picked
from lsm.compiler.native import entry, kernel


@kernel
def unseat_all(shop: Shop) -> None:
    """Empty the machines, and bring amounts and tasks up to the values, which may have been rewritten."""
    for number in range(len(shop.formulas)):
        work_out(shop, number)
    for number in range(len(shop.seats)):
        seat = shop.seats[number]
        if number >= shop.first_ring:
            seat.previous = seat.next = number
            continue
        seat.task = shop.task_of[picked(shop, seat)]
        if seat.arc >= 0:
            vacate(shop, number)


@kernel
def seat_last(shop: Shop, point: int) -> None:
    for number in range(shop.points[point].first_seat, shop.points[point].first_lane_seat):
        if shop.seats[number].task:
            ring = shop.tasks[shop.seats[number].task].resource
            link(shop, shop.seats[ring].previous, number)
            link(shop, number, ring)


@kernel
def sort_by_key(shop: Shop) -> None:
    """A stable merge sort of the order."""
    count, width, source, target = len(shop.points), 1, shop.order, shop.spare
    while width < count:
        first = 0
        while first < count:
            middle, stop = min(first + width, count), min(first + 2 * width, count)
            left, right, to = first, middle, first
            while left < middle and right < stop:
                one, other = source[left], source[right]
                is_right = int(shop.key[other] < shop.key[one])
                target[to] = other if is_right else one
                left, right, to = left + 1 - is_right, right + is_right, to + 1
            rest = left if left < middle else right
            while to < stop:
                target[to], to, rest = source[rest], to + 1, rest + 1
            first = stop
        source, target, width = target, source, 2 * width
    for place in range(count):
        shop.order[place] = shop.former_order[place] = source[place]
        shop.place[source[place]] = place


@entry
def arrange(shop: Shop) -> None:
    """Put the points in the order of their keys, as far as the arcs allow."""
    unseat_all(shop)
    shop.key[0] = shop.key[len(shop.points)] = NEVER
    for place in range(len(shop.points)):
        point = shop.order[place] = shop.plain_order[place]
        key = shop.key[point]
        for arc in range(shop.into[point], shop.into[point + 1]):
            key = larger(key, shop.key[shop.source[arc]])
        shop.key[point] = key
    sort_by_key(shop)
    for place in range(len(shop.points) if shop.first_ring < len(shop.seats) else 0):
        seat_last(shop, shop.order[place])
    keep(shop)
