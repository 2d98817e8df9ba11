"""Reads atoms over list variables as they are where a list is in use and a member has a next.

Models guard their terms against empty lists in many ways. Rebuilding the atoms under that assumption folds
all such guards away, and leaves sums.
"""

from functools import cached_property

import numpy as np

from lsm.compiler.circuit import DEEP, Op, Terms
from lsm.compiler.circuit.deals import Deals, Fact
from lsm.compiler.columns import Array, filled, join, owners, reduce_rows
from lsm.compiler.proximity.measures import Measures
from lsm.compiler.simplify import Rebuilt
from lsm.compiler.simplify.sums import open_sums
from lsm.compiler.structure.outline import Outline
from lsm.compiler.structure.support import Support

# What a variable is, besides a `Fact`. MORE stands for a list's length less 1.
OTHER, TOTAL, MORE = -1, -2, -3
_MOST_NESTING = 8


class Reading:
    """`levels` are the outline's atoms in a `circuit` of their own, where variables keep their numbers."""

    def __init__(self, outline: Outline, measures: Measures) -> None:
        self.outline, self.measures, self.deals = outline, measures, measures.deals
        source, deals = outline.analysis.circuit, self.deals
        self._rebuilt = rebuilt = self._assuming(goes_on=1)
        self.circuit, self.algebra = rebuilt.rules.circuit, rebuilt.rules.algebra
        lengths = deals.variables(Fact.LENGTH)
        more = self.circuit.variables(np.maximum(source.sizes[lengths] - 1, 1))
        rebuilt.replace(lengths, self.algebra.affine(rebuilt.rules.settle(more), shift=1))
        rebuilt.build(join([atoms.terms.node for atoms in outline.levels], np.int32))
        self.levels = [rebuilt.of(atoms.terms) for atoms in outline.levels]
        self.levels[0] = self._sole_options(self.levels[0])
        self.support = Support(self.circuit, np.ones(len(self.circuit), bool))
        # By variable, and -1 last: what it is, and of which member, list or total.
        self.role, self.subject = (np.full(len(self.circuit.sizes) + 1, OTHER) for _ in range(2))
        kinds = [(int(fact), deals.variables(fact)) for fact in deals.facts]
        for role, variables in [*kinds, (TOTAL, measures.variable), (MORE, self.circuit.first[more.node])]:
            self.role[variables], self.subject[variables] = role, np.arange(len(variables))

    def _assuming(self, goes_on: int) -> Rebuilt:
        source, variables = self.outline.analysis.circuit, self.deals.variables(Fact.GOES_ON)
        rebuilt = Rebuilt(source, np.zeros(len(source), bool))
        rebuilt.replace(variables, Terms.constant(goes_on, len(variables)))
        return rebuilt

    def _sole_options(self, atoms: Terms) -> Terms:
        """Where all but one side of an `or` can no longer hold, that side's h."""
        rows = ((self.circuit.op[atoms.node] == Op.MAX) & (atoms.coef < 0)).nonzero()[0]
        sides, offsets = self.circuit.arguments(atoms.node[rows])
        row = rows[owners(offsets)]
        sides = self.algebra.affine(sides.as_real(), atoms.coef[row], atoms.const[row])
        can_hold = self.circuit.bounds(sides)[0] <= 0
        sole = can_hold & (np.bincount(row, can_hold)[row] == 1)
        return atoms.replaced(row[sole], sides[sole])

    def assumed(self, terms: Terms) -> Terms:
        """Terms below the outline's atoms, in this circuit."""
        return self._rebuilt.of(terms)

    def vanish_without_next(self, terms: Terms) -> Array:
        """Which of the outline's terms are 0 unless some member has a next."""
        rebuilt = self._assuming(goes_on=0)
        rebuilt.build(terms.node)
        terms = rebuilt.of(terms)
        mask: Array = ~terms.symbolic & (terms.const == 0)
        return mask

    def when_empty(self, terms: Terms) -> Array:
        """The values of the outline's terms, each of one list, if that is empty."""
        source, deals = self.outline.analysis.circuit, self.deals
        values = np.zeros(len(source.sizes), np.int64)
        owner = deals.variables(Fact.OWNER)
        values[owner] = np.where(source.sizes[owner] == 2, 1, source.sizes[owner])
        values[self.measures.variable] = -self.measures.least
        return source.evaluate(values, terms.node).of(terms)

    @cached_property
    def home(self) -> Array:
        """By node of the outline: the one list that it depends on, or -1."""
        source, deals = self.outline.analysis.circuit, self.deals
        home = np.full(len(source), -1)
        for fact in (Fact.LENGTH, Fact.FIRST, Fact.LAST):
            home[source.variable_nodes[deals.variables(fact)]] = np.arange(len(deals.variables(fact)))
        home[source.variable_nodes[self.measures.variable]] = self.measures.place
        owner = deals.variables(Fact.OWNER)
        first_list = np.full(len(source), -1)
        first_list[source.variable_nodes[owner]] = deals.list_offsets[self.deal_of[: len(owner)]]
        bits = source.variable_nodes[owner[source.sizes[owner] == 2]]
        home[bits] = first_list[bits]
        for batch in source.batches(source.level <= DEEP):
            arguments, offsets = batch.arguments, batch.offsets
            below = home[arguments.node]
            if batch.op is Op.ZERO and not arguments.real:
                place = first_list[arguments.node] - arguments.const
                is_owner = first_list[arguments.node] >= 0
                same = deals.deal_of.take(place, mode="clip") == deals.deal_of[first_list[arguments.node]]
                below = np.where(is_owner & same & (place < len(deals.deal_of)), place, below)
            high = reduce_rows(np.maximum, below, offsets)
            low = reduce_rows(np.minimum, np.where(arguments.symbolic, below, len(deals.deal_of)), offsets)
            home[batch.nodes] = np.where(low == high, high, -1)
        return home

    @cached_property
    def deal_of(self) -> Array:
        """By member."""
        return owners(self.deals.member_offsets)

    def only_variable(self, nodes: Array) -> Array:
        """The variable of each node that has just one, and else -1."""
        return np.where(self.support.is_unary(nodes), self.support.first[nodes], -1)

    def limited(self, terms: Terms) -> tuple[Terms, Array]:
        """What each term is the hinge or the step of, and which of the two; else the term and NOTHING."""
        circuit = self.circuit
        op = np.where((terms.coef > 0) & (terms.const == 0), circuit.op[terms.node], Op.NOTHING)
        is_falling = (circuit.op[terms.node] == Op.STEP) & (terms.coef < 0) & (terms.const == -terms.coef)
        is_falling &= ~circuit.real_arguments[terms.node]
        is_tolerant = (op == Op.EXCESS) | (op == Op.EXCEEDS)
        kind = np.select(
            [(op == Op.HINGE) | (op == Op.EXCESS), (op == Op.STEP) | is_tolerant | is_falling],
            [Op.HINGE, Op.STEP],
        )
        rows = kind.nonzero()[0]
        arguments, offsets = circuit.arguments(terms.node[rows])
        tolerance = np.where(is_tolerant[rows], np.maximum(arguments.const[offsets[1:] - 1], 1e-9), 0)
        inner = arguments[offsets[:-1]].as_real()
        inner = self.algebra.affine(inner, 1 - 2 * is_falling[rows], is_falling[rows] - tolerance)
        return terms.replaced(rows, inner), kind

    def summands(self, terms: Terms) -> tuple[Array, Terms, Array]:
        """The terms as sums: the row of each summand, the summands, and each row's constant."""
        rows, items = np.arange(len(terms)), terms.as_real()
        for _ in range(_MOST_NESTING):
            if not (summed := self.circuit.op[items.node] == Op.SUM).any():
                break
            items, parent = open_sums(self.algebra, items, summed)
            rows = rows[parent]
        live = items.symbolic
        bare = Terms(items.node[live], items.coef[live], filled(0, int(live.sum()), np.float64))
        return rows[live], bare, np.bincount(rows, items.const, len(terms))

    def seats(self, truths: Terms) -> tuple[Array, Array]:
        """For truths that say that a member is in a list: the member and the list. Else -1 for both."""
        circuit, deals, op = self.circuit, self.deals, self.circuit.op[truths.node]
        variable = self.only_variable(truths.node)
        member = np.where(self.role[variable] == Fact.OWNER, self.subject[variable], -1)
        seat = np.where((op == Op.VARIABLE) & (circuit.sizes[variable] == 2), truths.coef > 0, -1)
        tests = (
            (op == Op.ZERO) & (truths.coef > 0) & (member >= 0) & ~circuit.real_arguments[truths.node]
        ).nonzero()[0]
        test = circuit.argument(truths.node[tests], 0)
        seat[tests] = np.where(circuit.op[test.node] == Op.VARIABLE, -test.const, -1)
        deal = self.deal_of[member]
        is_seat = (member >= 0) & (seat >= 0) & (seat < deals.lists[deal])
        return np.where(is_seat, member, -1), np.where(is_seat, deals.list_offsets[deal] + seat, -1)

    def tabulate(self, nodes: Array, size: int) -> Array:
        """Nodes of one variable each, at its first so many values."""
        return self.support.tabulate(nodes, np.arange(size), np.arange(size))


def members_of(deals: Deals, deal: int) -> slice:
    return slice(deals.member_offsets[deal], deals.member_offsets[deal + 1])
