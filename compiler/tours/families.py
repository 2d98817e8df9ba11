"""Sorts the atoms of a level by what they mean for the order of a permutation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, distinct, fingerprint, groups
from lsm.compiler.proximity.distances import can_be_computed
from lsm.compiler.proximity.formulas import formula, shapes
from lsm.compiler.structure.support import Support

_PROBES = 4096
_LARGEST = 1e60  # weighted sums of such costs stay finite


@dataclass(frozen=True)
class Family:
    """Atoms that apply one function all along a permutation. `term` is the first of them."""

    level: int
    term: Terms
    atoms: Array
    closing: Array  # of a function of arcs: the atom of the last position and the first, if there is one


class Layout:
    """Where the atoms of one level lie on a permutation. `position` is by variable, and -2 off it."""

    def __init__(self, support: Support, terms: Terms, level: int, position: Array) -> None:
        self.support, self.terms, self.level, self.size = support, terms, level, int(position.max()) + 1
        self.first, self.second = (position[side[terms.node]] for side in (support.first, support.second))
        self.first[np.abs(support.circuit.bounds(terms)).max(axis=0) > _LARGEST] = -2

    def unary(self, position: int) -> Array:
        return np.flatnonzero((self.first == position) & (self.second == position))

    def table(self, atoms: Array) -> Array:
        """The sum of some atoms of one variable each, by its value."""
        terms, values = self.terms[atoms], np.arange(self.size)
        rows = self.support.tabulate(terms.node, values, values) * terms.coef[:, None] + terms.const[:, None]
        table: Array = rows.sum(axis=0)
        return table

    def arcs(self) -> list[Family]:
        """The functions of each two neighbours."""
        closers = np.flatnonzero((self.first == 0) & (self.second == self.size - 1))
        found = []
        for atoms in self._alike((self.first >= 0) & (self.second == self.first + 1), self.size - 1):
            term = self.terms[atoms[:1]]
            if can_be_computed(self.support, term.node[0]):
                closes = self._closes(closers, term)
                found.append(Family(self.level, term, atoms, closers[closes]))
                closers = closers[~closes]
        return found

    def stops(self) -> list[Family]:
        """The functions of each member between the first and the last."""
        inner = (self.first == self.second) & (self.first > 0) & (self.first < self.size - 1)
        return [
            Family(self.level, self.terms[atoms[:1]], atoms, atoms[:0])
            for atoms in self._alike(inner, self.size - 2)
        ]

    def _alike(self, wanted: Array, places: int) -> Iterator[Array]:
        """The sets of equal atoms that stand at so many positions, in the order of those."""
        atoms = wanted.nonzero()[0]
        terms = self.terms[atoms]
        keys = fingerprint(shapes(self.support, terms.node), terms.coef + 0.0, terms.const + 0.0)
        _, kind, counts = np.unique(keys, return_inverse=True, return_counts=True)
        common = counts[kind] >= places
        for _, rows in groups(kind[common]):
            alike = atoms[common][rows]
            if len(distinct(self.first[alike])) == places:
                yield alike[self.first[alike].argsort()]

    def _closes(self, closers: Array, term: Terms) -> Array:
        """Which atoms of the first and the last position apply the term's function to the arc back.

        A sample may say so too. A mistake then only misleads the search: the whole model judges its tours.
        """
        support, others = self.support, self.terms[closers]
        closes: Array = (others.coef == term.coef[0]) & (others.const == term.const[0])
        wanted, nodes = formula(support, term.node[0]), others.node[closes]
        same = np.array([formula(support, node, backwards=True) == wanted for node in nodes], bool)
        if len(nodes) and not same.any():
            tail, head = np.random.default_rng(0).integers(self.size, size=(2, _PROBES))
            forwards = support.tabulate(term.node, tail, head)
            same = np.isclose(support.tabulate(nodes, head, tail), forwards).all(axis=1) & (
                np.ptp(forwards) > 0
            )
        closes[closes] = same
        return closes
