"""Covering pairs of settings with a few software tests."""

from itertools import combinations

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_table
from bench.peers import cpsat


def generate(rng: Generator, options: int) -> Data:
    """There are too few tests to try every pair."""
    settings = 4
    a, b = np.transpose([rng.choice(options, 2, replace=False) for _ in range(options)])
    u, v = rng.integers(settings, size=(2, options))
    return {
        "tests": 20,
        "options": options,
        "settings": settings,
        "clashes": np.column_stack([a, u, b, v]).tolist(),
    }


def check(data: Data, answer: Answer) -> int:
    x = require_table(answer, (data["tests"], data["options"]), range(data["settings"]))
    a, u, b, v = np.transpose(data["clashes"])
    require(not ((x[:, a] == u) & (x[:, b] == v)).any(), "no test has settings that clash")
    return sum(len(set(zip(one, other, strict=True))) for one, other in combinations(x.T, 2))


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    tests, settings = data["tests"], data["settings"]
    x, tried = cpsat.choices(model, tests, data["options"], settings), []
    for a, u, b, v in data["clashes"]:
        for test in x:
            model.add_bool_or(~test[a, u], ~test[b, v])
    for a, b in combinations(range(data["options"]), 2):
        both = cpsat.booleans(model, tests, settings, settings)
        for test, setting in np.ndindex(tests, settings):
            model.add_exactly_one(~x[test, a, setting], *both[test, setting])
            model.add_exactly_one(~x[test, b, setting], *both[test, :, setting])
        for witnesses in both.reshape(tests, -1).T:
            tried.append(model.new_bool_var(""))
            model.add_bool_or(~tried[-1], *witnesses)
    model.maximize(sum(tried))
    return cpsat.choice_reader(x)


FAMILY = Family(
    name="covering",
    goal="maximize",
    model=MODELS / "covering.lsm",
    answer="x",
    check=check,
    generate=generate,
    sizes=(20,),
    peers=(cpsat.peer(for_cpsat),),
)
