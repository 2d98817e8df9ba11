"""Tours that a model spells by their arcs, as integer programs do, and not as a permutation."""

from dataclasses import dataclass, replace

import numpy as np

from lsm.compiler import trees
from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, join
from lsm.compiler.proximity.distances import LARGEST_TABLE
from lsm.compiler.structure.outline import Outline

_PROBES = 3


@dataclass(frozen=True)
class Links:
    """An arc is in the tour if its variable has its value. Matrices are by tail and head."""

    cost: Array  # infinite if it is barred; minus that if it is forced
    variable: Array  # or -1
    value: Array
    is_exclusive: bool  # whether a variable chooses one of several arcs; else it is a Boolean
    # Variables that count each city's place from an anchor on, as in Miller, Tucker and Zemlin's constraints.
    counter: Array | None = None  # by city, or -1
    anchor: int = 0
    shift: int = 0

    def write(self, values: Array, order: Array) -> None:
        self.write_arcs(values, order, np.roll(order, -1))

    def write_arcs(self, values: Array, tails: Array, heads: Array) -> None:
        if not self.is_exclusive:
            values[self.variable[self.variable >= 0]] = 1 - self.value[self.variable >= 0]
        variable = self.variable[tails, heads]
        values[variable[variable >= 0]] = self.value[tails, heads][variable >= 0]
        if self.counter is not None:
            counter = self.counter[np.roll(tails, -int((tails == self.anchor).argmax()))]
            values[counter[counter >= 0]] = np.maximum(np.flatnonzero(counter >= 0) + self.shift, 0)

    def read(self, values: Array) -> Array:
        """An order that follows the chosen arcs as far as they lead."""
        is_chosen = np.where(self.variable >= 0, values[self.variable] == self.value, self.cost == -np.inf)
        order, is_open = np.zeros(len(is_chosen), np.int64), np.arange(len(is_chosen)) > 0
        for place in range(1, len(order)):
            onward = is_chosen[order[place - 1]] & is_open
            order[place] = (onward if onward.any() else is_open).argmax()
            is_open[order[place]] = False
        return order


def find_links(outline: Outline) -> Links | None:
    if outline.groups.spares:
        return None
    return _edges(outline) if outline.analysis.circuit.graphs else _successors(outline)


def _edges(outline: Outline) -> Links | None:
    """A connected graph in which each node has two edges."""
    circuit = outline.analysis.circuit
    size = circuit.graphs[0][0]
    equations = np.count_nonzero(circuit.op[outline.levels[0].terms.node] == Op.ABS)
    if size > LARGEST_TABLE or 4 * equations < size or not (found := trees.find(outline)):
        return None
    network, guide = found.network, found.guide
    has_two = (guide.least == 2) & (guide.most == 2)
    has_two |= np.bincount(network.ends.ravel(), minlength=network.nodes) == 2
    if network.nodes != size or not (has_two & network.required).all():
        return None
    cost, (variable, value) = np.full((size, size), np.inf), np.full((2, size, size), -1, np.int32)
    for ends in (tuple(network.ends.T), tuple(network.ends.T[::-1])):
        cost[ends] = np.where(network.variable < 0, -np.inf, guide.cost)
        variable[ends], value[ends] = network.variable, network.on
    return Links(cost, variable, value, is_exclusive=False)


def _successors(outline: Outline) -> Links | None:
    """Each city has a priced variable for the next, and the constraints pass tours but not two subtours."""
    circuit, support = outline.analysis.circuit, outline.analysis.support
    if len(outline.levels) < 2 or not support.is_unary((costs := outline.levels[1].terms).node).all():
        return None
    successors, hard = distinct(support.first[costs.node]), outline.levels[0].terms
    size, sizes = len(successors), circuit.sizes[successors]
    if not 3 < size <= LARGEST_TABLE or np.ptp(sizes) or sizes[0] not in (size - 1, size):
        return None
    is_live = circuit.reachable(hard.node)[circuit.variable_nodes] | (outline.low == outline.high)
    counters = np.setdiff1d(is_live.nonzero()[0], successors)
    counters = counters[circuit.sizes[counters] >= size - 1]
    if len(counters) not in (0, size - 1, size):
        return None

    city = np.arange(size)
    value = city - (city > city[:, None]) * (sizes[0] < size)  # a city may lack a value for itself
    value = value.clip(max=sizes[0] - 1)
    is_own = support.is_unary(hard.node) & np.isin(support.first[hard.node], successors)
    cost, harm = (
        np.take_along_axis(_table(outline, terms, successors), value, 1) for terms in (costs, hard[is_own])
    )
    is_outside = (value < outline.low[successors, None]) | (value > outline.high[successors, None])
    cost[(harm > 0) | is_outside] = np.inf
    links = Links(cost, np.broadcast_to(successors[:, None], cost.shape), value, is_exclusive=True)
    guesses = [] if len(counters) else [links]
    for anchor in (0, size - 1) if len(counters) else ():
        counter = np.insert(counters, anchor, -1) if len(counters) < size else counters
        guesses += [replace(links, counter=counter, anchor=anchor, shift=shift) for shift in (0, -1)]
    return next((guess for guess in guesses if _passes_only_tours(outline, guess, hard[~is_own])), None)


def _table(outline: Outline, terms: Terms, variables: Array) -> Array:
    """The sum of each variable's terms, by its value."""
    support = outline.analysis.support
    values = np.arange(support.circuit.sizes[variables[0]])
    row = variables.searchsorted(support.first[terms.node])
    _, leaders, shape = np.unique(support.shape[terms.node], return_index=True, return_inverse=True)
    weights = np.zeros((len(variables), len(leaders)))
    np.add.at(weights, (row, shape), terms.coef)
    table: Array = weights @ support.tabulate(terms.node[leaders], values, values)
    return table + np.bincount(row, terms.const, len(variables))[:, None]


def _passes_only_tours(outline: Outline, links: Links, constraints: Terms) -> bool:
    """Going by a few probes. A mistake only wastes time, since the general methods race with the tour's."""
    rng, circuit, size = np.random.default_rng(0), outline.analysis.circuit, len(links.cost)

    def holds(*cycles: Array) -> bool:
        values = outline.low.copy()
        links.write_arcs(values, join(cycles), join([np.roll(cycle, -1) for cycle in cycles]))
        values = values.clip(max=circuit.sizes - 1)
        return not circuit.evaluate(values, constraints.node).of(constraints).any()

    is_open = all(holds(rng.permutation(size)) for _ in range(_PROBES))
    return is_open and not holds(*np.array_split(rng.permutation(size), 2))
