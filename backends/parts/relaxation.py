"""Lagrangian relaxation of the linear rows, for a first objective that is a cost for each value.

Each row gets a price, and each variable then chooses on its own. What a value costs at the best prices, above
its variable's cheapest, is its *reduced cost*. Good solutions use almost only values where that is small.
"""

import math

import numpy as np

from lsm.compiler.columns import Array, offsets_of, owners, reduce_rows, spans
from lsm.compiler.lower import Problem
from lsm.compiler.native import Indices, Reals, Records, Struct, entry, kernel
from lsm.compiler.proximity.rows import Limits, Rows

_ROUNDS = 160
_MOST_ENTRIES = 400_000


class Relaxation(Struct):
    variables: Indices  # offsets of their slots
    cost: Reals
    limits: Records[Limits]
    start: Indices
    slot: Indices
    coef: Reals
    price: Reals
    step: Reals  # by row; its sign is that of the last step
    reduced: Reals
    share: Reals


def _hard_rows(problem: Problem) -> list[Rows]:
    return [plan.block for plan in problem.plans if plan.level == 0 and isinstance(plan.block, Rows)]


def rows(problem: Problem) -> int:
    return sum(len(block.limits) for block in _hard_rows(problem))


def applies(problem: Problem) -> bool:
    if not rows(problem) or len(problem.groups.members) or not len(problem.value_costs):
        return False
    if sum(len(plan.units) for plan in problem.plans) - rows(problem) > len(problem.space.free):
        return False  # the prices would know too little of the model
    (block,) = _hard_rows(problem)
    is_linear = all(plan.block is None for plan in problem.plans if plan.level == 1)
    has_slots = (problem.space.variables.columns["slot"] >= 0).all()
    entries = np.where(block.value < 0, problem.sizes[block.variable], 1).sum() + problem.space.slots
    return bool(is_linear and has_slots and entries <= _MOST_ENTRIES)


def reduced_costs(problem: Problem) -> Array:
    """By slot. A value outside its variable's range has an infinite one."""
    (rows,) = _hard_rows(problem)
    slots, domains = offsets_of(problem.sizes), problem.space.variables.columns
    value, variable = spans(0 * problem.sizes, problem.sizes), owners(slots)
    cost = problem.value_costs.reshape(problem.levels, -1)[1]
    ranges = reduce_rows(np.maximum, cost, slots) - reduce_rows(np.minimum, cost, slots)
    spread = float(np.mean(ranges[problem.space.free])) or 1.0
    counts = np.where(rows.value < 0, problem.sizes[rows.variable], 1)
    slot = spans(slots[rows.variable] + np.maximum(rows.value, 0), counts)
    coef = rows.coef.repeat(counts) * np.where(rows.value.repeat(counts) < 0, value[slot], 1)
    start = offsets_of(counts)[rows.start]
    highest = domains["low"].copy()  # a variable that is not searched stays where it is
    highest[problem.space.free] = domains["high"][problem.space.free]
    allowed = (domains["low"][variable] <= value) & (value <= highest[variable])
    relaxation = Relaxation(
        variables=slots,
        cost=np.where(allowed, cost, np.inf),
        limits=rows.limits,
        start=start,
        slot=slot,
        coef=coef,
        price=len(rows.limits),
        step=0.05 * spread / np.maximum(reduce_rows(np.maximum, np.abs(coef), start), 1e-9),
        reduced=len(cost),
        share=len(cost),
    )
    for softness in np.geomspace(spread / 4, spread / 400, _ROUNDS):
        adjust_prices(relaxation, softness)
    return relaxation.reduced


@kernel
def share_out(relaxation: Relaxation, softness: float) -> None:
    """Let each variable spread itself over its values by their reduced costs, which smooths the dual."""
    for variable in range(len(relaxation.variables) - 1):
        first, stop = relaxation.variables[variable], relaxation.variables[variable + 1]
        least, total = math.inf, 0.0
        for slot in range(first, stop):
            least = min(least, relaxation.reduced[slot])
        for slot in range(first, stop):
            relaxation.reduced[slot] -= least
            gap = relaxation.reduced[slot] / softness
            relaxation.share[slot] = math.exp(-gap) if gap < 12 else 0.0
            total += relaxation.share[slot]
        for slot in range(first, stop):
            relaxation.share[slot] /= total


@entry
def adjust_prices(relaxation: Relaxation, softness: float) -> None:
    """One step of resilient gradient ascent: a price's step grows while it keeps its direction."""
    for slot in range(len(relaxation.cost)):
        relaxation.reduced[slot] = relaxation.cost[slot]
    for row in range(len(relaxation.price)):
        for at in range(relaxation.start[row], relaxation.start[row + 1]):
            relaxation.reduced[relaxation.slot[at]] += relaxation.price[row] * relaxation.coef[at]
    share_out(relaxation, softness)
    for row in range(len(relaxation.price)):
        limits, price, total = relaxation.limits[row], relaxation.price[row], 0.0
        for at in range(relaxation.start[row], relaxation.start[row + 1]):
            total += relaxation.coef[at] * relaxation.share[relaxation.slot[at]]
        limit = (
            limits.high
            if price > 0
            else limits.low
            if price < 0
            else min(max(total, limits.low), limits.high)
        )
        if total != limit and limits.inside == 0:
            relaxation.step[row] *= 1.2 if (total - limit) * relaxation.step[row] > 0 else -0.6
            moved = price + relaxation.step[row]
            relaxation.price[row] = moved if moved * price >= 0 else 0.0
