"""Holland's schemata, and his theorem beside a run of the textbook genetic algorithm.

A schema such as `01*1*` stands for the strings of bits that agree with it wherever it has no star.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from statistics import fmean

import numpy as np

from lsm.backends import ga
from lsm.backends.engine.run import Limits, search
from lsm.backends.engine.worker import ENDLESS, Worker
from lsm.backends.parts.common import begin
from lsm.compiler.columns import Array
from lsm.dsl.errors import DataError
from lsm.model import Model
from lsm.settings import whole_number

_MOST_STARS = 20


@dataclass(frozen=True)
class Generation:
    count: int
    """m(u, t): how many members match the schema."""
    schema_fitness: float | None
    """f(u): the mean fitness of those members, if there are any."""
    mean_fitness: float
    """The mean fitness of all members."""
    bound: float
    """The theorem's least expected count in the next generation."""


def order(schema: str) -> int:
    """o(u): how many places are fixed."""
    return len(schema) - _checked(schema).count("*")


def length(schema: str) -> int:
    """δ(u): the distance from the first fixed place to the last."""
    return max(len(_checked(schema).strip("*")) - 1, 0)


def matches(schema: str, bits: str | Sequence[int]) -> bool:
    if len(bits) != len(_checked(schema)):
        raise DataError(f"the schema has {len(schema)} places, but the string has {len(bits)}")
    return all(symbol == "*" or int(symbol) == int(bits[place]) for place, symbol in enumerate(schema))


def mean_fitness(schema: str, fitness: Callable[[tuple[int, ...]], float]) -> float:
    """The mean over all strings that match. The theorem holds only for the mean over a population's."""
    if len(schema) - order(schema) > _MOST_STARS:
        raise DataError(f"a schema with more than {_MOST_STARS} stars matches too many strings to list")
    return fmean(map(fitness, product(*((0, 1) if symbol == "*" else (int(symbol),) for symbol in schema))))


def bound(schema: str, count: int, advantage: float, crossover_rate: float, mutation_rate: float) -> float:
    """The least that m(u, t + 1) is in expectation, given m(u, t) and f(u) over the population's mean."""
    cut = crossover_rate * length(schema) / max(len(schema) - 1, 1)
    return count * advantage * max(1 - cut - order(schema) * mutation_rate, 0)


def follow(
    model: Model,
    schema: str,
    *,
    generations: int = 20,
    seed: int = 0,
    population: int | None = None,
    crossover_rate: float | None = None,
    mutation_rate: float | None = None,
) -> list[Generation]:
    """Run the textbook `ga` on a model of Booleans, and report on the first population and each one bred.

    The schema has a place for each variable, in the order of declaration. The run goes on past a solution.
    """
    _checked(schema)
    options = {"population": population, "crossover_rate": crossover_rate, "mutation_rate": mutation_rate}
    settings = ga.BACKEND.configure(options | {"variant": "textbook"})
    limits = Limits(steps=ENDLESS, seed=whole_number("seed", seed, 0))
    wanted, history = whole_number("generations", generations, 0) + 1, list[Generation]()

    def watch(worker: Worker, settings: ga.Settings) -> None:
        sizes = worker.problem.sizes
        if (sizes != 2).any() or len(worker.problem.space.free) != len(sizes):
            raise DataError("schemata need a model whose variables are all Boolean and all affect the cost")
        if len(sizes) != len(schema):
            raise DataError(f"the schema has {len(schema)} places, but the model has {len(sizes)} variables")
        worker.search.floors = np.full(worker.problem.levels, -np.inf)
        begin(worker, settings)
        evolution = ga.new_evolution(worker, settings)
        ga.populate(evolution, worker.search)
        while worker.running and len(history) < wanted:
            members = evolution.population
            genes = members.states.genes.reshape(-1, len(schema))[members.first :][: members.size].copy()
            ga.breed(evolution, worker.search)  # which rates the parents
            history.append(_describe(schema, evolution, genes, np.diff(members.fitness, prepend=0)))

    if problem := model.prepare():
        outcome = search(problem, replace(ga.BACKEND, run=watch), settings, limits)
        if outcome.interrupted:
            raise KeyboardInterrupt
    if not history:
        raise DataError("the model leaves nothing to search")
    return history


def _describe(schema: str, evolution: ga.Evolution, genes: Array, fitness: Array) -> Generation:
    matching = fitness[[matches(schema, member) for member in genes.tolist()]]
    own, mean = float(matching.mean()) if len(matching) else None, float(fitness.mean())
    advantage = (own or 0) / mean if mean else 1.0
    least = bound(schema, len(matching), advantage, evolution.crossover_rate, evolution.mutation_rate)
    return Generation(len(matching), own, mean, least)


def _checked(schema: str) -> str:
    if not isinstance(schema, str) or not schema or set(schema) - set("01*"):
        raise DataError(f"a schema is a string of 0, 1 and *, not {schema!r}")
    return schema
