"""Which parameters the sheets of a file fill, by their titles, their columns, or rows of names and values."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from lsm.compiler.ground.inputs import Deferred
from lsm.dsl.errors import DataError, suggest
from lsm.dsl.syntax import GRAPH_TYPES, Param
from lsm.readers.source import quote
from lsm.sheets.binding import SingleValue, from_sheet, is_single
from lsm.sheets.headers import below_titles
from lsm.sheets.numbers import is_number
from lsm.sheets.sheet import Cell, Cells, Sheet, matches, spell

Params = Mapping[str, Param]

# Rows of names and values are looked for in this many rows.
_MAX_NAMES = 1000


def read_book(sheets: Sequence[Sheet], params: Params) -> dict[str, Deferred]:
    """A sheet titled like a parameter comes first. Sheets that hold nothing for the model are notes."""
    data: dict[str, Deferred] = {}
    origins: dict[str, Sheet] = {}

    def add(name: str, sheet: Sheet, value: Deferred) -> None:
        if name in data:
            raise sheet.error(f"{name} is given twice; it is also in {origins[name].name}")
        data[name], origins[name] = value, sheet

    titled = [(sheet, _named(sheet.title, params)) for sheet in sheets]
    for sheet, param in titled:
        if param:
            add(param.name, sheet, read_sheet(sheet, param, params))
    rest = {name: param for name, param in params.items() if name not in data}
    for sheet, param in titled:
        for name, value in _held(sheet, param, rest, params):
            add(name, sheet, value)
    for sheet, param in titled:
        hint = suggest(sheet.title, params.keys() - data.keys(), likeness=0.8)
        if hint and not param and sheet not in origins.values():
            raise sheet.error(f"the model has no parameter {quote(sheet.title)}{hint}")
    return data


def read_named(sheets: Sequence[Sheet], param: Param, params: Params, file: str) -> Deferred:
    """One parameter from a file that was given for it."""
    filled = [sheet for sheet in sheets if sheet.width] or sheets
    places = matches(param.name, [sheet.title for sheet in filled])
    if places or len(filled) == 1:
        return read_sheet(filled[places[0] if places else 0], param, params)
    if (value := read_book(sheets, params).get(param.name)) is None:
        titles = ", ".join(quote(sheet.title) for sheet in sheets)
        advice = f"write FILE#SHEET with one of {titles}"
        raise DataError(f"{file} has no sheet or column for {param.name}; {advice}")
    return value


def read_sheet(sheet: Sheet, param: Param, params: Params) -> Deferred:
    if not is_single(param):
        return from_sheet(param, sheet, [name for name, other in params.items() if other.indices])
    if len(cells := [cell for name, cell in _single_values(sheet, params) if name == param.name]) == 1:
        return SingleValue(param, cells[0])
    if sheet.width == 1 and (len(sheet.rows) == 1 or (len(sheet.rows) == 2 and not is_number(sheet.top[0]))):
        return SingleValue(param, sheet.column(0).take(np.array([len(sheet.rows) - 1])))
    raise sheet.error(f"expected one value for {param.name}: alone, or next to or below its name")


def _named(cell: Cell, params: Params) -> Param | None:
    places = matches(spell(cell), params)
    return list(params.values())[places[0]] if len(places) == 1 else None


def _held(
    sheet: Sheet, owner: Param | None, wanted: Params, params: Params
) -> Iterator[tuple[str, Deferred]]:
    """What a sheet holds besides the parameter that it is titled like."""
    if not sheet.width or (owner and is_single(owner)):
        return
    if owner is None:
        for name, cell in _single_values(sheet, params):
            if name in wanted and (cell.values[0] != "" or params[name].default is None):
                yield name, SingleValue(params[name], cell)
    # The columns of a wide table are all taken, and so are those of an edge list, and a table's fields.
    is_wide = owner and len(owner.indices) > 1 and not below_titles(sheet, [owner.name]).find(owner.name)
    if is_wide or (owner and owner.type.kind in GRAPH_TYPES):
        return
    arrays = {name: param for name, param in params.items() if param.indices}
    for heading in below_titles(sheet, [*arrays, *(owner.type.columns if owner else ())]).top:
        param = _named(heading, arrays)
        if param and param.name in wanted and not (owner and matches(param.name, owner.type.columns)):
            yield param.name, read_sheet(sheet, param, params)


def _single_values(sheet: Sheet, params: Params) -> list[tuple[str, Cells]]:
    """Rows of a name and a value, or one row of values below their names."""
    singles = {name: param for name, param in params.items() if is_single(param)}
    sheet = below_titles(sheet, ragged=True)
    if not sheet.width:
        return []
    across = sheet.headed()
    in_header = _names_in(across.header(), singles)
    place, in_rows = max(
        ((at, _names_in(sheet.column(at), singles)) for at in range(min(sheet.width, 3))),
        key=lambda found: len(found[1]),
    )
    if len(across.rows) == 1 and (len(in_header) > len(in_rows) or sheet.width == 1):
        _refuse_strangers(across.header(), in_header, singles)
        return [(name, across.column(at)) for at, name in in_header.items()]
    # A table may happen to have a heading that is spelt like a parameter.
    is_heading = list(in_rows) == [0] and len(sheet.rows) > 1 and not any(map(is_number, sheet.top))
    if sheet.width < 2 or not in_rows or (is_heading and _takes_numbers(singles[in_rows[0]])):
        return []
    _refuse_strangers(sheet.column(place), in_rows, singles)
    values = sheet.find("value") if sheet.is_frame or 0 not in in_rows else None
    column = sheet.column(values if values is not None else place + 1 if place + 1 < sheet.width else 0)
    return [(name, column.take(np.array([row]))) for row, name in in_rows.items()]


def _takes_numbers(param: Param) -> bool:
    return param.type.kind in ("int", "float")


def _names_in(cells: Cells, params: Params) -> dict[int, str]:
    named = {at: _named(cell, params) for at, cell in enumerate(cells.values[:_MAX_NAMES].tolist())}
    return {at: param.name for at, param in named.items() if param}


def _refuse_strangers(names: Cells, known: Mapping[int, str], singles: Params) -> None:
    """A misspelt name must not leave a default in force. Other names may be the user's own notes."""
    lacking = singles.keys() - known.values()
    for at, cell in enumerate(names.values[:_MAX_NAMES].tolist()):
        if at not in known and (hint := suggest(spell(cell), lacking, likeness=0.8)):
            raise names.error(at, f"the model has no parameter {quote(spell(cell))}{hint}")
