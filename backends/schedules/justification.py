"""Improves a list of tasks: all go as late as they can, the last first, and then back. That closes gaps."""

import math

from lsm.backends.engine.idioms import larger
from lsm.backends.engine.legs import Leg
from lsm.backends.schedules.lanes import BACKWARD
from lsm.backends.schedules.ledger import Ledger, deadline, goes_on, time_all
from lsm.backends.schedules.population import Population, hold_if_better
from lsm.backends.schedules.shop import Shop
from lsm.compiler.native import call, entry, kernel


@kernel
def end_of(shop: Shop, number: int) -> float:
    """From a point to the end of its last task."""
    point = shop.points[number]
    end = point.offset
    for at in range(point.first_seat, point.stop_seat):
        task = shop.tasks[shop.seats[at].task]
        end = larger(end, task.offset + task.length)
    return end


@kernel
def turn_around(shop: Shop) -> int:
    """Order the points by their latest starts, where none that has a cost gets later. Returns the work."""
    for number in range(len(shop.points)):
        point, time = shop.points[number], shop.time[number]
        shop.due[number] = min(
            deadline(shop, number), time if point.first_charge < point.stop_charge else math.inf
        )
        shop.key[number] = time + end_of(shop, number)
    call(shop.arrange, shop)
    work = call(shop.place_all, shop, BACKWARD)
    for number in range(len(shop.points)):
        shop.key[number] = shop.points[number].offset - shop.tail[number]
    call(shop.arrange, shop)
    return work + 50 * len(shop.points)


@entry
def justify(shop: Shop, population: Population, ledger: Ledger, leg: Leg) -> None:
    for is_justified in range(2):
        ledger.search.steps += 1
        ledger.search.work += time_all(shop)
        call(ledger.assess, ledger)
        if is_justified and ledger.total[0] == population.h[population.size]:
            population.cost[population.size] += 1e-6  # of two that cost the same, this is the tighter
        hold_if_better(population, ledger)
        if is_justified or not goes_on(ledger, leg):
            return
        ledger.search.work += turn_around(shop)
