"""Operands that are written out alike, as in `3 * x[7] + 5 * x[9] + ...`, are evaluated as one loop."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from types import UnionType
from typing import NamedTuple

import numpy as np

from lsm.compiler.circuit import Overflow, Terms
from lsm.compiler.columns import Array
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.values import Numbers, Value
from lsm.dsl import syntax
from lsm.dsl.errors import ModelError
from lsm.dsl.syntax import Expression

_FEWEST = 8
_LONGEST_CHAIN = 16  # within an operand


class Part(NamedTuple):
    """Some operands by their positions, and a column with all the rows of each in turn."""

    positions: Sequence[int]
    value: Value


def evaluate_alike(
    frame: Frame, operands: Sequence[Expression], kinds: type[Value] | UnionType
) -> list[Part]:
    """What may be undefined, or is not of the `kinds`, is left to report errors at its own place."""
    if len(operands) < _FEWEST:
        return []
    alike: defaultdict[Hashable, list[tuple[int, list[float]]]] = defaultdict(list)
    for position, operand in enumerate(operands):
        numbers: list[float] = []
        alike[_shape(operand, numbers)].append((position, numbers))
    parts = []
    for positions, rows in (
        zip(*members, strict=True) for members in alike.values() if len(members) >= _FEWEST
    ):
        value = _as_loop(frame, operands[positions[0]], rows)
        if value is not None and isinstance(value, kinds):
            parts.append(Part(positions, value))
    return parts


def left_over(parts: Sequence[Part], count: int) -> list[int]:
    done = {position for part in parts for position in part.positions}
    return [position for position in range(count) if position not in done]


def interleaving(frame: Frame, parts: Sequence[Part]) -> Array:
    """The order that sorts the parts' columns, once joined, by row of the frame and then by position."""
    positions = np.array([position for part in parts for position in part.positions])
    order: Array = positions.argsort() * frame.size + np.arange(frame.size)[:, None]
    return order.ravel()


def _as_loop(frame: Frame, sample: Expression, rows: Sequence[list[float]]) -> Value | None:
    world, place = frame.world, frame.world.place
    columns = {
        f"#{number}": Numbers(Terms.data(np.array(column).repeat(frame.size)))
        for number, column in enumerate(zip(*rows, strict=True))
    }
    inner = frame.child(np.tile(np.arange(frame.size), len(rows)))
    inner.define(dict(columns))
    try:
        value = inner.evaluate(_template(sample, iter(columns)))
    except (ModelError, Overflow):
        world.place = place
        return None
    return None if inner.faults else value


def _shape(node: Expression, numbers: list[float]) -> Hashable:
    """What the node is but for its numbers, which are added to the list. An unusual node is like no other."""
    if isinstance(node, syntax.Literal):
        if isinstance(node.value, bool | str):
            return (node.value,)
        numbers.append(node.value)
        return isinstance(node.value, float)
    if isinstance(node, syntax.Name):
        return node.name
    if isinstance(node, syntax.Index):
        return ("[", _shape(node.base, numbers), *[_shape(index, numbers) for index in node.indices])
    if isinstance(node, syntax.Unary):
        return node.operator, _shape(node.operand, numbers)
    # The exponents of a column decide together whether its powers are floats.
    if isinstance(node, syntax.Chain) and len(node.operands) <= _LONGEST_CHAIN and "**" not in node.operators:
        return (node.operators, *[_shape(operand, numbers) for operand in node.operands])
    return node


def _template(node: Expression, names: Iterator[str]) -> Expression:
    """The node with the names in place of its numbers, in the order of `_shape`."""
    if isinstance(node, syntax.Literal) and not isinstance(node.value, bool | str):
        return syntax.Name(node.place, next(names))
    if isinstance(node, syntax.Index):
        base = _template(node.base, names)
        return replace(node, base=base, indices=tuple(_template(index, names) for index in node.indices))
    if isinstance(node, syntax.Unary):
        return replace(node, operand=_template(node.operand, names))
    if isinstance(node, syntax.Chain):
        return replace(node, operands=tuple(_template(operand, names) for operand in node.operands))
    return node
