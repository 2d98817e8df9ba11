"""A circuit that holds each distinct node once."""

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.columns import Array, filled, fingerprint, lengths, reduce_rows, spans, stretches
from lsm.compiler.simplify.cases import some_rows

COMMUTATIVE = frozenset({Op.MAX, Op.ANY, Op.MULTIPLY, Op.HYPOT, Op.DISTINCT})


def signatures(op: Op, names: Array, arguments: Terms, offsets: Array) -> Array:
    """A hash of each row of arguments, whose nodes are known by `names`."""
    counts = lengths(offsets)
    place = filled(0, len(names)) if op in COMMUTATIVE else spans(filled(0, len(counts)), counts)
    edges = fingerprint(names, arguments.coef, arguments.const, place * 128 + (op * 2 + arguments.real))
    return reduce_rows(np.add, edges, offsets)


class SharedCircuit(Circuit):
    """Finds its nodes by their signatures, in a hash table with open addressing."""

    def __init__(self) -> None:
        super().__init__()
        self.forget()

    def forget(self) -> None:
        """Free the table. Nodes made from now on may repeat earlier ones."""
        self._keys: Array = np.zeros(1024, np.uint64)  # 0 in an empty place
        self._nodes: Array = np.zeros(1024, np.int32)
        self._entries = 0

    def _add(self, op: Op, arguments: Terms, offsets: Array, real: bool) -> Array:
        self.reserve(len(offsets) - 1)
        places = self._places(signatures(op, arguments.node, arguments, offsets) | np.uint64(1 << 63))
        unknown = (self._nodes.take(places) == 0).nonzero()[0]
        if len(unknown):
            # Of rows that are alike, the first claims the place.
            self._nodes[places[unknown[::-1]]] = ~unknown[::-1]
            rows = unknown[self._nodes.take(places[unknown]) == ~unknown]
            self._nodes[places[rows]] = 0  # in case of an overflow
            self._entries += len(rows)
            self._nodes[places[rows]] = super()._add(op, *some_rows(arguments, offsets, rows), real)
        return self._nodes.take(places)

    def _places(self, keys: Array) -> Array:
        """Where each key stands in the table. Those that were not there are entered."""
        mask = len(self._keys) - 1
        places, rows = keys.view(np.int64) & mask, np.arange(len(keys))
        at, stride = places, 0
        while len(rows):
            empty = (self._keys.take(at) == 0).nonzero()[0]
            self._keys[at[empty]] = keys[empty]
            astray = (self._keys.take(at) != keys).nonzero()[0]
            stride += 1
            rows, keys, at = rows[astray], keys[astray], (at[astray] + stride) & mask
            places[rows] = at
        return places

    def reserve(self, count: int) -> None:
        """Make room for so many more nodes."""
        needed = 3 * (self._entries + count) // 2
        if needed > len(self._keys):
            keys, nodes, size = self._keys, self._nodes, 1 << needed.bit_length()
            self._keys, self._nodes = np.zeros(size, np.uint64), np.zeros(size, np.int32)
            for part in stretches(len(keys)):
                used = keys[part].nonzero()[0]
                self._nodes[self._places(keys[part][used])] = nodes[part][used]
