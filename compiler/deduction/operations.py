"""The clauses and rows that tie the result of each operation on integers to its arguments.

Each function is given the results, their arguments, and the offsets of those.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.circuit.evaluation import compute
from lsm.compiler.columns import Array, join, lengths, owners, runs
from lsm.compiler.deduction.builder import Builder, always, positive, scaled
from lsm.compiler.deduction.formula import NOT, Unfit

FEW_VALUES = 64  # up to so many, equality is also stated value by value

Definition = Callable[[Builder, Terms, Terms, Array], None]


def is_equal(builder: Builder, terms: Terms, values: Array) -> Array:
    return positive(builder.equals(terms, values))


def by_cases(builder: Builder, results: Terms, rows: Array, cases: Array, values: Array) -> None:
    """Just one of the cases in a result's row holds, and gives it its value."""
    order = np.lexsort((values, rows))
    rows, cases, values = rows[order], cases[order], values[order]
    alike = runs(rows, values)
    rows, values = rows[alike[:-1]], values[alike[:-1]]
    takes = is_equal(builder, results[rows], values)
    builder.either(cases ^ NOT, takes[owners(alike)])
    builder.implies_any(takes, cases, owners(alike))
    gaps = ((rows[1:] == rows[:-1]) & (values[1:] > values[:-1] + 1)).nonzero()[0]
    result = results[rows[gaps]]
    above, below = scaled(result, shift=-values[gaps]), scaled(result, -1, values[gaps + 1])
    builder.either(positive(above) ^ NOT, positive(below) ^ NOT)


def match_values(builder: Builder, conditions: Array, one: Terms, other: Terms, alike: bool) -> None:
    """If a condition holds, the other has the value of the one, or, unless `alike`, has not."""
    row, value = builder.values(one)
    shared = is_equal(builder, other[row], value)
    builder.either(
        conditions[row] ^ NOT, is_equal(builder, one[row], value) ^ NOT, shared ^ NOT * (not alike)
    )


def copy_if(builder: Builder, conditions: Array, one: Terms, other: Terms) -> None:
    builder.zero(conditions, one, scaled(other, -1))
    sizes = builder.sizes(one), builder.sizes(other)
    few = (np.maximum(*sizes) <= FEW_VALUES) & (np.minimum(*sizes) > 2)
    if few.any():
        match_values(builder, conditions[few], one[few], other[few], True)
        match_values(builder, conditions[few], other[few], one[few], True)


def nonzero_if(builder: Builder, conditions: Array, *addends: Terms) -> None:
    negated = (scaled(addend, -1) for addend in addends)
    builder.either(conditions ^ NOT, builder.is_positive(*addends), builder.is_positive(*negated))


def tabulate(op: Op, builder: Builder, results: Terms, arguments: Terms, offsets: Array) -> None:
    """Any operation of fixed arity whose arguments are all of one node."""
    nodes = arguments.node.reshape(len(results), -1)
    if ((nodes != 0) & (nodes != nodes.max(axis=1, keepdims=True))).any():
        raise Unfit
    subject = Terms.nodes(nodes.max(axis=1))
    row, value = builder.values(subject)
    coef, const = (column.reshape(nodes.shape)[row] for column in (arguments.coef, arguments.const))
    items = (coef * value[:, None] + const).ravel()
    outcome = compute(builder.circuit, op, items, np.arange(len(row) + 1) * nodes.shape[1], False)
    by_cases(builder, results, row, is_equal(builder, subject[row], value), outcome)


def _sum(builder: Builder, results: Terms, items: Terms, offsets: Array) -> None:
    rows = join([owners(offsets), np.arange(len(results))])
    for sign in (1, -1):
        builder.limit(always(len(results)), scaled(Terms.concat([items, scaled(results, -1)]), sign), rows)


def split_indices(builder: Builder, results: Terms, items: Terms, offsets: Array) -> None:
    """A sum such as `n * row + column` tells the values of both its terms."""
    pairs = (lengths(offsets) == 2).nonzero()[0]
    one, other = items[offsets[pairs]], items[offsets[pairs] + 1]
    steps, sizes = np.abs([one.coef, other.coef]), np.array([builder.sizes(one), builder.sizes(other)])
    is_index = (steps >= (steps * sizes)[::-1]).any(axis=0) & (sizes.max(axis=0) <= 4 * FEW_VALUES)
    if is_index.any():
        results, one, other = results[pairs[is_index]], one[is_index], other[is_index]
        outer, left = builder.values(one)
        inner, right = builder.values(other[outer])
        row, left = outer[inner], left[inner]
        cases = is_equal(builder, results[row], left + right)
        by_cases(builder, one, row, cases, left)
        by_cases(builder, other, row, cases, right)


def _hinge(builder: Builder, results: Terms, argument: Terms, offsets: Array) -> None:
    builder.at_most_zero(always(len(results)), argument, scaled(results, -1))
    builder.at_most_zero(positive(results), results, scaled(argument, -1))


def _absolute(builder: Builder, results: Terms, argument: Terms, offsets: Array) -> None:
    for sign in (1, -1):
        builder.at_most_zero(always(len(results)), scaled(argument, sign), scaled(results, -1))
    is_open = builder.high[results.node] > 0
    results, argument = results[is_open], argument[is_open]
    rises = builder.is_positive(argument)
    builder.at_most_zero(rises, results, scaled(argument, -1))
    builder.at_most_zero(rises ^ NOT, results, argument)


def _step(builder: Builder, results: Terms, argument: Terms, offsets: Array) -> None:
    builder.is_positive(argument, truths=results)


def _zero(builder: Builder, results: Terms, argument: Terms, offsets: Array) -> None:
    circuit, truths = builder.circuit, positive(results)
    is_sum = circuit.op[argument.node] == Op.SUM
    is_test = ~is_sum & (argument.coef == 1) & (builder.low[results.node] == 0)
    builder.declare_tests(results.node[is_test], argument.node[is_test], -argument.const[is_test])
    pairs = (is_sum & (circuit.arity[argument.node] == 2)).nonzero()[0]
    one = scaled(circuit.argument(argument.node[pairs], 0), argument.coef[pairs], argument.const[pairs])
    other = scaled(circuit.argument(argument.node[pairs], 1), -argument.coef[pairs])
    few = np.maximum(builder.sizes(one), builder.sizes(other)) <= FEW_VALUES
    match_values(builder, truths[pairs[few]] ^ NOT, one[few], other[few], False)
    may_hold = few & (builder.high[results.node[pairs]] > 0)
    copy_if(builder, truths[pairs[may_hold]], one[may_hold], other[may_hold])
    rest = ~is_test
    rest[pairs[few]] = False
    builder.zero(truths[rest], argument[rest])
    rest &= builder.low[results.node] == 0
    nonzero_if(builder, truths[rest] ^ NOT, argument[rest])


def _any(builder: Builder, results: Terms, truths: Terms, offsets: Array) -> None:
    holds, literals, rows = positive(results), positive(truths), owners(offsets)
    builder.either(holds[rows], literals ^ NOT)
    builder.implies_any(holds, literals, rows)


def _maximum(builder: Builder, results: Terms, items: Terms, offsets: Array) -> None:
    rows = owners(offsets)
    builder.at_most_zero(always(len(items)), items, scaled(results[rows], -1))
    falls_short = builder.is_positive(results[rows], scaled(items, -1))
    builder.implies_any(always(len(results)), falls_short ^ NOT, rows)


def _select(builder: Builder, results: Terms, arguments: Terms, offsets: Array) -> None:
    otherwise = is_equal(builder, arguments[::3], np.zeros(len(results), np.int64))
    copy_if(builder, otherwise ^ NOT, results, arguments[1::3])
    copy_if(builder, otherwise, results, arguments[2::3])


def _element(builder: Builder, results: Terms, arguments: Terms, offsets: Array) -> None:
    circuit, index = builder.circuit, arguments[::2]
    row, value = builder.values(index)
    vector = arguments.node[1::2][row]
    if circuit.real_arguments[vector].any():
        raise Unfit
    items = circuit.edges(circuit.first[vector] + np.clip(value, 0, circuit.arity[vector] - 1), False)
    copy_if(builder, is_equal(builder, index[row], value), results[row], items)


def _multiply(builder: Builder, results: Terms, arguments: Terms, offsets: Array) -> None:
    """A row for each value of the narrower factor, and McCormick's four for as long as that is open."""
    left, right = arguments[::2], arguments[1::2]
    is_narrower = builder.sizes(left) <= builder.sizes(right)
    one, other = Terms.where(is_narrower, left, right), Terms.where(is_narrower, right, left)
    row, value = builder.values(one)
    builder.zero(is_equal(builder, one[row], value), scaled(results[row], -1), scaled(other[row], value))
    for sign, corner in zip((1, -1), builder.bounds(one), strict=True):
        for other_sign, other_corner in zip((1, -1), builder.bounds(other), strict=True):
            addends = scaled(other, corner, -corner * other_corner), scaled(one, other_corner)
            signed = (scaled(addend, sign * other_sign) for addend in (*addends, scaled(results, -1)))
            builder.at_most_zero(always(len(results)), *signed)


def _divide(is_modulo: bool, builder: Builder, results: Terms, arguments: Terms, offsets: Array) -> None:
    dividend, divisor = arguments[::2], arguments[1::2]
    reach = np.abs(builder.bounds(dividend if is_modulo else divisor)).max(axis=0)
    hidden = builder.variables(-reach, reach)
    quotient, remainder = (hidden, results) if is_modulo else (results, hidden)
    row, value = builder.values(divisor)
    case, quotient, remainder = is_equal(builder, divisor[row], value), quotient[row], remainder[row]
    builder.zero(case, scaled(dividend[row], -1 * (value != 0)), scaled(quotient, value), remainder)
    builder.at_most_zero(case, scaled(remainder, shift=-np.maximum(value - 1, 0)))
    builder.at_most_zero(case, scaled(remainder, -1, np.minimum(value + 1, 0)))
    builder.zero(case[value == 0], quotient[value == 0])


DEFINITIONS: dict[Op, Definition] = {
    Op.SUM: _sum,
    Op.HINGE: _hinge,
    Op.ABS: _absolute,
    Op.STEP: _step,
    Op.ZERO: _zero,
    Op.ANY: _any,
    Op.MAX: _maximum,
    Op.SELECT: _select,
    Op.ELEMENT: _element,
    Op.MULTIPLY: _multiply,
    Op.FLOOR_DIVIDE: partial(_divide, False),
    Op.MODULO: partial(_divide, True),
    Op.LOOKUP: partial(tabulate, Op.LOOKUP),
    Op.POWER: partial(tabulate, Op.POWER),
}
