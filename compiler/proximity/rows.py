"""Linear rows: an atom is `inside` while its sum is within limits, else `outside + slope * distance`.

In a block of *squares*, the distance is squared.
"""

from dataclasses import replace

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, lengths, reduce_rows, sum_rows
from lsm.compiler.native import Indices, Reals, Records, Struct, entry, kernel
from lsm.compiler.proximity.block import OBJECTIVE, Block, Kind, Plan, charge, index_by, weight_of
from lsm.compiler.proximity.state import State, below, offer, set_violation
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups
from lsm.compiler.structure.linear import LinearAtoms, linear_atoms, square_atoms


class Limits(Struct):
    low: float
    high: float
    inside: float
    outside: float
    slope: float


class Tally(Struct):
    total: float
    cost: float
    shift: float


class Rows(Block):
    limits: Records[Limits]
    squared: int
    # The entries by row: a variable, the value that counts or -1 for the variable itself, and a coefficient.
    start: Indices
    variable: Indices
    value: Indices
    coef: Reals
    # And by source.
    uses: Indices
    use_row: Indices
    use_coef: Reals
    tally: Records[Tally]
    touched: Indices
    shifts: Reals
    touches: int
    cursor: int


@kernel
def cost_at(block: Rows, row: int, total: float) -> float:
    limits = block.limits[row]
    distance = max(limits.low - total, total - limits.high)
    beyond, inside = (
        limits.outside + limits.slope * distance * (distance if block.squared else 1.0),
        limits.inside,
    )
    return beyond if distance > 0 else inside


@entry
def reset(block: Rows, state: State) -> None:
    for row in range(len(block.tally)):
        total = 0.0
        for at in range(block.start[row], block.start[row + 1]):
            value = state.value[block.variable[at]]
            total += block.coef[at] * (value if block.value[at] < 0 else int(value == block.value[at]))
        tally = block.tally[row]
        tally.total, tally.cost = total, cost_at(block, row, total)
        charge(block, state, row, tally.cost)


@kernel
def spread(block: Rows, source: int, amount: float, touches: int) -> int:
    for at in range(block.uses[source], block.uses[source + 1]):
        row = block.use_row[at]
        block.tally[row].shift += block.use_coef[at] * amount
        block.touched[touches] = row
        touches += 1
    return touches


@entry
def price(block: Rows, state: State) -> None:
    move, touches, variables = state.move, 0, len(state.value)
    for index in range(move.count):
        variable = move.variable[index]
        old, new = state.value[variable], state.trial[variable]
        touches = spread(block, variable, float(new - old), touches)
        if len(block.uses) > variables + 1:
            slot = state.space.variables[variable].slot
            if slot >= 0:
                touches = spread(block, variables + slot + old, -1.0, touches)
                touches = spread(block, variables + slot + new, 1.0, touches)
    changed = 0
    for index in range(touches):  # drop, without a branch, the repeats and the rows where changes cancel
        tally = block.tally[block.touched[index]]
        block.touched[changed], block.shifts[changed] = block.touched[index], tally.shift
        changed += tally.shift != 0
        tally.shift = 0.0
    delta = 0.0
    for index in range(changed):
        row = block.touched[index]
        tally = block.tally[row]
        delta += weight_of(block, state, row) * (
            cost_at(block, row, tally.total + block.shifts[index]) - tally.cost
        )
    block.touches = changed
    state.delta[block.level] += delta
    state.work += 6 * move.count + 2 * touches + 2 * changed


@entry
def commit(block: Rows, state: State) -> None:
    for index in range(block.touches):
        row = block.touched[index]
        tally = block.tally[row]
        tally.total += block.shifts[index]
        tally.cost = cost_at(block, row, tally.total)
        if block.level == 0:
            set_violation(state, block.first + row, tally.cost)
    state.work += 5 * block.touches


@entry
def suggest(block: Rows, state: State, row: int, most: int) -> None:
    if row == OBJECTIVE:
        for _ in range(min(len(block.tally), 256)):
            block.cursor = block.cursor + 1 if block.cursor + 1 < len(block.tally) else 0
            if block.tally[block.cursor].cost > block.limits[block.cursor].inside:
                break
        row = block.cursor
    limits, total = block.limits[row], block.tally[row].total
    need = min(max(total, limits.low), limits.high) - total
    if need == 0:  # it is being within the limits that costs
        need = 2.0 * below(state, 2) - 1
    start, length = block.start[row], block.start[row + 1] - block.start[row]
    offset, enough = below(state, length), state.candidates + most
    for _ in range(length):
        at = start + offset
        offset = offset + 1 if offset + 1 < length else 0
        variable, steps = block.variable[at], need / block.coef[at]
        value = state.value[variable]
        state.work += 2
        if block.value[at] >= 0:
            if (value == block.value[at]) == (steps < 0):
                offer(state, variable, -1 if steps < 0 else block.value[at])
        else:
            domain = state.space.variables[variable]
            jump = np.ceil(steps) if steps > 0 else np.floor(steps)
            target = int(min(max(value + jump, domain.low), domain.high))
            if target != value:
                offer(state, variable, target)
        if state.candidates == enough:
            break


KIND = Kind("linear rows", reset, price, commit, suggest)
SQUARES = Kind("squares", reset, price, commit, suggest)


def recognise(analysis: Analysis, groups: Groups, terms: Terms, level: int) -> list[Plan]:
    found = {KIND: linear_atoms(analysis, terms)}
    if level:
        others = np.delete(np.arange(len(terms)), found[KIND].atoms)
        squares = square_atoms(analysis, terms[others])
        found[SQUARES] = replace(squares, atoms=others[squares.atoms])
    return [_plan(analysis, linear, kind) for kind, linear in found.items() if len(linear.atoms)]


def _plan(analysis: Analysis, linear: LinearAtoms, kind: Kind) -> Plan:
    forms, count = linear.forms, len(linear.atoms)
    variable, value = analysis.describe(forms.source)
    sources = analysis.variables + (analysis.slots if (value >= 0).any() else 0)
    uses, use_row, use_coef = index_by(forms.source, sources, forms.row, forms.coef)
    limits = {name: getattr(linear, name) for name in Limits.fields}
    offsets = forms.offsets
    block = Rows(
        limits=Records(Limits, count, **limits),
        squared=kind is SQUARES,
        start=offsets,
        variable=variable,
        value=value,
        coef=forms.coef,
        uses=uses,
        use_row=use_row,
        use_coef=use_coef,
        tally=count,
        touched=len(variable),
        shifts=count + 1,
    )
    units = np.abs(linear.outside - linear.inside) + np.abs(linear.slope) * _strides(
        np.abs(forms.coef), offsets
    )
    return Plan(kind, block, linear.atoms, variable, units)


def _strides(coefs: Array, offsets: Array) -> Array:
    """By how much a move typically changes each sum.

    A count that one variable switches off is made to weigh more. Otherwise what it counts would sooner hop
    from one such row to the next than go where it has to compete for room.
    """
    total, count = sum_rows(coefs, offsets), lengths(offsets)
    least, most = reduce_rows(np.minimum, coefs, offsets), reduce_rows(np.maximum, coefs, offsets)
    is_switch = (count > 8) & (most >= total - most) & (total - most == (count - 1) * least)
    return np.where(is_switch, least / 8, total / np.maximum(count, 1))
