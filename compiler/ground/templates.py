"""Operands that are written out alike, as in `3 * x[7] + 5 * x[9] + ...`, are evaluated as one loop."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from types import UnionType
from typing import NamedTuple, TypeGuard

import numpy as np

from lsm.compiler.circuit import Overflow
from lsm.compiler.columns import Array
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.plain import from_python
from lsm.compiler.ground.values import Value
from lsm.dsl import syntax
from lsm.dsl.errors import ModelError, Place
from lsm.dsl.syntax import Expression

_FEWEST = 8
_LONGEST_CHAIN = 16  # within an operand


class Part(NamedTuple):
    """Some operands by their positions, and a column with all the rows of each in turn."""

    positions: Sequence[int]
    value: Value


@dataclass
class _Alike:
    """Operands of one shape. Their literals, and the places of their comparisons, lie end to end."""

    positions: list[int] = field(default_factory=list)
    literals: list[object] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)


def evaluate_alike(
    frame: Frame, operands: Sequence[Expression], kinds: type[Value] | UnionType
) -> list[Part]:
    """What may be undefined, or is not of the `kinds`, is left to report errors at its own place."""
    if len(operands) < _FEWEST:
        return []
    alike: defaultdict[Hashable, _Alike] = defaultdict(_Alike)
    for position, operand in enumerate(operands):
        literals: list[object] = []
        places: list[Place] = []
        group = alike[_shape(operand, literals, places)]
        group.positions.append(position)
        group.literals += literals
        group.places += places
    parts = []
    for group in (group for group in alike.values() if len(group.positions) >= _FEWEST):
        value = _as_loop(frame, operands[group.positions[0]], group)
        if value is not None and isinstance(value, kinds):
            parts.append(Part(group.positions, value))
    return parts


def left_over(parts: Sequence[Part], count: int) -> list[int]:
    done = {position for part in parts for position in part.positions}
    return [position for position in range(count) if position not in done]


def interleaving(frame: Frame, parts: Sequence[Part]) -> Array:
    """The order that sorts the parts' columns, once joined, by row of the frame and then by position."""
    positions = np.array([position for part in parts for position in part.positions])
    order: Array = positions.argsort() * frame.size + np.arange(frame.size)[:, None]
    return order.ravel()


def _as_loop(frame: Frame, sample: Expression, group: _Alike) -> Value | None:
    world, place, count = frame.world, frame.world.place, len(group.positions)
    width, owner = len(group.literals) // count, np.arange(count).repeat(frame.size)
    columns = {f"#{at}": from_python(world, group.literals[at::width]).take(owner) for at in range(width)}
    inner = frame.child(np.tile(np.arange(frame.size), count))
    inner.define(columns)
    try:
        value = inner.evaluate(_template(sample, iter(columns)))
    except (ModelError, Overflow):
        world.place = place
        return None
    for own, model in zip(group.places, group.places[: len(group.places) // count] * count, strict=True):
        if model in world.numeric:
            world.numeric[own] = world.numeric[model]
    return None if inner.faults else value


def _varies(node: Expression, is_index: bool) -> TypeGuard[syntax.Literal]:
    """Whether this may differ among alike operands. Other strings stay, to have their spelling checked."""
    return isinstance(node, syntax.Literal) and (type(node.value) in (int, float) or is_index)


def _shape(node: Expression, literals: list[object], places: list[Place], is_index: bool = False) -> Hashable:
    """What the node is but for what it adds to the lists. An unusual node is like no other."""
    if isinstance(node, syntax.Name):
        return node.name
    if _varies(node, is_index):
        literals.append(node.value)
        return "#", type(node.value).__name__
    if isinstance(node, syntax.Literal):
        return (node.value,)
    if isinstance(node, syntax.Index):
        base = _shape(node.base, literals, places)
        return "[", base, *[_shape(index, literals, places, True) for index in node.indices]
    if (label := _label(node)) is None:
        return node
    if isinstance(node, syntax.Comparison):
        places += node.places
    return label, *[_shape(child, literals, places) for child in syntax.children(node)]


def _label(node: Expression) -> Hashable:
    if isinstance(node, syntax.Unary):
        return node.operator
    if not isinstance(node, syntax.Chain | syntax.Logic) or len(node.operands) > _LONGEST_CHAIN:
        return None
    if isinstance(node, syntax.Logic):
        return node.operator
    # The exponents of a column decide together whether its powers are floats.
    return None if "**" in node.operators else node.operators


def _template(node: Expression, names: Iterator[str], is_index: bool = False) -> Expression:
    """The node with the names in place of its literals, in the order of `_shape`."""
    if _varies(node, is_index):
        return syntax.Name(node.place, next(names))
    if isinstance(node, syntax.Index):
        base = _template(node.base, names)
        return replace(node, base=base, indices=tuple(_template(part, names, True) for part in node.indices))
    if isinstance(node, syntax.Unary):
        return replace(node, operand=_template(node.operand, names))
    if isinstance(node, syntax.Chain | syntax.Logic) and _label(node):
        return replace(node, operands=tuple(_template(operand, names) for operand in node.operands))
    return node
