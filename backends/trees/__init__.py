"""The specialist for graphs that are to be connected: trees of chosen edges, or districts of chosen nodes."""

from collections.abc import Callable

from lsm.backends.engine.specialist import Specialist
from lsm.backends.engine.worker import Worker
from lsm.backends.trees import districts
from lsm.backends.trees.annealing import Annealing
from lsm.compiler.lower import Problem
from lsm.compiler.trees import Trees

# On few Booleans the general methods may do better. On more, they hardly get the nodes connected.
_MOST_RACED = 1000


def _applies(problem: Problem) -> bool:
    return problem.found(Trees) is not None or districts.block_number(problem) is not None


def _is_best_alone(problem: Problem) -> bool:
    trees = problem.found(Trees)
    if trees:
        return trees.is_exhaustive
    return problem.levels <= 2 and (len(problem.space.free) > _MOST_RACED or problem.sizes.max() > 2)


def _start(worker: Worker) -> Callable[[float], None]:
    trees = worker.problem.found(Trees)
    return Annealing(worker, trees).search if trees else districts.Districts(worker).search


SPECIALIST = Specialist("trees", _applies, _is_best_alone, _start)
