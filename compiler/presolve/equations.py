"""Constraints as sums, which can be solved for a variable that stands in them."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, group_offsets, join, lengths, offsets_of, owners, spans, stable_order
from lsm.compiler.presolve.stage import Stage
from lsm.compiler.simplify.sums import open_sums


@dataclass(frozen=True)
class Equations:
    """Constraints on integers that a sum is 0, or at most 0: h is `scale` times its size or its excess."""

    # By row:
    atoms: Array
    is_equality: Array
    scale: Array
    offsets: Array
    # By item:
    items: Terms
    row: Array
    variable: Array  # the variable that it is, if that may be defined, or -1
    within: Array  # the node of which it is an argument

    def rest(self, stage: Stage, rows: Array, left_out: Array) -> Terms:
        """The given rows' sums, without the variables of the marked items."""
        counts = lengths(self.offsets)[rows]
        at = spans(self.offsets[rows], counts)
        items = self.items[at]
        return stage.rules.total(
            Terms.where(left_out[at], Terms.data(items.const), items), offsets_of(counts)
        )


def equations(stage: Stage, ops: tuple[Op, ...]) -> Equations:
    """The constraints that are one of `ops`: ABS, HINGE, or ANY, which says that 1 - sum is at most 0."""
    circuit, algebra, terms = stage.circuit, stage.rules.algebra, stage.hard.terms
    op = circuit.op[terms.node]
    usable = np.where(op == Op.ANY, (terms.coef < 0) & (terms.const == -terms.coef), terms.const == 0)
    usable &= np.isin(op, ops) & stage.hard.is_whole & ~circuit.real_arguments[terms.node]
    atoms = (usable & stage.analysis.is_modest(terms)).nonzero()[0]
    nodes, is_clause = terms.node[atoms], op[atoms] == Op.ANY

    arguments, offsets = circuit.arguments(nodes)
    rows = owners(offsets)
    inline = (circuit.op[arguments.node] == Op.SUM) & ~is_clause[rows]
    items, parent = open_sums(algebra, algebra.affine(arguments, np.where(is_clause[rows], -1, 1)), inline)
    within = join([nodes[rows], arguments.node[parent[len(rows) :]], nodes], np.int32)
    items, rows = Terms.concat([items, Terms.data(is_clause)]), join([rows[parent], np.arange(len(atoms))])
    order = stable_order(rows)
    items, rows, within = items[order], rows[order], within[order]

    variable = np.where(circuit.op[items.node] == Op.VARIABLE, circuit.first[items.node], -1)
    variable[stage.is_shuffled[variable]] = -1
    scale = np.abs(terms.coef[atoms]).astype(np.int64)
    offsets = group_offsets(rows, len(atoms))
    return Equations(atoms, op[atoms] == Op.ABS, scale, offsets, items, rows, variable, within)


def clipped(stage: Stage, terms: Terms, variables: Array) -> Terms:
    """The terms, held within the variables' ranges."""
    rules, affine = stage.rules, stage.rules.algebra.affine
    low, high = stage.low[variables], stage.high[variables]
    headroom = affine(rules.hinge(affine(terms, shift=-low)), -1, high - low)
    return affine(rules.hinge(headroom), -1, high)
