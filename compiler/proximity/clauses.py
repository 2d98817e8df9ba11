"""Clauses: an atom costs `price` while none of its literals is true. A literal is `x == v` or `x != v`.

A literal's code is `2 * slot + negated`. The scores credit a literal with each clause in which no other is
true: the clauses that it would make, or would break.
"""

from collections.abc import Iterator

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import (
    Array,
    Pool,
    chunks,
    has_repeats,
    lengths,
    offsets_of,
    pick,
    reduce_rows,
    transpose,
)
from lsm.compiler.native import Indices, Integers, Reals, entry, kernel
from lsm.compiler.proximity.block import OBJECTIVE, Block, Kind, Plan, charge, weight_of
from lsm.compiler.proximity.state import State, below, offer, set_violation
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups

_COUNT = 2**32 - 1
_STAMP = 2**27  # above any count


class Clauses(Block):
    price: Reals
    start: Indices
    literal: Indices
    variable_of: Indices  # by slot
    occurrences: Indices  # offsets by literal
    occurrence: Indices
    tally: Integers  # by clause: how many literals are true, and above bit 32 the XOR of their codes
    trial: Integers  # by clause: `stamp` plus the count under the move on trial, or less if it is not touched
    stamp: int
    cursor: int


@kernel
def credit(block: Clauses, state: State, literal: int, amount: float) -> None:
    state.score[block.level * state.space.slots + (literal >> 1)] += amount if literal & 1 else -amount


@kernel
def credit_all(block: Clauses, state: State, clause: int, amount: float) -> None:
    for at in range(block.start[clause], block.start[clause + 1]):
        credit(block, state, block.literal[at], amount)


@kernel
def stake(block: Clauses, state: State, clause: int) -> float:
    return float(block.price[clause] * weight_of(block, state, clause))


@kernel
def credit_clause(block: Clauses, state: State, clause: int, amount: float) -> None:
    tally = block.tally[clause]
    if tally == 0:
        credit_all(block, state, clause, amount)
    elif tally & _COUNT == 1:
        credit(block, state, tally >> 32, amount)


@entry
def reset(block: Clauses, state: State) -> None:
    for clause in range(len(block.tally)):
        tally = 0
        for at in range(block.start[clause], block.start[clause + 1]):
            literal = block.literal[at]
            variable = block.variable_of[literal >> 1]
            holds = state.space.variables[variable].slot + state.value[variable] == literal >> 1
            tally = (tally ^ (literal << 32)) + 1 if holds != literal & 1 else tally
        block.tally[clause] = tally
        credit_clause(block, state, clause, stake(block, state, clause))
        if tally == 0:
            charge(block, state, clause, block.price[clause])


@kernel
def flipped_slot(state: State, turn: int) -> int:
    """Each change flips two slots: one on, at an even turn, and one off. Below 0 if it has none."""
    variable = state.move.variable[turn >> 1]
    slot = state.space.variables[variable].slot
    return int(slot + (state.value[variable] if turn & 1 else state.trial[variable]) if slot >= 0 else -1)


@entry
def price(block: Clauses, state: State) -> None:
    missed = 0.0
    block.stamp = stamp = block.stamp + _STAMP
    for turn in range(2 * state.move.count):
        slot = flipped_slot(state, turn)
        if slot < 0:
            continue
        start, negated, stop = (
            block.occurrences[2 * slot],
            block.occurrences[2 * slot + 1],
            block.occurrences[2 * slot + 2],
        )
        state.work += 5 + stop - start
        for at in range(start, stop):
            clause, falls = block.occurrence[at], (at >= negated) ^ turn & 1
            # The scores took this literal to be the only one that flips.
            alone, stamped = block.tally[clause] & _COUNT, block.trial[clause] - stamp
            count = stamped if stamped >= 0 else alone
            block.trial[clause] = stamp + count + 1 - 2 * falls
            if (count == falls) != (alone == falls):
                amount = stake(block, state, clause)
                missed += amount if (count == falls) == falls else -amount
    state.delta[block.level] += missed


@entry
def commit(block: Clauses, state: State) -> None:
    for turn in range(2 * state.move.count):
        slot = flipped_slot(state, turn)
        if slot < 0:
            continue
        start, negated, stop = (
            block.occurrences[2 * slot],
            block.occurrences[2 * slot + 1],
            block.occurrences[2 * slot + 2],
        )
        state.work += 5 + 3 * (stop - start)
        for at in range(start, stop):
            clause, literal = block.occurrence[at], 2 * slot + (at >= negated)
            falls, before = (literal ^ turn) & 1, block.tally[clause]
            block.tally[clause] = after = (before ^ (literal << 32)) + 1 - 2 * falls
            others = after if falls else before
            if others & _COUNT > 1:
                continue
            amount = stake(block, state, clause) * (2 * falls - 1)
            if others != 0:
                credit(block, state, others >> 32, amount)
                continue
            credit_all(block, state, clause, amount)
            credit(block, state, literal, -amount)
            state.work += 10 + block.start[clause + 1] - block.start[clause]
            if block.level == 0:
                set_violation(state, block.first + clause, block.price[clause] * falls)


@entry
def suggest(block: Clauses, state: State, clause: int, most: int) -> None:
    if clause == OBJECTIVE:
        for _ in range(min(len(block.tally), 256)):
            block.cursor = block.cursor + 1 if block.cursor + 1 < len(block.tally) else 0
            if block.tally[block.cursor] == 0 and block.price[block.cursor] > 0:
                break
        clause = block.cursor
    start, length = block.start[clause], block.start[clause + 1] - block.start[clause]
    at = below(state, length)
    for _ in range(min(length, most)):
        literal = block.literal[start + at]
        variable = block.variable_of[literal >> 1]
        offer(state, variable, -1 if literal & 1 else (literal >> 1) - state.space.variables[variable].slot)
        at = at + 1 if at + 1 < length else 0


@entry
def reweight(block: Clauses, state: State, clause: int, rise: float) -> None:
    credit_clause(block, state, clause, rise * block.price[clause])


KIND = Kind("clauses", reset, price, commit, suggest, reweight, keeps_scores=True)


def recognise(analysis: Analysis, groups: Groups, terms: Terms, level: int) -> list[Plan]:
    sizes = np.where(analysis.slot < 0, 0, analysis.circuit.sizes)
    variable_of = np.arange(analysis.variables, dtype=np.int32).repeat(sizes)
    taken, counts, literals = (Pool(np.int32) for _ in range(3))
    for part in chunks(analysis.circuit.arity.take(terms.node)):
        for rows, truths, offsets in _disjunctions(analysis, terms[part], level):
            codes = analysis.literals(truths)
            usable = reduce_rows(np.minimum, codes, offsets) >= 0
            if usable.any():
                usable &= ~has_repeats(variable_of.take(codes >> 1), offsets)
            taken.extend(part.start + rows[usable])
            counts.extend(lengths(offsets)[usable])
            literals.extend(codes[usable.repeat(lengths(offsets))])
    atoms, literal = taken.items, literals.items
    if not len(atoms):
        return []
    start = offsets_of(counts.items).astype(np.int32)
    del counts
    occurrences, occurrence = transpose(literal, start, 2 * analysis.slots)
    coef = pick(terms.coef, atoms)
    block = Clauses(
        price=-coef if level else np.abs(coef),
        start=start,
        literal=literal,
        variable_of=variable_of,
        occurrences=occurrences,
        occurrence=occurrence,
        tally=len(atoms),
        trial=len(atoms),
    )
    watched = variable_of[lengths(occurrences[::2]) > 0]
    return [Plan(KIND, block, atoms, watched, block.price, constant=coef.sum() if level else 0.0)]


def _disjunctions(analysis: Analysis, terms: Terms, level: int) -> Iterator[tuple[Array, Terms, Array]]:
    """Atoms whose cost depends on whether any of some truths holds, with those truths and their offsets."""
    circuit, support = analysis.circuit, analysis.support
    wanted = circuit.op.take(terms.node) == Op.ANY
    if level:
        # Soft clauses of two Booleans are left to `matches`, which merges them and is quicker.
        first, second = support.first[terms.node], support.second[terms.node]
        wanted &= (first < 0) | (circuit.sizes[first] != 2) | (circuit.sizes[second] != 2)
    else:
        wanted &= (terms.coef < 0) & (terms.coef + terms.const == 0)
    if len(rows := wanted.nonzero()[0]):
        yield rows, *circuit.arguments(terms.node[rows])
    if level:
        return
    # A constraint on one literal is a clause too, so that WalkSAT's own loop can have unit clauses.
    rows = (~wanted & support.is_unary(terms.node) & ~circuit.real[terms.node]).nonzero()[0]
    low, high = circuit.bounds(Terms.nodes(terms.node[rows]))
    rows = rows[(low == 0) & (high == 1) & (terms.const[rows] == np.maximum(-terms.coef[rows], 0))]
    if len(rows):
        sign = np.where(terms.coef[rows] < 0, 1, -1)
        yield rows, Terms(terms.node[rows], sign, (1 - sign) // 2), np.arange(len(rows) + 1)
