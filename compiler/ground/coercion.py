"""Reads a column as the kind of value that an operation needs, and picks rows by variables."""

from collections.abc import Sequence

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.ground.days import iso_texts
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.inputs import RepeatedKey
from lsm.compiler.ground.plain import from_python, show, to_python
from lsm.compiler.ground.values import (
    Condition,
    Dates,
    Labels,
    Members,
    Nothing,
    Numbers,
    Rows,
    Table,
    Tuples,
    Value,
    zeros,
)
from lsm.compiler.ground.vectors import clipped, fractional, lookup, never, recode, select_terms
from lsm.compiler.ground.world import World

_MOST_LABELLED_NUMBERS = 1 << 16


def choose(world: World, value: Value, index: Terms) -> Value:
    """Row `index[i]` of the column, for each i."""
    if not len(value):
        return Nothing(zeros(len(index)))
    if index.is_data:
        return value.take(clipped(index.const, len(value)))
    if isinstance(value, Rows) and value.is_data:
        return value.like(recode(world, value.terms.const, index))
    return value.map(lambda terms: select_terms(world, terms, index), len(index))


def resolve(world: World, value: Value) -> Value:
    """The members themselves, in place of their numbers."""
    return choose(world, value.options, value.terms) if isinstance(value, Members) else value


def bare(world: World, value: Value) -> Value:
    """Members resolved, and rows replaced by their keys."""
    value = resolve(world, value)
    return bare(world, choose(world, value.table.identity, value.terms)) if isinstance(value, Rows) else value


def key_column(columns: dict[str, Value], key: Sequence[str]) -> Value:
    return columns[key[0]] if len(key) == 1 else Tuples([columns[name] for name in key])


def require_key(world: World, table: Table) -> None:
    """From now on a row of the table is known by its key."""
    if not table.unique:
        column, field = key_column(table.columns, table.key), f".{table.key[0]}" * (len(table.key) == 1)
        seen: dict[object, int] = {}
        for row, key in enumerate(to_python(world, column, frozen=True)):
            if seen.setdefault(key, row) != row:
                message = f"{table.name}[{row}]{field} repeats the key {show(world, column, row)}"
                advice = f"no two rows may have the same {' and '.join(table.key)}"
                if field:
                    advice += ", unless the table declares another key, as in table(...) key(a, b)"
                error = RepeatedKey(f"{message}; {advice}", world.place)
                error.table, error.rows = table.name, (seen[key], row)
                raise error
    table.keyed = True


def numeric_view(world: World, value: Value) -> tuple[Terms, Terms]:
    """The rows as numbers, and the truth of each not being one."""
    if isinstance(value, Members) and isinstance(value.options, Labels):
        numbers, other = numeric_view(world, value.options)
        return select_terms(world, numbers, value.terms), select_terms(world, other, value.terms)
    value = bare(world, value)
    if isinstance(value, Numbers | Nothing):
        return value.terms, zeros(len(value))
    if isinstance(value, Condition):
        return value.truth(), zeros(len(value))
    if not (isinstance(value, Labels) and value.mixed):
        return zeros(len(value)), Terms.constant(1, len(value))
    kinds, integers, floats = world.symbols.numeric()
    real = ((kinds[value.terms.const] if value.is_data else kinds) == 2).any()
    other = (kinds == 0).astype(np.int64)
    return lookup(world, floats if real else integers, value.terms), lookup(world, other, value.terms)


def sample(value: Value) -> Value:
    """A column that shows what kind of thing each row is, once members and rows are looked through."""
    if isinstance(value, Members):
        return sample(value.options)
    return sample(value.table.identity) if isinstance(value, Rows) else value


def is_numeric(value: Value) -> bool:
    return isinstance(sample(value), Numbers | Condition | Nothing)


def is_text(value: Value) -> bool:
    return isinstance(kind := sample(value), Labels) and not kind.mixed


def is_mixed(value: Value) -> bool:
    return isinstance(kind := sample(value), Labels) and kind.mixed


def is_date(value: Value) -> bool:
    return isinstance(sample(value), Dates)


def may_be_dates(world: World, value: Value) -> bool:
    """Whether these are dates, or strings of which some may spell one."""
    if not isinstance(sample(value), Labels):
        return is_date(value)
    labels, days = bare(world, value.options if isinstance(value, Members) else value), world.symbols.days()
    assert isinstance(labels, Labels)
    return bool((days[labels.terms.const] if labels.is_data else days).any())


def day_view(world: World, value: Value) -> tuple[Terms, Terms]:
    """The rows as the numbers of dates, and the truth of each not being one."""
    if isinstance(value, Members) and len(value.options):
        days, other = day_view(world, value.options)
        days = Terms.where(other.const != 0, Terms.constant(int(days.const.max()), len(days)), days)
        missing = zeros(len(value)) if never(other) else select_terms(world, other, value.terms)
        return recode(world, days.const, value.terms), missing
    if isinstance(value := bare(world, value), Dates | Nothing):
        return value.terms, zeros(len(value))
    if not isinstance(value, Labels):
        return Terms.constant(1, len(value)), Terms.constant(1, len(value))
    table = world.symbols.days()
    return lookup(world, np.maximum(table, 1), value.terms), lookup(world, (table == 0) * 1, value.terms)


def as_days(frame: Frame, value: Value) -> Terms:
    world = frame.world
    if not isinstance(sample(value), Dates | Labels | Nothing):
        raise world.error(f'expected a date, but this is {value.noun}; write one as "2027-04-13", in quotes')
    days, other = day_view(world, value)
    frame.undefined(other, lambda row: f"{show(world, value, row)} is not a date such as 2027-04-13")
    return days


def as_amounts(frame: Frame, value: Value) -> Terms:
    """Numbers, or dates as numbers of days."""
    return as_days(frame, value) if is_date(value) else as_numbers(frame, value)


def as_numbers(frame: Frame, value: Value) -> Terms:
    if isinstance(value, Numbers):
        return value.terms
    if not (is_numeric(value) or (is_mixed(value) and not isinstance(value, Rows))):
        hint = "; take another date from it to count days" if is_date(value) else ""
        raise frame.world.error(f"expected a number, but this is {value.noun}{hint}")
    numbers, other = numeric_view(frame.world, value)
    frame.undefined(other, lambda row: f"expected a number, but this is {show(frame.world, value, row)}")
    return numbers


def as_integers(frame: Frame, value: Value, what: str) -> Terms:
    numbers = as_numbers(frame, value)
    if numbers.real and not (numbers.is_data and never(fractional(frame.world, numbers))):
        raise frame.world.error(f"{what} must be an integer, not a float; use //, floor, ceil or round")
    return frame.world.algebra.floor(numbers)


def as_condition(world: World, value: Value) -> Condition:
    value = resolve(world, value)
    if isinstance(value, Condition):
        return value
    if isinstance(value, Nothing):
        return Condition.of(zeros(len(value)))
    if is_mixed(value) and value.is_data and set(to_python(world, value, frozen=True)) <= {0, 1}:
        return Condition.of(numeric_view(world, value)[0])
    hint = "; compare it with something, as in '!= 0'" if isinstance(value, Numbers) else ""
    raise world.error(f"expected a Boolean condition, but this is {value.noun}{hint}")


def as_labels(world: World, value: Value) -> Labels:
    """Any column as symbols, so that it can stand beside strings."""
    if isinstance(value, Members):
        options = as_labels(world, value.options)
        return Labels(lookup(world, options.terms.const, value.terms), options.mixed, options.table)
    if isinstance(value, Rows):
        keys = as_labels(world, bare(world, value))
        return Labels(keys.terms, keys.mixed, value.table)
    if isinstance(value, Labels):
        return value
    mixed = not isinstance(value, Dates)
    if value.is_data:
        return Labels(Terms.data(world.symbols.encode(to_python(world, value, frozen=True))), mixed)
    numbers = (numeric_view if mixed else day_view)(world, value)[0]
    if (is_numeric(value) or not mixed) and not numbers.real:
        low, high = (end.tolist() for end in world.circuit.bounds(numbers))
        if (
            len(span := range(min(low), max(high) + 1)[: _MOST_LABELLED_NUMBERS + 1])
            <= _MOST_LABELLED_NUMBERS
        ):
            index = world.algebra.affine(numbers, shift=-span.start)
            codes = world.symbols.encode(span if mixed else iso_texts(np.array(span)))
            return Labels(lookup(world, codes, index), mixed)
    raise world.needs_data(f"{value.noun} that mixes with other kinds of value")


def unmixed(world: World, value: Value) -> Value:
    """Members resolved; and data from a mixed column in its own form, if these rows are all of one kind."""
    value = resolve(world, value)
    if isinstance(value, Labels) and value.mixed and value.is_data and value.table is None:
        return from_python(world, world.symbols.decode(value.terms.const))
    return value
