"""Amounts along an axis, such as lots over weeks: one is poured into a near one, as far as constraints allow.

Under a fixed charge, the good states have amounts that are empty or just cover some periods. Steps of random
size seldom land on those.
"""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from lsm.backends.engine.search import Search, change, discard, price
from lsm.backends.engine.worker import Worker
from lsm.backends.moves import axes, wide
from lsm.backends.moves.axes import Axis
from lsm.backends.moves.change import is_free
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.moves.wide import room
from lsm.compiler.native import Integers, entry, kernel
from lsm.compiler.proximity.state import below, random_bits

_FARTHEST, _NEWTON_STEPS = 16, 3


class Pourer(Mover):
    """A move has up to three variables, each with what it gains."""

    axis: Axis
    variable: Integers
    gain: Integers


@kernel
def beside(axis: Axis, search: Search, cell: int, direction: int, skips_empty: bool) -> int:
    """The next free cell of the row in a direction, or -1."""
    for distance in range(1, _FARTHEST):
        if not 0 <= cell % axis.length + direction * distance < axis.length:
            break
        variable = axis.variable[cell + direction * distance]
        if is_free(search, variable) and not (skips_empty and room(search, variable, -1) == 0):
            return cell + direction * distance
    return -1


@kernel
def spell(pourer: Pourer, search: Search, source: int, target: int, amount: int) -> None:
    for at in range(3):
        gain = pourer.gain[at] + amount * ((at == target) - (at == source))
        if gain:
            change(search, pourer.variable[at], search.value[pourer.variable[at]] + gain)


@kernel
def pour(pourer: Pourer, search: Search, source: int, target: int, with_care: bool) -> bool:
    """Add a transfer of all there is, and return whether all went.

    With care, it is the most that does not raise H, found by Newton's method from prices one unit apart.
    """
    held = room(search, pourer.variable[source], -1) + pourer.gain[source]
    amount = min(held, room(search, pourer.variable[target], 1) - pourer.gain[target])
    harm = 0.0
    for turn in range(2 * _NEWTON_STEPS if with_care else 0):
        if amount <= 1:
            break
        spell(pourer, search, source, target, amount - turn % 2)
        price(search, math.inf)
        discard(search)
        if turn % 2 == 0:
            harm = search.delta[0]
        if search.delta[0] <= 1e-9 or (turn % 2 and harm <= search.delta[0]):
            amount -= turn % 2
            break
        if turn % 2:
            amount -= math.ceil(min(harm / (harm - search.delta[0]), amount) - 1e-6)
    pourer.gain[source] -= amount
    pourer.gain[target] += amount
    return bool(amount == held)


@entry
def propose(pourer: Pourer, search: Search, variable: int, hint: int) -> None:
    """After one pouring, a second may empty the source the other way, or top the target up from beyond."""
    axis, bits = pourer.axis, random_bits(search)
    source, direction = axis.cell[variable], 1 if bits & 1 else -1
    if source >= 0 and not (is_free(search, variable) and room(search, variable, -1)):
        source = beside(axis, search, source, -direction, True)
    target = beside(axis, search, source, direction, bits & 2 == 0) if source >= 0 else -1
    while target >= 0 and below(search, 4) == 0:
        target = beside(axis, search, target, direction, False)
    if target < 0:
        return
    pourer.variable[0], pourer.variable[1] = axis.variable[source], axis.variable[target]
    pourer.gain[0] = pourer.gain[1] = pourer.gain[2] = 0
    tops_up = False
    for turn in range(2):
        if turn:
            third = beside(
                axis, search, target if tops_up else source, direction if tops_up else -direction, True
            )
            if third < 0 or bits & 4 or not pourer.gain[1]:
                break
            pourer.variable[2] = axis.variable[third]
        giver, taker = (0, 1) if turn == 0 else (2, 1) if tops_up else (0, 2)
        tops_up = pour(pourer, search, giver, taker, bits >> (3 + 2 * turn) & 3 != 0)
    spell(pourer, search, 0, 0, 0)


def offers(worker: Worker) -> Iterator[Moves]:
    for nudges in islice(wide.offers(worker), 1):  # they start from every amount
        for fills in axes.offers(worker):
            if fills.propose is axes.propose_fill:
                pourer = Pourer(axis=fills.mover, variable=3, gain=3)
                yield Moves("pour", propose, pourer, np.intersect1d(fills.anchors, nudges.anchors))
