"""The classical cooling schedules. T is a function of t, the number of moves tried so far."""

import math

from lsm.backends.engine.search import Search, running
from lsm.backends.engine.states import gene_count
from lsm.backends.engine.worker import ENDLESS, Worker
from lsm.backends.parts.metropolis import Walk, metropolis
from lsm.backends.parts.repertoire import rebalance
from lsm.compiler.native import Struct, call, entry, kernel

EXPONENTIAL, LINEAR, LOGARITHMIC, CONSTANT = range(4)
NAMES = ("exponential", "linear", "logarithmic", "constant")
_DRIFT = 0.005  # how far the true temperature may fall before the walk's is brought up to date
_LONGEST_STAGE = 2**15


class Schedule(Struct):
    """From `hot` at t = 0, either at a given `rate` or so as to reach `cold` at t = `length`."""

    kind: int
    hot: float
    cold: float
    rate: float  # or -1
    length: float
    until: int  # if not 0, the time in microseconds by which the schedule is to end

    walk: Walk
    metropolis: int


@kernel
def temperature_at(schedule: Schedule, step: float) -> float:
    hot, cold, rate, progress = schedule.hot, schedule.cold, schedule.rate, step / schedule.length
    if schedule.kind == CONSTANT or hot <= cold:
        return hot
    if schedule.kind == EXPONENTIAL:
        temperature = hot * (math.pow(rate, step) if rate >= 0 else math.pow(cold / hot, progress))
    elif schedule.kind == LINEAR:
        temperature = hot - (rate * step if rate >= 0 else (hot - cold) * progress)
    else:  # a / (b + log t), counting from t = 1, with a = hot * b
        b = rate if rate >= 0 else cold * math.log1p(schedule.length) / (hot - cold)
        temperature = hot * b / (b + math.log1p(step))
    return max(temperature, cold)


@entry
def cool(schedule: Schedule, search: Search) -> None:
    first, began, stage = search.steps, search.clock.microseconds, 1
    while running(search) and search.steps - first < schedule.length:
        step = float(search.steps - first)
        if schedule.until and search.clock.microseconds > began:
            share = (search.clock.microseconds - began) / max(schedule.until - began, 1)
            schedule.length = (step + 1) / min(share, 1.0)
        schedule.walk.temperature = temperature_at(schedule, step)
        stage = int(min(2 * stage, _LONGEST_STAGE, schedule.length - step + 1))
        while stage > 1 and temperature_at(schedule, step + stage) < (1 - _DRIFT) * schedule.walk.temperature:
            stage //= 2
        call(schedule.metropolis, schedule.walk, search, stage)
        rebalance(schedule.walk.repertoire, 0.95)


def follow(worker: Worker, walk: Walk, name: str, hot: float, cold: float, rate: float | None) -> None:
    """Spread the schedule over the run's steps, or else its time, or else repeat it ever more slowly."""
    limits, search = worker.run.limits, worker.search
    schedule = Schedule(
        kind=NAMES.index(name),
        hot=hot,
        cold=cold,
        rate=-1 if rate is None else rate,
        length=ENDLESS,
        walk=walk,
        metropolis=metropolis.load(),
    )
    if rate is None and name != "constant":
        if limits.steps is not None:
            schedule.length = limits.steps - search.steps
        elif limits.time is not None:
            schedule.until = int(min(worker.run.deadline * 1e6, ENDLESS))
        else:
            schedule.length = 100 * gene_count(worker) + 10_000
    while worker.running:
        cool(schedule, search)
        if schedule.until:
            return
        schedule.length *= 2
