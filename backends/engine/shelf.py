"""An observer that keeps the best distinct solutions that a thread passes through."""

import numpy as np

from lsm.backends.engine.search import Search, beats
from lsm.backends.engine.worker import Worker
from lsm.compiler.native import Indices, Integers, Reals, Struct, entry, kernel

_MOST_WORDS = 2**24  # that one thread keeps in one run
_FREE_WORK = 10**8
_HASH_FACTOR = 0x2545F4914F6CDD1D


class Shelf(Struct):
    telling: Indices  # the variables that tell solutions apart
    keys: Integers
    values: Integers
    costs: Reals
    count: int
    worst: int  # once it is full
    worst_cost: Reals
    other_cost: Reals
    work: int


@kernel
def fingerprint(values: Integers, variables: Indices) -> int:
    key = 0
    for index in range(len(variables)):
        key = (key + values[variables[index]] + 1) * _HASH_FACTOR
        key ^= key >> 29 & 2**35 - 1
    return key


@kernel
def find_worst(shelf: Shelf, search: Search) -> None:
    levels = len(search.cost)
    for place in range(shelf.count):
        for level in range(levels):
            shelf.other_cost[level] = shelf.costs[place * levels + level]
        if place == 0 or beats(search, shelf.worst_cost, shelf.other_cost):
            shelf.worst = place
            for level in range(levels):
                shelf.worst_cost[level] = shelf.other_cost[level]


@entry
def shelve(shelf: Shelf, search: Search) -> None:
    is_full = shelf.count == len(shelf.keys)
    if search.cost[0] > 0 or (is_full and not beats(search, search.cost, shelf.worst_cost)):
        return
    if shelf.work > search.work + _FREE_WORK:  # a long descent must not copy a large state at every step
        return
    shelf.work += len(search.value) + shelf.count
    key = fingerprint(search.value, shelf.telling)
    for place in range(shelf.count):
        if shelf.keys[place] == key:
            return
    place = shelf.worst if is_full else shelf.count
    shelf.keys[place] = key
    for variable in range(len(search.value)):
        shelf.values[place * len(search.value) + variable] = search.value[variable]
    for level in range(len(search.cost)):
        shelf.costs[place * len(search.cost) + level] = search.cost[level]
    shelf.count += not is_full
    if shelf.count == len(shelf.keys):
        find_worst(shelf, search)


def new_shelf(worker: Worker, wanted: int) -> Shelf:
    """A shelf that watches the worker from now on."""
    problem, variables = worker.problem, len(worker.search.value)
    room = min(wanted, max(16, _MOST_WORDS // (variables + problem.levels + 1)))
    shelf = Shelf(
        # Neither the spare members of groups, nor variables that definitions overrule.
        telling=np.setdiff1d(problem.translation.stands_for, problem.translation.replaced),
        keys=room,
        values=room * variables,
        costs=room * problem.levels,
        worst_cost=problem.levels,
        other_cost=problem.levels,
    )
    worker.search.observe, worker.search.observer = shelve.load(), shelf.address
    return shelf
