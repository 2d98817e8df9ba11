"""Weighted partial MaxSAT."""

from numpy.random import Generator

from bench.families import sat
from bench.family import Answer, Data, Family, Floor
from bench.formats import dimacs
from bench.peers import cpsat


def generate(rng: Generator, size: int) -> Data:
    hard, soft = (
        sat.generate(rng, size)["clauses"][: 3 * size],
        sat.random_clauses(rng, size, 4 * size, 2).tolist(),
    )
    weights = rng.integers(1, 101, len(soft)).tolist()
    return {"n": size, "hard_clauses": hard, "soft_clauses": soft, "weights": weights}


def check(data: Data, x: Answer) -> int:
    sat.check({"n": data["n"], "clauses": data["hard_clauses"]}, x)
    wishes = zip(data["soft_clauses"], data["weights"], strict=True)
    return sum(weight for clause, weight in wishes if not sat.holds(clause, x))


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    x, broken = cpsat.booleans(model, data["n"]), cpsat.booleans(model, len(data["weights"]))
    for clause in data["hard_clauses"]:
        model.add_bool_or(cpsat.literals(x, clause))
    for clause, excuse in zip(data["soft_clauses"], broken, strict=True):
        model.add_bool_or(excuse, *cpsat.literals(x, clause))
    model.minimize(cpsat.dot(data["weights"], broken))
    return cpsat.reader(x)


FAMILY = Family(
    name="maxsat",
    goal="minimize",
    model="maxsat",
    answer="x",
    check=check,
    read=lambda path, _: dimacs.read_wcnf(path),
    generate=generate,
    sizes=(500,),
    floors={"*": Floor(percent=0.5)},
    peers=(cpsat.peer(for_cpsat),),
)
