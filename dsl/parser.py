"""From the text of a model to its checked syntax tree."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token

from lsm.dsl.automaton import END, Automaton, Tables
from lsm.dsl.builder import Builder
from lsm.dsl.diagnosis import STATEMENTS, diagnose
from lsm.dsl.lexer import RESERVED, words
from lsm.dsl.names import check_names
from lsm.dsl.nesting import room_to_recurse
from lsm.dsl.syntax import Program, Statement


def read_program(source: str, filename: str) -> Program:
    with room_to_recurse(), _collector_paused():
        return check_names(_statements(source, filename))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A tree has no cycles, yet looking for them would take most of the time that a long text needs."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def _grammar() -> tuple[Lark, dict[str, str]]:
    """The parser, and the terminal for each fixed spelling."""
    text = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    lark = Lark(text, parser="lalr", lexer="basic", transformer=Builder())
    terminals = {terminal.pattern.value: terminal.name for terminal in lark.terminals}
    return lark, terminals | dict.fromkeys(["*", "/", "//", "%"], "MULTIPLY")


@cache
def _tables() -> Tables:
    return Tables(_grammar()[0])


def _statements(source: str, filename: str) -> list[Statement]:
    terminals, automaton = _grammar()[1], Automaton(_tables())
    current: list[Token] = []
    for word in words(source, filename):
        kind = END if word.kind == "END" else terminals.get(word.text, word.kind)
        if word.kind == "NAME" and word.text not in RESERVED and not automaton.expects(kind):
            kind = "NAME"
        token = Token(kind, "")
        token.value = word
        if not automaton.feed(token):
            raise diagnose([*(token.value for token in current), word], _expected(current))
        current = [] if kind != "NAME" and word.text in STATEMENTS else current
        current.append(token)
    statements: list[Statement] = automaton.values[0]
    return statements


def _expected(statement: list[Token]) -> set[str]:
    """What may follow the start of a statement. It is parsed afresh, since a refused token leaves traces."""
    lark, terminals = _grammar()
    parser: Any = lark.parse_interactive()
    for token in statement:
        parser.feed_token(token)
    spellings = {terminal: spelling for spelling, terminal in terminals.items()}
    return {spellings.get(terminal, terminal) for terminal in parser.accepts()}
