"""A function of an arc's two ends as a tree in normal form: equal trees compute the same, bit for bit."""

from typing import NamedTuple

import numpy as np

from lsm.compiler.circuit import Op
from lsm.compiler.columns import Array
from lsm.compiler.structure.support import Support

_MOST_SHAPES = 128


class Formula(NamedTuple):
    """`coef * op(arguments) + const`. Data is `Op.NOTHING`."""

    op: int
    arguments: tuple["Formula", ...] = ()
    end: int = 0  # for a variable: 0 is the tail, 1 the head
    coef: float = 1
    const: float = 0
    on_floats: bool = False

    def times(self, factor: float) -> "Formula":
        return self._replace(coef=self.coef * factor, const=self.const * factor)

    @property
    def is_negative(self) -> bool:
        return self.coef < 0 if self.op else self.const < 0


def formula(support: Support, node: int, backwards: bool = False) -> Formula:
    """The tail is the node's first variable or, `backwards`, its second."""
    circuit, tail = support.circuit, (support.second if backwards else support.first)[node]

    def tree(node: int) -> Formula:
        op = int(circuit.op[node])
        if op <= Op.VARIABLE:
            return Formula(op, end=int(op == Op.VARIABLE and circuit.first[node] != tail))
        terms, _ = circuit.arguments(np.array([node]))
        arguments = [
            tree(child).times(coef if child else 0)._replace(const=const)
            for child, coef, const in zip(terms.node, terms.coef.tolist(), terms.const.tolist(), strict=True)
        ]
        return _normal(op, arguments, terms.real)

    return tree(node)


def shapes(support: Support, nodes: Array) -> Array:
    """`Support.shape`, made equal where two differ only in order or signs, unless there are many."""
    found, leaders, which = np.unique(support.shape[nodes], return_index=True, return_inverse=True)
    if 1 < len(found) <= _MOST_SHAPES:
        known: dict[Formula, int] = {}
        for number, node in enumerate(nodes[leaders]):
            found[number] = known.setdefault(formula(support, node), found[number])
    return found.take(which)


def is_symmetric(support: Support, node: int) -> bool:
    """Whether the formula itself shows that. What its tables hold is not looked at."""
    return formula(support, node) == formula(support, node, backwards=True)


def _normal(op: int, arguments: list[Formula], on_floats: bool) -> Formula:
    """Signs are pulled out or dropped, and arguments sorted, wherever that changes no rounding."""
    sign = 1
    is_even_power = op == Op.POWER and not arguments[1].op and arguments[1].const % 2 == 0
    if op in (Op.ABS, Op.ZERO, Op.HYPOT, Op.MULTIPLY) or is_even_power:
        for place, argument in enumerate(arguments[:1] if is_even_power else arguments):
            if argument.is_negative:
                arguments[place], sign = argument.times(-1), -sign if op == Op.MULTIPLY else 1
    if op in (Op.SUM, Op.MAX, Op.ANY, Op.HYPOT, Op.MULTIPLY):
        loose = 2 if op == Op.SUM and on_floats else len(arguments)
        arguments[:loose] = sorted(arguments[:loose])
    if op == Op.SUM and arguments[0].is_negative:
        arguments, sign = [argument.times(-1) for argument in arguments], -1
    return Formula(op, tuple(arguments), coef=sign, on_floats=on_floats)
