"""The cost of an arc: a function of two members of a group, as a table or, if too large, a formula."""

import numpy as np

from lsm.compiler.circuit import Op
from lsm.compiler.columns import Array, join, offsets_of
from lsm.compiler.native import Indices, Reals, Struct, kernel
from lsm.compiler.proximity.general.arithmetic import held, on_floats
from lsm.compiler.structure.support import Support

LARGEST_TABLE = 2500  # members


class Distances(Struct):
    size: int
    table: Reals
    # Otherwise a program. Step i fills register 3 + i; registers 0, 1 and 2 hold zero and the two members.
    op: Indices
    start: Indices
    argument: Indices
    coef: Reals
    const: Reals
    origin: Indices  # by step, for LOOKUP: its stretch of `data`
    data: Reals
    register: Reals


def can_be_computed(support: Support, node: int) -> bool:
    circuit = support.circuit
    return bool(
        circuit.sizes[support.first[node]] <= LARGEST_TABLE
        or Op.DISTINCT not in circuit.op[_steps(support, node)]
    )


def distances(support: Support, node: int) -> Distances:
    circuit = support.circuit
    size = int(circuit.sizes[support.first[node]])
    if size <= LARGEST_TABLE:
        members = np.arange(size, dtype=np.int16)
        table = support.tabulate(np.array([node]), members.repeat(size), np.tile(members, size))[0]
        return Distances(size=size, table=table)
    steps = _steps(support, node)
    arguments, start = circuit.arguments(steps)
    register = np.zeros(len(circuit), np.int32)
    register[circuit.variable_nodes[[support.first[node], support.second[node]]]] = 1, 2
    register[steps] = 3 + np.arange(len(steps))
    data = [
        circuit.tables[int(arguments.const[at + 1])] if op == Op.LOOKUP else np.empty(0)
        for op, at in zip(circuit.op[steps], start, strict=False)
    ]
    return Distances(
        size=size,
        table=0,
        op=circuit.op[steps],
        start=start,
        argument=register[arguments.node],
        coef=arguments.coef,
        const=arguments.const,
        origin=offsets_of(np.array([len(table) for table in data])),
        data=join(data, np.float64),
        register=3 + len(steps),
    )


def _steps(support: Support, node: int) -> Array:
    circuit = support.circuit
    return (circuit.reachable(np.array([node])) & (circuit.arity > 0)).nonzero()[0]


@kernel
def operand(distances: Distances, at: int) -> float:
    return float(distances.coef[at] * distances.register[distances.argument[at]] + distances.const[at])


@kernel
def distance(distances: Distances, tail: int, head: int) -> float:
    if len(distances.table):
        return float(distances.table[tail * distances.size + head])
    distances.register[1], distances.register[2] = tail, head
    result = 0.0
    for step in range(len(distances.op)):
        op, first, last = distances.op[step], distances.start[step], distances.start[step + 1] - 1
        result = operand(distances, first)
        if op == Op.LOOKUP:
            at = distances.origin[step] + max(int(result), 0)
            result = distances.data[min(at, distances.origin[step + 1] - 1)]
        elif op == Op.SELECT:
            result = operand(distances, first + 1 if result else last)
        elif op < Op.SELECT:
            result = held(on_floats(op, result, operand(distances, last)))
        else:
            for at in range(first + 1, last + 1):
                result = (
                    result + operand(distances, at) if op == Op.SUM else max(result, operand(distances, at))
                )
        distances.register[3 + step] = result
    return result
