"""A specialist is a search loop of its own for one structure, such as a tour or a schedule.

It prices the atoms that its structure covers by itself, and shows what survives to a *side* search, whose
blocks hold the rest of the model. So one more constraint does not cost a model its fast moves. It reports a
state by `Worker.load`, which judges it by the whole model. See also `reports` and `team`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from lsm.backends.engine.worker import Worker
from lsm.compiler.columns import Array
from lsm.compiler.lower import Found, Problem
from lsm.compiler.native import Records
from lsm.compiler.proximity.state import Space, Variable

_WITHHELD = -3


@dataclass(frozen=True)
class Specialist:
    """`start` sets one thread up, and returns a function that searches for a leg of so much work.

    A leg goes on from the worker's values and ends with a state loaded. Infinite work is all that is left,
    and only then do all threads run it, so that they may trade.
    """

    name: str
    applies: Callable[[Problem], bool]
    is_best_alone: Callable[[Problem], bool]
    start: Callable[[Worker], Callable[[float], None]]

    @classmethod
    def of(
        cls,
        name: str,
        kind: type[Found],
        is_best_alone: Callable[[Problem, Found], bool],
        start: Callable[[Worker, Found], Callable[[float], None]],
    ) -> Self:
        """The specialist for one kind of structure, which its two functions are handed."""

        def structure(problem: Problem) -> Found:
            found = problem.found(kind)
            assert found is not None
            return found

        return cls(
            name,
            lambda problem: problem.found(kind) is not None,
            lambda problem: is_best_alone(problem, structure(problem)),
            lambda worker: start(worker, structure(worker.problem)),
        )


def side_worker(worker: Worker, rest: Problem) -> Worker:
    """A search of the uncovered atoms. Only the variables that they watch need to be kept up to date."""
    side = Worker(worker.run, worker.index, rest)
    side.search.value[:] = worker.search.value
    side.search.leg_cost[:] = -math.inf  # it keeps no best state
    side.begin()
    worker.retained.append(side)
    return side


def withholding(space: Space, variables: Array) -> Space:
    """A copy in which some variables are neither free nor in a group, so that no usual move changes them."""
    records = Records(Variable, len(space.variables))
    records.columns[:] = space.variables.columns
    records.columns["group"][variables] = _WITHHELD
    space = space.fresh()
    space.variables = records
    return space
