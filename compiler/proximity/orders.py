"""Linear ordering: each two members of a permutation cost something by which of them comes first."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, is_sorted, join, lengths
from lsm.compiler.native import Indices, Reals, entry, kernel
from lsm.compiler.proximity.block import Block, Kind, Plan
from lsm.compiler.proximity.state import State
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups
from lsm.compiler.structure.linear import linear_atoms
from lsm.compiler.structure.pairs import pair_atoms

_FEWEST, _SPARSEST = 6, 1 / 50


class Orders(Block):
    """`lead[a, b]` is what a costs before b, less what it costs after b."""

    start: int  # in `Space.members`
    size: int
    lead: Reals
    place: Indices  # by member: where it stands after the move


@kernel
def member_at(state: State, position: int) -> int:
    return int(state.value[state.space.members[position]])


@kernel
def overtaking(block: Orders, state: State, position: int, low: int, stop: int) -> float:
    """The cost if a member comes before those that stand from `low` to just before `stop`."""
    row, rise = member_at(state, position) * block.size, 0.0
    for passed in range(low, stop):
        rise += block.lead[row + member_at(state, passed)]
    state.work += 2 + max(stop - low, 0)
    return rise


@entry
def reset(block: Orders, state: State) -> None:
    for position in range(block.start, block.start + block.size):
        state.cost[block.level] += (
            overtaking(block, state, position, position + 1, block.start + block.size) / 2
        )


@kernel
def price_pieces(block: Orders, state: State) -> float:
    move, delta = state.move, 0.0
    for index in range(move.pieces):
        piece = move.piece[index]
        low, high = min(piece.first, piece.last), max(piece.first, piece.last)
        for position in range(low, high + 1 if piece.first > piece.last else 0):
            delta += overtaking(block, state, position, low, position)
        for later in range(index + 1, move.pieces):
            other = move.piece[later]
            start, stop = min(other.first, other.last), max(other.first, other.last) + 1
            is_shorter = high - low < stop - start
            for position in range(
                low if is_shorter else start, (high + 1 if is_shorter else stop) * (start < low)
            ):
                rise = overtaking(
                    block, state, position, start if is_shorter else low, stop if is_shorter else high + 1
                )
                delta += rise if is_shorter else -rise
    return delta


@kernel
def price_changes(block: Orders, state: State) -> float:
    """A pair of which both move is met twice, and counts half each time."""
    move, low, stop, delta = state.move, block.start + block.size, block.start, 0.0
    for index in range(move.count):
        position = state.space.variables[move.variable[index]].position
        if block.start <= position < block.start + block.size:
            low, stop = min(low, position), max(stop, position + 1)
            block.place[state.trial[move.variable[index]]] = position
    for index in range(move.count):
        position = state.space.variables[move.variable[index]].position
        member = state.value[move.variable[index]]
        for other in range(low, stop if low <= position < stop else 0):
            passed = member_at(state, other)
            stays = state.trial[state.space.members[other]] == passed
            turn = int(block.place[member] < (other if stays else block.place[passed])) - int(
                position < other
            )
            delta += turn * block.lead[member * block.size + passed] * (1.0 if stays else 0.5)
        state.work += 2 * (stop - low) * (low <= position < stop)
    return delta


@entry
def price(block: Orders, state: State) -> None:
    state.delta[block.level] += (
        price_pieces(block, state) if state.move.pieces else price_changes(block, state)
    )


@entry
def commit(block: Orders, state: State) -> None:
    """It keeps nothing."""


KIND = Kind("linear ordering", reset, price, commit, reads_pieces=True)


def recognise(analysis: Analysis, groups: Groups, terms: Terms, level: int) -> list[Plan]:
    """Only for the longest group, if it is a permutation."""
    sizes = lengths(groups.offsets)
    if not level or sizes.max(initial=0) < _FEWEST or analysis.circuit.deals:
        return []
    group, size = sizes.argmax(), int(sizes.max())
    (atoms,) = analysis.support.is_binary(terms.node).nonzero()
    span = slice(*groups.offsets[group : group + 2])
    if len(atoms) < _SPARSEST * size**2 or not np.array_equal(groups.values[span], np.arange(size)):
        return []
    members, costs = groups.members[span], np.zeros((size, size))
    taken = [_of_members(analysis, members, terms[atoms], costs)]
    if groups.inverse[group] >= 0:
        taken.append(_of_positions(analysis, groups.inverse[group], terms[atoms], costs))
    if not len(rows := join(taken)):
        return []
    block = Orders(start=span.start, size=size, lead=(costs - costs.T).ravel(), place=size)
    return [Plan(KIND, block, atoms[rows], members, constant=(costs.sum() - costs.trace()) / 2)]


def _of_members(analysis: Analysis, members: Array, terms: Terms, costs: Array) -> Array:
    """Add to `costs` a table of `order[i]` and `order[j]` that is summed over all i < j. Gives its terms."""
    support, size = analysis.support, len(members)
    first, second = support.first[terms.node].astype(np.int64), support.second[terms.node]
    rows = np.flatnonzero(np.isin(first, members) & np.isin(second, members))
    if 2 * len(rows) != size * (size - 1) or not is_sorted(members) or np.ptp(terms.coef[rows]):
        return rows[:0]
    if np.ptp(support.shape[terms.node[rows]]) or len(
        distinct(first[rows] * analysis.variables + second[rows])
    ) < len(rows):
        return rows[:0]
    for pairs in pair_atoms(analysis, terms[rows]):
        if pairs.tables.shape == (1, size, size) and len(pairs.atoms) == len(rows):
            costs += pairs.coef[0] * pairs.tables[0]
            return rows
    return rows[:0]


def _of_positions(analysis: Analysis, inverse: int, terms: Terms, costs: Array) -> Array:
    """Likewise for terms such as `position(order, a) < position(order, b)`."""
    (steps,) = (analysis.circuit.op[terms.node] == Op.STEP).nonzero()
    linear, size = linear_atoms(analysis, terms[steps]), len(costs)
    forms = linear.forms
    (rows,) = (lengths(forms.offsets) == 2).nonzero()
    at = forms.offsets[rows]
    one, other, step = forms.source[at] - inverse, forms.source[at + 1] - inverse, forms.coef[at]

    def cost(gap: int) -> Array:
        is_inside = (linear.low[rows] <= step * gap) & (step * gap <= linear.high[rows])
        found: Array = np.where(is_inside, linear.inside[rows], linear.outside[rows])
        return found

    before, after = cost(-1), cost(1)
    fits = (one >= 0) & (other < size) & (forms.coef[at + 1] == -step)
    fits &= (before == cost(-size)) & (after == cost(size))
    fits &= np.count_nonzero(fits) >= _SPARSEST * size**2
    np.add.at(costs, (one[fits], other[fits]), before[fits])
    np.add.at(costs, (other[fits], one[fits]), after[fits])
    taken: Array = steps[linear.atoms[rows[fits]]]
    return taken
