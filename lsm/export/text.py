"""A result as one CSV table, with a row for each entry of each variable and output."""

import csv
import io
import re
from collections.abc import Sequence

from lsm.export.tables import Table, as_cell, distinct_names

FIRST, LAST = "variable", "value"
# A spreadsheet would run such a cell as a formula. An apostrophe before it marks it as text.
_FORMULA = re.compile(r"['\s]*[=+\-@]|'*[\t\r]")


def to_csv(tables: Sequence[Table], separator: str) -> bytes:
    columns = {table.name: table.long(keep_empty=True) for table in tables}
    keys = [list(long)[:-1] for long in columns.values()]
    width = max(map(len, keys), default=0)
    options = [dict.fromkeys(names[at] for names in keys if at < len(names)) for at in range(width)]
    telling = ([name for name in names if not name.startswith("index")] or ["index"] for names in options)
    headings = distinct_names(map("/".join, telling), FIRST, LAST)
    writer = csv.writer(file := io.StringIO(), delimiter=separator)
    writer.writerow([FIRST, *headings, LAST])
    for name, long in columns.items():
        *parts, values = (list(map(_text, column)) for column in long.values())
        blank = [[""] * len(values)] * (width - len(parts))
        writer.writerows(zip([name] * len(values), *parts, *blank, values, strict=True))
    text = file.getvalue()
    # Without the mark Excel misreads all but ASCII, and with it some programs misread the first heading.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace")


def marked(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _text(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    return marked(value) if isinstance(value, str) else as_cell(value)
