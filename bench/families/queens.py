"""Queens that do not attack each other."""

from dataclasses import replace

from bench.family import Answer, Data, Family, Floor, require, require_values
from bench.peers import cpsat


def check(data: Data, row: Answer) -> int:
    require_values(row, data["n"], range(1, data["n"] + 1))
    for slope in (-1, 0, 1):
        lines = {place + slope * column for column, place in enumerate(row)}
        require(len(lines) == len(row), "no two queens share a line")
    return 0


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """A Boolean for each square, which CP-SAT solves much faster than three AllDifferent."""
    size = data["n"]
    board = cpsat.choices(model, size, size)
    for row in board.T:
        model.add_exactly_one(*row)
    for offset in range(1 - size, size):
        model.add_at_most_one(*board.diagonal(offset))
        model.add_at_most_one(*board[::-1].diagonal(offset))
    return cpsat.reader(board, lambda chosen: chosen.argmax(axis=1) + 1)


FAMILY = Family(
    name="queens",
    goal="satisfy",
    model="queens",
    answer="row",
    check=check,
    read=None,
    generate=lambda _, size: {"n": size},
    sizes=(200, 1000, 1_000_000),
    floors={"*": Floor()},
    peers=(replace(cpsat.peer(for_cpsat), suits=lambda data: data["n"] <= 1000),),
)
