"""From what a user hands in to an assignment, or to a plan for a part of one."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from lsm.compiler.columns import Array
from lsm.compiler.ground.model import Grounded
from lsm.dsl.errors import DataError
from lsm.readers.source import quote
from lsm.replanning.plan import Plan
from lsm.replanning.reading import Entry, entries, is_pin, parse_pin, values_of
from lsm.sheets.frames import is_frame


def encode(model: Grounded, given: object) -> Array:
    """A whole assignment. Raises `DataError` for anything that is missing or does not fit."""
    values = values_of(model, given)
    if isinstance(values, Mapping) and not any(_is_long(name, value) for name, value in values.items()):
        return model.encode(values)
    return Plan(model).add_values(values).exactly()


def pins_of(model: Grounded, given: Any) -> Plan:
    def pinned(source: object) -> Iterator[Entry]:
        if isinstance(source, str) and is_pin(source):
            return iter([parse_pin(source)])
        if isinstance(source, str) and not (os.path.lexists(source) or os.path.splitext(source)[1]):
            raise DataError(
                f"a value is fixed by a file, NAME=VALUE or NAME[KEY, ...]=VALUE, not {quote(source)}"
            )
        return entries(model, values_of(model, source))

    sources = given if isinstance(given, list | tuple) else [given]
    return Plan(model).add(entry for source in sources for entry in pinned(source))


def _is_long(name: str, value: Any) -> bool:
    """Whether this is a frame with a column of values, as `Result.to_pandas` makes."""
    return is_frame(value) and name in list(getattr(value, "columns", ()))
