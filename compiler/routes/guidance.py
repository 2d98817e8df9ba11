"""Below its limit a gauge gives a search no lead. These terms do, and are left out of the true cost."""

from dataclasses import replace

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.proximity.measures import FORMULA, Measures
from lsm.compiler.routes.gauges import HARD, PEAK, Gauges
from lsm.compiler.routes.tables import ARCS, MEMBERS, Parts

_SHARE = 0.1
_SAMPLED_ROWS = 32


def guided(gauges: Gauges, measures: Measures) -> Gauges:
    """Routes that only a peak or a limit measures are kept short: a `share` of that counts as LINEAR.

    Where nothing has arcs, a list that costs by being used gains `fill` times the square of its load.
    """
    columns, width, parts = gauges.records.columns, gauges.width, gauges.parts
    arcs, is_peak = parts[parts.kind == ARCS], columns["rule"] == PEAK
    if is_peak.any():
        columns["share"] = _SHARE * columns["slope"] * is_peak
    elif not len(arcs.row):
        _prefer_full(columns, width)
    elif (arcs.row % width).all():
        linear = parts[parts.row % width == 0]
        prize = _typical(linear[linear.kind == MEMBERS], measures) or np.abs(linear.coef).max(initial=0) or 1
        columns["share"][arcs.row] = _SHARE * prize / (_typical(arcs, measures) or np.inf)
    share = columns["share"]
    for name in ("const", "empty"):
        columns[name][::width] += (share * columns[name]).reshape(-1, width).sum(axis=1)
    shared = parts.times(share[parts.row])[share[parts.row] != 0]
    first_gauges = np.arange(len(share)) // width * width
    return replace(gauges, parts=Parts.concat([parts, shared.renumbered(first_gauges)]))


def _prefer_full(columns: Array, width: int) -> None:
    steps = columns["step"].reshape(-1, width).sum(axis=1)
    charge = np.maximum((columns["const"] - columns["empty"])[::width] + steps, 0).repeat(width)
    has_room = (columns["rule"] == HARD) & (columns["const"] < 0)
    columns["fill"][has_room] = charge[has_room] / columns["const"][has_room] ** 2


def _typical(parts: Parts, measures: Measures) -> float:
    """A typical term of the first part: a member's, or that of an arc to a near one."""
    if not len(parts.key) or parts.key[0] == FORMULA:
        return 0.0
    size, table = measures.deals.members.min(), measures.table[parts.key[0] :]
    if parts.kind[0] == ARCS:
        table = np.sort(table[: size * min(size, _SAMPLED_ROWS)].reshape(-1, max(size, 1)))[:, 1:3]
    return float(np.abs(table[:size] * parts.coef[0]).sum() / max(table[:size].size, 1))
