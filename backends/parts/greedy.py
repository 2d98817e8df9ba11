"""Finding the best simple move of some variables: a change of a free one, or a swap of a grouped one."""

import math

from lsm.backends.engine.search import Search, change, discard, is_empty, price
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import is_free
from lsm.backends.moves.swap import trade
from lsm.backends.moves.wide import any_magnitude, room
from lsm.compiler.native import Integers, Struct, entry, kernel
from lsm.compiler.proximity.state import below

# What "best" means: the least change in energy; the most h mended for what it costs in the objectives; and
# among moves that gain in them, the least h caused for that gain, or the least h caused.
BY_ENERGY, BY_REPAIR, BY_GAIN, BY_HARM = range(4)


class Choice(Struct):
    criterion: int
    breadth: int  # the most moves to look at for one variable
    # By slot, and then by variable for those without: the turn until which a value may not be taken.
    barred_until: Integers
    moved_at: Integers
    by_age: int  # whether, of equal moves, the one whose variable has rested longest wins
    turn: int
    seen_at: Integers  # by variable, so that one that is named twice is looked at once
    looks: int
    aspiration: float  # a barred move counts all the same if its merit is below this

    merit: float
    variable: int  # or -1
    value: int
    partner: int  # or -1
    ties: int


def new_choice(worker: Worker, breadth: int) -> Choice:
    variables = len(worker.problem.sizes)
    barred = worker.problem.space.slots + variables
    return Choice(
        breadth=breadth,
        barred_until=barred,
        moved_at=variables,
        seen_at=variables,
        turn=1,
        aspiration=-math.inf,
    )


@kernel
def forget(choice: Choice, criterion: int) -> None:
    choice.criterion, choice.merit, choice.variable = criterion, math.inf, -1
    choice.looks += 1


@kernel
def bar_of(search: Search, variable: int, value: int) -> int:
    slot = search.space.variables[variable].slot
    return slot + value if slot >= 0 else search.space.slots + variable


@kernel
def merit_of(choice: Choice, hard: float, soft: float) -> float:
    if choice.criterion == BY_ENERGY:
        return hard + soft
    if choice.criterion == BY_REPAIR:
        return hard / max(soft, 1e-6) + 1e-9 * soft if hard < 0 else 1.0 + hard + max(soft, 0.0)
    return (hard / -soft if choice.criterion == BY_GAIN else hard) + 1e-9 * soft if soft < 0 else math.inf


@kernel
def weigh(choice: Choice, search: Search, merit: float, variable: int, value: int, partner: int) -> None:
    if merit > choice.merit or merit == math.inf:
        return
    barred = choice.barred_until[bar_of(search, variable, value)] > choice.turn
    if partner >= 0:
        barred &= choice.barred_until[bar_of(search, partner, search.value[variable])] > choice.turn
    if barred and merit >= choice.aspiration:
        return
    age = -1
    if merit == choice.merit:
        age = choice.by_age * (choice.moved_at[variable] - choice.moved_at[choice.variable])
    choice.ties = 1 if age < 0 else choice.ties + (age == 0)
    if age < 0 or (age == 0 and below(search, choice.ties) == 0):
        choice.merit, choice.variable, choice.value, choice.partner = merit, variable, value, partner


@kernel
def weigh_by_scores(choice: Choice, search: Search, variable: int, first: int, last: int) -> None:
    slot, old, level = search.space.variables[variable].slot, search.value[variable], len(search.cost) - 1
    scale, base = search.scale[level] if level else 0.0, level * search.space.slots + slot
    hard, soft, penalty = search.score[slot + old], search.score[base + old], search.scale[0]
    search.work += 4 + last - first
    if level == 0:  # the common case has a tighter loop
        limit = hard + choice.merit / penalty + 1e-12
        for value in range(first, last + 1):
            if (search.score[slot + value] <= limit) & (value != old):
                weigh(choice, search, penalty * (search.score[slot + value] - hard), variable, value, -1)
                limit = hard + choice.merit / penalty + 1e-12
        return
    for value in range(first, last + 1):
        if value != old:
            harm = penalty * (search.score[slot + value] - hard)
            rise = scale * (search.score[base + value] - soft)
            weigh(choice, search, merit_of(choice, harm, rise), variable, value, -1)


@kernel
def stepped(search: Search, variable: int, index: int) -> int:
    """A value near the present one: the next on either side, and then some at any distance."""
    direction = 1 - 2 * (index & 1)
    most = room(search, variable, direction)
    step = any_magnitude(search, min(most, 1) if index < 2 else most)
    return int(search.value[variable] + direction * step)


@kernel
def scores_tell(search: Search, variable: int, ignored: int) -> bool:
    """Whether the scores have all that the variable does to H and one objective, but in `ignored` blocks."""
    domain = search.space.variables[variable]
    has_scores = domain.slot >= 0 and len(search.score) > 0 and len(search.cost) <= 2
    return has_scores and domain.watchers & ~(search.scored | ignored) == 0


@kernel
def may_gain(search: Search, variable: int, value: int) -> bool:
    """False if the scores show, without pricing, that the objective would not fall."""
    at = search.space.slots + search.space.variables[variable].slot
    search.work += 1
    if not scores_tell(search, variable, search.hard):
        return True
    return bool(search.score[at + value] < search.score[at + search.value[variable]])


@entry
def consider(choice: Choice, search: Search) -> None:
    """Look at the moves of the search's candidates."""
    for index in range(search.candidates):
        variable = search.candidate[index]
        if search.hint[index] >= 0 or choice.seen_at[variable] != choice.looks:
            choice.seen_at[variable] = choice.looks
            consider_variable(choice, search, variable, search.hint[index])


@kernel
def consider_variable(choice: Choice, search: Search, variable: int, hint: int) -> None:
    """Only the hinted move if there is a hint, else all or a sample."""
    domain, first, count = search.space.variables[variable], 0, 0
    if domain.group >= 0:
        first = search.space.groups[domain.group].start
        count = search.space.groups[domain.group].stop - first
    elif is_free(search, variable):
        first, count = domain.low if hint < 0 else hint, domain.high - domain.low + 1 if hint < 0 else 1
        if scores_tell(search, variable, 0) and not search.capped:
            weigh_by_scores(choice, search, variable, first, first + count - 1)
            return
    for index in range(min(count, choice.breadth)):
        value, partner = first + (index if count <= choice.breadth else below(search, count)), -1
        if domain.group >= 0:
            value, partner = search.value[search.space.members[value]], search.space.members[value]
            trade(search, variable, partner)
        else:
            is_step = count > choice.breadth and index < choice.breadth // 4
            value = stepped(search, variable, index) if is_step else value
            if choice.criterion < BY_GAIN or may_gain(search, variable, value):
                change(search, variable, value)
        if not is_empty(search):
            delta = price(search, choice.merit if choice.criterion == BY_ENERGY else math.inf)
            hard = search.scale[0] * search.delta[0]
            discard(search)
            if delta < math.inf:
                weigh(choice, search, merit_of(choice, hard, delta - hard), variable, value, partner)


@kernel
def put_on_trial(choice: Choice, search: Search) -> None:
    if choice.partner >= 0:
        trade(search, choice.variable, choice.partner)
    else:
        change(search, choice.variable, choice.value)


@kernel
def bar_return(choice: Choice, search: Search, tenure: int) -> None:
    """Keep the variables of the move on trial from going back to their present values for some turns."""
    for index in range(search.move.count):
        variable = search.move.variable[index]
        choice.barred_until[bar_of(search, variable, search.value[variable])] = choice.turn + 1 + tenure
        choice.moved_at[variable] = choice.turn
