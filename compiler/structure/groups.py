"""Chooses the constraints that moves keep true by only shuffling values among a group of variables.

A permutation is such a group. So are variables that must all differ, and variables whose counts of each value
are fixed. Where there are more values than variables, spare variables hold those not in use.
"""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.columns import (
    Array,
    distinct,
    has_repeats,
    is_uniform,
    join,
    lengths,
    offsets_of,
    owners,
    reduce_rows,
    spans,
    stable_order,
    sum_rows,
)
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.connectivity import cuts_across
from lsm.compiler.structure.counts import count_constraints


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
    found = [_permutations(circuit)]
    if derive:
        found += [_all_different(circuit, hard), _cliques(circuit, hard), _counts(analysis, hard)]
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
    if circuit.deals:
        reserved[circuit.deals.derived] = True
    # Where values are plentiful, single changes mostly keep them apart, and many groups could not trade.
    is_loose = (sizes > 2 * counts) & (2 * counts <= len(distinct(variables)))
    chosen = ~is_loose
    chosen[chosen] = disjoint_rows(variables[chosen.repeat(counts)], offsets_of(counts[chosen]), reserved)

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


def _permutations(circuit: Circuit) -> Candidates:
    first = np.array([permutation.first for permutation in circuit.permutations.values()], np.int64)
    size = circuit.sizes[first]
    offsets, none = offsets_of(size), join([])
    return Candidates(spans(first, size), offsets, spans(0 * size, size), offsets, none, none)


def _all_different(circuit: Circuit, hard: Terms) -> Candidates:
    atoms = all_different_atoms(circuit, hard)
    items, all_offsets = circuit.arguments(hard.node[atoms])
    # Most that cannot be groups, such as the diagonals of queens, show it by their first two items.
    one, other = items[all_offsets[:-1]], items[np.minimum(all_offsets[:-1] + 1, all_offsets[1:] - 1)]
    if (
        is_unlike := one.symbolic & other.symbolic & ((one.const != other.const) | (one.coef != other.coef))
    ).any():
        atoms = atoms[~is_unlike]
        items, all_offsets = circuit.arguments(hard.node[atoms])
    live, is_given = items[items.symbolic], ~items.symbolic
    given, given_row = items.const[is_given], owners(all_offsets)[is_given]
    offsets = offsets_of(sum_rows(items.symbolic, all_offsets))
    is_variable = circuit.op[live.node] == Op.VARIABLE
    variables = np.where(is_variable, circuit.first[live.node], 0)
    size, leading = circuit.sizes[variables], offsets[:-1]
    usable = reduce_rows(np.logical_and, is_variable, offsets) & _has_room(lengths(offsets), size[leading])
    usable &= is_uniform(size, offsets) & is_uniform(live.coef, offsets) & is_uniform(live.const, offsets)
    usable &= ~has_repeats(variables, offsets)
    # Items of data take their values out of the group, and must differ among themselves.
    order = np.lexsort((given, given_row))
    usable[given_row[order][1:][(np.diff(given[order]) == 0) & (np.diff(given_row[order]) == 0)]] = False
    size = np.where(usable, size[leading], 0)
    value_offsets = offsets_of(size)
    value, remainder = np.divmod(given - live.const[leading][given_row], live.coef[leading][given_row])
    unused = np.ones(value_offsets[-1], bool)
    in_domain = (remainder == 0) & (value >= 0) & (value < size[given_row])
    unused[(value_offsets[given_row] + value)[in_domain]] = False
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


def _inequalities(circuit: Circuit, hard: Terms) -> tuple[Array, Array, Array]:
    """The atoms that say `one != other` of two variables with as many values, the lesser first."""
    atoms = (circuit.op.take(hard.node) == Op.ZERO).nonzero()[0]
    atoms = atoms[
        (hard.coef[atoms] > 0) & (hard.const[atoms] == 0) & ~circuit.real_arguments[hard.node[atoms]]
    ]
    gap = circuit.argument(hard.node[atoms], 0)
    is_pair = (circuit.op[gap.node] == Op.SUM) & (circuit.arity[gap.node] == 2) & (gap.const == 0)
    left, right = (circuit.argument(gap.node[is_pair], place) for place in range(2))
    usable = (circuit.op[left.node] == Op.VARIABLE) & (circuit.op[right.node] == Op.VARIABLE)
    usable &= (left.coef == -right.coef) & (left.const == -right.const) & (left.node < right.node)
    atoms, one, other = (
        atoms[is_pair][usable],
        circuit.first[left.node[usable]],
        circuit.first[right.node[usable]],
    )
    alike = circuit.sizes[one] == circuit.sizes[other]
    return atoms[alike], one[alike], other[alike]


def _cliques(circuit: Circuit, hard: Terms) -> Candidates:
    """AllDifferent spelt out pair by pair. Each variable joins the first that it must differ from."""
    atoms, one, other = _inequalities(circuit, hard)
    count = len(circuit.sizes) if len(atoms) else 0
    leader = np.arange(count, dtype=np.int32)
    np.minimum.at(leader, other, one)
    inside = leader[one] == leader[other]
    pairs = distinct(one[inside].astype(np.int64) * count + other[inside]) // max(count, 1)
    members = np.bincount(leader, minlength=count)
    is_clique = 2 * np.bincount(leader[pairs], minlength=count) == members * (members - 1)
    is_clique &= (members > 2) & _has_room(members, circuit.sizes[:count])
    # In a colouring, a clique has edges to the rest, and single changes are the better moves.
    is_clique[leader[one[~inside]]] = is_clique[leader[other[~inside]]] = False
    variables, kept, size = (
        is_clique[leader].nonzero()[0],
        is_clique[leader[one]],
        circuit.sizes[:count][is_clique],
    )
    return Candidates(
        variables[stable_order(leader[variables])],
        offsets_of(members[is_clique]),
        spans(0 * size, size),
        offsets_of(size),
        atoms[kept],
        (is_clique.cumsum() - 1)[leader[one[kept]]],
    )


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
    usable &= ((total == members) | capped) & ~cuts_across(analysis, hard, counts.variables, counts.offsets)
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
