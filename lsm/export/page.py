"""A result as one self-contained web page. It has no scripts, and all that comes from a user is escaped."""

from __future__ import annotations

import html
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from lsm.export.tables import Table, records
from lsm.formatting import printable, show, show_entry, show_index
from lsm.pictures.images import NO_MATPLOTLIB, has_matplotlib
from lsm.report import conflict_title, conflict_turns, meaning, term_note

if TYPE_CHECKING:
    from lsm.pictures.kinds import Picture
    from lsm.result import Result

_MOST_ROWS, _MOST_COLUMNS, _MOST_TABLES, _EXAMPLES, _MOST_STATEMENTS, _LONGEST = 200, 60, 20, 25, 100, 300

_STYLE = """
.lsm { font: 15px/1.45 system-ui, "Segoe UI", sans-serif; color: #1f2933; background: #fff; max-width: 940px;
  margin: 0 auto; padding: 24px; overflow-wrap: anywhere; }
.lsm h1 { font-size: 24px; margin: 0; }
.lsm h2 { font-size: 17px; margin: 32px 0 10px; padding-bottom: 4px; border-bottom: 1px solid #e4e7eb; }
.lsm p { margin: 6px 0; }
.lsm .quiet, .lsm dt, .lsm .part { color: #616e7c; }
.lsm .good { color: #237042; } .lsm .bad { color: #c53030; }
.lsm dl { display: flex; flex-wrap: wrap; gap: 10px; margin: 16px 0 0; }
.lsm dl div { background: #f5f7fa; border-radius: 6px; padding: 8px 16px; }
.lsm dt { font-size: 13px; } .lsm dd { margin: 0; font-size: 20px; font-weight: 600; }
.lsm svg { max-width: 100%; height: auto; display: block; }
.lsm .scroll { overflow: auto; max-height: 560px; margin: 6px 0 12px; }
.lsm table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
.lsm .full table { width: 100%; } .lsm .full.scroll { max-height: none; }
.lsm th, .lsm td { padding: 3px 10px; text-align: left; vertical-align: top;
  border-bottom: 1px solid #f0f2f5; }
.lsm th { position: sticky; top: 0; background: #f5f7fa; font-weight: 600; white-space: nowrap; }
.lsm td { overflow-wrap: break-word; } .lsm .number { text-align: right; white-space: nowrap; }
.lsm .part td { border: 0; padding-block: 0; font-size: 13px; }
.lsm .part td:first-child { padding-left: 28px; }
.lsm .bar { width: 22%; vertical-align: middle; }
.lsm .bar div { height: 10px; background: #2b6cb0; border-radius: 2px; }
.lsm .part .bar div { height: 6px; background: #a9c4e2; } .lsm .bar .soft { background: #f28e2b; }
.lsm .part .bar .soft { background: #f9cf9f; }
.lsm code { font: 13px ui-monospace, Consolas, monospace; }
.lsm summary { cursor: pointer; padding: 3px 0; }
"""


class _Html(str):
    """Text that is markup already."""


def _tag(name: str, *children: object, **attributes: str) -> _Html:
    inside = "".join(c if isinstance(c, _Html) else html.escape(printable(_cut(str(c)))) for c in children)
    listed = "".join(
        f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items() if value
    )
    return _Html(f"<{name}{listed}>{inside}</{name}>")


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def page(result: Result, pictures: Sequence[Picture], tables: Iterable[Table]) -> str:
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f"{_tag('title', f'{_name(result)}: {result.status}')}</head>\n"
        f"<body>{fragment(result, pictures, tables)}</body></html>\n"
    )


def fragment(result: Result, pictures: Sequence[Picture], tables: Iterable[Table]) -> str:
    conflict = list(_conflict(result))
    course = pictures[len(pictures) - bool(result.trace) :]
    parts = [
        *_summary(result),
        *conflict,
        *_figures(pictures[: len(pictures) - len(course)]),
        *_changes(result),
        *_breakdown(result),
        *_violations(result),
        *_figures(course),
        *(
            []
            if has_matplotlib()
            else [_tag("p", f"There are no pictures, since {NO_MATPLOTLIB}", class_="quiet")]
        ),
        *_values(result, list(tables)),
    ]
    return _tag("div", _tag("style", _Html(_STYLE)), _Html("\n".join(parts)), class_="lsm")


def _name(result: Result) -> str:
    statements = result.grounded.program.statements
    name = os.path.basename(statements[0].place.file) if statements else ""
    return name.removesuffix(".lsm") if name.endswith(".lsm") else "Result"


def _summary(result: Result) -> Iterator[_Html]:
    stats, tone = result.stats, "good" if result.feasible else "bad"
    yield _tag("h1", _name(result))
    yield _tag(
        "p",
        _tag("b", result.status, class_=tone),
        f": {meaning(result)}",
    )
    figures = [("changes", f"{stats['changes']:,}")] if "changes" in stats else []
    figures += [(_objective(result, rank), show(value)) for rank, value in enumerate(result.objective)]
    figures += [("proximity H", show(result.proximity))] * bool(result.proximity)
    if stats["backend"] is not None:
        figures += [("search", f"{stats['search_seconds']:.2f} s"), ("steps", f"{stats['steps']:,}")]
        figures += [("backend, seed", f"{stats['backend']}, {stats['seed']}")]
    yield _tag("dl", *(_tag("div", _tag("dt", name), _tag("dd", value)) for name, value in figures))


def _objective(result: Result, rank: int) -> str:
    sense = "maximised" if result.grounded.objectives[rank].maximize else "minimised"
    return f"objective{f' {rank + 1}' * (len(result.objective) > 1)}, {sense}"


def _figures(pictures: Sequence[Picture]) -> Iterator[_Html]:
    for picture in pictures if has_matplotlib() else ():
        from lsm.pictures.figures import svg_of

        yield _tag("h2", picture.title)
        yield _Html(svg_of(picture))


def _conflict(result: Result) -> Iterator[_Html]:
    if conflict := result.conflict:
        yield _tag("h2", conflict_title(conflict))
        rows = [
            (c["line"] or "", c["name"] or "", _tag("code", c["text"] or ""), conflict_turns(c))
            for c in conflict["constraints"]
        ]
        yield _table(("line", "name", "constraint", "for"), rows, len(rows), "full")


def _changes(result: Result) -> Iterator[_Html]:
    if changes := result.changes:
        yield _tag("h2", "Changed from the start")
        rows = [
            (show_entry(c["name"], c["key"]), _plain(c["before"]), _plain(c["after"]))
            for c in changes[:_MOST_ROWS]
        ]
        yield _table(("entry", "before", "after"), rows, len(changes))


def _breakdown(result: Result) -> Iterator[_Html]:
    for rank, total in enumerate(result.objective if result.breakdown else ()):
        entries = [entry for entry in result.breakdown if entry["objective"] == rank][:_MOST_ROWS]
        largest, rows = max(abs(part["value"] or 0) for e in entries for part in (e, *e["parts"])) or 1, []
        for entry in entries:
            term = f"soft {entry['term']}" if entry["soft"] else entry["term"]
            note = term_note(entry)
            lines = [
                (_tag("td", _tag("code", term), _tag("span", f" {note}", class_="quiet")), entry["value"], "")
            ]
            parts = entry["parts"][:5] if len(entry["parts"]) > 1 else []
            lines += [(_tag("td", show_index(part["index"])), part["value"], "part") for part in parts]
            for label, value, kind in lines:
                bar = _tag(
                    "div",
                    class_="soft" * entry["soft"],
                    style=f"width: {100 * abs(value or 0) / largest:.1f}%",
                )
                cells = label, _tag("td", show(value), class_="number"), _tag("td", bar, class_="bar")
                rows.append(_tag("tr", *cells, class_=kind))
        yield _tag("h2", f"{_objective(result, rank).capitalize()}: {show(total)}")
        yield _tag("div", _tag("table", *rows), class_="full scroll")


def _violations(result: Result) -> Iterator[_Html]:
    groups = result.broken(_EXAMPLES)
    for soft, title in ((False, "Violated"), (True, "Soft constraints broken")):
        if statements := [group for group in groups if group[0][0]["soft"] == soft]:
            yield _tag("h2", f"{title}: {sum(count for _, count in statements):,}")
        for examples, count in statements[:_MOST_STATEMENTS]:
            first = examples[0]
            rows = [
                (show_index(v["index"]), _sides(v["sides"]), v["h"], *[v.get("penalty")] * soft)
                for v in examples
            ]
            name = _tag("b", first["name"] or "constraint")
            summary = _tag(
                "summary", name, _tag("span", f" line {first['line']}, {count:,} broken", class_="quiet")
            )
            table = _table(("where", "needs", "h", *["penalty"] * soft), rows, count, "full")
            yield _tag(
                "details", summary, table, open="open" * (not soft or sum(n for _, n in statements) <= 15)
            )


def _sides(sides: list[dict[str, Any]]) -> _Html:
    return _tag(
        "div",
        *(
            _tag(
                "div",
                f"{show(s['left'])} {s['operator']} {show(s['right'])} ",
                _tag("code", s["text"], class_="quiet"),
            )
            for s in sides
        ),
    )


def _values(result: Result, tables: list[Table]) -> Iterator[_Html]:
    if tables:
        yield _tag("h2", "Values")
    if singles := [(t.name, t.values[0]) for t in tables if not t.keys and t.values]:
        yield _table(("name", "value"), singles, len(singles))
    for table in [table for table in tables if table.keys][:_MOST_TABLES]:
        if columns := records(table.name, result.outputs.get(table.name)):
            headings, rows = (
                list[Any](columns),
                list(zip(*(c[:_MOST_ROWS] for c in columns.values()), strict=True)),
            )
            count = len(result.outputs[table.name])
        elif (
            table.is_grid and table.shape and table.shape[1] <= _MOST_COLUMNS and table.shape[0] <= _MOST_ROWS
        ):
            keys, across, cells = table.grid()
            headings, count = [table.headings[0], *across], len(keys)
            rows = [(key, *row) for key, row in zip(keys, cells, strict=True)]
        else:
            headings, count = [*table.headings, table.name], len(table.values)
            rows = list(zip(*(column[:_MOST_ROWS] for column in (*table.keys, table.values)), strict=True))
        summary = _tag("summary", _tag("b", table.name), _tag("span", f" {count:,} rows", class_="quiet"))
        yield _tag("details", summary, _table(headings, rows, count), open="open" * (count <= 12))


def _plain(value: object) -> _Html:
    """A list in full, as far as a cell of a page can bear."""
    if isinstance(value, list) and value:
        more = f", and {len(value) - _MOST_ROWS:,} more" * (len(value) > _MOST_ROWS)
        return _tag(
            "span", *(", " * bool(at) + show(item) for at, item in enumerate(value[:_MOST_ROWS])), more
        )
    return _tag("span", value if isinstance(value, str) else show(value))


def _table(headings: Sequence[Any], rows: Sequence[Sequence[Any]], count: int, kind: str = "") -> _Html:
    headings, rows = headings[: _MOST_COLUMNS + 1], [row[: _MOST_COLUMNS + 1] for row in rows[:_MOST_ROWS]]
    kinds = ["number" * all(type(row[at]) in (int, float) for row in rows) for at in range(len(headings))]

    def line(tag: str, cells: Sequence[Any]) -> _Html:
        shown = (
            cell if isinstance(cell, str) else _plain(cell) if isinstance(cell, list) else show(cell)
            for cell in cells
        )
        return _tag("tr", *(_tag(tag, cell, class_=kind) for cell, kind in zip(shown, kinds, strict=True)))

    more = [_tag("p", f"… and {count - len(rows):,} more", class_="quiet")] * (count > len(rows))
    table = _tag("table", line("th", headings), *(line("td", row) for row in rows))
    return _tag("div", table, *more, class_=f"{kind} scroll")
