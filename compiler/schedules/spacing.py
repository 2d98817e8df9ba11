"""Time windows leave holes in a machine that is written pair by pair. These fill them.

Of a pair that has only one order, simplification leaves a precedence or, if that is sure to hold, nothing.
"""

from dataclasses import replace

import numpy as np

from lsm.compiler.columns import Array, sum_rows
from lsm.compiler.schedules.cliques import Disjunctions, owned_choices
from lsm.compiler.schedules.points import Points
from lsm.compiler.schedules.precedences import Arcs


def guarded_as_pairs(points: Points, arcs: Arcs, pairs: Disjunctions) -> tuple[Disjunctions, Array]:
    """Precedences under a guard, with a reverse that the windows rule out. Also which arcs they are."""
    low, high = points.windows()
    too_long = high[arcs.source] - low[arcs.target] + points.stride[arcs.target]
    guards, parts = (sum_rows(some, arcs.lag.offsets) for some in (arcs.lag.waives, ~arcs.lag.waives))
    is_paired = np.isin([arcs.source, arcs.target], np.append(pairs.one, pairs.other)).all(axis=0)
    widest = (pairs.ahead.const + pairs.behind.const).max(initial=0)
    rows = ((guards > 0) & (parts == 0) & is_paired & (arcs.lag.const + too_long <= widest)).nonzero()[0]
    own = arcs[rows]
    found = Disjunctions(own.source, own.target, own.lag, replace(own.lag, const=too_long[rows]))
    is_owned = owned_choices(points.support, Disjunctions.concat([found, pairs]))[2]
    kept = np.arange(len(rows) * is_owned.all())
    return found[kept], rows[kept]


def least_leads(points: Points, arcs: Arcs, some: Array) -> Array:
    """For each two of some points, how long after the first the second is sure to be."""
    (low, high), (nodes, which) = points.windows(), np.unique(some, return_inverse=True)
    leads = low[nodes] - high[nodes, None]
    inside = arcs.lag.is_constant & np.isin(arcs.source, nodes) & np.isin(arcs.target, nodes)
    ends = nodes.searchsorted(arcs.source[inside]), nodes.searchsorted(arcs.target[inside])
    np.maximum.at(leads, ends, arcs.lag.const[inside])
    matrix: Array = leads[np.ix_(which, which)]
    return matrix
