"""Threads work on one set of routes at once, each on the lists of its own district."""

import numpy as np

from lsm.backends.engine.team import Team
from lsm.backends.routes.fleet import NOBODY, Fleet, arc
from lsm.backends.routes.router import Router
from lsm.compiler.native import Reals, Struct, entry

_FEWEST_LISTS, _FEWEST_MEMBERS = 6, 120  # in use, for each thread


class Compass(Struct):
    fleet: Fleet
    bearing: Reals  # by list


@entry
def take_bearings(compass: Compass, one: int, other: int) -> None:
    """How much nearer each list's members are to one member than to another."""
    fleet = compass.fleet
    for place in range(len(fleet.routes)):
        route, gauge, total = fleet.routes[place], fleet.gauges[place * fleet.width], 0.0
        for rank in range(route.length):
            member = fleet.stop[route.base + rank]
            total += arc(fleet, gauge, one, member) - arc(fleet, gauge, other, member)
        compass.bearing[place] = total / max(route.length, 1)


def can_divide(router: Router) -> bool:
    """Whether the cost is a sum over lists, and there are enough of them."""
    threads, fleet = router.worker.run.limits.threads, router.fleet
    is_separable = not (router.side.exists or router.judge.peak_column or router.deals.spare.any())
    used = np.count_nonzero(fleet.routes.columns["length"])
    is_large = used >= _FEWEST_LISTS * threads and len(fleet.owner) >= _FEWEST_MEMBERS * threads
    return bool(threads > 1 and is_separable and is_large and len(router.deals.lists) == 1)


def divide(router: Router, rng: np.random.Generator) -> None:
    """Freeze all but this thread's share of the lists. The threads must agree on routes and generator."""
    lists, threads = router.fleet.routes.columns, router.worker.run.limits.threads
    compass = Compass(fleet=router.fleet, bearing=len(lists))
    take_bearings(compass, *rng.integers(len(router.fleet.owner), size=2).tolist())
    order = compass.bearing.argsort()
    ends, district = lists["length"][order].cumsum(), np.empty(len(lists), np.int64)
    district[order] = (ends - lists["length"][order] / 2) * threads // (ends[-1] + 1)
    district[lists["length"] == 0] = np.arange(np.count_nonzero(lists["length"] == 0)) % threads
    lists["is_frozen"] = district != router.worker.index


def reunite(router: Router, team: Team, goes_on: bool) -> bool:
    """Take every district from its thread. Returns whether all threads want to go on."""
    fleet, lists = router.fleet, router.fleet.routes.columns
    own = np.where(lists["is_frozen"][fleet.owner], NOBODY, fleet.owner)
    posts, lists["is_frozen"] = team.meet((own, fleet.rank.copy(), goes_on)), False
    if team.size == 1:
        return False
    owners, ranks, wishes = (np.array(column) for column in zip(*posts, strict=True))
    router.arrange(owners.max(axis=0), (ranks * (owners != NOBODY)).sum(axis=0), router.judge.best_others)
    return bool(wishes.all())
