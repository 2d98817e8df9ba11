"""Constraints on one variable narrow its range, fix it, or contradict each other."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, lengths, offsets_of, reduce_rows, spans
from lsm.compiler.presolve.stage import Rewrite, Stage
from lsm.compiler.structure.linear import linear_atoms

_FEWEST_STRIDES = 16


def tighten_domains(stage: Stage) -> Rewrite | None:
    """Ranges are narrowed in place. Only variables that end up fixed or strided call for a rewrite."""
    circuit, terms = stage.circuit, stage.hard.terms
    op = circuit.op.take(terms.node)
    if not ((circuit.arity.take(terms.node) < 2) | (op == Op.EXCESS) | (op == Op.MODULO)).any():
        return None
    analysis, low, high = stage.analysis, stage.low.copy(), stage.high.copy()
    if not len(terms := terms[analysis.support.is_unary(terms.node)]):
        return None
    tabulated = analysis.tabulated[terms.node] & ~circuit.real[terms.node]
    for narrow, some in ((_by_table, terms[tabulated]), (_by_limits, terms[~tabulated])):
        if len(some):
            narrow(stage, some, low, high)
    if (low > high).any():
        stage.contradiction = True
        return None
    # A permutation shuffles its values whatever their ranges, so there the constraints must do the work.
    stage.low = np.where(stage.in_permutation, stage.low, low)
    stage.high = np.where(stage.in_permutation, stage.high, high)
    fixed = (stage.low == stage.high) & (circuit.sizes > 1)
    fixed[stage.replaced] = False
    return Rewrite([(fixed.nonzero()[0], Terms.data(low[fixed]))]) if fixed.any() else _strides(stage, terms)


def _strides(stage: Stage, terms: Terms) -> Rewrite | None:
    """A wide variable with `x % p == r` becomes `p * y + first`, for a new one."""
    circuit, affine = stage.circuit, stage.rules.algebra.affine
    nodes = terms.node[(terms.coef > 0) & (terms.const == 0) & ~circuit.real_arguments[terms.node]]
    tests = Terms.concat([Terms.nodes(nodes), circuit.argument(nodes[circuit.op[nodes] == Op.ABS], 0)])
    tests = tests[(circuit.op[tests.node] == Op.MODULO) & (tests.coef == 1) & (tests.const <= 0)]
    dividend, period = (circuit.argument(tests.node, place) for place in range(2))
    rows = (circuit.op[dividend.node] == Op.VARIABLE) & (dividend.coef == 1) & ~period.symbolic
    rows = (rows & (period.const > -tests.const)).nonzero()[0]
    variable, at = np.unique(circuit.first[dividend.node[rows]], return_index=True)
    step, low, rows = period.const[rows[at]], stage.low[variable], rows[at]
    first = low + (-tests.const[rows] - dividend.const[rows] % step - low % step) % step
    count = (stage.high[variable] - first) // step + 1
    wide = (count > _FEWEST_STRIDES) & ~stage.is_shuffled[variable]
    if circuit.deals or not wide.any():
        return None
    variable, step, first, new = variable[wide], step[wide], first[wide], circuit.variables(count[wide])
    offset = affine(circuit.terms_of(variable), shift=-first)
    # The constraints are not dropped: the rules fold them.
    return Rewrite(
        [(variable, affine(new, step, first))],
        initial=stage.rules.algebra.apply(Op.FLOOR_DIVIDE, offset, Terms.data(step)),
        successors=(variable, circuit.first[new.node]),
    )


def _by_table(stage: Stage, terms: Terms, low: Array, high: Array) -> None:
    """Count the constraints that each value breaks. Adding up their h instead could round."""
    analysis, variable = stage.analysis, stage.analysis.support.first[terms.node]
    forms = analysis.unary_forms(terms.node)
    usual = terms.coef * forms.const + terms.const > 0
    at_entry = terms.coef[forms.row] * (forms.const[forms.row] + forms.coef) + terms.const[forms.row] > 0
    by_variable = np.bincount(variable, usual, analysis.variables)
    by_slot = np.bincount(
        forms.source - analysis.variables, 1.0 * at_entry - usual[forms.row], analysis.slots
    )

    variable = distinct(variable)
    sizes = stage.circuit.sizes[variable]
    value, offsets = spans(0 * sizes, sizes), offsets_of(sizes)
    allowed = by_slot[spans(analysis.slot[variable], sizes)] + by_variable[variable].repeat(sizes) == 0
    least = reduce_rows(np.minimum, np.where(allowed, value, sizes.repeat(sizes)), offsets)
    most = reduce_rows(np.maximum, np.where(allowed, value, -1), offsets)
    low[variable], high[variable] = np.maximum(low[variable], least), np.minimum(high[variable], most)


def _by_limits(stage: Stage, terms: Terms, low: Array, high: Array) -> None:
    linear = linear_atoms(stage.analysis, terms)
    forms = linear.forms
    on_integers = ~stage.circuit.real_arguments[terms.node[linear.atoms]]
    is_limit = (linear.inside == 0) & (linear.outside + linear.slope > 0)
    usable = on_integers & is_limit & (lengths(forms.offsets) == 1)
    entries = usable[forms.row] & (forms.source < stage.analysis.variables)
    rows, variable, coef = forms.row[entries], forms.source[entries], forms.coef[entries]
    least, most = np.where(
        coef > 0, [linear.low[rows], linear.high[rows]], [-linear.high[rows], -linear.low[rows]]
    )
    least, most = (np.clip(limit, -(2.0**53), 2.0**53).astype(np.int64) for limit in (least, most))
    step = np.abs(coef).astype(np.int64)
    np.maximum.at(low, variable, -(-least // step))
    np.minimum.at(high, variable, np.where(most == 2**53, high[variable], most // step))
