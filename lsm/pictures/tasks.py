"""What `NoOverlap`, `Cumulative` and `NoOverlap2D` are about: Gantt charts, use over time, and rectangles."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.explain.evaluation import attempt, calls, rests_on, turns
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.formatting import show_index
from lsm.pictures.kinds import (
    ACCENT,
    ALARM,
    MOST_SHAPES,
    WIDTH,
    Picture,
    colours,
    named,
    numbered,
    set_ticks,
    text,
    write_on,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lsm.result import Result

_MOST_TASKS, _MOST_LABELS, _MOST_PROFILES, _MOST_BINS = 100_000, 400, 8, 12
_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_WIDTHS = {"NoOverlap": 2, "Cumulative": 3, "NoOverlap2D": 4}  # of a task


@dataclass(frozen=True, eq=False)
class Boxes(Picture):
    """Each box is (x, y, width, height). With `lanes`, x is time and y the number of a lane."""

    boxes: Array
    labels: list[Any]
    lanes: list[Any] | None

    @property
    def height(self) -> float:
        return 5.5 if self.lanes is None else float(np.clip(0.9 + 0.32 * len(self.lanes), 1.6, 8))

    def draw(self, axes: Axes) -> None:
        from matplotlib.collections import PolyCollection

        corners = self.boxes[:, None, :2] + self.boxes[:, None, 2:] * _UNIT_SQUARE
        shades, is_large = colours(numbered(self.labels)[0].tolist()), len(self.boxes) > MOST_SHAPES // 2
        is_labelled = len(self.boxes) <= _MOST_LABELS
        style: dict[str, Any] = {"edgecolors": "white", "linewidths": 0.6 * is_labelled, "alpha": 0.9}
        axes.add_collection(PolyCollection(list(corners), facecolors=shades, rasterized=is_large, **style))
        axes.margins(0.01)
        axes.autoscale_view()
        inches = np.array([WIDTH - 1, self.height - 0.7]) / np.maximum(np.ptp(corners, axis=(0, 1)), 1e-9)
        if self.lanes is None:
            axes.set_aspect("equal")
            inches[:] = inches.min()
        else:
            set_ticks(axes.yaxis, self.lanes, 50)
            axes.set(xlabel="time", ylim=(len(self.lanes) - 0.5, -0.5))
            axes.tick_params(axis="y", length=0)
            axes.grid(axis="x")
        for box, label, shade in zip(self.boxes, self.labels, shades, strict=True) if is_labelled else ():
            room = box[2:] * inches
            if room[0] > 0.065 * len(text(label)) + 0.02 and room[1] > 0.11:
                x, y = box[:2] + box[2:] / 2
                write_on(axes, x, y, label, shade)


@dataclass(frozen=True, eq=False)
class Usage(Picture):
    """For each resource: its label, its tasks as (start, length, use), and its capacity."""

    resources: list[tuple[Any, Array, float]]

    @property
    def height(self) -> float:
        return 0.9 + 0.7 * len(self.resources)

    def draw(self, axes: Axes) -> None:
        for lane, (_, tasks, capacity) in enumerate(self.resources[::-1]):
            starts, lengths, uses = tasks.T
            times, at = np.unique(np.concatenate([starts, starts + lengths]), return_inverse=True)
            use = np.bincount(at, np.concatenate([uses, -uses])).cumsum()
            scale = 0.75 / (max(use.max(), capacity) or 1)
            style: dict[str, Any] = {"step": "post", "linewidth": 0, "rasterized": len(times) > MOST_SHAPES}
            if use.max() > capacity:
                axes.fill_between(times, lane, lane + scale * use, color=ALARM, **style)
            axes.fill_between(times, lane, lane + scale * np.minimum(use, capacity), color="#8fb4dc", **style)
            axes.axhline(lane + scale * capacity, color=ACCENT, linewidth=0.8, linestyle="--")
            where, label = (1, lane + scale * capacity), f" {text(capacity)}"
            axes.annotate(label, where, xycoords=("axes fraction", "data"), va="center", fontsize=8)
        axes.set_yticks(np.arange(len(self.resources)) + 0.37, [text(r[0]) for r in self.resources[::-1]])
        axes.tick_params(axis="y", length=0)
        axes.set(xlabel="time", xmargin=0.01, ylim=(0, len(self.resources) - 0.15))


@dataclass(frozen=True, eq=False)
class _Turn:
    """One call: the loop variables around it, and its tasks with the first loop variable of each."""

    index: dict[str, Any]
    labels: list[Any]
    tasks: Array
    capacity: float


def tasks_of(result: Result) -> Iterator[tuple[set[str], Picture]]:
    """Each picture, with the names that it rests on."""
    model = result.grounded
    lanes: list[tuple[str, _Turn]] = []
    shown: set[str] = set()
    for call, around in calls(model.program, *_WIDTHS):
        names = rests_on(model.program, syntax.names_used(around, call))
        name = _statement_at(model.program, call)
        found = _turns(model, result.world, call, around) if result.world else []
        if all(type(value) is int for turn in found for value in turn.index.values()):
            found.sort(key=lambda turn: named(turn.index))
        if call.name == "NoOverlap":
            lanes, shown = lanes + [(name, turn) for turn in found], shown | names
        elif call.name == "Cumulative" and found:
            yield names, _packed(name, found)
            resources = [(named(t.index) or name, t.tasks, t.capacity) for t in found[:_MOST_PROFILES]]
            some = f", {_MOST_PROFILES} of {len(found):,}" * (len(found) > _MOST_PROFILES)
            yield names, Usage(f"{name}: use and capacity{some}", resources)
        else:
            for turn in found[:_MOST_BINS]:
                yield names, Boxes(f"{name} {show_index(turn.index)}".strip(), turn.tasks, turn.labels, None)
    if lanes:
        yield shown, _gantt(lanes)


def _gantt(lanes: list[tuple[str, _Turn]]) -> Boxes:
    """A lane for each turn of each statement."""
    statements = list(dict.fromkeys(name for name, _ in lanes))
    titles = [(name,) * (len(statements) > 1 or not turn.index) + named(turn.index) for name, turn in lanes]
    rows = np.arange(len(lanes)).repeat([len(turn.tasks) for _, turn in lanes])
    tasks = np.concatenate([turn.tasks for _, turn in lanes])
    labels = [label for _, turn in lanes for label in turn.labels]
    return Boxes(", ".join(statements), _in_lanes(tasks, rows), labels, list(titles))


def _statement_at(program: syntax.Program, call: syntax.Call) -> str:
    before = [node for node in program.statements if node.place[1:3] <= call.place[1:3]]
    return getattr(before[-1], "name", None) or call.name if before else call.name


def _turns(model: Grounded, world: World, call: syntax.Call, around: Sequence[syntax.Clause]) -> list[_Turn]:
    place, given = call.place, call.arguments[0]
    parts = tuple(f"part {number}" for number in range(_WIDTHS[call.name]))
    numbers = tuple(syntax.Unary(place, "+", syntax.Name(place, part)) for part in parts)
    task = syntax.Display(place, "tuple", numbers)
    tasks = syntax.Comprehension(place, "list", task, (syntax.Loop(parts, given),))
    capacity = call.arguments[1] if len(call.arguments) > 1 else syntax.Literal(place, 1)
    wanted = syntax.Display(place, "tuple", (tasks, _owners(model.program, given), capacity))
    found, room = [], _MOST_TASKS
    with attempt(world, place) as frame:
        for index, value in islice(turns(frame, around, wanted), _MOST_TASKS):
            if value and value[0] and (room := room - len(value[0])) >= 0:
                rows = np.array(value[0], float)
                labels = value[1] if len(value[1]) == len(rows) else range(len(rows))
                if (kept := rows[:, 2 if call.name == "NoOverlap2D" else 1 :].min(axis=1) > 0).any():
                    found.append(_Turn(index, list(compress(labels, kept)), rows[kept], value[2]))
    return found if room >= 0 else []


def _owners(program: syntax.Program, tasks: syntax.Expression) -> syntax.Expression:
    """For each task the first loop variable of the comprehension that makes it, such as its job."""
    place = tasks.place
    for node in program.statements if isinstance(tasks, syntax.Name) else ():
        if isinstance(node, syntax.Let) and tasks.free_names == {node.name}:
            tasks = node.value
            if node.indices:
                tasks = syntax.Comprehension(place, "list", tasks, node.indices)
            break
    first = tasks.clauses[0] if isinstance(tasks, syntax.Comprehension) else None
    if isinstance(tasks, syntax.Comprehension) and isinstance(first, syntax.Loop) and first.pattern:
        return replace(tasks, kind="list", item=syntax.Name(place, syntax.pattern_names(first.pattern)[0]))
    return syntax.Display(place, "list", ())


def _packed(name: str, found: list[_Turn]) -> Boxes:
    """Every task once, in the first lane that is free."""
    pairs = (pair for turn in found for pair in zip(turn.tasks.tolist(), turn.labels, strict=True))
    tasks = sorted(dict.fromkeys((*task[:2], label) for task, label in pairs), key=lambda task: task[:2])
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    rows = []
    for start, length, _ in tasks:
        while busy and busy[0][0] <= start:
            heapq.heappush(free, heapq.heappop(busy)[1])
        rows.append(heapq.heappop(free) if free else len(busy))
        heapq.heappush(busy, (start + length, rows[-1]))
    boxes = _in_lanes(np.array([task[:2] for task in tasks]), np.array(rows))
    return Boxes(f"{name}: {len(tasks):,} tasks", boxes, [task[2] for task in tasks], [" "] * (max(rows) + 1))


def _in_lanes(tasks: Array, lanes: Array) -> Array:
    return np.column_stack([tasks[:, 0], lanes - 0.4, tasks[:, 1], np.full(len(lanes), 0.8)])
