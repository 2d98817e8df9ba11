"""Guesses what the uncovered atoms want of two members: to share a list or not, and in which order.

The guesses come from evaluating the atoms on a few made-up states. They only steer where members are tried.
"""

import numpy as np

from lsm.compiler.circuit import DEEP, Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, group_offsets, join, reduce_rows, stable_order
from lsm.compiler.native import Records, Struct
from lsm.compiler.routes.lags import Lags
from lsm.compiler.routes.reading import Reading

_DRAWS = 6
_MOST_TIES = 200  # on average for each member


class Tie(Struct):
    """What standing before or after the other member costs, against being in another list."""

    other: int
    is_hard: int  # then the costs are counts of constraints
    before: float
    after: float


def find_ties(
    reading: Reading, lags: Lags | None, covered: list[Array], scales: Array
) -> tuple[Array, Records[Tie]]:
    """The ties of each member, with their offsets."""
    members, levels = len(reading.deal_of), reading.outline.levels
    left = [atoms.terms[~taken] for atoms, taken in zip(levels, covered, strict=True)]
    terms, level = Terms.concat(left), np.arange(len(left)).repeat([len(terms) for terms in left])
    low, high = (ends[terms.node] for ends in _members_under(reading, lags, terms))
    is_pair = (low < high) & (reading.deal_of[low.clip(max=members - 1)] == reading.deal_of[high])
    terms, level = terms[is_pair], level[is_pair]
    keys, pair = np.unique((low * members + high)[is_pair] * 2 + (level == 0), return_inverse=True)
    if not 0 < len(keys) <= _MOST_TIES * members:
        return np.zeros(members + 1, np.int64), Records(Tie, 0)
    (one, other), is_hard = np.divmod(keys // 2, members), keys % 2

    def costs(seat: Array, rank: Array) -> Array:
        total = np.bincount(pair, _evaluate(reading, lags, terms, seat, rank) * scales[level])
        return np.where(is_hard, total > 0, total)

    rng, rank = np.random.default_rng(0), np.arange(members)
    rising, falling = costs(0 * rank, rank), costs(0 * rank, rank[::-1])
    apart, is_known = np.minimum(rising, falling), np.zeros(len(keys), bool)
    for _ in range(_DRAWS):
        seat = rng.integers(reading.deals.lists[reading.deal_of])
        is_new = (seat[one] != seat[other]) & ~is_known
        apart, is_known = np.where(is_new, costs(seat, rank), apart), is_known | is_new
    rising, falling = rising - apart, falling - apart
    matters = np.tile((rising != 0) | (falling != 0), 2).nonzero()[0]
    owner = join([one, other])[matters]
    rows = matters[stable_order(owner)]
    columns = {
        "other": (other, one),
        "is_hard": (is_hard, is_hard),
        "before": (rising, falling),
        "after": (falling, rising),
    }
    ties = Records(Tie, len(rows), **{name: np.concatenate(both)[rows] for name, both in columns.items()})
    return group_offsets(owner, members), ties


def _members_under(reading: Reading, lags: Lags | None, terms: Terms) -> tuple[Array, Array]:
    """By node, the least and the greatest member whose owner, rank or start it depends on."""
    circuit, deals, members = reading.outline.analysis.circuit, reading.deals, len(reading.deal_of)
    low, high = np.full(len(circuit), members), np.full(len(circuit), -1)
    for variables in (
        deals.variables(Fact.OWNER),
        deals.variables(Fact.RANK),
        lags.start if lags else join([]),
    ):
        (member,) = (variables >= 0).nonzero()
        nodes = circuit.variable_nodes[variables[member]]
        low[nodes] = high[nodes] = member
    for batch in circuit.batches(circuit.reachable(terms.node) & (circuit.level <= DEEP)):
        low[batch.nodes] = reduce_rows(np.minimum, low[batch.arguments.node], batch.offsets)
        high[batch.nodes] = reduce_rows(np.maximum, high[batch.arguments.node], batch.offsets)
    return low, high


def _evaluate(reading: Reading, lags: Lags | None, terms: Terms, seat: Array, rank: Array) -> Array:
    circuit, deals = reading.outline.analysis.circuit, reading.deals
    values = circuit.sizes - 1
    rank = rank - reduce_rows(np.minimum, rank, deals.member_offsets)[reading.deal_of]
    for fact, value in ((Fact.OWNER, seat), (Fact.RANK, rank)):
        values[deals.variables(fact)] = value[: len(deals.variables(fact))]
    if lags:
        has_start = lags.start >= 0
        step = int(circuit.sizes[lags.start[has_start]].max(initial=1))
        values[lags.start[has_start]] = ((rank * step - lags.origin) * lags.direction)[has_start]
    return circuit.evaluate(values, terms.node).of(terms)
