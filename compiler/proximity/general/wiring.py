"""Lays out the nodes below some atoms as a network of cells."""

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.circuit.operations import RESOURCES
from lsm.compiler.columns import (
    Array,
    filled,
    join,
    lengths,
    offsets_of,
    owners,
    reduce_rows,
    spans,
    sum_rows,
)
from lsm.compiler.native import Records
from lsm.compiler.proximity.block import Kind, Plan, index_by
from lsm.compiler.proximity.general.blame import suggest
from lsm.compiler.proximity.general.calls import new_calls
from lsm.compiler.proximity.general.multisets import Multisets
from lsm.compiler.proximity.general.network import (
    AFRESH,
    GIVES_FLOAT,
    INTEGER,
    RUNNING,
    TAKES_FLOATS,
    Cell,
    Network,
    commit,
    price,
    reset,
)
from lsm.compiler.proximity.general.timelines import Line, Timelines
from lsm.compiler.proximity.subgraphs import subgraphs
from lsm.compiler.structure.analysis import Analysis, Forms
from lsm.compiler.structure.atoms import EXACT
from lsm.compiler.structure.nominal import is_nominal

KIND = Kind("general", reset, price, commit, suggest)
_MOST_WIRES = 500_000  # past this, a long table gets a cell instead of a wire for each value


def plan(analysis: Analysis, levels: list[Terms]) -> tuple[Plan, Array]:
    """One block for the atoms of all levels, since they may share nodes, and each level's constant."""
    circuit, hard = analysis.circuit, len(levels[0])
    sink = join(
        [
            len(levels) + np.arange(hard),
            *(filled(level, len(levels[level])) for level in range(1, len(levels))),
        ]
    )
    roots = Terms.concat(levels)
    ports = [analysis.forms(roots, sink, len(levels) + hard, np.arange(len(roots)) < hard, _MOST_WIRES)]
    nodes, counts = _add_cells(analysis, ports)

    first = len(ports[0].const) + offsets_of(counts)
    cell_of = np.full(len(circuit), -1)
    cell_of[nodes] = np.arange(len(nodes))
    owner = np.concatenate([filled(len(nodes), len(ports[0].const)), np.arange(len(nodes)).repeat(counts)])
    starts = offsets_of(np.array([len(forms.const) for forms in ports]))
    port = join([forms.row + start for forms, start in zip(ports, starts, strict=False)])
    source, coef = (
        join([forms.source for forms in ports]),
        join([forms.coef.view(np.int64) for forms in ports]),
    )
    from_cell = source >= analysis.first_node_source
    source[from_cell] = cell_of[source[from_cell] - analysis.first_node_source]
    # A sum that every user has taken into its own port is left without a purpose, and is cut off.
    for _ in range(3):
        used = np.bincount(source[from_cell], minlength=len(nodes) + 1) > 0
        kept = used[owner[port]] | (owner[port] == len(nodes))
        port, source, coef, from_cell = port[kept], source[kept], coef[kept], from_cell[kept]

    inputs = index_by(port, len(owner))[0]
    floats = join([filled(forms.const.dtype.kind == "f", len(forms.const), bool) for forms in ports], bool)
    mode = np.where(floats, np.where(lengths(inputs) > 1, RUNNING, AFRESH), INTEGER)
    base = join([(forms.const + 0).view(np.int64) for forms in ports])
    mode[: len(levels)], base[: len(levels)] = RUNNING, 0
    variable, value = analysis.describe(np.where(from_cell, 0, source))
    first_cell_source = analysis.first_node_source if (value >= 0).any() else analysis.variables
    wires, wire_port, wire_coef = index_by(
        source + from_cell * first_cell_source, first_cell_source + len(nodes), port, coef
    )
    cells = Records(
        Cell,
        len(nodes),
        op=circuit.op[nodes],
        floats=circuit.real_arguments[nodes] * TAKES_FLOATS
        + (circuit.real[nodes] & (circuit.op[nodes] != Op.VECTOR)) * GIVES_FLOAT,
        first=first[:-1],
        ports=counts,
        depth=np.unique(circuit.level[nodes], return_inverse=True)[1],
    )
    words = len(owner) + len(nodes) + 1
    readers = int(np.count_nonzero(cells.columns["op"] == Op.ELEMENT))
    units, nominal = _units(circuit, levels[0]), is_nominal(circuit, levels[0].node)
    network = Network(
        **_attachments(circuit, nodes, cells.columns, cell_of),
        cells=cells,
        ceiling=np.where(nominal, units, np.inf) if nominal.any() else 0,
        sinks=len(ports[0].const),
        owner=owner,
        mode=mode,
        base=base,
        first_cell_source=first_cell_source,
        wires=wires,
        wire_port=wire_port,
        wire_coef=wire_coef,
        inputs=inputs,
        input=np.where(from_cell, -1 - source, variable),
        input_value=value,
        input_coef=np.where(floats[port], coef.view(np.float64), coef),
        **dict.fromkeys(("word", "settled", "marked", "log"), words),
        **dict.fromkeys(("tally", "counting", "waiting", "next_cell", "touched"), len(nodes) + 1),
        next_port=len(owner),
        busy=int(cells.columns["depth"].max(initial=0)) // 64 + 1,
        busy_words=int(cells.columns["depth"].max(initial=0)) // 4096 + 1,
        **dict.fromkeys(("next_reader", "previous_reader"), words if readers else 0),
        repointing=readers + 1,
    )
    block = Plan(KIND, network, np.arange(hard), variable[~from_cell], units)
    return block, ports[0].const[: len(levels)]


def _add_cells(analysis: Analysis, ports: list[Forms]) -> tuple[Array, Array]:
    """Append the ports of every node that `ports` need. Returns those nodes, and how many ports each has."""
    circuit = analysis.circuit
    through = (circuit.arity > 0) & ~analysis.tabulated
    done = np.zeros(len(circuit), bool)
    nodes, counts, seen = list[Array](), list[Array](), 0
    while True:
        sources = join([forms.source for forms in ports[seen:]]) - analysis.first_node_source
        wanted, seen = sources[sources >= 0], len(ports)
        pending = circuit.reachable(wanted[~done[wanted]], through) & through
        pending[wanted] = True
        pending &= ~done
        if not pending.any():
            return join(nodes), join(counts)
        done |= pending
        for floats in (False, True):
            some = (pending & (circuit.real_arguments == floats)).nonzero()[0]
            if len(some):
                arguments, offsets = circuit.arguments(some)
                summed = ((circuit.op[some] == Op.SUM) & ~analysis.exact[some]) | (circuit.op[some] == Op.ANY)
                count = np.where(summed, 1, lengths(offsets))
                rows = owners(offsets)
                port = offsets_of(count)[rows] + spans(0 * count, lengths(offsets)) * ~summed[rows]
                ports.append(
                    analysis.forms(arguments, port, int(count.sum()), analysis.exact[some][rows], _MOST_WIRES)
                )
                nodes.append(some)
                counts.append(count)


def _attachments(circuit: Circuit, nodes: Array, cells: Array, cell_of: Array) -> dict[str, object]:
    """Point the cells at their tables, vectors, multisets, graphs, timelines and routines. Returns those."""

    def attach(op: Op, origin: Array, extent: Array) -> None:
        cells["origin"][cells["op"] == op], cells["extent"][cells["op"] == op] = origin, extent

    def of(op: Op) -> Array:
        return nodes.compress(cells["op"] == op)

    numbers, which = np.unique(circuit.argument(of(Op.LOOKUP), 1).const, return_inverse=True)
    tables = [circuit.tables[number] for number in numbers.tolist()]
    sizes = np.array([len(table) for table in tables], np.int64)
    attach(Op.LOOKUP, offsets_of(sizes)[which], sizes[which])
    vectors = cells[cell_of[circuit.argument(of(Op.ELEMENT), 1).node]]
    attach(Op.ELEMENT, vectors["first"], vectors["ports"])
    capacity, masks = _stretches(circuit, of(Op.DISTINCT))
    attach(Op.DISTINCT, offsets_of(capacity)[:-1], masks)
    graphs, sizes = subgraphs(circuit, of(Op.COMPONENTS))
    attach(Op.COMPONENTS, offsets_of(circuit.arity[of(Op.COMPONENTS)] - 1)[:-1], sizes)
    arguments, offsets = circuit.arguments(of(Op.CALL))
    attach(Op.CALL, arguments.const[offsets[:-1]], lengths(offsets))
    return {
        "calls": new_calls(circuit, of(Op.CALL)),
        "tables": join(
            [(t.astype(np.float64) + 0.0).view(np.int64) if t.dtype.kind == "f" else t for t in tables]
        ),
        "multisets": Multisets(key=int(capacity.sum()), count=int(capacity.sum())),
        "graphs": graphs,
        "timelines": _timelines(cells),
    }


def _stretches(circuit: Circuit, nodes: Array) -> tuple[Array, Array]:
    """The room and the mask of each DISTINCT's multiset."""
    items, offsets = circuit.arguments(nodes)
    low, high = circuit.bounds(items)
    low, high = reduce_rows(np.minimum, low, offsets), reduce_rows(np.maximum, high, offsets)
    span = high + 1.0 - low
    is_close = (span <= 8 * lengths(offsets)) & (np.abs(high) < EXACT / 4) & (not items.real)
    capacity = 2 ** np.ceil(
        np.log2(np.where(is_close, np.maximum(span, 1), 2 * lengths(offsets) + 1))
    ).astype(np.int64)
    return capacity, np.where(is_close, -capacity, capacity - 1)


def _timelines(cells: Array) -> Timelines:
    rows = np.isin(cells["op"], RESOURCES).nonzero()[0]
    cells["origin"][rows], events = np.arange(len(rows)), offsets_of(cells["ports"][rows] // 3 * 2)
    lines = Records(
        Line,
        len(rows),
        first=events[:-1],
        stop=events[1:],
        floats=cells["floats"][rows],
        counts_pairs=cells["op"][rows] == Op.OVERLAP,
    )
    by_event = dict.fromkeys(("time", "rise", "place", "event", "load"), int(events[-1]))
    return Timelines(lines=lines, capacity=len(rows), area=len(rows), **by_event)


def _units(circuit: Circuit, hard: Terms) -> Array:
    """A guess at each constraint's step: the mean coefficient of the sum that it limits."""
    units = np.abs(hard.coef)
    rows = np.isin(circuit.op[hard.node], (Op.HINGE, Op.ABS, Op.EXCESS)).nonzero()[0]
    arguments, offsets = circuit.arguments(hard.node[rows])
    limited = arguments[offsets[:-1]]
    units[rows] *= np.where(limited.symbolic, np.abs(limited.coef), 1)
    summed = circuit.op[limited.node] == Op.SUM
    items, offsets = circuit.arguments(limited.node[summed])
    units[rows[summed]] *= sum_rows(np.abs(items.coef), offsets) / sum_rows(items.symbolic, offsets)
    return units
