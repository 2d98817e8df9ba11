"""Atoms of two variables, with their tables."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, groups
from lsm.compiler.structure.analysis import Analysis, largest_within

_MOST_CELLS, _MOST_CELLS_AN_ATOM = 20_000_000, 30_000
_MOST_CELLS_OF_A_ROW = 300 * 300  # past this, an atom that is also a linear row is better off as one
_ROW_LIKE = (Op.HINGE, Op.ABS, Op.STEP, Op.ZERO, Op.EXCESS, Op.EXCEEDS, Op.SUM)


@dataclass(frozen=True)
class PairAtoms:
    """Atom i is `coef[i] * tables[table[i], a, b]` where variable `first[i]` is a and `second[i]` is b."""

    atoms: Array
    first: Array
    second: Array
    coef: Array
    table: Array
    tables: Array

    def only(self, rows: Array) -> "PairAtoms":
        used, table = np.unique(self.table[rows], return_inverse=True)
        return PairAtoms(
            self.atoms[rows], self.first[rows], self.second[rows], self.coef[rows], table, self.tables[used]
        )


def pair_atoms(analysis: Analysis, terms: Terms) -> list[PairAtoms]:
    """The atoms whose tables fit in memory, grouped by the sizes of their variables."""
    circuit, support = analysis.circuit, analysis.support
    atoms = support.is_binary(terms.node).nonzero()[0]
    first, second = support.first[terms.node[atoms]], support.second[terms.node[atoms]]
    modest = analysis.is_modest(Terms.nodes(terms.node[atoms], True)) | circuit.real[terms.node[atoms]]
    atoms = atoms[(analysis.slot[first] >= 0) & (analysis.slot[second] >= 0) & modest]
    if not len(atoms):
        return []
    # An atom's constant goes into its table, so that a constraint's table is 0 where it holds.
    nodes, shift = terms.node[atoms], terms.const[atoms] / terms.coef[atoms]
    atoms, nodes, shift = (
        column[shift * terms.coef[atoms] == terms.const[atoms]] for column in (atoms, nodes, shift)
    )
    keys = support.shape[nodes] + (shift + 0.0).view(np.uint64) + (terms.coef[atoms] < 0).astype(np.uint64)
    _, leaders, table = np.unique(keys, return_index=True, return_inverse=True)
    height, width = (circuit.sizes[side[nodes[leaders]]] for side in (support.first, support.second))
    cells = height * width
    fits = cells <= _MOST_CELLS_AN_ATOM * np.bincount(table, minlength=len(cells))
    fits &= cells <= largest_within(cells[fits], _MOST_CELLS)
    fits &= (cells <= _MOST_CELLS_OF_A_ROW) | ~np.isin(circuit.op[nodes[leaders]], _ROW_LIKE)
    found = []
    for _key, rows in groups(np.where(fits, height * (width.max() + 1) + width, 0)[table]):
        if fits[table[rows[0]]]:
            used, local = np.unique(table[rows], return_inverse=True)
            shape, chosen = (height[used[0]], width[used[0]]), leaders[used]
            values = support.tabulate(nodes[chosen], *np.indices(shape).reshape(2, -1))
            sign = np.sign(terms.coef[atoms[chosen]])
            tables = ((values + shift[chosen, None]) * sign[:, None] + 0.0).reshape(-1, *shape)
            ends = support.first[nodes[rows]], support.second[nodes[rows]]
            found.append(PairAtoms(atoms[rows], *ends, np.abs(terms.coef[atoms[rows]]), local, tables))
    return found
