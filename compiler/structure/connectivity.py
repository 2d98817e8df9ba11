"""Atoms that are a function of a graph's number of components, and what switches its edges and nodes."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, lengths, offsets_of, reduce_rows, sum_rows
from lsm.compiler.structure.analysis import Analysis

CONSTANT, FORMULA = -1, -2


@dataclass(frozen=True)
class Connectivity:
    """An atom is affine in `max(components, least)`. Its *switches* are of its edges, then of any nodes."""

    atoms: Array
    nodes: Array  # of COMPONENTS
    least: Array
    offsets: Array
    variable: Array  # by switch; or CONSTANT, whose value is taken to be 0, or FORMULA
    literal: Array  # by switch: `2 * value + negated`

    def only(self, rows: Array) -> "Connectivity":
        """The atoms of a mask."""
        kept, offsets = rows.repeat(lengths(self.offsets)), offsets_of(lengths(self.offsets)[rows])
        columns = self.atoms[rows], self.nodes[rows], self.least[rows]
        return Connectivity(*columns, offsets, self.variable[kept], self.literal[kept])

    @property
    def is_literal(self) -> Array:
        """By atom, whether no switch is a formula."""
        return reduce_rows(np.logical_and, self.variable != FORMULA, self.offsets)


def connectivity(analysis: Analysis, terms: Terms) -> Connectivity:
    circuit, nodes, least = analysis.circuit, terms.node.copy(), np.zeros(len(terms), np.int64)
    hinges = ((circuit.op[nodes] == Op.HINGE) & ~circuit.real_arguments[nodes]).nonzero()[0]
    inner = circuit.argument(nodes[hinges], 0)
    plain = inner.coef == 1
    nodes[hinges[plain]], least[hinges[plain]] = inner.node[plain], -inner.const[plain]
    atoms = (circuit.op[nodes] == Op.COMPONENTS).nonzero()[0]
    arguments, offsets = circuit.arguments(nodes[atoms])
    truths = arguments[np.delete(np.arange(len(arguments)), offsets[:-1])]
    codes = analysis.literals(truths)
    live = (codes >= 0).nonzero()[0]
    variable, literal = np.where(truths.symbolic, FORMULA, CONSTANT), 1 - truths.const
    variable[live], value = analysis.describe(analysis.variables + (codes[live] >> 1))
    literal[live] = 2 * value + (codes[live] & 1)
    offsets = offsets - np.arange(len(offsets))
    return Connectivity(atoms, nodes[atoms], least[atoms], offsets, variable, literal)


def cuts_across(analysis: Analysis, hard: Terms, variables: Array, offsets: Array) -> Array:
    """Which rows of variables have switches of a graph, unless they are just those of all its edges.

    Exchanging edges and moving nodes would not keep their counts.
    """
    if not analysis.circuit.graphs:
        return np.zeros(len(offsets) - 1, bool)
    found, span = connectivity(analysis, hard), np.zeros(analysis.variables, np.int64)
    live = found.variable >= 0
    counts = sum_rows(live, found.offsets)
    span[found.variable[live]] = np.where(found.least == 0, counts, -1).repeat(counts)
    fewest, most = (reduce_rows(extreme, span[variables], offsets) for extreme in (np.minimum, np.maximum))
    mask: Array = (fewest != most) | ((most != 0) & (most != lengths(offsets)))
    return mask
