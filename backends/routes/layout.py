"""What the search needs to know of the members, worked out once from the gauges."""

from collections.abc import Callable

import numpy as np

from lsm.compiler.circuit.deals import Deals
from lsm.compiler.columns import Array, owners
from lsm.compiler.proximity.distances import Distances
from lsm.compiler.proximity.measures import Measures
from lsm.compiler.proximity.nearest import cheapest, nearest
from lsm.compiler.routes import Routes
from lsm.compiler.routes.gauges import HARD

BREADTH = 64
_FEW = 12  # neighbours, where they are costly to find
_SAMPLES = 2000


def _square(routes: Routes, deals: Deals, deal: int, origin: int) -> Array:
    size, first = deals.members[deal], deals.member_offsets[deal]
    return routes.table[origin + first * (size + 1) :][: size**2].reshape(size, size)


def neighbours(routes: Routes, measures: Measures, goes_on: Callable[[], bool]) -> Array:
    """For each member the nearest others, by the first gauge of its deal that has arcs. Else any others."""
    deals, rng, rows = measures.deals, np.random.default_rng(0), []
    for deal, size in enumerate(deals.members.tolist()):
        gauges = routes.gauges.columns[
            routes.width * deals.list_offsets[deal] : routes.width * deals.list_offsets[deal + 1]
        ]
        count, guides = min(BREADTH, size - 1), gauges[gauges["stride"] != 0]
        if count <= 0:
            near = np.zeros((size, 1), np.int64)
        elif not len(guides):
            near = (np.arange(size)[:, None] + 1 + rng.integers(size - 1, size=(size, BREADTH))) % size
        elif guides["stride"][0] < 0:
            count = count if measures.formula.points.slope > 0 else min(count, _FEW)
            near = nearest(measures.formula.fresh(), count, goes_on)
        else:
            table = _square(routes, deals, deal, guides["arcs"][0])
            near = cheapest(table + table.T, count, np.sign(guides["scale"][0]))
        rows.append(near[:, np.arange(BREADTH) % near.shape[1]] + deals.member_offsets[deal])
    return np.concatenate(rows).astype(np.int32)


def arc_traits(routes: Routes, deals: Deals, formula: Distances, near: Array) -> Array:
    """Whether the first gauges' arcs are symmetric, and whether they about keep the triangle inequality."""
    linear, rng = routes.gauges.columns[:: routes.width], np.random.default_rng(0)
    is_symmetric, is_metric = True, bool((linear["scale"] >= 0).all())
    for place in np.unique(linear[["arcs", "stride"]], return_index=True)[1]:
        deal, gauge = deals.deal_of[place], linear[place]
        if gauge["stride"] < 0:
            are_points = formula.points.slope > 0
            is_symmetric, is_metric = is_symmetric and are_points, is_metric and are_points
        elif gauge["stride"]:
            table, first = _square(routes, deals, deal, gauge["arcs"]), deals.member_offsets[deal]
            middle = rng.integers(len(table), size=_SAMPLES)
            tail, head = near[first + middle, rng.integers(BREADTH, size=(2, _SAMPLES))] - first
            short_cuts = table[tail, middle] + table[middle, head] < 0.8 * table[tail, head]
            is_symmetric &= (table == table.T).all()
            is_metric &= short_cuts.mean() < 0.01
    return np.array([is_symmetric, is_metric])


def by_member(routes: Routes, deals: Deals, field: str, column: int) -> Array:
    """One of a gauge's tables, as it is for the first list of each member's deal."""
    deal = owners(deals.member_offsets)
    origin = routes.gauges.columns[field][deals.list_offsets[deal] * routes.width + column]
    values: Array = routes.table[origin + np.arange(len(deal))]
    return values


def orders(routes: Routes, deals: Deals) -> Array:
    """Rows of keys to insert members by: none, the bulky first, the far, the near, and by their windows."""
    limits = (routes.gauges.columns["rule"][: routes.width] == HARD).nonzero()[0]
    far = sum(by_member(routes, deals, "head", column) for column in range(routes.width))
    bulks = [-by_member(routes, deals, "members", column) for column in limits]
    bulks = [bulk for bulk in bulks if np.ptp(bulk)] or [by_member(routes, deals, "members", 0)]
    keys = [-far, -far, far, *[0 * far] * 4, *(bulks * 4)[: max(4, len(bulks))]]
    if len(windows := routes.windows.columns[: len(routes.required)]):
        keys += [windows["close"] - windows["open"]] * 3
    return np.array(keys)
