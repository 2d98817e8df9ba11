"""Terms of an objective that depend on one variable. They need no block: they are where the scores start."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import chunks, filled
from lsm.compiler.columns import groups as grouped
from lsm.compiler.proximity.block import Kind, Plan
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups

KIND = Kind("value costs")


def recognise(analysis: Analysis, groups: Groups, terms: Terms, level: int) -> list[Plan]:
    circuit = analysis.circuit
    is_variable = circuit.op[terms.node] == Op.VARIABLE
    is_variable[is_variable] = analysis.slot[circuit.first[terms.node[is_variable]]] >= 0
    curved = analysis.tabulated[terms.node] & analysis.is_modest(terms)
    atoms = (is_variable | curved).nonzero()[0]
    if not level or not len(atoms):
        return []
    terms, costs = terms[atoms], np.zeros(analysis.slots)
    watched = analysis.support.first[terms.node]
    is_literal = analysis.is_literal(terms.node)
    value = -circuit.argument(terms.node[is_literal], 0).const
    np.add.at(costs, analysis.slot[watched[is_literal]] + value, terms.coef[is_literal])
    others = (~is_literal).nonzero()[0]
    for size, alike in grouped(circuit.sizes[watched[others]]):
        tables, shape = analysis.support.unary_tables(terms.node[others[alike]], size)
        for part in chunks(filled(size, len(alike))):
            rows = others[alike[part]]
            slots = analysis.slot[watched[rows], None] + np.arange(size)
            np.add.at(costs, slots.ravel(), (terms.coef[rows, None] * tables[shape[part]]).ravel())
    (slots,) = costs.nonzero()
    return [
        Plan(
            KIND,
            None,
            atoms,
            watched,
            constant=float(terms.const.sum()),
            slots=slots,
            slot_costs=costs[slots],
        )
    ]
