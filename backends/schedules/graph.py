"""Which arcs the order of the points follows, and whether times can come from the arcs alone."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit.operations import component_roots
from lsm.compiler.columns import Array, distinct, is_uniform, runs, sum_rows
from lsm.compiler.native import Indices, Struct, entry
from lsm.compiler.proximity.block import index_by
from lsm.compiler.schedules import Schedule

_FEW_UNRULY = 0.03  # arcs for each point; these are merely priced
_LARGEST_JOB = 0.15  # of all points, for those that maximum lags tie together to be placed as one


class Digraph(Struct):
    out: Indices
    target: Indices
    waiting: Indices
    order: Indices


@entry
def peel(graph: Digraph) -> int:
    """Kahn's topological sort. Returns how many points it could place."""
    count = done = 0
    for point in range(len(graph.order)):
        graph.order[count] = point
        count += graph.waiting[point] == 0
    while done < count:
        for arc in range(graph.out[graph.order[done]], graph.out[graph.order[done] + 1]):
            graph.waiting[graph.target[arc]] -= 1
            if not graph.waiting[graph.target[arc]]:
                graph.order[count] = graph.target[arc]
                count += 1
        done += 1
    return count


def sorted_points(count: int, source: Array, target: Array) -> Array:
    """Those that no cycle leads to, each after the sources of its arcs."""
    out, targets = index_by(source, count, target)
    graph = Digraph(out=out, target=targets, waiting=np.bincount(target, minlength=count), order=count)
    return graph.order[: peel(graph)]


@dataclass(frozen=True)
class Graph:
    offset: Array  # by point: where its first task starts
    is_back: Array  # by arc
    leader: Array  # by point; see `Shop`
    order: Array
    is_listed: bool
    is_tangled: bool  # whether two points share two machines, so that a move on one is a move on both
    is_simple: bool  # whether some order gives a best schedule with no point waiting


def graph_of(schedule: Schedule) -> Graph:
    count, arcs, tasks = len(schedule.low), schedule.arcs, schedule.resources.tasks
    offset, latest = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(offset, tasks.point, tasks.offset)
    np.maximum.at(latest, tasks.point, tasks.offset)
    has_tasks = offset < np.inf
    offset = np.where(has_tasks, offset, 0) * (np.arange(count) > 0)
    matters = (has_tasks | (np.bincount(arcs.source, minlength=count) > 0))[arcs.target] & (arcs.source > 0)
    is_guarded = matters & (sum_rows(arcs.lag.waives, arcs.lag.offsets) > 0)
    is_negative = schedule.longest_lags + offset[arcs.target] - offset[arcs.source] < 0
    is_back = matters & is_negative & (schedule.longest_lags < 0) & (schedule.stride[arcs.target] > 0)
    order = sorted_points(count, arcs.source[~is_back], arcs.target[~is_back])
    is_forced = schedule.stride[arcs.target] == 0
    for may_turn in (is_guarded | (schedule.longest_lags <= 0), ~is_forced):
        if len(order) < count:
            in_cycle = np.ones(count, bool)
            in_cycle[order] = False
            in_cycle[sorted_points(count, arcs.target[~is_back], arcs.source[~is_back])] = False
            closes = in_cycle[arcs.source] & in_cycle[arcs.target] & (arcs.source >= arcs.target)
            is_back |= may_turn & ~is_forced & closes
            order = sorted_points(count, arcs.source[~is_back], arcs.target[~is_back])

    # A point that just follows another, such as an end, is never so late that it pulls that one along.
    followed = np.zeros(count, np.int64)
    followed[arcs.target[~is_back]] = arcs.source[~is_back]
    followed[arcs.target[~is_back & (followed[arcs.target] != arcs.source)]] = followed[has_tasks] = 0
    unruly = np.count_nonzero(
        np.where(is_back, followed[arcs.source] != arcs.target, is_guarded & schedule.is_faithful)
    )
    is_rigid = _has_rigid_points(schedule)
    is_listed = is_rigid or not schedule.resources.is_machine[tasks.resource].all()
    is_listed |= bool(unruly > max(2, _FEW_UNRULY * count) or (tasks.first[tasks.point == 0] >= 0).any())
    tangled = _tangled_points(schedule)
    is_listed |= 2 * tangled > count and not schedule.resources.setups
    is_simple = not (is_rigid or (is_back | is_guarded | (matters & is_negative)).any())
    leader = component_roots(count, np.column_stack([arcs.source[is_back], arcs.target[is_back]]))
    if not is_listed or np.bincount(leader).max() > _LARGEST_JOB * count:
        leader = np.arange(count)
    return Graph(offset, is_back, leader, order, is_listed, tangled > 0, is_simple)


def _tangled_points(schedule: Schedule) -> int:
    """About how many points are on two resources at once that another is on too."""
    tasks = schedule.resources.tasks
    tasks = tasks[np.lexsort((tasks.resource, tasks.case, tasks.second, tasks.first, tasks.point))]
    one, other = tasks[np.arange(len(tasks) - 1)], tasks[np.arange(1, len(tasks))]
    at_once = (one.point == other.point) & (one.point > 0)
    at_once &= (one.case == other.case) | (one.first != other.first) | (one.second != other.second)
    pairs = (one.resource * len(schedule.resources.capacity) + other.resource)[at_once]
    _, which, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    return len(distinct(one.point[at_once][counts[which] > 1]))


def _has_rigid_points(schedule: Schedule) -> bool:
    """Whether a point has tasks that start apart, as a job that may not wait does, or share a resource."""
    tasks = schedule.resources.tasks
    tasks = tasks[tasks.point > 0]
    switch = (tasks.first + 1) * (len(schedule.point) + 1) + tasks.second + 1
    for key, is_offset in ((tasks.offset, True), (tasks.resource, False)):
        order = np.lexsort((tasks.case, switch, key * (not is_offset), tasks.point))
        point, own, case, key = tasks.point[order], switch[order], tasks.case[order], key[order]
        if is_offset:
            is_mixed = ~is_uniform(own, runs(point)) & ~is_uniform(key, runs(point))
            if is_mixed.any() or not is_uniform(key, runs(point, own, case)).all():
                return True
        elif not is_uniform(own, runs(point, key)).all() or len(runs(point, key, case)) <= len(key):
            return True
    return False
