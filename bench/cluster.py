"""A local cluster of two workers against two threads: `python -m bench.cluster FOLDER`."""

import logging
from pathlib import Path

import click
from distributed import LocalCluster

from bench import instances
from bench.families import FAMILIES
from bench.runs import compiled

USUAL = ("maxcut:G70", "rostering:Instance8", "tsp:pr1002", "cvrp:X-n200-k36", "jobshop:ta21")
WARM_UP = 1.0  # seconds, in which both sides load or compile their kernels


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("cases", nargs=-1, metavar="[FAMILY:INSTANCE]...")
@click.option("--seconds", default=10.0, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(folder: Path, cases: tuple[str, ...], seconds: float, seed: int) -> None:
    """FOLDER has the instances and their manifest."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    scheduler = {"dashboard": False}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, silence_logs=logging.ERROR, scheduler_kwargs=scheduler, **loopback
    ) as cluster:
        click.echo("| Instance | Two threads | Two islands | Their steps | Coordination |")
        click.echo("| --- | --- | --- | --- | --- |")
        for case in cases or USUAL:
            family, _, name = case.partition(":")
            (instance,) = instances.select(FAMILIES[family], folder, [name])
            model = compiled(FAMILIES[family], instance.load())
            for time in (WARM_UP, seconds):
                threads = model.solve(time=time, seed=seed, threads=2)
                islands = model.solve(time=time, seed=seed, cluster=cluster.scheduler_address)
            costs = (r.objective[0] if r.feasible and r.objective else r.status for r in (threads, islands))
            steps = islands.stats["steps"] / max(threads.stats["steps"], 1)
            coordination = islands.stats["coordination_seconds"] / seconds
            click.echo(f"| {name} | {' | '.join(map(str, costs))} | {steps:.0%} | {coordination:.1%} |")


if __name__ == "__main__":
    main()
