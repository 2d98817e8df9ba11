"""For a cost that is a longest path, such as a makespan: all places for a member are priced in one pass.

This is Taillard's acceleration. A cell's value is its *head*, and the longest path on from it its *tail*,
so a place costs one layer between the two. The member then takes a place by Boltzmann's distribution.
"""

import math

from lsm.backends.engine.idioms import larger, trade
from lsm.backends.engine.legs import Leg
from lsm.backends.engine.search import Search, accept, discard, running
from lsm.backends.parts.heat import exponential
from lsm.backends.recurrences.sequence import (
    OUT_OF_REACH,
    Sequence,
    Track,
    advance,
    copy_layers,
    draw_place,
    keep_if_best,
    leaf,
    note_rise,
    row_of,
    shift,
    temper,
    to_pair_row,
)
from lsm.compiler.native import Indices, Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below
from lsm.compiler.recurrences.program import Program

_RADIUS = 8  # the least; most good places are near, so each doubling is a third as likely
_ANCHORS = 16  # between two looks at the temperature


class Inserter(Struct):
    """A program of nothing but maxima, whose cost is `factor` times its cell `sink`, in the last layer.

    If `machines` is not 0, it is a plain flow shop, and its cells need not be read.
    """

    machines: int
    sink: int
    factor: float
    headed: int  # `now.value` is valid before this layer
    # By layer: the longest path that starts after it.
    late_path: Reals
    trial_late_path: Reals


@kernel
def extend_heads(inserter: Inserter, program: Program, order: Indices, head: Reals, layer: int) -> None:
    if inserter.machines and layer:
        row, own, done = row_of(program, order, layer), program.start[layer], 0.0
        for machine in range(inserter.machines):
            done = larger(done, head[own - inserter.machines + machine]) + program.tables[row + machine]
            head[own + machine] = done
    else:
        advance(program, order, head, layer)


@kernel
def extend_tails(inserter: Inserter, sequence: Sequence, track: Track, late_path: Reals, layer: int) -> None:
    """The tails before a layer, from those after it."""
    program = sequence.program
    row, first, stop = row_of(program, track.order, layer), program.start[layer], program.start[layer + 1]
    if inserter.machines:
        rest = 0.0
        for machine in range(inserter.machines - 1, -1, -1):
            rest = larger(rest, track.back[first + machine]) + program.tables[row + machine]
            track.back[first - inserter.machines + machine] = rest
        return
    tail, to_pair = sequence.scratch, to_pair_row(program, track.order, layer)
    tail[0] = late_path[layer]
    for at in range(program.start[layer - 1], first):
        tail[at] = -math.inf
    copy_layers(program, track.back, tail, layer, layer)
    for at in range(stop - 1, first - 1, -1):
        cell = program.cells[at]
        rest = tail[at] + leaf(program, cell, row, to_pair)
        tail[cell.left] = larger(tail[cell.left], rest + cell.left_const)
        tail[cell.right] = larger(tail[cell.right], rest + cell.right_const)
    copy_layers(program, tail, track.back, layer - 1, layer - 1)
    late_path[layer - 1] = tail[0]


@kernel
def length_with(
    inserter: Inserter, sequence: Sequence, head: Reals, tail: Reals, late: Reals, place: int, most: float
) -> float:
    """The longest path of the trial order, from the heads before a place. It may stop above `most`."""
    program, order, own = sequence.program, sequence.trial.order, sequence.program.start[place]
    if inserter.machines and place:
        row, done, longest = row_of(program, order, place), 0.0, 0.0
        for machine in range(inserter.machines):
            done = larger(done, head[own - inserter.machines + machine]) + program.tables[row + machine]
            longest = larger(longest, done + tail[own + machine])
            if longest > most:
                break
        return longest
    last = min(place + (program.pair_columns > 0), len(order) - 1)
    copy_layers(program, head, sequence.scratch, place - 1, place - 1)
    sequence.scratch[0] = 0.0
    for layer in range(place, last + 1):
        advance(program, order, sequence.scratch, layer)
    longest = late[last]
    for at in range(program.start[last], program.start[last + 1]):
        longest = larger(longest, sequence.scratch[at] + tail[at])
    return float(longest)


@kernel
def price_places(inserter: Inserter, sequence: Sequence, low: int, high: int, most: float) -> None:
    """Fill in `estimate` for the member at the anchor."""
    program, now, trial, anchor = sequence.program, sequence.now, sequence.trial, sequence.anchor
    reach, end = int(program.pair_columns > 0), len(now.order) - 1
    for layer in range(inserter.headed, anchor):
        extend_heads(inserter, program, now.order, now.value, layer)
    for layer in range(sequence.backed, anchor, -1):
        extend_tails(inserter, sequence, now, inserter.late_path, layer)
    inserter.headed, sequence.backed = max(inserter.headed, anchor), min(sequence.backed, anchor)

    copy_layers(program, now.value, trial.value, anchor - 1, anchor - 1)
    for place in range(anchor + 1, high + 1):
        trade(trial.order, place - 1, place)
        extend_heads(inserter, program, trial.order, trial.value, place - 1)
        sequence.estimate[place] = inserter.factor * length_with(
            inserter, sequence, trial.value, now.back, inserter.late_path, place, most
        )
    shift(trial.order, high, anchor)

    joint = min(anchor + reach, end)
    copy_layers(program, now.back, trial.back, joint, joint)
    inserter.trial_late_path[joint] = inserter.late_path[joint]
    for place in range(anchor - 1, low - 1, -1):
        trade(trial.order, place, place + 1)
        if place + reach < end:
            extend_tails(inserter, sequence, trial, inserter.trial_late_path, place + reach + 1)
        sequence.estimate[place] = inserter.factor * length_with(
            inserter, sequence, now.value, trial.back, inserter.trial_late_path, place, most
        )
    shift(trial.order, low, anchor)


@kernel
def reinsert(inserter: Inserter, sequence: Sequence, search: Search) -> None:
    now, anchor, count = sequence.now, sequence.anchor, len(sequence.now.order)
    radius = _RADIUS
    while radius < count and below(search, 3) == 0:
        radius *= 2
    low, high = max(anchor - radius, 0), min(anchor + radius, count - 1)
    stale = max(anchor - inserter.headed, 0) + max(sequence.backed - anchor, 0)
    search.work += 40 + (stale + 2 * (high - low)) * len(now.value) // count * (1 if inserter.machines else 3)
    price_places(
        inserter, sequence, low, high, (sequence.cost + OUT_OF_REACH * sequence.temperature) / inserter.factor
    )
    sequence.estimate[anchor] = sequence.cost
    rise = sequence.estimate[anchor - 1 if anchor else 1] - sequence.cost
    if rise > 1e-12 * abs(sequence.cost):
        note_rise(sequence, rise, exponential(sequence, search))
    place = draw_place(sequence, search, low, high)
    if place == anchor:
        return
    first, last = min(place, anchor), max(place, anchor)
    shift(sequence.trial.order, anchor, place)
    if sequence.has_side:
        call(sequence.consult, sequence, search, first, last)
        if sequence.side_delta > sequence.temperature * exponential(sequence, search):
            discard(sequence.side)
            shift(sequence.trial.order, place, anchor)
            return
        accept(sequence.side)
    shift(now.order, anchor, place)
    sequence.cost, inserter.headed = sequence.estimate[place], min(inserter.headed, first)
    sequence.backed = min(max(sequence.backed, last + (sequence.program.pair_columns > 0)), count - 1)
    keep_if_best(sequence, search)


@entry
def insert(inserter: Inserter, sequence: Sequence, search: Search, leg: Leg, until: int) -> int:
    """Search from a freshly evaluated sequence up to a count of work. Returns whether the leg goes on."""
    program, count = sequence.program, len(sequence.now.order)
    for at in range(program.start[count - 1], program.start[count]):
        sequence.now.back[at] = 0.0 if at == inserter.sink else -math.inf
    inserter.late_path[count - 1], inserter.headed = -math.inf, count
    keep_if_best(sequence, search)
    while temper(sequence, search, leg):
        if search.work >= until:
            return 1
        for _ in range(_ANCHORS):
            if running(search):
                sequence.anchor = (sequence.anchor + count - 1) % count
                search.steps += 1
                reinsert(inserter, sequence, search)
    return 0
