"""One timed run of lsm or of a peer, with its answers checked."""

import math
import os
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import lsm
from bench.family import Answer, Data, Family, Rejected
from bench.peers.peer import Attempt, Peer, attempted

OURS = "lsm"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Run:
    solver: str
    seed: int
    limit: float
    trace: list[tuple[float, float]]
    """The seconds and the objective of each new best solution."""
    steps: int | None = None
    proximity: float | None = None

    @property
    def value(self) -> float | None:
        return self.trace[-1][1] if self.trace else None

    @property
    def seconds(self) -> float | None:
        """When the last improvement came."""
        return self.trace[-1][0] if self.trace else None


def compiled(family: Family, data: Data, model: Path | None = None) -> lsm.Model:
    return lsm.load(model or family.model_for(data), data)


def answer_in(family: Family, result: lsm.Result) -> Answer:
    reported = {name: _in_order(value) for name, value in {**result.values, **result.outputs}.items()}
    return family.answer(reported) if callable(family.answer) else reported[family.answer]


def run_ours(family: Family, data: Data, model: lsm.Model, limit: float, seed: int, **options: Any) -> Run:
    result = model.solve(time=limit, seed=seed, **options)
    trace = []
    if result.status in ("feasible", "optimal"):
        value = family.check(data, answer_in(family, result))
        trace = [(seconds, objective or 0) for seconds, h, objective in result.trace if h == 0]
        claims = {*result.objective[:1], trace[-1][1]}
        if not all(family.confirms(claim, value) for claim in claims):
            raise Rejected(f"lsm claims {claims} for an answer that is worth {value}")
    return Run(OURS, seed, limit, trace, result.stats["steps"], result.proximity)


def run_peer(family: Family, data: Data, peer: Peer, limit: float, seed: int, cores: int) -> Run:
    """A sequential peer runs once on each core. Fresh processes keep HiGHS from clashing with OR-Tools."""
    copies = 1 if peer.parallel else cores
    attempts = [Attempt(limit, 1 + seed * copies + copy, cores // copies) for copy in range(copies)]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or the copies fight over the cores
    with ProcessPoolExecutor(copies, get_context("spawn")) as pool:
        attempts = list(pool.map(partial(attempted, peer.solve, data), attempts))
    found = [(seconds, family.check(data, answer)) for each in attempts for seconds, answer in each.offers]
    best = min((family.sign * value for _, value in found), default=math.inf)
    found += [claim for each in attempts for claim in each.claims if family.sign * claim[1] >= best]
    trace: list[tuple[float, float]] = []
    for seconds, value in sorted(found):
        if not trace or family.sign * value < family.sign * trace[-1][1]:
            trace.append((seconds, value))
    return Run(peer.name, seed, limit, trace)


def _in_order(value: Any) -> Answer:
    """An array as nested lists."""
    return [_in_order(entry) for entry in value.values()] if isinstance(value, Mapping) else value
