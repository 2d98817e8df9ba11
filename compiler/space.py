"""The assignments that a search visits, and which blocks watch each variable."""

import numpy as np

from lsm.compiler.circuit.deals import Deals, Fact
from lsm.compiler.columns import Array, lengths, owners
from lsm.compiler.native import Records
from lsm.compiler.presolve import Stage
from lsm.compiler.proximity.block import Plan
from lsm.compiler.proximity.state import DERIVED, FREE, Group, Space, Variable
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups


def space_of(stage: Stage, analysis: Analysis, groups: Groups, plans: list[Plan]) -> Space:
    sizes = analysis.circuit.sizes
    variables = Records(
        Variable, len(sizes), high=sizes - 1, slot=analysis.slot, group=FREE, position=-1, extent=-1
    )
    columns = variables.columns
    columns["low"][: len(stage.low)], columns["high"][: len(stage.high)] = stage.low, stage.high
    columns["group"][stage.replaced] = np.where(stage.low == stage.high, FREE, DERIVED)[stage.replaced]
    for number, plan in enumerate(plans):
        watched = np.zeros(len(sizes), bool)
        watched[plan.watched] = True
        columns["watchers"] |= watched * (1 << number)
    # Shuffling heeds no range, so in a group it is for the constraints to narrow it.
    columns["low"][groups.members], columns["high"][groups.members] = 0, sizes[groups.members] - 1
    columns["group"][groups.members] = owners(groups.offsets)
    columns["position"][groups.members] = np.arange(len(groups.members))
    watchers = np.zeros(len(groups.inverse), np.int64)
    np.bitwise_or.at(watchers, owners(groups.offsets), columns["watchers"][groups.members])
    for group in (groups.inverse >= 0).nonzero()[0]:
        positions = slice(groups.inverse[group], groups.inverse[group] + lengths(groups.offsets)[group])
        watchers[group] |= np.bitwise_or.reduce(columns["watchers"][positions])
        columns["group"][positions], columns["position"][positions] = DERIVED, ~groups.offsets[group]
        columns["locator"][positions] = np.arange(positions.start, positions.stop)
    deal = np.full(len(watchers), -1)
    if deals := analysis.circuit.deals:
        _place_derived(deals, groups, columns, watchers, deal)
    free = (columns["group"] == FREE) & (columns["low"] < columns["high"]) & (columns["watchers"] != 0)
    records = Records(
        Group,
        len(watchers),
        start=groups.offsets[:-1],
        stop=groups.offsets[1:],
        inverse=groups.inverse,
        watchers=watchers,
        deal=deal,
    )
    return Space(
        variables=variables,
        free=free.nonzero()[0],
        groups=records,
        members=groups.members,
        slots=analysis.slots,
    )


def _place_derived(deals: Deals, groups: Groups, columns: Array, watchers: Array, deal_of: Array) -> None:
    """Tie facts and totals to their permutations. A deal with nothing to shuffle has none."""
    is_real = deals.tokens > 0
    group = np.where(is_real, columns["group"][deals.first * is_real], -1)
    deal_of[group[is_real]] = is_real.nonzero()[0]
    (member, place), variables = deals.subjects(), deals.derived
    deal = np.where(place < 0, deals.member_offsets.searchsorted(member, "right") - 1, deals.deal_of[place])
    columns["high"][variables[~is_real[deal]]] = 0
    variables, member, place, deal = (column[is_real[deal]] for column in (variables, member, place, deal))
    separator = deals.members[deal] + place - deals.list_offsets[deal]
    token = np.where(place < 0, member - deals.member_offsets[deal], separator)
    columns["group"][variables], columns["position"][variables] = DERIVED, ~groups.offsets[group[deal]]
    columns["locator"][variables] = np.where(
        token < deals.tokens[deal], groups.inverse[group[deal]] + token, -1
    )
    if Fact.LENGTH in deals.facts:
        columns["extent"][variables] = np.where(place < 0, -1, deals.facts[Fact.LENGTH] + place)
    np.bitwise_or.at(watchers, group[deal], columns["watchers"][variables])
