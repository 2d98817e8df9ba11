"""The genetic operators: fitness, selection, crossover and mutation, on the rows of a population."""

import math

import numpy as np

from lsm.backends.engine.search import Search
from lsm.backends.engine.states import States, new_states
from lsm.backends.engine.worker import Worker
from lsm.compiler.columns import runs
from lsm.compiler.native import Bytes, Indices, Reals, Struct, kernel
from lsm.compiler.proximity.state import below, random_bits, uniform


class Population(Struct):
    """`size` members from row `first` on. Their offspring go in as many other rows."""

    states: States
    size: int
    first: int
    energy: Reals  # by row
    fitness: Reals  # by member, cumulative
    floor: float  # of the energy, or infinity if none is known
    maximises: int  # whether -E is itself a fitness

    groups: Indices  # offsets among the genes. The free variables come before the first
    keeps_places: int
    mask: Bytes  # by gene: whether a child has it from its first parent
    wanted: Indices  # by value: how many more of it the group being crossed is to get


def new_population(worker: Worker, size: int, scales: Reals, keeps_places: bool) -> Population:
    problem, objectives = worker.problem, worker.problem.grounded.objectives
    states, floor = new_states(worker, 2 * size), float(problem.floors @ np.maximum(scales, 1e-300))
    is_pure = len(objectives) == 1 and objectives[0].maximize and not len(worker.search.h)
    offsets = runs(problem.space.variables.columns["group"][problem.shuffled])
    return Population(
        states=states,
        size=size,
        energy=2 * size,
        fitness=size,
        floor=floor if math.isfinite(floor) else math.inf,
        maximises=is_pure and problem.grounded.circuit.bounds(objectives[0].value)[0][0] >= 0,
        groups=len(problem.space.free) + offsets,
        keeps_places=keeps_places,
        mask=len(states.variable),
        wanted=int(problem.groups.values.max(initial=0)) + 1,
    )


@kernel
def rate_members(population: Population) -> None:
    """Fitness is the objective if that is to be maximised, never negative, and all there is to the model.

    Otherwise it is 1 / (1 + E - the least that E can be).
    """
    floor, total = population.floor, 0.0
    for member in range(population.size):
        floor = min(floor, population.energy[population.first + member])
    for member in range(population.size):
        energy = population.energy[population.first + member]
        total += max(-energy, 0.0) if population.maximises else 1 / (1 + (energy - floor))
        population.fitness[member] = total


@kernel
def roulette(population: Population, draw: float) -> int:
    """The row of a member. For a uniform draw, its chance is in proportion to its fitness."""
    low, high = 0, population.size - 1
    if population.fitness[high] == 0:
        return population.first + int(draw * population.size)
    draw *= population.fitness[high]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if population.fitness[middle] <= draw else (low, middle)
    return population.first + low


@kernel
def tournament(population: Population, search: Search, entrants: int) -> int:
    winner = population.first + below(search, population.size)
    for _ in range(entrants - 1):
        rival = population.first + below(search, population.size)
        winner = rival if population.energy[rival] < population.energy[winner] else winner
    return winner


@kernel
def mask_stretch(population: Population, start: int, stop: int) -> None:
    for gene in range(len(population.mask)):
        population.mask[gene] = start <= gene < stop


@kernel
def mask_at_random(population: Population, search: Search) -> None:
    for gene in range(len(population.mask)):
        population.mask[gene] = random_bits(search) & 1


@kernel
def copy_row(population: Population, source: int, target: int) -> None:
    genes, width = population.states.genes, len(population.mask)
    for gene in range(width):
        genes[target * width + gene] = genes[source * width + gene]
    population.energy[target] = population.energy[source]


@kernel
def cross(population: Population, mother: int, father: int, child: int) -> None:
    """The child has the mother's genes under the mask, and the father's elsewhere.

    In a group it has the values that are left, in the father's order. With `keeps_places`, those that can
    stay where the father has them do so.
    """
    genes, mask, wanted = population.states.genes, population.mask, population.wanted
    mother, father, child = mother * len(mask), father * len(mask), child * len(mask)
    for gene in range(population.groups[0]):
        hers, his = genes[mother + gene], genes[father + gene]
        genes[child + gene] = hers if mask[gene] else his
    for group in range(len(population.groups) - 1):
        start, stop = population.groups[group], population.groups[group + 1]
        for gene in range(start, stop):
            genes[child + gene] = genes[mother + gene] if mask[gene] else -1
            wanted[genes[mother + gene]] += 1 - mask[gene]
        for gene in range(start, stop if population.keeps_places else start):
            if not mask[gene] and wanted[genes[father + gene]]:
                genes[child + gene] = genes[father + gene]
                wanted[genes[father + gene]] -= 1
        gap = start
        for gene in range(start, stop):
            if wanted[genes[father + gene]]:
                while genes[child + gap] >= 0:
                    gap += 1
                genes[child + gap] = genes[father + gene]
                wanted[genes[father + gene]] -= 1


@kernel
def mutate_gene(population: Population, search: Search, row: int, gene: int) -> None:
    """A free variable takes any other value, and a member of a group swaps with any other."""
    genes, at = population.states.genes, row * len(population.mask) + gene
    domain = search.space.variables[population.states.variable[gene]]
    if domain.group < 0:
        value = domain.low + below(search, domain.high - domain.low)
        genes[at] = value + (value >= genes[at])
    else:
        group = search.space.groups[domain.group]
        position = group.start + below(search, group.stop - group.start - 1)
        other = at + position + (position >= domain.position) - domain.position
        genes[at], genes[other] = genes[other], genes[at]


@kernel
def mutate(population: Population, search: Search, row: int, probability: float) -> None:
    """Each gene mutates with the probability. The gaps between those that do are geometric."""
    gene, per_gene = -1.0, math.log1p(-probability)
    while probability > 0:
        gene += 1 + np.floor(math.log1p(-uniform(search)) / per_gene)
        if gene >= len(population.mask):
            break
        mutate_gene(population, search, row, int(gene))
