"""The objectives as sums: of the terms that the model writes, and of each soft constraint's penalties."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lsm.compiler.explain.evaluation import attempt, evaluate, indices, plain
from lsm.compiler.ground.coercion import as_numbers
from lsm.compiler.ground.loops import Turns
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.printing import unparse
from lsm.dsl.syntax import Clause, Expression, Program

_MOST_TERMS, _MOST_PARTS, _DEEPEST = 50, 10, 20

Term = tuple[int, Expression]  # with its sign


def breakdown(program: Program, world: World) -> list[dict[str, Any]]:
    """As in a result's JSON. The values of an objective's entries add up to it."""
    objectives = [node for node in program.statements if isinstance(node, syntax.Objective)]
    lets = {n.name: n.value for n in program.statements if isinstance(n, syntax.Let) and not n.indices}
    entries = []
    for rank, objective in enumerate(objectives):
        terms = list(_terms(objective.value, 1, lets))
        for sign, term in terms[:_MOST_TERMS]:
            written = lets.get(term.name, term) if isinstance(term, syntax.Name) else term
            entry = _entry(world, rank, "-" * (sign < 0) + _bracketed(term), term, sign)
            entries.append(entry | {"parts": _parts(world, written, sign)})
        if rest := terms[_MOST_TERMS:]:
            entries.append(_entry(world, rank, f"{len(rest):,} more terms", _added(rest), 1))
    sign = -1 if objectives and objectives[0].maximize else 1
    for node in program.statements:
        if isinstance(node, syntax.Constraint) and node.penalty and not node.is_ranked:
            due = syntax.Conditional(node.place, syntax.Literal(node.place, 0), node.condition, node.penalty)
            total = _sum(due, node.clauses)
            broken = _value(world, _sum(syntax.Unary(node.place, "not", node.condition), node.clauses), 1)
            entry = _entry(world, 0, node.name or unparse(node.condition), total, sign)
            entries.append(entry | {"soft": True, "broken": broken, "parts": _parts(world, total, sign)})
    return sorted(entries, key=lambda entry: entry["objective"])


def _entry(world: World, rank: int, text: str, node: Expression, sign: int) -> dict[str, Any]:
    value = _value(world, node, sign)
    line = node.place.line
    return {"objective": rank, "term": text, "line": line, "value": value, "soft": False, "parts": []}


def _value(world: World, node: Expression, sign: int) -> float | None:
    with attempt(world, node.place) as frame:
        value: float | None = plain(frame, node)[0]
        return None if value is None else sign * value + 0
    return None


def _is_sum(node: Expression) -> bool:
    return type(node) is syntax.Chain and node.operators[0] in ("+", "-")


def _bracketed(node: Expression) -> str:
    return f"({unparse(node)})" if _is_sum(node) else unparse(node)


def _terms(node: Expression, sign: int, lets: dict[str, Expression], depth: int = 0) -> Iterator[Term]:
    """Names that the model gives to terms are kept. Only an objective that is just a name is opened."""
    if isinstance(node, syntax.Name) and not depth and _is_sum(lets.get(node.name, node)):
        yield from _terms(lets[node.name], sign, lets, 1)
    elif isinstance(node, syntax.Unary) and node.operator == "-":
        yield from _terms(node.operand, -sign, lets, depth)
    elif isinstance(node, syntax.Chain) and _is_sum(node) and depth < _DEEPEST:
        for operator, operand in zip(("+", *node.operators), node.operands, strict=True):
            yield from _terms(operand, sign if operator == "+" else -sign, lets, depth + 1)
    else:
        yield sign, node


def _added(terms: list[Term]) -> Expression:
    place = terms[0][1].place
    operands = (syntax.Literal(place, 0), *(term for _, term in terms))
    return syntax.Chain(place, operands, tuple("+-"[sign < 0] for sign, _ in terms), (place,) * len(terms))


def _sum(item: Expression, clauses: tuple[Clause, ...]) -> Expression:
    if not clauses:
        return item
    return syntax.Call(item.place, "sum", (syntax.Comprehension(item.place, "generator", item, clauses),))


def _by_first_loop(node: Expression) -> tuple[syntax.Loop, Expression] | None:
    """For a sum over loops, perhaps times a factor: the outermost loop, and what each of its turns adds."""
    match node:
        case syntax.Call(name="sum", arguments=(syntax.Comprehension(kind="generator" | "list") as items,)):
            first = items.clauses[0]
            return (first, _sum(items.item, items.clauses[1:])) if isinstance(first, syntax.Loop) else None
        case syntax.Chain(operands=operands, operators=operators) if set(operators) <= {"*", "/"}:
            for at, operand in enumerate(operands):
                split = _by_first_loop(operand) if ("*", *operators)[at] == "*" else None
                if split and node.free_names.isdisjoint(syntax.pattern_names(split[0].pattern)):
                    return split[0], replace(node, operands=(*operands[:at], split[1], *operands[at + 1 :]))
    return None


def _parts(world: World, node: Expression, sign: int) -> list[dict[str, Any]]:
    """The turns of a sum's outermost loop that add the most."""
    parts = []
    if split := _by_first_loop(node):
        with attempt(world, node.place) as outer:
            for frame in Turns(outer, split[:1]):
                column, defined = evaluate(frame, split[1])
                values = as_numbers(frame, column).const * defined
                rows = np.argsort(-np.abs(values), kind="stable")[
                    : min(_MOST_PARTS, np.count_nonzero(values))
                ]
                pairs = zip(indices(frame, rows), values[rows].tolist(), strict=True)
                parts += [{"index": index, "value": sign * value} for index, value in pairs]
    return heapq.nlargest(_MOST_PARTS, parts, key=lambda part: abs(part["value"]))
