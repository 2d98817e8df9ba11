"""`Tree` and `Connected`: an atom is `coef * max(components, least) + const`, of edges that are literals.

The edge count that a tree also needs is an ordinary linear row.
"""

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import owners
from lsm.compiler.native import Indices, Integers, Reals, entry, kernel
from lsm.compiler.proximity.block import OBJECTIVE, Block, Kind, Plan, charge, index_by, weight_of
from lsm.compiler.proximity.state import State, below, offer, set_violation
from lsm.compiler.proximity.subgraphs import Subgraphs, clear_edges, set_edge, subgraphs, switch_edge
from lsm.compiler.structure.analysis import Analysis
from lsm.compiler.structure.connectivity import connectivity
from lsm.compiler.structure.groups import Groups


class Components(Block):
    graphs: Subgraphs
    size: Indices  # the components with nothing chosen
    least: Integers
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


@kernel
def cost_at(block: Components, graph: int, count: int) -> float:
    return float(block.coef[graph] * max(count, block.least[graph]) + block.const[graph])


@entry
def reset(block: Components, state: State) -> None:
    clear_edges(block.graphs)
    for graph in range(len(block.size)):
        block.count[graph] = block.size[graph]
        for edge in range(block.edges[graph], block.edges[graph + 1]):
            if is_chosen(block, edge, state.value):
                block.count[graph] += switch_edge(block.graphs, state, edge, 1)
        charge(block, state, graph, cost_at(block, graph, block.count[graph]))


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
                before = cost_at(block, graph, block.count[graph] + block.shift[graph])
                block.shift[graph] += switch_edge(block.graphs, state, edge, on)
                rise = cost_at(block, graph, block.count[graph] + block.shift[graph]) - before
                state.delta[block.level] += rise * weight_of(block, state, graph)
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
            set_violation(state, block.first + graph, cost_at(block, graph, block.count[graph]))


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
    if not analysis.circuit.graphs:
        return []
    found = connectivity(analysis, terms)
    found = found.only(found.is_literal)
    atoms, variable = found.atoms, found.variable
    if not len(atoms):
        return []
    graphs, sizes = subgraphs(analysis.circuit, found.nodes)
    live = (variable >= 0).nonzero()[0]
    uses, use = index_by(variable[live], analysis.variables, live)
    block = Components(
        graphs=graphs,
        size=sizes,
        least=found.least,
        coef=terms.coef[atoms],
        const=terms.const[atoms] - terms.coef[atoms] * found.least,
        edges=found.offsets,
        graph=owners(found.offsets),
        variable=variable,
        literal=found.literal,
        uses=uses,
        use=use,
        count=len(atoms),
        shift=len(atoms),
        switched=len(variable),
    )
    return [Plan(KIND, block, atoms, variable[live], np.abs(block.coef))]
