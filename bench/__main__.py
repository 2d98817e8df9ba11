"""The benchmark's command line."""

import json
from contextlib import suppress
from pathlib import Path

import click

from bench import instances, wording
from bench.families import FAMILIES
from bench.quality import Plan, contest, missing_peers
from bench.runs import CORES

_instances = click.option(
    "--instances",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with a manifest.tsv. Without it, instances are generated.",
)


@click.group()
def main() -> None:
    """Measure lsm beside its peers."""


@main.command(epilog=f"Families: {', '.join(FAMILIES)}.")
@click.argument("families", nargs=-1, metavar="[FAMILY[:INSTANCE,...]]...")
@_instances
@click.option("--all", "everything", is_flag=True, help="Run every file of each family.")
@click.option("--solvers", default="", help="Names, with commas between.  [default: lsm and all peers]")
@click.option("--time", default=10.0, show_default=True, help="Seconds for each run.")
@click.option("--seeds", default=3, show_default=True, type=click.IntRange(1))
@click.option("--threads", default=CORES, type=click.IntRange(1), help="Cores for each side.  [default: all]")
@click.option("--backend", default="auto", show_default=True)
@click.option("--set", "settings", multiple=True, metavar="OPTION=VALUE", help="An option of the backend.")
def quality(
    families: tuple[str, ...],
    folder: Path | None,
    everything: bool,
    solvers: str,
    time: float,
    seeds: int,
    threads: int,
    backend: str,
    settings: tuple[str, ...],
) -> None:
    """Compare solutions, each checked independently. The instance size-N is a generated one."""
    options = {"backend": backend, **dict(map(_setting, settings))}
    plan = Plan(solvers.lower().replace(",", " ").split(), time, seeds, threads, options, (1,))
    for choice in families or FAMILIES:
        name, _, names = choice.partition(":")
        family = FAMILIES[name]
        for peer in missing_peers(family, plan):
            click.echo(f"{peer} is not installed, so it is skipped", err=True)
        for instance in instances.select(family, folder, names.replace(",", " ").split(), everything):
            for run in contest(family, instance.load(), plan):
                click.echo(wording.run_line(family, instance, run))


def _setting(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    with suppress(ValueError):
        return name, json.loads(value)
    return name, value


main(prog_name="python -m bench")
