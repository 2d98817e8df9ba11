"""The travelling tournament problem."""

from itertools import groupby, permutations

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_table
from bench.geometry import distances
from bench.peers import cpsat


def generate(rng: Generator, size: int) -> Data:
    grounds = 1000 * rng.random((size + size % 2, 2))
    return {"dist": distances(grounds, grounds).round().astype(int)}


def check(data: Data, answer: Answer) -> int:
    teams = np.arange(len(data["dist"]))
    venue = require_table(answer, (len(teams), 2 * len(teams) - 2), teams)
    home = venue == teams[:, None]
    for hosts, at_home in zip(venue.T, home.T, strict=True):
        require(sorted(hosts[~at_home]) == list(teams[at_home]), "each team at home has one visitor")
    for team in teams:
        require(sorted(venue[team, ~home[team]]) == list(np.delete(teams, team)), "all visit each other")
        require(all(len(list(stay)) <= 3 for _, stay in groupby(home[team])), "no stay is over three games")
    meet = (venue[:, None] == venue) & (teams[:, None] != teams)[:, :, None]
    require(not (meet[:, :, 1:] & meet[:, :, :-1]).any(), "no two teams meet twice running")
    trips = np.column_stack([teams, venue, teams])
    return int(data["dist"][trips[:, :-1], trips[:, 1:]].sum())


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    dist = data["dist"]
    teams, rounds = len(dist), 2 * len(dist) - 2
    at = cpsat.choices(model, teams, rounds, teams)
    legs = cpsat.integers(model, np.full((teams, rounds - 1), dist.max()))
    for team, other in permutations(range(teams), 2):
        model.add_exactly_one(at[team, :, other].tolist())
        for now in range(rounds - 1):
            model.add_bool_or(~at[team, now, other], ~at[other, now + 1, team])
    for team, now in np.ndindex(teams, rounds):
        model.add_exactly_one(~at[team, now, team], *np.delete(at[:, now, team], team))
        if now + 4 <= rounds:
            model.add_linear_constraint(sum(at[team, now : now + 4, team]), 1, 3)
    for team, now, ground in np.ndindex(teams, rounds - 1, teams):
        onward = cpsat.dot(dist[ground], at[team, now + 1])
        model.add(legs[team, now] >= onward).only_enforce_if(at[team, now, ground])
    model.minimize(legs.sum() + cpsat.dot(dist, at[:, 0]) + cpsat.dot(dist, at[:, -1]))
    return cpsat.choice_reader(at)


FAMILY = Family(
    name="tournament",
    goal="minimize",
    model=MODELS / "tournament.lsm",
    answer="venue",
    check=check,
    generate=generate,
    sizes=(10,),
    peers=(cpsat.peer(for_cpsat),),
)
