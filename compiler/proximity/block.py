"""The protocol of a block, and the plan from which each thread makes its own.

A block is a struct and these entries, each taking `(block, state)` first:

- `reset` works out its part of the cost and the scores from `state.value`, adding to what is there.
- `price` adds to `state.delta` what `state.move` would change, and writes nothing else but its own scratch.
  A block that keeps scores is not asked about a single change, and for more adds only what the scores miss.
- `commit` follows a `price` of the same move. It updates the block, its scores and the h of its constraints.
- `suggest(constraint, most)` offers up to `most` variables of a violated constraint. Given `OBJECTIVE`, it
  looks for a term of an objective that could be lower, and offers the variables of that.
- `reweight(constraint, rise)`, only where scores are kept, adjusts them to a constraint's new weight.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, group_offsets, stable_order
from lsm.compiler.native import Entry, Struct, kernel
from lsm.compiler.proximity.state import State, set_violation
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups

OBJECTIVE = -1


class Block(Struct):
    level: int
    first: int  # the number of its first constraint


@dataclass(frozen=True)
class Kind:
    name: str
    reset: Entry[Any, None] | None = None
    price: Entry[Any, None] | None = None
    commit: Entry[Any, None] | None = None
    suggest: Entry[Any, None] | None = None
    reweight: Entry[Any, None] | None = None
    keeps_scores: bool = False
    reads_pieces: bool = False


def _nothing() -> Array:
    return np.empty(0, np.int64)


@dataclass
class Plan:
    kind: Kind
    block: Block | None
    atoms: Array  # which of the atoms on offer it takes
    watched: Array  # variables, repeats allowed
    # For each of its constraints, by how much a move typically changes h.
    units: Array = field(default_factory=_nothing)
    # What its atoms add to the level besides: a constant, and a cost for some slots.
    constant: float = 0.0
    slots: Array = field(default_factory=_nothing)
    slot_costs: Array = field(default_factory=_nothing)
    level: int = 0  # for the general block, the last that it has atoms of


# Given the atoms of a level that no block has taken yet, a recogniser returns plans for those it can handle.
Recogniser = Callable[[Analysis, Groups, Terms, int], list[Plan]]


def index_by(keys: Array, count: int, *columns: Array) -> tuple[Array, ...]:
    """The offsets of each of `count` keys, then the columns sorted by key."""
    order = stable_order(keys)
    return group_offsets(keys, count), *(column[order] for column in columns)


@kernel
def weight_of(block: Block, state: State, atom: int) -> float:
    return state.weight[block.first + atom] if block.level == 0 else 1.0


@kernel
def charge(block: Block, state: State, atom: int, cost: float) -> None:
    """In a reset, count an atom's cost: as a constraint's h, or toward the block's objective."""
    if block.level == 0:
        set_violation(state, block.first + atom, cost)
    else:
        state.cost[block.level] += cost
