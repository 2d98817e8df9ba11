"""What the commands on a model share."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from lsm import models
from lsm.commands import console
from lsm.dsl.errors import DataError
from lsm.settings import DEFAULT_MAX_TERMS, by_name

if TYPE_CHECKING:
    from lsm.model import Model

SOLVED, UNSOLVED, BAD_INPUT = 0, 1, 2


def number(given: object) -> float:
    """An integer where the text is one, since a float would round a large one."""
    text = str(given)
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    raise click.BadParameter(f"{text!r} is not a number.")


def takes_model(command: Callable[..., None]) -> Callable[..., None]:
    """The arguments and options that all commands on a model share."""
    for decorate in (
        click.option(
            "--max-terms",
            type=number,
            metavar="N",
            default=DEFAULT_MAX_TERMS,
            help=f"Refuse a model that expands to more terms.  [default: {DEFAULT_MAX_TERMS:,}]",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON."),
        click.argument("data", nargs=-1, metavar="[DATA | NAME=VALUE | NAME=FILE]..."),
        click.argument("model"),
    ):
        command = decorate(command)
    return command


def build(model: str, data: Sequence[str], max_terms: float) -> Model:
    from lsm import loading
    from lsm.data import Argument

    origin = loading.locate(model)
    files = [word for word in data if not _is_named(word)]
    for word in files:
        if not (os.path.lexists(word) or os.path.splitext(word)[1] or os.path.dirname(word)):
            raise DataError(f"{word!r} is not a file; give a value as NAME=VALUE, with no spaces")
    named = by_name(filter(_is_named, data), "data is given as NAME=VALUE")
    if sample := loading.sample_for(model, bool(data)):
        console.note(f"note: no data was given, so {model} runs on its sample, {sample[0]}")
    values = {name: Argument(text) for name, text in named.items()}
    return loading.build(origin, files or sample, values, max_terms)


def _is_named(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def inputs_of(model: str, data: Sequence[str]) -> list[str]:
    """Whatever on a command line may name a file. A sheet is named as WORKBOOK#SHEET."""
    words = [word.partition("=")[2] if _is_named(word) else word for word in data]
    return [*words, *(word.rpartition("#")[0] for word in words), *[model] * (model not in models.names())]


def protect(option: str, output: str, inputs: Iterable[str | None]) -> None:
    for path in map(os.path.expanduser, filter(None, inputs)):
        if os.path.isfile(output) and os.path.isfile(path) and os.path.samefile(output, path):
            raise DataError(f"{option} would overwrite the input {path!r}")


def is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()
