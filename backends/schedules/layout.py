"""Lays a schedule out for the kernels."""

from dataclasses import replace
from typing import Any

import numpy as np

from lsm.backends.schedules.graph import Graph
from lsm.backends.schedules.seating import Seating, lane_fields, seating_of, shares_of, task_fields
from lsm.backends.schedules.shop import NEVER, Charge, Formula, Part, Point, Seat
from lsm.compiler.columns import (
    Array,
    distinct,
    filled,
    group_offsets,
    join,
    offsets_of,
    owners,
    spans,
    stable_order,
)
from lsm.compiler.lower import Problem
from lsm.compiler.native import Records
from lsm.compiler.proximity.block import index_by
from lsm.compiler.schedules import Schedule
from lsm.compiler.schedules.amounts import Switches


def fields(schedule: Schedule, graph: Graph, rest: Problem, is_free: Array) -> dict[str, Any]:
    """Those of a `Shop` that describe the schedule, made anew."""
    resources, count = schedule.resources, len(schedule.low)
    is_ring = np.full(len(resources.capacity), not graph.is_listed)
    lists = len(schedule.sequences.deals.deal_of) if schedule.sequences else 0
    is_ring[list(resources.setups)] = is_ring[:lists] = True
    tasks = resources.tasks
    is_fixed = (tasks.point == 0) & is_ring[tasks.resource]
    shares, lane, demand = shares_of(schedule, tasks[~is_fixed], is_ring)
    seating = seating_of(tasks[~is_fixed], is_ring, lane, demand)
    seat_point = seating.tasks.point[seating.leader]
    arcs, arc_of, seat_arc, seat_exit = _arcs(schedule, graph, seat_point, seating.on_lane, len(is_ring))
    by_point = stable_order(schedule.charges.point)
    first_shift = len(arcs["source"])
    slots = join(
        [arc_of, first_shift + stable_order(by_point), first_shift + len(by_point) + np.arange(len(is_ring))]
    )
    shares.columns["amount"] += first_shift + len(by_point)
    charges = schedule.charges[by_point]
    calendars, of_tasks = task_fields(schedule, seating, tasks[is_fixed])
    points, is_awkward = _points(
        schedule, graph, rest, seating, of_tasks["tasks"].columns[1:][: len(seating.tasks)]
    )
    variables = (schedule.point >= 0).nonzero()[0]
    variables_by, variable = index_by(schedule.point[variables], count, variables)
    return {
        **arcs,
        **_amounts(schedule, slots),
        **_seats(schedule, is_free, seating, seat_arc, seat_exit),
        **lane_fields(shares, seating),
        **of_tasks,
        "points": points,
        "is_awkward": is_awkward,
        "first_shift": first_shift,
        "leader": graph.leader,
        "plain_order": graph.order,
        "charges": Records(
            Charge,
            len(by_point),
            level=charges.level,
            shape=charges.shape,
            weight=charges.weight,
            slope=charges.slope,
        ),
        "calendars": calendars.offsets,
        "banned_from": calendars.begin,
        "banned_to": calendars.end,
        "has_free_orders": bool(lists or resources.setups),
        "point_of": schedule.point,
        "variables_by": variables_by,
        "variable": variable,
        "is_listed": graph.is_listed,
        "unit": float(np.mean(tasks.length[(tasks.point > 0) & (tasks.length > 0)].tolist() or [1])),
    }


def _arcs(
    schedule: Schedule, graph: Graph, seat_point: Array, on_lane: Array, rings: int
) -> tuple[dict[str, Any], Array, Array, Array]:
    """Also where each of the schedule's arcs went, and the arc and the exit of each seat and each ring."""
    count, arcs = len(schedule.low), schedule.arcs
    ahead, behind, seated = (~graph.is_back).nonzero()[0], graph.is_back.nonzero()[0], (~on_lane).nonzero()[0]
    into, entries = _padded(join([arcs.target[ahead], seat_point[seated]]), count)
    out, exits = _padded(join([arcs.source[ahead], seat_point[seated]]), count)
    no_arc = int(into[-1])
    back, behind = index_by(arcs.source[behind], count, behind)
    arc_of = np.empty(len(arcs), np.int64)
    arc_of[ahead], arc_of[behind] = entries[: len(ahead)], no_arc + 2 + np.arange(len(behind))
    source, target, seat_of = np.full((3, no_arc + 2 + len(behind)), [[count], [count], [-1]], np.int32)
    target[:no_arc], seat_of[entries[len(ahead) :]] = owners(into), seated
    source[arc_of], target[arc_of] = arcs.source, arcs.target
    out_arc = np.full(out[-1] + 1, no_arc)
    out_arc[exits[: len(ahead)]] = arc_of[ahead]
    # All rings share one arc and one exit, which nothing reads.
    seat_arc, seat_exit = (
        join([filled(-1, len(on_lane)), filled(end, rings)]).copy() for end in (no_arc + 1, int(out[-1]))
    )
    seat_arc[seated], seat_exit[seated] = entries[len(ahead) :], exits[len(ahead) :]
    columns = {"into": into, "out": out, "out_arc": out_arc, "source": source, "target": target}
    return (
        columns | {"seat_of": seat_of, "no_arc": no_arc, "back": back + no_arc + 2},
        arc_of,
        seat_arc,
        seat_exit,
    )


def _padded(points: Array, count: int) -> tuple[Array, Array]:
    """Offsets that give each point at least two entries, and the entry of each item."""
    counts = np.bincount(points, minlength=count)
    offsets, entries = offsets_of(np.maximum(counts, 2)), np.empty(len(points), np.int64)
    entries[stable_order(points)] = spans(offsets[:-1], counts)
    return offsets, entries


def _switch_columns(switches: Switches) -> dict[str, Array]:
    first, second = (np.where(c < 0, len(switches.sizes), c) for c in (switches.first, switches.second))
    return {"first": first, "second": second, "stride": switches.stride}


def _by_variable(switches: Switches, rows: Array) -> tuple[Array, Array]:
    """For each variable the rows that have a switch with it, as offsets and rows."""
    width = int(rows.max(initial=0)) + 1
    keys = distinct(
        join([c[c >= 0] * np.int64(width) + rows[c >= 0] for c in (switches.first, switches.second)])
    )
    return group_offsets(keys // width, len(switches.sizes)), keys % width


def _amounts(schedule: Schedule, slots: Array) -> dict[str, Any]:
    tables, amounts, nowhere = schedule.tables, schedule.tables.amounts, len(schedule.low)
    switches = replace(tables.switches, sizes=schedule.sizes)
    amount = np.full(slots.max() + 1, NEVER)
    amount[slots] = amounts.const
    rows, others = (~amounts.is_constant).nonzero()[0], filled(nowhere, len(schedule.resources.capacity))
    source, target = (
        join([end, schedule.charges.point, others])[rows]
        for end in (schedule.arcs.source, schedule.arcs.target)
    )
    formulas_by, formula = _by_variable(switches, rows.searchsorted(amounts.row))
    first, stop = amounts.offsets[rows], amounts.offsets[rows + 1]
    return {
        "amount": amount,
        "formulas": Records(
            Formula,
            len(rows),
            amount=slots[rows],
            const=amounts.const[rows],
            first=first,
            stop=stop,
            source=source,
            target=target,
        ),
        "parts": Records(
            Part,
            len(amounts.row),
            **_switch_columns(switches),
            origin=tables.origin,
            coef=amounts.parts.coef,
            const=amounts.parts.const,
            waives=amounts.waives,
        ),
        "table": tables.table,
        "formulas_by": formulas_by,
        "formula": formula,
    }


def _seats(schedule: Schedule, is_free: Array, seating: Seating, arc: Array, exit: Array) -> dict[str, Any]:
    own, count = seating.tasks[seating.leader], len(seating.leader)
    switches = Switches(own.first, own.second, schedule.sizes)
    origin = offsets_of(switches.cases)
    task_of = np.zeros(origin[-1], np.int32)
    task_of[origin[seating.seat] + seating.tasks.case] = 1 + np.arange(len(seating.tasks))
    seats_by, seat = _by_variable(switches, np.arange(count))
    is_shared = np.zeros(len(schedule.sizes), bool)
    is_shared[owners(seats_by)[own.point[seat] != own.point[seat[seats_by[owners(seats_by)]]]]] = True
    is_free = (own.first == own.second) & (own.first >= 0) & (is_free & ~is_shared)[own.first]
    seats = Records(Seat, len(arc), point=len(schedule.low), arc=arc, exit=exit)
    for number, setups in schedule.resources.setups.items():
        seats.columns["task"][count + number] = 0 if setups.first is None else 1 + len(seating.tasks) + number
    for name, column in (
        _switch_columns(switches) | {"origin": origin[:-1], "point": own.point, "is_free": is_free}
    ).items():
        seats.columns[name][:count] = column
    return {"seats": seats, "first_ring": count, "task_of": task_of, "seats_by": seats_by, "seat": seat}


def _points(
    schedule: Schedule, graph: Graph, rest: Problem, seating: Seating, tasks: Array
) -> tuple[Records[Point], Array]:
    """Also which of them are awkward."""
    count, charges, seat_point = len(schedule.low), schedule.charges, seating.tasks.point[seating.leader]
    variables = (schedule.point >= 0).nonzero()[0]
    calendar, watchers = np.zeros((2, count), np.int64)
    calendar[schedule.point[variables]] = schedule.calendar[variables]
    np.bitwise_or.at(watchers, schedule.point[variables], rest.space.variables.columns["watchers"][variables])
    objectives = sum(1 << number for number, plan in enumerate(rest.plans) if plan.level)
    gains = np.bincount(charges.point, charges.weight * charges.slope < 0, count) + (
        watchers & objectives != 0
    )
    span = np.full(count, np.inf)
    np.minimum.at(span, seating.tasks.point, seating.tasks.length)
    seats, by_charge = group_offsets(seat_point, count), group_offsets(charges.point, count)
    points = Records(
        Point,
        count,
        low=schedule.low,
        high=schedule.high,
        stride=schedule.stride,
        calendar=calendar,
        offset=graph.offset,
        span=np.where(span < np.inf, span, 0),
        first_seat=seats[:-1],
        first_lane_seat=seats[:-1] + np.bincount(seat_point[~seating.on_lane], minlength=count),
        stop_seat=seats[1:],
        first_charge=by_charge[:-1],
        stop_charge=by_charge[1:],
        is_watched=watchers != 0,
        gains_by_waiting=gains > 0,
    )
    is_awkward = (calendar > 0) | schedule.is_off_grid
    is_awkward[seating.tasks.point[(tasks["calendar"] > 0) | (tasks["reach"] > 0)]] = True
    return points, is_awkward
