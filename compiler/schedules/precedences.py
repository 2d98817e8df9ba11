"""Sorts clauses into precedences, deadlines, disjunctions and forbidden windows."""

from dataclasses import dataclass, replace

import numpy as np

from lsm.compiler.circuit import Circuit, Op, Terms
from lsm.compiler.columns import Array, filled, join, lengths, owners, runs, spans, stable_order, sum_rows
from lsm.compiler.schedules.amounts import Amounts, Switches, Tables
from lsm.compiler.schedules.clauses import Clauses
from lsm.compiler.schedules.cliques import Disjunctions, owned_choices
from lsm.compiler.schedules.points import Differences, Points
from lsm.compiler.tabular import Tabular


@dataclass(frozen=True)
class Arcs(Tabular):
    """`time[source] + lag <= time[target]`. From point 0 that is a release date, and to it a deadline."""

    source: Array
    target: Array
    lag: Amounts
    atom: Array  # or -1 for an arc that defines a maximum

    @staticmethod
    def of(rows: Differences, atom: Array) -> "Arcs":
        """A source that is gated off stands for time 0."""
        gated = rows.gate.symbolic.nonzero()[0]
        whole = Arcs(rows.source, rows.target, rows.lag.waived(gated, rows.gate[gated]), atom)
        return Arcs.concat([whole, Arcs(0 * gated, rows.target[gated], rows.lag[gated], atom[gated])])


@dataclass(frozen=True)
class Sorted:
    covered: Array  # by atom
    arcs: Arcs
    disjunctions: Disjunctions
    windows: tuple[Array, Array, Array]  # a point, and the first and one past the last value it may not take


@dataclass(frozen=True)
class Flags:
    """Booleans that only say which way a disjunction goes: `value` just if the arc holds."""

    variable: Array
    value: Array
    arcs: Arcs


def maximum_arcs(points: Points, maxima: Array) -> tuple[Arcs, Array]:
    """The arcs that define the maxima, and a mask by node of those that are not just of points and lags."""
    items, offsets = points.circuit.arguments(maxima)
    rows, target = points.differences(items), maxima[owners(offsets)]
    is_broken = np.zeros(len(points.circuit), bool)
    fits = rows.fits & (rows.target == 0) & np.isclose(rows.scale, 1, rtol=1e-12, atol=0)
    while len(broken := target[(~fits | is_broken[rows.source]) & ~is_broken[target]]):
        is_broken[broken] = True
    rows = replace(rows, target=target)[~is_broken[target]]
    return Arcs.of(rows, filled(-1, len(rows.source))), is_broken


def sort_clauses(points: Points, clauses: Clauses, atoms: int, is_broken: Array) -> Sorted:
    circuit, offsets, conditions = points.circuit, clauses.offsets, clauses.conditions
    rows, is_guard = points.differences(conditions, *clauses.addends), points.is_part(conditions.node)
    is_timed = rows.fits & (rows.source != rows.target) & ~is_broken[rows.source]
    is_timed &= circuit.op[rows.target] <= Op.VARIABLE
    is_timeless, (least, most) = rows.fits & (rows.source == rows.target), rows.lag.bounds(circuit)
    holds = sum_rows(is_timeless & (most <= 0), offsets) > 0
    is_known = sum_rows(is_timed | is_guard | (is_timeless & (least > 0)), offsets) == lengths(offsets)
    timed = np.where(is_known & ~holds, sum_rows(is_timed, offsets), 0)

    def guarded(at: Array) -> Differences:
        clause, own = clauses.clause[at], rows[at]
        others = spans(offsets[clause], lengths(offsets)[clause])
        owner, guards = np.arange(len(at)).repeat(lengths(offsets)[clause]), is_guard[others]
        lag = own.lag.waived(owner[guards], conditions[others[guards]])
        return replace(own, lag=lag)

    single = (is_timed & (timed == 1)[clauses.clause]).nonzero()[0]
    double = (is_timed & (timed == 2)[clauses.clause]).nonzero()[0]
    one, other, clause = guarded(double[::2]), guarded(double[1::2]), clauses.clause[double[::2]]
    pairs = Disjunctions(one.source, one.target, one.lag, other.lag)
    is_pair = (one.source == other.target) & (one.target == other.source)
    is_pair &= ~one.gate.symbolic & ~other.gate.symbolic
    is_window = is_pair & (one.source * one.target == 0) & one.lag.is_constant & other.lag.is_constant
    is_pair &= (one.source * one.target > 0) & owned_choices(points.support, pairs)[2]

    fits = holds | (timed == 1)
    fits[clause] = is_pair | is_window
    covered = np.bincount(clauses.atom, ~fits, atoms) == 0
    single, kept = single[covered[clauses.atom[clauses.clause[single]]]], covered[clauses.atom[clause]]
    arcs = Arcs.of(guarded(single), clauses.atom[clauses.clause[single]])
    return Sorted(covered, arcs, pairs[is_pair & kept], _windows(points, pairs[is_window & kept]))


def _windows(points: Points, pairs: Disjunctions) -> tuple[Array, Array, Array]:
    point, lags = pairs.one + pairs.other, np.array([pairs.ahead.const, pairs.behind.const])
    before, after = np.where(pairs.one > 0, lags, lags[::-1]) / points.stride[point]
    begin, end = np.floor(1e-9 - before) + 1, np.ceil(after - 1e-9)
    return point[begin < end], begin[begin < end], end[begin < end]


def flagged_disjunctions(
    points: Points, arcs: Arcs, levels: list[Terms]
) -> tuple[Flags, Disjunctions, Array]:
    """Two opposite arcs of which a Boolean with no other use lifts one or the other, also by a big M.

    Also returns which arcs they are.
    """
    circuit = points.circuit
    switches, fits = Switches.of(points.support, arcs.lag)
    fits &= (switches.cases == 2) & (arcs.source * arcs.target > 0) & (arcs.atom >= 0)
    fits &= circuit.op[arcs.source] == Op.VARIABLE
    at = fits.nonzero()[0][stable_order(switches.first[fits])]
    alike = runs(switches.first[at])
    at = at[alike[:-1][lengths(alike) == 2] + np.arange(2)[:, None]]
    at = at[:, (arcs.source[at] == arcs.target[at[::-1]]).all(axis=0)]
    rows = at.ravel()
    tables, order = Tables(points.support, arcs.lag[rows]), np.arange(len(rows))
    off, on = (tables.at(order, switches[rows], filled(value, len(rows))).reshape(2, -1) for value in (0, 1))
    span = (circuit.sizes[circuit.first[arcs.source[at]]] - 1) * points.stride[arcs.source[at]]
    usable = (np.abs(on - off) >= span / 2).all(axis=0) & ((on > off).sum(axis=0) == 1)
    if usable.any():
        others = [np.delete(levels[0].node, arcs.atom[at[:, usable]].ravel()), *(t.node for t in levels[1:])]
        usable &= ~circuit.reachable(join(others, np.int32))[circuit.variable_nodes[switches.first[at[0]]]]
        variable = switches.first[at[0]]  # an atom may hold more arcs than these
        nodes = np.delete(arcs.lag.parts.node, spans(arcs.lag.offsets[rows], lengths(arcs.lag.offsets)[rows]))
        usable &= ~np.isin(variable, join([points.support.first[nodes], points.support.second[nodes]]))
    at, value, (ahead, behind) = at[:, usable], (on > off)[0, usable], np.maximum(on, off)[:, usable]
    one, other, lag = arcs.source[at[0]], arcs.target[at[0]], Amounts.constant(ahead)
    flags = Flags(switches.first[at[0]], value, Arcs(one, other, lag, arcs.atom[at[0]]))
    return flags, Disjunctions(one, other, lag, Amounts.constant(behind)), at.ravel()


def merge_linked(points: Points, arcs: Arcs, busy: Array) -> bool:
    """A variable that equals whichever of some alternative starts is in use joins their point."""
    size = len(points.circuit)
    is_merged = np.bincount(points.alias, minlength=size) > 1
    arcs = arcs[(arcs.lag.const == 0) & (sum_rows(~arcs.lag.waives, arcs.lag.offsets) == 0)]
    is_link = (
        np.isin(arcs.source * size + arcs.target, arcs.target * size + arcs.source) & is_merged[arcs.source]
    )
    is_link &= ~np.isin(arcs.target, busy) & (points.stride[arcs.source] == points.stride[arcs.target])
    points.alias[arcs.target[is_link]] = arcs.source[is_link]
    return bool(is_link.any())


def without_implied(circuit: Circuit, arcs: Arcs) -> Arcs:
    """Drop arcs such as those to the makespan from all but the last task of each job."""
    hub = np.full(len(circuit), -1)  # by point: its arc to the point that has most
    order = stable_order(np.bincount(arcs.target)[arcs.target])
    hub[arcs.source[order]] = order
    step = ((hub[arcs.target] >= 0) & (hub[arcs.source] != np.arange(len(arcs)))).nonzero()[0]
    step = step[arcs.target[hub[arcs.source[step]]] == arcs.target[hub[arcs.target[step]]]]
    direct, onward = hub[arcs.source[step]], hub[arcs.target[step]]
    (least, most), marks, const = arcs.lag.bounds(circuit), arcs.lag.fingerprints(), arcs.lag.const
    slack = np.where(marks[step] == marks[direct], const[step] - const[direct], least[step] - most[direct])
    slack += least[onward]
    # Around a cycle the slacks add up to 0 at most, so not all of its arcs can go.
    is_implied = (slack > 0) | ((slack == 0) & (arcs.source[step] < arcs.target[step]))
    return arcs[np.delete(np.arange(len(arcs)), direct[is_implied])]
