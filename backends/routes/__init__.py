"""The specialist for routes: annealing by ruin and recreate, and by exchanges of pieces."""

from lsm.backends.engine.specialist import Specialist
from lsm.backends.routes.coolings import Coolings
from lsm.backends.routes.side import others_in, reads_starts
from lsm.compiler.lower import Problem
from lsm.compiler.routes import Routes


def _is_best_alone(problem: Problem, routes: Routes) -> bool:
    """Whether the routes decide most of the cost, and earliest starts can lose nothing."""
    rest = problem.structures[routes]
    if reads_starts(problem, routes):
        return False
    has_arcs = routes.gauges.columns["stride"].any()
    return bool(has_arcs or not (rest.plans or any(map(len, others_in(rest, routes)))))


SPECIALIST = Specialist.of("routes", Routes, _is_best_alone, Coolings)
