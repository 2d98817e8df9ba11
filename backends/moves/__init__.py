"""The kinds of move, one file each. See `mover` for the protocol."""

from lsm.backends.engine.worker import Worker
from lsm.backends.moves import (
    axes,
    change,
    near,
    paths,
    pour,
    ripple,
    rotation,
    segments,
    swap,
    tree,
    twins,
    wide,
)
from lsm.backends.moves.mover import Moves

_KINDS = (change, swap, wide, twins, segments, near, tree, axes, pour, ripple, rotation, paths)


def available(worker: Worker) -> list[Moves]:
    """Every kind of move that applies to the worker's problem."""
    return [moves for kind in _KINDS for moves in kind.offers(worker) if len(moves.anchors)]
