"""The errors that bad input raises, and how they read."""

from collections.abc import Iterable
from typing import NamedTuple

_EXCERPT_WIDTH = 100


class Place(NamedTuple):
    """A position in a file, counted from 1, with the text of its line."""

    file: str
    line: int
    column: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The source line, cut around the position if it is long, and a caret under it."""
        at = self.column - 1
        start = max(0, at - _EXCERPT_WIDTH // 2) if len(self.text) > _EXCERPT_WIDTH else 0
        stop = start + _EXCERPT_WIDTH
        before = ("..." if start else "") + self.text[start:at]
        after = self.text[at:stop] + ("..." if stop < len(self.text) else "")
        shown = "".join(c if c.isprintable() else " " for c in before + after)
        margin = " " * len(str(self.line))
        return f"  {self.line} | {shown}\n  {margin} | {' ' * len(before)}^"


class Error(Exception):
    """Bad input: `message` gives the cause, and `place` says where it lies, if that is known."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        if self.place is None:
            return self.message
        return f"{self.place}: {self.message}\n{self.place.excerpt()}"


class ModelError(Error):
    """The model is at fault."""


class DataError(Error):
    """The data, or an assignment handed in, is at fault."""


class Caution(Error):
    """A warning, which is never raised: the model works, but probably not as it was meant to."""


def suggest(name: str, candidates: Iterable[str], likeness: float = 0.6) -> str:
    """The end of a message, "; did you mean 'x'?", or "" if no candidate is close to `name`."""
    import difflib  # Only a failing run pays for this import.

    spellings = {candidate.lower(): candidate for candidate in candidates if candidate != name}
    close = difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=likeness)
    return f"; did you mean '{spellings[close[0]]}'?" if close else ""
