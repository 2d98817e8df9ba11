"""Forms that stand for others, which is all that later passes see of them."""

from collections.abc import Sequence
from typing import NamedTuple

from lsm.dsl import hints, syntax
from lsm.dsl.errors import ModelError, Place
from lsm.dsl.syntax import Clause, Constraint, Expression, Loop

Clauses = tuple[Clause, ...]

_OPTIONS = {"sorted": ("key", "reverse"), "enumerate": ("start",)}


class Option(NamedTuple):
    """A named argument. With a `parameter`, its value is the body of a lambda."""

    place: Place
    name: str
    value: Expression
    parameter: str | None = None


def call(place: Place, name: str, given: Sequence[Expression | Option]) -> Expression:
    """A call with its named arguments in their positions."""
    arguments = [part for part in given if not isinstance(part, Option)]
    options: dict[str, Option] = {}
    for option in (part for part in given if isinstance(part, Option)):
        if option.name not in _OPTIONS.get(name, ()):
            hint = hints.for_option(name, option.name, _OPTIONS.get(name, ()))
            raise ModelError(f"{name} has no argument called '{option.name}'; {hint}", option.place)
        if len(arguments) != 1 or options.setdefault(option.name, option) is not option:
            raise ModelError(f"{name} takes one list, and then each named argument once", option.place)
        if option.parameter and option.name != "key":
            raise ModelError("only a key can be a lambda", option.place)
    if name == "penalty":
        if len(arguments) != 1 or not isinstance(label := arguments[0], syntax.Name):
            raise ModelError("penalty takes the name of a soft constraint, as in penalty(wish)", place)
        return syntax.Name(place, total_name(label.name))
    if name == "sorted" and options:
        arguments.append(_keys(arguments[0], options.pop("key")) if "key" in options else arguments[0])
    return syntax.Call(place, name, (*arguments, *(option.value for option in options.values())))


def _keys(items: Expression, key: Option) -> Expression:
    place, parameter, body = key.value.place, key.parameter, key.value
    if parameter is None:
        if not isinstance(body, syntax.Name):
            raise ModelError("a key is a function, as in key=lambda job: job.due", place)
        parameter, body = "item", syntax.Call(place, body.name, (syntax.Name(place, "item"),))
    return syntax.Comprehension(place, "list", body, (Loop(parameter, items),))


def total_name(label: str) -> str:
    return f"penalty({label})"


def penalty_due(node: Constraint) -> Expression:
    """What one turn of a soft constraint costs."""
    assert node.penalty
    is_broken = syntax.Unary(node.condition.place, "not", node.condition)
    return syntax.Conditional(node.place, node.penalty, is_broken, syntax.Literal(node.place, 0))


def total_penalty(node: Constraint) -> Expression:
    return _over("sum", penalty_due(node), node.clauses) if node.clauses else penalty_due(node)


def loop_over_runs(clauses: Sequence[Clause]) -> int | None:
    """The position of the last loop, if it is over `runs(...)`."""
    for at in reversed(range(len(clauses))):
        if isinstance(loop := clauses[at], Loop):
            return at if isinstance(loop.source, syntax.Call) and loop.source.name == "runs" else None
    return None


def with_runs_inside(condition: Expression, clauses: Clauses) -> tuple[Expression, Clauses]:
    """The runs of a sequence make one constraint, whose h is then far simpler than that of any one run."""
    if (at := loop_over_runs(clauses)) is None:
        return condition, clauses
    return _over("all", condition, clauses[at:]), clauses[:at]


def _over(function: str, item: Expression, clauses: Clauses) -> Expression:
    return syntax.Call(item.place, function, (syntax.Comprehension(item.place, "generator", item, clauses),))
