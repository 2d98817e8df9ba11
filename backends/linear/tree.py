"""The way through a branch-and-bound tree: down, back, and over to a node that was put off."""

import math

import numpy as np

from lsm.backends.engine.search import Search
from lsm.backends.linear.simplex import solve
from lsm.backends.linear.subproblem import Subproblem
from lsm.backends.linear.tableau import (
    set_bounds,
)
from lsm.compiler.native import Reals, Records, Struct, kernel

_DEEPEST = 2000
_MOST_NODES = 20_000


class Bounds(Struct):
    column: int
    low: float
    high: float


class Branch(Struct):
    column: int
    value: float
    is_up: int
    is_last: int  # whether the other side has been searched
    objective: float
    trailed: int
    node: int  # its entry among the nodes, or -1


class Node(Struct):
    """A side of a branch that has been put off, or that leads to one."""

    parent: int
    depth: int
    column: int
    value: float
    is_up: int
    objective: float
    estimate: float  # infinite unless it is still to be searched


class Tree(Struct):
    part: Subproblem
    solve: int
    grain: float  # the least gain that counts
    pseudo_cost: Reals  # of a unit down and a unit up, for each column of the program

    cuts: int
    leans_up: int  # rounding up settles more, which suits a dive
    depth: int
    branches: Records[Branch]
    stored: int
    nodes: Records[Node]
    trailed: int
    trail: Records[Bounds]  # as they were before each change

    rounded: Reals
    is_found: int
    found: Reals


@kernel
def restrict(tree: Tree, column: int, low: float, high: float) -> None:
    tableau, former = tree.part.tableau, tree.trail[tree.trailed]
    former.column, former.low, former.high = column, tableau.low[column], tableau.high[column]
    tree.trailed += 1
    set_bounds(tableau, column, low, high)


@kernel
def undo(tree: Tree, search: Search, trailed: int) -> None:
    search.work += (tree.trailed - trailed) * (5 + tree.part.tableau.height // 4)
    while tree.trailed > trailed:
        tree.trailed -= 1
        former = tree.trail[tree.trailed]
        set_bounds(tree.part.tableau, former.column, former.low, former.high)


@kernel
def enter(tree: Tree, branch: Branch) -> None:
    tableau, column, split = tree.part.tableau, branch.column, float(math.floor(branch.value))
    low, high = tableau.low[column], tableau.high[column]
    restrict(tree, column, split + 1 if branch.is_up else low, high if branch.is_up else split)


@kernel
def store(tree: Tree, depth: int, is_other: int) -> int:
    node, branch = tree.nodes[tree.stored], tree.branches[depth]
    node.parent, node.depth = tree.branches[depth - 1].node if depth else -1, depth
    node.column, node.value, node.objective = branch.column, branch.value, branch.objective
    node.is_up = branch.is_up ^ is_other
    rise = abs(math.floor(node.value) + node.is_up - node.value)
    rise *= tree.pseudo_cost[2 * tree.part.picked[node.column] + node.is_up]
    node.estimate = node.objective + rise if is_other else math.inf
    tree.stored += 1
    return tree.stored - 1


@kernel
def put_off(tree: Tree) -> None:
    """Store the sides that are still to be searched."""
    for depth in range(tree.depth):
        branch = tree.branches[depth]
        if branch.node < 0:
            branch.node = store(tree, depth, 0)
        if not branch.is_last:
            store(tree, depth, 1)
    tree.depth = 0


@kernel
def resume(tree: Tree, search: Search) -> None:
    """Go to the most promising of the stored nodes, if any is left."""
    chosen, least = -1, math.inf
    for number in range(tree.stored):
        if tree.nodes[number].estimate < least and tree.nodes[number].objective <= tree.part.tableau.cutoff:
            chosen, least = number, tree.nodes[number].estimate
    search.work += tree.stored
    if chosen < 0:
        return
    undo(tree, search, tree.branches[0].trailed)
    tree.depth, tree.nodes[chosen].estimate = tree.nodes[chosen].depth + 1, math.inf
    while chosen >= 0:
        node = tree.nodes[chosen]
        branch = tree.branches[node.depth]
        branch.column, branch.value, branch.objective = node.column, node.value, node.objective
        branch.is_up, branch.is_last, branch.node, chosen = node.is_up, 1, chosen, node.parent
    for depth in range(tree.depth - 1):
        enter(tree, tree.branches[depth])


@kernel
def backtrack(tree: Tree, search: Search) -> None:
    """Turn to the other side of the deepest branch that has one worth searching."""
    tableau = tree.part.tableau
    while tree.depth:
        branch = tree.branches[tree.depth - 1]
        if not branch.is_last and branch.objective <= tableau.cutoff:
            branch.is_up, branch.is_last, branch.node = 1 - branch.is_up, 1, -1
            undo(tree, search, branch.trailed)
            return
        tree.depth -= 1


def new_tree(part: Subproblem) -> Tree:
    program, columns = part.program, len(part.is_integer)
    guess = (np.abs(program.cost) + part.typical_cost) / (program.high - program.low).clip(1)
    return Tree(
        part=part,
        solve=solve.load(),
        grain=max(0.99 * program.grain, 1e-4 * part.typical_cost),
        pseudo_cost=guess.repeat(2),
        branches=_DEEPEST,
        nodes=_MOST_NODES,
        trail=_DEEPEST + columns,
        rounded=columns,
        found=columns,
    )
