"""Cells that name members of a set, read as whatever type those members have."""

import datetime
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lsm.compiler.columns import Array
from lsm.compiler.ground.coercion import is_date
from lsm.compiler.ground.keys import leaves
from lsm.compiler.ground.layout import Axis
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.scope import Scope
from lsm.compiler.ground.values import Rows, Value
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import DataError
from lsm.sheets.kinds import convert
from lsm.sheets.sheet import Cell, Cells, fold, is_filled, objects, spell

_KINDS = {int: "int", float: "float", bool: "bool", str: "str", datetime.date: "date"}


@dataclass
class Part:
    """An index, or one part of an index whose members are tuples. `names` could head its column.

    It has no `members` while the data has yet to imply them.
    """

    names: list[str] = field(default_factory=list)
    members: list[Cell] | range | None = None

    @cached_property
    def kind(self) -> str:
        """The members' type, or "mixed"."""
        if isinstance(self.members, range):
            return "int"
        types = set(map(type, self.members or ()))
        return "mixed" if len(types) > 1 else _KINDS.get(types.pop(), "mixed") if types else "key"

    def read(self, cells: Cells, as_headings: bool = False) -> Array:
        """What is not a member is passed on, for the set to refuse. Headings may differ in case."""
        if self.kind not in ("str", "mixed"):
            return convert(cells, self.kind)
        if not (filled := is_filled(cells.values)).all() and "" not in self._by_text:
            raise cells.error(int(filled.argmin()), "this cell is empty")
        texts = convert(cells, "str")
        if self.kind == "str" and not as_headings and all(map(str.isascii, texts.tolist())):
            return texts
        loosen, loose = (fold, self._by_fold) if as_headings else (_composed, self._by_accents)
        members = {text: self._by_text.get(text, loose.get(loosen(text), text)) for text in set(texts)}
        return objects([members[text] for text in texts.tolist()])

    def includes(self, cells: Cells, as_headings: bool = False) -> bool:
        if self.members is None:
            return False
        try:
            values = self.read(cells, as_headings).tolist()
        except DataError:
            return False
        if isinstance(self.members, range):
            return all(self.members.start <= value < self.members.stop for value in values)
        return set(self.members).issuperset(values)

    @cached_property
    def _by_text(self) -> dict[str, Cell]:
        return {spell(member): member for member in self.members or ()}

    @cached_property
    def _by_accents(self) -> dict[str, Cell]:
        return {_composed(text): member for text, member in self._by_text.items()}

    @cached_property
    def _by_fold(self) -> dict[str, Cell]:
        alike: dict[str, list[Cell]] = {}
        for text, member in self._by_text.items():
            alike.setdefault(fold(text), []).append(member)
        return {folded: members[0] for folded, members in alike.items() if len(members) == 1}


def _composed(text: str) -> str:
    """An accent may be stored with its letter or after it, and looks the same."""
    return unicodedata.normalize("NFC", text)


def index_names(loop: syntax.Loop) -> list[str]:
    names = [loop.source.name] if isinstance(loop.source, syntax.Name | syntax.Field) else []
    return names + ([loop.pattern] if isinstance(loop.pattern, str) else [])


def parts_of(world: World, axis: Axis, names: list[str]) -> list[Part]:
    if axis.low is not None and not axis.dated:
        last = axis.low + (axis.sizes - 1) * (1 if axis.step is None else axis.step)
        ends = np.concatenate([axis.low, last])
        return [Part(names, range(int(ends.min()), int(ends.max()) + 1) if len(ends) else range(0))]
    members = axis.spelled_out(world)
    parts = [_plain_members(world, leaf) for leaf in leaves(world, members)]
    key = members.table.key if isinstance(members, Rows) else ()
    if len(parts) == 1:
        return [Part([*names, *key], parts[0])]
    return [Part(list(key[place : place + 1]), part) for place, part in enumerate(parts)]


def _plain_members(world: World, column: Value) -> list[Cell]:
    members = to_python(world, column, frozen=True)
    return list(map(datetime.date.fromisoformat, members)) if is_date(column) else members


def read_members(scope: Scope, of: syntax.Expression, cells: Cells) -> Array:
    """For a type that is a set. A member that is a tuple stands in one cell, such as `Mon, 3`."""
    parts = parts_of(scope.world, scope.axis(of, "a parameter's type"), [])
    if len(parts) == 1:
        return parts[0].read(cells)
    rows = [_pieces(cell) for cell in cells.values.tolist()]
    for at, row in enumerate(rows):
        if len(row) != len(parts):
            raise cells.error(at, f"expected {len(parts)} parts, with commas between them")
    columns = [
        part.read(replace(cells, values=objects([row[k] for row in rows]))) for k, part in enumerate(parts)
    ]
    return objects(list(zip(*(column.tolist() for column in columns), strict=True)))


def _pieces(cell: Cell) -> Sequence[Cell]:
    if isinstance(cell, list | tuple):
        return cell
    return [piece.strip(" \"'") for piece in re.split("[,;]", spell(cell).strip("()[]"))]
