"""Compact forms of data, for inputs too large to hold as Python objects."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsm.compiler.columns import Array


@dataclass(frozen=True, eq=False)
class Ragged:
    """A list of lists of numbers: list i is `items[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    items: Array


@dataclass(frozen=True, eq=False)
class EdgeList:
    """A graph. `ends` has the two node labels of each edge, and `weights` a number for each, if any."""

    nodes: Array
    ends: Array
    weights: Array | None = None


@dataclass(frozen=True, eq=False)
class Labelled:
    """A dense array with keys: `labels` holds, for each axis, the key of each position."""

    values: Array
    labels: Sequence[Array]
