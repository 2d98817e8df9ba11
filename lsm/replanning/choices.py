"""Values for some entries of an array, matched to its keys and domains."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import owners
from lsm.compiler.explain.evaluation import calls, rests_on
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.values import Condition, Value
from lsm.compiler.ground.variables import VariableArray
from lsm.dsl import syntax
from lsm.export.tables import as_cell, is_list, key_columns
from lsm.export.text import marked
from lsm.sheets.kinds import truth_of
from lsm.sheets.sheet import spell

_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")


class Choices:
    """Of one array, by entry number. A value is its rank in the domain."""

    def __init__(self, model: Grounded, array: VariableArray) -> None:
        self.array, self._model, self._world = array, model, model.world.fork()
        self.values: dict[int, int] = {}
        self.lists: dict[int, list[int]] = {}
        self.places: dict[tuple[int, int], int] = {}  # by entry and position in its list

    @property
    def missing(self) -> int:
        """How many single values are not given."""
        return 0 if is_list(self.array) else self.array.layout.size - len(self.values)

    @cached_property
    def are_disjoint(self) -> bool:
        """Whether the model keeps these lists apart."""
        program = self._model.program
        named = [syntax.names_used(around, call) for call, around in calls(program, "Partition", "Disjoint")]
        return self.array.kind == "list" and self.array.name in rests_on(program, frozenset().union(*named))

    @property
    def is_whole(self) -> bool:
        """Whether it is sure that no list lacks a member."""
        entries = range(self.array.layout.size if is_list(self.array) else 0)
        return all(len(self.lists.get(entry, ())) == self.size(entry) for entry in entries)

    @cached_property
    def keys(self) -> list[tuple[Any, ...]]:
        return list(zip(*key_columns(self._model, self.array), strict=True)) or [()] * self.array.layout.size

    @cached_property
    def width(self) -> int:
        return sum(axis.width(self._world) for axis in self.array.layout.axes)

    def entry(self, key: tuple[Any, ...]) -> int | None:
        return self._entries.get(tuple(map(as_text, key))) if self.width else None if key else 0

    def rank(self, entry: int, value: Any) -> int | None:
        domain, text = self.array.domain, as_text(value)
        parent = 0 if domain.shared else entry
        if self.array.kind == "bool":
            return None if (truth := truth_of(text)) is None else int(truth)
        if domain.low is None:
            return self._ranks.get(
                (parent, value if type(value) is int else text), self._ranks.get((parent, text))
            )
        if (number := _number(text)) is None or not domain.sizes[parent]:
            return None
        first, second = (_number(as_text(members[parent])) or 0 for members in self._beginnings)
        rank, rest = divmod(number - first, second - first or 1)
        return rank if not rest and 0 <= rank < domain.sizes[parent] else None

    def size(self, entry: int) -> int:
        """Of an entry's domain."""
        return int(self.array.domain.sizes[0 if self.array.domain.shared else entry])

    def members(self, entries: Iterable[int], ranks: Iterable[int]) -> Value:
        parents, numbers = (Terms.data(np.fromiter(column, np.int64)) for column in (entries, ranks))
        if self.array.kind == "bool":
            return Condition.of(numbers)
        return self.array.domain.member(self._world, parents, numbers)

    def plain(self, entries: Iterable[int], ranks: Iterable[int]) -> list[Any]:
        return to_python(self._world, self.members(entries, ranks))

    def overlay(self, pins: Choices) -> None:
        """Take on the pins, and change nothing else that need not change."""
        self.values |= pins.values
        for entry, ranks in pins.lists.items():
            self._vacate(entry, ranks)
        self.lists |= {entry: list(ranks) for entry, ranks in pins.lists.items()}
        self.place(pins.places)

    def place(self, places: dict[tuple[int, int], int]) -> None:
        for (entry, _), rank in places.items():
            self._vacate(entry, [rank])
        for entry in {entry for entry, _ in places}:
            placed = sorted((place, rank) for (owner, place), rank in places.items() if owner == entry)
            pinned = {rank for _, rank in placed}
            ranks = self.lists[entry] = [rank for rank in self._whole(entry) if rank not in pinned]
            for place, rank in placed:
                ranks.insert(place, rank)

    def changes(self, now: Choices) -> Iterator[dict[str, Any]]:
        """As in a result's JSON."""
        entries = [entry for entry, rank in self.values.items() if now.values[entry] != rank]
        sides = [self.plain(entries, (side.values[entry] for entry in entries)) for side in (self, now)]
        for entry, ranks in now.lists.items() if self.lists else ():
            if ranks != (former := self.lists.get(entry, [])):
                entries.append(entry)
                for side, members in zip(sides, (former, ranks), strict=True):
                    side.append(self.plain([entry] * len(members), members))
        for entry, before, after in zip(entries, *sides, strict=True):
            yield {"name": self.array.name, "key": list(self.keys[entry]), "before": before, "after": after}

    def completed(self) -> Any:
        """As in a result's `values`. What is missing is the first of its domain, or an empty list."""
        entries = range(self.array.layout.size)
        if is_list(self.array):
            lists = list(map(self._whole, entries))
            owners_ = (entry for entry in entries for _ in lists[entry])
            members = iter(self.plain(owners_, (rank for ranks in lists for rank in ranks)))
            values: list[Any] = [[next(members) for _ in ranks] for ranks in lists]
        else:
            values = self.plain(entries, (self.values.get(entry, 0) for entry in entries))
        return self.array.layout.nest(self._world, values)

    def _whole(self, entry: int) -> list[int]:
        ranks = self.lists.get(entry, [])
        rest = range(self.size(entry) if self.array.kind == "permutation" else 0)
        return list(dict.fromkeys([*ranks, *rest]))

    def _vacate(self, entry: int, ranks: list[int]) -> None:
        """Take the members that are new to a list out of the others."""
        if self.are_disjoint:
            arriving = set(ranks).difference(self.lists.get(entry, ()))
            moved = set(map(as_text, self.plain([entry] * len(arriving), arriving)))
            for other, held in self.lists.items() if moved else ():
                members = self.plain([other] * len(held), held)
                held[:] = [rank for rank, m in zip(held, members, strict=True) if as_text(m) not in moved]

    @cached_property
    def _beginnings(self) -> list[list[Any]]:
        """The first and the second member of each range, which may be of dates or have a step."""
        sizes = self.array.domain.sizes
        return [self.plain(range(len(sizes)), np.minimum(sizes - 1, rank)) for rank in (0, 1)]

    @cached_property
    def _entries(self) -> dict[tuple[str, ...], int]:
        numbers = self.array.entry_numbers if self.array.layout.size else {}
        return {tuple(map(form, key)): number for form in _FORMS for key, number in numbers.items()}

    @cached_property
    def _ranks(self) -> dict[tuple[int, int | str], int]:
        domain = self.array.domain
        parents = owners(domain.offsets)
        members = to_python(self._world, domain.spelled_out(self._world), frozen=True)
        ranks = (np.arange(len(parents)) - domain.offsets[parents]).tolist()
        triples = list(zip(parents.tolist(), members, ranks, strict=True))
        # An integer is told from the string that spells it wherever the source can tell them apart.
        triples.sort(key=lambda triple: isinstance(triple[1], str))
        spelt: dict[tuple[int, int | str], int] = {(p, form(m)): r for form in _FORMS for p, m, r in triples}
        spelt.update({(parent, member): rank for parent, member, rank in triples if type(member) is int})
        return spelt


def _number(text: str) -> int | None:
    """An integer, or the number of a day."""
    with suppress(ValueError):
        return int(text) if _INTEGER.fullmatch(text) else datetime.date.fromisoformat(text).toordinal()
    return None


def as_text(value: Any) -> str:
    return value if type(value) is str else spell(as_cell(value))


# How a key or a value may come back, the truest last: from a CSV file, from a sheet, and from JSON.
_FORMS: tuple[Callable[[Any], str], ...] = (
    lambda value: marked(as_text(value)).strip(),
    lambda value: as_text(value).strip(),
    as_text,
)
