"""Constraints as clauses: each holds if one of its *conditions* does, which is a term that is at most 0."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, group_offsets, join, lengths, owners, reduce_rows, spans, stable_order
from lsm.compiler.structure.support import Support

_ROUNDS = 8
_FEW_VALUES = 16  # a condition on such variables is most likely a guard, and is best left in one piece
_MOST_GROWTH = 12
_MANY_VALUES = 128  # with fewer, a distance between two variables is more likely one of frequencies
_MOST_BENDS, _SHORT_SUM = 2, 8


@dataclass(frozen=True)
class Clauses:
    atom: Array  # by clause: an atom is 0 just when all of its clauses hold
    clause: Array  # by condition, rising
    conditions: Terms
    addends: tuple[Terms, ...] = ()  # by condition: what else counts to it

    @property
    def offsets(self) -> Array:
        return group_offsets(self.clause, len(self.atom))


def clauses_of(support: Support, atoms: Terms, is_straight: Array) -> Clauses:
    """`is_straight` is a mask by node of the hinges that never bend."""
    clauses = Clauses(np.arange(len(atoms)), np.arange(len(atoms)), atoms)
    for _ in range(_ROUNDS):
        is_either, is_both = _kinds(support, clauses)
        if not (is_either | is_both).any() or len(clauses.atom) > _MOST_GROWTH * len(atoms) + 1000:
            break
        clauses = _opened(support, clauses, is_either, is_both)
    return _unbent(support, clauses, is_straight)


def is_bend(support: Support, nodes: Array) -> Array:
    """Which nodes are the greater of two terms that could be times."""
    circuit, first, second = support.circuit, support.first[nodes], support.second[nodes]
    is_wide = (first != second) & (np.maximum(circuit.sizes[first], circuit.sizes[second]) > _MANY_VALUES)
    mask: Array = np.isin(circuit.op[nodes], (Op.MAX, Op.HINGE, Op.ABS)) & (circuit.arity[nodes] <= 2)
    mask &= is_wide | (first < 0)
    return mask


def _unbent(support: Support, clauses: Clauses, is_straight: Array) -> Clauses:
    """`c <= max(a, b)` is `c <= a or c <= b`. Addends take the maximum out and put one side in its place."""
    circuit, terms, clause = support.circuit, clauses.conditions, clauses.clause
    is_sum = (circuit.op[terms.node] == Op.SUM) & (circuit.arity[terms.node] <= _SHORT_SUM)
    items, offsets = circuit.arguments(terms.node[is_sum])
    summed = is_sum.nonzero()[0][owners(offsets)]
    row, node = join([np.arange(len(terms)), summed]), join([terms.node, items.node], np.int32)
    coef = np.append(terms.coef, items.coef * terms.coef[summed]).astype(np.float64)
    bends = ((coef < 0) & is_bend(support, node) & ~is_straight[node]).nonzero()[0]
    original, addends = np.arange(len(terms)), list[Terms]()
    for _ in range(_MOST_BENDS if len(bends) else 0):
        taken = np.unique(row[bends], return_index=True)[1]
        bend = np.full(len(terms), -1)
        bend[row[bends[taken]]], bends = bends[taken], np.delete(bends, taken)
        copies = np.arange(len(original)).repeat(1 + (bend[original] >= 0))
        original, addends = original[copies], [addend[copies] for addend in addends]
        rows = (bend[original] >= 0).nonzero()[0]
        at, is_second = bend[original[rows]], np.arange(len(rows)) % 2
        sides, offsets = circuit.arguments(node[at])
        side, op = sides[np.where(is_second, offsets[1:] - 1, offsets[:-1])], circuit.op[node[at]]
        factor = coef[at] * np.where(is_second, np.select([op == Op.MAX, op == Op.ABS], [1, -1]), 1)
        out = Terms(node[at], -coef[at], 0 * factor)
        into = Terms(side.node, side.coef * factor, side.const * factor)
        addends += [Terms.assemble(len(original), [(rows, part)]) for part in (out, into)]
    return Clauses(clauses.atom, clause[original], terms[original], tuple(addends)) if addends else clauses


def _kinds(support: Support, clauses: Clauses) -> tuple[Array, Array]:
    """The conditions that say that one of some others holds, and those, one a clause, that say all do."""
    circuit, terms = support.circuit, clauses.conditions
    node, is_upper = terms.node, terms.coef > 0
    op, limit = circuit.op[node], -terms.const / np.where(terms.symbolic, terms.coef, 1)
    on_integers = ~circuit.real_arguments[node]
    is_false, is_true = is_upper & (limit >= 0) & (limit < 1), ~is_upper & (limit > 0) & (limit <= 1)
    all_vanish = is_upper & (limit == 0) & ((op == Op.SUM) | (op == Op.MULTIPLY))
    items, offsets = circuit.arguments(node[all_vanish])
    all_vanish[all_vanish] = reduce_rows(np.logical_and, circuit.bounds(items)[0] >= 0, offsets)

    is_either = ((op == Op.HINGE) | (op == Op.EXCESS)) & np.where(is_upper, limit >= 0, limit > 0)
    is_either |= ((op == Op.STEP) | (op == Op.EXCEEDS)) & (is_false | (is_true & on_integers))
    is_either |= (((op == Op.MAX) | (op == Op.ANY)) & ~is_upper) | ((op == Op.MULTIPLY) & all_vanish)
    is_both = (((op == Op.ABS) | (op == Op.ANY)) & is_upper) | ((op == Op.ZERO) & is_true & on_integers)
    is_both |= (op == Op.SUM) & all_vanish
    sizes = np.maximum(circuit.sizes[support.first[node]], circuit.sizes[support.second[node]])
    is_both &= (support.first[node] < 0) | (sizes > _FEW_VALUES)
    is_both &= circuit.arity[node] * (lengths(clauses.offsets)[clauses.clause] - 1) <= 64
    rows = is_both.nonzero()[0]
    is_both[rows[1:][np.diff(clauses.clause[rows]) == 0]] = False
    return is_either, is_both


def _below(support: Support, terms: Terms) -> tuple[Terms, Array]:
    """What conditions say of their nodes' arguments, and which of them says it."""
    circuit = support.circuit
    op, sign, limit = circuit.op[terms.node], np.sign(terms.coef), -terms.const / terms.coef
    limit = np.where((op == Op.STEP) | (op == Op.EXCEEDS), sign < 0, np.where(op == Op.ZERO, 0, limit))
    sign[op == Op.ZERO] = 1
    items, offsets = circuit.arguments(terms.node)
    parent = owners(offsets)
    is_tolerance = np.isin(op, (Op.EXCESS, Op.EXCEEDS))[parent] & (np.arange(len(items)) > offsets[parent])
    mirrored = np.isin(op, (Op.ABS, Op.ZERO))[parent].nonzero()[0]
    at = join([(~is_tolerance).nonzero()[0], mirrored])
    factor = sign[parent[at]]
    factor[len(at) - len(mirrored) :] = -1
    items, parent = items[at].as_real(), parent[at]
    return Terms(items.node, factor * items.coef, factor * items.const - (sign * limit)[parent]), parent


def _opened(support: Support, clauses: Clauses, is_either: Array, is_both: Array) -> Clauses:
    opened, stays = (is_either | is_both).nonzero()[0], ~(is_either | is_both)
    inner, parent = _below(support, clauses.conditions[opened])
    parent = opened[parent]
    splits = is_both[parent]
    shared = Terms.concat([clauses.conditions[stays], inner[~splits]])
    shared_by = join([clauses.clause[stays], clauses.clause[parent[~splits]]])
    order, offsets = stable_order(shared_by), group_offsets(shared_by, len(clauses.atom))
    # A clause is copied for each part of its conjunction.
    split = clauses.clause[parent[splits]]
    original = join([split, np.delete(np.arange(len(clauses.atom)), split)])
    counts = lengths(offsets)[original]
    conditions = Terms.concat([inner[splits], shared[order[spans(offsets[original], counts)]]])
    clause = join([np.arange(len(split)), np.arange(len(original)).repeat(counts)])
    order = stable_order(clause)
    order = order[support.circuit.bounds(conditions)[0][order] <= 0]
    return Clauses(clauses.atom[original], clause[order], conditions[order])
