"""Points in time, and how a term is read as the difference of two of them.

A *point* is a node of the circuit: node 0, which is time 0; a variable, whose time is its value times a
stride; or a maximum of other points. Every other variable is a *choice*.
"""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import DEEP, Op, Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, filled, join, lengths, owners, reduce_rows, runs, spans, stable_order
from lsm.compiler.schedules.amounts import MOST_CASES, Amounts, Switches, Tables
from lsm.compiler.simplify.sums import merge
from lsm.compiler.structure.outline import Outline
from lsm.compiler.tabular import Tabular, TooLarge

_LONGEST_SUM = 1024
_MOST_ITEMS = 20_000_000


@dataclass(frozen=True)
class Sums:
    """Each row is `const` plus its entries, `coef * node * gate`. A gate is 1 or a truth about choices."""

    const: Array
    row: Array
    node: Array
    coef: Array
    gate: Terms


@dataclass(frozen=True)
class Differences(Tabular):
    """Each is `scale * (gate * time[source] + lag - time[target])`, if it `fits` that form."""

    source: Array
    target: Array
    scale: Array
    lag: Amounts
    gate: Terms
    fits: Array


class Points:
    def __init__(self, outline: Outline) -> None:
        self.support, self.circuit = outline.analysis.support, outline.analysis.circuit
        circuit, self._domains = self.circuit, (outline.low, outline.high)
        self.stride = np.zeros(len(circuit))  # by node; 0 if it is no point
        self.alias = np.arange(len(circuit))  # variables of which only one is ever in use share a point
        self.is_straight = _straight_hinges(outline)
        self.is_shuffled = np.zeros(len(circuit.sizes), bool)  # by variable
        self.is_shuffled[outline.groups.members] = True
        for permutation in circuit.permutations.values():
            if permutation.positions is not None:
                self.is_shuffled[permutation.positions :][: permutation.size] = True
        # The variables of lists. Of those only a member's owner is a choice that can be made.
        self.is_dealt = np.zeros(len(circuit.sizes), bool)
        if deals := circuit.deals:
            tokens = spans(deals.first, deals.tokens)
            self.is_dealt[join([tokens, tokens + deals.tokens.repeat(deals.tokens), deals.derived])] = True
        self.is_choice = ~self.is_dealt
        self.is_choice[deals.variables(Fact.OWNER) if deals else []] = True
        self.is_shuffled |= ~self.is_choice
        self.is_free = np.zeros(len(circuit), bool)  # the variables that may yet become points
        self.is_free[circuit.variable_nodes] = (circuit.sizes > 2) & ~self.is_shuffled & ~self.is_dealt

    def add(self, nodes: Array, stride: Array) -> None:
        self.stride[nodes], self.is_free[nodes] = stride, False

    def windows(self) -> Array:
        """By node, the earliest and the latest time of a variable."""
        ends = np.full((2, len(self.circuit)), [[-np.inf], [np.inf]])
        nodes = self.circuit.variable_nodes[: len(self._domains[0])]  # groups' spare members have none
        ends[:, nodes] = self.stride[nodes] * self._domains
        return ends

    def is_part(self, nodes: Array) -> Array:
        """Whether each node is a function of one or two choices, with few enough cases."""
        first, second = self.support.first[nodes], self.support.second[nodes]
        sizes = np.minimum(self.circuit.sizes, MOST_CASES + 1)
        is_choice = self.is_choice & (self.stride[self.circuit.variable_nodes] == 0)
        mask: Array = (first >= 0) & is_choice[first] & is_choice[second]
        mask &= Switches(first, second, sizes).cases <= MOST_CASES
        return mask

    def widest(self, sums: Sums, eligible: Array) -> tuple[Array, Array]:
        """The node and coefficient of each row's variable with most values, among some entries; or 0."""
        entries = (eligible & (self.circuit.op[sums.node] == Op.VARIABLE)).nonzero()[0]
        entries = entries[stable_order(self.circuit.sizes[self.circuit.first[sums.node[entries]]])]
        node, coef = np.zeros(len(sums.const), np.int64), np.zeros(len(sums.const))
        node[sums.row[entries]], coef[sums.row[entries]] = sums.node[entries], sums.coef[entries]
        return node, coef

    def sums(self, terms: Terms, *addends: Terms) -> Sums:
        """Terms, each with its addends, as flat sums. They are equal wherever the constraints hold."""
        const, items = np.zeros(len(terms)), Terms.concat([terms, *addends]).as_real()
        row = np.tile(np.arange(len(terms)), 1 + len(addends))
        gate, rows, leaves, gates = Terms.constant(1.0, len(row)), [], [], []
        while True:
            const += np.bincount(row, items.const * gate.const, len(terms))
            rows += [row, row]
            leaves.append(Terms(gate.node, items.const * gate.coef, gate.const))
            gates.append(Terms.constant(1.0, len(row)))
            inner, inner_gate, parent = self._inside(items.node, gate)
            coef = items.coef.copy()
            coef[parent] = 0
            leaves.append(Terms(items.node, coef, items.const))
            gates.append(gate)
            if not len(parent):
                break
            items = Terms(inner.node, inner.coef * items.coef[parent], inner.const * items.coef[parent])
            row, gate = row[parent], inner_gate
        row, items, gate = join(rows), Terms.concat(leaves), Terms.concat(gates)
        node, live = self.alias[items.node], items.symbolic & (items.coef != 0)
        plain, gated = live & ~gate.symbolic, live & gate.symbolic
        merged = merge(row[plain], node[plain], items.coef[plain])
        row, node, coef = map(np.append, merged, (row[gated], node[gated], items.coef[gated]))
        gate = Terms.concat([Terms.constant(1.0, len(merged[0])), gate[gated]])
        return self._without_full_gates(const, row, node, coef, gate)

    def differences(self, terms: Terms, *addends: Terms) -> Differences:
        sums, count = self.sums(terms, *addends), len(terms)
        is_point, gated = self.stride[sums.node] > 0, sums.gate.symbolic
        is_part = ~is_point & ~gated & self.is_part(sums.node)
        fits = np.bincount(sums.row, ~is_part & ~(is_point & ~(gated & (sums.coef < 0))), count) == 0
        ends, scales = np.zeros((2, count), np.int64), np.zeros((2, count))
        for end, scale, side in zip(ends, scales, (sums.coef > 0, sums.coef < 0), strict=True):
            row, node = sums.row[is_point & side], sums.node[is_point & side]
            end[row], scale[row] = node, np.abs(sums.coef[is_point & side]) / self.stride[node]
            fits &= np.bincount(row, minlength=count) <= 1
        fits &= (ends == 0).any(axis=0) | np.isclose(scales[0], scales[1], rtol=1e-12, atol=0)
        scale = np.where(ends.any(axis=0), scales.max(axis=0), 1)
        parts = Terms(sums.node, sums.coef, 0 * sums.coef)[is_part]
        lag = Amounts(sums.const, sums.row[is_part], parts, filled(False, len(parts), bool))
        gate = Terms.constant(1.0, count).replaced(sums.row[gated], sums.gate[gated])
        return Differences(ends[0], ends[1], scale, lag.divided(scale), gate, fits)

    def _inside(self, nodes: Array, gate: Terms) -> tuple[Terms, Terms, Array]:
        """The items of those nodes that are sums in effect, their gates, and which node each is from."""
        circuit, op = self.circuit, self.circuit.op[nodes]
        is_open = (circuit.level[nodes] <= DEEP) & ~(self.support.is_unary(nodes) & self.is_part(nodes))
        summed = is_open & (
            self.is_straight[nodes] | ((op == Op.SUM) & (circuit.arity[nodes] <= _LONGEST_SUM))
        )
        if circuit.arity[nodes[summed]].sum() > _MOST_ITEMS:
            raise TooLarge
        items, offsets = circuit.arguments(nodes[summed])
        parent = summed.nonzero()[0][owners(offsets)]
        found = [(items, gate[parent], parent)]

        # Floats that must round as written keep their constant factors.
        parent = (is_open & ((op == Op.MULTIPLY) | (op == Op.DIVIDE)) & circuit.real[nodes]).nonzero()[0]
        pairs, divides = circuit.arguments(nodes[parent])[0].as_real(), op[parent] == Op.DIVIDE
        at = 2 * np.arange(len(parent)) + (~pairs.symbolic[::2] & ~divides)
        is_scaled = ~pairs.symbolic[at ^ 1] & (pairs.const[at ^ 1] != 0)
        parent, items, factor = parent[is_scaled], pairs[at[is_scaled]], pairs.const[at[is_scaled] ^ 1]
        factor = np.where(divides[is_scaled], 1 / factor, factor)
        found.append((Terms(items.node, items.coef * factor, items.const * factor), gate[parent], parent))

        parent = ((op == Op.MULTIPLY) & ~gate.symbolic & ~self.is_part(nodes)).nonzero()[0]
        flag, other, is_gated = self.gated(nodes[parent])
        found.append((other[is_gated], flag[is_gated], parent[is_gated]))

        parent = ((op == Op.ELEMENT) & is_open).nonzero()[0]
        vectors, which = np.unique(circuit.argument(nodes[parent], 1).node, return_inverse=True)
        items, offsets = circuit.arguments(vectors)
        leader = items[offsets[:-1]]
        each = leader[owners(offsets)]
        same = self.alias[items.node] == self.alias[each.node]
        same &= (items.coef == each.coef) & (items.const == each.const)
        is_alike = reduce_rows(np.logical_and, same, offsets)[which]
        found.append((leader[which[is_alike]], gate[parent[is_alike]], parent[is_alike]))
        inner, gates, parents = zip(*found, strict=True)
        return Terms.concat(inner).as_real(), Terms.concat(gates).as_real(), join(parents)

    def gated(self, products: Array) -> tuple[Terms, Terms, Array]:
        """MULTIPLY nodes as a gate and the other factor, and a mask of those that have a gate."""
        factors = self.circuit.arguments(products)[0].as_real()
        low, high = self.circuit.bounds(factors)
        is_gate = (low == 0) & (high == 1) & (np.abs(factors.coef) == 1) & ~self.circuit.real[factors.node]
        is_gate &= self.is_part(factors.node) & factors.symbolic[np.arange(len(factors)) ^ 1]
        at = 2 * np.arange(len(products)) + ~is_gate[::2]
        return factors[at], factors[at ^ 1], is_gate[at]

    def _without_full_gates(self, const: Array, row: Array, node: Array, coef: Array, gate: Terms) -> Sums:
        """A point under gates of which always just one is open needs none."""
        order = stable_order(row * len(self.circuit) + node)
        row, node, coef, gate = row[order], node[order], coef[order], gate[order]
        alike = runs(row, node)
        wanted = (lengths(alike) > 1) & reduce_rows(np.logical_and, gate.symbolic, alike)
        if not wanted.any():
            return Sums(const, row, node, coef, gate)
        first, counts = alike[:-1][wanted], lengths(alike)[wanted]
        at, owner = spans(first, counts), np.arange(len(first)).repeat(counts)
        parts = Terms(gate.node[at], gate.coef[at] * coef[at], gate.const[at] * coef[at])
        totals = Amounts(np.zeros(len(first)), owner, parts, filled(False, len(at), bool))
        switches, is_full = Switches.of(self.support, totals)
        tables, known = Tables(self.support, totals), is_full.nonzero()[0]
        for rows, case in switches[known].all_cases():
            rows = known[rows]
            is_full[rows[tables.at(rows, switches[rows], case) != coef[first[rows]]]] = False
        gate = gate.replaced(first[is_full], Terms.constant(1.0, int(is_full.sum())))
        kept = np.ones(len(row), bool)
        kept[at[is_full[owner] & (at != first[owner])]] = False
        return Sums(const, row[kept], node[kept], coef[kept], gate[kept])


def _straight_hinges(outline: Outline) -> Array:
    """The hinges that constraints keep from bending, such as those that clip a defined variable."""
    circuit, atoms = outline.analysis.circuit, outline.levels[0].terms
    hinges = (circuit.op == Op.HINGE).nonzero()[0]
    inner = circuit.arguments(hinges)[0].as_real()
    low, high = np.full((2, len(circuit)), [[-np.inf], [np.inf]])
    limits = circuit.arguments(atoms.node[(circuit.op[atoms.node] == Op.HINGE) & (atoms.const == 0)])[0]
    for ends, extreme, side in ((high, np.minimum, limits.coef > 0), (low, np.maximum, limits.coef < 0)):
        extreme.at(ends, limits.node[side], -limits.const[side] / limits.coef[side])
    top = inner.coef * np.where(inner.coef > 0, high[inner.node], low[inner.node]) + inner.const
    high[hinges] = np.minimum(high[hinges], np.maximum(top, 0))
    is_straight = np.zeros(len(circuit), bool)
    is_straight[hinges] = (
        inner.coef * np.where(inner.coef > 0, low[inner.node], high[inner.node]) >= -inner.const
    )
    return is_straight
