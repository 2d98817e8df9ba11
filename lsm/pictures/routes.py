"""A tour, or the routes of several vehicles."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.explain.evaluation import attempt, calls, expressions, rests_on, turns
from lsm.compiler.ground.model import Grounded
from lsm.dsl import syntax
from lsm.dsl.printing import unparse
from lsm.export.tables import Table
from lsm.pictures.kinds import INK, MOST_SHAPES, Picture, add_arrow, add_legend, as_map, colours, named, text
from lsm.pictures.places import places

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lsm.result import Result

_MOST_LABELS, _MOST_DOTS, _MOST_CALLS = 60, 20_000, 6

Path = tuple[tuple[object, ...], list[Any]]  # its label and its stops
Walk = tuple[syntax.Call, Sequence[syntax.Clause]]  # `pairwise` or `cycle`, and the loops around it


@dataclass(frozen=True, eq=False)
class Routes(Picture):
    """A path holds the numbers of its stops. `depots` are the stops that the model adds to the lists."""

    stops: list[Any]
    points: Array
    labels: list[object]
    paths: list[Array]
    depots: Array

    def draw(self, axes: Axes) -> None:
        points, shades, count = self.points, colours(range(len(self.paths))), len(self.points)
        is_large = count > MOST_SHAPES // 2
        legs = np.concatenate([np.column_stack([path[:-1], path[1:]]) for path in self.paths])
        tints = np.repeat(shades, [len(path) - 1 for path in self.paths])
        self._draw_legs(axes, legs, tints, is_large)
        dots: dict[str, Any] = {"s": np.clip(2500 / count, 0.5, 30), "linewidths": 0, "rasterized": is_large}
        for path, shade in zip(self.paths, shades, strict=True) if count < _MOST_DOTS else ():
            axes.scatter(points[path, 0], points[path, 1], color=shade, zorder=3, **dots)
        axes.scatter(points[self.depots, 0], points[self.depots, 1], s=70, marker="s", color=INK, zorder=4)
        if count <= _MOST_LABELS:
            for stop, (x, y) in zip(self.stops, points, strict=True):
                axes.annotate(text(stop), (x, y), (5, 5), textcoords="offset points", fontsize=8, zorder=5)
            for ends, shade in zip(points[legs], tints, strict=True):
                add_arrow(axes, ends, 0.55, shade, 12)
        add_legend(axes, self.labels, shades)
        as_map(axes)

    def _draw_legs(self, axes: Axes, legs: Array, tints: Array, is_large: bool) -> None:
        from matplotlib.collections import LineCollection

        width = np.clip(25 / np.sqrt(len(self.points)), 0.3, 1.8)
        style: dict[str, Any] = {"linewidth": width, "rasterized": is_large}
        if len(self.paths) == 1:
            axes.plot(*self.points[self.paths[0]].T, color=tints[0], **style)
            return
        # With many routes, the legs to and from the depot would hide the rest.
        is_faint = self.depots[legs].any(axis=1) & (len(self.paths) > 8)
        for part, alpha in ((is_faint, 0.25), (~is_faint, 1)):
            lines = list(self.points[legs[part]])
            axes.add_collection(LineCollection(lines, colors=tints[part].tolist(), alpha=alpha, **style))


def routes_of(result: Result, tables: Mapping[str, Table]) -> Iterator[tuple[set[str], Picture]]:
    """For each variable whose neighbours the model looks at: its name, and its picture."""
    model, program = result.grounded, result.grounded.program
    walks: dict[str, list[Walk]] = {}
    for call, around in calls(program, "pairwise", "cycle"):
        for name in rests_on(program, syntax.names_used(around, call)):
            walks.setdefault(name, []).append((call, around))
    successors = _successors(program)
    for array in model.arrays:
        table = tables[array.name]
        if array.kind == "bool" or table.is_single:
            continue
        lists = table.values if table.holds_lists else [table.values]
        options = list(_walked(result, walks.get(table.name, []), len(lists)))
        if table.name in successors and (table.holds_lists or len(table.keys) == 1):
            options.append(_as_they_are(table, lists, is_closed="%" in unparse(successors[table.name])))
        if options and (routes := _routes(model, table, lists, options)):
            yield {table.name}, routes


def _routes(
    model: Grounded, table: Table, lists: list[list[Any]], options: list[list[Path]]
) -> Routes | None:
    members = {member for items in lists for member in items}
    paths = max(options, key=lambda paths: sum(len(stops) for _, stops in paths))
    is_unnamed = any(isinstance(part, list) for label, _ in paths for part in label)  # as by `for r in route`
    if is_unnamed and table.keys and len(paths) == len(table.values):
        paths = [(key, stops) for key, (_, stops) in zip(zip(*table.keys, strict=True), paths, strict=True)]
    paths = [(label, stops) for label, stops in paths if not members.isdisjoint(stops)]
    stops = list(dict.fromkeys(stop for _, path in paths for stop in path))
    if len(stops) < 2 or (placed := places(model, stops)) is None:
        return None
    numbers = {stop: number for number, stop in enumerate(stops)}
    what = f"{len(members):,} stops" + f" on {len(paths):,} routes" * (len(paths) > 1)
    return Routes(
        f"{table.name}: {what}, {placed[1]}",
        stops,
        placed[0],
        [label for label, _ in paths],
        [np.array([numbers[stop] for stop in path]) for _, path in paths],
        np.array([stop not in members for stop in stops]),
    )


def _walked(result: Result, walks: list[Walk], lists: int) -> Iterator[list[Path]]:
    """What the model itself goes along, which has the depots in it."""
    for call, around in walks[:_MOST_CALLS]:
        assert result.world
        paths: list[Path] = []
        with attempt(result.world, call.place) as frame:
            loop = syntax.Loop("stop ", call.arguments[0])
            walk = syntax.Comprehension(call.place, "list", syntax.Name(call.place, "stop "), (loop,))
            for index, stops in islice(turns(frame, around, walk), lists + 1):
                stops = list(stops or ())
                paths.append((named(index), stops + stops[: call.name == "cycle"]))
        if len(paths) <= lists:
            yield paths


def _successors(program: syntax.Program) -> dict[str, syntax.Expression]:
    """By variable, the second index of the first look-up like `dist[t[i], t[i + 1]]`."""
    found: dict[str, syntax.Expression] = {}
    for node, _ in expressions(program):
        match node:
            case syntax.Index(indices=(syntax.Index() as one, syntax.Index() as other)):
                names = one.base.free_names & other.base.free_names
                for name in names if one.free_names <= other.free_names else ():
                    found.setdefault(name, other)
    return found


def _as_they_are(table: Table, lists: list[list[Any]], is_closed: bool) -> list[Path]:
    keys = list(zip(*table.keys, strict=True)) if table.holds_lists and table.keys else [()]
    is_closed &= len(lists) == 1
    return [(key, stops + stops[:is_closed]) for key, stops in zip(keys, lists, strict=True)]
