"""Booleans of which exactly one, or at most one, is true become one variable that says which."""

import numpy as np

from lsm.compiler.circuit import Op
from lsm.compiler.columns import lengths, offsets_of, owners, spans
from lsm.compiler.presolve.stage import Rewrite, Stage
from lsm.compiler.structure.counts import count_constraints
from lsm.compiler.structure.groups import disjoint_rows

_MOST_VALUES = 4096


def merge_one_hot(stage: Stage) -> Rewrite | None:
    circuit, algebra = stage.circuit, stage.rules.algebra
    op = circuit.op.take(stage.hard.terms.node)
    if not ((op == Op.HINGE) | (op == Op.ABS)).any():
        return None
    reserved = stage.in_permutation | stage.switches_edges
    if (reserved | (circuit.sizes != 2)).all():
        return None
    counts = count_constraints(stage.analysis, stage.hard.terms)
    members = lengths(counts.offsets)
    least, most = np.zeros(len(members), np.int64), members.copy()
    np.maximum.at(least, counts.family, counts.least)
    np.minimum.at(most, counts.family, counts.most)
    wanted = ((counts.size == 2) & (most == 1) & (least <= 1) & (members <= _MOST_VALUES)).nonzero()[0]
    # Exact rows come first; then those along an array's last axis, where modellers put the choice.
    spread = counts.variables[counts.offsets[wanted + 1] - 1] - counts.variables[counts.offsets[wanted]]
    wanted = wanted[np.lexsort((spread > members[wanted] * 2, -least[wanted]))]
    rows = counts.variables[spans(counts.offsets[wanted], members[wanted])]
    chosen = wanted[disjoint_rows(rows, offsets_of(members[wanted]), reserved)]
    if not len(chosen):
        return None
    chosen = chosen[counts.variables[counts.offsets[chosen]].argsort()]
    booleans = counts.variables[spans(counts.offsets[chosen], members[chosen])]
    offsets = offsets_of(members[chosen])
    # Where none need be true, value 0 says so.
    value = spans(1 - least[chosen], members[chosen])
    choices = circuit.variables(members[chosen] + 1 - least[chosen])
    choice = choices[owners(offsets)]
    return Rewrite(
        [(booleans, algebra.apply(Op.ZERO, algebra.affine(choice, shift=-value)))],
        dropped=counts.atoms[np.isin(counts.family, chosen)],
        initial=algebra.maximum(algebra.affine(circuit.terms_of(booleans), value), offsets),
        successors=(booleans, circuit.first[choice.node]),
    )
