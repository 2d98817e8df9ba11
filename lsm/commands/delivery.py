"""Where a command's result goes: to standard output, to a file, and into a report."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from lsm import saving
from lsm.commands import console
from lsm.commands.common import SOLVED, UNSOLVED, protect
from lsm.dsl.errors import DataError, Error
from lsm.pictures.images import NO_MATPLOTLIB, has_matplotlib

if TYPE_CHECKING:
    from lsm.export.forms import Checkpoint
    from lsm.model import Model
    from lsm.result import Result


def delivers_result(command: Callable[..., None]) -> Callable[..., None]:
    for decorate in (
        click.option("--explain", is_flag=True, help="Break the objective down, and explain each violation."),
        click.option("--report", metavar="FILE.html", help="Write a page with pictures and explanations."),
        click.option("-o", "--output", metavar="FILE", help="Save the result as .csv, .xlsx, or else JSON."),
    ):
        command = decorate(command)
    return command


class Delivery:
    def __init__(self, output: str | None, report: str | None, explain: bool, as_json: bool) -> None:
        if output is not None and (output == "-" or saving.is_open_as(output)):
            output, as_json = None, True
        self._output, self._report, self._explain, self._as_json = output, report, explain, as_json

    def check(self, inputs: Sequence[str], start: str | None = None) -> None:
        """Refuse now what could not be saved later. Only `start` may be replaced, by the result."""
        from lsm.export.forms import check_output

        if self._output is not None:
            check_output(self._output)
            protect("-o", self._output, inputs)
        if self._report is not None:
            if os.path.splitext(self._report)[1].lower() not in (".html", ".htm"):
                raise DataError(f"a report's file must end in .html, not {self._report!r}")
            if self._output and os.path.realpath(self._output) == os.path.realpath(self._report):
                raise DataError("-o and --report name the same file")
            check_output(self._report)
            protect("--report", self._report, [*inputs, start])
            if not has_matplotlib():
                console.note(f"note: the report will have no pictures, since {NO_MATPLOTLIB}")

    def checkpoint(self, model: Model) -> Checkpoint | None:
        from lsm.export.forms import Checkpoint

        if self._output is None or saving.is_stream(self._output):
            return None
        return Checkpoint(self._output, model.grounded, is_final=False)

    def finish(self, result: Result) -> None:
        explain = self._explain
        if self._output is not None:
            try:
                result.save(self._output, explain=explain)
            except Error as error:
                console.write(result.to_json(explain=explain))
                raise Error(f"{error}; the result went to standard output instead") from None
        if self._as_json:
            console.write(result.to_json(explain=explain))
        else:
            console.write(f"{result.explain() if explain else result}\n")
        if self._report is not None:
            result.save(self._report)
        sys.exit(SOLVED if result.feasible else UNSOLVED)
