"""A grounded model: circuit, variables, constraints and objectives, and what an assignment makes of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lsm.compiler.circuit import Circuit, Terms
from lsm.compiler.columns import Array, groups, offsets_of
from lsm.compiler.ground.formulas import Formulas
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.list_arrays import ListArray, contents, with_contents
from lsm.compiler.ground.lists import ListVariables
from lsm.compiler.ground.outputs import Outputs
from lsm.compiler.ground.plain import Read, brief, to_python
from lsm.compiler.ground.variables import ArrayView, VariableArray
from lsm.compiler.ground.world import World
from lsm.dsl.errors import Caution, DataError, suggest
from lsm.dsl.syntax import Expression, Program


@dataclass(frozen=True, eq=False)
class Family:
    """The constraints of one statement: `h` has a row for each turn of its loops, which `turns` hold."""

    name: str | None
    line: int
    soft: bool
    h: Terms
    turns: list[Frame]
    condition: Expression | None = None  # but for `defined`, which no one wrote

    def indices(self, rows: Array, read: Read = lambda terms: terms.const) -> list[dict[str, Any]]:
        """The loop variables at some rows, in rising order. `read` values those that variables decide."""
        offsets = offsets_of(np.array([frame.size for frame in self.turns], np.int64))
        indices: list[dict[str, Any]] = []
        for chunk, inside in groups(offsets.searchsorted(rows, "right") - 1):
            frame = self.turns[chunk]
            variables = frame.variables(rows[inside] - offsets[chunk])
            columns = [to_python(frame.world.fork(), column, read) for column in variables.values()]
            turns = zip(*columns, strict=True) if columns else [()] * len(inside)
            indices += [dict(zip(variables, turn, strict=True)) for turn in turns]
        return indices

    def index(self, row: int) -> dict[str, Any]:
        return self.indices(np.array([row]))[0]


@dataclass(frozen=True, eq=False)
class Objective:
    """One row, in the user's sign; the first includes the penalties. It is null when `undefined` holds."""

    value: Terms
    maximize: bool
    undefined: Terms
    line: int
    written: Expression | None  # None if it is nothing but penalties


@dataclass(frozen=True, eq=False)
class Grounded:
    """`empty_domain` is a message if some variable has no value to take; the circuit gives it one."""

    program: Program
    world: World
    arrays: list[VariableArray]
    constraints: list[Family]
    objectives: list[Objective]
    empty_domain: str | None
    outputs: Outputs
    formulas: Formulas
    # The model ground anew with its variables as data. The circuit knows only lists that its deals can hold.
    bound: Callable[[Array], "Grounded"]
    warnings: list[Caution]

    @property
    def circuit(self) -> Circuit:
        return self.world.circuit

    @property
    def lists(self) -> ListVariables | None:
        return self.world.lists

    def encode(self, values: Mapping[str, object]) -> Array:
        """An assignment from a result's `values`, or the like in Python. Raises `DataError`."""
        names = [array.name for array in self.arrays]
        if not isinstance(values, Mapping):
            raise DataError(f"an assignment must be an object of values by name, not {brief(values)}")
        for name in values:
            if name not in names:
                raise DataError(f"the model has no variable '{name}'{suggest(str(name), names)}")
        assignment, lists = np.zeros(len(self.circuit.sizes), np.int64), []
        for array in self.arrays:
            if array.name not in values and array.layout.size:
                raise DataError(f"the assignment has no value for '{array.name}'")
            if isinstance(array, ListArray):
                lists.append(array.encode_lists(values.get(array.name, {})))
            else:
                assignment[array.first :][: array.count] = array.encode(values.get(array.name, {}))
        if self.lists:
            assignment = with_contents(self.lists, assignment, lists)
        self.circuit.complete(assignment)
        return assignment

    def decode(self, assignment: Array) -> dict[str, Any]:
        """The `values` of a result in JSON."""
        return {array.name: array.decode(assignment) for array in self.arrays}

    def view(self, name: str, assignment: Array) -> Any:
        """One variable for Python: a scalar, a list, or a mapping by key. Raises `KeyError`."""
        array = {array.name: array for array in self.arrays}[name]
        return ArrayView(array, assignment) if array.layout.axes else array.values(assignment, frozen=True)[0]

    def assess(self, assignment: Array) -> "Assessment":
        """Judge an assignment from scratch."""
        if self.lists is None:
            # Users' functions are called as they were given, not as they were compiled or tabulated.
            return Assessment(self.bound(assignment) if self.circuit.routines else self, assignment)
        # Many states of a deal stand for the same lists, so it is put in one form.
        own = np.zeros(len(self.circuit.sizes), np.int64)
        for array in self.arrays:
            own[array.first :][: array.count] = assignment[array.first :][: array.count]
        own = with_contents(self.lists, own, [contents(self.lists, assignment)])
        self.circuit.complete(own)
        return Assessment(self.bound(own), own)


class Assessment:
    """`proximity` is H, and `objective` has None for one that is undefined."""

    def __init__(self, model: Grounded, assignment: Array) -> None:
        self._model, self.assignment = model, assignment.copy()
        values = model.circuit.evaluate(assignment[: len(model.circuit.sizes)])
        self._broken: list[tuple[Family, Array, Array]] = []
        for family in model.constraints:
            h = values.of(family.h)
            if len(rows := h.nonzero()[0]):
                self._broken.append((family, rows, h[rows]))
        self.proximity: int | float = sum(sum(h.tolist()) for family, _, h in self._broken if not family.soft)
        self.objective: list[int | float | None] = [
            None if values.of(objective.undefined)[0] else (values.of(objective.value) + 0)[0].item()
            for objective in model.objectives
        ]

    @cached_property
    def violations(self) -> list[dict[str, Any]]:
        """As in a result's JSON, soft constraints included."""
        return [violation for violations, _ in self.first_violations(None) for violation in violations]

    def first_violations(self, most: int | None) -> list[tuple[list[dict[str, Any]], int]]:
        """For each broken statement, up to `most` of its violations, and how many it has."""
        return [
            (
                [
                    {"name": family.name, "index": index, "line": family.line, "h": h, "soft": family.soft}
                    for index, h in zip(
                        family.indices(rows[:most], self._read), hs[:most].tolist(), strict=True
                    )
                ],
                len(rows),
            )
            for family, rows, hs in self._broken
        ]

    @cached_property
    def outputs(self) -> dict[str, Any]:
        """Ready for JSON, with None for one that is undefined."""
        return self._model.outputs.values(self.assignment)

    def _read(self, terms: Terms) -> Array:
        return terms.const if terms.is_data else self._model.circuit.evaluate(self.assignment).of(terms)
