"""Turn files and command-line text into values for a model's parameters."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from lsm.dsl.errors import DataError
from lsm.dsl.syntax import Param
from lsm.readers import FORMATS, find_format, json_data
from lsm.readers.instance import Instance
from lsm.readers.source import FilePath, Source, quote

Data = FilePath | Mapping[str, object]

_SCALARS = {"int": "an integer", "float": "a number", "bool": "true or false", "str": "", "member": ""}
_RANGE = re.compile(r"([+-]?\d{1,18})\.\.([+-]?\d{1,18})")
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


@dataclass(frozen=True)
class Argument:
    """The VALUE of NAME=VALUE as it was typed; the parameter's type decides what it means."""

    text: str


def gather(
    declared: Iterable[Param], batches: Iterable[Data | Instance], named: Mapping[str, object]
) -> dict[str, object]:
    """All data by name. A named value overrides the batches, which must not overlap."""
    params = {param.name: param for param in declared}
    data: dict[str, object] = {}
    for batch in batches:
        for name, value in _read_batch(batch, params).items():
            if name in data:
                raise DataError(f"data for {name!r} is given twice")
            data[name] = value
    return data | _resolve_all(named, params)


def _read_batch(batch: Data | Instance, params: Mapping[str, Param]) -> Mapping[str, object]:
    if isinstance(batch, Instance):
        return {name: build() for name, build in batch.data.items() if name in params}
    if isinstance(batch, Mapping):
        return _resolve_all(batch, params)
    if not isinstance(batch, str | os.PathLike):
        raise DataError(f"expected a path or a dict of data by name, not {type(batch).__name__}")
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


def _read_content(source: Source) -> object:
    """An `Instance`, or whatever a JSON file holds."""
    form = None if source.suffix == ".json" else find_format(source)
    if form:
        return form.read(source)
    if source.suffix == ".json" or re.match(r"\s*[\[{]", source.text):
        return json_data.read(source)
    known = ", ".join(form.name for form in FORMATS)
    raise source.error(0, f"this file's format is not recognised; data is read from JSON, {known}")


def _resolve_all(named: Mapping[str, object], params: Mapping[str, Param]) -> dict[str, object]:
    # A name that the model lacks is passed on, for grounding to report.
    return {name: _resolve(params[name], value) if name in params else value for name, value in named.items()}


def _resolve(param: Param, value: object) -> object:
    is_scalar = not param.indices and param.type.kind in _SCALARS
    if isinstance(value, Argument):
        return _parse_scalar(param, value.text) if is_scalar else _parse_collection(param, value.text)
    if isinstance(value, os.PathLike) or (isinstance(value, str) and not is_scalar):
        return _read_value(param, value)
    return value


def _parse_scalar(param: Param, text: str) -> object:
    kind = param.type.kind
    if kind == "str":
        return text
    if kind == "member":
        if text.startswith('"'):
            return _parse_json(param, text)
        return int(text) if _PLAIN_INTEGER.fullmatch(text) else text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    if os.path.exists(text):
        return _read_value(param, text)
    raise DataError(f"{param.name} must be {_SCALARS[kind]}, not {quote(text)}")


def _parse_collection(param: Param, text: str) -> object:
    if text.lstrip().startswith(("[", "{")):
        return _parse_json(param, text)
    if bounds := _RANGE.fullmatch(text):
        return range(int(bounds[1]), int(bounds[2]) + 1)
    if not text or not (os.path.lexists(text) or re.search(r"[./\\]", text)):
        raise DataError(f"{param.name} takes a file, or JSON such as [1, 2, 3], but {quote(text)} is neither")
    return _read_value(param, text)


def _parse_json(param: Param, text: str) -> object:
    return json_data.read(Source(f"<{param.name}>", text))


def _read_value(param: Param, path: FilePath) -> object:
    source = Source.read(path)
    content = _read_content(source)
    if not isinstance(content, Instance):
        return content
    # An instance holds at most one graph, one matrix and one plain list, whatever the model calls them.
    by_type = {("graph", 0): "G", ("int", 2): "dist", ("float", 2): "dist", ("list", 0): "clauses"}
    part = by_type.get((param.type.kind, len(param.indices)), param.name)
    for name in (part, param.name):
        if name in content.data:
            return content.data[name]()
    offered = ", ".join(content.data)
    raise DataError(f"{source.name} holds nothing that fits the type of {param.name}; it gives {offered}")
