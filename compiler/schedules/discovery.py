"""Which nodes are points: starts, what is ordered against them, and maxima of those."""

import numpy as np

from lsm.compiler.circuit import DEEP, Op, Terms
from lsm.compiler.circuit.operations import RESOURCES
from lsm.compiler.columns import Array, distinct, join, lengths, reduce_rows
from lsm.compiler.schedules.clauses import Clauses, is_bend
from lsm.compiler.schedules.points import Points, Sums
from lsm.compiler.structure.outline import Outline

_MOST_ROUNDS = 6
_LONGEST_CHAIN = 64  # of points that use no resource
_LONGEST_PRECEDENCE = 64  # terms


def may_have_schedule(outline: Outline) -> bool:
    """A quick test for a resource, a comparison of two wide variables, or lists and a price on such a one."""
    circuit = outline.analysis.circuit
    if circuit.sizes.max(initial=0) <= 2:
        return False
    if np.isin(circuit.op, RESOURCES).any():
        return True
    if deals := circuit.deals:
        priced = circuit.reachable(join([atoms.terms.node for atoms in outline.levels[1:]], np.int32))
        if np.delete(priced[circuit.variable_nodes] & (circuit.sizes > 2), deals.derived).any():
            return True
    support, bends = outline.analysis.support, (circuit.op == Op.MAX).nonzero()[0]
    if len(bends) and (is_bend(support, bends) & support.is_binary(bends)).any():
        return True
    compared = np.zeros(len(circuit), bool)
    for nodes in circuit.children(
        np.isin(circuit.op, (Op.HINGE, Op.STEP, Op.EXCESS, Op.EXCEEDS)).nonzero()[0]
    ):
        compared[nodes] = True
    sums = (compared & (circuit.op == Op.SUM) & (circuit.arity <= _LONGEST_PRECEDENCE)).nonzero()[0]
    items, offsets = circuit.arguments(sums)
    is_wide = circuit.op[items.node] == Op.VARIABLE
    is_wide[is_wide] = circuit.sizes[circuit.first[items.node[is_wide]]] > 2
    rises, falls = (
        reduce_rows(np.logical_or, is_wide & (sign * items.coef > 0), offsets) for sign in (1, -1)
    )
    return bool((rises & falls).any())


def add_contenders(points: Points, clauses: Clauses) -> None:
    """Variables that are ordered both ways, each under some condition, take turns on something."""
    circuit = points.circuit
    low, high = circuit.bounds(Terms.nodes(np.arange(len(circuit)), True))
    is_switch, is_conditional = high - low == 1, lengths(clauses.offsets)[clauses.clause] > 1
    if not (is_switch.any() or is_conditional.any()):
        return
    sums = points.sums(clauses.conditions, *clauses.addends)
    eligible = points.is_free[sums.node] | (points.stride[sums.node] > 0)
    (one, rise), (other, fall) = (points.widest(sums, eligible & (s * sums.coef > 0)) for s in (1, -1))
    is_conditional[sums.row[is_switch[sums.node]]] = True
    rows = is_conditional & (one > 0) & (other > 0)
    one, other, ratio = one[rows], other[rows], (rise / np.where(rows, -fall, 1))[rows]
    rows = np.isin(one * len(circuit) + other, other * len(circuit) + one) & points.is_free[one]
    stride = np.ones(len(circuit))
    np.maximum.at(stride, one[rows], ratio[rows])
    points.add(one[rows], stride[one[rows]])


def add_followers(points: Points, terms: Terms) -> Array:
    """Add the maxima in these terms, and the variables that they set against a point. Returns the maxima."""
    circuit, maxima = points.circuit, np.zeros(0, np.int64)
    for _ in range(_MOST_ROUNDS):
        items = circuit.arguments(maxima)[0]
        sums, known = points.sums(Terms.concat([terms, items])), np.count_nonzero(points.stride)
        nodes = distinct(sums.node[points.stride[sums.node] == 0])
        nodes = nodes[np.isin(circuit.op[nodes], (Op.MAX, Op.HINGE)) & (circuit.level[nodes] <= DEEP)]
        nodes = nodes[~points.is_part(nodes)]
        points.add(nodes, np.ones(1))
        against = np.zeros(len(sums.const))
        against[len(terms) :] = -1
        for _ in range(_LONGEST_CHAIN):
            if not _add_opposites(points, sums, against):
                break
        maxima = join([maxima, nodes])
        if np.count_nonzero(points.stride) == known:
            break
    return maxima


def _add_opposites(points: Points, sums: Sums, against: Array) -> bool:
    """`against` is the coefficient of a point that each row has besides its entries, or 0."""
    count, stride = len(sums.const), points.stride[sums.node]
    row = sums.row[stride > 0]
    scale = against + np.bincount(row, sums.coef[stride > 0] / stride[stride > 0], count)
    is_alone = np.bincount(row, minlength=count) + (against != 0) == 1
    eligible = is_alone[sums.row] & points.is_free[sums.node] & (sums.coef * scale[sums.row] < 0)
    if not eligible.any():
        return False
    node, coef = points.widest(sums, eligible)
    node[sums.row[(stride == 0) & (sums.node != node[sums.row]) & ~points.is_part(sums.node)]] = 0
    points.add(node[node > 0], -coef[node > 0] / scale[node > 0])
    return bool(node.any())
