"""Sorts the atoms of a level by what they mean for the order of a permutation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, fingerprint, groups
from lsm.compiler.proximity.distances import can_be_computed
from lsm.compiler.proximity.formulas import Formula, formula, shapes
from lsm.compiler.structure.support import Support

_PROBES = 4096
_MOST_NAMED = 300  # members
_LARGEST = 1e60  # weighted sums of such costs stay finite


@dataclass(frozen=True)
class Family:
    """Atoms that apply one function all along a permutation. `term` is the first of them."""

    level: int
    term: Terms
    atoms: Array
    closing: Array  # of a function of arcs: the atom of the last position and the first, if there is one
    names: frozenset[int] = frozenset()  # if any, it treats all other members alike
    is_wish: bool = False  # whether it stands inside its one atom, which asks if some arc is in the tour

    def costs(self, support: Support, tails: Array, heads: Array) -> Array:
        """A broken constraint counts as 1."""
        values: Array = support.tabulate(self.term.node, tails, heads)[0] * self.term.coef + self.term.const
        return values if self.level else values > 0


def within_limits(families: list[Family], size: int) -> list[Family]:
    """Only so many members can be told apart by name, and one family at least must be a general one."""
    kept, named = [], frozenset[int]()
    most = min(size - 1, _MOST_NAMED) if not all(family.names for family in families) else 0
    for family in sorted(families, key=lambda family: not family.is_wish):
        if len(named | family.names) <= most:
            named |= family.names
            kept.append(family)
        elif not family.is_wish:
            kept.append(replace(family, names=frozenset()))
    return kept


class Layout:
    """Where the atoms of one level lie on a permutation. `position` is by variable, and -2 off it."""

    def __init__(self, support: Support, terms: Terms, level: int, position: Array) -> None:
        self.support, self.terms, self.level, self.position = support, terms, level, position
        self.size = int(position.max()) + 1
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
                names = self._names(term, (Op.ZERO,))
                found.append(Family(self.level, term, atoms, closers[closes], names))
                closers = closers[~closes]
        return found

    def wishes(self) -> list[Family]:
        """The families inside atoms that ask whether any arc is of some kind, where a sum says the same."""
        circuit, found = self.support.circuit, []
        op, arity = circuit.op[self.terms.node], circuit.arity[self.terms.node]
        asks = (op == Op.ANY) | ((op == Op.MAX) & (self.terms.coef < 0) & (self.level == 0))
        for atom in np.flatnonzero(asks & (arity >= self.size - 1))[:_MOST_NAMED, None]:
            outer, (inner, _) = self.terms[atom], circuit.arguments(self.terms.node[atom])
            terms = Terms(inner.node, inner.coef * outer.coef, inner.const * outer.coef + outer.const)
            families = Layout(self.support, terms, self.level, self.position).arcs()
            is_whole = sum(len(f.atoms) + len(f.closing) for f in families) == len(terms)
            if not is_whole or len({len(family.closing) for family in families}) > 1:
                continue
            families = [replace(f, atoms=atom, closing=atom[: len(f.closing)]) for f in families]
            if outer.coef[0] > 0 and not self.level:
                found += families
            elif names := self._rivals(families, outer):
                found += [replace(family, names=names, is_wish=True) for family in families]
        return found

    def _rivals(self, families: list[Family], outer: Terms) -> frozenset[int]:
        """The ends of the arcs that an atom asks for, if no tour can have two of these arcs."""
        arcs, members = list[tuple[int, int]](), np.arange(self.size)
        for family in families:
            named = np.array(sorted(self._names(family.term, (Op.ZERO, Op.ABS))), np.int64)
            if not 0 < len(named) < min(self.size, 32) or (self.level and not family.names):
                return frozenset()
            stranger = np.setdiff1d(members, named)[:1]
            probes = np.append(named, stranger).repeat(self.size), np.tile(members, len(named) + 1)
            tails, heads = np.append(*probes), np.append(*probes[::-1])
            costs = family.costs(self.support, tails, heads)
            asked = (costs != outer.const[0] if self.level else costs == 0) & (tails != heads)
            arcs += set(zip(tails[asked].tolist(), heads[asked].tolist(), strict=True))
        ends = [{arc[side] for arc in arcs} for side in range(2)]
        names = frozenset(ends[0] | ends[1])
        exclude = min(map(len, ends)) == 1 or len(names) == 2
        return names if exclude and len(set(arcs)) == len(arcs) and len(names) < self.size else frozenset()

    def _names(self, term: Terms, tests: tuple[Op, ...]) -> frozenset[int]:
        """The members that a function compares its variables with, if that is all it does with them."""

        def within(part: Formula) -> Iterator[int | None]:
            if part.op in tests and part.arguments[0].op == Op.VARIABLE:
                yield round(-part.arguments[0].const / part.arguments[0].coef)
            elif part.op == Op.VARIABLE:
                yield None
            else:
                yield from (name for argument in part.arguments for name in within(argument))

        found = set(within(formula(self.support, term.node[0])))
        names = frozenset(name for name in found if name is not None and 0 <= name < self.size)
        return frozenset() if None in found else names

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
