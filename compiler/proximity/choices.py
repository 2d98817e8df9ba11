"""The best of the options that Booleans switch on, as the distance to the nearest open depot is.

A row lists its options from the best on, and ends with a fallback that is always on. It costs what its first
option that is on does. Only that one, those before it and the second that is on can matter to one flip.
"""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import has_repeats, lengths, offsets_of, owners, reduce_rows
from lsm.compiler.native import Bytes, Indices, Integers, Reals, entry, kernel
from lsm.compiler.proximity.block import Block, Kind, Plan, index_by
from lsm.compiler.proximity.state import State, below, offer
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups

_FEWEST = 4


class Choices(Block):
    start: Indices
    variable: Indices  # by option; -1 for a fallback
    cost: Reals
    on: Bytes  # by variable: the value that switches its options on
    uses: Indices  # offsets by variable, in the order of the rows
    use_row: Indices
    use_option: Indices

    best: Indices  # by row: its first option that is on
    second: Indices
    # Rings of a variable, which is numbered after the rows, and the rows whose first option it is.
    following: Indices
    preceding: Indices
    seen: Integers
    turn: int


@kernel
def next_on(block: Choices, values: Integers, option: int) -> int:
    while block.variable[option] >= 0 and values[block.variable[option]] != block.on[block.variable[option]]:
        option += 1
    return option


@kernel
def credit(block: Choices, state: State, row: int, sign: float) -> None:
    first, base = block.best[row], block.level * state.space.slots
    for option in range(block.start[row], first + (block.variable[first] >= 0)):
        variable, is_first = block.variable[option], option == first
        rise = block.cost[block.second[row] if is_first else option] - block.cost[first]
        state.score[base + state.space.variables[variable].slot + (block.on[variable] ^ is_first)] += (
            sign * rise
        )
    state.work += 10 + 2 * (block.second[row] - block.start[row])


@kernel
def enter(block: Choices, state: State, row: int, values: Integers) -> None:
    first = block.best[row] = next_on(block, values, block.start[row])
    block.second[row] = next_on(block, values, first + (block.variable[first] >= 0))
    ring = len(block.best) + block.variable[first] if block.variable[first] >= 0 else row
    after = block.following[ring] if ring != row else row
    block.preceding[row], block.following[row] = ring, after
    block.following[ring] = block.preceding[after] = row
    credit(block, state, row, 1.0)


@entry
def reset(block: Choices, state: State) -> None:
    for link in range(len(block.following)):
        block.following[link] = block.preceding[link] = link
    for row in range(len(block.best)):
        enter(block, state, row, state.value)
        state.cost[block.level] += block.cost[block.best[row]]


@kernel
def missed(block: Choices, state: State, row: int) -> float:
    """How the move changes a row, less what the scores say of its flips one by one. 0 when asked again."""
    if block.seen[row] == block.turn:
        return 0.0
    block.seen[row], first = block.turn, block.best[row]
    option = next_on(block, state.trial, block.start[row])
    error = block.cost[option] - block.cost[first]
    while option < first:
        error -= block.cost[option] - block.cost[first]
        option = next_on(block, state.trial, option + 1)
    if option > first:
        error -= block.cost[block.second[row]] - block.cost[first]
    state.work += 5 + option - block.start[row]
    return float(error)


@kernel
def missed_by_swap(block: Choices, row: int, opened: int) -> float:
    """`missed`, where the row's first option goes off and just one other variable comes on."""
    low, count = block.uses[opened], block.uses[opened + 1] - block.uses[opened]
    if count == len(block.best):
        low, count = low + row, 1
    while count > 1:
        half = count >> 1
        low, count = low + half * (block.use_row[low + half] <= row), count - half
    option, second = block.use_option[low], block.second[row]
    if block.use_row[low] != row or option > second:
        return 0.0
    return float(block.cost[max(option, block.best[row])] - block.cost[second])


@entry
def price(block: Choices, state: State) -> None:
    move, opened, openings, flips, error = state.move, 0, 0, 0, 0.0
    for index in range(move.count):
        variable = move.variable[index]
        if block.uses[variable] < block.uses[variable + 1]:
            flips += 1
            if state.trial[variable] == block.on[variable]:
                opened, openings = variable, openings + 1
    block.turn += 1
    for index in range(move.count if flips > 1 else 0):
        variable = move.variable[index]
        row = block.following[len(block.best) + variable]
        while row < len(block.best):
            is_swap = flips == 2 and openings == 1
            error += missed_by_swap(block, row, opened) if is_swap else missed(block, state, row)
            row = block.following[row]
            state.work += 3
        if openings > 1 and state.trial[variable] == block.on[variable]:
            for at in range(block.uses[variable], block.uses[variable + 1]):
                if block.use_option[at] < block.best[block.use_row[at]]:
                    error += missed(block, state, block.use_row[at])
            state.work += block.uses[variable + 1] - block.uses[variable]
    state.delta[block.level] += error


@entry
def commit(block: Choices, state: State) -> None:
    block.turn += 1
    for index in range(state.move.count):
        variable = state.move.variable[index]
        for at in range(block.uses[variable], block.uses[variable + 1]):
            row = block.use_row[at]
            if block.use_option[at] <= block.second[row] and block.seen[row] != block.turn:
                block.seen[row], before, after = block.turn, block.preceding[row], block.following[row]
                block.following[before], block.preceding[after] = after, before
                credit(block, state, row, -1.0)
                enter(block, state, row, state.trial)
        state.work += block.uses[variable + 1] - block.uses[variable]


@entry
def suggest(block: Choices, state: State, constraint: int, most: int) -> None:
    row = below(state, len(block.best))
    for _ in range(most):
        variable = block.variable[block.start[row] + below(state, block.best[row] + 1 - block.start[row])]
        if variable >= 0:
            offer(state, variable, -1)


KIND = Kind("best options", reset, price, commit, suggest, keeps_scores=True)


def recognise(analysis: Analysis, groups: Groups, terms: Terms, level: int) -> list[Plan]:
    if not level:
        return []
    circuit, nodes = analysis.circuit, terms.node.copy()
    hinges = (circuit.op[nodes] == Op.HINGE).nonzero()[0]
    inner = circuit.arguments(nodes[hinges])[0]
    is_bare = (inner.coef == 1) & (inner.const == 0)
    nodes[hinges[is_bare]] = inner.node[is_bare]
    atoms = ((circuit.op[nodes] == Op.MAX) & (circuit.arity[nodes] >= _FEWEST)).nonzero()[0]
    if not len(atoms := atoms[analysis.is_modest(terms[atoms])]):
        return []
    items, offsets = circuit.arguments(nodes[atoms])
    is_variable = circuit.op[items.node] == Op.VARIABLE
    variable = np.where(is_variable, circuit.first[items.node], 0)
    is_switch = is_variable & (circuit.sizes[variable] == 2)
    on = np.zeros(analysis.variables, bool)
    on[variable[is_switch]] = items.coef[is_switch] > 0
    is_switch &= on[variable] == (items.coef > 0)
    fits = reduce_rows(np.logical_and, is_switch | ~items.symbolic, offsets)
    fits &= ~has_repeats(np.where(is_switch, variable, analysis.variables + np.arange(len(items))), offsets)
    if not fits.any():
        return []
    kept = fits.repeat(lengths(offsets))
    atoms, items, variable, offsets = (
        atoms[fits],
        items[kept],
        variable[kept],
        offsets_of(lengths(offsets)[fits]),
    )

    low, high = circuit.bounds(items)
    fallback, row = reduce_rows(np.maximum, low, offsets), owners(offsets)
    fallback = np.where(nodes[atoms] == terms.node[atoms], fallback, np.maximum(fallback, 0))
    matters = high > fallback[row]
    row, worth = np.append(row[matters], np.arange(len(atoms))), np.append(high[matters], fallback)
    order = np.lexsort((-worth.astype(np.float64), row))
    row, variable = row[order], np.append(variable[matters], np.full(len(atoms), -1))[order]
    (options,) = (variable >= 0).nonzero()
    uses, use_row, use_option = index_by(variable[options], analysis.variables, row[options], options)
    block = Choices(
        start=index_by(row, len(atoms))[0],
        variable=variable,
        cost=worth[order] * terms.coef[atoms][row] + terms.const[atoms][row],
        on=on,
        uses=uses,
        use_row=use_row,
        use_option=use_option,
        **dict.fromkeys(("best", "second", "seen"), len(atoms)),
        **dict.fromkeys(("following", "preceding"), len(atoms) + analysis.variables),
    )
    return [Plan(KIND, block, atoms, variable[options])]
