"""Builds the syntax tree as the parser reduces, with one method for each rule of the grammar."""

from typing import Any

from lsm.dsl import shorthands, syntax
from lsm.dsl.errors import ModelError, Place, suggest
from lsm.dsl.lexer import Word, literal_value
from lsm.dsl.shorthands import Option
from lsm.dsl.syntax import Clause, Expression, Loop, Pattern, Type

Items = tuple[Expression, ...]
Clauses = tuple[Clause, ...]
Signature = tuple[Place, str, tuple[Loop, ...]]
Labelled = tuple[str | None, Expression]
Column = tuple[Word, Type, Expression | None]

_BRACKET_KINDS = {"(": "generator", "[": "list", "{": "set"}


def _pattern(node: Expression) -> Pattern | None:
    """The pattern that an expression spells, if it spells one."""
    if isinstance(node, syntax.Name):
        return node.name
    if isinstance(node, syntax.Display) and node.kind == "tuple":
        parts = [part for part in map(_pattern, node.items) if part is not None]
        return tuple(parts) if len(parts) == len(node.items) else None
    return None


def _index_set(node: Expression, condition: Expression | None) -> Loop:
    if isinstance(node, syntax.Comparison) and node.operators == ("in",):
        if (pattern := _pattern(node.operands[0])) is None:
            raise ModelError("expected a name, or a tuple of names, before 'in'", node.operands[0].place)
        return Loop(pattern, node.operands[1], condition)
    return Loop(None, node, condition)


def _type(node: Expression | Type) -> Type:
    """Every type but a table is read as a set; the name check knows which words are types."""
    return node if isinstance(node, Type) else Type(node.place, "member", node)


def _chain(kind: type[syntax.Chain], parts: tuple[Any, ...]) -> Expression:
    operators = parts[1::2]
    places = tuple([operator.place for operator in operators])
    return kind(places[0], parts[::2], tuple([operator.text for operator in operators]), places)


class Builder:
    """Rules for statements give lists, as one may declare several names."""

    def start(self, *statements: list[syntax.Statement]) -> list[syntax.Statement]:
        return [statement for group in statements for statement in group]

    def several(self, *items: object) -> tuple[object, ...]:
        return items

    def param(
        self, names: tuple[Signature, ...], kind: Expression | Type, default: Expression | None
    ) -> list[syntax.Param]:
        return [syntax.Param(*signature, _type(kind), default) for signature in names]

    def var(self, names: tuple[Signature, ...], kind: Expression | Type) -> list[syntax.Var]:
        return [syntax.Var(*signature, _type(kind)) for signature in names]

    def let(self, signature: Signature, value: Expression) -> list[syntax.Let]:
        return [syntax.Let(*signature, value)]

    def constraint(self, keyword: Word, body: Labelled, clauses: Clauses | None) -> list[syntax.Constraint]:
        condition, outer = shorthands.with_runs_inside(body[1], clauses or ())
        return [syntax.Constraint(keyword.place, body[0], condition, None, outer)]

    def soft(
        self, keyword: Word, body: Labelled, penalty: Expression | None, clauses: Clauses | None
    ) -> list[syntax.Constraint]:
        place = keyword.place
        return [syntax.Constraint(place, *body, penalty or syntax.Literal(place, 1), clauses or ())]

    def assertion(
        self, keyword: Word, condition: Expression, message: Expression | None, clauses: Clauses | None
    ) -> list[syntax.Assert]:
        return [syntax.Assert(keyword.place, condition, message, clauses or ())]

    def assertion_ending_in_message(
        self, keyword: Word, condition: Expression, clauses: Clauses, message: Expression
    ) -> list[syntax.Assert]:
        return self.assertion(keyword, condition, message, clauses)

    def objective(self, keyword: Word, value: Expression) -> list[syntax.Objective]:
        return [syntax.Objective(keyword.place, keyword.text == "maximize", value)]

    def output(self, name: Word, value: Expression) -> list[syntax.Output]:
        return [syntax.Output(name.place, name.text, value)]

    def signature(self, name: Word, indices: tuple[Loop, ...] | None) -> Signature:
        return name.place, name.text, indices or ()

    def index_set(self, node: Expression, _: Word | None = None, condition: Expression | None = None) -> Loop:
        return _index_set(node, condition)

    def labelled(self, name: Word | None, condition: Expression) -> Labelled:
        return None if name is None else name.text, condition

    def table(self, word: Word, columns: tuple[Column, ...], key: tuple[Word, ...] | None) -> Type:
        if word.text != "table":
            raise ModelError("only a table has columns, as in table(name: str, size: int)", word.place)
        types: dict[str, Type] = {}
        for name, kind, _ in columns:
            if types.setdefault(name.text, kind) is not kind:
                raise ModelError(f"the column '{name.text}' is declared twice", name.place)
        for name in key or ():
            if name.text not in types:
                message = f"the table has no column '{name.text}'{suggest(name.text, types)}"
                raise ModelError(message, name.place)
        defaults = {name.text: default for name, _, default in columns if default}
        return Type(
            word.place, "table", None, types, defaults, tuple(dict.fromkeys(name.text for name in key or ()))
        )

    def column(self, name: Word, kind: Expression | Type, default: Expression | None) -> Column:
        return name, _type(kind), default

    def loop(self, pattern: Expression, source: Expression) -> Loop:
        return Loop(_pattern(pattern), source)

    def filter(self, condition: Expression) -> Expression:
        return condition

    def unpacking(self, *parts: Expression) -> Expression:
        return syntax.Display(parts[0].place, "tuple", parts)

    def conditional(self, then: Expression, word: Word, test: Expression, other: Expression) -> Expression:
        return syntax.Conditional(word.place, then, test, other)

    def implication(self, *parts: Any) -> Expression:
        premises = (syntax.Unary(premise.place, "not", premise) for premise in parts[:-1:2])
        return syntax.Logic(parts[1].place, "or", (*premises, parts[-1]))

    def disjunction(self, *parts: Any) -> Expression:
        return syntax.Logic(parts[1].place, parts[1].text, parts[::2])

    conjunction = disjunction

    def unary(self, operator: Word, operand: Expression) -> Expression:
        return syntax.Unary(operator.place, operator.text, operand)

    def comparison(self, *parts: Any) -> Expression:
        return _chain(syntax.Comparison, parts)

    def comparator(self, first: Word, second: Word | None = None) -> Word:
        return first if second is None else first._replace(text="not in")

    def sum(self, *parts: Any) -> Expression:
        return _chain(syntax.Chain, parts)

    union = intersection = product = raised = sum

    def span(self, low: Expression, dots: Word, high: Expression, step: Expression | None) -> Expression:
        return syntax.Range(dots.place, low, high, step)

    def slice(
        self, start: Expression | None, colon: Word, stop: Expression | None, step: Expression | None = None
    ) -> Expression:
        return syntax.Slice(colon.place, start, stop, step)

    def text(self, start: Word, *parts: Any) -> Expression:
        pieces = (self.literal(part) if isinstance(part, Word) else part for part in parts[:-1])
        return syntax.Text(start.place, tuple(pieces))

    def index(self, base: Expression, indices: Items) -> Expression:
        return syntax.Index(base.place, base, indices)

    def field(self, base: Expression, name: Word) -> Expression:
        return syntax.Field(name.place, base, name.text)

    def name(self, name: Word) -> Expression:
        return syntax.Name(name.place, name.text)

    def literal(self, word: Word) -> Expression:
        return syntax.Literal(word.place, literal_value(word))

    def call(self, name: Word, arguments: tuple[Expression | Option, ...] | None) -> Expression:
        return shorthands.call(name.place, name.text, arguments or ())

    def option(self, name: Word, sign: Word, value: Expression) -> Option:
        return Option(sign.place, name.text, value)

    def option_with_lambda(
        self, name: Word, sign: Word, word: Word, parameter: Word, value: Expression
    ) -> Option:
        if word.text != "lambda":
            raise ModelError("expected 'lambda', as in key=lambda job: job.due", word.place)
        return Option(sign.place, name.text, value, parameter.text)

    def call_on_generator(self, name: Word, item: Expression, clauses: Clauses) -> Expression:
        return self.call(name, (syntax.Comprehension(item.place, "generator", item, clauses),))

    def group(self, _: Word, inner: Expression) -> Expression:
        return inner

    def tuple_display(self, bracket: Word, first: Expression, rest: Items | None) -> Expression:
        return syntax.Display(bracket.place, "tuple", (first, *(rest or ())))

    def display(self, bracket: Word, items: Items | None) -> Expression:
        return syntax.Display(bracket.place, _BRACKET_KINDS[bracket.text], items or ())

    def comprehension(self, bracket: Word, item: Expression, clauses: Clauses) -> Expression:
        return syntax.Comprehension(bracket.place, _BRACKET_KINDS[bracket.text], item, clauses)
