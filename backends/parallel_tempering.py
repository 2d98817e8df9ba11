"""Parallel tempering: r paths at r temperatures, which now and then swap their states.

A swap is made by trading the temperatures instead, so each path stays on its thread. A thread swaps among its
own paths after every round, and among all paths when the threads meet.
"""

import math
from dataclasses import dataclass

import numpy as np

from lsm.backends.engine.search import Search, energy, running
from lsm.backends.engine.states import States, affordable, new_states, restore, save
from lsm.backends.engine.worker import ENDLESS, Worker
from lsm.backends.options import Backend, option
from lsm.backends.parts.common import adapt_penalty, begin, penalty_rate, walk_for
from lsm.backends.parts.metropolis import Walk, metropolis
from lsm.backends.parts.repertoire import rebalance
from lsm.backends.parts.temperatures import Laddered, ladder, round_length
from lsm.compiler.native import Records, Struct, call, entry, kernel
from lsm.compiler.proximity.state import uniform

_PATHS = 16
_STEPS_APART = 400_000  # between meetings, which cost as much as thousands of steps


@dataclass(frozen=True)
class Settings(Laddered):
    paths: int | None = option(
        None, f"r, the number of paths. Left out, {_PATHS} or one for each thread", low=2, high=10_000
    )


class Path(Struct):
    thread: int
    row: int  # of its state on that thread
    temperature: float
    # The two parts of its energy. They are apart because the penalty may adapt.
    hard: float
    soft: float


class Paths(Struct):
    ladder: Records[Path]  # from the hottest to the coldest
    states: States
    walk: Walk
    metropolis: int
    round: int
    penalty_rate: float
    thread: int


@kernel
def offer_swap(one: Path, other: Path, search: Search) -> None:
    gap = search.scale[0] * (one.hard - other.hard) + one.soft - other.soft
    if uniform(search) < math.exp((1 / one.temperature - 1 / other.temperature) * gap):
        one.thread, other.thread, one.row, other.row = other.thread, one.thread, other.row, one.row
        one.hard, other.hard, one.soft, other.soft = other.hard, one.hard, other.soft, one.soft


@entry
def swap_all(paths: Paths, search: Search, seed: int) -> None:
    """Given the same seed, every thread comes to the same ladder."""
    stream, search.random = search.random, seed
    for rung in range(1, len(paths.ladder)):
        offer_swap(paths.ladder[rung - 1], paths.ladder[rung], search)
    search.random = stream


@entry
def advance(paths: Paths, search: Search, rounds: int) -> None:
    for _ in range(rounds):
        for rung in range(len(paths.ladder)):
            path = paths.ladder[rung]
            if not running(search):
                return
            if path.thread == paths.thread:
                restore(paths.states, search, path.row)
                paths.walk.temperature = path.temperature
                call(paths.metropolis, paths.walk, search, paths.round)
                save(paths.states, search, path.row)
                path.hard, path.soft = search.weighted, energy(search) - search.scale[0] * search.weighted
        adapt_penalty(search, paths.penalty_rate)
        rebalance(paths.walk.repertoire, 0.9)
        previous = -1
        for rung in range(len(paths.ladder)):
            if paths.ladder[rung].thread == paths.thread:
                if previous >= 0:
                    offer_swap(paths.ladder[previous], paths.ladder[rung], search)
                previous = rung


def _meet(worker: Worker, paths: Paths) -> None:
    columns, search = paths.ladder.columns, worker.search
    own = columns["thread"] == worker.index
    posts = worker.exchange((own, columns[own], search.scale[0], int(worker.rng.integers(2**62))))
    if any(posts[thread] is None for thread in set(columns["thread"].tolist())):
        return  # a thread has used up its steps, and the others soon will
    for rungs, records, _, _ in filter(None, posts):
        columns[rungs] = records
    *_, search.scale[0], seed = posts[columns["thread"][-1]]
    swap_all(paths, search, seed)


def run(worker: Worker, settings: Settings) -> None:
    threads = worker.run.limits.threads
    count = settings.paths or max(min(threads * affordable(worker, _PATHS), _PATHS), threads, 2)
    if worker.index >= count:
        return
    begin(worker, settings)
    walk, search = walk_for(worker, settings), worker.search
    own = ladder(worker, walk, settings, count), search.scale.copy()
    temperatures, search.scale[:] = worker.exchange(own)[0] or own
    rows, thread = np.divmod(np.arange(count), threads)
    paths = Paths(
        ladder=Records(Path, count, thread=thread, row=rows, temperature=temperatures),
        states=new_states(worker, int(rows[-1]) + 1),
        walk=walk,
        metropolis=metropolis.load(),
        round=round_length(worker, settings),
        penalty_rate=penalty_rate(worker, settings, 1.05),
        thread=worker.index,
    )
    paths.states.genes.reshape(rows[-1] + 1, -1)[:] = search.value[paths.states.variable]
    rounds = ENDLESS if threads == 1 else _STEPS_APART // (paths.round * (int(rows[-1]) + 1)) + 1
    while worker.running:
        advance(paths, search, rounds)
        if worker.running:
            _meet(worker, paths)


BACKEND = Backend("parallel-tempering", "Paths at several temperatures swap their states", Settings, run)
