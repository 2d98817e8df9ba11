"""A tour, or the routes of several vehicles."""

from __future__ import annotations

from collections.abc import Iterator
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
from lsm.pictures.kinds import INK, MOST_SHAPES, Picture, add_legend, as_map, colours, named, text
from lsm.pictures.places import places

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from lsm.result import Result

_MOST_LABELS, _MOST_CALLS = 60, 6

Path = tuple[tuple[object, ...], list[Any]]  # its label and its stops


@dataclass(frozen=True, eq=False)
class Routes(Picture):
    """A path holds the numbers of its stops. `depots` are the stops that the model adds to the lists."""

    stops: list[Any]
    points: Array
    labels: list[object]
    paths: list[Array]
    depots: Array

    def draw(self, axes: Axes) -> None:
        from matplotlib.collections import LineCollection

        points, shades, count = self.points, colours(range(len(self.paths))), len(self.points)
        is_large, size = count > MOST_SHAPES // 2, np.clip(2500 / count, 0.5, 30)
        width = np.clip(25 / np.sqrt(count), 0.3, 1.8)
        legs = np.concatenate([np.column_stack([path[:-1], path[1:]]) for path in self.paths])
        owner = np.arange(len(self.paths)).repeat([len(path) - 1 for path in self.paths])
        # With many routes, the legs to and from the depot would hide the rest.
        is_faint = self.depots[legs].any(axis=1) & (len(self.paths) > 8)
        style: dict[str, Any] = {"linewidths": width, "rasterized": is_large}
        for faint in (True, False) if len(self.paths) > 1 else ():
            part = is_faint == faint
            tints = colours(owner[part].tolist())
            axes.add_collection(
                LineCollection(list(points[legs[part]]), colors=tints, alpha=0.25 if faint else 1, **style)
            )
        if len(self.paths) == 1:
            axes.plot(*points[self.paths[0]].T, color=shades[0], linewidth=width, rasterized=is_large)
        for path, shade in zip(self.paths, shades, strict=True) if count < 20_000 else ():
            axes.scatter(
                points[path, 0],
                points[path, 1],
                s=size,
                color=shade,
                linewidths=0,
                zorder=3,
                rasterized=is_large,
            )
        axes.scatter(points[self.depots, 0], points[self.depots, 1], s=70, marker="s", color=INK, zorder=4)
        if count <= _MOST_LABELS:
            for stop, point in zip(self.stops, points, strict=True):
                axes.annotate(
                    text(stop), tuple(point), (5, 5), textcoords="offset points", fontsize=8, zorder=5
                )
            for (tail, head), shade in zip(points[legs], colours(owner.tolist()), strict=True):
                arrow = {"arrowstyle": "-|>", "color": shade, "linewidth": 0, "mutation_scale": 12}
                axes.annotate("", tuple(0.45 * tail + 0.55 * head), tuple(tail), arrowprops=arrow)
        add_legend(axes, self.labels, shades)
        as_map(axes)


def routes_of(result: Result, table: Table) -> Routes | None:
    model = result.grounded
    lists = table.values if table.holds_lists else [table.values]
    members = {member for items in lists for member in items}
    options = [*_walked(result, table.name, len(lists)), *_indexed(model, table, lists)]
    paths = max(options, key=lambda paths: sum(len(stops) for _, stops in paths), default=[])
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


def _walked(result: Result, name: str, lists: int) -> Iterator[list[Path]]:
    """What the model itself goes along, which has the depots in it."""
    program = result.grounded.program
    found = calls(program, "pairwise", "cycle")
    own = [(c, around) for c, around in found if name in rests_on(program, syntax.names_used(around, c))]
    for call, around in own[:_MOST_CALLS]:
        assert result.world
        paths: list[Path] = []
        with attempt(result.world, call.place) as frame:
            walk = syntax.Comprehension(
                call.place,
                "list",
                syntax.Name(call.place, "stop "),
                (syntax.Loop("stop ", call.arguments[0]),),
            )
            for index, stops in islice(turns(frame, around, walk), lists + 1):
                stops = list(stops or ())
                paths.append((named(index), stops + stops[: call.name == "cycle"]))
        if len(paths) <= lists:
            yield paths


def _indexed(model: Grounded, table: Table, lists: list[list[Any]]) -> Iterator[list[Path]]:
    """The lists as they are, if the model looks up neighbours as in `dist[t[i], t[i + 1]]`."""
    pairs = (node.indices for node, _ in expressions(model.program) if isinstance(node, syntax.Index))
    for one, other in (
        pair for pair in pairs if len(pair) == 2 and (table.holds_lists or len(table.keys) == 1)
    ):
        is_twice = all(
            isinstance(side, syntax.Index) and table.name in side.base.free_names for side in (one, other)
        )
        if is_twice and one.free_names <= other.free_names:
            keys = list(zip(*table.keys, strict=True)) if table.holds_lists and table.keys else [()]
            is_closed = len(lists) == 1 and "%" in unparse(other)
            yield [(key, stops + stops[:is_closed]) for key, stops in zip(keys, lists, strict=True)]
            return
