"""Costs and limits of single lists, each as a *gauge*: an amount that adds up along the list."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, filled, groups, spans, stable_order
from lsm.compiler.native import Records, Struct
from lsm.compiler.routes.reading import MORE, TOTAL, Reading
from lsm.compiler.routes.tables import ARCS, EACH, HEAD, MEMBERS, NO_PARTS, ONE, TAIL, Parts

LINEAR, SOFT, HARD, PEAK = range(4)
_MOST_LIMITS = 7  # for each list


class Gauge(Struct):
    """Its amount is `const`, a weight for each member, a `head` and a `tail`, and `scale` times the arcs.

    Those are origins in one table. A LINEAR gauge costs its amount; the others cost `slope` for each unit
    above `limit`, and `step` if there is any. An empty list's amount is `empty`. Of PEAK gauges only the
    highest counts.
    """

    rule: int
    arcs: int
    stride: int  # from one member's arcs to the next's; -1 if they come from the formula
    scale: float
    members: int
    head: int
    tail: int
    const: float
    empty: float
    slope: float
    step: float
    limit: float
    # See `guidance`.
    share: float
    fill: float
    is_flat: int  # whether the order of the members is of no account


@dataclass(frozen=True)
class Gauges:
    """`width` for each list. The first is LINEAR, and is all that the objectives simply add up."""

    covered: list[Array]
    records: Records[Gauge]
    width: int
    parts: Parts  # with the number of its gauge for each row
    required: Array  # by member: whether it must be in a list


@dataclass(frozen=True)
class _Found:
    """Some amounts, each of one list."""

    place: Array
    rule: Array
    const: Array
    empty: Array
    slope: Array
    step: Array
    parts: Parts


def find_gauges(reading: Reading, scales: Array) -> Gauges:
    """`scales` weigh the objectives, by level."""
    finder = _Finder(reading)
    for level, scale in enumerate(scales):
        finder.add_choices(level, scale)
        finder.add_lists(level, scale)
        if level:
            finder.add_peak(level, scale)
    return finder.gauges()


class _Finder:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.deals, self.count = reading, reading.deals, len(reading.deals.deal_of)
        self.covered = [np.zeros(len(atoms), bool) for atoms in reading.levels]
        self.required = (self.deals.spare == 0)[reading.deal_of]
        self.found: list[_Found] = []
        self._limits = np.zeros(self.count, np.int64)

    def add_choices(self, level: int, scale: float) -> None:
        """Atoms that depend only on which list one member is in."""
        reading, deals, terms = self.reading, self.deals, self.reading.levels[level]
        variable = reading.only_variable(terms.node)
        atoms = (reading.role[variable] == Fact.OWNER).nonzero()[0]
        self.covered[level][atoms] = True
        member, parts = reading.subject[variable[atoms]], [NO_PARTS]
        for deal, rows in groups(reading.deal_of[member]):
            some, lists = terms[atoms[rows]], deals.lists[deal]
            costs = reading.tabulate(some.node, lists + deals.spare[deal])
            costs = costs * some.coef[:, None] + some.const[:, None]
            if deals.spare[deal] and level:
                costs -= costs[:, -1:]
            elif deals.spare[deal]:
                self.required[member[rows][costs[:, -1] > 0]] = True
            row, seat = costs[:, :lists].nonzero()
            place = deals.list_offsets[deal] + seat
            parts.append(Parts(place, filled(ONE, len(row)), member[rows][row], costs[row, seat]))
        if len((whole := Parts.concat(parts)).row):
            zero, rule = np.zeros(self.count), filled(LINEAR if level else HARD, self.count)
            self._add(_Found(np.arange(self.count), rule, zero, zero, zero + 1, zero, whole.times(scale)))

    def add_lists(self, level: int, scale: float) -> None:
        """Atoms of one list: sums if they can be, and else limits on sums."""
        reading, written = self.reading, self.reading.outline.levels[level].terms
        atoms = ((reading.home[written.node] >= 0) & ~self.covered[level]).nonzero()[0]
        place, terms = reading.home[written.node[atoms]], reading.levels[level][atoms]
        empty = reading.when_empty(written[atoms]) * scale
        if level:
            fits, const, parts = self._amounts(terms, place)
            zero, rule = np.zeros(len(atoms)), filled(LINEAR, len(atoms))
            self._add(_Found(place, rule, const * scale, empty, zero, zero, parts.times(scale)), fits)
            self.covered[level][atoms[fits]] = True
            atoms, place, terms, empty = atoms[~fits], place[~fits], terms[~fits], empty[~fits]
        limited, kind = reading.limited(terms)
        fits, const, parts = self._amounts(limited, place)
        fits &= (kind != Op.NOTHING) & (terms.coef > 0) if level else True
        fits &= self._has_room(place, fits)
        price = np.where(fits & (level > 0), terms.coef * scale, 1)
        is_step = (kind == Op.STEP) & (level > 0)
        rule = filled(SOFT if level else HARD, len(atoms))
        self._add(_Found(place, rule, const, empty / price, price * ~is_step, price * is_step, parts), fits)
        self.covered[level][atoms[fits]] = True

    def add_peak(self, level: int, scale: float) -> None:
        """The greatest of one amount for each list, as in a min-max objective."""
        reading, source = self.reading, self.reading.outline.analysis.circuit
        written = reading.outline.levels[level].terms
        is_peak = (source.op[written.node] == Op.MAX) & (written.coef > 0) & ~self.covered[level]
        if not is_peak.any() or any((found.rule == PEAK).any() for found in self.found):
            return
        atom = is_peak.argmax()
        items = source.arguments(written.node[atom : atom + 1])[0]
        place = reading.home[items.node]
        if not np.array_equal(np.sort(place), np.arange(self.count)):
            return
        fits, const, parts = self._amounts(reading.assumed(items), place)
        if fits.all():
            slope, rule = filled(written.coef[atom] * scale, self.count, np.float64), filled(PEAK, self.count)
            self._add(_Found(place, rule, const, reading.when_empty(items) + 0.0, slope, 0 * slope, parts))
            self.covered[level][atom] = True

    def _amounts(self, terms: Terms, place: Array) -> tuple[Array, Array, Parts]:
        """Which terms add up along their lists, their constants, and their parts."""
        reading, measures = self.reading, self.reading.measures
        rows, items, const = reading.summands(terms)
        variable, is_bare = reading.only_variable(items.node), reading.circuit.op[items.node] == Op.VARIABLE
        role, key, coef = reading.role[variable], reading.subject[variable], items.coef.copy()
        is_total, is_more = is_bare & (role == TOTAL), is_bare & (role == MORE)
        seat = reading.seats(Terms.nodes(items.node))[1]
        # Of two lists, an owner's being 1 is its not being in the first.
        is_absent = is_bare & (role == Fact.OWNER) & (seat != place[rows])
        is_member = is_absent | (seat == place[rows])
        totals = key[is_total]
        shift = coef * (1.0 * is_absent - is_more)
        shift[is_total] = -coef[is_total] * measures.least[totals]
        coef[is_total] /= measures.unit[totals]
        coef[is_absent] *= -1
        kind = np.select(
            [is_more, is_member, role == Fact.FIRST, role == Fact.LAST], [EACH, ONE, HEAD, TAIL], -1
        )
        kind[is_total] = np.where(measures.of_pairs[totals], ARCS, MEMBERS)
        key[is_total] = measures.origin[totals]
        key = np.where((kind == HEAD) | (kind == TAIL), items.node, key * ~is_more)
        fits = np.bincount(rows[kind < 0], minlength=len(terms)) == 0
        return fits, const + np.bincount(rows, shift, len(terms)), Parts(rows, kind, key, coef)

    def _has_room(self, place: Array, wanted: Array) -> Array:
        rows = wanted.nonzero()[0][stable_order(place[wanted])]
        counts = np.bincount(place[rows], minlength=self.count)
        room = np.zeros(len(place), bool)
        room[rows] = spans(self._limits, counts) < _MOST_LIMITS
        return room

    def _add(self, found: _Found, kept: Array | None = None) -> None:
        if kept is not None:
            columns = (found.place, found.rule, found.const, found.empty, found.slope, found.step)
            place, rule, const, empty, slope, step = (column[kept] for column in columns)
            found = _Found(place, rule, const, empty, slope, step, found.parts.only(kept))
        self.found.append(found)
        self._limits += np.bincount(found.place[found.rule != LINEAR], minlength=self.count)

    def gauges(self) -> Gauges:
        """Limits that were found together stand in the same columns, so that like lists line up."""
        columns, width = [], 1
        for found in self.found:
            rows = (found.rule != LINEAR).nonzero()[0]
            rows = rows[stable_order(found.place[rows])]
            counts = np.bincount(found.place[rows], minlength=self.count)
            columns.append(np.zeros(len(found.place), np.int64))
            columns[-1][rows] = spans(0 * counts + width, counts)
            width += int(counts.max(initial=0))
        records, parts = Records(Gauge, self.count * width, rule=SOFT), [NO_PARTS]
        records.columns["rule"][::width] = LINEAR
        for found, column in zip(self.found, columns, strict=True):
            gauge = found.place * width + column
            records.columns["rule"][gauge] = found.rule
            for name in ("const", "empty", "slope", "step"):
                np.add.at(records.columns[name], gauge, getattr(found, name))
            parts.append(found.parts.renumbered(gauge))
        return Gauges(self.covered, records, width, Parts.concat(parts), self.required)
