"""Chooses the constraints that moves keep true by only shuffling values among a group of variables.

A permutation is such a group. So are variables that must all differ, and variables whose counts of each value
are fixed. Where there are more values than variables, spare variables hold those not in use.
"""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.columns import (
    Array,
    fingerprint,
    has_repeats,
    join,
    lengths,
    offsets_of,
    owners,
    reduce_rows,
    spans,
    sum_rows,
)
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.linear import linear_atoms

_MOST_CLAUSES = 200_000  # to look through for the other half of an exact count


@dataclass(frozen=True)
class Groups:
    """Group g is `members[offsets[g]:offsets[g + 1]]`, and holds that stretch of `values` in any order."""

    members: Array
    offsets: Array
    values: Array
    inverse: Array  # by group: the first of its position variables, or -1
    kept: Array  # the constraints that always hold, as numbers of atoms
    spares: int = 0  # how many of the members only hold unused values; they are the last variables


@dataclass(frozen=True)
class Candidates:
    """Possible groups, best first, each with at least as many values as variables."""

    variables: Array
    offsets: Array
    values: Array
    value_offsets: Array
    atoms: Array
    atom_owner: Array


def all_different_atoms(circuit: Circuit, terms: Terms) -> Array:
    integers = (circuit.op[terms.node] == Op.DISTINCT) & ~circuit.real_arguments[terms.node]
    return np.flatnonzero(integers & (terms.coef == -1) & (terms.const == circuit.arity[terms.node]))


def find_groups(analysis: Analysis, hard: Terms, derive: bool) -> Groups:
    """Without `derive`, only the permutations. Spare variables are added to the circuit."""
    circuit = analysis.circuit
    found = [
        _permutations(circuit),
        *((_all_different(circuit, hard), _counts(analysis, hard)) if derive else ()),
    ]
    variables, values = (join([getattr(part, name) for part in found]) for name in ("variables", "values"))
    counts, sizes = (
        join([lengths(getattr(part, name)) for part in found]) for name in ("offsets", "value_offsets")
    )
    firsts = offsets_of(np.array([len(part.offsets) - 1 for part in found]))
    atom_owner = join([part.atom_owner + first for part, first in zip(found, firsts, strict=False)])
    inverse = np.full(len(counts), -1)
    reserved = np.zeros(analysis.variables, bool)
    for number, permutation in enumerate(circuit.permutations.values()):
        if permutation.positions is not None:
            inverse[number] = permutation.positions
            reserved[permutation.positions :][: permutation.size] = True
    chosen = disjoint_rows(variables, offsets_of(counts), reserved)

    variables, values = variables[chosen.repeat(counts)], values[chosen.repeat(sizes)]
    counts, offsets = counts[chosen], offsets_of(sizes[chosen])
    members = np.empty(len(values), np.int64)
    members[spans(offsets[:-1], counts)] = variables
    spares = lengths(offsets) - counts
    members[spans(offsets[:-1] + counts, spares)] = analysis.variables + np.arange(spares.sum())
    if spares.any():
        circuit.variables(circuit.sizes[members[offsets[:-1]]].repeat(spares))
    kept = join([part.atoms for part in found])[chosen[atom_owner]]
    return Groups(members, offsets, values, inverse[chosen], kept, int(spares.sum()))


def disjoint_rows(items: Array, offsets: Array, taken: Array) -> Array:
    """A mask of rows that share no item with each other or with `taken`, earlier rows winning."""
    rows, count = owners(offsets), len(offsets) - 1
    chosen, taken = np.zeros(count, bool), taken.copy()
    for _ in range(32):
        open_items = ~reduce_rows(np.logical_or, taken[items], offsets)[rows]
        if not open_items.any():
            break
        claim = np.full(len(taken), count)
        np.minimum.at(claim, items[open_items], rows[open_items])
        winners = reduce_rows(np.logical_and, claim[items] == rows, offsets)
        chosen |= winners
        taken[items[winners[rows]]] = True
    return chosen


def _has_room(variables: Array, values: Array) -> Array:
    mask: Array = (variables > 1) & (values >= variables) & (values <= 8 * variables + 256)
    return mask


def _uniform(column: Array, offsets: Array) -> Array:
    mask: Array = reduce_rows(np.minimum, column, offsets) == reduce_rows(np.maximum, column, offsets)
    return mask


def _permutations(circuit: Circuit) -> Candidates:
    first, size = (
        np.array([(p.first, p.size) for p in circuit.permutations.values()], np.int64).reshape(-1, 2).T
    )
    offsets, none = offsets_of(size), join([])
    return Candidates(spans(first, size), offsets, spans(0 * size, size), offsets, none, none)


def _all_different(circuit: Circuit, hard: Terms) -> Candidates:
    atoms = all_different_atoms(circuit, hard)
    items, all_offsets = circuit.arguments(hard.node[atoms])
    live, given, given_row = (
        items[items.symbolic],
        items.const[~items.symbolic],
        owners(all_offsets)[~items.symbolic],
    )
    offsets = offsets_of(sum_rows(items.symbolic, all_offsets))
    is_variable = circuit.op[live.node] == Op.VARIABLE
    variables = np.where(is_variable, circuit.first[live.node], 0)
    size, leading = circuit.sizes[variables], offsets[:-1]
    usable = reduce_rows(np.logical_and, is_variable, offsets) & _has_room(lengths(offsets), size[leading])
    usable &= _uniform(size, offsets) & _uniform(live.coef, offsets) & _uniform(live.const, offsets)
    usable &= ~has_repeats(variables, offsets)
    # Items of data take their values out of the group, and must differ among themselves.
    order = np.lexsort((given, given_row))
    usable[given_row[order][1:][(np.diff(given[order]) == 0) & (np.diff(given_row[order]) == 0)]] = False
    size = np.where(usable, size[leading], 0)
    value_offsets = offsets_of(size)
    value, remainder = np.divmod(given - live.const[leading][given_row], live.coef[leading][given_row])
    unused = np.ones(value_offsets[-1], bool)
    unused[
        (value_offsets[given_row] + value)[(remainder == 0) & (value >= 0) & (value < size[given_row])]
    ] = False
    left = sum_rows(unused, value_offsets)
    usable &= left >= lengths(offsets)
    return Candidates(
        variables[usable.repeat(lengths(offsets))],
        offsets_of(lengths(offsets)[usable]),
        spans(0 * size, size)[unused & usable.repeat(size)],
        offsets_of(left[usable]),
        atoms[usable],
        np.arange(np.count_nonzero(usable)),
    )


@dataclass(frozen=True)
class Counts:
    """Constraints that `least .. most` of some variables, all with `size` values, take `value`.

    Those over the same variables have the same `family`; families are numbered in the order of the model.
    """

    atoms: Array
    family: Array
    value: Array
    least: Array
    most: Array
    variables: Array  # by family
    offsets: Array
    size: Array


def count_constraints(analysis: Analysis, hard: Terms) -> Counts:
    circuit = analysis.circuit
    op = circuit.op[hard.node]
    clause = op == Op.ANY
    wanted = (op == Op.HINGE) | (op == Op.ABS)
    wanted[wanted] = _has_unit_steps(circuit, hard.node[wanted])
    if wanted.any() and np.count_nonzero(clause) <= _MOST_CLAUSES:
        wanted |= clause
    offered = wanted.nonzero()[0]
    if not len(offered):
        none = join([])
        return Counts(none, none, none, none, none, none, offsets_of(none), none)
    linear = linear_atoms(analysis, hard[offered])
    forms, offsets, atoms = linear.forms, linear.forms.offsets, offered[linear.atoms]
    variable, value = analysis.describe(forms.source)
    size = circuit.sizes[variable]
    value = np.where(
        size == 2, np.where(value < 0, 1, -1), value
    )  # a Boolean counts as itself, or not at all
    usable = (linear.inside == 0) & (lengths(offsets) > 1) & ~circuit.real_arguments[hard.node[atoms]]
    usable &= _uniform(value, offsets) & _uniform(size, offsets) & _uniform(forms.coef, offsets)
    usable &= reduce_rows(np.minimum, value, offsets) >= 0
    keys = reduce_rows(np.add, fingerprint(variable), offsets)
    rows = (usable & np.isin(keys, keys[usable & ~clause[atoms]])).nonzero()[0]
    _, leaders, family = np.unique(keys[rows], return_index=True, return_inverse=True)
    family, leaders = leaders.argsort().argsort()[family], rows[np.sort(leaders)]
    limits = np.sort(np.stack([linear.low[rows], linear.high[rows]]) / forms.coef[offsets[rows]], axis=0)
    least, most = np.clip(
        [np.ceil(limits[0]), np.floor(limits[1])], [[0], [-1]], lengths(offsets)[rows] + [[1], [0]]
    )
    return Counts(
        atoms[rows],
        family,
        value[offsets[rows]],
        least.astype(np.int64),
        most.astype(np.int64),
        variable[spans(offsets[leaders], lengths(offsets)[leaders])],
        offsets_of(lengths(offsets)[leaders]),
        size[offsets[leaders]],
    )


def _has_unit_steps(circuit: Circuit, limits: Array) -> Array:
    """Whether each HINGE or ABS is of a sum without weights, as a count is. This is cheap to see."""
    mask: Array = ~circuit.real_arguments[limits]
    sums = circuit.argument(limits[mask], 0).node
    unit = circuit.op[sums] == Op.SUM
    items, offsets = circuit.arguments(sums[unit])
    unit[unit] = reduce_rows(np.logical_and, np.abs(items.coef) <= 1, offsets)
    mask[mask] = unit
    return mask


def _counts(analysis: Analysis, hard: Terms) -> Candidates:
    counts = count_constraints(analysis, hard)
    members, cells = lengths(counts.offsets), offsets_of(counts.size)
    least, most = np.zeros(cells[-1], np.int64), members.repeat(counts.size)
    np.maximum.at(least, cells[counts.family] + counts.value, counts.least)
    np.minimum.at(most, cells[counts.family] + counts.value, counts.most)
    most = np.minimum(most, least + (members - sum_rows(least, cells)).repeat(counts.size))
    total = sum_rows(most, cells)
    # Higher caps are better left to bend: swaps alone would seldom fill the room that they leave.
    capped = (counts.size > 2) & (sum_rows(least, cells) == 0) & (reduce_rows(np.maximum, most, cells) == 1)
    usable = reduce_rows(np.logical_and, least <= most, cells) & _has_room(members, total)
    usable &= (total == members) | capped
    most = np.where(usable.repeat(counts.size), most, 0)
    kept = usable[counts.family]
    return Candidates(
        counts.variables[usable.repeat(members)],
        offsets_of(members[usable]),
        spans(0 * counts.size, counts.size).repeat(most),
        offsets_of(total[usable]),
        counts.atoms[kept],
        (usable.cumsum() - 1)[counts.family[kept]],
    )
