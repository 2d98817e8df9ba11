"""Reads an array's entries, in index order, out of nested lists and dicts or a dense array."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from lsm.compiler.columns import Array, owners
from lsm.compiler.ground.days import as_text_if_date, day_number
from lsm.compiler.ground.inputs import Labelled, Ragged
from lsm.compiler.ground.keys import spellings
from lsm.compiler.ground.layout import Axis, Layout, json_key, json_paths
from lsm.compiler.ground.plain import Entries, Unfit, brief, from_python, show
from lsm.compiler.ground.values import Tuples, zeros
from lsm.compiler.ground.world import World
from lsm.dsl.errors import DataError, suggest

PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
Path = tuple[str, ...]
_LEFT_OUT: Mapping[Any, Any] = {}


def undress(given: Any) -> Any:
    """A data frame or a series as an array, labelled unless its labels merely count from 0."""
    if not (hasattr(given, "to_numpy") and hasattr(given, "axes")):
        return given
    labels = [axis.to_numpy() for axis in given.axes]
    counting = all(axis.dtype.kind == "i" and (axis == np.arange(len(axis))).all() for axis in labels)
    return given.to_numpy() if counting else Labelled(given.to_numpy(copy=True), labels)


def read_entries(world: World, name: str, layout: Layout, given: Any) -> Entries:
    """Raises `DataError` for a wrong shape, and for keys that are missing, unknown or repeated."""
    if not layout.axes:
        return [given]
    given = undress(given)
    if isinstance(given, Labelled):
        return _dense(name, layout, _aligned(world, name, layout, given))
    if isinstance(given, np.ndarray) and layout.shape is not None and given.dtype != object:
        return _dense(name, layout, np.array(given))  # A copy, in case its owner changes it.
    if isinstance(given, Ragged) and layout.shape == (len(given.offsets) - 1,):
        return given
    level = [given]
    for depth in range(len(layout.axes)):
        level = _Level(world, name, layout, depth).descend(level)
    return level


def read_given(world: World, name: str, layout: Layout, given: Any) -> tuple[Array, list[Any]]:
    """Of an array with gaps: the numbers of the entries that it has, in rising order, and those entries."""
    level = {0: given}
    for depth in range(len(layout.axes)):
        level = _Level(world, name, layout, depth).descend_where_given(level)
    numbers = sorted(number for number, entry in level.items() if entry is not None)
    return np.array(numbers, np.int64), [level[number] for number in numbers]


def _dense(name: str, layout: Layout, values: Array) -> Array:
    rank = len(layout.axes)
    if values.shape[:rank] != layout.shape:
        raise DataError(f"{name} has the shape {values.shape}, but its index sets make {layout.shape}")
    return values.reshape(layout.size, *values.shape[rank:])


def _aligned(world: World, name: str, layout: Layout, given: Labelled) -> Array:
    """The values with each axis in the order of its index set."""
    values = given.values
    if layout.shape is None or values.shape != layout.shape:
        return values
    for depth, (axis, labels) in enumerate(zip(layout.axes, given.labels, strict=True)):
        try:
            keys = from_python(world, labels, frozen=True)
        except Unfit as unfit:
            raise DataError(f"a key of {name} {unfit.problem}") from None
        ranks, missing = (terms.const for terms in axis.find(world, zeros(len(keys)), keys))
        if missing.any():
            key = show(world, keys, int(missing.argmax()))
            raise DataError(f"{name} has the key {key}, which is not in its index set")
        order = ranks.argsort()
        if (repeated := ranks[order][1:] == ranks[order][:-1]).any():
            raise DataError(f"{name} repeats the key {show(world, keys, order[repeated.argmax()])}")
        if (order != np.arange(len(order))).any():
            values = values.take(order, axis=depth)
    return values


def key_parts(key: Any) -> list[Any]:
    if isinstance(key, tuple):
        return [part for item in key for part in key_parts(item)]
    key = as_text_if_date(key)
    return [key.item() if isinstance(key, np.generic) else key]


class _Level:
    """One index set's worth of nesting."""

    def __init__(self, world: World, name: str, layout: Layout, depth: int) -> None:
        self.world, self.name, self.layout, self.depth = world, name, layout, depth
        self.axis: Axis = layout.axes[depth]

    @cached_property
    def _spelled(self) -> list[list[Path]]:
        """Each member's path, for each order that its edges allow."""
        orders = spellings(self.world, self.axis.spelled_out(self.world))
        return [list(zip(*json_paths(self.world, Tuples(parts)), strict=True)) for parts in orders]

    @cached_property
    def _plain_keys(self) -> list[str]:
        """The members as JSON has them, if each has one part."""
        is_plain = self.axis.width(self.world) == 1
        return json_paths(self.world, self.axis.spelled_out(self.world))[0] if is_plain else []

    @cached_property
    def _members(self) -> dict[tuple[int, Path], int]:
        """By parent and path, the place among all members."""
        parents = owners(self.axis.offsets).tolist()
        return {key: at for paths in self._spelled for at, key in enumerate(zip(parents, paths, strict=True))}

    def descend(self, parents: list[Any]) -> list[Any]:
        children: list[Any] = []
        for parent, (node, count) in enumerate(
            zip(parents, self.axis.counts(len(parents)).tolist(), strict=True)
        ):
            start = 0 if self.axis.shared else len(children)
            if isinstance(node, Mapping):
                is_in_order = len(node) == count and list(node) == self._plain_keys[start : start + count]
                children += node.values() if is_in_order else self._by_key(parent, node, start, count)
            else:
                children.extend(self._in_order(parent, node, count))
        return children

    def descend_where_given(self, parents: dict[int, Any]) -> dict[int, Any]:
        axis, children, width = self.axis, dict[int, Any](), self.axis.width(self.world)
        for parent, node in parents.items():
            own = 0 if axis.shared else parent
            first = parent * axis.sizes.item(0) if axis.shared else axis.offsets.item(parent)
            if isinstance(node, Mapping):
                for path, child in self._by_path(parent, node, width).items():
                    if (rank := self._rank(own, path)) is None or first + rank in children:
                        key = ", ".join(path)
                        raise self._error(
                            parent, f"has the key {key}, which is repeated or not in its index set"
                        )
                    children[first + rank] = child
            elif node is not None:
                children.update(enumerate(self._in_order(parent, node, axis.sizes.item(own)), first))
        return children

    def _rank(self, own: int, path: Path) -> int | None:
        axis = self.axis
        if axis.low is None:
            place = self._members.get((own, path))
            return None if place is None else place - int(axis.offsets[own])
        if not (day_number(path[0]) if axis.dated else PLAIN_INTEGER.fullmatch(path[0])):
            return None
        number = day_number(path[0]) if axis.dated else int(path[0])
        rank, rest = divmod(number - int(axis.low[own]), 1 if axis.step is None else int(axis.step[own]))
        return rank if not rest and 0 <= rank < axis.sizes[own] else None

    def _in_order(self, parent: int, node: Any, count: int) -> Iterable[Any]:
        if not isinstance(node, list | tuple | range | np.ndarray) or getattr(node, "ndim", 1) == 0:
            raise self._error(parent, f"must be a list, or an object by key, not {brief(node)}")
        if len(node) != count:
            raise self._error(parent, f"has {len(node)} entries, but its index set has {count} members")
        return node

    def _error(self, parent: int, problem: str) -> DataError:
        label = Layout(self.layout.axes[: self.depth]).label(self.world, self.name, parent)
        return DataError(f"{label} {problem}")

    def _by_key(self, parent: int, node: Mapping[Any, Any], start: int, count: int) -> Iterator[Any]:
        given = self._by_path(parent, node, len(self._spelled[0][0]) if count else 1)
        lacking = None
        for member in range(start, start + count):
            for paths in self._spelled:
                if paths[member] in given:
                    yield given.pop(paths[member])
                    break
            else:
                # Only a key that has entries under it is missed, and the last level finds that out.
                yield _LEFT_OUT
                if self.depth + 1 == len(self.layout.axes):
                    lacking = lacking or self._spelled[0][member]
        for path in given:
            known = [", ".join(known) for known in self._spelled[0][start : start + min(count, 1000)]]
            hint = suggest(", ".join(path), known) if lacking else ""
            raise self._error(
                parent, f"has the key {', '.join(path)}, which is repeated or not in its index set{hint}"
            )
        if lacking:
            raise self._error(parent, f"has no entry for {', '.join(lacking)}")

    def _by_path(self, parent: int, node: Mapping[Any, Any], width: int) -> dict[Path, Any]:
        """The node's children by `width` JSON keys, however its own keys group them into tuples."""
        if width == 1 and set(map(type, node)) <= {str}:
            return {(key,): child for key, child in node.items()}
        children: dict[Path, Any] = {}
        deeper: dict[Path, dict[Path, Any]] = {}
        for path, child in _paths(node, (), width):
            level = children if len(path) <= width else deeper.setdefault(path[:width], {})
            if (key := path[width:] or path) in level or (level is not children and path[:width] in children):
                raise self._error(parent, f"repeats the key {', '.join(path)}")
            level[key] = child
        return children | deeper


def _paths(node: Mapping[Any, Any], prefix: Path, width: int) -> Iterable[tuple[Path, Any]]:
    for key, child in node.items():
        path = (*prefix, *map(json_key, key_parts(key)))
        if len(prefix) < len(path) < width and isinstance(child, Mapping):
            yield from _paths(child, path, width)
        else:
            yield path, child
