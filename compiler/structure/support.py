"""Which nodes depend on just one or two variables, and their tables of values.

Such a node has a *shape*: what it computes, whichever variables it computes it of. Nodes of one shape share
a table, so sixty thousand edges of a colouring cost one.
"""

import numpy as np

from lsm.compiler.circuit import DEEP, Circuit, Op
from lsm.compiler.circuit.evaluation import compute
from lsm.compiler.circuit.operations import RESOURCES, finite
from lsm.compiler.circuit.store import Batch
from lsm.compiler.columns import CHUNK, Array, fingerprint, groups, lengths, offsets_of, reduce_rows
from lsm.compiler.simplify.sharing import signatures

_MOST_NODES = 2000  # in the tree below a node that is tabulated
_UNTABULATED = (Op.VECTOR, Op.ELEMENT, Op.COMPONENTS, *RESOURCES)
_NONE = np.iinfo(np.int32).max


class Support:
    """`first <= second` are the variables of a node that has one or two; both are -1 for other nodes.

    Calls count only `with_calls`: those that grounding has left are too slow to tabulate, or would raise.
    """

    def __init__(self, circuit: Circuit, live: Array, with_calls: bool = False) -> None:
        self.circuit = circuit
        self.first, self.second = (np.full(len(circuit), -1, np.int32) for _ in range(2))
        self.shape = np.zeros(len(circuit), np.uint64)
        self.weight = np.zeros(len(circuit), np.int16)  # how many nodes an evaluation visits
        variables = circuit.variable_nodes
        self.first[variables] = self.second[variables] = np.arange(len(variables))
        self.shape[variables] = fingerprint(circuit.sizes)
        for batch in circuit.batches(live & (circuit.level <= DEEP)):
            if batch.op not in _UNTABULATED and (with_calls or batch.op is not Op.CALL):
                self._inspect(batch)

    def is_unary(self, nodes: Array) -> Array:
        mask: Array = (self.first[nodes] == self.second[nodes]) & (self.first[nodes] >= 0)
        return mask

    def is_binary(self, nodes: Array) -> Array:
        mask: Array = self.first[nodes] != self.second[nodes]
        return mask

    def tabulate(self, nodes: Array, first: Array, second: Array) -> Array:
        """Each node's values (a row) where its variables take the values `first[i]` and `second[i]`."""
        real = bool(self.circuit.real[nodes].any())
        table = np.empty((len(nodes), len(first)), np.float64 if real else np.int64)
        step = max(1, CHUNK // min(len(first), CHUNK))
        for row in range(0, len(nodes), step):
            some = nodes[row : row + step]
            for start in range(0, len(first), CHUNK):
                cells = slice(start, start + CHUNK)
                points = np.stack([first[cells], second[cells]])
                table[row : row + step, cells] = self._values(some, self.first[some], points, real)
        return table

    def unary_tables(self, nodes: Array, size: int) -> tuple[Array, Array]:
        """For nodes of one variable each, all of this size: a table for each shape, and each node's."""
        _, leaders, shape = np.unique(self.shape[nodes], return_index=True, return_inverse=True)
        return self.tabulate(nodes[leaders], np.arange(size), np.arange(size)), shape

    def _inspect(self, batch: Batch) -> None:
        children, offsets = batch.arguments.node, batch.offsets
        counts, data = lengths(offsets), children == 0
        firsts, seconds = self.first.take(children), self.second.take(children)
        first = reduce_rows(np.minimum, np.where(data, _NONE, firsts), offsets)
        second = reduce_rows(np.maximum, seconds, offsets)
        low, high = first.repeat(counts), second.repeat(counts)
        fits = data | (((firsts == low) | (firsts == high)) & ((seconds == low) | (seconds == high)))
        narrow = (first >= 0) & reduce_rows(np.logical_and, fits, offsets)
        if not narrow.any():
            return
        weight = reduce_rows(np.add, self.weight[children].astype(np.int64), offsets) + counts
        narrow &= weight <= _MOST_NODES
        role = (firsts == low) + 2 * (seconds == high)
        shape = signatures(batch.op, fingerprint(self.shape[children], role), batch.arguments, offsets)
        nodes = batch.nodes[narrow]
        self.first[nodes], self.second[nodes] = first[narrow], second[narrow]
        self.shape[nodes], self.weight[nodes] = shape[narrow], weight[narrow]

    def _values(self, nodes: Array, leading: Array, points: Array, real: bool) -> Array:
        """`leading` is, for each node, the variable that takes the first row of `points`."""
        circuit, cells = self.circuit, points.shape[1]
        values = np.zeros((len(nodes), cells), np.float64 if real else np.int64)
        for kind, rows in groups(circuit.kinds(nodes)):
            op = Op(kind // 4)
            if op is Op.VARIABLE:
                values[rows] = points[(circuit.first[nodes[rows]] != leading[rows]).astype(np.intp)]
            elif op is not Op.NOTHING:
                arguments, offsets = circuit.arguments(nodes[rows])
                counts = lengths(offsets)
                below = self._values(arguments.node, leading[rows].repeat(counts), points, arguments.real)
                with np.errstate(all="ignore"):
                    items = finite(below.T * arguments.coef + arguments.const).ravel()
                flat = compute(circuit, op, items, offsets_of(np.tile(counts, cells)), bool(kind & 2))
                values[rows] = flat.reshape(cells, -1).T
        return values
