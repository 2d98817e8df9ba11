"""HTML in which all text is escaped, and tables that are cut to what a page can bear."""

import html
from collections.abc import Sequence
from typing import Any

from lsm.formatting import printable, show

MOST_ROWS, MOST_COLUMNS, _LONGEST = 200, 60, 300

STYLE = """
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


class Html(str):
    """Text that is markup already."""


def tag(name: str, *children: object, **attributes: str) -> Html:
    """An attribute that is empty is left out, and `class_` stands for `class`."""
    inside = "".join(child if isinstance(child, Html) else _escaped(str(child)) for child in children)
    pairs = (f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items() if value)
    return Html(f"<{name}{''.join(pairs)}>{inside}</{name}>")


def quiet(name: str, text: str) -> Html:
    return tag(name, text, class_="quiet")


def folded(title: str, note: str, content: Html, is_open: bool) -> Html:
    summary = tag("summary", tag("b", title), quiet("span", f" {note}"))
    return tag("details", summary, content, open="open" * is_open)


def table(headings: Sequence[Any], rows: Sequence[Sequence[Any]], count: int, kind: str = "") -> Html:
    """`rows` are the first of `count`."""
    headings, rows = headings[: MOST_COLUMNS + 1], [row[: MOST_COLUMNS + 1] for row in rows[:MOST_ROWS]]
    kinds = ["number" * all(type(row[at]) in (int, float) for row in rows) for at in range(len(headings))]

    def line(name: str, cells: Sequence[Any]) -> Html:
        pairs = zip(cells, kinds, strict=True)
        return tag("tr", *(tag(name, _cell(cell), class_=kind) for cell, kind in pairs))

    more = [quiet("p", f"… and {count - len(rows):,} more")] * (count > len(rows))
    grid = tag("table", line("th", headings), *(line("td", row) for row in rows))
    return tag("div", grid, *more, class_=f"{kind} scroll")


def _cell(value: object) -> str:
    if not (isinstance(value, list) and value):
        return value if isinstance(value, str) else show(value)
    more = f", and {len(value) - MOST_ROWS:,} more" * (len(value) > MOST_ROWS)
    return tag("span", *(", " * bool(at) + show(item) for at, item in enumerate(value[:MOST_ROWS])), more)


def _escaped(text: str) -> str:
    return html.escape(printable(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"))
