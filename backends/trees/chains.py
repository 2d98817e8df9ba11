"""Lin and Kernighan's search, on trees with bounded degrees.

A chain takes an edge out. From the loose end it then puts an edge in and takes out one at the node reached,
so that no other degree changes, until an edge joins the two pieces at a gain. From a node with room to spare
it may also start without a cut, which on a path is Pósa's rotation. Edges are weighed with the Lagrangian
prices of their ends, so that a node with room is worth what it could save.
"""

from lsm.backends.engine.search import Search
from lsm.backends.trees.exchanges import replace_edge, rival
from lsm.backends.trees.forest import NEAR, Forest, chosen_end, flip, is_present, node_at, random_end
from lsm.backends.trees.linkcut import before, reaches
from lsm.backends.trees.relaxation import Prices
from lsm.compiler.native import Bytes, Indices, Reals, Records, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below, uniform

_DEPTH = 30
_BREADTH = 5  # at the first link; it falls by two with each
_EDGES = 4  # of one node, that are tried
_WIDTH = (NEAR + 1) * _EDGES
_MOST_NODES = 200  # that one move starts chains from
_KICKS = 3


class Link(Struct):
    loose: int
    gain: float
    options: int
    tries: int


class Option(Struct):
    into: int  # the ends, at the node reached, of the edge to put in and that to take out
    out: int
    gain: float


class Chains(Struct):
    forest: Forest
    weight: Reals
    price: Reals
    heavy: float  # the cost of an edge too many or too few at a node
    noise: float
    follow: int
    links: Records[Link]
    options: Records[Option]
    # The edges flipped so far, and what that has cost.
    length: int
    trail: Indices
    delta: float
    # The best way to end: how much of the trail stays, and the edge that then joins the pieces, if any.
    limit: float
    kept: int
    closing: int
    # The nodes to start from.
    swept: int
    waiting: int
    queue: Indices
    is_queued: Bytes
    kicked: Indices


def new_chains(forest: Forest, prices: Prices) -> Chains:
    nodes = len(forest.tree)
    return Chains(
        forest=forest,
        weight=prices.weight,
        price=prices.by_node,
        heavy=prices.heavy,
        noise=1e-7 * prices.gap,
        follow=follow.load(),
        links=_DEPTH + 1,
        options=(_DEPTH + 1) * _WIDTH,
        trail=2 * _DEPTH + 2,
        queue=nodes,
        is_queued=nodes,
        kicked=2 * _KICKS,
    )


@kernel
def strain(chains: Chains, node: int, step: int) -> float:
    """What one edge more or less costs at a node."""
    forest = chains.forest
    higher = forest.graphs.degree[node] + (step > 0)
    return float(chains.heavy * step * (int(higher > forest.most[node]) - int(higher <= forest.least[node])))


@kernel
def cost_to_flip(chains: Chains, edge: int) -> float:
    forest, step = chains.forest, 1 - 2 * chains.forest.is_chosen[edge]
    ends = strain(chains, node_at(forest, 2 * edge), step) + strain(
        chains, node_at(forest, 2 * edge + 1), step
    )
    return float(step * forest.cost[edge] + ends)


@kernel
def extend(chains: Chains, edge: int) -> None:
    chains.delta += cost_to_flip(chains, edge)
    flip(chains.forest, edge)
    chains.trail[chains.length], chains.forest.is_locked[edge] = edge, 1
    chains.length += 1


@kernel
def retreat(chains: Chains, length: int) -> None:
    while chains.length > length:
        chains.length -= 1
        edge = chains.trail[chains.length]
        chains.delta += cost_to_flip(chains, edge)
        flip(chains.forest, edge)
        chains.forest.is_locked[edge] = 0


@kernel
def note_ending(chains: Chains, delta: float, closing: int) -> None:
    chains.kept, chains.closing = chains.length, closing
    if delta < -chains.noise:
        chains.limit = delta - chains.noise


@kernel
def look_around(chains: Chains, search: Search, depth: int, is_cut: int) -> None:
    """List the ways on from the loose end, and note those that end the chain well."""
    forest, link = chains.forest, chains.links[depth]
    link.options, link.tries = 0, max(_BREADTH - 2 * depth, 1) if depth < _DEPTH else 0
    for index in range(NEAR):
        end = forest.near[NEAR * link.loose + index]
        if end < 0:
            break
        end = end if index < NEAR - 1 else random_end(forest, search, link.loose)
        edge, node = end >> 1, node_at(forest, end ^ 1)
        if forest.is_chosen[edge] or forest.is_locked[edge] or not is_present(forest, node):
            continue
        delta, gain = chains.delta + cost_to_flip(chains, edge), link.gain - chains.weight[edge]
        if is_cut and delta < chains.limit and not reaches(forest.paths, link.loose, node):
            note_ending(chains, delta, edge)
        degree = forest.graphs.degree[node]
        offset = below(search, degree) if degree > _EDGES else 0
        for place in range(min(degree, _EDGES) if gain > max(-chains.limit, 0.0) else 0):
            out = chosen_end(forest, node, (offset + place) % degree if offset else place)
            if not forest.is_locked[out >> 1]:
                option = chains.options[depth * _WIDTH + link.options]
                option.into, option.out = end ^ 1, out
                option.gain = gain + chains.weight[out >> 1] + 0.01 * chains.noise * uniform(search)
                link.options += 1
    search.work += 60 + 8 * link.options


@kernel
def best_option(chains: Chains, depth: int) -> Option:
    """The most promising one left, which moves to the back of the list and off it."""
    link, first = chains.links[depth], depth * _WIDTH
    link.options -= 1
    best = last = chains.options[first + link.options]
    for index in range(first, first + link.options):
        if chains.options[index].gain > best.gain:
            best = chains.options[index]
    best.into, best.out, best.gain, last.into, last.out, last.gain = (
        last.into, last.out, last.gain, best.into, best.out, best.gain,
    )  # fmt: skip
    return last


@kernel
def enqueue(chains: Chains, edge: int) -> None:
    for end in range(2 * edge, 2 * edge + 2):
        node = node_at(chains.forest, end)
        if not chains.is_queued[node]:
            chains.queue[chains.waiting], chains.is_queued[node] = node, 1
            chains.waiting += 1


@entry
def follow(chains: Chains, search: Search, origin: int, first: int) -> int:
    """Search from a node, cutting the edge of its end `first` unless that is -1. Returns if it gained."""
    forest, link, is_cut = chains.forest, chains.links[0], int(first >= 0)
    relief = -min(strain(chains, origin, -1 if is_cut else 1), 0.0)
    chains.length, chains.delta, chains.kept = 0, 0.0, -1
    # Where a bound is broken it is worth moving on at no gain.
    chains.limit = chains.noise if relief else -chains.noise
    link.loose, link.gain = origin, relief + chains.price[origin]
    if is_cut:
        link.loose, link.gain = node_at(forest, first ^ 1), relief + chains.weight[first >> 1]
        extend(chains, first >> 1)
    depth, is_new = 0, True
    while True:
        link = chains.links[depth]
        if is_new:
            look_around(chains, search, depth, is_cut)
        is_new = False
        if link.options == 0 or link.tries == 0:
            if depth == 0 or chains.kept >= 0:
                break
            depth -= 1
            retreat(chains, chains.length - 2)
            continue
        option = best_option(chains, depth)
        node, beyond = node_at(forest, option.into), node_at(forest, option.out ^ 1)
        if not reaches(forest.paths, link.loose, node) or before(forest.paths, node) == beyond:
            extend(chains, option.out >> 1)
            extend(chains, option.into >> 1)
            link.tries, depth, is_new = link.tries - 1, depth + 1, True
            chains.links[depth].loose, chains.links[depth].gain = beyond, option.gain
            search.steps += 1
            if not is_cut and chains.delta < chains.limit:
                note_ending(chains, chains.delta, -1)
    retreat(chains, max(chains.kept, 0))
    if chains.kept >= 0 and is_cut:
        extend(chains, chains.closing)
    has_gained = chains.delta < -chains.noise and chains.kept >= 0
    for index in range(chains.length):
        forest.is_locked[chains.trail[index]] = 0
        if has_gained:
            enqueue(chains, chains.trail[index])
    return int(has_gained)


@kernel
def descend(chains: Chains, search: Search) -> None:
    forest = chains.forest
    for _ in range(_MOST_NODES):
        if chains.waiting == 0:
            break
        at = below(search, chains.waiting)
        node = chains.queue[at]
        chains.waiting -= 1
        chains.queue[at], chains.is_queued[node] = chains.queue[chains.waiting], 0
        has_gained, offset = 0, below(search, 1 << 20)
        for place in range(min(forest.graphs.degree[node], _EDGES)):
            if not has_gained and forest.graphs.degree[node]:
                end = chosen_end(forest, node, (offset + place) % forest.graphs.degree[node])
                has_gained = (
                    0 if forest.is_locked[end >> 1] else call(chains.follow, chains, search, node, end)
                )
        if not has_gained and 0 < forest.graphs.degree[node] < forest.most[node]:
            call(chains.follow, chains, search, node, -1)


@entry
def kick(chains: Chains, search: Search, end: int) -> int:
    """Force a few exchanges near an edge and follow chains from there. At first, go through all edges."""
    forest, kicks = chains.forest, 0
    if chains.swept < forest.size:
        enqueue(chains, forest.listed[chains.swept])
        chains.swept += 1
    for _ in range(0 if chains.waiting else 1 + below(search, _KICKS)):
        edge, other = end >> 1, -1
        if forest.is_chosen[edge] and not forest.is_locked[edge]:
            other = replace_edge(forest, search, end)
        elif not forest.is_locked[edge]:
            other = rival(forest, search, end)
            if other >= 0:
                flip(forest, other)
                flip(forest, edge)
        if other >= 0:
            chains.kicked[kicks], forest.is_locked[edge], kicks = edge, 1, kicks + 1
            enqueue(chains, edge)
            enqueue(chains, other)
        for _step in range(1 + below(search, 3)):
            end = random_end(forest, search, node_at(forest, end ^ 1))
    # The forced edges stay for one descent, or it would most often just undo them.
    for is_free in range(2):
        for index in range(kicks * is_free):
            forest.is_locked[chains.kicked[index]] = 0
            enqueue(chains, chains.kicked[index])
        descend(chains, search)
    return 0
