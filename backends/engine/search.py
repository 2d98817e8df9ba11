"""One thread's search: making, pricing and committing moves, and keeping the best state seen.

Backends steer by *energy*: the levels of cost, each times its `scale`, with H weighted by constraint.
"""

import math

from lsm.compiler.labels import Labels
from lsm.compiler.native import (
    Bytes,
    Indices,
    Integers,
    Reals,
    Records,
    Struct,
    Volatile,
    call,
    entry,
    kernel,
)
from lsm.compiler.proximity.block import OBJECTIVE
from lsm.compiler.proximity.state import State, below

TRACE_WIDTH = 3  # microseconds, H, first objective


class Operations(Struct):
    """The addresses of a block and of its entries."""

    block: int
    first: int
    reset: int
    price: int
    commit: int
    suggest: int
    reweight: int


class Clock(Struct):
    microseconds: Volatile


class Search(State):
    blocks: Records[Operations]
    # Sets of blocks, as bits.
    scored: int  # their part of a single change is in the scores
    piecewise: int
    hard: int  # they have only constraints
    objective: int  # they can suggest how to lower an objective
    # The engine's own entries, so that backends call them and need not compile them again.
    reset: int
    commit: int
    # If not 0, an entry that is called with `(definer, search, afresh)` to bring derived variables along.
    define: int
    definer: int
    # If not 0, an entry that is called with `(observer, search)` after each commit and reset.
    observe: int
    observer: int

    labels: Labels
    constants: Reals
    value_costs: Reals  # where the scores start
    scale: Reals
    # No move is worth making that raises one of the levels from 1 to `capped` above its ceiling.
    ceiling: Reals
    capped: int
    rounding: Reals  # by level: the relative difference below which costs are equal
    residue: Reals  # by level: the same, but absolute, since a sum that returns to 0 may just miss it
    # Rounding is cleared by a reset after so much work, or once a cost is far below its peak. 0: never.
    refresh_work: int
    refresh_at: int
    peak: Reals

    steps: int
    turn: int  # for going through large sets of variables in order
    limit: Volatile  # another thread lowers it to stop this one
    clock: Clock
    floors: Reals
    target: float
    finished_at: int  # the step at which the floors or the target were reached, or -1

    best: Integers
    best_cost: Reals
    leg_cost: Reals  # the least cost since a backend last raised this, to see how one part of a run fares
    strayed: Indices  # the variables that may differ from `best`
    strays: int
    is_stray: Bytes
    trace: Reals
    traced: int
    bests: int
    thinnings: int  # each time the trace is full, every other entry goes

    journal: Integers  # variable and former value, since `mark`
    journaled: int  # or -1
    listed: Bytes


@kernel
def running(search: Search) -> bool:
    return search.steps < search.limit and search.finished_at < 0


@kernel
def change(search: Search, variable: int, value: int) -> None:
    """Add a change to the move. The variable must not be in it yet."""
    if value != search.value[variable]:
        move = search.move
        search.trial[variable] = value
        move.variable[move.count] = variable
        move.count += 1
        move.watchers |= search.space.variables[variable].watchers


@kernel
def assign(search: Search, variable: int, value: int) -> None:
    """`change` for any variable: a member of a permutation takes its position variable along."""
    change(search, variable, value)
    entry = search.space.variables[variable]
    if entry.group >= 0:
        group = search.space.groups[entry.group]
        if group.inverse >= 0:
            change(search, group.inverse + value, entry.position - group.start)


@kernel
def add_piece(search: Search, start: int, first: int, last: int) -> None:
    """Add a piece to a move that rearranges a group from position `start` on."""
    move, space = search.move, search.space
    move.start, move.watchers = start, space.groups[space.variables[space.members[start]].group].watchers
    move.piece[move.pieces].first, move.piece[move.pieces].last = first, last
    move.pieces += 1


@kernel
def spell_out(search: Search) -> None:
    move, members = search.move, search.space.members
    position = move.start
    for index in range(move.pieces if move.count == 0 else 0):
        first, last = move.piece[index].first, move.piece[index].last
        for offset in range(abs(last - first) + 1):
            source = first + offset if first <= last else first - offset
            assign(search, members[position], search.value[members[source]])
            position += 1
    search.work += 3 * (position - move.start)


@kernel
def discard(search: Search) -> None:
    move = search.move
    for index in range(move.count):
        search.trial[move.variable[index]] = search.value[move.variable[index]]
    move.count = move.pieces = move.watchers = 0


@kernel
def is_empty(search: Search) -> bool:
    return search.move.count + search.move.pieces == 0


@kernel
def energy(search: Search) -> float:
    total = search.scale[0] * search.weighted
    for level in range(1, len(search.cost)):
        total += search.scale[level] * search.cost[level]
    return float(total)


@kernel
def energy_change(search: Search) -> float:
    total = search.scale[0] * search.delta[0]
    for level in range(1, len(search.cost)):
        total += search.scale[level] * search.delta[level]
    return float(total)


@kernel
def is_hopeless(search: Search, pending: int, bound: float) -> bool:
    """Whether the move passes the bound even if the blocks still to be asked mend all there is to mend."""
    unsettled = search.delta[0] if pending & search.scored else 0.0
    least = energy_change(search) - search.scale[0] * (search.weighted + unsettled)
    return bool(pending & ~search.hard == 0 and least > bound)


@kernel
def ask(search: Search, pending: int, bound: float) -> int:
    """Have a set of blocks price the move. Returns those that were not worth asking."""
    block = 0
    while pending:
        if pending >> block & 1:
            if is_hopeless(search, pending, bound):
                break
            call(search.blocks[block].price, search.blocks[block].block, search)
            pending ^= 1 << block
        block += 1
    return pending


@kernel
def price(search: Search, bound: float) -> float:
    """The move's change in energy, or infinity once that is known to pass `bound`."""
    move, pending = search.move, search.move.watchers
    search.work += 8
    for level in range(len(search.delta)):
        search.delta[level] = 0.0
    if search.define:
        spell_out(search)
        call(search.define, search.definer, search, 0)
        pending = move.watchers
    if move.pieces:
        ask(search, pending & search.piecewise, math.inf)
        pending &= ~search.piecewise
        if pending and is_hopeless(search, pending, bound):
            return math.inf
        if pending:
            spell_out(search)
    if pending & search.scored:
        for index in range(move.count):
            variable = move.variable[index]
            slot = search.space.variables[variable].slot
            for level in range(len(search.delta) if slot >= 0 else 0):
                at = level * search.space.slots + slot
                search.delta[level] += (
                    search.score[at + search.trial[variable]] - search.score[at + search.value[variable]]
                )
    pending &= ~search.scored if move.count == 1 else (1 << len(search.blocks)) - 1
    if ask(search, pending, bound):
        return math.inf
    for level in range(1, search.capped + 1):
        if search.delta[level] > 0 and search.cost[level] + search.delta[level] > search.ceiling[level]:
            return math.inf
    return energy_change(search)


@kernel
def accept(search: Search) -> None:
    """Make the move that was last priced in full."""
    call(search.commit, search)


@kernel
def force(search: Search) -> float:
    """Make the move whatever it costs, and return its change in energy."""
    delta = price(search, math.inf)
    accept(search)
    return delta


@kernel
def beats(search: Search, cost: Reals, other: Reals) -> bool:
    """Whether `cost` comes first by rank, by more than rounding could explain."""
    for level in range(len(cost)):
        if (
            abs(cost[level] - other[level])
            > search.rounding[level] * abs(cost[level]) + search.residue[level]
        ):
            return bool(cost[level] < other[level])
    return False


@kernel
def note_best(search: Search) -> None:
    """Record that `best` now has the present `cost`, and stop if nothing more is wanted."""
    cost, at_floor = search.cost, True
    for level in range(len(cost)):
        search.best_cost[level] = cost[level]
        at_floor &= cost[level] - search.rounding[level] * abs(cost[level]) <= search.floors[level]
    if search.bests & ((1 << search.thinnings) - 1) == 0:  # otherwise it takes the place of the last
        search.traced += 1
    search.bests += 1
    if TRACE_WIDTH * search.traced > len(search.trace):
        search.traced, search.thinnings = (search.traced + 1) // 2, search.thinnings + 1
        for at in range(TRACE_WIDTH * (search.traced - 1)):
            search.trace[at] = search.trace[2 * at - at % TRACE_WIDTH]
    at = TRACE_WIDTH * (search.traced - 1)
    search.trace[at], search.trace[at + 1] = search.clock.microseconds, cost[0]
    search.trace[at + 2] = cost[min(1, len(cost) - 1)]
    if at_floor or (cost[0] == 0 and len(cost) > 1 and cost[1] <= search.target):
        search.finished_at, search.limit = search.steps, 0


@kernel
def keep_if_best(search: Search) -> None:
    if search.violated == 0:
        search.cost[0], search.weighted = search.constants[0], 0.0
    elif search.cost[0] <= search.constants[0]:  # rounding must not pass for a solution
        search.cost[0] = search.constants[0] * (1 + 1e-9) + 1e-12
    if beats(search, search.cost, search.leg_cost):
        for level in range(len(search.cost)):
            search.leg_cost[level] = search.cost[level]
        if beats(search, search.cost, search.best_cost) and search.finished_at < 0:
            for index in range(search.strays):
                variable = search.strayed[index]
                search.best[variable], search.is_stray[variable] = search.value[variable], 0
            search.strays = 0
            note_best(search)
    if search.observe:
        call(search.observe, search.observer, search)


@kernel
def note_stray(search: Search, variable: int) -> None:
    search.strayed[search.strays] = variable
    search.strays += 1 - search.is_stray[variable]
    search.is_stray[variable] = 1


@entry
def reset(search: Search) -> None:
    """Work everything out afresh from `value`, which the caller may have rewritten."""
    search.violated, search.weighted = 0, 0.0
    if search.define:
        call(search.define, search.definer, search, 1)
    for constraint in range(len(search.h)):
        search.h[constraint] = 0.0
    for at in range(len(search.score)):
        search.score[at] = search.value_costs[at] if len(search.value_costs) else 0.0
    for level in range(len(search.cost)):
        search.cost[level] = search.constants[level]
    for variable in range(len(search.value)):
        search.trial[variable] = search.value[variable]
        note_stray(search, variable)
        slot = search.space.variables[variable].slot
        for level in range(1, len(search.cost) if slot >= 0 and len(search.value_costs) else 0):
            search.cost[level] += search.value_costs[
                level * search.space.slots + slot + search.value[variable]
            ]
    for block in range(len(search.blocks)):
        call(search.blocks[block].reset, search.blocks[block].block, search)
    search.work += 4 * len(search.value) + 4 * len(search.h) + len(search.score)
    search.refresh_at = search.work + search.refresh_work
    for level in range(len(search.cost)):
        search.peak[level] = abs(search.cost[level])
    keep_if_best(search)


@entry
def commit(search: Search) -> None:
    move = search.move
    spell_out(search)
    for block in range(len(search.blocks)):
        if move.watchers >> block & 1:
            call(search.blocks[block].commit, search.blocks[block].block, search)
    for index in range(move.count):
        variable = move.variable[index]
        if search.journaled >= 0:
            search.journal[search.journaled], search.journal[search.journaled + 1] = (
                variable,
                search.value[variable],
            )
            search.journaled += 2
        search.value[variable] = search.trial[variable]
        note_stray(search, variable)
    search.work += 15 + 2 * move.count
    move.count = move.pieces = move.watchers = 0
    for level in range(1, len(search.cost)):
        search.cost[level] += search.delta[level]
    if search.refresh_work:
        is_due = search.work > search.refresh_at
        for level in range(1, len(search.cost)):
            size, fall = abs(search.cost[level]), 1e4 if search.residue[level] else 1e6
            search.peak[level] = max(search.peak[level], size)
            is_due |= search.peak[level] > fall * (1 + size)
        if is_due:
            call(search.reset, search)
    keep_if_best(search)


@kernel
def mark(search: Search) -> int:
    """Start to journal commits, or go on doing so. There is room for eight moves of any size."""
    previous, search.journaled = search.journaled, max(search.journaled, 0)
    return previous


@kernel
def roll_back(search: Search, marked: int) -> None:
    """Return to the state at a `mark`."""
    first = max(marked, 0) // 2
    for index in range(first, search.journaled // 2):
        variable = search.journal[2 * index]
        if not search.listed[variable]:
            search.listed[variable] = 1
            change(search, variable, search.journal[2 * index + 1])
    for index in range(first, search.journaled // 2):
        search.listed[search.journal[2 * index]] = 0
    search.journaled = -1
    force(search)
    search.journaled = marked


@kernel
def block_of(search: Search, constraint: int) -> Operations:
    block = len(search.blocks) - 1
    while search.blocks[block].first > constraint:
        block -= 1
    return search.blocks[block]


@kernel
def random_violation(search: Search) -> int:
    return int(search.violation[below(search, search.violated)])


@kernel
def gather_candidates(search: Search, constraint: int, most: int) -> None:
    """Fill `candidate` with variables of a violated constraint or, for OBJECTIVE, of a costly term."""
    search.candidates = 0
    search.work += 10
    if constraint != OBJECTIVE:
        operations = block_of(search, constraint)
        call(operations.suggest, operations.block, search, constraint - operations.first, most)
    elif search.objective:
        block = below(search, len(search.blocks))
        while not search.objective >> block & 1:
            block = below(search, len(search.blocks))
        call(search.blocks[block].suggest, search.blocks[block].block, search, OBJECTIVE, most)


@kernel
def reweight(search: Search, constraint: int, rise: float) -> None:
    operations = block_of(search, constraint)
    search.weight[constraint] += rise
    search.weighted += rise * search.h[constraint]
    search.work += 10
    if operations.reweight:
        call(operations.reweight, operations.block, search, constraint - operations.first, rise)
