"""A condition's proximity as a formula in the model's own terms, for people to read."""

from collections import ChainMap
from dataclasses import dataclass, replace

from lsm.compiler.ground.registry import BUILT_INS, MEASURES
from lsm.dsl import syntax
from lsm.dsl.errors import Place
from lsm.dsl.syntax import OPPOSITES, Expression

# What formulas use besides the language's own functions.
MEANINGS = ChainMap(
    MEASURES,
    {
        "h": "the proximity of a condition",
        "components": "the number of components that the chosen edges leave, among the chosen nodes",
        "loose": "the number of ends of chosen edges at nodes that are not chosen",
    },
)


@dataclass(frozen=True)
class Formulas:
    """What grounding has learnt that the text of a condition does not tell."""

    numeric: dict[Place, bool]  # the comparisons of numbers, by their operators: whether they are of floats
    plain: frozenset[str]  # the variables and parameters, whose Booleans have no proximity but 0 or 1

    def proximity(self, node: Expression, holds: bool = True) -> Expression:
        """h of the condition, or of its negation. It leaves out the tolerance of floats."""
        match node:
            case syntax.Unary(operator="not", operand=operand):
                return self.proximity(operand, not holds)
            case syntax.Logic(operator=operator, operands=operands):
                return _combined([self.proximity(o, holds) for o in operands], (operator == "and") == holds)
            case syntax.Comparison(operands=sides, operators=operators, places=places):
                links = zip(places, sides, operators, sides[1:], strict=False)
                return _combined([self._comparison(*link, holds) for link in links], holds)
            case syntax.Conditional(then=then, otherwise=otherwise):
                return replace(
                    node, then=self.proximity(then, holds), otherwise=self.proximity(otherwise, holds)
                )
            case syntax.Call(name="any" | "all", arguments=(syntax.Comprehension(kind="generator") as loop,)):
                name = "sum" if (node.name == "all") == holds else "min"
                return _call(name, replace(loop, item=self.proximity(loop.item, holds)))
            case syntax.Call() if holds and (formula := _of_global(node)):
                return formula
        if self._is_plain(node):
            return syntax.Unary(node.place, "not", node) if holds else node
        return _call("h", node if holds else syntax.Unary(node.place, "not", node))

    def _is_plain(self, node: Expression) -> bool:
        match node:
            case syntax.Index(base=base) | syntax.Field(base=base):
                return self._is_plain(base)
            case syntax.Name(name=name):
                return name in self.plain
            case syntax.Call():
                return _of_global(node) is not None
        return isinstance(node, syntax.Literal)

    def _comparison(
        self, place: Place, a: Expression, operator: str, b: Expression, holds: bool
    ) -> Expression:
        operator = operator if holds else OPPOSITES[operator]
        if place not in self.numeric or operator == "!=":
            return syntax.Comparison(place, (a, b), (OPPOSITES[operator],), (place,))
        gap = _chain(b, "-", a) if ">" in operator else _chain(a, "-", b)
        if operator == "==":
            return _call("abs", gap)
        is_strict = "=" not in operator and not self.numeric[place]
        return _hinge(_chain(gap, "+", syntax.Literal(place, 1)) if is_strict else gap)


def _of_global(call: syntax.Call) -> Expression | None:
    if call.name in BUILT_INS and (measure := BUILT_INS[call.name].measure):
        return replace(call, name=measure)
    if call.name not in ("Tree", "Connected"):
        return None
    (graph, edges, *among), one = call.arguments, syntax.Literal(call.place, 1)
    splits = _chain(replace(call, name="components"), "-", one)
    if call.name == "Connected":
        return _hinge(splits)
    nodes = _call("len", syntax.Field(call.place, graph, "nodes"))
    if among:
        surplus = _chain(_call("sum", edges), "-", _hinge(_chain(_call("sum", *among), "-", one)))
        parts = [_chain(nodes, "*", _hinge(splits)), _call("abs", surplus), replace(call, name="loose")]
        return _combined(parts, every=True)
    surplus = _chain(_chain(_call("sum", edges), "-", nodes), "+", one)
    return _chain(_chain(nodes, "*", splits), "+", _call("abs", surplus))


def _combined(parts: list[Expression], every: bool) -> Expression:
    if len(parts) == 1:
        return parts[0]
    if not every:
        return _call("min", *(item for part in parts for item in _alternatives(part)))
    place, joints = parts[0].place, len(parts) - 1
    return syntax.Chain(place, tuple(parts), ("+",) * joints, (place,) * joints)


def _alternatives(part: Expression) -> tuple[Expression, ...]:
    if isinstance(part, syntax.Call) and part.name == "min" and len(part.arguments) > 1:
        return part.arguments
    return (part,)


def _hinge(gap: Expression) -> Expression:
    return _call("max", syntax.Literal(gap.place, 0), gap)


def _call(name: str, *arguments: Expression) -> Expression:
    return syntax.Call(arguments[0].place, name, arguments)


def _chain(left: Expression, operator: str, right: Expression) -> Expression:
    return syntax.Chain(left.place, (left, right), (operator,), (left.place,))
