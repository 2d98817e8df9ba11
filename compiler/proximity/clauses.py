"""Clauses: an atom costs `price` while none of its literals is true. A literal is `x == v` or `x != v`.

A literal's code is `2 * slot + negated`. The scores credit a literal with each clause in which no other is
true: the clauses that it would make, or would break.
"""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import chunks, join, lengths, offsets_of, owners, reduce_rows
from lsm.compiler.native import Indices, Integers, Reals, entry, kernel
from lsm.compiler.proximity.block import OBJECTIVE, Block, Kind, Plan, index_by, weight_of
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
        if tally == 0 and block.level == 0:
            set_violation(state, block.first + clause, block.price[clause])
        elif tally == 0:
            state.cost[block.level] += block.price[clause]


@kernel
def flipped_slot(state: State, turn: int) -> int:
    """Each change of the move flips two slots: one on, at an even turn, and one off. Below 0 if it has none."""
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
    circuit = analysis.circuit
    disjunction = circuit.op[terms.node] == Op.ANY
    if level:
        # Soft clauses of two Booleans are left to `matches`, which merges them and is quicker.
        ends = analysis.support.first[terms.node], analysis.support.second[terms.node]
        pair = (ends[0] >= 0) & (circuit.sizes[ends[0]] == 2) & (circuit.sizes[ends[1]] == 2)
        candidates = (disjunction & ~pair).nonzero()[0]
    else:
        # A constraint on one literal is a clause too, so that WalkSAT's own loop can have unit clauses.
        low, high = circuit.bounds(Terms.nodes(terms.node, True))
        unit = analysis.support.is_unary(terms.node) & (low == 0) & (high == 1) & ~circuit.real[terms.node]
        zero_when_true = disjunction & (terms.coef + terms.const == 0)
        candidates = (zero_when_true | (unit & (terms.const == np.maximum(-terms.coef, 0)))).nonzero()[0]
    variable_of = np.arange(analysis.variables, dtype=np.int32).repeat(
        np.where(analysis.slot < 0, 0, circuit.sizes)
    )
    atoms, counts, literals = [], [], []
    for part in chunks(np.maximum(circuit.arity[terms.node[candidates]], 1)):
        for many in (True, False):
            rows = candidates[part]
            rows = rows[(disjunction[rows] & (terms.coef[rows] < 0) | (level > 0)) == many]
            if many:
                truths, offsets = circuit.arguments(terms.node[rows])
            else:
                sign = np.where(terms.coef[rows] < 0, 1, -1)
                truths, offsets = Terms(terms.node[rows], sign, (1 - sign) // 2), np.arange(len(rows) + 1)
            if len(rows):
                codes = analysis.literals(truths)
                usable = reduce_rows(np.minimum, codes, offsets) >= 0
                if usable.any():
                    keys = np.sort(owners(offsets) * analysis.variables + variable_of[codes >> 1])
                    usable[keys[1:][keys[1:] == keys[:-1]] // analysis.variables] = False
                atoms.append(rows[usable])
                counts.append(lengths(offsets)[usable])
                literals.append(codes[usable.repeat(lengths(offsets))])
    taken = join(atoms)
    if not len(taken):
        return []
    start, literal = offsets_of(join(counts)), join(literals, np.int32)
    del atoms, counts, literals
    owner = np.arange(len(taken), dtype=np.int32).repeat(lengths(start))
    occurrences, occurrence = index_by(literal, 2 * analysis.slots, owner)
    coef = terms.coef[taken]
    block = Clauses(
        price=-coef if level else np.abs(coef),
        start=start,
        literal=literal,
        variable_of=variable_of,
        occurrences=occurrences,
        occurrence=occurrence,
        tally=len(taken),
        trial=len(taken),
    )
    watched = variable_of[lengths(occurrences[::2]) > 0]
    return [Plan(KIND, block, taken, watched, block.price, constant=coef.sum() if level else 0.0)]
