"""The grammar, the name checks and their messages."""

import sys

import pytest
from random_models import random_model

from lsm.dsl import ModelError, Place, parse, syntax
from lsm.dsl.printing import unparse


def shape(node: syntax.Expression) -> str:
    """An expression with every grouping made explicit."""
    if isinstance(node, syntax.Name):
        return node.name
    if isinstance(node, syntax.Literal):
        return repr(node.value)
    if type(node) is syntax.Chain and type(first := node.operands[0]) is syntax.Chain:
        operators = first.operators + node.operators
        if {*operators} <= {"+", "-"} or {*operators} <= {"*", "/", "//", "%"}:  # (a - b) - c is a - b - c
            return shape(syntax.Chain(node.place, first.operands + node.operands[1:], operators, ()))
    label = getattr(node, "operator", None) or " ".join(getattr(node, "operators", [type(node).__name__]))
    return f"({label} {' '.join(map(shape, syntax.children(node)))})"


def expression(text: str) -> syntax.Expression:
    statement = parse(f"param a, b, c, d: int minimize {text}").statements[-1]
    assert isinstance(statement, syntax.Objective)
    return statement.value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + b * c - d", "(+ - a (* b c) d)"),
        ("-a ** -b ** c", "(- (** a (- (** b c))))"),
        ("1..a + 1 | b & c", "(| (Range 1 (+ a 1)) (& b c))"),
        ("a -> b or c -> d", "(or (not a) (not (or b c)) d)"),
        ("not a < b <= c and d", "(and (not (< <= a b c)) d)"),
        ("a not in b", "(not in a b)"),
        ("a if b else c if d else 1.5e1", "(Conditional a b (Conditional c d 15.0))"),
        ("'it\\'s' == \"#\"", "(== \"it's\" '#')"),
        ("a[b, c].d", "(Field (Index a b c))"),
    ],
)
def test_precedence(text: str, expected: str) -> None:
    assert shape(expression(text)) == expected


def test_keywords_are_names_where_no_keyword_fits() -> None:
    program = parse(
        """param output, penalty, set: int; var var: bool
           soft soft: var penalty penalty output minimize = output let क्षमता = set"""
    )
    assert [param.name for param in program.params] == ["output", "penalty", "set"]
    assert len(program.statements) == 7


def test_types() -> None:
    program = parse("param S: set param t: table(id: str, at: S) param d: S param k[i in S]: 1..i = 1")
    assert [param.type.kind for param in program.params] == ["set", "table", "member", "member"]
    assert program.params[1].type.columns["id"].kind == "str"


@pytest.mark.parametrize(
    ("source", "line", "column", "message"),
    [
        ("var x: 1..3\nconstraint x = 2", 2, 14, "did you mean '=='"),
        ("var x: bool\nconstraint x && x", 2, 14, "did you mean 'and'"),
        ("var x bool", 1, 7, "expected ':'"),
        ("var x: bool\nconstraint first x", 2, 18, "add ':'"),
        ("var x: bool\nconstraint (x or x\nminimize x", 2, 12, "never closed"),
        ("let a = [1, 2)", 1, 14, "does not match"),
        ("var x: bool\nconstrant x", 2, 1, "did you mean 'constraint'"),
        ("var x: bool\nconstraint x\nminimise x", 3, 1, "did you mean 'minimize'"),
        ("let a = 1 +\nvar x: bool", 1, 11, "unfinished"),
        ("let a = 'b", 1, 9, "never closed"),
        ("let a = [i for i 1..3]", 1, 18, "expected 'in'"),
        ("let a =", 1, 8, "expected an expression"),
        ("let in = 1", 1, 5, "reserved"),
        ("let a = 1 \u2264 2", 1, 11, "unexpected character"),
        ("let a = True", 1, 9, "did you mean 'true'"),
        ("let size = 1 let b = sise", 1, 22, "did you mean 'size'"),
        ("let a = b let b = 1", 1, 9, "before it is declared"),
        ("let a = 1 let a = 2", 1, 15, "already declared"),
        ("let a = a + 1", 1, 9, "cycle"),
        ("let a = [i for i in 1..2] let b = i", 1, 35, "unknown name"),
        ("let sum = 1 let b = sum([1])", 1, 21, "not a function"),
        ("param n: integer", 1, 10, "unknown type"),
        ("var x: int", 1, 8, "finite domain"),
        ("let a = 9223372036854775808", 1, 9, "64 bits"),
        ("let a = 1e999", 1, 9, "finite"),
    ],
)
def test_errors_are_located(source: str, line: int, column: int, message: str) -> None:
    with pytest.raises(ModelError, match=message) as caught:
        parse(source, "m.lsm")
    assert str(caught.value).startswith(f"m.lsm:{line}:{column}: ")


@pytest.mark.parametrize(
    ("opening", "closing"), [("(", ")"), ("-", ""), ("abs(1 + 2 * -", ")"), ("a ** ", "")]
)
def test_nesting_is_limited(opening: str, closing: str) -> None:
    limit = sys.getrecursionlimit()
    expression(opening * 200 + "a" + closing * 200)
    with pytest.raises(ModelError, match="200 levels"):
        expression(opening * 5000 + "a" + closing * 5000)
    assert sys.getrecursionlimit() == limit


def test_a_long_chain_is_flat() -> None:
    assert len(syntax.children(expression(" + ".join("a" * 20_000)))) == 20_000


def test_a_long_line_is_cut_around_the_caret() -> None:
    shown, caret = Place("m", 1, 501, "a" * 500 + "?" + "b" * 500).excerpt().splitlines()
    assert len(shown) < 120
    assert shown[caret.index("^")] == "?"


@pytest.mark.parametrize("seed", range(40))
def test_a_printed_expression_parses_to_the_same_tree(seed: int) -> None:
    def body(statement: syntax.Statement) -> syntax.Expression:
        return statement.value if isinstance(statement, syntax.Output) else statement.condition

    source = random_model(seed)
    for node in parse(source).statements:
        if isinstance(node, syntax.Constraint | syntax.Output) and not getattr(node, "clauses", ()):
            again = parse(f"{source}output again = {unparse(body(node))}").statements[-1]
            assert shape(body(again)) == shape(body(node))
