"""The cost of each arc of a round trip, with all that the model says of arcs and ends folded in.

A path becomes a round trip through two more cities, its start and its finish, which are tied together.
"""

import math
from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array
from lsm.compiler.native import Indices, Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.distances import Distances, distance, is_tabulated, points_of, summed
from lsm.compiler.proximity.formulas import is_symmetric
from lsm.compiler.proximity.general.arithmetic import as_float, as_word
from lsm.compiler.proximity.nearest import kd_tree
from lsm.compiler.proximity.points import AXES, Points, unrounded
from lsm.compiler.structure.support import Support
from lsm.compiler.tours.families import Family
from lsm.compiler.tours.potentials import potentials

_MOST_ONE_WAY = 200  # arcs; with more, costs count as asymmetric
_LARGEST_BALANCED = 3000  # cities; potentials take many passes over the table
_REFERENCES = 15


class Costs(Struct):
    cities: int
    size: int  # on a path two more: the start, then the finish
    directed: int
    base: Distances
    interpret: int
    ends: Reals  # from the start to each city, then from each to the finish
    # Extras between the few cities that rules name. All others are of kind 0.
    kinds: int
    kind: Indices
    extra: Reals


@entry
def interpret(base: Distances, tail: int, head: int) -> int:
    return as_word(distance(base, tail, head))


@kernel
def cost(costs: Costs, tail: int, head: int) -> float:
    """The tie of a path's ends costs minus infinity, so that no gain comes of cutting it."""
    if max(tail, head) >= costs.cities:
        end, city = max(tail, head) - costs.cities, min(tail, head)
        return -math.inf if city >= costs.cities else float(costs.ends[end * costs.cities + city])
    base = costs.base
    if len(base.table):
        value = base.table[tail * costs.cities + head]
    elif len(base.op):
        value = as_float(call(costs.interpret, base, tail, head))
    else:
        value = unrounded(base.points, tail, head)
        value = base.points.factor * np.floor(value) if base.points.factor else value
    if costs.kinds:
        value += costs.extra[costs.kind[tail] * costs.kinds + costs.kind[head]]
    return float(value)


class Surcharges(Struct):
    """What a few arcs cost on top when they are taken this way round."""

    tail: Indices
    head: Indices
    amount: Reals


@dataclass(frozen=True)
class Folded:
    costs: Costs
    surcharges: Surcharges
    member: Array  # by city. Points are renumbered, so that near ones are near in memory too.


def fold(support: Support, families: list[Family], scales: Array, ends: Array | None, size: int) -> Folded:
    """`ends` has what each member costs as the first and as the last of a path; None makes a closed tour."""
    local, general = [f for f in families if f.names], [f for f in families if not f.names]
    named = np.array(sorted(set().union(*(family.names for family in local))), np.int64)
    sides = np.zeros((2, size)) if ends is None else ends.copy()
    base, symmetric = _base(support, general, scales, size)
    extra = _extra(support, local, scales, named, sides)
    return _folded(base, symmetric, named, extra, sides, is_path=ends is not None)


def from_table(cost: Array) -> Folded:
    """A closed tour. An infinite cost, of either sign, comes to outweigh all the others."""
    size, finite = len(cost), cost[np.isfinite(cost)]
    vast = 2.0 ** np.ceil(np.log2(2 * size * np.abs(finite).max(initial=1)))
    table = cost.clip(-vast, vast)
    np.fill_diagonal(table, 0)
    named, extra = np.zeros(0, np.int64), np.zeros((1, 1))
    return _folded(*_tabulated(table), named, extra, np.zeros((2, size)), is_path=False)


def _folded(
    base: Distances, symmetric: bool, named: Array, extra: Array, sides: Array, is_path: bool
) -> Folded:
    size = base.size
    one_way = [_one_way(extra, np.append(0, named))]
    if len(base.table) and not symmetric:
        table = base.table.reshape(size, size)
        heights = _heights(table)
        level = table - heights[:, None] + heights
        symmetric = int(_dearer(level).sum()) + len(one_way[0][0]) <= min(size // 8, _MOST_ONE_WAY)
        if symmetric:
            one_way.append(_one_way(level, np.arange(size)))
            base.table, sides = np.minimum(level, level.T).ravel(), sides + np.stack([heights, -heights])
    if len(base.table) and size <= _LARGEST_BALANCED:
        _balance(base.table.reshape(size, size), symmetric, sides)
    symmetric = symmetric and len(one_way[0][0]) <= _MOST_ONE_WAY
    tail, head, amount = (
        np.concatenate(column)[: None if symmetric else 0] for column in zip(*one_way, strict=True)
    )
    member = np.arange(size)
    if not len(base.table) and not len(base.op):
        member = kd_tree(base.points).member
        base.points.coordinates = base.points.coordinates.reshape(size, AXES)[member].ravel()
    city, kind = member.argsort(), np.zeros(size, np.int32)
    kind[named] = 1 + np.arange(len(named))
    costs = Costs(
        cities=size,
        size=size + 2 * is_path,
        directed=not symmetric,
        base=base,
        ends=sides[:, member].ravel(),
        kinds=len(extra) if extra.any() else 0,
        kind=kind[member],
        extra=(np.minimum(extra, extra.T) if symmetric else extra).ravel(),
    )
    return Folded(costs, Surcharges(tail=city[tail], head=city[head], amount=amount), member)


def _scaled(families: list[Family], scales: Array) -> Terms:
    terms, factor = Terms.concat([f.term for f in families]), scales[[family.level for family in families]]
    return Terms(terms.node, terms.coef * factor, terms.const * factor)


def _base(support: Support, families: list[Family], scales: Array, size: int) -> tuple[Distances, bool]:
    """Also whether it is symmetric."""
    terms = _scaled(families, scales)
    if (points := points_of(support, terms)).slope > 0:
        return Distances(size=size, table=0, op=0, points=points), True
    if not is_tabulated(support, terms.node):
        return summed(support, terms), all(is_symmetric(support, node) for node in terms.node)
    rules, prices = [f for f in families if not f.level], [f for f in families if f.level]
    table = summed(support, _scaled(prices, scales)).table if prices else np.zeros(size * size)
    if rules:
        table += scales[0] * (summed(support, _scaled(rules, np.ones(1))).table > 0)
    square = table.reshape(size, size)
    np.fill_diagonal(square, 0)
    return _tabulated(square)


def _tabulated(table: Array) -> tuple[Distances, bool]:
    base = Distances(size=len(table), table=table.ravel(), op=0, points=Points(coordinates=0))
    return base, np.array_equal(table, table.T)


def _extra(support: Support, families: list[Family], scales: Array, named: Array, sides: Array) -> Array:
    """By kinds of tail and head. What a city pays whichever its neighbour is, only an end of a path saves."""
    stranger = np.setdiff1d(np.arange(len(named) + 1), named)[0]
    members = np.append(stranger, named)
    tails, heads = members.repeat(len(members)), np.tile(members, len(members))
    extra = np.zeros((len(members), len(members)))
    for family in families:
        extra += scales[family.level] * family.costs(support, tails, heads).reshape(extra.shape)
    extra -= extra[0, 0]
    leaving, entering = extra[:, 0].copy(), extra[0].copy()
    sides[:, named] -= entering[1:], leaving[1:]
    extra -= leaving[:, None] + entering
    np.fill_diagonal(extra, 0)
    return extra


def _balance(table: Array, symmetric: bool, sides: Array) -> None:
    leaving, entering = potentials(table)
    if symmetric:
        leaving = entering = (leaving + entering) / 2
    table -= leaving[:, None] + entering
    sides -= np.stack([entering, leaving])


def _heights(table: Array) -> Array:
    """Costs that differ by direction only as if each city had a height are symmetric on a round trip."""
    some = np.linspace(0, len(table) - 1, min(_REFERENCES, len(table))).astype(np.intp)
    slopes = (table[:, some] - table[some].T) / 2
    heights: Array = np.median(slopes - slopes[len(table) // 3], axis=1)
    return heights


def _dearer(table: Array) -> Array:
    dearer: Array = table - table.T > 1e-11 * np.abs(table)
    return dearer


def _one_way(table: Array, members: Array) -> tuple[Array, Array, Array]:
    tail, head = _dearer(table).nonzero()
    return members[tail], members[head], table[tail, head] - table[head, tail]
