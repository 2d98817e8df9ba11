"""When no solution is found: a few constraints that cannot be met together.

Short searches try sub-models. The set grows by whatever the last solution breaks until a search fails, and
then sheds all that the failure does not need. That is done for whole statements, and again for their turns.
"""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from lsm.backends.engine.run import Limits, Outcome, search
from lsm.backends.engine.worker import Worker
from lsm.compiler.columns import Array, distinct, join, offsets_of, owners
from lsm.compiler.explain.evaluation import rests_on
from lsm.compiler.foreign import forgiving
from lsm.compiler.ground.model import Family, Grounded
from lsm.compiler.ground.plain import Read
from lsm.compiler.lower import Problem, lower
from lsm.compiler.native import seconds_linking
from lsm.dsl import syntax
from lsm.dsl.printing import unparse
from lsm.replanning.variants import describe_pins
from lsm.settings import DEFAULT_BACKEND, choose_backend

_T = TypeVar("_T")
_Trials = Generator[None, None, _T]  # it yields before each search

# Effort is counted in about microseconds, and not by the clock, so that the outcome is repeatable.
_EFFORT, _EFFORT_A_TRIAL, _EFFORT_A_NODE = 2.5e6, 8000, 0.3
_EFFORT_A_STEP, _EFFORT_A_WORK = 0.2, 0.001  # a search costs whichever comes to more
_FEWEST_TRIALS = 5  # a model too large for so many would only cost time and memory
_STEPS, _STEPS_A_TERM, _MOST_STEPS, _CONFIRMING = 4000, 30, 300_000, 10
_TIME_SHARE = 0.25  # of what is left, for one search
_EXAMPLES, _FEW = 8, 50


class Diagnosis:
    """`advance` does the work. It may be broken off at any time, and `conflict` is what is known by then."""

    def __init__(self, model: Grounded, closest: Array, steps: int | None = None) -> None:
        """No search is much longer than `steps`, the limit of the one that failed."""
        self._model, self._assignment = model, closest
        share = _MOST_STEPS if steps is None else steps // _CONFIRMING
        self._most_steps = min(max(share, _STEPS), _MOST_STEPS)
        self._families = [family for family in model.constraints if not family.soft and len(family.h)]
        self._offsets = offsets_of(np.array([len(family.h) for family in self._families], np.int64))
        self._effort, self._effort_a_step, self._seconds = _EFFORT, _EFFORT_A_STEP, math.inf
        self._lowering = 0.0  # the longest that a sub-model took, which nothing can cut short
        self._found: tuple[Array, bool] | None = None  # rows, and whether they are proved to conflict
        self._trials = self._diagnose()
        self.is_infeasible = False  # whether some sub-model is proved to have no solution
        self.is_over = _FEWEST_TRIALS * self._overhead > _EFFORT

    def advance(self, seconds: float = math.inf, pause: float = math.inf) -> None:
        """Go on for at most `seconds`, and return early after a search that ends past `pause`."""
        began = perf_counter() - seconds_linking()
        while not self.is_over and (spent := perf_counter() - seconds_linking() - began) < pause:
            self._seconds, self.is_over = seconds - spent, True
            if self._overhead < min(self._effort, self._seconds * 1e6) and 2 * self._lowering < self._seconds:
                self.is_over = next(self._trials, True) is True

    @property
    def conflict(self) -> dict[str, Any] | None:
        """As in a result's JSON."""
        if self._found is None:
            return None
        rows, proved = self._found
        parts = self._by_family(rows)
        parts += [(family, np.arange(len(family.h))) for family in self._built_in(parts)]
        is_everything = len(parts) == len(self._families) == 1 and len(rows) >= min(self._offsets[-1], _FEW)
        if is_everything and not proved:
            return None  # it would say no more than the status does
        read = self._reader(self._assignment)
        parts.sort(key=lambda part: part[0].line or math.inf)
        constraints = [_entry(family, rows, family.indices(rows[:_EXAMPLES], read)) for family, rows in parts]
        return {"proved": proved, "constraints": constraints}

    @property
    def _overhead(self) -> float:
        return _EFFORT_A_TRIAL + _EFFORT_A_NODE * len(self._model.circuit)

    def _reader(self, assignment: Array) -> Read:
        circuit = self._model.circuit
        circuit.complete(values := assignment[: len(circuit.sizes)].copy())
        return circuit.evaluate(values).of

    def _by_family(self, rows: Array) -> list[tuple[Family, Array]]:
        parts = np.split(rows, rows.searchsorted(self._offsets[1:-1]))
        triples = zip(self._families, parts, self._offsets, strict=False)
        return [(family, part - offset) for family, part, offset in triples if len(part)]

    def _built_in(self, parts: list[tuple[Family, Array]]) -> list[Family]:
        """Lists are kept apart by construction, so no sub-model is without the constraints that say so."""
        model, named = self._model, [family for family, _ in parts]
        lists = {array.name for array in model.arrays if array.kind == "list"}
        nodes = [node for node in model.program.statements if isinstance(node, syntax.Constraint)]
        uses = {node.condition: syntax.names_used(node.clauses, node.condition) for node in nodes if lists}

        def lists_of(family: Family) -> set[str]:
            if family.condition not in uses:
                return lists
            return lists & rests_on(model.program, uses[family.condition])

        used = set().union(*map(lists_of, named))
        others = (family for family in model.constraints if used and not family.soft and family not in named)
        return [family for family in others if _keeps_apart(family) and used & lists_of(family)]

    def _diagnose(self) -> Iterator[None]:
        rows = np.arange(self._offsets[-1])
        yield from self._narrow(rows, owners(self._offsets))
        if self._found and len(rows := self._found[0]) > len(self._by_family(rows)):
            yield from self._narrow(rows, rows)

    def _narrow(self, rows: Array, units: Array) -> _Trials[None]:
        """Find a conflict among some rows. Those of one unit come and go together."""
        chosen = units[:0]
        while True:
            read = self._reader(self._assignment)
            broken = join([read(family.h[part]) != 0 for family, part in self._by_family(rows)], bool)
            if len(grown := distinct(join([chosen, units[broken]]))) == len(chosen):
                self._found = None  # what passed for a conflict has a solution after all
                return
            chosen = grown
            if (yield from self._solves(rows[np.isin(units, chosen)])):
                continue
            chosen = yield from self._shed(rows, units, chosen)
            if not (yield from self._solves(rows[np.isin(units, chosen)], _CONFIRMING)):
                return

    def _shed(self, rows: Array, units: Array, chosen: Array) -> _Trials[Array]:
        """Drop stretches of units, ever shorter, for as long as the rest still conflicts."""
        size = len(chosen)
        while size > 1:
            size, at = (size + 1) // 2 if size > 8 else 1, 0
            while at < len(chosen):
                rest = join([chosen[:at], chosen[at + size :]])
                if len(rest) and not (yield from self._solves(rows[np.isin(units, rest)])):
                    chosen = rest
                else:
                    at += size
        return chosen

    def _solves(self, rows: Array, patience: int = 1) -> _Trials[bool]:
        """Whether a short search meets these rows. If so its solution is kept, and if not, the rows are."""
        if self._found and self._found[1] and np.array_equal(rows, self._found[0]):
            return False
        yield
        families = [replace(family, h=family.h[part]) for family, part in self._by_family(rows)]
        began = perf_counter() - seconds_linking()
        problem = lower(replace(self._model, constraints=families, objectives=[]))
        steps = patience * min(_STEPS + _STEPS_A_TERM * problem.size, self._most_steps)
        steps = min(steps, max(_STEPS, int(self._effort / self._effort_a_step)))
        lowering = perf_counter() - seconds_linking() - began
        self._lowering, seconds = max(self._lowering, lowering), self._seconds - lowering
        limits = Limits(time=max(seconds * _TIME_SHARE, 0) if seconds < math.inf else None, steps=steps)
        outcome = self._search(problem, limits)
        read = self._reader(outcome.assignment)
        if not any(read(family.h).any() for family in families):
            self._assignment = outcome.assignment
            if self._found and np.array_equal(rows, self._found[0]):
                self._found = None
            return True
        if not outcome.proved and outcome.steps < _STEPS and outcome.seconds >= seconds * _TIME_SHARE / 2:
            self._effort = 0  # a search that hardly began shows nothing
            yield
        self.is_infeasible |= bool(outcome.proved)
        if not self._found or len(rows) <= len(self._found[0]):
            self._found = rows, bool(outcome.proved)
        return False

    def _search(self, problem: Problem, limits: Limits) -> Outcome:
        """From the last solution, and at the cost of some effort."""
        backend, work = choose_backend(DEFAULT_BACKEND), [0]

        def counted(worker: Worker, settings: Any) -> None:
            backend.run(worker, settings)
            work.append(worker.search.work)

        with forgiving():  # the constraints that keep a function's arguments in range may be left out
            outcome = search(
                problem, replace(backend, run=counted), backend.configure({}), limits, self._assignment
            )
        if outcome.interrupted:
            raise KeyboardInterrupt
        effort = max(_EFFORT_A_STEP * outcome.steps, _EFFORT_A_WORK * sum(work))
        self._effort -= self._overhead + effort
        self._effort_a_step = max(effort / max(outcome.steps, _STEPS), _EFFORT_A_STEP)
        return outcome


def _entry(family: Family, rows: Array, indices: list[dict[str, Any]]) -> dict[str, Any]:
    name, text = family.name, unparse(family.condition) if family.condition else None
    if not family.line:
        name, text, indices = "fixed", describe_pins(str(name), indices, len(rows)), []
    return {
        "name": name,
        "line": family.line or None,
        "text": text,
        "count": len(rows),
        "of": len(family.h),
        "indices": indices,
    }


def _keeps_apart(family: Family) -> bool:
    nodes = syntax.descendants(family.condition) if family.condition else ()
    return any(isinstance(node, syntax.Call) and node.name in ("Partition", "Disjoint") for node in nodes)
