"""An assignment, with what a check from scratch makes of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from lsm.compiler.columns import Array
from lsm.compiler.explain.breakdown import breakdown
from lsm.compiler.explain.sides import add_sides
from lsm.compiler.ground.model import Assessment, Grounded
from lsm.compiler.ground.nested import key_parts
from lsm.compiler.ground.variables import ArrayView, VariableArray
from lsm.dsl.errors import Error, suggest
from lsm.export.forms import Forms
from lsm.formatting import json_lines
from lsm.report import report

if TYPE_CHECKING:
    from lsm.compiler.ground.world import World
    from lsm.conflict import Diagnosis

Status = Literal["feasible", "optimal", "infeasible", "unknown", "violated"]

_FIELDS = ("status", "objective", "proximity", "values", "outputs", "violations", "trace", "stats")


class Violation(dict[str, Any]):
    """A broken constraint as the JSON gives it: `v["name"]` and `v.name` are the same."""

    name: str | None
    index: dict[str, Any]
    line: int
    h: float
    soft: bool
    # Only in an explanation.
    sides: list[dict[str, Any]]
    penalty: float | None

    def __getattr__(self, field: str) -> Any:
        if field not in self:
            raise AttributeError(field)
        return self[field]


@dataclass(frozen=True)
class Explanation:
    """What `--explain` shows. The violations have their `sides`, and soft ones their `penalty`."""

    _result: Result

    @property
    def breakdown(self) -> list[dict[str, Any]]:
        return self._result.breakdown

    @cached_property
    def violations(self) -> list[Violation]:
        return [Violation(violation) for examples, _ in self._result.broken(None) for violation in examples]

    def __repr__(self) -> str:
        return report(self._result, explain=True)


class Result(Forms):
    """What `Model.solve` and `Model.check` return. `print(result)` shows it as the command does.

    `result["x"]` is a variable or an output, with arrays indexed as in the model. The other fields
    are those of the JSON. If a domain is empty there is no assignment, and `proximity` is None.
    `solutions` is None unless several were asked for, and then has a `Result` for each, the best first.
    `history` is None unless it was asked for, and then has lists of `steps`, `proximity` and `objective`.
    `changes` is None unless the fewest were asked for, and then lists what differs from the start.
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
    ) -> None:
        """Of the two `statuses`, the first applies if every hard constraint holds, and else the second."""
        self._model: Grounded | None = model
        self._verdict, self._empty_domain = verdict, model.empty_domain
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
        self.solutions: list[Result] | None = None
        self.history: dict[str, list[float]] | None = None
        self.changes: list[dict[str, Any]] | None = None
        self.diagnose: Callable[[], Diagnosis] | None = None

    @property
    def has_model(self) -> bool:
        return self._model is not None

    @property
    def assignment(self) -> Array:
        assert self._verdict
        return self._verdict.assignment

    @property
    def grounded(self) -> Grounded:
        if self._model is None:
            raise Error("this needs the model, which a pickled result leaves behind; use model.check(result)")
        return self._model

    # These are built on first use, since for a large model they take longer than the check.

    @cached_property
    def values(self) -> dict[str, Any]:
        return self.grounded.decode(self._verdict.assignment) if self._verdict else {}

    @cached_property
    def outputs(self) -> dict[str, Any]:
        return self._verdict.outputs if self._verdict else {}

    @cached_property
    def violations(self) -> list[Violation]:
        return list(map(Violation, self._verdict.violations)) if self._verdict else []

    @cached_property
    def _text(self) -> str:
        return report(self)

    @cached_property
    def world(self) -> World | None:
        """The model's names, with its variables bound to these values."""
        model = self.grounded
        return model.bound(self._verdict.assignment).world if self._verdict else None

    @cached_property
    def breakdown(self) -> list[dict[str, Any]]:
        """What each term of the objectives and each soft constraint adds."""
        return breakdown(self.grounded.program, self.world) if self.objective and self.world else []

    @cached_property
    def conflict(self) -> dict[str, Any] | None:
        """If no solution was found, a few constraints that short searches cannot meet together, or None."""
        return self.diagnose().conflict if self.diagnose else None

    def broken(self, most: int | None, sides: bool = True) -> list[tuple[list[dict[str, Any]], int]]:
        """For each broken statement, up to `most` of its violations, and how many it has."""
        model = self.grounded
        groups = self._verdict.first_violations(most) if self._verdict else []
        if groups and sides and self.world:
            add_sides(model.program, self.world, [v for examples, _ in groups for v in examples])
        return groups

    def explain(self) -> Explanation:
        return Explanation(self)

    def __getitem__(self, name: str) -> Any:
        if self.proximity is None:
            raise KeyError(f"there is no assignment, since {self._empty_domain}")
        if name in self._names:
            if name not in self._views and self._verdict:
                self._views[name] = self.grounded.view(name, self._verdict.assignment)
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
        arrays = self.grounded.arrays if self._verdict else []
        views = self._views | {array.name: _detached(array, self[array.name]) for array in arrays}
        lasting = ("values", "outputs", "violations", "conflict", "_text", "_tables")
        state = {name: getattr(self, name) for name in lasting} | vars(self) | {"_views": views}
        kept = {name: value for name, value in state.items() if name not in ("world", "_pictures")}
        return kept | dict.fromkeys(("_model", "_verdict", "diagnose"))

    def to_json(self, *, explain: bool = False) -> str:
        """The text that `--json` prints."""
        fields = {field: getattr(self, field) for field in _FIELDS}
        if explain:
            fields |= {"violations": self.explain().violations, "breakdown": self.breakdown}
        if self.conflict:
            fields["conflict"] = self.conflict
        if self.changes is not None:
            fields["changes"] = self.changes
        if self.solutions is not None:
            fields["solutions"] = [
                {field: getattr(solution, field) for field in ("objective", "values", "outputs")}
                for solution in self.solutions
            ]
        if self.history is not None:
            fields["history"] = self.history
        return json_lines(fields)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Result {self.status}, objective={self.objective}, proximity={self.proximity}>"


def judged(model: Grounded, assignment: Array, stats: dict[str, Any]) -> Result:
    """The result of a check."""
    return Result(model, model.assess(assignment), stats, statuses=("feasible", "violated"))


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
