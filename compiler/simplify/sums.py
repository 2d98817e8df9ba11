"""The normal form of sums: flat, each node once, no constant, and no common factor among integers."""

import numpy as np

from lsm.compiler.circuit import DEEP, Algebra, Circuit, Op, Terms
from lsm.compiler.circuit.operations import checked
from lsm.compiler.columns import (
    Array,
    filled,
    group_offsets,
    is_sorted,
    lengths,
    owners,
    pick,
    reduce_rows,
    runs,
    stable_order,
    sum_rows,
)

_SHORT = 8


def worth_inlining(circuit: Circuit, nodes: Array, op: Op) -> Array:
    """Which of the nodes are an `op` whose arguments can be copied without the copies piling up."""
    inline: Array = circuit.op.take(nodes) == op
    rows = inline.nonzero()[0]
    circuit.spare_arguments += 2 * (len(nodes) - len(rows))
    inline[rows[circuit.level[nodes[rows]] > DEEP]] = False
    if len(long := rows[inline[rows] & (circuit.arity[nodes[rows]] > _SHORT)]):
        _, which, uses = np.unique(nodes[long], return_inverse=True, return_counts=True)
        # Copies of copies, as of running totals, would double with each level.
        copies = int(circuit.arity[nodes[long[uses[which] == 2]]].sum())
        is_affordable = copies <= circuit.spare_arguments
        circuit.spare_arguments -= copies * is_affordable
        inline[long] = uses[which] <= 1 + is_affordable
    return inline


def open_sums(algebra: Algebra, items: Terms, inline: Array) -> tuple[Terms, Array]:
    """Replace the marked SUM nodes by their arguments. Returns the new items and the old place of each."""
    opened = inline.nonzero()[0]
    inner, offsets = algebra.circuit.arguments(items.node[opened])
    parent = opened[owners(offsets)]
    outer = Terms(np.where(inline, 0, items.node), np.where(inline, 0, items.coef), items.const)
    whole = Terms.concat([outer, algebra.affine(inner, items.coef[parent])])
    return whole, np.concatenate([np.arange(len(items)), parent])


def merge(rows: Array, keys: Array, coefs: Array) -> tuple[Array, Array, Array]:
    """Sort entries by row and key, add up those that agree in both, and drop the zeros."""
    joint = rows * np.int64(keys.max(initial=0) + 1) + keys
    if not is_sorted(joint):
        order = stable_order(joint)
        rows, keys, coefs, joint = (pick(column, order) for column in (rows, keys, coefs, joint))
    if np.count_nonzero(joint[1:] == joint[:-1]):
        alike = runs(joint)
        rows, keys = rows[alike[:-1]], keys[alike[:-1]]
        coefs = checked(lambda column: sum_rows(column, alike), coefs)
    if np.count_nonzero(coefs) < len(coefs):
        rows, keys, coefs = (column[coefs != 0] for column in (rows, keys, coefs))
    return rows, keys, coefs


def total(algebra: Algebra, items: Terms, offsets: Array) -> Terms:
    count, rows = len(offsets) - 1, owners(offsets)
    if (inline := worth_inlining(algebra.circuit, items.node, Op.SUM)).any():
        items, parent = open_sums(algebra, items, inline)
        order = stable_order(rows[parent])
        items, rows = items[order], rows[parent][order]
        offsets = group_offsets(rows, count)
    const = checked(lambda column: sum_rows(column, offsets), items.const)
    live = items.symbolic
    rows, nodes, coefs = merge(rows[live], items.node[live], items.coef[live])
    offsets = group_offsets(rows, count)
    factor = filled(1, count)
    if not items.real and len(coefs):
        leading = coefs[np.minimum(offsets[:-1], len(coefs) - 1)]
        factor = np.abs(reduce_rows(np.gcd, coefs, offsets, 1)) * np.sign(leading)
        coefs = coefs // factor.repeat(lengths(offsets))
    bare = Terms(nodes, coefs, filled(0, len(nodes), coefs.dtype))
    return algebra.affine(algebra.aggregate(Op.SUM, bare, offsets), factor, const)
