"""The genetic operators that the backend runs, its options, and schemata."""

from collections import Counter

import numpy as np
import pytest

import lsm
from lsm import schemata
from lsm.backends import ga
from lsm.backends.engine.run import Limits, Run, underived
from lsm.backends.engine.search import Search
from lsm.backends.engine.states import restore
from lsm.backends.ga import evaluate as evaluate_row
from lsm.backends.parts.common import begin
from lsm.backends.parts.genetics import (
    Population,
    cross,
    mask_stretch,
    mutate,
    mutate_gene,
    rate_members,
    roulette,
)
from lsm.compiler.native import entry

ONES = "var x[1..{n}]: bool maximize sum(x)"
ORDER = "var p: permutation(0..7) minimize sum(i * p[i] for i in 0..7)"
MEMBERS = ["00100", "00101", "11000", "01110", "10110", "01111"]


@entry
def cross_stretch(
    population: Population, mother: int, father: int, child: int, start: int, stop: int
) -> None:
    mask_stretch(population, start, stop)
    cross(population, mother, father, child)


@entry
def flip(population: Population, search: Search, row: int, gene: int) -> None:
    mutate_gene(population, search, row, gene)


@entry
def mutate_row(population: Population, search: Search, row: int, probability: float) -> None:
    mutate(population, search, row, probability)


@entry
def spin(population: Population, draw: float) -> int:
    rate_members(population)
    return roulette(population, draw)


@entry
def evaluate(evolution: ga.Evolution, search: Search, row: int) -> None:
    restore(evolution.population.states, search, row)
    evaluate_row(evolution, search, row)


class Farm:
    """A thread of the backend, set up but not started."""

    def __init__(self, source, members=(), **options):
        settings = ga.BACKEND.configure({"variant": "textbook", "population": len(members) or None} | options)
        problem = lsm.compile(source).prepare()
        self.worker = Run(problem if settings.derive else underived(problem), Limits(), None).workers[0]
        self.search = self.worker.search
        self.search.floors = np.full(problem.levels, -np.inf)
        begin(self.worker, settings)
        self.evolution = ga.new_evolution(self.worker, settings)
        self.population = self.evolution.population
        self.rows = self.population.states.genes.reshape(2 * self.population.size, -1)
        for row, member in enumerate(members):
            self.rows[row] = list(map(int, member))
            evaluate(self.evolution, self.search, row)

    def text(self, row):
        return "".join(map(str, self.rows[row]))

    def energies(self):
        return self.population.energy[self.population.first :][: self.population.size].copy()

    def mate(self, one, other, point, child):
        cross_stretch(self.population, one, other, child, 0, point)
        cross_stretch(self.population, other, one, child + 1, 0, point)


def test_one_point_crossover():
    farm = Farm(ONES.format(n=5), ["01011", "11000"])
    farm.mate(0, 1, 3, 2)
    assert [farm.text(2), farm.text(3)] == ["01000", "11011"]


def test_roulette_draws_in_proportion_to_the_number_of_ones():
    farm = Farm(ONES.format(n=5), MEMBERS)
    drawn = Counter(spin(farm.population, (draw + 0.5) / 15) for draw in range(15))
    assert [drawn[member] for member in range(6)] == [1, 2, 2, 3, 3, 4]
    assert -farm.energies().mean() == 2.5


def test_fitness_falls_as_the_cost_rises():
    farm = Farm("var x[1..5]: bool constraint x[i] for i in 1..5", MEMBERS)
    spin(farm.population, 0.0)
    assert np.diff(farm.population.fitness, prepend=0) == pytest.approx(1 / np.array([5, 4, 4, 3, 3, 2]))


def test_the_worked_generation():
    farm = Farm(ONES.format(n=5), MEMBERS)
    for pair, (one, other, point) in enumerate([(4, 5, 1), (2, 6, 4), (3, 2, 2)]):
        farm.mate(one - 1, other - 1, point, 6 + 2 * pair)
    for child, gene in zip((1, 2, 3, 6), (3, 5, 1, 4), strict=True):
        flip(farm.population, farm.search, 5 + child, gene - 1)
    for row in range(6, 12):
        evaluate(farm.evolution, farm.search, row)
    assert [farm.text(row) for row in range(6, 12)] == ["00010", "11111", "10101", "01111", "11101", "00010"]
    assert -farm.population.energy[6:].mean() == 3


@pytest.mark.parametrize(("preserve", "child"), [("order", "56234710"), ("position", "65234710")])
def test_a_crossed_permutation_keeps_the_second_parents(preserve, child):
    farm = Farm(ORDER, ["01234567", "35462710"], preserve=preserve)
    cross_stretch(farm.population, 0, 1, 2, 2, 5)
    assert farm.text(2) == child


@pytest.mark.parametrize("probability", [0.0, 0.1, 1.0])
def test_each_gene_mutates_with_the_probability(probability):
    farm, changed = Farm(ONES.format(n=10)), np.zeros(10)
    for _ in range(4000):
        farm.rows[0] = 0
        mutate_row(farm.population, farm.search, 0, probability)
        changed += farm.rows[0]
    assert changed / 4000 == pytest.approx(probability, abs=0.02 * (0 < probability < 1))


@pytest.mark.parametrize("preserve", ["order", "position"])
@pytest.mark.parametrize("crossover", ["one-point", "two-point", "uniform"])
def test_offspring_keep_the_counts_of_every_group(crossover, preserve):
    source = """var a: 0..3 var p: permutation(0..4) var c[0..5]: 0..2
        constraint sum(c[i] == v for i in 0..5) == v + 1 for v in 0..2
        minimize (a + sum(i * p[i] for i in 0..4) + sum(i * c[i] for i in 0..5)) % 7"""
    farm = Farm(source, crossover=crossover, preserve=preserve, neighbourhood="swap", mutation_rate=0.2)
    ga.populate(farm.evolution, farm.search)
    for _ in range(5):
        ga.breed(farm.evolution, farm.search)
    assert (np.sort(farm.rows[:, 1:6]) == range(5)).all()
    assert (np.sort(farm.rows[:, 6:]) == [0, 1, 1, 2, 2, 2]).all()


@pytest.mark.parametrize("elitism", [0, 3])
def test_elitism_keeps_the_best(elitism):
    farm = Farm(ONES.format(n=40), population=11, elitism=elitism, mutation_rate=0.5)
    ga.populate(farm.evolution, farm.search)
    leaders = []
    for _ in range(20):
        ga.breed(farm.evolution, farm.search)
        leaders.append(np.sort(farm.energies())[:3])
    assert (np.diff(leaders, axis=0) <= 0).all() == bool(elitism)


def test_a_tournament_is_won_by_its_best():
    options = {"selection": "tournament", "tournament": 200, "crossover_rate": 0, "mutation_rate": 0}
    farm = Farm(ONES.format(n=5), MEMBERS, **options)
    ga.breed(farm.evolution, farm.search)
    assert {farm.text(row) for row in range(6, 12)} == {"01111"}


def test_local_search_improves_each_individual():
    farm = Farm(ONES.format(n=30), population=4, local_search=2000)
    ga.populate(farm.evolution, farm.search)
    assert farm.rows[:4].all()


def test_a_stalled_population_ends_the_textbook_run_unless_it_may_restart():
    model = lsm.compile(ONES.format(n=60))
    frozen = {"variant": "textbook", "population": 10, "crossover_rate": 0, "mutation_rate": 0, "stall": 5}
    steps = [
        model.solve(backend="ga", steps=10**6, threads=1, restarts=restarts, **frozen).stats["steps"]
        for restarts in (None, 20)
    ]
    assert 60 <= steps[0] < 400 < 21 * 60 <= steps[1] < 10**4
    assert steps[0] % 10 == 0


def test_the_worked_schema():
    assert (schemata.order("01*1*"), schemata.length("01*1*"), schemata.mean_fitness("01*1*", sum)) == (
        3,
        3,
        3,
    )
    assert (schemata.order("***"), schemata.length("***"), schemata.length("*1*")) == (0, 0, 0)
    assert [member for member in MEMBERS if schemata.matches("01*1*", member)] == ["01110", "01111"]
    assert schemata.bound("01*1*", 2, 3.5 / 2.5, 0.4, 0.1) == pytest.approx(2 * 1.4 * (1 - 0.3 - 0.3))


def test_the_schema_theorem_holds_in_a_run():
    model, schema = lsm.compile(ONES.format(n=12)), "**11********"
    runs = [schemata.follow(model, schema, generations=8, population=200, seed=seed) for seed in range(20)]
    counts, bounds = (
        np.mean([[getattr(g, name) for g in run] for run in runs], 0) for name in ("count", "bound")
    )
    assert counts[0] == pytest.approx(50, rel=0.1)
    assert (bounds[:-1] <= counts[1:]).all()
    assert (bounds[:-1] > 0.7 * counts[1:]).all()
    assert runs[0][0].mean_fitness == pytest.approx(6, abs=0.4)
    assert runs[0][0].schema_fitness == pytest.approx(7, abs=0.6)


@pytest.mark.parametrize(
    ("source", "schema", "message"),
    [
        (ONES.format(n=3), "1?*", "a string of 0, 1 and"),
        (ONES.format(n=3), "1*", "has 2 places, but the model has 3"),
        ("var x: 0..2 maximize x", "1", "all Boolean"),
    ],
)
def test_a_schema_must_fit_the_model(source, schema, message):
    with pytest.raises(lsm.DataError, match=message):
        schemata.follow(lsm.compile(source), schema)
