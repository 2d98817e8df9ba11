"""The whole program's linear relaxation, solved roughly: all that is wanted of it is guidance.

The method is the primal-dual hybrid gradient with Halpern's anchor and restarts, after Lu and Yang. A step
takes time in proportion to the entries, so it suits programs that no tableau could hold.
"""

import math
from typing import NamedTuple

import numpy as np

from lsm.compiler.columns import Array, reduce_rows
from lsm.compiler.linear.program import Matrix, Program
from lsm.compiler.native import Reals, Struct, entry, kernel

_EPOCH = 50  # steps between restarts, at first
_GROWTH = 1.25
_MOST_STEPS = 2000


class Relaxed(NamedTuple):
    point: Array
    reduced: Array
    work: int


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
    matrix, work = other.matrix, 2 * len(side.slope) + len(values)
    for at in range(len(side.slope)):
        side.slope[at] = side.offset[at]
    for line in range(len(values)):
        value = sign * values[line]
        if value != 0:
            for at in range(matrix.start[line], matrix.start[line + 1]):
                side.slope[matrix.index[at]] += value * matrix.coef[at]
            work += 3 + (matrix.start[line + 1] - matrix.start[line]) // 2
    for at in range(len(side.slope)):
        value = min(max(side.iterate[at] - side.rate[at] * side.slope[at], side.low[at]), side.high[at])
        side.projected[at], side.reflected[at] = value, 2 * value - side.iterate[at]
    return int(work)


@kernel
def pull_to_anchor(side: Side, share: float) -> None:
    for at in range(len(side.slope)):
        side.iterate[at] = (1 - share) * side.reflected[at] + share * side.anchor[at]


@entry
def run_epoch(primal: Side, dual: Side, steps: int, most_work: float) -> int:
    work = 0
    for step in range(steps):
        work += move(primal, dual, dual.iterate, 1.0) + move(dual, primal, primal.reflected, -1.0)
        pull_to_anchor(primal, 1 / (step + 2))
        pull_to_anchor(dual, 1 / (step + 2))
        if work > most_work:
            break
    return work


def relax(program: Program, most_work: float) -> Relaxed:
    rates = _rates(program)
    lowest_price = np.where(program.is_equality, -math.inf, 0)
    sides = (
        _side(program.columns, program.cost, program.low, program.high),
        _side(program.rows, program.limit, lowest_price, np.full(len(program.limit), math.inf)),
    )
    sizes = [np.linalg.norm(side.offset * np.sqrt(rate)) for side, rate in zip(sides, rates, strict=True)]
    balance = sizes[0] / sizes[1] if min(sizes) > 0 else 1.0
    work, steps, epoch = 0, 0, float(_EPOCH)
    while steps < _MOST_STEPS and work < most_work:
        sides[0].rate[:], sides[1].rate[:] = rates[0] / balance, rates[1] * balance
        work += run_epoch(*sides, int(epoch), most_work - work)
        moved = [
            np.linalg.norm((s.projected - s.anchor) / np.sqrt(r)) for s, r in zip(sides, rates, strict=True)
        ]
        if min(moved) > 1e-9:
            balance = math.sqrt(balance * moved[1] / moved[0])
        for side in sides:
            side.anchor[:] = side.iterate[:] = side.projected
        steps, epoch = steps + int(epoch), epoch * _GROWTH
    run_epoch(*sides, 1, 0)
    return Relaxed(sides[0].projected, sides[0].slope, work)


def _side(matrix: Matrix, offset: Array, low: Array, high: Array) -> Side:
    scratch = dict.fromkeys(("rate", "anchor", "iterate", "projected", "reflected", "slope"), len(offset))
    side = Side(matrix=matrix, offset=offset, low=low, high=high, **scratch)
    side.anchor[:] = side.iterate[:] = np.clip(0, low, high)
    return side


def _rates(program: Program) -> list[Array]:
    """Step sizes of columns and rows: Ruiz's equilibration, and then Pock and Chambolle's safe steps."""
    matrices, scales = (
        (program.columns, program.rows),
        [np.ones(len(program.cost)), np.ones(len(program.limit))],
    )
    for norm in (np.maximum, np.maximum, np.maximum, np.add):
        norms = [
            scale * reduce_rows(norm, np.abs(matrix.coef) * other[matrix.index], matrix.start, 1)
            for matrix, scale, other in zip(matrices, scales, scales[::-1], strict=True)
        ]
        scales = [scale / np.sqrt(size) for scale, size in zip(scales, norms, strict=True)]
    return [0.99 * scale**2 for scale in scales]
