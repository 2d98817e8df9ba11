"""The forms that a result can take: files, arrays, frames, graphs and pictures."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from lsm.dsl.errors import DataError, suggest
from lsm.export.tables import Table, records
from lsm.pictures.images import require_matplotlib, save_figure
from lsm.readers.source import FilePath, suffix_of
from lsm.saving import check_writable, is_stream, write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lsm.compiler.columns import Array
    from lsm.compiler.ground.model import Grounded
    from lsm.pictures.kinds import Picture
    from lsm.result import Result

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_PAGES = (".html", ".htm")
_ONLY_READ = (".xls", ".xlsm", ".ods")


def check_output(path: FilePath, model: Grounded | None = None) -> None:
    """Raise before a search what saving would raise after it."""
    from lsm.export.workbook import check_size

    if suffix_of(path) in _ONLY_READ:
        raise DataError(f"cannot write {os.fspath(path)!r}: a workbook is saved as .xlsx")
    for array in model.arrays if model and suffix_of(path) == ".xlsx" else ():
        check_size(array.name, array.shape, array.layout.size)
    check_writable(path)


class Checkpoint:
    """A file for the best so far. Unless it `is_final`, the caller saves the last result there."""

    def __init__(self, path: FilePath, model: Grounded, is_final: bool = True) -> None:
        if not isinstance(path, str | os.PathLike):
            raise DataError(f"checkpoint must be a path, not {type(path).__name__}")
        check_output(path, model)
        if is_stream(path):
            raise DataError(f"a checkpoint is written again and again, so {str(path)!r} must be a plain file")
        self._path, self.is_final = path, is_final

    def save(self, result: Result) -> None:
        result.save(self._path)


class Forms:
    """The part of `Result` that converts it. A `name` may be left out if the model has just one variable."""

    @property
    def _self(self) -> Result:
        return cast("Result", self)

    def save(self, path: FilePath, *, explain: bool = False) -> None:
        """Write CSV, TSV, xlsx or HTML, by the file's suffix, or else JSON. It is never left half written."""
        from lsm.export.text import to_csv
        from lsm.export.workbook import to_xlsx

        check_output(path)
        content: str | bytes
        if (suffix := suffix_of(path)) in _SEPARATORS:
            content = to_csv(list(self._tables.values()), _SEPARATORS[suffix])
        elif suffix == ".xlsx":
            content = to_xlsx(self._self, list(self._tables.values()))
        else:
            content = self.to_html() if suffix in _PAGES else self._self.to_json(explain=explain)
        write_whole(path, content)

    def to_numpy(self, name: str | None = None) -> Array:
        """A variable or an output, with an axis for each index set."""
        return self._table(name).to_numpy()

    def to_pandas(self, name: str | None = None, *, wide: bool = False) -> Any:
        """A frame with a row for each entry or, if `wide`, with one index down and the other across."""
        from lsm.export.frames import to_pandas

        return to_pandas(table := self._table(name), self._columns(table), wide)

    def to_polars(self, name: str | None = None, *, wide: bool = False) -> Any:
        """As `to_pandas`."""
        from lsm.export.frames import to_polars

        return to_polars(table := self._table(name), self._columns(table), wide)

    def to_networkx(self, name: str | None = None) -> Any:
        """The chosen edges, the graph with a value on each node, or the paths that lists make."""
        from lsm.export.frames import to_networkx

        return to_networkx(self._self.grounded, self._table(name))

    def to_html(self) -> str:
        """The page that `--report` writes."""
        from lsm.export.page import page

        return page(self._self, self._pictures, self._tables.values())

    def plot(self, path: FilePath | None = None) -> Figure:
        """The pictures of the report as one Matplotlib figure, which is saved if a file is named."""
        require_matplotlib()
        from lsm.pictures.figures import figure_of

        figure = figure_of(self._pictures)
        if path is not None:
            save_figure(figure, path)
        return figure

    def _repr_html_(self) -> str | None:
        from lsm.export.page import fragment

        return fragment(self._self, self._pictures, self._tables.values()) if self._self.has_model else None

    @cached_property
    def _pictures(self) -> list[Picture]:
        from lsm.pictures.choice import pictures_of

        return pictures_of(self._self, self._tables)

    @cached_property
    def _tables(self) -> dict[str, Table]:
        result = self._self
        arrays = result.grounded.arrays if result.proximity is not None else []
        variables = {a.name: Table.of_variable(result.grounded, a, result.assignment) for a in arrays}
        return variables | {name: Table.of_output(name, value) for name, value in result.outputs.items()}

    def _table(self, name: str | None) -> Table:
        tables = self._tables
        if name is None:
            if len(variables := [name for name in tables if name not in self._self.outputs]) != 1:
                raise DataError(f"name one of {', '.join(tables)}" if tables else "this result has no values")
            name = variables[0]
        if name not in tables:
            raise DataError(f"no variable or output is called {name!r}{suggest(str(name), tables)}")
        return tables[name]

    def _columns(self, table: Table) -> dict[str, list[Any]]:
        return records(table.name, self._self.outputs.get(table.name)) or table.long()
