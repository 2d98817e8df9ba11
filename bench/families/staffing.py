"""Covering a call centre's week with whole numbers of agents."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.family import MODELS, Answer, Data, Family, require, require_values
from bench.peers import cpsat


def generate(rng: Generator, patterns: int) -> Data:
    works = np.array([_pattern(rng) for _ in range(patterns)])
    calls = np.tile(45 - 35 * np.cos(np.arange(24) * np.pi / 12), 7) * rng.uniform(0.8, 1.2, 7 * 24)
    wanted = calls.astype(int) * works.any(axis=0)
    wage = 60 + works.sum(axis=1) * rng.integers(19, 23, patterns)
    return {"works": works, "wage": wage, "least": 4 * wanted // 5, "wanted": wanted, "shortage_cost": 45}


def _pattern(rng: Generator) -> NDArray[np.bool_]:
    """Four or five days with the same hours and a break."""
    works = np.zeros((7, 24), bool)
    length = rng.integers(6, 11)
    works[rng.choice(7, rng.integers(4, 6), replace=False), :length] = True
    works[:, rng.integers(2, length - 2)] = False
    return np.roll(works.ravel(), rng.integers(24))


def check(data: Data, agents: Answer) -> int:
    require_values(agents, len(data["wage"]), range(data["wanted"].max() + 1))
    on_duty = np.array(agents) @ data["works"]
    require((on_duty >= data["least"]).all(), "each hour has its least staff")
    return int(data["wage"] @ agents + data["shortage_cost"] * (data["wanted"] - on_duty).clip(0).sum())


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    agents = cpsat.integers(model, (data["works"] * data["wanted"]).max(axis=1))
    short = cpsat.integers(model, data["wanted"] - data["least"])
    for working, missing, wanted in zip(data["works"].T, short, data["wanted"], strict=True):
        model.add(sum(agents[working]) + missing >= wanted)
    model.minimize(cpsat.dot(data["wage"], agents) + data["shortage_cost"] * sum(short))
    return cpsat.reader(agents)


FAMILY = Family(
    name="staffing",
    goal="minimize",
    model=MODELS / "staffing.lsm",
    answer="agents",
    check=check,
    generate=generate,
    sizes=(600,),
    peers=(cpsat.peer(for_cpsat),),
)
