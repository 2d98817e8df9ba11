"""How long users wait, and how that grows with the input."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import lsm
from bench import command, instances, speed, spellings
from bench.families import FAMILIES, gap, maxcut, qap, queens, sat, setcover
from bench.family import Data, Family
from bench.formats import dimacs
from bench.measures import Check, Measure, Setting, at_least, at_most, duration, typical
from bench.runs import compiled

# A size, one with ten times the input, and a count of the terms that the model spells out.
GROWTH = (
    (sat.FAMILY, 20_000, 200_000, lambda data: 3 * len(data["clauses"])),
    (queens.FAMILY, 100_000, 1_000_000, lambda data: 3 * data["n"]),
    (maxcut.FAMILY, 10_000, 100_000, lambda data: len(data["G"]["edges"])),
    (gap.FAMILY, 1080, 3460, lambda data: data["size"].size),
)


def help_text(_: Setting) -> Iterator[Measure]:
    yield at_most("`lsm --help`", typical(lambda _: command.measured("--help").seconds), 0.2, "s")
    heavy = command.imports("--help") & {"numba", "networkx"}
    yield Measure("Of Numba and NetworkX, it imports", ", ".join(heavy) or "neither", "neither", not heavy)


def petersen(_: Setting) -> Iterator[Measure]:
    with _scratch() as cache:
        first = command.measured("solve", "petersen", cache=cache)
        yield at_most("Petersen, the very first run", first.seconds, 10, "s")
        yield Measure(
            "It says", first.progress.strip() or "nothing", "what it is doing", bool(first.progress)
        )
        later = typical(lambda _: command.measured("solve", "petersen", cache=cache).seconds)
        yield at_most("Petersen, whole command", later, 1.1, "s")


def first_runs(_: Setting) -> Iterator[Measure]:
    recompiled = []
    for family in FAMILIES.values():
        with _scratch() as cache:
            one, other = (instances.generated(family, size).load() for size in (30, 40))
            first = solve_command(family, one, "--time", 0.2, cache=cache)
            yield at_most(f"First run of {family.name}", first.seconds, 25, "s")
            kernels = set(cache.iterdir())
            solve_command(family, other, "--time", 0.2, cache=cache)
            if set(cache.iterdir()) != kernels and _blocks(family, other) <= _blocks(family, one):
                recompiled.append(family.name)
    yield Measure(
        "Families that compile again for other data with no new kind of block",
        ", ".join(recompiled) or "none",
        "none",
        not recompiled,
    )


def _blocks(family: Family, data: Data) -> set[str]:
    problem = compiled(family, data).prepare()
    return {plan.kind.name for plan in problem.plans} if problem else set()


def toy(_: Setting) -> Iterator[Measure]:
    def solve() -> None:
        lsm.load("petersen").solve()

    solve()
    yield at_most(
        "Compile and solve Petersen again in one process", 1000 * typical(lambda _: duration(solve)), 30, "ms"
    )


def large_formula(_: Setting) -> Iterator[Measure]:
    variables, count = 500_000, 2_000_000
    with _scratch() as folder:
        path = folder / "large.cnf"
        dimacs.write_cnf(
            path, variables, sat.random_clauses(np.random.default_rng(0), variables, count, 3).tolist()
        )
        # Twice, since the first run may have kernels to compile.
        usage = min(command.measured("solve", path, "--steps", 1) for _ in range(2))
    yield at_most("2 million clauses: read, compile, take a step and report", usage.seconds, 4, "s")
    yield at_most("2 million clauses: peak memory", usage.megabytes, 600, "MB")


def growth(_: Setting) -> Iterator[Measure]:
    for family, size, tenfold, terms in GROWTH:
        tiny, small, large = (instances.generated(family, each).load() for each in (10, size, tenfold))
        before, after = (
            min(duration(partial(compiled, family, data)) for _ in range(2)) for data in (small, large)
        )
        yield at_least(f"Terms compiled a second, {family.name}", terms(large) / after / 1e6, 1, "million")
        yield at_most(f"Compile time for ten times the input, {family.name}", after / before, 12, "times")
        solve_command(family, tiny, "--steps", 1)  # compiling kernels takes memory of its own
        idle, less, more = (
            solve_command(family, data, "--steps", 1).megabytes for data in (tiny, small, large)
        )
        yield at_most(
            f"Added memory for ten times the input, {family.name}", (more - idle) / (less - idle), 12, "times"
        )


def stopping(setting: Setting) -> Iterator[Measure]:
    overruns = {}
    for family in FAMILIES.values():
        name, data = setting.instance(family)
        solve = partial(compiled(family, data).solve, time=0.3)
        solve()
        overruns[name] = duration(solve) - 0.3
    worst = max(overruns, key=overruns.__getitem__)
    yield at_most(f"Overrun of the time limit, at worst ({worst})", overruns[worst], 0.2, "s")
    with _arguments(gap.FAMILY, setting.instance(gap.FAMILY)[1]) as arguments:
        ready = command.measured(*arguments, "--time", 0.1).seconds
        waited = typical(lambda _: command.seconds_to_stop(*arguments, "--time", 60, after=ready + 1))
    yield at_most("From Ctrl-C to the end of the command", waited, 0.2, "s")


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder)


@contextmanager
def _arguments(family: Family, data: Data) -> Iterator[list[object]]:
    with _scratch() as folder:
        path = folder / "data.json"
        path.write_text(json.dumps(data, default=lambda array: array.tolist()))
        yield ["solve", family.model_for(data), path]


def solve_command(family: Family, data: Data, *limits: object, cache: Path | None = None) -> command.Usage:
    with _arguments(family, data) as arguments:
        return command.measured(*arguments, *limits, cache=cache)


CHECKS: dict[str, Check] = {
    "help": help_text,
    "petersen": petersen,
    "first": first_runs,
    "toy": toy,
    "formula": large_formula,
    "growth": growth,
    "threads": speed.threads,
    "stopping": stopping,
    "spellings": partial(spellings.compare, [maxcut.FAMILY, qap.FAMILY, setcover.FAMILY, gap.FAMILY]),
}
