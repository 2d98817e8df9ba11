"""A schedule as its specialist sees it, with the points numbered from 0, which is time 0."""

from dataclasses import dataclass, replace

import numpy as np

from lsm.compiler.circuit import Op, Terms
from lsm.compiler.columns import Array, distinct, join
from lsm.compiler.schedules import grid
from lsm.compiler.schedules.amounts import Amounts, Tables
from lsm.compiler.schedules.calendars import Calendars
from lsm.compiler.schedules.charges import Charges
from lsm.compiler.schedules.points import Points
from lsm.compiler.schedules.precedences import Arcs, Flags, without_implied
from lsm.compiler.schedules.resources import Resources
from lsm.compiler.schedules.sequences import Sequences
from lsm.compiler.structure.outline import Outline, Structure
from lsm.compiler.tabular import TooLarge

_LATEST = 2.0**48  # times are doubles


@dataclass(frozen=True, eq=False)
class Schedule(Structure):
    # By variable, with any that `sequences` adds:
    sizes: Array
    point: Array  # or -1
    calendar: Array
    # By point:
    stride: Array  # 0 if it is no variable's
    is_off_grid: Array
    low: Array
    high: Array

    arcs: Arcs
    longest_lags: Array
    resources: Resources
    largest_capacities: Array
    charges: Charges
    tables: Tables  # of the arcs' lags, the charges' shifts and the capacities, in that order
    calendars: Calendars
    flags: Flags
    sequences: Sequences | None
    is_dealt: Array  # by variable of the model
    is_faithful: bool  # whether its solutions are known to be just those of the atoms that it covers


@dataclass(frozen=True)
class Draft:
    """What was found, with nodes for points."""

    covered: list[Array]
    arcs: Arcs
    resources: Resources
    charges: Charges
    flags: Flags
    sequences: Sequences | None
    calendar: Array
    calendars: Calendars
    is_faithful: bool


def numbered(points: Points, outline: Outline, draft: Draft) -> Schedule:
    """Number the points that are in use, and move constant limits into their ranges."""
    circuit, arcs, charges, tasks = points.circuit, draft.arcs, draft.charges, draft.resources.tasks
    variables, sequences = (points.stride[circuit.variable_nodes] > 0).nonzero()[0], draft.sequences
    leaders = points.alias[circuit.variable_nodes[variables]]
    nodes = distinct(join([np.zeros(1), leaders, arcs.source, arcs.target, charges.point, tasks.point]))
    number, sizes = nodes.searchsorted, join([circuit.sizes, *([sequences.new_sizes] if sequences else [])])
    point = np.full(len(sizes), -1)
    point[variables] = number(leaders)
    stride = points.stride[nodes] * (circuit.op[nodes] == Op.VARIABLE)
    low, high = np.where(stride, 0, circuit.bounds(Terms.nodes(nodes, True))[0]), np.full(len(nodes), np.inf)
    np.maximum.at(low, point[variables], outline.low[variables] * points.stride[leaders])
    np.minimum.at(high, point[variables], outline.high[variables] * points.stride[leaders])
    if sequences:
        sequences, pinned = replace(sequences, point=number(sequences.point)), point[sequences.pinned]
        np.minimum.at(
            high,
            join([sequences.point, pinned[pinned > 0]]),
            np.append(sequences.high, low[pinned[pinned > 0]]),
        )
    is_release = (arcs.source == 0) & arcs.lag.is_constant
    np.maximum.at(low, number(arcs.target[is_release]), arcs.lag.const[is_release])
    is_deadline = (charges.level == 0) & charges.shift.is_constant & (charges.point > 0)
    np.minimum.at(high, number(charges.point[is_deadline]), -charges.shift.const[is_deadline])
    arcs, charges = without_implied(circuit, arcs[~is_release]), charges[~is_deadline]
    if np.abs(low).max() + np.abs(tasks.offset).max() + tasks.length.sum() > _LATEST:
        raise TooLarge

    def renumbered(arcs: Arcs) -> Arcs:
        return replace(arcs, source=number(arcs.source), target=number(arcs.target))

    arcs = grid.rounded_arcs(renumbered(arcs), stride)
    resources = replace(draft.resources, tasks=replace(tasks, point=number(tasks.point)))
    resources = grid.rounded_resources(resources, stride)
    return Schedule(
        name="schedule",
        covered=draft.covered,
        sizes=sizes,
        point=point,
        calendar=np.pad(draft.calendar, (0, len(sizes) - len(draft.calendar))),
        stride=stride,
        is_off_grid=grid.is_off_grid(circuit, arcs, resources, stride),
        low=grid.rounded_up(low, stride),
        high=np.minimum(high, 4 * _LATEST),
        arcs=arcs,
        longest_lags=arcs.lag.bounds(circuit)[1],
        resources=resources,
        largest_capacities=draft.resources.capacity.bounds(circuit)[1],
        charges=replace(charges, point=number(charges.point)),
        tables=Tables(points.support, Amounts.concat([arcs.lag, charges.shift, draft.resources.capacity])),
        calendars=draft.calendars,
        flags=replace(draft.flags, arcs=renumbered(draft.flags.arcs)),
        sequences=sequences,
        is_dealt=points.is_dealt,
        is_faithful=draft.is_faithful,
    )
