"""A result as one self-contained web page. It has no scripts, and all that comes from a user is escaped."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from lsm.export import markup
from lsm.export.markup import MOST_COLUMNS, MOST_ROWS, STYLE, Html, folded, quiet, tag
from lsm.export.tables import Table, records
from lsm.formatting import show, show_entry, show_index
from lsm.pictures.convergence import Convergence
from lsm.pictures.images import NO_MATPLOTLIB, has_matplotlib
from lsm.report import conflict_title, conflict_turns, meaning, term_note

if TYPE_CHECKING:
    from lsm.pictures.kinds import Picture
    from lsm.result import Result

_MOST_TABLES, _EXAMPLES, _MOST_STATEMENTS = 20, 25, 100


def page(result: Result, pictures: Sequence[Picture], tables: Iterable[Table]) -> str:
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f"{tag('title', f'{_name(result)}: {result.status}')}</head>\n"
        f"<body>{fragment(result, pictures, tables)}</body></html>\n"
    )


def fragment(result: Result, pictures: Sequence[Picture], tables: Iterable[Table]) -> str:
    course = [picture for picture in pictures if isinstance(picture, Convergence)]
    parts = [
        *_summary(result),
        *_conflict(result),
        *_figures(picture for picture in pictures if picture not in course),
        *_changes(result),
        *_breakdown(result),
        *_violations(result),
        *_figures(course),
        *[quiet("p", f"There are no pictures, since {NO_MATPLOTLIB}")] * (not has_matplotlib()),
        *_values(result, list(tables)),
    ]
    return tag("div", tag("style", Html(STYLE)), Html("\n".join(parts)), class_="lsm")


def _name(result: Result) -> str:
    statements = result.grounded.program.statements
    name = os.path.basename(statements[0].place.file) if statements else ""
    return name.removesuffix(".lsm") if name.endswith(".lsm") else "Result"


def _summary(result: Result) -> Iterator[Html]:
    stats, tone = result.stats, "good" if result.feasible else "bad"
    yield tag("h1", _name(result))
    yield tag("p", tag("b", result.status, class_=tone), f": {meaning(result)}")
    figures = [("changes", f"{stats['changes']:,}")] if "changes" in stats else []
    figures += [(_objective(result, rank), show(value)) for rank, value in enumerate(result.objective)]
    figures += [("proximity H", show(result.proximity))] * bool(result.proximity)
    if stats["backend"] is not None:
        figures += [("search", f"{stats['search_seconds']:.2f} s"), ("steps", f"{stats['steps']:,}")]
        figures += [("backend, seed", f"{stats['backend']}, {stats['seed']}")]
    yield tag("dl", *(tag("div", tag("dt", name), tag("dd", value)) for name, value in figures))


def _objective(result: Result, rank: int) -> str:
    sense = "maximised" if result.grounded.objectives[rank].maximize else "minimised"
    return f"objective{f' {rank + 1}' * (len(result.objective) > 1)}, {sense}"


def _figures(pictures: Iterable[Picture]) -> Iterator[Html]:
    for picture in pictures if has_matplotlib() else ():
        from lsm.pictures.figures import svg_of

        yield tag("h2", picture.title)
        yield Html(svg_of(picture))


def _conflict(result: Result) -> Iterator[Html]:
    if conflict := result.conflict:
        yield tag("h2", conflict_title(conflict))
        rows = [
            (c["line"] or "", c["name"] or "", tag("code", c["text"] or ""), conflict_turns(c))
            for c in conflict["constraints"]
        ]
        yield markup.table(("line", "name", "constraint", "for"), rows, len(rows), "full")


def _changes(result: Result) -> Iterator[Html]:
    if changes := result.changes:
        yield tag("h2", "Changed from the start")
        rows = [(show_entry(c["name"], c["key"]), c["before"], c["after"]) for c in changes[:MOST_ROWS]]
        yield markup.table(("entry", "before", "after"), rows, len(changes))


def _breakdown(result: Result) -> Iterator[Html]:
    for rank, total in enumerate(result.objective if result.breakdown else ()):
        entries = [entry for entry in result.breakdown if entry["objective"] == rank][:MOST_ROWS]
        largest, rows = max(abs(part["value"] or 0) for e in entries for part in (e, *e["parts"])) or 1, []
        for entry in entries:
            term = f"soft {entry['term']}" if entry["soft"] else entry["term"]
            label = Html(tag("code", term) + quiet("span", f" {term_note(entry)}"))
            rows.append(tag("tr", *_bar(label, entry["value"], largest, entry["soft"])))
            for part in entry["parts"][:5] if len(entry["parts"]) > 1 else []:
                cells = _bar(show_index(part["index"]), part["value"], largest, entry["soft"])
                rows.append(tag("tr", *cells, class_="part"))
        yield tag("h2", f"{_objective(result, rank).capitalize()}: {show(total)}")
        yield tag("div", tag("table", *rows), class_="full scroll")


def _bar(label: str, value: float | None, largest: float, is_soft: bool) -> list[Html]:
    bar = tag("div", class_="soft" * is_soft, style=f"width: {100 * abs(value or 0) / largest:.1f}%")
    return [tag("td", label), tag("td", show(value), class_="number"), tag("td", bar, class_="bar")]


def _violations(result: Result) -> Iterator[Html]:
    groups = result.broken(_EXAMPLES)
    for soft, title in ((False, "Violated"), (True, "Soft constraints broken")):
        statements = [group for group in groups if group[0][0]["soft"] == soft]
        if total := sum(count for _, count in statements):
            yield tag("h2", f"{title}: {total:,}")
        for examples, count in statements[:_MOST_STATEMENTS]:
            rows = [
                (
                    show_index(v["index"]),
                    tag("div", *map(_side, v["sides"])),
                    v["h"],
                    *[v.get("penalty")] * soft,
                )
                for v in examples
            ]
            table = markup.table(("where", "needs", "h", *["penalty"] * soft), rows, count, "full")
            name, note = examples[0]["name"] or "constraint", f"line {examples[0]['line']}, {count:,} broken"
            yield folded(name, note, table, is_open=not soft or total <= 15)


def _side(side: dict[str, Any]) -> Html:
    values = f"{show(side['left'])} {side['operator']} {show(side['right'])} "
    return tag("div", values, quiet("code", side["text"]))


def _values(result: Result, tables: list[Table]) -> Iterator[Html]:
    if tables:
        yield tag("h2", "Values")
    if singles := [(table.name, table.values[0]) for table in tables if not table.keys and table.values]:
        yield markup.table(("name", "value"), singles, len(singles))
    for table in [table for table in tables if table.keys][:_MOST_TABLES]:
        headings, rows, count = _rows(table, result.outputs.get(table.name))
        yield folded(table.name, f"{count:,} rows", markup.table(headings, rows, count), is_open=count <= 12)


def _rows(table: Table, output: object) -> tuple[list[Any], list[tuple[Any, ...]], int]:
    """The headings, the first rows, and how many there are."""
    columns = records(table.name, output)
    if not columns and table.fits_grid(MOST_ROWS, MOST_COLUMNS):
        keys, across, cells = table.grid()
        rows = [(key, *row) for key, row in zip(keys, cells, strict=True)]
        return [table.headings[0], *across], rows, len(rows)
    columns = columns or table.columns
    rows = list(islice(zip(*columns.values(), strict=True), MOST_ROWS))
    return list(columns), rows, max(map(len, columns.values()))
