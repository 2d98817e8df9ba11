"""Tighter rows with the same best solutions. Modellers write loose domains and huge Ms."""

import numpy as np

from lsm.compiler.columns import Array, filled, group_offsets, lengths, reduce_rows
from lsm.compiler.linear.program import Rows

_PASSES = 3
_ROUNDING = 1e-12  # relative to a row's terms
_MOST_LINKS = 200_000


def strengthened(rows: Rows, cost: Array, low: Array, high: Array, is_integer: Array) -> Rows:
    """It narrows `low` and `high` in place."""
    _bar_waste(rows, low, high, is_integer & (cost > 0))
    for _ in range(_PASSES):
        _narrow(rows, low, high, is_integer)
    rows = _with_least_ms(rows, low, high, is_integer)
    return rows.extended(_links(rows, low, high, is_integer))


def _least(rows: Rows, low: Array, high: Array, sign: int = 1) -> Array:
    """By entry, the least value of its term times the sign."""
    least: Array = np.minimum(sign * rows.coef * low[rows.source], sign * rows.coef * high[rows.source])
    return least


def _sums(rows: Rows, terms: Array) -> Array:
    return np.bincount(rows.row, terms, len(rows.limit))


def _bar_waste(rows: Rows, low: Array, high: Array, is_priced: Array) -> None:
    """What has a price need not rise past where it meets all of its demands by itself."""
    excess = -_sums(rows, _least(rows, low, high, -1)) - rows.limit
    needs = np.where(rows.is_equality[rows.row], np.inf, (excess[rows.row] / -rows.coef) * (rows.coef < 0))
    enough = np.zeros(len(low))
    np.maximum.at(enough, rows.source, needs)
    np.minimum(high, np.ceil(low + enough), out=high, where=is_priced)


def _narrow(rows: Rows, low: Array, high: Array, is_integer: Array) -> None:
    for sign, counts in ((1, True), (-1, rows.is_equality)):
        least = _least(rows, low, high, sign)
        room = sign * rows.limit - _sums(rows, least)
        room += _ROUNDING * _sums(rows, np.abs(least)) + 1e-8 * (1 + np.abs(rows.limit))
        reach = np.where(counts & (room >= 0), room, np.inf)[rows.row] / np.abs(rows.coef)
        entries = (is_integer[rows.source] & (reach < (high - low)[rows.source])).nonzero()[0]
        column, reach, rising = rows.source[entries], np.floor(reach[entries]), sign * rows.coef[entries] > 0
        ends = np.where(rising, low[column] + reach, high[column] - reach)
        np.minimum.at(high, column[rising], ends[rising])
        np.maximum.at(low, column[~rising], ends[~rising])
        np.minimum(low, high, out=low)  # they cross only if there is no solution


def _with_least_ms(rows: Rows, low: Array, high: Array, is_integer: Array) -> Rows:
    """No coefficient of an integer need be more than the most by which its row can be violated."""
    most = -_least(rows, low, high, -1)
    excess = np.where(rows.is_equality, 0, _sums(rows, most) - rows.limit)[rows.row]
    is_large = (
        is_integer[rows.source]
        & (excess > 1e-6 * np.abs(rows.coef).clip(max=1))
        & (np.abs(rows.coef) > excess)
    )
    coef = np.where(is_large, np.copysign(excess, rows.coef), rows.coef)
    end = np.where(coef > 0, high[rows.source], low[rows.source])
    return rows._replace(coef=coef, limit=rows.limit - _sums(rows, (rows.coef - coef) * end))


def _links(rows: Rows, low: Array, high: Array, is_integer: Array) -> Rows:
    """Where a Boolean switches a whole sum off, a row for each of its terms: `x <= most * switch`.

    They follow from the row for integers, but without them a relaxation pays only a sliver of a fixed charge.
    """
    row, column, coef, start = rows.row, rows.source, rows.coef, group_offsets(rows.row, len(rows.limit))
    least = _least(rows, low, high)
    reach, room = np.abs(coef) * (high - low)[column], rows.limit - _sums(rows, least)
    is_switch = (is_integer & (high - low == 1))[column] & np.isclose(reach, room[row], rtol=1e-12, atol=0)
    has_switch = (_sums(rows, is_switch) == 1) & (lengths(start) > 2) & ~rows.is_equality
    terms = (has_switch[row] & (reach > 0) & (reach < room[row] / 2)).nonzero()[0]
    switches = reduce_rows(np.maximum, is_switch * np.arange(len(row)), start)[row[terms]]

    def pairs(one: Array, other: Array) -> Array:
        keys: Array = np.minimum(column[one], column[other]) * len(low) + np.maximum(
            column[one], column[other]
        )
        return keys

    written = start[:-1][lengths(start) == 2]
    is_new = ~np.isin(pairs(terms, switches), pairs(written, written + 1)) & (len(terms) <= _MOST_LINKS)
    terms, switches = terms[is_new], switches[is_new]
    share = reach[terms] / reach[switches]
    return Rows(
        np.arange(len(terms)).repeat(2),
        np.column_stack([column[terms], column[switches]]).ravel(),
        np.column_stack([coef[terms], share * coef[switches]]).ravel(),
        reach[terms] + least[terms] + share * least[switches],
        np.zeros(len(terms), bool),
        filled(-1, len(terms)),
    )
