"""Car sequencing: the fewest cars in excess, over all windows."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from bench.family import Answer, Data, Family, Floor, require
from bench.formats.numbers import Numbers
from bench.peers import cpsat


def read(path: Path, _: float | None) -> Data:
    numbers = Numbers(path)
    _, options, classes = numbers.take(3)
    most, window = numbers.take(2, options)
    rows = numbers.take(classes, 2 + options)
    return {"demand": rows[:, 1], "needs": rows[:, 2:] == 1, "most": most, "window": window}


def generate(rng: Generator, size: int) -> Data:
    most, window = np.array([1, 2, 1, 2, 1]), np.array([2, 3, 3, 5, 5])
    cars = np.column_stack([rng.permutation(size) < 0.93 * size * share for share in most / window])
    needs, demand = np.unique(cars, axis=0, return_counts=True)
    return {"demand": demand, "needs": needs, "most": most, "window": window}


def check(data: Data, car: Answer) -> int:
    ordered = [kind for kind, count in enumerate(data["demand"]) for _ in range(count)]
    require(sorted(car) == ordered, "each class is built as often as it is ordered")
    return sum(
        int((sliding_window_view(fitted, window).sum(axis=1) - most).clip(0).sum())
        for fitted, most, window in zip(data["needs"][car].T, data["most"], data["window"], strict=True)
    )


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    cars = int(data["demand"].sum())
    built, excesses = cpsat.choices(model, cars, len(data["demand"])), []
    for places, count in zip(built.T, data["demand"].tolist(), strict=True):
        model.add(sum(places) == count)
    for needs, most, window in zip(
        data["needs"].T, data["most"].tolist(), data["window"].tolist(), strict=True
    ):
        fitted = cpsat.booleans(model, cars)
        for place in range(cars):
            model.add(fitted[place] == sum(built[place, needs]))
        for cars_in_window in sliding_window_view(fitted, window):
            excesses.append(model.new_int_var(0, window - most, ""))
            model.add(sum(cars_in_window) <= most + excesses[-1])
    model.minimize(sum(excesses))
    return cpsat.reader(built, lambda chosen: chosen.argmax(axis=1))


FAMILY = Family(
    name="carseq",
    goal="minimize",
    model="carseq",
    answer="car",
    check=check,
    read=read,
    generate=generate,
    sizes=(200,),
    floors={"pb_200_01": Floor(units=3), "pb_400_05": Floor(units=2)},
    peers=(cpsat.peer(for_cpsat),),
)
