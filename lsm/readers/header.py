"""The line that opens a DIMACS or Gset file, after any `c` comments, and states its sizes."""

import re
from dataclasses import dataclass

from lsm.readers.source import Source

_CONTENT = re.compile(r"^[ \t]*([^c\s].*)", re.MULTILINE)


@dataclass(frozen=True)
class Header:
    """`size` counts variables or nodes; `entries` counts clauses or edges."""

    source: Source
    match: re.Match[str]

    @property
    def size(self) -> int:
        return self.source.count(self.match["size"], self.match.start("size"), self.source.most_declared)

    @property
    def entries(self) -> int:
        return int(self.match["entries"])

    def check_entries(self, found: int, noun: str) -> None:
        if found != self.entries:
            hint = "; is it cut short?" if found < self.entries else ""
            message = f"the header promises {self.entries} {noun}, but the file has {found}{hint}"
            raise self.source.error(self.match.start("entries"), message)


def first_content(source: Source) -> tuple[int, int]:
    """The span of the first line that is neither blank nor a comment."""
    line = _CONTENT.search(source.text)
    if line is None:
        raise source.error(0, "the file has no data")
    return line.span(1)


def read_header(source: Source, form: str, before: str, after: str = "") -> Header:
    """Read the first line: two counts between the patterns `before` and `after`."""
    start, end = first_content(source)
    pattern = re.compile(rf"{before}(?P<size>\d+)\s+(?P<entries>\d{{1,18}}){after}\s*", re.ASCII)
    match = pattern.fullmatch(source.text, start, end)
    if match is None:
        raise source.error(start, f"expected a header of the form '{form}'")
    return Header(source, match)
