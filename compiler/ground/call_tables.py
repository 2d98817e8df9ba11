"""A call that depends on one or two variables becomes a look-up, as if its results had been given as data."""

from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, groups, offsets_of
from lsm.compiler.foreign.library import LIMITS
from lsm.compiler.foreign.routine import FAILED, UNDEFINED, Callee, Routine
from lsm.compiler.ground.packing import Packed
from lsm.compiler.ground.values import zeros
from lsm.compiler.ground.vectors import lookup
from lsm.compiler.ground.world import World
from lsm.compiler.native import seconds_linking
from lsm.compiler.structure.support import Support

_MOST_CELLS = 16_000_000
_FEW_SHAPES = 8
_WIDEST_INTEGER = 2**61
_MOST_IN_PYTHON = 500_000  # cells, for each function that is not compiled
# Counts decide what is tabulated, so that a seed repeats a run. The clock only keeps compiling from hanging.
_MOST_SECONDS = 10.0
_TRIAL_SECONDS = 0.05  # after so long, the pace tells how long the whole would take


class Table(NamedTuple):
    """`undefined` and `failed` are truths, and `failure` is the first exception."""

    values: Terms
    undefined: Terms
    failed: Terms
    failure: Exception | None


class _TooSlow(Exception):
    pass


@dataclass(eq=False)
class _Tabulator(Routine):
    """Gives up once its `cells` are seen to need too long. When closed, it calls nothing."""

    cells: int = 0
    spent: float = 0
    done: int = 0
    is_closed: bool = False

    def __eq__(self, other: object) -> bool:
        return self is other

    def rows(self, items: Array, starts: Array, counts: Array) -> Array:
        results, at = np.zeros(len(starts), np.float64 if self.is_real else np.int64), 0
        while at < len(starts) and not self.is_closed:
            if self.spent > _TRIAL_SECONDS and self.spent * self.cells > _MOST_SECONDS * self.done:
                raise _TooSlow
            part, began = slice(at, at + 1 + self.done // 2), perf_counter() - seconds_linking()
            results[part] = super().rows(items, starts[part], counts[part])
            self.spent += perf_counter() - seconds_linking() - began
            self.done, at = self.done + len(results[part]), part.stop
        return results


def call_nodes(world: World, routine: Routine, packed: Packed, guard: Terms) -> Terms:
    number = Terms.constant(world.circuit.routine(routine), len(guard))
    arguments = Packed.beside([Packed.column(number), Packed.column(guard), packed], len(guard))
    return world.circuit.make(Op.CALL, *arguments, routine.is_real)


def tabulate(world: World, callee: Callee, packed: Packed, guard: Terms) -> Table | None:
    """None if a call has more variables, or the table would be too large or take too long.

    A guard of other variables is left out, and so the table has entries that may never be read.
    """
    circuit, name = world.circuit, callee.function.name
    most = _MOST_CELLS if callee.native else _MOST_IN_PYTHON - world.tabulated[name]
    if name in world.functions.too_slow:
        return None
    limit = LIMITS[0] if callee.kind is float else _WIDEST_INTEGER
    routine = _Tabulator(callee, limit)
    try:
        for condition in (
            [guard] if guard.is_data else [guard, Terms.data(guard.symbolic | (guard.const != 0))]
        ):
            calls = call_nodes(world, routine, packed, condition)
            support = Support(circuit, circuit.reachable(calls.node), with_calls=True)
            is_narrow = (support.first[calls.node[calls.symbolic]] >= 0).all()
            if is_narrow and (found := _entries(world, support, routine, calls, most)):
                return _looked_up(world, routine, *found)
    except _TooSlow:
        world.functions.give_up_tabulating(name)
    finally:
        routine.is_closed = True
        world.tabulated[name] += routine.cells
    return None


def _entries(
    world: World, support: Support, routine: _Tabulator, calls: Terms, most: int
) -> tuple[Array, Terms] | None:
    """A table for each shape, end to end after the results that are data, and where each call looks."""
    circuit, nodes = world.circuit, calls.node[calls.symbolic]
    first, second = support.first[nodes], support.second[nodes]
    height, width = np.where(first == second, 1, circuit.sizes[first]), circuit.sizes[second]
    differ = _always_differ(world, first, second)
    _, leaders, shape = np.unique(support.shape[nodes] + differ, return_index=True, return_inverse=True)
    if (height[leaders] * width[leaders].astype(np.float64)).sum() > most:
        return None
    known = calls.const[~calls.symbolic]
    origin = len(known) + offsets_of(height[leaders] * width[leaders])
    table, routine.cells = np.zeros(origin[-1], calls.const.dtype), int(origin[-1])
    table[: len(known)] = known
    for _, alike in groups((height * (_MOST_CELLS + 1) + width)[leaders] * 2 + differ[leaders]):
        one = leaders[alike[0]]
        rows, columns = np.indices((height[one], width[one]), np.int32).reshape(2, -1)
        cells = (rows != columns).nonzero()[0] if differ[one] else np.arange(len(rows))
        rows = columns if first[one] == second[one] else rows
        table[origin[alike, None] + cells] = support.tabulate(
            nodes[leaders[alike]], rows[cells], columns[cells]
        )
    # The last arc of a tour has its variables the other way round. It must read the others' table.
    usual = np.bincount(shape).argmax() if len(shape) else 0
    squares = ((first != second) & (height == width))[leaders].nonzero()[0]
    for other in squares[squares != usual] if usual in squares and len(squares) <= _FEW_SHAPES else ():
        size, (own, usuals) = (
            width[leaders[usual]],
            (table[origin[k] : origin[k + 1]] for k in (other, usual)),
        )
        if np.array_equal(own, usuals.reshape(size, size).T.ravel()):
            turned = shape == other
            first[turned], second[turned], shape[turned] = second[turned], first[turned], usual
    index = world.algebra.affine(circuit.terms_of(second), shift=origin[shape])
    if len(pairs := (first != second).nonzero()[0]):
        row = world.algebra.affine(circuit.terms_of(first[pairs]), width[pairs])
        index = index.replaced(pairs, world.algebra.add(row, index[pairs]))
    parts = [(calls.symbolic, index), (~calls.symbolic, Terms.data(np.arange(len(known))))]
    return table, Terms.assemble(len(calls), parts)


def _always_differ(world: World, first: Array, second: Array) -> Array:
    """Which pairs of variables are two places of one permutation."""
    spans = sorted((p.first, p.first + p.size) for p in world.circuit.permutations.values())
    starts, stops = np.array([(-1, 0), *spans]).T
    mask: Array = (first < second) & (second < stops[starts.searchsorted(first, "right") - 1])
    return mask


def _looked_up(world: World, routine: Routine, table: Array, index: Terms) -> Table:
    undefined, failed = (table == code * routine.limit for code in (UNDEFINED, FAILED))
    table[undefined | failed] = 0
    callee = routine.callee
    gives_integers = not (callee.native or callee.function.declared or callee.function.gave_float)
    if gives_integers and np.abs(table).max() < 2**53:
        table = table.astype(np.int64)
    truths = (
        lookup(world, mask * 1, index) if mask.any() else zeros(len(index)) for mask in (undefined, failed)
    )
    return Table(lookup(world, table, index), next(truths), next(truths), routine.failure)
