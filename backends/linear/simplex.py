"""The dual simplex method, with bound flipping and devex weights.

Every column has finite bounds, so any basis is dual feasible.
"""

import math

from lsm.backends.engine.search import Search, running
from lsm.backends.linear.tableau import (
    TOLERANCE,
    Tableau,
    add_lead,
    add_violated,
    drop_position,
    drop_slack_lines,
    has_room,
    shift,
    spend,
)
from lsm.compiler.native import entry, kernel

SOLVED, CUT_OFF, GIVEN_UP = 0, 1, 2
_LEAST_PIVOT = 1e-7
_NEGLIGIBLE = 1e-11


@kernel
def leaving_line(tableau: Tableau) -> int:
    chosen, best = -1, 0.0
    for line in range(tableau.height):
        variable = tableau.basic[line]
        value = tableau.value[variable]
        excess = max(tableau.low[variable] - value, value - tableau.high[variable], TOLERANCE) - TOLERANCE
        if excess * excess > best * tableau.weight[line]:
            chosen, best = line, excess * excess / tableau.weight[line]
    return chosen


@kernel
def entering_position(tableau: Tableau, search: Search, line: int, need: float) -> int:
    """Flip the cheapest variables while they cannot make up the line's need alone. -1 if all cannot."""
    first, sign, count = line * tableau.stride, math.copysign(1.0, need), 0
    for position in range(tableau.width):
        tableau.candidate[count] = position
        count += sign * tableau.cell[first + position] * tableau.side[position] > _LEAST_PIVOT
    for at in range(count):  # the small term favours large pivots among ties
        position = tableau.candidate[at]
        tableau.ratio[at] = (abs(tableau.reduced[position]) + 1e-10) / abs(tableau.cell[first + position])
    need, left, objective, passed = abs(need), count, tableau.objective, 0.0
    while left:
        chosen, least = 0, tableau.ratio[0]
        for at in range(1, left):
            if tableau.ratio[at] < least:
                chosen, least = at, tableau.ratio[at]
        search.work += 10 + left
        objective, passed = objective + need * (least - passed), least
        if objective > tableau.cutoff:
            break
        position = tableau.candidate[chosen]
        variable = tableau.nonbasic[position]
        need -= abs(tableau.cell[first + position]) * (tableau.high[variable] - tableau.low[variable])
        if need <= TOLERANCE:
            for at in range(left, count):
                flipped = tableau.candidate[at]
                ends = tableau.high if tableau.side[flipped] > 0 else tableau.low
                shift(tableau, flipped, ends[tableau.nonbasic[flipped]])
            search.work += (count - left) * tableau.height
            return int(position)
        left -= 1
        tableau.candidate[chosen], tableau.ratio[chosen] = tableau.candidate[left], tableau.ratio[left]
        tableau.candidate[left] = position
    return -1


@kernel
def pivot(tableau: Tableau, search: Search, line: int, position: int, target: float) -> None:
    """The line's variable goes to its bound `target`, and trades places with that at the position."""
    leaving, entering, first = tableau.basic[line], tableau.nonbasic[position], line * tableau.stride
    inverse = 1 / tableau.cell[first + position]
    step, weight = (target - tableau.value[leaving]) * inverse, tableau.weight[line] * inverse * inverse
    price, touched = tableau.reduced[position], 0
    for at in range(tableau.width):
        lead = -inverse * tableau.cell[first + at]
        tableau.lead[at] = tableau.cell[first + at] = lead
        tableau.reduced[at] += price * lead
    tableau.cell[first + position] = 0.0
    for other in range(tableau.height):
        factor = tableau.cell[other * tableau.stride + position]
        if abs(factor) > _NEGLIGIBLE:
            add_lead(tableau, other, factor)
            tableau.value[tableau.basic[other]] += factor * step
            tableau.weight[other] = min(max(tableau.weight[other], factor * factor * weight), 1e6)
            touched += 1
        tableau.cell[other * tableau.stride + position] = factor * inverse
    tableau.cell[first + position], tableau.reduced[position] = inverse, price * inverse
    tableau.objective += price * step
    tableau.value[entering] += step
    tableau.value[leaving], tableau.weight[line] = target, min(max(weight, 1.0), 1e6)
    tableau.basic[line], tableau.nonbasic[position] = entering, leaving
    tableau.place[entering], tableau.place[leaving] = line, ~position
    shift(tableau, position, target)
    if leaving >= tableau.columns and tableau.high[leaving] == 0:
        drop_position(tableau, position)
    spend(search, 40 + 4 * tableau.height + tableau.width + touched * (5 + tableau.width // 10))


@entry
def solve(tableau: Tableau, search: Search) -> int:
    """CUT_OFF also stands for a subproblem without a solution."""
    for line in range(tableau.height):
        tableau.weight[line] = 1.0
    while search.work < tableau.until and running(search):
        if not tableau.objective <= tableau.cutoff:
            return CUT_OFF
        line = leaving_line(tableau)
        if line < 0:
            if not has_room(tableau):
                drop_slack_lines(tableau)
            is_full = not has_room(tableau)
            if not add_violated(tableau, search):
                return SOLVED
            if is_full:
                break
            continue
        variable = tableau.basic[line]
        target = min(max(tableau.value[variable], tableau.low[variable]), tableau.high[variable])
        position = entering_position(tableau, search, line, target - tableau.value[variable])
        if position < 0:
            return CUT_OFF
        pivot(tableau, search, line, position, target)
    return GIVEN_UP
