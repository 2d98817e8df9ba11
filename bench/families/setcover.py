"""Weighted set cover."""

from pathlib import Path

from numpy.random import Generator

from bench.family import Answer, Data, Family, Floor, require, require_values
from bench.formats.numbers import Numbers
from bench.peers import linear


def read(path: Path, _: float | None) -> Data:
    numbers = Numbers(path)
    rows, columns = numbers.take(2)
    cost = numbers.take(columns)
    return {"cost": cost, "covered_by": [(numbers.take(numbers.one()) - 1).tolist() for _ in range(rows)]}


def generate(rng: Generator, size: int) -> Data:
    covered_by = [rng.choice(10 * size, 2 + size // 5, replace=False).tolist() for _ in range(size)]
    return {"cost": rng.integers(1, 101, 10 * size), "covered_by": covered_by}


def check(data: Data, use: Answer) -> int:
    require_values(use, len(data["cost"]), (False, True))
    require(all(any(use[column] for column in row) for row in data["covered_by"]), "every row is covered")
    return int(data["cost"] @ use)


def program(data: Data) -> linear.Program:
    return linear.Program(data["cost"], [linear.Row(columns, low=1) for columns in data["covered_by"]])


FAMILY = Family(
    name="setcover",
    goal="minimize",
    model="setcover",
    answer="use",
    check=check,
    read=read,
    generate=generate,
    sizes=(1000,),
    floors={"scpnre1": Floor(), "scpnrg1": Floor()},
    # Here CP-SAT's wider portfolio pays even on few cores.
    peers=linear.peers(program, num_workers=8),
)
