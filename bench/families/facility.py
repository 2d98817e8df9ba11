"""Capacitated facility location with a single source for each customer."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_values
from bench.geometry import distances
from bench.peers import linear


def generate(rng: Generator, customers: int) -> Data:
    """After Cornuéjols, Sridharan and Thizy, with three times the capacity that is needed."""
    sites = 2 + customers // 4
    demand, share = rng.integers(5, 36, customers), rng.uniform(10, 160, sites)
    far = distances(rng.random((customers, 2)), rng.random((sites, 2)))
    return {
        "rent": (rng.uniform(0, 90, sites) + rng.uniform(100, 110, sites) * np.sqrt(share)).astype(int),
        "capacity": (3 * demand.sum() * share / share.sum()).astype(int),
        "demand": demand,
        "haul": (10 * far * demand[:, None]).astype(int),
    }


def check(data: Data, site: Answer) -> int:
    customers, sites = data["haul"].shape
    require_values(site, customers, range(sites))
    require((np.bincount(site, data["demand"], sites) <= data["capacity"]).all(), "no site is overloaded")
    return int(data["rent"][np.unique(site)].sum() + data["haul"][range(customers), site].sum())


def program(data: Data) -> linear.Program:
    # A row for each customer, and a last one that says which sites are open.
    costs = np.vstack([data["haul"], data["rent"]])
    columns = np.arange(costs.size).reshape(costs.shape)
    rows = [linear.Row(customer, low=1, high=1) for customer in columns[:-1]]
    for site, capacity in zip(columns.T, data["capacity"], strict=True):
        rows.append(linear.Row(site, np.append(data["demand"], -capacity), high=0))
        rows += [linear.Row([serve, site[-1]], [1, -1], high=0) for serve in site[:-1]]
    return linear.Program(costs.ravel(), rows, lambda x: x[columns[:-1]].argmax(axis=1))


FAMILY = Family(
    name="facility",
    goal="minimize",
    model=MODELS / "facility.lsm",
    answer="site",
    check=check,
    generate=generate,
    sizes=(150,),
    peers=linear.peers(program),
    has_slack=True,
)
