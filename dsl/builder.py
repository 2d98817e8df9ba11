"""Builds the syntax tree as the parser reduces, with one method for each rule of the grammar."""

from typing import Any

from lark import Token, Transformer, v_args

from lsm.dsl import shorthands, syntax
from lsm.dsl.errors import ModelError, Place, suggest
from lsm.dsl.lexer import Word, literal_value
from lsm.dsl.shorthands import Option
from lsm.dsl.syntax import Clause, Expression, Loop, Pattern, Type

Items = tuple[Expression, ...]
Clauses = tuple[Clause, ...]
Signature = tuple[Place, str, tuple[Loop, ...]]
Labelled = tuple[str | None, Expression]
Column = tuple[Token, Type, Expression | None]

_BRACKET_KINDS = {"(": "generator", "[": "list", "{": "set"}


def _place(token: Token) -> Place:
    word: Word = token.value
    return word.place


def _text(token: Token) -> str:
    word: Word = token.value
    return word.text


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
    places = tuple(map(_place, operators))
    return kind(places[0], parts[::2], tuple(map(_text, operators)), places)


@v_args(inline=True)
class Builder(Transformer[Token, list[syntax.Statement]]):
    """Each token's value is its `Word`. Rules for statements give lists, as one may declare several names."""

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

    def constraint(self, keyword: Token, body: Labelled, clauses: Clauses | None) -> list[syntax.Constraint]:
        condition, outer = shorthands.with_runs_inside(body[1], clauses or ())
        return [syntax.Constraint(_place(keyword), body[0], condition, None, outer)]

    def soft(
        self, keyword: Token, body: Labelled, penalty: Expression | None, clauses: Clauses | None
    ) -> list[syntax.Constraint]:
        place = _place(keyword)
        return [syntax.Constraint(place, *body, penalty or syntax.Literal(place, 1), clauses or ())]

    def assertion(
        self, keyword: Token, condition: Expression, message: Expression | None, clauses: Clauses | None
    ) -> list[syntax.Assert]:
        return [syntax.Assert(_place(keyword), condition, message, clauses or ())]

    def assertion_ending_in_message(
        self, keyword: Token, condition: Expression, clauses: Clauses, message: Expression
    ) -> list[syntax.Assert]:
        return self.assertion(keyword, condition, message, clauses)

    def objective(self, keyword: Token, value: Expression) -> list[syntax.Objective]:
        return [syntax.Objective(_place(keyword), _text(keyword) == "maximize", value)]

    def output(self, name: Token, value: Expression) -> list[syntax.Output]:
        return [syntax.Output(_place(name), _text(name), value)]

    def signature(self, name: Token, indices: tuple[Loop, ...] | None) -> Signature:
        return _place(name), _text(name), indices or ()

    def index_set(
        self, node: Expression, _: Token | None = None, condition: Expression | None = None
    ) -> Loop:
        return _index_set(node, condition)

    def labelled(self, name: Token | None, condition: Expression) -> Labelled:
        return None if name is None else _text(name), condition

    def table(self, word: Token, columns: tuple[Column, ...], key: tuple[Token, ...] | None) -> Type:
        if _text(word) != "table":
            raise ModelError("only a table has columns, as in table(name: str, size: int)", _place(word))
        types: dict[str, Type] = {}
        for name, kind, _ in columns:
            if types.setdefault(_text(name), kind) is not kind:
                raise ModelError(f"the column '{_text(name)}' is declared twice", _place(name))
        for name in key or ():
            if _text(name) not in types:
                message = f"the table has no column '{_text(name)}'{suggest(_text(name), types)}"
                raise ModelError(message, _place(name))
        defaults = {_text(name): default for name, _, default in columns if default}
        return Type(_place(word), "table", None, types, defaults, tuple(dict.fromkeys(map(_text, key or ()))))

    def column(self, name: Token, kind: Expression | Type, default: Expression | None) -> Column:
        return name, _type(kind), default

    def loop(self, pattern: Expression, source: Expression) -> Loop:
        return Loop(_pattern(pattern), source)

    def filter(self, condition: Expression) -> Expression:
        return condition

    def unpacking(self, *parts: Expression) -> Expression:
        return syntax.Display(parts[0].place, "tuple", parts)

    def conditional(self, then: Expression, word: Token, test: Expression, other: Expression) -> Expression:
        return syntax.Conditional(_place(word), then, test, other)

    def implication(self, *parts: Any) -> Expression:
        premises = (syntax.Unary(premise.place, "not", premise) for premise in parts[:-1:2])
        return syntax.Logic(_place(parts[1]), "or", (*premises, parts[-1]))

    def disjunction(self, *parts: Any) -> Expression:
        return syntax.Logic(_place(parts[1]), _text(parts[1]), parts[::2])

    conjunction = disjunction

    def unary(self, operator: Token, operand: Expression) -> Expression:
        return syntax.Unary(_place(operator), _text(operator), operand)

    def comparison(self, *parts: Any) -> Expression:
        return _chain(syntax.Comparison, parts)

    def comparator(self, first: Token, second: Token | None = None) -> Token:
        return first if second is None else Token(first.type, first.value._replace(text="not in"))

    def sum(self, *parts: Any) -> Expression:
        return _chain(syntax.Chain, parts)

    union = intersection = product = raised = sum

    def span(self, low: Expression, dots: Token, high: Expression, step: Expression | None) -> Expression:
        return syntax.Range(_place(dots), low, high, step)

    def slice(
        self, start: Expression | None, colon: Token, stop: Expression | None, step: Expression | None = None
    ) -> Expression:
        return syntax.Slice(_place(colon), start, stop, step)

    def text(self, start: Token, *parts: Any) -> Expression:
        pieces = (self.literal(part) if isinstance(part, Token) else part for part in parts[:-1])
        return syntax.Text(_place(start), tuple(pieces))

    def index(self, base: Expression, indices: Items) -> Expression:
        return syntax.Index(base.place, base, indices)

    def field(self, base: Expression, name: Token) -> Expression:
        return syntax.Field(_place(name), base, _text(name))

    def name(self, name: Token) -> Expression:
        return syntax.Name(_place(name), _text(name))

    def literal(self, token: Token) -> Expression:
        return syntax.Literal(_place(token), literal_value(token.value))

    def call(self, name: Token, arguments: tuple[Expression | Option, ...] | None) -> Expression:
        return shorthands.call(_place(name), _text(name), arguments or ())

    def option(self, name: Token, sign: Token, value: Expression) -> Option:
        return Option(_place(sign), _text(name), value)

    def option_with_lambda(
        self, name: Token, sign: Token, word: Token, parameter: Token, value: Expression
    ) -> Option:
        if _text(word) != "lambda":
            raise ModelError("expected 'lambda', as in key=lambda job: job.due", _place(word))
        return Option(_place(sign), _text(name), value, _text(parameter))

    def call_on_generator(self, name: Token, item: Expression, clauses: Clauses) -> Expression:
        return self.call(name, (syntax.Comprehension(item.place, "generator", item, clauses),))

    def group(self, _: Token, inner: Expression) -> Expression:
        return inner

    def tuple_display(self, bracket: Token, first: Expression, rest: Items | None) -> Expression:
        return syntax.Display(_place(bracket), "tuple", (first, *(rest or ())))

    def display(self, bracket: Token, items: Items | None) -> Expression:
        return syntax.Display(_place(bracket), _BRACKET_KINDS[_text(bracket)], items or ())

    def comprehension(self, bracket: Token, item: Expression, clauses: Clauses) -> Expression:
        return syntax.Comprehension(_place(bracket), _BRACKET_KINDS[_text(bracket)], item, clauses)
