"""The values that constraints on a single variable forbid, as intervals."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import (
    Array,
    fingerprint,
    group_offsets,
    groups,
    join,
    lengths,
    spans,
)
from lsm.compiler.structure.analysis import largest_within
from lsm.compiler.structure.support import Support

_MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class Calendars:
    """Rows of intervals from `begin` up to, not including, `end`, sorted and apart. Row 0 is empty."""

    offsets: Array
    begin: Array
    end: Array

    @staticmethod
    def of(calendar: Array, begin: Array, end: Array, count: int) -> "Calendars":
        """From intervals in any order, which may meet."""
        row, time = np.tile(calendar, 2), np.concatenate([begin, end])
        order = np.lexsort((time, row))  # stable, so that an interval opens before its neighbour closes
        rise = np.where(order < len(begin), 1, -1)
        opens, closes = order[(rise.cumsum() == 1) & (rise > 0)], order[rise.cumsum() == 0]
        return Calendars(group_offsets(row[opens], count), time[opens], time[closes])


def tabulated_bans(support: Support, atoms: Terms) -> tuple[Array, Array, Calendars]:
    """Of constraints on one variable: those with few enough values, and the calendar of each of those."""
    sizes = support.circuit.sizes[support.first[atoms.node]]
    shapes = fingerprint(support.shape[atoms.node], atoms.coef, atoms.const)
    _, leaders, shape = np.unique(shapes, return_index=True, return_inverse=True)
    fits = sizes <= largest_within(sizes[leaders], _MOST_CELLS)
    calendar, begin, end = list[Array](), list[Array](), list[Array]()
    for size, rows in groups(np.where(fits[leaders], sizes[leaders], 0)):
        if size:
            terms, values = atoms[leaders[rows]], np.arange(size)
            banned = (
                terms.coef[:, None] * support.tabulate(terms.node, values, values) > -terms.const[:, None]
            )
            row, edge = np.diff(banned, axis=1, prepend=False, append=False).nonzero()
            calendar.append(rows[row[::2]] + 1)
            begin.append(edge[::2])
            end.append(edge[1::2])
    bans = Calendars.of(join(calendar), join(begin, np.float64), join(end, np.float64), len(leaders) + 1)
    return fits.nonzero()[0], shape[fits] + 1, bans


def combined(
    count: int, variable: Array, calendar: Array, bans: Calendars, windows: tuple[Array, Array, Array]
) -> tuple[Array, Calendars]:
    """One calendar for each variable, from some of `bans` and (variable, begin, end) of single intervals."""
    owner, begin, end = windows
    marks = np.zeros(count, np.uint64)
    np.add.at(marks, variable, fingerprint(calendar))
    np.add.at(marks, owner, fingerprint(begin, end))
    _, leaders, number = np.unique(np.append(marks, np.uint64(0)), return_index=True, return_inverse=True)
    leads = np.zeros(count + 1, bool)
    leads[leaders] = True
    variable, calendar = variable[leads[variable]], calendar[leads[variable]]
    counts, own = lengths(bans.offsets)[calendar], leads[owner]
    at = spans(bans.offsets[calendar], counts)
    return number[:-1], Calendars.of(
        number[join([variable.repeat(counts), owner[own]])],
        np.concatenate([bans.begin[at], begin[own]]),
        np.concatenate([bans.end[at], end[own]]),
        len(leaders),
    )
