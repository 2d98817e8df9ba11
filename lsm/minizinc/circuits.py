"""Gives `circuit`, `subcircuit` and `inverse` their lists, and reads what follows from a circuit's order.

Models tie predecessors to successors, and carry loads and times along them. Were those searched, no move of
the circuit could keep them right.
"""

from functools import cached_property
from itertools import permutations

import numpy as np

from lsm.compiler.columns import Array, groups, lengths
from lsm.minizinc.chains import Chain, Link, carry
from lsm.minizinc.parser import TRUE
from lsm.minizinc.relations import Kind, Relations
from lsm.minizinc.system import Arrangement, Part, Request, System

_LONGEST_CHAIN = 1000


def arrange(system: System, relations: Relations) -> None:
    """Adds relations that define the variables of these constraints, or else constrain them."""
    equations = relations[(system.must_hold(relations) & (relations.kind <= Kind.AT_MOST)).nonzero()[0]]
    elements = relations[np.isin(relations.kind, (Kind.VECTOR, Kind.ELEMENT)).nonzero()[0]]
    pending = sorted(system.requests, key=lambda request: request.kind == "circuit")
    while pending:
        request = pending.pop(next((at for at, it in enumerate(pending) if it.kind == "circuit"), 0))
        size, count = len(request.arrays[0]), len(request.arrays)
        arrangement = Arrangement(request.kind, system.fresh(size * count, 0, size - 1), request.token)
        system.arrangements.append(arrangement)
        first = np.repeat(request.firsts[::-1], size)
        request.define(Kind.SUM, np.concatenate(request.arrays), Part(arrangement.slots), Part(TRUE, first))
        if request.kind == "circuit" and size == 1:  # MiniZinc allows no node to follow itself
            request.out.add(Kind.EQUAL, Part(TRUE))
        elif request.kind == "circuit":
            circuit = Circuit(request, arrangement, elements, equations)
            pending = [other for other in pending if not circuit.implies(other)]


class Circuit:
    """Nodes count from 0 here."""

    def __init__(
        self, request: Request, arrangement: Arrangement, elements: Relations, equations: Relations
    ) -> None:
        self._request, self._arrangement, self._equations = request, arrangement, equations
        self._system, self._successors, self._first = request.out.system, request.arrays[0], request.firsts[0]
        self._size = len(self._successors)
        self._predecessors: dict[int, int] = {}  # by slot, the node whose predecessor it is
        self._tails = self._indices(self._successors)
        is_vector = (elements.kind == Kind.VECTOR) & (lengths(elements.offsets) == self._size)
        vectors = elements[is_vector.nonzero()[0]]
        arrays = dict(zip(vectors.result.tolist(), vectors.inputs.reshape(-1, self._size), strict=True))
        reads = elements[(elements.kind == Kind.ELEMENT).nonzero()[0]]
        for vector, rows in groups(reads.inputs[1::2]):
            if vector in arrays and np.array_equal(arrays[vector], self._successors):
                self._find_predecessors(reads.inputs[::2][rows], reads.result[rows])
            elif vector in arrays and self._size <= _LONGEST_CHAIN:
                self._find_chain(arrays[vector], reads.inputs[::2][rows], reads.result[rows])

    def implies(self, request: Request) -> bool:
        """Whether it is the inverse or the circuit of this one's predecessors, which are then defined."""
        if request.kind == "subcircuit" or set(request.firsts) != {self._first}:
            return False
        if request.kind == "circuit":
            slots = request.arrays[0].tolist()
            return len(slots) == self._size and all(map(self._precedes, slots, range(self._size)))
        for successors, predecessors in (request.arrays, request.arrays[::-1]):
            if np.array_equal(successors, self._successors):
                self._define_predecessors(predecessors, np.arange(self._size))
                return True
        return False

    def _precedes(self, slot: int, node: int) -> bool:
        low, high = self._system.low, self._system.high
        if low[slot] == high[slot] and 0 <= (tail := low.item(slot) - self._first) < self._size:
            return bool(low[self._successors[tail]] == high[self._successors[tail]] == node + self._first)
        return self._predecessors.get(slot) == node

    @cached_property
    def _order(self) -> tuple[Array, Array]:
        """The node at each position, which ends with the last node, and the position of each other node."""
        self._arrangement.order = self._system.fresh(2 * (self._size - 1), 0, self._size - 2)
        nodes, positions = np.split(self._arrangement.order, 2)
        return np.append(nodes, self._system.fresh(1, self._size - 1, self._size - 1)), positions

    def _find_predecessors(self, indices: Array, results: Array) -> None:
        """`successor[index] = node` makes the index that node's predecessor."""
        low, high = self._system.low[results], self._system.high[results]
        known = (low == high) & (low >= 1) & (low <= self._size)
        if self._first == 1 and 2 * known.sum() >= self._size:
            self._define_predecessors(indices[known], low[known] - 1)

    def _define_predecessors(self, slots: Array, heads: Array) -> None:
        request, (nodes, positions) = self._request, self._order
        before = np.append(request.read(np.roll(nodes, 1), positions), nodes[-2])
        request.define(Kind.SUM, slots, Part(before[heads]), Part(TRUE, self._first))
        self._predecessors |= dict(zip(slots.tolist(), heads.tolist(), strict=True))

    def _indices(self, successors: Array) -> dict[int, int]:
        """The slots that hold a node's successor as an index from 1, with that node."""
        is_variable = self._system.is_variable
        tails = {slot: node for node, slot in enumerate(successors.tolist()) if is_variable[slot]}
        if self._first == 1:
            return tails
        shifted = {}
        for kind, terms, constant in self._linear(successors):
            for slot, other in permutations(terms) if kind == Kind.EQUAL and len(terms) == 2 else ():
                is_shift = terms[slot] == -terms[other] and constant == terms[slot] * (1 - self._first)
                if is_shift and slot in tails:
                    shifted[other] = tails[slot]
        return shifted

    def _linear(self, slots: Array) -> list[tuple[int, dict[int, int], int]]:
        """The constraints on a sum that have one of these variables: kind, coefficients and constant."""
        equations, system, found = self._equations, self._system, []
        items = np.isin(equations.inputs, slots[system.is_variable[slots]]).nonzero()[0]
        for row in np.unique(equations.offsets.searchsorted(items, "right") - 1).tolist():
            part, terms, constant = slice(*equations.offsets[row : row + 2]), dict[int, int](), 0
            slots_and_coefs = zip(equations.inputs[part].tolist(), equations.coef[part].tolist(), strict=True)
            for slot, coef in slots_and_coefs:
                if system.is_variable[slot]:
                    terms[slot] = terms.get(slot, 0) + coef
                else:
                    constant += coef * system.low.item(slot)
            found.append((equations.kind.item(row), terms, constant))
        return found

    def _find_chain(self, amounts: Array, indices: Array, results: Array) -> None:
        """`amount[successor[i]]` equals, or is at least, `amount[i]` and something more."""
        system, links = self._system, dict[int, Link]()
        pairs = zip(results.tolist(), indices.tolist(), strict=True)
        reads = [(result, self._tails[index]) for result, index in pairs if index in self._tails]
        for result, tail in reads:
            if result == amounts[tail]:
                links[tail] = Link({}, 0, True)
            elif not (system.is_variable[result] or system.is_variable[amounts[tail]]):
                links[tail] = Link({}, system.low.item(result) - system.low.item(amounts[tail]), True)
        tails = {result: tail for result, tail in reads if tail not in links}
        for kind, terms, constant in self._linear(np.array(list(tails), np.int64)):
            for result in terms.keys() & tails.keys():
                sign, own = -terms[result], amounts.item(tails[result])
                is_carried = terms.get(own) == sign or not system.is_variable[own]
                if is_carried and (sign == 1 or (sign == -1 and kind == Kind.EQUAL)):
                    rest = {slot: sign * coef for slot, coef in terms.items() if slot not in (result, own)}
                    base = 0 if system.is_variable[own] else system.low.item(own)
                    links[tails[result]] = Link(rest, sign * constant - base, kind == Kind.EQUAL)
        links.pop(self._size - 1, None)
        if 4 * len(links) >= self._size and np.abs([system.low[amounts], system.high[amounts]]).max() < 2**31:
            # Nothing is carried to a constant.
            following = amounts.take(system.low[self._successors] - self._first, mode="clip")
            is_idle = ~system.is_variable[self._successors] & ~system.is_variable[following]
            links |= dict.fromkeys(is_idle.nonzero()[0].tolist(), Link({}, 0, True))
            carry(self._request, Chain(amounts, links), *self._order)
