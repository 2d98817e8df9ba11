"""Where to draw some nodes: at the data's coordinates, or else so that their distances look right."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.explain.evaluation import attempt, evaluate, rests_on
from lsm.compiler.ground.arrays import Stored
from lsm.compiler.ground.coercion import is_numeric, numeric_view
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.plain import from_python, to_python
from lsm.compiler.ground.values import Condition, Graphs, Lists, Numbers, Rows, Value
from lsm.dsl import syntax
from lsm.dsl.syntax import Expression

_LANDMARKS, _MOST_VECTORS, _FIT = 24, 12, 0.95
_COMPASS = (("x", "y"), ("lon", "lat"), ("lng", "lat"), ("longitude", "latitude"), ("east", "north"))


def places(model: Grounded, nodes: Sequence[Any]) -> tuple[Array, str] | None:
    """A point for each node, and a few words on where those come from."""
    keys = from_python(model.world.fork(), list(nodes), frozen=True)
    vectors = dict(_vectors(model, nodes, keys))
    lowered = {name.lower(): name for name in vectors}
    for east, north in _COMPASS:
        if east in lowered and north in lowered:
            x, y = vectors[lowered[east]], vectors[lowered[north]]
            x = x * np.cos(np.radians(y.mean())) if north.startswith("lat") and np.abs(y).max() <= 90 else x
            return np.column_stack([x, y]), f"at {lowered[east]}, {lowered[north]}"
    pairs = list(combinations(list(vectors)[:_MOST_VECTORS], 2))
    for name, matrix in _matrices(model):
        if sampled := landmarks(len(nodes), partial(_distances, model, matrix, keys)):
            points = {pair: np.column_stack([vectors[name] for name in pair]) for pair in pairs}
            best = max(points, key=lambda pair: _fit(points[pair], *sampled), default=None)
            if best and _fit(points[best], *sampled) > _FIT:
                return points[best], f"at {', '.join(best)}"
            return scaled(*sampled), f"laid out from {name}"
    # A formula for the distance names the coordinates in a root.
    for call in model.program.calls:
        if call.name not in ("hypot", "sqrt"):
            continue
        used = rests_on(model.program, call.free_names) | _fields(call)
        if len(pair := [name for name in vectors if name.partition("[")[0] in used]) == 2:
            return np.column_stack([vectors[name] for name in pair]), f"at {', '.join(pair)}"
    return None


def landmarks(
    count: int, distances: Callable[[int], Array | None], most: int = _LANDMARKS
) -> tuple[list[int], Array] | None:
    """Some nodes that lie far apart, and their distances to all."""
    chosen, rows, nearest = list[int](), [], np.full(count, np.inf)
    for _ in range(min(count, most)):
        chosen.append(int(nearest.argmax()))
        if (row := distances(chosen[-1])) is None:
            return None
        rows.append(row)
        nearest = np.minimum(nearest, row)
        nearest[chosen] = -np.inf
    return chosen, np.array(rows)


def scaled(chosen: list[int], distances: Array) -> Array:
    """Landmark multidimensional scaling, after de Silva and Tenenbaum."""
    squares = (distances / (np.abs(distances).max() or 1)) ** 2
    among, centring = squares[:, chosen], np.eye(len(chosen)) - 1 / len(chosen)
    values, vectors = np.linalg.eigh(-0.5 * centring @ among @ centring)
    basis = (vectors * (values > 1e-9) / np.sqrt(np.maximum(values, 1e-9)))[:, ::-1][:, :2]
    points: Array = -0.5 * (squares - among.mean(axis=1, keepdims=True)).T @ basis
    return np.pad(points, ((0, 0), (0, 2 - points.shape[1])))


def _fit(points: Array, chosen: list[int], distances: Array) -> float:
    if len(chosen) <= 3:
        return 0
    straight = np.linalg.norm(points[chosen][:, None] - points, axis=2)
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(straight.ravel(), distances.ravel())[0, 1]))


def _fields(node: Expression) -> set[str]:
    return {part.name for part in syntax.descendants(node) if isinstance(part, syntax.Field)}


def _vectors(model: Grounded, nodes: Sequence[Any], keys: Value) -> Iterator[tuple[str, Array]]:
    """The arrays of data and the columns that have a number for each node."""
    world = model.world
    declared = (node for node in model.program.statements if isinstance(node, syntax.Param | syntax.Let))
    for param in (node for node in declared if node.name not in world.varying):
        array, base = world.names[param.name], syntax.Name(param.place, param.name)
        entries = array.entries if isinstance(array, Stored) and not param.indices else None
        if isinstance(entries, Lists) and isinstance(entries.pool.items, Rows):
            table = entries.pool.items.table
            numbers = {key: row for row, key in enumerate(to_python(world, table.identity, frozen=True))}
            found = [numbers.get(node, -1) for node in nodes]
            for name, column in table.columns.items() if -1 not in found else ():
                if isinstance(column, Numbers) and column is not table.identity:
                    yield name, column.terms.const[found].astype(float)
        if len(param.indices) == 1 and (vector := _looked_up(model, base, keys)) is not None:
            yield param.name, vector
        elif len(param.indices) == 1 or (len(param.indices) == 2 and (array.layout.shape or (0, 0))[1] == 2):
            is_pair = len(param.indices) == 2
            parts = array.layout.axes[1].spelled_out(world) if is_pair else from_python(world, [0, 1])
            for part in range(2):
                vector = _looked_up(model, base, keys, parts.take(np.full(len(keys), part)))
                if vector is not None:
                    yield f"{param.name}[{part}]", vector


def _matrices(model: Grounded) -> Iterator[tuple[str, Expression]]:
    """Whatever data might be distances, with what the objective rests on first."""
    world, written = model.world, [objective.written for objective in model.objectives if objective.written]
    used = rests_on(model.program, syntax.names_used((), *written))
    for name, array in sorted(world.names.items(), key=lambda pair: pair[0] not in used):
        base = syntax.Name(world.place, name)
        if isinstance(array, Stored) and isinstance(array.entries, Graphs):
            yield name, syntax.Field(world.place, base, "weight")
        elif name not in world.varying and sum(axis.width(world) for axis in array.layout.axes) == 2:
            yield name, base


def _distances(model: Grounded, matrix: Expression, keys: Value, node: int) -> Array | None:
    others = np.delete(np.arange(len(keys)), node)
    ends = keys.take(np.full(len(others), node)), keys.take(others)
    there, back = _looked_up(model, matrix, *ends), _looked_up(model, matrix, *ends[::-1])
    return None if there is None or back is None else np.insert((there + back) / 2, node, 0)


def _looked_up(model: Grounded, base: Expression, *keys: Value) -> Array | None:
    """`base[keys]`, if that is a number throughout."""
    with attempt(model.world, base.place) as outer:
        frame = outer.child(np.zeros(len(keys[0]), np.int64))
        frame.define(columns := {f"key {number}": key for number, key in enumerate(keys)})
        names = tuple(syntax.Name(base.place, name) for name in columns)
        value, defined = evaluate(frame, syntax.Index(base.place, base, names))
        if defined.all() and is_numeric(value) and not isinstance(value, Condition):
            return numeric_view(frame.world, value)[0].const.astype(float)
    return None
