"""An assignment, with what a check from scratch makes of it."""

import json
from functools import cached_property
from typing import Any, Literal

from lsm.compiler.columns import Array
from lsm.compiler.ground import Grounded
from lsm.dsl.errors import suggest
from lsm.readers.source import FilePath
from lsm.report import report
from lsm.saving import write_whole

Status = Literal["feasible", "optimal", "infeasible", "unknown", "violated"]

_FIELDS = ("status", "objective", "proximity", "values", "outputs", "violations", "trace", "stats")


class Violation(dict[str, Any]):
    """A broken constraint as the JSON gives it: `v["name"]` and `v.name` are the same."""

    name: str | None
    index: dict[str, Any]
    line: int
    h: float
    soft: bool

    def __getattr__(self, field: str) -> Any:
        if field not in self:
            raise AttributeError(field)
        return self[field]


class Result:
    """What `Model.solve` and `Model.check` return. `print(result)` shows it as the command does.

    `result["x"]` is a variable or an output, with arrays indexed as in the model. The other fields
    are those of the JSON. If a domain is empty there is no assignment, and `proximity` is None.
    """

    def __init__(
        self,
        model: Grounded,
        assignment: Array | None,
        stats: dict[str, Any],
        *,
        statuses: tuple[Status, Status],
        trace: list[list[Any]] | None = None,
        interrupted: bool = False,
    ) -> None:
        """Of the two `statuses`, the first applies if every hard constraint holds, and else the second."""
        self._model, self._assignment = model, assignment
        self._verdict = None if assignment is None else model.assess(assignment)
        self._views: dict[str, Any] = {}
        self.proximity = self._verdict.proximity if self._verdict else None
        self.objective: list[float | None] = (
            self._verdict.objective if self._verdict else [None] * len(model.objectives)
        )
        self.feasible = self.proximity == 0
        self.status = statuses[0] if self.feasible else statuses[1]
        self.trace = trace or []
        self.stats = stats
        self.interrupted = interrupted

    # These three are built on first use, since for a large model they take longer than the check.

    @cached_property
    def values(self) -> dict[str, Any]:
        return {} if self._assignment is None else self._model.decode(self._assignment)

    @cached_property
    def outputs(self) -> dict[str, Any]:
        return self._verdict.outputs if self._verdict else {}

    @cached_property
    def violations(self) -> list[Violation]:
        return list(map(Violation, self._verdict.violations)) if self._verdict else []

    def __getitem__(self, name: str) -> Any:
        names = [array.name for array in self._model.arrays]
        if self._assignment is None:
            raise KeyError(f"there is no assignment, since {self._model.empty_domain}")
        if name in names:
            if name not in self._views:
                self._views[name] = self._model.view(name, self._assignment)
            return self._views[name]
        if name in self.outputs:
            return self.outputs[name]
        raise KeyError(
            f"no variable or output is called {name!r}{suggest(str(name), [*names, *self.outputs])}"
        )

    def __contains__(self, name: object) -> bool:
        return name in self.values or name in self.outputs

    def to_json(self) -> str:
        """The text that `--json` prints: one line for each field."""
        lines = (f'"{field}": {json.dumps(getattr(self, field), allow_nan=False)}' for field in _FIELDS)
        return "{" + ",\n ".join(lines) + "}\n"

    def save(self, path: FilePath) -> None:
        """Write the JSON to a file, which is never left half written."""
        write_whole(path, self.to_json())

    def __str__(self) -> str:
        return report(self, self._model)

    def __repr__(self) -> str:
        return f"<Result {self.status}, objective={self.objective}, proximity={self.proximity}>"
