"""Collects clauses and rows, a column at a time.

A node of the circuit is the variable of its own number, and new variables follow. What the ranges already
decide is dropped at once, and a clause of one literal narrows a range. So a node needs a definition only if
something that is left *mentions* it.
"""

import numpy as np

from lsm.compiler.circuit import Circuit, Terms
from lsm.compiler.circuit.operations import checked
from lsm.compiler.columns import (
    Array,
    Pool,
    filled,
    group_offsets,
    join,
    lengths,
    offsets_of,
    owners,
    spans,
    stable_order,
    sum_rows,
)
from lsm.compiler.deduction.formula import (
    FALSE,
    NOT,
    TRUE,
    VIEW,
    VIEW_BITS,
    WIDEST,
    Clauses,
    Formula,
    Rows,
    Unfit,
    floors,
)
from lsm.compiler.simplify.sums import merge

_LARGEST_SUM = 2.0**60


def scaled(terms: Terms, factor: Array | int = 1, shift: Array | int = 0) -> Terms:
    factor, shift = (np.array(column, np.int64, copy=None, ndmin=1) for column in (factor, shift))
    const = checked(lambda a, b, c: a * b + c, terms.const, factor, shift)
    return Terms(terms.node, checked(np.multiply, terms.coef, factor), const)


def positive(terms: Terms) -> Array:
    """The literals that say so of the terms."""
    bound = np.clip(-terms.const // np.maximum(np.abs(terms.coef), 1), -WIDEST - 1, WIDEST)
    literals: Array = bound << VIEW_BITS | 2 * terms.node + (terms.coef < 0)
    return literals


def always(count: int) -> Array:
    return filled(TRUE, count)


class Builder:
    """Sums marked `inlined` are spelt out in rows. The budget counts literals and terms."""

    def __init__(self, circuit: Circuit, live: Array, inlined: Array, budget: float) -> None:
        self.circuit, self.inlined, self._budget, self._spent = circuit, inlined, budget, 0
        self._low, self._high, self._mentioned = Pool(np.int64), Pool(np.int64), Pool(np.bool_)
        self._clauses: list[Clauses] = []
        self._rows: list[Rows] = []
        self._tests: list[Array] = []  # each has three rows: the Booleans, variables and values
        nodes = Terms.nodes(np.where(live & ~circuit.real, np.arange(len(circuit)), 0))
        self.variables(*circuit.bounds(nodes))
        self.mentioned[0] = True

    @property
    def low(self) -> Array:
        return self._low.items

    @property
    def high(self) -> Array:
        return self._high.items

    @property
    def mentioned(self) -> Array:
        return self._mentioned.items

    def bounds(self, terms: Terms) -> tuple[Array, Array]:
        one, other = (terms.coef * end[terms.node] + terms.const for end in (self.low, self.high))
        return np.minimum(one, other), np.maximum(one, other)

    def sizes(self, terms: Terms) -> Array:
        sizes: Array = np.maximum(self.high[terms.node] - self.low[terms.node] + 1, 0)
        return sizes

    def spread(self, counts: Array) -> tuple[Array, Array]:
        """A row's number and 0 .. count - 1 for each row, if there is room for them."""
        self.spend(0, counts.sum(dtype=np.float64))
        return owners(offsets_of(counts)), spans(0 * counts, counts)

    def values(self, terms: Terms) -> tuple[Array, Array]:
        """Each value that a term can take, after the term's row."""
        row, rank = self.spread(self.sizes(terms))
        return row, terms.coef[row] * (self.low[terms.node[row]] + rank) + terms.const[row]

    def variables(self, low: Array, high: Array) -> Terms:
        first = len(self.low)
        if low.min(initial=0) <= -WIDEST or high.max(initial=0) >= WIDEST or 2 * (first + len(low)) > VIEW:
            raise Unfit
        self._low.extend(low)
        self._high.extend(high)
        self._mentioned.extend(filled(False, len(low), np.bool_))
        return Terms.nodes(first + np.arange(len(low)))

    def booleans(self, count: int) -> Terms:
        return self.variables(filled(0, count), filled(1, count))

    def equals(self, terms: Terms, values: Array) -> Terms:
        """Truths that say whether the terms have these values."""
        value, remainder = np.divmod(values - terms.const, np.where(terms.coef, terms.coef, 1))
        low, high = self.low[terms.node], self.high[terms.node]
        possible = (remainder == 0) & (low <= value) & (value <= high)
        bit, sign = possible & (high - low == 1), np.where(value == high, 1, -1)
        truths = Terms(terms.node * bit, sign * bit, np.where(bit, 1 - sign * value, possible))
        rows = (possible & (high - low > 1)).nonzero()[0]
        tests = self.booleans(len(rows))
        self.declare_tests(tests.node, terms.node[rows], value[rows])
        truths.node[rows], truths.coef[rows], truths.const[rows] = tests.node, 1, 0
        return truths

    def declare_tests(self, booleans: Array, variables: Array, values: Array) -> None:
        self.mentioned[variables] = self.mentioned[booleans] = True
        self._tests.append(np.stack([booleans, variables, values]))

    def either(self, *literals: Array) -> None:
        """A clause for each row of the columns."""
        self._add(
            Clauses(np.stack(literals, axis=1).ravel(), np.arange(len(literals[0]) + 1) * len(literals))
        )

    def implies_any(self, conditions: Array, literals: Array, rows: Array) -> None:
        """If a condition holds, so does one of the literals in its row."""
        rows = join([np.arange(len(conditions)), rows])
        literals = join([conditions ^ NOT, literals])[stable_order(rows)]
        self._add(Clauses(literals, group_offsets(rows, len(conditions))))

    def at_most_zero(self, conditions: Array, *addends: Terms) -> None:
        """If a condition holds, that row of the columns adds up to 0 or less."""
        self.limit(conditions, Terms.concat(addends), np.tile(np.arange(len(conditions)), len(addends)))

    def zero(self, conditions: Array, *addends: Terms) -> None:
        self.at_most_zero(conditions, *addends)
        self.at_most_zero(conditions, *(scaled(addend, -1) for addend in addends))

    def is_positive(self, *addends: Terms, truths: Terms | None = None) -> Array:
        """The literals of truths, new unless given, that say so of the sum of the columns."""
        literals = positive(self.booleans(len(addends[0])) if truths is None else truths)
        self.at_most_zero(literals ^ NOT, *addends)
        self.at_most_zero(literals, Terms.constant(1, len(literals)), *(scaled(a, -1) for a in addends))
        return literals

    def limit(self, conditions: Array, items: Terms, rows: Array) -> None:
        """If a condition holds, the items of its row add up to 0 or less."""
        count, is_open = len(conditions), ~self._holds(conditions ^ NOT)
        items, rows = self._spelt_out(items[is_open[rows]], rows[is_open[rows]])
        low, high = self.low[items.node], self.high[items.node]
        reach = np.abs(1.0 * items.coef) * np.maximum(-low, high) + np.abs(1.0 * items.const)
        if np.bincount(rows, reach, 1).max() > _LARGEST_SUM:
            raise Unfit
        const, varies = np.zeros(count, np.int64), low != high
        np.add.at(const, rows, items.const + items.coef * low * ~varies)
        rows, nodes, coefs = merge(rows[varies], items.node[varies], items.coef[varies])
        items, offsets = Terms(nodes, coefs, filled(0, len(nodes))), group_offsets(rows, count)
        least, most = (sum_rows(end, offsets) + const for end in self.bounds(items))
        is_open &= most > 0
        self.either(conditions[is_open & (least > 0)] ^ NOT)
        is_open &= least <= 0
        single = is_open & (lengths(offsets) == 1)
        excess = scaled(items[offsets[:-1][single]], shift=const[single])
        self.either(conditions[single] ^ NOT, positive(excess) ^ NOT)
        is_open &= ~single
        nodes, coefs = nodes[is_open[rows]], coefs[is_open[rows]]
        self.spend(len(nodes))
        self.mentioned[nodes] = self.mentioned[(conditions[is_open] & VIEW) >> 1] = True
        offsets = offsets_of(lengths(offsets)[is_open])
        self._rows.append(
            Rows(conditions[is_open], -const[is_open], offsets, 2 * nodes + (coefs < 0), np.abs(coefs))
        )

    def finish(self, decisions: Array, cost: Terms, is_exact: bool, is_in_order: bool) -> Formula:
        """Merge the tests that ask the same, define them, and number what is mentioned from 0."""
        tests = np.concatenate([np.empty((3, 0), np.int64), *self._tests], axis=1)
        keys = tests[2] << VIEW_BITS | tests[1]
        _, leaders, which = np.unique(keys, return_index=True, return_inverse=True)
        twins, (test, subject, value) = tests[0], tests[:, leaders]
        np.maximum.at(self.low, test[which], self.low[twins])
        np.minimum.at(self.high, test[which], self.high[twins])
        is_equal, excess = positive(Terms.nodes(test)), scaled(Terms.nodes(subject), shift=-value)
        above, below = positive(excess), positive(scaled(excess, -1))
        self.either(is_equal ^ NOT, above ^ NOT)
        self.either(is_equal ^ NOT, below ^ NOT)
        self.either(is_equal, above, below)
        if (self.low > self.high).any():
            self._clauses.append(Clauses(join([]), np.zeros(2, np.int64)))

        self.mentioned[twins] = False
        self.mentioned[test] = True
        self.mentioned[cost.node] = False
        kept = join([self.mentioned.nonzero()[0], cost.node])
        number = np.zeros(len(self.low), np.int64)
        number[kept] = np.arange(len(kept))
        number[twins] = number[test[which]]

        def renumbered(words: list[Array]) -> Array:
            joined = join(words)
            return np.asarray(joined & NOT | number[(joined & VIEW) >> 1] << 1)

        low, high = self.low[kept], np.maximum(self.high, self.low)[kept]
        literals, floor = renumbered([part.literals for part in self._clauses]), floors(low, high)
        clauses = Clauses(literals, offsets_of(join([lengths(part.offsets) for part in self._clauses])))
        clauses = clauses.reduced(*(floor[some & VIEW] >= some for some in (literals, literals ^ NOT)))
        # A clause with too few literals to watch becomes a row that cannot hold.
        is_short = lengths(clauses.offsets) < 2
        facts = np.where(
            lengths(clauses.offsets), np.append(clauses.literals, 0)[clauses.offsets[:-1]], FALSE
        )
        facts, kept_literals = facts[is_short], ~is_short.repeat(lengths(clauses.offsets))
        rows = Rows(
            join([renumbered([part.conditions for part in self._rows]), facts ^ NOT]),
            join([*(part.limits for part in self._rows), filled(-1, len(facts))]),
            offsets_of(join([*(lengths(part.offsets) for part in self._rows), filled(0, len(facts))])),
            renumbered([part.views for part in self._rows]),
            join([part.coefs for part in self._rows]),
        )
        decisions = decisions[self.mentioned[self.circuit.variable_nodes[decisions]]]
        return Formula(
            low,
            high,
            Clauses(clauses.literals[kept_literals], offsets_of(lengths(clauses.offsets)[~is_short])),
            rows,
            decisions,
            number[self.circuit.variable_nodes[decisions]],
            (number[test], number[subject], value),
            is_exact,
            is_in_order,
        )

    def _holds(self, literals: Array) -> Array:
        variable = (literals & VIEW) >> 1
        mask: Array = np.where(literals & 1, -self.high[variable], self.low[variable]) > literals >> VIEW_BITS
        return mask

    def _add(self, clauses: Clauses) -> None:
        if len(clauses.offsets) == 1:
            return
        clauses = clauses.reduced(self._holds(clauses.literals), self._holds(clauses.literals ^ NOT))
        self.spend(len(clauses.literals))
        self.mentioned[(clauses.literals & VIEW) >> 1] = True
        self._clauses.append(clauses)
        facts = clauses.literals[clauses.offsets[:-1][lengths(clauses.offsets) == 1]]
        lower, upper = facts[facts & 1 == 0], facts[facts & 1 == 1] ^ NOT
        np.maximum.at(self.low, (lower & VIEW) >> 1, (lower >> VIEW_BITS) + 1)
        np.minimum.at(self.high, (upper & VIEW) >> 1, upper >> VIEW_BITS)

    def _spelt_out(self, items: Terms, rows: Array) -> tuple[Terms, Array]:
        inline = self.inlined.take(items.node * (items.node < len(self.inlined)))
        if not inline.any():
            return items, rows
        inner, offsets = self.circuit.arguments(items.node[inline])
        parent = inline.nonzero()[0][owners(offsets)]
        outer = Terms(items.node * ~inline, items.coef * ~inline, items.const)
        return Terms.concat([outer, scaled(inner, items.coef[parent])]), join([rows, rows[parent]])

    def spend(self, amount: int, foreseen: float = 0) -> None:
        self._spent += amount
        if self._spent + foreseen > self._budget:
            raise Unfit(self._spent + foreseen)
