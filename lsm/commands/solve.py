"""The commands that give a result: `solve` and `check`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import click

from lsm.commands.common import build, inputs_of, is_watched, number, takes_model
from lsm.commands.delivery import Delivery, delivers_result
from lsm.commands.signals import Signals
from lsm.settings import DEFAULT_BACKEND, by_name, configure

if TYPE_CHECKING:
    from lsm.backends.engine.run import Progress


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


@click.command(cls=_ListsBackends)
@click.option("--backend", metavar="NAME", default=DEFAULT_BACKEND, show_default=True, help="How to search.")
@click.option("--set", "options", metavar="OPTION=VALUE", multiple=True, help="Set a backend's option.")
@click.option("--time", type=number, metavar="SECONDS", help="Stop this long after compiling.")
@click.option("--steps", type=number, metavar="N", help="Stop after trying N moves on each thread.")
@click.option("--target", type=number, metavar="VALUE", help="Stop at this value of the first objective.")
@click.option("--seed", type=number, metavar="N", default=0, show_default=True, help="The random seed.")
@click.option("--threads", type=number, metavar="N", help="Search on N threads.  [default: all cores]")
@click.option("--cluster", metavar="ADDRESS", help="Search on the workers of this Dask scheduler.")
@click.option("--start", metavar="FILE", help="Start from a saved result, even a partial or outdated one.")
@click.option("--fix", metavar="FILE | NAME[KEY]=VALUE", multiple=True, help="Pin values; may be repeated.")
@click.option("--fewest-changes", is_flag=True, help="Rank staying close to --start before the objectives.")
@click.option(
    "--solutions", type=number, metavar="N", help="Find up to N distinct solutions, the best first."
)
@click.option("--history", type=number, metavar="N", help="Add up to N samples of the run to the JSON.")
@delivers_result
@takes_model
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
    report: str | None,
    explain: bool,
    as_json: bool,
    **run: Any,
) -> None:
    """Search for a solution of MODEL.

    MODEL is an .lsm file, a bundled model (see 'lsm models'), or an instance file that brings its own,
    such as DIMACS CNF, TSPLIB or VRPLIB. DATA is a JSON file, a workbook or an instance file.

    With no limit, the search stops by itself within 30 seconds. Ctrl-C stops it and keeps the best so far.
    """
    delivery = Delivery(output, report, explain, as_json)
    delivery.check([*inputs_of(model, data), *run["fix"]], run["start"])
    given = by_name(options, "--set takes OPTION=VALUE")
    configure(backend, given)  # A typing slip should not have to wait for a long compile.
    compiled = build(model, data, max_terms)
    run |= {"checkpoint": delivery.checkpoint(compiled), "diagnose": True}

    with _progress_display() as display:

        def on_progress(progress: Progress) -> None:
            signals.search_is_running()
            if display:
                display(progress)

        result = compiled.solve(backend=backend, on_progress=on_progress, **run, **given)
        signals.search_is_over()
    delivery.finish(result)


@click.command()
@click.option("--solution", metavar="FILE", required=True, help="A saved result, or just its values.")
@delivers_result
@takes_model
def check(model: str, data: tuple[str, ...], *, max_terms: float, solution: str, **wishes: Any) -> None:
    """Check an assignment against MODEL, and list what it violates."""
    delivery = Delivery(**wishes)
    delivery.check([*inputs_of(model, data), solution])
    delivery.finish(build(model, data, max_terms).check(solution))


def _progress_display() -> AbstractContextManager[Callable[[Progress], None] | None]:
    if not is_watched():
        return nullcontext()
    from lsm.commands.progress import progress_line

    return progress_line()
