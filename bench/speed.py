"""Throughput, on one core unless stated, beside a peer's where there is one."""

import math
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

import lsm
from bench import instances
from bench.families import carseq, gap, maxcut, mknap, queens, sat, tsp
from bench.formats import dimacs
from bench.measures import (
    REPEATS,
    Check,
    Measure,
    Setting,
    at_least,
    at_most,
    beside,
    steps_a_second,
    typical,
)
from bench.peers import python_libraries, yalsat
from bench.peers.peer import is_installed
from bench.runs import compiled, run_ours
from lsm.backends import BACKENDS
from lsm.compiler import lower
from lsm.compiler.native import Entry

# Width, variables, and clauses for each variable: at the threshold, where no run finds a solution.
FORMULAS = ((3, 10_000, 4.267), (5, 1000, 21.117), (7, 300, 87.79))
# In units of the cut.
HOT, COLD = 1.5, 0.1
POPULATION = 100


def walksat(setting: Setting) -> Iterator[Measure]:
    for width, variables, density in FORMULAS:
        count = int(density * variables)
        clauses = sat.random_clauses(np.random.default_rng(0), variables, 2 * count, width)[:count].tolist()
        with TemporaryDirectory() as folder:
            path = Path(folder, "formula.cnf")
            dimacs.write_cnf(path, variables, clauses)
            models = {"a CNF file": lsm.load(path), "sat.lsm": lsm.load("sat", n=variables, clauses=clauses)}
            ours = {
                origin: steps_a_second(model, backend="walksat", time=setting.seconds)
                for origin, model in models.items()
            }
            flips = int(max(ours.values()) * setting.seconds / 2)
            theirs = (
                typical(partial(yalsat.flips_a_second, path, flips)) if is_installed(yalsat.PROGRAM) else None
            )
        for origin, rate in ours.items():
            yield beside(f"`walksat` flips a second, {width}-SAT from {origin}", rate, "YalSAT", theirs, 2)


def cuts(setting: Setting) -> Iterator[Measure]:
    name, data = setting.instance(maxcut.FAMILY)
    model, nodes = compiled(maxcut.FAMILY, data), len(data["G"]["nodes"])
    sweeps = math.ceil(50e6 * setting.seconds / nodes)
    schedule = {
        "cooling": "exponential",
        "temperature": HOT,
        "final_temperature": COLD,
        "steps": sweeps * nodes,
    }
    results = [model.solve(backend="anneal", threads=1, seed=seed, **schedule) for seed in range(REPEATS)]
    ours = median(result.stats["steps"] / result.stats["search_seconds"] for result in results)
    found, theirs = f"{median(result.objective[0] for result in results)}", None
    if is_installed("dwave"):
        # A spin flip changes the Ising energy by twice what it changes the cut.
        same = {
            "num_sweeps": sweeps,
            "beta_range": (0.5 / HOT, 0.5 / COLD),
            "beta_schedule_type": "geometric",
        }
        anneals = [maxcut.dwave_cut(maxcut.ising(data), seed=seed, **same) for seed in range(REPEATS)]
        theirs = median(sweeps * nodes / seconds for _, seconds in anneals)
        found += f" against {median(maxcut.check(data, side) for side, _ in anneals)}"
    yield beside(f"`anneal` moves a second, {name}", ours, "dwave-samplers", theirs, 1.5)
    yield Measure(f"The cut after those {sweeps:,} sweeps", found)


def swaps(setting: Setting) -> Iterator[Measure]:
    name, data = setting.instance(carseq.FAMILY)
    with patch.object(lower, "RECOGNISERS", ()):
        general = compiled(carseq.FAMILY, data)
    for blocks, model, least in (
        ("the general block", general, 2),
        ("default blocks", compiled(carseq.FAMILY, data), None),
    ):
        rate = steps_a_second(model, backend="anneal", neighbourhood="swap", time=setting.seconds)
        yield at_least(f"Swaps a second, {name} on {blocks}", rate / 1e6, least, "million")


def many_queens(_: Setting) -> Iterator[Measure]:
    data = {"n": 100_000}
    model = compiled(queens.FAMILY, data)
    runs = [run_ours(queens.FAMILY, data, model, 10, seed) for seed in range(REPEATS)]
    seconds = median(run.seconds if run.trace else math.inf for run in runs)
    yield at_most("100,000 queens, all cores", seconds, 5, "s")


def small_tours(setting: Setting) -> Iterator[Measure]:
    for instance in instances.published(tsp.FAMILY, setting.folder).values():
        if len(tsp.cities(data := instance.load())) <= 52:
            model = compiled(tsp.FAMILY, data)
            runs = [
                run_ours(tsp.FAMILY, data, model, 3, seed, target=instance.best) for seed in range(REPEATS)
            ]
            seconds = median(run.seconds if run.value == instance.best else math.inf for run in runs)
            yield at_most(f"The optimum of {instance.name}, all cores", seconds, 3, "s")


def threads(setting: Setting) -> Iterator[Measure]:
    for family in (maxcut.FAMILY, gap.FAMILY, tsp.FAMILY):
        name, data = setting.instance(family)
        rate = partial(steps_a_second, compiled(family, data), backend="anneal", time=setting.seconds)
        yield at_least(
            f"Moves of two threads against one, {name}", rate(threads=2) / rate(threads=1), 1.8, "times"
        )


def genetic(setting: Setting) -> Iterator[Measure]:
    name, data = setting.instance(mknap.FAMILY)
    model = compiled(mknap.FAMILY, data)
    ours = steps_a_second(model, backend="ga", variant="textbook", time=setting.seconds)
    peer = partial(python_libraries.pygad_individuals_a_second, data, POPULATION)
    yield beside(
        f"`ga` individuals a second, {name}",
        ours,
        "PyGAD",
        typical(peer) if is_installed("pygad") else None,
        20,
    )


def tour_moves(setting: Setting) -> Iterator[Measure]:
    points = instances.generated(tsp.FAMILY, 100).load()
    dist = tsp.distance(points, tsp.cities(points)[:, None], tsp.cities(points))
    ours = steps_a_second(lsm.load("tsp", dist=dist), backend="anneal", time=setting.seconds)
    peer = partial(python_libraries.simanneal_moves_a_second, dist.tolist())
    theirs = typical(peer) if is_installed("simanneal") else None
    yield beside("`anneal` moves a second, a tour of 100 cities", ours, "simanneal", theirs, 100)


def python_share(setting: Setting) -> Iterator[Measure]:
    models = {
        name: compiled(family, data)
        for family in (gap.FAMILY, tsp.FAMILY)
        for name, data in [setting.instance(family)]
    }
    for backend in BACKENDS:
        shares = {name: _python_share(model, backend, setting.seconds) for name, model in models.items()}
        worst = max(shares, key=shares.__getitem__)
        yield at_most(f"`{backend}`'s time in Python, at worst ({worst})", 100 * shares[worst], 10, "%")


def _python_share(model: lsm.Model, backend: str, seconds: float) -> float:
    """All native code is reached through `Entry`, so what is not spent there is spent in Python or NumPy."""
    call, native = Entry.__call__, 0.0

    def timed(entry: Entry, *arguments: Any) -> Any:
        nonlocal native
        entry.load()
        began = time.perf_counter()
        result = call(entry, *arguments)
        native += time.perf_counter() - began
        return result

    with patch.object(Entry, "__call__", timed):
        stats = model.solve(backend=backend, time=seconds, threads=1).stats
    return max(0, 1 - native / stats["search_seconds"])


CHECKS: dict[str, Check] = {
    "walksat": walksat,
    "maxcut": cuts,
    "swaps": swaps,
    "queens": many_queens,
    "tours": small_tours,
    "threads": threads,
    "ga": genetic,
    "simanneal": tour_moves,
    "python": python_share,
}
