"""Finding an array's entries and values by what a file or a user calls them."""

import datetime
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import owners
from lsm.compiler.explain.evaluation import calls, rests_on
from lsm.compiler.ground.layout import json_key
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.values import Condition, Value
from lsm.compiler.ground.variables import VariableArray
from lsm.dsl import syntax
from lsm.export.tables import as_cell, key_columns
from lsm.export.text import marked
from lsm.sheets.kinds import truth_of
from lsm.sheets.sheet import spell

_POINT_ZERO = re.compile(r"^(-?[0-9]+)[.,]0{1,2}$")
_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")


class Lookup:
    """Entries go by their numbers, and values by their ranks in the domain."""

    def __init__(self, model: Grounded, array: VariableArray) -> None:
        self.array, self._model, self.world = array, model, model.world.fork()
        self.width = sum(axis.width(self.world) for axis in array.layout.axes)

    @cached_property
    def keys(self) -> list[tuple[Any, ...]]:
        return list(zip(*key_columns(self._model, self.array), strict=True)) or [()] * self.array.layout.size

    @cached_property
    def are_disjoint(self) -> bool:
        """Whether the model keeps these lists apart."""
        program = self._model.program
        named = [syntax.names_used(around, call) for call, around in calls(program, "Partition", "Disjoint")]
        return self.array.kind == "list" and self.array.name in rests_on(program, frozenset().union(*named))

    def entry(self, key: tuple[Any, ...]) -> int | None:
        if not self.width:
            return None if key else 0
        entry = self._entries.get(texts := tuple(map(as_text, key)))
        if entry is None:
            entry = self._respelt_entries.get(texts, self._respelt_entries.get(tuple(map(_whole, texts))))
        return entry

    def rank(self, entry: int, value: Any) -> int | None:
        domain = self.array.domain
        parent = 0 if domain.shared else entry
        if self.array.kind == "bool":
            truth = value if type(value) is bool else truth_of(as_text(value))
            return None if truth is None else int(truth)
        if domain.low is None:
            exact = self._ranks.get((parent, value)) if type(value) is int else None
            if exact is None:
                exact = self._ranks.get(
                    (parent, text := as_text(value)), self._ranks.get((parent, _whole(text)))
                )
            return exact
        if (number := value if type(value) is int else _number(_whole(as_text(value)))) is None:
            return None
        first, step, size = self._ranges[parent]
        rank, rest = divmod(number - first, step)
        return rank if not rest and 0 <= rank < size else None

    def size(self, entry: int) -> int:
        """Of an entry's domain."""
        return int(self.array.domain.sizes[0 if self.array.domain.shared else entry])

    def members(self, entries: ArrayLike, ranks: ArrayLike) -> Value:
        parents, numbers = (Terms.data(np.asarray(column, np.int64)) for column in (entries, ranks))
        if self.array.kind == "bool":
            return Condition.of(numbers)
        return self.array.domain.member(self.world, parents, numbers)

    def plain(self, entries: ArrayLike, ranks: ArrayLike) -> list[Any]:
        return to_python(self.world, self.members(entries, ranks))

    @cached_property
    def _ranges(self) -> list[tuple[int, int, int]]:
        """The first member, the step and the size of each. They may be of dates."""
        sizes = self.array.domain.sizes
        members = (self.plain(range(len(sizes)), (sizes - 1).clip(0, rank)) for rank in (0, 1))
        firsts, seconds = ([_number(as_text(member)) or 0 for member in column] for column in members)
        return [(a, b - a or 1, size) for a, b, size in zip(firsts, seconds, sizes.tolist(), strict=True)]

    @cached_property
    def _entries(self) -> dict[tuple[str, ...], int]:
        return {tuple(map(as_text, key)): number for number, key in enumerate(self.keys)}

    @cached_property
    def _respelt_entries(self) -> dict[tuple[str, ...], int]:
        """Also with edges turned around."""
        numbers = self.array.entry_numbers if self.array.layout.size else {}
        return {tuple(map(form, key)): number for form in _FORMS for key, number in numbers.items()}

    @cached_property
    def _ranks(self) -> dict[tuple[int, int | str], int]:
        domain = self.array.domain
        parents = owners(domain.offsets)
        members = to_python(self.world, domain.spelled_out(self.world), frozen=True)
        ranks = (np.arange(len(parents)) - domain.offsets[parents]).tolist()
        triples = list(zip(parents.tolist(), members, ranks, strict=True))
        # An integer is told from the string that spells it wherever the source can tell them apart.
        triples.sort(key=lambda triple: isinstance(triple[1], str))
        spelt: dict[tuple[int, int | str], int] = {(p, form(m)): r for form in _FORMS for p, m, r in triples}
        spelt.update({(parent, member): rank for parent, member, rank in triples if type(member) is int})
        return spelt


def as_text(value: Any) -> str:
    return str(value) if type(value) in (str, int) else spell(as_cell(value))


def _whole(text: str) -> str:
    """Programs write 3 as 3.0 in a column that has an empty cell."""
    return _POINT_ZERO.sub(r"\1", text)


def _number(text: str) -> int | None:
    """An integer, or the number of a day."""
    if _INTEGER.fullmatch(text):
        return int(text)
    with suppress(ValueError):
        return datetime.date.fromisoformat(text).toordinal()
    return None


# How a key or a value may come back, the truest last: from a CSV file, from a sheet, and from JSON.
_FORMS: tuple[Callable[[Any], str], ...] = (
    json_key,  # A whole float keeps its point.
    lambda value: (marked(value) if isinstance(value, str) else as_text(value)).strip(),
    lambda value: as_text(value).strip(),
    as_text,
)
