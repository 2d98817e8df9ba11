"""Machines that are written pair by pair: one of two tasks goes before the other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit.operations import component_roots
from lsm.compiler.columns import Array, filled, groups, join
from lsm.compiler.schedules.amounts import Amounts, Switches, Tables
from lsm.compiler.schedules.resources import NO_TASKS, Resources, Setups, Tasks
from lsm.compiler.structure.support import Support
from lsm.compiler.tabular import Tabular, TooLarge

_MOST_STEPS = 30_000  # of Python, for covering conflicts by cliques
_LARGEST = 4000  # tasks in one matrix
_LARGEST_CHECKED = 300


@dataclass(frozen=True)
class Disjunctions(Tabular):
    """`one + ahead <= other` or `other + behind <= one`."""

    one: Array
    other: Array
    ahead: Amounts
    behind: Amounts


def owned_choices(support: Support, pairs: Disjunctions) -> tuple[Switches, Array, Array]:
    """The choices of each disjunction, whether the first is that of `one`, and if each point has its own.

    A choice is a point's own if that point is in all the disjunctions that depend on it.
    """
    switches, fits = Switches.of(support, pairs.ahead, pairs.behind)
    size, is_pair = len(support.circuit), switches.first != switches.second
    choices = [switches.first + 1, np.where(is_pair, switches.second + 1, 0)]
    keys = join([choice * size + point for choice in choices for point in (pairs.one, pairs.other)])
    _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    owns = (keys < size) | (counts[which] == np.bincount(join(choices), minlength=1)[keys // size])
    first_one, first_other, second_one, second_other = owns.reshape(4, -1)
    in_order = first_one & second_other
    return switches, in_order, fits & (in_order | (first_other & second_one))


def machines_of(
    support: Support, pairs: Disjunctions, chain: Array, leads: Callable[[Array], Array]
) -> tuple[Resources, bool]:
    """Also whether they keep more tasks apart than the model says to.

    Points with the same `chain` follow one another anyway, so that a model may leave their pair out.
    So do those with a long enough lead. See `spacing`.
    """
    ends, ahead, behind = _conflicts(support, pairs)
    vertices, edges = np.unique(ends.reshape(-1, 3), axis=0, return_inverse=True)
    edges, (point, choice, case) = edges.reshape(-1, 2), vertices.T
    root = component_roots(len(vertices), edges)
    found, setups, is_stricter, steps = [NO_TASKS], {}, False, 0
    for (_, members), (_, rows) in zip(groups(root), groups(root[edges[:, 0]]), strict=True):
        if len(members) > _LARGEST:
            raise TooLarge
        lags, (a, b) = np.full((len(members),) * 2, np.nan), members.searchsorted(edges[rows].T)
        np.fmax.at(lags, (a, b), ahead[rows])
        np.fmax.at(lags, (b, a), behind[rows])
        traits = point[members], choice[members], chain[point[members]]
        same_point, same_choice, same_chain = (trait == trait[:, None] for trait in traits)
        conflicts = ~np.isnan(lags)
        may_share = conflicts | np.where(same_point, same_choice, same_chain)
        is_ahead = _fill_holes(lags, leads(point[members]))
        may_share, is_apart = may_share | is_ahead, conflicts | same_point | is_ahead
        for clique in _cover(conflicts, may_share):
            if (steps := steps + (1 if len(clique) == len(members) else len(clique))) > _MOST_STEPS:
                raise TooLarge
            inside, at = np.ix_(clique, clique), members[clique]
            is_stricter |= not is_apart[inside].all()
            offset, length, times = _split(lags[inside])
            if times is not None:
                setups[len(found) - 1] = times
            number, rank = filled(len(found) - 1, len(at)), np.arange(len(at))
            switch = choice[at], choice[at], case[at]
            found.append(Tasks(point[at], *switch, number, rank, offset, length, np.ones(len(at))))
    return Resources.machines(Tasks.concat(found), len(found) - 1, setups), is_stricter


def _conflicts(support: Support, pairs: Disjunctions) -> tuple[Array, Array, Array]:
    """The cases in which a disjunction binds: (point, choice, value) of both tasks, and the two lags."""
    switches, in_order, _ = owned_choices(support, pairs)
    tables = Tables(support, pairs.ahead), Tables(support, pairs.behind)
    found = [(np.zeros((0, 6), np.int64), np.zeros(0), np.zeros(0))]
    for rows, case in switches.all_cases():
        ahead, behind = (table.at(rows, switches[rows], case) for table in tables)
        binds = ahead + behind > 0
        rows, own = rows[binds], switches[rows[binds]]
        values, is_pair = own.values(case[binds]), own.first != own.second
        first, second = [own.first, values[0]], [np.where(is_pair, own.second, -1), values[1] * is_pair]
        one, other = np.where(in_order[rows], first, second), np.where(in_order[rows], second, first)
        ends = np.column_stack([pairs.one[rows], *one, pairs.other[rows], *other])
        found.append((ends, ahead[binds], behind[binds]))
    ends, ahead, behind = map(np.concatenate, zip(*found, strict=True))
    return ends, ahead, behind


def _cover(conflicts: Array, may_share: Array) -> Iterator[Array]:
    """Cliques of `may_share` that between them hold all conflicts, each grown greedily."""
    if may_share.all():
        yield np.arange(len(conflicts))
        return
    left = conflicts.copy()
    for seed in range(len(left)):
        while left[seed].any():
            clique, gain = [seed], left[seed].astype(np.int64)
            candidates = may_share[seed].copy()
            while (gain * candidates).any():
                clique.append(int((gain * candidates).argmax()))
                candidates &= may_share[clique[-1]]
                candidates[clique] = False
                gain += left[clique[-1]]
            left[np.ix_(clique, clique)] = False
            yield np.sort(clique)


def _offsets(lags: Array) -> Array:
    """When each task starts after its point, as one does whose range begins late. That shifts a whole column.

    With set-up times it is an estimate, which is enough to order tasks by.
    """
    offset = np.full(len(lags), np.nan)
    while (is_open := np.isnan(offset)).any():
        end = np.fmin.reduce(lags + offset, axis=1)
        found = np.fmax.reduce(end[:, None] - lags, axis=0)
        if np.isnan(found[is_open]).all():
            found[is_open.argmax()] = 0
        offset[is_open] = found[is_open]
    return offset


def _fill_holes(lags: Array, leads: Array) -> Array:
    """Make the lags that windows leave open like the others. Returns which pairs need none, either way."""
    is_moot = lags > -leads.T  # that order cannot be, so any longer lag says the same
    if not is_moot.any() and (np.isnan(lags).sum(axis=1) <= 1).all():
        return np.zeros(lags.shape, bool)
    firm = np.where(is_moot, np.nan, lags)
    offset = _offsets(firm)
    usual = np.fmin.reduce(firm + offset, axis=1)[:, None] - offset
    is_ahead = np.isnan(lags) & (leads + offset > offset[:, None])
    lags[is_moot] = np.fmax(lags, usual)[is_moot]
    lags[is_ahead] = np.fmin(leads, usual)[is_ahead]
    lags[is_ahead.T] = np.fmax(1 - leads.T, usual)[is_ahead.T]
    either: Array = is_ahead | is_ahead.T
    return either


def _split(lags: Array) -> tuple[Array, Array, Setups | None]:
    """The lags between points as the offsets, lengths and set-up times of tasks. NaN is for any lag."""
    offset, shifted = np.zeros(len(lags)), _offsets(lags)
    for trial in (offset, shifted):
        ends = lags + trial
        end = np.fmin.reduce(ends, axis=1)
        if (end == np.fmax.reduce(ends, axis=1)).all() and (end > trial).all():
            return trial, end - trial, None
    offset = shifted if (lags < 0).any() else offset
    lags = lags + offset - offset[:, None]
    least = np.fmin.reduce(lags, axis=1)
    known = np.where(np.isnan(lags), least[:, None], lags)
    is_metric = len(lags) <= _LARGEST_CHECKED and not any(
        (np.delete(np.delete(lags - known[:, [via]] - known[via], via, 0), via, 1) > 0).any()
        for via in range(len(lags))
    )
    length = np.maximum(least, 1)
    return offset, length, Setups(known - length[:, None], binds_all=not is_metric)
