"""A circuit that holds each distinct node once."""

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.columns import Array, filled, fingerprint, lengths, offsets_of, reduce_rows, runs, spans

COMMUTATIVE = frozenset({Op.MAX, Op.ANY, Op.MULTIPLY, Op.HYPOT, Op.DISTINCT})


def signatures(op: Op, names: Array, arguments: Terms, offsets: Array) -> Array:
    """A hash of each row of arguments, whose nodes are known by `names`."""
    counts = lengths(offsets)
    place = filled(0, len(names)) if op in COMMUTATIVE else spans(filled(0, len(counts)), counts)
    edges = fingerprint(names, arguments.coef, arguments.const, place * 128 + op * 2 + arguments.real)
    return reduce_rows(np.add, edges, offsets)


class SharedCircuit(Circuit):
    def __init__(self) -> None:
        super().__init__()
        # Sorted runs of (signature, node). Each is under half of the one before, so there are few.
        self._known: list[tuple[Array, Array]] = []

    def _add(self, op: Op, arguments: Terms, offsets: Array, real: bool) -> Array:
        keys = signatures(op, arguments.node, arguments, offsets)
        order = keys.argsort()
        alike = runs(keys[order])
        leaders = np.minimum.reduceat(order, alike[:-1])
        keys = keys[leaders]
        nodes = np.zeros(len(keys), np.int32)
        for known, known_nodes in self._known:
            at = np.minimum(known.searchsorted(keys), len(known) - 1)
            nodes = np.where(known[at] == keys, known_nodes[at], nodes)
        result = np.zeros(len(order), np.int32)
        if (new := nodes == 0).any():
            fresh = np.zeros(len(order), bool)
            fresh[leaders[new]] = True
            counts = lengths(offsets)
            result[fresh] = super()._add(op, arguments[fresh.repeat(counts)], offsets_of(counts[fresh]), real)
            nodes[new] = result[leaders[new]]
            self._remember(keys[new], nodes[new])
        result[order] = nodes.repeat(lengths(alike))
        return result

    def _remember(self, keys: Array, nodes: Array) -> None:
        while self._known and len(self._known[-1][0]) < 2 * len(keys) + 64:
            older, older_nodes = self._known.pop()
            at = older.searchsorted(keys)
            keys, nodes = np.insert(older, at, keys), np.insert(older_nodes, at, nodes)
        self._known.append((keys, nodes))
