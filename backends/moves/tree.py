"""Moves on a graph that is to be connected: a node goes over to a neighbour's part, or an edge is rehung."""

from collections.abc import Iterator

from lsm.backends.engine.search import Search, change
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import is_free, other_value
from lsm.backends.moves.mover import Mover, Moves, mask_of
from lsm.backends.moves.swap import admits, trade
from lsm.compiler.columns import distinct
from lsm.compiler.native import entry, kernel
from lsm.compiler.proximity.components import Components
from lsm.compiler.proximity.state import below

_WALK = 12  # nodes that are passed in search of a border


class Parts(Mover):
    block: Components


@kernel
def choosing_value(block: Components, search: Search, edge: int) -> int:
    """A value that switches an edge on, or -1."""
    variable, value = block.variable[edge], block.literal[edge] >> 1
    if block.literal[edge] & 1:
        value = other_value(search, variable) if search.value[variable] == value else search.value[variable]
    return int(value) if admits(search, variable, value) else -1


@kernel
def any_use(block: Components, search: Search, variable: int) -> int:
    count = block.uses[variable + 1] - block.uses[variable]
    return int(block.use[block.uses[variable] + below(search, count)]) if count else -1


@kernel
def cross_border(block: Components, search: Search, variable: int, draw: int) -> None:
    """Put a node in the part that its neighbour number `draw` is in, or in none if that is in none."""
    graphs, value = block.graphs, -1
    for at in range(block.uses[variable], block.uses[variable + 1]):
        node = graphs.ends[2 * block.use[at]]
        if graphs.ends[2 * block.use[at] + 1] < 0 and graphs.degree[node]:
            neighbour = graphs.ends[graphs.chosen[graphs.start[node] + draw % graphs.degree[node]] ^ 1]
            if graphs.present[neighbour] and not graphs.present[node]:
                value = choosing_value(block, search, block.use[at])
                break
            if graphs.present[node] and not graphs.present[neighbour]:
                value = other_value(search, variable)
    search.work += 5 * (block.uses[variable + 1] - block.uses[variable])
    if value >= 0:
        change(search, variable, value)


@entry
def propose_border(parts: Parts, search: Search, variable: int, hint: int) -> None:
    block, graphs = parts.block, parts.block.graphs
    stub = any_use(block, search, variable)
    if stub < 0 or graphs.ends[2 * stub + 1] >= 0:
        return
    for _ in range(_WALK):
        node, variable = graphs.ends[2 * stub], block.variable[stub]
        if variable < 0 or not graphs.degree[node]:
            return
        draw = below(search, graphs.degree[node])
        # The stubs of a graph are in the order of its nodes.
        beside = stub + graphs.ends[graphs.chosen[graphs.start[node] + draw] ^ 1] - node
        other = block.variable[beside]
        search.work += 8
        is_alike = other >= 0 and block.literal[beside] == block.literal[stub]
        if is_free(search, variable) and not (is_alike and search.value[other] == search.value[variable]):
            cross_border(block, search, variable, draw)
            return
        stub = beside


@entry
def propose_rehang(parts: Parts, search: Search, variable: int, hint: int) -> None:
    """An edge trades its value with a chosen edge at one of its ends."""
    block, graphs = parts.block, parts.block.graphs
    edge = any_use(block, search, variable)
    node = graphs.ends[2 * edge + below(search, 2)] if edge >= 0 else -1
    if node >= 0 and graphs.degree[node]:
        other = block.variable[graphs.chosen[graphs.start[node] + below(search, graphs.degree[node])] >> 1]
        if other >= 0:
            trade(search, variable, other)


def offers(worker: Worker) -> Iterator[Moves]:
    problem = worker.problem
    for block in worker.blocks:
        if isinstance(block, Components):
            is_movable = mask_of(problem, problem.space.free, problem.shuffled)
            is_stub = block.graphs.ends[1::2] < 0
            for name, propose, which in (
                ("border", propose_border, is_stub),
                ("rehang", propose_rehang, ~is_stub),
            ):
                variables = distinct(block.variable[which & (block.variable >= 0)])
                yield Moves(name, propose, Parts(block=block), variables[is_movable[variables]])
