"""Values for some entries of an array."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lsm.export.tables import is_list
from lsm.replanning.lookup import Lookup, as_text


class Choices:
    """By entry number. A value is its rank in the domain."""

    def __init__(self, lookup: Lookup) -> None:
        self.lookup, self.array = lookup, lookup.array
        self.values: dict[int, int] = {}
        self.lists: dict[int, list[int]] = {}
        self.places: dict[tuple[int, int], int] = {}  # by entry and position in its list

    @property
    def missing(self) -> int:
        """How many single values are not given."""
        return 0 if is_list(self.array) else self.array.layout.size - len(self.values)

    @property
    def is_whole(self) -> bool:
        """Whether it is sure that no list lacks a member."""
        entries = range(self.array.layout.size if is_list(self.array) else 0)
        return all(len(self.lists.get(entry, ())) == self.lookup.size(entry) for entry in entries)

    def overlaid(self, pins: Choices) -> Choices:
        """With the pins, and nothing else changed that need not change."""
        both = Choices(self.lookup)
        both.values, both.lists = self.values | pins.values, {e: list(r) for e, r in self.lists.items()}
        both._place(self.places)
        for entry, ranks in pins.lists.items():
            both._vacate(entry, ranks)
        both.lists |= {entry: list(ranks) for entry, ranks in pins.lists.items()}
        both._place(pins.places)
        return both

    def changes(self, now: Choices) -> Iterator[dict[str, Any]]:
        """As in a result's JSON."""
        plain, keys = self.lookup.plain, self.lookup.keys
        entries = [entry for entry, rank in self.values.items() if now.values[entry] != rank]
        sides = [plain(entries, (side.values[entry] for entry in entries)) for side in (self, now)]
        for entry, ranks in now.lists.items() if self.lists else ():
            if ranks != (former := self.lists.get(entry, [])):
                entries.append(entry)
                for side, members in zip(sides, (former, ranks), strict=True):
                    side.append(plain([entry] * len(members), members))
        for entry, before, after in zip(entries, *sides, strict=True):
            yield {"name": self.array.name, "key": list(keys[entry]), "before": before, "after": after}

    def completed(self) -> Any:
        """As in a result's `values`. What is missing is the first of its domain, or an empty list."""
        entries, plain = range(self.array.layout.size), self.lookup.plain
        if is_list(self.array):
            lists = list(map(self._whole, entries))
            owners = (entry for entry in entries for _ in lists[entry])
            members = iter(plain(owners, (rank for ranks in lists for rank in ranks)))
            values: list[Any] = [[next(members) for _ in ranks] for ranks in lists]
        else:
            values = plain(entries, (self.values.get(entry, 0) for entry in entries))
        return self.array.layout.nest(self.lookup.world, values)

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
        arriving, plain = set(ranks).difference(self.lists.get(entry, ())), self.lookup.plain
        if arriving and self.lookup.are_disjoint:
            moved = set(map(as_text, plain([entry] * len(arriving), arriving)))
            for other, held in self.lists.items():
                members = plain([other] * len(held), held)
                held[:] = [rank for rank, m in zip(held, members, strict=True) if as_text(m) not in moved]
