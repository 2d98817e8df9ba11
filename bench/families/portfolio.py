"""Mean-variance portfolio selection in whole lots, with few assets and a least holding."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_values
from bench.peers import cpsat

LOTS = 100
SCALE = 100
"""The data have two decimals."""


def generate(rng: Generator, assets: int) -> Data:
    beta = rng.normal(0.1, 0.4, (assets, 10))
    return {
        "beta": beta.round(2),
        "own_risk": rng.uniform(0.05, 0.3, assets).round(2),
        "gain": (10 + beta.sum(axis=1) + rng.normal(0, 0.5, assets)).round(2),
        "most_assets": 15,
        "least_lots": 3,
        "most_lots": 20,
    }


def check(data: Data, answer: Answer) -> float:
    require_values(answer, len(data["gain"]), {0, *range(data["least_lots"], data["most_lots"] + 1)})
    lots = np.array(answer)
    require(lots.sum() == LOTS, "all is invested")
    require(np.count_nonzero(lots) <= data["most_assets"], "few assets are held")
    covariance = data["beta"] @ data["beta"].T + np.diag(data["own_risk"])
    return float(data["gain"] @ lots - lots @ covariance @ lots)


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """Linear, as products leave CP-SAT far behind: a Boolean for each size, and tangents for each square."""
    sizes = np.array([0, *range(data["least_lots"], data["most_lots"] + 1)])
    beta, own_risk, gain = (np.round(SCALE * data[name]) for name in ("beta", "own_risk", "gain"))
    holds = cpsat.choices(model, len(gain), len(sizes))
    lots = cpsat.integers(model, np.full(len(gain), sizes[-1]))
    for held, options in zip(lots, holds, strict=True):
        model.add(held == cpsat.dot(sizes, options))
    model.add(sum(lots) == LOTS)
    model.add(sum(~holds[:, 0]) <= data["most_assets"])
    most = LOTS * int(abs(beta).max())
    squares = cpsat.integers(model, np.full(beta.shape[1], most**2))
    for loadings, square in zip(beta.T, squares, strict=True):
        exposure = model.new_int_var(-most, most, "")
        model.add(exposure == cpsat.dot(loadings, lots))
        for point in np.geomspace(10, most, 50).astype(int).tolist():
            model.add(square >= 2 * point * exposure - point**2)
            model.add(square >= -2 * point * exposure - point**2)
    worth = np.outer(gain, sizes) - np.outer(own_risk, sizes**2)
    model.maximize(cpsat.dot(SCALE * worth, holds) - sum(squares))
    return cpsat.reader(lots)


FAMILY = Family(
    name="portfolio",
    goal="maximize",
    model=MODELS / "portfolio.lsm",
    answer="lots",
    check=check,
    generate=generate,
    sizes=(200,),
    peers=(cpsat.peer(for_cpsat),),
)
