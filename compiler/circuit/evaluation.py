"""Evaluating a circuit from scratch with NumPy. It shares no state and no code with the search's kernels."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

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


_IN_PYTHON: dict[int, Callable[[list[Any]], Any]] = {
    Op.SUM: partial(reduce, operator.add),
    Op.MAX: max,
    Op.ANY: max,
    Op.HINGE: lambda items: max(items[0], 0),
    Op.ABS: lambda items: abs(items[0]),
    Op.STEP: lambda items: items[0] > 0,
    Op.ZERO: lambda items: items[0] == 0,
    Op.EXCEEDS: lambda items: items[0] > items[1],
    Op.EXCESS: lambda items: items[0] if items[0] > items[1] else 0,
    Op.FLOOR: lambda items: items[0] // 1,
    Op.MULTIPLY: lambda items: items[0] * items[1],
    Op.DIVIDE: lambda items: items[1] and items[0] / items[1],
    Op.FLOOR_DIVIDE: lambda items: items[1] and items[0] // items[1],
    Op.MODULO: lambda items: items[1] and items[0] % items[1],
    Op.SELECT: lambda items: items[1] if items[0] else items[2],
}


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
        chain = circuit.thin_chain(wanted)
        for batch in circuit.batches(wanted & ~chain):
            self._settle(batch)
        if chain.any():
            self._walk(chain.nonzero()[0].tolist())

    def of(self, terms: Terms) -> Array:
        return self._circuit.affine(terms, self._words)

    def _settle(self, batch: Batch) -> None:
        if batch.op is not Op.VECTOR:
            self._words[batch.nodes] = self._compute(batch).view(np.int64)

    def _walk(self, nodes: list[int]) -> None:
        """A node at a time, which on a recurrence is dozens of times as quick as a level at a time."""
        circuit = self._circuit
        words: list[Any] = [self._words.data, self._words.view(np.float64).data]
        ops, real, takes_floats = circuit.op.data, circuit.real.data, circuit.real_arguments.data
        first, arity, edges = circuit.first.data, circuit.arity.data, circuit.edge_views()
        for node in nodes:
            if operation := _IN_PYTHON.get(ops[node]):
                child, coef, const = edges[takes_floats[node]]
                span = range(first[node], first[node] + arity[node])
                items = [coef[at] * words[real[child[at]]][child[at]] + const[at] for at in span]
                if math.isfinite(sum(items)) and math.isfinite(value := operation(items)):
                    words[real[node]][node] = value if real[node] else int(value)
                    continue
            self._settle(circuit.batch(np.array([node])))

    def _compute(self, batch: Batch) -> Array:
        circuit = self._circuit
        if batch.op is not Op.ELEMENT:
            return compute(circuit, batch.op, self.of(batch.arguments), batch.offsets, batch.real)
        vectors = batch.arguments.node[1::2]
        index = np.clip(self.of(batch.arguments[::2]), 0, circuit.arity[vectors] - 1)
        return self.of(circuit.edges(circuit.first[vectors] + index, batch.real))
