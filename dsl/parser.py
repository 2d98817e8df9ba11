"""From the text of a model to its checked syntax tree."""

from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedToken

from lsm.dsl.builder import Builder
from lsm.dsl.diagnosis import STATEMENTS, diagnose
from lsm.dsl.lexer import RESERVED, words
from lsm.dsl.names import check_names
from lsm.dsl.nesting import room_to_recurse
from lsm.dsl.syntax import Program, Statement


def read_program(source: str, filename: str) -> Program:
    with room_to_recurse():
        return check_names(_statements(source, filename))


@cache
def _grammar() -> tuple[Lark, dict[str, str]]:
    """The parser, and the terminal for each fixed spelling."""
    text = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    lark = Lark(text, parser="lalr", lexer="basic", transformer=Builder())
    terminals = {terminal.pattern.value: terminal.name for terminal in lark.terminals}
    return lark, terminals | dict.fromkeys(["*", "/", "//", "%"], "MULTIPLY")


def _statements(source: str, filename: str) -> list[Statement]:
    lark, terminals = _grammar()
    parser: Any = lark.parse_interactive()
    current: list[Token] = []
    for word in words(source, filename):
        kind = "$END" if word.kind == "END" else terminals.get(word.text, word.kind)
        if word.kind == "NAME" and word.text not in RESERVED and kind not in parser.choices():
            kind = "NAME"
        token = Token(kind, "")
        token.value = word
        try:
            statements: list[Statement] = parser.feed_token(token)
        except UnexpectedToken:
            raise diagnose([*(token.value for token in current), word], _expected(current)) from None
        current = [] if kind != "NAME" and word.text in STATEMENTS else current
        current.append(token)
    return statements


def _expected(statement: list[Token]) -> set[str]:
    """What may follow the start of a statement. It is parsed afresh, since a refused token leaves traces."""
    lark, terminals = _grammar()
    parser: Any = lark.parse_interactive()
    for token in statement:
        parser.feed_token(token)
    spellings = {terminal: spelling for spelling, terminal in terminals.items()}
    return {spellings.get(terminal, terminal) for terminal in parser.accepts()}
