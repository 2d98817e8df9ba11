"""Terms that each depend on one successor in a circuit, added up along its list instead.

A term for each node hides which moves are cheap. One table of arcs shows it, and is searched as a route.
"""

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, owners, sum_rows
from lsm.compiler.ground.arrays import Stored
from lsm.compiler.ground.coercion import as_numbers
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.layout import Axis, Layout
from lsm.compiler.ground.values import Numbers, Paths, zeros
from lsm.compiler.structure.support import Support
from lsm.dsl import parse, syntax

_ALONG = """param cost[0..1, 0..1], last: int  var route: list(0..1)
minimize sum(cost[a, b] for (a, b) in pairwise([last] + route + [last]))"""
_MOST_SUMS, _LARGEST_COST = 4, 2**36


class Arcs:
    """Of one circuit, whose last node is not on its list."""

    def __init__(self, path: Paths, size: int) -> None:
        self._path, self._size, self._world = path, size, path.variables.world
        lists, circuit = path.variables, self._world.circuit
        following = lists.of_members(
            Fact.NEXT, path.numbers.repeat(size - 1), Terms.data(np.arange(size - 1))
        )
        first = lists.fact(Fact.FIRST, lists.places[path.numbers])
        self._variables = circuit.first[Terms.concat([following, first]).node]
        self._faults = np.zeros((size, size), np.int64)
        self._sums = 0

    def gather(self, items: Terms, offsets: Array) -> Terms:
        """Summands with the same total in each row, where a row's costs of arcs are a single one."""
        if self._sums >= _MOST_SUMS or 2 * np.diff(offsets).max() < self._size:
            return items
        support, tail = self._tails(items)
        for row in (2 * sum_rows(tail >= 0, offsets) >= self._size).nonzero()[0][: _MOST_SUMS - self._sums]:
            at = ((tail >= 0) & (owners(offsets) == row)).nonzero()[0]
            if np.abs(self._world.circuit.bounds(items[at])).max() < _LARGEST_COST:
                total = self._along(self._table(support, items[at], tail[at]))
                items = items.replaced(at, Terms.concat([total, zeros(len(at) - 1)]))
                self._sums += 1
        return items

    def absorb(self, proximities: Terms) -> Terms:
        """The same, less those that only rule arcs out, which `faults` then counts."""
        support, tail = self._tails(proximities)
        at = (tail >= 0).nonzero()[0]
        self._faults |= self._table(support, proximities[at], tail[at], as_truths=True) > 0
        return proximities.replaced(at, zeros(len(at)))

    def faults(self) -> Terms:
        return self._along(self._faults) if self._faults.any() else zeros(1)

    def _tails(self, terms: Terms) -> tuple[Support, Array]:
        """For each term the node whose successor alone it depends on, or -1."""
        circuit = self._world.circuit
        support, tail = Support(circuit, circuit.reachable(terms.node)), np.full(len(circuit.sizes), -1)
        tail[self._variables] = np.arange(self._size)
        return support, np.where(support.is_unary(terms.node), tail[support.first[terms.node]], -1)

    def _table(self, support: Support, terms: Terms, tails: Array, as_truths: bool = False) -> Array:
        table, members = np.zeros((self._size, self._size), np.int64), np.arange(self._size - 1)
        for start in range(0, len(terms), self._size):
            some = terms[start : start + self._size]
            costs = support.tabulate(some.node, members, members) * some.coef[:, None] + some.const[:, None]
            np.add.at(table[:, :-1], tails[start : start + self._size], costs != 0 if as_truths else costs)
        # A member that ends the list is its own next.
        table[members, -1], table[members, members] = table[members, members], 0
        return table

    def _along(self, table: Array) -> Terms:
        frame, node = Frame(self._world), parse(_ALONG).statements[-1]
        assert isinstance(node, syntax.Objective)
        axis = Axis(np.array([self._size]), shared=True, low=np.array([0]))
        cost = Stored("cost", Layout([axis, axis]), Numbers(Terms.data(table.ravel())))
        last = Numbers(Terms.constant(self._size - 1, 1))
        frame.define({"cost": cost.select(frame, [zeros(1)]), "last": last, "route": self._path})
        return as_numbers(frame, frame.evaluate(node.value))
