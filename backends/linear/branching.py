"""Branch and bound on a subproblem, with cuts, pseudo-costs and fixing by reduced costs."""

import math

from lsm.backends.engine.search import Search
from lsm.backends.linear.simplex import CUT_OFF, GIVEN_UP, SOLVED
from lsm.backends.linear.subproblem import SLIGHT
from lsm.backends.linear.tableau import (
    add_line,
    begin,
    drop_position,
    drop_slack_lines,
    has_room,
    slack_of,
    spend,
)
from lsm.backends.linear.tree import (
    Branch,
    Tree,
    backtrack,
    enter,
    put_off,
    restrict,
    resume,
)
from lsm.compiler.native import call, entry, kernel
from lsm.compiler.proximity.state import below

_PATIENCE = 25  # leaves, before it turns to the most promising node
_LEARNING = 0.2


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
