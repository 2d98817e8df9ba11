"""Resources, and what each point takes of them in each case of its choices."""

from dataclasses import dataclass, replace

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.circuit.operations import RESOURCES, task_places
from lsm.compiler.columns import (
    Array,
    filled,
    fingerprint,
    groups,
    join,
    owners,
    reduce_rows,
    runs,
    stable_order,
)
from lsm.compiler.schedules.amounts import Amounts, Switches, Tables
from lsm.compiler.schedules.points import Points
from lsm.compiler.tabular import Tabular


@dataclass(frozen=True)
class Tasks(Tabular):
    """While the choices `first` and `second` are in its `case`, a task starts `offset` after its point."""

    point: Array
    first: Array
    second: Array
    case: Array
    resource: Array
    rank: Array  # its row and column in the resource's set-up times
    offset: Array
    length: Array
    use: Array


NO_TASKS = Tasks(*[filled(0, 0)] * 6, *[filled(0, 0, np.float64)] * 3)


@dataclass(frozen=True)
class Setups:
    """The time that must pass between the end of one task and the start of the next, by their ranks."""

    times: Array
    binds_all: bool = False  # whether that goes for all later tasks too, and is not implied
    first: Array | None = None  # the earliest time of each task's point if it comes first


@dataclass(frozen=True)
class Resources:
    tasks: Tasks
    capacity: Amounts
    is_machine: Array  # whether it runs just one task at a time
    setups: dict[int, Setups]

    @staticmethod
    def machines(tasks: Tasks, count: int, setups: dict[int, Setups]) -> "Resources":
        return Resources(tasks, Amounts.constant(np.ones(count)), np.ones(count, bool), setups)

    def __add__(self, other: "Resources") -> "Resources":
        count = len(self.capacity)
        return Resources(
            Tasks.concat([self.tasks, replace(other.tasks, resource=other.tasks.resource + count)]),
            Amounts.concat([self.capacity, other.capacity]),
            join([self.is_machine, other.is_machine], bool),
            self.setups | {count + number: setups for number, setups in other.setups.items()},
        )

    def merged(self) -> "Resources":
        """A plain machine with just the tasks of one with set-up times becomes part of those."""
        tasks, marks, setups = self.tasks, np.zeros(len(self.capacity), np.uint64), dict(self.setups)
        np.add.at(marks, tasks.resource, fingerprint(tasks.point, tasks.first, tasks.second, tasks.case))
        keeper = {marks[number]: number for number in setups}
        rows = dict(groups(tasks.resource))
        is_kept = np.ones(len(marks), bool)
        for number in np.flatnonzero(self.is_machine & np.isin(marks, list(keeper)) & (marks != 0)).tolist():
            if number not in setups:
                into = keeper[marks[number]]
                plain, own = (
                    tasks[rows[r][np.lexsort((tasks.case[rows[r]], tasks.point[rows[r]]))]]
                    for r in (number, into)
                )
                plain, own = plain[stable_order(own.rank)], own[stable_order(own.rank)]
                lags = (
                    (plain.offset + plain.length - own.offset - own.length)[:, None]
                    + own.offset
                    - plain.offset
                )
                setups[into] = replace(setups[into], times=np.maximum(setups[into].times, lags))
                is_kept[number] = False
        return replace(self, tasks=tasks[is_kept[tasks.resource]], setups=setups)


def declared_resources(points: Points, atoms: Terms) -> tuple[Resources, Array]:
    """Those of NoOverlap and Cumulative, and which atoms they are. Their starts become points."""
    circuit, support = points.circuit, points.support
    rows = (np.isin(circuit.op[atoms.node], RESOURCES) & (atoms.coef > 0) & (atoms.const == 0)).nonzero()[0]
    arguments, offsets = circuit.arguments(atoms.node[rows])
    places, by_resource = task_places(offsets)
    starts = points.sums(arguments[places])
    node, stride = points.widest(starts, points.is_free[starts.node] & (starts.coef > 0))
    points.add(node[node > 0], stride[node > 0])

    start, length, use = (points.differences(arguments[places + k]) for k in range(3))
    capacity = points.differences(arguments[offsets[:-1]])
    switches, fits = Switches.of(support, start.lag, length.lag, use.lag)
    fits &= start.fits & (start.target == 0) & (start.scale == 1) & ~start.gate.symbolic
    fits &= (start.source > 0) | start.lag.is_constant
    for amount in (length, use):
        fits &= amount.fits & (amount.source + amount.target == 0)
    fits &= circuit.bounds(arguments[places + 2])[0] >= 0
    taken = reduce_rows(np.logical_and, fits, by_resource)
    taken &= capacity.fits & (capacity.source + capacity.target == 0)

    chosen, resource = taken[owners(by_resource)].nonzero()[0], (taken.cumsum() - 1)[owners(by_resource)]
    tables, found = [Tables(support, amount.lag[chosen]) for amount in (start, length, use)], [NO_TASKS]
    for task, case in switches[chosen].all_cases():
        used = tables[2].at(task, switches[chosen[task]], case) > 0
        task, case = task[used], case[used]
        at, own = chosen[task], switches[chosen[task]]
        amounts = (table.at(task, own, case) for table in tables)
        found.append(Tasks(start.source[at], own.first, own.second, case, resource[at], 0 * at, *amounts))
    tasks = Tasks.concat(found)
    tasks, limit = tasks[tasks.length > 0], capacity.lag[taken]
    leaves_room = (2 * tasks.use <= limit.const[tasks.resource] * (1 + 1e-9)) | (
        tasks.use > limit.const[tasks.resource]
    )
    is_machine = limit.is_constant & (np.bincount(tasks.resource, leaves_room, len(limit)) == 0)
    if not circuit.deals:
        tasks = replace(tasks, point=_merge_alternatives(points, tasks))
    for variables in (tasks.first, tasks.second):
        points.is_free[circuit.variable_nodes[variables[variables >= 0]]] = False
    return Resources(tasks, limit, is_machine, {}), rows[taken]


def _merge_alternatives(points: Points, tasks: Tasks) -> Array:
    """Starts of which a choice puts only one to use become one point. Returns each task's point."""
    size = len(points.circuit)
    choice = np.where((tasks.first == tasks.second) & (tasks.point > 0), tasks.first, -1) + 1
    mergeable = np.ones(len(points.circuit.sizes) + 1, bool)
    mergeable[0] = False
    for keys in ((tasks.point, choice), (choice * size + tasks.case, tasks.point)):
        order = np.lexsort(keys[::-1])
        alike = runs(keys[0][order])
        varies = keys[1][order[alike[:-1]]] != keys[1][order[alike[1:] - 1]]
        mergeable[choice[order[varies[owners(alike)]]]] = False
    leader = np.zeros(len(mergeable), np.int64)
    leader[choice] = tasks.point
    mergeable[choice[points.stride[tasks.point] != points.stride[leader[choice]]]] = False
    points.alias[tasks.point[mergeable[choice]]] = leader[choice[mergeable[choice]]]
    merged: Array = points.alias[tasks.point]
    return merged
