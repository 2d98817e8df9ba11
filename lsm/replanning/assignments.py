"""From what a user hands in to an assignment, or to a plan for a part of one."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from lsm.compiler.columns import Array
from lsm.compiler.ground.model import Grounded
from lsm.dsl.errors import DataError
from lsm.readers.source import quote
from lsm.replanning.lookup import as_text
from lsm.replanning.plan import Plan
from lsm.replanning.reading import Entry, entries, is_pin, parse_pin, values_of
from lsm.sheets.frames import is_frame


def encode(model: Grounded, given: object) -> Array:
    """A whole assignment. Raises `DataError` for anything that is missing or does not fit."""
    with values_of(model, given) as values:
        if isinstance(values, Mapping) and not any(_is_long(name, value) for name, value in values.items()):
            return model.encode(values)
        return Plan(model).add_values(values).exactly()


def pins_of(model: Grounded, given: Any) -> Plan:
    plan = Plan(model)
    for source in given if isinstance(given, list | tuple) else [given]:
        if isinstance(source, str) and is_pin(source):
            plan.add(_spread(model, plan, parse_pin(source)))
        elif isinstance(source, str) and not (os.path.lexists(source) or os.path.splitext(source)[1]):
            raise DataError(f"a pin is a file, NAME=VALUE or NAME[KEY, ...]=VALUE, not {quote(source)}")
        else:
            with values_of(model, source) as values:
                plan.add(entries(model, values))
    return plan


def _spread(model: Grounded, plan: Plan, pin: Entry) -> Iterable[Entry]:
    """With only the first parts of a key, a pin gives a list of values, or one for all entries under them."""
    if pin.name not in plan or len(pin.key) >= (lookup := plan[pin.name].lookup).width:
        return [pin]
    if isinstance(pin.value, list):
        return entries(model, {pin.name: {pin.key: pin.value} if pin.key else pin.value})
    keys = [key for key in lookup.keys if tuple(map(as_text, key[: len(pin.key)])) == pin.key]
    return [pin._replace(key=key) for key in keys] or [pin]


def _is_long(name: str, value: Any) -> bool:
    """Whether this is a frame with a column of values, as `Result.to_pandas` makes."""
    return is_frame(value) and name in list(getattr(value, "columns", ()))
