"""The comparisons that fail in a violated constraint, with the values on both sides."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.explain.evaluation import attempt, evaluate, indices, plain
from lsm.compiler.ground.coercion import as_condition
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.loops import Turns
from lsm.compiler.ground.patterns import bind
from lsm.compiler.ground.sequences import as_collection, capacity
from lsm.compiler.ground.values import Arrays, Lists, Ranges
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.printing import unparse
from lsm.dsl.syntax import OPPOSITES, Expression, Program

_MOST_SIDES, _MOST_OPERANDS, _LONGEST_VALUE, _DEEPEST = 4, 50, 100, 12

Violation = dict[str, Any]


def add_sides(program: Program, world: World, violations: Sequence[Violation]) -> None:
    """Give each violation its `sides`, and a soft one its `penalty`. A statement's first ones are enough."""
    waiting: dict[tuple[int, str | None, bool], dict[str, list[Violation]]] = {}
    for violation in reversed(violations):
        violation |= {"sides": []} | ({"penalty": None} if violation["soft"] else {})
        by_index = waiting.setdefault((violation["line"], violation["name"], violation["soft"]), {})
        by_index.setdefault(repr(violation["index"]), []).append(violation)
    lets = {node.name: node for node in program.statements if isinstance(node, syntax.Let)}
    for node in (node for node in program.statements if isinstance(node, syntax.Constraint)):
        if by_index := waiting.get((node.place.line, node.name, node.penalty is not None), {}):
            with attempt(world, node.place) as outer:
                _explain(outer, node, lets, by_index)


def _explain(
    outer: Frame, node: syntax.Constraint, lets: dict[str, syntax.Let], waiting: dict[str, list[Violation]]
) -> None:
    left = sum(map(len, waiting.values()))
    for frame in Turns(outer, node.clauses):
        broken = frame.child(_failing(frame, node.condition, True)[:left])
        rows, finder = np.arange(broken.size), _Finder(lets, broken.size)
        finder.visit(broken, node.condition, True, rows)
        penalties = plain(broken, node.penalty) if node.penalty else None
        for row, index in enumerate(indices(broken, rows)):
            if alike := waiting.get(repr(index)):
                alike.pop().update(
                    {"sides": finder.sides[row]} | ({"penalty": penalties[row]} if penalties else {})
                )
        if not (left := left - broken.size):
            return


def _failing(frame: Frame, condition: Expression, wanted: bool) -> Array:
    value, defined = evaluate(frame, condition)
    truth = as_condition(frame.world, value).truth().const != 0
    return np.flatnonzero(defined & (truth != wanted))


class _Finder:
    """Descends into the parts of a condition that do not have the truth that is wanted of them."""

    def __init__(self, lets: dict[str, syntax.Let], violations: int) -> None:
        self._lets = lets
        self.sides: list[list[dict[str, Any]]] = [[] for _ in range(violations)]

    def visit(self, frame: Frame, node: Expression, wanted: bool, owners: Array, depth: int = 0) -> None:
        """`owners` has the number of the violation that each row of the frame belongs to."""
        if not frame.size or depth > _DEEPEST:
            return
        frame = frame.child(rows := _failing(frame, node, wanted))
        owners, depth = owners[rows], depth + 1
        match node:
            case syntax.Comparison(operands=(syntax.Comparison() as test, other), operators=("==" | "!=",)):
                for truth in (True, False):  # it says whether a comparison should hold
                    rows = np.flatnonzero(np.equal(plain(frame, other), truth))
                    should = truth == (wanted == (node.operators == ("==",)))
                    self.visit(frame.child(rows), test, should, owners[rows], depth)
            case syntax.Comparison(operands=(left, right), operators=(operator,)):
                self._record(frame, left, operator if wanted else OPPOSITES[operator], right, owners)
            case syntax.Comparison():
                for pair, sign, place in zip(
                    pairwise(node.operands), node.operators, node.places, strict=True
                ):
                    self.visit(
                        frame, syntax.Comparison(place, pair, (sign,), (place,)), wanted, owners, depth
                    )
            case syntax.Unary(operator="not"):
                self.visit(frame, node.operand, not wanted, owners, depth)
            case syntax.Logic():
                for operand in node.operands[:_MOST_OPERANDS]:
                    self.visit(frame, operand, wanted, owners, depth)
            case syntax.Conditional():
                for branch, truth in ((node.then, True), (node.otherwise, False)):
                    taken = _failing(frame, node.test, not truth)
                    self.visit(frame.child(taken), branch, wanted, owners[taken], depth)
            case syntax.Call(name="all" | "any", arguments=(syntax.Comprehension() as items,)):
                for turn in Turns(frame, items.clauses):
                    self.visit(turn, items.item, wanted, owners[turn.rows_in(frame)], depth)
            case syntax.Name(name=name) | syntax.Index(base=syntax.Name(name=name)):
                let, keys = self._lets.get(name), node.indices if isinstance(node, syntax.Index) else ()
                if let and name not in frame.names and len(keys) == len(let.indices) and frame.size:
                    inner = Frame(frame.world, frame.size)
                    for loop, key in zip(let.indices, keys, strict=True):
                        inner.define(bind(inner, loop.pattern, frame.evaluate(key)))
                    self.visit(inner, let.value, wanted, owners, depth)

    def _record(
        self, frame: Frame, left: Expression, operator: str, right: Expression, owners: Array
    ) -> None:
        text = unparse(syntax.Comparison(left.place, (left, right), (operator,), (left.place,)))
        for owner, one, other in zip(owners.tolist(), _side(frame, left), _side(frame, right), strict=True):
            if len(self.sides[owner]) < _MOST_SIDES:
                self.sides[owner].append({"left": one, "operator": operator, "right": other, "text": text})


def _side(frame: Frame, node: Expression) -> list[Any]:
    """A large collection is given as it was written."""
    value = evaluate(frame, node)[0]
    is_collection = isinstance(value, Lists | Ranges | Arrays)
    if is_collection and capacity(frame.world, as_collection(frame, value)).max() > _LONGEST_VALUE:
        return [unparse(node)] * frame.size
    return plain(frame, node)
