"""A recurrence as a straight-line program, in one *layer* for each position.

A layer reads only its own cells and those of the layer before, which are thus the state. Layers need not be
alike, since simplification treats the first positions otherwise than the rest.
"""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import (
    Array,
    distinct,
    fingerprint,
    group_offsets,
    lengths,
    offsets_of,
    owners,
    runs,
    spans,
)
from lsm.compiler.native import Indices, Reals, Records, Struct
from lsm.compiler.recurrences.graph import COST, HARD, Graph
from lsm.compiler.tabular import TooLarge

_MOST_CELLS = 1 << 21
_MOST_COPIES = 4  # for each cell


class Cell(Struct):
    """`op` of two operands, each `coef * cell + const`, plus `scale` times an entry of a table.

    Cell 0 is always 0. For LOOKUP, `right_const` is where the table starts and `right_coef` its last index.
    """

    op: int
    left: int
    left_coef: float
    left_const: float
    right: int
    right_coef: float
    right_const: float
    column: int
    is_pair: int
    scale: float


class Program(Struct):
    cells: Records[Cell]
    start: Indices  # offsets by layer
    # A row of `columns` for each member, then one of `pair_columns` for each two, then those of LOOKUP.
    tables: Reals
    size: int
    columns: int
    pair_columns: int
    # H is `hard_constant` plus the cells weighted by `hard`, and the objective those weighted by `cost`.
    hard: Reals
    hard_constant: float
    cost: Reals


_FIELDS = [(name, field.annotation) for name, field in Cell.fields.items()]
_DRAFT = np.dtype([*_FIELDS, ("layer", int), ("table", int), ("weights", float, 2), ("mark", int)])
_SIDES = ("left", "right")


def lay_out(graph: Graph, marked: Array) -> tuple[Program, Array]:
    """The program, and the cells of some nodes that are to have one."""
    cells, cell_of = _chains(graph)
    cells["mark"][cell_of[marked]] = 1 + np.arange(len(marked))
    _fuse(cells)
    is_used = (_uses(cells) > 0) | _is_result(cells)
    cells = _in_layers(_carried(_kept(cells, is_used.nonzero()[0])))
    marks = cells["mark"].nonzero()[0]
    return _program(graph, cells), marks[cells["mark"][marks].argsort()]


def _ordered_items(graph: Graph) -> tuple[Array, Terms]:
    """Two items or more for each node; those of a sum or a maximum in the order in which they are known."""
    row, items = graph.row, graph.items
    summed = graph.op[row] == Op.SUM
    const = np.bincount(row[summed], items.const[summed], len(graph.op))
    kept = ~summed | items.symbolic
    row, items = row[kept], Terms(items.node, items.coef, items.const * ~summed)[kept]
    nodes = distinct(graph.row)
    padded = nodes.repeat(np.maximum(2 - np.bincount(row, minlength=len(graph.op))[nodes], 0))
    row, items = np.append(row, padded), Terms.concat([items, Terms.constant(0.0, len(padded))])
    layer = np.where(items.symbolic, graph.layer[items.node], len(graph.survey.members))
    table = graph.table[items.node]
    when = (2 * layer + (table != 0)) * np.isin(graph.op[row], (Op.SUM, Op.MAX))
    order = np.lexsort((table * (when > 0), when, row, graph.rank[row]))
    row, items = row[order], items[order]
    first = runs(row)[:-1]
    first = first[(graph.op[row[first]] == Op.SUM) & (graph.table[items.node[first]] != 0)]
    # A sum of leaves starts from 0, so that its first leaf is added like any other.
    row = np.insert(row, first, row[first])
    items = Terms(*(np.insert(column, first, 0) for column in (items.node, items.coef, items.const)))
    last = runs(row)[1:] - 1
    items.const[last] += const[row[last]]
    return row, items


def _signs(graph: Graph, row: Array, items: Terms) -> Array:
    """-1 for the sums to hold negated, so that the state is added and not subtracted."""
    first = runs(row)[:-1]
    first = first[graph.op[row[first]] == Op.SUM]
    sign, use = np.ones(len(graph.op)), np.ones(len(graph.op))
    sign[row[first]] = np.where(items.coef[first] < 0, -1, 1)
    use[items.node] = np.where(items.coef < 0, -1, 1) * sign[row]
    of_leaves = row[first[items.node[first] == 0]]
    sign[of_leaves] = use[of_leaves]
    return sign


def _chains(graph: Graph) -> tuple[Array, Array]:
    """Cells of two operands in topological order, and each node's cell.

    A long sum or maximum becomes a chain, and chains that begin alike share their cells. So the prefix sums
    of a permutation take one cell a position, however they were written.
    """
    row, items = _ordered_items(graph)
    offsets = runs(row)
    first, nodes, chain = offsets[:-1], row[offsets[:-1]], owners(offsets)
    sign = _signs(graph, row, items)
    coef, const = items.coef * sign[row] * sign[items.node], items.const * sign[row]
    place = np.arange(len(row)) - first[chain]
    steps = fingerprint(items.node, coef, const, place, graph.op[row])
    prefix = steps.cumsum()
    prefix -= (prefix - steps)[first][chain]
    lift = chain * (len(graph.survey.members) + 1)
    layer = np.maximum.accumulate(graph.layer[items.node] + lift) - lift

    leaves, links = graph.table.nonzero()[0], place.nonzero()[0]
    _, leaders, alike = np.unique(prefix[links], return_index=True, return_inverse=True)
    if len(leaves) + len(leaders) > _MOST_CELLS:
        raise TooLarge
    order = leaders.argsort()
    cell_at, cell_of = np.zeros(len(row), np.int64), np.zeros(len(graph.op), np.int64)
    cell_at[links] = 1 + len(leaves) + order.argsort()[alike]
    cell_of[leaves], cell_of[nodes] = 1 + np.arange(len(leaves)), cell_at[offsets[1:] - 1]
    links = links[leaders[order]]

    cells = _maxima(1 + len(leaves) + len(links))
    own, linked = cells[1 : 1 + len(leaves)], cells[1 + len(leaves) :]
    own["layer"], own["table"], own["scale"] = graph.layer[leaves], graph.table[leaves], 1
    linked["op"], linked["layer"] = graph.op[row[links]], np.maximum(layer[links], 0)
    for side, at in zip(_SIDES, (links - 1, links), strict=True):
        is_item = (place[at] == 0) | (side == "right")
        linked[side] = np.where(is_item, cell_of[items.node[at]], cell_at[at])
        linked[f"{side}_coef"] = np.where(is_item & (linked[side] != 0), coef[at], 1)
        linked[f"{side}_const"] = const[at] * is_item
    np.add.at(cells["weights"], cell_of, (graph.weights * sign).T)
    cells["layer"][0], cells["weights"][0] = -1, 0
    return cells, cell_of


def _maxima(count: int) -> Array:
    """Cells that are `max(0, 0)`."""
    cells = np.zeros(count, _DRAFT)
    cells["op"], cells["left_coef"], cells["right_coef"] = Op.MAX, 1, 1
    return cells


def _uses(cells: Array) -> Array:
    right = cells["right"][cells["right"] != cells["left"]]
    return np.bincount(np.append(cells["left"], right), minlength=len(cells))


def _is_result(cells: Array) -> Array:
    mask: Array = cells["weights"].any(axis=1) | (cells["mark"] > 0)
    return mask


def _fuse(cells: Array) -> None:
    """Make one cell of `max(a, b) + leaf`, and give `a + leaf` that form too."""
    right = cells["right"]
    adds_leaf = (cells["table"][right] != 0) & (cells["layer"][right] == cells["layer"])
    at = ((cells["op"] == Op.SUM) & (adds_leaf | (right == 0))).nonzero()[0]
    sums = cells[at]
    sums["op"], sums["table"], sums["scale"] = Op.MAX, cells["table"][sums["right"]], sums["right_coef"]
    sums["right"], sums["right_coef"] = sums["left"], sums["left_coef"]
    sums["left_const"] = sums["right_const"] = sums["left_const"] + sums["right_const"]
    cells[at] = sums

    inner = cells[sums["left"]]
    absorbs = (sums["table"] != 0) & (sums["left_coef"] == 1) & (inner["layer"] == sums["layer"])
    absorbs &= (inner["op"] == Op.MAX) & (inner["table"] == 0) & ~_is_result(inner)
    absorbs &= _uses(cells)[sums["left"]] == 1
    for side in _SIDES:
        sums[side], sums[f"{side}_coef"] = inner[side], inner[f"{side}_coef"]
        sums[f"{side}_const"] += inner[f"{side}_const"]
    cells[at[absorbs]] = sums[absorbs]


def _kept(cells: Array, chosen: Array) -> Array:
    number = np.zeros(len(cells), np.int64)
    number[chosen] = np.arange(len(chosen))
    kept: Array = cells[chosen]
    for side in _SIDES:
        kept[side] = number[kept[side]]
    return kept


def _carried(cells: Array) -> Array:
    """Add copies that hand a value on, layer by layer, to the last that needs it."""
    layer = cells["layer"]
    until = layer.copy()
    for side in _SIDES:
        np.maximum.at(until, cells[side], layer - 1)
    counts = (until - layer) * (layer >= 0)
    if counts.sum() > _MOST_COPIES * len(cells):
        raise TooLarge
    offsets = offsets_of(counts)
    copies, source = _maxima(int(offsets[-1])), owners(offsets)
    copies["layer"] = spans(layer + 1, lengths(offsets))
    copies["left"] = copies["right"] = source
    whole = np.concatenate([cells, copies])
    for side in _SIDES:
        source = whole[side]
        gap = whole["layer"] - layer[source] - 2
        whole[side] = np.where((gap >= 0) & (source != 0), len(cells) + offsets[source] + gap, source)
    return whole


def _in_layers(cells: Array) -> Array:
    return _kept(cells, cells["layer"].argsort(kind="stable"))


def _program(graph: Graph, cells: Array) -> Program:
    tables = [graph.unary.T.ravel(), graph.pairs.T.ravel()]
    lookups = (cells["op"] == Op.LOOKUP).nonzero()[0]
    numbers, which = np.unique(cells["right_const"][lookups].astype(np.int64), return_inverse=True)
    tables += [graph.survey.circuit.tables[number] for number in numbers.tolist()]
    offsets = offsets_of(np.array([len(table) for table in tables]))[2:]
    cells["right_const"][lookups], cells["right_coef"][lookups] = offsets[which], lengths(offsets)[which] - 1
    cells["is_pair"] = cells["table"] < 0
    cells["column"] = np.where(cells["is_pair"], ~cells["table"], cells["table"])
    return Program(
        cells=Records(Cell, len(cells), **{name: cells[name] for name in Cell.fields}),
        start=1 + group_offsets(cells["layer"][1:], len(graph.survey.members)),
        tables=np.concatenate(tables),
        size=graph.size,
        columns=len(graph.unary),
        pair_columns=len(graph.pairs),
        hard=cells["weights"][:, HARD],
        cost=cells["weights"][:, COST],
    )
