"""A subproblem's rows, and a dense tableau of those that have been violated.

The *variables* are the subproblem's columns, and then a slack for each of its rows.
"""

import math

from lsm.backends.engine.search import Search
from lsm.compiler.native import Bytes, Indices, Reals, Struct, kernel

ABSENT = 2**30
TOLERANCE = 1e-7
_MOST_LINES, _MOST_CELLS = 2000, 2_000_000
_LANES = 8  # lines are padded to whole vector registers


class Tableau(Struct):
    # The subproblem.
    columns: int
    rows: int
    start: Indices
    index: Indices
    coef: Reals
    limit: Reals
    is_equality: Bytes
    cost: Reals

    # By variable.
    low: Reals
    high: Reals
    value: Reals
    place: Indices  # its line if it is basic, else ~ its position; or ABSENT

    # When the variable at a position rises by 1, that of each line rises by the cell where the two meet.
    height: int
    width: int
    stride: int
    cell: Reals
    basic: Indices
    weight: Reals
    nonbasic: Indices
    reduced: Reals
    side: Reals  # the way in which it can leave its bound, or 0

    objective: float
    cutoff: float
    until: int  # the work at which to give up
    lead: Reals
    candidate: Indices
    ratio: Reals


@kernel
def spend(search: Search, work: int) -> None:
    """A step is about as long as a move of the other methods."""
    search.work += work
    search.steps += max(0, min(1 + (work >> 7), search.limit - search.steps))


@kernel
def shift(tableau: Tableau, position: int, target: float) -> None:
    """Move a nonbasic variable to one of its bounds."""
    variable = tableau.nonbasic[position]
    low, high, step = tableau.low[variable], tableau.high[variable], target - tableau.value[variable]
    tableau.side[position] = 0.0 if low == high else 1.0 if target == low else -1.0
    if step != 0:
        tableau.value[variable] = target
        tableau.objective += step * tableau.reduced[position]
        for line in range(tableau.height):
            tableau.value[tableau.basic[line]] += step * tableau.cell[line * tableau.stride + position]


@kernel
def set_bounds(tableau: Tableau, variable: int, low: float, high: float) -> None:
    tableau.low[variable], tableau.high[variable] = low, high
    if tableau.place[variable] < 0:
        position = ~tableau.place[variable]
        shift(tableau, position, low if tableau.reduced[position] >= 0 else high)


@kernel
def begin(tableau: Tableau) -> None:
    """Start without lines, each column at its cheaper bound."""
    tableau.height, tableau.width, tableau.objective = 0, 0, 0.0
    for column in range(tableau.columns):
        cost, position = tableau.cost[column], tableau.width
        tableau.value[column] = tableau.low[column] if cost >= 0 else tableau.high[column]
        tableau.objective += cost * tableau.value[column]
        tableau.place[column] = ABSENT
        if tableau.low[column] < tableau.high[column]:
            tableau.place[column], tableau.nonbasic[position] = ~position, column
            tableau.reduced[position], tableau.side[position] = cost, 1.0 if cost >= 0 else -1.0
            tableau.width += 1
    for row in range(tableau.rows):
        tableau.place[tableau.columns + row] = ABSENT
    tableau.stride = (tableau.width // _LANES + 1) * _LANES


@kernel
def add_lead(tableau: Tableau, line: int, factor: float) -> None:
    first = line * tableau.stride
    for position in range((tableau.width + _LANES - 1) & -_LANES):
        tableau.cell[first + position] += factor * tableau.lead[position]


@kernel
def has_room(tableau: Tableau) -> bool:
    return tableau.height < len(tableau.basic) and (tableau.height + 1) * tableau.stride <= len(tableau.cell)


@kernel
def add_line(tableau: Tableau, slack: int, value: float, high: float) -> None:
    """Make `lead` the line of a slack."""
    line = tableau.height
    for position in range(tableau.stride):
        tableau.cell[line * tableau.stride + position] = tableau.lead[position]
    tableau.low[slack], tableau.high[slack], tableau.value[slack] = 0.0, high, value
    tableau.basic[line], tableau.place[slack], tableau.weight[line] = slack, line, 1.0
    tableau.height += 1


@kernel
def slack_of(tableau: Tableau, row: int, values: Reals) -> float:
    slack = tableau.limit[row]
    for at in range(tableau.start[row], tableau.start[row + 1]):
        slack -= tableau.coef[at] * values[tableau.index[at]]
    return float(slack)


@kernel
def add_violated(tableau: Tableau, search: Search) -> int:
    """Returns how many rows are violated, whether or not there was room for them."""
    violated, work = 0, tableau.rows
    for row in range(tableau.rows):
        if tableau.place[tableau.columns + row] != ABSENT:
            continue
        slack = slack_of(tableau, row, tableau.value)
        work += 2 + tableau.start[row + 1] - tableau.start[row]
        if slack >= -TOLERANCE and (slack <= TOLERANCE or not tableau.is_equality[row]):
            continue
        violated += 1
        if not has_room(tableau):
            break
        for position in range(tableau.stride):
            tableau.lead[position] = 0.0
        for at in range(tableau.start[row], tableau.start[row + 1]):
            place, coef = tableau.place[tableau.index[at]], tableau.coef[at]
            if place < 0:
                tableau.lead[~place] -= coef
            elif place != ABSENT:
                for position in range(tableau.width):
                    tableau.lead[position] -= coef * tableau.cell[place * tableau.stride + position]
                work += 10 + tableau.width // 6
        add_line(tableau, tableau.columns + row, slack, 0.0 if tableau.is_equality[row] else math.inf)
        work += 20 + tableau.stride // 2
    spend(search, work)
    return violated


@kernel
def drop_slack_lines(tableau: Tableau) -> None:
    line = 0
    while line < tableau.height:
        variable, last = tableau.basic[line], tableau.height - 1
        if variable < tableau.columns or tableau.value[variable] < 100 * TOLERANCE:
            line += 1
            continue
        for position in range(tableau.stride):
            tableau.cell[line * tableau.stride + position] = tableau.cell[last * tableau.stride + position]
        tableau.basic[line], tableau.weight[line] = tableau.basic[last], tableau.weight[last]
        tableau.place[tableau.basic[line]], tableau.height = line, last
        tableau.place[variable] = ABSENT


@kernel
def drop_position(tableau: Tableau, position: int) -> None:
    """For a variable that will never move again."""
    variable, last = tableau.nonbasic[position], tableau.width - 1
    for line in range(tableau.height):
        tableau.cell[line * tableau.stride + position] = tableau.cell[line * tableau.stride + last]
    tableau.reduced[position], tableau.side[position] = tableau.reduced[last], tableau.side[last]
    tableau.nonbasic[position], tableau.width = tableau.nonbasic[last], last
    tableau.place[tableau.nonbasic[position]] = ~position
    tableau.place[variable] = ABSENT if variable < tableau.columns else ABSENT + 1  # its row stays true


def new_tableau(columns: int, rows: int, entries: int) -> Tableau:
    """With room for a subproblem of this size, though not for all of its rows as lines at once."""
    width, lines = columns + _LANES, min(rows + columns, _MOST_LINES)
    return Tableau(
        start=rows + 1,
        **dict.fromkeys(("index", "coef"), entries),
        **dict.fromkeys(("limit", "is_equality"), rows),
        cost=columns,
        **dict.fromkeys(("low", "high", "value", "place"), columns + rows + _MOST_LINES),  # cuts come last
        cell=min(lines * width, _MOST_CELLS),
        **dict.fromkeys(("basic", "weight"), lines),
        **dict.fromkeys(("nonbasic", "reduced", "side", "lead", "candidate", "ratio"), width),
    )
