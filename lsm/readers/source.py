"""A file's text, and errors that point into it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lsm.dsl.errors import DataError, Error, Place, suggest

FilePath = str | os.PathLike[str]

_MAX_COUNT = 10**8
# What a few bytes may ask for: nodes that a header declares, or empty cells. A larger file may ask for more.
UNBACKED = 10**7
_QUOTE_WIDTH = 40


@dataclass(frozen=True)
class Source:
    name: str
    text: str

    @classmethod
    def read(cls, path: FilePath, fault: type[Error] = DataError) -> "Source":
        with reading(path, fault) as file:
            return cls(os.fspath(path), file.read_text(encoding="utf-8-sig"))

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    def error(self, offset: int, message: str) -> DataError:
        start = self.text.rfind("\n", 0, offset) + 1
        end = self.text.find("\n", offset)
        line = self.text[start:end] if end >= 0 else self.text[start:]
        place = Place(self.name, self.text.count("\n", 0, start) + 1, offset - start + 1, line)
        return DataError(message, place)

    @property
    def most_declared(self) -> int:
        """How many variables or nodes the file may have."""
        return min(max(UNBACKED, len(self.text)), _MAX_COUNT)

    def count(self, word: str, offset: int, most: int = _MAX_COUNT) -> int:
        """The size that `word`, found at `offset`, declares."""
        if not (word.isdecimal() and float(word) <= most):
            raise self.error(offset, f"expected a count from 0 to {most:,}, found {quote(word)}")
        return int(float(word))


@contextmanager
def reading(path: FilePath, fault: type[Error] = DataError) -> Iterator[Path]:
    """Around the reading of a file, so that what goes wrong is told as bad input."""
    name = os.fspath(path)
    try:
        yield Path(os.path.expanduser(name))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise fault(f"{name}:{line}: this is not UTF-8 text; unpack the file or save it as UTF-8") from None
    except OSError as error:
        hint = suggest(name, _siblings(name)) if isinstance(error, FileNotFoundError) else ""
        raise fault(f"cannot read {name!r}: {error.strerror}{hint}") from None
    except ValueError as error:
        raise fault(f"cannot read {quote(name)}: {error}") from None


def suffix_of(path: FilePath) -> str:
    return Path(path).suffix.lower()


def quote(word: str) -> str:
    """A piece of input, made safe and short enough for a message."""
    return repr(word if len(word) <= _QUOTE_WIDTH else word[:_QUOTE_WIDTH] + "...")


def _siblings(name: str) -> list[str]:
    folder = os.path.dirname(name)
    try:
        return [os.path.join(folder, entry) for entry in os.listdir(folder or ".")]
    except OSError:
        return []
