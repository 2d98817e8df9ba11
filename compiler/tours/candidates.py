"""The few arcs of each city that a search tries to bring into a tour."""

import math

import numpy as np

from lsm.compiler.columns import Array, distinct, group_offsets, lengths, spans, stable_order
from lsm.compiler.native import Indices, Reals, Struct, entry
from lsm.compiler.proximity.nearest import cheapest, closest, kd_tree, nearest
from lsm.compiler.tours.costs import Costs, cost, interpret

_NEAREST, _AROUND = 5, 4
_PLAIN = 10  # where only the nearest are known
_WIDEST = 30  # a row; only those of a path's ends and of named cities come near it


class Candidates(Struct):
    """Row `2 * city + side` holds the others that could come after (side 0) or before it, cheapest first.

    If costs are symmetric, only the even rows are filled.
    """

    start: Indices
    other: Indices
    cost: Reals
    spread: float  # by how much two of a row typically differ
    # All of them as arcs, cheapest first.
    tail: Indices
    head: Indices


class Pairs(Struct):
    tail: Indices
    head: Indices
    cost: Reals


@entry
def measure(costs: Costs, pairs: Pairs) -> None:
    for at in range(len(pairs.cost)):
        pairs.cost[at] = cost(costs, pairs.tail[at], pairs.head[at])


class Surroundings(Struct):
    table: Reals
    size: int
    open: Reals  # the costs from one city, infinite once a city is taken or hidden
    found: Indices


@entry
def surround(around: Surroundings) -> None:
    """For each city, its nearest others that do not lie behind one that is already taken."""
    size, count = around.size, len(around.found) // around.size
    for city in range(size):
        for other in range(size):
            around.open[other] = around.table[city * size + other]
        around.open[city] = math.inf
        for rank in range(count):
            taken, least = -1, math.inf
            for other in range(size):
                if around.open[other] < least:
                    taken, least = other, around.open[other]
            around.found[city * count + rank] = taken
            for other in range(size if taken >= 0 else 0):
                is_hidden = around.table[taken * size + other] < around.open[other] or other == taken
                around.open[other] = math.inf if is_hidden else around.open[other]


def find_candidates(costs: Costs) -> Candidates:
    """This also shifts the costs of a path's ends to those of ordinary arcs, which no tour notices."""
    costs.interpret = interpret.load() if len(costs.base.op) else 0
    cities, size = costs.cities, costs.size
    after, before = _near(costs)
    rows, others = [], []
    for side, near in enumerate((after, before)[: 1 + costs.directed]):
        rows.append((2 * np.arange(cities) + side).repeat(near.shape[1])[near.ravel() >= 0])
        others.append(near[near >= 0])

    def both_ways(tails: Array, heads: Array) -> None:
        rows.extend((2 * tails, 2 * heads + costs.directed))
        others.extend((heads, tails))

    if costs.kinds:
        named = costs.kind.argsort()[1 - costs.kinds :]
        both_ways(*(named[kinds] for kinds in (costs.extra.reshape(costs.kinds, -1)[1:, 1:] < 0).nonzero()))
    if size > cities:
        ends = costs.ends.reshape(2, cities)
        ends += np.median(_measured(costs, np.arange(cities), after[:, 0])) - ends.min(axis=1, keepdims=True)
        first, last = (np.flatnonzero(row <= np.sort(row)[:_WIDEST][-1]) for row in ends)
        both_ways(np.full(len(first), cities), first)
        both_ways(last, np.full(len(last), cities + 1))
    row, other = np.divmod(distinct(np.concatenate(rows) * size + np.concatenate(others)), size)
    tail, head = np.where(row % 2, other, row // 2), np.where(row % 2, row // 2, other)
    price = _measured(costs, tail, head)
    by_price, offsets = price.argsort(kind="stable"), group_offsets(row, 2 * size)
    kept = by_price[stable_order(row[by_price])][spans(offsets[:-1], np.minimum(lengths(offsets), _WIDEST))]
    start = group_offsets(row[kept], 2 * size)
    return Candidates(
        start=start,
        other=other[kept],
        cost=price[kept],
        spread=np.median(price[kept] - price[kept[start[row[kept]]]]),
        tail=tail[by_price],
        head=head[by_price],
    )


def _measured(costs: Costs, tails: Array, heads: Array) -> Array:
    pairs = Pairs(tail=tails, head=heads, cost=len(tails))
    measure(costs, pairs)
    return pairs.cost


def _near(costs: Costs) -> tuple[Array, Array]:
    """Rows of others to go to, and to come from. Some lie in each direction, to lead out of clusters."""
    base, cities = costs.base, costs.cities
    if len(base.table):
        table = base.table.reshape(cities, cities)
        after = _near_in(table)
        return after, _near_in(np.ascontiguousarray(table.T)) if costs.directed else after
    if len(base.op):
        after = nearest(base, min(_PLAIN, cities - 1))
    else:
        tree = kd_tree(base.points)
        after = np.hstack([closest(tree, _NEAREST), *(closest(tree, 1, quadrant) for quadrant in range(4))])
    return after, after


def _near_in(table: Array) -> Array:
    size = len(table)
    around = Surroundings(table=table.ravel(), size=size, open=size, found=size * _AROUND)
    surround(around)
    return np.hstack([cheapest(table, _NEAREST + 1), around.found.reshape(size, _AROUND)])
