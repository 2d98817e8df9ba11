"""Connected sets of nodes in fixed graphs: they are grown from seeds, and no move may then split one."""

import math
from dataclasses import replace

from lsm.backends import moves
from lsm.backends.engine import legs
from lsm.backends.engine.search import Search
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import is_free
from lsm.backends.moves.mover import mask_of
from lsm.backends.moves.swap import admits
from lsm.backends.parts import cooling, penalty
from lsm.backends.parts.cooling import Range, Style
from lsm.backends.parts.metropolis import new_walk
from lsm.backends.parts.repertoire import repertoire
from lsm.compiler.columns import Array
from lsm.compiler.lower import Problem
from lsm.compiler.native import Bytes, Indices, Integers, Struct, entry, kernel
from lsm.compiler.proximity.components import Components, cost_at
from lsm.compiler.proximity.state import below

_STARTS = 3
_WORK_TO_MELT = 10_000  # for each node
_HOT = 0.35
_LAST_LEG = 6  # it is at least so many times as long as the round before
_STYLE = Style(span=1, rise=0.002, tighten=0.01, loosen=0.05)


class Growth(Struct):
    """Each graph has a queue of stubs, in its own stretch of the block's edges."""

    block: Components
    values: Integers
    is_settled: Bytes  # by variable
    is_queued: Bytes
    queue: Indices
    done: Indices  # by graph
    found: Indices


class Guard(Struct):
    block: Components
    bit: int  # of the block, among the watchers


def block_number(problem: Problem) -> int | None:
    """Of the block of hard constraints on graphs, if only their nodes are variable."""
    for number, plan in enumerate(problem.plans):
        if isinstance(block := plan.block, Components) and plan.level == 0:
            is_fixed = (block.variable[block.graphs.ends[1::2] >= 0] < 0).all()
            return number if is_fixed and (block.coef > 0).all() else None
    return None


@kernel
def claim(growth: Growth, search: Search, graph: int, stub: int) -> bool:
    """Have a node chosen, if it still can be."""
    block, variable, value = growth.block, growth.block.variable[stub], growth.block.literal[stub] >> 1
    is_negated = block.literal[stub] & 1
    if variable >= 0 and not growth.is_settled[variable] and is_free(search, variable):
        domain = search.space.variables[variable]
        wanted = value if not is_negated else domain.high if value == domain.low else domain.low
        if admits(search, variable, wanted):
            growth.values[variable], growth.is_settled[variable] = wanted, 1
    if growth.is_queued[stub] or ((growth.values[variable] if variable >= 0 else 0) == value) == is_negated:
        return False
    growth.queue[block.edges[graph] + growth.found[graph]], growth.is_queued[stub] = stub, 1
    growth.found[graph] += 1
    return True


@kernel
def spread(growth: Growth, search: Search, graph: int) -> bool:
    """Claim the neighbours of a part's next node, if it has one."""
    if growth.done[graph] == growth.found[graph]:
        return False
    graphs, stub = growth.block.graphs, growth.queue[growth.block.edges[graph] + growth.done[graph]]
    node = graphs.ends[2 * stub]
    growth.done[graph] += 1
    for at in range(graphs.start[node], graphs.start[node] + graphs.degree[node]):
        claim(growth, search, graph, stub + graphs.ends[graphs.chosen[at] ^ 1] - node)
    return True


@entry
def grow(growth: Growth, search: Search) -> None:
    """Start each part at a node that it must have, or else at any that is free. Then they spread in turn."""
    block, graphs = growth.block, growth.block.graphs
    for graph in range(len(block.size)):
        for stub in range(block.edges[graph], block.edges[graph + 1]):
            if graphs.ends[2 * stub + 1] < 0 and block.variable[stub] < 0 and not growth.found[graph]:
                claim(growth, search, graph, stub)
    for graph in range(len(block.size)):
        count = block.edges[graph + 1] - block.edges[graph]
        for _ in range(2 * count):
            stub = block.edges[graph] + below(search, count)
            if growth.found[graph] or (graphs.ends[2 * stub + 1] < 0 and claim(growth, search, graph, stub)):
                break
        # A head start keeps the later seeds at a distance.
        for _ in range(len(graphs.degree) // len(block.size) ** 2 // 2):
            spread(growth, search, graph)
    is_spreading = True
    while is_spreading:
        is_spreading = False
        for graph in range(len(block.size)):
            is_spreading |= spread(growth, search, graph)


@entry
def splits(guard: Guard, search: Search) -> int:
    """Whether the move that was priced would leave more pieces."""
    block, rise = guard.block, 0.0
    for index in range(block.switches if search.move.watchers >> guard.bit & 1 else 0):
        graph = block.graph[block.switched[index]]
        count = block.count[graph]
        rise += cost_at(block, graph, count + block.shift[graph]) - cost_at(block, graph, count)
    return int(rise > 0)


class Districts:
    def __init__(self, worker: Worker) -> None:
        number = block_number(worker.problem)
        assert number is not None
        block = worker.blocks[number]
        assert isinstance(block, Components)
        self.worker, self.guard = worker, Guard(block=block, bit=number)
        # Other moves of nodes seldom keep the parts whole, and then fray them.
        is_node = mask_of(worker.problem, block.variable[block.variable >= 0])
        kinds = moves.available(worker)
        kinds = [
            kind for kind in kinds if kind.name in ("border", "change") or not is_node[kind.anchors].all()
        ]
        self.walk = new_walk(repertoire(worker, kinds, focus=False))
        self.walk.vetoes, self.walk.censor = splits.load(), self.guard.address
        self.unit, self.work = worker.search.weight.copy(), 8 * cooling.first_work(worker)
        self.temperatures = Range.wide(penalty.calibrate(worker).finest(worker.search.scale))
        self.penalty = worker.search.scale[0]
        # The best state so far may be scattered, which H counts for little.
        self.closest = math.inf, worker.search.value.copy()

    def search(self, work: float) -> None:
        """Which parts lie side by side hardly changes in a leg, so new starts are tried before the last."""
        worker, is_last = self.worker, False
        while worker.running and not is_last:
            is_last = work < math.inf or _LAST_LEG * self.work > legs.left(worker)
            for _ in range(_STARTS):
                if worker.running:
                    self._cool(self._grown(), min(work, self.work, legs.left(worker) / 4) / 2 / _STARTS)
            self._cool(
                worker.search.best if worker.search.best_cost[0] == 0 else self.closest[1],
                work / 2 if is_last else self.work / 2,
            )
            self.work *= 2

    def _cool(self, values: Array, work: float) -> None:
        search = self.worker.search
        search.weight[:], search.scale[0] = self.unit, min(search.scale[0], self.penalty)
        self.worker.load(values)
        leg = legs.new_leg(self.worker, max(work, 1e4))
        # Borders that melt take long to get smooth again.
        warmth = max(min(work, legs.left(self.worker)), 0) / (_WORK_TO_MELT * len(values))
        known = replace(self.temperatures, hot=max(_HOT * min(warmth, 1) ** 0.5, 2 * self.temperatures.cold))
        self.temperatures = cooling.run_leg(self.worker, self.walk, _STYLE, self.unit, known, leg)
        if search.cost[0] < self.closest[0]:
            self.closest = search.cost[0], search.value.copy()

    def _grown(self) -> Array:
        block, search = self.guard.block, self.worker.search
        growth = Growth(
            block=block,
            values=search.value.copy(),
            is_settled=len(search.value),
            **dict.fromkeys(("is_queued", "queue"), len(block.variable)),
            **dict.fromkeys(("done", "found"), len(block.size)),
        )
        grow(growth, search)
        return growth.values
