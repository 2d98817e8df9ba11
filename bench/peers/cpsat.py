"""OR-Tools' CP-SAT."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.peers.peer import Answer, Attempt, Data, Peer

NAME = "CP-SAT"

Model = Any
Reader = Callable[[NDArray[np.int64]], Answer]
"""The answer, from the values of all the model's variables."""
Builder = Callable[[Model, Data], Reader]


def peer(build: Builder, **parameters: object) -> Peer:
    return Peer(NAME, "ortools", partial(_solve, build, parameters), parallel=True)


def booleans(model: Model, *shape: int) -> NDArray[Any]:
    return np.array([model.new_bool_var("") for _ in range(np.prod(shape))], object).reshape(shape)


def integers(model: Model, highest: Any) -> NDArray[Any]:
    """A variable from 0 to each of these bounds."""
    return np.vectorize(lambda high: model.new_int_var(0, int(high), ""), [object])(highest)


def intervals(model: Model, starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    return np.vectorize(partial(model.new_fixed_size_interval_var, name=""), [object])(starts, lengths)


def choices(model: Model, *shape: int) -> NDArray[Any]:
    """Booleans of which exactly one holds along the last axis."""
    chosen = booleans(model, *shape)
    for options in chosen.reshape(-1, shape[-1]):
        model.add_exactly_one(options.tolist())
    return chosen


def sums(model: Model, terms: NDArray[Any], axis: int) -> NDArray[Any]:
    """Sums along an axis as Booleans, so that at most one term of each may hold."""
    terms = np.moveaxis(terms, axis, -1)
    totals = booleans(model, *terms.shape[:-1])
    for index, total in np.ndenumerate(totals):
        model.add_exactly_one(~total, *terms[index])
    return totals


def literals(x: NDArray[Any], clause: Sequence[int]) -> list[Any]:
    return [x[literal - 1] if literal > 0 else ~x[-literal - 1] for literal in clause]


def dot(weights: Any, variables: Any) -> Any:
    from ortools.sat.python.cp_model import LinearExpr

    return LinearExpr.weighted_sum(np.ravel(variables).tolist(), np.ravel(weights).astype(int).tolist())


def reader(variables: Any, decode: Callable[[NDArray[np.int64]], Any] = np.asarray) -> Reader:
    indices = np.vectorize(lambda variable: variable.index)(variables)
    return lambda values: np.asarray(decode(values[indices])).tolist()


def choice_reader(chosen: NDArray[Any]) -> Reader:
    return reader(chosen, lambda values: values.argmax(axis=-1))


def _solve(build: Builder, parameters: dict[str, object], data: Data, attempt: Attempt) -> None:
    from ortools.sat.python import cp_model

    class Listener(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self) -> None:
            attempt.offer(read(np.fromiter(self.response_proto.solution, np.int64)))

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    read = build(model, data)
    limits = {"max_time_in_seconds": attempt.limit, "num_workers": attempt.threads}
    for name, value in {**limits, "random_seed": attempt.seed, **parameters}.items():
        setattr(solver.parameters, name, value)
    attempt.start()
    if solver.solve(model, Listener()) == cp_model.MODEL_INVALID:
        raise ValueError(model.validate())
