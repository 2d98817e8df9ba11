"""Lagrangian prices for the degree bounds and the other linear rows, and the edges that they make promising.

With the rows priced, the cheapest tree is a minimum spanning tree. Subgradient ascent, on a sparse subset of
the edges, moves the prices until that tree nearly keeps the rows. An edge is then as promising as it would
cost little to force into it, which is Helsgaun's alpha-nearness.
"""

import math
from dataclasses import dataclass

import numpy as np

from lsm.backends.engine import legs
from lsm.backends.engine.search import Search, running
from lsm.backends.engine.worker import Worker
from lsm.backends.trees.forest import NEAR, Forest
from lsm.backends.trees.heap import Heap, lower, new_heap, pop
from lsm.compiler.columns import Array, lengths, offsets_of, spans, sum_rows
from lsm.compiler.native import Bytes, Indices, Reals, Records, Struct, call, entry, kernel
from lsm.compiler.proximity.block import index_by
from lsm.compiler.trees import Trees

_SHARE = 0.25  # of the run, at most
_ITERATIONS, _ROUNDS = 1000, 10
_WORK_AN_EDGE = 25
_CACHED = 20_000  # nodes; with more, an edge takes longer
_FIRST_STEP, _LAST_STEP = 0.2, 0.002  # the least steps, against the typical alpha


@dataclass(frozen=True)
class Prices:
    weight: Array  # by edge, with all prices
    by_node: Array
    gap: float  # what a promising exchange typically costs
    heavy: float  # more than any chain can gain


class Row(Struct):
    """The first rows are the nodes' degrees."""

    low: float
    high: float
    price: float
    step: float
    slope: float
    tally: float


class Ascent(Struct):
    rows: Records[Row]
    least_step: float
    most_step: float
    bound: float
    # Of the edges that it may use.
    ends: Indices
    start: Indices
    incident: Indices
    cost: Reals
    is_fixed: Bytes
    entries: Indices
    row: Indices
    coef: Reals
    weight: Reals
    # The spanning forest: the nodes in the order that Prim's algorithm reached them, and by which edges.
    heap: Heap
    order: Indices
    via: Indices
    is_reached: Bytes


@entry
def span(ascent: Ascent) -> None:
    """Weigh the edges, find the lightest spanning forest, and tally the rows."""
    heap, rows, count = ascent.heap, ascent.rows, 0
    for edge in range(len(ascent.cost)):
        weight = ascent.cost[edge] + rows[ascent.ends[2 * edge]].price + rows[ascent.ends[2 * edge + 1]].price
        for at in range(ascent.entries[edge], ascent.entries[edge + 1]):
            weight += ascent.coef[at] * rows[ascent.row[at]].price
        ascent.weight[edge] = weight
    for node in range(len(ascent.via)):
        heap.key[node], ascent.via[node], ascent.is_reached[node] = math.inf, -1, 0
    for root in range(len(ascent.via)):
        if not ascent.is_reached[root]:
            lower(heap, root, math.inf)
        while heap.size:
            node = pop(heap)
            ascent.order[count], ascent.is_reached[node], count = node, 1, count + 1
            for at in range(ascent.start[node], ascent.start[node + 1]):
                edge, other = ascent.incident[at] >> 1, ascent.ends[ascent.incident[at] ^ 1]
                weight = -math.inf if ascent.is_fixed[edge] else ascent.weight[edge]
                if (weight < heap.key[other]) & (ascent.is_reached[other] == 0):
                    ascent.via[other] = edge
                    lower(heap, other, weight)
    ascent.bound = 0.0
    for index in range(len(rows)):
        row = rows[index]
        row.tally = 0.0
        ascent.bound -= row.price * (row.high if row.price > 0 else row.low) if row.price else 0.0
    for node in range(len(ascent.via)):
        edge = ascent.via[node]
        if edge >= 0:
            ascent.bound += ascent.weight[edge]
            rows[ascent.ends[2 * edge]].tally += 1
            rows[ascent.ends[2 * edge + 1]].tally += 1
            for at in range(ascent.entries[edge], ascent.entries[edge + 1]):
                rows[ascent.row[at]].tally += ascent.coef[at]


@kernel
def reprice(ascent: Ascent, row: Row) -> None:
    """Each row has a step of its own, which grows while its price keeps going one way."""
    over, under = row.tally - row.high, row.tally - row.low
    slope = over if row.price > 0 else under if row.price < 0 else max(over, 0.0) + min(under, 0.0)
    slope = min(max(slope, -1.0), 1.0)
    factor = 1.2 if slope * row.slope > 0.2 else 0.6 if slope * row.slope < 0 else 0.95
    row.step = min(max(row.step * factor, ascent.least_step), ascent.most_step)
    row.slope = 0.7 * slope + 0.3 * row.slope
    price = row.price + row.step * row.slope
    is_open = row.high == math.inf if price > 0 else row.low == -math.inf
    row.price = 0.0 if is_open or price * row.price < 0 else price


@entry
def ascend(ascent: Ascent, search: Search, iterations: int, span: int) -> None:
    for _ in range(iterations):
        if running(search):
            call(span, ascent)
            for index in range(len(ascent.rows)):
                reprice(ascent, ascent.rows[index])


@entry
def pick_nearest(forest: Forest, ascent: Ascent) -> None:
    """Fill `near` with each node's edges of least `ascent.weight`."""
    for node in range(len(forest.tree)):
        first, count = NEAR * node, 0
        for at in range(forest.graphs.start[node], forest.graphs.start[node + 1]):
            end, place = forest.incident[at], count
            while place and ascent.weight[end >> 1] < ascent.weight[forest.near[first + place - 1] >> 1]:
                if place < NEAR:
                    forest.near[first + place] = forest.near[first + place - 1]
                place -= 1
            if place < NEAR:
                forest.near[first + place], count = end, min(count + 1, NEAR)
        for place in range(count, NEAR):
            forest.near[first + place] = -1


class Relaxation:
    def __init__(self, worker: Worker, trees: Trees, forest: Forest) -> None:
        self.worker, self.network, self.cost, self.forest = worker, trees.network, trees.guide.cost, forest
        guide, nodes = trees.guide, trees.network.nodes
        forms = guide.rows
        scale = sum_rows(np.abs(forms.coef), forms.offsets) / lengths(forms.offsets)
        self.entries, self.row, self.coef = index_by(
            forms.source, len(self.cost), nodes + forms.row, forms.coef / scale[forms.row]
        )
        degree = lengths(forest.graphs.start)
        low = np.concatenate([np.where(forest.least > 1, forest.least, -np.inf), guide.low / scale])
        high = np.concatenate([np.where(forest.most < degree, forest.most, np.inf), guide.high / scale])
        self.rows = Records(Row, len(low), low=low, high=high)
        self.has_rows = bool(np.isfinite([low, high]).any())
        self.whole = self._ascent(np.arange(len(self.cost)))
        self.ties = worker.rng.random(len(self.cost))
        self.spread = float(np.ptp(self.cost)) or 1.0

    def prices(self) -> Prices:
        """It also fills in the forest's promising edges, and prices the other rows into its costs."""
        gap, weight = self._survey()
        if self.has_rows and self.cost.any() and self.forest.required.all():
            self._ascend(gap)
            gap, weight = self._survey()
        by_node = self.rows.columns["price"][: self.network.nodes].copy()
        if len(self.row):
            self.forest.cost = weight - by_node[self.network.ends].sum(axis=1)
        return Prices(weight, by_node, gap, 8 * float(np.ptp(weight) + np.abs(self.forest.cost).max()) or 1.0)

    def _ascend(self, gap: float) -> None:
        price, whole = self.rows.columns["price"], self.whole
        best, subset = (whole.bound, price.copy()), np.zeros(len(self.cost), bool)
        left = legs.left(self.worker)
        affordable = _SHARE * left / _WORK_AN_EDGE / min(1 + self.network.nodes / _CACHED, 5)
        rounds = int(min(_ROUNDS, affordable / 2 / (4 * len(self.cost))))
        for done in range(rounds):
            if not self.worker.running or legs.left(self.worker) < (1 - _SHARE) * left:
                break
            subset[self.forest.near[self.forest.near >= 0] >> 1] = subset[whole.via[whole.via >= 0]] = True
            ascent = self._ascent(subset.nonzero()[0])
            ascent.least_step = gap * _FIRST_STEP * (_LAST_STEP / _FIRST_STEP) ** (done / _ROUNDS)
            total = min(_ITERATIONS, affordable / 2 / len(ascent.cost))
            ascend(
                ascent,
                self.worker.search,
                math.ceil(total * (done + 1) / math.comb(rounds + 1, 2)),
                span.load(),
            )
            gap = self._survey()[0]
            best = (whole.bound, price.copy()) if whole.bound > best[0] else best
        price[:] = best[1]

    def _ascent(self, edges: Array) -> Ascent:
        nodes, ends = self.network.nodes, self.network.ends[edges].ravel()
        start, incident = index_by(ends, nodes, np.arange(len(ends)))
        counts = lengths(self.entries)[edges]
        entries = spans(self.entries[edges], counts)
        return Ascent(
            rows=self.rows,
            most_step=float(np.ptp(self.cost)) / 4 or float(np.abs(self.cost).max()),
            ends=ends,
            start=start,
            incident=incident,
            cost=self.cost[edges],
            is_fixed=self.network.variable[edges] < 0,
            entries=offsets_of(counts),
            row=self.row[entries],
            coef=self.coef[entries],
            weight=len(edges),
            heap=new_heap(nodes),
            **dict.fromkeys(("order", "via", "is_reached"), nodes),
        )

    def _survey(self) -> tuple[float, Array]:
        """Pick the promising edges at the present prices. Returns their typical alpha, and all weights."""
        whole = self.whole
        span(whole)
        weight = whole.weight.copy()
        alpha = weight - self._bottlenecks() if self.forest.required.all() else weight - min(weight.min(), 0)
        whole.weight[:] = alpha + 1e-9 * self.spread * self.ties
        pick_nearest(self.forest, whole)
        nearest = self.forest.near.reshape(-1, NEAR)[:, : NEAR // 2].ravel()
        gaps = alpha[nearest[nearest >= 0] >> 1]
        gaps = gaps[(gaps > 1e-9 * self.spread) & np.isfinite(gaps)]
        return float(np.median(gaps)) if len(gaps) else self.spread, weight

    def _bottlenecks(self) -> Array:
        """The heaviest edge on the tree's path between each edge's ends.

        It is the heaviest by which Prim's algorithm reached any node between the two.
        """
        order = self.whole.order
        place, table = np.empty(len(order), np.int32), [self.whole.heap.key[order]]
        place[order] = np.arange(len(order))
        for level in range(len(order).bit_length() - 1):
            table.append(np.maximum(table[-1], np.roll(table[-1], -(1 << level))))
        one, other = place[self.network.ends.T]
        low, high = np.minimum(one, other) + 1, np.maximum(one, other) + 1
        level, highest = np.frexp(high - low)[1] - 1, np.concatenate(table)
        heaviest: Array = np.maximum(
            highest[level * len(order) + low], highest[level * len(order) + high - (1 << level)]
        )
        return heaviest
