"""One edit, made to a variable and then to others of the constraints that it breaks.

Trading two values gives Kempe's chains. Trading two columns does as much for a fixture list or a Latin
square, and a shift pushes what stands in its way. The edits are made, taken back, and proposed as one move.
"""

from collections.abc import Iterator

import numpy as np

from lsm.backends.engine.search import (
    Search,
    assign,
    change,
    force,
    gather_candidates,
    is_empty,
    mark,
    roll_back,
)
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import is_free, other_value
from lsm.backends.moves.mover import Mover, Moves, mask_of
from lsm.backends.moves.swap import admits, arrays_of, trade
from lsm.backends.moves.wide import amounts, any_magnitude, room, way_to_go
from lsm.compiler.columns import Array
from lsm.compiler.labels import label_of, value_of
from lsm.compiler.native import Indices, Integers, entry, kernel
from lsm.compiler.proximity.state import FREE, below

VALUES, COLUMNS, SHIFT = range(3)
_MOST_CHANGES, _CANDIDATES = 128, 6
_MOST_LAYERS, _MOST_AXES = 4, 3


class Ripple(Mover):
    edit: int
    array: Indices  # by variable, or -1
    # For columns: arrays of one shape are layers, with the columns along their last axis.
    variable: Indices  # by layer and cell
    cell: Indices  # by variable, or -1
    cells: int
    length: int
    # The two labels or columns, or a step and nothing.
    one: int
    other: int
    edited_at: Integers
    turn: int
    reached: Integers  # variable and value


@kernel
def choose_edit(ripple: Ripple, search: Search, variable: int, hint: int) -> None:
    if ripple.edit == COLUMNS:
        ripple.one = ripple.cell[variable] % ripple.length
        ripple.other = (ripple.one + 1 + below(search, ripple.length - 1)) % ripple.length
    elif ripple.edit == VALUES:
        ripple.one = label_of(search.labels, variable, search.value[variable])
        ripple.other = label_of(search.labels, variable, hint if hint >= 0 else other_value(search, variable))
    else:
        direction = way_to_go(search, variable, hint)
        ripple.one = direction * any_magnitude(search, room(search, variable, direction))


@kernel
def trade_columns(ripple: Ripple, search: Search, cell: int) -> None:
    column = cell % ripple.length
    if cell >= 0 and (column == ripple.one or column == ripple.other):
        apart = ripple.one + ripple.other - 2 * column
        for layer in range(len(ripple.variable) // ripple.cells):
            at = layer * ripple.cells + cell
            if (
                ripple.edited_at[ripple.variable[at]]
                != ripple.turn
                != ripple.edited_at[ripple.variable[at + apart]]
            ):
                trade(search, ripple.variable[at], ripple.variable[at + apart])


@kernel
def make_edit(ripple: Ripple, search: Search, variable: int, hint: int, array: int) -> None:
    """Add the edit of a variable to the move or, if it has none, the hinted change."""
    if ripple.edit == COLUMNS:
        trade_columns(ripple, search, ripple.cell[variable])
    elif ripple.array[variable] == array and is_free(search, variable):
        label = label_of(search.labels, variable, search.value[variable])
        if ripple.edit == SHIFT:
            hint = hint if hint >= 0 else search.value[variable] + ripple.one
        elif label == ripple.one or label == ripple.other:
            hint = value_of(search.labels, variable, ripple.one + ripple.other - label)
    if is_empty(search) and is_free(search, variable) and admits(search, variable, hint):
        change(search, variable, hint)


@entry
def propose(ripple: Ripple, search: Search, anchor: int, hint: int) -> None:
    if ripple.cell[anchor] < 0 if ripple.edit == COLUMNS else not is_free(search, anchor):
        return
    choose_edit(ripple, search, anchor, hint)
    ripple.turn += 1
    marked, count, most = mark(search), 0, _MOST_CHANGES >> below(search, 4)
    # What has been broken since the start is at the end of the list.
    place = search.violated
    search.candidates, search.candidate[0], search.hint[0] = 1, anchor, -1
    while True:
        for index in range(search.candidates):
            if is_empty(search) and ripple.edited_at[search.candidate[index]] != ripple.turn:
                make_edit(ripple, search, search.candidate[index], search.hint[index], ripple.array[anchor])
        if is_empty(search):
            place += 1
        else:
            for index in range(search.move.count):
                variable = search.move.variable[index]
                if search.space.variables[variable].group >= FREE:
                    ripple.reached[2 * count], ripple.reached[2 * count + 1] = (
                        variable,
                        search.trial[variable],
                    )
                    ripple.edited_at[variable], count = ripple.turn, count + 1
            force(search)
        if place >= search.violated or not 0 < count < most:
            break
        gather_candidates(search, search.violation[place], _CANDIDATES)
    roll_back(search, marked)
    search.candidates = 0
    for index in range(count if count > 1 else 0):
        assign(search, ripple.reached[2 * index], ripple.reached[2 * index + 1])


def _layers(worker: Worker) -> Array | None:
    """The arrays of the grid shape that has most to move."""
    problem = worker.problem
    is_movable = mask_of(problem, problem.space.free, problem.shuffled)
    grids = [grid for grid in problem.arrays if grid.ndim > 1 and is_movable[grid].any()]
    if not grids:
        return None
    shape = max(grids, key=lambda grid: np.count_nonzero(is_movable[grid])).shape
    layers = np.stack([grid for grid in grids if grid.shape == shape][:_MOST_LAYERS])
    return layers if np.bincount(layers.ravel()).max() == 1 else None


def offers(worker: Worker) -> Iterator[Moves]:
    problem, free = worker.problem, worker.problem.space.free
    if not len(worker.search.h):
        return
    shared = {"array": arrays_of(problem).array, "edited_at": len(problem.sizes)}
    shared["reached"] = 2 * (_MOST_CHANGES + 2 * _MOST_LAYERS)
    yield Moves("value ripple", propose, Ripple(edit=VALUES, **shared), free)
    yield Moves(
        "shift ripple",
        propose,
        Ripple(edit=SHIFT, **shared),
        free[((problem.sizes > 2) & amounts(worker))[free]],
    )
    if (layers := _layers(worker)) is not None:
        for axis in (axis for axis in range(1, layers.ndim)[-_MOST_AXES:] if layers.shape[axis] > 1):
            variables, cell = np.moveaxis(layers, axis, -1).ravel(), np.full(len(problem.sizes), -1)
            cell[variables] = np.arange(layers.size) % layers[0].size
            ripple = Ripple(
                edit=COLUMNS,
                variable=variables,
                cell=cell,
                cells=layers[0].size,
                length=layers.shape[axis],
                **shared,
            )
            yield Moves("column ripple", propose, ripple, variables)
