"""Variables that only stand for a maximum: the objective lowers them, and constraints hold them up."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, join, owners
from lsm.compiler.structure.outline import Outline

_MOST_BOUNDS = 4


@dataclass(frozen=True)
class Bound:
    """At its best it is the greatest of `low` and the `excesses`, which are taken with it at 0."""

    variable: int
    low: int
    constraints: Array  # as numbers of atoms
    excesses: Terms


def find_bounds(outline: Outline) -> list[Bound]:
    circuit, hard = outline.analysis.circuit, outline.levels[0].terms
    costs = Terms.concat([atoms.terms for atoms in outline.levels[1:2]])
    lowered = costs.node[(circuit.op[costs.node] == Op.VARIABLE) & (costs.coef > 0)]
    lowered = lowered[~np.isin(circuit.first[lowered], outline.groups.members)]
    if not 0 < len(lowered) <= _MOST_BOUNDS:
        return []
    roots = join([atoms.terms.node for atoms in outline.levels], np.int32)
    edges = join([roots, *circuit.children(circuit.reachable(roots).nonzero()[0])])
    uses = np.bincount(edges, minlength=len(circuit))
    atoms = ((circuit.op[hard.node] == Op.HINGE) & (uses[hard.node] == 1) & (hard.const == 0)).nonzero()[0]
    excesses = circuit.arguments(hard.node[atoms])[0]
    summed = (circuit.op[excesses.node] == Op.SUM) & (uses[excesses.node] == 1)
    atoms, excesses = atoms[summed], excesses[summed]
    items, offsets = circuit.arguments(excesses.node)
    row, bounds = owners(offsets), []
    for node in lowered.tolist():
        rows = row[(items.node == node) & (items.coef * excesses.coef[row] == -1)]
        if 0 < len(rows) == uses[node] - 1 and not circuit.real_arguments[hard.node[atoms[rows]]].any():
            variable = int(circuit.first[node])
            bounds.append(Bound(variable, int(outline.low[variable]), atoms[rows], excesses[rows]))
    held = join([bound.constraints for bound in bounds])
    return bounds if len(set(held.tolist())) == len(held) else []
