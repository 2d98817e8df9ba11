"""Atoms that are a simple function of one linear form over variables and slots."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.columns import Array, groups, join, owners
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


def square_atoms(analysis: Analysis, terms: Terms) -> LinearAtoms:
    """Squares of a form, or of its excess, in an objective: `slope` is to multiply the distance squared."""
    circuit = analysis.circuit
    atoms, bases = _bases(circuit, terms.node)
    kept = analysis.is_modest(terms[atoms]) & (terms.const[atoms] == 0)
    atoms, bases = atoms[kept], bases[kept]
    slope, low = terms.coef[atoms].copy(), np.zeros(len(atoms))
    for kind, rows in groups(circuit.kinds(bases.node) * (bases.const == 0)):
        if kind // 4 in (Op.HINGE, Op.ABS):
            slope[rows] *= bases.coef[rows] ** 2
            low[rows] = -np.inf if kind // 4 == Op.HINGE else 0
            bases = bases.replaced(rows, circuit.argument(bases.node[rows], 0, bool(kind & 1)))
    forms = analysis.forms(bases, np.arange(len(atoms)), len(atoms))
    fits = (analysis.magnitudes(forms) < EXACT / 4) & analysis.is_modest(bases)
    fits[forms.row[forms.source >= analysis.first_node_source]] = False
    nothing = np.zeros(np.count_nonzero(fits))
    limits = (low - forms.const)[fits], -forms.const[fits]
    return LinearAtoms(atoms[fits], forms.only(fits), *limits, nothing, nothing, slope[fits])


def _bases(circuit: Circuit, nodes: Array) -> tuple[Array, Terms]:
    """Which of the nodes are squares, and of what."""
    rows, bases = [], []
    for kind, some in groups(circuit.kinds(nodes) * np.isin(circuit.op[nodes], (Op.POWER, Op.MULTIPLY))):
        if kind:
            base, other = (circuit.argument(nodes[some], place, bool(kind & 1)) for place in range(2))
            twin = Terms.constant(2, len(some)) if kind // 4 == Op.POWER else base
            is_square = (other.node == twin.node) & (other.coef == twin.coef) & (other.const == twin.const)
            rows.append(some[is_square])
            bases.append(base[is_square])
    return join(rows), Terms.concat(bases).as_real()
