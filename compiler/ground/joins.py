"""Filters on data that tie a loop to those around it, run as joins so that rejected turns cost nothing.

A join only has to let through all that the filters would, since they still run on what is left.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from lsm.compiler.circuit import Overflow
from lsm.compiler.columns import Array, filled, group_offsets, join, lengths, stable_order
from lsm.compiler.ground.coercion import as_amounts, is_date, is_numeric, unmixed
from lsm.compiler.ground.comparison import check_comparable, is_exact
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.keys import Keys, as_tuples
from lsm.compiler.ground.matches import Limit, Matches, within
from lsm.compiler.ground.sequences import as_collection, capacity, spread
from lsm.compiler.ground.values import Ranges, Tuples, Value
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import ModelError
from lsm.dsl.syntax import Expression

_WORTH_SORTING = 0.25  # the share of all pairs, past which it is as quick to try them all
_MOST_LIMITS = 8
Link = tuple[Expression, str, Expression]


class _Index:
    """The rows of a data column, grouped by value."""

    def __init__(self, world: World, column: Value) -> None:
        self._world, self._column = world, column

    @cached_property
    def _groups(self) -> tuple[Keys, Array, Array]:
        keys = Keys(self._world, self._column)
        return keys, stable_order(keys.first), group_offsets(keys.first, keys.size)

    def equal_to(self, sought: Value) -> Matches:
        keys, order, offsets = self._groups
        if not keys.size or not len(sought):
            return Matches(0, ())
        group, missing = (terms.const for terms in keys.find(self._world, sought))
        group = np.where(missing, 0, group)
        return Matches.of_spans(order, offsets[group], np.where(missing, 0, lengths(offsets)[group]), True)


class _NoTie(Exception):
    """This comparison is of no use for a join."""


class Join:
    """Between the rows of an `outer` frame and the turns of an `inner` one, which all chunks share."""

    def __init__(self, outer: Frame, inner: Frame) -> None:
        self._world, self._outer, self._inner = outer.world, outer, inner
        self._most = _WORTH_SORTING * outer.size * inner.size

    def matches(self, filters: Sequence[Expression]) -> Matches | None:
        place = self._world.place
        found = self._best(filters)
        self._world.place = place
        return found

    def everything(self) -> Matches:
        rows, turns = self._outer.size, self._inner.size
        return Matches.of_spans(np.arange(turns), filled(0, rows), filled(turns, rows), in_order=True)

    def _best(self, filters: Sequence[Expression]) -> Matches | None:
        """The fewest matches that any of some filters gives, which must all hold."""
        options: list[Matches] = []
        limits: list[Limit] = []
        keys: list[tuple[Expression, Value]] = []
        for part in _conjuncts(filters):
            if isinstance(part, syntax.Logic):
                branches = [self._best([operand]) for operand in part.operands]
                options += [] if None in branches else [Matches.union(list(filter(None, branches)))]
                continue
            try:
                if part[1] == "==" and (key := self._key(part[0], part[2])):
                    keys.append(key)
                elif part[1] == "in" and (members := self._membership(part[0], part[2])):
                    options.append(members)
                else:
                    limits += self._limits(*part)
            except (_NoTie, ModelError, Overflow):  # The filter itself reports errors, if it gets that far.
                continue
        if keys:
            sides, sought = zip(*keys, strict=True)
            options.append(self._index(*sides).equal_to(Tuples(list(sought))))
        options += within(limits[:_MOST_LIMITS])
        worthwhile = (option for option in options if option.in_order or option.size <= self._most)
        return min(worthwhile, key=lambda option: option.size, default=None)

    def _is_inner(self, node: Expression) -> bool:
        used = node.free_names
        return not used.isdisjoint(self._inner.names) and self._outer.names.isdisjoint(
            used - self._inner.names
        )

    def _is_outer(self, node: Expression) -> bool:
        return node.free_names.isdisjoint(self._inner.names)

    def _value(self, node: Expression) -> Value:
        """Of an expression that belongs to one side, for each of its rows."""
        memo, key = self._world.memo, (self._inner, node)
        if self._is_outer(node):
            value, faults = self._outer.attempt(node)
        elif self._is_inner(node):
            value, faults = memo[key] = memo.get(key) or self._inner.attempt(node)
        else:
            raise _NoTie
        if faults or not value.is_data:
            raise _NoTie
        return value

    def _index(self, *nodes: Expression) -> _Index:
        if (key := (self._inner, nodes)) not in self._world.memo:
            self._world.memo[key] = _Index(self._world, Tuples([self._value(node) for node in nodes]))
        index: _Index = self._world.memo[key]
        return index

    def _are_keys(self, one: Value, other: Value) -> bool:
        check_comparable(self._world, one, other)
        return is_exact(one) and is_exact(other)

    def _key(self, left: Expression, right: Expression) -> tuple[Expression, Value] | None:
        """The inner side of an equality, and what each row seeks."""
        for inner, outer in ((left, right), (right, left)):
            if self._is_inner(inner) and self._is_outer(outer):
                sought = self._value(outer)
                return (inner, sought) if self._are_keys(self._value(inner), sought) else None
        return None

    def _members(self, frame: Frame, value: Value) -> tuple[Array, Value]:
        """The owner and the value of each item."""
        inner = frame.child(np.arange(len(value)))
        lists = as_collection(inner, value)
        if inner.faults or capacity(self._world, lists).sum(dtype=np.float64) > self._most:
            raise _NoTie
        items = spread(self._world, lists)
        return items.owner, unmixed(self._world, items.values)

    def _membership(self, item: Expression, collection: Expression) -> Matches | None:
        if isinstance(value := self._value(collection), Ranges):
            return None
        if self._is_inner(item) and self._is_outer(collection):
            return self._seeking(item, *self._members(self._outer, value))
        if self._is_outer(item) and self._is_inner(collection):
            return self._equal(*self._members(self._inner, value), self._value(item))
        if not (isinstance(item, syntax.Display) and item.kind == "tuple" and len(item.items) == 2):
            raise _NoTie
        # `(u, v) in pairs`: the rows seek one part of a pair, which then seeks the other among the turns.
        side = int(self._is_inner(item.items[1]))
        inner, outer = item.items[side], item.items[1 - side]
        is_shared = collection.free_names.isdisjoint(self._outer.names | self._inner.names)
        if not (is_shared and self._is_inner(inner) and self._is_outer(outer)):
            raise _NoTie
        pairs = as_tuples(self._world, self._members(self._outer, value.take(slice(0, 1)))[1])
        if not isinstance(pairs, Tuples) or len(pairs.parts) != 2:
            raise _NoTie
        parts = []
        for at in (0, 1) if pairs.unordered else (side,):
            chunks = list(self._equal(np.arange(len(pairs)), pairs.parts[1 - at], self._value(outer)).chunks)
            rows, numbers = (join([chunk[column] for chunk in chunks]) for column in (0, 1))
            parts.append(self._seeking(inner, rows, pairs.parts[at].take(numbers)))
        return Matches.union(parts)

    def _seeking(self, inner: Expression, rows: Array, sought: Value) -> Matches:
        """Each of some rows with the turns at which an expression is what it seeks."""
        if not self._are_keys(self._value(inner), sought):
            raise _NoTie
        return self._index(inner).equal_to(Tuples([sought])).owned(rows)

    def _equal(self, turns: Array, values: Value, sought: Value) -> Matches:
        """Each row with the turns that offer what it seeks."""
        if not self._are_keys(values, sought):
            raise _NoTie
        found = _Index(self._world, values).equal_to(sought)
        if found.size > self._most:
            raise _NoTie
        return found.flipped().owned(turns).flipped()

    def _limits(self, left: Expression, operator: str, right: Expression) -> list[Limit]:
        if operator in (">", ">="):
            return self._limits(right, "<=", left)
        if operator == "in":
            if not isinstance(span := self._value(right), Ranges):
                raise _NoTie
            item = self._amount(left)
            low, high = (self._sided(right, end.const) for end in (span.low, span.high))
            return [_less(low, item), _less(item, high)]
        if operator in ("!=", "not in"):
            return []
        most = self._amount(right)
        if isinstance(left, syntax.Call) and left.name in ("abs", "hypot"):  # no part exceeds the whole
            parts = [self._amount(part) for part in left.arguments]
            return [_less(side, most) for part in parts for side in (part, part.reversed())]
        limit = _less(self._amount(left), most)
        return [limit, limit.reversed()] if operator == "==" else [limit]

    def _amount(self, node: Expression) -> Limit:
        """A number or a date, as the sum of an outer and an inner part."""
        if self._is_inner(node) or self._is_outer(node):
            if not (is_numeric(value := self._value(node)) or is_date(value)):
                raise _NoTie
            return self._sided(node, as_amounts(Frame(self._world, len(value)), value).const)
        if type(node) is not syntax.Chain or node.operators[0] not in "+-":
            raise _NoTie
        total = self._amount(node.operands[0])
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            part = self._amount(operand)
            total = _less(total, part if operator == "-" else part.reversed())
        return total

    def _sided(self, node: Expression, numbers: Array) -> Limit:
        numbers = numbers.astype(np.float64)
        if not (scale := float(np.abs(numbers).max())) < 1e300:
            raise _NoTie
        if self._is_inner(node):
            return Limit(np.zeros(self._outer.size), numbers, scale)
        return Limit(numbers, np.zeros(self._inner.size), scale)


def _less(one: Limit, other: Limit) -> Limit:
    return Limit(one.outer - other.outer, one.inner - other.inner, one.scale + other.scale)


def _conjuncts(filters: Sequence[Expression]) -> Iterator[Link | syntax.Logic]:
    """The single comparisons and the disjunctions that must all hold."""
    for node in filters:
        if isinstance(node, syntax.Comparison):
            yield from zip(node.operands, node.operators, node.operands[1:], strict=False)
        elif isinstance(node, syntax.Logic):
            yield from _conjuncts(node.operands) if node.operator == "and" else [node]
