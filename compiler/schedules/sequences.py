"""List variables as machines: each list is one, and a member's choice is which list it is in."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Circuit
from lsm.compiler.circuit.deals import Deals, Fact
from lsm.compiler.columns import Array, owners, spans
from lsm.compiler.routes.lags import NEVER, Lags
from lsm.compiler.schedules.resources import Resources, Setups, Tasks


@dataclass(frozen=True)
class Sequences:
    """List k is machine k of the schedule."""

    deals: Deals
    point: Array  # by member
    owner: Array  # by member, a variable or -1. If the model has none, it is numbered on from the model's.
    new_sizes: Array  # of those
    high: Array  # by member: a limit on its point
    pinned: Array  # variables that must be at their least


def sequences_of(circuit: Circuit, deals: Deals, lags: Lags | None) -> tuple[Sequences, Resources]:
    """A member with no start borrows a variable of its deal for a point, which only keeps its place."""
    deal, rank = owners(deals.member_offsets), spans(0 * deals.members, deals.members)
    start = lags.start if lags else np.full(len(deal), -1)
    point = circuit.variable_nodes[np.where(start < 0, deals.first[deal] + rank, start)].astype(np.int64)
    seats, is_known = (deals.lists + deals.spare)[deal], Fact.OWNER in deals.facts
    owner = np.where(seats > 1, deals.facts.get(Fact.OWNER, len(circuit.sizes)) + np.arange(len(deal)), -1)

    counts = deals.members[deals.deal_of]
    machine = np.arange(len(counts)).repeat(counts)
    member = spans(deals.member_offsets[deals.deal_of], counts)
    length, high, setups = np.zeros(len(member)), np.full(len(deal), np.inf), {}
    tables = [_split(gaps) for gaps in lags.gaps] if lags else []
    for number in range(len(counts) if lags else 0):
        assert lags
        items = slice(deals.item_offsets[number], deals.item_offsets[number + 1])
        members = member[items]
        if lags.kind[number] >= 0:
            length[items], times = tables[lags.kind[number]]
            high[members[start[members] < 0]] = 0
        else:
            times = np.full((len(members),) * 2, NEVER) if (start[members] >= 0).any() else np.zeros((0, 0))
        if times[~np.eye(len(times), dtype=bool)].any() or number in lags.release:
            setups[number] = Setups(times, first=lags.release.get(number))
        high[members] = np.minimum(high[members], lags.deadline.get(number, np.inf))
    case, nothing = machine - deals.list_offsets[deal[member]], np.zeros(len(member))
    tasks = Tasks(
        point[member], owner[member], owner[member], case, machine, rank[member], nothing, length, nothing + 1
    )
    pinned = np.array(lags.pinned if lags else [], np.int64)
    sequences = Sequences(deals, point, owner, seats[:0] if is_known else seats, high, pinned)
    return sequences, Resources.machines(tasks, len(counts), setups)


def _split(gaps: Array) -> tuple[Array, Array]:
    """Gaps as a length for each member, and the rest."""
    binding = np.where((gaps > NEVER / 2) & ~np.eye(len(gaps), dtype=bool), gaps, np.inf).min(
        axis=1, initial=np.inf
    )
    length = np.where(binding < np.inf, np.maximum(binding, 1), 1)
    return length, gaps - length[:, None]
