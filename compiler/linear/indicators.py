"""A variable whose values are not amounts is *spread*: it has a column for each value, of which one is 1."""

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, filled, join, lengths, owners, reduce_rows, spans
from lsm.compiler.linear.program import Rows
from lsm.compiler.linear.relations import has_rule
from lsm.compiler.presolve import Stage
from lsm.compiler.simplify.sums import merge
from lsm.compiler.structure.groups import all_different_atoms


class Indicators:
    """Spreads the variables that must differ, and those with a function of their own that has no rule."""

    def __init__(self, stage: Stage) -> None:
        self._circuit, self._analysis = circuit, analysis = stage.circuit, stage.analysis
        self.covers = np.zeros(len(stage.hard), bool)  # the constraints that it has rows for
        self.is_held = stage.in_permutation.copy()
        self._differing, self._families = self._all_different(stage.hard.terms)
        self.is_spread = np.zeros(len(circuit.sizes), bool)
        self.is_spread[circuit.first[self._differing.node]] = True
        for batch in circuit.batches(analysis.tabulated):
            self.is_spread[analysis.support.first[batch.nodes[~has_rule(circuit, batch)]]] = True
        self.is_table = analysis.tabulated & self.is_spread[analysis.support.first]

    def written_into(self, rows: Rows) -> Rows:
        """Replace the spread variables, and add their own rows."""
        sizes, first = self._circuit.sizes, self._analysis.variables + self._analysis.slot
        spread = self.is_spread.nonzero()[0]
        is_whole = np.isin(rows.source, spread)
        counts = sizes[rows.source[is_whole]]
        row, source, coef = merge(
            join([rows.row[~is_whole], rows.row[is_whole].repeat(counts)]) + 1,
            join([rows.source[~is_whole], spans(first[rows.source[is_whole]], counts)]),
            join(
                [rows.coef[~is_whole], rows.coef[is_whole].repeat(counts) * spans(0 * counts, counts)], float
            ),
        )
        rows = rows._replace(row=row - 1, source=source, coef=coef)
        rows = _choices(rows, spread.repeat(sizes[spread]), spans(first[spread], sizes[spread]), True)

        terms, variables = self._differing, self._circuit.first[self._differing.node]
        counts = sizes[variables]
        values = terms.coef.repeat(counts) * spans(0 * counts, counts) + terms.const.repeat(counts)
        keys = self._families.repeat(counts) * len(values) + np.unique(values, return_inverse=True)[1]
        return _choices(rows, keys, spans(first[variables], counts), False)

    def _all_different(self, hard: Terms) -> tuple[Terms, Array]:
        """Terms of one variable each, and a number that those which must differ share."""
        circuit, slot = self._circuit, self._analysis.slot
        atoms = all_different_atoms(circuit, hard)
        terms, offsets = circuit.arguments(hard.node[atoms])
        is_plain = np.isin(terms.node, circuit.variable_nodes[slot >= 0])
        self.covers[atoms] = reduce_rows(np.logical_and, is_plain, offsets)
        is_kept = self.covers[atoms].repeat(lengths(offsets))
        parts, families = [terms[is_kept]], [owners(offsets)[is_kept]]
        for permutation in circuit.permutations.values():
            members = permutation.first + np.arange(permutation.size)
            if permutation.positions is None and (slot[members] >= 0).all():
                self.is_held[members] = False
                parts.append(circuit.terms_of(members))
                families.append(filled(len(atoms) + len(families), len(members)))
        return Terms.concat(parts), join(families)


def _choices(rows: Rows, keys: Array, sources: Array, is_equality: bool) -> Rows:
    """Add a row for each key, which allows one of its sources."""
    different, row = np.unique(keys, return_inverse=True)
    row, sources, coef = merge(row, sources, np.ones(len(row)))
    count = len(different)
    return rows.extended(
        Rows(row, sources, coef, np.ones(count), np.full(count, is_equality), filled(-1, count))
    )
