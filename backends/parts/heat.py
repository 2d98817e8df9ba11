"""Metropolis's rule, and a tally of what it lets through."""

import math

import numpy as np

from lsm.backends.engine.search import Search, accept, discard, price
from lsm.compiler.native import Reals, Struct, kernel
from lsm.compiler.proximity.state import random_bits

_COUNT = 2048
QUANTILES = -np.log((np.arange(_COUNT) + 0.5) / _COUNT)
_LEVEL_GAIN = 0.05  # what a move that changes no cost is worth, against one that does


class Heat(Struct):
    temperature: float
    quantiles: Reals
    gain: float
    uphill: int  # moves accepted that raised the energy


@kernel
def exponential(heat: Heat, search: Search) -> float:
    """-log u. Accepting a rise of up to T times this is accepting with probability exp(-rise / T)."""
    at, tail = random_bits(search) & (_COUNT - 1), 0.0
    while at == 0:  # beyond the table the distribution starts over
        at, tail = random_bits(search) & (_COUNT - 1), tail + math.log(_COUNT)
    return float(tail + heat.quantiles[at])


@kernel
def note_stride(heat: Heat, delta: float, stride: float) -> None:
    noise = 1e-9 * heat.temperature + 1e-13
    heat.gain += stride * (1.0 if abs(delta) > noise else _LEVEL_GAIN)
    heat.uphill += delta > noise


@kernel
def note_accepted(heat: Heat, delta: float) -> None:
    note_stride(heat, delta, 1.0)


@kernel
def is_worth_pricing(search: Search, delta: float, bound: float) -> bool:
    """Whether a move that changes the objective so much could pass, if it mended every constraint."""
    return bool(search.scale[1] * delta - search.scale[0] * search.weighted <= bound)


@kernel
def settle(heat: Heat, search: Search, bound: float) -> None:
    """Make the move on trial if it raises the energy by no more than `bound`, and else drop it."""
    delta = price(search, bound)
    if delta <= bound:
        accept(search)
        note_accepted(heat, delta)
    discard(search)
