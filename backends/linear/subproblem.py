"""The part of a program that is left when only some columns may change, written as changes.

So the present point is the origin, and costs nothing. A row that it violates gets an *elastic* column, which
earns a high price for mending the row.
"""

import math

import numpy as np

from lsm.backends.engine.search import Search
from lsm.backends.linear.tableau import Tableau, new_tableau, spend
from lsm.compiler.linear.program import Program
from lsm.compiler.native import Bytes, Indices, Reals, Struct, entry, kernel
from lsm.compiler.proximity.state import uniform

SLIGHT = 1e-6  # a violation that rounding explains
_MOST_PICKS = 4000
_PENALTY = 1000  # times the greatest cost
_PASSES = 6
_PERTURBATION = 1e-7


class Subproblem(Struct):
    program: Program
    tableau: Tableau
    point: Reals
    slack: Reals  # by row of the program
    penalty: float  # for a unit of violation
    typical_cost: float

    picks: int
    picked: Indices  # the program's columns; the elastic ones follow them
    is_integer: Bytes
    touched: Indices  # the program's rows
    cursor: Indices  # by row of the program, 0 between uses


@kernel
def violation(program: Program, row: int, slack: float) -> float:
    """The change in the row's sum that would mend it."""
    return slack if slack < -SLIGHT or (slack > SLIGHT and program.is_equality[row]) else 0.0


@kernel
def copy_columns(part: Subproblem, search: Search) -> None:
    """Count the entries of each row, and take the bounds and costs. Ties would stall the simplex method."""
    program, tableau = part.program, part.tableau
    tableau.columns, tableau.rows = part.picks, 0
    for number in range(part.picks):
        column = part.picked[number]
        low, high, cost = program.low[column], program.high[column], program.cost[column]
        tableau.low[number], tableau.high[number] = low - part.point[column], high - part.point[column]
        noise = _PERTURBATION * (abs(cost) + part.typical_cost) * (1 + uniform(search)) / max(1.0, high - low)
        tableau.cost[number], part.is_integer[number] = (
            cost + math.copysign(noise, cost),
            program.is_integer[column],
        )
        for at in range(program.columns.start[column], program.columns.start[column + 1]):
            row = program.columns.index[at]
            part.touched[tableau.rows] = row
            tableau.rows += part.cursor[row] == 0
            part.cursor[row] += 1


@kernel
def copy_rows(part: Subproblem) -> None:
    program, tableau = part.program, part.tableau
    for number in range(tableau.rows):
        row, at = part.touched[number], tableau.start[number]
        slack, elastic = part.slack[row], tableau.columns
        need = violation(program, row, slack)
        tableau.is_equality[number] = program.is_equality[row]
        tableau.limit[number] = 0.0 if program.is_equality[row] else max(slack, 0.0)
        if need != 0 and elastic < len(tableau.cost):
            tableau.index[at], tableau.coef[at] = elastic, -math.copysign(1.0, need)
            tableau.low[elastic], tableau.high[elastic], part.is_integer[elastic] = 0.0, abs(need), 0
            tableau.cost[elastic] = -part.penalty
            tableau.columns += 1
            at += 1
        tableau.start[number + 1], part.cursor[row] = at + part.cursor[row], at
    for number in range(part.picks):
        column = part.picked[number]
        for at in range(program.columns.start[column], program.columns.start[column + 1]):
            row = program.columns.index[at]
            tableau.index[part.cursor[row]], tableau.coef[part.cursor[row]] = number, program.columns.coef[at]
            part.cursor[row] += 1
    for number in range(tableau.rows):
        part.cursor[part.touched[number]] = 0


@kernel
def extreme(tableau: Tableau, row: int, sign: float) -> float:
    """The greatest value of the row's sum times the sign."""
    total = 0.0
    for at in range(tableau.start[row], tableau.start[row + 1]):
        coef, column = sign * tableau.coef[at], tableau.index[at]
        total += max(coef * tableau.low[column], coef * tableau.high[column])
    return total


@kernel
def narrow(part: Subproblem, row: int, sign: float) -> int:
    """Tighten bounds by one side of a row. Returns how many were."""
    tableau, count = part.tableau, 0
    room = max(sign * tableau.limit[row] + extreme(tableau, row, -sign), 0.0)
    for at in range(tableau.start[row], tableau.start[row + 1]):
        coef, column = sign * tableau.coef[at], tableau.index[at]
        if abs(coef) * (tableau.high[column] - tableau.low[column]) > room + SLIGHT:
            reach = room / abs(coef)
            reach = math.floor(reach + SLIGHT) if part.is_integer[column] else reach
            if coef > 0:
                tableau.high[column] = tableau.low[column] + reach
            else:
                tableau.low[column] = tableau.high[column] - reach
            count += 1
    return count


@kernel
def tidy_rows(part: Subproblem) -> None:
    """Leave out fixed columns and rows that always hold, and cut each big M down to what the bounds need."""
    tableau, rows, end = part.tableau, 0, 0
    for row in range(tableau.rows):
        limit, is_equality, first = tableau.limit[row], tableau.is_equality[row], end
        excess = extreme(tableau, row, 1.0) - limit
        if excess <= SLIGHT / 10 and (not is_equality or extreme(tableau, row, -1.0) + limit <= SLIGHT / 10):
            continue
        for at in range(tableau.start[row], tableau.start[row + 1]):
            coef, column = tableau.coef[at], tableau.index[at]
            if tableau.low[column] == tableau.high[column]:
                limit -= coef * tableau.low[column]
                continue
            if part.is_integer[column] and not is_equality and abs(coef) > excess:
                cut = math.copysign(excess, coef)
                limit -= (coef - cut) * (tableau.high[column] if coef > 0 else tableau.low[column])
                coef = cut
            tableau.index[end], tableau.coef[end] = column, coef
            end += 1
        tableau.start[rows], tableau.limit[rows], tableau.is_equality[rows] = first, limit, is_equality
        rows += 1
    tableau.start[rows], tableau.rows = end, rows


@entry
def extract(part: Subproblem, search: Search) -> None:
    """Write the subproblem of the picked columns into the tableau."""
    tableau = part.tableau
    copy_columns(part, search)
    copy_rows(part)
    size = tableau.start[tableau.rows] + 3 * tableau.rows
    for _ in range(_PASSES):
        narrowed = 0
        for row in range(tableau.rows):
            for side in range(1 + tableau.is_equality[row]):
                narrowed += narrow(part, row, 1.0 - 2 * side)
        spend(search, 2 * size)
        if not narrowed:
            break
    tidy_rows(part)
    spend(search, 5 * size + 10 * part.picks)


def new_subproblem(program: Program) -> Subproblem:
    rows, picks = len(program.limit), min(len(program.cost), _MOST_PICKS)
    columns = picks + min(rows, _MOST_PICKS // 2)
    costs = np.abs(program.cost[program.cost != 0]) if program.cost.any() else np.ones(1)
    return Subproblem(
        program=program,
        tableau=new_tableau(columns, rows, len(program.rows.index) + rows),
        point=len(program.cost),
        slack=rows,
        penalty=_PENALTY * costs.max(),
        typical_cost=np.median(costs),
        picked=picks,
        is_integer=columns,
        touched=rows + 1,
        cursor=rows,
    )
