"""*Slopes* are the derivatives of the later layers' energy by the state. They price a move's effect on those.

Maxima and sums are convex, so for them the tangent is a lower bound. For products it is an estimate.
"""

from lsm.backends.engine.idioms import trade
from lsm.backends.engine.search import Search
from lsm.backends.recurrences.sequence import (
    Sequence,
    Track,
    advance,
    copy_layers,
    draw_place,
    operands,
    shift,
    work_of,
)
from lsm.compiler.circuit import Op
from lsm.compiler.native import Reals, entry, kernel
from lsm.compiler.recurrences.program import Program

SLOPED = (Op.MAX, Op.SUM, Op.MULTIPLY)
_DOUBT = 0.1  # the share by which the parts of an estimate may be wrong


@kernel
def retreat(sequence: Sequence, track: Track, layer: int) -> None:
    """The slopes before a layer, from those after it."""
    program, slope = sequence.program, sequence.scratch
    first, stop = program.start[layer], program.start[layer + 1]
    for at in range(program.start[layer - 1], first):
        slope[at] = 0.0
    for at in range(first, stop):
        slope[at] = track.back[at] + sequence.weight[at]
    for at in range(stop - 1, first - 1, -1):
        cell = program.cells[at]
        a, b = operands(cell, track.value)
        by_a, by_b = (b, a) if cell.op == Op.MULTIPLY else (1.0, 1.0)
        if cell.op == Op.MAX:
            by_a, by_b = 1.0 * (a > b), 1.0 * (a <= b)
        own = slope[at]
        slope[cell.left] += own * by_a * cell.left_coef
        slope[cell.right] += own * by_b * cell.right_coef
    copy_layers(program, slope, track.back, layer - 1, layer - 1)


@kernel
def refresh(sequence: Sequence, search: Search, layer: int) -> None:
    """Make the slopes valid from a layer on."""
    search.work += 2 * work_of(sequence.program, layer + 1, max(sequence.backed, layer))
    while sequence.backed > layer:
        retreat(sequence, sequence.now, sequence.backed)
        sequence.backed -= 1


@kernel
def change_in(sequence: Sequence, factor: Reals, layer: int) -> float:
    """How far the trial's cells of a layer are from the present ones, each times its factor."""
    total = 0.0
    for at in range(sequence.program.start[layer], sequence.program.start[layer + 1]):
        total += factor[at] * (sequence.trial.value[at] - sequence.now.value[at])
    return total


@kernel
def try_layers(sequence: Sequence, first: int, last: int) -> float:
    """Compute layers of the trial, and return the change in their energy."""
    total = 0.0
    for layer in range(first, last + 1):
        advance(sequence.program, sequence.trial.order, sequence.trial.value, layer)
        total += change_in(sequence, sequence.weight, layer)
    return total


@kernel
def last_touched(program: Program, position: int) -> int:
    return min(position + (program.pair_columns > 0), len(program.start) - 2)


@entry
def swap_is_hopeless(sequence: Sequence, search: Search, first: int, last: int) -> int:
    """Whether the two halves of a far swap, each priced by itself, come to well over `sequence.bound`.

    Slopes that are a sweep old are good enough for that.
    """
    program, total = sequence.program, 0.0
    for position in (first, last):
        touched = last_touched(program, position)
        copy_layers(program, sequence.now.value, sequence.trial.value, position - 1, position - 1)
        part = try_layers(sequence, position, touched) + change_in(sequence, sequence.now.back, touched)
        total += part - _DOUBT * abs(part)
        search.work += 15 + work_of(program, position, touched)
    return int(total > sequence.bound)


@entry
def find_place(sequence: Sequence, search: Search, low: int, high: int) -> int:
    """Draw a place for the member at the anchor, having priced each into `estimate` in a few layers."""
    program, now, trial, anchor = sequence.program, sequence.now, sequence.trial, sequence.anchor
    refresh(sequence, search, anchor)
    copy_layers(program, now.value, trial.value, anchor - 1, anchor - 1)
    sequence.estimate[anchor] = passed = 0.0
    for place in range(anchor + 1, high + 1):
        trade(trial.order, place - 1, place)
        touched = last_touched(program, place)
        passed += try_layers(sequence, place - 1, place - 1)
        own = try_layers(sequence, place, touched)
        sequence.estimate[place] = passed + own + change_in(sequence, now.back, touched)
    shift(trial.order, high, anchor)

    # Going back, the layers after the member have their own tangent: `passed` plus slopes times changes.
    touched, passed = last_touched(program, anchor), 0.0
    copy_layers(program, now.back, trial.back, touched, touched)
    for place in range(anchor - 1, low - 1, -1):
        trade(trial.order, place, place + 1)
        copy_layers(program, now.value, trial.value, place - 1, place - 1)
        touched = last_touched(program, place + 1)
        own = try_layers(sequence, place, touched)
        ahead = passed + change_in(sequence, trial.back, touched)
        sequence.estimate[place] = own + ahead
        if last_touched(program, place) < touched:
            retreat(sequence, trial, touched)
            passed = ahead + change_in(sequence, sequence.weight, touched)
            passed -= change_in(sequence, trial.back, touched - 1)
    shift(trial.order, low, anchor)
    search.work += (3 + (program.pair_columns > 0)) * work_of(program, low, high)
    return draw_place(sequence, search, low, high)
