"""Graph colouring with a given number of colours."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from bench.family import Answer, Data, Family, Floor, require, require_values
from bench.formats import dimacs
from bench.peers import cpsat, yalsat
from bench.peers.peer import Attempt

# Other graphs get their best-known number.
COLORS = {"le450_15c": 15, "DSJC250.5": 28, "DSJC500.5": 51}


def read(path: Path, best: float | None) -> Data:
    return {"G": dimacs.read_graph(path), "k": COLORS.get(path.stem) or int(best)}


def generate(rng: Generator, size: int) -> Data:
    k = 3 + size // 10
    planted = rng.permutation(size) % k
    joined = np.triu(rng.random((size, size)) < 0.5) & np.not_equal.outer(planted, planted)
    return {"G": dimacs.graph(size, (np.argwhere(joined) + 1).tolist()), "k": k}


def check(data: Data, color: Answer) -> int:
    require_values(color, len(data["G"]["nodes"]), range(1, data["k"] + 1))
    require(all(color[u - 1] != color[v - 1] for u, v in data["G"]["edges"]), "neighbours differ")
    return 0


def with_yalsat(data: Data, attempt: Attempt) -> None:
    """A node may take several colours, which local search finds easier; any of them will do."""
    has = 1 + np.arange(len(data["G"]["nodes"]) * data["k"]).reshape(-1, data["k"])
    clashes = -has[np.array(data["G"]["edges"]) - 1].swapaxes(1, 2).reshape(-1, 2)
    if x := yalsat.satisfy(has.size, has.tolist() + clashes.tolist(), attempt):
        attempt.offer((np.reshape(x, has.shape).argmax(axis=1) + 1).tolist())


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    has = cpsat.choices(model, len(data["G"]["nodes"]), data["k"])
    for u, v in data["G"]["edges"]:
        for pair in zip(has[u - 1], has[v - 1], strict=True):
            model.add_at_most_one(pair)
    return cpsat.reader(has, lambda chosen: chosen.argmax(axis=1) + 1)


FAMILY = Family(
    name="coloring",
    goal="satisfy",
    model="coloring",
    answer="color",
    check=check,
    read=read,
    generate=generate,
    sizes=(125, 250),
    floors=dict.fromkeys(COLORS, Floor()),
    peers=(yalsat.peer(with_yalsat), cpsat.peer(for_cpsat)),
)
