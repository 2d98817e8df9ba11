"""The values of all slots and the proximities of all constraints, given the values of the searched slots.

Those are variables when a model is ground, and data when an assignment is judged or printed.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from lsm.compiler.circuit import Op, Overflow, Terms
from lsm.compiler.columns import Array, groups, lengths, sum_rows
from lsm.compiler.ground.values import complement, zeros
from lsm.compiler.ground.world import World
from lsm.minizinc.arcs import Arcs
from lsm.minizinc.data import Data
from lsm.minizinc.definitions import Plan
from lsm.minizinc.functions import Functions
from lsm.minizinc.relations import Kind, Relations
from lsm.minizinc.system import System

_DEPTH = 4  # how far below a constraint the proximity of a Boolean says more than its truth
_FEW_VALUES = 64  # so few are taken for labels, between which there is no distance
_HUGE = 2**31  # an expression that could be larger is held to its domain, so that the next cannot overflow


class Translation:
    def __init__(self, world: World, system: System, plan: Plan, data: Data) -> None:
        self._system, self._plan, self._algebra, self._circuit = system, plan, world.algebra, world.circuit
        self._function = Functions(world, data)
        self.lookups = self._function.lookups
        constants = [(~system.is_variable, Terms.data(system.low[~system.is_variable]))]
        self._given = Terms.assemble(len(system.low), constants)
        self.values = Terms.assemble(len(system.low), constants)  # those, as other relations see them
        self.arcs: dict[int, Arcs] = {}  # by arrangement, of the circuits whose variables are not data

    def give(self, slots: Array, terms: Terms) -> None:
        system, (low, high) = self._system, self._circuit.bounds(terms)
        held = terms
        if len(rows := (system.is_boolean[slots] | (np.maximum(-low, high) > _HUGE)).nonzero()[0]):
            limits = system.low[slots[rows]], system.high[slots[rows]]
            held = terms.replaced(rows, self.lookups.clipped(terms[rows], *limits))
        _store(self._given, slots, terms)
        _store(self.values, slots, held)

    def define(self, waves: list[Array]) -> None:
        for wave in waves:
            with self._located(rows := self._plan.relations[wave]):
                self.give(rows.result, self._function(rows, self.values[rows.inputs]))
                if self.arcs and rows.kind[0] == Kind.SUM:
                    self._follow_arcs(rows)

    def _follow_arcs(self, rows: Relations) -> None:
        """The plain sum has the tighter bounds, so it is kept to show that a domain holds anyway."""
        system, plain = self._system, self._given[rows.result]
        items = summands = self._algebra.affine(self.values[rows.inputs], rows.coef)
        for arcs in self.arcs.values():
            items = arcs.gather(items, rows.offsets)
        if items is summands:
            return
        self.give(rows.result, self._algebra.total(items, rows.offsets))
        low, high = self._circuit.bounds(plain)
        fits = (low >= system.low[rows.result]) & (high <= system.high[rows.result])
        _store(self._given, rows.result[fits], plain[fits])

    def forbidden_arcs(self, numbers: Array) -> Terms:
        """For some circuits, how many arcs they use that the constraints so far rule out."""
        return Terms.concat([self.arcs[n].faults() if n in self.arcs else zeros(1) for n in numbers.tolist()])

    def _less_arcs(self, proximities: Terms) -> Terms:
        for arcs in self.arcs.values():
            proximities = arcs.absorb(proximities)
        return proximities

    def constraints(self, numbers: Array) -> Terms:
        """The proximities of some relations."""
        relations, parts = self._plan.relations, []
        is_fixed = ~self._system.is_variable[relations.result[numbers]]
        for key, some in groups(2 * relations.kind[numbers] + is_fixed):
            with self._located(rows := relations[numbers[some]]):
                kind, result = key // 2, self.values[rows.result]
                if kind < Kind.SUM and key % 2:
                    h = self._proximity(rows, (result.const != 0) != rows.negated, _DEPTH)
                else:
                    h = self._function(rows, self.values[rows.inputs])
                    h = h if kind >= Kind.REPEATS else self._mismatch(rows, self._algebra.subtract(h, result))
                parts.append((some, h))
        return self._less_arcs(Terms.assemble(len(numbers), parts))

    def domains(self, slots: Array) -> Terms:
        """How far some variables are from their domains."""
        system, lookups, values = self._system, self.lookups, self._given[slots]
        rows = (system.holes[slots] >= 0).nonzero()[0]
        rows = rows[~lookups.surely_in(values[rows], system.holes[slots[rows]])]
        in_hole = lookups.outside(values[rows], system.holes[slots[rows]])
        below = lookups.beyond(values, system.low[slots], 0)
        above = lookups.beyond(values, system.high[slots], 1)
        return self._less_arcs(self._algebra.add(below, above, Terms.assemble(len(slots), [(rows, in_hole)])))

    @contextmanager
    def _located(self, rows: Relations) -> Iterator[None]:
        try:
            yield
        except Overflow:
            advice = "give its variables tighter bounds"
            message = f"this, or a constraint like it, could overflow 64 bits; {advice}"
            raise self._system.flat.text.error(rows.token[0], message) from None

    def _mismatch(self, rows: Relations, gap: Terms) -> Terms:
        """The proximity of `gap == 0`. It goes by the declared domains, so as to be the same on data."""
        system, kind = self._system, rows.kind[0]
        if kind in (Kind.EQUAL, Kind.SUM):
            is_wide = system.widths(rows.inputs) > _FEW_VALUES
            is_amount = sum_rows(system.is_variable[rows.inputs] * 1 + 2 * is_wide, rows.offsets) > 2
        elif kind in (Kind.ELEMENT, Kind.CASES, Kind.LOOKUP):
            is_amount = system.widths(rows.result) > _FEW_VALUES
            is_amount |= (kind == Kind.LOOKUP) & (lengths(rows.offsets) > 2)
        else:
            is_amount = np.full(len(rows), kind > Kind.SUM)
        distance = self._algebra.apply(Op.ABS, gap[is_amount])
        differs = complement(self._algebra.apply(Op.ZERO, gap[~is_amount]))
        return Terms.assemble(len(rows), [(is_amount, distance), (~is_amount, differs)])

    def _proximity(self, rows: Relations, holds: Array, depth: int) -> Terms:
        """Of truths of one kind, before any negation: for each to hold or to fail."""
        algebra, kind, inputs = self._algebra, rows.kind[0], self.values[rows.inputs]
        if kind == Kind.AT_MOST:
            excess = algebra.affine(self._function.sum(rows, inputs), 2 * holds - 1, 1 - holds)
            return algebra.apply(Op.HINGE, excess)
        parts = []
        for wanted, some in groups(1 * holds):
            part = rows[some]
            parts.append((some, self._to_hold(part, depth) if wanted else self._to_fail(part, depth)))
        return Terms.assemble(len(rows), parts)

    def _to_hold(self, rows: Relations, depth: int) -> Terms:
        kind, inputs = rows.kind[0], self.values[rows.inputs]
        if kind == Kind.EQUAL:
            return self._mismatch(rows, self._function.sum(rows, inputs))
        if kind == Kind.MEMBER:
            return self.lookups.outside(inputs, rows.datum)
        if kind == Kind.ODD:
            return complement(self._function.odd(rows, inputs))
        nearest = self._algebra.minimum(self._literals(rows.inputs, rows.coef > 0, depth), rows.offsets)
        return self._algebra.affine(nearest, shift=1 * (lengths(rows.offsets) == 0))

    def _to_fail(self, rows: Relations, depth: int) -> Terms:
        if rows.kind[0] == Kind.ANY:
            return self._algebra.total(self._literals(rows.inputs, rows.coef < 0, depth), rows.offsets)
        truth = self._function(rows, self.values[rows.inputs])
        return Terms.where(rows.negated, complement(truth), truth)

    def _literals(self, slots: Array, holds: Array, depth: int) -> Terms:
        """The proximity of each Boolean's being true, or false."""
        keys, which = np.unique(2 * slots + holds, return_inverse=True)
        slots, holds, relations = keys // 2, keys % 2 == 1, self._plan.relations
        h = Terms.where(holds, complement(self.values[slots]), self.values[slots])
        numbers = self._plan.definition[slots]
        defined = ((numbers >= 0) & (depth > 0)).nonzero()[0]
        for kind, some in groups(relations.kind[numbers[defined]]):
            if kind < Kind.SUM:
                rows = relations[numbers[some := defined[some]]]
                h = h.replaced(some, self._proximity(rows, holds[some] != rows.negated, depth - 1))
        return h[which]


def _store(column: Terms, slots: Array, terms: Terms) -> None:
    column.node[slots], column.coef[slots], column.const[slots] = terms.node, terms.coef, terms.const
