"""Adds up the parts of gauges into tables, each different one once."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.columns import Array, filled, fingerprint, group_offsets, groups, join, stable_order
from lsm.compiler.proximity.measures import FORMULA
from lsm.compiler.routes.reading import Reading
from lsm.compiler.tabular import Tabular, TooLarge

# A part's key is the origin of a measure, nothing, a member, or a node of the first or the last member.
ARCS, MEMBERS, EACH, ONE, HEAD, TAIL = range(6)
_MOST_CELLS = 100_000_000


@dataclass(frozen=True)
class Parts(Tabular):
    row: Array
    kind: Array
    key: Array
    coef: Array

    def times(self, factor: Array | float) -> "Parts":
        return Parts(self.row, self.kind, self.key, self.coef * factor)

    def renumbered(self, rows: Array) -> "Parts":
        return Parts(rows[self.row], self.kind, self.key, self.coef)

    def only(self, rows: Array) -> "Parts":
        """Those of the rows of a mask, renumbered."""
        return self[rows[self.row]].renumbered(rows.cumsum() - 1)


NO_PARTS = Parts(filled(0, 0), filled(0, 0), filled(0, 0), filled(0, 0, np.float64))


class Tables:
    """One column that starts with the measures. Origins allow for numbering members through all deals."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._deals = reading, reading.deals
        self._columns, self._size = [reading.measures.table], len(reading.measures.table)
        self.zeros = self.add(np.zeros(len(reading.deal_of)), 0)

    def column(self) -> Array:
        return join(self._columns, np.float64)

    def add(self, table: Array, deal: int) -> int:
        """The origin of a table by member or, if it is square, by pair."""
        self._columns.append(table.ravel())
        self._size += table.size
        return self._origin(self._size - table.size, deal, table.ndim == 2)

    def _origin(self, start: int, deal: int, of_pairs: bool) -> int:
        return int(start - self._deals.member_offsets[deal] * (1 + of_pairs * self._deals.members[deal]))

    def fill(self, gauges: Array, width: int, parts: Parts) -> None:
        """Point the columns of gauges at the sums of their parts."""
        deal = self._deals.deal_of.repeat(width)
        arcs, gauges["is_flat"] = parts[parts.kind == ARCS], True
        gauges["scale"][arcs.row[::-1]] = arcs.coef[::-1]
        by_field = {
            "arcs": arcs.times(1 / gauges["scale"][arcs.row]),
            "members": parts[np.isin(parts.kind, (MEMBERS, EACH, ONE))],
            "head": parts[parts.kind == HEAD],
            "tail": parts[parts.kind == TAIL],
        }
        for field, some in by_field.items():
            gauges[field] = self.zeros
            gauges["is_flat"][some.row] &= field == "members"
            names = self._reading.support.shape[some.key] if field in ("head", "tail") else some.key
            signatures = np.zeros(len(gauges), np.uint64)
            np.add.at(signatures, some.row, fingerprint(some.kind, names, some.coef, deal[some.row]))
            order, offsets = stable_order(some.row), group_offsets(some.row, len(gauges))
            used = signatures.nonzero()[0]
            for _, alike in groups(np.unique(signatures[used], return_inverse=True)[1]):
                rows, leader = used[alike], used[alike[0]]
                own = some[order[offsets[leader] : offsets[leader + 1]]]
                if field == "arcs":
                    gauges["arcs"][rows], gauges["stride"][rows] = self._arcs(own, deal[leader])
                else:
                    gauges[field][rows] = self.add(self._by_member(own, deal[leader]), deal[leader])

    def _arcs(self, parts: Parts, deal: int) -> tuple[int, int]:
        size, measured = int(self._deals.members[deal]), self._reading.measures.table
        if len(parts.key) == 1:
            origin = int(parts.key[0])
            return (
                (-int(self._deals.member_offsets[deal]), -1)
                if origin == FORMULA
                else (self._origin(origin, deal, True), size)
            )
        if (parts.key == FORMULA).any() or self._size + size**2 > len(measured) + _MOST_CELLS:
            raise TooLarge
        table = sum(coef * measured[key:][: size**2] for key, coef in zip(parts.key, parts.coef, strict=True))
        return self.add(np.reshape(table, (size, size)), deal), size

    def _by_member(self, parts: Parts, deal: int) -> Array:
        size, first = int(self._deals.members[deal]), self._deals.member_offsets[deal]
        ones, ends, measured = (
            parts[some] for some in (parts.kind == ONE, parts.kind >= HEAD, parts.kind == MEMBERS)
        )
        table: Array = np.bincount(ones.key - first, ones.coef, size) + parts.coef[parts.kind == EACH].sum()
        table += ends.coef @ self._reading.tabulate(ends.key, size) if size else 0
        for key, coef in zip(measured.key, measured.coef, strict=True):
            table += coef * self._reading.measures.table[key:][:size]
        return table
