"""Narrows ranges by the clauses and rows until nothing more follows, and takes that back."""

from lsm.backends.deduction.solver import NONE, Row, Solver, at_least, holds, least, push, sift_up
from lsm.backends.engine.search import Search, running
from lsm.compiler.deduction.formula import NOT, VIEW, VIEW_BITS
from lsm.compiler.native import entry, kernel

QUIET, CONFLICT, OVERRUN = 0, 1, 2


@kernel
def link(solver: Solver, watch: int) -> None:
    trigger = solver.watches[watch].literal ^ NOT
    view = solver.views[trigger & VIEW]
    head = solver.watches[view.bucket + (trigger >> VIEW_BITS >> view.shift)]
    solver.watches[watch].next, head.next = head.next, watch


@kernel
def visit_watches(solver: Solver, search: Search, bucket: int) -> bool:
    """Mend the clauses of one list. False at a conflict."""
    prior = solver.watches[bucket]
    while prior.next != NONE:
        number = prior.next
        watch, other = solver.watches[number], solver.watches[number ^ 1].literal
        search.work += 5
        if not holds(solver, other) and holds(solver, watch.literal ^ NOT):
            clause = solver.clauses[number >> 1]
            at = clause.start
            while at < clause.stop and holds(solver, solver.pool[at] ^ NOT):
                at += 1
            search.work += 8 + at - clause.start
            if at < clause.stop:
                prior.next = watch.next
                watch.literal, solver.pool[at] = solver.pool[at], watch.literal
                link(solver, number)
                continue
            if holds(solver, other ^ NOT):
                solver.culprit = number
                return False
            push(solver, other, number ^ 1, NONE)
        prior = watch
    return True


@kernel
def is_pressing(solver: Solver, row: Row) -> bool:
    if row.slack < 0:
        return not holds(solver, row.condition ^ NOT)
    return row.slack < row.reach and holds(solver, row.condition)


@kernel
def wake_rows(solver: Solver, search: Search, literal: int, rise: int) -> None:
    view = solver.views[literal & VIEW]
    search.work += 20 + 4 * (view.last_use - view.first_use)
    for at in range(view.first_use, view.last_use):
        number = solver.uses[at].row
        row = solver.rows[number]
        row.slack -= rise * solver.uses[at].coef
        if not row.is_queued and is_pressing(solver, row):
            if solver.first_queued == NONE:
                solver.first_queued = number
            else:
                solver.rows[solver.last_queued].next = number
            row.is_queued, row.next, solver.last_queued = 1, NONE, number


@kernel
def dequeue(solver: Solver) -> int:
    number = solver.first_queued
    solver.rows[number].is_queued, solver.first_queued = 0, solver.rows[number].next
    return number


@kernel
def bound_terms(solver: Solver, search: Search, number: int) -> bool:
    """Let no term of a pressing row take more than the slack. False at a conflict."""
    row = solver.rows[number]
    if row.slack < 0:
        if holds(solver, row.condition):
            solver.culprit = ~number
            return False
        push(solver, row.condition ^ NOT, ~number, NONE)
        return True
    at = row.start
    while at < row.stop and solver.terms[at].reach > row.slack:
        term = solver.terms[at]
        low = least(solver, term.subject)
        if term.coef * (-least(solver, term.subject ^ 1) - low) > row.slack:
            push(solver, at_least(term.subject ^ 1, -low - row.slack // term.coef), ~number, at)
        at += 1
    search.work += 10 + 2 * (at - row.start)
    return True


@entry
def propagate(solver: Solver, search: Search) -> int:
    """Rows wait until the clauses, which are cheaper, have nothing more to say."""
    while not solver.is_cut_short:
        if solver.head < solver.top:
            event = solver.trail[solver.head]
            solver.head += 1
            bound, before = event.literal >> VIEW_BITS, event.before >> VIEW_BITS
            wake_rows(solver, search, event.literal, bound - before)
            view = solver.views[event.literal & VIEW]
            for bucket in range((before + 1) >> view.shift, (bound >> view.shift) + 1):
                if not visit_watches(solver, search, view.bucket + bucket):
                    return CONFLICT
        elif solver.first_queued != NONE:
            number = dequeue(solver)
            solver.is_cut_short |= not running(search)
            if is_pressing(solver, solver.rows[number]) and not bound_terms(solver, search, number):
                return CONFLICT
        else:
            if solver.level == 0:  # facts are never explained or undone
                solver.head = solver.top = 0
            return QUIET
    return OVERRUN


@entry
def backtrack(solver: Solver, level: int) -> None:
    """Undo the later levels. Each variable's phase moves into the range that it had."""
    while solver.level > level and solver.first_queued != NONE:
        dequeue(solver)
    while solver.top and solver.trail[solver.top - 1].level > level:
        solver.top -= 1
        event = solver.trail[solver.top]
        number, bound = event.literal & VIEW, event.literal >> VIEW_BITS
        view, variable = solver.views[number], number >> 1
        if solver.top < solver.head:
            for at in range(view.first_use, view.last_use):
                rise = bound - (event.before >> VIEW_BITS)
                solver.rows[solver.uses[at].row].slack += rise * solver.uses[at].coef
        solver.floor[number], view.last = event.before, event.previous
        view.root = min(view.root, event.before)
        phase = solver.phase[variable]
        solver.phase[variable] = min(phase, ~bound) if number & 1 else max(phase, bound + 1)
        if solver.place[variable] == NONE:
            sift_up(solver, variable)
    if solver.level > level:
        solver.head, solver.level, solver.cursor, solver.is_cut_short = (
            min(solver.head, solver.top),
            level,
            0,
            0,
        )
