"""Constraints on how many may share a value or a time: groups, `AllDifferent` and resources."""

from functools import partial

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.circuit.operations import task_places
from lsm.compiler.columns import Array, filled, join, lengths, owners, reduce_rows, runs, sum_rows
from lsm.compiler.deduction.builder import Builder, always, positive, scaled
from lsm.compiler.deduction.formula import NOT, Unfit
from lsm.compiler.deduction.operations import Definition, is_equal, nonzero_if
from lsm.compiler.simplify.cases import some_rows
from lsm.compiler.structure.groups import Groups

_MOST_VALUES = 512  # of an average item; past this, items differ pair by pair


def _takers(builder: Builder, items: Terms, rows: Array) -> tuple[Terms, Array, Array, Array]:
    """For each value of each row: whether the items take it, their offsets, the row and the value."""
    item, value = builder.values(items)
    order = np.lexsort((value, rows[item]))
    item, value = item[order], value[order]
    offsets = runs(rows[item], value)
    return builder.equals(items[item], value), offsets, rows[item[offsets[:-1]]], value[offsets[:-1]]


def _count(builder: Builder, truths: Terms, offsets: Array, counts: Array, is_exact: Array) -> None:
    """At most so many truths of each row hold, and where `is_exact` no fewer."""
    excess = Terms.concat([truths, Terms.data(-counts)])
    rows, is_one = join([owners(offsets), np.arange(len(counts))]), counts == 1
    builder.limit(always(len(counts)), excess, rows)
    builder.limit(always(len(counts)) ^ NOT * ~(is_exact & ~is_one), scaled(excess, -1), rows)
    builder.implies_any(always(len(counts)) ^ NOT * ~(is_exact & is_one), positive(truths), owners(offsets))


def _pairs(builder: Builder, offsets: Array) -> tuple[Array, Array]:
    """Each two items of one row, the earlier first."""
    later, earlier = builder.spread(np.arange(offsets[-1]) - offsets[owners(offsets)])
    return offsets[owners(offsets)[later]] + earlier, later


def keep_groups(builder: Builder, groups: Groups) -> None:
    """Spare members are left out: a search would only go through their orders."""
    circuit, group = builder.circuit, owners(groups.offsets)
    is_real = groups.members < len(circuit.sizes) - groups.spares
    members = circuit.terms_of(groups.members)
    truths, offsets, row, value = _takers(builder, members[is_real], group[is_real])
    width = int(circuit.sizes[groups.members].max())
    held, wanted = np.sort(group * width + groups.values), row * width + value
    counts = held.searchsorted(wanted, "right") - held.searchsorted(wanted)
    _count(builder, truths, offsets, counts, reduce_rows(np.logical_and, is_real, groups.offsets)[row])
    located = (groups.inverse[group] >= 0).nonzero()[0]
    item, value = builder.spread(lengths(groups.offsets)[group[located]])
    member = located[item]
    places = circuit.terms_of(groups.inverse[group[member]] + value)
    stands = is_equal(builder, places, member - groups.offsets[group[member]])
    holds = is_equal(builder, members[member], value)
    builder.either(stands ^ NOT, holds)
    builder.either(stands, holds ^ NOT)


def _distinct(builder: Builder, results: Terms, items: Terms, offsets: Array) -> None:
    all_differ = builder.low[results.node] == lengths(offsets)
    is_wide = sum_rows(builder.sizes(items), offsets) > _MOST_VALUES * lengths(offsets)
    if len(rows := (all_differ & is_wide).nonzero()[0]):
        some, inner = some_rows(items, offsets, rows)
        one, other = _pairs(builder, inner)
        nonzero_if(builder, always(len(one)), some[one], scaled(some[other], -1))
    if len(rows := (all_differ & ~is_wide).nonzero()[0]):
        some, inner = some_rows(items, offsets, rows)
        truths, takers, row, _ = _takers(builder, some, owners(inner))
        is_tight = np.bincount(row, minlength=len(rows)) <= lengths(inner)
        _count(builder, truths, takers, filled(1, len(row)), is_tight[row])
    if len(rows := (~all_differ).nonzero()[0]):
        some, inner = some_rows(items, offsets, rows)
        truths, takers, row, _ = _takers(builder, some, owners(inner))
        taken = builder.booleans(len(row))
        builder.either(positive(taken)[owners(takers)], positive(truths) ^ NOT)
        builder.implies_any(positive(taken), positive(truths), owners(takers))
        excess = Terms.concat([taken, scaled(results[rows], -1)])
        for sign in (1, -1):
            builder.limit(always(len(rows)), scaled(excess, sign), join([row, np.arange(len(rows))]))


def _resource(is_unary: bool, builder: Builder, results: Terms, arguments: Terms, offsets: Array) -> None:
    """Tasks too large to run together are ordered. A load is greatest as some task starts."""
    places, tasks = task_places(offsets)
    start, length, use = (arguments[places + place] for place in range(3))
    capacity = arguments[offsets[:-1]][owners(tasks)]
    (least, most), (least_room, most_room) = builder.bounds(use), builder.bounds(capacity)
    is_odd = is_unary and ((least_room != 1) | (most_room != 1)).any()
    if is_odd or builder.high[results.node].any() or (least < 0).any():
        raise Unfit
    works = positive(builder.booleans(len(use)))
    builder.either(works, positive(length) ^ NOT, positive(use) ^ NOT)
    builder.either(works ^ NOT, positive(length))
    builder.either(works ^ NOT, positive(use))
    one, other = _pairs(builder, tasks)
    one, other, count = join([one, other]), join([other, one]), len(one)
    lasts = builder.is_positive(start[one], length[one], scaled(start[other], -1))
    clash = np.maximum(least[one], 1) + np.maximum(least[other], 1) > most_room[one]
    pair = clash[:count].nonzero()[0]
    builder.either(*(column ^ NOT for at in (pair, pair + count) for column in (lasts[at], works[one[at]])))

    one, other, lasts = one[~clash], other[~clash], lasts[~clash]
    covers, is_later = builder.booleans(len(one)), builder.is_positive(start[one], scaled(start[other], -1))
    builder.either(positive(covers), lasts ^ NOT, is_later)
    builder.either(positive(covers) ^ NOT, lasts)
    builder.either(positive(covers) ^ NOT, is_later ^ NOT)
    varies = least[one] < most[one]
    extra = builder.variables(0 * one[varies], (most - least)[one[varies]])
    builder.at_most_zero(positive(covers[varies]), scaled(use, shift=-least)[one[varies]], scaled(extra, -1))
    loads = Terms.concat([scaled(covers, least[one]), extra, use, scaled(capacity, -1)])
    builder.limit(works, loads, join([other, other[varies], *2 * [np.arange(len(use))]]))


DEFINITIONS: dict[Op, Definition] = {
    Op.DISTINCT: _distinct,
    Op.OVERLAP: partial(_resource, True),
    Op.OVERLOAD: partial(_resource, False),
}
