"""The options that the classical methods share, and how a search is set up from them.

In *textbook* form a method walks over every assignment by uniform proposals, adapts nothing, and lowers
E = penalty * H + the objectives, in the model's own units. Otherwise it has all that the compiler has derived:
a smaller space, weighted constraints, and moves that adapt.
"""

from dataclasses import dataclass

import numpy as np

from lsm.backends import penalty, starts
from lsm.backends.metropolis import Walk, new_walk
from lsm.backends.neighbourhood import NAMES, new_neighbourhood, uniform_moves
from lsm.backends.options import option
from lsm.backends.repertoire import repertoire
from lsm.backends.worker import Worker
from lsm.compiler.columns import Array
from lsm.compiler.lower import Problem

_WIDEST_RANGE = 2.0**64


@dataclass(frozen=True)
class Common:
    neighbourhood: str = option(
        "auto",
        "how a permutation moves; other variables change one at a time. Any but auto and change also"
        " shuffles variables that must all differ, or whose counts are fixed",
        *NAMES,
    )
    initial: str = option("random", "how a start is made, unless one is given", "random", "greedy")
    penalty: float | None = option(
        None, "what a unit of H weighs against the objective. Left out in textbook form, H always comes first"
    )

    @property
    def textbook(self) -> bool:
        return True

    @property
    def derive(self) -> bool:
        """Which lowering the run searches. See `lower`."""
        return not self.textbook or self.neighbourhood not in ("auto", "change")


@dataclass(frozen=True)
class Varied(Common):
    """For a method that is tuned unless its textbook form is asked for."""

    variant: str | None = option(
        None,
        "textbook searches every assignment and adapts nothing. Left out, improved unless a temperature is set",
        "improved",
        "textbook",
    )

    @property
    def sets_temperature(self) -> bool:
        return False

    @property
    def textbook(self) -> bool:
        return self.sets_temperature if self.variant is None else self.variant == "textbook"


def textbook_scales(problem: Problem, weight: float | None = None) -> Array:
    """By level, its factor in E. A unit of each level outweighs the whole range of the next.

    The first objective keeps its own units, as does H if there is none. `weight` overrides the factor of H.
    """
    bounds = [problem.grounded.circuit.bounds(objective.value) for objective in problem.grounded.objectives]
    ranges = [min(float(high[0]) - float(low[0]), _WIDEST_RANGE) + 1 for low, high in bounds]
    if not ranges:
        return np.ones(1)
    return np.array([ranges[0] if weight is None else weight, *1 / np.cumprod([1.0, *ranges[1:]])])


def begin(worker: Worker, settings: Common) -> None:
    """Weigh the levels of cost, and go to the first state."""
    search = worker.search
    worker.begin(calibrated=not is_plain(settings))
    if is_plain(settings):
        search.scale[:] = textbook_scales(worker.problem, settings.penalty)
    else:
        penalty.calibrate(worker)
    if settings.initial == "greedy" and worker.run.start is None:
        starts.build(starts.new_builder(worker), search)


def is_plain(settings: Common) -> bool:
    """Whether E is in the model's own units, with fixed weights."""
    return settings.textbook or settings.penalty is not None


def walk_for(worker: Worker, settings: Common, sweep: bool = False) -> Walk:
    """The proposals of a Metropolis walk. With `sweep`, a textbook walk may take its variables in turn."""
    problem = worker.problem
    if settings.neighbourhood == "auto" and not settings.textbook:
        return new_walk(repertoire(worker, sweep=sweep))
    kinds = [uniform_moves(new_neighbourhood(problem, settings.neighbourhood))]
    return new_walk(repertoire(worker, kinds, focus=False))
