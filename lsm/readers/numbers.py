"""Stretches of whitespace-separated numbers, parsed by NumPy a chunk at a time."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm.dsl.errors import DataError
from lsm.readers.source import Source, quote

# NumPy reads an integer that does not fit in 64 bits, whatever its sign, as this one.
TOO_LARGE = np.iinfo(np.int64).max

_CHUNK = 1 << 20
_COMMENT = re.compile(r"^[ \t]*c.*", re.MULTILINE)
_WORD = re.compile(rb"\S+")
_INTEGER = rb"[+-]?\d+"
_REAL = rb"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"


class Numbers:
    """The numbers in `source.text[start:end]`, each of which can be traced to its place.

    With `comments`, lines that start with `c` are skipped. A line may open with the letter `tag`,
    which reads as 0. Nothing is kept per number but its value: places are found again on demand.
    """

    def __init__(
        self,
        source: Source,
        start: int,
        end: int | None = None,
        *,
        real: bool = False,
        comments: bool = False,
        tag: str = "",
    ) -> None:
        self.source = source
        self._span = start, len(source.text) if end is None else end
        self._dtype = np.float64 if real else np.int64
        self._comments = comments
        self._tag = tag.encode()
        parts = [self._parse(offset, chunk) for offset, chunk in self._chunks()]
        self.values: NDArray[Any] = np.concatenate([np.empty(0, self._dtype), *parts])
        if real:
            self.refuse(~np.isfinite(self.values), "this is not a finite number")

    @property
    def line_offsets(self) -> NDArray[np.intp]:
        """Where each line that is not blank starts in `values`, and where the last one ends."""
        return self._lines[0]

    @property
    def tagged(self) -> NDArray[np.bool_]:
        """Whether each of those lines opens with the tag."""
        return self._lines[1]

    def rows(self, widths: tuple[int, ...], form: str) -> NDArray[Any]:
        """One row for each line. All must have the same width, one of `widths`, as `form` tells the user."""
        lengths = np.diff(self.line_offsets)
        width = int(lengths[0]) if len(lengths) and lengths[0] in widths else widths[0]
        self.refuse_lines(lengths != width, f"expected {form}")
        return self.values.reshape(-1, width)

    def refuse(self, wrong: NDArray[np.bool_], message: str) -> None:
        """Raise at the first value that is marked wrong, if there is one."""
        if wrong.any():
            raise self.error(int(wrong.argmax()), message)

    def refuse_non_counts(self) -> None:
        self.refuse((self.values < 0) | (self.values == TOO_LARGE), "this number is negative or too large")

    def refuse_lines(self, wrong: NDArray[np.bool_], message: str) -> None:
        if wrong.any():
            raise self.error(int(self.line_offsets[wrong.argmax()]), message)

    def refuse_non_nodes(self, rows: NDArray[Any], columns: slice, nodes: int) -> None:
        """Raise unless these columns of `rows`, a view of the values, hold integers in 1..nodes."""
        wrong = np.zeros(rows.shape, np.bool_)
        wrong[:, columns] = outside(rows[:, columns], nodes)
        self.refuse(wrong, f"expected a node number from 1 to {nodes}")

    def error(self, index: int, message: str) -> DataError:
        """An error at the value with this index; past the last one, at the start of the stretch."""
        for offset, chunk in self._chunks():
            starts = _word_starts(chunk)
            if index < len(starts):
                return self.source.error(offset + int(starts[index]), message)
            index -= len(starts)
        return self.source.error(self._span[0], message)

    def _chunks(self) -> Iterator[tuple[int, bytes]]:
        """Whole lines with comments blanked, at one byte a character so that offsets carry over."""
        text = self.source.text
        start, end = self._span
        while start < end:
            stop = text.find("\n", start + _CHUNK, end) + 1 or end
            chunk = text[start:stop]
            if self._comments and "c" in chunk:
                chunk = _COMMENT.sub(lambda comment: " " * len(comment[0]), chunk)
            yield start, chunk.encode("ascii", "replace")
            start = stop

    def _parse(self, offset: int, chunk: bytes) -> NDArray[Any]:
        if self._tag:
            starts = _word_starts(chunk)
            chunk = _zero_tags(chunk, starts[_line_openers(chunk, starts)], self._tag)
        if chunk.isspace():
            return np.empty(0, self._dtype)
        try:
            values = np.fromstring(chunk, self._dtype, sep=" ")
        except ValueError:
            raise self._bad_word(offset, chunk) from None
        if _has_stray_character(chunk):
            raise self._bad_word(offset, chunk)
        return values

    def _bad_word(self, offset: int, chunk: bytes) -> DataError:
        real = self._dtype is np.float64
        number = re.compile(_REAL if real else _INTEGER)
        word = next(word for word in _WORD.finditer(chunk) if not number.fullmatch(word[0]))
        found = quote(self.source.text[offset + word.start() : offset + word.end()])
        message = f"expected {'a number' if real else 'an integer'}, found {found}"
        return self.source.error(offset + word.start(), message)

    @cached_property
    def _lines(self) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        offsets, tagged, seen = [], [np.empty(0, np.bool_)], 0
        for _, chunk in self._chunks():
            starts = _word_starts(chunk)
            openers = _line_openers(chunk, starts)
            offsets.append(seen + openers)
            tagged.append(np.frombuffer(chunk, "S1")[starts[openers]] == self._tag)
            seen += len(starts)
        return np.concatenate([*offsets, [seen]]), np.concatenate(tagged)


def outside(values: NDArray[Any], nodes: int) -> NDArray[np.bool_]:
    """Which values are not integers in 1..nodes."""
    wrong: NDArray[np.bool_] = (values < 1) | (values > nodes) | (values % 1 != 0)
    return wrong


def integers_if_whole(values: NDArray[np.float64]) -> NDArray[Any]:
    whole = (values % 1 == 0) & (np.abs(values) < 2**53)
    return values.astype(np.int64) if whole.all() else values


def _word_starts(chunk: bytes) -> NDArray[np.intp]:
    in_word = np.frombuffer(b" " + chunk, np.uint8) > ord(" ")
    return np.flatnonzero(in_word[1:] > in_word[:-1])


def _line_openers(chunk: bytes, word_starts: NDArray[np.intp]) -> NDArray[np.intp]:
    """The index of each word that is the first on its line."""
    line_starts = np.flatnonzero(np.frombuffer(b"\n" + chunk, np.uint8) == ord("\n"))
    following = np.searchsorted(word_starts, line_starts)
    return following[np.diff(following, append=len(word_starts)) > 0]


def _zero_tags(chunk: bytes, places: NDArray[np.intp], tag: bytes) -> bytes:
    letters = np.frombuffer(chunk + b" ", np.uint8).copy()
    letters[places[(letters[places] == ord(tag)) & (letters[places + 1] <= ord(" "))]] = ord("0")
    return letters.tobytes()


def _has_stray_character(chunk: bytes) -> bool:
    """Whether there is anything that NumPy would let pass: `nan`, a NUL byte, a lone sign."""
    letters = np.frombuffer(chunk + b" ", np.uint8)
    is_sign = (letters[:-1] == ord("-")) | (letters[:-1] == ord("+"))
    lone_sign = (is_sign & (letters[1:] <= ord(" "))).any()
    return bool(lone_sign or chunk.translate(None, b"0123456789+-.eE \t\n\r\f\v"))
