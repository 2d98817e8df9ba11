"""Reads a parameter from a sheet once the model's earlier declarations are known."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from lsm.compiler.columns import Array, group_offsets, offsets_of
from lsm.compiler.ground.arrays import Indexed
from lsm.compiler.ground.inputs import Columns, Deferred, Ragged, RepeatedKey
from lsm.compiler.ground.plain import Unfit
from lsm.compiler.ground.scope import Scope
from lsm.compiler.ground.sparse import read_sparse
from lsm.compiler.ground.typed import read_typed
from lsm.compiler.ground.values import Value
from lsm.dsl import syntax
from lsm.dsl.errors import DataError, suggest
from lsm.readers.source import quote
from lsm.sheets.arrangement import Key, Wanted, arrange, arrange_groups, key_columns, row_keys
from lsm.sheets.entries import find_entries, first_repeat
from lsm.sheets.headers import below_titles, refuse_totals, with_header
from lsm.sheets.kinds import convert, split
from lsm.sheets.members import Part, index_names, parts_of, read_members
from lsm.sheets.plain import read_collection, read_edges
from lsm.sheets.sheet import Cells, Sheet, is_filled, objects, spell

_MEMBERS = {"set": "key", "list": "item"}


def is_single(param: syntax.Param) -> bool:
    return not param.indices and param.type.kind not in (*_MEMBERS, *syntax.GRAPH_TYPES, "table")


def from_sheet(param: syntax.Param, sheet: Sheet, arrays: Collection[str]) -> Deferred:
    """`arrays` names the model's arrays, which may have columns on the same sheet."""
    refuse_totals(sheet)
    kind = param.type.kind
    if kind in syntax.GRAPH_TYPES and param.indices:
        raise sheet.error(f"{param.name} is an array of graphs, which a sheet cannot hold")
    if kind in syntax.GRAPH_TYPES:
        return _Graph(param, sheet, arrays)
    if kind == "table":
        return SheetTable(param, sheet, arrays)
    if kind in _MEMBERS:
        return (_Collections if param.indices else _Collection)(param, sheet, arrays)
    return _Array(param, sheet, arrays)


def _values(scope: Scope, kind: syntax.Type, cells: Cells) -> Array:
    if kind.kind in _MEMBERS:
        members, owners = split(cells, _MEMBERS[kind.kind])
        items, offsets = members.tolist(), group_offsets(owners, len(cells)).tolist()
        return objects([items[start:stop] for start, stop in pairwise(offsets)])
    if kind.of is not None:
        return read_members(scope, kind.of, cells)
    if kind.kind in (*syntax.GRAPH_TYPES, "table"):
        if not cells.sheet.is_frame:
            raise cells.sheet.error(f"a cell cannot hold a {kind.kind}")
        return cells.values
    return convert(cells, kind.kind)


def _optional_values(scope: Scope, kind: syntax.Type, cells: Cells) -> Array:
    """None stands for an empty cell, which takes its column's default."""
    filled, values = np.flatnonzero(is_filled(cells.values)), np.full(len(cells), None)
    values[filled] = _values(scope, kind, cells.take(filled))
    return values


class SingleValue(Deferred):
    def __init__(self, param: syntax.Param, cell: Cells) -> None:
        self.param, self.cell = param, cell

    def keys(self, depth: int) -> object:
        return []

    def read(self, scope: Scope) -> Value:
        param = self.param
        try:
            return read_typed(scope, param.name, param.type, _values(scope, param.type, self.cell))
        except Unfit as unfit:
            raise self.cell.error(0, f"{param.name} {unfit.problem}") from None


class _OnSheet(Deferred):
    def __init__(self, param: syntax.Param, sheet: Sheet, arrays: Collection[str]) -> None:
        self.param, self.sheet = param, sheet
        self.others = [name for name in arrays if name != param.name]

    def keys(self, depth: int) -> object:
        key = self._keys(self._wanted(None))[depth]
        if key.cells is None:
            return range(int(key.picks.max(initial=-1)) + 1)
        return convert(key.cells, "key")

    def _keys(self, wanted: Wanted) -> Sequence[Key]:
        return []

    def _wanted(self, scope: Scope | None) -> Wanted:
        param, kind = self.param, self.param.type.kind
        if scope is None:
            parts, shape = [Part(index_names(loop)) for loop in param.indices], None
        else:
            axes = zip(scope.layout.axes, param.indices, strict=True)
            parts = [part for axis, loop in axes for part in parts_of(scope.world, axis, index_names(loop))]
            shape = scope.layout.shape if len(parts) == len(param.indices) else None
        kind = "str" if kind == "member" else kind
        return Wanted(param.name, kind, parts, shape, param.default is not None, self.others)

    def _label(self, scope: Scope, entry: int) -> str:
        return scope.layout.label(scope.world, self.param.name, entry)

    def _typed(self, scope: Scope, entries: Any) -> Value:
        return read_typed(scope, self.param.name, self.param.type, entries)


class _Collection(_OnSheet):
    def read(self, scope: Scope) -> Value:
        param = self.param
        members = read_collection(self.sheet, param.name, param.type.kind == "set", self.others)
        try:
            return self._typed(scope, [members])
        except Unfit as unfit:
            raise self.sheet.error(f"{param.name}{unfit.path} {unfit.problem}") from None


class _Graph(_OnSheet):
    def read(self, scope: Scope) -> Value:
        graph, cells = read_edges(self.sheet)
        try:
            return self._typed(scope, [graph])
        except Unfit as unfit:
            if edge := re.match(r"\.edges\[(\d+)\]", unfit.path):
                raise cells.error(int(edge[1]), f"this row {unfit.problem}") from None
            raise self.sheet.error(f"{self.param.name}{unfit.path} {unfit.problem}") from None


class _Array(_OnSheet):
    def _keys(self, wanted: Wanted) -> Sequence[Key]:
        return arrange(self.sheet, wanted).keys

    def read(self, scope: Scope) -> Value | Indexed:
        wanted, layout = self._wanted(scope), scope.layout
        keys, cells = arrange(self.sheet, wanted)
        # Where not every row and column meet in an entry, a wide table has to leave cells empty.
        if wanted.is_sparse or (wanted.shape is None and keys[-1].is_header):
            filled = np.flatnonzero(is_filled(cells.values))
            keys, cells = [key._replace(picks=key.picks[filled]) for key in keys], cells.take(filled)
        entries = find_entries(scope, self.sheet, wanted.parts, keys)
        if (np.diff(entries) <= 0).any():
            if repeat := first_repeat(entries):
                message = f"{self._label(scope, entries[repeat[1]])} is given twice"
                raise cells.error(repeat[1], f"{message}; it is also in {cells.where(repeat[0])}")
            order = entries.argsort()
            entries, cells = entries[order], cells.take(order)
        if len(entries) < layout.size and not wanted.is_sparse:
            lacking = int(np.count_nonzero(entries == np.arange(len(entries))))
            raise self.sheet.error(f"there is no value for {self._label(scope, lacking)}")
        values = _values(scope, self.param.type, cells)
        try:
            if wanted.is_sparse:
                return read_sparse(scope, self.param, entries, values)
            return self._typed(scope, values)
        except Unfit as unfit:
            message, at = f"{self._label(scope, unfit.position)} {unfit.problem}", entries == unfit.position
            if at.any():
                raise cells.error(int(at.argmax()), message) from None
            raise self.sheet.error(message) from None


class _Collections(_OnSheet):
    """An array of sets or lists. Rows with one key add up, and a key with no members takes any default."""

    def _keys(self, wanted: Wanted) -> Sequence[Key]:
        sheet, columns, _ = arrange_groups(self.sheet, wanted)
        return row_keys(sheet, wanted, columns)

    def read(self, scope: Scope) -> Value | Indexed:
        wanted = self._wanted(scope)
        sheet, columns, rest = arrange_groups(self.sheet, wanted)
        entries = find_entries(scope, sheet, wanted.parts, row_keys(sheet, wanted, columns))
        members, owners = split(sheet.block(rest), _MEMBERS[wanted.kind])
        entries = entries[owners // max(len(rest), 1)]
        members = members[entries.argsort(kind="stable")]
        try:
            if wanted.is_sparse:
                given, counts = np.unique(entries, return_counts=True)
                rows = [members[a:b].tolist() for a, b in pairwise(offsets_of(counts).tolist())]
                return read_sparse(scope, self.param, given, rows)
            scope.world.spend(scope.layout.size)
            offsets = offsets_of(np.bincount(entries, minlength=scope.layout.size))
            return self._typed(scope, Ragged(offsets, members))
        except Unfit as unfit:
            raise sheet.error(f"{self._label(scope, unfit.position)}{unfit.path} {unfit.problem}") from None


class SheetTable(_OnSheet):
    """A table, or an array of tables, whose rows then have columns of keys too."""

    _order: Array

    def _find_columns(self) -> tuple[Sheet, dict[str, int]]:
        declared = self.param.type.columns
        sheet = below_titles(self.sheet, declared)
        places: dict[str, int] = {}
        for name in declared:
            if (place := sheet.find(name)) is not None:
                places[name] = place
        strays = [spell(heading) for at, heading in enumerate(sheet.top) if at not in places.values()]
        for name in declared:
            # A column that has a default may be left out, but a misspelt one must not pass for that.
            is_optional = bool(places) and name in self.param.type.defaults
            hint = "" if name in places else suggest(name, strays, 0.8 if is_optional else 0.6)
            if hint or not (is_optional or name in places):
                hint = hint or f"; the header has {sheet.listing}"
                raise sheet.error(f"there is no column {quote(name)} for {self.param.name}{hint}")
        return with_header(sheet), places

    def _keys(self, wanted: Wanted) -> Sequence[Key]:
        sheet, places = self._find_columns()
        return row_keys(sheet, wanted, key_columns(sheet, wanted, places.values()))

    def read(self, scope: Scope) -> Value:
        param, (sheet, places) = self.param, self._find_columns()
        entries = np.zeros(len(sheet.rows), np.int64)
        if param.indices:
            wanted = self._wanted(scope)
            entries = find_entries(scope, sheet, wanted.parts, self._keys(wanted))
        self._order = order = entries.argsort(kind="stable")
        scope.world.spend(scope.layout.size)
        offsets = offsets_of(np.bincount(entries, minlength=scope.layout.size))
        cells = {name: sheet.column(place) for name, place in places.items()}
        if param.indices:
            cells = {name: column.take(order) for name, column in cells.items()}
        values = {}
        for name, column in cells.items():
            convert_cells = _optional_values if name in param.type.defaults else _values
            values[name] = convert_cells(scope, param.type.columns[name], column)
        spans = pairwise(offsets.tolist())
        tables = [Columns({name: column[a:b] for name, column in values.items()}) for a, b in spans]
        try:
            return self._typed(scope, tables)
        except Unfit as unfit:
            if (at := re.match(r"\[(\d+)\]\.(\w+)", unfit.path)) and at[2] in cells:
                row = offsets[unfit.position] + int(at[1])
                raise cells[at[2]].error(row, f"{at[2]} {unfit.problem}") from None
            raise sheet.error(f"{param.name}{unfit.path} {unfit.problem}") from None

    def locate(self, repeated: RepeatedKey) -> DataError:
        sheet, places = self._find_columns()
        first, again = self._order[list(repeated.rows)]
        key = next((name for name in self.param.type.key if name in places), next(iter(places)))
        problem, _, advice = repeated.message[repeated.message.index("repeats the key") :].rpartition("; ")
        return sheet.column(places[key]).error(again, f"this {problem} of row {sheet.rows[first]}; {advice}")
