"""Lays out tasks: their seats, their machines' calendars and set-up times, and their lanes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lsm.backends.schedules.shop import NEVER, Lane, Share, Task
from lsm.compiler.columns import (
    Array,
    join,
    lengths,
    offsets_of,
    owners,
    runs,
    spans,
)
from lsm.compiler.native import Records
from lsm.compiler.schedules import Schedule
from lsm.compiler.schedules.calendars import Calendars
from lsm.compiler.schedules.resources import Tasks

_FLOAT_BITS = 40  # of a use that is no whole number
_DENSE = 0.15  # resources that this share of the points use are worth packing into one lane


@dataclass(frozen=True)
class Seating:
    """Tasks on lanes are merged where they coincide. Seats are sorted by point, machines first."""

    tasks: Tasks
    demand: Array
    seat: Array  # by task
    leader: Array  # by seat: one of its tasks
    on_lane: Array  # by seat


def shares_of(schedule: Schedule, tasks: Tasks, is_ring: Array) -> tuple[Records[Share], Array, Array]:
    """The resources' fields, each resource's lane, and each task's demand in its field."""
    count, capacity = len(is_ring), schedule.largest_capacities
    is_whole = (np.bincount(tasks.resource, tasks.use % 1, count) == 0) & (capacity < 2**_FLOAT_BITS)
    scale = np.where(is_whole, 1, 2.0**_FLOAT_BITS / np.maximum(capacity, 1e-9))
    most = np.floor(np.maximum(capacity, 0) * scale + 1e-3).astype(np.int64)
    bits = np.frexp(most + 1.0)[1] + 1
    is_dense = ~is_ring & (np.bincount(tasks.resource, minlength=count) > _DENSE * len(schedule.low))
    lane, shift, lanes, used = np.zeros(count, np.int64), np.zeros(count, np.int64), 0, 64
    for resource in is_dense.nonzero()[0].tolist():
        lanes, used = (lanes + 1, 0) if used + bits[resource] > 63 else (lanes, used)
        lane[resource], shift[resource], used = lanes - 1, used, used + bits[resource]
    lane[~is_dense & ~is_ring] = lanes + np.arange(np.count_nonzero(~is_dense & ~is_ring))
    on = (~is_ring).nonzero()[0]
    shares = Records(
        Share, len(on), lane=lane[on], shift=shift[on], scale=scale[on], most=most[on], amount=on
    )
    own = tasks.resource
    return (
        shares,
        lane,
        np.minimum(np.floor(tasks.use * scale[own]), most[own] + 1).astype(np.int64) << shift[own],
    )


def seating_of(tasks: Tasks, is_ring: Array, lane: Array, demand: Array) -> Seating:
    on_lane = ~is_ring[tasks.resource]
    where = np.where(on_lane, lane[tasks.resource], tasks.resource)
    keys = [tasks.point, on_lane, tasks.first, tasks.second, tasks.case, where, tasks.offset, tasks.length]
    order = np.lexsort((tasks.resource, *keys[::-1]))
    keys = [key[order] for key in keys]
    # Two tasks on one resource stay apart, since their sum might not fit its field.
    repeats = np.diff(tasks.resource[order], prepend=-1) == 0
    merged = runs(*keys, repeats.cumsum())[:-1]
    demand, keys = np.add.reduceat(demand[order], merged), [key[merged] for key in keys]
    alike = lengths(runs(*keys[:5]))
    layer = spans(0 * alike, alike)
    _, leader, seat = np.unique(
        owners(runs(*keys[:4])) * (layer.max() + 1) + layer, return_index=True, return_inverse=True
    )
    return Seating(replace(tasks[order[merged]], resource=keys[5]), demand, seat, leader, keys[1][leader])


def task_fields(schedule: Schedule, seating: Seating, fixed: Tasks) -> tuple[Calendars, dict[str, Any]]:
    """Tasks at fixed times become their machines' calendars."""
    tasks, on_lane, setups = seating.tasks, seating.on_lane[seating.seat], schedule.resources.setups
    count, known = len(schedule.resources.capacity), schedule.calendars
    first = len(known.offsets) - 1
    calendars = Calendars.of(
        join([owners(known.offsets), first + fixed.resource]),
        np.concatenate([known.begin, fixed.offset]),
        np.concatenate([known.end, fixed.offset + fixed.length]),
        first + count,
    )
    # Each machine has one more task, which stands before its first.
    records = Records(Task, 1 + len(tasks) + count, row=-1)
    size, origin, reach = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count)
    tables, origins, used = list[Array](), dict[int, int](), 0
    for number, own in setups.items():
        for table in (own.times, own.first):
            if table is not None and id(table) not in origins:  # identical machines share one
                tables.append(table.ravel())
                origins[id(table)], used = used, used + table.size
        size[number], origin[number] = len(own.times), origins[id(own.times)]
        records.columns["row"][1 + len(tasks) + number] = origins.get(id(own.first), -1)
        if own.binds_all:
            reach[number] = own.times.max() + tasks.length.max() if own.times.min() >= 0 else np.inf
    machine = np.where(on_lane, 0, tasks.resource)
    columns = {
        "resource": np.where(on_lane, tasks.resource, len(seating.leader) + tasks.resource),
        "offset": tasks.offset,
        "length": tasks.length,
        "demand": seating.demand,
        "calendar": (first + machine) * (lengths(calendars.offsets)[first + machine] > 0) * ~on_lane,
        "row": np.where((size[machine] > 0) & ~on_lane, origin[machine] + tasks.rank * size[machine], -1),
        "column": tasks.rank,
        "reach": np.where(on_lane, 0, reach[machine]),
    }
    for name, column in columns.items():
        records.columns[name][1 : 1 + len(tasks)] = column
    records.columns["length"][0] = NEVER
    return calendars, {"tasks": records, "setups": join(tables, np.float64)}


def lane_fields(shares: Records[Share], seating: Seating) -> dict[str, Any]:
    own, on_lane = shares.columns, seating.on_lane[seating.seat]
    count = int(own["lane"].max(initial=0)) + 1
    guard = np.zeros(count, np.int64)
    np.add.at(guard, own["lane"], np.int64(1) << (own["shift"] + np.frexp(own["most"] + 1.0)[1]))
    first = offsets_of(2 * np.bincount(seating.tasks.resource[on_lane], minlength=count) + 6)
    lanes = Records(Lane, count, first=first[:-1], guard=guard)
    return {"lanes": lanes, "shares": shares, "begin": int(first[-1]), "free": int(first[-1])}
