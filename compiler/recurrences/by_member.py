"""Terms for a member, such as `max(0, done[position(order, j)] - due[j])`, as terms for a position."""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, fingerprint, groups, owners, sum_rows
from lsm.compiler.recurrences.graph import Graph
from lsm.compiler.recurrences.survey import Survey

_WRAPPERS = (Op.HINGE, Op.ABS, Op.STEP, Op.MAX)


class ByMember:
    """The atoms that are a simple function of a vector's entry at the position of a member."""

    def __init__(self, survey: Survey, positions: int, terms: Terms) -> None:
        circuit, count = survey.circuit, len(survey.members)
        self._circuit, self._terms = circuit, terms
        wrapped = (np.isin(circuit.op[terms.node], _WRAPPERS) & (circuit.arity[terms.node] <= 2)).nonzero()[0]
        items, offsets = circuit.arguments(terms.node[wrapped])
        # Deep in a recurrence, a hinge is still the maximum of a term and 0.
        matters = items.symbolic | (items.const != 0)
        is_lone = sum_rows(matters, offsets) == 1
        matters &= is_lone[owners(offsets)]
        inner = Terms.nodes(terms.node, True).replaced(wrapped[is_lone], items[matters])
        atoms = ((circuit.op[inner.node] == Op.ELEMENT) & (terms.const == 0) & (positions >= 0)).nonzero()[0]
        index, vector = (circuit.argument(inner.node[atoms], place) for place in range(2))
        member = circuit.first[index.node] - positions
        fits = (circuit.op[index.node] == Op.VARIABLE) & (member >= 0) & (member < count)
        fits &= (index.coef == 1) & (index.const == 0)
        fits &= (circuit.arity[vector.node] == count) & ~survey.foreign[vector.node]
        self.atoms, self._member, self._vector = atoms[fits], member[fits], vector.node[fits]
        self._inner = inner[self.atoms]

    def add_to(self, graph: Graph, level: int) -> None:
        circuit, terms, inner = self._circuit, self._terms[self.atoms], self._inner
        op = np.where(circuit.op[terms.node] == Op.MAX, Op.HINGE, circuit.op[terms.node])
        family = np.unique(fingerprint(op, self._vector, inner.coef), return_inverse=True)[1]
        for _, rows in groups(family):
            entries = circuit.arguments(self._vector[rows[:1]])[0].as_real()
            entries = entries[:: -1 if graph.survey.is_backwards else 1]
            factor = inner.coef[rows[0]]
            entries = Terms(entries.node, entries.coef * factor, entries.const * factor)
            while len(rows):  # a member may have several terms of one form
                once = np.unique(self._member[rows], return_index=True)[1]
                tables: Array = np.zeros((2, graph.size))
                tables[:, self._member[rows[once]]] = inner.const[rows[once]], terms.coef[rows[once]]
                values = graph.apply(Op.SUM, entries, graph.leaves(tables[0]))
                if op[rows[0]] != Op.ELEMENT:
                    values = graph.apply(Op(op[rows[0]]), values)
                values = graph.apply(Op.MULTIPLY, values, graph.leaves(tables[1]))
                graph.weights[level, values.node] = 1
                rows = np.delete(rows, once)
