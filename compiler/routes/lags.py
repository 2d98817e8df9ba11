"""Precedences along lists: each member has a start, and the next starts at least a gap later."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, distinct, fingerprint, groups, stretches
from lsm.compiler.routes.reading import OTHER, Reading, members_of

NEVER = -1e15  # a gap or a release that cannot bind; the opposite is such a deadline
_MOST_CELLS = 100_000_000


@dataclass(frozen=True)
class Lags:
    """Starts are counted as their variables' values. A member whose start is data counts as starting at 0.

    `gaps[kind[k]][a, b]` holds in list k, with members by their rank in its set. So do `release[k]` for the
    first member and `deadline[k]` for the last, where there are any.
    """

    covered: Array  # a mask of the atoms of H
    start: Array  # by member, a variable or -1
    origin: Array  # by member, the time on a common clock at which its variable is 0
    kind: Array  # by list, or -1 if it has no gaps
    gaps: list[Array]
    release: dict[int, Array]
    deadline: dict[int, Array]
    pinned: Array  # variables that releases take to be at their least, such as the start at a depot


@dataclass(frozen=True)
class _Row:
    """Constraints `own + data[m] + sign * start[m] <= 0`, where m is the member that a fact names."""

    data: Array
    starts: Array  # by member; -1 where it is data
    sign: int
    origins: Array
    own: Array  # by constraint: another variable or -1


def find_lags(reading: Reading) -> Lags | None:
    deals, atoms = reading.deals, reading.levels[0]
    if Fact.NEXT not in deals.facts or not len(atoms) or not len(reading.deal_of):
        return None
    finder = _Finder(reading)
    finder.add_gaps()
    if not finder.covered.any():
        return None
    finder.add_ends()
    pinned = distinct(np.array(finder.pinned, np.int64))
    return Lags(finder.covered, finder.start, finder.origin, finder.kind, finder.gaps, *finder.ends, pinned)


class _Finder:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.circuit, self.deals = reading, reading.circuit, reading.deals
        atoms, self.place = self._unguarded(reading.levels[0])
        self.rows, self.items, self.const = reading.summands(reading.limited(atoms)[0])
        self.covered, self.start = np.zeros(len(atoms), bool), np.full(len(reading.deal_of), -1)
        self.kind, self.gaps = np.full(len(self.deals.deal_of), -1), list[Array]()
        self.ends: tuple[dict[int, Array], dict[int, Array]] = {}, {}
        self.origin, self.pinned = np.zeros(len(self.start)), list[int]()

        # Each summand is a start that a fact picks, data that the fact picks, or another variable.
        nodes, op = self.items.node, self.circuit.op[self.items.node]
        self.is_start = op == Op.ELEMENT
        picker = nodes.copy()
        picker[self.is_start] = self.circuit.argument(nodes[self.is_start], 0).node
        self.variable = reading.only_variable(picker)
        self.is_own = (op == Op.VARIABLE) & (reading.role[self.variable] == OTHER)
        self.fact = np.full(len(atoms), -1)
        self.fact[self.rows[~self.is_own]] = self.variable[~self.is_own]
        is_odd = ~self.is_own & (self.variable != self.fact[self.rows])
        self.fact[self.rows[is_odd]] = -1
        for some in (self.is_start, self.is_own):
            self.fact[np.bincount(self.rows[some], minlength=len(atoms)) > 1] = -1

    def _unguarded(self, atoms: Terms) -> tuple[Terms, Array]:
        """The atoms less a factor that says which list a member is in, and that list or -1."""
        place, self.member = np.full(len(atoms), -1), np.full(len(atoms), -1)
        products = (self.circuit.op[atoms.node] == Op.MULTIPLY) & (atoms.coef > 0) & (atoms.const == 0)
        rows = products.nonzero()[0]
        factors = self.circuit.arguments(atoms.node[rows])[0]
        for guard, other in ((factors[::2], factors[1::2]), (factors[1::2], factors[::2])):
            member, seat = self.reading.seats(guard)
            found = seat >= 0
            place[rows[found]], self.member[rows[found]] = seat[found], member[found]
            atoms = atoms.replaced(rows[found], other[found])
        self.signature = fingerprint(atoms.node, atoms.coef, atoms.const)
        return atoms, place

    def add_gaps(self) -> None:
        reading, deals = self.reading, self.deals
        member = reading.subject[self.fact]
        is_gap = (reading.role[self.fact] == Fact.NEXT) & ((self.place < 0) | (self.member == member))
        atoms = is_gap.nonzero()[0]
        atoms = atoms[reading.vanish_without_next(reading.outline.levels[0].terms[atoms])]
        for deal, some in groups(reading.deal_of[member[atoms]]):
            common, own = atoms[some][self.place[atoms[some]] < 0], atoms[some][self.place[atoms[some]] >= 0]
            places = np.arange(deals.list_offsets[deal], deals.list_offsets[deal + 1])
            signatures = np.zeros(len(places), np.uint64)
            np.add.at(signatures, self.place[own] - places[0], self.signature[own])
            _, leaders, kind = np.unique(signatures, return_index=True, return_inverse=True)
            if len(leaders) * int(deals.members[deal]) ** 2 > _MOST_CELLS:
                continue
            starts = self.start[members_of(deals, deal)].copy()
            tables = [
                self._gaps(np.append(common, own[self.place[own] == k]), deal, starts)
                for k in places[leaders]
            ]
            taken = np.concatenate([starts[starts >= 0], self.start[self.start >= 0]])
            if all(table is not None for table in tables) and len(distinct(taken)) == len(taken):
                self.covered[atoms[some]], self.kind[places] = True, len(self.gaps) + kind
                self.gaps += [table for table in tables if table is not None]
                self.start[members_of(deals, deal)] = starts

    def _gaps(self, atoms: Array, deal: int, starts: Array) -> Array | None:
        """The table that some atoms make, if they agree on the `starts`, which are filled in."""
        size, outline = int(self.deals.members[deal]), self.reading.outline
        table, tails = np.full((size, size), NEVER), []
        for part in stretches(len(atoms) * size):
            some = np.sort(atoms)[-(-part.start // size) : -(-part.stop // size)]
            if not len(some):
                continue
            if not (rows := self._rows(some, size)):
                return None
            for chosen, row in rows:
                tail = self.reading.subject[self.fact[chosen]] - self.deals.member_offsets[deal]
                if (
                    row.sign > 0
                    or (row.sign and not _agree(starts, row.starts))
                    or (not row.sign and (row.own >= 0).any())
                ):
                    return None
                if row.sign:
                    self.origin[members_of(self.deals, deal)] = row.origins
                tails.append((tail, row.own, row.sign, np.ceil(row.data)))
        low, high = (
            np.where(starts >= 0, ends[np.maximum(starts, 0)], 0) for ends in (outline.low, outline.high)
        )
        for tail, own, sign, gaps in tails:
            if sign and (own != starts[tail]).any():
                return None
            # With no start in it, a constraint bars the pair, and that is a gap too long to keep.
            gaps = gaps if sign else np.where(gaps > 0, high - low[tail, None] + 1, NEVER)
            np.maximum.at(table, tail, gaps)
        return table

    def add_ends(self) -> None:
        reading, deals, low = self.reading, self.deals, self.reading.outline.low
        role, place = reading.role[self.fact], reading.subject[self.fact]
        has_start = np.bincount(self.rows[self.is_start], minlength=len(role)) > 0
        atoms = (((role == Fact.FIRST) | (role == Fact.LAST)) & has_start & (self.place < 0)).nonzero()[0]
        atoms = atoms[reading.when_empty(reading.outline.levels[0].terms[atoms]) == 0]
        for deal, some in groups(deals.deal_of[place[atoms]]):
            starts = self.start[members_of(deals, deal)]
            for chosen, row in self._rows(atoms[some], len(starts)) if (starts >= 0).any() else ():
                is_release = row.sign < 0
                fits = (role[chosen] == (Fact.FIRST if is_release else Fact.LAST)) & ~np.isin(
                    row.own, self.start[self.start >= 0]
                )
                for at in fits.nonzero()[0] if np.array_equal(starts, row.starts) else ():
                    own, ends = row.own[at], self.ends[not is_release]
                    if own >= 0 and not is_release:
                        continue
                    limit = np.ceil(row.data[at] + (low[own] if own >= 0 else 0))
                    known = ends.get(int(place[chosen[at]]), NEVER * -row.sign)
                    ends[int(place[chosen[at]])] = (
                        np.maximum(known, limit) if is_release else np.minimum(known, -limit)
                    )
                    self.pinned += [own] * bool(own >= 0)
                    self.covered[chosen[at]] = True

    def _rows(self, atoms: Array, size: int) -> list[tuple[Array, _Row]]:
        """Atoms in rising order, grouped by how they pick a start; nothing if any is of another form."""
        circuit, items = self.circuit, np.isin(self.rows, atoms).nonzero()[0]
        row, nodes, coef = (
            atoms.searchsorted(self.rows[items]),
            self.items.node[items],
            self.items.coef[items],
        )
        is_start, is_own = self.is_start[items], self.is_own[items]
        is_data = ~is_start & ~is_own
        data = np.repeat(self.const[atoms, None], size, axis=1)
        np.add.at(data, row[is_data], self.reading.tabulate(nodes[is_data], size) * coef[is_data, None])
        own, own_coef = np.full(len(atoms), -1), np.zeros(len(atoms))
        own[row[is_own]], own_coef[row[is_own]] = self.variable[items][is_own], coef[is_own]
        index, vector = (circuit.argument(nodes[is_start], place) for place in range(2))
        keys, element = np.zeros(len(atoms), np.uint64), np.full(len(atoms), -1)
        shape = self.reading.support.shape[index.node]
        keys[row[is_start]] = fingerprint(shape, index.coef, index.const, vector.node, coef[is_start])
        element[row[is_start]] = np.arange(len(index))
        found = []
        for _, some in groups(np.unique(keys, return_inverse=True)[1]):
            if (at := element[some[0]]) < 0:
                found.append((atoms[some], _Row(data[some], np.full(size, -1), 0, np.zeros(size), own[some])))
                continue
            picked = (
                self.reading.tabulate(index.node[at : at + 1], size)[0] * index.coef[at] + index.const[at]
            )
            entries = circuit.arguments(vector.node[at : at + 1])[0]
            entries = self.reading.algebra.affine(
                entries[picked.clip(0, len(entries) - 1)], coef[is_start][at]
            )
            starts = np.where(entries.symbolic, circuit.first[entries.node], -1)
            slopes = distinct(entries.coef[entries.symbolic])
            is_plain = (circuit.op[entries.node] <= Op.VARIABLE) & (self.reading.role[starts] == OTHER)
            if len(slopes) != 1 or not is_plain.all() or (own_coef[some] != -slopes[0])[own[some] >= 0].any():
                return []
            origins = np.floor(entries.const / slopes[0])
            steps = (data[some] + entries.const) / abs(slopes[0])
            # Floats within the tolerance count as equal, so they must not be rounded up.
            steps -= 1e-12 * np.abs(entries.const / slopes[0]) * (steps % 1 != 0)
            found.append((atoms[some], _Row(steps, starts, int(np.sign(slopes[0])), origins, own[some])))
        return found


def _agree(known: Array, starts: Array) -> bool:
    if (known < 0).all():
        known[:] = starts
    return np.array_equal(known, starts)
