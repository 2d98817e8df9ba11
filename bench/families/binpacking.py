"""Bin packing."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.family import MODELS, Answer, Data, Family, Floor, require, require_values
from bench.formats.numbers import Numbers
from bench.peers import linear


def read(path: Path, _: float | None) -> Data:
    numbers = Numbers(path)
    items = numbers.one()
    return {"capacity": numbers.one(), "size": numbers.take(items)}


def generate(rng: Generator, size: int) -> Data:
    return {"capacity": 150, "size": rng.integers(20, 101, size)}


def check(data: Data, bins: Answer) -> int:
    require_values(bins, len(data["size"]), range(2 * len(bins) + 1))
    require(np.bincount(bins, data["size"]).max() <= data["capacity"], "no bin overflows")
    return len(set(bins))


def first_fit_decreasing(size: NDArray[np.int64], capacity: int) -> NDArray[np.int64]:
    bins, room = np.zeros_like(size), np.full(len(size), capacity)
    for item in np.argsort(-size):
        bins[item] = np.argmax(room >= size[item])
        room[bins[item]] -= size[item]
    return bins


def program(data: Data) -> linear.Program:
    """The assignment formulation, started from a greedy packing and kept to that many bins."""
    greedy = first_fit_decreasing(data["size"], data["capacity"])
    bins = range(greedy.max() + 1)
    # A row for each item, and a last one that says which bins are open.
    start = np.vstack([np.equal.outer(greedy, bins), np.ones(len(bins), int)])
    columns = np.arange(start.size).reshape(start.shape)
    once = [linear.Row(item, low=1, high=1) for item in columns[:-1]]
    loads = [linear.Row(columns[:, b], np.append(data["size"], -data["capacity"]), high=0) for b in bins]
    costs = np.isin(columns, columns[-1]).ravel().astype(int)
    return linear.Program(costs, once + loads, lambda x: x[columns[:-1]].argmax(axis=1), start.ravel())


FAMILY = Family(
    name="binpacking",
    goal="minimize",
    model=MODELS / "binpacking.lsm",
    answer="bin",
    check=check,
    read=read,
    generate=generate,
    sizes=(250,),
    floors={"*": Floor(units=1)},
    peers=linear.peers(program),
)
