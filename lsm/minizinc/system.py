"""A FlatZinc model as relations between slots, and what its predicates use to add theirs."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lsm.compiler.columns import Array, lengths, offsets_of, spans
from lsm.minizinc.parser import TRUE, UNBOUNDED, Calls, Flat, Ragged
from lsm.minizinc.relations import Kind, Relations

Column = Array | int


class Part(NamedTuple):
    """Some inputs of each row: one slot or a list of them, and their coefficients."""

    slots: Array | Ragged | int
    coef: Column = 1

    def as_lists(self, rows: int) -> Ragged:
        if isinstance(self.slots, Ragged):
            return self.slots
        return Ragged(np.asarray(self.slots), np.arange(rows + 1))


@dataclass
class Arrangement:
    """A constraint that moves keep true. Its slots take their values, from 0, from a list variable."""

    kind: str  # circuit, subcircuit or inverse
    slots: Array  # the successors; or a permutation and then its inverse
    token: int
    # If they are needed, the nodes on a circuit's list and then their positions.
    order: Array = field(default_factory=lambda: np.empty(0, np.int64))


class System:
    """It has the slots of the file, and then its own. The file's arrays are its first tables."""

    def __init__(self, flat: Flat) -> None:
        self.flat, self.low, self.high = flat, flat.low, flat.high
        self.families = sorted({calls.name for calls in flat.calls})
        self.requests: list[Request] = []
        self.arrangements: list[Arrangement] = []
        self.tables: list[Array] = []
        self.parts: list[Relations] = []
        self._fresh: list[Array] = []  # their least and greatest values
        self._size = len(flat.low)

    def fresh(self, count: int, low: Column = -UNBOUNDED, high: Column = UNBOUNDED) -> Array:
        self._fresh.append(np.column_stack([np.broadcast_to(end, count) for end in (low, high)]))
        self._size += count
        return np.arange(self._size - count, self._size)

    def table(self, values: Array) -> int:
        self.tables.append(values)
        return len(self.flat.low) + len(self.tables) - 1

    def finish(self) -> Relations:
        """Returns the relations so far, and makes the columns by slot cover the fresh ones."""
        low, high = np.concatenate([np.empty((0, 2), np.int64), *self._fresh]).T
        flat, more = self.flat, (0, len(low))
        self.low, self.high = np.append(flat.low, low), np.append(flat.high, high)
        self.holes = np.pad(flat.holes, more, constant_values=-1)
        self.declared_at = np.pad(flat.declared_at, more, constant_values=-1)
        self.is_decision, self.is_boolean = (
            np.pad(flat.is_decision, more),
            np.pad(flat.sort == ord("b"), more),
        )
        self.is_variable = (self.declared_at >= 0) | (np.arange(self._size) >= len(self.flat.low))
        self.is_variable &= self.low != self.high
        self.parts = [Relations.concat(self.parts)]
        return self.parts[0]

    def widths(self, slots: Array) -> Array:
        """From the least value of each to its greatest, which may be more than an integer holds."""
        widths: Array = self.high[slots].astype(np.float64) - self.low[slots]
        return widths

    def must_hold(self, relations: Relations) -> Array:
        """Which truths are required, rather than reified or forbidden."""
        mask: Array = ~self.is_variable[relations.result] & (self.low[relations.result] != relations.negated)
        return mask


class Writer:
    """Adds relations for some calls, one for each. `of` picks or repeats calls."""

    def __init__(self, system: System, calls: Calls) -> None:
        self.system, self.calls, self.flat = system, calls, system.flat

    def of(self, rows: Array) -> "Writer":
        name, *columns = self.calls
        return Writer(self.system, Calls(name, *(column[rows] for column in columns)))

    def list(self, arrays: Array) -> Ragged:
        return self.flat.members.take(arrays)

    def require(self, holds: Array, message: str) -> None:
        if not holds.all():
            raise self.flat.text.error(self.calls.token[holds.argmin()], f"{self.calls.name} {message}")

    def alike(self, *arrays: Array) -> tuple[Ragged, ...]:
        """Lists that must have one length."""
        lists = tuple(map(self.list, arrays))
        for other in lists[1:]:
            self.require(lengths(other.offsets) == lengths(lists[0].offsets), "takes arrays of one length")
        return lists

    def add(
        self, kind: Kind, *parts: Part, result: Column = TRUE, negated: bool = False, datum: Column = 0
    ) -> None:
        calls, size = self.calls, len(self.calls.token)
        if not size:
            return
        lists = [part.as_lists(size) for part in parts]
        offsets = np.sum([items.offsets for items in lists], axis=0)
        inputs, coef, at = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.int64), offsets[:-1]
        for part, items in zip(parts, lists, strict=True):
            places = spans(at, counts := lengths(items.offsets))
            inputs[places], coef[places], at = items.items, part.coef, at + counts
        family = self.system.families.index(calls.name)
        by_row = (kind, result, negated, datum, calls.defines, family, calls.token)
        columns = [*(np.broadcast_to(column, size) for column in by_row), inputs, coef, offsets]
        self.system.parts.append(Relations(*columns))

    def confine(self, slots: Array, low: Column, high: Column = UNBOUNDED) -> None:
        """Keep a slot of each call within limits that its domain does not already see to."""
        for sign, limit, end in ((-1, low, self.flat.low), (1, high, self.flat.high)):
            rows = (sign * end[slots] > sign * limit).nonzero()[0]
            limits = np.broadcast_to(limit, len(slots))[rows]
            self.of(rows).add(Kind.AT_MOST, Part(slots[rows], sign), Part(TRUE, -sign * limits))

    def confine_all(self, lists: Ragged, low: int) -> None:
        self.of(np.arange(len(self.calls.token)).repeat(lengths(lists.offsets))).confine(lists.items, low)


class Request(NamedTuple):
    """One call that asks for an arrangement, of some arrays with their first indices."""

    kind: str
    out: Writer
    arrays: list[Array]
    firsts: list[int]

    @property
    def token(self) -> int:
        return int(self.out.calls.token[0])

    def define(self, kind: Kind, results: Array, *parts: Part, datum: int = 0) -> None:
        self.out.of(0 * results).add(kind, *parts, result=results, datum=datum)

    def read(self, slots: Array, indices: Array) -> Array:
        """Fresh slots for `slots[index]`, counting from 0."""
        vector, shifted, results = map(self.out.system.fresh, (1, len(indices), len(indices)))
        self.define(Kind.VECTOR, vector, Part(rows_of(slots[None])))
        self.define(Kind.SUM, shifted, Part(indices), Part(TRUE))
        self.define(Kind.ELEMENT, results, Part(shifted), Part(vector.item()))
        return results


def rows_of(matrix: Array) -> Ragged:
    return Ragged(matrix.ravel(), offsets_of(np.full(len(matrix), matrix.shape[1])))
