"""The kinds of move that a search draws from, and the share that each gets.

Each kind is on offer twice: from any variable, and *focused* on the variables of a violated constraint or a
costly term. Shares follow what each offer has lately achieved for its work.
"""

import numpy as np

from lsm.backends import moves, sweeps
from lsm.backends.engine.search import Search, gather_candidates, random_violation
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.mover import Moves
from lsm.compiler.columns import join, offsets_of
from lsm.compiler.native import Indices, Records, Struct, call, kernel
from lsm.compiler.proximity.block import OBJECTIVE
from lsm.compiler.proximity.state import below, uniform

_LEAST_SHARE = 0.15  # of the work, spread evenly over all offers
_FOCUS_USES = 6


class Offer(Struct):
    propose: int
    mover: int
    start: int  # of its anchors
    stop: int
    focused: int
    sweeps: int  # whether `propose` is the entry of a sweep
    odds: float  # cumulative
    gain: float
    work: float
    turns: float


class Repertoire(Struct):
    offers: Records[Offer]
    anchors: Indices
    focus_left: int


def repertoire(
    worker: Worker, kinds: list[Moves] | None = None, focus: bool = True, sweep: bool = False
) -> Repertoire:
    """The given kinds of move, or all there are. With `sweep`, some may give way to sweeps."""
    search = worker.search
    kinds = moves.available(worker) if kinds is None else kinds
    lists = {id(kind.anchors): kind.anchors for kind in kinds}
    starts = dict(
        zip(lists, offsets_of(np.array([len(anchors) for anchors in lists.values()])), strict=False)
    )
    rows = []
    for kind in kinds:
        span = starts[id(kind.anchors)], starts[id(kind.anchors)] + len(kind.anchors)
        plain = (sweep and sweeps.in_place_of(kind, worker)) or kind
        rows.append((plain.propose.load(), plain.mover.address, *span, False, plain is not kind))
        if focus and (len(search.h) or search.objective):
            rows.append((kind.propose.load(), kind.mover.address, *span, True, False))
        worker.retained += [kind, plain]
    columns = dict(zip(Offer.fields, zip(*rows, strict=True), strict=False))
    offers = Records(Offer, len(rows), **columns, odds=np.arange(1, len(rows) + 1) / len(rows))
    return Repertoire(offers=offers, anchors=join(list(lists.values()), np.int32))


@kernel
def choose(repertoire: Repertoire, search: Search) -> Offer:
    draw, index = uniform(search), 0
    while index < len(repertoire.offers) - 1 and repertoire.offers[index].odds < draw:
        index += 1
    return repertoire.offers[index]


@kernel
def propose(repertoire: Repertoire, offer: Offer, search: Search) -> None:
    """Put a move of the offer on trial. It may come out empty."""
    if not offer.focused:
        anchor, hint = repertoire.anchors[offer.start + below(search, offer.stop - offer.start)], -1
    else:
        if repertoire.focus_left <= 0:
            gather_candidates(search, random_violation(search) if search.violated else OBJECTIVE, _FOCUS_USES)
            repertoire.focus_left = _FOCUS_USES
        repertoire.focus_left -= 1
        if search.candidates == 0:
            return
        index = repertoire.focus_left % search.candidates
        anchor, hint = search.candidate[index], search.hint[index]
    search.work += 6
    call(offer.propose, offer.mover, search, anchor, hint)


@kernel
def worth(offer: Offer) -> float:
    return offer.gain / (offer.work + 1e-9)


@kernel
def rebalance(repertoire: Repertoire, memory: float) -> None:
    """Share out the work anew, and let the past fade to `memory` of its weight."""
    count, total, odds = len(repertoire.offers), 1e-300, 0.0
    for index in range(count):
        total += worth(repertoire.offers[index])
    for index in range(count):
        offer = repertoire.offers[index]
        odds += (worth(offer) / total + _LEAST_SHARE / count) * (offer.turns + 0.01) / (offer.work + 1)
        offer.odds = odds
        offer.gain, offer.work, offer.turns = offer.gain * memory, offer.work * memory, offer.turns * memory
    for index in range(count):
        repertoire.offers[index].odds /= odds
