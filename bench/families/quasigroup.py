"""Quasigroup completion."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_table
from bench.peers import cpsat


def generate(rng: Generator, n: int) -> Data:
    """A shuffled cyclic square, with about as many holes as make it hardest."""
    square = 1 + rng.permutation(n)[np.add.outer(rng.permutation(n), rng.permutation(n)) % n]
    holes = rng.permutation(n * n).reshape(n, n) < 1.7 * n**1.55
    return {"n": n, "given": np.where(holes, 0, square)}


def check(data: Data, answer: Answer) -> int:
    given, symbols = data["given"], range(1, data["n"] + 1)
    cell = require_table(answer, given.shape, symbols)
    require((cell == given)[given > 0].all(), "the clues stand")
    require((np.sort([*cell, *cell.T]) == symbols).all(), "each row and column has each symbol")
    return 0


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    n, given = data["n"], data["given"]
    holds = cpsat.choices(model, n, n, n)
    for line, symbol in np.ndindex(n, n):
        model.add_exactly_one(*holds[line, :, symbol])
        model.add_exactly_one(*holds[:, line, symbol])
    model.add_bool_and(*holds[given > 0, given[given > 0] - 1])
    return cpsat.reader(holds, lambda chosen: chosen.argmax(axis=2) + 1)


FAMILY = Family(
    name="quasigroup",
    goal="satisfy",
    model=MODELS / "quasigroup.lsm",
    answer="cell",
    check=check,
    generate=generate,
    sizes=(50,),
    peers=(cpsat.peer(for_cpsat),),
)
