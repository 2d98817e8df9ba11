"""The few forms that all predicates come down to. A *relation* says that a slot is a function of others."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum, auto

import numpy as np

from lsm.compiler.columns import Array, join, lengths, offsets_of, spans

OPTIONAL = 1  # the datum of cases that are no constraint, and only offer to define their result


class Kind(IntEnum):
    # Truths. `sum` is that of the inputs, each times its `coef`.
    EQUAL = 0  # sum == 0
    AT_MOST = auto()  # sum <= 0
    ANY = auto()  # of the inputs, negated where `coef` is negative
    ODD = auto()  # the sum
    MEMBER = auto()  # of the set `datum`

    # Integers.
    SUM = auto()
    LOOKUP = auto()  # entry number `sum` of the table `datum`
    VECTOR = auto()  # holds its inputs, for elements to share
    ELEMENT = auto()  # (index from 1, vector)
    CASES = auto()  # (conditions..., values...)
    TIMES = auto()
    DIVIDE = auto()
    MODULO = auto()
    POWER = auto()
    ABSOLUTE = auto()
    EXTREME = auto()  # the greatest input, or the least if `datum` is -1
    COUNT = auto()  # the sum of `coef` over the inputs that equal the first
    AMONG = auto()  # how many are in the set `datum`
    DISTINCT = auto()

    # Proximities, whose result is 0.
    REPEATS = auto()
    REPEATS_EXCEPT = auto()  # in the set `datum`
    OVERLAP = auto()  # (starts..., lengths...)
    OVERLOAD = auto()  # (capacity, starts..., lengths..., uses...)
    BOXES = auto()  # (x..., y..., widths..., heights...)
    POLE = auto()  # whether a power divides by zero


@dataclass(frozen=True)
class Relations:
    """`result` is the function of a row's inputs, or its negation if `negated`."""

    kind: Array
    result: Array
    negated: Array
    datum: Array
    defines: Array  # the slot that the file says it defines, or -1
    family: Array  # the number of its predicate among those in use
    token: Array
    inputs: Array
    coef: Array
    offsets: Array

    def __len__(self) -> int:
        return len(self.kind)

    def __getitem__(self, rows: Array) -> "Relations":
        counts = self.offsets[rows + 1] - self.offsets[rows]
        items = spans(self.offsets[rows], counts)
        columns = {name: getattr(self, name)[rows] for name in _BY_ROW}
        return Relations(
            **columns, inputs=self.inputs[items], coef=self.coef[items], offsets=offsets_of(counts)
        )

    def without(self, places: Array) -> "Relations":
        """Less one input of each row."""
        items, offsets = self.offsets[:-1] + places, self.offsets - np.arange(len(self.offsets))
        return replace(
            self, inputs=np.delete(self.inputs, items), coef=np.delete(self.coef, items), offsets=offsets
        )

    def solved(self, places: Array) -> "Relations":
        """Equations and odd sums, each as the function that gives one input, whose coefficient is 1 or -1."""
        items, rest, is_odd = self.offsets[:-1] + places, self.without(places), self.kind == Kind.ODD
        coef = rest.coef * np.where(is_odd, 1, -self.coef[items]).repeat(lengths(rest.offsets))
        kind = np.where(is_odd, Kind.ODD, Kind.SUM)
        return replace(rest, kind=kind, result=self.inputs[items], negated=is_odd, coef=coef)

    @staticmethod
    def concat(parts: list["Relations"]) -> "Relations":
        columns = {
            name: join([getattr(part, name) for part in parts], np.bool_ if name == "negated" else np.int64)
            for name in (*_BY_ROW, "inputs", "coef")
        }
        return Relations(**columns, offsets=offsets_of(join([lengths(part.offsets) for part in parts])))


_BY_ROW = [field.name for field in fields(Relations)][:-3]
