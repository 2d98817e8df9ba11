"""Going through a small space, which proves the best assignment optimal or that none is a solution."""

import math

import numpy as np

from lsm.backends.engine.search import Search, assign, change, force, running
from lsm.backends.engine.worker import Worker
from lsm.compiler.columns import lengths, runs
from lsm.compiler.lower import Problem
from lsm.compiler.native import Indices, Integers, Struct, entry, kernel
from lsm.compiler.structure.atoms import EXACT


class Odometer(Struct):
    groups: Indices
    arrangement: Integers  # by position in `Space.members`
    peak: float


def states(problem: Problem) -> float:
    """How many assignments differ in anything that has a cost."""
    if len(problem.space.free) + len(problem.shuffled) > 200:
        return math.inf
    domains, groups = problem.space.variables.columns, problem.groups
    count = math.prod((domains["high"] - domains["low"] + 1.0)[problem.space.free].tolist())
    for group in np.unique(domains["group"][problem.shuffled]):
        values = groups.values[groups.offsets[group] : groups.offsets[group + 1]]
        count *= math.factorial(min(len(values), 170)) / math.prod(map(math.factorial, lengths(runs(values))))
    return count


def exhaust(worker: Worker) -> None:
    """If it gets to the end, the run is finished."""
    problem, search = worker.problem, worker.search
    values = search.value.copy()
    values[problem.space.free] = problem.space.variables.columns["low"][problem.space.free]
    values[problem.groups.members] = problem.groups.values
    worker.load(worker.fitted(values))
    groups = np.unique(problem.space.variables.columns["group"][problem.shuffled])
    odometer = Odometer(groups=groups, arrangement=problem.groups.values.copy())
    # Past the integers that doubles hold exactly, a better assignment could have gone unnoticed.
    is_through = count_through(odometer, search) and search.finished_at < 0
    is_precise = search.best_cost[0] > 0 or (odometer.peak < EXACT / 4 and not problem.is_vast)
    if is_through and is_precise:
        worker.exhausted, search.finished_at, search.limit = True, search.steps, 0


@kernel
def next_arrangement(values: Integers, start: int, stop: int) -> bool:
    """Step to the next in lexicographic order. From the last, go round to the first and return False."""
    pivot = stop - 2
    while pivot >= start and values[pivot] >= values[pivot + 1]:
        pivot -= 1
    if pivot >= start:
        larger = stop - 1
        while values[larger] <= values[pivot]:
            larger -= 1
        values[pivot], values[larger] = values[larger], values[pivot]
    for offset in range((stop - 1 - pivot) // 2):
        low, high = pivot + 1 + offset, stop - 1 - offset
        values[low], values[high] = values[high], values[low]
    return pivot >= start


@kernel
def advance(odometer: Odometer, search: Search) -> bool:
    """Put the move to the next assignment on trial. False if that is the first again."""
    space = search.space
    for index in range(len(space.free)):
        variable = space.free[index]
        if search.value[variable] < space.variables[variable].high:
            change(search, variable, search.value[variable] + 1)
            return True
        change(search, variable, space.variables[variable].low)
    for index in range(len(odometer.groups)):
        group = space.groups[odometer.groups[index]]
        advanced = next_arrangement(odometer.arrangement, group.start, group.stop)
        for position in range(group.start, group.stop):
            assign(search, space.members[position], odometer.arrangement[position])
        if advanced:
            return True
    return False


@entry
def count_through(odometer: Odometer, search: Search) -> int:
    while running(search):
        search.steps += 1
        more = advance(odometer, search)
        force(search)
        for level in range(1, len(search.cost)):
            odometer.peak = max(odometer.peak, abs(search.cost[level]))
        if not more:
            return 1
    return 0
