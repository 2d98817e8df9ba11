"""A linear program over Booleans, written once for both HiGHS and CP-SAT."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bench.peers import cpsat
from bench.peers.peer import Attempt, Data, Peer


class Row(NamedTuple):
    columns: ArrayLike
    weights: ArrayLike = 1
    low: int = -(2**62)
    high: int = 2**62

    @property
    def coefficients(self) -> NDArray[Any]:
        return np.broadcast_to(self.weights, np.shape(self.columns))


@dataclass(frozen=True)
class Program:
    costs: NDArray[Any]
    rows: list[Row]
    decode: Callable[[NDArray[Any]], NDArray[Any]] = np.asarray
    start: NDArray[Any] | None = None


def peers(build: Callable[[Data], Program], **cpsat_parameters: object) -> tuple[Peer, Peer]:
    highs = Peer("HiGHS", "highspy", partial(_highs, build))
    return highs, cpsat.peer(partial(_cpsat, build), **cpsat_parameters)


def _cpsat(build: Callable[[Data], Program], model: cpsat.Model, data: Data) -> cpsat.Reader:
    program = build(data)
    x = cpsat.booleans(model, len(program.costs))
    for row in program.rows:
        model.add_linear_constraint(cpsat.dot(row.coefficients, x[row.columns]), row.low, row.high)
    model.minimize(cpsat.dot(program.costs, x))
    if program.start is not None:
        for variable, value in zip(x, program.start.tolist(), strict=True):
            model.add_hint(variable, value)
    return cpsat.reader(x, program.decode)


def _highs(build: Callable[[Data], Program], data: Data, attempt: Attempt) -> None:
    import highspy

    def offer(values: ArrayLike) -> None:
        attempt.offer(program.decode(np.round(values).astype(int)).tolist())

    program, solver = build(data), highspy.Highs()
    options = {"time_limit": float(attempt.limit), "random_seed": attempt.seed, "threads": attempt.threads}
    for name, value in {"output_flag": False, "mip_rel_gap": 0.0, **options}.items():
        solver.setOptionValue(name, value)
    count = len(program.costs)
    solver.addVars(count, np.zeros(count), np.ones(count))
    solver.changeColsCost(count, np.arange(count), program.costs)
    solver.changeColsIntegrality(count, np.arange(count), np.ones(count, np.uint8))
    for row in program.rows:
        low, high = (bound if abs(bound) < 2**62 else bound * np.inf for bound in (row.low, row.high))
        solver.addRow(low, high, np.size(row.columns), row.columns, row.coefficients)
    if program.start is not None:
        solver.setSolution(count, np.arange(count), program.start)
    solver.cbMipImprovingSolution.subscribe(lambda event: offer(event.data_out.mip_solution))
    attempt.start()
    solver.run()
    if solver.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible:
        offer(solver.getSolution().col_value)
