"""A first schedule by a priority rule: of the points that are ready, the one that can start soonest."""

import math
from collections.abc import Iterator

import numpy as np

from lsm.backends.engine.idioms import larger
from lsm.backends.schedules.arranging import seat_last, unseat_all
from lsm.backends.schedules.edits import keep, set_value
from lsm.backends.schedules.ledger import retime
from lsm.backends.schedules.shop import Shop, cleared, earliest, gap, is_allowed, picked, tail_of
from lsm.compiler.columns import Array
from lsm.compiler.native import call, entry, kernel

_WIDEST = 512
_MOST_LOOKS, _LOOK_SHARE = 20_000_000, 0.005


@entry
def plain_tails(shop: Shop) -> None:
    """The tails that the dues give if no resource holds anything up."""
    unseat_all(shop)
    for place in range(len(shop.points) - 1, -1, -1):
        shop.tail[shop.plain_order[place]] = tail_of(shop, shop.plain_order[place])


@kernel
def start_on(shop: Shop, task: int, time: float) -> float:
    last = shop.seats[shop.seats[shop.tasks[task].resource].previous]
    return larger(time, shop.time[last.point] + gap(shop, last.task, task)) if task else time


@kernel
def soonest(shop: Shop, point: int, decides: bool) -> float:
    """When a point could start on the machines where it would end first, which `decides` chooses."""
    time = earliest(shop, point)
    for number in range(shop.points[point].first_seat, shop.points[point].first_lane_seat):
        seat = shop.seats[number]
        variable, best, end = seat.first, -1, math.inf
        if seat.is_free and shop.seats_by[variable + 1] - shop.seats_by[variable] == 1:
            entry = shop.domains[variable]
            for value in range(entry.low, entry.high + 1):
                task = shop.task_of[seat.origin + value]
                ends = start_on(shop, task, time) + shop.tasks[task].offset + shop.tasks[task].length
                if task and ends < end and is_allowed(shop, variable, value):
                    best, end = value, ends
        if best >= 0 and decides:
            set_value(shop, variable, best)
            seat.task = shop.task_of[picked(shop, seat)]
        time = start_on(shop, shop.task_of[seat.origin + best] if best >= 0 else seat.task, time)
    return time + shop.points[point].offset


@entry
def dispatch(shop: Shop) -> int:
    """The keys give the priorities. It leaves the machines in order, and returns the work."""
    call(shop.arrange, shop)
    unseat_all(shop)
    count, width, waiting, looks = len(shop.points), shop.outlook, shop.spare, 0
    for point in range(count):
        waiting[point] = 0
        for arc in range(shop.into[point], shop.into[point + 1]):
            waiting[point] += shop.source[arc] < count
    for place in range(count):
        best, start = place, math.inf
        for at in range(place, min(place + width, count) if place else 0):
            if not waiting[shop.order[at]]:
                time = soonest(shop, shop.order[at], False)
                best, start, looks = at if time < start else best, min(time, start), looks + 1
        point = shop.order[best]
        for at in range(best, place, -1):
            shop.order[at] = shop.order[at - 1]
        shop.order[place] = shop.former_order[place] = point
        shop.place[point] = place
        for exit in range(shop.out[point], shop.out[point + 1]):
            waiting[shop.target[shop.out_arc[exit]]] -= 1
        soonest(shop, point, True)
        seat_last(shop, point)
        retime(shop, point)
    keep(shop)
    return count * min(width, count) + 10 * looks * len(shop.task_of) // count


@entry
def allow_choices(shop: Shop) -> None:
    """Give each free choice a value that its domain allows, if there is one."""
    for variable in range(len(shop.domains)):
        domain, value = shop.domains[variable], float(shop.value[variable])
        if domain.is_free and shop.point_of[variable] < 0 and not is_allowed(shop, variable, int(value)):
            value = cleared(shop, domain.calendar, value, 1.0)
            value = value if value <= domain.high else cleared(shop, domain.calendar, float(domain.low), 1.0)
            shop.value[variable] = min(int(value), domain.high)


def outlook(shop: Shop, work: float) -> int:
    """How many points to look at for each place, in a run of so much work."""
    looks = min(_MOST_LOOKS, _LOOK_SHARE * max(work, 0))
    return int(min(_WIDEST, looks / (len(shop.points) + len(shop.task_of)) + 1))


def _charged_points(shop: Shop) -> Array:
    points = shop.points.columns
    return np.arange(len(points)).repeat(points["stop_charge"] - points["first_charge"])


def latest_starts(shop: Shop) -> Array:
    """When each point would have to start for nothing to be late or early, were there no resources."""
    points, charges, point = shop.points.columns, shop.charges.columns, _charged_points(shop)
    kink = -charges["slope"] * shop.amount[shop.first_shift :][: len(point)]
    is_due = (charges["level"] <= 1) & (charges["weight"] * charges["slope"] > 0) & np.isfinite(kink)
    shop.due[:-1] = points["high"]
    np.minimum.at(shop.due, point[is_due], kink[is_due])
    plain_tails(shop)
    latest: Array = points["offset"] - shop.tail[:-1]
    # Those that nothing presses come last, but not so far off that they set the scale.
    reach = 4 * points["span"].sum() + np.ptp(points["low"]) + np.ptp(kink[is_due].tolist() or [0])
    return latest.clip(max=latest[latest <= latest[1:].min() + reach].max())


def rules(shop: Shop, latest: Array) -> Iterator[tuple[Array, Array]]:
    """Keys and floors to try: by slack, also job by job; by work for its weight; and just in time."""
    points, charges = shop.points.columns, shop.charges.columns
    yield latest, points["low"]
    if (shop.leader != np.arange(len(points))).any():
        yield latest[shop.leader] + shop.leader / len(points), points["low"]
    weight = np.bincount(
        _charged_points(shop), np.abs(charges["weight"]) * (charges["level"] == 1), len(points)
    )
    if np.count_nonzero(weight) > 1:
        work = points["span"] + (latest.max() - latest) * (weight == 0)
        yield work / np.where(weight, weight, weight[weight > 0].mean()), points["low"]
        # The caller has timed that one. What would be early in it makes way.
        yield np.maximum(shop.time[:-1] + points["offset"], latest), points["low"]
    if points["gains_by_waiting"].any():
        in_time = np.where(points["gains_by_waiting"], np.floor(latest - points["offset"]), -np.inf)
        yield latest, np.maximum(np.minimum(in_time, points["high"]), points["low"])
