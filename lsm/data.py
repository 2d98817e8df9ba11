"""Turn files and command-line text into values for a model's parameters."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsm.compiler.ground.inputs import EdgeList, RepeatedKey
from lsm.compiler.ground.nested import PLAIN_INTEGER
from lsm.dsl.errors import DataError
from lsm.dsl.syntax import GRAPH_TYPES, Param
from lsm.readers import FORMATS, find_format, json_data, npy
from lsm.readers.instance import Instance
from lsm.readers.source import FilePath, Source, quote, suffix_of
from lsm.sheets import files, frames, offers
from lsm.sheets.binding import SheetTable, is_single
from lsm.sheets.offers import Params
from lsm.sheets.sheet import Sheet

Data = FilePath | Mapping[str, object]

_NUMBERS = {"int": "an integer", "float": "a number", "bool": "true or false"}
# An instance holds at most one graph, one matrix and one plain list, whatever the model calls them.
_PARTS = {
    ("graph", 0): "G",
    ("digraph", 0): "G",
    ("int", 2): "dist",
    ("float", 2): "dist",
    ("list", 0): "clauses",
}
_RANGE = re.compile(r"([+-]?\d{1,18})\.\.([+-]?\d{1,18})")


@dataclass(frozen=True)
class Argument:
    """The VALUE of NAME=VALUE as it was typed; the parameter's type decides what it means."""

    text: str


class Gathered(dict[str, object]):
    """All data by name. A named value overrides the batches, which must not overlap."""

    def __init__(
        self, declared: Iterable[Param], batches: Iterable[Data | Instance], named: Mapping[str, object]
    ) -> None:
        self._params = params = {param.name: param for param in declared}
        self._sources: dict[str, object] = {}
        for batch in batches:
            for name, value in _read_batch(batch, params).items():
                if name in self:
                    raise DataError(f"data for {name!r} is given twice")
                self[name], self._sources[name] = (
                    value,
                    batch.get(name) if isinstance(batch, Mapping) else batch,
                )
        self.update(_resolve_all(named, params))
        self._sources |= named

    def located(self, error: DataError) -> DataError:
        """An error of grounding points at the model. This one also says where the data came from."""
        if isinstance(error, RepeatedKey) and isinstance(table := self.get(error.table), SheetTable):
            return table.locate(error)
        name = next((name for name, param in self._params.items() if param.place == error.place), "")
        source = self._sources.get(name)
        path = source.text if isinstance(source, Argument) else source
        if isinstance(path, str | os.PathLike) and suffix_of(path) and os.path.isfile(path):
            return DataError(f"in {os.fspath(path)}, {error.message}", error.place)
        return error


def holds_only_data(path: FilePath) -> bool:
    return suffix_of(path) in (".json", ".npy", *files.SUFFIXES)


def _read_batch(batch: Data | Instance, params: Params) -> Mapping[str, object]:
    if isinstance(batch, Instance):
        return {name: _part(batch, name, params[name]) for name in batch.data if name in params}
    if isinstance(batch, Mapping):
        return _resolve_all(batch, params)
    if frames.is_frame(batch):
        return _read_book([frames.frame_sheet(batch, "the data frame")], params, "the data frame")
    if not isinstance(batch, str | os.PathLike):
        raise DataError(f"expected a path or a dict of data by name, not {type(batch).__name__}")
    name = os.fspath(batch)
    if (sheets := files.find_sheets(name)) is not None:
        return _read_book(sheets, params, name)
    if suffix_of(name) == ".npy":
        raise DataError(f"{name} holds one array; write NAME=FILE")
    source = Source.read(batch)
    content = _read_content(source)
    if isinstance(content, dict):
        return content
    if not isinstance(content, Instance):
        message = "expected an object of data by name; to give this to one parameter, write NAME=FILE"
        raise source.error(0, message)
    if params.keys().isdisjoint(content.data):
        offered = ", ".join(content.data)
        raise DataError(f"{source.name} gives {offered}, which the model does not declare; write NAME=FILE")
    return _read_batch(content, params)


def _part(instance: Instance, name: str, param: Param) -> object:
    value = instance.data[name]()
    if param.type.kind == "digraph" and isinstance(value, EdgeList):
        raise DataError(f"{param.name} is a digraph, but the file holds an undirected graph", param.place)
    return value


def _read_book(sheets: Sequence[Sheet], params: Params, name: str) -> Mapping[str, object]:
    if not (data := offers.read_book(sheets, params)):
        message = f"no sheet, column or row of {name} is named like a parameter ({', '.join(params)})"
        raise DataError(f"{message}; write NAME=FILE")
    return data


def _read_content(source: Source) -> object:
    """An `Instance`, or whatever a JSON file holds."""
    form = None if source.suffix == ".json" else find_format(source)
    if form:
        return form.read(source)
    if source.suffix == ".json" or re.match(r"\s*[\[{]", source.text):
        return json_data.read(source)
    known = ", ".join(form.name for form in FORMATS)
    hint = f"data is read from .csv, .tsv, .xlsx, .npy, JSON, {known}"
    raise source.error(0, f"this file's format is not recognised; {hint}")


def _resolve_all(named: Mapping[str, object], params: Params) -> dict[str, object]:
    # A name that the model lacks is passed on, for grounding to report.
    return {
        name: _resolve(params[name], value, params) if name in params else value
        for name, value in named.items()
    }


def _resolve(param: Param, value: object, params: Params) -> object:
    is_scalar = is_single(param)
    if isinstance(value, Argument):
        value = _parse_scalar(param, value.text) if is_scalar else _parse_collection(param, value.text)
    if isinstance(value, os.PathLike) or (isinstance(value, str) and not is_scalar):
        value = _read_value(param, value, params)
    if frames.is_frame(value) or (frames.is_series(value) and param.indices):
        return _read_frame(param, value, params)
    return value


def _read_frame(param: Param, frame: Any, params: Params) -> object:
    if param.type.kind not in ("table", *GRAPH_TYPES) and frames.is_unlabelled(frame):
        return frame.to_numpy()
    if param.indices:
        frame = frames.flattened(frame, param.name)
    return offers.read_sheet(frames.frame_sheet(frame, f"the frame for {param.name}"), param, params)


def _parse_scalar(param: Param, text: str) -> object:
    kind = param.type.kind
    if kind == "member":
        if text.startswith('"'):
            return _parse_json(param, text)
        return int(text) if PLAIN_INTEGER.fullmatch(text) else text
    if kind not in _NUMBERS:
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    if os.path.exists(text) or os.path.exists(text.rpartition("#")[0]):
        return Path(text)
    raise DataError(f"{param.name} must be {_NUMBERS[kind]}, not {quote(text)}")


def _parse_collection(param: Param, text: str) -> object:
    if text.lstrip().startswith(("[", "{")):
        return _parse_json(param, text)
    if bounds := _RANGE.fullmatch(text):
        return range(int(bounds[1]), int(bounds[2]) + 1)
    if not text or not (os.path.lexists(text) or re.search(r"[./\\]", text)):
        raise DataError(f"{param.name} takes a file, or JSON such as [1, 2, 3], but {quote(text)} is neither")
    return text


def _parse_json(param: Param, text: str) -> object:
    return json_data.read(Source(f"<{param.name}>", text))


def _read_value(param: Param, path: FilePath, params: Params) -> object:
    if (sheets := files.find_sheets(os.fspath(path))) is not None:
        return offers.read_named(sheets, param, params, os.fspath(path))
    if suffix_of(path) == ".npy":
        return npy.read(path)
    source = Source.read(path)
    content = _read_content(source)
    if not isinstance(content, Instance):
        return content
    part = _PARTS.get((param.type.kind, len(param.indices)), param.name)
    for name in (part, param.name):
        if name in content.data:
            return _part(content, name, param)
    offered = ", ".join(content.data)
    raise DataError(f"{source.name} holds nothing that fits the type of {param.name}; it gives {offered}")
