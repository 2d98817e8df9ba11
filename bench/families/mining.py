"""Scheduling an open-pit mine."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_values
from bench.geometry import distances
from bench.peers import linear


def generate(rng: Generator, size: int) -> Data:
    """A box of about that many blocks with a few bodies of ore. Each block lies under five others."""
    side = round((2 * size) ** (1 / 3))
    places = np.argwhere(np.ones((side // 2 + 1, side, side))).astype(float)
    bodies = rng.uniform(0.25, 0.75, (4, 3)) * places.max(axis=0)
    grade = np.exp(-((6 * distances(places, bodies) / side) ** 2)).sum(axis=1) * rng.lognormal(
        0, 0.4, len(places)
    )
    rock = rng.integers(80, 121, len(places))
    ore = rock * (grade > 0.15)
    years = 8
    return {
        "profit": (ore * (40 * grade - 6) - 2 * rock).astype(int),
        "rock": rock,
        "ore": ore,
        "years": years,
        "can_dig": int(max(rock.max(), 0.4 * rock.sum() / years)),
        "can_mill": int(max(rock.max(), 0.7 * ore.sum() / years)),
        "above": [
            np.flatnonzero((abs(places - place + (1, 0, 0)) @ (2, 1, 1)) <= 1).tolist() for place in places
        ],
        "interest": 0.1,
    }


def check(data: Data, answer: Answer) -> float:
    require_values(answer, len(data["rock"]), range(data["years"] + 1))
    year = np.array(answer)
    require(all((year[above] <= year[b]).all() for b, above in enumerate(data["above"])), "the slopes hold")
    dug = year == np.arange(data["years"])[:, None]
    require((dug @ data["rock"] <= data["can_dig"]).all(), "the diggers keep up")
    require((dug @ data["ore"] <= data["can_mill"]).all(), "the mill keeps up")
    return float(dug @ data["profit"] @ (1 + data["interest"]) ** -np.arange(data["years"]))


def program(data: Data) -> linear.Program:
    """The usual tight columns, which say that a block is dug by a year."""
    years = data["years"]
    by = np.arange(len(data["rock"]) * years).reshape(-1, years)
    implied = [pair for b, above in enumerate(data["above"]) for a in above for pair in by[[b, a]].T]
    implied += list(np.column_stack([by[:, :-1].ravel(), by[:, 1:].ravel()]))
    rows = [linear.Row(pair, [1, -1], high=0) for pair in implied]
    for amount, most in (data["rock"], data["can_dig"]), (data["ore"], data["can_mill"]):
        rows.append(linear.Row(by[:, 0], amount, high=most))
        rows += [
            linear.Row(by.T[[y, y - 1]].ravel(), np.append(amount, -amount), high=most)
            for y in range(1, years)
        ]
    gain = -np.diff((1 + data["interest"]) ** -np.arange(years), append=0)
    costs = -(1000 * np.outer(data["profit"], gain)).round().ravel()
    return linear.Program(costs, rows, lambda x: years - x[by].sum(axis=1))


FAMILY = Family(
    name="mining",
    goal="maximize",
    model=MODELS / "mining.lsm",
    answer="year",
    check=check,
    generate=generate,
    sizes=(2000,),
    peers=linear.peers(program),
)
