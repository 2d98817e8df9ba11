"""Operations on columns of terms that build no node where data or bounds settle a row."""

from collections.abc import Callable

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import (
    Array,
    extent,
    group_offsets,
    is_filled,
    join,
    lengths,
    offsets_of,
    owners,
    runs,
    spans,
    stable_order,
)
from lsm.compiler.ground.values import complement, rows_of, zeros
from lsm.compiler.ground.world import World

Aggregate = Callable[[Terms, Array], Terms]


def never(truth: Terms) -> bool:
    """Whether a column of truths is plainly all false."""
    const = truth.const
    return truth.is_data and not (const.item(0) if is_filled(const) else np.count_nonzero(const))


def certain(truth: Terms) -> Array:
    """Which rows data alone makes true."""
    mask: Array = (truth.const != 0) & ~truth.symbolic
    return mask


def possible(truth: Terms) -> Array:
    """The numbers of the rows that data alone does not make false."""
    return (truth.const if truth.is_data else truth.symbolic | (truth.const != 0)).nonzero()[0]


def steps(offsets: Array) -> Array:
    """The number of each item within its row."""
    within: Array = np.arange(offsets[-1]) - offsets[:-1].repeat(lengths(offsets))
    return within


def pairwise(aggregate: Aggregate, one: Terms, other: Terms) -> Terms:
    return aggregate(Terms.interleave([one, other]), np.arange(len(one) + 1) * 2)


def total_by_row(world: World, parts: list[tuple[Array, Terms]], size: int) -> Terms:
    """For each of `size` rows, the sum of the terms that (rows, terms) pairs give it."""
    rows = join([rows for rows, _ in parts])
    items = Terms.concat([terms for _, terms in parts])[stable_order(rows)]
    return world.algebra.total(items, group_offsets(rows, size))


def masked(world: World, guard: Terms | None, terms: Terms) -> Terms:
    """`terms` where the guard holds, and 0 elsewhere."""
    if guard is None:
        return terms
    if guard.is_data:
        return Terms.where(guard.const != 0, terms, zeros(len(terms)))
    if terms.is_data:
        product = world.algebra.affine(guard, terms.const)
        return Terms(np.where(terms.const == 0, 0, product.node), product.coef, product.const)
    both = guard.symbolic & terms.symbolic
    if both.all():
        return world.algebra.select(guard, terms, zeros(len(terms)))
    groups = (both, ~guard.symbolic, guard.symbolic & ~both)
    return Terms.assemble(len(terms), [(rows, masked(world, guard[rows], terms[rows])) for rows in groups])


def both(world: World, one: Terms | None, other: Terms | None) -> Terms | None:
    """The conjunction of two guards, None being one that always holds."""
    return one if other is None else masked(world, one, other)


def either(world: World, one: Terms, other: Terms) -> Terms:
    if never(one) or never(other):
        return other if never(one) else one
    union = pairwise(world.algebra.maximum, one, other)
    return Terms.where(certain(one) | certain(other), Terms.constant(1, len(one)), union)


def only_where(open_rows: Array, test: Callable[[Array], Terms]) -> Terms:
    """`test(rows)` on the rows where it could hold, and false on the others."""
    rows = open_rows.nonzero()[0]
    return Terms.assemble(len(open_rows), [(rows, test(rows))]) if len(rows) else zeros(len(open_rows))


def exceeds(world: World, left: Terms, right: Terms) -> Terms:
    """The truth of `left > right`, with no tolerance."""
    algebra = world.algebra
    if left.is_data and right.is_data:
        return Terms.data(left.const > right.const)
    open_rows = world.circuit.bounds(left)[1] > world.circuit.bounds(right)[0]
    return only_where(
        open_rows, lambda rows: algebra.apply(Op.STEP, algebra.subtract(left[rows], right[rows]))
    )


def at_most(world: World, left: Terms, right: Terms) -> Terms:
    """The truth of `left <= right`, with no tolerance."""
    open_rows = world.circuit.bounds(left)[0] <= world.circuit.bounds(right)[1]

    def test(rows: Array) -> Terms:
        return complement(world.algebra.apply(Op.STEP, world.algebra.subtract(left[rows], right[rows])))

    return only_where(open_rows, test)


def vanishes(world: World, terms: Terms) -> Terms:
    """The truth of `terms == 0`, with no tolerance."""
    low, high = world.circuit.bounds(terms)
    return only_where((low <= 0) & (high >= 0), lambda rows: world.algebra.apply(Op.ZERO, terms[rows]))


def outside(world: World, terms: Terms, low: Terms, high: Terms) -> Terms:
    if terms.is_data and low.is_data and high.is_data:
        return Terms.data((terms.const < low.const) | (terms.const > high.const))
    return either(world, exceeds(world, low, terms), exceeds(world, terms, high))


def fractional(world: World, terms: Terms) -> Terms:
    """The truth of `terms` not being whole."""
    if not terms.real:
        return zeros(len(terms))
    rest = world.algebra.apply(Op.MODULO, terms, Terms.constant(1.0, len(terms)))
    return world.algebra.apply(Op.STEP, rest)


def offset(world: World, base: Terms, step: Terms, stride: int = 1) -> Terms:
    """`base * stride + step`, for positions: as data they are too small to overflow."""
    if never(base):
        return step
    if base.is_data and step.is_data:
        return Terms.data(base.const * stride + step.const)
    return world.algebra.add(world.algebra.affine(base, stride), step)


def scan(aggregate: Aggregate, terms: Terms, offsets: Array) -> Terms:
    """The aggregate of each item with those before it in its row, by doubling."""
    within, reach = steps(offsets), 1
    while len(rows := (within >= reach).nonzero()[0]):
        merged = pairwise(aggregate, terms[rows - reach], terms[rows])
        terms = terms.replaced(rows, merged)
        reach *= 2
    return terms


def lookup(world: World, table: Array, index: Terms) -> Terms:
    """`table[index]`. As everywhere below, an index out of range gives some entry or other."""
    if index.is_data:
        return Terms.data(table.take(index.const, mode="clip"))
    return world.algebra.lookup(world.table(table), index)


def recode(world: World, table: Array, index: Terms) -> Terms:
    """A lookup that is no node if the table merely counts up."""
    if not index.is_data and table.dtype.kind == "i" and (table[1:] - table[:-1] == 1).all():
        return world.algebra.affine(index, shift=table[0])
    return lookup(world, table, index)


def select_terms(world: World, terms: Terms, index: Terms) -> Terms:
    """`terms[index]`, where variables may decide both."""
    if index.is_data:
        return rows_of(terms, clipped(index.const, len(terms)))
    if terms.is_data:
        return lookup(world, terms.const, index)
    free = index.symbolic
    reached, offsets, window, within = windows(world, index[free], len(terms))
    chosen = world.algebra.element(terms[reached], offsets, window, within)
    return Terms.assemble(len(index), [(free, chosen), (~free, select_terms(world, terms, index[~free]))])


def clipped(rows: Array, size: int) -> Array:
    low, high = extent(rows)
    return rows.clip(0, size - 1) if low < 0 or high >= size else rows


def reach(world: World, index: Terms, size: int) -> tuple[Array, Array, Array, Terms]:
    """The positions below `size` that each index can take, as (first, stride, count), and which it takes."""
    low, high = world.circuit.bounds(index)
    stride = np.maximum(np.abs(index.coef), 1)
    first = np.where(low < 0, low % stride, low)
    count = np.maximum((np.minimum(high, size - 1) - first) // stride + 1, 1)
    within = Terms(index.node, np.sign(index.coef), (index.const - first) // stride)
    return np.minimum(first, size - 1), stride, count, within


def windows(world: World, index: Terms, size: int) -> tuple[Array, Array, Array, Terms]:
    """The distinct stretches that indices reach, as (positions, offsets), and each one's stretch and step.

    An element then depends only on the entries it can name, such as one row or column of a matrix.
    """
    first, stride, count, within = reach(world, index, size)
    order = np.lexsort((count, stride, first))
    bounds = runs(first[order], stride[order], count[order])
    distinct = order[bounds[:-1]]
    if count[distinct].sum() > 8 * (size + len(index)):
        world.spend(size)
        return np.arange(size), np.array([0, size]), np.zeros(len(index), np.int64), index
    window = np.empty(len(index), np.int64)
    window[order] = owners(bounds)
    first, stride, count = first[distinct], stride[distinct], count[distinct]
    world.spend(count)
    positions = first.repeat(count) + stride.repeat(count) * spans(np.zeros_like(count), count)
    return positions, offsets_of(count), window, within
