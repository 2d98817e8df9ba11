"""Columns of scalars, each a number or an affine function of one node."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from lsm.compiler.columns import Array, compact, filled, join_compactly, pick


@dataclass(slots=True, eq=False)
class Terms:
    """`coef * node + const` for each row. Node 0 stands for zero, so a row with that node is data.

    `coef` and `const` are both int64 or both float64. Terms and their arrays are shared, and never changed.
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

    @staticmethod
    @lru_cache(maxsize=1024, typed=True)
    def constant(value: float, length: int) -> "Terms":
        return Terms.data(filled(value, length, np.float64 if isinstance(value, float) else np.int64))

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
            join_compactly([part.coef for part in parts]),
            join_compactly([part.const for part in parts]),
        )

    @staticmethod
    def interleave(parts: Sequence["Terms"]) -> "Terms":
        """Row 0 of each part, then row 1 of each, and so on."""
        if len(parts) == 1:
            return parts[0]
        whole = Terms.concat(parts)
        return whole if len(parts[0]) == 1 else whole[np.arange(len(whole)).reshape(len(parts), -1).T.ravel()]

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
        node = self.node
        if len(node) and node.item(0):
            return False
        return len(node) < 2 or not node.strides[0] or not np.count_nonzero(node)

    def replaced(self, rows: Array, others: "Terms") -> "Terms":
        return Terms.assemble(len(self), [(np.arange(len(self)), self), (rows, others)])

    def compact(self) -> "Terms":
        """The same terms, for keeping: a coefficient or constant that never changes takes no memory."""
        return Terms(self.node, compact(self.coef), compact(self.const))

    def as_real(self) -> "Terms":
        if self.real:
            return self
        return Terms(self.node, self.coef.astype(np.float64), self.const.astype(np.float64))
