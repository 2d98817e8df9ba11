"""The critical path behind a point."""

from lsm.backends.schedules.shop import Shop
from lsm.compiler.native import Indices, Struct, kernel
from lsm.compiler.proximity.state import State, random_bits


class Path(Struct):
    """From its end backward."""

    point: Indices
    points: int
    seat: Indices  # those that wait for the seat before them
    seats: int


@kernel
def trace(path: Path, shop: Shop, state: State, point: int) -> None:
    """Of arcs that are as tight as each other, one is taken at random."""
    path.points = path.seats = 0
    while point:
        path.point[path.points] = point
        path.points += 1
        tightest, latest, luck = -1, shop.floor[point], 0
        for arc in range(shop.into[point], shop.into[point + 1]):
            time = shop.time[shop.source[arc]] + shop.amount[arc]
            if time > latest:
                tightest, latest, luck = arc, time, 1
            elif time == latest:
                luck += 1
                tightest = arc if (random_bits(state) & 0xFFFF) * luck < 0x10000 else tightest
        if tightest < 0 or shop.source[tightest] == len(shop.points):
            break
        path.seat[path.seats] = shop.seat_of[tightest]
        path.seats += shop.seat_of[tightest] >= 0
        point = shop.source[tightest]
    state.work += 8 * path.points
