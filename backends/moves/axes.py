"""Moves along an array's axes. In a roster, a run of days is filled, or traded in a row or between two."""

from collections.abc import Iterator

import numpy as np

from lsm.backends.engine.search import Search, change
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import is_free, other_value
from lsm.backends.moves.mover import Mover, Moves, mask_of
from lsm.backends.moves.swap import admits, trade
from lsm.compiler.native import Indices, entry, kernel
from lsm.compiler.proximity.state import below, random_bits

_MOST_ARRAYS = 3
_SHORT = 5  # most stretches are no longer than this


class Axis(Mover):
    """An array as rows that run along one axis."""

    variable: Indices  # by cell, row after row
    cell: Indices  # by variable, or -1
    length: int
    siblings: int  # so many rows in turn differ only along one more axis


@kernel
def stretch(axis: Axis, search: Search, variable: int, longest: int) -> tuple[int, int]:
    """The first cell and the length of a random stretch over the variable; length 0 if there is none."""
    cell = axis.cell[variable]
    longest = min(longest, _SHORT) if random_bits(search) & 7 else longest
    length, column = 1 + below(search, longest), cell % axis.length
    first = min(max(column - below(search, length), 0), axis.length - length)
    return cell - column + first, length if cell >= 0 else 0


@kernel
def other_row(axis: Axis, search: Search, cell: int) -> int:
    """How far it is to the same column of another row."""
    row = cell // axis.length % axis.siblings
    other = below(search, axis.siblings - 1)
    return (other + (other >= row) - row) * axis.length


@entry
def propose_fill(axis: Axis, search: Search, variable: int, hint: int) -> None:
    first, length = stretch(axis, search, variable, min(axis.length, 2 * _SHORT))
    if is_free(search, variable):
        value = (
            hint
            if hint >= 0
            else other_value(search, variable)
            if below(search, 4)
            else search.value[variable]
        )
        for cell in range(first, first + length):
            if is_free(search, axis.variable[cell]) and admits(search, axis.variable[cell], value):
                change(search, axis.variable[cell], value)


@entry
def propose_slide(axis: Axis, search: Search, variable: int, hint: int) -> None:
    """Two stretches of one row are traded."""
    first, length = stretch(axis, search, variable, axis.length // 2)
    other = first - first % axis.length + below(search, axis.length - length + 1)
    for offset in range(length if abs(other - first) >= length else 0):
        trade(search, axis.variable[first + offset], axis.variable[other + offset])


@entry
def propose_cross(axis: Axis, search: Search, variable: int, hint: int) -> None:
    """Two rows trade a stretch."""
    first, length = stretch(axis, search, variable, axis.length)
    apart = other_row(axis, search, first)
    for cell in range(first, first + length):
        trade(search, axis.variable[cell], axis.variable[cell + apart])


@entry
def propose_double_cross(axis: Axis, search: Search, variable: int, hint: int) -> None:
    """Two rows trade two stretches, which can leave the totals of rows and of columns as they are."""
    first, length = stretch(axis, search, variable, min(axis.length // 2, 3))
    other = first - first % axis.length + below(search, axis.length - length + 1)
    apart = other_row(axis, search, first)
    for offset in range(2 * length if abs(other - first) >= length else 0):
        cell = (other if offset & 1 else first) + offset // 2
        trade(search, axis.variable[cell], axis.variable[cell + apart])


def offers(worker: Worker) -> Iterator[Moves]:
    problem = worker.problem
    is_free_variable = mask_of(problem, problem.space.free)
    is_movable = mask_of(problem, problem.space.free, problem.shuffled)
    grids = [grid for grid in problem.arrays if grid.ndim > 1 or is_free_variable[grid].any()]
    for grid in sorted(grids, key=lambda grid: -np.count_nonzero(is_movable[grid]))[:_MOST_ARRAYS]:
        if np.bincount(grid.ravel(), minlength=1).max() > 1:
            continue
        anchors, free = grid[is_movable[grid]], grid[is_free_variable[grid]]
        for along in (along for along, length in enumerate(grid.shape) if length > 2):
            # Rows are set against each other along the first other axis.
            rows = np.moveaxis(grid, (int(along == 0), along), (-2, -1)) if grid.ndim > 1 else grid[None]
            cell = np.full(len(problem.sizes), -1)
            cell[rows.ravel()] = np.arange(rows.size)
            axis = Axis(variable=rows.ravel(), cell=cell, length=rows.shape[-1], siblings=rows.shape[-2])
            yield Moves("fill", propose_fill, axis, free)
            yield Moves("slide", propose_slide, axis, anchors)
            if axis.siblings > 1:
                yield Moves("cross", propose_cross, axis, anchors)
                yield Moves("double cross", propose_double_cross, axis, anchors)
