"""Finds routes: lists whose costs and limits add up along them, and whose members may have start times."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array
from lsm.compiler.native import Records, Struct
from lsm.compiler.routes.gauges import Gauge, find_gauges
from lsm.compiler.routes.guidance import guided
from lsm.compiler.routes.lags import NEVER, Lags, find_lags
from lsm.compiler.routes.reading import Reading, members_of
from lsm.compiler.routes.tables import Tables
from lsm.compiler.routes.ties import Tie, find_ties
from lsm.compiler.structure.outline import Outline, Structure
from lsm.compiler.tabular import TooLarge


class Window(Struct):
    """When a member may start, on a clock common to all, and what each unit past `due` costs."""

    variable: int  # or -1
    origin: float  # the time at which that is 0
    open: float
    close: float
    due: float
    rate: float


class Pace(Struct):
    """The origins of a list's gaps, releases and deadlines."""

    gaps: int
    stride: int
    release: int
    deadline: int
    least_gap: float


@dataclass(frozen=True, eq=False)
class Routes(Structure):
    """Without lags, `windows` and `paces` are empty."""

    scales: Array  # by level: each objective outweighs those after it
    gauges: Records[Gauge]
    width: int
    table: Array
    required: Array
    windows: Records[Window]
    paces: Records[Pace]
    pinned: Array
    tie_offsets: Array
    ties: Records[Tie]


def find(outline: Outline) -> Routes | None:
    if not outline.measures or not outline.measures.deals.members.any():
        return None
    reading, scales = Reading(outline, outline.measures), _scales(outline)
    gauges = guided(find_gauges(reading, scales), outline.measures)
    lags, tables = find_lags(reading), Tables(reading)
    try:
        tables.fill(gauges.records.columns, gauges.width, gauges.parts)
    except TooLarge:
        return None
    windows, paces = Records(Window, 0), Records(Pace, 0)
    if lags:
        gauges.covered[0] |= lags.covered
        windows, paces = _windows(reading, lags, scales, gauges.covered), _paces(reading, lags, tables)
    return Routes(
        "routes",
        gauges.covered,
        scales,
        gauges.records,
        gauges.width,
        tables.column(),
        gauges.required,
        windows,
        paces,
        lags.pinned if lags else np.zeros(0, np.int64),
        *find_ties(reading, lags, gauges.covered, scales),
    )


def _scales(outline: Outline) -> Array:
    scales = np.ones(len(outline.levels))
    for level in reversed(range(2, len(scales))):
        low, high = outline.analysis.circuit.bounds(outline.levels[level].terms)
        scales[level - 1] = min(scales[level] * (1 + (high - low).sum()), 1e15)
    return scales


def _windows(reading: Reading, lags: Lags, scales: Array, covered: list[Array]) -> Records[Window]:
    """Also covers limits that the windows keep, and one cost of each start, linear from some time on."""
    outline, has_start = reading.outline, lags.start >= 0
    low, high = (np.where(has_start, ends[lags.start], 0) for ends in (outline.low, outline.high))
    windows = Records(
        Window,
        len(has_start),
        variable=lags.start,
        origin=lags.origin,
        open=low + lags.origin,
        close=high + lags.origin,
    )
    member = np.full(len(reading.role), -1)
    member[lags.start[has_start]] = has_start.nonzero()[0]
    for level, terms in enumerate(reading.levels):
        late, kind = reading.limited(Terms(terms.node, terms.coef, 0 * terms.const))
        owner = member[reading.only_variable(late.node)]
        is_start = (owner >= 0) & (reading.circuit.op[late.node] == Op.VARIABLE)
        if not level:
            ends = late.coef * np.where(late.coef > 0, high[owner], low[owner]) + late.const
            covered[0] |= is_start & (terms.const == 0) & (ends <= 0)
            continue
        fits = is_start & (kind != Op.STEP) & (late.coef > 0)
        atoms = (fits & (windows.columns["rate"][owner] == 0)).nonzero()[0]
        atoms = atoms[np.unique(owner[atoms], return_index=True)[1]]
        rate = late.coef * np.where(kind == Op.HINGE, terms.coef, 1) * scales[level]
        windows.columns["rate"][owner[atoms]] = rate[atoms]
        windows.columns["due"][owner[atoms]] = (
            lags.origin[owner[atoms]] - late.const[atoms] / late.coef[atoms]
        )
        covered[level][atoms] = True
    return windows


def _paces(reading: Reading, lags: Lags, tables: Tables) -> Records[Pace]:
    deals, members = reading.deals, len(reading.deal_of)
    never, always = (tables.add(np.full(members, limit), 0) for limit in (NEVER, -NEVER))
    paces = Records(Pace, len(deals.deal_of), gaps=never, release=never, deadline=always, least_gap=NEVER)
    for kind, gaps in enumerate(lags.gaps):
        places = (lags.kind == kind).nonzero()[0]
        deal = deals.deal_of[places[0]]
        gaps = gaps + lags.origin[members_of(deals, deal)] - lags.origin[members_of(deals, deal), None]
        paces.columns["gaps"][places], paces.columns["least_gap"][places] = tables.add(gaps, deal), gaps.min()
        paces.columns["stride"][places] = len(gaps)
    for field, limits in (("release", lags.release), ("deadline", lags.deadline)):
        for place, limit in limits.items():
            deal = deals.deal_of[place]
            paces.columns[field][place] = tables.add(limit + lags.origin[members_of(deals, deal)], deal)
    return paces
