"""The pace of two popular Python libraries, each used as its own manual shows."""

import random
import signal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.measures import duration
from bench.peers.peer import Data


def pygad_individuals_a_second(knapsack: Data, population: int, seed: int) -> float:
    """The fitness function takes a whole generation at once, which is PyGAD at its fastest."""
    import pygad

    evaluated = 0

    def fitness(_: object, members: NDArray[Any], __: object) -> NDArray[Any]:
        nonlocal evaluated
        evaluated += len(members)
        excess = (members @ knapsack["use"].T - knapsack["capacity"]).clip(0).sum(axis=1)
        return members @ knapsack["profit"] - 10 * excess

    first = np.random.default_rng(seed).integers(2, size=(population, len(knapsack["profit"])))
    search = pygad.GA(
        num_generations=100,
        num_parents_mating=population // 2,
        initial_population=first,
        gene_type=int,
        fitness_func=fitness,
        fitness_batch_size=population,
        mutation_num_genes=1,
        mutation_by_replacement=True,
        random_mutation_min_val=0,
        random_mutation_max_val=2,
        random_seed=seed,
        suppress_warnings=True,
    )
    seconds = duration(search.run)
    return evaluated / seconds


def simanneal_moves_a_second(dist: list[list[int]], seed: int) -> float:
    """A move is 2-opt and returns its change, which spares simanneal a pass over the tour."""
    from simanneal import Annealer

    class Tour(Annealer):
        copy_strategy, steps, updates = "slice", 200_000, 0

        def move(self) -> int:
            tour = self.state
            first, last = sorted((random.randrange(1, len(tour)), random.randrange(1, len(tour))))
            a, b, c, d = tour[first - 1], tour[first], tour[last], tour[(last + 1) % len(tour)]
            tour[first : last + 1] = tour[last : first - 1 : -1]
            return dist[a][c] + dist[b][d] - dist[a][b] - dist[c][d]

        def energy(self) -> int:
            return sum(dist[self.state[place - 1]][city] for place, city in enumerate(self.state))

    random.seed(seed)
    handler = signal.getsignal(signal.SIGINT)
    annealer = Tour(list(range(len(dist))))
    signal.signal(signal.SIGINT, handler)  # simanneal takes Ctrl-C for good
    return Tour.steps / duration(annealer.anneal)
