"""Columns of the language's values: one value for each row of a frame, held in a few `Terms`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, filled, lengths

if TYPE_CHECKING:
    from lsm.compiler.ground.arrays import Indexed
    from lsm.compiler.ground.graphs import Graph
    from lsm.compiler.ground.lists import ListVariables
    from lsm.compiler.ground.variables import Permutations

Change = Callable[[Terms], Terms]
Fields = Mapping[str, "Value"]


def zeros(length: int) -> Terms:
    return Terms.constant(0, length)


def complement(truth: Terms) -> Terms:
    return Terms(truth.node, -truth.coef, 1 - truth.const)


def rows_of(terms: Terms, rows: Array | slice) -> Terms:
    """`terms[rows]`, at no cost if every row is the same one."""
    if isinstance(rows, slice) or rows.strides[0] or not len(rows):
        return terms[rows]
    columns = (terms.node, terms.coef, terms.const)
    return Terms(*(filled(column[rows[0]], len(rows), column.dtype) for column in columns))


class Value:
    """A column. Subclasses say how its rows are rearranged, and everything else builds on that."""

    noun = "a value"

    def __len__(self) -> int:
        raise NotImplementedError

    @property
    def is_data(self) -> bool:
        raise NotImplementedError

    def map(self, change: Change, length: int) -> Self:
        """The column of `length` rows that results when `change` is applied to each of its `Terms`."""
        raise NotImplementedError

    def take(self, rows: Array | slice) -> Self:
        """The rows with the given numbers."""
        length = len(range(len(self))[rows] if isinstance(rows, slice) else rows)
        return self.map(lambda terms: rows_of(terms, rows), length)

    @cached_property
    def cache(self) -> dict[object, Any]:
        """Search structures over this column, which live as long as it does."""
        return {}


class Scalars(Value):
    """Values that one number stands for."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms

    def __len__(self) -> int:
        return len(self.terms)

    @property
    def is_data(self) -> bool:
        return self.terms.is_data

    def map(self, change: Change, length: int) -> Self:
        return self.like(change(self.terms))

    def like(self, terms: Terms) -> Self:
        return type(self)(terms)


class Nothing(Scalars):
    """Stands where there is no value to tell the type by: in an empty list, or for an undefined entry."""


class Numbers(Scalars):
    noun = "a number"


class Dates(Scalars):
    """Dates by their numbers (see `days`). Wherever it meets a string, a date is its ISO text."""

    noun = "a date"


class Labels(Scalars):
    """Strings by their codes in `Symbols`; if `mixed`, other things too, such as the keys of `table`."""

    noun = "a string"

    def __init__(self, terms: Terms, mixed: bool = False, table: Table | None = None) -> None:
        self.terms, self.mixed, self.table = terms, mixed, table

    def like(self, terms: Terms) -> Labels:
        return Labels(terms, self.mixed, self.table)


class Members(Scalars):
    """Members of a data set by their numbers in it, which keeps a decision variable in plain sight."""

    def __init__(self, terms: Terms, options: Value) -> None:
        self.terms, self.options, self.noun = terms, options, options.noun

    def like(self, terms: Terms) -> Members:
        return Members(terms, self.options)


@dataclass(eq=False)
class Table:
    """`identity` is the `key` columns if those are `unique`, and otherwise tells all rows apart."""

    name: str
    columns: dict[str, Value]
    key: tuple[str, ...]
    identity: Value
    unique: bool
    keyed: bool = field(default=False, init=False)

    @cached_property
    def rows(self) -> Rows:
        return Rows(Terms.data(np.arange(len(self.identity))), self)


class Rows(Scalars):
    """Rows of a table by their numbers."""

    noun = "a row"

    def __init__(self, terms: Terms, table: Table) -> None:
        self.terms, self.table = terms, table

    def like(self, terms: Terms) -> Rows:
        return Rows(terms, self.table)


class Graphs(Scalars):
    """Graphs by their numbers in `graphs`."""

    noun = "a graph"

    def __init__(self, terms: Terms, graphs: tuple[Graph, ...]) -> None:
        self.terms, self.graphs = terms, graphs

    def like(self, terms: Terms) -> Graphs:
        return Graphs(terms, self.graphs)


class Condition(Value):
    """Booleans. Their truth and their proximity are each built on first use, since most need just one.

    `proximity(holds)` builds h of the condition, or of its negation. Without it, h is 0 or 1.
    """

    noun = "a Boolean"

    def __init__(
        self, length: int, truth: Callable[[], Terms], proximity: Callable[[bool], Terms] | None = None
    ) -> None:
        self._length, self._build_truth, self._build_h = length, truth, proximity
        self._truth: Terms | None = None
        self._h: dict[bool, Terms] = {}

    @staticmethod
    def of(truth: Terms) -> Condition:
        condition = Condition(len(truth), lambda: truth)
        condition._truth = truth
        return condition

    def __len__(self) -> int:
        return self._length

    @property
    def graded(self) -> bool:
        """Whether h says more than the truth does."""
        return self._build_h is not None

    @property
    def is_data(self) -> bool:
        return self.truth().is_data

    def truth(self) -> Terms:
        if self._truth is None:
            self._truth = self._build_truth()
        return self._truth

    def h(self, holds: bool = True) -> Terms:
        if self._build_h is None:
            return complement(self.truth()) if holds else self.truth()
        if holds not in self._h:
            self._h[holds] = self._build_h(holds)
        return self._h[holds]

    def negated(self) -> Condition:
        proximity = (lambda holds: self.h(not holds)) if self.graded else None
        return Condition(len(self), lambda: complement(self.truth()), proximity)

    def map(self, change: Change, length: int) -> Condition:
        if self._truth is not None and not self.graded:
            return Condition.of(change(self._truth))
        proximity = (lambda holds: change(self.h(holds))) if self.graded else None
        return Condition(length, lambda: change(self.truth()), proximity)


class Tuples(Value):
    """Tuples of one length, which is not 0. An `unordered` pair is an edge, and a run has `fields`."""

    noun = "a tuple"

    def __init__(self, parts: list[Value], unordered: bool = False, fields: Fields | None = None) -> None:
        self.parts, self.unordered, self.fields = parts, unordered, fields or {}

    def __len__(self) -> int:
        return len(self.parts[0])

    @property
    def is_data(self) -> bool:
        return all(part.is_data for part in self.parts)

    def map(self, change: Change, length: int) -> Tuples:
        fields = {name: column.map(change, length) for name, column in self.fields.items()}
        return Tuples([part.map(change, length) for part in self.parts], self.unordered, fields)


class Ranges(Value):
    """`low..high`, never expanded until something loops over it."""

    noun = "a set"

    def __init__(self, low: Terms, high: Terms) -> None:
        self.low, self.high = low, high

    def __len__(self) -> int:
        return len(self.low)

    @property
    def is_data(self) -> bool:
        return self.low.is_data and self.high.is_data

    def map(self, change: Change, length: int) -> Ranges:
        return Ranges(change(self.low), change(self.high))


@dataclass(eq=False, repr=False)
class Pool:
    """The items that the rows of a `Lists` are cut from.

    An item is there only where `present` says so. `repeats` marks sets whose equal items, which variables
    decide, are still to be merged. `permutations` is set if each row is a permutation variable.
    """

    items: Value
    present: Terms | None = None
    is_set: bool = False
    repeats: bool = False
    permutations: Permutations | None = None


class Lists(Value):
    """Lists or sets: each is `count` items of a shared pool, from `start` on."""

    def __init__(self, start: Terms, count: Terms, pool: Pool) -> None:
        self.start, self.count, self.pool = start, count, pool
        self.noun = "a set" if pool.is_set else "a list"

    @staticmethod
    def cut(pool: Pool, offsets: Array) -> Lists:
        return Lists(Terms.data(offsets[:-1]), Terms.data(lengths(offsets)), pool)

    @staticmethod
    def single(pool: Pool) -> Lists:
        return Lists.cut(pool, np.array([0, len(pool.items)]))

    def __len__(self) -> int:
        return len(self.start)

    @property
    def is_fixed(self) -> bool:
        """Whether data decides which items each list has, though perhaps not their values."""
        return self.start.is_data and self.count.is_data and self.pool.present is None

    @property
    def is_data(self) -> bool:
        return self.is_fixed and self.pool.items.is_data

    def map(self, change: Change, length: int) -> Lists:
        return Lists(change(self.start), change(self.count), self.pool)


@dataclass(eq=False, repr=False)
class Paths(Lists):
    """List variables, perhaps with some items `before` and `after`, and perhaps taken in `pairs`.

    Operations that know of them read the facts of their deal. To all others they are `plain` lists.
    """

    variables: ListVariables
    numbers: Array
    before: tuple[Value, ...] = ()
    after: tuple[Value, ...] = ()
    pairs: str | None = None  # "pairwise" or "cycle"
    noun = "a list"

    @cached_property
    def plain(self) -> Lists:
        return self.variables.spelled_out(self)

    @cached_property
    def start(self) -> Terms:  # type: ignore[override]
        return self.plain.start

    @cached_property
    def pool(self) -> Pool:  # type: ignore[override]
        return self.plain.pool

    @cached_property
    def count(self) -> Terms:  # type: ignore[override]
        if self.is_data:
            return self.plain.count
        algebra, more = self.variables.world.algebra, len(self.before) + len(self.after)
        count = algebra.affine(self.variables.length(self.numbers), shift=more - (self.pairs == "pairwise"))
        return algebra.apply(Op.HINGE, count) if self.pairs else count

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def is_bare(self) -> bool:
        return not (self.before or self.after or self.pairs)

    @property
    def is_fixed(self) -> bool:
        return self.count.is_data and self.plain.is_fixed

    @property
    def is_data(self) -> bool:
        return self.variables.known is not None

    def map(self, change: Change, length: int) -> Lists:  # type: ignore[override]
        numbers = change(Terms.data(self.numbers))
        if not numbers.is_data:
            return self.plain.map(change, length)
        before, after = (tuple(v.map(change, length) for v in ends) for ends in (self.before, self.after))
        return Paths(self.variables, numbers.const, before, after, self.pairs)


class Arrays(Value):
    """A declared array, or the parts of it that some leading indices select.

    `ranks` has a column of zeros, and then for each index given its number within its index set.
    """

    noun = "an array"

    def __init__(self, array: Indexed, ranks: list[Terms]) -> None:
        self.array, self.ranks = array, ranks

    def __len__(self) -> int:
        return len(self.ranks[0])

    @property
    def is_data(self) -> bool:
        return self.array.is_data and all(rank.is_data for rank in self.ranks)

    def map(self, change: Change, length: int) -> Arrays:
        return Arrays(self.array, [zeros(length), *map(change, self.ranks[1:])])
