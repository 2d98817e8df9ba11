"""Variables that equalities tie two at a time, as `x == y + 3` or `x + y == 1`, become one variable.

Its range is what all of theirs allow, so each of them is an affine function of it, however long the chain.
"""

import numpy as np

from lsm.compiler.circuit import Op
from lsm.compiler.columns import Array, distinct, lengths
from lsm.compiler.presolve.stage import Rewrite, Stage
from lsm.compiler.structure.linear import linear_atoms


def merge_ties(stage: Stage) -> Rewrite | None:
    circuit, affine = stage.circuit, stage.rules.algebra.affine
    one, other, sign, shift = _ties(stage)
    if not len(one):
        return None
    members = distinct(np.concatenate([one, other]))
    one, other = members.searchsorted(one), members.searchsorted(other)
    root, sign, shift = _spanning_forest(len(members), one, other, sign, shift)
    roots, family = np.unique(root, return_inverse=True)

    ends = sign * (stage.low[members] - shift), sign * (stage.high[members] - shift)
    low, high = stage.low[members[roots]], stage.high[members[roots]]
    np.maximum.at(low, family, np.minimum(*ends))
    np.minimum.at(high, family, np.maximum(*ends))
    if (low > high).any():
        stage.contradiction = True
        return None
    # The equalities are not dropped: they simplify away, but for those that close a cycle wrongly.
    merged = circuit.variables(high - low + 1)
    return Rewrite(
        [(members, affine(merged[family], sign, sign * low[family] + shift))],
        initial=affine(circuit.terms_of(members[roots]), shift=-low),
        successors=(members[roots], circuit.first[merged.node]),
    )


def _ties(stage: Stage) -> tuple[Array, Array, Array, Array]:
    """The constraints that say `one == sign * other + shift`."""
    circuit, terms = stage.circuit, stage.hard.terms
    op = circuit.op.take(terms.node)
    terms = terms[(op == Op.ABS) | ((op == Op.ZERO) & (terms.coef < 0))]
    if len(terms):
        terms = terms[stage.analysis.support.is_binary(terms.node) & ~circuit.real_arguments[terms.node]]
    if not len(terms):
        return (np.empty(0, np.int64),) * 4
    linear = linear_atoms(stage.analysis, terms)
    forms, offsets = linear.forms, linear.forms.offsets
    rows = ((lengths(offsets) == 2) & (linear.inside == 0)).nonzero()[0]
    at = offsets[rows]
    one, other, coef, other_coef = forms.source[at], forms.source[at + 1], forms.coef[at], forms.coef[at + 1]
    shift = linear.low[rows] / coef
    usable = (other < stage.analysis.variables) & (np.abs(coef) == np.abs(other_coef)) & (shift % 1 == 0)
    usable[usable] = ~(stage.is_shuffled[one[usable]] | stage.is_shuffled[other[usable]])
    return (
        one[usable],
        other[usable],
        np.where(coef == other_coef, -1, 1)[usable],
        shift[usable].astype(np.int64),
    )


def _spanning_forest(count: int, one: Array, other: Array, sign: Array, shift: Array) -> tuple[Array, ...]:
    """Each member as `sign * root + shift`. Trees hook onto lesser neighbours and flatten, until none can."""
    root, signs, shifts = np.arange(count), np.ones(count, np.int64), np.zeros(count, np.int64)
    while len(one):
        swap = one < other
        one, other = np.where(swap, other, one), np.where(swap, one, other)
        shift = np.where(swap, -sign * shift, shift)
        np.minimum.at(root, one, other)
        hooks = (root[one] == other).nonzero()[0]
        hooks = hooks[np.unique(one[hooks], return_index=True)[1]]
        signs[one[hooks]], shifts[one[hooks]] = sign[hooks], shift[hooks]
        while (root[root] != root).any():
            root, signs, shifts = root[root], signs * signs[root], signs * shifts[root] + shifts
        # The same equalities, between the roots.
        shift = signs[one] * (sign * shifts[other] + shift - shifts[one])
        sign = signs[one] * sign * signs[other]
        apart = root[one] != root[other]
        one, other, sign, shift = root[one[apart]], root[other[apart]], sign[apart], shift[apart]
    return root, signs, shifts
