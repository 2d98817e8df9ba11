"""Capacitated lot sizing with set-up times."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_table
from bench.peers import cpsat


def generate(rng: Generator, weeks: int) -> Data:
    """After Trigeiro, Thomas and McClain. The line can just keep up if it sets up every item every week."""
    items = max(2, weeks - 10)
    demand, setup_time = rng.integers(181, size=(items, weeks)), rng.integers(5, 18, items)
    pace = demand.sum(axis=0).cumsum() / np.arange(1, weeks + 1)
    return {
        "demand": demand,
        "holding": rng.integers(1, 6, items),
        "setup_cost": rng.integers(200, 1001, items),
        "setup_time": setup_time,
        "capacity": int(np.ceil(pace.max()) + setup_time.sum()),
    }


def check(data: Data, answer: Answer) -> int:
    make = require_table(answer, data["demand"].shape, range(data["capacity"] + 1))
    stock, setup = (make - data["demand"]).cumsum(axis=1), make > 0
    require((stock >= 0).all(), "demand is met on time")
    require((make.sum(axis=0) + data["setup_time"] @ setup <= data["capacity"]).all(), "the line keeps up")
    return int((data["holding"] @ stock + data["setup_cost"] @ setup).sum())


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    demand = data["demand"]
    to_come = demand[:, ::-1].cumsum(axis=1)[:, ::-1]
    make, stock = cpsat.integers(model, to_come), cpsat.integers(model, to_come - demand)
    setup = cpsat.booleans(model, *demand.shape)
    for item, week in np.ndindex(demand.shape):
        before = stock[item, week - 1] if week else 0
        model.add(before + make[item, week] - stock[item, week] == demand[item, week])
        model.add(make[item, week] <= to_come[item, week] * setup[item, week])
    for made, set_up in zip(make.T, setup.T, strict=True):
        model.add(sum(made) + cpsat.dot(data["setup_time"], set_up) <= data["capacity"])
    model.minimize(sum(data["holding"] @ stock + data["setup_cost"] @ setup))
    return cpsat.reader(make)


FAMILY = Family(
    name="lotsizing",
    goal="minimize",
    model=MODELS / "lotsizing.lsm",
    answer="make",
    check=check,
    generate=generate,
    sizes=(30,),
    peers=(cpsat.peer(for_cpsat),),
    has_slack=True,
)
