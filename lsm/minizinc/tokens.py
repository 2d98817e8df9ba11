"""FlatZinc's text as columns of tokens, checked against its grammar.

Lark would make an object of every token, and files have millions. Here each *word*, a distinct spelling, is
looked at once, and a letter for its kind stands for it in a text that regular expressions can check.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import count, islice

import numpy as np

from lsm.compiler.columns import Array, join
from lsm.dsl.errors import ModelError
from lsm.readers.source import Source, quote

INTEGER = r"-?(?:0x[0-9A-Fa-f]+|0o[0-7]+|[0-9]+)"
_TOKEN = re.compile(
    r"[][(),;=\n]|[A-Za-z_][A-Za-z0-9_]*|-?[0-9]++(?:\.[0-9]+(?:[eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)"
    rf'|{INTEGER}(?:[ \t]*\.\.[ \t]*{INTEGER})?|::|\{{[^{{}};]*\}}|%.*|"(?:[^"\\\n]|\\.)*"|\S'
)
_IS_INTEGER = re.compile(INTEGER).fullmatch
_CHUNK = 1 << 20  # characters

# Besides these: n a name, i an integer, e a set, q a string, ? anything else, and a space for no token.
_KINDS = {
    **{mark: mark for mark in "[](),;=:"},
    **{"::": "@", "\n": " ", "true": "t", "false": "t", "int": "I", "bool": "B", "float": "f", "set": "S"},
    **{"array": "a", "of": "o", "var": "v", "predicate": "p", "constraint": "c"},
    **{"solve": "s", "satisfy": "y", "minimize": "m", "maximize": "m"},
}

# Each kind of item, less its annotations, in pieces so that a fault can be pointed at.
_LIST = r"\[(?:[nite](?:,[nite])*+,?)?\]"
_TYPE = ("(?:v?[IBe]|So[Ie])", ":", "n")
_ITEMS = (
    ("c", "n", r"\(", f"(?:(?:[nite]|{_LIST}),)*+", f"(?:[nite]|{_LIST})", r"\)", ";"),
    ("v", "[IBe]", ":", "n", "(?:=[nit])?", ";"),
    ("(?!v)", *_TYPE, "=", "[ite]", ";"),
    ("a", r"\[", "e", r"\]", "o", *_TYPE, "=", r"\[", "(?:[nite](?:,[nite])*+,?)?", r"\]", ";"),
)
_SOLVE = ("s", "(?:y|m[nit])", ";")


def _kind(word: str) -> str:
    if word in _KINDS:
        return _KINDS[word]
    if word.isidentifier() and word.isascii():
        return "n"
    if _IS_INTEGER(word):
        return "i"
    if word[0] == "%":
        return " "
    if len(word) == 1:
        return "?"
    if word[0] == '"':
        return "q"
    return "e" if word[0] == "{" or ".." in word else "f"


@dataclass(frozen=True)
class Text:
    """For each token its word, and its number among all that were scanned, by which it can be found again."""

    source: Source
    words: list[str]
    kinds: Array  # by word
    word: Array
    number: Array
    line: Array

    def __getitem__(self, rows: Array) -> "Text":
        return Text(self.source, self.words, self.kinds, self.word[rows], self.number[rows], self.line[rows])

    def has(self, kinds: str) -> Array:
        """Which tokens are of these kinds."""
        mask: Array = np.isin(self.kinds, list(kinds.encode()))[self.word]
        return mask

    def spelling(self, token: int) -> str:
        return self.words[int(self.word[token])]

    def error(self, token: int, message: str) -> ModelError:
        offset = len(self.source.text.rstrip())
        if token < len(self.word):
            offset = next(islice(_TOKEN.finditer(self.source.text), self.number[token], None)).start()
        return ModelError(message, self.source.error(offset, message).place)


def scan(source: Source) -> tuple[Text, Text]:
    """The tokens of all items but `predicate`, and apart from them those of their annotations."""
    text = _tokens(source)
    closes = text.has(";")
    item = closes.cumsum() - closes
    starts = np.append(0, closes.nonzero()[0] + 1)
    is_predicate = np.append(text.has("p"), False)[starts][item]
    at = np.arange(len(item))
    opened, ended = (np.maximum.accumulate(np.where(text.has(kinds), at, -1)) for kinds in ("@", "=;ymc"))
    is_note = (opened > ended) & ~is_predicate
    items, notes = text[~is_note & ~is_predicate], text[is_note]
    _refuse_unsupported(items)
    _check(items)
    return items, notes


def _tokens(source: Source) -> Text:
    numbers, parts, start = defaultdict[str, int](count().__next__), [], 0
    for word in ("0", "1"):  # so that these words are their own values
        numbers[word]
    while start < len(source.text):
        stop = source.text.find(";\n", start + _CHUNK) + 2
        stop = stop if stop > 1 else len(source.text)
        found = _TOKEN.findall(source.text, start, stop)
        parts.append(np.fromiter(map(numbers.__getitem__, found), np.int32, len(found)))
        start = stop
    words, word_of = list(numbers), join(parts, np.int32)
    kinds = np.frombuffer("".join(map(_kind, words)).encode(), np.uint8)
    breaks = np.fromiter((word.count("\n") for word in words), np.int32)[word_of]
    lines = breaks.cumsum(dtype=np.int32) - breaks + 1
    text = Text(source, words, kinds, word_of, np.arange(len(word_of), dtype=np.int32), lines)
    return text[~text.has(" ")]


def _refuse_unsupported(items: Text) -> None:
    if (floats := items.has("f")).any():
        raise items.error(floats.argmax().item(), "floats are not supported, only integers and Booleans")
    if (sets := items.has("v")[:-1] & items.has("S")[1:]).any():
        message = "set variables are not supported; 'minizinc --solver lsm' turns them into Booleans"
        raise items.error(sets.argmax().item(), message)


def _check(items: Text) -> None:
    letters = items.kinds[items.word].tobytes().decode()
    start = _reach(letters, 0, [f"(?:{'|'.join(map(''.join, _ITEMS))})*+"])
    if re.fullmatch("".join(_SOLVE), letters[start:]):
        return
    fault = max(_reach(letters, start, pieces) for pieces in (*_ITEMS, _SOLVE))
    if fault < len(letters):
        raise items.error(fault, f"this is not FlatZinc: unexpected {quote(items.spelling(fault))}")
    raise items.error(fault, "the file ends before its 'solve' item does")


def _reach(letters: str, start: int, pieces: tuple[str, ...] | list[str]) -> int:
    """How far the pieces match, one after another."""
    for piece in pieces:
        if not (match := re.compile(piece).match(letters, start)):
            break
        start = match.end()
    return start
