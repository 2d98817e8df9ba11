"""Every state of a small model, as the textbook methods see it: by their own neighbourhood and energy."""

import math

import numpy as np

from lsm.backends.engine.run import Limits, Run
from lsm.backends.engine.search import Search, discard, spell_out
from lsm.backends.engine.shelf import fingerprint
from lsm.backends.engine.states import States, new_states, write
from lsm.backends.parts.common import Common, begin, textbook_scales
from lsm.backends.parts.neighbourhood import CHANGE, Neighbourhood, new_neighbourhood, try_neighbour
from lsm.compiler.columns import Array
from lsm.compiler.lower import Problem
from lsm.compiler.native import Indices, Integers, Reals, Struct, call, entry, high_product, kernel
from lsm.dsl.errors import Error

_SPELT_OUT = 12  # digits


class Atlas(Struct):
    neighbourhood: Neighbourhood
    states: States
    count: int
    # A hash table of the states found so far.
    keys: Integers
    rows: Indices  # plus 1
    # By state.
    neighbours: Indices
    costs: Reals


@kernel
def row_on_trial(atlas: Atlas, search: Search) -> int:
    """The row of the state that the move leads to, which is added if it is new."""
    genes = atlas.states.variable
    key = fingerprint(search.trial, genes)
    at = high_product(key, len(atlas.keys))
    while atlas.rows[at] and atlas.keys[at] != key:
        at = (at + 1) % len(atlas.keys)
    if not atlas.rows[at]:
        for gene in range(len(genes)):
            atlas.states.genes[atlas.count * len(genes) + gene] = search.trial[genes[gene]]
        atlas.count += 1
        atlas.keys[at], atlas.rows[at] = key, atlas.count
    return int(atlas.rows[at] - 1)


@entry
def visit(atlas: Atlas, search: Search, row: int) -> None:
    """Go to a state from scratch, so that its cost does not depend on the way there."""
    genes = atlas.states.variable
    for gene in range(len(genes)):
        write(search, genes[gene], atlas.states.genes[row * len(genes) + gene])
    call(search.reset, search)


@entry
def explore(atlas: Atlas, search: Search, visit_at: int) -> None:
    size, levels, row = atlas.neighbourhood.size, len(search.cost), row_on_trial(atlas, search)
    while row < atlas.count:
        call(visit_at, atlas, search, row)
        for level in range(levels):
            atlas.costs[row * levels + level] = search.cost[level]
        for number in range(size):
            try_neighbour(atlas.neighbourhood, search, number)
            spell_out(search)
            atlas.neighbours[row * size + number] = row_on_trial(atlas, search)
            discard(search)
        row += 1


class Survey:
    """The states that can be reached from the first, in the order of their values.

    A state is a row of `genes`, and has a row of `neighbours`, which may repeat a state or name itself.
    `energy` is what the methods lower, and `rank` puts H and the objectives in order whatever the penalty.
    """

    def __init__(self, problem: Problem, settings: Common, limit: int) -> None:
        neighbourhood = new_neighbourhood(problem, settings.neighbourhood)
        room = _count_states(problem, neighbourhood, limit)
        worker = self._worker = Run(problem, Limits(), None).workers[0]
        first = problem.space.variables.columns["low"].copy()
        first[problem.groups.members] = problem.groups.values
        worker.search.value[:] = worker.fitted(first)
        begin(worker, settings)
        atlas = self._atlas = Atlas(
            neighbourhood=neighbourhood,
            states=new_states(worker, room),
            keys=2 * room,
            rows=2 * room,
            neighbours=room * neighbourhood.size,
            costs=room * problem.levels,
        )
        explore(atlas, worker.search, visit.load())
        if failure := worker.run.supervisor.failure:
            raise failure

        genes = atlas.states.genes.reshape(room, -1)[: atlas.count]
        self._rows = np.lexsort([np.zeros(atlas.count), *genes.T[::-1]])
        self.genes: Array = genes[self._rows]
        numbers = self._rows.argsort().astype(np.int32)
        self.neighbours: Array = numbers[atlas.neighbours.reshape(room, -1)[self._rows]]
        costs = atlas.costs.reshape(room, -1)[self._rows]
        self.proximity: Array = costs[:, 0]
        self.energy = self._weighed(costs, worker.search.scale)
        self.rank = self._weighed(costs, textbook_scales(problem))

    def assignment(self, state: int) -> Array:
        return self._worker.problem.translation.to_model(self._at(state).value)

    def proximities(self, state: int) -> Array:
        """The h of each constraint, as finely as the search tells them apart."""
        return self._at(state).h.copy()

    def _at(self, state: int) -> Search:
        visit(self._atlas, self._worker.search, int(self._rows[state]))
        return self._worker.search

    def _weighed(self, costs: Array, scales: Array) -> Array:
        """Sums that differ by no more than rounding come out equal."""
        totals, noise = costs @ scales, np.abs(costs).max(axis=0) @ (scales * self._worker.search.rounding)
        order = totals.argsort()
        is_new = np.diff(totals[order], prepend=-np.inf) > noise
        totals[order] = totals[order][is_new][is_new.cumsum() - 1]
        weighed: Array = totals
        return weighed


def _count_states(problem: Problem, neighbourhood: Neighbourhood, limit: int) -> int:
    """Counts in logarithms, since the number may have millions of digits."""
    domains, groups = problem.space.variables.columns[problem.space.free], problem.groups
    logarithm = float(np.log(domains["high"] - domains["low"] + 1.0).sum())
    parts = neighbourhood.parts.columns
    starts = np.unique(parts["start"][parts["kind"] != CHANGE])
    # Members before the first that moves stay in place, as the first city of a round trip does.
    ends, first = np.unique(groups.offsets.searchsorted(starts, "right"), return_index=True)
    for start, stop in zip(starts[first], groups.offsets[ends], strict=True):
        repeats = np.unique(groups.values[start:stop], return_counts=True)[1]
        logarithm += math.lgamma(stop - start + 1) - sum(map(math.lgamma, (repeats + 1).tolist()))
    digits = logarithm / math.log(10)
    if digits > _SPELT_OUT:
        exponent = int(digits + 0.003)  # so that 9.96 becomes 1.0 of the next power
        size = f"about {10 ** (digits - exponent):.1f}e{exponent}"
    elif (count := round(math.exp(logarithm))) <= limit:
        return count
    else:
        size = f"{count:,}"
    raise Error(f"this model has {size} states, and chain takes at most {limit:,}")
