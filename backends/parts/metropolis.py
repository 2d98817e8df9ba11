"""The move loop of annealing and its relatives: propose, price, and accept by Metropolis's rule."""

from lsm.backends.engine.search import Search, accept, discard, is_empty, price, running
from lsm.backends.parts.heat import QUANTILES, Heat, exponential, note_stride
from lsm.backends.parts.repertoire import Repertoire, choose, propose
from lsm.compiler.native import call, entry, kernel

_BURST, _SWEEP = 24, 512


class Walk(Heat):
    repertoire: Repertoire
    burst: int  # how many moves of one offer are tried in a row
    # If not 0, an entry that is called with `(censor, search)` for a move about to be made, and may veto it.
    vetoes: int
    censor: int


def new_walk(repertoire: Repertoire, burst: int = _BURST) -> Walk:
    return Walk(repertoire=repertoire, burst=burst, quantiles=QUANTILES)


@kernel
def stride(walk: Walk, search: Search, delta: float) -> float:
    """How far the move on trial takes the walk. Counting moves alone would favour the most trivial kinds."""
    move = search.move
    if move.count == 0:  # its pieces were priced as they are, or else it has come to nothing
        return 0.0 if move.watchers & ~search.piecewise else 1.0
    breadth = 0.75 + 0.25 * min(move.count, 8)
    return (
        breadth * max(abs(delta) / walk.temperature, 0.05) if 0 < abs(delta) < walk.temperature else breadth
    )


@entry
def metropolis(walk: Walk, search: Search, steps: int) -> None:
    """Try so many moves at the walk's temperature."""
    end = search.steps + steps
    while search.steps < end and running(search):
        offer, began = choose(walk.repertoire, search), search.work
        walk.repertoire.focus_left, walk.gain = 0, 0.0
        if offer.sweeps:
            call(offer.propose, offer.mover, walk, search, min(_SWEEP, min(end, search.limit) - search.steps))
        for _ in range(0 if offer.sweeps else min(walk.burst, end - search.steps)):
            if not running(search):
                break
            search.steps += 1
            propose(walk.repertoire, offer, search)
            if not is_empty(search):
                bound = walk.temperature * exponential(walk, search)
                delta = price(search, bound)
                if delta <= bound and not (walk.vetoes and call(walk.vetoes, walk.censor, search)):
                    note_stride(walk, delta, stride(walk, search, delta))
                    accept(search)
                    walk.repertoire.focus_left = 0
                else:
                    discard(search)
        offer.gain += walk.gain
        offer.work += search.work - began + 10
        offer.turns += 1
