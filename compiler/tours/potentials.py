"""Prices for leaving and for entering each city. Every tour pays them all, so they can be taken off the arcs.

With the right ones, an arc is cheap only if both of its ends have no better use, which makes far better
candidates where many cities want the same few neighbours. They are the duals of a soft assignment, found by
Sinkhorn's scaling at a falling temperature.
"""

import numpy as np

from lsm.compiler.columns import Array

_MOST_STAGES, _COOLING, _SCALINGS = 8, 3, 12
_RANK = 3  # it has cooled enough once a city typically has no more others within the temperature
_FAINTEST = 30  # in temperatures; dearer arcs would underflow


def potentials(table: Array) -> tuple[Array, Array]:
    """They are multiples of a power of two, so sums of whole costs stay exact."""
    size, leaving, entering = len(table), np.zeros(len(table)), np.zeros(len(table))
    sample, temperature, grain = slice(None, None, size // 32 + 1), np.inf, 1.0
    reduced = table.copy()
    np.fill_diagonal(reduced, np.inf)
    for _ in range(_MOST_STAGES):
        least = reduced.min(axis=1)
        reduced -= least[:, None]
        lowest = reduced.min(axis=0)
        reduced -= lowest
        leaving, entering = leaving + least, entering + lowest
        ranked = np.sort(reduced[sample])[:, :-1]
        temperature = min(temperature, np.median(ranked[:, size // 8 + 1])) / _COOLING
        if temperature <= np.median(ranked[:, _RANK]) / _COOLING**2 or temperature <= 0:
            break
        weight = np.exp(np.maximum(reduced * (-1 / temperature), -_FAINTEST).astype(np.float32))
        columns: Array = np.ones(size, np.float32)
        for _ in range(_SCALINGS):
            rows = 1 / (weight @ columns)
            columns = 1 / (rows @ weight)
        out, into = temperature * np.log(rows), temperature * np.log(columns)
        reduced -= out[:, None]
        reduced -= into
        leaving, entering, grain = leaving + out, entering + into, 2 ** np.floor(np.log2(temperature / 64))
    return np.round(leaving / grain) * grain, np.round(entering / grain) * grain
