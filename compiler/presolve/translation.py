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
    is_loose: bool  # whether some of those are bounds, so that the search's cost can be above the model's

    def to_model(self, values: Array) -> Array:
        assignment = values.copy()
        if self.circuit is not None:
            assignment[self.replaced] = _evaluated(self.circuit, self.definitions, values)
        return assignment[: len(self.stands_for)]

    def from_model(self, assignment: Array, count: int) -> Array:
        """Values for `count` searched variables; -1 for the spare members of groups."""
        assignment = assignment[: len(self.stands_for)]
        for circuit, initial in self.newcomers:
            assignment = np.concatenate([assignment, _evaluated(circuit, initial, assignment)])
        return np.pad(assignment, (0, count - len(assignment)), constant_values=-1)


def _evaluated(circuit: Circuit, terms: Terms, values: Array) -> Array:
    """The terms' values. `values` may lack the circuit's last variables, which they do not depend on."""
    return circuit.evaluate(np.pad(values, (0, len(circuit.sizes) - len(values))), terms.node).of(terms)
