"""Keeps the facts and totals of list variables in step with their deals. See `compiler.circuit.deals`."""

import numpy as np

from lsm.backends.engine.search import Search
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.lower import Problem
from lsm.compiler.native import Indices, Integers, Reals, Records, Struct, call, entry, kernel
from lsm.compiler.proximity.block import index_by
from lsm.compiler.proximity.distances import Distances, distance
from lsm.compiler.proximity.measures import FORMULA

OWNER, RANK, GOES_ON, NEXT, LENGTH, FIRST, LAST, ITEM = map(int, Fact)


class Deal(Struct):
    members: int
    lists: int
    leading: int  # the seat of what stands before all separators
    first_member: int
    first_list: int
    first_item: int


class Total(Struct):
    variable: int
    of_pairs: int
    origin: int
    least: int
    unit: float


class Definer(Struct):
    deals: Records[Deal]
    facts: Integers  # the first variable of each, or -1
    derived: Indices
    totals: Records[Total]
    total_start: Indices  # by list
    table: Reals
    formula: Distances
    describe: int
    line: Indices  # the members of the list at hand
    length: int
    seen: Integers  # by position, the last turn in which its list was described
    turn: int


@kernel
def put(search: Search, variable: int, value: int) -> None:
    """Like `change`, but the variable may be in the move already."""
    if value != search.trial[variable]:
        move = search.move
        if search.trial[variable] == search.value[variable]:
            move.variable[move.count] = variable
            move.count += 1
            move.watchers |= search.space.variables[variable].watchers
        search.trial[variable] = value


@kernel
def state_fact(definer: Definer, search: Search, fact: int, at: int, value: int) -> None:
    if definer.facts[fact] >= 0:
        put(search, definer.facts[fact] + at, value)


@kernel
def add_up(definer: Definer, total: Total, size: int, length: int) -> int:
    line, amount = definer.line, 0.0
    for rank in range(total.of_pairs, length):
        if total.origin == FORMULA:
            amount += distance(definer.formula, line[rank - 1], line[rank])
        else:
            amount += definer.table[
                total.origin + line[rank] + (line[rank - 1] * size if total.of_pairs else 0)
            ]
    return int(np.rint(amount / total.unit)) - total.least


@entry
def describe(definer: Definer, search: Search, number: int, seat: int) -> None:
    """Add to the move all that follows from `line` being a deal's list, or its spare members."""
    deal, line, length = definer.deals[number], definer.line, definer.length
    is_list = seat < deal.lists
    for rank in range(length):
        member, goes_on = deal.first_member + line[rank], is_list and rank + 1 < length
        state_fact(definer, search, OWNER, member, seat)
        state_fact(definer, search, RANK, member, rank if is_list else 0)
        state_fact(definer, search, GOES_ON, member, int(goes_on))
        state_fact(definer, search, NEXT, member, line[rank + 1 if goes_on else rank])
    search.work += 20 + 8 * length
    if not is_list:
        return
    place = deal.first_list + seat
    former = search.value[definer.facts[LENGTH] + place] if definer.facts[ITEM] >= 0 else 0
    for rank in range(max(length, former) if definer.facts[ITEM] >= 0 else 0):
        at = deal.first_item + seat * deal.members + rank
        state_fact(definer, search, ITEM, at, line[rank] if rank < length else 0)
    state_fact(definer, search, LENGTH, place, length)
    state_fact(definer, search, FIRST, place, line[0] if length else 0)
    state_fact(definer, search, LAST, place, line[length - 1] if length else 0)
    for index in range(definer.total_start[place], definer.total_start[place + 1]):
        total = definer.totals[index]
        put(search, total.variable, add_up(definer, total, deal.members, length))
        search.work += 2 * length


@kernel
def describe_around(definer: Definer, search: Search, group_number: int, position: int) -> None:
    """Describe the list that holds a position, which may be the one before the group's first."""
    group, members = search.space.groups[group_number], search.space.members
    deal = definer.deals[group.deal]
    if position >= group.start and definer.seen[position] == definer.turn:
        return
    while position >= group.start and search.trial[members[position]] < deal.members:
        position -= 1
    seat, length = deal.leading, 0
    if position >= group.start:
        seat, definer.seen[position] = search.trial[members[position]] - deal.members, definer.turn
    for later in range(position + 1, group.stop):
        if search.trial[members[later]] >= deal.members:
            break
        definer.line[length], definer.seen[later] = search.trial[members[later]], definer.turn
        length += 1
    definer.length = length
    call(definer.describe, definer, search, group.deal, seat)


@entry
def define(definer: Definer, search: Search, afresh: int) -> None:
    """Extend the move or, `afresh`, rewrite the values."""
    space, move = search.space, search.move
    definer.turn += 1
    if afresh:
        for at in range(len(definer.derived)):
            search.value[definer.derived[at]] = 0
        for variable in range(len(search.value)):
            search.trial[variable] = search.value[variable]
    for index in range(len(space.members) if afresh else move.count):
        changed = space.variables[space.members[index] if afresh else move.variable[index]]
        if changed.group >= 0 and space.groups[changed.group].deal >= 0:
            # A separator that lands here cuts short the list before it.
            for position in range(changed.position - 1, changed.position + 1):
                describe_around(definer, search, changed.group, position)
    if afresh:
        for index in range(move.count):
            search.value[move.variable[index]] = search.trial[move.variable[index]]
        move.count = move.watchers = 0


def new_definer(problem: Problem, watched_only: bool = False) -> Definer:
    measures = problem.measures
    assert measures
    deals, is_kept = measures.deals, (problem.space.variables.columns["watchers"] != 0) | (not watched_only)
    facts = [fact for fact in deals.facts if fact is Fact.LENGTH or is_kept[deals.variables(fact)].any()]
    kept = is_kept[measures.variable]
    columns = {name: getattr(measures, name)[kept] for name in Total.fields}
    total_start, *sorted_columns = index_by(measures.place[kept], len(deals.deal_of), *columns.values())
    return Definer(
        deals=Records(
            Deal,
            len(deals.lists),
            members=deals.members,
            lists=deals.lists,
            leading=deals.lists + deals.spare - 1,
            first_member=deals.member_offsets[:-1],
            first_list=deals.list_offsets[:-1],
            first_item=deals.item_offsets[deals.list_offsets[:-1]],
        ),
        facts=[deals.facts[fact] if fact in facts else -1 for fact in Fact],
        derived=deals.derived,
        totals=Records(Total, int(kept.sum()), **dict(zip(columns, sorted_columns, strict=True))),
        total_start=total_start,
        table=measures.table,
        formula=measures.formula.fresh(),
        describe=describe.load(),
        line=int(deals.members.max(initial=0)) + 1,
        seen=len(problem.groups.members),
    )
