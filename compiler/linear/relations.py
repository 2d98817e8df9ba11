"""The linear inequalities that tie a node to its arguments.

A node that the cost or a constraint pushes down only needs a *floor*, rows that keep it from lying below its
true value, and one that is pushed up only a *roof*. So what is convex in its place needs no integer.
"""

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.circuit.store import Batch
from lsm.compiler.columns import Array, filled, lengths, owners

_MARGIN = 1e-5  # by which a float is taken to exceed another
_MAXIMA = (Op.HINGE, Op.EXCESS, Op.ABS, Op.MAX)
_THRESHOLDS = (Op.STEP, Op.EXCEEDS)
_QUOTIENTS = (Op.DIVIDE, Op.FLOOR_DIVIDE)
INTEGRAL = (*_THRESHOLDS, Op.ZERO, Op.FLOOR, Op.FLOOR_DIVIDE)  # their rows alone would let them be fractions


def has_rule(circuit: Circuit, batch: Batch) -> Array:
    """Which of the nodes have rows for both a floor and a roof."""
    if batch.op in (Op.SUM, Op.ANY, Op.SELECT, Op.FLOOR, *_MAXIMA, *_THRESHOLDS):
        return filled(True, len(batch.nodes), bool)
    low, high = circuit.bounds(batch.arguments)
    mask: Array = filled(False, len(batch.nodes), bool)
    if batch.op is Op.ZERO and not batch.arguments.real:
        mask = (low == 0) | (high == 0)
    elif batch.op is Op.MULTIPLY:
        mask = _is_truth(circuit, batch.arguments[::2]) | _is_truth(circuit, batch.arguments[1::2])
    elif batch.op in _QUOTIENTS:
        mask = ((low == high) & (low > 0))[1::2]
    return mask


def _is_truth(circuit: Circuit, terms: Terms) -> Array:
    low, high = circuit.bounds(terms)
    mask: Array = (low == 0) & (high == 1) & (np.abs(terms.coef) == 1) & ~circuit.real[terms.node]
    return mask


def _scaled(terms: Terms, factor: Array | float, shift: Array | float = 0) -> Terms:
    return Terms(terms.node, terms.coef * factor, terms.const * factor + shift)


class Relations:
    """Rows `sum of items <= 0`, or `== 0`, each of which may help to define a node."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit, self.count = circuit, 0
        self.items, self.rows = [Terms.constant(0.0, 0)], list[Array]()
        self.defines, self.is_equality = list[Array](), list[Array]()
        self.needs_floor, self.needs_roof = (np.zeros(len(circuit), bool) for _ in range(2))
        self.low, self.high = circuit.bounds(Terms.nodes(np.arange(len(circuit)), True))

    def push_down(self, terms: Terms) -> None:
        known = terms.node < len(self.low)  # the others are choices, which need no rows of their own
        self.needs_floor[terms.node[known & (terms.coef > 0)]] = True
        self.needs_roof[terms.node[known & (terms.coef < 0)]] = True

    def bound(self, terms: Terms) -> None:
        """Require terms to be at most 0, by the bounds of their nodes."""
        self.push_down(terms)
        limit, rising = -terms.const / terms.coef, terms.coef > 0
        np.minimum.at(self.high, terms.node[rising], limit[rising])
        np.maximum.at(self.low, terms.node[~rising], limit[~rising])

    def add(self, defines: Array, items: Terms, rows: Array, is_equality: bool = False) -> None:
        self.items.append(items)
        self.rows.append(self.count + rows)
        self.defines.append(defines)
        self.is_equality.append(filled(is_equality, len(defines), bool))
        self.count += len(defines)
        others = items[items.node != defines[rows]]
        self.push_down(others)
        if is_equality:
            self.push_down(_scaled(others, -1))

    def relate(self, op: Op, nodes: Array) -> None:
        """Add the rows of nodes that have a rule. Those of the nodes that use them must be there already."""
        arguments, offsets = self.circuit.arguments(nodes)
        is_whole, arguments = not arguments.real, arguments.as_real()
        first, own = arguments[offsets[:-1]], Terms.nodes(nodes, True)
        if op is Op.SUM:  # it is mostly written out where it is used
            self.push_down(arguments[self.needs_floor[nodes].repeat(lengths(offsets))])
            self.push_down(_scaled(arguments[self.needs_roof[nodes].repeat(lengths(offsets))], -1))
        elif op in (Op.HINGE, Op.EXCESS):
            self._floor(nodes, first)
            self._choose(nodes.repeat(2), Terms.interleave([first, Terms.constant(0.0, len(nodes))]))
        elif op is Op.ABS:
            self._absolute(nodes, first)
        elif op in (Op.MAX, Op.ANY):
            self._floor(nodes[owners(offsets)], arguments)
            (self._choose if op is Op.MAX else self._add_up)(nodes[owners(offsets)], arguments)
        elif op in _THRESHOLDS:
            self._threshold(nodes, own, first, 1 if is_whole else _MARGIN)
        elif op is Op.ZERO:
            away = np.where(self.circuit.bounds(first)[0] == 0, 1, -1)
            self._threshold(nodes, _scaled(own, -1, 1), _scaled(first, away), 1)
        elif op is Op.MULTIPLY:
            second, leads = arguments[1::2], _is_truth(self.circuit, first)
            truth, amount = Terms.where(leads, first, second), Terms.where(leads, second, first)
            self._select(nodes, truth, amount, Terms.constant(0.0, len(nodes)))
        elif op is Op.SELECT:
            self._select(nodes, first, arguments[1::3], arguments[2::3])
        else:
            divisor = arguments.const[1::2] if op in _QUOTIENTS else 1.0
            remainder = 0.0 if op is Op.DIVIDE else 1 - (1 / divisor if is_whole else _MARGIN)
            self._floor(nodes, _scaled(first, 1 / divisor, -remainder))
            self._roof(nodes, _scaled(first, 1 / divisor))

    def define_sums(self, nodes: Array) -> None:
        arguments, offsets = self.circuit.arguments(nodes)
        self._sum_rows(nodes, arguments.as_real(), owners(offsets), True)

    def _sum_rows(self, nodes: Array, items: Terms, rows: Array, is_equality: bool) -> None:
        items = Terms.concat([Terms.nodes(nodes, True), _scaled(items, -1)])
        self.add(nodes, items, np.concatenate([np.arange(len(nodes)), rows]), is_equality)

    def _where(self, wanted: Array, nodes: Array, *parts: Terms, is_equality: bool = False) -> None:
        if len(rows := wanted.nonzero()[0]):
            items = Terms.concat([part[rows] for part in parts])
            self.add(nodes[rows], items, np.tile(np.arange(len(rows)), len(parts)), is_equality)

    def _floor(self, nodes: Array, *parts: Terms) -> None:
        self._where(self.needs_floor[nodes], nodes, _scaled(Terms.nodes(nodes, True), -1), *parts)

    def _roof(self, nodes: Array, *parts: Terms) -> None:
        negated = (_scaled(part, -1) for part in parts)
        self._where(self.needs_roof[nodes], nodes, Terms.nodes(nodes, True), *negated)

    def _absolute(self, nodes: Array, terms: Terms) -> None:
        is_zero = self.high[nodes] <= 0
        self._where(is_zero, nodes, terms, is_equality=True)
        nodes, terms = nodes[~is_zero].repeat(2), terms[~is_zero]
        both = Terms.interleave([terms, _scaled(terms, -1)])
        self._floor(nodes, both)
        self._choose(nodes, both)

    def _add_up(self, nodes: Array, truths: Terms) -> None:
        """The roof of a disjunction. `nodes` has one entry for each argument."""
        wanted = self.needs_roof[nodes]
        distinct, rows = np.unique(nodes[wanted], return_inverse=True)
        self._sum_rows(distinct, truths[wanted], rows, False)

    def _choose(self, nodes: Array, terms: Terms) -> None:
        """The roof of a maximum: it may exceed all of its arguments but one."""
        if not (wanted := self.needs_roof[nodes]).any():
            return
        nodes, terms = nodes[wanted], terms[wanted]
        pairs = Terms.interleave([Terms.nodes(nodes, True), terms])
        exceeds = self.circuit.make(Op.EXCEEDS, pairs, 2 * np.arange(len(nodes) + 1)).as_real()
        big = self.high[nodes] - self.circuit.bounds(terms)[0]
        parts = Terms.nodes(nodes, True), _scaled(terms, -1), _scaled(exceeds, -big)
        self._where(wanted[wanted], exceeds.node, *parts)
        distinct, rows, counts = np.unique(nodes, return_inverse=True, return_counts=True)
        items = Terms.concat([Terms.data(1.0 - counts), exceeds])
        self.add(distinct, items, np.concatenate([np.arange(len(distinct)), rows]))

    def _threshold(self, nodes: Array, truth: Terms, terms: Terms, least: float) -> None:
        """`truth`, of the node, says whether the terms are positive, and then they are at least `least`."""
        low, high = self.circuit.bounds(terms)
        floor, roof, rising = self.needs_floor[nodes], self.needs_roof[nodes], truth.coef > 0
        self._where(np.where(rising, floor, roof), nodes, terms, _scaled(truth, -high))
        self._where(
            np.where(rising, roof, floor), nodes, _scaled(terms, -1), _scaled(truth, least - low, low)
        )

    def _select(self, nodes: Array, truth: Terms, chosen: Terms, other: Terms) -> None:
        for passed_over, branch, rival in ((_scaled(truth, -1, 1), chosen, other), (truth, other, chosen)):
            (low, high), (rival_low, rival_high) = self.circuit.bounds(branch), self.circuit.bounds(rival)
            # A strict comparison of floats is missed by less than a row can tell.
            is_barred = low > self.high[nodes]
            self._where(is_barred, nodes, _scaled(passed_over, -1, 1))
            kept = ~is_barred
            self._floor(nodes[kept], branch[kept], _scaled(passed_over, rival_low - high)[kept])
            self._roof(nodes[kept], branch[kept], _scaled(passed_over, rival_high - low)[kept])
