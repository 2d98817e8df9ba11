"""Where the nodes of a circuit stand along a group of variables."""

from collections.abc import Callable

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, join, lengths
from lsm.compiler.structure.outline import Outline

_AGGREGATES = (Op.SUM, Op.MAX, Op.ANY, Op.LOOKUP, Op.VECTOR)


class Survey:
    """A node's *layer* is the last position that it depends on. It is *foreign* if no step can compute it.

    The variables in `ignored` count as data. Positions are reversed if the recurrence runs backwards.
    """

    def __init__(self, outline: Outline, members: Array, ignored: Array) -> None:
        self.circuit = circuit = outline.analysis.circuit
        self.support, count = outline.analysis.support, len(members)
        self.exact = outline.analysis.exact.nonzero()[0]  # nodes whose rounding matters
        self.live = circuit.reachable(join([atoms.terms.node for atoms in outline.levels], np.int32))
        self.batches = list(circuit.batches(self.live))
        first, last = np.full(len(circuit), count), np.full(len(circuit), -1)
        inputs = np.zeros(len(circuit), np.int64)  # how many paths lead to a position, up to `count`
        nodes = circuit.variable_nodes[members]
        first[nodes] = last[nodes] = np.arange(count)
        inputs[nodes] = 1
        self.foreign = (circuit.op == Op.VARIABLE) & (last < 0)
        self.foreign[circuit.variable_nodes[ignored]] = False
        self.foreign |= ~outline.analysis.is_modest(Terms.nodes(np.arange(len(circuit)), True))
        self.foreign |= (circuit.op > Op.SELECT) & ~np.isin(circuit.op, _AGGREGATES)
        for batch in self.batches:
            nodes, below, offsets = batch.nodes, batch.arguments.node, batch.offsets[:-1]
            first[nodes] = np.minimum.reduceat(first[below], offsets)
            last[nodes] = np.maximum.reduceat(last[below], offsets)
            inputs[nodes] = np.minimum(np.add.reduceat(inputs[below], offsets), count)
            self.foreign[nodes] |= np.logical_or.reduceat(self.foreign[below], offsets)
        self.is_pair = self._is_local(self.support.is_binary) & (last - first == 1)
        self.is_unary = self._is_local(self.support.is_unary) & (last == first)
        self.is_long = self.live & ~self.foreign & (2 * inputs >= count)
        backwards = len(distinct(first[self.is_long])) > len(distinct(last[self.is_long]))
        self.members = members[::-1] if backwards else members
        self.layer = count - 1 - first if backwards else last
        self.is_backwards = bool(backwards)

    def _is_local(self, test: Callable[[Array], Array]) -> Array:
        mask = np.zeros(len(self.circuit), bool)
        nodes = (self.live & ~self.foreign).nonzero()[0]
        mask[nodes] = test(nodes)
        return mask

    def spread(self, weights: Array, leaves: Array) -> None:
        """Hand the weight of each linear node down to its terms, so that a running total needs no state."""
        for batch in reversed(self.batches):
            items = batch.arguments
            if batch.op is Op.DIVIDE and (divisor := items[1::2]).is_data and divisor.const.all():
                below, factor = items.node[::2], items.coef[::2] / divisor.const
            elif batch.op is Op.MULTIPLY and (other := items[1::2]).is_data:
                below, factor = items.node[::2], items.coef[::2] * other.const
            elif batch.op is Op.SUM:
                below, factor = items.node, items.coef
            else:
                continue
            if (handed := weights[batch.nodes] * ~leaves[batch.nodes]).any():
                weights[batch.nodes] -= handed
                counts = lengths(batch.offsets) if batch.op is Op.SUM else 1
                np.add.at(weights, below, handed.repeat(counts) * factor)
        weights[self.layer < 0] = 0
