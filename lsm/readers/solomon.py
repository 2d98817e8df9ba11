"""Solomon's layout for routes with time windows: the fleet, then a line for each stop, from the depot, 0."""

import re
from functools import partial

import numpy as np

from lsm.readers.distances import TENTHS
from lsm.readers.instance import Instance
from lsm.readers.numbers import Numbers
from lsm.readers.places import Places
from lsm.readers.routing import check_amounts, routing_instance
from lsm.readers.source import Source

OPENING = r"(?i)\s*+(?:.*\n\s*+)?VEHICLES?\s+NUMBER\s+CAPACITY\s"

_FLEET = re.compile(r"\s*(\d+)[ \t]+(\d+)\s+CUSTOMERS?\s+(CUST.*)", re.IGNORECASE | re.ASCII)
_STOP = "a stop of the form 'NUMBER X Y DEMAND READY DUE SERVICE'"


def read(source: Source) -> Instance:
    opening = re.match(OPENING, source.text)
    assert opening is not None  # No suffix names this format.
    fleet = _FLEET.match(source.text, opening.end())
    if fleet is None:
        message = "expected the number of vehicles and their capacity, then CUSTOMER and the columns' names"
        raise source.error(opening.end(), message)
    vehicles, capacity = (source.count(fleet[group], fleet.start(group)) for group in (1, 2))

    numbers = Numbers(source, fleet.end(), real=True)
    rows = numbers.rows((7,), _STOP)
    if not len(rows):
        raise numbers.error(0, f"expected {_STOP}; is the file cut short?")
    numbers.refuse_lines(rows[:, 0] != np.arange(len(rows)), "stops must be numbered 0, 1, 2 and so on")
    check_amounts(numbers, np.tile([0, 0, 0, 1, 10, 10, 10], len(rows)))
    for column, amount in ((3, "demand"), (6, "service time")):
        if rows[0, column]:
            raise numbers.error(column, f"a {amount} at the depot is not supported")

    points = rows[:, 1:3]
    places = Places(len(rows), lambda: TENTHS.matrix(points), points, partial(numbers.error, 0), first=0)
    return routing_instance(places, 0, rows[:, 3], capacity, vehicles, 10 * rows[:, 4:])
