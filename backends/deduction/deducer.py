"""One thread's two solvers: the prover keeps what it learns, and the improver forgets it at every turn."""

import math
from functools import cached_property

import numpy as np

from lsm.backends.deduction.descent import OPEN, REFUTED, Incumbent, descend
from lsm.backends.deduction.learning import explain, learn, tidy
from lsm.backends.deduction.neighbourhoods import Improver, improve, new_graph, new_improver
from lsm.backends.deduction.propagation import QUIET, backtrack, propagate
from lsm.backends.deduction.proving import Prover, prove
from lsm.backends.deduction.solver import Solver, new_solver
from lsm.backends.engine.legs import new_leg
from lsm.backends.engine.worker import Worker
from lsm.compiler.columns import Array
from lsm.compiler.deduction.formula import Formula


class Deducer:
    def __init__(self, worker: Worker, formula: Formula) -> None:
        self.worker, self.formula = worker, formula
        self._incumbent = Incumbent(value=len(formula.low))
        self._prover = Prover(solver=self._new_solver(0), hints=formula.low.copy(), zeros=len(formula.low))
        self._outcome, self._adopted, self._slices, self._improved = OPEN, [math.inf], 0, 0

    def search(self, cost: list[float], values: Array, work: float) -> None:
        """Go on from the run's best state. What is found is loaded, and a proof finishes the run."""
        worker, incumbent, search = self.worker, self._incumbent, self.worker.search
        if cost < self._adopted:
            self._adopt(values, cost[0] == 0)
        self._slices, before = self._slices + 1, (incumbent.is_known, incumbent.cost)
        leg = new_leg(worker, work)
        if self._outcome == OPEN and (self._wants_proof or not incumbent.is_known or not self._improver):
            self._outcome = prove(self._prover, search, incumbent, leg)
        elif incumbent.is_known and self._improver:
            improve(self._improver, search, incumbent, leg)
            self._improved = self._slices if incumbent.cost < before[1] else self._improved
        if (incumbent.is_known, incumbent.cost) != before:
            values = values.copy()
            values[self.formula.decisions] = incumbent.value[self.formula.choices]
            worker.load(worker.fitted(values))
        self._adopted = min(cost, search.best_cost.tolist())
        is_valid = self.formula.is_exact and (self.formula.is_in_order or self._adopted[0] > 0)
        if self._outcome == REFUTED and is_valid and search.finished_at < 0:
            worker.load(values)
            worker.exhausted, search.finished_at, search.limit = True, search.steps, 0

    @property
    def _wants_proof(self) -> bool:
        """Threads divide the two jobs. One that is alone does both, as does a prover while improving pays."""
        if self.worker.index % 2:
            return False
        is_paying = self._improved and self._slices < 2 * self._improved
        return self._slices % 2 == 0 or not (is_paying or self.worker.run.limits.threads == 1)

    def _adopt(self, values: Array, is_solution: bool) -> None:
        formula, incumbent, phase = self.formula, self._incumbent, self._prover.solver.phase
        phase[formula.choices] = values[formula.decisions]
        test, subject, value = formula.tests
        phase[test] = phase[subject] == value
        self._prover.hints[:] = phase
        if is_solution and self._improver:
            incumbent.value[:], incumbent.is_known = phase, 0
            improve(self._improver, self.worker.search, incumbent, new_leg(self.worker))

    @cached_property
    def _improver(self) -> Improver | None:
        solver, outline, choices = self._new_solver(1), self.worker.problem.outline, self.formula.choices
        if outline and len(choices) and propagate(solver, self.worker.search) == QUIET:
            tidy(solver, self.worker.search, 0)
            return new_improver(solver, new_graph(outline, self.formula), choices)
        return None

    def _new_solver(self, ground: int) -> Solver:
        solver, choices = new_solver(self.formula, ground), self.formula.choices
        for operation in (propagate, backtrack, explain, learn, tidy, descend):
            setattr(solver, operation.function.__name__, operation.load())
        solver.activity[choices] = 1e-9 * (1 + self.worker.rng.random(len(choices)))
        solver.heap[:] = order = np.argsort(-solver.activity, kind="stable")
        solver.place[order], solver.heaped = np.arange(len(order)), len(order)
        tidy(solver, self.worker.search, 0)
        return solver
