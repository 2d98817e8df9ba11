"""The atoms of H, which must be 0, and the objectives. Sums of floats are scaled and rounded to integers."""

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, filled, join, reduce_rows
from lsm.compiler.deduction.builder import Builder, always, scaled
from lsm.compiler.deduction.formula import NOT, WIDEST, Unfit
from lsm.compiler.structure.analysis import Analysis, Forms
from lsm.compiler.structure.atoms import EXACT, Atoms
from lsm.compiler.structure.linear import linear_atoms

_DECIMALS, _RESOLUTION = 4, 2.0**20


def require(builder: Builder, analysis: Analysis, hard: Atoms) -> bool:
    """Returns whether no float had to be rounded."""
    circuit, terms = analysis.circuit, hard.terms
    is_whole = ~(circuit.real | circuit.real_arguments)[terms.node]
    whole = terms[is_whole]
    root = -whole.const / whole.coef
    if (root % 1).any():
        raise Unfit
    excess = scaled(Terms.nodes(whole.node), shift=-root.astype(np.int64))
    builder.at_most_zero(always(len(whole)), scaled(excess, np.where(whole.coef > 0, 1, -1)))
    if is_whole.all():
        return True
    linear = linear_atoms(analysis, terms[~is_whole])
    if len(linear.atoms) < np.count_nonzero(~is_whole) or linear.inside.any():
        raise Unfit
    items, scale = _rounded(builder, analysis, linear.forms)
    rows = join([linear.forms.row, np.arange(len(scale))])
    for sign, limit in ((1, linear.high), (-1, -linear.low)):
        most = np.clip(np.floor(limit * scale), -(2.0**59), 2.0**59).astype(np.int64)
        excess = Terms.concat([scaled(items, sign), Terms.data(-most)])
        builder.limit(always(len(scale)) ^ NOT * np.isinf(limit), excess, rows)
    return False


def price(builder: Builder, analysis: Analysis, objectives: list[Atoms]) -> tuple[Terms, bool]:
    """The cost, and whether it ranks solutions just as the objectives do. It has as many of them as fit."""
    items, is_exact = Terms.constant(0, 0), True
    for atoms in objectives:
        terms, is_real = atoms.terms, analysis.circuit.real[atoms.terms.node]
        forms = analysis.forms(terms, filled(0, len(terms)), 1, verbatim=~is_real)
        try:
            addends, scale = _rounded(builder, analysis, forms)
        except Unfit:
            return _bounded(builder, items), False
        low, high = builder.bounds(addends)
        spread, reach = float(np.sum(1.0 * high - low)) + 1, float(np.abs(builder.bounds(items)).sum())
        if reach * spread + np.abs([1.0 * low, high]).sum() >= WIDEST:
            return _bounded(builder, items), False
        items = Terms.concat([scaled(items, int(spread)), addends])
        is_exact &= bool(scale[0] == 1 and not is_real.any() and not (forms.coef % 1).any())
        is_exact &= (
            abs(atoms.constant) < EXACT / 4
        )  # or the search's doubles could not tell better from worse
    return _bounded(builder, items), is_exact


def _bounded(builder: Builder, items: Terms) -> Terms:
    cost = builder.variables(*(end.sum(keepdims=True) for end in builder.bounds(items)))
    builder.limit(always(1), Terms.concat([items, scaled(cost, -1)]), filled(0, len(items) + 1))
    return cost


def _rounded(builder: Builder, analysis: Analysis, forms: Forms) -> tuple[Terms, Array]:
    """The forms' entries as integer terms, and by how much each form was scaled."""
    circuit, is_node = analysis.circuit, forms.source >= analysis.first_node_source
    variable, value = analysis.describe(np.where(is_node, 0, forms.source))
    nodes = np.where(is_node, forms.source - analysis.first_node_source, circuit.variable_nodes[variable])
    largest = reduce_rows(np.maximum, np.abs(forms.coef), forms.offsets, 1)
    if circuit.real[nodes].any() or largest.max() >= WIDEST or largest.min() < 1 / WIDEST:
        raise Unfit
    scale = _RESOLUTION / largest
    for factor in 10.0 ** np.arange(_DECIMALS, -1, -1):
        is_whole = np.isclose(factor * forms.coef, np.rint(factor * forms.coef), rtol=1e-12, atol=0)
        scale[reduce_rows(np.logical_and, is_whole, forms.offsets, True)] = factor
    items, slots = Terms.nodes(nodes), (value >= 0).nonzero()[0]
    items = items.replaced(slots, builder.equals(items[slots], value[slots]))
    return scaled(items, np.rint(scale[forms.row] * forms.coef).astype(np.int64)), scale
