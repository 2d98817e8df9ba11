"""A leg is a part of a run that one method has to itself."""

import math

from lsm.backends.engine.search import Search, running
from lsm.backends.engine.worker import ENDLESS, Worker
from lsm.compiler.native import Struct, kernel

_CLOCKED = 0.03  # seconds; the clock is too coarse for legs shorter than this


class Leg(Struct):
    """It ends after so much work, so many steps or so many microseconds, whichever comes first."""

    first_work: int
    work: float
    first_step: int
    steps: float
    first_tick: int
    ticks: float


def left(worker: Worker) -> float:
    """How much work the run has left, going by its pace so far. Under a limit on steps, no clock is read."""
    run, search = worker.run, worker.search
    if run.limits.steps is not None:
        return (run.limits.steps - search.steps) * _work_a_step(search)
    return (run.deadline - run.seconds) * 1e9


def new_leg(worker: Worker, work: float = math.inf) -> Leg:
    """A leg that starts now and ends with the run at the latest. Long ones go by the clock if they may."""
    run, search = worker.run, worker.search
    leg = Leg(first_work=search.work, work=work, first_step=search.steps, steps=ENDLESS, ticks=math.inf)
    if run.limits.steps is not None:
        leg.steps = max(run.limits.steps - search.steps, 1)
        return leg
    seconds = run.deadline - run.seconds
    if work > _CLOCKED * 1e9:
        leg.work, seconds = math.inf, min(seconds, work / 1e9)
    leg.first_tick, leg.ticks = int(run.seconds * 1e6), max(seconds * 1e6, 1)
    return leg


def _work_a_step(search: Search) -> float:
    return (search.work + 2000) / (search.steps + 100)


@kernel
def progress(leg: Leg, search: Search) -> float:
    """From 0 to 1, which also stands for a stopped search."""
    done = max((search.work - leg.first_work) / leg.work, (search.steps - leg.first_step) / leg.steps)
    done = max(done, (search.clock.microseconds - leg.first_tick) / leg.ticks)
    return done if running(search) else 1.0
