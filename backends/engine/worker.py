"""One thread of a run, as a backend sees it from Python."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures import wait as wait_for
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from lsm.backends.engine.definer import define, new_definer
from lsm.backends.engine.search import TRACE_WIDTH, Operations, Search, commit, reset
from lsm.compiler.columns import Array, filled, lengths, owners, runs, spans, stable_order
from lsm.compiler.lower import Problem
from lsm.compiler.native import Records
from lsm.compiler.proximity import rows
from lsm.compiler.proximity.general.network import Network
from lsm.compiler.proximity.state import Move

if TYPE_CHECKING:
    from lsm.backends.engine.run import Run

Built = TypeVar("Built")

ENDLESS = 2**62
MOST_CANDIDATES = 4096
_TRACE_LENGTH = 2048
_ROUNDING = 1e-11
_FAR_LESS = 20
_OPERATIONS = ("reset", "price", "commit", "suggest", "reweight")


class Migrant(NamedTuple):
    """An assignment of the model that another machine has found."""

    cost: list[float]
    assignment: Array


class Worker:
    def __init__(self, run: Run, index: int, problem: Problem | None = None) -> None:
        self.run, self.index, self.problem = run, index, problem or run.problem
        self.rng = np.random.default_rng([run.limits.seed % 2**64, index])
        self.blocks = [plan.block.fresh() for plan in self.problem.plans if plan.block is not None]
        run.supervisor.attach(self.blocks)
        self.exhausted = False  # whether it has been through the whole space
        self.retained: list[object] = []  # what kernels know only by address
        self.migrations = 0
        self._last_migrant: Migrant | None = None
        self.search = self._new_search()
        self.search.value[:] = self.search.best[:] = self.first_values()

    @property
    def running(self) -> bool:
        return self.search.steps < self.search.limit and self.search.finished_at < 0

    def first_values(self) -> Array:
        """The user's start, or else a random one."""
        start = self.run.start
        return self.random_values() if start is None else self._from_model(start)

    def random_values(self) -> Array:
        domains = self.problem.space.variables.columns
        values = self.rng.integers(domains["low"], domains["high"], endpoint=True)
        groups = self.problem.groups
        values[groups.members] = groups.values[self._shuffled(owners(groups.offsets))]
        return self.with_positions(values)

    def fitted(self, values: Array) -> Array:
        """The values, changed as little as it takes to lie in the space."""
        groups, domains = self.problem.groups, self.problem.space.variables.columns
        group, width = owners(groups.offsets), int(self.problem.sizes[groups.members].max(initial=0)) + 1
        wanted = _numbered(group * width + values[groups.members] + 1)
        held = _numbered(group * width + groups.values + 1)
        values = np.clip(values, domains["low"], domains["high"])
        astray, unused = ~np.isin(wanted, held), ~np.isin(held, wanted)
        values[groups.members[astray]] = groups.values[unused][self._shuffled(group[unused])]
        return self.with_positions(values)

    def begin(self, calibrated: bool = True) -> None:
        """Make the blocks ready at the present values. `calibrated` evens out the constraints' steps."""
        search, at = self.search, 0
        for number, (plan, block) in enumerate(zip(self.problem.plans, self.blocks, strict=False)):
            block.level, block.first = plan.level, at
            if isinstance(block, Network):
                block.saturates = calibrated and len(block.ceiling) > 0
            entries = {name: getattr(plan.kind, name) for name in _OPERATIONS}
            addresses = (entry.load() if entry else 0 for entry in entries.values())
            search.blocks.columns[number] = (block.address, at, *addresses)
            search.weight[at : at + len(plan.units)] = (
                1 / (plan.units + (plan.units == 0)) if calibrated else 1
            )
            at += len(plan.units)
        if self.problem.measures and self.problem is self.run.problem:
            definer = new_definer(self.problem)
            search.define, search.definer = define.load(), definer.address
            self.retained.append(definer)
        search.reset, search.commit = reset.load(), commit.load()
        reset(search)

    def load(self, values: Array) -> None:
        """Go on from other values of the space."""
        np.clip(values, 0, self.problem.sizes - 1, out=self.search.value)  # no constraint guards a domain
        reset(self.search)

    def try_from_nothing(self) -> None:
        """Set all free variables to their least, if that breaks far less than a random start does."""
        search, space = self.search, self.problem.space
        has_rows = any(plan.kind is rows.KIND and plan.level == 0 for plan in self.problem.plans)
        if self.run.start is None and search.violated and has_rows and len(space.free):
            values, weighted, least = search.value.copy(), search.weighted, search.value.copy()
            least[space.free] = space.variables.columns["low"][space.free]
            self.load(least)
            if search.weighted > weighted / _FAR_LESS:
                self.load(values)

    def exchange(self, post: Any, wait: bool = True) -> list[Any]:
        """See `Meeting.exchange`. If a thread finished before this round, the run ends here for all."""
        posts = self.run.meeting.exchange(self.index, post, wait)
        if any(
            post is None and other.search.finished_at >= 0
            for post, other in zip(posts, self.run.workers, strict=True)
        ):
            self.search.limit = 0
        return posts

    def unless_stopped(self, build: Callable[[], Built]) -> Built | None:
        """Wait for a long set-up in NumPy, which cannot poll. If the run is stopped, it is left behind."""
        future: Future[Built] = Future()

        def fulfil() -> None:
            try:
                future.set_result(build())
            except BaseException as failure:
                future.set_exception(failure)

        threading.Thread(target=fulfil, daemon=True).start()
        while self.running:
            if wait_for([future], 0.01).done:
                return future.result()
        return None

    def welcome(self) -> bool:
        """Load the run's migrant, if it is new and beats this thread's best."""
        migrant = self.run.migrant
        if migrant is None or migrant is self._last_migrant or migrant.cost >= self.search.best_cost.tolist():
            return False
        self._last_migrant, self.migrations = migrant, self.migrations + 1
        self.load(self._from_model(migrant.assignment))
        return True

    def trace(self) -> Array:
        return self.search.trace[: TRACE_WIDTH * self.search.traced].reshape(-1, TRACE_WIDTH)

    def _from_model(self, assignment: Array) -> Array:
        return self.fitted(self.problem.translation.from_model(assignment, len(self.problem.sizes)))

    def _shuffled(self, group: Array) -> Array:
        order = self.rng.permutation(len(group))
        return order[stable_order(group[order])]

    def with_positions(self, values: Array) -> Array:
        groups = self.problem.groups
        inverse = groups.inverse[owners(groups.offsets)]
        position = spans(filled(0, len(groups.inverse)), lengths(groups.offsets))
        values[(inverse + values[groups.members])[inverse >= 0]] = position[inverse >= 0]
        return values

    def _new_search(self) -> Search:
        problem, limits = self.problem, self.run.limits
        plans, levels, variables = problem.plans, problem.levels, len(problem.sizes)
        constraints = sum(len(plan.units) for plan in plans)

        def bits(chosen: list[bool]) -> int:
            return sum(1 << number for number, wanted in enumerate(chosen) if wanted)

        scored = bits([plan.kind.keeps_scores or plan.block is None for plan in plans])
        objectives = problem.grounded.objectives
        sign = -1 if levels > 1 and objectives[0].maximize else 1
        search = Search(
            space=problem.space,
            move=Move(variable=variables, piece=8),
            **dict.fromkeys(("value", "trial", "best", "is_stray", "listed"), variables),
            **dict.fromkeys(("cost", "delta", "scale", "ceiling", "best_cost", "leg_cost", "peak"), levels),
            **dict.fromkeys(("h", "weight", "violation", "listed_at"), constraints),
            **dict.fromkeys(("candidate", "hint"), MOST_CANDIDATES),
            score=levels * problem.space.slots if scored else 0,
            value_costs=problem.value_costs,
            random=int(self.rng.integers(2**63)),
            blocks=Records(Operations, len(self.blocks)),
            scored=scored,
            piecewise=bits([plan.kind.reads_pieces for plan in plans]),
            hard=bits([plan.level == 0 for plan in plans]),
            objective=bits([plan.level > 0 and plan.kind.suggest is not None for plan in plans]),
            labels=self.run.labels,
            constants=problem.constants,
            rounding=_ROUNDING * np.array([not problem.exact, *(o.value.real for o in objectives)]),
            residue=levels,
            refresh_work=0 if problem.exact else 2_000_000 + 2000 * problem.size,
            limit=ENDLESS if limits.steps is None else min(limits.steps, ENDLESS),
            clock=self.run.clock,
            floors=problem.floors,
            target=-math.inf if limits.target is None else sign * limits.target,
            finished_at=-1,
            strayed=variables + 1,
            trace=TRACE_WIDTH * _TRACE_LENGTH,
            journal=16 * variables,
            journaled=-1,
        )
        search.scale[:], search.best_cost[:], search.leg_cost[:] = 1, math.inf, math.inf
        for level in range(1, levels - 1):  # noise in one objective must not overrule the next
            reach = np.abs(problem.grounded.circuit.bounds(objectives[level - 1].value), dtype=float).max()
            search.residue[level] = search.rounding[level] * min(1, reach)
        if limits.target is not None and levels > 1:
            search.target += 1e-9 * max(1, abs(search.target)) * objectives[0].value.real
        return search


def _numbered(keys: Array) -> Array:
    """Make repeated keys distinct: the first of each is told from the second, and so on."""
    order = stable_order(keys)
    alike = lengths(runs(keys[order]))
    rank = np.empty(len(keys), np.int64)
    rank[order] = spans(0 * alike, alike)
    distinct: Array = keys * (len(keys) + 1) + rank
    return distinct
