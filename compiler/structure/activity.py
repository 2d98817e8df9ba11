"""How much of a model a typical move stirs up, sampled on the circuit as it was written."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.columns import Array, reduce_rows


class Activity:
    """Counts a term as touched when its value differs from one assignment of a walk to the next."""

    def __init__(self, circuit: Circuit, walk: Iterable[Array]) -> None:
        self._circuit, nodes = circuit, Terms.nodes(np.arange(len(circuit)))
        changes, moves = np.zeros(len(circuit), np.int32), 0
        for before, after in pairwise(circuit.evaluate(assignment).of(nodes) for assignment in walk):
            changes += before != after
            moves += 1
        self._changes = changes / max(moves, 1)
        self._touched = np.zeros(len(circuit))
        for batch in circuit.batches(np.ones(len(circuit), bool)):
            # Blocks look up the tests `x == v` by value, and so meet only those that change.
            touched = reduce_rows(np.add, self._changes.take(batch.arguments.node), batch.offsets)
            self._touched[batch.nodes] = self._changes[batch.nodes] if batch.op is Op.ZERO else touched

    def under(self, terms: Terms) -> float:
        """How many of these terms, and of those that they are made of, a move touches on average."""
        return float(
            self._touched[self._circuit.reachable(terms.node)].sum() + self._changes[terms.node].sum()
        )
