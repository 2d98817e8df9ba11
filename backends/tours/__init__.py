"""The specialist for tours: Lin-Kernighan chains, kicks, and edge-assembly crossover."""

import math
from collections.abc import Callable

from lsm.backends.engine.legs import new_leg, progress
from lsm.backends.engine.specialist import Specialist
from lsm.backends.engine.team import Team
from lsm.backends.engine.worker import Worker
from lsm.backends.tours.plan import plan
from lsm.backends.tours.solo import Solo
from lsm.compiler.lower import Problem
from lsm.compiler.tours import Positions, Tour

_FEW_WATCHED = 0.1  # of the positions


def _is_best_alone(problem: Problem, tour: Tour) -> bool:
    """Whether the tour is all there is to decide, and the rest of the model is about a few of its cities."""
    size = tour.folded.costs.cities
    watched = len(problem.structures[tour].space.variables.columns["watchers"].nonzero()[0])
    is_all = not len(problem.space.free) and len(problem.shuffled) == size and bool(tour.scales.all())
    return is_all and isinstance(tour.spelling, Positions) and watched <= _FEW_WATCHED * size


def _start(worker: Worker, tour: Tour) -> Callable[[float], None]:
    solo, steps = Solo(worker, tour), None

    def search(work: float) -> None:
        nonlocal steps
        leg = new_leg(worker, work)
        if steps is None:
            steps = plan(solo, Team(worker, is_racing=math.isfinite(work)))
        else:
            solo.consider_values()
        for _ in steps:
            if progress(leg, worker.search) >= 1:
                break
            solo.report()
            if math.isinf(work) and worker.welcome():
                solo.consider_values()
        solo.report(at_once=True)

    return search


SPECIALIST = Specialist.of("tours", Tour, _is_best_alone, _start)
