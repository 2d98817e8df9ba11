"""Evaluating pieces of a model in a world where everything is data."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.ground.frames import Faults, Frame
from lsm.compiler.ground.loops import Turns
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.values import Value
from lsm.compiler.ground.vectors import certain
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import ModelError, Place
from lsm.dsl.syntax import Clause, Expression, Program

Scoped = tuple[Expression, tuple[Clause, ...]]  # an expression, and the loops and filters around it


@contextmanager
def attempt(world: World, place: Place) -> Iterator[Frame]:
    """What cannot be worked out is left out, so that an explanation never costs the result it is about."""
    with suppress(ModelError), (fork := world.fork()).statement(place):
        yield Frame(fork)


def evaluate(frame: Frame, node: Expression) -> tuple[Value, Array]:
    """A column, and which of its rows are defined."""
    value, faults = frame.attempt(node)
    return value, are_defined(frame, faults)


def are_defined(frame: Frame, faults: Faults | None) -> Array:
    defined = np.ones(frame.size, bool)
    if faults:
        defined[faults.rows[certain(faults.truth)]] = False
    return defined


def plain(frame: Frame, node: Expression, frozen: bool = False) -> list[Any]:
    """Python values, with None for those that are undefined."""
    value, defined = evaluate(frame, node)
    values = to_python(frame.world, value, frozen=frozen)
    return [value if known else None for value, known in zip(values, defined.tolist(), strict=True)]


def indices(frame: Frame, rows: Array) -> list[dict[str, Any]]:
    """The loop variables at some rows, as a violation's `index` has them."""
    columns = {name: to_python(frame.world, column) for name, column in frame.variables(rows).items()}
    return [{name: column[row] for name, column in columns.items()} for row in range(len(rows))]


def turns(outer: Frame, clauses: Sequence[Clause], node: Expression) -> Iterator[tuple[dict[str, Any], Any]]:
    """The loop variables of each turn, and the expression's value there."""
    for frame in Turns(outer, clauses):
        yield from zip(indices(frame, np.arange(frame.size)), plain(frame, node, frozen=True), strict=True)


def expressions(program: Program) -> Iterator[Scoped]:
    """Every expression that the search heeds, those of the objectives first."""
    stack: list[Scoped] = []
    for node in sorted(program.statements, key=lambda node: not isinstance(node, syntax.Objective))[::-1]:
        if isinstance(node, syntax.Objective):
            stack.append((node.value, ()))
        elif isinstance(node, syntax.Let):
            stack.append((node.value, node.indices))
        elif isinstance(node, syntax.Constraint):
            stack.append((node.condition, node.clauses))
    while stack:
        yield (scoped := stack.pop())
        part, around = scoped
        if isinstance(part, syntax.Comprehension):
            stack.append((part.item, (*around, *part.clauses)))
            for at, clause in enumerate(part.clauses):
                inner = clause.source if isinstance(clause, syntax.Loop) else clause
                stack.append((inner, (*around, *part.clauses[:at])))
        else:
            stack += [(child, around) for child in reversed(syntax.children(part))]


def calls(program: Program, *names: str) -> list[tuple[syntax.Call, tuple[Clause, ...]]]:
    if not any(call.name in names for call in program.calls):
        return []
    scoped = expressions(program)
    return [(node, around) for node, around in scoped if isinstance(node, syntax.Call) and node.name in names]


def rests_on(program: Program, names: frozenset[str]) -> set[str]:
    """Some names, and all that the lets among them are defined by."""
    found = set(names)
    for node in reversed(program.statements):
        if isinstance(node, syntax.Let) and node.name in found:
            found |= syntax.names_used(node.indices, node.value)
    return found
