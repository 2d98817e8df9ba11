"""Columns of scalars, each a number or an affine function of one node."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lsm.compiler.columns import Array, filled, pick


@dataclass(frozen=True, slots=True, eq=False)
class Terms:
    """`coef * node + const` for each row. Node 0 stands for zero, so a row with that node is data.

    `coef` and `const` are both int64 or both float64. The arrays are shared and must not be written to.
    """

    node: Array
    coef: Array
    const: Array

    @classmethod
    def data(cls, values: Array) -> Self:
        dtype = np.float64 if values.dtype.kind == "f" else np.int64
        return cls(
            filled(0, len(values), np.int32), filled(0, len(values), dtype), values.astype(dtype, copy=False)
        )

    @classmethod
    def constant(cls, value: float, length: int) -> Self:
        return cls.data(filled(value, length, np.float64 if isinstance(value, float) else np.int64))

    @classmethod
    def nodes(cls, nodes: Array, real: bool = False) -> Self:
        dtype = np.float64 if real else np.int64
        return cls(
            nodes.astype(np.int32, copy=False), filled(1, len(nodes), dtype), filled(0, len(nodes), dtype)
        )

    @staticmethod
    def concat(parts: Sequence["Terms"]) -> "Terms":
        """The rows of all parts in turn; floats if any part is."""
        if len(parts) == 1:
            return parts[0]
        if not parts:
            return Terms.constant(0, 0)
        return Terms(
            np.concatenate([part.node for part in parts]),
            np.concatenate([part.coef for part in parts]),
            np.concatenate([part.const for part in parts]),
        )

    @staticmethod
    def interleave(parts: Sequence["Terms"]) -> "Terms":
        """Row 0 of each part, then row 1 of each, and so on."""
        if len(parts) == 1:
            return parts[0]
        return Terms.concat(parts)[np.arange(len(parts) * len(parts[0])).reshape(len(parts), -1).T.ravel()]

    @staticmethod
    def assemble(length: int, parts: Sequence[tuple[Array, "Terms"]]) -> "Terms":
        """A column from (indices or mask, terms) pairs. Later parts win, and the rest is 0."""
        dtype = np.float64 if any(terms.real for _, terms in parts) else np.int64
        whole = Terms(np.zeros(length, np.int32), np.zeros(length, dtype), np.zeros(length, dtype))
        for rows, terms in parts:
            whole.node[rows], whole.coef[rows], whole.const[rows] = terms.node, terms.coef, terms.const
        return whole

    @staticmethod
    def where(mask: Array, chosen: "Terms", other: "Terms") -> "Terms":
        return Terms(
            np.where(mask, chosen.node, other.node),
            np.where(mask, chosen.coef, other.coef),
            np.where(mask, chosen.const, other.const),
        )

    def __len__(self) -> int:
        return len(self.node)

    def __getitem__(self, rows: Array | slice) -> "Terms":
        return Terms(pick(self.node, rows), pick(self.coef, rows), pick(self.const, rows))

    @property
    def real(self) -> bool:
        return self.const.dtype.kind == "f"

    @property
    def symbolic(self) -> Array:
        """Which rows depend on variables."""
        mask: Array = self.node != 0
        return mask

    @property
    def is_data(self) -> bool:
        return not np.count_nonzero(self.node if self.node.strides[0] else self.node[:1])

    def as_real(self) -> "Terms":
        if self.real:
            return self
        return Terms(self.node, self.coef.astype(np.float64), self.const.astype(np.float64))
