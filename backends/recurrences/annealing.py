"""Anneals an order under any recurrence. A move is evaluated from its first position until its fate is known.

That is when the state has rejoined the old one, or when the slopes say that it will cost too much. So most
moves that are rejected cost only the positions that they touch.
"""

import math

from lsm.backends.engine.legs import Leg
from lsm.backends.engine.search import Search, accept, discard, running
from lsm.backends.parts.heat import exponential
from lsm.backends.recurrences.moves import SWAP, Shuffler, next_kind, propose
from lsm.backends.recurrences.sequence import (
    FEASIBLE,
    Sequence,
    copy_layers,
    keep_if_best,
    note_rise,
    temper,
    work_of,
)
from lsm.backends.recurrences.slopes import change_in, last_touched, refresh, try_layers
from lsm.compiler.native import Struct, call, entry, kernel

_TRIES = 8  # at each anchor
_ANCHORS = 32  # between two looks at the temperature
_TIGHTEN, _LOOSEN, _EXTREME = 1.1, 1.03, 1e9
_FAR = 5  # positions


class Annealer(Struct):
    shuffler: Shuffler
    penalty: float  # of H
    weighs_hard: int  # whether there is both an H and an objective
    has_slopes: int
    swap_is_hopeless: int  # its address
    side_has_cost: int
    delta: float  # of the move last priced, or a bound on it


@kernel
def has_rejoined(sequence: Sequence, layer: int) -> bool:
    for at in range(sequence.program.start[layer], sequence.program.start[layer + 1]):
        if abs(sequence.trial.value[at] - sequence.now.value[at]) > 1e-14 * abs(sequence.now.value[at]):
            return False
    return True


@kernel
def price_stretch(annealer: Annealer, sequence: Sequence, search: Search, first: int, last: int) -> int:
    """The last layer that the trial changes, or -1 if it raises the energy by more than the bound."""
    program, end = sequence.program, len(sequence.now.order) - 1
    touched = last_touched(program, last)
    if annealer.has_slopes:
        refresh(sequence, search, touched)
    copy_layers(program, sequence.now.value, sequence.trial.value, first - 1, first - 1)
    delta, layer = 0.0, first
    while True:
        delta += try_layers(sequence, layer, layer)
        if layer >= touched:
            annealer.delta = delta + change_in(sequence, sequence.now.back, layer)
            is_lost = annealer.has_slopes > 0 and annealer.delta > sequence.bound
            if is_lost or layer == end or has_rejoined(sequence, layer):
                search.work += 20 + work_of(program, first, layer)
                return layer if annealer.delta <= sequence.bound else -1
        layer += 1


@kernel
def commit(annealer: Annealer, sequence: Sequence, search: Search, last: int) -> None:
    program, now, trial, shuffler = sequence.program, sequence.now, sequence.trial, annealer.shuffler
    hard, cost = 0.0, 0.0
    for at in range(program.start[shuffler.first], program.start[last + 1]):
        change, now.value[at] = trial.value[at] - now.value[at], trial.value[at]
        hard += program.hard[at] * change
        cost += program.cost[at] * change
    for position in range(shuffler.first, shuffler.last + 1):
        now.order[position] = trial.order[position]
        shuffler.position[now.order[position]] = position
    sequence.hard, sequence.cost = sequence.hard + hard, sequence.cost + cost
    sequence.backed = max(sequence.backed, last)
    search.work += program.start[last + 1] - program.start[shuffler.first]
    keep_if_best(sequence, search)


@kernel
def attempt(annealer: Annealer, sequence: Sequence, search: Search, is_swap: bool) -> None:
    """Make the shuffler's move if Metropolis's rule allows it."""
    side, first, last = sequence.side, annealer.shuffler.first, annealer.shuffler.last
    luck = exponential(sequence, search)
    bound = sequence.temperature * luck + annealer.shuffler.foreseen
    side_may_gain, sequence.side_delta = side.violated > 0 or annealer.side_has_cost > 0, 0.0
    if side_may_gain:
        call(sequence.consult, sequence, search, first, last)
    sequence.bound, annealer.delta, changed = bound - sequence.side_delta, math.inf, -1
    is_far_swap = is_swap and annealer.has_slopes > 0 and last - first > _FAR
    if not (is_far_swap and call(annealer.swap_is_hopeless, sequence, search, first, last)):
        changed = price_stretch(annealer, sequence, search, first, last)
    if changed >= 0 and sequence.has_side and not side_may_gain:
        call(sequence.consult, sequence, search, first, last)
    delta = annealer.delta + sequence.side_delta
    if delta > 1e-12 * abs(sequence.cost):
        note_rise(sequence, delta, luck)
    if changed < 0 or delta > bound:
        discard(side)
        for position in range(first, last + 1):
            sequence.trial.order[position] = sequence.now.order[position]
        return
    if sequence.has_side:
        accept(side)
    commit(annealer, sequence, search, changed)


@kernel
def reweigh(annealer: Annealer, sequence: Sequence, search: Search) -> None:
    program = sequence.program
    for at in range(len(sequence.weight)):
        sequence.weight[at] = program.cost[at] + annealer.penalty * program.hard[at]
    sequence.backed = len(sequence.now.order) - 1
    search.work += len(sequence.weight)


@kernel
def end_sweep(annealer: Annealer, sequence: Sequence, search: Search) -> None:
    """Constraints grow heavier while broken. The recurrence's own also grow lighter while they hold."""
    sequence.anchor, side = len(sequence.now.order), sequence.side
    if side.violated:
        side.scale[0] = min(max(_TIGHTEN * side.scale[0], 10 * sequence.temperature), _EXTREME**2)
    if annealer.weighs_hard:
        annealer.penalty *= _TIGHTEN if sequence.hard > FEASIBLE else 1 / _LOOSEN
        annealer.penalty = min(max(annealer.penalty, 1 / _EXTREME), _EXTREME)
        reweigh(annealer, sequence, search)


@entry
def anneal(annealer: Annealer, sequence: Sequence, search: Search, leg: Leg, until: int) -> int:
    """Search from a freshly evaluated sequence up to a count of work. Returns whether the leg goes on."""
    shuffler = annealer.shuffler
    reweigh(annealer, sequence, search)
    for at in range(len(sequence.weight)):
        sequence.now.back[at] = 0.0
    for position in range(len(sequence.now.order)):
        shuffler.position[sequence.now.order[position]] = position
    keep_if_best(sequence, search)
    while temper(sequence, search, leg):
        if search.work >= until:
            return 1
        for turn in range(_TRIES * _ANCHORS):
            if not running(search) or search.work >= until:
                break
            if turn % _TRIES == 0:
                if sequence.anchor <= 1:
                    end_sweep(annealer, sequence, search)
                sequence.anchor -= 1
            search.steps, began = search.steps + 1, search.work
            kind = next_kind(shuffler)
            propose(shuffler, sequence, search, kind)
            if shuffler.first < shuffler.last:
                attempt(annealer, sequence, search, kind.shape == SWAP)
            kind.credit -= search.work - began + 10
    return 0
