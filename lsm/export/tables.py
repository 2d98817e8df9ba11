"""A variable or an output as columns."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, repeat
from typing import Any

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.ground.keys import leaves
from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.variables import VariableArray
from lsm.dsl import syntax

POSITION = "position"


@dataclass(frozen=True)
class Table:
    """A row for each entry, with the parts of its key under `headings`. `shape` is None if it is ragged."""

    name: str
    headings: list[str]
    keys: list[list[Any]]
    values: list[Any]
    shape: tuple[int, ...] | None
    holds_lists: bool = False

    @staticmethod
    def of_variable(model: Grounded, array: VariableArray, assignment: Array) -> Table:
        keys, values = key_columns(model, array), array.values(assignment, frozen=True)
        return Table(array.name, headings(model, array), keys, values, array.shape, is_list(array))

    @staticmethod
    def of_output(name: str, value: object) -> Table:
        """Every level of nesting is a part of the key."""
        rows = list(_flattened(value, ()))
        depth = max((len(path) for path, _ in rows), default=0)
        keys = [[path[level] if level < len(path) else None for path, _ in rows] for level in range(depth)]
        shape = tuple(len(set(column)) for column in keys)
        is_dense = np.prod(shape) == len(rows) and all(len(path) == depth for path, _ in rows)
        names = distinct_names(["index"] * depth, name)
        return Table(name, names, keys, [leaf for _, leaf in rows], shape if is_dense else None)

    @property
    def is_single(self) -> bool:
        return not (self.keys or self.holds_lists)

    @property
    def columns(self) -> dict[str, list[Any]]:
        return dict(zip([*self.headings, self.name], [*self.keys, self.values], strict=True))

    def fits_grid(self, rows: int, columns: int) -> bool:
        return len(self.keys) == 2 and not self.holds_lists and is_within(self.shape, rows, columns)

    def long(self, keep_empty: bool = False) -> dict[str, list[Any]]:
        """Columns by heading. A list has a row for each member, or with `keep_empty`, at least one."""
        if not self.holds_lists:
            return self.columns
        nothing: list[tuple[Any, Any]] = [(None, None)] * keep_empty
        lists = [list(enumerate(members)) or nothing for members in self.values]
        counts = list(map(len, lists))
        keys = [list(chain.from_iterable(map(repeat, column, counts))) for column in self.keys]
        positions, members = ([item[part] for items in lists for item in items] for part in range(2))
        names = distinct_names([*self.headings, POSITION], self.name)
        return dict(zip([*names, self.name], [*keys, positions, members], strict=True))

    def grid(self) -> tuple[list[Any], list[Any], list[list[Any]]]:
        """The keys of the rows and of the columns, and the rows."""
        rows, columns = (list(dict.fromkeys(column)) for column in self.keys)
        cells = dict(zip(zip(*self.keys, strict=True), self.values, strict=True))
        return rows, columns, [[cells.get((row, column)) for column in columns] for row in rows]

    def to_numpy(self) -> Array:
        """Numbers, Booleans or strings if all entries are alike, and else objects."""
        values, inner = self.values, tuple[int, ...]()
        if self.holds_lists and len(sizes := set(map(len, values))) == 1:
            values, inner = [member for members in values for member in members], (*sizes,)
        kinds = set(map(type, values))
        is_plain = kinds <= {int, float} or kinds in ({bool}, {str})
        flat = np.array(values) if is_plain else np.fromiter(values, object, len(values))
        return flat.reshape((*((len(self.values),) if self.shape is None else self.shape), *inner))


def is_within(shape: tuple[int, ...] | None, rows: int, columns: int) -> bool:
    return shape is not None and len(shape) == 2 and shape[0] <= rows and shape[1] <= columns


def records(name: str, value: object) -> dict[str, list[Any]] | None:
    """The columns of an output that is a list of rows or of tuples."""
    if not (isinstance(value, list) and value):
        return None
    if all(isinstance(row, dict) and row.keys() == value[0].keys() for row in value):
        return {field: [row[field] for row in value] for field in value[0]}
    if all(isinstance(row, list) and 0 < len(row) == len(value[0]) for row in value):
        return {f"{name}[{at}]": list(column) for at, column in enumerate(zip(*value, strict=True))}
    return None


def is_list(array: VariableArray) -> bool:
    return array.kind in ("list", "permutation")


def key_columns(model: Grounded, array: VariableArray) -> list[list[Any]]:
    world, size = model.world.fork(), array.layout.size
    if not size:
        return [[] for _ in headings(model, array)]
    keys = array.layout.keys(world, np.arange(size))
    return [to_python(world, part, frozen=True) for key in keys for part in leaves(world, key)]


def headings(model: Grounded, array: VariableArray) -> list[str]:
    """A name for each part of an array's keys, taken from its declaration."""
    loops = [loop for loop in array.node.indices if isinstance(loop, syntax.Loop)]
    names: list[str] = []
    for loop, axis in zip(loops, array.layout.axes, strict=True):
        width, bound = axis.width(model.world), syntax.pattern_names(loop.pattern)
        match loop.source:
            case syntax.Name(name=name) if width == 1:
                names.append(name)
            case syntax.Name(name=name) if len(key := _key_of(model, name)) == width:
                names += key
            case _ if len(bound) == width:
                names += bound
            case syntax.Field(name="edges") if width == 2:
                names += ["from", "to"]
            case syntax.Field(name="nodes"):
                names += ["node"] * width
            case syntax.Name(name=name):
                names += [name] * width
            case _:
                names += ["index"] * width
    return distinct_names(names, array.name)


def _key_of(model: Grounded, table: str) -> Sequence[str]:
    return next((param.type.key for param in model.program.params if param.name == table), ())


def distinct_names(names: Iterable[str], *taken: str, longest: int = 1000) -> list[str]:
    """Those that repeat an earlier one, in any letter case, get a number."""
    seen, chosen = {name.casefold() for name in taken}, []
    for name in names:
        suffixes = (f" {number}" * (number > 1) for number in count(1))
        options = (name[: longest - len(suffix)] + suffix for suffix in suffixes)
        chosen.append(next(option for option in options if option.casefold() not in seen))
        seen.add(chosen[-1].casefold())
    return chosen


def as_cell(value: object) -> Any:
    """A collection as JSON, since a cell holds one value."""
    if not isinstance(value, list | tuple | dict):
        return value
    return json.dumps(value, ensure_ascii=False, skipkeys=True, default=str)  # A start may hold anything.


def _flattened(value: object, path: Sequence[Any]) -> Iterator[tuple[Sequence[Any], Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(item, (*path, key))
    else:
        yield path, value
