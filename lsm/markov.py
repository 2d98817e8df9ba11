"""Finite Markov chains, the theory behind local search.

A chain is a square matrix `P`, where `P[i][j]` is the probability of a step from state i to state j. States
are numbered from 0. Matrices are dense, which suits up to a few thousand states.
"""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lsm.dsl.errors import DataError

if TYPE_CHECKING:
    import networkx as nx

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]

_TOLERANCE = 1e-9
_TOO_RARE = "some states are left so rarely that floating point cannot hold the odds"
_PANEL = 64  # States eliminated between two matrix products.


def t_step(P: ArrayLike, t: int) -> Floats:
    """Pᵗ: the probability of being in state j, t steps after being in state i."""
    return np.linalg.matrix_power(_chain(P), _count(t, "t"))


def distribution(P: ArrayLike, initial: ArrayLike, t: int) -> Floats:
    """The probability of each state after t steps from the distribution `initial`."""
    matrix = t_step(P, t)
    return _distribution(initial, len(matrix), "initial") @ matrix


def path_probability(P: ArrayLike, initial: ArrayLike, path: ArrayLike) -> float:
    """The probability of starting in the path's first state and then following it."""
    chain = _chain(P)
    states = _states(path, len(chain), "path")
    first = _distribution(initial, len(chain), "initial")[states[0]]
    return float(first * chain[states[:-1], states[1:]].prod())


def transition_graph(P: ArrayLike) -> "nx.DiGraph[int]":
    """The states, with an edge for each possible step whose `weight` is its probability."""
    import networkx as nx  # Slow to import, and nothing else here needs it.

    graph: nx.DiGraph[int] = nx.from_numpy_array(_chain(P), create_using=nx.DiGraph)
    return graph


def is_irreducible(P: ArrayLike) -> bool:
    """Whether every state can be reached from every other."""
    return bool(_closed_classes(_chain(P) > 0)[0].all())


def period(P: ArrayLike) -> int:
    """The length of the cycle that Pᵗ settles into. Transient states have no say in it."""
    linked = _chain(P) > 0
    periods = []
    for members in _closed_classes(linked):
        inside = linked[np.ix_(members, members)]
        depth = _distances(inside, [0])
        sources, ends = np.nonzero(inside)
        periods.append(int(np.gcd.reduce(depth[sources] + 1 - depth[ends])))
    return math.lcm(*periods)


def is_aperiodic(P: ArrayLike) -> bool:
    """Whether Pᵗ converges."""
    return period(P) == 1


def stationary(P: ArrayLike) -> Floats:
    """The distribution π with π = πP. It is an error if there is more than one."""
    chain = _chain(P)
    first, *others = _closed_classes(chain > 0)
    if others:
        one, another = sorted((first.argmax(), others[0].argmax()))
        raise DataError(
            f"the stationary distribution is not unique: the chain has {len(others) + 1} closed classes, "
            f"and states {one} and {another} never reach each other"
        )
    return _equilibrium(chain, first)


def long_run(P: ArrayLike, initial: ArrayLike) -> Floats:
    """The stationary distribution that `initial` leads to: each state's share of time in the long run."""
    chain = _chain(P)
    start = _distribution(initial, len(chain), "initial")
    classes = np.array(_closed_classes(chain > 0))
    if len(classes) == 1:
        return _equilibrium(chain, classes[0])
    # If each class led back to the start, the classes' shares would be as the chances of ending in them.
    passing = ~classes.any(axis=0)
    rows, n = np.vstack([start, chain[passing]]), 1 + int(passing.sum())
    renewed = np.zeros((n + len(classes), n + len(classes)))
    renewed[:n, 1:n], renewed[:n, n:], renewed[n:, 0] = rows[:, passing], rows @ classes.T, 1
    chances = _equilibrium(renewed, _distances(renewed > 0, [0]) >= 0)[n:]
    if not chances.any():
        raise DataError(_TOO_RARE)
    return np.asarray(chances / chances.sum() @ [_equilibrium(chain, members) for members in classes])


def return_times(P: ArrayLike) -> Floats:
    """The mean number of steps from each state back to itself: 1/πᵢ, or infinity if it may never return."""
    chain = _chain(P)
    shares = np.sum([_equilibrium(chain, members) for members in _closed_classes(chain > 0)], axis=0)
    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(1 / shares)


def hitting_times(P: ArrayLike, targets: ArrayLike) -> Floats:
    """The mean number of steps from each state to the first of `targets`, infinite if they may be missed."""
    chain = _chain(P)
    goal = np.zeros(len(chain), dtype=bool)
    goal[_states(targets, len(chain), "targets")] = True
    backward = ((chain > 0) & ~goal[:, None]).T
    hopeless = _distances(backward, np.flatnonzero(goal)) < 0
    at_risk = _distances(backward, np.flatnonzero(hopeless)) >= 0
    sure = ~goal & ~at_risk

    # The targets merge into one last state, and a further column carries the time that a step takes.
    n = int(sure.sum())
    system = np.ones((n, n + 2))
    system[:, :n] = chain[np.ix_(sure, sure)]
    system[:, n] = chain[np.ix_(sure, goal)].sum(axis=1)
    _eliminate(system, states=n + 1)
    steps = system[:, -1]
    for k in reversed(range(n)):
        steps[k] += system[k, k + 1 : n] @ steps[k + 1 :]

    times = np.where(goal, 0.0, np.inf)
    times[sure] = steps
    return times


def satisfies_master_equation(P: ArrayLike, pi: ArrayLike) -> bool:
    """Whether π = πP."""
    chain = _chain(P)
    shares = _distribution(pi, len(chain), "pi")
    return _close(shares @ chain, shares)


def satisfies_detailed_balance(P: ArrayLike, pi: ArrayLike) -> bool:
    """Whether πᵢPᵢⱼ = πⱼPⱼᵢ for all i and j, which implies the master equation."""
    chain = _chain(P)
    flow = _distribution(pi, len(chain), "pi")[:, None] * chain
    return _close(flow, flow.T)


def acceptance(P: ArrayLike, pi: ArrayLike) -> Floats:
    """The Hastings-Metropolis probabilities min(1, πⱼPⱼᵢ / πᵢPᵢⱼ) of accepting the steps that P proposes.

    Only the ratios in `pi` matter, so it need not sum to 1.
    """
    chain = _chain(P)
    flow = _weights(pi, len(chain), "pi")[:, None] * chain
    return np.asarray(np.divide(flow.T, flow, out=np.ones_like(flow), where=flow > flow.T))


def metropolis(P: ArrayLike, pi: ArrayLike) -> Floats:
    """The chain that proposes by P and stays put when it rejects. It is in detailed balance with `pi`."""
    proposed = _chain(P)
    accepted = proposed * acceptance(proposed, pi)
    accepted += np.diag((proposed - accepted).sum(axis=1))
    return accepted


def sample(P: ArrayLike, steps: int, start: int = 0, seed: int = 0) -> Integers:
    """A random path: `start` and `steps` more states. `sample(metropolis(P, pi), steps)` samples `pi`."""
    thresholds = _chain(P).cumsum(axis=1)
    thresholds /= thresholds[:, -1:]  # Or rounding could let a draw fall past the last state.
    path = [_states([start], len(thresholds), "start")[0]]
    for draw in np.random.default_rng(_count(seed, "seed")).random(_count(steps, "steps")):
        path.append(thresholds[path[-1]].searchsorted(draw, side="right"))
    return np.array(path, dtype=np.int64)


def _distances(linked: Flags, sources: ArrayLike, avoid: Flags | bool = False) -> Integers:
    """The fewest steps from any source to each state, or -1. A graph library is too slow on dense chains."""
    distance = np.full(len(linked), -1, dtype=np.int64)
    frontier, steps = np.asarray(sources), 0
    while frontier.size:
        distance[frontier] = steps
        frontier = np.flatnonzero(linked[frontier].any(axis=0) & (distance < 0) & np.logical_not(avoid))
        steps += 1
    return distance


def _closed_classes(linked: Flags) -> list[Flags]:
    """The sets of states that all reach each other and cannot be left."""

    def thin(states: Iterable[int]) -> list[int]:
        """Drops each state that can reach an earlier one."""
        kept, covered = [], np.zeros(len(linked), dtype=bool)
        for state in states:
            if not covered[state]:
                kept.append(state)
                covered |= _distances(linked.T, [state], avoid=covered) >= 0
        return kept

    # Thinning both ways leaves states that reach no other survivor, while every state reaches one of them.
    return [_distances(linked, [state]) >= 0 for state in thin(reversed(thin(range(len(linked)))))]


def _equilibrium(chain: Floats, members: Flags) -> Floats:
    """The stationary distribution that lives on one closed class."""
    system = chain[np.ix_(members, members)]
    leaving = _eliminate(system, states=len(system))
    shares = np.zeros(len(system))
    shares[-1] = 1
    for k in reversed(range(len(leaving))):
        # Flow in equals flow out. Keeping the total at 1 avoids overflow when shares differ vastly.
        entering = shares[k + 1 :] @ system[k + 1 :, k]
        shares[k + 1 :] *= leaving[k] / (entering + leaving[k])
        shares[k] = entering / (entering + leaving[k])
    pi = np.zeros(len(chain))
    pi[members] = shares
    return pi


def _eliminate(system: Floats, states: int) -> Floats:
    """Bypasses each state but the last in turn, in place, and returns its chance of leaving for a later one.

    Afterwards row k says where it leaves to, and column k holds the chances that later states enter it. This
    is the method of Grassmann, Taksar and Heyman. It never subtracts, so it stays accurate on the nearly
    disconnected chains of cold annealing, where an ordinary linear solver loses every digit.
    """
    leaving = np.empty(states - 1)
    try:
        with np.errstate(all="raise", under="ignore"):
            for start in range(0, states - 1, _PANEL):
                stop = min(start + _PANEL, states - 1)
                for k in range(start, stop):
                    system[k, k + 1 :] += system[k, start:k] @ system[start:k, k + 1 :]
                    system[k + 1 :, k] += system[k + 1 :, start:k] @ system[start:k, k]
                    leaving[k] = system[k, k + 1 : states].sum()
                    system[k, k + 1 :] /= leaving[k]
                system[stop:, stop:] += system[stop:, start:stop] @ system[start:stop, stop:]
    except FloatingPointError:
        raise DataError(_TOO_RARE) from None
    return leaving


def _close(a: Floats, b: Floats) -> bool:
    return np.allclose(a, b, rtol=_TOLERANCE, atol=1e-15)


def _nonnegative(given: ArrayLike, name: str) -> Floats:
    try:
        array = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise DataError(f"{name} must be a rectangular array of numbers") from None
    for index in np.argwhere(~np.isfinite(array) | (array < 0)):
        entry = name + "".join(f"[{i}]" for i in index)
        raise DataError(f"{entry} is {array[tuple(index)]}, but must be finite and not negative")
    return array


def _chain(P: ArrayLike) -> Floats:
    chain = _nonnegative(P, "P")
    if chain.ndim != 2 or chain.shape[0] != chain.shape[1] or not chain.size:
        raise DataError(f"P must be a square matrix with at least one state, but has shape {chain.shape}")
    totals = chain.sum(axis=1)
    for row in np.flatnonzero(abs(totals - 1) > _TOLERANCE):
        raise DataError(f"P is not stochastic: row {row} sums to {totals[row]:.12g}, not 1")
    return chain


def _weights(given: ArrayLike, n: int, name: str) -> Floats:
    weights = _nonnegative(given, name)
    if weights.shape != (n,):
        raise DataError(f"{name} must have one entry for each of {n} states, but has shape {weights.shape}")
    if not weights.any():
        raise DataError(f"{name} must not be all zero")
    return weights


def _distribution(given: ArrayLike, n: int, name: str) -> Floats:
    shares = _weights(given, n, name)
    if abs(shares.sum() - 1) > _TOLERANCE:
        raise DataError(f"{name} is not a distribution: it sums to {shares.sum():.12g}, not 1")
    return shares


def _states(given: ArrayLike, n: int, name: str) -> Integers:
    states = np.array(list(given) if isinstance(given, Iterable) else [given])
    if states.ndim != 1 or states.dtype.kind not in "iu" or not states.size:
        raise DataError(f"{name} must be one or more state numbers")
    for state in states[(states < 0) | (states >= n)]:
        raise DataError(f"{name} names state {state}, but the states are 0 to {n - 1}")
    return states.astype(np.int64)


def _count(given: int, name: str) -> int:
    if not isinstance(given, int | np.integer) or given < 0:
        raise DataError(f"{name} must be a whole number, 0 or more, not {given!r}")
    return int(given)
