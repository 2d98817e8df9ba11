"""Constraints on one variable narrow its range, fix it, or contradict each other."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, lengths, offsets_of, reduce_rows, spans
from lsm.compiler.presolve.stage import Rewrite, Stage
from lsm.compiler.structure.linear import linear_atoms


def tighten_domains(stage: Stage) -> Rewrite | None:
    """Ranges are narrowed in place. Only variables that end up fixed call for a rewrite."""
    terms = stage.hard.terms
    if not (stage.circuit.arity[terms.node] < 2 + (stage.circuit.op[terms.node] == Op.EXCESS)).any():
        return None
    analysis, low, high = stage.analysis, stage.low.copy(), stage.high.copy()
    terms = terms[analysis.support.is_unary(terms.node)]
    tabulated = (
        analysis.tabulated[terms.node] & stage.hard.is_whole[analysis.support.is_unary(stage.hard.terms.node)]
    )
    _by_table(stage, terms[tabulated], low, high)
    _by_limits(stage, terms[~tabulated], low, high)
    if (low > high).any():
        stage.contradiction = True
        return None
    fixed = (low == high) & (stage.circuit.sizes > 1) & ~stage.in_permutation
    fixed[stage.replaced] = False
    # Values are shuffled within a group whatever their ranges, so there the constraints must do the work.
    stage.low, stage.high = (
        np.where(stage.in_permutation, old, new) for old, new in ((stage.low, low), (stage.high, high))
    )
    return Rewrite([(fixed.nonzero()[0], Terms.data(low[fixed]))]) if fixed.any() else None


def _by_table(stage: Stage, terms: Terms, low: Array, high: Array) -> None:
    analysis = stage.analysis
    variable = analysis.support.first[terms.node]
    forms = analysis.forms(terms, np.arange(len(terms)), len(terms))
    # A constraint's h is never negative, so a value is allowed just if the sum of them all is 0 there.
    h = np.bincount(forms.source - analysis.variables, forms.coef, analysis.slots)
    usual = np.bincount(variable, forms.const, analysis.variables)
    variable = np.unique(variable)
    sizes = stage.circuit.sizes[variable]
    value = spans(0 * sizes, sizes)
    allowed = h[analysis.slot[variable].repeat(sizes) + value] + usual[variable].repeat(sizes) == 0
    offsets = offsets_of(sizes)
    low[variable] = np.maximum(
        low[variable], reduce_rows(np.minimum, np.where(allowed, value, sizes.repeat(sizes)), offsets)
    )
    high[variable] = np.minimum(
        high[variable], reduce_rows(np.maximum, np.where(allowed, value, -1), offsets)
    )


def _by_limits(stage: Stage, terms: Terms, low: Array, high: Array) -> None:
    linear = linear_atoms(stage.analysis, terms)
    forms = linear.forms
    on_integers = ~stage.circuit.real_arguments[terms.node[linear.atoms]]
    usable = (
        (lengths(forms.offsets) == 1)
        & (linear.inside == 0)
        & on_integers
        & (linear.outside + linear.slope > 0)
    )
    entries = usable[forms.row] & (forms.source < stage.analysis.variables)
    rows, variable, coef = forms.row[entries], forms.source[entries], forms.coef[entries]
    least, most = np.where(
        coef > 0, [linear.low[rows], linear.high[rows]], [-linear.high[rows], -linear.low[rows]]
    )
    least, most = (np.clip(limit, -(2.0**53), 2.0**53).astype(np.int64) for limit in (least, most))
    step = np.abs(coef).astype(np.int64)
    np.maximum.at(low, variable, -(-least // step))
    np.minimum.at(high, variable, np.where(most == 2**53, high[variable], most // step))
