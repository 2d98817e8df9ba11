"""Values for some entries of an array."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from lsm.compiler.columns import Array, offsets_of
from lsm.export.tables import is_list
from lsm.replanning.lookup import Lookup, as_text


class Choices:
    """By entry number. A value is its rank in the domain, or -1 if it is not given."""

    def __init__(self, lookup: Lookup) -> None:
        self.lookup, self.array = lookup, lookup.array
        self.values: Array = np.full(0 if is_list(self.array) else self.array.layout.size, -1)
        self.lists: dict[int, list[int]] = {}
        self.places: dict[tuple[int, int], int] = {}  # by entry and position in its list

    @property
    def given(self) -> Array:
        """The entries that have a single value."""
        return np.flatnonzero(self.values >= 0)

    @property
    def missing(self) -> int:
        """How many single values are not given."""
        return len(self.values) - len(self.given)

    @property
    def is_whole(self) -> bool:
        """Whether it is sure that no list lacks a member."""
        entries = range(self.array.layout.size if is_list(self.array) else 0)
        return all(len(self.lists.get(entry, ())) == self.lookup.size(entry) for entry in entries)

    def overlaid(self, pins: Choices) -> Choices:
        """With the pins, and nothing else changed that need not change."""
        both = Choices(self.lookup)
        both.values = np.where(pins.values >= 0, pins.values, self.values)
        both.lists = {entry: list(ranks) for entry, ranks in self.lists.items()}
        both._place(self.places)
        for entry, ranks in pins.lists.items():
            both._vacate(entry, ranks)
        both.lists |= {entry: list(ranks) for entry, ranks in pins.lists.items()}
        both._place(pins.places)
        return both

    def changes(self, now: Choices) -> Iterator[dict[str, Any]]:
        """As in a result's JSON."""
        plain = self.lookup.plain
        entries = np.flatnonzero((self.values >= 0) & (self.values != now.values)).tolist()
        sides = [plain(entries, side.values[entries]) for side in (self, now)]
        for entry, ranks in now.lists.items() if self.lists else ():
            if ranks != (former := self.lists.get(entry, [])):
                entries.append(entry)
                for side, members in zip(sides, (former, ranks), strict=True):
                    side.append(plain([entry] * len(members), members))
        for entry, before, after in zip(entries, *sides, strict=True):
            key = list(self.lookup.keys[entry])
            yield {"name": self.array.name, "key": key, "before": before, "after": after}

    def contents(self) -> tuple[Array, Array]:
        """The offsets and the ranks of all lists. A permutation ends with the members that it lacks."""
        lists = list(map(self._whole, range(self.array.layout.size)))
        return offsets_of(np.fromiter(map(len, lists), np.int64)), np.fromiter(chain(*lists), np.int64)

    def _whole(self, entry: int) -> list[int]:
        rest = range(self.lookup.size(entry) if self.array.kind == "permutation" else 0)
        return list(dict.fromkeys([*self.lists.get(entry, []), *rest]))

    def _place(self, places: dict[tuple[int, int], int]) -> None:
        by_entry: dict[int, dict[int, int]] = {}
        for (entry, place), rank in sorted(places.items()):
            by_entry.setdefault(entry, {}).setdefault(rank, place)
        for entry, placed in by_entry.items():
            self._vacate(entry, list(placed))
            ranks = self.lists[entry] = [rank for rank in self._whole(entry) if rank not in placed]
            for rank, place in placed.items():
                ranks.insert(place, rank)

    def _vacate(self, entry: int, ranks: list[int]) -> None:
        """Take the members that are new to a list out of the others, whose sets may differ from its own."""
        arriving, plain = list(set(ranks).difference(self.lists.get(entry, ()))), self.lookup.plain
        if arriving and self.lookup.are_disjoint:
            moved = set(map(as_text, plain([entry] * len(arriving), arriving)))
            for other, held in self.lists.items():
                members = plain([other] * len(held), held)
                held[:] = [rank for rank, m in zip(held, members, strict=True) if as_text(m) not in moved]
