"""The protocol of a kind of move.

Its entry takes `(mover, search, variable, hint)` and adds to `search.move` a random move that involves the
variable, or nothing if there is none. `hint` is a value for the variable that would help, or -1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.lower import Problem
from lsm.compiler.native import Entry, Struct


class Mover(Struct):
    """What a kind of move needs to know besides the search. Most need nothing."""


@dataclass(frozen=True)
class Moves:
    """A kind of move on one problem. `anchors` are the variables it starts from when none is suggested."""

    name: str
    propose: Entry[Any, None]
    mover: Mover
    anchors: Array


def mask_of(problem: Problem, *lists: Array) -> Array:
    """By variable, whether it is in any of the lists."""
    mask = np.zeros(len(problem.sizes), bool)
    for variables in lists:
        mask[variables] = True
    return mask
