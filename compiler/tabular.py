"""What the finders of structures share."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from lsm.compiler.columns import Array


class TooLarge(Exception):
    """A structure would take far more room than the model, which is then searched without it."""


@dataclass(frozen=True)
class Tabular:
    """Its fields are columns of one length: arrays, or anything else that has a `concat`."""

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(part._columns() for part in parts), strict=True)
        return cls(*(getattr(column[0], "concat", np.concatenate)(column) for column in columns))

    def __len__(self) -> int:
        return len(self._columns()[0])

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(*(column[rows] for column in self._columns()))

    def _columns(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)]
