"""Unrolls a long, thin recurrence without a step of the evaluator for each entry.

Its body is evaluated once for all entries, on *stand-ins* for the entries that it uses. That draft is then
copied with each stand-in replaced by its definition. Only bounds and levels need a walk along the chain.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from graphlib import CycleError, TopologicalSorter

import numpy as np

from lsm.compiler.circuit import Algebra, Circuit, Op, Terms
from lsm.compiler.circuit.operations import SCALAR, finite, scalar
from lsm.compiler.columns import Array, filled, join, offsets_of, reduce_rows

Span = tuple[float, float]
# What a stand-in is assumed to stay within, by whether it is a float. The second is for bodies that overflow.
WIDTHS = {False: (2**40, 2**31), True: (1e15,)}
_MOST_ARGUMENTS = 100  # for each entry; with more, waves of columns are as quick


class Unsuited(Exception):
    """The recurrence has to be made in waves."""


def stand_ins(algebra: Algebra, count: int, width: float) -> Terms:
    """New nodes of which nothing is known but a wide range. The circuit must have a variable."""
    table = algebra.circuit.table(np.array([-width, width]))
    return algebra.lookup(table, algebra.circuit.terms_of(filled(0, count)))


def unroll(algebra: Algebra, stand_in: Terms, draft: Terms, faults: Terms) -> Terms:
    """The entries, given each one's stand-in and its value in terms of the stand-ins.

    `faults` are truths in such terms too, which the entries' bounds must rule out.
    """
    circuit, first = algebra.circuit, int(stand_in.node[0])
    # An entry takes the place of its stand-in, so it may not be another one, nor round otherwise there.
    is_step = (np.abs(draft.coef) != 1) | (draft.const != 0)
    loose = (np.isin(draft.node, stand_in.node) | (is_step & draft.real & draft.symbolic)).nonzero()[0]
    if len(loose):
        draft = draft.replaced(loose, circuit.make(Op.SUM, draft[loose], np.arange(len(loose) + 1)))

    def substituted(terms: Terms) -> Terms:
        rows = ((terms.node >= first) & (terms.node < first + len(draft))).nonzero()[0]
        entries = draft[terms.node[rows] - first]
        entries = entries.as_real() if terms.real else entries
        return terms.replaced(rows, algebra.affine(entries, terms.coef[rows], terms.const[rows]))

    nodes = _resting_on(circuit, stand_in.node, np.concatenate([draft.node, faults.node]))
    if circuit.arity[nodes].sum() > _MOST_ARGUMENTS * len(draft):
        raise Unsuited
    nodes, level, low, high = _walk(circuit, nodes, substituted)
    number = np.arange(len(circuit), dtype=np.int32)
    number[nodes] = len(circuit) + np.arange(len(nodes))

    def renumbered(terms: Terms) -> Terms:
        return Terms(number[terms.node], terms.coef, terms.const)

    circuit.adopt(circuit, nodes, lambda terms: renumbered(substituted(terms)), (level, low, high))
    entries = renumbered(draft)
    reach, width = (np.abs(circuit.bounds(terms)).max() for terms in (entries, stand_in))
    if reach > width or circuit.bounds(renumbered(substituted(faults)))[1].any():
        raise Unsuited
    return entries


def _resting_on(circuit: Circuit, stand_in: Array, roots: Array) -> Array:
    """The nodes between the stand-ins and the roots, those that take integers first."""
    is_draft = (np.arange(len(circuit)) > stand_in[-1]) & (circuit.arity > 0)
    rests = np.zeros(len(circuit), bool)
    rests[stand_in] = True
    for batch in circuit.batches(circuit.reachable(roots, is_draft) & is_draft):
        rests[batch.nodes] = reduce_rows(np.logical_or, rests[batch.arguments.node], batch.offsets)
    nodes: Array = (rests & is_draft).nonzero()[0]
    return nodes.take(circuit.real_arguments[nodes].argsort(kind="stable"))


def _walk(circuit: Circuit, nodes: Array, substituted: Callable[[Terms], Terms]) -> tuple[Array, ...]:
    """The nodes, each after its arguments, with their levels and the words of their bounds."""
    takes_floats, real = circuit.real_arguments[nodes], circuit.real[nodes]
    parts = [substituted(circuit.arguments(nodes[takes_floats == floats])[0]) for floats in (False, True)]
    place = np.full(len(circuit), -1)
    place[nodes] = np.arange(len(nodes))
    inputs = join([terms.node for terms in parts])
    child, depth = place[inputs].tolist(), circuit.level[inputs].tolist()
    coef, const, least, most = (
        [*one.tolist(), *other.tolist()]
        for one, other in zip(*((t.coef, t.const, *circuit.bounds(t)) for t in parts), strict=True)
    )
    low, high = (
        np.where(real, floats.astype(object), np.where(real, 0, integers).astype(object)).tolist()
        for integers, floats in zip(
            *(circuit.bounds(Terms.nodes(nodes, r)) for r in (False, True)), strict=True
        )
    )
    offsets, ops, level = (
        offsets_of(circuit.arity[nodes]).tolist(),
        circuit.op[nodes].tolist(),
        [0] * len(nodes),
    )
    needs = {at: child[offsets[at] : offsets[at + 1]] for at in range(len(nodes))}
    try:
        order = [at for at in TopologicalSorter(needs).static_order() if at >= 0]
    except CycleError:
        raise Unsuited from None
    for at in order:
        edges = range(offsets[at], offsets[at + 1])
        for edge in edges:
            if (source := child[edge]) >= 0:
                ends = coef[edge] * low[source] + const[edge], coef[edge] * high[source] + const[edge]
                least[edge], most[edge], depth[edge] = min(ends), max(ends), level[source]
        level[at] = 1 + max(depth[edges.start : edges.stop])
        below, above = least[edges.start : edges.stop], most[edges.start : edges.stop]
        if rule := _BOUNDS.get(ops[at]):
            low[at], high[at] = (min(max(end, low[at]), high[at]) for end in rule(below, above))
        elif below == above and (ops[at] in SCALAR or ops[at] == Op.LOOKUP):
            low[at] = high[at] = _value(circuit, Op(ops[at]), below)
        # Anything else keeps the wider bounds of the draft.
    return nodes[order], np.array(level)[order], *(_words(ends, real)[order] for ends in (low, high))


def _value(circuit: Circuit, op: Op, arguments: list[float]) -> float:
    columns = np.array(arguments)[:, None]
    if op is Op.LOOKUP:
        result = circuit.tables[int(arguments[1])].take(columns[0], mode="clip")
    else:
        result = finite(scalar(op, *columns))
    value: float = result.item()
    return value


def _words(values: list[float], real: Array) -> Array:
    numbers, words = np.array(values, object), np.empty(len(values), np.int64)
    words[real], words[~real] = numbers[real].astype(np.float64).view(np.int64), numbers[~real]
    return words


def _corners(operation: Callable[[float, float], float], low: list[float], high: list[float]) -> Span:
    values = [operation(a, b) for a in (low[0], high[0]) for b in (low[1], high[1])]
    return min(values), max(values)


def _quotient(operation: Callable[[float, float], float], low: list[float], high: list[float]) -> Span:
    return (-math.inf, math.inf) if low[1] <= 0 <= high[1] else _corners(operation, low, high)


def _remainder(low: list[float], high: list[float]) -> Span:
    return (low[0] % low[1],) * 2 if low == high and low[1] else (-math.inf, math.inf)


def _chosen(low: list[float], high: list[float]) -> Span:
    branches = slice(1 if high[0] else 2, 2 if low[0] else 3)
    return min(low[branches]), max(high[branches])


_BOUNDS: dict[int, Callable[[list[float], list[float]], Span]] = {
    Op.SUM: lambda low, high: (reduce(operator.add, low), reduce(operator.add, high)),
    Op.MAX: lambda low, high: (max(low), max(high)),
    Op.HINGE: lambda low, high: (max(low[0], 0), max(high[0], 0)),
    Op.ABS: lambda low, high: (max(low[0], -high[0], 0), max(-low[0], high[0])),
    Op.FLOOR: lambda low, high: (math.floor(low[0]), math.floor(high[0])),
    Op.STEP: lambda low, high: (int(low[0] > 0), int(high[0] > 0)),
    Op.ZERO: lambda low, high: (int(low[0] == 0 == high[0]), int(low[0] <= 0 <= high[0])),
    Op.SELECT: _chosen,
    Op.MODULO: _remainder,
    Op.MULTIPLY: lambda low, high: _corners(operator.mul, low, high),
    Op.DIVIDE: lambda low, high: _quotient(operator.truediv, low, high),
    Op.FLOOR_DIVIDE: lambda low, high: _quotient(operator.floordiv, low, high),
}
