"""Decides which variables are expressions of others, in what order, and which are left to the search."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.columns import (
    Array,
    distinct,
    group_offsets,
    groups,
    join,
    lengths,
    owners,
    reduce_rows,
    stable_order,
    sum_rows,
)
from lsm.minizinc.parser import Ragged
from lsm.minizinc.relations import OPTIONAL, Kind, Relations
from lsm.minizinc.system import System

_ROUNDS = 4  # in which equations pick the variable that each is solved for
_BREAKS_APART = 20  # after so many, cycles are broken at several variables at once


@dataclass(frozen=True)
class Plan:
    relations: Relations
    waves: list[Array]  # definitions of one kind, whose inputs are searched or defined by earlier waves
    definition: Array  # by slot: its relation, or -1
    searched: Array  # a mask of the slots
    constraints: Array  # the relations that define nothing

    def needed_for(self, slots: Array) -> list[Array]:
        """The waves, less what these slots do not depend on."""
        is_needed, waves = np.zeros(len(self.definition), bool), []
        is_needed[slots] = True
        for wave in reversed(self.waves):
            if len(rows := wave[is_needed[self.relations.result[wave]]]):
                is_needed[self.relations[rows].inputs] = True
                waves.append(rows)
        return waves[::-1]


def plan(system: System, relations: Relations) -> Plan:
    is_open = system.is_variable.copy()
    is_open[join([slots for a in system.arrangements for slots in (a.slots, a.order)])] = False
    relations = _solved(system, relations, is_open)
    rows = (is_open[relations.result] & (relations.kind < Kind.REPEATS)).nonzero()[0]
    order = _Order(relations[rows], len(is_open))
    waves = [rows[wave] for wave in order.waves(_reluctance(system, relations))]
    definition, defining = np.full(len(is_open), -1), join(waves)
    definition[relations.result[defining]] = defining
    waves = [wave[alike] for wave in waves for _, alike in groups(relations.kind[wave])]
    is_constraint = (relations.kind != Kind.CASES) | (relations.datum != OPTIONAL)
    is_constraint[defining] = False
    return Plan(relations, waves, definition, is_open & (definition < 0), is_constraint.nonzero()[0])


def _shuffled(system: System, relations: Relations) -> Array:
    """Which variables are best moved by swaps, which would be lost if an equation defined them."""
    rows = relations[(relations.kind == Kind.REPEATS).nonzero()[0]]
    widest = reduce_rows(np.maximum, system.widths(rows.inputs), rows.offsets)
    is_tight = (widest < lengths(rows.offsets)).repeat(lengths(rows.offsets))
    mask = np.zeros(len(system.low), bool)
    mask[rows.inputs[is_tight | system.is_decision[rows.inputs]]] = True
    return mask


def _solved(system: System, relations: Relations, is_open: Array) -> Relations:
    """The relations, with each equation that can be solved for a variable made a sum that gives it."""
    numbers = (np.isin(relations.kind, (Kind.EQUAL, Kind.ODD)) & system.must_hold(relations)).nonzero()[0]
    sums = relations[numbers]
    items = _targets(system, relations, sums, is_open)
    rows = owners(sums.offsets)[items]
    others = relations[np.delete(np.arange(len(relations)), numbers[rows])]
    return Relations.concat([others, sums[rows].solved(items - sums.offsets[rows])])


def _targets(system: System, relations: Relations, sums: Relations, is_open: Array) -> Array:
    """At most one input of each equation: the one that the file names, or else a wide and late one."""
    row, slots, step = owners(sums.offsets), sums.inputs, np.abs(sums.coef)
    varies, reach = system.is_variable[slots], system.widths(slots) * step
    count = sum_rows(varies, sums.offsets)[row]
    is_able, is_named = is_open[slots] & (step == 1), slots == sums.defines[row]
    # A variable must be able to absorb a step of any other term. One of many Booleans cannot absorb much.
    absorbs = reach >= reduce_rows(np.maximum, step * varies, sums.offsets)[row]
    absorbs &= (count > 1) & ((reach > 1) | (count == 2)) & ~_shuffled(system, relations)[slots]
    absorbs &= (reach > 4) | (count <= 4) | (reach == reduce_rows(np.maximum, reach, sums.offsets)[row])
    absorbs |= (sums.kind == Kind.ODD)[row] & ~system.is_decision[slots]
    is_taken, is_solved = np.zeros(len(is_open), bool), np.zeros(len(sums), bool)
    is_taken[relations.result] = True
    preferred = np.lexsort((-system.declared_at[slots], -reach, system.is_decision[slots], row))
    chosen = []
    for number in range(1 + _ROUNDS):
        is_eligible = is_able & ~is_solved[row] & ~is_taken[slots] & (absorbs if number else is_named)
        items = preferred[is_eligible[preferred]]
        items = items[np.unique(row[items], return_index=True)[1]]
        chosen.append(items := items[np.unique(slots[items], return_index=True)[1]])
        is_taken[slots[items]] = is_solved[row[items]] = True
    return join(chosen)


def _reluctance(system: System, relations: Relations) -> Array:
    """The variables, those first that are best searched if a cycle needs one of them to be."""
    slots = (system.is_variable & (system.declared_at >= 0)).nonzero()[0]
    is_named = np.zeros(len(system.low), bool)
    is_named[relations.defines[relations.defines >= 0]] = True
    is_choice = system.is_decision | _shuffled(system, relations)
    is_unbounded = system.widths(slots) > 2**62
    keys = system.declared_at[slots], is_named[slots], ~is_choice[slots], is_unbounded
    ordered: Array = slots[np.lexsort(keys)]
    return ordered


class _Order:
    """Of the relations that could define a variable, the first whose inputs are known does."""

    def __init__(self, relations: Relations, size: int) -> None:
        self.relations, self.is_known = relations, np.ones(size, bool)
        self.is_known[relations.result] = False
        waits = ~self.is_known[relations.inputs]
        inputs, rows = relations.inputs[waits], owners(relations.offsets)[waits]
        self.users = Ragged(rows[stable_order(inputs)], group_offsets(inputs, size))
        self.waiting = sum_rows(waits, relations.offsets)

    def waves(self, reluctance: Array) -> list[Array]:
        waves = self._spread((self.waiting == 0).nonzero()[0])
        suspects, breaks = reluctance[self._may_be_on_cycles()[reluctance]], 0
        while len(suspects := suspects[~self.is_known[suspects]]):
            freed = suspects[: 1 + breaks // _BREAKS_APART]
            breaks += len(freed)
            waves += self._spread(self._learn(freed))
        return waves

    def _spread(self, ready: Array) -> list[Array]:
        waves, result = [], self.relations.result
        while len(ready := ready[~self.is_known[result[ready]]]):
            slots, first = np.unique(result[ready], return_index=True)
            waves.append(np.sort(ready[first]))
            ready = self._learn(slots)
        return waves

    def _learn(self, slots: Array) -> Array:
        """Returns the relations that were waiting for nothing else."""
        self.is_known[slots] = True
        users = self.users.take(slots).items
        np.subtract.at(self.waiting, users, 1)
        return distinct(users[self.waiting[users] == 0])

    def _may_be_on_cycles(self) -> Array:
        """The unknown slots, less those that only lead away from cycles."""
        pending = self.relations[(~self.is_known[self.relations.result]).nonzero()[0]]
        size, user = len(self.is_known), pending.result.repeat(lengths(pending.offsets))
        inputs = Ragged(pending.inputs[stable_order(user)], group_offsets(user, size))
        uses, is_left = np.bincount(pending.inputs, minlength=size), ~self.is_known
        unused = (uses == 0).nonzero()[0]
        while len(unused := unused[is_left[unused]]):
            is_left[unused] = False
            np.subtract.at(uses, used := inputs.take(unused).items, 1)
            unused = distinct(used[uses[used] == 0])
        return is_left
