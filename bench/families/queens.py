"""Queens that do not attack each other."""

from bench.family import Answer, Data, Family, Floor, require, require_values
from bench.peers import cpsat


def check(data: Data, row: Answer) -> int:
    require_values(row, data["n"], range(1, data["n"] + 1))
    for slope in (-1, 0, 1):
        lines = {place + slope * column for column, place in enumerate(row)}
        require(len(lines) == len(row), "no two queens share a line")
    return 0


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    row = [model.new_int_var(1, data["n"], "") for _ in range(data["n"])]
    for slope in (-1, 0, 1):
        model.add_all_different(place + slope * column for column, place in enumerate(row))
    return cpsat.reader(row)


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
    peers=(cpsat.peer(for_cpsat),),
)
