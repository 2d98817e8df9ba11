"""Depth-first branch and bound on a subproblem, with pseudo-costs and fixing by reduced costs."""

import math

import numpy as np

from lsm.backends.engine.search import Search
from lsm.backends.linear.simplex import (
    CUT_OFF,
    GIVEN_UP,
    SOLVED,
    add_line,
    begin,
    drop_position,
    drop_slack_lines,
    has_room,
    set_bounds,
    slack_of,
    solve,
    spend,
)
from lsm.backends.linear.subproblem import SLIGHT, Subproblem
from lsm.compiler.native import Reals, Records, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below

_DEEPEST = 2000
_MOST_NODES = 20_000
_PATIENCE = 25  # leaves, before it turns to the most promising node
_LEARNING = 0.2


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
def fix_by_reduced_costs(tree: Tree) -> None:
    tableau = tree.part.tableau
    gap = tableau.cutoff - tableau.objective
    for back in range(-tableau.width + 1, 1):
        column = tableau.nonbasic[-back]
        is_dear = abs(tableau.reduced[-back] * tableau.side[-back]) > gap
        if is_dear and column < tableau.columns and tree.part.is_integer[column]:
            restrict(tree, column, tableau.value[column], tableau.value[column])
            if tree.depth == 0:
                drop_position(tableau, -back)


@kernel
def fractional_column(tree: Tree) -> int:
    """The one whose two branches are both expected to cost most, or -1."""
    part, tableau, chosen, best = tree.part, tree.part.tableau, -1, -1.0
    least = 1e-6 * part.typical_cost
    for line in range(tableau.height):
        column = tableau.basic[line]
        if column < tableau.columns and part.is_integer[column]:
            down = tableau.value[column] - math.floor(tableau.value[column])
            if SLIGHT < down < 1 - SLIGHT:
                at = 2 * part.picked[column]
                score = (down * tree.pseudo_cost[at] + least) * (
                    (1 - down) * tree.pseudo_cost[at + 1] + least
                )
                if score > best:
                    chosen, best = column, score
    return chosen


@kernel
def keep_solution(tree: Tree) -> None:
    """Rounding errors in the tableau may have built up, so it is checked against the rows."""
    tableau, cost = tree.part.tableau, 0.0
    for column in range(tableau.columns):
        value = tableau.value[column]
        tree.rounded[column] = math.floor(value + 0.5) if tree.part.is_integer[column] else value
        cost += tableau.cost[column] * tree.rounded[column]
    for row in range(tableau.rows):
        slack = slack_of(tableau, row, tree.rounded)
        if not (abs(slack) if tableau.is_equality[row] else -slack) <= SLIGHT:
            return
    for column in range(tableau.columns):
        tree.found[column] = tree.rounded[column]
    tree.is_found, tableau.cutoff = 1, min(cost, tableau.objective) - tree.grain


@kernel
def learn(tree: Tree, branch: Branch, objective: float) -> None:
    down = branch.value - math.floor(branch.value)
    at = 2 * tree.part.picked[branch.column] + branch.is_up
    rate = max(objective - branch.objective, 0.0) / max(1 - down if branch.is_up else down, 0.01)
    tree.pseudo_cost[at] += _LEARNING * (rate - tree.pseudo_cost[at])


@kernel
def open_branch(tree: Tree, column: int) -> None:
    tableau, branch = tree.part.tableau, tree.branches[tree.depth]
    branch.column, branch.value, branch.objective = column, tableau.value[column], tableau.objective
    down, at = branch.value - math.floor(branch.value), 2 * tree.part.picked[column]
    is_cheaper_up = down * tree.pseudo_cost[at] > (1 - down) * tree.pseudo_cost[at + 1]
    branch.is_up = down > 0.25 if tree.leans_up else is_cheaper_up
    branch.is_last, branch.trailed, branch.node = 0, tree.trailed, -1
    tree.depth += 1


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


@kernel
def add_cuts(tree: Tree, search: Search) -> int:
    """Gomory's mixed-integer cut from each line of a fractional column. Returns how many there were."""
    part, tableau, cuts = tree.part, tree.part.tableau, 0
    for line in range(tableau.height):
        column, slack = tableau.basic[line], tableau.columns + tableau.rows + tree.cuts
        down = tableau.value[column] - math.floor(tableau.value[column])
        if column >= tableau.columns or not part.is_integer[column] or not 0.01 < down < 0.99:
            continue
        if slack >= len(tableau.value) or not has_room(tableau):
            break
        for position in range(tableau.width):
            variable, side = tableau.nonbasic[position], tableau.side[position]
            fall = -side * tableau.cell[line * tableau.stride + position]
            if variable < tableau.columns and part.is_integer[variable]:
                fall -= math.floor(fall)
                fall -= fall > down
            tableau.lead[position] = side * max(fall / down, fall / (down - 1))
        add_line(tableau, slack, -1.0, math.inf)
        tree.cuts += 1
        cuts += 1
    spend(search, 3 * cuts * tableau.width)
    return cuts


@entry
def branch_and_bound(tree: Tree, search: Search, rounds: int) -> int:
    """Look for the best solution below the cutoff, after some rounds of cuts. Returns whether it finished."""
    tableau = tree.part.tableau
    tree.depth = tree.trailed = tree.is_found = tree.cuts = tree.stored = leaves = 0
    tree.leans_up = below(search, 2)
    begin(tableau)
    while True:
        outcome = call(tree.solve, tableau, search)
        spend(search, 50 + 4 * tableau.height + tableau.width)
        if outcome == GIVEN_UP or tree.depth == len(tree.branches):
            return 0
        if tree.depth:
            learn(
                tree,
                tree.branches[tree.depth - 1],
                tableau.cutoff if outcome == CUT_OFF else tableau.objective,
            )
        column = fractional_column(tree) if outcome == SOLVED else -1
        if column >= 0:
            fix_by_reduced_costs(tree)
            if tree.depth == 0:
                drop_slack_lines(tableau)
                if rounds and add_cuts(tree, search):
                    rounds -= 1
                    continue
            open_branch(tree, column)
        else:
            if outcome == SOLVED:
                keep_solution(tree)
            leaves += 1
            if leaves > _PATIENCE and tree.stored + 2 * tree.depth < len(tree.nodes):
                put_off(tree)
            backtrack(tree, search)
            if tree.depth == 0:
                resume(tree, search)
                leaves = 0
            if tree.depth == 0:
                return 1
        enter(tree, tree.branches[tree.depth - 1])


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
