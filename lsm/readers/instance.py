"""What a reader makes of a standard instance file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsm.compiler.ground.inputs import EdgeList, Labelled

Builders = dict[str, Callable[[], object]]


@dataclass(frozen=True)
class Instance:
    """The bundled model that a file brings, if any, and its data under the bundled models' names.

    Values are built on request, so that a large tour needs no matrix unless a model asks for one.
    """

    model: str | None
    data: Builders


def graph_instance(
    model: str | None, nodes: int, ends: NDArray[Any], weights: NDArray[Any] | None = None
) -> Instance:
    return Instance(model, {"G": lambda: numbered_graph(nodes, ends, weights)})


def numbered_graph(nodes: int, ends: NDArray[Any], weights: NDArray[Any] | None) -> EdgeList:
    return EdgeList(np.arange(1, nodes + 1), ends.astype(np.int64), weights)


def numbered(values: NDArray[Any], first: int = 1) -> Labelled:
    """An array whose keys count from `first` along each axis."""
    return Labelled(values, [np.arange(first, first + size) for size in values.shape])
