"""Constraints on how many of some variables take one value."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.columns import Array, fingerprint, is_uniform, join, lengths, offsets_of, reduce_rows, spans
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.linear import linear_atoms

_MOST_CLAUSES = 200_000  # to look through for the other half of an exact count


@dataclass(frozen=True)
class Counts:
    """Constraints that `least .. most` of some variables, all with `size` values, take `value`.

    Those over the same variables have the same `family`; families are numbered in the order of the model.
    """

    atoms: Array
    family: Array
    value: Array
    least: Array
    most: Array
    variables: Array  # by family
    offsets: Array
    size: Array


def count_constraints(analysis: Analysis, hard: Terms) -> Counts:
    circuit = analysis.circuit
    op = circuit.op[hard.node]
    clause = op == Op.ANY
    wanted = (op == Op.HINGE) | (op == Op.ABS)
    wanted[wanted] = _has_unit_steps(circuit, hard.node[wanted])
    if wanted.any() and np.count_nonzero(clause) <= _MOST_CLAUSES:
        wanted |= clause
    offered = wanted.nonzero()[0]
    if not len(offered):
        none = join([])
        return Counts(none, none, none, none, none, none, offsets_of(none), none)
    linear = linear_atoms(analysis, hard[offered])
    forms, offsets, atoms = linear.forms, linear.forms.offsets, offered[linear.atoms]
    variable, value = analysis.describe(forms.source)
    size = circuit.sizes[variable]
    value = np.where(
        size == 2, np.where(value < 0, 1, -1), value
    )  # a Boolean counts as itself, or not at all
    usable = (linear.inside == 0) & (lengths(offsets) > 1) & ~circuit.real_arguments[hard.node[atoms]]
    usable &= is_uniform(value, offsets) & is_uniform(size, offsets) & is_uniform(forms.coef, offsets)
    usable &= reduce_rows(np.minimum, value, offsets) >= 0
    keys = reduce_rows(np.add, fingerprint(variable), offsets)
    rows = (usable & np.isin(keys, keys[usable & ~clause[atoms]])).nonzero()[0]
    _, leaders, family = np.unique(keys[rows], return_index=True, return_inverse=True)
    family, leaders = leaders.argsort().argsort()[family], rows[np.sort(leaders)]
    limits = np.sort(np.stack([linear.low[rows], linear.high[rows]]) / forms.coef[offsets[rows]], axis=0)
    least, most = np.clip(
        [np.ceil(limits[0]), np.floor(limits[1])], [[0], [-1]], lengths(offsets)[rows] + [[1], [0]]
    )
    return Counts(
        atoms[rows],
        family,
        value[offsets[rows]],
        least.astype(np.int64),
        most.astype(np.int64),
        variable[spans(offsets[leaders], lengths(offsets)[leaders])],
        offsets_of(lengths(offsets)[leaders]),
        size[offsets[leaders]],
    )


def _has_unit_steps(circuit: Circuit, limits: Array) -> Array:
    """Whether each HINGE or ABS is of a sum without weights, as a count is. This is cheap to see."""
    mask: Array = ~circuit.real_arguments[limits]
    sums = circuit.argument(limits[mask], 0).node
    unit = circuit.op[sums] == Op.SUM
    items, offsets = circuit.arguments(sums[unit])
    unit[unit] = reduce_rows(np.logical_and, np.abs(items.coef) <= 1, offsets)
    mask[mask] = unit
    return mask
