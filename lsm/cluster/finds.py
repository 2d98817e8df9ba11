"""The best of the states that islands send. Each is judged from scratch, whatever its island thinks of it."""

import math
from typing import Any

from lsm.backends.engine.run import Outcome, Progress
from lsm.compiler.columns import Array
from lsm.compiler.foreign import forgiving
from lsm.compiler.ground.model import Grounded
from lsm.dsl.errors import Error
from lsm.watching import as_costs, extend_trace


class Finds:
    """`best` is a cost and an assignment, as it travels to the islands. `finder` is where it came from."""

    def __init__(self, model: Grounded) -> None:
        self._model = model
        self.best: tuple[list[float], Array] | None = None
        self.finder: object = None
        self.trace: list[list[Any]] = []
        self._latest: dict[object, tuple[list[float], list[Any]]] = {}  # a cost and its figures, by finder

    def offer(self, assignment: Array, seconds: float, finder: object) -> None:
        self._require_in_domains(assignment)
        with forgiving():  # a snapshot may be a state that the search never visited
            verdict = self._model.assess(assignment)
        cost = [verdict.proximity, *as_costs(self._model, verdict.objective)]
        figures = [verdict.proximity, next(iter(verdict.objective), None)]
        self._latest[finder] = cost, figures
        if self.best is None or cost < self.best[0]:
            self.best, self.finder = (cost, assignment), finder
            extend_trace(self.trace, seconds, figures)

    def cost_from(self, finder: object) -> list[float]:
        return self._latest[finder][0]

    def bears_out(self, outcome: Outcome, finder: object) -> bool:
        """A proof is believed if its state is as the island says, and no other island has a better one."""
        if not (outcome.proved and outcome.trace and self.best):
            return False
        cost, (proximity, objective) = self._latest[finder]
        _, claimed_proximity, claimed = outcome.trace[-1]
        if proximity or claimed_proximity:
            return bool(proximity and claimed_proximity and self.best[0][0])
        is_as_claimed = objective is None or claimed is None or _are_close([objective], [claimed])
        return is_as_claimed and _are_close(cost, self.best[0])

    def progress(self, seconds: float, steps: int) -> Progress:
        assert self.best
        (cost, assignment), (_, proximity, objective) = self.best, self.trace[-1]
        return Progress(seconds, steps, proximity, objective, tuple(cost), assignment.copy)

    def _require_in_domains(self, assignment: Array) -> None:
        sizes = self._model.circuit.sizes
        declared = (slice(array.first, array.first + array.count) for array in self._model.arrays)
        if assignment.shape != sizes.shape or any(
            ((assignment[part] < 0) | (assignment[part] >= sizes[part])).any() for part in declared
        ):
            raise Error("a worker sent values that are not of this model; is its lsm the same as this one?")


def _are_close(these: list[float], those: list[float]) -> bool:
    pairs = zip(these, those, strict=True)
    return all(math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-9) for one, other in pairs)
