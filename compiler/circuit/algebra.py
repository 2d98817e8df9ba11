"""Arithmetic on columns of terms, as written: it folds data and exact affine steps, and nothing else."""

import numpy as np

from lsm.compiler.circuit.evaluation import compute
from lsm.compiler.circuit.intervals import aggregate_bounds
from lsm.compiler.circuit.operations import LARGEST, TOLERANCE, Op, Overflow, checked, scalar, task_places
from lsm.compiler.circuit.store import Circuit
from lsm.compiler.circuit.terms import Terms
from lsm.compiler.columns import (
    Array,
    extent,
    filled,
    lengths,
    magnitude,
    offsets_of,
    owners,
    reduce_rows,
    spans,
    sum_rows,
)


class Algebra:
    """Operands have one length, integers are promoted to floats as in Python, and truth is 0 or 1.

    Every operation is total (see `operations`), so the caller guards what Python would refuse.
    Any of them may raise `Overflow`.
    """

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit

    def apply(self, op: Op, *operands: Terms) -> Terms:
        """An operation of fixed arity. SQRT, EXP, LOG, HYPOT and DIVIDE take their operands as floats."""
        if op in _ON_FLOATS or any(operand.real for operand in operands):
            operands = tuple(operand.as_real() for operand in operands)
        if all(operand.is_data for operand in operands):
            result = scalar(op, *(operand.const for operand in operands), check=True)
            if result.dtype.kind == "f" and not np.isfinite(result).all():
                raise Overflow
            return Terms.data(result)
        offsets = np.arange(len(operands[0]) + 1) * len(operands)
        return self.circuit.make(op, Terms.interleave(operands), offsets)

    def affine(self, terms: Terms, factor: Array | int = 1, shift: Array | int = 0) -> Terms:
        """`factor * terms + shift`. On floats this may round otherwise than the two steps would."""
        factor, shift = np.array(factor, copy=None, ndmin=1), np.array(shift, copy=None, ndmin=1)
        if self._stays_small(terms, factor, shift):
            coef = terms.coef if extent(factor) == (1, 1) or terms.is_data else terms.coef * factor
            return Terms(terms.node, coef, terms.const * factor + shift)
        const = checked(lambda a, b, c: a * b + c, terms.const, factor, shift)
        if const.dtype.kind == "f" and not np.isfinite(const).all():
            raise Overflow
        if terms.is_data:
            return Terms.data(const)
        coef = checked(np.multiply, terms.coef, factor).astype(const.dtype, copy=False)
        if const.dtype.kind == "i":
            for end in self.circuit.bounds(Terms.nodes(terms.node)):
                checked(lambda a, b, c: a * b + c, coef, end, const)
        elif not np.isfinite(coef).all():
            raise Overflow
        return Terms(terms.node, coef, const)

    def _stays_small(self, terms: Terms, factor: Array, shift: Array) -> bool:
        """Whether all are integers, and the result is far from overflowing at the largest of nodes."""
        if terms.real or factor.dtype.kind == "f" or shift.dtype.kind == "f":
            return False
        coef, const, times, plus = map(magnitude, (terms.coef, terms.const, factor, shift))
        return (coef * self.circuit.largest + const) * times + plus < 2**62

    def negate(self, terms: Terms) -> Terms:
        return self.affine(terms, -1)

    def complement(self, truth: Terms) -> Terms:
        """`not`."""
        return Terms(truth.node, -truth.coef, 1 - truth.const)

    def add(self, *operands: Terms) -> Terms:
        """The sum, left to right."""
        if len(operands) == 2:
            for one, other in (operands, operands[::-1]):
                exact = not (one.real or other.real) or one.is_data or not one.const.any()
                if other.is_data and exact:
                    return self.affine(one, shift=other.const)
        return self.total(Terms.interleave(operands), np.arange(len(operands[0]) + 1) * len(operands))

    def subtract(self, left: Terms, right: Terms) -> Terms:
        return self.add(left, self.negate(right))

    def multiply(self, left: Terms, right: Terms) -> Terms:
        for one, other in ((left, right), (right, left)):
            if other.is_data and (not (one.real or other.real) or one.is_data or _is_bare(one)):
                return self.affine(one, other.const)
        return self.apply(Op.MULTIPLY, left, right)

    def floor(self, terms: Terms) -> Terms:
        return self.apply(Op.FLOOR, terms) if terms.real else terms

    def ceil(self, terms: Terms) -> Terms:
        return self.negate(self.floor(self.negate(terms)))

    def round(self, terms: Terms) -> Terms:
        return self.floor(self.add(terms, Terms.constant(0.5, len(terms)))) if terms.real else terms

    def select(self, truth: Terms, chosen: Terms, other: Terms) -> Terms:
        """`chosen if truth else other`."""
        if truth.is_data:
            return Terms.where(truth.const != 0, chosen, other)
        return self.apply(Op.SELECT, truth, chosen, other)

    def overflowed(self, terms: Terms) -> Terms:
        """Whether a float was held at the largest double; data if its bounds rule that out."""
        low, high = self.circuit.bounds(terms)
        if not terms.real or np.maximum(-low, high).max(initial=0) < LARGEST:
            return Terms.constant(0, len(terms))
        return self.apply(Op.EXCEEDS, self.apply(Op.ABS, terms), Terms.constant(LARGEST / 2, len(terms)))

    # Comparisons. Floats within the tolerance of each other are equal.

    def greater(self, left: Terms, right: Terms) -> Terms:
        """The truth of `left > right`."""
        if left.real or right.real:
            return self.apply(Op.EXCEEDS, self.subtract(left, right), self._tolerance(left, right))
        if left.is_data and right.is_data:
            return Terms.data(left.const > right.const)
        return self.apply(Op.STEP, self.subtract(left, right))

    def equal(self, left: Terms, right: Terms) -> Terms:
        """The truth of `left == right`."""
        if left.real or right.real:
            return self.complement(self.add(self.greater(left, right), self.greater(right, left)))
        if left.is_data and right.is_data:
            return Terms.data(left.const == right.const)
        return self.apply(Op.ZERO, self.subtract(left, right))

    def excess(self, left: Terms, right: Terms, strict: bool = False) -> Terms:
        """The proximity of `left <= right`, or of `left < right`."""
        gap = self.subtract(left, right)
        if not gap.real:
            return self.apply(Op.HINGE, self.affine(gap, shift=1) if strict else gap)
        tolerance = self._tolerance(left, right)
        if not strict:
            return self.apply(Op.EXCESS, gap, tolerance)
        at_least = self.maximum(Terms.interleave([gap, tolerance]), np.arange(len(gap) + 1) * 2)
        return self.select(self.greater(right, left), Terms.constant(0.0, len(gap)), at_least)

    def distance(self, left: Terms, right: Terms) -> Terms:
        """The proximity of `left == right`."""
        if left.real or right.real:
            return self.add(self.excess(left, right), self.excess(right, left))
        return self.apply(Op.ABS, self.subtract(left, right))

    def _tolerance(self, left: Terms, right: Terms) -> Terms:
        # Where the comparison is close, both sides are as large, so a side that is data is enough.
        sides = [side for side in (left, right) if side.is_data] or [left, right]
        sizes = [Terms.constant(1.0, len(left)), *(self.apply(Op.ABS, side.as_real()) for side in sides)]
        largest = self.maximum(Terms.interleave(sizes), np.arange(len(left) + 1) * len(sizes))
        return self.multiply(largest, Terms.constant(TOLERANCE, len(left)))

    # Aggregates: one result for each row of `items`, which `offsets` cuts up. An empty row gives 0.

    def total(self, items: Terms, offsets: Array) -> Terms:
        if items.real or items.is_data:
            return self.aggregate(Op.SUM, items, offsets)
        const = checked(lambda column: sum_rows(column, offsets), items.const)
        live = items.symbolic
        bare = Terms(items.node[live], items.coef[live], filled(0, int(np.count_nonzero(live))))
        return self.affine(self.aggregate(Op.SUM, bare, offsets_of(sum_rows(live, offsets))), shift=const)

    def maximum(self, items: Terms, offsets: Array) -> Terms:
        """Also `any`, on truths."""
        return self.aggregate(Op.MAX, items, offsets)

    def minimum(self, items: Terms, offsets: Array) -> Terms:
        """Also `all`, on truths, but for an empty row."""
        return self.negate(self.maximum(self.negate(items), offsets))

    def distinct(self, items: Terms, offsets: Array, present: Terms | None = None) -> Terms:
        """How many different values each row has among the items that are `present`."""
        if present is None:
            return self.circuit.make(Op.DISTINCT, items, offsets)
        # Absent items take a value that no item has. One more item always has it, and is not counted.
        low = reduce_rows(np.minimum, self.circuit.bounds(items)[0], offsets)
        spare = Terms.data(np.nextafter(low, -np.inf) if items.real else checked(lambda end: end - 1, low))
        counts, wider = lengths(offsets), offsets + np.arange(len(offsets))
        masked = self.select(present, items, spare[owners(offsets)])
        padded = Terms.assemble(
            int(wider[-1]), [(wider[:-1], spare), (spans(wider[:-1] + 1, counts), masked)]
        )
        return self.affine(self.circuit.make(Op.DISTINCT, padded, wider), shift=-1)

    def resource(
        self, op: Op, capacity: Terms, start: Terms, length: Terms, use: Terms, offsets: Array
    ) -> Terms:
        """OVERLAP or OVERLOAD of each row of tasks."""
        counts = (self.circuit.bounds(length)[1] > 0) & (use.symbolic | (use.const != 0))
        wider = offsets_of(3 * sum_rows(counts, offsets) + 1)
        places = task_places(wider)[0]
        parts = [(places + k, column[counts]) for k, column in enumerate((start, length, use))]
        arguments = Terms.assemble(int(wider[-1]), [(wider[:-1], capacity), *parts])
        aggregate_bounds(op, *self.circuit.bounds(arguments), wider)  # refuses data that overflows, too
        return self.circuit.make(op, arguments, wider)

    def aggregate(self, op: Op, items: Terms, offsets: Array) -> Terms:
        if items.is_data:
            return Terms.data(compute(self.circuit, op, items.const, offsets, items.real, check=True))
        counts = lengths(offsets)
        single = counts == 1
        if not single.any():
            return self.circuit.make(op, items, offsets)
        others = self.circuit.make(op, items[(~single).repeat(counts)], offsets_of(counts[~single]))
        return Terms.assemble(len(counts), [(single, items[offsets[:-1][single]]), (~single, others)])

    # Indexing by variables. An index out of range is clipped.

    def lookup(self, table: int, index: Terms) -> Terms:
        """Entries of a table from `Circuit.table`."""
        arguments = Terms.interleave([index, Terms.constant(table, len(index))])
        real = self.circuit.tables[table].dtype.kind == "f"
        return self.circuit.make(Op.LOOKUP, arguments, np.arange(len(index) + 1) * 2, real)

    def element(self, items: Terms, offsets: Array, row: Array, index: Terms) -> Terms:
        """For each i, item number `index[i]` of row `row[i]` of `items`. No row may be empty."""
        if not len(index):
            return items[:0]
        vectors = self.circuit.make(Op.VECTOR, items, offsets)
        arguments = Terms.interleave([index, vectors[row]])
        return self.circuit.make(Op.ELEMENT, arguments, np.arange(len(index) + 1) * 2, items.real)

    def components(self, graph: int, chosen: Terms, count: int = 1, nodes: Terms | None = None) -> Terms:
        """How many components a graph from `Circuit.graph` has, for each of `count` rows of edge truths.

        With truths of the `nodes`, it is of the chosen nodes and the chosen edges between them.
        """
        size, edges = self.circuit.graphs[graph][0], len(self.circuit.graphs[graph][1])
        offsets = np.arange(count + 1) * (1 + edges + (0 if nodes is None else size))
        parts = [
            (offsets[:-1], Terms.constant(graph, count)),
            (spans(offsets[:-1] + 1, filled(edges, count)), chosen),
            *([] if nodes is None else [(spans(offsets[1:] - size, filled(size, count)), nodes)]),
        ]
        return self.circuit.make(Op.COMPONENTS, Terms.assemble(int(offsets[-1]), parts), offsets)


_ON_FLOATS = frozenset({Op.SQRT, Op.EXP, Op.LOG, Op.HYPOT, Op.DIVIDE})


def _is_bare(terms: Terms) -> bool:
    """Whether scaling these terms rounds just as multiplying their values would."""
    return not (terms.symbolic & ((terms.const != 0) | (np.abs(terms.coef) != 1))).any()
