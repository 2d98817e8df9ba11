"""An objective that is flat almost everywhere becomes a bound and constraints, which have slopes.

`minimize max(loads)` turns into a variable that every load must stay within, and counting the bins in use
into a Boolean for each that must be on if the bin has anything. A search can then lower the bound and see how
far it is from getting away with that. A bound may be loose, so the search's cost can be above the model's.
"""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, filled, lengths, offsets_of, owners, reduce_rows, spans
from lsm.compiler.presolve.stage import Rewrite, Stage

_FEWEST_ARGUMENTS = 8  # with fewer, a move has a fair chance to hit the one that counts
_MOST_MAXIMA = 4
_MOST_LITERALS = 4_000_000


def lift_plateaus(stage: Stage) -> Rewrite | None:
    if not stage.costs:
        return None
    circuit, rules, terms = stage.circuit, stage.rules, stage.levels[1].terms
    op = circuit.op[terms.node]
    wide = (
        (circuit.arity[terms.node] >= _FEWEST_ARGUMENTS)
        & (terms.coef > 0)
        & ~circuit.real_arguments[terms.node]
    )
    wide &= stage.analysis.is_modest(terms) & ((terms.coef % 1 == 0) | stage.costs[0].real)
    maxima = wide & (op == Op.MAX)
    parts = [
        _bound_maxima(stage, terms[maxima & (np.count_nonzero(maxima) <= _MOST_MAXIMA)]),
        _switch_uses(stage, terms[wide & (op == Op.ANY)]),
        _switch_values(stage, terms[wide & (op == Op.DISTINCT)]),
    ]
    lifted, bounds, initial, constraints = (Terms.concat(column) for column in zip(*parts, strict=True))
    if not len(lifted):
        return None
    changes = Terms.concat([rules.algebra.negate(lifted), bounds])
    if not stage.costs[0].real:
        changes = Terms(changes.node, changes.coef.astype(np.int64), changes.const.astype(np.int64))
    items = Terms.concat([stage.costs[0], changes])
    return Rewrite(
        added=constraints,
        added_origin=filled(stage.statements, len(constraints)),
        first_cost=rules.total(items, np.array([0, len(items)])),
        initial=initial,
    )


# The atoms taken, what stands for them, the new variables' tight values, and the constraints on those.
Lifted = tuple[Terms, Terms, Terms, Terms]


def _bound_maxima(stage: Stage, atoms: Terms) -> Lifted:
    circuit, rules, nodes = stage.circuit, stage.rules, Terms.nodes(atoms.node)
    low, high = circuit.bounds(nodes)
    bound = rules.algebra.affine(circuit.variables(high - low + 1), shift=low)
    items, offsets = circuit.arguments(atoms.node)
    excess = rules.hinge(rules.add(items, rules.algebra.negate(bound[owners(offsets)])))
    return atoms, rules.algebra.affine(bound, atoms.coef), rules.algebra.affine(nodes, shift=-low), excess


def _switch_uses(stage: Stage, atoms: Terms) -> Lifted:
    """A fixed charge for any variable taking some value. Among Booleans it is a clause, and fine as it is."""
    items, offsets = stage.circuit.arguments(atoms.node)
    is_value = (
        (stage.circuit.op[items.node] == Op.ZERO)
        & (items.coef > 0)
        & stage.analysis.support.is_unary(items.node)
    )
    atoms = atoms[reduce_rows(np.logical_and, is_value, offsets)]
    return atoms, *_switches(stage, *stage.circuit.arguments(atoms.node), atoms.coef)


def _switch_values(stage: Stage, atoms: Terms) -> Lifted:
    circuit, rules = stage.circuit, stage.rules
    items, offsets = circuit.arguments(atoms.node)
    low, high = circuit.bounds(items)
    low, high = reduce_rows(np.minimum, low, offsets), reduce_rows(np.maximum, high, offsets)
    fits = (high - low.astype(np.float64) + 1) * lengths(offsets) <= _MOST_LITERALS / max(len(atoms), 1)
    counts = np.where(fits, high - low + 1, 0)
    atom, value = np.arange(len(atoms)).repeat(counts), spans(low, counts)
    sizes = lengths(offsets)[atom]
    takes = rules.is_zero(
        rules.algebra.affine(items[spans(offsets[atom], sizes)], shift=-value.repeat(sizes))
    )
    return atoms[fits], *_switches(stage, takes, offsets_of(sizes), atoms.coef[atom])


def _switches(stage: Stage, truths: Terms, offsets: Array, price: Array) -> tuple[Terms, Terms, Terms]:
    rules, algebra = stage.rules, stage.rules.algebra
    on = stage.circuit.variables(filled(2, len(price)))
    excess = rules.hinge(rules.add(rules.total(truths, offsets), algebra.affine(on, -lengths(offsets))))
    return algebra.affine(on, price), rules.any(truths, offsets), excess
