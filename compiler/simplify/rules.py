"""One rule for each operation: given arguments in normal form, it builds the result in normal form.

Whatever can only be 0 or 1 ends as a STEP, a ZERO or an ANY, which is how clauses and literals are found
however they were written.
"""

from functools import partial

import numpy as np

from lsm.compiler.circuit import DEEP, Algebra, Op, Terms
from lsm.compiler.circuit.evaluation import compute
from lsm.compiler.columns import (
    Array,
    extent,
    filled,
    group_offsets,
    lengths,
    offsets_of,
    owners,
    reduce_rows,
    runs,
    stable_order,
    sum_rows,
)
from lsm.compiler.simplify import sums
from lsm.compiler.simplify.cases import Cases, Rule, some_rows
from lsm.compiler.simplify.sharing import SharedCircuit


def _constant(value: int) -> Rule:
    return lambda rows: Terms.constant(value, len(rows))


def _even(count: int, arity: int) -> Array:
    return np.arange(count + 1) * arity


def _are_truths(low: Array, high: Array) -> bool:
    return bool(extent(low)[0] >= 0 and extent(high)[1] <= 1)


class Rules:
    def __init__(self) -> None:
        self.circuit = SharedCircuit()
        self.algebra = Algebra(self.circuit)

    def build(self, op: Op, arguments: Terms, offsets: Array, real: bool) -> Terms:
        """The normal form of `op` on each row of arguments."""
        if op is Op.SUM:
            return self.total(arguments, offsets)
        if op is Op.MAX:
            return self.maximum(arguments, offsets)
        if op is Op.ANY:
            return self.any(arguments, offsets)
        unary = {Op.HINGE: self.hinge, Op.ABS: self.absolute}
        if not arguments.real:
            unary |= {Op.STEP: self.step, Op.ZERO: self.is_zero}
        if op in unary:
            return unary[op](arguments)
        if op is Op.MULTIPLY:
            return self.multiply(arguments[::2], arguments[1::2])
        if op is Op.DIVIDE and arguments[1::2].is_data and arguments.const[1::2].all():
            return self.algebra.affine(arguments[::2], 1 / arguments.const[1::2])
        if op is Op.MODULO and not real and arguments[1::2].is_data and arguments.const[1::2].all():
            dividend = arguments[::2]
            is_fixed = dividend.coef % arguments.const[1::2] == 0
            dividend = Terms.where(is_fixed, Terms.data(dividend.const), dividend)
            arguments = Terms.interleave([dividend, arguments[1::2]])
        if op is Op.SELECT:
            return self.select(arguments[::3], arguments[1::3], arguments[2::3])
        return self.plain(op, arguments, offsets, real)

    def plain(self, op: Op, arguments: Terms, offsets: Array, real: bool) -> Terms:
        """The node as it is, unless it depends on a single two-valued node, of which it is then affine."""
        if op in (Op.VECTOR, Op.ELEMENT, Op.COMPONENTS, Op.CALL):
            return self.circuit.make(op, arguments, offsets, real)
        node = reduce_rows(np.maximum, arguments.node, offsets)
        others = arguments.symbolic & (arguments.node != node.repeat(lengths(offsets)))

        def line_through_both_values(rows: Array) -> Terms:
            items, inner = some_rows(arguments, offsets, rows)
            bit = self._bit(node[rows])
            at = (-bit.const).repeat(lengths(inner))
            low, high = (
                compute(self.circuit, op, items.coef * (at + end) + items.const, inner, real)
                for end in (0, 1)
            )
            return self.algebra.affine(
                bit, self.algebra.subtract(Terms.data(high), Terms.data(low)).const, low
            )

        cases = Cases(len(node))
        cases.when(
            self._two_valued(node) & ~reduce_rows(np.logical_or, others, offsets), line_through_both_values
        )
        return self.settle(
            cases.otherwise(lambda rows: self.circuit.make(op, *some_rows(arguments, offsets, rows), real))
        )

    def settle(self, terms: Terms) -> Terms:
        """Turn the rows that can take only one value into data."""
        low, high = self.circuit.bounds(terms)
        fixed = (low == high) & terms.symbolic
        return Terms.where(fixed, Terms.data(low), terms) if fixed.any() else terms

    def total(self, items: Terms, offsets: Array) -> Terms:
        return sums.total(self.algebra, items, offsets)

    def add(self, *operands: Terms) -> Terms:
        return self.total(Terms.interleave(operands), _even(len(operands[0]), len(operands)))

    def maximum(self, items: Terms, offsets: Array) -> Terms:
        low, high = self.circuit.bounds(items)
        if not items.real and _are_truths(low, high):
            return self.any(items, offsets)
        floor, rows = reduce_rows(np.maximum, low, offsets), owners(offsets)
        # Shifting by a distant bound would round floats away, and also integers once they are costs.
        if floor.any() if items.real else floor.min(initial=0) < -(2**36):
            return self.plain(Op.MAX, items, offsets, items.real)
        matters = high > floor[rows]
        above = self.algebra.affine(items[matters], shift=-floor[rows[matters]])
        inner = offsets_of(sum_rows(matters, offsets))

        def general(chosen: Array) -> Terms:
            kept, kept_offsets = some_rows(above, inner, chosen)
            return self.hinge(self.plain(Op.MAX, kept, kept_offsets, items.real))

        def boolean(chosen: Array) -> Terms:
            kept, kept_offsets = some_rows(above, inner, chosen)
            return self.any(self.step(kept), kept_offsets)

        cases = Cases(len(floor))
        cases.when(lengths(inner) == 0, _constant(0))
        if not items.real:
            cases.when(reduce_rows(np.maximum, high, offsets) - floor == 1, boolean)
        cases.when(lengths(inner) == 1, lambda chosen: self.hinge(above[inner[chosen]]))
        return self.algebra.affine(cases.otherwise(general), shift=floor)

    def any(self, truths: Terms, offsets: Array) -> Terms:
        count, rows = len(offsets) - 1, owners(offsets)
        holds = reduce_rows(np.logical_or, ~truths.symbolic & (truths.const == 1), offsets)
        inline = sums.worth_inlining(self.circuit, truths.node, Op.ANY) & (truths.coef == 1)
        kept = truths.symbolic & ~inline
        if inline.any():
            inner, inner_offsets = self.circuit.arguments(truths.node[inline])
            rows = np.concatenate([rows[kept], rows[inline][owners(inner_offsets)]])
            truths = Terms.concat([truths[kept], inner])
        elif not kept.all():
            truths, rows = truths[kept], rows[kept]
        keys = rows * len(self.circuit) + truths.node
        order = stable_order(keys)
        alike = runs(keys.take(order))
        if len(alike) <= len(order):
            signs = truths.coef[order]
            both = np.minimum.reduceat(signs, alike[:-1]) != np.maximum.reduceat(signs, alike[:-1])
            order = order[alike[:-1]]
            holds[rows[order][both]] = True
        truths, offsets = truths[order], group_offsets(rows.take(order), count)
        cases = Cases(count)
        cases.when(holds, _constant(1))
        return cases.otherwise(
            lambda chosen: self.algebra.aggregate(Op.ANY, *some_rows(truths, offsets, chosen))
        )

    def hinge(self, terms: Terms) -> Terms:
        low, high = self.circuit.bounds(terms)
        cases = Cases(len(terms))
        cases.when(low >= 0, terms.__getitem__)
        cases.when(high <= 0, _constant(0))
        if not terms.real:
            # Where the least positive value is also the greatest, the hinge is a step of that height.
            cases.when(
                high <= np.abs(terms.coef),
                lambda rows: self.algebra.affine(self.step(terms[rows]), high[rows]),
            )
        return cases.otherwise(lambda rows: self._homogeneous(Op.HINGE, terms[rows]))

    def absolute(self, terms: Terms) -> Terms:
        low, high = self.circuit.bounds(terms)
        cases = Cases(len(terms))
        cases.when(low >= 0, terms.__getitem__)
        cases.when(high <= 0, lambda rows: self.algebra.negate(terms[rows]))
        rising = self.algebra.affine(terms, np.where(terms.coef < 0, -1, 1))
        return cases.otherwise(lambda rows: self._homogeneous(Op.ABS, rising[rows]))

    def step(self, terms: Terms) -> Terms:
        """Whether integers are positive."""
        low, high = self.circuit.bounds(terms)
        if _are_truths(low, high):
            return terms

        def by_threshold(rows: Array) -> Terms:
            coef, const = terms.coef[rows], terms.const[rows]
            above = self._above(terms.node[rows], np.where(coef > 0, -const, const - 1) // np.abs(coef))
            return Terms.where(coef > 0, above, self.algebra.complement(above))

        cases = Cases(len(terms))
        cases.when(low > 0, _constant(1))
        cases.when(high <= 0, _constant(0))
        return cases.otherwise(by_threshold)

    def _above(self, nodes: Array, limit: Array) -> Terms:
        """Whether each node exceeds a limit that it can both exceed and stay within."""
        circuit, algebra = self.circuit, self.algebra
        low, high = circuit.bounds(Terms.nodes(nodes))
        opaque = (circuit.level[nodes] > DEEP) | (high - low < 0)  # a range that wide wraps around
        op = np.where(opaque, Op.NOTHING, circuit.op[nodes])
        cases = Cases(len(nodes))
        cases.when(high - low == 1, lambda rows: self._bit(nodes[rows]))
        cases.when(
            op == Op.HINGE,
            lambda rows: self.step(algebra.affine(circuit.argument(nodes[rows], 0), shift=-limit[rows])),
        )
        cases.when(
            (op == Op.ABS) & (limit == 0),
            lambda rows: algebra.complement(self.is_zero(circuit.argument(nodes[rows], 0))),
        )
        if len(summed := ((op == Op.SUM) & cases.open).nonzero()[0]):
            # A sum of bits leaves its least value when any is raised, and its greatest when any is lowered.
            items, offsets = circuit.arguments(nodes[summed])
            stride = np.zeros(len(nodes), np.int64)
            stride[summed] = reduce_rows(
                np.minimum, np.abs(items.coef) * self._two_valued(items.node), offsets
            )
            cases.when(limit - low < stride, lambda rows: self._any_moved(nodes[rows], 1))
            cases.when(
                high - limit <= stride, lambda rows: algebra.complement(self._any_moved(nodes[rows], -1))
            )
        return cases.otherwise(
            lambda rows: algebra.apply(Op.STEP, algebra.affine(Terms.nodes(nodes[rows]), shift=-limit[rows]))
        )

    def _any_moved(self, nodes: Array, direction: int) -> Terms:
        items, offsets = self.circuit.arguments(nodes)
        bits = self._bit(items.node)
        return self.any(Terms.where(items.coef * direction > 0, bits, self.algebra.complement(bits)), offsets)

    def is_zero(self, terms: Terms) -> Terms:
        """Whether integers are 0."""
        algebra = self.algebra
        low, high = self.circuit.bounds(terms)
        coef = np.where(terms.symbolic, terms.coef, 1)
        cases = Cases(len(terms))
        cases.when((low > 0) | (high < 0) | (terms.const % coef != 0), _constant(0))
        cases.when(low == high, _constant(1))
        # `x == v` stays as it is, to become a literal.
        computed = (self.circuit.op[terms.node] != Op.VARIABLE) | self._two_valued(terms.node)
        cases.when(computed & (low == 0), lambda rows: algebra.complement(self.step(terms[rows])))
        cases.when(
            computed & (high == 0), lambda rows: algebra.complement(self.step(algebra.negate(terms[rows])))
        )
        return cases.otherwise(
            lambda rows: algebra.apply(
                Op.ZERO, algebra.affine(Terms.nodes(terms.node[rows]), shift=terms.const[rows] // coef[rows])
            )
        )

    def select(self, truth: Terms, chosen: Terms, other: Terms) -> Terms:
        algebra = self.algebra

        def product(flag: Terms, varying: Terms, fixed: Array) -> Terms:
            return algebra.affine(self.multiply(flag, algebra.affine(varying, shift=-fixed)), shift=fixed)

        def is_modest(branch: Terms) -> Array:
            mask: Array = ~branch.symbolic & ((np.abs(branch.const) < 1e6) | (not branch.real))
            return mask

        cases = Cases(len(truth))
        cases.when(
            ~truth.symbolic, lambda rows: Terms.where(truth.const[rows] != 0, chosen[rows], other[rows])
        )
        cases.when(is_modest(other), lambda rows: product(truth[rows], chosen[rows], other.const[rows]))
        cases.when(
            is_modest(chosen),
            lambda rows: product(algebra.complement(truth[rows]), other[rows], chosen.const[rows]),
        )
        return cases.otherwise(lambda rows: algebra.apply(Op.SELECT, truth[rows], chosen[rows], other[rows]))

    def multiply(self, left: Terms, right: Terms) -> Terms:
        def symbolic(rows: Array) -> Terms:
            (one, one_factor), (other, other_factor) = (self._primitive(side[rows]) for side in (left, right))
            return self.algebra.affine(
                self.algebra.affine(self._product(one, other), one_factor), other_factor
            )

        cases = Cases(len(left))
        cases.when(
            ~left.symbolic, lambda rows: self.settle(self.algebra.affine(right[rows], left.const[rows]))
        )
        cases.when(
            ~right.symbolic, lambda rows: self.settle(self.algebra.affine(left[rows], right.const[rows]))
        )
        return cases.otherwise(symbolic)

    def _product(self, left: Terms, right: Terms) -> Terms:
        algebra = self.algebra
        cases = Cases(len(left))
        if not (left.real or right.real):
            (left_low, left_high), (right_low, right_high) = map(self.circuit.bounds, (left, right))
            left_truth, right_truth = (left_low == 0) & (left_high == 1), (right_low == 0) & (right_high == 1)

            def both(rows: Array) -> Terms:
                fails = algebra.complement(Terms.interleave([left[rows], right[rows]]))
                return algebra.complement(self.any(fails, _even(len(rows), 2)))

            cases.when(left_truth & right_truth, both)
            for flag, amount, is_truth in ((left, right, left_truth), (right, left, right_truth)):
                # A price that is due only past a threshold of the very thing it is priced on.
                rows = (is_truth & (self.circuit.op[amount.node] == Op.SUM)).nonzero()[0]
                due, same = self.step(amount[rows]), np.zeros(len(left), bool)
                same[rows] = (due.node == flag.node[rows]) & (due.coef == flag.coef[rows])
                cases.when(same, partial(lambda amount, rows: self.hinge(amount[rows]), amount))
                stepped = (is_truth & (self.circuit.op[flag.node] == Op.STEP)).nonzero()[0]
                stepped = stepped[~self.circuit.real_arguments[flag.node[stepped]]]
                same = np.zeros(len(left), bool)
                gate = self.circuit.argument(flag.node[stepped], 0)
                same[stepped] = (gate.node == amount.node[stepped]) & (np.abs(gate.coef) == 1)
                cases.when(same, partial(self._ramp, flag, amount))
        return cases.otherwise(
            lambda rows: self.plain(
                Op.MULTIPLY,
                Terms.interleave([left[rows], right[rows]]),
                _even(len(rows), 2),
                left.real or right.real,
            )
        )

    def _ramp(self, flags: Terms, amounts: Terms, rows: Array) -> Terms:
        """`flag * amount` as a hinge and a step, in rows where both are of one node."""
        algebra, flag, amount = self.algebra, flags[rows], amounts[rows]
        gate = self.circuit.argument(flag.node, 0)
        gate = Terms.where(flag.coef > 0, gate, algebra.affine(gate, -1, 1))
        slope = amount.coef * gate.coef
        height = algebra.subtract(Terms.data(amount.const), algebra.affine(Terms.data(gate.const), slope))
        return self.add(algebra.affine(self.hinge(gate), slope), algebra.affine(flag, height.const))

    def _homogeneous(self, op: Op, terms: Terms) -> Terms:
        """HINGE or ABS, with a common factor taken out."""
        factor = filled(1, len(terms)) if terms.real else np.gcd(terms.coef, terms.const)
        if not terms.real:
            terms = Terms(terms.node, terms.coef // factor, terms.const // factor)
        return self.algebra.affine(self.plain(op, terms, _even(len(terms), 1), terms.real), factor)

    def _primitive(self, terms: Terms) -> tuple[Terms, Array]:
        """Split off a factor, so that weights stand outside of products. The rest is whole if it can be."""
        sign = np.where(self.circuit.bounds(terms)[1] <= 0, -1, 1)
        if not terms.real:
            factor = np.gcd(terms.coef, terms.const) * sign
            return Terms(terms.node, terms.coef // factor, terms.const // factor), factor
        factor = np.abs(terms.coef) * sign
        coef, const = terms.coef / factor, terms.const / factor
        if not self.circuit.real[terms.node].any() and (const % 1 == 0).all() and np.abs(const).max() < 2**31:
            coef, const = coef.astype(np.int64), const.astype(np.int64)
        return Terms(terms.node, coef, const), factor

    def _two_valued(self, nodes: Array) -> Array:
        low, high = self.circuit.bounds(Terms.nodes(nodes))
        mask: Array = (high - low == 1) & ~self.circuit.real[nodes]
        return mask

    def _bit(self, nodes: Array) -> Terms:
        """Two-valued nodes, shifted to 0 and 1."""
        bare = Terms.nodes(nodes)
        return Terms(bare.node, bare.coef, -self.circuit.bounds(bare)[0])
