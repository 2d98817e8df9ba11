"""The whole program's linear relaxation, solved roughly: all that is wanted of it is guidance.

The method is the primal-dual hybrid gradient with Halpern's anchor and restarts, after Lu and Yang. A step
takes time in proportion to the entries, so it suits programs that no tableau could hold.
"""

import math

import numpy as np

from lsm.backends.engine.search import Search, running
from lsm.backends.linear.tableau import spend
from lsm.compiler.columns import Array, reduce_rows
from lsm.compiler.linear.program import Matrix, Program
from lsm.compiler.native import Reals, Struct, entry, kernel

_FIRST_EPOCH, _GROWTH = 50, 1.25  # steps between restarts
_FIRST_BALANCE = 0.2  # of the prices' steps against the columns'
_STILL, _SETTLED = 1e-9, 1e-3


class Side(Struct):
    """The columns' values or the rows' prices."""

    matrix: Matrix
    offset: Reals
    low: Reals
    high: Reals
    rate: Reals
    anchor: Reals
    iterate: Reals
    projected: Reals
    reflected: Reals
    slope: Reals


@kernel
def move(side: Side, other: Side, values: Reals, sign: float) -> int:
    """A projected gradient step against the other side's values. Returns its work."""
    matrix, work = other.matrix, len(side.slope) + len(values)
    for at in range(len(side.slope)):
        side.slope[at] = side.offset[at]
    for line in range(len(values)):
        value = sign * values[line]
        if value != 0:
            for at in range(matrix.start[line], matrix.start[line + 1]):
                side.slope[matrix.index[at]] += value * matrix.coef[at]
            work += 2 + (matrix.start[line + 1] - matrix.start[line]) // 2
    for at in range(len(side.slope)):
        value = min(max(side.iterate[at] - side.rate[at] * side.slope[at], side.low[at]), side.high[at])
        side.projected[at], side.reflected[at] = value, 2 * value - side.iterate[at]
    return int(work)


@kernel
def pull_to_anchor(side: Side, share: float) -> None:
    for at in range(len(side.slope)):
        side.iterate[at] = (1 - share) * side.reflected[at] + share * side.anchor[at]


@entry
def run_epoch(primal: Side, dual: Side, search: Search, steps: int, until: int) -> None:
    for step in range(steps):
        spend(search, move(primal, dual, dual.iterate, 1.0) + move(dual, primal, primal.reflected, -1.0))
        pull_to_anchor(primal, 1 / (step + 2))
        pull_to_anchor(dual, 1 / (step + 2))
        if search.work > until or not running(search):
            break


class Relaxation:
    """`point` and `reduced`, the columns' values and reduced costs, get closer with each epoch."""

    def __init__(self, program: Program) -> None:
        lowest_price = np.where(program.is_equality, -math.inf, 0)
        self._sides = (
            _side(program.columns, program.cost, program.low, program.high),
            _side(program.rows, program.limit, lowest_price, np.full(len(program.limit), math.inf)),
        )
        self.point, self.reduced = self._sides[0].projected, self._sides[0].slope
        self._scales, self._steps, self._is_settled = _scales(program), float(_FIRST_EPOCH), False
        costs, limits = (_norm(s.offset * scale) for s, scale in zip(self._sides, self._scales, strict=True))
        self._balance = _FIRST_BALANCE * costs / limits if min(costs, limits) > 0 else 1.0

    def advance(self, search: Search, work: float) -> None:
        sides, scales, until = self._sides, self._scales, search.work + int(work)
        while not self._is_settled and search.work < until and search.steps < search.limit:
            sides[0].rate[:], sides[1].rate[:] = (
                scales[0] ** 2 / self._balance,
                scales[1] ** 2 * self._balance,
            )
            run_epoch(*sides, search, int(self._steps), until)
            moved = [_norm((s.projected - s.anchor) / scale) for s, scale in zip(sides, scales, strict=True)]
            if min(moved) > _STILL:
                self._balance = math.sqrt(self._balance * moved[1] / moved[0])
            for side in sides:
                side.anchor[:] = side.iterate[:] = side.projected
            self._steps, self._is_settled = self._steps * _GROWTH, max(moved) < _SETTLED


def _norm(vector: Array) -> float:
    return math.sqrt(np.square(vector).sum())


def _side(matrix: Matrix, offset: Array, low: Array, high: Array) -> Side:
    scratch = dict.fromkeys(("rate", "anchor", "iterate", "projected", "reflected", "slope"), len(offset))
    side = Side(matrix=matrix, offset=offset, low=low, high=high, **scratch)
    side.anchor[:] = side.iterate[:] = np.clip(0, low, high)
    return side


def _scales(program: Program) -> tuple[Array, Array]:
    """Of columns and rows. Wide columns get long steps, and all are made safe as by Pock and Chambolle."""

    def norms(operation: np.ufunc, matrix: Matrix, other: Array) -> Array:
        return reduce_rows(operation, np.abs(matrix.coef) * other[matrix.index], matrix.start, 1)

    columns = (program.high - program.low).clip(1) ** 0.75
    rows = 1 / norms(np.maximum, program.rows, columns)
    return (
        np.sqrt(0.99 * columns / norms(np.add, program.columns, rows)),
        np.sqrt(0.99 * rows / norms(np.add, program.rows, columns)),
    )
