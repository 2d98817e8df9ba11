"""Atoms that are a simple function of one linear form over variables and slots."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, join, owners
from lsm.compiler.structure.analysis import Analysis, Forms
from lsm.compiler.structure.atoms import EXACT

_ON_INTEGERS = (Op.HINGE, Op.ABS, Op.STEP, Op.ZERO, Op.ANY)
_ON_FLOATS = (Op.HINGE, Op.ABS, Op.EXCESS, Op.EXCEEDS)


@dataclass(frozen=True)
class LinearAtoms:
    """An atom is `inside` while its form is within `low .. high`, else `outside + slope * distance`.

    The forms' constants are already taken off the limits.
    """

    atoms: Array
    forms: Forms
    low: Array
    high: Array
    inside: Array
    outside: Array
    slope: Array


def linear_atoms(analysis: Analysis, terms: Terms) -> LinearAtoms:
    circuit = analysis.circuit
    op, on_floats = circuit.op[terms.node], circuit.real_arguments[terms.node]
    curved = np.where(on_floats, np.isin(op, _ON_FLOATS), np.isin(op, _ON_INTEGERS))
    curved &= ~analysis.exact[terms.node]
    tolerant = (op == Op.EXCESS) | (op == Op.EXCEEDS)
    tolerance = np.zeros(len(terms))
    limits = circuit.argument(terms.node[tolerant], 1, True)
    tolerance[tolerant], curved[tolerant] = limits.const, ~limits.symbolic
    unary = analysis.tabulated[terms.node] & ~circuit.real[terms.node]
    straight = ~curved & ~on_floats & (unary | (op == Op.VARIABLE) | (op == Op.SUM))

    atoms = (curved | straight).nonzero()[0]
    terms, op, curved, tolerance = terms[atoms], op[atoms], curved[atoms], tolerance[atoms]
    arguments, offsets = circuit.arguments(terms.node[curved])
    items = Terms.concat([arguments.as_real(), Terms.nodes(terms.node[~curved], True)])
    rows = join([curved.nonzero()[0][owners(offsets)], (~curved).nonzero()[0]])
    forms = analysis.forms(items, rows, len(atoms))  # a tolerance is summed too, and put back below
    fits = analysis.magnitudes(forms) < EXACT / 4
    fits[forms.row[forms.source >= analysis.first_node_source]] = False
    fits[rows[~analysis.is_modest(items)]] = False

    coef, const = terms.coef, terms.const
    least, most = circuit.bounds(Terms.nodes(terms.node, True))
    stepped = curved & np.isin(op, (Op.STEP, Op.ANY, Op.EXCEEDS))
    is_zero, rewards = curved & (op == Op.ZERO), stepped & (coef < 0)
    high = np.where(curved, tolerance, np.where(coef > 0, least, most))
    low = np.where(~curved | is_zero | (op == Op.ABS), high, -np.inf)
    inside = const + coef * np.where(curved, is_zero | rewards, high)
    outside = np.where(curved, const + coef * np.where(stepped, ~rewards, tolerance), inside)
    slope = np.where(stepped | is_zero, 0, np.where(curved, coef, np.abs(coef)))
    low[rewards] = np.where(op == Op.EXCEEDS, 1.001 * tolerance, 1)[rewards]
    high[rewards] = np.inf
    shift = tolerance - forms.const
    return LinearAtoms(
        atoms[fits],
        forms.only(fits),
        *(column[fits] for column in (low + shift, high + shift, inside, outside, slope)),
    )
