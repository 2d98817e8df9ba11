"""Unit commitment of thermal power plants, with ramps and least times up and down."""

from itertools import groupby

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_table
from bench.peers import cpsat

HOURS = 24


def generate(rng: Generator, units: int) -> Data:
    """As in Kazarlis, Bakirtzis and Petridis, large plants burn cheaper fuel and are slower to switch."""
    high = rng.integers(50, 456, units)
    low, ramp = high * rng.uniform(0.25, 0.45, units), high * rng.uniform(0.2, 0.4, units)
    fixed, start = 300 + high * rng.uniform(1, 2, units), high * rng.uniform(2, 10, units)
    fuel = 28 - high / 40 + rng.uniform(-2, 2, units)
    shape = 0.62 - 0.22 * np.cos(np.arange(HOURS) * np.pi / 12) + rng.uniform(-0.03, 0.03, HOURS)
    demand = (high.sum() * shape).astype(int)
    columns = [np.arange(units), low, high, ramp, 1 + high // 60, fixed, fuel, start]
    return {"units": np.column_stack(columns).astype(int).tolist(), "demand": demand, "reserve": demand // 10}


def check(data: Data, answer: Answer) -> int:
    _, low, high, ramp, stay, fixed, fuel, start = np.transpose(data["units"])
    power = require_table(answer, (len(low), HOURS), range(high.max() + 1))
    on = power > 0
    require(((low * on.T <= power.T) & (high >= power.T)).all(), "each plant is within its limits")
    require((power.sum(axis=0) == data["demand"]).all(), "supply meets demand")
    require((high @ on >= data["demand"] + data["reserve"]).all(), "there is a reserve")
    require((abs(np.diff(power)) * on[:, 1:] * on[:, :-1] <= ramp[:, None]).all(), "no ramp is too steep")
    for hours, least in zip(on, stay, strict=True):
        spells = [len(list(spell)) for _, spell in groupby(hours)]
        require(all(spell >= least for spell in spells[1:-1]), "no plant switches too soon")
    return int((fixed @ on + fuel @ power).sum() + (start @ (on[:, 1:] & ~on[:, :-1])).sum())


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """Rajan and Takriti's tight rows for the times up and down."""
    _, low, high, ramp, stay, fixed, fuel, start = np.transpose(data["units"])
    on, starts, stops = cpsat.booleans(model, 3, len(low), HOURS)
    power = cpsat.integers(model, np.tile(high[:, None], HOURS))
    for unit, hour in np.ndindex(power.shape):
        now, before = (unit, hour), (unit, max(hour - 1, 0))
        lately = unit, slice(max(hour + 1 - stay[unit], 0), hour + 1)
        model.add(power[now] >= low[unit] * on[now])
        model.add(power[now] <= high[unit] * on[now])
        model.add(on[now] - on[before] == starts[now] - stops[now])
        model.add(sum(starts[lately]) <= on[now])
        model.add(sum(stops[lately]) <= 1 - on[now])
        model.add(power[now] - power[before] <= ramp[unit] * on[before] + high[unit] * starts[now])
        model.add(power[before] - power[now] <= ramp[unit] * on[now] + high[unit] * stops[now])
    for hour, demand in enumerate(data["demand"]):
        model.add(sum(power[:, hour]) == demand)
        model.add(cpsat.dot(high, on[:, hour]) >= demand + data["reserve"][hour])
    model.minimize(sum(fixed @ on + fuel @ power + start @ starts))
    return cpsat.reader(power)


FAMILY = Family(
    name="commitment",
    goal="minimize",
    model=MODELS / "commitment.lsm",
    answer="power",
    check=check,
    generate=generate,
    sizes=(40,),
    peers=(cpsat.peer(for_cpsat),),
)
