"""The `lsm` command. Heavy modules load inside the commands, so that help appears at once."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import click

from lsm import console, models, saving
from lsm.dsl.errors import DataError, Error, suggest
from lsm.settings import (
    DEFAULT_BACKEND,
    DEFAULT_MAX_TERMS,
    DEFAULT_NOISE,
    DEFAULT_SEEDS,
    DEFAULT_TRIAL_SECONDS,
    by_name,
    configure,
)
from lsm.signals import Signals

if TYPE_CHECKING:
    from lsm.backends.engine.run import Progress
    from lsm.comparison import Trial
    from lsm.model import Model
    from lsm.result import Result

_SOLVED, _UNSOLVED, _BAD_INPUT = 0, 1, 2


def main() -> None:
    signals = Signals()
    signals.install()
    console.set_up()
    try:
        cli(prog_name="lsm", obj=signals)
    except Error as error:
        console.note(f"error: {error}")
        sys.exit(_BAD_INPUT)
    except MemoryError:
        console.note("error: there is not enough memory for this model and its data")
        sys.exit(_BAD_INPUT)
    finally:
        signals.ignore()


def _number(given: object) -> float:
    """An integer where the text is one, since a float would round a large one."""
    text = str(given)
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    raise click.BadParameter(f"{text!r} is not a number.")


class _ListsBackends(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from lsm.backends import BACKENDS

        with formatter.section("Backends"):
            formatter.write_dl([(name, backend.summary) for name, backend in BACKENDS.items()])
        # An option that several backends share is described once.
        sections: dict[str, list[tuple[str, str]]] = {}
        for option in dict.fromkeys(option for backend in BACKENDS.values() for option in backend.options):
            takers = ", ".join(name for name, backend in BACKENDS.items() if option in backend.options)
            sections.setdefault(takers, []).append((option.name, option.describe()))
        for takers, rows in sections.items():
            with formatter.section(f"For --set with {takers}"):
                formatter.write_dl(rows)


def _takes_model(command: Callable[..., None]) -> Callable[..., None]:
    """The arguments and options that all commands on a model share."""
    for decorate in (
        click.option(
            "--max-terms",
            type=_number,
            metavar="N",
            default=DEFAULT_MAX_TERMS,
            help=f"Refuse a model that expands to more terms.  [default: {DEFAULT_MAX_TERMS:,}]",
        ),
        click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON."),
        click.argument("data", nargs=-1, metavar="[DATA.json | NAME=VALUE | NAME=FILE]..."),
        click.argument("model"),
    ):
        command = decorate(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="lsm-solver", message="lsm %(version)s")
def cli() -> None:
    """Solve constraint models by local search.

    \b
    Try:  lsm solve petersen
          lsm solve queens n=1000
          lsm solve model.lsm data.json --time 10

    The exit status is 0 for a solution, 1 if none was found, and 2 for bad input.
    """


@cli.command(cls=_ListsBackends)
@click.option("--backend", metavar="NAME", default=DEFAULT_BACKEND, show_default=True, help="How to search.")
@click.option("--set", "options", metavar="OPTION=VALUE", multiple=True, help="Set a backend's option.")
@click.option("--time", type=_number, metavar="SECONDS", help="Stop this long after compiling.")
@click.option("--steps", type=_number, metavar="N", help="Stop after trying N moves on each thread.")
@click.option("--target", type=_number, metavar="VALUE", help="Stop at this value of the first objective.")
@click.option("--seed", type=_number, metavar="N", default=0, show_default=True, help="The random seed.")
@click.option("--threads", type=_number, metavar="N", help="Search on N threads.  [default: all cores]")
@click.option("--start", metavar="SOLUTION", help="Start from a saved result, or just its values.")
@click.option(
    "--solutions", type=_number, metavar="N", help="Find up to N distinct solutions, the best first."
)
@click.option("--history", type=_number, metavar="N", help="Add up to N samples of the run to the JSON.")
@click.option("-o", "--output", metavar="FILE", help="Save the result as JSON.")
@_takes_model
@click.pass_obj
def solve(
    signals: Signals,
    /,
    model: str,
    data: tuple[str, ...],
    *,
    max_terms: float,
    backend: str,
    options: tuple[str, ...],
    output: str | None,
    as_json: bool,
    **run: Any,
) -> None:
    """Search for a solution of MODEL.

    MODEL is an .lsm file, a bundled model (see 'lsm models'), or an instance file that brings its own:
    DIMACS CNF, WCNF or colouring, a Gset graph, or TSPLIB.

    With no limit, the search stops by itself within 30 seconds. Ctrl-C stops it and keeps the best so far.
    """
    if output is not None and (output == "-" or saving.is_open_as(output)):
        output, as_json = None, True
    if output is not None:
        saving.check_writable(output)
        _protect_inputs("-o", output, model, data)
    given = by_name(options, "--set takes OPTION=VALUE")
    configure(backend, given)  # A typing slip should not have to wait for a long compile.
    compiled = _build(model, data, max_terms)

    with _progress_display() as display:

        def on_progress(progress: Progress) -> None:
            signals.search_is_running()
            if display:
                display(progress)

        result = compiled.solve(backend=backend, on_progress=on_progress, **run, **given)
        signals.search_is_over()
    _finish(result, as_json, output)


@cli.command()
@click.option("--solution", metavar="FILE", required=True, help="A saved result, or just its values.")
@_takes_model
def check(model: str, data: tuple[str, ...], *, max_terms: float, solution: str, as_json: bool) -> None:
    """Check an assignment against MODEL, and list what it violates."""
    _finish(_build(model, data, max_terms).check(solution), as_json)


@cli.command()
@click.option(
    "--backend",
    "backends",
    metavar="NAME[:OPTION=VALUE,...]",
    multiple=True,
    help="A backend to run; repeat for each.  [default: all]",
)
@click.option(
    "--seeds", type=_number, metavar="N", default=DEFAULT_SEEDS, show_default=True, help="Runs of each."
)
@click.option(
    "--time",
    type=_number,
    metavar="SECONDS",
    help=f"The length of a run.  [default: {DEFAULT_TRIAL_SECONDS}, unless --steps is given]",
)
@click.option("--steps", type=_number, metavar="N", help="End a run after trying N moves on each thread.")
@click.option("--target", type=_number, metavar="VALUE", help="The first objective that counts as success.")
@click.option("--threads", type=_number, metavar="N", default=1, show_default=True, help="Threads in a run.")
@click.option("--plot", metavar="FILE", help="Draw the comparison to a PNG, SVG or PDF file.")
@_takes_model
@click.pass_obj
def compare(
    signals: Signals,
    /,
    model: str,
    data: tuple[str, ...],
    *,
    max_terms: float,
    backends: tuple[str, ...],
    plot: str | None,
    as_json: bool,
    **run: Any,
) -> None:
    """Run several backends on MODEL, each with several seeds.

    Shows how often each succeeds, how good its results are and how long it takes. 'lsm solve --help' lists
    the backends and their options. Ctrl-C keeps the runs that have finished.
    """
    from lsm.comparison import methods
    from lsm.plotting import check_plot

    if plot is not None:
        check_plot(plot)
        _protect_inputs("--plot", plot, model, data)
    if backends:
        methods(backends)
    compiled = _build(model, data, max_terms)

    def on_run(label: str, trial: Trial) -> None:
        signals.search_is_running()
        if _is_watched():
            console.note(f"{label}, seed {trial.seed}: {'success' if trial.success else 'no success'}")

    comparison = compiled.compare(backends or None, on_run=on_run, **run)
    signals.search_is_over()
    console.write(comparison.to_json() if as_json else f"{comparison}\n")
    if plot is not None and comparison.rows:
        comparison.plot(plot)
    sys.exit(_SOLVED if any(row.success_rate for row in comparison.rows) else _UNSOLVED)


@cli.command()
@click.option(
    "--neighbourhood", metavar="NAME", default="auto", show_default=True, help="As for the backends."
)
@click.option(
    "--penalty", type=_number, metavar="WEIGHT", help="What a unit of H weighs.  [default: H comes first]"
)
@click.option(
    "--temperature", type=_number, metavar="T", help="For annealing.  [default: the median rise of E]"
)
@click.option(
    "--noise", type=_number, metavar="P", default=DEFAULT_NOISE, show_default=True, help="For WalkSAT."
)
@_takes_model
def chain(model: str, data: tuple[str, ...], *, max_terms: float, as_json: bool, **options: Any) -> None:
    """Analyse the state space of a small MODEL.

    Shows the local minima and plateaus of up to 50,000 states. For up to 5,040 it also works out the exact
    Markov chains of random walk, hill climbing, annealing and WalkSAT.
    """
    analysed = _build(model, data, max_terms).chain(**options)
    console.write(analysed.to_json() if as_json else f"{analysed}\n")
    sys.exit(_SOLVED if analysed.solutions else _UNSOLVED)


@cli.command()
@_takes_model
def inspect(model: str, data: tuple[str, ...], *, max_terms: float, as_json: bool) -> None:
    """Show what the compiler made of MODEL.

    Lists the variables that are searched, each constraint's proximity h and the blocks that keep track of
    it, the kinds of move and what they keep true, and the lines that cost the most to evaluate.
    """
    inspection = _build(model, data, max_terms).inspect()
    console.write(inspection.to_json() if as_json else f"{inspection}\n")


@cli.command("models")
@click.argument("name", required=False)
def list_models(name: str | None) -> None:
    """List the bundled models, or print the one called NAME."""
    names = models.names()
    if name is None:
        width = max(map(len, names))
        console.write("".join(f"{name:{width}}  {models.summary(name)}\n" for name in names))
    elif name in names:
        console.write(models.source(name))
    else:
        raise Error(f"there is no bundled model {name!r}{suggest(name, names)}")


def _build(model: str, data: Sequence[str], max_terms: float) -> Model:
    from lsm.data import Argument
    from lsm.loading import build, locate

    origin = locate(model)
    files = [word for word in data if not _is_named(word)]
    for word in files:
        if not (os.path.lexists(word) or os.path.splitext(word)[1] or os.path.dirname(word)):
            raise DataError(f"{word!r} is not a file; give a value as NAME=VALUE, with no spaces")
    named = by_name(filter(_is_named, data), "data is given as NAME=VALUE")
    return build(origin, files, {name: Argument(text) for name, text in named.items()}, max_terms)


def _is_named(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _protect_inputs(option: str, output: str, model: str, data: Sequence[str]) -> None:
    inputs = [word.partition("=")[2] if _is_named(word) else word for word in data]
    if model not in models.names():
        inputs.append(model)
    for path in map(os.path.expanduser, inputs):
        if os.path.isfile(output) and os.path.isfile(path) and os.path.samefile(output, path):
            raise DataError(f"{option} would overwrite the input {path!r}")


def _is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _progress_display() -> AbstractContextManager[Callable[[Progress], None] | None]:
    if not _is_watched():
        return nullcontext()
    from lsm.progress import progress_line

    return progress_line()


def _finish(result: Result, as_json: bool, output: str | None = None) -> None:
    if output is not None:
        try:
            result.save(output)
        except Error as error:
            console.write(result.to_json())
            raise Error(f"{error}; the result went to standard output instead") from None
    console.write(result.to_json() if as_json else f"{result}\n")
    sys.exit(_SOLVED if result.feasible else _UNSOLVED)
