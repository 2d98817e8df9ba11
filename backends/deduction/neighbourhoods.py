"""Large neighbourhoods: most variables keep the incumbent's values, and a short search chooses the others."""

import numpy as np

from lsm.backends.deduction.descent import (
    OPEN,
    REFUTED,
    SOLVED,
    Incumbent,
    adapt_stride,
    aim_at,
    ambition,
    assume,
    costs_at_most,
)
from lsm.backends.deduction.propagation import CONFLICT, QUIET
from lsm.backends.deduction.solver import Solver, at_least, holds
from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import Search
from lsm.compiler.columns import Array, group_offsets, join, owners, stable_order
from lsm.compiler.deduction.formula import NOT, TRUE, Formula
from lsm.compiler.native import Indices, Integers, Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below
from lsm.compiler.structure.outline import Outline

_ANY, _STRETCHES, _ALIKE, _LINKED, _CONSTRAINTS, _KINDS = range(6)
_CONFLICTS = 100
_ADAPTATION = 1.1


class Graph(Struct):
    """The circuit's nodes, and one more above the members of each group."""

    above: Indices  # offsets
    parents: Indices
    beneath: Indices
    children: Indices
    node_of: Indices  # by choice
    choice_of: Indices  # by node, or -1


class Improver(Struct):
    solver: Solver
    graph: Graph
    choices: Indices
    sizes: Reals  # by kind of neighbourhood
    freed: Indices
    frees: int
    freed_in: Integers  # by choice: the last turn in which it was free
    turn: int
    endless: Leg  # a turn is never cut short, or on a large model none might end


def new_graph(outline: Outline, formula: Formula) -> Graph:
    circuit, groups = outline.analysis.circuit, outline.groups
    nodes = len(circuit) + len(groups.inverse)
    live = circuit.reachable(join([atoms.terms.node for atoms in outline.levels])) & (circuit.arity > 0)
    arguments, offsets = circuit.arguments(live.nonzero()[0])
    parents = join([live.nonzero()[0][owners(offsets)], len(circuit) + owners(groups.offsets)])
    children = join([arguments.node, circuit.variable_nodes[groups.members]])
    parents, children = parents[children > 0], children[children > 0]
    node_of, choice_of = circuit.variable_nodes[formula.decisions], np.full(nodes, -1)
    choice_of[node_of] = np.arange(len(node_of))
    return Graph(
        above=group_offsets(children, nodes),
        parents=parents[stable_order(children)],
        beneath=group_offsets(parents, nodes),
        children=children,
        node_of=node_of,
        choice_of=choice_of,
    )


def new_improver(solver: Solver, graph: Graph, choices: Array) -> Improver:
    sizes = np.full(_KINDS, min(20.0, len(choices)))
    return Improver(
        endless=Leg(work=np.inf, steps=np.inf, ticks=np.inf),
        solver=solver,
        graph=graph,
        choices=choices,
        sizes=sizes,
        freed=len(choices) + 1,
        freed_in=len(choices),
    )


@kernel
def release(improver: Improver, choice: int) -> None:
    if choice >= 0 and improver.freed_in[choice] != improver.turn:
        improver.freed_in[choice], improver.freed[improver.frees] = improver.turn, choice
        improver.frees += 1


@kernel
def climb(graph: Graph, search: Search, node: int) -> int:
    while graph.above[node] < graph.above[node + 1]:
        node = graph.parents[graph.above[node] + below(search, graph.above[node + 1] - graph.above[node])]
        if graph.beneath[node + 1] - graph.beneath[node] > 1 and below(search, 3) == 0:
            break
    return node


@kernel
def sink(graph: Graph, search: Search, node: int) -> int:
    while graph.beneath[node] < graph.beneath[node + 1]:
        node = graph.children[
            graph.beneath[node] + below(search, graph.beneath[node + 1] - graph.beneath[node])
        ]
    return int(graph.choice_of[node])


@kernel
def choose(improver: Improver, search: Search, value: Integers, kind: int) -> None:
    """Free variables in bursts: anywhere, next to each other, of near values, or linked by constraints."""
    graph, count, size = improver.graph, len(improver.choices), int(improver.sizes[kind])
    improver.turn, improver.frees = improver.turn + 1, 0
    burst, tries = 1 + size // (1 + below(search, 4)), 0
    while improver.frees < size and tries < 16 * size:
        seed = below(search, count)
        if kind >= _LINKED and improver.frees and below(search, size):
            seed = improver.freed[below(search, improver.frees)]
        release(improver, seed)
        top = climb(graph, search, graph.node_of[seed]) if kind >= _LINKED else 0
        for offset in range(1 if kind == _LINKED else burst):
            other = (seed + offset) % count if kind == _STRETCHES else below(search, count)
            for _ in range(min(2 * count // burst, 32) if kind == _ALIKE else 0):
                rival, aim = below(search, count), value[improver.choices[seed]]
                if abs(value[improver.choices[rival]] - aim) < abs(value[improver.choices[other]] - aim):
                    other = rival
            if improver.frees < size:
                release(improver, sink(graph, search, top) if kind >= _LINKED else other)
            tries += 1
    search.work += 40 * tries


@kernel
def hold_the_rest(improver: Improver, search: Search, value: Integers) -> int:
    """Fix the variables that are not free, but for those whose values are ruled out by then."""
    solver, count = improver.solver, len(improver.choices)
    first = below(search, count)
    for offset in range(count):
        choice = (first + offset) % count
        variable = improver.choices[choice]
        lower, upper = at_least(2 * variable, value[variable]), at_least(2 * variable + 1, -value[variable])
        if (
            improver.freed_in[choice] == improver.turn
            or holds(solver, lower ^ NOT)
            or holds(solver, upper ^ NOT)
        ):
            continue
        for side in range(2):
            state = assume(solver, search, upper if side else lower)
            if state != QUIET:
                return state
    return QUIET


@kernel
def explore(improver: Improver, search: Search, incumbent: Incumbent, bound: int, kick: int) -> int:
    solver = improver.solver
    aim_at(solver, search, incumbent.value, incumbent.is_known != 0 and below(search, 2) == 0)
    solver.level, solver.restart_at = 1, solver.conflicts + _CONFLICTS
    state = assume(solver, search, bound)
    state = assume(solver, search, kick) if state == QUIET else state
    state = hold_the_rest(improver, search, incumbent.value) if state == QUIET else state
    outcome = REFUTED if state == CONFLICT else OPEN
    if state == QUIET:
        outcome = call(solver.descend, solver, search, incumbent, improver.endless)
    call(solver.backtrack, solver, 0)
    if solver.count > solver.given:
        call(solver.tidy, solver, search, 0)
    return outcome


@entry
def improve(improver: Improver, search: Search, incumbent: Incumbent, leg: Leg) -> None:
    """If the incumbent is not known to be a solution, only see whether it is.

    Every other turn settles for the same cost, with some variable moved. Each kind of neighbourhood grows
    while its searches end, and shrinks when they do not.
    """
    solver, count = improver.solver, len(improver.choices)
    while progress(leg, search) < 1:
        kind, bound, kick, is_check = below(search, _KINDS), TRUE, TRUE, not incumbent.is_known
        improver.turn += 1
        search.steps += 1
        if not is_check:
            choose(improver, search, incumbent.value, kind)
            variable, side = improver.choices[improver.freed[0]], below(search, 2)
            kick = at_least(2 * variable + side, (1 - 2 * side) * incumbent.value[variable] + 1)
            kick = TRUE if holds(solver, kick ^ NOT) else kick
            bound = ambition(solver, incumbent) if kick == TRUE else costs_at_most(solver, incumbent.cost)
        outcome = explore(improver, search, incumbent, bound, kick)
        if is_check:
            return
        if kick == TRUE:
            adapt_stride(incumbent, outcome)
        if outcome != SOLVED:
            factor = _ADAPTATION if outcome == REFUTED else 1 / _ADAPTATION
            improver.sizes[kind] = min(max(improver.sizes[kind] * factor, 2.0), count)
