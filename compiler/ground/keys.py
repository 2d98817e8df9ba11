"""Finds values among the members of a data column, whether data or variables decide what is sought."""

from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, extent, owners, runs, stable_order
from lsm.compiler.ground.coercion import (
    as_labels,
    bare,
    day_view,
    is_date,
    is_mixed,
    is_numeric,
    numeric_view,
    sample,
)
from lsm.compiler.ground.values import Dates, Lists, Members, Numbers, Rows, Tuples, Value, complement, zeros
from lsm.compiler.ground.vectors import (
    certain,
    either,
    exceeds,
    fractional,
    lookup,
    never,
    offset,
    only_where,
    outside,
    recode,
    vanishes,
)
from lsm.compiler.ground.world import World

_DENSE_TABLE = 1 << 22


class Found(NamedTuple):
    """Where each value stands, and the truth of its being absent, in which case the position is arbitrary."""

    position: Terms
    missing: Terms


def absent(length: int) -> Found:
    return Found(zeros(length), Terms.constant(1, length))


def find_in_range(world: World, value: Value, low: Terms, high: Terms) -> Found:
    numbers, missing = numeric_view(world, value)
    if numbers.real and numbers.is_data:
        is_huge = np.abs(numbers.const) >= 2.0**63
        missing = either(world, missing, Terms.data(is_huge.astype(np.int64)))
        numbers = Terms.data(np.where(is_huge, 0.0, numbers.const))
    if numbers.real:
        missing, numbers = either(world, missing, fractional(world, numbers)), world.algebra.floor(numbers)
    missing = either(world, missing, outside(world, numbers, low, high))
    if not never(missing):
        numbers = Terms.where(certain(missing), low, numbers)
    if numbers.is_data and low.is_data:
        return Found(Terms.data(numbers.const - low.const), missing)
    return Found(world.algebra.subtract(numbers, low), missing)


def as_tuples(world: World, value: Value) -> Value:
    """Members and rows looked through, and lists of one length as tuples, so that [1, 2] names (1, 2)."""
    if not isinstance(sample(value), Tuples | Lists):
        return value
    value = bare(world, value)
    if isinstance(value, Lists) and value.is_fixed and not value.pool.is_set and len(value):
        counts = value.count.const
        if 0 < counts[0] <= 64 and (counts == counts[0]).all():
            return Tuples([value.pool.items.take(value.start.const + k) for k in range(counts[0])])
    return value


def spellings(world: World, value: Value) -> list[list[Value]]:
    """The parts of a key, with tuples flattened: as written, and then with its edges turned around."""
    value = as_tuples(world, value)
    if not isinstance(value, Tuples):
        return [[value]]
    parts = [spellings(world, part) for part in value.parts]
    orders = [parts, parts[::-1]] if value.unordered else [parts]
    return [[leaf for part in choice for leaf in part] for order in orders for choice in product(*order)]


def leaves(world: World, value: Value) -> list[Value]:
    return spellings(world, value)[0]


class _Codes:
    """The distinct numbers of a column, in rising order."""

    def __init__(self, codes: Array) -> None:
        self.codes = codes

    @staticmethod
    def of(column: Array) -> tuple["_Codes", Array]:
        """The codes of a column, and the rank of each row among them."""
        low, high = extent(column)
        if column.dtype.kind == "i" and high - low < 4 * len(column):
            is_used = np.zeros(high - low + 1, bool)
            is_used[places := column - low] = True
            return _Codes(is_used.nonzero()[0] + low), (is_used.cumsum() - 1).take(places)
        is_small = column.dtype.kind == "i" and high - low < 2**62
        order = stable_order(column - low) if is_small else column.argsort()
        bounds, ranks = runs(column[order]), np.empty(len(column), np.int64)
        ranks[order] = owners(bounds)
        return _Codes(column[order[bounds[:-1]]]), ranks

    @cached_property
    def _dense(self) -> Array:
        """The rank of each number from just below the codes to just above, -1 if it is not one."""
        table = np.full(self.codes[-1] - self.codes[0] + 3, -1)
        table[self.codes - self.codes[0] + 1] = np.arange(len(self.codes))
        return table

    def find(self, world: World, terms: Terms) -> Found:
        codes, count = self.codes, len(terms)
        span = codes[-1].item() - codes[0].item() + 1
        whole = codes.dtype.kind == "i" and not terms.real
        if whole and span == len(codes):
            low, high = (Terms.constant(int(end), count) for end in codes[[0, -1]])
            return find_in_range(world, Numbers(terms), low, high)
        if terms.is_data and whole and span < 8 * len(codes):
            rank = self._dense.take(terms.const - codes[0] + 1, mode="clip")
            return Found(Terms.data(rank.clip(min=0)), Terms.data(rank < 0))
        if terms.is_data:
            rank = codes.searchsorted(terms.const).clip(max=len(codes) - 1)
            return Found(Terms.data(rank), Terms.data(codes[rank] != terms.const))
        return self._look_up(world, terms) if whole and span < _DENSE_TABLE else self._bisect(world, terms)

    def _look_up(self, world: World, terms: Terms) -> Found:
        codes = self.codes
        rank = lookup(world, self._dense, world.algebra.affine(terms, shift=1 - codes[0]))
        low, high = world.circuit.bounds(terms)
        holes = codes.searchsorted(high, "right") - codes.searchsorted(low) <= high - low
        return Found(rank, only_where(holes, lambda rows: exceeds(world, zeros(len(rows)), rank[rows])))

    def _bisect(self, world: World, terms: Terms) -> Found:
        algebra, rank = world.algebra, zeros(len(terms))
        for bit in reversed(range((len(self.codes) - 1).bit_length())):
            probe = lookup(world, self.codes, algebra.affine(rank, shift=1 << bit))
            rank = algebra.add(rank, algebra.affine(complement(exceeds(world, probe, terms)), 1 << bit))
        rank = lookup(world, np.arange(len(self.codes)), rank)
        gap = algebra.subtract(lookup(world, self.codes, rank), terms)
        return Found(rank, complement(vanishes(world, gap)))


class Keys:
    """An index on a data column. `first[i]` is the first row equal to row i."""

    def __init__(self, world: World, members: Value) -> None:
        spelled = spellings(world, members)
        self.size, self.width = len(members), len(spelled[0])
        self._numeric = [all(map(is_numeric, parts)) for parts in zip(*spelled, strict=True)]
        self._dated = [all(map(is_date, parts)) for parts in zip(*spelled, strict=True)]
        self._members = members if isinstance(members, Rows) else None
        self._digits: list[_Codes] = []
        self._prefixes: list[_Codes] = []  # Ranking after each part keeps the combined codes small.
        self.first = key = np.zeros(0, np.int64)
        if not self.size:
            return
        for place, parts in enumerate(zip(*spelled, strict=True)):
            codes, digit = _Codes.of(np.concatenate([self._codes(world, place, p)[0].const for p in parts]))
            self._digits.append(codes)
            if place:
                codes, digit = _Codes.of(key * len(codes.codes) + digit)
                self._prefixes.append(codes)
            key = digit
        self._rows = np.empty(key.max() + 1, np.int64)
        self._rows[key[::-1]] = np.arange(len(key))[::-1] % self.size
        self.first = self._rows[key[: self.size]]

    @staticmethod
    def of(world: World, members: Value) -> "Keys":
        if Keys not in members.cache:
            members.cache[Keys] = Keys(world, members)
        keys: Keys = members.cache[Keys]
        return keys

    @property
    def distinct(self) -> Array:
        """The rows that repeat no earlier one."""
        return np.flatnonzero(self.first == np.arange(self.size))

    def find(self, world: World, value: Value) -> Found:
        if isinstance(value, Rows) and not value.is_data:
            value = Members(value.terms, value.table.rows)
        if isinstance(value, Members) and len(value.options):
            position, missing = self.find(world, value.options)
            if never(missing):
                return Found(recode(world, position.const, value.terms), zeros(len(value)))
            table = np.where(missing.const, -1, position.const)
            return Found(recode(world, table, value.terms), lookup(world, missing.const, value.terms))
        parts = leaves(world, value)
        if self.width == 1 and len(parts) > 1:  # Among members of mixed kinds, a tuple is one symbol.
            parts = [value]
        if self.width > 1 and self._members is not None and is_mixed(value):  # as in `T | {"none"}`
            return Keys(world, as_labels(world, self._members)).find(world, value)
        if not self.size or len(parts) != self.width:
            return absent(len(value))
        key = missing = zeros(len(value))
        for place, part in enumerate(parts):
            codes, other = self._codes(world, place, part)
            digit, unknown = self._digits[place].find(world, codes)
            missing = either(world, missing, either(world, other, unknown))
            if place:
                combined = offset(world, key, digit, len(self._digits[place].codes))
                digit, unknown = self._prefixes[place - 1].find(world, combined)
                missing = either(world, missing, unknown)
            key = digit
        return Found(recode(world, self._rows, key), missing)

    def _codes(self, world: World, place: int, part: Value) -> tuple[Terms, Terms]:
        if self._numeric[place]:
            return numeric_view(world, part)
        if self._dated[place]:
            return day_view(world, part)
        return as_labels(world, part).terms, zeros(len(part))


def identity(world: World, value: Value) -> Terms:
    """A number for each row, the same exactly where the rows are equal."""
    if isinstance(value, Members | Rows | Dates):
        return value.terms
    if is_numeric(value):
        return numeric_view(world, value)[0]
    if not isinstance(value := as_tuples(world, value), Tuples):
        return as_labels(world, value).terms
    if value.is_data:
        return Terms.data(Keys(world, value).first)
    combined = zeros(len(value))
    for part in value.parts:
        if (digit := identity(world, part)).real:
            raise world.needs_data("a float in a tuple that is told apart from others")
        low, high = world.circuit.bounds(digit)
        scaled = world.algebra.affine(combined, high.max() - low.min() + 1, -low.min())
        combined = world.algebra.add(scaled, digit)
    return combined
