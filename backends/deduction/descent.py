"""Decides, propagates and learns, until there is a solution or none can be."""

from lsm.backends.deduction.learning import DECIDED
from lsm.backends.deduction.propagation import CONFLICT
from lsm.backends.deduction.solver import NONE, Solver, at_least, holds, least, pop_heap, push
from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import Search
from lsm.compiler.deduction.formula import FALSE, NOT, VIEW_BITS, WIDEST
from lsm.compiler.native import Integers, Struct, call, entry, kernel

OPEN, SOLVED, REFUTED = 0, 1, 2


class Incumbent(Struct):
    """The best solution so far, which a thread's solvers share."""

    value: Integers
    cost: int
    is_known: int
    stride: int  # how much better than needed the next is sought, so that wide costs fall quickly


@kernel
def towards(solver: Solver, variable: int, aim: int) -> int:
    """A literal that narrows an open range towards a value."""
    low, high = least(solver, 2 * variable), -least(solver, 2 * variable + 1)
    return at_least(2 * variable, min(aim, high)) if aim > low else at_least(2 * variable + 1, -low)


@kernel
def is_open(solver: Solver, variable: int) -> bool:
    return least(solver, 2 * variable) + least(solver, 2 * variable + 1) < 0


@kernel
def decide(solver: Solver, search: Search) -> int:
    """The next literal to try, or FALSE if all but the cost is fixed."""
    aims = solver.phase
    if not (holds(solver, solver.ambition) or holds(solver, solver.ambition ^ NOT)):
        return solver.ambition
    while solver.heaped:
        variable = solver.heap[0]
        above = solver.pivot[variable] << VIEW_BITS | 2 * variable
        if not (holds(solver, above) or holds(solver, above ^ NOT)) and variable < len(aims) - 1:
            return int(above if aims[variable] > solver.pivot[variable] else above ^ NOT)
        if solver.is_choice[variable] and is_open(solver, variable):
            return towards(solver, variable, aims[variable])
        pop_heap(solver)
        search.work += 40
    while solver.cursor < len(aims) - 1:
        if is_open(solver, solver.cursor):
            return towards(solver, solver.cursor, aims[solver.cursor])
        solver.cursor += 1
    return FALSE


@kernel
def assume(solver: Solver, search: Search, literal: int) -> int:
    """Add a literal to the present level, and propagate."""
    if holds(solver, literal ^ NOT):
        return CONFLICT
    if not holds(solver, literal):
        push(solver, literal, DECIDED, NONE)
    return call(solver.propagate, solver, search)


@kernel
def costs_at_most(solver: Solver, cost: int) -> int:
    return at_least(len(solver.floor) - 1, -cost)


@kernel
def ambition(solver: Solver, incumbent: Incumbent) -> int:
    gap = max(incumbent.cost - least(solver, len(solver.floor) - 2), 0)
    return costs_at_most(solver, incumbent.cost - 1 - min(incumbent.stride, gap // 2))


@kernel
def adapt_stride(incumbent: Incumbent, outcome: int) -> None:
    incumbent.stride = (
        min(2 * incumbent.stride + 1, WIDEST >> 1) if outcome == SOLVED else incumbent.stride // 3
    )


@kernel
def aim_at(solver: Solver, search: Search, values: Integers, is_greedy: bool) -> None:
    """Set the phases; if `is_greedy`, those of the cost's terms to their cheapest."""
    for variable in range(len(values)):
        solver.phase[variable] = values[variable]
    search.work += len(values) // 2
    cost = solver.views[len(solver.floor) - 1]
    if is_greedy and cost.first_use < cost.last_use:
        row = solver.rows[solver.uses[cost.first_use].row]
        for at in range(row.start, row.stop):
            view = solver.terms[at].subject
            solver.phase[view >> 1] = WIDEST if view & 1 else -WIDEST


@kernel
def has_room(solver: Solver) -> bool:
    return solver.count < len(solver.clauses) and solver.pooled + len(solver.floor) < len(solver.pool)


@kernel
def must_restart(solver: Solver) -> bool:
    return solver.conflicts >= solver.restart_at or solver.is_cut_short != 0 or not has_room(solver)


@entry
def descend(solver: Solver, search: Search, incumbent: Incumbent, leg: Leg) -> int:
    """Search until a restart is due or the leg is over. A solution becomes the incumbent."""
    while has_room(solver):
        state = call(solver.propagate, solver, search)
        if state == CONFLICT and solver.level == solver.ground:
            return REFUTED
        if state == CONFLICT:
            call(solver.learn, solver, search)
            continue
        if must_restart(solver) or progress(leg, search) >= 1:
            break
        literal = decide(solver, search)
        search.steps += 1
        if literal == FALSE:
            for variable in range(len(incumbent.value)):
                incumbent.value[variable] = least(solver, 2 * variable)
            search.work += 3 * len(incumbent.value)
            incumbent.cost, incumbent.is_known = least(solver, len(solver.floor) - 2), 1
            return SOLVED
        solver.level += 1
        push(solver, literal, DECIDED, NONE)
    return OPEN
