"""A result as plain text, made for reading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from lsm.formatting import describe, show

if TYPE_CHECKING:
    from lsm.compiler.ground import Grounded
    from lsm.result import Result, Violation

_EXAMPLES = 5  # Violations shown for each constraint.

_MEANINGS = {
    "feasible": "every hard constraint holds",
    "optimal": "no better solution exists",
    "infeasible": "no solution exists",
    "unknown": "no solution was found, though one may still exist",
    "violated": "a hard constraint is broken",
}


def report(result: Result, model: Grounded) -> str:
    edge_arrays = {array.name for array in model.arrays if array.over_edges}
    values = [
        line
        for name, value in result.values.items()
        for line in describe(name, value, over_edges=name in edge_arrays)
    ]
    if values and not result.feasible and result.status != "violated":
        values.insert(0, "The closest assignment:")
    paragraphs = [
        list(_summary(result, model.empty_domain or _MEANINGS[result.status])),
        values,
        [line for name, value in result.outputs.items() for line in describe(name, value)],
        list(_violations("Violated", [v for v in result.violations if not v.soft])),
        list(_violations("Soft constraints broken", [v for v in result.violations if v.soft])),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _summary(result: Result, meaning: str) -> Iterator[str]:
    yield f"status:    {result.status} ({meaning})"
    if result.objective:
        yield f"objective: {', '.join(map(show, result.objective))}"
    if result.proximity:
        yield f"proximity: H = {show(result.proximity)}"
    stats = result.stats
    if stats["backend"] is not None:
        steps = "1 step" if stats["steps"] == 1 else f"{stats['steps']:,} steps"
        yield (
            f"search:    {steps} in {stats['search_seconds']:.2f} s"
            f"{', interrupted' if result.interrupted else ''}"
            f" ({stats['backend']}, seed {stats['seed']}; compiled in {stats['compile_seconds']:.2f} s)"
        )


def _violations(title: str, violations: Sequence[Violation]) -> Iterator[str]:
    if not violations:
        return
    yield f"{title} ({len(violations):,}):"
    totals = Counter((violation.name, violation.line) for violation in violations)
    seen: Counter[object] = Counter()
    for violation in violations:
        constraint = violation.name, violation.line
        seen[constraint] += 1
        if seen[constraint] <= _EXAMPLES:
            yield f"  {_label(violation)} (line {violation.line}): h = {show(violation.h)}"
        if seen[constraint] == _EXAMPLES < totals[constraint]:
            yield f"  ... and {totals[constraint] - _EXAMPLES:,} more on line {violation.line}"


def _label(violation: Violation) -> str:
    index = ", ".join(f"{name} = {show(value)}" for name, value in violation.index.items())
    return (violation.name or "constraint") + (f" [{index}]" if index else "")
