"""Binds parameters to the data given for them, checked against their declared types."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lsm.compiler.ground.arrays import Stored
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.inputs import Deferred, Labelled, Ragged
from lsm.compiler.ground.nested import key_parts, read_entries, undress
from lsm.compiler.ground.plain import (
    Entries,
    Unfit,
    to_python,
)
from lsm.compiler.ground.scope import Scope
from lsm.compiler.ground.sequences import COLLECTION_KINDS
from lsm.compiler.ground.typed import read_typed
from lsm.compiler.ground.values import (
    Graphs,
    Ranges,
)
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import DataError, ModelError, suggest

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def complete(params: Sequence[syntax.Param], data: Mapping[str, object]) -> dict[str, object]:
    """The data, with the sets that the arrays imply. Refuses unknown names and missing data."""
    names = [param.name for param in params]
    for name in data:
        if name not in names:
            hint = suggest(str(name), names) or (f"; it has {', '.join(names)}" if names else "")
            raise DataError(f"there is data for '{name}', but the model has no such parameter{hint}")
    given = dict(data)
    lacking = [param for param in params if param.name not in data and param.default is None]
    for param in lacking:
        users = [(p, k) for p in params for k, loop in enumerate(p.indices) if _names(loop, param)]
        if any(user.name in data for user, _ in users):
            user, depth = next(use for use in users if use[0].name in data)
            given[param.name] = _keys_at(data[user.name], depth, len(user.indices))
    # A set that an array would imply is named last, since that array is what is missed.
    lacking = sorted((p for p in lacking if p.name not in given), key=lambda p: p.type.kind == "set")
    if lacking:
        raise DataError(f"no data was given for {', '.join(repr(p.name) for p in lacking)}", lacking[0].place)
    return given


def _names(loop: syntax.Loop, param: syntax.Param) -> bool:
    """Whether an index set is just this parameter, and that is a plain set."""
    is_set = param.type.kind == "set" and not param.indices
    return is_set and isinstance(loop.source, syntax.Name) and loop.source.name == param.name


def _keys_at(array: Any, depth: int, rank: int) -> object:
    """The keys of one level of an array. If it is misshapen, reading the array will say so."""
    if isinstance(array, Deferred):
        return array.keys(depth)
    array = undress(array)
    if isinstance(array, Labelled):
        return array.labels[depth] if depth < len(array.labels) else []
    if isinstance(array, Ragged):
        return range(len(array.offsets) - 1)
    if isinstance(array, np.ndarray) and depth < array.ndim:
        return range(array.shape[depth])
    if isinstance(array, Mapping):
        if rank > 1 and array and all(len(key_parts(key)) == rank for key in array):
            return list(dict.fromkeys(key_parts(key)[depth] for key in array))
        if depth:
            return _keys_at(next(iter(array.values()), []), depth - 1, rank - 1)
        integers = all(isinstance(key, str) and _PLAIN_INTEGER.fullmatch(key) for key in array)
        return list(map(int, array) if integers else array)
    if not isinstance(array, list | tuple | range) or not array:
        return []
    return _keys_at(array[0], depth - 1, rank - 1) if depth else range(len(array))


def bind_param(world: World, node: syntax.Param, data: Mapping[str, object]) -> Stored:
    scope = Scope(world, node.indices)
    if isinstance(given := data.get(node.name), Deferred):
        return Stored(node.name, scope.layout, given.read(scope))
    try:
        if node.name in data:
            entries = read_entries(world, node.name, scope.layout, data[node.name])
        else:
            assert node.default is not None
            entries = _default(scope, node, node.default)
        return Stored(node.name, scope.layout, read_typed(scope, node.name, node.type, entries))
    except Unfit as unfit:
        message = f"{scope.layout.label(world, node.name, unfit.position)}{unfit.path} {unfit.problem}"
        raise (DataError if node.name in data else ModelError)(message, node.place) from None
    except DataError as error:
        raise DataError(error.message, error.place or node.place) from None


def _default(scope: Scope, node: syntax.Param, default: syntax.Expression) -> Entries:
    """A default is a formula for each entry, one value for all of them, or the whole array."""
    world, each = scope.world, not scope.names.isdisjoint(default.free_names)
    frame = scope.everything() if each else Frame(world)
    value = frame.evaluate(default)
    world.place = default.place
    if not value.is_data:
        raise world.needs_data("a default")
    frame.insist()
    entries: list[Any]
    if isinstance(value, Graphs):
        entries = [value.graphs[number] for number in value.terms.const]
    elif isinstance(value, Ranges):
        entries = list(map(range, value.low.const.tolist(), (high + 1 for high in value.high.const.tolist())))
    else:
        entries = to_python(world, value)
    if each or not node.indices:
        return entries
    whole = entries[0] if isinstance(value, COLLECTION_KINDS) else None
    if node.type.kind in ("set", "list") and isinstance(whole, list | range):
        whole = whole if whole and isinstance(whole[0], list) else None
    if whole is not None:
        return read_entries(world, node.name, scope.layout, whole)
    world.spend(scope.layout.size)
    return entries * scope.layout.size
