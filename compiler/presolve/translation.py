"""Between the model's own variables and those that are searched."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Circuit, Terms
from lsm.compiler.columns import Array


@dataclass(frozen=True)
class Translation:
    stands_for: Array  # by variable of the model: the variable that carries its choice
    replaced: Array
    definitions: Terms
    circuit: Circuit | None  # that the definitions are of
    newcomers: tuple[tuple[Circuit, Terms], ...]  # stage by stage, how new variables follow from the old

    def to_model(self, values: Array) -> Array:
        assignment = values.copy()
        if self.circuit is not None:
            fixed = self.definitions.is_data
            assignment[self.replaced] = (
                self.definitions.const if fixed else self.circuit.evaluate(values).of(self.definitions)
            )
        return assignment[: len(self.stands_for)]

    def from_model(self, assignment: Array, count: int) -> Array:
        """Values for `count` searched variables; -1 for the spare members of groups."""
        for circuit, initial in self.newcomers:
            padded = np.pad(assignment, (0, len(circuit.sizes) - len(assignment)))
            assignment = np.concatenate([assignment, circuit.evaluate(padded).of(initial)])
        return np.pad(assignment, (0, count - len(assignment)), constant_values=-1)
