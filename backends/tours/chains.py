"""One thread's trip under improvement: its costs, the cities to look at, and the chain of moves on trial."""

import math

from lsm.backends.engine.search import Search
from lsm.backends.tours.judge import Judge, toll_of
from lsm.backends.tours.ring import Ring, beside
from lsm.compiler.native import Bytes, Indices, Integers, Records, Struct, call, entry, kernel
from lsm.compiler.tours.candidates import Candidates
from lsm.compiler.tours.costs import Costs, cost


class Reversal(Struct):
    low: int
    high: int
    first: int  # the cities at those indices
    last: int


class Step(Struct):
    kind: int
    t3: int
    t4: int
    t5: int
    t6: int
    at3: int  # the indices of t3 and t5 before the step
    at5: int
    gain: float  # of the chain, left open after this step


class Chains(Struct):
    costs: Costs
    near: Candidates
    ring: Ring
    judge: Judge
    search: Search
    # Its own entries.
    descend: int
    close: int

    least_gain: float  # anything less may be rounding
    careful: int  # whether the judge sees each chain, and not only the outcome
    length: float
    toll: float

    queue: Indices  # of the cities to start from
    queued: Bytes
    front: int
    waiting: int

    t1: int
    t2: int
    side: int  # of t1, on which the path starts
    origin: int  # the place at which it does
    vetoes: int
    is_made: int
    reversals: Records[Reversal]
    reversed: int
    cut: Integers  # by city and side: `stamp`, if the chain has cut that arc
    stamp: int
    step: Step
    best: Step


@kernel
def wake(chains: Chains, city: int) -> None:
    if not chains.queued[city]:
        at = chains.front + chains.waiting
        chains.queue[at - len(chains.queue) if at >= len(chains.queue) else at] = city
        chains.queued[city] = 1
        chains.waiting += 1


@kernel
def wake_around(chains: Chains, city: int) -> None:
    wake(chains, city)
    for side in range(2):
        wake(chains, beside(chains.ring, city, side))


@entry
def measure(chains: Chains) -> None:
    """Work out `length` and `toll` afresh, from `ring.order`."""
    ring = chains.ring
    call(ring.lay_out, ring)
    chains.length = 0.0
    for at in range(ring.size):
        arc_cost = cost(chains.costs, ring.order[at - 1 if at else ring.size - 1], ring.order[at])
        chains.length += arc_cost if arc_cost > -math.inf else 0.0
    chains.toll = toll_of(chains.judge, ring)
    chains.search.work += 5 * ring.size
