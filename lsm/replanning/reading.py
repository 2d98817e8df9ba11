"""Values for variables, from wherever a user keeps them, as a flat run of entries."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np

from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.nested import key_parts, read_entries
from lsm.compiler.ground.plain import brief, to_python
from lsm.compiler.ground.variables import VariableArray
from lsm.dsl.errors import DataError
from lsm.dsl.syntax import Output
from lsm.export.tables import headings, is_list
from lsm.export.text import FIRST, LAST
from lsm.export.workbook import sheet_titles
from lsm.readers import json_data
from lsm.readers.source import Source, quote, suffix_of
from lsm.result import Result
from lsm.sheets.files import SUFFIXES, read_sheets
from lsm.sheets.frames import frame_sheet, is_frame, is_series, is_unlabelled
from lsm.sheets.headers import below_titles
from lsm.sheets.sheet import Cells, Sheet, extent, matches, spell

_PIN = re.compile(r"\s*([^\W\d]\w*)\s*((?:\[(?:\"[^\"]*\"|[^\]])*\]\s*)*)=(.*)", re.DOTALL)
_BRACKETED = re.compile(r"\[((?:\"[^\"]*\"|[^\]])*)\]")

Values = Mapping[str, Any] | list[Sheet]
"""Values by variable, or the sheets that hold them."""


class Entry(NamedTuple):
    """`key` may have one part more than the array's keys: a position in a list. `error` knows its place."""

    name: str
    key: tuple[Any, ...]
    value: Any
    error: Callable[[str], DataError] = DataError

    @property
    def is_blank(self) -> bool:
        """Whether it is an empty cell, which gives no value. Only cells have an `error` of their own."""
        return self.error is not DataError and self.value == ""


def is_pin(text: str) -> bool:
    return bool(_PIN.fullmatch(text)) and not os.path.lexists(text)


@contextmanager
def values_of(model: Grounded, given: Any) -> Iterator[Values]:
    """Around the use of what a user hands in, so that errors in a file name it."""
    if not isinstance(given, str | os.PathLike):
        yield _by_name(model, given)
        return
    is_sheets, name = suffix_of(given) in SUFFIXES, os.fspath(given)
    content: Any = read_sheets(given) if is_sheets else json_data.read(Source.read(given))
    try:
        yield content if is_sheets else _by_name(model, content)
    except DataError as error:
        if error.place or (is_sheets and error.message.startswith(name)):
            raise
        raise DataError(f"{name}: {error.message}") from None


def _by_name(model: Grounded, given: Any) -> Mapping[str, Any]:
    if isinstance(given, Result):
        return given.values
    if not isinstance(given, Mapping):
        raise DataError(f"an assignment must be an object of values by name, not {brief(given)}")
    # A model may have a variable called `values`, but a whole result has other fields too.
    names = {array.name for array in model.arrays}
    is_whole = "values" not in names or ("status" in given and not given.keys() <= names)
    return given["values"] if is_whole and isinstance(given.get("values"), Mapping) else given


def entries(model: Grounded, values: Values) -> Iterator[Entry]:
    if isinstance(values, list):
        return _of_sheets(model, values)
    arrays = {array.name: array for array in model.arrays}
    return chain.from_iterable(
        _of_value(model, arrays[name], value) if name in arrays else [Entry(name, (), value)]
        for name, value in values.items()
    )


def parse_pin(text: str) -> Entry:
    """From NAME=VALUE or NAME[KEY, ...]=VALUE. Any part may be in double quotes."""
    match = _PIN.fullmatch(text)
    assert match
    key = tuple(part for inside in _BRACKETED.findall(match[2]) for part in _items(inside))
    value: Any = match[3].strip()
    if value.startswith(("[", '"')):
        try:
            value = json.loads(value)
        except ValueError:
            value = _items(value[1:-1]) if value.startswith("[") and value.endswith("]") else value
    return Entry(match[1], key, value)


def _items(text: str) -> list[str]:
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return [re.sub(r"^'(.*)'$", r"\1", item.strip()) for row in rows for item in row]


def _of_value(model: Grounded, array: VariableArray, value: Any) -> Iterator[Entry]:
    name = array.name
    if is_frame(value) or is_series(value):
        if not is_unlabelled(value):
            frame = value.to_frame(name) if is_series(value) else value
            return _of_sheet(model, array, frame_sheet(frame, name))
        value = value.to_numpy()
    # By the number of parts before it, each index set that a list can stand for.
    axes, parts = {}, 0
    for axis in array.layout.axes:
        if axis.shared and axis.sizes[0]:
            members = to_python(model.world, axis.spelled_out(model.world), frozen=True)
            axes[parts] = list(map(key_parts, members))
        parts += axis.width(model.world)

    def descend(node: Any, key: tuple[Any, ...]) -> Iterator[Entry]:
        node = node.tolist() if isinstance(node, np.ndarray | np.generic) else node
        if isinstance(node, Mapping) and len(key) < parts + is_list(array):
            for part, child in node.items():
                yield from descend(child, (*key, *key_parts(part)))
        elif isinstance(node, list | tuple | range) and len(key) in axes:
            if len(node) != len(members := axes[len(key)]):
                counts = f"{len(node):,} entries, but its index set has {len(members):,} members"
                raise DataError(f"{name} has {counts}; give them by key")
            for member, child in zip(members, node, strict=True):
                yield from descend(child, (*key, *member))
        elif node is not None:
            yield Entry(name, key, node)

    if array.shape is None and isinstance(value, list | tuple):  # its index sets depend on each other
        flat = read_entries(model.world, name, array.layout, value)
        assert isinstance(flat, list)
        value = array.layout.nest(model.world, flat)
    return descend(value, ())


def _of_sheets(model: Grounded, sheets: list[Sheet]) -> Iterator[Entry]:
    """A sheet belongs to the variable that it is named after. A lone one may have any name."""
    arrays = {array.name: array for array in model.arrays}
    titles = {title: name for name, title in sheet_titles(list(arrays)).items()}
    sheets, is_used = [_headed(sheet, arrays) for sheet in sheets if sheet.top_rows], False
    for sheet in sheets:
        names = [titles.get(sheet.title)]
        if len(sheets) == 1:
            names = [sheet.top[0], sheet.top[-1], *names, *list(arrays)[: len(arrays) == 1]]
        if matches(FIRST, sheet.top[:1]) and matches(LAST, sheet.top):
            yield from _of_all(model, sheet)
        elif name := next((name for name in names if name in arrays), None):
            yield from _of_sheet(model, arrays[name], sheet)
        else:
            continue
        is_used = True
    if not is_used:
        advice = f"name a sheet after its variable, or head the columns '{FIRST}', ..., '{LAST}'"
        raise DataError(f"there are no values for {', '.join(arrays) or 'any variable'}; {advice}")


def _headed(sheet: Sheet, names: Iterable[str]) -> Sheet:
    """A first row that is as wide as the sheet is its header, whatever names its cells may hold."""
    has_title = extent(sheet.top) < sheet.width
    return (below_titles(sheet, [FIRST, LAST, *names]) if has_title else sheet).headed()


def _of_all(model: Grounded, sheet: Sheet) -> Iterator[Entry]:
    """The table that has the variables' names in its first column. Rows of outputs are passed over."""
    arrays, rows_by_name = {array.name: array for array in model.arrays}, dict[str, list[int]]()
    for row, name in enumerate(sheet.columns[0].tolist()):
        rows_by_name.setdefault(spell(name), []).append(row)
    last = matches(LAST, sheet.top)[-1]
    for name, rows in rows_by_name.items():
        keys = [sheet.column(place).take(np.array(rows)) for place in range(1, last)]
        values = sheet.column(last).take(np.array(rows))
        if name in arrays:
            yield from _of_columns(model, arrays[name], keys, values)
        elif not any(isinstance(node, Output) and node.name == name for node in model.program.statements):
            yield Entry(name, (), None, partial(sheet.column(0).error, rows[0]))


def _of_sheet(model: Grounded, array: VariableArray, sheet: Sheet) -> Iterator[Entry]:
    """Long, with the keys in the first columns, or for two indices wide, with the second across the top."""
    parts, named = len(headings(model, array)), matches(array.name, sheet.top) or matches(LAST, sheet.top)
    is_long = bool(named) and named[-1] >= parts and sheet.top[0] != array.name
    if sheet.has_spare_index and is_long and named[-1] > parts + is_list(array):
        return _of_sheet(model, array, sheet.only(range(1, sheet.width)))
    if parts == 2 and not is_list(array) and not is_long:
        cells, keys = sheet.block(range(1, sheet.width)), product(sheet.columns[0].tolist(), sheet.top[1:])
        pairs = enumerate(zip(keys, cells.values.tolist(), strict=True))
        return (Entry(array.name, key, value, partial(cells.error, at)) for at, (key, value) in pairs)
    last = named[-1] if is_long else min(parts + is_list(array), sheet.width - 1)
    return _of_columns(model, array, list(map(sheet.column, range(last))), sheet.column(last))


def _of_columns(model: Grounded, array: VariableArray, keys: list[Cells], cells: Cells) -> Iterator[Entry]:
    names, values = headings(model, array), cells.values.tolist()
    if len(keys) < len(names):
        needs = f"a column for each of {', '.join(names)}, before its values"
        raise cells.sheet.error(f"{array.name} needs {needs}")
    rows = list(zip(*(key.values.tolist() for key in keys[: len(names)]), strict=True)) or [()] * len(values)
    order = list(range(len(rows)))
    if not is_list(array):
        yield from (Entry(array.name, rows[at], values[at], partial(cells.error, at)) for at in order)
        return
    if len(keys) > len(names):
        order.sort(key=partial(_position, keys[len(names)]))
    lists: dict[tuple[Any, ...], list[int]] = {}
    for at in order:
        lists.setdefault(tuple(map(spell, rows[at])), []).append(at)
    for key, ats in lists.items():
        members = [values[at] for at in ats if values[at] != ""]
        yield Entry(array.name, key, members, partial(cells.error, min(ats)))


def _position(cells: Cells, at: int) -> float:
    """Positions only order the members, so 2.5 goes between 2 and 3, and one without any goes last."""
    text = spell(cells.values[at])
    with suppress(ValueError):
        return float(text.replace(",", ".") or "inf")
    raise cells.error(at, f"expected a position, found {quote(text)}")
