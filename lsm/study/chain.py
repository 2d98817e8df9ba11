"""The state space of a small model, and the Markov chains that the textbook methods make on it."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lsm import markov
from lsm.dsl.errors import DataError, suggest
from lsm.markov import Floats
from lsm.result import Result
from lsm.settings import MAX_MATRIX_STATES, whole_number
from lsm.study import transitions
from lsm.study.chain_report import as_json, as_text

if TYPE_CHECKING:
    from collections.abc import Callable

    import networkx as nx

    from lsm.backends.engine.survey import Survey
    from lsm.compiler.columns import Array


@dataclass(frozen=True)
class Behaviour:
    """What a method does from a uniformly drawn start. A step is one transition of its matrix."""

    stationary: Floats  # where it is in the long run
    hitting_times: Floats  # by start: the mean steps to a goal, infinite if it may never get there
    success: float  # the probability that it gets there

    @property
    def expected_steps(self) -> float:
        return float(self.hitting_times.mean())


class Chain:
    """What `Model.chain` returns. States are numbered from 0, and `state(i)` gives the values of one.

    `energy` and `proximity` are arrays by state. `goals` are the solutions or, with an objective, the optima.
    """

    def __init__(
        self,
        survey: Survey,
        judge: Callable[[Array], Result],
        has_objective: bool,
        temperature: float | None,
        noise: float,
    ) -> None:
        self._survey, self._judge, self.has_objective = survey, judge, has_objective
        self.energy, self.proximity = survey.energy, survey.proximity
        self._rises = self.energy[survey.neighbours] - self.energy[:, None]
        uphill = self._rises[self._rises > 0]
        if temperature is None:
            temperature = float(np.median(uphill)) if len(uphill) else 1.0
        self.temperature, self.noise = temperature, noise
        solved = self.proximity == 0
        self.solutions: list[int] = solved.nonzero()[0].tolist()
        best = survey.rank[solved].min(initial=math.inf)
        self.goals: list[int] = (solved & (survey.rank == best)).nonzero()[0].tolist()

    def __len__(self) -> int:
        return len(self.energy)

    def state(self, number: int) -> Result:
        return self._judge(self._survey.assignment(whole_number("a state", number, 0, len(self) - 1)))

    @cached_property
    def edges(self) -> Array:
        """A row for each pair of neighbours."""
        ends = np.sort(self._survey.neighbours, axis=1)
        states, places = ((ends > np.arange(len(self))[:, None]) & (np.diff(ends, prepend=-1) > 0)).nonzero()
        return np.column_stack([states, ends[states, places]])

    @cached_property
    def graph(self) -> nx.Graph[int]:
        """The state-space graph. Nodes have an `energy` and a `proximity`."""
        import networkx as nx  # Slow to import, and the command does not need it.

        graph: nx.Graph[int] = nx.Graph()
        for state, (energy, h) in enumerate(zip(self.energy.tolist(), self.proximity.tolist(), strict=True)):
            graph.add_node(state, energy=energy, proximity=h)
        graph.add_edges_from(self.edges.tolist())
        return graph

    @cached_property
    def local_minima(self) -> list[int]:
        """The states with no better neighbour, the lowest first."""
        states = np.flatnonzero((self._rises >= 0).all(axis=1))
        minima: list[int] = states[self.energy[states].argsort(kind="stable")].tolist()
        return minima

    @cached_property
    def plateaus(self) -> list[list[int]]:
        """The connected sets of two or more states of equal energy, the lowest first."""
        least = np.arange(len(self))  # by state: the first state known to share its plateau
        level = np.column_stack([least, np.where(self._rises == 0, self._survey.neighbours, least[:, None])])
        while ((reached := least[least[level].min(axis=1)]) < least).any():
            least = reached
        order = np.lexsort((least, self.energy))
        parts = np.split(order, np.diff(least[order]).nonzero()[0] + 1)
        return [part.tolist() for part in parts if len(part) > 1]

    @property
    def methods(self) -> list[str]:
        """Those that have a matrix: none if there are too many states, and no WalkSAT for an objective."""
        names = ["random-walk", "hill-climb", "anneal", *([] if self.has_objective else ["walksat"])]
        return names if len(self) <= MAX_MATRIX_STATES else []

    def matrix(self, method: str) -> Floats:
        """The exact transition matrix, for the functions of `lsm.markov`."""
        if not self.methods:
            raise DataError(
                f"there are {len(self):,} states, and a matrix takes at most {MAX_MATRIX_STATES:,}"
            )
        if method not in self.methods:
            hint = suggest(str(method), self.methods) or f"; choose from {', '.join(self.methods)}"
            raise DataError(f"this model has no chain for {method!r}{hint}")
        match method:
            case "random-walk":
                chances = transitions.random_walk(self._rises)
            case "hill-climb":
                chances = transitions.hill_climb(self._rises)
            case "anneal":
                chances = transitions.anneal(self._rises, self.temperature)
            case _:
                chances = transitions.walksat(self._rises, self._survey, self.noise)
        return transitions.matrix(self._survey.neighbours, chances)

    def behaviour(self, method: str) -> Behaviour:
        matrix, start = self.matrix(method), np.full(len(self), 1 / len(self))
        # These reach every state and are in detailed balance, so theory gives what rounding might spoil.
        heat = {"random-walk": math.inf, "anneal": self.temperature}.get(method, 0)
        stationary = transitions.boltzmann(self.energy, heat) if heat else markov.long_run(matrix, start)
        times = np.full(len(self), math.inf)
        if not self.goals:
            return Behaviour(stationary, times, 0.0)
        with suppress(DataError):  # The times are too long for floating point.
            times = markov.hitting_times(matrix, self.goals)
        if heat or np.isfinite(times).all():
            return Behaviour(stationary, times, 1.0)
        matrix[self.goals] = 0
        matrix[self.goals, self.goals] = 1
        return Behaviour(stationary, times, float(markov.long_run(matrix, start)[self.goals].sum()))

    def to_json(self) -> str:
        return as_json(self)

    def __str__(self) -> str:
        return as_text(self)

    def __repr__(self) -> str:
        return f"<Chain of {len(self):,} states>"
