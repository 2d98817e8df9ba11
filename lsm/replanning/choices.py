"""Values for some of a model's variables, matched to its keys and domains."""

from __future__ import annotations

import datetime
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, owners
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.plain import brief, to_python
from lsm.compiler.ground.values import Condition, Value
from lsm.compiler.ground.variables import VariableArray
from lsm.dsl.errors import DataError, suggest
from lsm.export.tables import as_cell, is_list, key_columns
from lsm.export.text import marked
from lsm.formatting import show_entry
from lsm.replanning.reading import Entry
from lsm.sheets.kinds import truth_of
from lsm.sheets.sheet import spell

_log = logging.getLogger("lsm")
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
        return self._entries.get(tuple(map(_text, key))) if self.width else None if key else 0

    def rank(self, entry: int, value: Any) -> int | None:
        domain, text = self.array.domain, _text(value)
        parent = 0 if domain.shared else entry
        if self.array.kind == "bool":
            return None if (truth := truth_of(text)) is None else int(truth)
        if domain.low is None:
            return self._ranks.get(
                (parent, value if type(value) is int else text), self._ranks.get((parent, text))
            )
        if (number := _number(text)) is None or not domain.sizes[parent]:
            return None
        first, second = (_number(_text(members[parent])) or 0 for members in self._beginnings)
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

    def overlay(self, pins: Choices, are_disjoint: bool) -> None:
        """Take on the pins, and change nothing else that need not change."""
        self.values |= pins.values
        for entry, ranks in pins.lists.items():
            self._vacate(entry, ranks, are_disjoint)
            self.lists[entry] = list(ranks)
        for (entry, _), rank in pins.places.items():
            self._vacate(entry, [rank], are_disjoint)
        for entry in {entry for entry, _ in pins.places}:
            placed = sorted((place, rank) for (owner, place), rank in pins.places.items() if owner == entry)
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

    def _vacate(self, entry: int, ranks: list[int], are_disjoint: bool) -> None:
        """Take the members that are new to a list out of the others."""
        if are_disjoint and self.array.kind == "list":
            arriving = set(ranks).difference(self.lists.get(entry, ()))
            moved = set(map(_text, self.plain([entry] * len(arriving), arriving)))
            for other, held in self.lists.items() if moved else ():
                members = self.plain([other] * len(held), held)
                held[:] = [rank for rank, m in zip(held, members, strict=True) if _text(m) not in moved]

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


def _text(value: Any) -> str:
    return value if type(value) is str else spell(as_cell(value))


# How a key or a value may come back, the truest last: from a CSV file, from a sheet, and from JSON.
_FORMS: tuple[Callable[[Any], str], ...] = (
    lambda value: marked(_text(value)).strip(),
    lambda value: _text(value).strip(),
    _text,
)


class Plan(dict[str, Choices]):
    """Choices for each array of a model."""

    def __init__(self, model: Grounded, entries: Iterable[Entry] = (), lenient: bool = False) -> None:
        """What does not fit the model is an error or, if `lenient`, is dropped with a note."""
        super().__init__({array.name: Choices(model, array) for array in model.arrays})
        self._model, self._lenient = model, lenient
        self._dropped: dict[tuple[str, str], list[str]] = {}
        for entry in entries:
            self._add(entry)
        strangers = [problems[0] for (name, _), problems in self._dropped.items() if name not in self]
        if strangers and len(strangers) == len(self._dropped) and self.is_empty:
            raise DataError(strangers[0])
        for first, *others in self._dropped.values():
            _log.warning(
                "note: left out of the start: %s%s", first, f" (and {len(others):,} more)" * bool(others)
            )

    @property
    def count(self) -> int:
        return sum(
            len(choices.values) + len(choices.lists) + len(choices.places) for choices in self.values()
        )

    @property
    def is_empty(self) -> bool:
        return not self.count

    @property
    def has_lists(self) -> bool:
        return any(choices.lists or choices.places for choices in self.values())

    def overlaid(self, pins: Plan) -> Plan:
        are_disjoint = any(call.name in ("Partition", "Disjoint") for call in self._model.program.calls)
        plan = Plan(self._model)
        for name, choices in plan.items():
            choices.overlay(self[name], False)
            choices.overlay(pins[name], are_disjoint)
        return plan

    def completed(self) -> Array:
        return self._model.encode({name: choices.completed() for name, choices in self.items()})

    def exactly(self) -> Array:
        """The assignment, if nothing is missing from it. A list that is not mentioned is empty."""
        for name, choices in self.items():
            for entry, key in enumerate(choices.keys):
                given = len(choices.lists.get(entry, ()))
                if choices.array.kind == "permutation" and given < choices.size(entry):
                    problem = f"must be a permutation of {choices.size(entry)} members, but has {given}"
                    raise DataError(f"{show_entry(name, key)} {problem}")
                if choices.missing and entry not in choices.values:
                    raise DataError(f"the assignment has no value for {show_entry(name, key)}")
        return self.completed()

    def _add(self, given: Entry) -> None:
        if (choices := self.get(given.name)) is None:
            hint = suggest(str(given.name), self)
            return self._refuse(given, "name", f"the model has no variable '{given.name}'{hint}")
        holds_lists, key, place = is_list(choices.array), given.key, None
        if holds_lists and len(key) == choices.width + 1:
            key, place = key[:-1], _text(key[-1])
        if (entry := choices.entry(key)) is None:
            needed = f"; it takes {choices.width} {'index' if choices.width == 1 else 'indices'}"
            problem = f"there is no {show_entry(given.name, key)}{needed * (len(key) != choices.width)}"
            return None if given.is_blank else self._refuse(given, "key", problem)
        if not holds_lists:
            self._set(choices.values, entry, self._rank(choices, entry, given, given.value), given)
        elif place is not None:
            if not (place.isdecimal() and _INTEGER.fullmatch(place) and int(place) < choices.size(entry)):
                return self._refuse(given, "key", f"{show_entry(given.name, key)} has no position {place}")
            self._set(
                choices.places, (entry, int(place)), self._rank(choices, entry, given, given.value), given
            )
        elif isinstance(given.value, list | tuple | range):
            self._set(choices.lists, entry, self._ranks(choices, entry, given), given)
        else:
            self._refuse(given, "value", f"{show_entry(given.name, key)} is a list, not {brief(given.value)}")

    def _rank(self, choices: Choices, entry: int, given: Entry, value: Any) -> int | None:
        rank = choices.rank(entry, value)
        if rank is None and not given.is_blank:
            verb = "hold" if is_list(choices.array) else "be"
            self._refuse(given, "value", f"{show_entry(given.name, given.key)} cannot {verb} {brief(value)}")
        return rank

    def _ranks(self, choices: Choices, entry: int, given: Entry) -> list[int]:
        ranks: dict[int, None] = {}
        for member in given.value:
            if (rank := self._rank(choices, entry, given, member)) in ranks:
                self._refuse(given, "repeat", f"{show_entry(given.name, given.key)} repeats {brief(member)}")
            elif rank is not None:
                ranks[rank] = None
        return list(ranks)

    def _set(self, chosen: dict[Any, Any], at: object, value: object, given: Entry) -> None:
        if value is not None and chosen.setdefault(at, value) != value:
            raise given.error(f"{show_entry(given.name, given.key)} is given twice, with different values")

    def _refuse(self, given: Entry, kind: str, problem: str) -> None:
        if not self._lenient:
            raise given.error(problem)
        self._dropped.setdefault((given.name, kind), []).append(problem)
