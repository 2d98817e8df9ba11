"""The multidimensional knapsack."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, Floor, require, require_values
from bench.formats.numbers import Numbers
from bench.peers import linear


def read(path: Path, _: float | None) -> Data:
    """The first of the file's instances."""
    numbers = Numbers(path)
    _, items, resources, _ = numbers.take(4)
    return {
        "profit": numbers.take(items),
        "use": numbers.take(resources, items),
        "capacity": numbers.take(resources),
    }


def generate(rng: Generator, size: int) -> Data:
    """Chu and Beasley's kind, in which profit goes with use."""
    use = rng.integers(1, 1001, (10, size))
    return {
        "profit": use.sum(axis=0) // 10 + rng.integers(500, size=size),
        "use": use,
        "capacity": use.sum(axis=1) // 4,
    }


def check(data: Data, take: Answer) -> int:
    require_values(take, len(data["profit"]), (False, True))
    require((data["use"] @ take <= data["capacity"]).all(), "the items fit")
    return int(data["profit"] @ take)


def program(data: Data) -> linear.Program:
    items = np.arange(len(data["profit"]))
    rows = [linear.Row(items, data["use"][r], high=most) for r, most in enumerate(data["capacity"].tolist())]
    return linear.Program(-data["profit"], rows)


FAMILY = Family(
    name="mknap",
    goal="maximize",
    model=MODELS / "mknap.lsm",
    answer="take",
    check=check,
    read=read,
    generate=generate,
    sizes=(250,),
    floors={"*": Floor(percent=0.3)},
    peers=linear.peers(program),
)
