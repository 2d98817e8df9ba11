"""The cost of an arc: a function of two members of a group, as a table or, if too large, a formula."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, chunks, filled, join, offsets_of
from lsm.compiler.native import Indices, Reals, Struct, kernel
from lsm.compiler.proximity.formulas import Formula, formula
from lsm.compiler.proximity.general.arithmetic import held, on_floats
from lsm.compiler.proximity.points import Points, as_points, unrounded
from lsm.compiler.structure.support import Support

LARGEST_TABLE = 2500  # members


class Distances(Struct):
    size: int
    table: Reals
    points: Points  # a short cut for the commonest formulas
    # Without a table, a program. Step i fills register 3 + i; 0, 1 and 2 hold zero and the two members.
    op: Indices
    start: Indices
    argument: Indices
    coef: Reals
    const: Reals
    origin: Indices  # by step, for LOOKUP: its stretch of `data`
    data: Reals
    register: Reals


def can_be_computed(support: Support, node: int) -> bool:
    nodes = np.array([node])
    return is_tabulated(support, nodes) or Op.DISTINCT not in support.circuit.op[_steps(support, nodes)]


def is_tabulated(support: Support, nodes: Array) -> bool:
    """Whether there are few members, or the model's own data is as large as a table would be."""
    circuit = support.circuit
    size = int(circuit.sizes[support.first[nodes[0]]])
    return size <= LARGEST_TABLE or any(
        2 * len(data) >= size**2 for data in _data(support, _steps(support, nodes))
    )


def distances(support: Support, node: int) -> Distances:
    return summed(support, Terms.nodes(np.array([node]), True))


def summed(support: Support, terms: Terms) -> Distances:
    """The sum of terms, each a function of its own first variable as the tail and its second as the head."""
    size = int(support.circuit.sizes[support.first[terms.node[0]]])
    if is_tabulated(support, terms.node):
        return Distances(size=size, table=_table(support, terms, size).ravel(), points=Points(coordinates=0))
    return _program(support, terms, size)


def points_of(support: Support, terms: Terms) -> Points:
    """The sum of the terms, less their constants, if it is a distance between points."""
    parts = [formula(support, node).times(coef) for node, coef in zip(terms.node, terms.coef, strict=True)]
    size = int(support.circuit.sizes[support.first[terms.node[0]]])
    return as_points(Formula(Op.SUM, tuple(parts)), support.circuit.tables, size)


def _table(support: Support, terms: Terms, size: int) -> Array:
    table, members = np.zeros((size, size)), np.arange(size)
    for rows in chunks(filled(size, size)):
        tails, heads = members[rows].repeat(size), np.tile(members, len(members[rows]))
        for node, coef, const in zip(terms.node, terms.coef, terms.const, strict=True):
            table[rows] += support.tabulate(np.array([node]), tails, heads).reshape(-1, size) * coef + const
    return table


def _program(support: Support, terms: Terms, size: int) -> Distances:
    """The nodes' steps, and a last one that adds the terms up. The terms must be of the same variables."""
    circuit, steps = support.circuit, _steps(support, terms.node)
    arguments, start = circuit.arguments(steps)
    arguments, data = Terms.concat([arguments.as_real(), terms]), _data(support, steps)
    register = np.zeros(len(circuit), np.int32)
    register[circuit.variable_nodes[[support.first[terms.node[0]], support.second[terms.node[0]]]]] = 1, 2
    register[steps] = 3 + np.arange(len(steps))
    return Distances(
        size=size,
        table=0,
        points=Points(coordinates=0) if terms.const.any() else points_of(support, terms),
        op=np.append(circuit.op[steps], Op.SUM),
        start=np.append(start, len(arguments)),
        argument=register[arguments.node],
        coef=arguments.coef,
        const=arguments.const,
        origin=offsets_of(np.array([len(table) for table in data])),
        data=join(data, np.float64),
        register=4 + len(steps),
    )


def _steps(support: Support, nodes: Array) -> Array:
    circuit = support.circuit
    return (circuit.reachable(nodes) & (circuit.arity > 0)).nonzero()[0]


def _data(support: Support, steps: Array) -> list[Array]:
    """What each step looks up."""
    circuit = support.circuit
    arguments, start = circuit.arguments(steps)
    return [
        circuit.tables[int(arguments.const[at + 1])] if op == Op.LOOKUP else np.empty(0)
        for op, at in zip(circuit.op[steps], start, strict=False)
    ]


@kernel
def operand(distances: Distances, at: int) -> float:
    return float(distances.coef[at] * distances.register[distances.argument[at]] + distances.const[at])


@kernel
def distance(distances: Distances, tail: int, head: int) -> float:
    if len(distances.table):
        return float(distances.table[tail * distances.size + head])
    if len(distances.points.coordinates):
        value = unrounded(distances.points, tail, head)
        if not distances.points.factor:
            return value
        # So near to a whole number, the last bit matters, and that depends on the spelling.
        if abs(value - np.floor(value) - 0.5) < 0.5 - 1e-13 * (abs(value) + abs(distances.points.shift)):
            return float(distances.points.factor * np.floor(value))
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
