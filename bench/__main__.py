"""The benchmark's command line."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import click

from bench import (
    cliffs,
    corners,
    instances,
    interfaces,
    latency,
    measures,
    report,
    results,
    rules,
    speed,
    wording,
)
from bench.constructs import CONSTRUCTS
from bench.families import FAMILIES
from bench.family import Family
from bench.quality import Plan, contest, missing_peers
from bench.runs import CORES, OURS

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_SECONDS = click.FloatRange(0, min_open=True)
_SOLVERS = {OURS} | {peer.name.lower() for family in FAMILIES.values() for peer in family.peers}

_instances = click.option(
    "--instances",
    "folder",
    type=_FOLDER,
    help="A folder with a manifest.tsv. Without it, instances are generated.",
)
_out = click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="A folder for the results."
)


@click.group()
def main() -> None:
    """Measure lsm beside its peers."""


@main.command(epilog=f"Families: {', '.join(FAMILIES)}.")
@click.argument("families", nargs=-1, metavar="[FAMILY[:INSTANCE,...]]...")
@_instances
@click.option("--all", "everything", is_flag=True, help="Run every file of each family.")
@click.option("--solvers", default="", help=f"Some of {','.join(sorted(_SOLVERS))}.  [default: all]")
@click.option("--time", default=10.0, show_default=True, type=_SECONDS, help="Seconds for each run.")
@click.option("--seeds", default=3, show_default=True, type=click.IntRange(1))
@click.option(
    "--hopeless",
    type=click.FloatRange(0),
    metavar="PERCENT",
    help="Run a peer only once where it is this far behind every run of lsm.",
)
@click.option("--threads", default=CORES, type=click.IntRange(1), help="Cores for each side.  [default: all]")
@click.option("--backend", default="auto", show_default=True)
@click.option("--set", "settings", multiple=True, metavar="OPTION=VALUE", help="An option of the backend.")
@_out
def quality(
    families: tuple[str, ...],
    folder: Path | None,
    everything: bool,
    solvers: str,
    time: float,
    seeds: int,
    hopeless: float | None,
    threads: int,
    backend: str,
    settings: tuple[str, ...],
    out: Path | None,
) -> None:
    """Compare solutions, each checked independently.

    The instance size-N is a generated one. With --out, lsm also runs for a tenth and a half of the time, and
    the folder gets the raw results, a table and plots. Results on other instances stay in it.
    """
    names = _items(solvers.lower())
    if unknown := set(names) - _SOLVERS:
        raise click.UsageError(f"no solver is called {', '.join(unknown)}")
    options = {"backend": backend, **dict(map(_setting, settings))}
    plan = Plan(names, time, seeds, threads, options, rules.SHARES if out else (1,), hopeless)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    for family, chosen in [_choose(choice, folder, everything) for choice in families or FAMILIES]:
        for peer in missing_peers(family, plan):
            click.echo(f"{peer} is not installed, so it is skipped", err=True)
        for instance in chosen:
            runs = []
            for run in contest(family, instance.load(), plan):
                click.echo(wording.run_line(family, instance, run))
                runs.append(run)
            if out and runs:
                results.save(out, results.Contest(family, instance.name, instance.best, threads, runs))
    if out:
        click.echo(report.write(out))


@main.command("report")
@click.argument("folder", type=_FOLDER)
def rewrite(folder: Path) -> None:
    """Write the table and plots again from a folder's raw results."""
    click.echo(report.write(folder))


def _add_measures(name: str, summary: str, checks: Mapping[str, measures.Check], seconds: float) -> None:
    @main.command(name, help=summary)
    @click.argument("names", nargs=-1, type=click.Choice(list(checks)))
    @_instances
    @click.option(
        "--time", default=seconds, show_default=True, type=_SECONDS, help="Seconds for each timed run."
    )
    @_out
    def measure(names: tuple[str, ...], folder: Path | None, time: float, out: Path | None) -> None:
        _publish(name, measures.table(checks, names, measures.Setting(folder, time)), out)


@main.command("corners")
@click.argument("names", nargs=-1, type=click.Choice(list(CONSTRUCTS)))
@click.option("--time", default=0.05, show_default=True, type=_SECONDS, help="Seconds for each search.")
@click.option("--command/--no-command", default=True, help="Whether to time the command too.")
@_out
def time_corners(names: tuple[str, ...], time: float, command: bool, out: Path | None) -> None:
    """Time each construct of the language at three sizes."""
    _publish("corners", corners.table(names, time, command), out)


def _publish(name: str, table: Iterable[str], out: Path | None) -> None:
    lines = [f"# {name.title()}", ""]
    for line in table:
        click.echo(line)
        lines.append(line)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        (out / f"{name}.md").write_text("\n".join([*lines, ""]), encoding="utf-8")


def _choose(choice: str, folder: Path | None, everything: bool) -> tuple[Family, list[instances.Instance]]:
    name, _, names = choice.partition(":")
    if name not in FAMILIES:
        raise click.UsageError(f"no family is called {name}; there are {', '.join(FAMILIES)}")
    try:
        return FAMILIES[name], instances.select(FAMILIES[name], folder, _items(names), everything)
    except (LookupError, OSError) as error:
        raise click.UsageError(str(error)) from None


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _setting(text: str) -> tuple[str, object]:
    name, _, value = text.partition("=")
    with suppress(ValueError):
        return name, json.loads(value)
    return name, value


_add_measures("speed", "Measure throughput.", speed.CHECKS, 2.0)
_add_measures("latency", "Measure waiting times, memory, and the cost of a respelling.", latency.CHECKS, 3.0)
_add_measures(
    "cliffs", "Measure side rules and large sizes on tours, routes and schedules.", cliffs.CHECKS, 3.0
)
_add_measures(
    "interfaces", "Time every reader, form of result and backend at three sizes.", interfaces.CHECKS, 0.2
)
main(prog_name="python -m bench")
