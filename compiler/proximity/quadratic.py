"""Quadratic assignment: most pairs of some variables cost `flow[i, j] * table[a, b]`, all by one table.

A table that is not symmetric makes two *layers*, itself and its transpose. A swap changes the scores by one
outer product for each layer, and is priced in constant time.
"""

import numpy as np

from lsm.compiler.native import Indices, Reals, entry, kernel
from lsm.compiler.proximity.block import Block, Kind, Plan
from lsm.compiler.proximity.state import State
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.pairs import PairAtoms

_SPARSEST = 1 / 20
_FEWEST = 6


class Quadratic(Block):
    variable: Indices
    number: Indices  # by variable, or -1
    slot: Indices
    values: int
    flow: Reals  # by layer, then as the table's row, then as its column
    table: Reals
    row: Reals


@kernel
def cell(block: Quadratic, layer: int, a: int, b: int) -> float:
    return float(block.table[(layer * block.values + a) * block.values + b])


@kernel
def flow_of(block: Quadratic, layer: int, one: int, other: int) -> float:
    """0 if `one` is -1."""
    count = len(block.variable)
    return float(block.flow[(layer * count + one) * count + other]) if one >= 0 else 0.0


@kernel
def layers(block: Quadratic) -> int:
    return len(block.table) // (block.values * block.values)


@kernel
def spread(block: Quadratic, state: State, one: int, counter: int, old: int, new: int) -> None:
    """Update the scores: `one` goes from `old`, or -1, to `new`, and `counter`, or -1, the other way."""
    values = block.values
    for layer in range(layers(block)):
        for value in range(values):
            block.row[value] = cell(block, layer, new, value) - (
                cell(block, layer, old, value) if old >= 0 else 0.0
            )
        for other in range(len(block.variable)):
            amount = flow_of(block, layer, one, other) - flow_of(block, layer, counter, other)
            scores = block.level * state.space.slots + block.slot[other]
            for value in range(values if amount else 0):
                state.score[scores + value] += amount * block.row[value]
        state.work += len(block.variable) * (3 + values // 12)


@entry
def reset(block: Quadratic, state: State) -> None:
    for one in range(len(block.variable)):
        value = state.value[block.variable[one]]
        spread(block, state, one, -1, -1, value)
        for layer in range(layers(block)):
            for other in range(one):
                cost = cell(block, layer, value, state.value[block.variable[other]])
                state.cost[block.level] += flow_of(block, layer, one, other) * cost


@entry
def price(block: Quadratic, state: State) -> None:
    move, missed = state.move, 0.0
    for index in range(move.count):
        variable = move.variable[index]
        old, new = state.value[variable], state.trial[variable]
        for earlier in range(index if block.number[variable] >= 0 else 0):
            other = move.variable[earlier]
            other_old, other_new = state.value[other], state.trial[other]
            for layer in range(layers(block) if block.number[other] >= 0 else 0):
                error = cell(block, layer, new, other_new) + cell(block, layer, old, other_old)
                error -= cell(block, layer, new, other_old) + cell(block, layer, old, other_new)
                missed += flow_of(block, layer, block.number[variable], block.number[other]) * error
    state.delta[block.level] += missed
    state.work += 2 * move.count * move.count


@entry
def commit(block: Quadratic, state: State) -> None:
    move = state.move
    first, last = move.variable[0], move.variable[max(move.count - 1, 0)]
    is_swap = (
        move.count == 2
        and state.trial[first] == state.value[last]
        and state.trial[last] == state.value[first]
    )
    for index in range(1 if is_swap else move.count):
        variable = move.variable[index]
        one, counter = block.number[variable], block.number[last] if is_swap else -1
        if max(one, counter) >= 0:
            spread(block, state, one, counter, state.value[variable], state.trial[variable])


KIND = Kind("quadratic assignment", reset, price, commit, keeps_scores=True)


def plan(analysis: Analysis, pairs: PairAtoms) -> Plan | None:
    """For atoms of an objective, if they are dense and of one square table."""
    table = pairs.tables[0]
    variables, ends = np.unique([pairs.first, pairs.second], return_inverse=True)
    count = len(variables)
    if table.shape[0] != table.shape[1] or count < _FEWEST or len(pairs.atoms) < _SPARSEST * count**2 / 2:
        return None
    tables = table[None] if np.array_equal(table, table.T) else np.stack([table, table.T])
    forms = np.concatenate([tables, -tables])
    fits = np.array([(pairs.tables == form).all(axis=(1, 2)) for form in forms])
    if not fits.any(axis=0).all():
        return None
    negated, layer = np.divmod(fits.argmax(axis=0)[pairs.table], len(tables))
    flow, coef = np.zeros((len(tables), count, count)), pairs.coef * (1 - 2 * negated)
    first, second = ends.reshape(2, -1)
    np.add.at(flow, (layer, first, second), coef)
    np.add.at(flow, (len(tables) - 1 - layer, second, first), coef)
    number = np.full(analysis.variables, -1)
    number[variables] = np.arange(count)
    block = Quadratic(
        variable=variables,
        number=number,
        slot=analysis.slot[variables],
        values=len(table),
        flow=flow.ravel(),
        table=tables.ravel(),
        row=len(table),
    )
    return Plan(KIND, block, pairs.atoms, variables)
