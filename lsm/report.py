"""A result as plain text, made for reading."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from lsm.export.tables import key_columns
from lsm.formatting import describe, describe_array, printable, show, show_entry, show_index, show_sides

if TYPE_CHECKING:
    from lsm.result import Result

_EXAMPLES, _EXPLAINED = 5, 20  # violations shown for each constraint
_CHANGES, _LONGEST = 20, 200
_SMALL = 100_000  # nodes

_MEANINGS = {
    "feasible": "every hard constraint holds",
    "optimal": "no better solution exists",
    "infeasible": "no solution exists",
    "unknown": "no solution was found, though one may still exist",
    "violated": "a hard constraint is broken",
}


def report(result: Result, explain: bool = False) -> str:
    conflict = list(_conflict(result.conflict)) if result.conflict else []
    # The two sides of a violation take another pass through the model, which a large one has to ask for.
    has_sides = explain or len(result.grounded.circuit) < _SMALL
    broken = result.broken(_EXPLAINED if explain else _EXAMPLES, has_sides)
    values, outputs = list(_values(result)), _outputs(result)
    if values and not result.feasible and result.status != "violated":
        values.insert(0, "The closest assignment:")
    paragraphs = [
        list(_summary(result)),
        conflict,
        *(_solutions(result.solutions) if result.solutions else (values, outputs)),
        list(_changes(result.changes or [])),
        *(_breakdown(result, rank) for rank in range(len(result.objective) if explain else 0)),
        list(_violations("Violated", [group for group in broken if not group[0][0]["soft"]])),
        list(_violations("Soft constraints broken", [group for group in broken if group[0][0]["soft"]])),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def meaning(result: Result) -> str:
    """Of its status."""
    is_limited = result.stats.get("fixed") and result.status in ("optimal", "infeasible")
    limit = " with the fixed values" if is_limited else ""
    return result.grounded.empty_domain or _MEANINGS[result.status] + limit


def conflict_title(conflict: Mapping[str, Any]) -> str:
    is_one = [constraint["count"] for constraint in conflict["constraints"]] == [1]
    if conflict["proved"]:
        return "This constraint cannot hold" if is_one else "These constraints cannot all hold"
    return f"Short searches could not meet {'even this' if is_one else 'even these together'} (no proof)"


def conflict_turns(constraint: Mapping[str, Any]) -> str:
    """Which turns of its loops take part."""
    count, indices = constraint["count"], list(filter(None, constraint["indices"]))
    if count > len(indices) > 0 and count == constraint["of"]:
        return f"all {count:,} turns"
    more = f" and {count - len(indices):,} more of {constraint['of']:,}" if count > len(indices) > 0 else ""
    return ", ".join(f"[{show_index(index)}]" for index in indices) + more


def _label(violation: Mapping[str, Any]) -> str:
    index = show_index(violation["index"])
    return (violation["name"] or "constraint") + (f" [{index}]" if index else "")


def _conflict(conflict: Mapping[str, Any]) -> Iterator[str]:
    yield f"{conflict_title(conflict)}:"
    for constraint in conflict["constraints"]:
        line = constraint["line"] and f"line {constraint['line']}"
        text = ": ".join(filter(None, (line, constraint["name"], constraint["text"])))
        yield printable(f"  {text}")[:_LONGEST]
        if turns := conflict_turns(constraint):
            yield f"    for {turns}"


def _changes(changes: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    if changes:
        yield "Changed from the start:"
    for change in changes[:_CHANGES]:
        entry = show_entry(change["name"], change["key"])
        yield f"  {entry}: {_difference(change['before'], change['after'])}"
    if len(changes) > _CHANGES:
        yield f"  ... and {len(changes) - _CHANGES:,} more"


def _difference(before: Any, after: Any) -> str:
    if not isinstance(before, list):
        return f"{show(before)} -> {show(after)}"
    old, new = ({repr(member): member for member in members} for members in (before, after))
    lost = [member for key, member in old.items() if key not in new]
    gained = [member for key, member in new.items() if key not in old]
    is_reordered = [key for key in old if key in new] != [key for key in new if key in old]
    parts = [f"{verb} {show(members)}" for verb, members in (("lost", lost), ("gained", gained)) if members]
    return ", ".join(parts + ["reordered"] * is_reordered)


def term_note(entry: Mapping[str, Any]) -> str:
    return f"line {entry['line']}" + (f", {entry['broken'] or 0:,} broken" if entry["soft"] else "")


def _breakdown(result: Result, rank: int) -> list[str]:
    rows = []
    for entry in (entry for entry in result.breakdown if entry["objective"] == rank):
        term = f"{'soft ' * entry['soft']}{show(entry['term'])} ({term_note(entry)})"
        rows.append((show(entry["value"]), term))
        parts = entry["parts"][:_EXAMPLES] if len(entry["parts"]) > 1 else []
        rows += [("", f"  {show(part['value'])} at {show_index(part['index'])}") for part in parts]
    width = max((len(value) for value, _ in rows), default=0)
    title = f"Objective{f' {rank + 1}' * (len(result.objective) > 1)} = {show(result.objective[rank])}:"
    return [title, *(f"  {value:>{width}}  {text}" for value, text in rows)]


def _values(result: Result) -> Iterator[str]:
    model = result.grounded
    for array in model.arrays if result.proximity is not None else ():
        values = array.values(result.assignment)
        if array.layout.axes:
            yield from describe_array(array.name, key_columns(model, array), values, array.over_edges)
        else:
            yield from describe(array.name, values[0])


def _outputs(result: Result) -> list[str]:
    return [line for name, value in result.outputs.items() for line in describe(name, value)]


def _solutions(solutions: Sequence[Result]) -> Iterator[list[str]]:
    for number, solution in enumerate(solutions, 1):
        objective = f", objective {', '.join(map(show, solution.objective))}" if solution.objective else ""
        yield [f"Solution {number:,}{objective}:", *_values(solution), *_outputs(solution)]


def _summary(result: Result) -> Iterator[str]:
    yield f"status:    {result.status} ({meaning(result)})"
    if result.objective:
        yield f"objective: {', '.join(map(show, result.objective))}"
    if result.proximity:
        yield f"proximity: H = {show(result.proximity)}"
    if result.changes is not None:
        yield f"changes:   {result.stats['changes']:,}"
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
            figures = [f"h = {show(violation['h'])}"]
            figures += [f"penalty {show(violation['penalty'])}"] if "penalty" in violation else []
            figures += [f"needs {show_sides(violation['sides'])}"] if violation.get("sides") else []
            yield f"  {_label(violation)} (line {violation['line']}): {', '.join(figures)}"
        if count > len(examples):
            yield f"  ... and {count - len(examples):,} more on line {examples[0]['line']}"
