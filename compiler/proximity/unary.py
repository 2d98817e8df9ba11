"""Terms of an objective that depend on one variable. They need no block: they are where the scores start."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import filled, spans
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
    forms = analysis.forms(terms[atoms], filled(0, len(atoms)), 1)
    whole = forms.source < analysis.variables
    sizes = circuit.sizes[forms.source[whole]]
    slots = np.concatenate(
        [spans(analysis.slot[forms.source[whole]], sizes), forms.source[~whole] - analysis.variables]
    )
    costs = np.concatenate([forms.coef[whole].repeat(sizes) * spans(0 * sizes, sizes), forms.coef[~whole]])
    watched = analysis.support.first[terms.node[atoms]]
    return [Plan(KIND, None, atoms, watched, constant=float(forms.const[0]), slots=slots, slot_costs=costs)]
