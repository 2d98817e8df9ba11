"""The best times for a stretch of one machine, where tasks pay for being early as well as late.

Less the lags before it, each time is no lower than the last, so this is isotonic regression. The least cost
of the first seats, by the last one's time, is convex and is held as its *kinks*.
"""

import numpy as np

from lsm.backends.engine.idioms import larger
from lsm.backends.schedules.edits import set_floor
from lsm.backends.schedules.shop import NEVER, Shop
from lsm.compiler.native import Reals, Struct, entry, kernel
from lsm.compiler.schedules.charges import HINGE, LINEAR

_REACH = 5  # seats to either side
_MOST_KINKS = 128
_WALL = 1e30


class Aligner(Struct):
    level: int
    # Rising: where the cost's slope grows, and by how much. Past the last it is level.
    kink: Reals
    bend: Reals
    kinks: int
    # By seat of the stretch.
    clock: Reals
    best: Reals


def new_aligner(level: int) -> Aligner:
    return Aligner(level=level, kink=_MOST_KINKS, bend=_MOST_KINKS, clock=2 * _REACH + 1, best=2 * _REACH + 1)


@kernel
def add_kink(aligner: Aligner, time: float, bend: float) -> None:
    """A cost for being before a time."""
    at = min(aligner.kinks, _MOST_KINKS - 1)
    aligner.kinks = at + 1
    while at and aligner.kink[at - 1] > time:
        aligner.kink[at], aligner.bend[at], at = aligner.kink[at - 1], aligner.bend[at - 1], at - 1
    aligner.kink[at], aligner.bend[at] = time, bend


@kernel
def tilt(aligner: Aligner, slope: float) -> None:
    """A cost that rises all along. A later seat may always wait, so the part that then rises is cut off."""
    while aligner.kinks > 1 and aligner.bend[aligner.kinks - 1] <= slope:
        aligner.kinks -= 1
        slope -= aligner.bend[aligner.kinks]
    aligner.bend[aligner.kinks - 1] -= slope


@kernel
def add_costs(aligner: Aligner, shop: Shop, number: int, clock: float) -> None:
    point, slope = shop.points[number], 0.0
    for at in range(point.first_charge, point.stop_charge):
        charge, shift = shop.charges[at], shop.amount[shop.first_shift + at]
        if charge.level == aligner.level and shift > NEVER:
            if charge.shape == HINGE and charge.weight > 0:
                add_kink(aligner, -charge.slope * shift - clock, charge.weight)
                slope += charge.weight * (charge.slope > 0)
            elif charge.shape == LINEAR:
                add_kink(aligner, point.high - clock, abs(charge.weight))
                slope += abs(charge.weight) * (2 if charge.weight * charge.slope > 0 else 0)
    tilt(aligner, slope)


@entry
def align(aligner: Aligner, shop: Shop, middle: int) -> int:
    """Set the floors around a seat. All other points are taken to keep their times. Returns the work."""
    first = middle if middle < shop.first_ring else shop.seats[middle].next
    for _ in range(_REACH):
        first = shop.seats[first].previous if shop.seats[first].previous < shop.first_ring else first
    number, count, clock, aligner.kinks = first, 0, 0.0, 0
    while number < shop.first_ring and count < len(aligner.clock):
        seat = shop.seats[number]
        clock, ready = clock + shop.amount[seat.arc] if count else 0.0, shop.points[seat.point].low
        for arc in range(shop.into[seat.point], shop.into[seat.point + 1]):
            if arc != seat.arc or not count:
                ready = larger(ready, shop.time[shop.source[arc]] + shop.amount[arc])
        add_kink(aligner, ready - clock, _WALL)
        add_costs(aligner, shop, seat.point, clock)
        aligner.clock[count] = clock
        aligner.best[count] = min(aligner.kink[aligner.kinks - 1], shop.points[seat.point].high - clock)
        number, count = seat.next, count + 1
    latest = _WALL
    if number < shop.first_ring:
        latest = shop.time[shop.seats[number].point] - shop.amount[shop.seats[number].arc] - clock
    for back in range(count):
        number, latest = shop.seats[number].previous, min(latest, aligner.best[count - 1 - back])
        point, time = shop.points[shop.seats[number].point], latest + aligner.clock[count - 1 - back]
        if point.gains_by_waiting and point.stride:
            set_floor(shop, shop.seats[number].point, point.stride * np.floor(time / point.stride + 0.5))
    return 30 * count
