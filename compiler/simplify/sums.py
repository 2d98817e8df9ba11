"""The normal form of sums: flat, each node once, no constant, and no common factor among integers."""

import numpy as np

from lsm.compiler.circuit import Algebra, Circuit, Op, Terms
from lsm.compiler.circuit.operations import checked
from lsm.compiler.columns import (
    Array,
    filled,
    group_offsets,
    lengths,
    owners,
    reduce_rows,
    runs,
    stable_order,
    sum_rows,
)

_SHORT = 8


def worth_inlining(circuit: Circuit, nodes: Array, op: Op) -> Array:
    """Which of the nodes are an `op` whose arguments can be copied without the copies piling up."""
    inline: Array = circuit.op[nodes] == op
    long = (inline & (circuit.arity[nodes] > _SHORT)).nonzero()[0]
    if len(long):
        _, which, uses = np.unique(nodes[long], return_inverse=True, return_counts=True)
        inline[long] = uses[which] <= 2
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
    order = stable_order(rows * (int(keys.max(initial=0)) + 1) + keys)
    rows, keys = rows[order], keys[order]
    alike = runs(rows, keys)
    coefs = coefs[order]
    if len(alike) <= len(order):
        coefs = checked(lambda column: sum_rows(column, alike), coefs)
    kept = alike[:-1][coefs != 0]
    return rows[kept], keys[kept], coefs[coefs != 0]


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
