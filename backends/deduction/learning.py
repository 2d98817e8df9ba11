"""Turns a conflict into a clause at its first unique implication point, and forgets clauses of little use.

Rows are explained only when asked, by the bounds that held at the time: Ohrimenko, Stuckey and Codish's lazy
clause generation.
"""

from lsm.backends.deduction.propagation import link
from lsm.backends.deduction.solver import NONE, Solver, holds, push, sift_up
from lsm.backends.engine.search import Search
from lsm.compiler.deduction.formula import NOT, VIEW, VIEW_BITS
from lsm.compiler.native import call, entry, kernel

DECIDED = -(2**62)  # the reason of an event that has none
_NEEDED, _IMPLIED, _ESSENTIAL = 1, 2, 3  # marks of events
_DECAY = 0.95
_MOST_FOLLOWED = 40  # events looked at to show that a literal is redundant
_WORST_GLUE = 62


@kernel
def add_cause(solver: Solver, literal: int) -> None:
    solver.causes[solver.caused] = literal
    solver.caused += solver.views[literal & VIEW].root < literal


@kernel
def floor_before(solver: Solver, view: int, time: int) -> int:
    literal, event = solver.floor[view], solver.views[view].last
    while literal > solver.views[view].root and event >= time:
        literal, event = solver.trail[event].before, solver.trail[event].previous
    return int(literal)


@kernel
def event_of(solver: Solver, literal: int) -> int:
    """The event that first made it true."""
    event = solver.views[literal & VIEW].last
    while solver.trail[event].before >= literal:
        event = solver.trail[event].previous
    return event


@kernel
def explain_row(solver: Solver, number: int, bounded: int, literal: int, time: int) -> None:
    """What the sum has to spare goes to weakening the causes, the smallest terms first."""
    row, spare = solver.rows[number], -solver.rows[number].limit - 1
    first = solver.caused
    for at in range(row.start, row.stop):
        term = solver.terms[at]
        cause = literal ^ NOT if at == bounded else floor_before(solver, term.subject, time)
        spare += term.coef * ((cause >> VIEW_BITS) + 1)
        solver.causes[first + row.stop - 1 - at] = cause
    for offset in range(row.stop - row.start):
        at, cause = row.stop - 1 - offset, solver.causes[first + offset]
        root = solver.views[cause & VIEW].root
        if at != bounded and cause > root:
            coef = solver.terms[at].coef
            given = min((cause - root) >> VIEW_BITS, spare // coef) if spare >= coef else 0
            spare -= given * coef
            add_cause(solver, cause - (given << VIEW_BITS))


@entry
def explain(solver: Solver, search: Search, time: int, literal: int) -> None:
    """List the causes of a literal that an event made true, or at the top of the trail of the conflict."""
    is_conflict = time == solver.top
    reason = solver.culprit if is_conflict else solver.trail[time].reason
    solver.caused = 0
    if reason >= 0:
        clause = solver.clauses[reason >> 1]
        for at in range(clause.start, clause.stop):
            add_cause(solver, solver.pool[at] ^ NOT)
        add_cause(solver, solver.watches[reason ^ 1].literal ^ NOT)
        if is_conflict:
            add_cause(solver, solver.watches[reason].literal ^ NOT)
        search.work += 20 + 3 * (clause.stop - clause.start)
    else:
        row, term = solver.rows[~reason], NONE if is_conflict else solver.trail[time].term
        explain_row(solver, ~reason, term, literal, time)
        if is_conflict or term != NONE:
            add_cause(solver, row.condition)
        search.work += 20 + 5 * (row.stop - row.start)
    search.work += 8 * solver.caused


@kernel
def heed(solver: Solver, literal: int) -> None:
    """Make its variable likelier to be decided on, and at this bound."""
    variable, bound = (literal & VIEW) >> 1, literal >> VIEW_BITS
    solver.activity[variable] += solver.bump
    solver.pivot[variable] = ~bound if literal & 1 else bound
    if solver.place[variable] != NONE:
        sift_up(solver, variable)


@kernel
def resolve(solver: Solver, search: Search) -> int:
    """Leave in `lemma` the events of a cut, with the only one of the last level first. Returns how many."""
    time, size, pending = solver.top, 1, 0
    while time == solver.top or pending:
        reason = solver.culprit if time == solver.top else solver.trail[time].reason
        if reason >= 0:
            solver.clauses[reason >> 1].used = solver.conflicts
        call(solver.explain, solver, search, time, solver.trail[min(time, solver.top - 1)].needed)
        for at in range(solver.caused):
            cause = solver.causes[at]
            number = event_of(solver, cause)
            event = solver.trail[number]
            event.needed = max(event.needed, cause) if event.mark else cause
            if not event.mark:
                event.mark, solver.lemma[size] = _NEEDED, number
                heed(solver, cause)
                pending += event.level == solver.level
                size += event.level < solver.level
        time -= 1
        while not solver.trail[time].mark:
            time -= 1
        solver.trail[time].mark = 0
        pending -= 1
    solver.lemma[0] = time
    return size


@kernel
def follow(solver: Solver, search: Search, number: int, marked: int) -> int:
    """Mark and list the events behind one. If one is not implied by the lemma, undo that and return NONE."""
    done, end, literal = marked, marked, solver.trail[number].needed
    while solver.trail[number].reason != DECIDED and end < marked + _MOST_FOLLOWED:
        call(solver.explain, solver, search, number, literal)
        at = 0
        while at < solver.caused:
            behind = event_of(solver, solver.causes[at])
            event = solver.trail[behind]
            if not event.mark and solver.stamps[event.level] == solver.stamp:
                event.mark, event.needed, solver.marked[end] = _IMPLIED, event.literal, behind
                end += 1
            elif not event.mark or event.needed < solver.causes[at]:
                break
            at += 1
        if at < solver.caused:
            break
        if done == end:
            return end
        number = solver.marked[done]
        literal, done = solver.trail[number].literal, done + 1
    for at in range(marked, end):
        solver.trail[solver.marked[at]].mark = 0
    return NONE


@kernel
def minimise(solver: Solver, search: Search, size: int) -> int:
    """Drop the literals that the others imply, and clear all marks."""
    solver.stamp += 1
    for at in range(1, size):
        solver.stamps[solver.trail[solver.lemma[at]].level] = solver.stamp
    kept, marked = 1, 0
    for at in range(1, size):
        number = solver.lemma[at]
        end = follow(solver, search, number, marked)
        solver.lemma[kept] = number
        kept += end == NONE
        marked = max(marked, end)
        solver.marked[marked] = number
        marked += 1
    for at in range(marked):
        solver.trail[solver.marked[at]].mark = 0
    solver.stamp += 1
    size, kept = kept, 0
    for at in range(size):  # a later event of a view makes the earlier ones redundant
        event = solver.trail[solver.lemma[at]]
        while event.before > solver.views[event.literal & VIEW].root:
            solver.stamps[event.previous], event = solver.stamp, solver.trail[event.previous]
    for at in range(size):
        solver.lemma[kept] = solver.lemma[at]
        kept += solver.stamps[solver.lemma[at]] != solver.stamp
    return kept


@entry
def learn(solver: Solver, search: Search) -> None:
    """Add the conflict's clause, go back to where it first says something, and say that."""
    solver.conflicts += 1
    size = minimise(solver, search, resolve(solver, search))
    asserted, level, glue = solver.trail[solver.lemma[0]].needed ^ NOT, solver.ground, 1
    solver.stamp += 1
    for at in range(1, size):
        its = solver.trail[solver.lemma[at]].level
        glue += solver.stamps[its] != solver.stamp
        solver.stamps[its] = solver.stamp
        if its > level:
            level, solver.lemma[1], solver.lemma[at] = its, solver.lemma[at], solver.lemma[1]
    watch = 2 * solver.count
    if size > 1:
        clause = solver.clauses[solver.count]
        clause.start, clause.stop = solver.pooled, solver.pooled + size - 2
        clause.glue, clause.used = min(glue, _WORST_GLUE), solver.conflicts
        for at in range(2, size):
            solver.pool[clause.start + at - 2] = solver.trail[solver.lemma[at]].needed ^ NOT
        for side in range(2):
            solver.watches[watch + side].literal = solver.trail[solver.lemma[side]].needed ^ NOT
            link(solver, watch + side)
        solver.count, solver.pooled = solver.count + 1, clause.stop
    call(solver.backtrack, solver, level)
    push(solver, asserted, watch, NONE)
    solver.bump /= _DECAY
    if solver.bump > 1e100:
        for variable in range(len(solver.activity)):
            solver.activity[variable] /= solver.bump
        solver.bump = 1.0


@kernel
def badness(solver: Solver, number: int, recently: int) -> int:
    clause = solver.clauses[number]
    return clause.glue if clause.glue <= 2 or clause.used > solver.conflicts - recently else clause.glue + 64


@entry
def tidy(solver: Solver, search: Search, most: int) -> None:
    """At level 0, keep so many learned clauses at most, drop what the facts decide, and link all anew."""
    recently, worst, total = (solver.count - solver.given) // 2, 0, 0
    for rank in range(128):
        solver.stamps[rank] = 0
    for number in range(solver.given, solver.count):
        solver.stamps[badness(solver, number, recently)] += 1
    while worst < 128 and total + solver.stamps[worst] <= most:
        total, worst = total + solver.stamps[worst], worst + 1
    for rank in range(128):
        solver.stamps[rank] = 0
    for head in range(2 * len(solver.clauses), len(solver.watches)):
        solver.watches[head].next = NONE
    count, given, solver.pooled = 0, 0, 0
    for number in range(solver.count):
        rank = badness(solver, number, recently) if number >= solver.given else -1
        total += rank == worst
        one, other = solver.watches[2 * number].literal, solver.watches[2 * number + 1].literal
        if rank > worst or (rank == worst and total > most) or holds(solver, one) or holds(solver, other):
            continue
        old, new, start = solver.clauses[number], solver.clauses[count], solver.pooled
        for at in range(old.start, old.stop):
            solver.pool[solver.pooled] = solver.pool[at]
            solver.pooled += not holds(solver, solver.pool[at] ^ NOT)
        new.start, new.stop, new.glue, new.used = start, solver.pooled, old.glue, old.used
        solver.watches[2 * count].literal, solver.watches[2 * count + 1].literal = one, other
        count, given = count + 1, given + (rank < 0)
    for watch in range(2 * count):  # the formula's clauses come first in each list
        link(solver, 2 * count - 1 - watch)
    search.work += 20 * solver.count + 2 * solver.pooled + len(solver.watches) - 2 * len(solver.clauses)
    solver.count, solver.given = count, given
