"""The move loop of annealing and its relatives: propose, price, and accept by Metropolis's rule."""

import math

import numpy as np

from lsm.backends.engine import (
    Search,
    accept,
    change,
    discard,
    is_empty,
    keep_if_best,
    note_stray,
    price,
    running,
)
from lsm.backends.moves.change import other_value
from lsm.backends.repertoire import SWEEP, Offer, Repertoire, choose, propose
from lsm.compiler.native import Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.matches import flip_scores
from lsm.compiler.proximity.state import random_bits

_QUANTILES = 2048
_BURST, _SWEEP_BURST = 24, 512
_LEVEL_GAIN = 0.05  # what an accepted move that changes no cost is worth, against one that does


class Walk(Struct):
    repertoire: Repertoire
    temperature: float
    burst: int  # how many moves of one offer are tried in a row
    # If not 0, an entry that is called with `(censor, search)` for a move about to be made, and may veto it.
    vetoes: int
    censor: int
    quantiles: Reals
    cursor: int
    uphill: int  # moves accepted that raised the energy


def new_walk(repertoire: Repertoire, burst: int = _BURST) -> Walk:
    quantiles = -np.log((np.arange(_QUANTILES) + 0.5) / _QUANTILES)
    return Walk(repertoire=repertoire, burst=burst, quantiles=quantiles)


@kernel
def exponential(walk: Walk, search: Search) -> float:
    """-log u. Accepting a rise of up to T times this is accepting with probability exp(-rise / T)."""
    at, tail = random_bits(search) & (_QUANTILES - 1), 0.0
    while at == 0:  # beyond the table the distribution starts over
        at, tail = random_bits(search) & (_QUANTILES - 1), tail + math.log(_QUANTILES)
    return float(tail + walk.quantiles[at])


@kernel
def take(walk: Walk, offer: Offer, search: Search, delta: float) -> None:
    accept(search)
    walk.repertoire.focus_left = 0
    offer.gain += 1.0 if abs(delta) > 1e-9 * walk.temperature else _LEVEL_GAIN
    walk.uphill += delta > 1e-9 * walk.temperature


@kernel
def sweep(walk: Walk, offer: Offer, search: Search, steps: int) -> None:
    """Single changes of the free variables in turn, priced by the scores alone."""
    space, level = search.space, len(search.cost) - 1
    hard = search.scale[0] if len(search.h) and level else 0.0
    base, scale, cursor, end = level * space.slots, search.scale[level], walk.cursor, search.steps + steps
    search.work += 3 * steps
    for step in range(search.steps, end):
        variable = space.free[cursor]
        cursor = cursor + 1 if cursor + 1 < len(space.free) else 0
        domain, old = space.variables[variable], search.value[variable]
        new = 1 - old if domain.high == 1 else other_value(search, variable)
        own = search.score[base + domain.slot + new] - search.score[base + domain.slot + old]
        other = search.score[domain.slot + new] - search.score[domain.slot + old] if hard else 0.0
        delta = scale * own + hard * other
        if delta <= walk.temperature * exponential(walk, search):
            search.steps, search.delta[level] = step + 1, own
            change(search, variable, new)
            take(walk, offer, search, delta)
            if not running(search):
                return
    search.steps, walk.cursor = end, cursor


@kernel
def sweep_spins(walk: Walk, offer: Offer, search: Search, steps: int) -> None:
    """`sweep` for a quadratic objective of Booleans and nothing else. So many flips are taken that they are inlined."""
    block, count, slots = walk.repertoire.spins, len(search.space.free), search.space.slots
    first = walk.cursor
    last, heat = min(first + steps, count), walk.temperature / search.scale[1]
    taken = level = uphill = 0
    for at in range(first, last):
        variable = search.space.free[at]
        old = search.value[variable]
        delta = (search.score[slots + 2 * variable + 1] - search.score[slots + 2 * variable]) * (1 - 2 * old)
        if delta <= heat * exponential(walk, search):
            search.value[variable] = search.trial[variable] = 1 - old
            flip_scores(block, search, variable, 1 - old)
            note_stray(search, variable)
            search.cost[1] += delta
            taken, level, uphill = taken + 1, level + (delta == 0), uphill + (delta > 0)
            if search.cost[1] < search.best_cost[1]:
                keep_if_best(search)
    search.steps, walk.cursor = search.steps + last - first, last % count
    search.work += 2 * (last - first) + taken * (12 + len(block.slot) // count // 2)
    offer.gain += taken - (1 - _LEVEL_GAIN) * level
    walk.uphill += uphill
    if search.refresh_work and search.work > search.refresh_at:
        call(search.reset, search)


@entry
def metropolis(walk: Walk, search: Search, steps: int) -> None:
    """Try so many moves at the walk's temperature."""
    end = search.steps + steps
    while search.steps < end and running(search):
        offer, began = choose(walk.repertoire, search), search.work
        walk.repertoire.focus_left = 0
        if offer.propose == SWEEP:
            stretch = min(_SWEEP_BURST, min(end, search.limit) - search.steps)
            if walk.repertoire.only_spins and not search.observe:
                sweep_spins(walk, offer, search, stretch)
            else:
                sweep(walk, offer, search, stretch)
        for _ in range(0 if offer.propose == SWEEP else min(walk.burst, end - search.steps)):
            if not running(search):
                break
            search.steps += 1
            propose(walk.repertoire, offer, search)
            if not is_empty(search):
                bound = walk.temperature * exponential(walk, search)
                delta = price(search, bound)
                if delta <= bound and not (walk.vetoes and call(walk.vetoes, walk.censor, search)):
                    take(walk, offer, search, delta)
                else:
                    discard(search)
        offer.work += search.work - began + 10
        offer.turns += 1
