"""The specialist for schedules. It searches orders and choices, and derives the times."""

from lsm.backends.engine.specialist import Specialist
from lsm.backends.schedules.graph import graph_of
from lsm.backends.schedules.planner import Planner
from lsm.compiler.lower import Problem
from lsm.compiler.schedules import Schedule

_FEW_VALUES = 32  # with so few, times are more like colours, which the general methods are good at
_MANY_POINTS = 50  # the general methods stand no chance with so many
_FEW_ATOMS = 8


def _is_best_alone(problem: Problem, schedule: Schedule) -> bool:
    """It is if nothing much is left to the side, and either no task gains by waiting or there are many."""
    if not schedule.is_faithful:
        return False
    if problem.sizes[schedule.point[: len(problem.sizes)] >= 0].max() <= _FEW_VALUES:
        return False
    atoms = sum(len(plan.atoms) for plan in problem.structures[schedule].plans if plan.block is not None)
    if len(schedule.low) > _MANY_POINTS:
        return atoms <= _FEW_ATOMS
    is_regular = (schedule.charges.weight * schedule.charges.slope > 0).all()
    return bool(is_regular and not problem.structures[schedule].plans and graph_of(schedule).is_simple)


SPECIALIST = Specialist.of("schedules", Schedule, _is_best_alone, Planner)
