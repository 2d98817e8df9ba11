"""Compact forms of data, for inputs too large to hold as Python objects."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lsm.compiler.columns import Array
from lsm.dsl.errors import DataError

if TYPE_CHECKING:
    from lsm.compiler.ground.arrays import Indexed
    from lsm.compiler.ground.scope import Scope
    from lsm.compiler.ground.values import Value


@dataclass(frozen=True, eq=False)
class Ragged:
    """A list of lists of numbers: list i is `items[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    items: Array


@dataclass(frozen=True, eq=False)
class EdgeList:
    """A graph. `ends` has the two node labels of each edge, and `weights` a number for each, if any."""

    nodes: Array | None
    ends: Array
    weights: Array | None = None


@dataclass(frozen=True, eq=False)
class Labelled:
    """A dense array with keys: `labels` holds, for each axis, the key of each position."""

    values: Array
    labels: Sequence[Array]


@dataclass(frozen=True, eq=False)
class Columns:
    """A table: the cells of each declared column. Where it has a default, they may be None or left out."""

    cells: Mapping[str, Array]


class Deferred(ABC):
    """Data that cannot be read before its index sets are known, such as text whose type is theirs."""

    @abstractmethod
    def keys(self, depth: int) -> object:
        """The set that it implies for one of its indices."""

    @abstractmethod
    def read(self, scope: "Scope") -> "Value | Indexed":
        """What `read_typed` or `read_sparse` gives. Errors say where in the data they lie."""


class RepeatedKey(DataError):
    """Only a table's use shows that it needs a key, so whoever read it is told which rows clash."""

    table: str
    rows: tuple[int, int]
