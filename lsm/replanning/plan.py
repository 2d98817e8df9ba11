"""Choices for all of a model's arrays, from entries that may not fit it."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from lsm.compiler.columns import Array, offsets_of
from lsm.compiler.ground.list_arrays import ListArray, contents, with_contents
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.plain import brief
from lsm.dsl.errors import DataError, suggest
from lsm.export.tables import is_list
from lsm.formatting import show_entry
from lsm.replanning.choices import Choices
from lsm.replanning.lookup import Lookup, as_text
from lsm.replanning.reading import Entry, Values, entries
from lsm.sheets.frames import is_frame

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

    def add_values(self, values: Values) -> Plan:
        """As `add`. An array that is whole and fits is taken all at once."""
        if isinstance(values, list):
            return self.add(entries(self._model, values))
        return self.add(entries(self._model, {n: v for n, v in values.items() if not self._takes(n, v)}))

    def add_what_fits(self, values: Values) -> Plan:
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
        return sum(len(each.given) + len(each.lists) + len(each.places) for each in self.values())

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

    def add_assignment(self, model: Grounded, assignment: Array) -> Plan:
        """Every value, from an assignment of this model or of a variant of it."""
        dealt = contents(model.lists, assignment) if model.lists else None
        for array in model.arrays:
            choices, ranks = self[array.name], assignment[array.first :][: array.count]
            if not is_list(array):
                choices.values = ranks
                continue
            if isinstance(array, ListArray) and dealt:
                offsets, ranks = dealt
                ends = zip(offsets[array.numbers], offsets[array.numbers + 1], strict=True)
                choices.lists = dict(enumerate(ranks[start:stop].tolist() for start, stop in ends))
            else:
                cuts = pairwise(offsets_of(array.domain.counts(array.layout.size)))
                choices.lists = dict(enumerate(ranks[start:stop].tolist() for start, stop in cuts))
        return self

    def completed(self, model: Grounded) -> Array:
        """An assignment of this model or a variant. A missing value is its domain's first, a list empty."""
        assignment, lists = np.zeros(len(model.circuit.sizes), np.int64), []
        for array in model.arrays:
            choices = self[array.name]
            if isinstance(array, ListArray):
                lists.append(choices.contents())
            else:
                ranks = choices.contents()[1] if is_list(array) else choices.values.clip(0)
                assignment[array.first :][: array.count] = ranks
        if model.lists:
            assignment = with_contents(model.lists, assignment, lists)
        model.circuit.complete(assignment)
        return assignment

    def exactly(self) -> Array:
        """The assignment, if nothing is missing from it. A list that is not mentioned is empty."""
        for name, choices in self.items():
            lookup = choices.lookup
            if choices.missing:
                lacking = show_entry(name, lookup.keys[choices.values.argmin()])
                raise DataError(f"the assignment has no value for {lacking}")
            for entry, key in enumerate(lookup.keys if choices.array.kind == "permutation" else ()):
                if (given := len(choices.lists.get(entry, ()))) < (size := lookup.size(entry)):
                    problem = f"must be a permutation of {size} members, but has {given}"
                    raise DataError(f"{show_entry(name, key)} {problem}")
        return self.completed(self._model)

    def _takes(self, name: str, value: object) -> bool:
        if name in self and not is_list(array := self[name].array) and not is_frame(value):
            with suppress(DataError):
                self[name].values = array.encode(value)
                return True
        return False

    def _add(self, given: Entry) -> None:
        if (choices := self.get(given.name)) is None:
            hint = suggest(str(given.name), self)
            return self._refuse(given, "name", f"the model has no variable '{given.name}'{hint}")
        lookup, holds_lists, key, place = choices.lookup, is_list(choices.array), given.key, None
        if holds_lists and len(key) == lookup.width + 1:
            key, place = key[:-1], as_text(key[-1])
        if (entry := lookup.entry(key)) is None:
            problem = f"there is no {show_entry(given.name, key)}"
            if len(key) != lookup.width:
                problem += f"; it takes {lookup.width} {'index' if lookup.width == 1 else 'indices'}"
            return None if given.is_blank else self._refuse(given, "key", problem)
        if not holds_lists:
            if (rank := self._rank(choices, entry, given, given.value)) is not None:
                _require_one(choices.values.item(entry) in (-1, rank), given)
                choices.values[entry] = rank
        elif place is not None:
            if not (place.isdecimal() and float(place) < lookup.size(entry)):
                return self._refuse(given, "key", f"{show_entry(given.name, key)} has no position {place}")
            if (rank := self._rank(choices, entry, given, given.value)) is not None:
                _require_one(choices.places.setdefault((entry, int(place)), rank) == rank, given)
        elif isinstance(given.value, list | tuple | range):
            ranks = self._ranks(choices, entry, given)
            _require_one(choices.lists.setdefault(entry, ranks) == ranks, given)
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

    def _refuse(self, given: Entry, kind: str, problem: str) -> None:
        if self._dropped is None:
            raise given.error(problem)
        self._dropped.setdefault((given.name, kind), []).append(problem)


def _require_one(agrees: bool, given: Entry) -> None:
    if not agrees:
        raise given.error(f"{show_entry(given.name, given.key)} is given twice, with different values")
