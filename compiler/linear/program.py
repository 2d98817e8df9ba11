"""An integer linear program, and the way between its columns and a model's variables."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lsm.compiler.circuit import Circuit, Terms
from lsm.compiler.columns import Array
from lsm.compiler.native import Bytes, Indices, Reals, Struct


class Rows(NamedTuple):
    """A program in the making. The entries are in the order of their rows, and row -1 is the objective."""

    row: Array
    source: Array
    coef: Array
    limit: Array
    is_equality: Array
    defines: Array

    def extended(self, others: "Rows") -> "Rows":
        others = others._replace(row=others.row + len(self.limit))
        return Rows(*map(np.concatenate, zip(self, others, strict=True)))


class Matrix(Struct):
    """Line i has the entries from `start[i]` up to `start[i + 1]`."""

    start: Indices
    index: Indices
    coef: Reals


class Program(Struct):
    """Lower the sum of `cost * column`, while each row is at most, or equal to, its `limit`."""

    rows: Matrix
    limit: Reals
    is_equality: Bytes
    defines: Indices  # the column of the node that the row ties to its arguments, or -1

    columns: Matrix
    cost: Reals
    low: Reals
    high: Reals
    is_integer: Bytes
    is_held: Bytes  # something that is not linear depends on it, so it must stay as it is

    grain: float  # costs differ by at least this, or 0


@dataclass(frozen=True)
class Linearised:
    """The first columns are variables, or say whether a variable has some value. The others are `nodes`."""

    program: Program
    circuit: Circuit
    variable: Array
    value: Array  # or -1 for the variable itself
    nodes: Array
    is_partial: bool  # whether some variables are held

    def to_columns(self, assignment: Array) -> Array:
        own = assignment[self.variable]
        nodes = self.circuit.evaluate(assignment, self.nodes).of(Terms.nodes(self.nodes, True))
        columns = np.concatenate([np.where(self.value < 0, own, own == self.value), nodes])
        clipped: Array = columns.clip(self.program.low, self.program.high)
        return clipped

    def to_model(self, columns: Array, former: Array) -> Array:
        """Variables without a column keep their former values."""
        own, assignment = columns[: len(self.variable)].round().astype(np.int64), former.copy()
        is_set = (self.value < 0) | (own > 0)
        assignment[self.variable[is_set]] = np.where(self.value < 0, own, self.value)[is_set]
        return assignment
