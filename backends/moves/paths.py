"""Flow is sent along a cheap path, which keeps the balance at every node on the way.

A *node* is a linear equality, and an *arc* an amount that stands in one or two of them with a coefficient of
1 or -1. A path mends a node's balance, or makes up for a change of the arc that the move starts from.
"""

import math
from collections.abc import Iterator

import numpy as np

from lsm.backends.engine.search import Search, change, discard, price
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Mover, Moves, mask_of
from lsm.backends.moves.wide import any_magnitude, room
from lsm.backends.trees.heap import Heap, drain, lower, new_heap, pop
from lsm.compiler.columns import lengths, owners
from lsm.compiler.native import Indices, Integers, Records, Struct, entry, kernel
from lsm.compiler.proximity.block import index_by
from lsm.compiler.proximity.rows import KIND, Rows, cost_at
from lsm.compiler.proximity.state import below, uniform

_MOST_NODES, _MOST_ARCS = 200, 24  # that one search settles, and that it looks at from each
_NOISE = 0.3


class End(Struct):
    """An arc as seen from one node. The *ground* is the other end of arcs that have only one."""

    variable: int
    sign: int
    node: int
    other: int
    other_sign: int


class Paths(Mover):
    rows: Rows
    start: Indices  # by node
    ends: Records[End]
    end_of: Indices  # by variable: one of its ends, or -1
    heap: Heap
    # By node: the end by which it was reached, the amount that it then lacks, and in which turn.
    reached_by: Indices
    lacks: Integers
    reached_at: Integers
    turn: int


@kernel
def shortfall(paths: Paths, node: int) -> int:
    if node == len(paths.rows.tally):
        return 0
    return int(paths.rows.limits[node].low - paths.rows.tally[node].total)


@kernel
def imbalance(paths: Paths, search: Search, node: int, rise: int) -> float:
    """The change in energy that is due to a rise in a node's sum."""
    rows = paths.rows
    if node == len(rows.tally):
        return 0.0
    harm = cost_at(rows, node, rows.tally[node].total + rise) - rows.tally[node].cost
    return float(search.scale[0] * search.weight[rows.first + node] * harm)


@kernel
def relax(paths: Paths, search: Search, at: int) -> None:
    end, heap = paths.ends[at], paths.heap
    step, is_new = end.sign * paths.lacks[end.node], paths.reached_at[end.other] != paths.turn
    search.work += 3
    if (is_new or heap.place[end.other]) and room(search, end.variable, step) >= abs(step):
        change(search, end.variable, search.value[end.variable] + step)
        cost = price(search, math.inf)
        discard(search)
        cost -= imbalance(paths, search, end.node, end.sign * step)
        cost -= imbalance(paths, search, end.other, end.other_sign * step)
        key = heap.key[end.node] + cost * (1 + _NOISE * uniform(search)) + 1e-9
        if key < (math.inf if is_new else heap.key[end.other]):
            paths.reached_by[end.other], paths.reached_at[end.other] = at, paths.turn
            paths.lacks[end.other] = -end.other_sign * step
            lower(heap, end.other, key)


@kernel
def find_path(paths: Paths, search: Search, source: int, sink: int, barred: int) -> int:
    """Dijkstra's search, to the sink or, if that is -1, any node that can give. Returns it, or -1."""
    ground = len(paths.rows.tally)
    lower(paths.heap, source, 0.0)
    for _ in range(_MOST_NODES):
        if not paths.heap.size:
            break
        node = pop(paths.heap)
        if node == sink or (sink < 0 and (node == ground or shortfall(paths, node) * paths.lacks[node] < 0)):
            return node
        first, count = paths.start[node], paths.start[node + 1] - paths.start[node]
        offset = below(search, count)
        for turn in range(count):
            at = first + offset + turn - count * (offset + turn >= count)
            # Of many arcs, those in use are the ones that matter.
            variable = paths.ends[at].variable
            if variable != barred and (turn < _MOST_ARCS or room(search, variable, -1)):
                relax(paths, search, at)
        search.work += 10 + count
    return -1


@entry
def propose(paths: Paths, search: Search, variable: int, hint: int) -> None:
    if paths.end_of[variable] < 0:
        return
    end = paths.ends[paths.end_of[variable]]
    source = end.node if shortfall(paths, end.node) or not shortfall(paths, end.other) else end.other
    sink, step, lacks = -1, 0, shortfall(paths, source)
    if lacks:
        lacks = lacks if below(search, 2) else any_magnitude(search, abs(lacks)) * (1 if lacks > 0 else -1)
    else:
        held = room(search, variable, -1)
        step = -held if below(search, 4) else -any_magnitude(search, held)
        sink, lacks = end.other, -end.sign * step
    if not lacks:
        return
    paths.turn += 1
    paths.lacks[source], paths.reached_at[source] = lacks, paths.turn
    node = find_path(paths, search, source, sink, variable if step else -1)
    drain(paths.heap)
    if node >= 0:
        change(search, variable, search.value[variable] + step)
        while node != source:
            last = paths.ends[paths.reached_by[node]]
            change(search, last.variable, search.value[last.variable] + last.sign * paths.lacks[last.node])
            node = last.node


def offers(worker: Worker) -> Iterator[Moves]:
    problem = worker.problem
    for plan, rows in zip(problem.plans, worker.blocks, strict=False):
        if plan.kind is KIND and plan.level == 0 and isinstance(rows, Rows):
            yield from _of_rows(worker, rows)


def _of_rows(worker: Worker, rows: Rows) -> Iterator[Moves]:
    problem, limits, ground = worker.problem, rows.limits.columns, len(rows.limits)
    is_node = (limits["low"] == limits["high"]) & (limits["inside"] == 0) & (lengths(rows.start) > 1)
    row = owners(rows.start)
    (at,) = is_node[row].nonzero()
    variable, count = rows.variable[at], len(problem.sizes)
    is_odd = mask_of(problem, variable[(rows.value[at] >= 0) | (np.abs(rows.coef[at]) != 1)])
    nodes = np.bincount(variable, minlength=count) * (mask_of(problem, problem.space.free) & ~is_odd)
    if not (nodes == 2).any():
        return
    at = at[(nodes[variable] == 1) | (nodes[variable] == 2)]
    offsets, variable, node, sign = index_by(
        rows.variable[at], count, rows.variable[at], row[at], rows.coef[at]
    )
    mate = offsets[variable] + offsets[variable + 1] - 1 - np.arange(len(at))
    other = np.where(nodes[variable] == 2, node[mate], ground)
    start, *columns = index_by(node, ground + 1, variable, sign, node, other, sign[mate])
    ends, end_of = Records(End, len(at), **dict(zip(End.fields, columns, strict=True))), np.full(count, -1)
    end_of[columns[0]] = np.arange(len(at))
    by_node = dict.fromkeys(("reached_by", "lacks", "reached_at"), ground + 1)
    paths = Paths(rows=rows, start=start, ends=ends, end_of=end_of, heap=new_heap(ground + 1), **by_node)
    yield Moves("path", propose, paths, (end_of >= 0).nonzero()[0])
