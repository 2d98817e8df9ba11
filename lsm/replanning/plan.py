"""Choices for all of a model's arrays, from entries that may not fit it."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from lsm.compiler.columns import Array
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.plain import brief
from lsm.dsl.errors import DataError, suggest
from lsm.export.tables import is_list
from lsm.formatting import show_entry
from lsm.replanning.choices import Choices
from lsm.replanning.lookup import Lookup, as_text
from lsm.replanning.reading import Entry, entries
from lsm.sheets.frames import is_frame
from lsm.sheets.sheet import Sheet

_log = logging.getLogger("lsm")


class Plan(dict[str, Choices]):
    """Choices for each array of a model."""

    def __init__(self, model: Grounded, like: Plan | None = None) -> None:
        """It is empty at first. A plan that is `like` another shares its means to look things up."""
        lookups = (like[array.name].lookup if like else Lookup(model, array) for array in model.arrays)
        super().__init__({lookup.array.name: Choices(lookup) for lookup in lookups})
        self._model = model
        self._dropped: dict[tuple[str, str], list[str]] | None = None

    def add(self, entries: Iterable[Entry]) -> Plan:
        """What does not fit the model is an error."""
        for entry in entries:
            self._add(entry)
        return self

    def add_values(self, values: Mapping[str, Any] | list[Sheet]) -> Plan:
        """As `add`. An array that is whole and fits is taken all at once."""
        if isinstance(values, list):
            return self.add(entries(self._model, values))
        return self.add(entries(self._model, {n: v for n, v in values.items() if not self._takes(n, v)}))

    def add_what_fits(self, values: Mapping[str, Any] | list[Sheet]) -> Plan:
        """The rest is dropped with a note, unless nothing is about this model at all."""
        dropped = self._dropped = {}
        self.add_values(values)
        strangers = [problems[0] for (name, _), problems in dropped.items() if name not in self]
        if strangers and len(strangers) == len(dropped) and self.is_empty:
            raise DataError(strangers[0])
        for first, *others in dropped.values():
            more = f" (and {len(others):,} more)" * bool(others)
            _log.warning("note: left out of the start: %s%s", first, more)
        return self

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
        plan = Plan(self._model, self)
        plan.update({name: choices.overlaid(pins[name]) for name, choices in self.items()})
        return plan

    def completed(self) -> Array:
        return self._model.encode({name: choices.completed() for name, choices in self.items()})

    def exactly(self) -> Array:
        """The assignment, if nothing is missing from it. A list that is not mentioned is empty."""
        for name, choices in self.items():
            for entry, key in enumerate(choices.lookup.keys):
                given = len(choices.lists.get(entry, ()))
                if choices.array.kind == "permutation" and given < choices.lookup.size(entry):
                    problem = (
                        f"must be a permutation of {choices.lookup.size(entry)} members, but has {given}"
                    )
                    raise DataError(f"{show_entry(name, key)} {problem}")
                if choices.missing and entry not in choices.values:
                    raise DataError(f"the assignment has no value for {show_entry(name, key)}")
        return self.completed()

    def _takes(self, name: str, value: object) -> bool:
        if name in self and not is_list(array := self[name].array) and not is_frame(value):
            with suppress(DataError):
                self[name].values = dict(enumerate(array.encode(value).tolist()))
                return True
        return False

    def _add(self, given: Entry) -> None:
        if (choices := self.get(given.name)) is None:
            hint = suggest(str(given.name), self)
            return self._refuse(given, "name", f"the model has no variable '{given.name}'{hint}")
        holds_lists, key, place = is_list(choices.array), given.key, None
        if holds_lists and len(key) == choices.lookup.width + 1:
            key, place = key[:-1], as_text(key[-1])
        if (entry := choices.lookup.entry(key)) is None:
            needed = (
                f"; it takes {choices.lookup.width} {'index' if choices.lookup.width == 1 else 'indices'}"
            )
            problem = (
                f"there is no {show_entry(given.name, key)}{needed * (len(key) != choices.lookup.width)}"
            )
            return None if given.is_blank else self._refuse(given, "key", problem)
        if not holds_lists:
            self._set(choices.values, entry, self._rank(choices, entry, given, given.value), given)
        elif place is not None:
            if not (place.isdecimal() and float(place) < choices.lookup.size(entry)):
                return self._refuse(given, "key", f"{show_entry(given.name, key)} has no position {place}")
            self._set(
                choices.places, (entry, int(place)), self._rank(choices, entry, given, given.value), given
            )
        elif isinstance(given.value, list | tuple | range):
            self._set(choices.lists, entry, self._ranks(choices, entry, given), given)
        else:
            self._refuse(given, "value", f"{show_entry(given.name, key)} is a list, not {brief(given.value)}")

    def _rank(self, choices: Choices, entry: int, given: Entry, value: Any) -> int | None:
        rank = choices.lookup.rank(entry, value)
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
        if self._dropped is None:
            raise given.error(problem)
        self._dropped.setdefault((given.name, kind), []).append(problem)
