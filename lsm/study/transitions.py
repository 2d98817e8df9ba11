"""The rule of each method as probabilities: by state and neighbour, the chance of going there.

`rises` holds the changes of energy in the same shape. What is left of a row is the chance of staying.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from lsm.backends.engine.survey import Survey
    from lsm.compiler.columns import Array


def random_walk(rises: Array) -> Array:
    return _evenly(np.ones(rises.shape, bool))


def hill_climb(rises: Array) -> Array:
    return _evenly(_lowest(rises) & (rises < 0))


def anneal(rises: Array, temperature: float) -> Array:
    with np.errstate(divide="ignore", over="ignore"):
        exponent = np.divide(-rises, temperature, out=np.zeros(rises.shape), where=rises > 0)
    chances: Array = random_walk(rises) * np.exp(exponent)
    return chances


def boltzmann(energy: Array, temperature: float) -> Array:
    """The stationary distribution of annealing."""
    with np.errstate(over="ignore"):
        weights = np.exp((energy.min() - energy) / temperature)
    shares: Array = weights / weights.sum()
    return shares


def walksat(rises: Array, survey: Survey, noise: float) -> Array:
    """The variables of a constraint are those whose change can alter its h."""
    genes, neighbours = survey.genes, survey.neighbours
    h = np.array([survey.proximities(state) for state in range(len(genes))])
    reads = np.zeros((h.shape[1], genes.shape[1]), bool)
    for others in neighbours.T:
        reads |= (h[others] != h).T.astype(np.float32) @ (genes[others] != genes) > 0
    chances = np.zeros(rises.shape)
    for state in np.flatnonzero(h.any(axis=1)):
        variables = reads[h[state] > 0]  # by violated constraint
        moves = (genes[neighbours[state]] != genes[state]).T  # by variable
        at_random = _evenly(variables) @ _evenly(moves)
        greedy = _evenly(_lowest(np.where(at_random > 0, rises[state], np.inf)) & (at_random > 0))
        chances[state] = (noise * at_random + (1 - noise) * greedy).mean(axis=0)
    return chances


def matrix(neighbours: Array, chances: Array) -> Array:
    states = np.arange(len(neighbours))
    result = np.zeros((len(states), len(states)))
    np.add.at(result, (states[:, None], neighbours), chances)
    staying = 1 - chances.sum(axis=1)
    result[states, states] += np.where(staying > 1e-12, staying, 0)  # or rounding would hide a period
    return result


def _lowest(rises: Array) -> Array:
    mask: Array = rises == rises.min(axis=1, keepdims=True, initial=np.inf)
    return mask


def _evenly(chosen: Array) -> Array:
    shares: Array = chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1)
    return shares
