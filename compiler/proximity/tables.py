"""Pair tables: an atom is `coef * table[a, b]` for the values a and b of its two variables.

A commit adds a row of the table to each neighbour's scores. Where rows are too long for that to pay, the
block keeps no scores and prices a move from its variables' links.
"""

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, fingerprint, join
from lsm.compiler.native import Indices, Reals, entry, kernel
from lsm.compiler.proximity import matches, quadratic
from lsm.compiler.proximity.block import Kind, Plan, charge, weight_of
from lsm.compiler.proximity.neighbours import Neighbours, links, links_within_move, suggest
from lsm.compiler.proximity.state import State, set_violation
from lsm.compiler.simplify.sums import merge
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups
from lsm.compiler.structure.pairs import PairAtoms, pair_atoms

_LONGEST_SCORED_ROW = 160
_MOST_QUADRATIC = 2  # blocks for each level


class Tables(Neighbours):
    cells: Reals
    origin: Indices  # by link: where its table starts, with the link's owner down and its neighbour across
    width: Indices
    link: Indices  # two for each edge
    scored: int


@kernel
def cell(block: Tables, at: int, own: int, other: int) -> float:
    return float(block.cells[block.origin[at] + own * block.width[at] + other])


@kernel
def stake(block: Tables, state: State, at: int) -> float:
    return float(block.coef[at] * weight_of(block, state, block.edge[at]))


@kernel
def add_row(block: Tables, state: State, at: int, own: int, amount: float) -> None:
    scores = block.level * state.space.slots + block.slot[at]
    for other in range(block.width[at] * block.scored):
        state.score[scores + other] += amount * cell(block, at, own, other)


@entry
def reset(block: Tables, state: State) -> None:
    for variable in range(len(state.value)):
        for at in range(block.start[variable], block.start[variable + 1]):
            add_row(block, state, at, state.value[variable], stake(block, state, at))
            if block.neighbour[at] > variable:
                cost = block.coef[at] * cell(
                    block, at, state.value[variable], state.value[block.neighbour[at]]
                )
                charge(block, state, block.edge[at], cost)


@entry
def price(block: Tables, state: State) -> None:
    delta = 0.0
    for index in range(state.move.count):
        variable = state.move.variable[index]
        old, new = state.value[variable], state.trial[variable]
        start, stop = block.start[variable], block.start[variable + 1]
        if block.scored:
            start, stop = links_within_move(block, state, index)
        state.work += 5 + 2 * (stop - start)
        for at in range(start, stop):
            other = block.neighbour[at]
            other_old, other_new = state.value[other], state.trial[other]
            both = other_old != other_new
            if both and other > variable:
                change = cell(block, at, new, other_new) - cell(block, at, old, other_old)
                if block.scored:
                    change -= cell(block, at, new, other_old) + cell(block, at, old, other_new)
                    change += 2 * cell(block, at, old, other_old)
                delta += stake(block, state, at) * change
            elif not both and not block.scored:
                delta += stake(block, state, at) * (
                    cell(block, at, new, other_old) - cell(block, at, old, other_old)
                )
    state.delta[block.level] += delta


@entry
def commit(block: Tables, state: State) -> None:
    for index in range(state.move.count if block.scored or block.level == 0 else 0):
        variable = state.move.variable[index]
        old, new = state.value[variable], state.trial[variable]
        for at in range(block.start[variable], block.start[variable + 1]):
            scores, amount = block.level * state.space.slots + block.slot[at], stake(block, state, at)
            width = block.width[at] * block.scored
            for other in range(width):
                state.score[scores + other] += amount * (
                    cell(block, at, new, other) - cell(block, at, old, other)
                )
            state.work += 4 + width // 4
            if block.level == 0:
                h = block.coef[at] * cell(block, at, new, state.trial[block.neighbour[at]])
                set_violation(state, block.first + block.edge[at], h)


@entry
def reweight(block: Tables, state: State, edge: int, rise: float) -> None:
    for end in range(2 * edge, 2 * edge + 2):
        at = block.link[end]
        add_row(block, state, at, state.value[block.ends[end]], rise * block.coef[at])


SCORED = Kind("pair tables", reset, price, commit, suggest, reweight, keeps_scores=True)
UNSCORED = Kind("pair tables", reset, price, commit, suggest)


def recognise(analysis: Analysis, groups: Groups, terms: Terms, level: int) -> list[Plan]:
    plans: list[Plan] = []
    matching, short, long = (list[PairAtoms]() for _ in range(3))
    for pairs in pair_atoms(analysis, terms):
        is_match = matches.is_match(pairs, level)
        if is_match.any():
            matching.append(pairs.only(is_match))
        if is_match.all():
            continue
        others = pairs.only(~is_match)
        if level and len(plans) < _MOST_QUADRATIC and (dense := quadratic.plan(analysis, others)):
            plans.append(dense)
        else:
            (short if max(pairs.tables.shape[1:]) <= _LONGEST_SCORED_ROW else long).append(others)
    plans += [matches.plan(analysis, matching, level)] if matching else []
    return plans + [
        _plan(analysis, parts, level, kind) for parts, kind in ((short, SCORED), (long, UNSCORED)) if parts
    ]


def _plan(analysis: Analysis, parts: list[PairAtoms], level: int, kind: Kind) -> Plan:
    cells, edges, units, used = [], [], [], 0
    for pairs in parts:
        count, height, width = pairs.tables.shape
        stored, which = _distinct_orientations(pairs.tables)
        table, first, second, coef = which[pairs.table], pairs.first, pairs.second, pairs.coef
        if level:
            couple, table, coef = merge(first.astype(np.int64) * analysis.variables + second, table, coef)
            first, second = np.divmod(couple, analysis.variables)
        transpose = np.zeros(len(stored), np.int64)
        transpose[which[:count]] = which[count:]
        forward, backward = used + table * height * width, used + transpose[table] * height * width
        edges.append((first, second, coef, forward, backward))
        units.append(coef if level else coef * _typical_entries(pairs.tables)[pairs.table])
        cells.append(stored.ravel())
        used += len(cells[-1])
    first, second, coef, forward, backward = (np.concatenate(column) for column in zip(*edges, strict=True))
    fields, order = links(analysis, first, second, coef)
    block = Tables(
        **fields,
        cells=join(cells, np.float64),
        origin=np.concatenate([forward, backward])[order],
        width=analysis.circuit.sizes[fields["neighbour"]],
        link=order.argsort().reshape(2, -1).T.ravel(),
        scored=kind.keeps_scores,
    )
    return Plan(
        kind, block, join([pairs.atoms for pairs in parts]), fields["neighbour"], join(units, np.float64)
    )


def _distinct_orientations(tables: Array) -> tuple[Array, Array]:
    """The different ones among the tables and then their transposes, flat, and which of them each is."""
    both = np.concatenate([side.reshape(len(tables), -1) for side in (tables, tables.transpose(0, 2, 1))])
    keys = fingerprint(both.ravel(), np.tile(np.arange(both.shape[1]), len(both))).reshape(both.shape)
    _, stored, which = np.unique(keys.sum(axis=1), return_index=True, return_inverse=True)
    return both[stored], which


def _typical_entries(tables: Array) -> Array:
    """For tables of h: between the least step and the mean violation, as a search mostly stays near 0."""
    typical: Array = np.sqrt(tables.sum(axis=(1, 2)) / np.maximum(np.count_nonzero(tables, axis=(1, 2)), 1))
    return typical
