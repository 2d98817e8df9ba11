"""A model as clauses and linear rows over integer variables, which is all that deduction reads.

Variable x has two *views*, numbered 2x for itself and 2x + 1 for its negative. A *literal* says that a view
exceeds a bound, and is one word with the bound above the view. So of two literals of one view the greater
implies the lesser, no range is ever expanded, and a Boolean is just a variable from 0 to 1.
"""

import math
from dataclasses import dataclass

import numpy as np

from lsm.compiler.columns import Array, group_offsets, lengths, owners, reduce_rows

VIEW_BITS = 24
VIEW = (1 << VIEW_BITS) - 1
NOT = ~VIEW | 1  # `literal ^ NOT` is its negation
WIDEST = 1 << 38  # no variable is this far from 0
TRUE = -1 << VIEW_BITS  # variable 0 is always 0
FALSE = TRUE ^ NOT


class Unfit(Exception):
    """The model has no formula of fewer than `at_least` entries."""

    def __init__(self, at_least: float = math.inf) -> None:
        self.at_least = at_least


def floors(low: Array, high: Array) -> Array:
    """By view, the strongest literal that these ranges make true."""
    bounds: Array = np.stack([low - 1, -high - 1], axis=1).ravel()
    return bounds << VIEW_BITS | np.arange(len(bounds))


@dataclass(frozen=True)
class Clauses:
    literals: Array
    offsets: Array

    def reduced(self, holds: Array, fails: Array) -> "Clauses":
        """Without the clauses that one of the literals satisfies, and without the literals that fail."""
        is_open = ~reduce_rows(np.logical_or, holds, self.offsets)
        kept = is_open.repeat(lengths(self.offsets)) & ~fails
        clause = (is_open.cumsum() - 1)[owners(self.offsets)[kept]]
        return Clauses(self.literals[kept], group_offsets(clause, int(is_open.sum())))


@dataclass(frozen=True)
class Rows:
    """If its condition holds, a row's sum of `coefs * views` is at most its limit. Coefs are positive."""

    conditions: Array
    limits: Array
    offsets: Array
    views: Array
    coefs: Array


@dataclass(frozen=True)
class Formula:
    """The last variable is the cost, which a row keeps at or above the objectives' weighted sum."""

    low: Array
    high: Array
    clauses: Clauses
    rows: Rows
    decisions: Array  # the model's variables that it has
    choices: Array  # their numbers here
    tests: tuple[Array, Array, Array]  # Booleans, and the variable and value whose equality each stands for
    is_exact: bool  # whether it has just the model's solutions
    is_in_order: bool  # whether its cost ranks them just as the objectives do

    @property
    def has_cost(self) -> bool:
        return bool(self.low[-1] < self.high[-1])
