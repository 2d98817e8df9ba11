"""The state of a clause-learning search: ranges, and the trail of events that narrowed them."""

import numpy as np

from lsm.compiler.columns import (
    filled,
    group_offsets,
    join,
    lengths,
    offsets_of,
    owners,
    reduce_rows,
    stable_order,
)
from lsm.compiler.deduction.formula import VIEW, VIEW_BITS, Formula, floors
from lsm.compiler.native import Bytes, Indices, Integers, Reals, Records, Struct, kernel

NONE = -1
MOST_LEARNED, _LEARNED_LITERALS = 60_000, 4_000_000
_SPARE_EVENTS = 100_000
_FEWEST_BUCKETS = 64  # of a wide view; one that is in many clauses gets as many more


class View(Struct):
    """The watches that a literal of this view falsifies are listed from `bucket + (bound >> shift)`."""

    bucket: int
    shift: int
    root: int  # the strongest literal that holds before any decision
    last: int  # the event that made its floor, if that is above the root
    first_use: int
    last_use: int


class Event(Struct):
    literal: int
    before: int  # the view's floor until then
    previous: int  # the event that made that
    level: int
    reason: int  # the watch that has the literal, or ~row
    term: int  # the row's term that was bounded, or NONE for its condition
    needed: int  # while `mark` is set, the literal of this event that a conflict rests on
    mark: int


class Watch(Struct):
    """Clause c has watches 2c and 2c + 1, which hold two of its literals. Later ones only head the lists."""

    literal: int
    next: int


class Clause(Struct):
    start: int  # of its other literals
    stop: int
    glue: int
    used: int  # the last conflict that it had a part in


class Row(Struct):
    """Terms come by falling `reach`, which is how much of the slack they can take."""

    slack: int  # the limit, less the least sum under the events before `head`
    reach: int
    condition: int
    is_queued: int
    start: int
    stop: int
    limit: int
    next: int  # in the queue


class Term(Struct):
    subject: int  # a view
    coef: int
    reach: int


class Use(Struct):
    row: int
    coef: int  # 0 for a condition


class Solver(Struct):
    """What holds at level `ground` or below is taken for fact, and is left out of learned clauses."""

    floor: Integers  # by view: the strongest literal that holds
    views: Records[View]
    trail: Records[Event]
    head: int  # the first event that has not been propagated
    top: int
    level: int
    ground: int
    is_cut_short: int  # the run has ended or the trail is full, as when bounds creep along a wide range

    watches: Records[Watch]
    clauses: Records[Clause]
    pool: Integers
    given: int  # how many clauses are the formula's
    count: int
    pooled: int
    rows: Records[Row]
    terms: Records[Term]
    uses: Records[Use]
    first_queued: int
    last_queued: int

    culprit: int  # the reason of the last conflict
    conflicts: int
    restart_at: int
    causes: Integers
    caused: int
    lemma: Indices
    marked: Indices
    stamps: Integers  # by view or by level
    stamp: int

    activity: Reals
    bump: float
    heap: Indices
    heaped: int
    place: Indices  # in the heap, or NONE
    phase: Integers  # the value to aim for
    pivot: Integers  # the bound that last had a part in a conflict
    is_choice: Bytes
    ambition: int  # a literal that is decided before all others
    cursor: int  # variables before it are fixed

    propagate: int
    learn: int
    explain: int
    tidy: int
    backtrack: int
    descend: int


def new_solver(formula: Formula, ground: int) -> Solver:
    """It needs a `tidy` to link its watches."""
    low, high, rows = formula.low, formula.high, formula.rows
    variables, floor = len(low), floors(low, high)
    literals, offsets = formula.clauses.literals, formula.clauses.offsets
    starts, counts = offsets[:-1], lengths(offsets)
    given, room = len(starts), len(starts) + MOST_LEARNED

    span, origin = (high - low).repeat(2), (floor >> VIEW_BITS) + 1
    wanted = _FEWEST_BUCKETS + np.bincount(literals & VIEW ^ 1, minlength=len(floor))
    shift = np.maximum(np.frexp(span)[1] - np.frexp(wanted)[1], 0)
    buckets = offsets_of(((origin + span - 1) >> shift) - (origin >> shift) + 1) + 2 * room
    row, reach = owners(rows.offsets), rows.coefs * span[rows.views]
    order, every_row = np.lexsort((-reach, row)), np.arange(len(rows.limits))
    used = join([rows.views, rows.conditions & VIEW])
    by_view, uses = stable_order(used), group_offsets(used, len(floor))
    slack = rows.limits.copy()
    np.subtract.at(slack, row, rows.coefs * origin[rows.views])
    events = 4 * variables + _SPARE_EVENTS
    solver = Solver(
        floor=floor,
        views=Records(
            View,
            len(floor),
            bucket=buckets[:-1] - (origin >> shift),
            shift=shift,
            root=floor,
            first_use=uses[:-1],
            last_use=uses[1:],
        ),
        trail=events,
        ground=ground,
        watches=int(buckets[-1]),
        clauses=room,
        pool=len(literals) + _LEARNED_LITERALS + 2 * len(floor),
        given=given,
        count=given,
        pooled=len(literals),
        rows=Records(
            Row,
            len(slack),
            slack=slack,
            reach=reduce_rows(np.maximum, reach, rows.offsets),
            condition=rows.conditions,
            is_queued=1,
            start=rows.offsets[:-1],
            stop=rows.offsets[1:],
            limit=rows.limits,
            next=every_row - 1,
        ),
        terms=Records(Term, len(row), subject=rows.views[order], coef=rows.coefs[order], reach=reach[order]),
        uses=Records(
            Use,
            len(used),
            row=join([row, every_row])[by_view],
            coef=join([rows.coefs, filled(0, len(slack))])[by_view],
        ),
        first_queued=len(slack) - 1,
        causes=len(floor) + int(counts.max(initial=0)) + 2,
        **dict.fromkeys(("lemma", "marked", "stamps"), events),
        activity=variables,
        bump=1.0,
        heap=variables,
        place=np.full(variables, NONE),
        phase=low.copy(),
        pivot=np.where(high - low == 1, low, high),
        is_choice=variables,
    )
    solver.pool[: len(literals)] = literals
    solver.watches.columns["literal"][: 2 * given] = literals[np.add.outer(starts, [0, 1]).ravel()]
    solver.clauses.columns["start"][:given] = starts + 2
    solver.clauses.columns["stop"][:given] = starts + counts
    solver.is_choice[formula.choices] = 1
    return solver


@kernel
def holds(solver: Solver, literal: int) -> bool:
    return bool(solver.floor[literal & VIEW] >= literal)


@kernel
def least(solver: Solver, view: int) -> int:
    return int((solver.floor[view] >> VIEW_BITS) + 1)


@kernel
def at_least(view: int, value: int) -> int:
    return (value - 1) << VIEW_BITS | view


@kernel
def push(solver: Solver, literal: int, reason: int, term: int) -> None:
    """Make true a literal that is neither true nor false."""
    if solver.top == len(solver.trail):
        solver.is_cut_short = 1
        return
    event, view = solver.trail[solver.top], solver.views[literal & VIEW]
    event.literal, event.before, event.previous = literal, solver.floor[literal & VIEW], view.last
    event.level, event.reason, event.term = solver.level, reason, term
    solver.floor[literal & VIEW], view.last = literal, solver.top
    solver.top += 1
    if solver.level <= solver.ground:
        view.root = literal


@kernel
def sift_up(solver: Solver, variable: int) -> None:
    """Put a variable in the heap, or move it up there."""
    at = solver.place[variable]
    if at == NONE:
        at = solver.heaped
        solver.heaped += 1
    while at and solver.activity[solver.heap[(at - 1) >> 1]] < solver.activity[variable]:
        parent = solver.heap[(at - 1) >> 1]
        solver.heap[at], solver.place[parent] = parent, at
        at = (at - 1) >> 1
    solver.heap[at], solver.place[variable] = variable, at


@kernel
def pop_heap(solver: Solver) -> None:
    solver.heaped -= 1
    first, last, at = solver.heap[0], solver.heap[solver.heaped], 0
    while 2 * at + 1 < solver.heaped:
        child = 2 * at + 1
        child += solver.activity[solver.heap[child + 1]] > solver.activity[solver.heap[child]]
        if solver.activity[solver.heap[child]] <= solver.activity[last]:
            break
        solver.heap[at], solver.place[solver.heap[child]] = solver.heap[child], at
        at = child
    solver.heap[at], solver.place[last] = last, at
    solver.place[first] = NONE
