"""Constraints whose h says nothing of how near they are to holding.

In `next[next[i]] == i` it is the difference of two numbers that only name things.
"""

import numpy as np

from lsm.compiler.circuit import Circuit, Op
from lsm.compiler.columns import Array, reduce_rows

_SIMPLE = (Op.HINGE, Op.ABS, Op.MAX, Op.LOOKUP, Op.VECTOR, Op.ELEMENT, Op.SUM)


def is_nominal(circuit: Circuit, constraints: Array) -> Array:
    """Which nodes only compare, two at a time, variables that pick from vectors and what those pick."""
    below = circuit.reachable(constraints)
    elements = (below & (circuit.op == Op.ELEMENT)).nonzero()[0]
    if not len(elements):
        return np.zeros(len(constraints), bool)
    nominal = circuit.reachable(circuit.argument(elements, 0).node) & (circuit.op == Op.VARIABLE)
    nominal[0] = True
    for batch in circuit.batches(below):
        if batch.op in _SIMPLE:
            is_short = (circuit.arity[batch.nodes] <= 2) | (batch.op is not Op.SUM)
            nominal[batch.nodes] = is_short & reduce_rows(
                np.logical_and, nominal[batch.arguments.node], batch.offsets
            )
    mask: Array = nominal[constraints]
    return mask
