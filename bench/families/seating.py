"""Seating guests at tables."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require
from bench.peers import cpsat


def generate(rng: Generator, guests: int) -> Data:
    """Guests like those in their circle of friends and a few others, and cannot stand some."""
    circle = rng.integers(1 + guests // 14, size=guests)
    known = rng.random((guests, guests)) < np.where(circle[:, None] == circle, 0.5, 0.05)
    liking = np.triu(known * rng.choice([-10, 1, 2, 3, 5, 8], known.shape), 1)
    return {
        "tables": -(-guests // 9),
        "fewest": min(6, guests // 2),
        "most": 10,
        "liking": liking + liking.T,
        "couples": rng.permutation(guests)[: guests // 4 * 2].reshape(-1, 2).tolist(),
    }


def check(data: Data, parties: Answer) -> int:
    require(len(parties) == data["tables"], "each table has a party")
    seated = sorted(guest for party in parties for guest in party)
    require(seated == list(range(len(data["liking"]))), "each guest has one seat")
    require(all(data["fewest"] <= len(party) <= data["most"] for party in parties), "each party fits")
    require(
        all((a in party) == (b in party) for a, b in data["couples"] for party in parties), "couples stay"
    )
    return sum(int(np.triu(data["liking"][np.ix_(party, party)]).sum()) for party in map(sorted, parties))


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    liking = np.triu(data["liking"])
    sits = cpsat.choices(model, len(liking), data["tables"])
    for party in sits.T:
        model.add_linear_constraint(sum(party), data["fewest"], data["most"])
        for a, b in data["couples"]:
            model.add(party[a] == party[b])
    together = cpsat.booleans(model, np.count_nonzero(liking))
    for (a, b), share in zip(np.argwhere(liking), together, strict=True):
        for one, other in zip(sits[a], sits[b], strict=True):
            if liking[a, b] > 0:
                model.add_bool_or(~share, ~one, other)
                model.add_bool_or(~share, one, ~other)
            else:
                model.add_bool_or(share, ~one, ~other)
    model.maximize(cpsat.dot(liking[liking != 0], together))
    read = cpsat.reader(sits.T)
    return lambda values: [np.flatnonzero(party).tolist() for party in read(values)]


FAMILY = Family(
    name="seating",
    goal="maximize",
    model=MODELS / "seating.lsm",
    answer="party",
    check=check,
    generate=generate,
    sizes=(120,),
    peers=(cpsat.peer(for_cpsat),),
)
