"""Randomised tree search. The root is a random state, and a state's children are its better neighbours.

The search descends to a random child, more readily the lower E is, or else goes back to the parent. It takes
a new root when it goes back from the old one, or keeps coming to leaves that are no better.
"""

import math
from dataclasses import dataclass

from lsm.backends.engine.search import Search, change, energy, force, running, spell_out
from lsm.backends.engine.worker import ENDLESS, Worker
from lsm.backends.options import Backend, option
from lsm.backends.parts.common import Common, begin, noise_floor, restarts_option
from lsm.backends.parts.descent import NONE, any_better
from lsm.backends.parts.neighbourhood import Neighbourhood, new_neighbourhood, try_neighbour
from lsm.backends.parts.starts import Starts, new_starts, restart
from lsm.compiler.native import Integers, Struct, call, entry, kernel
from lsm.compiler.proximity.state import uniform

_LONGEST_PATH = 2**20  # in words, besides room for one move


@dataclass(frozen=True)
class Settings(Common):
    descent: float = option(0.7, "the probability of descending from the root", high=1)
    final_descent: float = option(0.95, "what that rises to, in step with E, at the lowest E so far", high=1)
    stall: int = option(10, "so many leaves in a row that are no better end a tree", low=1)
    restarts: int | None = restarts_option("whenever a tree ends")


class Tree(Struct):
    neighbourhood: Neighbourhood
    starts: Starts
    any_better: int
    descent: float
    final_descent: float
    stall: int
    restarts: int
    lowest: float
    # For each move from the root down: the variables with their former values, then how many they are.
    path: Integers
    top: int


@kernel
def descend(tree: Tree, search: Search, child: int) -> None:
    try_neighbour(tree.neighbourhood, search, child)
    spell_out(search)
    if tree.top > _LONGEST_PATH:  # the ancestors are forgotten
        tree.top = 0
    for index in range(search.move.count):
        variable = search.move.variable[index]
        tree.path[tree.top], tree.path[tree.top + 1] = variable, search.value[variable]
        tree.top += 2
    tree.path[tree.top] = search.move.count
    tree.top += 1
    force(search)


@kernel
def ascend(tree: Tree, search: Search) -> None:
    tree.top -= 1
    for _ in range(tree.path[tree.top]):
        tree.top -= 2
        change(search, tree.path[tree.top], tree.path[tree.top + 1])
    force(search)


@kernel
def explore(tree: Tree, search: Search) -> None:
    root, best_leaf, stalled, tree.top = energy(search), math.inf, 0, 0
    while running(search) and stalled < tree.stall:
        here, child = energy(search), NONE
        tree.lowest = min(tree.lowest, here)
        progress = (root - here) / (root - tree.lowest) if root > tree.lowest else 0.0
        if uniform(search) < tree.descent + (tree.final_descent - tree.descent) * progress:
            child = call(tree.any_better, tree.neighbourhood, search)
            if child == NONE:
                stalled = 0 if here < best_leaf - noise_floor(search) else stalled + 1
                best_leaf = min(best_leaf, here)
        if child != NONE:
            descend(tree, search, child)
        elif tree.top:
            ascend(tree, search)
        else:
            return


@entry
def search_trees(tree: Tree, search: Search) -> None:
    explore(tree, search)
    while running(search) and tree.restarts:
        search.steps += 1
        tree.restarts -= 1
        restart(tree.starts, search)
        explore(tree, search)


def run(worker: Worker, settings: Settings) -> None:
    begin(worker, settings)
    tree = Tree(
        neighbourhood=new_neighbourhood(worker.problem, settings.neighbourhood),
        starts=new_starts(worker, settings.initial),
        any_better=any_better.load(),
        descent=settings.descent,
        final_descent=settings.final_descent,
        stall=settings.stall,
        restarts=ENDLESS if settings.restarts is None else settings.restarts,
        lowest=math.inf,
        path=_LONGEST_PATH + 2 * len(worker.search.value) + 1,
    )
    search_trees(tree, worker.search)


BACKEND = Backend("tree-search", "Wanders up and down the tree of improving moves", Settings, run)
