"""One thread's two solvers: the prover keeps what it learns, and the improver forgets it at every turn."""

from functools import cached_property

import numpy as np

from lsm.backends.deduction.descent import REFUTED, Incumbent, descend
from lsm.backends.deduction.learning import explain, learn, tidy
from lsm.backends.deduction.neighbourhoods import Improver, improve, new_graph, new_improver
from lsm.backends.deduction.propagation import CONFLICT, OVERRUN, backtrack, propagate
from lsm.backends.deduction.proving import STUCK, Prover, prove
from lsm.backends.deduction.solver import Solver, new_solver
from lsm.backends.engine.legs import new_leg
from lsm.backends.engine.worker import Worker
from lsm.compiler.columns import Array
from lsm.compiler.deduction.formula import Formula


class Deducer:
    def __init__(self, worker: Worker, formula: Formula) -> None:
        self.worker, self.formula = worker, formula
        self.incumbent = Incumbent(value=len(formula.low))
        self.is_refuted = self.is_stuck = False

    def adopt(self, values: Array, is_solution: bool) -> None:
        formula, incumbent = self.formula, self.incumbent
        phase = self._prover.solver.phase
        phase[formula.choices] = values[formula.decisions]
        test, subject, value = formula.tests
        phase[test] = phase[subject] == value
        if is_solution and len(formula.choices):
            incumbent.value[:], incumbent.is_known, incumbent.leg = phase, 0, new_leg(self.worker)
            improve(self._improver, self.worker.search, incumbent)

    def prove(self, work: float) -> None:
        self.incumbent.leg = new_leg(self.worker, work)
        prover = self._prover
        if not (self.is_refuted or self.is_stuck):
            outcome = prove(prover, self.worker.search, self.incumbent)
            self.is_refuted, self.is_stuck = outcome == REFUTED, outcome == STUCK

    def improve(self, work: float) -> None:
        self.incumbent.leg = new_leg(self.worker, work)
        improve(self._improver, self.worker.search, self.incumbent)

    def report(self) -> None:
        values = self.worker.search.value.copy()
        values[self.formula.decisions] = self.incumbent.value[self.formula.choices]
        self.worker.load(self.worker.fitted(values))

    @cached_property
    def _prover(self) -> Prover:
        return Prover(solver=self._new_solver(0))

    @cached_property
    def _improver(self) -> Improver:
        assert self.worker.problem.outline
        graph = new_graph(self.worker.problem.outline, self.formula)
        return new_improver(self._new_solver(1), graph, self.formula.choices)

    def _new_solver(self, ground: int) -> Solver:
        solver, formula = new_solver(self.formula, ground), self.formula
        for operation in (propagate, backtrack, explain, learn, tidy, descend):
            setattr(solver, operation.function.__name__, operation.load())
        variables = len(formula.low)
        solver.activity[formula.choices] = 1e-9 * (1 + self.worker.rng.random(len(formula.choices)))
        solver.heap[:variables] = order = np.argsort(-solver.activity, kind="stable")
        solver.place[order], solver.heaped = np.arange(variables), variables
        tidy(solver, self.worker.search, 0)
        state = propagate(solver, self.worker.search)
        self.is_refuted, self.is_stuck = state == CONFLICT, state == OVERRUN
        return solver
