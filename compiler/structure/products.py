"""A literal times a sum of literals is a sum of pairs, which blocks can keep scores for."""

from contextlib import suppress

import numpy as np

from lsm.compiler.circuit import Algebra, Circuit, Op, Overflow, Terms
from lsm.compiler.columns import Array, groups, owners, reduce_rows
from lsm.compiler.simplify.sums import worth_inlining


def multiplied_out(algebra: Algebra, terms: Terms) -> Terms:
    """Float terms with the same sum; the very same ones if there is no such product."""
    circuit, parts, opened = algebra.circuit, [], []
    products = (circuit.op.take(terms.node) == Op.MULTIPLY).nonzero()[0]
    for real, some in groups(circuit.real_arguments[terms.node[products]] * 1):
        left, right = (circuit.argument(terms.node[products[some]], place, bool(real)) for place in range(2))
        is_turned = circuit.op[left.node] == Op.SUM
        flag, amount = Terms.where(is_turned, right, left), Terms.where(is_turned, left, right)
        fits = _is_literal(circuit, flag.node) & worth_inlining(circuit, amount.node, Op.SUM)
        for _, alike in groups(circuit.real[amount.node[fits]] * 1):
            rows = fits.nonzero()[0][alike]
            items, offsets = circuit.arguments(amount.node[rows])
            rows = rows[
                reduce_rows(np.logical_and, _is_literal(circuit, items.node) | ~items.symbolic, offsets)
            ]
            with suppress(Overflow):  # only when multiplied out
                if len(chosen := products[some[rows]]):
                    parts += _pairs(algebra, terms[chosen], flag[rows].as_real(), amount[rows].as_real())
                    opened.append(chosen)
    if not parts:
        return terms
    return Terms.concat([terms[np.delete(np.arange(len(terms)), np.concatenate(opened))], *parts])


def _pairs(algebra: Algebra, products: Terms, flag: Terms, amount: Terms) -> list[Terms]:
    items, offsets = algebra.circuit.arguments(amount.node)
    row, scale = owners(offsets), products.coef * flag.coef
    one, other = np.minimum(flag.node[row], items.node), np.maximum(flag.node[row], items.node)
    pairs = ((one > 0) & (one != other)).nonzero()[0]
    fails = algebra.complement(Terms.interleave([Terms.nodes(one[pairs]), Terms.nodes(other[pairs])]))
    both = algebra.complement(algebra.aggregate(Op.ANY, fails, 2 * np.arange(len(pairs) + 1)))
    both = Terms.nodes(other).replaced(pairs, both).as_real()
    inner = np.bincount(row, items.const, len(amount))
    return [
        algebra.affine(both, (scale * amount.coef)[row] * items.coef),
        algebra.affine(Terms.nodes(flag.node, True), scale * (amount.const + amount.coef * inner)),
        algebra.affine(amount, products.coef * flag.const, products.const),
    ]


def _is_literal(circuit: Circuit, nodes: Array) -> Array:
    """Whether each is a Boolean variable, or `x == v`."""
    is_test = (circuit.op[nodes] == Op.ZERO) & ~circuit.real_arguments[nodes]
    is_test[is_test] = circuit.op[circuit.argument(nodes[is_test], 0).node] == Op.VARIABLE
    is_variable = circuit.op[nodes] == Op.VARIABLE
    is_variable[is_variable] = circuit.sizes[circuit.first[nodes[is_variable]]] == 2
    mask: Array = is_test | is_variable
    return mask
