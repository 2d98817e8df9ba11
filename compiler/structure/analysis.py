"""What all blocks need to know of a circuit: its variables' slots, and its linear forms over them."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Algebra, Op, Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, group_offsets, groups, join, lengths, offsets_of, spans, sum_rows
from lsm.compiler.simplify import exact_floats
from lsm.compiler.simplify.sums import merge, open_sums, worth_inlining
from lsm.compiler.structure.atoms import EXACT, Atoms
from lsm.compiler.structure.support import Support

_MOST_SLOTS = 10_000_000
_MOST_CELLS = 20_000_000  # in all tables of one-variable nodes together
_ALWAYS_SMALL = 32


@dataclass(frozen=True)
class Forms:
    """Linear forms: each row is its `const` plus its entries, `coef * source`.

    Sources are numbered: the variables, then the slots, then the nodes that are neither.
    """

    const: Array
    row: Array
    source: Array
    coef: Array

    @property
    def offsets(self) -> Array:
        return group_offsets(self.row, len(self.const))

    def only(self, rows: Array) -> "Forms":
        """The rows of a mask, renumbered."""
        kept = rows[self.row]
        return Forms(
            self.const[rows], (rows.cumsum() - 1)[self.row[kept]], self.source[kept], self.coef[kept]
        )


def largest_within(sizes: Array, budget: int) -> int:
    """The greatest size such that all sizes up to it add up to no more than the budget."""
    ordered = np.sort(np.minimum(sizes, budget + 1))
    over = int(ordered.cumsum().searchsorted(budget, "right"))
    return budget if over == len(sizes) else int(ordered[over]) - 1


class Analysis:
    """A variable with few enough values has a *slot* for each: a source that is 1 when it takes that value.

    Any function of one such variable is linear in its slots.
    """

    def __init__(self, algebra: Algebra, levels: list[Atoms]) -> None:
        self.algebra, circuit = algebra, algebra.circuit
        self.circuit = circuit
        live = circuit.reachable(join([atoms.terms.node for atoms in levels], np.int32))
        self.exact = exact_floats(circuit, levels[0].terms.node)
        self.support = Support(circuit, live)
        self.variables = len(circuit.sizes)
        self._assign_slots(live)
        self.tabulated = self._choose_tabulated(live)

    @property
    def first_node_source(self) -> int:
        return self.variables + self.slots

    def is_modest(self, terms: Terms) -> Array:
        """Whether doubles can add and subtract the terms' values without rounding integers."""
        low, high = self.circuit.bounds(terms)
        mask: Array = (low > -EXACT / 4) & (high < EXACT / 4)
        return mask

    def describe(self, sources: Array) -> tuple[Array, Array]:
        """The variable and the value of sources that are not nodes. The value is -1 for a variable itself."""
        is_slot = sources >= self.variables
        variable, value = sources.astype(np.int32), np.full(len(sources), -1, np.int32)
        if is_slot.any():
            slots = sources[is_slot] - self.variables
            variable[is_slot] = self._slot_offsets.searchsorted(slots, "right") - 1
            value[is_slot] = slots - self.slot[variable[is_slot]]
        return variable, value

    def forms(
        self, items: Terms, rows: Array, count: int, verbatim: Array | None = None, budget: int = _MOST_CELLS
    ) -> Forms:
        """The sum of the items of each of `count` rows. Items marked `verbatim` are not looked into.

        Nor are long tables, if together they would take more entries than the budget.
        """
        circuit = self.circuit
        free = np.ones(len(items), bool) if verbatim is None else ~verbatim
        for _ in range(3):
            inline = free & worth_inlining(circuit, items.node, Op.SUM) & ~self.exact[items.node]
            if not inline.any() or not (inline := inline & self.is_modest(items)).any():
                break
            items, parent = open_sums(self.algebra, items, inline)
            rows, free = rows[parent], free[parent]
        const = np.zeros(count, items.const.dtype)
        np.add.at(const, rows, items.const)
        expand = free & self.tabulated[items.node]
        if expand.any():
            expand &= self.is_modest(items)
            entries_of = self._cells(items.node[expand])
            expand[expand] = (entries_of <= _ALWAYS_SMALL) | (entries_of.sum() <= budget)
        whole = items.symbolic & ~expand
        nodes = items.node[whole]
        is_variable = circuit.op[nodes] == Op.VARIABLE
        sources = np.where(is_variable, circuit.first[nodes], nodes.astype(np.int64) + self.first_node_source)
        entries = [(rows[whole], sources, items.coef[whole])]
        if expand.any():
            distinct, which = np.unique(items.node[expand], return_inverse=True)
            unary = self.unary_forms(distinct)
            offsets = unary.offsets
            counts = lengths(offsets)[which]
            at, factor = spans(offsets[which], counts), items.coef[expand]
            np.add.at(const, rows[expand], factor * unary.const[which])
            entries.append(
                (rows[expand].repeat(counts), unary.source[at], factor.repeat(counts) * unary.coef[at])
            )
        return Forms(const, *merge(*(np.concatenate(column) for column in zip(*entries, strict=True))))

    def unary_forms(self, nodes: Array) -> Forms:
        """Tabulated nodes as forms over slots. The commonest value is the constant, to save entries."""
        circuit, support = self.circuit, self.support
        dtype = np.float64 if circuit.real[nodes].any() else np.int64
        const, origin = np.zeros(len(nodes), dtype), self.variables + self.slot[support.first[nodes]]
        literal = self.is_literal(nodes)
        rows = literal.nonzero()[0]
        entries = [(rows, origin[rows] - circuit.argument(nodes[rows], 0).const, np.ones(len(rows), dtype))]
        others = (~literal).nonzero()[0]
        for size, alike in groups(circuit.sizes[support.first[nodes[others]]]):
            rows = others[alike]
            tables, shape = support.unary_tables(nodes[rows], size)
            usual = _commonest(tables)
            const[rows] = usual[shape]
            table, value = (tables != usual[:, None]).nonzero()
            offsets = group_offsets(table, len(tables))
            counts = lengths(offsets)[shape]
            at = spans(offsets[shape], counts)
            coefs = tables[table, value] - usual[table]
            entries.append((rows.repeat(counts), origin[rows].repeat(counts) + value[at], coefs[at]))
        return Forms(const, *merge(*(np.concatenate(column) for column in zip(*entries, strict=True))))

    def literals(self, truths: Terms) -> Array:
        """Each truth as `2 * slot + negated`, or -1 if it is not about one value of one variable."""
        circuit, codes = self.circuit, np.full(len(truths), -1, np.int32)
        boolean = (circuit.op.take(truths.node) == Op.VARIABLE).nonzero()[0]
        bits = truths[boolean]
        codes[boolean] = 2 * (self.slot.take(circuit.first.take(bits.node)) + (bits.coef > 0))
        if len(rows := self.tabulated.take(truths.node).nonzero()[0]):
            forms = self.forms(truths[rows], np.arange(len(rows)), len(rows))
            # A table of vast numbers is left as a node.
            single = (lengths(forms.offsets) == 1)[forms.row] & (forms.source < self.first_node_source)
            codes[rows[forms.row[single]]] = 2 * (forms.source[single] - self.variables) + (
                forms.coef[single] < 0
            )
        return codes

    def magnitudes(self, forms: Forms) -> Array:
        """How large each form without nodes can get on the way to its value."""
        is_variable = forms.source < self.variables
        reach = np.where(is_variable, self.circuit.sizes[np.where(is_variable, forms.source, 0)] - 1.0, 1.0)
        sizes: Array = sum_rows(np.abs(forms.coef) * reach, forms.offsets) + np.abs(forms.const)
        return sizes

    def _assign_slots(self, live: Array) -> None:
        circuit, support = self.circuit, self.support
        curved = (
            live & (support.first >= 0) & (circuit.op > Op.VARIABLE) & (circuit.op != Op.SUM)
        ).nonzero()[0]
        wanted = circuit.sizes <= _ALWAYS_SMALL
        wanted[support.first[curved]] = wanted[support.second[curved]] = True
        if deals := circuit.deals:  # scores are of no use where a variable never changes alone
            wanted[np.setdiff1d(deals.derived, deals.variables(Fact.OWNER))] = False
            wanted |= circuit.sizes <= 2
        wanted &= circuit.sizes <= max(2, min(4096, largest_within(circuit.sizes[wanted], _MOST_SLOTS)))
        self._slot_offsets = offsets_of(np.where(wanted, circuit.sizes, 0))
        self.slot = np.where(wanted, self._slot_offsets[:-1], -1)
        self.slots = int(self._slot_offsets[-1])

    def _choose_tabulated(self, live: Array) -> Array:
        circuit, support = self.circuit, self.support
        nodes = (
            live & (support.first == support.second) & (support.first >= 0) & (circuit.op > Op.VARIABLE)
        ).nonzero()[0]
        nodes = nodes[(self.slot[support.first[nodes]] >= 0) & self.is_modest(Terms.nodes(nodes, True))]
        sizes = self._cells(nodes)
        tabulated = np.zeros(len(circuit), bool)
        tabulated[nodes[sizes <= max(1, largest_within(sizes, _MOST_CELLS))]] = True
        return tabulated

    def _cells(self, nodes: Array) -> Array:
        return np.where(self.is_literal(nodes), 1, self.circuit.sizes[self.support.first[nodes]])

    def is_literal(self, nodes: Array) -> Array:
        """Whether each node is `x == v` in normal form, which needs no table."""
        circuit = self.circuit
        literal: Array = (circuit.op[nodes] == Op.ZERO) & ~circuit.real_arguments[nodes]
        test = circuit.argument(nodes[literal], 0)
        in_range = (test.const <= 0) & (-test.const < circuit.sizes[self.support.first[nodes[literal]]])
        literal[literal] = (circuit.op[test.node] == Op.VARIABLE) & (test.coef == 1) & in_range
        return literal


def _commonest(tables: Array) -> Array:
    """For each row its majority value if it has one, else its least."""
    ordered = np.sort(tables, axis=1)
    middle = ordered[:, (tables.shape[1] - 1) // 2]
    majority = 2 * np.count_nonzero(tables == middle[:, None], axis=1) > tables.shape[1]
    return np.where(majority, middle, ordered[:, 0])
