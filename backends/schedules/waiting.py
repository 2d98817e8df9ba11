"""Moves of floors, which make points wait or stop waiting."""

import math

import numpy as np

from lsm.backends.engine.idioms import any_distance
from lsm.backends.schedules.edits import set_floor
from lsm.backends.schedules.proposer import Proposer
from lsm.backends.schedules.shop import NEVER, Shop
from lsm.compiler.native import kernel
from lsm.compiler.proximity.state import State, below
from lsm.compiler.schedules.charges import LINEAR

_MOST_PULLS = 256


@kernel
def pull(proposer: Proposer, shop: Shop, point: int, time: float) -> None:
    """Wish a point to a time, and lower the floors of those in its way."""
    set_floor(shop, point, time)
    shop.key[point], proposer.pulls[0], waiting = shop.floor[point], point, 1
    for _ in range(_MOST_PULLS):
        if not waiting:
            return
        waiting -= 1
        point = proposer.pulls[waiting]
        for arc in range(shop.into[point], shop.into[point + 1]):
            source, latest = shop.source[arc], shop.key[point] - shop.amount[arc]
            if shop.time[source] > latest and 0 < source < len(shop.points) and waiting < len(proposer.pulls):
                set_floor(shop, source, min(latest, shop.floor[source]))
                shop.key[source], proposer.pulls[waiting] = latest, source
                waiting += 1


@kernel
def wait(proposer: Proposer, shop: Shop, state: State) -> bool:
    number = proposer.restless[below(state, len(proposer.restless))]
    point, luck = shop.points[number], below(state, 8)
    stride = point.stride if point.stride else 1.0
    most = (point.high - point.low if luck == 2 else 2 * shop.unit) / stride
    step = stride * np.floor(any_distance(state, min(most, 1e15))) * (2 * below(state, 2) - 1)
    if luck == 0:
        set_floor(shop, number, NEVER)
        return bool(shop.floor[number] != shop.former_floor[number])
    if luck == 1 and point.first_charge < point.stop_charge:
        at = point.first_charge + below(state, point.stop_charge - point.first_charge)
        kink = -shop.charges[at].slope * shop.amount[shop.first_shift + at]
        kink = point.high if shop.charges[at].shape == LINEAR or abs(kink) == math.inf else kink
        step = stride * np.floor((kink - shop.time[number]) / stride + 0.5)
    if luck >= 6 and shop.is_listed and proposer.sticks:  # a lane has no arcs to pull or push along
        first, length = shop.place[number], int(any_distance(state, len(shop.points)))
        for place in range(max(1, first - length), first + 1):
            if shop.points[shop.order[place]].gains_by_waiting:
                set_floor(shop, shop.order[place], shop.time[shop.order[place]] + step)
    pull(proposer, shop, number, shop.time[number] + step)
    return bool(step != 0)
