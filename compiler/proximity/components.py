"""`Tree` and `Connected`: an atom is `coef * components + const` for a graph whose edges are literals.

The edge count that a tree also needs is an ordinary linear row.
"""

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import lengths, offsets_of, owners, reduce_rows
from lsm.compiler.native import Indices, Integers, Reals, entry, kernel
from lsm.compiler.proximity.block import OBJECTIVE, Block, Kind, Plan, charge, index_by, weight_of
from lsm.compiler.proximity.state import State, below, offer, set_violation
from lsm.compiler.proximity.subgraphs import Subgraphs, clear_edges, set_edge, subgraphs, switch_edge
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.groups import Groups


class Components(Block):
    graphs: Subgraphs
    size: Indices
    coef: Reals
    const: Reals
    edges: Indices  # offsets by graph
    graph: Indices  # by edge
    variable: Indices  # by edge, or -1
    literal: Indices  # by edge: `2 * value + negated`; without a variable the value is taken to be 0
    uses: Indices  # offsets by variable
    use: Indices
    count: Integers
    shift: Integers
    switched: Indices
    switches: int


@kernel
def is_chosen(block: Components, edge: int, values: Integers) -> int:
    value = values[block.variable[edge]] if block.variable[edge] >= 0 else 0
    return int((value == block.literal[edge] >> 1) != block.literal[edge] & 1)


@entry
def reset(block: Components, state: State) -> None:
    clear_edges(block.graphs)
    for graph in range(len(block.size)):
        block.count[graph] = block.size[graph]
        for edge in range(block.edges[graph], block.edges[graph + 1]):
            if is_chosen(block, edge, state.value):
                block.count[graph] += switch_edge(block.graphs, state, edge, 1)
        cost = block.coef[graph] * block.count[graph] + block.const[graph]
        charge(block, state, graph, cost)


@entry
def price(block: Components, state: State) -> None:
    for index in range(block.switches):
        block.shift[block.graph[block.switched[index]]] = 0
    block.switches = 0
    for index in range(state.move.count):
        variable = state.move.variable[index]
        for at in range(block.uses[variable], block.uses[variable + 1]):
            edge = block.use[at]
            on, graph = is_chosen(block, edge, state.trial), block.graph[edge]
            if on != is_chosen(block, edge, state.value):
                change = switch_edge(block.graphs, state, edge, on)
                block.shift[graph] += change
                state.delta[block.level] += change * block.coef[graph] * weight_of(block, state, graph)
                block.switched[block.switches] = edge
                block.switches += 1
    for index in range(block.switches):
        set_edge(block.graphs, block.switched[index], is_chosen(block, block.switched[index], state.value))


@entry
def commit(block: Components, state: State) -> None:
    for index in range(block.switches):
        edge = block.switched[index]
        graph = block.graph[edge]
        set_edge(block.graphs, edge, is_chosen(block, edge, state.trial))
        block.count[graph] += block.shift[graph]
        block.shift[graph] = 0
        if block.level == 0:
            set_violation(
                state, block.first + graph, block.coef[graph] * block.count[graph] + block.const[graph]
            )


@entry
def suggest(block: Components, state: State, graph: int, most: int) -> None:
    if graph == OBJECTIVE:
        graph = below(state, len(block.size))
    length = block.edges[graph + 1] - block.edges[graph]
    for _ in range(min(length, most)):
        variable = block.variable[block.edges[graph] + below(state, length)]
        if variable >= 0:
            offer(state, variable, -1)


KIND = Kind("components", reset, price, commit, suggest)


def recognise(analysis: Analysis, groups: Groups, terms: Terms, level: int) -> list[Plan]:
    circuit = analysis.circuit
    atoms = (circuit.op[terms.node] == Op.COMPONENTS).nonzero()[0]
    if not len(atoms):
        return []
    arguments, offsets = circuit.arguments(terms.node[atoms])
    codes = analysis.literals(arguments)
    usable = reduce_rows(np.logical_and, (codes >= 0) | ~arguments.symbolic, offsets)
    if not usable.any():
        return []
    is_edge = usable.repeat(lengths(offsets))
    is_edge[offsets[:-1]] = False
    graphs, sizes = subgraphs(circuit, arguments.const[offsets[:-1][usable]])
    edges, atoms = offsets_of(lengths(offsets)[usable] - 1), atoms[usable]
    codes, live = codes[is_edge], arguments.symbolic[is_edge].nonzero()[0]
    variable, literal = np.full(len(codes), -1), 1 - arguments.const[is_edge]
    variable[live], value = analysis.describe(analysis.variables + (codes[live] >> 1))
    literal[live] = 2 * value + (codes[live] & 1)
    uses, use = index_by(variable[live], analysis.variables, live)
    block = Components(
        graphs=graphs,
        size=sizes,
        coef=terms.coef[atoms],
        const=terms.const[atoms],
        edges=edges,
        graph=owners(edges),
        variable=variable,
        literal=literal,
        uses=uses,
        use=use,
        count=len(atoms),
        shift=len(atoms),
        switched=len(codes),
    )
    return [Plan(KIND, block, atoms, variable[live], np.abs(block.coef))]
