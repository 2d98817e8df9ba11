"""List variables, which are the first machines: their deals for a report, and their facts for the side."""

import numpy as np

from lsm.backends.engine.definer import Definer, new_definer
from lsm.backends.schedules.shop import Shop
from lsm.compiler.lower import Problem
from lsm.compiler.native import Indices, Integers, Struct, call, entry, kernel
from lsm.compiler.schedules.sequences import Sequences


class Lists(Struct):
    definer: Definer
    deal_of: Indices  # by list
    first: Integers  # by deal: its permutation's first variable, and that of its inverse
    inverse: Integers
    owner: Indices  # by member
    is_stale: Indices  # by list


def new_lists(problem: Problem, sequences: Sequences) -> Lists:
    deals = sequences.deals
    group = problem.space.variables.columns["group"][deals.first * (deals.tokens > 0)]
    return Lists(
        definer=new_definer(problem),
        deal_of=deals.deal_of,
        first=deals.first,
        inverse=np.append(problem.groups.inverse, 0)[np.maximum(group, -1)],
        owner=sequences.owner,
        is_stale=len(deals.deal_of),
    )


@kernel
def spell(lists: Lists, shop: Shop, number: int, seat: int) -> None:
    """Put the members of a deal's list, or its spare ones, in the definer's line."""
    definer, deal = lists.definer, lists.definer.deals[number]
    definer.length = 0
    if seat < deal.lists:
        at = shop.seats[shop.first_ring + deal.first_list + seat].next
        while at < shop.first_ring:
            definer.line[definer.length], at = shop.tasks[shop.seats[at].task].column, shop.seats[at].next
            definer.length += 1
    for member in range(deal.members if seat == deal.lists else 0):
        definer.line[definer.length] = member
        definer.length += shop.value[lists.owner[deal.first_member + member]] == seat


@kernel
def deal_out(lists: Lists, shop: Shop, values: Integers) -> None:
    for number in range(len(lists.first)):
        deal, place = lists.definer.deals[number], 0
        for turn in range(deal.leading + 1):
            spell(lists, shop, number, turn - 1 if turn else deal.leading)
            for rank in range(-1 if turn else 0, lists.definer.length):
                token = lists.definer.line[rank] if rank >= 0 else deal.members + turn - 1
                values[lists.first[number] + place], values[lists.inverse[number] + token] = token, place
                place += 1


@entry
def show_lists(lists: Lists, shop: Shop, afresh: int) -> None:
    """Add to the side's move the facts of all lists, or of those that the move has changed."""
    for index in range(2 * shop.reseats):
        at = 3 * (index >> 1)
        task = shop.reseated[at + 1] if index & 1 else shop.seats[shop.reseated[at]].task
        machine = shop.tasks[task].resource - shop.first_ring
        if task and 0 <= machine < len(lists.is_stale):
            lists.is_stale[machine] = 1
    for machine in range(len(lists.is_stale)):
        number = lists.deal_of[machine]
        deal = lists.definer.deals[number]
        seat = machine - deal.first_list
        has_spare = seat == 0 and deal.leading == deal.lists and (afresh or shop.changes)
        for turn in range(0 if afresh or lists.is_stale[machine] else 1, 2 if has_spare else 1):
            spell(lists, shop, number, deal.lists if turn else seat)
            call(lists.definer.describe, lists.definer, shop.side, number, deal.lists if turn else seat)
        lists.is_stale[machine] = 0
