"""What the moves of annealing share."""

from lsm.backends.parts.repertoire import Repertoire
from lsm.backends.schedules.alignment import Aligner
from lsm.backends.schedules.paths import Path, trace
from lsm.backends.schedules.shop import Shop
from lsm.compiler.native import Indices, Reals, Struct, kernel
from lsm.compiler.proximity.state import State, below

_PATH_USES = 6


class Proposer(Struct):
    odds: Reals  # by kind, cumulative
    focus: float  # the share of moves that are of a critical point
    path: Path
    path_uses: int
    costly: Indices  # points that can have a cost
    restless: Indices  # points that may do better by waiting
    sticks: int  # whether points that gain by waiting keep their times until a move says otherwise
    longest: int  # the most seats that a machine has
    side_moves: Repertoire
    pulls: Indices
    aligner: Aligner
    align: int  # the entry, or 0


@kernel
def critical_path(proposer: Proposer, shop: Shop, state: State) -> Path:
    if proposer.path_uses <= 0:
        point = 0
        for _ in range(8):
            point = proposer.costly[below(state, len(proposer.costly))]
            paid = shop.time[point] - shop.points[point].high > 0
            for at in range(shop.points[point].first_charge, shop.points[point].stop_charge):
                paid |= shop.charges[at].paid != 0
            if paid:
                break
        trace(proposer.path, shop, state, point)
        proposer.path_uses = _PATH_USES
    proposer.path_uses -= 1
    return proposer.path
