"""Finds routes: lists whose costs and limits add up along them, and whose members may have start times."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, join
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
    """When a member may start, on the clock of one chain, and what each unit past `due` costs."""

    variable: int  # or -1
    direction: float  # -1 if that falls as time goes on
    origin: float  # the time at which that is 0
    open: float
    close: float
    due: float
    rate: float


class Pace(Struct):
    """Of one list in one chain: the origins of its windows, gaps, releases and deadlines."""

    windows: int
    gaps: int
    stride: int
    release: int
    deadline: int
    least_gap: float
    weight: float  # of its warp, against that of the first chain


@dataclass(frozen=True, eq=False)
class Routes(Structure):
    """`windows` are by chain and member, and `paces` by chain and list."""

    scales: Array  # by level: each objective outweighs those after it
    gauges: Records[Gauge]
    width: int
    table: Array
    required: Array
    windows: Records[Window]
    paces: Records[Pace]
    pinned: Array
    copies: Array  # two rows: variables that lists have of their own, and the starts that they are set to
    tie_offsets: Array
    ties: Records[Tie]


def find(outline: Outline) -> Routes | None:
    if not outline.measures or not outline.measures.deals.members.any():
        return None
    reading, scales = Reading(outline, outline.measures), _scales(outline)
    gauges = guided(find_gauges(reading, scales), outline.measures)
    chains, tables = find_lags(reading), Tables(reading)
    try:
        tables.fill(gauges.records.columns, gauges.width, gauges.parts)
    except TooLarge:
        return None
    members, lists = len(reading.deal_of), len(reading.deals.deal_of)
    windows, paces = Records(Window, len(chains) * members), Records(Pace, len(chains) * lists)
    for number, lags in enumerate(chains):
        gauges.covered[0] |= lags.tight
        _fill_windows(windows.columns.reshape(-1, members)[number], reading, lags, scales, gauges.covered)
        own = paces.columns.reshape(-1, lists)[number]
        own["windows"], own["weight"] = number * members, _breadth(chains[0]) / _breadth(lags)
        _fill_paces(own, reading, lags, tables)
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
        distinct(join([np.array(lags.pinned) for lags in chains])),
        _copies(chains),
        *find_ties(reading, chains[0] if chains else None, gauges.covered, scales),
    )


def _scales(outline: Outline) -> Array:
    scales = np.ones(len(outline.levels))
    for level in reversed(range(2, len(scales))):
        low, high = outline.analysis.circuit.bounds(outline.levels[level].terms)
        scales[level - 1] = min(scales[level] * (1 + (high - low).sum()), 1e15)
    return scales


def _copies(chains: list[Lags]) -> Array:
    alias = chains[0].alias if chains else np.zeros(0, np.int64)
    is_copy = (alias != np.arange(len(alias))) & np.isin(alias, join([lags.start for lags in chains]))
    return np.array([is_copy.nonzero()[0], alias[is_copy]])


def _breadth(lags: Lags) -> float:
    return max(float(np.median(lags.high - lags.low)), 1)


def _fill_windows(windows: Array, reading: Reading, lags: Lags, scales: Array, covered: list[Array]) -> None:
    """Also covers limits that the windows keep, and one cost of each start, linear from some time on."""
    has_start, low, high = lags.start >= 0, lags.low, lags.high
    windows["variable"], windows["direction"], windows["origin"] = lags.start, lags.direction, lags.origin
    windows["open"], windows["close"] = low + lags.origin, high + lags.origin
    member = np.full(len(reading.role), -1)
    member[lags.start[has_start]] = has_start.nonzero()[0]
    for level, terms in enumerate(reading.levels):
        late, kind = reading.limited(Terms(terms.node, terms.coef, 0 * terms.const))
        owner = member[reading.only_variable(late.node)]
        is_start = (owner >= 0) & (reading.circuit.op[late.node] == Op.VARIABLE)
        late = Terms(late.node, late.coef * lags.direction[owner], late.const)
        if not level:
            ends = late.coef * np.where(late.coef > 0, high[owner], low[owner]) + late.const
            covered[0] |= is_start & (terms.const == 0) & (ends <= 0)
            continue
        fits = is_start & (kind != Op.STEP) & (late.coef > 0)
        atoms = (fits & (windows["rate"][owner] == 0)).nonzero()[0]
        atoms = atoms[np.unique(owner[atoms], return_index=True)[1]]
        rate = late.coef * np.where(kind == Op.HINGE, terms.coef, 1) * scales[level]
        windows["rate"][owner[atoms]] = rate[atoms]
        due = np.where(kind[atoms] == Op.HINGE, -late.const[atoms] / late.coef[atoms], low[owner[atoms]])
        windows["due"][owner[atoms]] = lags.origin[owner[atoms]] + np.maximum(due, low[owner[atoms]])
        covered[level][atoms] = True


def _fill_paces(paces: Array, reading: Reading, lags: Lags, tables: Tables) -> None:
    deals, members = reading.deals, len(reading.deal_of)
    never, always = (tables.add(np.full(members, limit), 0) for limit in (NEVER, -NEVER))
    paces["gaps"], paces["release"], paces["deadline"], paces["least_gap"] = never, never, always, NEVER
    for kind, gaps in enumerate(lags.gaps):
        places = (lags.kind == kind).nonzero()[0]
        deal = deals.deal_of[places[0]]
        gaps = gaps + lags.origin[members_of(deals, deal)] - lags.origin[members_of(deals, deal), None]
        paces["gaps"][places], paces["least_gap"][places] = tables.add(gaps, deal), gaps.min()
        paces["stride"][places] = len(gaps)
    for field, limits in (("release", lags.release), ("deadline", lags.deadline)):
        for place, limit in limits.items():
            deal = deals.deal_of[place]
            paces[field][place] = tables.add(limit + lags.origin[members_of(deals, deal)], deal)
