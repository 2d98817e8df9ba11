"""Maximum cut."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from bench.family import Answer, Data, Family, Floor, require_values
from bench.formats import dimacs
from bench.formats.numbers import Numbers
from bench.peers import cpsat
from bench.peers.peer import Attempt, Peer


def read(path: Path, _: float | None) -> Data:
    numbers = Numbers(path)
    nodes, edges = numbers.take(2)
    return {"G": dimacs.graph(nodes, numbers.take(edges, 3).tolist())}


def generate(rng: Generator, size: int) -> Data:
    ends = np.unique(np.sort(rng.integers(1, size + 1, (10 * size, 2))), axis=0)
    return {"G": dimacs.graph(size, ((u, v, 1) for u, v in ends.tolist() if u != v))}


def check(data: Data, side: Answer) -> int:
    require_values(side, len(data["G"]["nodes"]), (False, True))
    return sum(weight for u, v, weight in data["G"]["edges"] if side[u - 1] != side[v - 1])


def ising(data: Data) -> Any:
    """The energy is the total weight less twice the cut."""
    import dimod

    couplings = {(u, v): weight for u, v, weight in data["G"]["edges"]}
    return dimod.BinaryQuadraticModel(dict.fromkeys(data["G"]["nodes"], 0), couplings, 0, dimod.SPIN)


def dwave_cut(spins: Any, **parameters: object) -> tuple[Answer, float]:
    """One anneal's answer, and the seconds it spent on sweeps."""
    from dwave.samplers import SimulatedAnnealingSampler

    samples = SimulatedAnnealingSampler().sample(spins, num_reads=1, **parameters)
    best = samples.first.sample
    return [bool(best[node] > 0) for node in sorted(best)], samples.info["timing"]["sampling_ns"] / 1e9


def with_dwave(data: Data, attempt: Attempt) -> None:
    """Short anneals measure the pace, so that a long one can fill the time."""
    spins, sweeps = ising(data), 100
    attempt.start()
    for share_for_next in (0.02, 0.1, 0.98, 0):
        side, seconds = dwave_cut(spins, num_sweeps=sweeps, seed=attempt.seed)
        attempt.offer(side)
        sweeps = max(1, int(sweeps / seconds * share_for_next * attempt.left))


def for_cpsat(model: cpsat.Model, data: Data) -> cpsat.Reader:
    edges = data["G"]["edges"]
    side, cut = cpsat.booleans(model, len(data["G"]["nodes"])), cpsat.booleans(model, len(edges))
    for (u, v, weight), counted in zip(edges, cut, strict=True):
        # Only the direction that the objective pushes against needs enforcing.
        claim, other = (counted, side[v - 1]) if weight > 0 else (~counted, ~side[v - 1])
        model.add_bool_or(~claim, side[u - 1], other)
        model.add_bool_or(~claim, ~side[u - 1], ~other)
    model.maximize(cpsat.dot([weight for *_, weight in edges], cut))
    return cpsat.reader(side)


FAMILY = Family(
    name="maxcut",
    goal="maximize",
    model="maxcut",
    answer="side",
    check=check,
    read=read,
    generate=generate,
    sizes=(2000,),
    floors={"G22": Floor(percent=0.01), "G70": Floor(percent=0.15)},
    peers=(Peer("dwave-samplers", "dwave", with_dwave), cpsat.peer(for_cpsat)),
)
