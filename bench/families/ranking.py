"""Kemeny's consensus of several rankings, which is the linear ordering problem."""

from itertools import combinations

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require
from bench.peers import linear


def generate(rng: Generator, entries: int) -> Data:
    """The judges agree only a little."""
    marks = rng.normal(size=entries) + 4 * rng.normal(size=(15, entries))
    return {"place": marks.argsort(axis=1).argsort(axis=1)}


def check(data: Data, order: Answer) -> int:
    require(sorted(order) == list(range(data["place"].shape[1])), "each entry has one place")
    return sum(int(np.triu(places[:, None] > places).sum()) for places in data["place"][:, order])


def program(data: Data) -> linear.Program:
    """A column for each two entries says that the first beats the second. The start is Borda's ranking."""
    place = data["place"]
    entries, total = place.shape[1], place.sum(axis=0)
    first, second = np.triu_indices(entries, 1)
    beats = np.zeros((entries, entries), int)
    beats[first, second] = range(len(first))
    triples = combinations(range(entries), 3)
    rows = [linear.Row(beats[[a, b, a], [b, c, c]], [1, 1, -1], 0, 1) for a, b, c in triples]
    return linear.Program(
        np.sign(place[:, first] - place[:, second]).sum(axis=0),
        rows,
        lambda x: np.bincount(np.where(x, second, first), minlength=entries).argsort(),
        (total[first] <= total[second]).astype(int),
    )


FAMILY = Family(
    name="ranking",
    goal="minimize",
    model=MODELS / "ranking.lsm",
    answer="order",
    check=check,
    generate=generate,
    sizes=(80,),
    peers=linear.peers(program),
)
