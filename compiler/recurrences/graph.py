"""The nodes of a recurrence as a graph of few operations, whose leaves are tables by member."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, filled, fingerprint, groups, lengths, offsets_of, owners, runs, spans
from lsm.compiler.recurrences.survey import Survey
from lsm.compiler.tabular import TooLarge

HARD, COST = range(2)
_MOST_TABULATED = 1 << 25


class Graph:
    """Nodes keep their numbers from the circuit, and new ones follow. `rank` is a topological order.

    A *leaf* is a function of the member at one position, or of it and the member before it.
    """

    def __init__(self, survey: Survey) -> None:
        self.survey, circuit = survey, survey.circuit
        self.size = int(circuit.sizes[survey.members[0]])
        self.op, self.layer, self.rank = circuit.op.copy(), survey.layer.copy(), 2 * circuit.level
        self.weights = np.zeros((2, len(circuit)))
        self.table = np.zeros(len(circuit), np.int64)  # a row of `unary` or, if negative, ~ a row of `pairs`
        self.unary, self.pairs = np.zeros((1, self.size)), np.zeros((0, self.size**2))
        self.row, self.items = np.empty(0, np.int64), Terms.constant(0.0, 0)
        # The first two positions make pairs of all sorts, and those are better computed than stored.
        pairs = survey.is_pair.nonzero()[0]
        _, shape, counts = np.unique(survey.support.shape[pairs], return_inverse=True, return_counts=True)
        self.is_leaf = survey.is_unary.copy()
        self.is_leaf[pairs] = 4 * counts[shape] >= max(len(survey.members), 8)

    def add(self, op: Op, items: Terms, offsets: Array, rank: Array | None = None) -> Terms:
        """A node for each row of items, last in rank unless that is given."""
        count = len(offsets) - 1
        layer = np.maximum.reduceat(self.layer[items.node], offsets[:-1])
        nodes = self._append(op, layer, filled(int(self.rank.max()) + 1, count) if rank is None else rank, 0)
        self._connect(nodes.node[owners(offsets)], items)
        return nodes

    def apply(self, op: Op, *operands: Terms, rank: Array | None = None) -> Terms:
        return self.add(op, Terms.interleave(operands), np.arange(len(operands[0]) + 1) * len(operands), rank)

    def leaves(self, table: Array) -> Terms:
        """A new leaf at each position."""
        self.unary = np.vstack([self.unary, table])
        layer = np.arange(len(self.survey.members))
        return self._append(Op.VARIABLE, layer, 0 * layer, len(self.unary) - 1)

    def complete(self) -> None:
        """Fetch from the circuit what the weighted and the new nodes rest on."""
        circuit = self.survey.circuit
        roots = np.concatenate([np.flatnonzero(self.weights.any(axis=0)), self.items.node])
        inner = (circuit.arity > 0) & ~self.is_leaf
        needed = circuit.reachable(roots[roots < len(circuit)], inner)
        self._tabulate((needed & self.is_leaf).nonzero()[0])
        nodes = (needed & inner).nonzero()[0]
        items, offsets = circuit.arguments(nodes)
        self._connect(nodes[owners(offsets)], items)
        self._reduce_operations()

    def total_by_layer(self) -> None:
        """Join the costs of one layer and weight, so that a makespan is again one node."""
        nodes = self.weights[COST].nonzero()[0]
        nodes = nodes[np.lexsort((self.weights[COST, nodes], self.layer[nodes]))]
        alike = runs(self.layer[nodes], self.weights[COST, nodes])
        counts = lengths(alike)
        nodes, counts = nodes[spans(alike[:-1][counts > 1], counts[counts > 1])], counts[counts > 1]
        if len(nodes):
            offsets = offsets_of(counts)
            totals = self.add(Op.SUM, Terms.nodes(nodes), offsets).node
            self.weights[COST, totals] = self.weights[COST, nodes[offsets[:-1]]]
            self.weights[COST, nodes] = 0

    def _append(self, op: Op, layer: Array, rank: Array, table: int) -> Terms:
        nodes = len(self.op) + np.arange(len(layer))
        self.op = np.append(self.op, filled(op, len(nodes), np.uint8))
        self.table = np.append(self.table, filled(table, len(nodes)))
        self.layer, self.rank = np.append(self.layer, layer), np.append(self.rank, rank)
        self.weights = np.pad(self.weights, ((0, 0), (0, len(nodes))))
        return Terms.nodes(nodes, True)

    def _connect(self, rows: Array, items: Terms) -> None:
        items = items.as_real()
        varies = (self.layer[items.node] >= 0) | (self.op[items.node] != Op.VARIABLE)  # a bound counts as 0
        items = Terms(items.node * varies, items.coef * varies, items.const)
        self.row, self.items = np.concatenate([self.row, rows]), Terms.concat([self.items, items])

    def _tabulate(self, leaves: Array) -> None:
        survey, support, values = self.survey, self.survey.support, np.arange(self.size)
        lesser = survey.circuit.variable_nodes[support.first[leaves]]
        # 0: one member. Else two, of which the node's first variable holds 1: the earlier, 2: the later.
        kind = survey.is_pair[leaves] * (1 + (self.layer[lesser] == self.layer[leaves]))
        for number, rows in groups(kind):
            nodes = leaves[rows]
            names = fingerprint(support.shape[nodes])
            _, leaders, shape = np.unique(names, return_index=True, return_inverse=True)
            if (
                self.unary.size + self.pairs.size + len(leaders) * self.size ** (1 + (number > 0))
                > _MOST_TABULATED
            ):
                raise TooLarge
            if number:
                ends = values.repeat(self.size), np.tile(values, self.size)
                self.table[nodes] = ~(len(self.pairs) + shape)
                tables = support.tabulate(nodes[leaders], *(ends if number == 1 else ends[::-1]))
                self.pairs = np.vstack([self.pairs, tables])
            else:
                self.table[nodes] = len(self.unary) + shape
                self.unary = np.vstack([self.unary, support.tabulate(nodes[leaders], values, values)])

    def _take(self, op: Op, arity: int) -> tuple[Array, list[Terms]]:
        """Cut all nodes of an operation off from their arguments, and return both."""
        taken = self.op[self.row] == op
        nodes, items = self.row[taken][::arity], self.items[taken]
        self.row, self.items = self.row[~taken], self.items[~taken]
        return nodes, [items[place::arity] for place in range(arity)]

    def _redefine(self, nodes: Array, op: Op, *operands: Terms) -> None:
        self.op[nodes] = op
        self._connect(nodes.repeat(len(operands)), Terms.interleave(operands))

    def _reduce_operations(self) -> None:
        """Spell what can be by maxima, sums and products, whose slopes are known."""
        self.op[self.op == Op.ANY] = Op.MAX
        nodes, (a,) = self._take(Op.HINGE, 1)
        self._redefine(nodes, Op.MAX, a, Terms.constant(0.0, len(a)))
        nodes, (a,) = self._take(Op.ABS, 1)
        self._redefine(nodes, Op.MAX, a, Terms(a.node, -a.coef, -a.const))
        nodes, (a, tolerance) = self._take(Op.EXCESS, 2)
        least = self.survey.circuit.bounds(tolerance)[0]
        self._redefine(nodes, Op.MAX, Terms(a.node, a.coef, a.const - least), Terms.constant(0.0, len(a)))
        for op in (Op.DIVIDE, Op.MULTIPLY):  # deep in a recurrence, those by data have not been simplified
            nodes, (a, b) = self._take(op, 2)
            by_data = ~b.symbolic & (b.const != 0) & ~np.isin(nodes, self.survey.exact)
            scaled, factor = a[by_data], b.const[by_data] ** (-1 if op is Op.DIVIDE else 1)
            self._redefine(
                nodes[by_data], Op.SUM, Terms(scaled.node, scaled.coef * factor, scaled.const * factor)
            )
            self._redefine(nodes[~by_data], op, a[~by_data], b[~by_data])
        nodes, (a, b) = self._take(Op.POWER, 2)
        square = ~b.symbolic & (b.const == 2)
        self._redefine(nodes[square], Op.MULTIPLY, a[square], a[square])
        self._redefine(nodes[~square], Op.POWER, a[~square], b[~square])
        nodes, (truth, a, b) = self._take(Op.SELECT, 3)
        if len(nodes):
            cases = ((truth, a), (Terms(truth.node, -truth.coef, 1 - truth.const), b))
            self._redefine(
                nodes, Op.SUM, *(self.apply(Op.MULTIPLY, *c, rank=self.rank[nodes] - 1) for c in cases)
            )
