"""The layout of a TSPLIB file: `KEYWORD: value` lines, and sections of numbers under a keyword."""

import re
from collections.abc import Collection
from typing import NamedTuple

from lsm.dsl.errors import DataError
from lsm.readers.numbers import Numbers
from lsm.readers.source import Source, quote

_KEYWORD = re.compile(r"^[ \t]*([A-Za-z]\w*)[ \t]*:?[ \t]*", re.MULTILINE)
_WORD = re.compile(r"\S+")

# These describe the file or how to draw it, and leave the problem as it is.
_REMARKS = {"NAME", "COMMENT", "NODE_COORD_TYPE", "DISPLAY_DATA_TYPE", "DISPLAY_DATA_SECTION"}


class _Part(NamedTuple):
    keyword_start: int
    start: int
    end: int


class Parts:
    """A file's parts by keyword. A part that nobody reads is refused, so that none is skipped."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._parts: dict[str, _Part] = {}
        self._read = set(_REMARKS)
        text = source.text
        keywords = list(_KEYWORD.finditer(text))
        starts = [keyword.start() for keyword in keywords] + [len(text)]
        self._expect_blank(0, starts[0], "expected a TSPLIB keyword, such as NAME or TYPE")
        for keyword, end in zip(keywords, starts[1:], strict=True):
            name = keyword[1].upper()
            if name == "EOF":
                self._expect_blank(keyword.end(), len(text), "expected nothing after EOF")
                break
            if name in self._parts and name != "COMMENT":
                raise source.error(keyword.start(1), f"{name} is given twice")
            self._parts[name] = _Part(keyword.start(1), keyword.end(), end)

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def word(self, name: str) -> str:
        """The first word of a value; published files put remarks after it."""
        part = self._take(name)
        value, _, below = self.source.text[part.start : part.end].partition("\n")
        self._expect_blank(part.end - len(below), part.end, "these numbers belong to no section")
        return next(iter(value.upper().split()), "")

    def choice(self, name: str, choices: Collection[str], default: str | None = None) -> str:
        if default is not None and name not in self._parts:
            return default
        value = self.word(name)
        if value not in choices:
            message = f"{name} {quote(value)} is not supported here; expected {', '.join(choices)}"
            raise self.source.error(self._parts[name].start, message)
        return value

    def count(self, name: str) -> int:
        return self.source.count(self.word(name), self._parts[name].start, self.source.most_declared)

    def numbers(self, name: str) -> Numbers:
        part = self._take(name)
        return Numbers(self.source, part.start, part.end, real=True)

    def error(self, name: str, message: str) -> DataError:
        return self.source.error(self._parts[name].keyword_start, message)

    def skip(self, name: str) -> None:
        self._read.add(name)

    def refuse_unread(self) -> None:
        for name in self._parts:
            if name not in self._read:
                message = f"{quote(name)} is not supported here, and skipping it could change the problem"
                raise self.error(name, message)

    def _take(self, name: str) -> _Part:
        if name not in self._parts:
            raise self.source.error(len(self.source.text.rstrip()), f"the file has no {name}")
        self._read.add(name)
        return self._parts[name]

    def _expect_blank(self, start: int, end: int, message: str) -> None:
        if word := _WORD.search(self.source.text, start, end):
            raise self.source.error(word.start(), message)
