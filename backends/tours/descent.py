"""Lin and Kernighan's search, with 3-opt moves for its steps.

Cutting the arc from t1 to t2 leaves a path from t2 round to t1. A step joins the path's loose end to a
candidate, cuts an arc there, does the same once more, and so leaves another path to t1. If closing that
gives a shorter trip the chain is made, and otherwise it goes on by the step with most in hand. Until then the
ring is not touched: a chain is a list of reversals, through which a city's index on the path is traced.

With directed costs only one kind of step is allowed, the one that swaps two stretches and reverses none.
"""

from lsm.backends.engine.search import running
from lsm.backends.tours.chains import Chains, Step, wake
from lsm.backends.tours.judge import toll_of
from lsm.backends.tours.ring import ahead, beside, has_room, place, undo
from lsm.compiler.native import call, entry, kernel
from lsm.compiler.tours.costs import Costs, cost

_DEPTH = 12  # steps
_MOST_VETOES = 4
_TWO_OPT, _TWICE, _SWAP, _TURN = range(4)

Cities = tuple[int, int, int, int]  # t3 to t6


def new_chains(costs: Costs, **parts: object) -> Chains:
    return Chains(
        costs=costs,
        **parts,
        descend=descend.load(),
        close=close.load(),
        queue=costs.size,
        queued=costs.size,
        reversals=3 * _DEPTH,
        cut=2 * costs.size,
        step=Step(),
        best=Step(),
    )


@kernel
def locate(chains: Chains, city: int) -> tuple[int, int]:
    """The city's index on the path, and which of its sides in the ring faces t1's end."""
    at, side = ahead(chains.ring, chains.origin, city, chains.side), chains.side
    chains.ring.work += 8 + chains.reversed
    for number in range(chains.reversed):
        reversal = chains.reversals[number]
        inside = (reversal.low <= at) & (at <= reversal.high)
        at, side = reversal.low + reversal.high - at if inside else at, side ^ inside
    return at, side


@kernel
def arc(chains: Chains, odd: int, even: int) -> float:
    return cost(chains.costs, even if chains.side else odd, odd if chains.side else even)


@kernel
def add_reversal(chains: Chains, low: int, high: int, first: int, last: int) -> None:
    reversal = chains.reversals[chains.reversed]
    reversal.low, reversal.high, reversal.first, reversal.last = low, high, first, last
    chains.reversed += 1


@kernel
def extend(chains: Chains, step: Step) -> None:
    t2, at3, at5 = chains.t2, step.at3, step.at5
    if step.kind <= _TWICE:
        add_reversal(chains, 0, at3 - 1, t2, step.t4)
        if step.kind == _TWICE:
            add_reversal(chains, 0, (at3 - 1 - at5 if at5 < at3 else at5) - 1, step.t4, step.t6)
    elif step.kind == _SWAP:
        add_reversal(chains, 0, at5, t2, step.t5)
        add_reversal(chains, at5 + 1, at3, step.t6, step.t3)
        add_reversal(chains, 0, at3, step.t5, step.t6)
    else:
        add_reversal(chains, 0, at5 - 1, t2, step.t6)
        add_reversal(chains, at5, at3, step.t5, step.t3)


@entry
def close(chains: Chains) -> int:
    """Make the chain that `step` ends, unless the judge finds it too dear. Returns whether it did."""
    ring, judge, before, journaled = chains.ring, chains.judge, chains.reversed, chains.ring.journaled
    anchor = judge.anchor
    extend(chains, chains.step)
    count, chains.reversed = chains.reversed, before
    for number in range(count):
        first, last = chains.reversals[number].first, chains.reversals[number].last
        call(ring.reverse, ring, last if chains.side else first, first if chains.side else last)
    if chains.careful:
        if toll_of(judge, ring) - chains.toll >= chains.step.gain - chains.least_gain:
            undo(ring, journaled)
            judge.anchor = anchor
            return 0
        chains.toll = judge.toll
    chains.length -= chains.step.gain
    for at in range(journaled, ring.journaled):
        wake(chains, ring.journal[at])
    for city in (chains.t1, chains.step.t3, chains.step.t4, chains.step.t5):
        wake(chains, city)
    return 1


@kernel
def note(step: Step, kind: int, cities: Cities, at3: int, at5: int, gain: float) -> None:
    step.t3, step.t4, step.t5, step.t6 = cities
    step.kind, step.at3, step.at5, step.gain = kind, at3, at5, gain


@kernel
def row_of(chains: Chains, even: int) -> int:
    return 2 * even + (chains.costs.directed & (1 - chains.side))


@kernel
def consider(chains: Chains, kind: int, cities: Cities, at3: int, at5: int, in_hand: float) -> bool:
    """Close the chain by this step, or remember it if it is the best. Returns whether to stop looking."""
    gain = in_hand - arc(chains, chains.t1, cities[3])
    chains.ring.work += 15
    if gain > chains.least_gain:
        note(chains.step, kind, cities, at3, at5, gain)
        chains.is_made = call(chains.close, chains)
        chains.vetoes += 1
        return chains.is_made != 0 or chains.vetoes >= _MOST_VETOES
    if kind != _TWO_OPT and in_hand > chains.best.gain:
        note(chains.best, kind, cities, at3, at5, in_hand)
    return False


@kernel
def second_half(chains: Chains, t3: int, t4: int, at3: int, onward: int, in_hand: float) -> bool:
    """If t4 is `onward` from t3, the path up to t3 has become a loop, which t5 must open."""
    near, row = chains.near, row_of(chains, t4)
    for at in range(near.start[row], near.start[row + 1]):
        t5, left = near.other[at], in_hand - near.cost[at]
        if left <= 0:
            break
        at5, side5 = locate(chains, t5)
        if at5 >= at3 if onward else at5 == at3 or at5 == at3 - 2 or t5 == chains.t1:
            continue
        last = _TWICE if not onward else _SWAP if at5 == 0 or chains.costs.directed else _TURN
        for kind in range(_TWICE + onward, last + 1):
            side = side5 ^ (kind == _TURN or at5 > at3)
            if chains.cut[2 * t5 + side] != chains.stamp:
                t6 = beside(chains.ring, t5, side)
                if consider(chains, kind, (t3, t4, t5, t6), at3, at5, left + arc(chains, t5, t6)):
                    return True
    return False


@kernel
def try_steps(chains: Chains, in_hand: float) -> bool:
    """Returns whether the chain ends here. If not, `best` is the step to go on by."""
    near, row = chains.near, row_of(chains, chains.t2)
    for at in range(near.start[row], near.start[row + 1]):
        t3, left = near.other[at], in_hand - near.cost[at]
        if left <= 0:
            break
        at3, side3 = locate(chains, t3)
        for onward in range(chains.costs.directed, 2 if 1 < at3 < chains.ring.size - 1 else 0):
            side = side3 ^ 1 ^ onward
            if chains.cut[2 * t3 + side] != chains.stamp:
                t4 = beside(chains.ring, t3, side)
                opened = left + arc(chains, t3, t4)
                if not onward and consider(chains, _TWO_OPT, (t3, t4, t4, t4), at3, 0, opened):
                    return True
                if second_half(chains, t3, t4, at3, onward, opened):
                    return True
    return False


@kernel
def mark_cut(chains: Chains, one: int, other: int) -> None:
    side = int(beside(chains.ring, one, 0) != other)
    chains.cut[2 * one + side] = chains.cut[2 * other + 1 - side] = chains.stamp


@kernel
def improve(chains: Chains, t1: int, side: int) -> bool:
    best, t2 = chains.best, beside(chains.ring, t1, side)
    chains.t1, chains.t2, chains.side, chains.reversed = t1, t2, side, 0
    chains.stamp += 1
    mark_cut(chains, t1, t2)
    chains.origin, chains.vetoes, chains.is_made = place(chains.ring, t2), 0, 0
    in_hand = arc(chains, t1, t2)
    for _ in range(_DEPTH):
        best.gain = 0.0
        if try_steps(chains, in_hand) or not best.gain:
            break
        extend(chains, best)
        for pair in range(2):
            mark_cut(chains, best.t5 if pair else best.t3, best.t6 if pair else best.t4)
        chains.t2, in_hand = best.t6, best.gain
    return chains.is_made != 0


@entry
def descend(chains: Chains, undoable: int) -> None:
    """Improve from each city in the queue, and empty it. If not `careful`, `toll` is left as it was."""
    ring, search = chains.ring, chains.search
    while chains.waiting:
        city = chains.queue[chains.front]
        chains.front = chains.front + 1 if chains.front + 1 < ring.size else 0
        chains.queued[city], chains.waiting = 0, chains.waiting - 1
        ring.journaled *= undoable
        if running(search) and has_room(ring):
            search.steps += 1
            for side in range(2):
                if improve(chains, city, side):
                    break
    search.work, ring.work = search.work + ring.work, 0
