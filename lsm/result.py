"""An assignment, with what a check from scratch makes of it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

from lsm.compiler.ground.model import Assessment, Grounded
from lsm.compiler.ground.nested import key_parts
from lsm.compiler.ground.variables import ArrayView, VariableArray
from lsm.dsl.errors import suggest
from lsm.formatting import json_lines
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
    `solutions` is None unless several were asked for, and then has a `Result` for each, the best first.
    `history` is None unless it was asked for, and then has lists of `steps`, `proximity` and `objective`.
    """

    def __init__(
        self,
        model: Grounded,
        verdict: Assessment | None,
        stats: dict[str, Any],
        *,
        statuses: tuple[Status, Status],
        trace: list[list[Any]] | None = None,
        interrupted: bool = False,
        solutions: list["Result"] | None = None,
        history: dict[str, list[float]] | None = None,
    ) -> None:
        """Of the two `statuses`, the first applies if every hard constraint holds, and else the second."""
        self._model, self._verdict, self._empty_domain = model, verdict, model.empty_domain
        self._views: dict[str, Any] = {}
        self._names = [array.name for array in model.arrays]
        self.proximity = verdict.proximity if verdict else None
        self.objective: list[float | None] = verdict.objective if verdict else [None] * len(model.objectives)
        self.feasible = self.proximity == 0
        self.status = statuses[0] if self.feasible else statuses[1]
        self.trace = trace or []
        if self.trace:  # the search's own figures may be rounded, or be bounds that it had yet to tighten
            self.trace[-1] = [self.trace[-1][0], self.proximity, next(iter(self.objective), None)]
        self.stats = stats
        self.interrupted = interrupted
        self.solutions = solutions
        self.history = history

    # These are built on first use, since for a large model they take longer than the check.

    @cached_property
    def values(self) -> dict[str, Any]:
        return self._model.decode(self._verdict.assignment) if self._verdict else {}

    @cached_property
    def outputs(self) -> dict[str, Any]:
        return self._verdict.outputs if self._verdict else {}

    @cached_property
    def violations(self) -> list[Violation]:
        return list(map(Violation, self._verdict.violations)) if self._verdict else []

    @cached_property
    def _text(self) -> str:
        return report(self, self._model, self._verdict)

    def __getitem__(self, name: str) -> Any:
        if self.proximity is None:
            raise KeyError(f"there is no assignment, since {self._empty_domain}")
        if name in self._names:
            if name not in self._views and self._verdict:
                self._views[name] = self._model.view(name, self._verdict.assignment)
            return self._views[name]
        if name in self.outputs:
            return self.outputs[name]
        hint = suggest(str(name), [*self._names, *self.outputs])
        raise KeyError(f"no variable or output is called {name!r}{hint}")

    def __contains__(self, name: object) -> bool:
        return name in self.values or name in self.outputs

    def __iter__(self) -> Iterator[str]:
        return iter(self.values | self.outputs)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves the model behind, so all that needs the model is worked out first."""
        arrays = self._model.arrays if self._verdict else []
        views = self._views | {array.name: _detached(array, self[array.name]) for array in arrays}
        worked_out = {name: getattr(self, name) for name in ("values", "outputs", "violations", "_text")}
        return vars(self) | worked_out | {"_model": None, "_verdict": None, "_views": views}

    def to_json(self) -> str:
        """The text that `--json` prints."""
        fields = {field: getattr(self, field) for field in _FIELDS}
        if self.solutions is not None:
            fields["solutions"] = [
                {field: getattr(solution, field) for field in ("objective", "values", "outputs")}
                for solution in self.solutions
            ]
        if self.history is not None:
            fields["history"] = self.history
        return json_lines(fields)

    def save(self, path: FilePath) -> None:
        """Write the JSON to a file, which is never left half written."""
        write_whole(path, self.to_json())

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Result {self.status}, objective={self.objective}, proximity={self.proximity}>"


class _Entries(dict[Any, Any]):
    """An array's values by key, which also knows the other ways to spell a key, such as a reversed edge."""

    spellings: dict[tuple[Any, ...], Any]

    def __missing__(self, key: Any) -> Any:
        return self.spellings[tuple(key_parts(key))]


def _detached(array: VariableArray, view: Any) -> Any:
    if not isinstance(view, ArrayView):
        return view
    entries = _Entries(view)
    values = list(entries.values())
    entries.spellings = {parts: values[number] for parts, number in array.entry_numbers.items()}
    return entries
