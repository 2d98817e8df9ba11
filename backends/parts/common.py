"""The options that the classical methods share, and how a search is set up from them.

In *textbook* form a method walks over every assignment by uniform proposals, adapts nothing, and lowers
E = penalty * H + the objectives, in the model's own units. Otherwise it has all that the compiler derives:
a smaller space, weighted constraints, and moves that adapt.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lsm.backends.engine.search import Search
from lsm.backends.engine.worker import Worker
from lsm.backends.options import option
from lsm.backends.parts import penalty, starts
from lsm.backends.parts.metropolis import Walk, new_walk
from lsm.backends.parts.neighbourhood import NAMES, new_neighbourhood, uniform_moves
from lsm.backends.parts.penalty import seek_edge
from lsm.backends.parts.repertoire import repertoire
from lsm.compiler.columns import Array
from lsm.compiler.lower import Problem
from lsm.compiler.native import Reals, kernel

_WIDEST_RANGE = 2.0**64


@dataclass(frozen=True)
class Basics:
    initial: str = option("random", "how a start is made, unless one is given", "random", "greedy")
    penalty: float | None = option(
        None, "what a unit of H weighs against the objective. Left out in textbook form, H always comes first"
    )

    @property
    def textbook(self) -> bool:
        return True

    @property
    def plain(self) -> bool:
        """Whether E is in the model's own units, with fixed weights."""
        return self.textbook or self.is_pinned

    @property
    def is_pinned(self) -> bool:
        """Whether an option is set that has a meaning only in those units."""
        return self.penalty is not None

    @property
    def derive(self) -> bool:
        """Which lowering the run searches. See `lower`."""
        return not self.textbook


@dataclass(frozen=True)
class Common(Basics):
    neighbourhood: str = option(
        "auto",
        "how a permutation moves; other variables change one at a time. Any but auto and change also"
        " shuffles variables that must all differ, or whose counts are fixed",
        *NAMES,
    )

    @property
    def derive(self) -> bool:
        return super().derive or self.neighbourhood not in ("auto", "change")


@dataclass(frozen=True)
class Varied(Common):
    """For a method that is tuned unless its textbook form is asked for."""

    variant: str | None = option(
        None,
        "textbook searches every assignment and adapts nothing. Left out, improved unless a temperature or a"
        " penalty is set",
        "improved",
        "textbook",
    )

    @property
    def textbook(self) -> bool:
        return self.is_pinned if self.variant is None else self.variant == "textbook"


def textbook_scales(problem: Problem, weight: float | None = None) -> Array:
    """By level, its factor in E. A unit of each level outweighs the whole range of the next.

    The first objective keeps its own units, as does H if there is none. `weight` overrides the factor of H.
    """
    bounds = [problem.grounded.circuit.bounds(objective.value) for objective in problem.grounded.objectives]
    ranges = [min(float(high[0]) - float(low[0]), _WIDEST_RANGE) + 1 for low, high in bounds]
    if not ranges:
        return np.ones(1)
    return np.array([ranges[0] if weight is None else weight, *1 / np.cumprod([1.0, *ranges[1:]])])


def begin(worker: Worker, settings: Basics) -> None:
    """Weigh the levels of cost, and go to the first state."""
    search = worker.search
    worker.begin(calibrated=not settings.plain)
    if settings.plain:
        search.scale[:] = textbook_scales(worker.problem, settings.penalty)
    else:
        penalty.calibrate(worker)
    if settings.initial == "greedy" and worker.run.start is None:
        starts.build(starts.new_builder(worker), search)


def walk_for(worker: Worker, settings: Common, sweep: bool = True) -> Walk:
    """The proposals of a Metropolis walk. With `sweep`, one that is not the textbook's may go in turn."""
    if settings.neighbourhood == "auto" and not settings.textbook:
        return new_walk(repertoire(worker, sweep=sweep))
    kinds = [uniform_moves(new_neighbourhood(worker.problem, settings.neighbourhood))]
    return new_walk(repertoire(worker, kinds, focus=False))


def restarts_option(default: str) -> Any:
    return option(None, f"how often to start afresh. Left out, {default}")


def penalty_rate(worker: Worker, settings: Common, rate: float) -> float:
    """The rate for `adapt_penalty`, or 1 if the penalty is to stay as it is."""
    return rate if not settings.plain and len(worker.search.h) and worker.problem.levels > 1 else 1.0


@kernel
def adapt_penalty(search: Search, rate: float) -> None:
    if rate > 1:
        seek_edge(search, rate, 1 / rate)


@kernel
def ranked(search: Search, scales: Reals) -> float:
    """E by `textbook_scales`, whatever weights the search steers by."""
    total = 0.0
    for level in range(len(scales)):
        total += scales[level] * search.cost[level]
    return total


@kernel
def noise_floor(search: Search) -> float:
    """Changes in energy up to this may be mere rounding."""
    total = 0.0
    for level in range(len(search.cost)):
        total += search.scale[level] * search.rounding[level] * abs(search.cost[level])
    return total
