"""From the text of a model to its checked syntax tree."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from lark import Lark

from lsm.dsl.automaton import END, Automaton, Tables
from lsm.dsl.builder import Builder
from lsm.dsl.diagnosis import STATEMENTS, diagnose
from lsm.dsl.lexer import RESERVED, Word, words
from lsm.dsl.names import check_names
from lsm.dsl.nesting import collector_paused, room_to_recurse
from lsm.dsl.syntax import Program, Statement


def read_program(source: str, filename: str) -> Program:
    with room_to_recurse(), collector_paused():
        return check_names(_statements(source, filename))


@cache
def _grammar() -> tuple[Tables, dict[str, str]]:
    """The parser's tables, and the terminal for each fixed spelling."""
    text, builder = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8"), Builder()
    # Lark's own `v_args` would do this, at three calls more for each node.
    rules = {name: _spreading(getattr(builder, name)) for name in vars(Builder) if name[0] != "_"}
    lark = Lark(text, parser="lalr", lexer="basic", transformer=SimpleNamespace(**rules))
    terminals = {terminal.pattern.value: str(terminal.name) for terminal in lark.terminals}
    return Tables(lark), terminals | dict.fromkeys(["*", "/", "//", "%"], "MULTIPLY")


def _spreading(method: Callable[..., object]) -> Callable[[list[object]], object]:
    return lambda children: method(*children)


def _statements(source: str, filename: str) -> list[Statement]:
    tables, terminals = _grammar()
    automaton, current, kinds = Automaton(tables), list[Word](), list[str]()
    for word in words(source, filename):
        kind = END if word.kind == "END" else terminals.get(word.text, word.kind)
        if word.kind == "NAME" != kind and word.text not in RESERVED and not automaton.expects(kind):
            kind = "NAME"
        if not automaton.feed(kind, word):
            raise diagnose([*current, word], _expected(kinds, current))
        if kind != "NAME" and word.text in STATEMENTS:
            current, kinds = [], []
        current.append(word)
        kinds.append(kind)
    statements: list[Statement] = automaton.values[0]
    return statements


def _expected(kinds: list[str], statement: list[Word]) -> set[str]:
    """What may follow the start of a statement. It is parsed afresh, since a refused token leaves traces."""
    tables, terminals = _grammar()
    automaton = Automaton(tables)
    for kind, word in zip(kinds, statement, strict=True):
        automaton.feed(kind, word)
    spellings = {terminal: spelling for spelling, terminal in terminals.items()}
    return {spellings.get(kind, kind) for kind in automaton.acceptable()}
