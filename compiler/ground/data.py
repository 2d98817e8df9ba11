"""Binds parameters to the data given for them, checked against their declared types."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lsm.compiler.columns import join
from lsm.compiler.ground.arrays import Indexed, Stored
from lsm.compiler.ground.inputs import Deferred, Labelled, Ragged
from lsm.compiler.ground.nested import PLAIN_INTEGER, key_parts, read_entries, read_given, undress
from lsm.compiler.ground.plain import (
    Unfit,
)
from lsm.compiler.ground.scope import Scope
from lsm.compiler.ground.sparse import read_sparse
from lsm.compiler.ground.typed import read_typed
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import DataError, ModelError, suggest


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
            given[param.name] = _keys_at(data[user.name], depth, len(user.indices), bool(user.default))
    # A set that an array would imply is named last, since that array is what is missed.
    lacking = sorted((p for p in lacking if p.name not in given), key=lambda p: p.type.kind == "set")
    if lacking:
        raise DataError(f"no data was given for {', '.join(repr(p.name) for p in lacking)}", lacking[0].place)
    return given


def _names(loop: syntax.Loop, param: syntax.Param) -> bool:
    """Whether an index set is just this parameter, and that is a plain set."""
    is_set = param.type.kind == "set" and not param.indices
    return is_set and isinstance(loop.source, syntax.Name) and loop.source.name == param.name


def _keys_at(array: Any, depth: int, rank: int, has_gaps: bool) -> object:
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
            return _keys_below(list(array.values()), depth, rank, has_gaps)
        integers = all(isinstance(key, str) and PLAIN_INTEGER.fullmatch(key) for key in array)
        return list(map(int, array) if integers else array)
    if not isinstance(array, list | tuple | range) or not array:
        return []
    return _keys_below(array, depth, rank, has_gaps) if depth else range(len(array))


def _keys_below(rows: Sequence[Any], depth: int, rank: int, has_gaps: bool) -> object:
    """Those of the first row, or of all the rows if each may lack some."""
    if has_gaps and all(isinstance(row, Mapping) for row in rows):
        if depth > 1:
            return _keys_below([part for row in rows for part in row.values()], depth - 1, rank - 1, True)
        return _keys_at({key: None for row in rows for key in row}, 0, rank - 1, True)
    return _keys_at(rows[0] if rows else [], depth - 1, rank - 1, has_gaps)


def bind_param(world: World, node: syntax.Param, data: Mapping[str, object]) -> Indexed:
    scope, given = Scope(world, node.indices), data.get(node.name)
    if isinstance(given, Deferred):
        array = given.read(scope)
        return array if isinstance(array, Indexed) else Stored(node.name, scope.layout, array)
    try:
        if node.name not in data:
            return read_sparse(scope, node, join([]), [])
        if node.default and node.indices and isinstance(given, Mapping | list | tuple):
            return read_sparse(scope, node, *read_given(world, node.name, scope.layout, given))
        entries = read_entries(world, node.name, scope.layout, given)
        return Stored(node.name, scope.layout, read_typed(scope, node.name, node.type, entries))
    except Unfit as unfit:
        message = f"{scope.layout.label(world, node.name, unfit.position)}{unfit.path} {unfit.problem}"
        raise (DataError if node.name in data else ModelError)(message, node.place) from None
    except DataError as error:
        error.place = error.place or node.place
        raise
