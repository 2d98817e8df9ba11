"""Splits a model into tokens and reads its literals."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from lsm.dsl.errors import ModelError, Place
from lsm.dsl.nesting import MAX_NESTING, TOO_DEEP

RESERVED = frozenset(["for", "in", "if", "else", "and", "or", "not", "true", "false"])
CLOSERS = {"(": ")", "[": "]", "{": "}"}

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_PIECE = re.compile(r"(?P<text>(?:[^{}]|\{\{|\}\})++)|\{[^{}]*\}|.")
# Any character beyond ASCII may be part of a name, since `\w` leaves out the vowel signs of many scripts.
_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<FORMAT>f(?:{_STRING}))
    | (?P<NAME>[^\x00-\x40\[-^`{{-\x7f\s][^\x00-/:-@\[-^`{{-\x7f\s]*)
    | (?P<NUMBER>(?:{_DIGITS}(?:\.(?!\.)(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]+)?)
    | (?P<STRING>{_STRING})
    | (?P<COMMENT>\#.*)
    | (?P<SYMBOL><->|<=>|->|\.\.|\*\*|//|[=!<>]=|&&|\|\||=[<>]|<>|\S)
    )""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}
_made = tuple.__new__  # A named tuple's own constructor takes three times as long.


class Word(NamedTuple):
    """`kind` is NAME, NUMBER, STRING, SYMBOL, FORMAT, END_OF_FORMAT or END.

    `inside` is the innermost bracket still open.
    """

    kind: str
    text: str
    place: Place
    inside: "Word | None"


def words(source: str, filename: str) -> Iterator[Word]:
    """Every token, and then an END just after the last."""
    opened: list[Word] = []
    word = Word("END", "", Place(filename, 1, 1, ""), None)
    for number, line in enumerate(re.split(r"\r\n?|\n", source.removeprefix("\ufeff")), 1):
        for kind, text, start in _tokens(line, 0, len(line.rstrip())):
            place = _made(Place, (filename, number, start + 1, line))
            word = _made(Word, (kind, text, place, opened[-1] if opened else None))
            if kind == "NAME" and not text.isidentifier():
                _refuse_name(word)
            yield word
            if text in CLOSERS:
                opened.append(word)
                if len(opened) > MAX_NESTING:
                    raise ModelError(TOO_DEEP, place)
            elif text in ")]}":  # The parser has accepted it, so it matches.
                opened.pop()
    end = word.place._replace(column=word.place.column + len(word.text))
    yield Word("END", "", end, opened[-1] if opened else None)


def _tokens(line: str, start: int, stop: int) -> Iterator[tuple[str, str, int]]:
    """The kind, text and start of each. An f-string falls into strings, and expressions in their braces."""
    for match in _TOKEN.finditer(line, start, stop):
        kind = str(match.lastgroup)
        if kind == "FORMAT":
            yield kind, match[kind][:2], match.start(kind)
            for piece in _PIECE.finditer(line, match.start(kind) + 2, match.end() - 1):
                if text := piece["text"]:
                    yield "STRING", '"' + text.replace("{{", "{").replace("}}", "}") + '"', piece.start()
                else:
                    yield from _tokens(line, *piece.span())
            yield "END_OF_FORMAT", match[kind][-1], match.end() - 1
        elif kind != "COMMENT":
            yield kind, match[kind], match.start(kind)


def _refuse_name(word: Word) -> None:
    at = next(i for i, c in enumerate(word.text) if not ("_" * bool(i) + c).isidentifier())
    place = word.place._replace(column=word.place.column + at)
    raise ModelError(f"unexpected character {word.text[at]!r}", place)


def literal_value(word: Word) -> bool | int | float | str:
    """The value of a number, a string, `true` or `false`."""
    if word.kind == "NAME":
        return word.text == "true"
    if word.kind == "STRING":
        return _ESCAPE.sub(_unescape, word.text[1:-1])
    digits = word.text.replace("_", "")
    if digits.isdigit():
        digits = digits.lstrip("0") or "0"
        if len(digits) > 19 or int(digits) >= 2**63:
            raise ModelError("this integer is too large: it overflows 64 bits", word.place)
        return int(digits)
    if not math.isfinite(float(digits)):
        raise ModelError("this number is too large: floats must be finite", word.place)
    return float(digits)


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, match[0])
