"""Balancing the cohorts of a clinical trial."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require_values
from bench.peers import cpsat


def generate(rng: Generator, patients: int) -> Data:
    return {"cohorts": 2 + patients // 25, "trait": rng.integers(100, size=(patients, 6))}


def check(data: Data, cohort: Answer) -> int:
    trait, cohorts = data["trait"], data["cohorts"]
    require_values(cohort, len(trait), range(cohorts))
    return int(((np.eye(cohorts, dtype=int)[cohort].T @ trait - trait.sum(axis=0) // cohorts) ** 2).sum())


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    """No cohort needs to be further than the fair total from it."""
    trait, cohorts = data["trait"], data["cohorts"]
    joins, fair = (
        cpsat.choices(model, len(trait), cohorts),
        np.tile(trait.sum(axis=0) // cohorts, (cohorts, 1)),
    )
    gaps, squares = cpsat.integers(model, fair), cpsat.integers(model, fair**2)
    for (cohort, column), gap in np.ndenumerate(gaps):
        excess = cpsat.dot(trait[:, column], joins[:, cohort]) - int(fair[cohort, column])
        model.add(gap >= excess)
        model.add(gap >= -excess)
        model.add_multiplication_equality(squares[cohort, column], gap, gap)
    model.minimize(squares.sum())
    return cpsat.choice_reader(joins)


FAMILY = Family(
    name="cohorts",
    goal="minimize",
    model=MODELS / "cohorts.lsm",
    answer="cohort",
    check=check,
    generate=generate,
    sizes=(200,),
    peers=(cpsat.peer(for_cpsat),),
)
