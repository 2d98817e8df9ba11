"""What blocks see of a search: the variables, the move on trial, and the cost.

Cost has *levels*: 0 is H, and 1, 2, ... are the objectives in rank order, all to be lowered. The atoms of H
are the *constraints*. Each has a weight to steer by, but only the count of violated ones decides feasibility.
"""

import numpy as np

from lsm.compiler.native import Indices, Integers, Reals, Records, Struct, high_product, kernel

# A variable in no group changes on its own, or only along with others.
FREE, DERIVED = -1, -2


class Variable(Struct):
    low: int
    high: int
    slot: int  # of its value 0, or -1
    watchers: int  # a bit for each block that reads it
    group: int  # or FREE or DERIVED
    position: int  # in `Space.members`; for a derived variable, ~ where its permutation starts
    # A derived variable follows from the position that its `locator` holds, or from `extent` positions after.
    locator: int  # a variable, or -1 for the position before the first
    extent: int  # a variable, or -1


class Group(Struct):
    """Variables that moves only shuffle among themselves: a permutation, or values with fixed counts."""

    start: int
    stop: int
    inverse: int  # the first of the variables that say where each value stands, or -1
    watchers: int
    deal: int  # or -1


class Space(Struct):
    """The assignments that a search visits. Threads share it."""

    variables: Records[Variable]
    free: Indices  # the variables that change on their own
    groups: Records[Group]
    members: Indices
    slots: int


class Piece(Struct):
    """Positions `first` to `last` of `Space.members`, backwards if `first > last`."""

    first: int
    last: int


class Move(Struct):
    """Changes of distinct variables, from `State.value` to `State.trial`.

    A move within a group may first be given as the pieces that are to stand from position `start` on. It is
    spelt out as changes only if a block needs that, so a long reversal on a tour is priced in constant time.
    """

    count: int
    variable: Indices
    watchers: int
    pieces: int
    piece: Records[Piece]
    start: int


class State(Struct):
    space: Space
    move: Move
    value: Integers
    trial: Integers

    cost: Reals  # by level
    delta: Reals  # by level, of the move last priced; level 0 is weighted
    # By level and slot: the weighted cost, up to a constant for each variable, if it alone took that value.
    score: Reals

    h: Reals
    weight: Reals
    weighted: float
    harm: float  # a running total of the rises of h
    violated: int
    violation: Indices
    listed_at: Indices

    candidates: int
    candidate: Indices
    hint: Integers  # a value for the candidate that would help, or -1

    random: int
    work: int  # a repeatable stand-in for time, roughly in nanoseconds


@kernel
def random_bits(state: State) -> int:
    """64 random bits, by Wang Yi's wyrand."""
    seed = np.uint64(state.random) + np.uint64(0x2D358DCCAA6C78A5)
    state.random = seed  # type: ignore[assignment]
    other = seed ^ np.uint64(0x8BB84B93962EACC9)
    return high_product(seed, other) ^ np.int64(seed * other)  # type: ignore[arg-type,return-value]


@kernel
def below(state: State, count: int) -> int:
    """A uniform draw from 0 .. count - 1."""
    return high_product(random_bits(state), count)


@kernel
def uniform(state: State) -> float:
    return (random_bits(state) & (2**53 - 1)) * 2.0**-53


@kernel
def set_violation(state: State, constraint: int, h: float) -> None:
    old = state.h[constraint]
    if h != old:
        state.h[constraint] = h
        state.cost[0] += h - old
        state.harm += max(h - old, 0.0)
        state.weighted += state.weight[constraint] * (h - old)
        if old == 0:
            state.violation[state.violated] = constraint
            state.listed_at[constraint] = state.violated
            state.violated += 1
        elif h == 0:
            state.violated -= 1
            last = state.violation[state.violated]
            state.violation[state.listed_at[constraint]] = last
            state.listed_at[last] = state.listed_at[constraint]


@kernel
def offer(state: State, variable: int, hint: int) -> None:
    """Name a variable whose change might lower the cost in question."""
    entry = state.space.variables[variable]
    if entry.group == DERIVED:
        position = state.value[entry.locator] if entry.locator >= 0 else -1
        if entry.extent >= 0 and state.value[entry.extent]:
            position += 1 + below(state, state.value[entry.extent])
        variable, hint = state.space.members[~entry.position + max(position, 0)], -1
    state.candidate[state.candidates] = variable
    state.hint[state.candidates] = hint if entry.low <= hint <= entry.high else -1
    state.candidates += 1
