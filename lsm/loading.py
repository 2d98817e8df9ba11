"""From a model's text, file or name, and its data, to a `Model`."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lsm import models
from lsm.compiler.ground import ground
from lsm.data import Data, Gathered, holds_only_data
from lsm.dsl import parse
from lsm.dsl.errors import DataError, ModelError, suggest
from lsm.model import Model
from lsm.readers import find_format
from lsm.readers.instance import Instance
from lsm.readers.source import FilePath, Source
from lsm.settings import DEFAULT_MAX_TERMS, whole_number


class Origin(NamedTuple):
    """A model's text, with the instance file that brought it, if one did."""

    source: Source
    instances: tuple[Instance, ...] = ()


def compile(source: str, /, *data: Data, **named: object) -> Model:
    """Compile a model from its text.

    Each of `data` is a dict of values by parameter name, a data frame, or a file's path.
    `named` gives single values, and overrides those; a path is read according to the parameter's type.

    `max_terms=N` sets the limit on the model's size, `functions={"name": f}` lets the model call Python,
    and `blocks=[...]` adds blocks of your own. Each is data instead if the model has a parameter of its name.
    """
    if not isinstance(source, str):
        raise ModelError(f"expected a model's text, not {type(source).__name__}; lsm.load reads files")
    if source in models.names() or re.fullmatch(r"\S+\.lsm", source):
        raise ModelError(f"expected a model's text, not the name {source!r}; lsm.load reads files")
    return _prepared(Origin(Source("<model>", source)), data, named)


def load(model: FilePath, /, *data: Data, **named: object) -> Model:
    """Compile an `.lsm` file, a bundled model or a standard instance file, with data as for `compile`."""
    if not isinstance(model, str | os.PathLike):
        raise ModelError(f"expected a path or a bundled model's name, not {type(model).__name__}")
    return _prepared(locate(model), data or sample_for(model, bool(named.keys() - {"max_terms"})), named)


def sample_for(model: FilePath, has_data: bool) -> list[Data]:
    """A bundled model that is given no data at all runs on its sample."""
    sample = None if has_data or model not in models.names() else models.sample(str(model))
    return [sample] if sample else []


def locate(model: FilePath) -> Origin:
    if model in models.names():
        return Origin(_bundled(str(model)))
    name = os.fspath(model)
    if "\n" in name:
        raise ModelError("expected a path or a bundled model's name; lsm.compile takes a model's text")
    if name.removesuffix(".lsm").isidentifier() and not os.path.lexists(name):
        hint = suggest(name, [*models.names(), *os.listdir()]) or "; 'lsm models' lists them"
        if os.path.exists(f"{name}.lsm"):
            hint = f"; did you mean '{name}.lsm'?"
        raise ModelError(f"{name!r} is neither a file nor a bundled model{hint}")
    if holds_only_data(name):
        raise ModelError(f"{name} holds data; name a model before it")
    source = Source.read(model, ModelError)
    form = None if source.suffix in (".lsm", ".fzn") else find_format(source)
    if form is None:
        return Origin(source)
    instance = form.read(source)
    if instance.model is None:
        raise ModelError(f"{name} holds only a graph; name a model too, such as: hamilton_path G={name}")
    return Origin(_bundled(instance.model), (instance,))


def build(
    origin: Origin, data: Sequence[Data], named: Mapping[str, object], max_terms: object = None
) -> Model:
    """A model that is grounded, and so can check assignments, but not yet prepared for search."""
    started, source, named = time.perf_counter(), origin.source, dict(named)
    program = None if source.suffix == ".fzn" else parse(source.text, source.name)
    declared = {param.name for param in program.params} if program else set()
    if max_terms is None and "max_terms" not in declared:
        max_terms = named.pop("max_terms", None)
    limit = DEFAULT_MAX_TERMS if max_terms is None else whole_number("max_terms", max_terms, 1)
    if program is None:
        from lsm.minizinc.model import FlatModel

        if data or named:
            raise DataError(f"{source.name} is FlatZinc, which takes no data; give that to MiniZinc")
        return FlatModel(source, limit)
    functions = _functions(named, "functions" in declared)
    blocks = () if "blocks" in declared else _blocks(named.pop("blocks", None))
    given = Gathered(program.params, [*origin.instances, *data], named)
    try:
        grounded = ground(program, given, limit, functions, blocks)
    except DataError as error:
        raise given.located(error) from error.__cause__
    if grounded.lists:
        from lsm.compiler.linking import relinked

        grounded = relinked(grounded)
    return Model(grounded, time.perf_counter() - started)


def _functions(named: dict[str, object], is_parameter: bool) -> Mapping[str, Any]:
    """Take them out of the named data. No data is callable, so a parameter of that name can have both."""
    given = named.get("functions")
    if is_parameter and not (isinstance(given, Mapping) and any(map(callable, given.values()))):
        return {}
    named.pop("functions", None)
    if not isinstance(given, Mapping | None):
        raise DataError(f"functions must be a dict of callables by name, not {type(given).__name__}")
    for name, function in (given or {}).items():
        if not (isinstance(name, str) and name.isidentifier()):
            raise DataError(f"{name!r} cannot be the name of a function")
        if not callable(function):
            raise DataError(f"the function '{name}' must be callable, not {type(function).__name__}")
    return given or {}


def _blocks(given: object) -> Sequence[Any]:
    if not isinstance(given, list | tuple | None) or not all(map(callable, given or ())):
        raise DataError("blocks must be a list of functions, each of which recognises a block")
    return tuple(given or ())


def _prepared(origin: Origin, data: Sequence[Data], named: Mapping[str, object]) -> Model:
    model = build(origin, data, named)
    model.prepare()
    return model


def _bundled(name: str) -> Source:
    return Source(f"{name}.lsm", models.source(name))
