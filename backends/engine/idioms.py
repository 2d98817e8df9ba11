"""Small kernels that several specialists use."""

import math

from lsm.compiler.native import Indices, kernel
from lsm.compiler.proximity.state import State, below, uniform


@kernel
def larger(one: float, other: float) -> float:
    """A single instruction, which `max` is not."""
    return one if one > other else other


@kernel
def any_distance(state: State, most: float) -> float:
    """From 1 to `most` + 1, with all magnitudes alike."""
    return math.exp(uniform(state) * math.log(most + 1))


@kernel
def trade(items: Indices, one: int, other: int) -> None:
    items[one], items[other] = items[other], items[one]


@kernel
def shuffle(state: State, items: Indices, count: int) -> None:
    for index in range(count):
        trade(items, index, below(state, index + 1))
