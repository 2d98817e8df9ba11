"""Satisfiability."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.family import Answer, Data, Family, Floor, require, require_values
from bench.formats import dimacs
from bench.peers import cpsat, yalsat
from bench.peers.peer import Attempt


def random_clauses(rng: Generator, variables: int, count: int, width: int) -> NDArray[np.int64]:
    """About `count` uniform clauses: those that repeat a variable are dropped."""
    chosen = rng.integers(1, variables + 1, (count, width))
    chosen = chosen[np.diff(np.sort(chosen)).all(axis=1)]
    return chosen * rng.choice([-1, 1], chosen.shape)


def generate(rng: Generator, size: int) -> Data:
    # Planting the opposite assignment too keeps the signs from giving the solution away.
    clauses, planted = random_clauses(rng, size, 56 * size // 10, 3), rng.random(size + 1) < 0.5
    true = planted[abs(clauses)] == (clauses > 0)
    return {"n": size, "clauses": clauses[true.any(axis=1) & ~true.all(axis=1)].tolist()}


def holds(clause: Sequence[int], x: Answer) -> bool:
    return any(x[abs(literal) - 1] == (literal > 0) for literal in clause)


def check(data: Data, x: Answer) -> int:
    require_values(x, data["n"], (False, True))
    require(all(holds(clause, x) for clause in data["clauses"]), "every clause holds")
    return 0


def with_yalsat(data: Data, attempt: Attempt) -> None:
    if x := yalsat.satisfy(data["n"], data["clauses"], attempt):
        attempt.offer(x)


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    x = cpsat.booleans(model, data["n"])
    for clause in data["clauses"]:
        model.add_bool_or(cpsat.literals(x, clause))
    return cpsat.reader(x)


FAMILY = Family(
    name="sat",
    goal="satisfy",
    model="sat",
    answer="x",
    check=check,
    read=lambda path, _: dimacs.read_cnf(path),
    generate=generate,
    sizes=(600, 2000),
    floors={"*": Floor()},
    headline=("f600", "f2000"),
    peers=(yalsat.peer(with_yalsat), cpsat.peer(for_cpsat)),
)
