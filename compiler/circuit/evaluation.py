"""Evaluating a circuit from scratch with NumPy. It shares no state and no code with the search's kernels."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from lsm.compiler.circuit.operations import (
    AGGREGATE,
    SCALAR,
    Op,
    Overflow,
    checked,
    count_components,
    finite,
    scalar,
)
from lsm.compiler.circuit.terms import Terms
from lsm.compiler.columns import Array, groups, lengths
from lsm.compiler.foreign.routine import LEADING

if TYPE_CHECKING:
    from lsm.compiler.circuit.store import Batch, Circuit


def read(words: Array, real: Array) -> Array:
    """Words as floats: those marked `real` hold a float's bits, the others an integer."""
    words = words.astype(np.int64, copy=False)
    return np.where(real, words.view(np.float64), words)


def compute(circuit: Circuit, op: Op, items: Array, offsets: Array, real: bool, check: bool = False) -> Array:
    """Apply an operation to rows of known arguments. With `check`, refuse results that overflow."""
    result = np.zeros(len(offsets) - 1, np.float64 if real else np.int64)
    if not len(result):
        return result
    if op in SCALAR:
        result = scalar(op, *items.reshape(len(result), -1).T, check=check)
    elif op is Op.SUM and check:
        result = checked(lambda column: AGGREGATE[op](column, offsets), items)
    elif op in AGGREGATE:
        result = AGGREGATE[op](items, offsets)
    elif op is Op.LOOKUP:
        for number, rows in groups(items[1::2]):
            result[rows] = circuit.tables[number].take(items[::2][rows], mode="clip")
    elif op is Op.COMPONENTS:
        for row in range(len(result)):
            size, ends = circuit.graphs[items[offsets[row]]]
            edges, nodes = np.split(items[offsets[row] + 1 : offsets[row + 1]] != 0, [len(ends)])
            ends = ends[edges & nodes[ends].all(axis=1) if len(nodes) else edges]
            result[row] = count_components(size, ends) - np.count_nonzero(~nodes)
    elif op is Op.CALL:
        made = (items[offsets[:-1] + 1] != 0).nonzero()[0]
        starts, counts = offsets[made], lengths(offsets)[made] - LEADING
        for number, rows in groups(items[starts].astype(np.int64)) if len(made) else ():
            result[made[rows]] = circuit.routines[number].rows(items, starts[rows] + LEADING, counts[rows])
    if check and real and not np.isfinite(result).all():
        raise Overflow
    return finite(result)


class Values:
    """The values of the wanted nodes under one assignment."""

    def __init__(self, circuit: Circuit, assignment: Array, wanted: Array) -> None:
        self._circuit = circuit
        self._words = np.zeros(len(circuit), np.int64)
        self._words[circuit.variable_nodes] = assignment
        for batch in circuit.batches(wanted):
            if batch.op is not Op.VECTOR:
                self._words[batch.nodes] = self._compute(batch).view(np.int64)

    def of(self, terms: Terms) -> Array:
        return self._circuit.affine(terms, self._words)

    def _compute(self, batch: Batch) -> Array:
        circuit = self._circuit
        if batch.op is not Op.ELEMENT:
            return compute(circuit, batch.op, self.of(batch.arguments), batch.offsets, batch.real)
        vectors = batch.arguments.node[1::2]
        index = np.clip(self.of(batch.arguments[::2]), 0, circuit.arity[vectors] - 1)
        return self.of(circuit.edges(circuit.first[vectors] + index, batch.real))
