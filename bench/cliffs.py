"""Whether tours, routes and schedules stay good when respelt, given a side rule, or made large."""

import json
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench import instances, latency, spellings
from bench.families import cvrp, jobshop, tsp
from bench.measures import Check, Measure, Setting, at_most, typical
from bench.runs import compiled, run_ours

TOUR_CONSTANT = 0.7124
"""The shortest tour of n random points in an area A tends, from above, to this times the root of n A."""


def durations(setting: Setting) -> Iterator[Measure]:
    name, data = setting.instance(jobshop.FAMILY)
    plain, long = (
        spellings.cost(jobshop.FAMILY, data | {"duration": factor * data["duration"]}, None, setting.seconds)
        / factor
        for factor in (1, 10**6)
    )
    yield at_most(
        f"Durations times a million behind the plain ones, {name}", 100 * (long / plain - 1), 1, "%"
    )


def operations(_: Setting) -> Iterator[Measure]:
    data = instances.generated(jobshop.FAMILY, 500).load()
    model = compiled(jobshop.FAMILY, data)

    def seconds(seed: int) -> float:
        trace = run_ours(jobshop.FAMILY, data, model, 5, seed, target=int(data["duration"].sum())).trace
        return trace[0][0] if trace else math.inf

    yield at_most(f"First schedule of {data['duration'].size:,} operations", typical(seconds), 2, "s")


def cities(_: Setting) -> Iterator[Measure]:
    count = 100_000
    data = instances.generated(tsp.FAMILY, count).load()

    def length_and_memory(seconds: float) -> tuple[int, float]:
        with TemporaryDirectory() as folder:
            path = Path(folder, "result.json")
            usage = latency.solve_command(tsp.FAMILY, data, "--time", seconds, "-o", path)
            return tsp.check(data, json.loads(path.read_text())["values"]["tour"]), usage.megabytes

    length, megabytes = length_and_memory(30)
    yield at_most(f"{count:,} cities: peak memory", megabytes, 1000, "MB")

    def above(what: str, reference: float) -> Measure:
        return at_most(
            f"{count:,} cities: length after 30 s above {what}", 100 * (length / reference - 1), 3, "%"
        )

    estimate = TOUR_CONSTANT * math.sqrt(count * np.ptp(data["x"]) * np.ptp(data["y"]))
    yield (measure := above("the estimated optimum", estimate))
    if not measure.holds:  # or else no run, however long, could be 3% better
        yield above("that after 150 s", length_and_memory(150)[0])


CHECKS: dict[str, Check] = {
    "tsp": partial(spellings.compare, [tsp.FAMILY]),
    "cvrp": partial(spellings.compare, [cvrp.FAMILY]),
    "jobshop": partial(spellings.compare, [jobshop.FAMILY]),
    "durations": durations,
    "operations": operations,
    "cities": cities,
}
