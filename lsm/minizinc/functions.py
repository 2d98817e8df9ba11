"""What each kind of relation computes, in the terms of a circuit."""

from collections.abc import Callable

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, lengths, offsets_of, owners, spans
from lsm.compiler.ground.coercion import as_condition
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.registry import BUILT_INS
from lsm.compiler.ground.values import Lists, Numbers, Pool, Tuples, complement
from lsm.compiler.ground.world import World
from lsm.minizinc.data import Data, Lookups
from lsm.minizinc.relations import Kind, Relations


class Functions:
    """A method for each kind. It takes some relations of that kind, and the values of their inputs."""

    def __init__(self, world: World, data: Data) -> None:
        self._world, self._algebra, self._circuit = world, world.algebra, world.circuit
        self.lookups = Lookups(data, world.algebra)

    def __call__(self, rows: Relations, inputs: Terms) -> Terms:
        function: Callable[[Relations, Terms], Terms] = getattr(self, Kind(rows.kind[0]).name.lower())
        value = function(rows, inputs)
        return Terms.where(rows.negated, complement(value), value) if rows.negated.any() else value

    def equal(self, rows: Relations, inputs: Terms) -> Terms:
        return self._algebra.apply(Op.ZERO, self.sum(rows, inputs))

    def at_most(self, rows: Relations, inputs: Terms) -> Terms:
        return complement(self._algebra.apply(Op.STEP, self.sum(rows, inputs)))

    def any(self, rows: Relations, inputs: Terms) -> Terms:
        return self._algebra.maximum(Terms.where(rows.coef > 0, inputs, complement(inputs)), rows.offsets)

    def odd(self, rows: Relations, inputs: Terms) -> Terms:
        return self._algebra.apply(Op.MODULO, self.sum(rows, inputs), Terms.constant(2, len(rows)))

    def member(self, rows: Relations, inputs: Terms) -> Terms:
        return self._within(inputs, rows.datum)

    def _within(self, values: Terms, sets: Array) -> Terms:
        return self._algebra.apply(Op.ZERO, self.lookups.outside(values, sets))

    def sum(self, rows: Relations, inputs: Terms) -> Terms:
        return self._weighted(inputs, rows.coef, rows.offsets)

    def _weighted(self, items: Terms, coef: Array, offsets: Array) -> Terms:
        items = self._algebra.affine(items, coef)
        return self._algebra.total(Terms(items.node * (coef != 0), items.coef, items.const), offsets)

    def lookup(self, rows: Relations, inputs: Terms) -> Terms:
        return self.lookups.entries(rows.datum, self.sum(rows, inputs))

    def vector(self, rows: Relations, inputs: Terms) -> Terms:
        return self._circuit.make(Op.VECTOR, inputs, rows.offsets)

    def element(self, rows: Relations, inputs: Terms) -> Terms:
        circuit, index, vectors = self._circuit, self._algebra.affine(inputs[::2], shift=-1), inputs[1::2]
        if index.is_data:
            at = np.clip(index.const, 0, circuit.arity[vectors.node] - 1)
            return circuit.edges(circuit.first[vectors.node] + at, False)
        return circuit.make(Op.ELEMENT, Terms.interleave([index, vectors]), rows.offsets, False)

    def cases(self, rows: Relations, inputs: Terms) -> Terms:
        counts, value = lengths(rows.offsets) // 2, inputs[rows.offsets[1:] - 1]
        for case in reversed(range(counts.max() - 1)):
            some = (case < counts - 1).nonzero()[0]
            at = rows.offsets[some] + case
            chosen = self._algebra.select(inputs[at], inputs[at + counts[some]], value[some])
            value = value.replaced(some, chosen)
        return value

    def times(self, rows: Relations, inputs: Terms) -> Terms:
        return self._algebra.multiply(inputs[::2], inputs[1::2])

    def divide(self, rows: Relations, inputs: Terms) -> Terms:
        """FlatZinc rounds toward zero, so a remainder has the sign of the dividend."""
        algebra, (sizes, signs) = self._algebra, self._polar(inputs)
        quotient = algebra.apply(Op.FLOOR_DIVIDE, sizes[::2], sizes[1::2])
        return algebra.multiply(algebra.multiply(signs[::2], signs[1::2]), quotient)

    def modulo(self, rows: Relations, inputs: Terms) -> Terms:
        sizes, signs = self._polar(inputs)
        return self._algebra.multiply(signs[::2], self._algebra.apply(Op.MODULO, sizes[::2], sizes[1::2]))

    def _polar(self, values: Terms) -> tuple[Terms, Terms]:
        return self._algebra.apply(Op.ABS, values), self._algebra.affine(self._is_negative(values), -2, 1)

    def _is_negative(self, values: Terms) -> Terms:
        truth = self._algebra.apply(Op.STEP, self._algebra.negate(values))
        return Terms.where(self._circuit.bounds(values)[0] < 0, truth, Terms.constant(0, len(values)))

    def power(self, rows: Relations, inputs: Terms) -> Terms:
        """With a negative exponent it is `1 div` the power, which is 0 unless the base is 1 or -1."""
        algebra, base, exponent = self._algebra, inputs[::2], inputs[1::2]
        is_unit = algebra.equal(algebra.apply(Op.ABS, base), Terms.constant(1, len(rows)))
        parity = algebra.apply(Op.MODULO, exponent, Terms.constant(2, len(rows)))
        inverse = algebra.multiply(is_unit, algebra.select(parity, base, is_unit))
        return algebra.select(self._is_negative(exponent), inverse, algebra.apply(Op.POWER, base, exponent))

    def pole(self, rows: Relations, inputs: Terms) -> Terms:
        is_zero = self._algebra.apply(Op.ZERO, inputs[::2])
        return self._algebra.multiply(is_zero, self._is_negative(inputs[1::2]))

    def absolute(self, rows: Relations, inputs: Terms) -> Terms:
        return self._algebra.apply(Op.ABS, inputs)

    def extreme(self, rows: Relations, inputs: Terms) -> Terms:
        signed = self._algebra.affine(inputs, rows.datum.repeat(lengths(rows.offsets)))
        return self._algebra.affine(self._algebra.maximum(signed, rows.offsets), rows.datum)

    def count(self, rows: Relations, inputs: Terms) -> Terms:
        items, counts = spans(rows.offsets[:-1] + 1, lengths(rows.offsets) - 1), lengths(rows.offsets) - 1
        matches = self._algebra.equal(inputs[items], inputs[rows.offsets[:-1].repeat(counts)])
        return self._weighted(matches, rows.coef[items], offsets_of(counts))

    def among(self, rows: Relations, inputs: Terms) -> Terms:
        return self._algebra.total(self._within(inputs, rows.datum[owners(rows.offsets)]), rows.offsets)

    def distinct(self, rows: Relations, inputs: Terms) -> Terms:
        return self._algebra.distinct(inputs, rows.offsets)

    def repeats(self, rows: Relations, inputs: Terms) -> Terms:
        return self._algebra.affine(self.distinct(rows, inputs), -1, lengths(rows.offsets))

    def repeats_except(self, rows: Relations, inputs: Terms) -> Terms:
        """An item that does not count takes a value of its own, below all others."""
        least = self._circuit.bounds(inputs)[0].min(initial=0)
        own = self._algebra.affine(Terms.data(np.arange(len(inputs))), -1, least - 1)
        is_spared = self._within(inputs, rows.datum[owners(rows.offsets)])
        return self.repeats(rows, self._algebra.select(is_spared, own, inputs))

    def overlap(self, rows: Relations, inputs: Terms) -> Terms:
        (start, length), offsets = _columns(rows, inputs, 2)
        capacity, use = Terms.constant(1, len(rows)), Terms.constant(1, len(start))
        return self._algebra.resource(Op.OVERLAP, capacity, start, length, use, offsets)

    def overload(self, rows: Relations, inputs: Terms) -> Terms:
        (start, length, use), offsets = _columns(rows, inputs, 3, skipped=1)
        return self._algebra.resource(Op.OVERLOAD, inputs[rows.offsets[:-1]], start, length, use, offsets)

    def boxes(self, rows: Relations, inputs: Terms) -> Terms:
        columns, offsets = _columns(rows, inputs, 4)
        rectangles = Lists.cut(Pool(Tuples(list(map(Numbers, columns)))), offsets)
        apart = BUILT_INS["NoOverlap2D"].function(Frame(self._world, len(rows)), rectangles)
        return as_condition(self._world, apart).h()


def _columns(rows: Relations, inputs: Terms, count: int, skipped: int = 0) -> tuple[list[Terms], Array]:
    """Inputs that are some arrays of one length, end to end."""
    sizes, first = (lengths(rows.offsets) - skipped) // count, rows.offsets[:-1] + skipped
    return [inputs[spans(first + column * sizes, sizes)] for column in range(count)], offsets_of(sizes)
