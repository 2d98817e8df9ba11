"""A result as plain text, made for reading."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from lsm.formatting import describe, show

if TYPE_CHECKING:
    from lsm.compiler.ground.model import Assessment, Grounded
    from lsm.result import Result

_EXAMPLES = 5  # Violations shown for each constraint.

_MEANINGS = {
    "feasible": "every hard constraint holds",
    "optimal": "no better solution exists",
    "infeasible": "no solution exists",
    "unknown": "no solution was found, though one may still exist",
    "violated": "a hard constraint is broken",
}


def report(result: Result, model: Grounded, verdict: Assessment | None) -> str:
    broken = verdict.first_violations(_EXAMPLES) if verdict else []
    values, outputs = _values(result, model), _outputs(result)
    if values and not result.feasible and result.status != "violated":
        values.insert(0, "The closest assignment:")
    paragraphs = [
        list(_summary(result, model.empty_domain or _MEANINGS[result.status])),
        *(_solutions(result.solutions, model) if result.solutions else (values, outputs)),
        list(_violations("Violated", [group for group in broken if not group[0][0]["soft"]])),
        list(_violations("Soft constraints broken", [group for group in broken if group[0][0]["soft"]])),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _values(result: Result, model: Grounded) -> list[str]:
    edge_arrays = {array.name for array in model.arrays if array.over_edges}
    return [
        line
        for name, value in result.values.items()
        for line in describe(name, value, over_edges=name in edge_arrays)
    ]


def _outputs(result: Result) -> list[str]:
    return [line for name, value in result.outputs.items() for line in describe(name, value)]


def _solutions(solutions: Sequence[Result], model: Grounded) -> Iterator[list[str]]:
    for number, solution in enumerate(solutions, 1):
        objective = f", objective {', '.join(map(show, solution.objective))}" if solution.objective else ""
        yield [f"Solution {number:,}{objective}:", *_values(solution, model), *_outputs(solution)]


def _summary(result: Result, meaning: str) -> Iterator[str]:
    yield f"status:    {result.status} ({meaning})"
    if result.objective:
        yield f"objective: {', '.join(map(show, result.objective))}"
    if result.proximity:
        yield f"proximity: H = {show(result.proximity)}"
    if result.solutions:
        yield f"solutions: {len(result.solutions):,}"
    stats = result.stats
    if stats["backend"] is not None:
        steps = "1 step" if stats["steps"] == 1 else f"{stats['steps']:,} steps"
        yield (
            f"search:    {steps} in {stats['search_seconds']:.2f} s"
            f"{', interrupted' if result.interrupted else ''}"
            f" ({stats['backend']}, seed {stats['seed']}; compiled in {stats['compile_seconds']:.2f} s)"
        )


def _violations(title: str, statements: Sequence[tuple[list[dict[str, Any]], int]]) -> Iterator[str]:
    if statements:
        yield f"{title} ({sum(count for _, count in statements):,}):"
    for examples, count in statements:
        for violation in examples:
            yield f"  {_label(violation)} (line {violation['line']}): h = {show(violation['h'])}"
        if count > len(examples):
            yield f"  ... and {count - len(examples):,} more on line {examples[0]['line']}"


def _label(violation: dict[str, Any]) -> str:
    index = ", ".join(f"{name} = {show(value)}" for name, value in violation["index"].items())
    return (violation["name"] or "constraint") + (f" [{index}]" if index else "")
