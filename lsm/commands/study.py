"""The commands that study a model or the methods, rather than solve it."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from lsm.commands import console
from lsm.commands.common import SOLVED, UNSOLVED, build, inputs_of, is_watched, number, protect, takes_model
from lsm.commands.signals import Signals
from lsm.settings import DEFAULT_NOISE, DEFAULT_SEEDS, DEFAULT_TRIAL_SECONDS

if TYPE_CHECKING:
    from lsm.study.comparison import Trial


@click.command()
@click.option(
    "--backend",
    "backends",
    metavar="NAME[:OPTION=VALUE,...]",
    multiple=True,
    help="A backend to run; repeat for each.  [default: all]",
)
@click.option(
    "--seeds", type=number, metavar="N", default=DEFAULT_SEEDS, show_default=True, help="Runs of each."
)
@click.option(
    "--time",
    type=number,
    metavar="SECONDS",
    help=f"The length of a run.  [default: {DEFAULT_TRIAL_SECONDS}, unless --steps is given]",
)
@click.option("--steps", type=number, metavar="N", help="End a run after trying N moves on each thread.")
@click.option("--target", type=number, metavar="VALUE", help="The first objective that counts as success.")
@click.option("--threads", type=number, metavar="N", default=1, show_default=True, help="Threads in a run.")
@click.option("--plot", metavar="FILE", help="Draw the comparison to a PNG, SVG or PDF file.")
@takes_model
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
    from lsm.pictures.images import check_plot
    from lsm.study.comparison import methods

    if plot is not None:
        check_plot(plot)
        protect("--plot", plot, inputs_of(model, data))
    if backends:
        methods(backends)
    compiled = build(model, data, max_terms)

    def on_run(label: str, trial: Trial) -> None:
        signals.search_is_running()
        if is_watched():
            console.note(f"{label}, seed {trial.seed}: {'success' if trial.success else 'no success'}")

    comparison = compiled.compare(backends or None, on_run=on_run, **run)
    signals.search_is_over()
    console.write(comparison.to_json() if as_json else f"{comparison}\n")
    if plot is not None and comparison.rows:
        comparison.plot(plot)
    sys.exit(SOLVED if any(row.success_rate for row in comparison.rows) else UNSOLVED)


@click.command()
@click.option(
    "--neighbourhood", metavar="NAME", default="auto", show_default=True, help="As for the backends."
)
@click.option(
    "--penalty", type=number, metavar="WEIGHT", help="What a unit of H weighs.  [default: H comes first]"
)
@click.option(
    "--temperature", type=number, metavar="T", help="For annealing.  [default: the median rise of E]"
)
@click.option(
    "--noise", type=number, metavar="P", default=DEFAULT_NOISE, show_default=True, help="For WalkSAT."
)
@takes_model
def chain(model: str, data: tuple[str, ...], *, max_terms: float, as_json: bool, **options: Any) -> None:
    """Analyse the state space of a small MODEL.

    Shows the local minima and plateaus of up to 50,000 states. For up to 5,040 it also works out the exact
    Markov chains of random walk, hill climbing, annealing and WalkSAT.
    """
    analysed = build(model, data, max_terms).chain(**options)
    console.write(analysed.to_json() if as_json else f"{analysed}\n")
    sys.exit(SOLVED if analysed.solutions else UNSOLVED)


@click.command()
@takes_model
def inspect(model: str, data: tuple[str, ...], *, max_terms: float, as_json: bool) -> None:
    """Show what the compiler made of MODEL.

    Lists the variables that are searched, each constraint's proximity h and the blocks that keep track of
    it, the kinds of move and what they keep true, and the lines that cost the most to evaluate.
    """
    inspection = build(model, data, max_terms).inspect()
    console.write(inspection.to_json() if as_json else f"{inspection}\n")
