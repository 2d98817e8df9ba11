"""The genetic algorithm (Holland). Each thread evolves a population of its own.

The textbook form draws pairs by roulette, crosses them at one point, mutates each gene with probability 1/n,
and stops when the population's mean stalls. The improved form is memetic: it draws by tournament, keeps its
best, improves every child by local search, and starts afresh when it stalls.

A step is one individual evaluated, or one move that local search tries.
"""

import math
from dataclasses import dataclass
from typing import Any

from lsm.backends.engine.search import Search, running
from lsm.backends.engine.states import affordable, gene_count, restore, save
from lsm.backends.engine.worker import ENDLESS, Worker
from lsm.backends.options import Backend, option
from lsm.backends.parts import genetics
from lsm.backends.parts.common import Varied, begin, ranked, restarts_option, textbook_scales
from lsm.backends.parts.genetics import (
    Population,
    copy_row,
    cross,
    mask_at_random,
    mask_stretch,
    mutate,
    rate_members,
    roulette,
    tournament,
)
from lsm.backends.parts.local_search import LocalSearch, improve, local_search_option, new_local_search
from lsm.backends.parts.neighbourhood import tours
from lsm.backends.parts.starts import Starts, new_starts, restart
from lsm.compiler.native import Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below, uniform

ONE_POINT, TWO_POINT, UNIFORM = range(3)
_CROSSOVERS = ("one-point", "two-point", "uniform")


@dataclass(frozen=True)
class Settings(Varied):
    population: int | None = option(
        None, "M, the number of individuals. Left out, 24, or 100 in textbook form", low=2, high=10**7
    )
    selection: str | None = option(
        None,
        "how parents are drawn. Left out, by tournament, or by roulette in textbook form",
        "roulette",
        "tournament",
    )
    tournament: int = option(2, "how many members enter each tournament", low=1, high=1000)
    elitism: int | None = option(
        None, "how many of the best live on unchanged. Left out, 2, or 0 in textbook form", high=1000
    )
    crossover: str | None = option(
        None,
        "which genes a child has from its first parent. Left out, uniform, two-point on tours, or"
        " one-point in textbook form",
        *_CROSSOVERS,
    )
    preserve: str | None = option(
        None,
        "what the rest of a permutation keeps of the second parent. Left out, position, or order on tours"
        " and in textbook form",
        "order",
        "position",
    )
    crossover_rate: float | None = option(
        None, "p_c, the probability that a pair is crossed. Left out, 1, or 0.7 in textbook form", high=1
    )
    mutation_rate: float | None = option(None, "the probability that a gene mutates. Left out, 1/n", high=1)
    local_search: int | None = local_search_option("in proportion to n, or none in textbook form")
    stall: int | None = option(
        None,
        "so many generations without a better mean end a population. Left out, 6, or 200 in textbook form",
        low=1,
    )
    restarts: int | None = restarts_option("at every stall, or never in textbook form")


class Evolution(Struct):
    population: Population
    starts: Starts
    local: LocalSearch
    scales: Reals
    entrants: int  # or 0 for roulette
    elitism: int
    crossover: int
    crossover_rate: float
    mutation_rate: float
    stall: int
    restarts: int
    populate: int
    breed: int


def _completed(worker: Worker, settings: Settings) -> dict[str, Any]:
    """The options, with those left out filled in for the variant and the model."""
    is_tour = bool(tours(worker.problem))
    defaults = {
        # In the improved and in the textbook form.
        "population": [max(affordable(worker, 2 * size) // 2, 4) for size in (24, 100)],
        "selection": ("tournament", "roulette"),
        "elitism": (2, 0),
        "crossover": ("two-point" if is_tour else "uniform", "one-point"),
        "preserve": ("order" if is_tour else "position", "order"),
        "crossover_rate": (1.0, 0.7),
        "mutation_rate": 2 * (1 / gene_count(worker),),
        "local_search": (None, 0),
        "stall": (6, 200),
        "restarts": (ENDLESS, 0),
    }
    given = {name: value for name, value in vars(settings).items() if value is not None}
    return {name: pair[settings.textbook] for name, pair in defaults.items()} | given


def new_evolution(worker: Worker, settings: Settings) -> Evolution:
    chosen, scales = _completed(worker, settings), textbook_scales(worker.problem, settings.penalty)
    size = chosen["population"]
    return Evolution(
        population=genetics.new_population(worker, size, scales, chosen["preserve"] == "position"),
        starts=new_starts(worker, settings.initial),
        local=new_local_search(worker, settings, chosen["local_search"]),
        scales=scales,
        entrants=settings.tournament if chosen["selection"] == "tournament" else 0,
        elitism=min(chosen["elitism"], size - 1),
        crossover=_CROSSOVERS.index(chosen["crossover"]),
        **{name: chosen[name] for name in ("crossover_rate", "mutation_rate", "stall", "restarts")},
        populate=populate.load(),
        breed=breed.load(),
    )


@kernel
def evaluate(ga: Evolution, search: Search, row: int) -> None:
    """Make the present state, once improved, the individual in a row."""
    search.steps += 1
    improve(ga.local, search)
    save(ga.population.states, search, row)
    ga.population.energy[row] = ranked(search, ga.scales)


@entry
def populate(ga: Evolution, search: Search) -> None:
    """The present state and random others."""
    for member in range(ga.population.size):
        if not running(search):
            return
        if member:
            restart(ga.starts, search)
        evaluate(ga, search, ga.population.first + member)


@kernel
def select(ga: Evolution, search: Search) -> int:
    if ga.entrants:
        return tournament(ga.population, search, ga.entrants)
    return roulette(ga.population, uniform(search))


@kernel
def draw_mask(ga: Evolution, search: Search) -> None:
    population, genes = ga.population, len(ga.population.mask)
    if uniform(search) >= ga.crossover_rate:
        mask_stretch(population, 0, genes)
    elif ga.crossover == ONE_POINT:
        mask_stretch(population, 0, 1 + below(search, genes - 1))
    elif ga.crossover == TWO_POINT:
        one, other = below(search, genes), below(search, genes)
        mask_stretch(population, min(one, other), max(one, other) + 1)
    else:
        mask_at_random(population, search)


@kernel
def keep_elite(ga: Evolution, search: Search, offspring: int) -> None:
    population = ga.population
    for place in range(ga.elitism):
        best = population.first
        for row in range(population.first, population.first + population.size):
            best = row if population.energy[row] < population.energy[best] else best
        if running(search):
            copy_row(population, best, offspring + place)
            population.energy[best] = math.inf


@entry
def breed(ga: Evolution, search: Search) -> None:
    """Replace the population by its offspring, unless the run ends first."""
    population = ga.population
    offspring, mother, father = population.size - population.first, 0, 0
    rate_members(population)
    for child in range(offspring + ga.elitism, offspring + population.size):
        if not running(search):
            return
        if (child - offspring - ga.elitism) % 2 == 0:
            mother, father = select(ga, search), select(ga, search)
            draw_mask(ga, search)
        cross(population, mother, father, child)
        mutate(population, search, child, ga.mutation_rate)
        restore(population.states, search, child)
        evaluate(ga, search, child)
        mother, father = father, mother
    keep_elite(ga, search, offspring)
    population.first = offspring


@kernel
def mean_energy(population: Population) -> float:
    total = 0.0
    for row in range(population.first, population.first + population.size):
        total += population.energy[row]
    return total / population.size


@entry
def evolve(ga: Evolution, search: Search) -> None:
    while running(search):
        call(ga.populate, ga, search)
        lowest, stalled = mean_energy(ga.population), 0
        while running(search) and stalled < ga.stall:
            call(ga.breed, ga, search)
            mean = mean_energy(ga.population)
            lowest, stalled = min(lowest, mean), 0 if mean < lowest else stalled + 1
        if not ga.restarts or not running(search):
            return
        ga.restarts -= 1
        restart(ga.starts, search)


def run(worker: Worker, settings: Settings) -> None:
    begin(worker, settings)
    evolve(new_evolution(worker, settings), worker.search)


BACKEND = Backend("ga", "A genetic algorithm: selection, crossover and mutation", Settings, run)
