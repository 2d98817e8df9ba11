"""Linear constraints on the member that one fact picks, such as the next of another or a list's first."""

from dataclasses import dataclass, replace

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, distinct, fingerprint, groups, owners, reduce_rows
from lsm.compiler.routes.reading import OTHER, Reading


@dataclass(frozen=True)
class Limits:
    """Some atoms, each `data[m] + sign * (starts[m] - own) <= 0` for the member m that is picked."""

    atoms: Array
    own: Array  # by atom: another variable, or -1
    data: Array  # by atom and member
    sign: int  # 0 if they pick no start
    starts: Array  # by member: a variable, or -1 where the start is data
    origins: Array  # by member: the start at which that variable is 0
    is_equation: bool = False

    def facing(self, sign: int) -> "Limits":
        """An equation as the one of its two inequalities that has this sign."""
        return replace(self, data=-self.data, sign=sign) if self.is_equation and self.sign != sign else self


class Picks:
    """By atom: the variable of the `fact` that picks, or -1 if the atom is of another form.

    Here the sides of an `and` are atoms of their own, whose `parent` is that of H.

    An atom may count only while a `member` is in the list `place`. Both are -1 otherwise.

    An equation with a maximum, `start[b] == max(ready[b], start[a] + ...)`, is read as if the second side
    were the greater or, with `waiting`, the first.
    """

    def __init__(self, reading: Reading, waiting: bool = False) -> None:
        self._reading, self._circuit = reading, reading.circuit
        self.place, self.member = np.full((2, len(reading.levels[0])), -1)
        self.parent, atoms = self._conjuncts(self._unguarded(reading.levels[0]))
        self.place, self.member = self.place[self.parent], self.member[self.parent]
        self.signature = fingerprint(atoms.node, atoms.coef, atoms.const)
        self.is_equation = (self._circuit.op[atoms.node] == Op.ABS) & (atoms.coef > 0) & (atoms.const == 0)
        equations = self.is_equation.nonzero()[0]
        sides = reading.limited(atoms)[0].replaced(
            equations, self._circuit.argument(atoms.node[equations], 0)
        )
        self._rows, self._items, self._const = reading.summands(sides)
        self.may_wait = self._take_sides(waiting)
        # A summand is a start that the fact picks, data that it picks, or the atom's own variable.
        rows, picker = self._rows, self._items.node.copy()
        self._is_start = self._circuit.op[picker] == Op.ELEMENT
        is_bare = self._circuit.op[picker] == Op.VARIABLE
        picker[self._is_start] = self._circuit.argument(picker[self._is_start], 0).node
        self._variable = reading.only_variable(picker)
        self._is_own = is_bare & (reading.role[self._variable] == OTHER)
        self.fact = np.full(len(atoms), -1)
        self.fact[rows[~self._is_own]] = self._variable[~self._is_own]
        self.fact[rows[~self._is_own & (self._variable != self.fact[rows])]] = -1
        starts, owns = (
            np.bincount(rows[some], minlength=len(atoms)) for some in (self._is_start, self._is_own)
        )
        self.fact[(starts > 1) | (owns > 1) | (self.is_equation & (starts == 0))] = -1
        self.chain = np.full(len(atoms), -1)  # the last of the variables that it picks from, as their name
        self.alias = np.append(np.arange(len(self._circuit.sizes)), -1)
        self._name_chains(rows[self._is_start], self._items.node[self._is_start])

    def _take_sides(self, waiting: bool) -> Array:
        """Returns a mask of the atoms that had a maximum."""
        circuit, rows, items = self._circuit, self._rows, self._items
        is_max = (
            (circuit.op[items.node] == Op.MAX) & (circuit.arity[items.node] == 2) & self.is_equation[rows]
        )
        at = (is_max & self._reading.support.is_binary(items.node)).nonzero()[0]
        sides = circuit.arguments(items.node[at])[0].as_real()
        is_ready = ~self._reading.support.is_binary(sides.node)
        taken = sides[2 * np.arange(len(at)) + (is_ready[::2] != waiting)]
        inner, summands, const = self._reading.summands(self._reading.algebra.affine(taken, items.coef[at]))
        kept = np.delete(np.arange(len(rows)), at)
        self._rows, self._items = (
            np.append(rows[kept], rows[at[inner]]),
            Terms.concat([items[kept], summands]),
        )
        np.add.at(self._const, rows[at], const)
        return np.isin(np.arange(len(self._const)), rows[at])

    def _name_chains(self, atoms: Array, elements: Array) -> None:
        """If each list has its own copy of the starts, those of one stand for all, by `alias`."""
        reading, outline = self._reading, self._reading.outline
        vectors, which = np.unique(self._circuit.argument(elements, 1).node, return_inverse=True)
        entries, offsets = self._circuit.arguments(vectors)
        variable = reading.only_variable(entries.node)
        variable[reading.role[variable] != OTHER] = -1
        name = reduce_rows(np.maximum, variable, offsets)

        is_gap = reading.role[self.fact[atoms]] == Fact.NEXT
        uses = np.unique(np.column_stack([name[which], self.place[atoms], which])[is_gap], axis=0)
        uses = uses[(np.bincount(uses[:, 0] + 1)[uses[:, 0] + 1] == 1) & (uses[:, :2] >= 0).all(axis=1)]
        # A list's first set of copies goes with the others' first, and so on.
        counts, leaders = dict[int, int](), dict[tuple[int, int], Array]()
        for _, place, vector in uses.tolist():
            counts[place], own = counts.get(place, 0) + 1, variable[offsets[vector] : offsets[vector + 1]]
            leader = leaders.setdefault((reading.deals.deal_of[place], counts[place]), own)
            traits = [np.array([some >= 0, outline.low[some], outline.high[some]]) for some in (own, leader)]
            if np.array_equal(traits[0], traits[1]):
                self.alias[own[own >= 0]] = leader[own >= 0]
        self.chain[atoms] = self.alias[name[which]]

    def _conjuncts(self, atoms: Terms) -> tuple[Array, Terms]:
        circuit = self._circuit
        is_both = (circuit.op[atoms.node] == Op.SUM) & (atoms.coef > 0) & (atoms.const == 0)
        sides, offsets = circuit.arguments(atoms.node[is_both])
        is_both[is_both] = reduce_rows(np.logical_and, circuit.bounds(sides)[0] >= 0, offsets)
        sides, offsets = circuit.arguments(atoms.node[is_both])
        parent = np.append((~is_both).nonzero()[0], is_both.nonzero()[0][owners(offsets)])
        return parent, Terms.concat([atoms[~is_both], sides.as_real()])

    def _unguarded(self, atoms: Terms) -> Terms:
        is_product = self._circuit.op[atoms.node] == Op.MULTIPLY
        rows = (is_product & (atoms.coef > 0) & (atoms.const == 0)).nonzero()[0]
        factors = self._circuit.arguments(atoms.node[rows])[0]
        for guard, other in ((factors[::2], factors[1::2]), (factors[1::2], factors[::2])):
            member, place = self._reading.seats(guard)
            found = place >= 0
            self.place[rows[found]], self.member[rows[found]] = place[found], member[found]
            atoms = atoms.replaced(rows[found], other[found])
        return atoms

    def limits(self, atoms: Array, size: int) -> list[Limits]:
        """Atoms in rising order, grouped by how they pick a start; nothing if any is of another form."""
        reading, at = self._reading, np.isin(self._rows, atoms).nonzero()[0]
        row, items = atoms.searchsorted(self._rows[at]), self._items[at]
        is_start, is_own = self._is_start[at], self._is_own[at]
        picked, is_data = items[is_start], ~is_start & ~is_own
        data = np.repeat(self._const[atoms, None], size, axis=1)
        np.add.at(data, row[is_data], reading.tabulate(items.node[is_data], size) * items.coef[is_data, None])
        own, own_coef = np.full(len(atoms), -1), np.zeros(len(atoms))
        own[row[is_own]], own_coef[row[is_own]] = self.alias[self._variable[at[is_own]]], items.coef[is_own]
        index, vector = (self._circuit.argument(picked.node, place) for place in range(2))
        keys, element = np.zeros(len(atoms), np.uint64), np.full(len(atoms), -1)
        shape = reading.support.shape[index.node]
        is_equation = self.is_equation[atoms]
        form = shape, index.coef, index.const, vector.node, picked.coef, is_equation[row[is_start]]
        keys[row[is_start]] = fingerprint(*form)
        element[row[is_start]] = np.arange(len(picked))
        found = []
        for _, some in groups(np.unique(keys, return_inverse=True)[1]):
            if element[some[0]] < 0:
                found.append(Limits(atoms[some], own[some], data[some], 0, np.full(size, -1), np.zeros(size)))
                continue
            entries = self._entries(picked[element[some[:1]]], size)
            starts = np.where(
                self._circuit.op[entries.node] == Op.VARIABLE, self._circuit.first[entries.node], -1
            )
            starts = self.alias[starts]
            slopes = distinct(entries.coef[entries.symbolic])
            is_plain = (self._circuit.op[entries.node] <= Op.VARIABLE) & (reading.role[starts] == OTHER)
            if len(slopes) != 1 or not is_plain.all() or (own_coef[some] != -slopes[0])[own[some] >= 0].any():
                return []
            steps, origins = (data[some] + entries.const) / abs(slopes[0]), entries.const / slopes[0]
            steps -= 1e-12 * np.abs(origins) * (steps % 1 != 0)  # noise must not be rounded up
            sign = int(np.sign(slopes[0]))
            found.append(
                Limits(atoms[some], own[some], steps, sign, starts, np.floor(origins), is_equation[some[0]])
            )
        return found

    def _entries(self, element: Terms, size: int) -> Terms:
        """What one ELEMENT term is for each member that might be picked."""
        index, vector = (self._circuit.argument(element.node, place) for place in range(2))
        picked = self._reading.tabulate(index.node, size)[0] * index.coef + index.const
        entries = self._circuit.arguments(vector.node)[0]
        return self._reading.algebra.affine(entries[picked.clip(0, len(entries) - 1)], element.coef)
