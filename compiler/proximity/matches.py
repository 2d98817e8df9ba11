"""Pairs that cost `coef` when their variables are equal: colourings, cuts, clusterings.

Any table of two Booleans is one of these plus a cost for each variable.
"""

import numpy as np

from lsm.compiler.columns import Array, join
from lsm.compiler.native import Reals, entry, kernel
from lsm.compiler.proximity import unary
from lsm.compiler.proximity.block import Kind, Plan, charge, weight_of
from lsm.compiler.proximity.neighbours import Neighbours, links, links_within_move, suggest
from lsm.compiler.proximity.state import State, set_violation
from lsm.compiler.simplify.sums import merge
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.pairs import PairAtoms


class Matches(Neighbours):
    price: Reals  # `coef` by edge
    boolean: int


@entry
def reset(block: Matches, state: State) -> None:
    base = block.level * state.space.slots
    for variable in range(len(state.value)):
        value = state.value[variable]
        for at in range(block.start[variable], block.start[variable + 1]):
            coef = block.coef[at]
            state.score[base + block.slot[at] + value] += coef * weight_of(block, state, block.edge[at])
            if block.neighbour[at] > variable and state.value[block.neighbour[at]] == value:
                charge(block, state, block.edge[at], coef)


@entry
def price(block: Matches, state: State) -> None:
    missed = 0.0
    for index in range(state.move.count):
        variable = state.move.variable[index]
        old, new = state.value[variable], state.trial[variable]
        start, stop = links_within_move(block, state, index)
        for at in range(start, stop):
            other = block.neighbour[at]
            other_old, other_new = state.value[other], state.trial[other]
            if other_old != other_new and other > variable:
                error = (new == other_new) + (old == other_old) - (new == other_old) - (old == other_new)
                missed += error * block.coef[at] * weight_of(block, state, block.edge[at])
    state.delta[block.level] += missed
    state.work += 10


@kernel
def flip_scores(block: Matches, state: State, variable: int, new: int) -> None:
    """Among Booleans only the difference of two scores matters, so one of them takes the whole change."""
    base, twice = block.level * state.space.slots + 1, 4.0 * new - 2.0
    for at in range(block.start[variable], block.start[variable + 1]):
        state.score[base + block.slot[at]] += twice * block.coef[at]


@entry
def commit(block: Matches, state: State) -> None:
    base = block.level * state.space.slots
    for index in range(state.move.count):
        variable = state.move.variable[index]
        old, new = state.value[variable], state.trial[variable]
        start, stop = block.start[variable], block.start[variable + 1]
        state.work += 5 + stop - start
        if block.level == 0:
            for at in range(start, stop):
                stake = block.coef[at] * state.weight[block.first + block.edge[at]]
                state.score[block.slot[at] + old] -= stake
                state.score[block.slot[at] + new] += stake
                other = block.neighbour[at]
                if (state.value[other] == old) | (state.trial[other] == new):
                    set_violation(
                        state, block.first + block.edge[at], block.coef[at] * (state.trial[other] == new)
                    )
        elif block.boolean:
            flip_scores(block, state, variable, new)
        else:
            for at in range(start, stop):
                state.score[base + old + block.slot[at]] -= block.coef[at]
                state.score[base + new + block.slot[at]] += block.coef[at]


@entry
def reweight(block: Matches, state: State, edge: int, rise: float) -> None:
    for side in range(2):
        variable, other = block.ends[2 * edge + side], block.ends[2 * edge + 1 - side]
        state.score[state.space.variables[variable].slot + state.value[other]] += rise * block.price[edge]


KIND = Kind("matches", reset, price, commit, suggest, reweight, keeps_scores=True)


def is_match(pairs: PairAtoms, level: int) -> Array:
    """Which atoms this block can take."""
    tables = pairs.tables
    if level and tables.shape[1:] == (2, 2):
        return np.ones(len(pairs.table), bool)
    if tables.shape[1] != tables.shape[2]:
        return np.zeros(len(pairs.table), bool)
    equal, unequal = tables[:, :1, :1], tables[:, :1, 1:2]
    fits = (tables == np.where(np.eye(tables.shape[1], dtype=bool), equal, unequal)).all(axis=(1, 2))
    mask: Array = (fits & ((unequal.ravel() == 0) | (level > 0)))[pairs.table]
    return mask


def plan(analysis: Analysis, parts: list[PairAtoms], level: int) -> Plan:
    coefs, slots, slot_costs, constant = [], [], [], 0.0
    for pairs in parts:
        corner = pairs.tables[:, :2, :2][pairs.table] * pairs.coef[:, None, None]
        (both_off, second_on), (first_on, both_on) = corner.transpose(1, 2, 0)
        coefs.append((both_off + both_on - first_on - second_on) / 2)
        base = both_off - coefs[-1]
        constant += base.sum()
        slots += [analysis.slot[pairs.first] + 1, analysis.slot[pairs.second] + 1]
        slot_costs += [first_on - base, second_on - base]
    atoms, first, second = (
        join([getattr(pairs, name) for pairs in parts]) for name in ("atoms", "first", "second")
    )
    coef, watched = join(coefs, np.float64), np.concatenate([first, second])
    if level:
        first, second, coef = merge(first, second, coef)
    boolean = bool((analysis.circuit.sizes[watched] == 2).all())
    block = Matches(**links(analysis, first, second, coef)[0], price=coef, boolean=boolean)
    kind = KIND if len(coef) else unary.KIND  # the pairs may have cancelled out
    return Plan(
        kind,
        block if len(coef) else None,
        atoms,
        watched,
        coef,
        constant,
        join(slots),
        join(slot_costs, np.float64),
    )
