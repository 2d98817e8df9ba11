"""Values as text for people: short, aligned, and free of terminal control codes."""

import json
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice, zip_longest
from typing import Any

Columns = Sequence[Sequence[Any]]

WIDTH = min(100, shutil.get_terminal_size((100, 0)).columns)
_MAX_LINES = 6
_MAX_GRID_ROWS = 40
_MAX_WORD = 60
_MAX_FIELDS = 5


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def show(value: object) -> str:
    """A value on one line, cut short if it is long."""
    match value:
        case None:
            return "undefined"
        case bool():
            return "true" if value else "false"
        case float():
            return f"{value:.12g}"
        case list() | tuple():
            return _cut(f"[{', '.join(map(show, value[:_MAX_WORD]))}]")
        case dict():
            pairs = islice(value.items(), _MAX_WORD)
            return _cut(f"{{{', '.join(f'{show(key)}: {show(item)}' for key, item in pairs)}}}")
    return _cut(printable(str(value)[: _MAX_WORD + 1])) or '""'


def show_index(index: Mapping[str, object]) -> str:
    """A row is shown with its first few fields, which is what tells it from the others."""

    def fields(row: dict[str, object]) -> str:
        shown = [f"{name}: {show(value)}" for name, value in islice(row.items(), _MAX_FIELDS)]
        return f"{{{', '.join(shown + ['...'] * (len(row) > _MAX_FIELDS))}}}"

    return ", ".join(f"{name} = {fields(v) if isinstance(v, dict) else show(v)}" for name, v in index.items())


def show_entry(name: str, key: Sequence[object]) -> str:
    return printable(str(name)) + (f"[{', '.join(map(show, key))}]" if key else "")


def show_sides(sides: Sequence[Mapping[str, Any]]) -> str:
    """Where there are several, each has to say which comparison it is."""
    values = [f"{show(side['left'])} {side['operator']} {show(side['right'])}" for side in sides]
    told = (f"{text} ({show(side['text'])})" for text, side in zip(values, sides, strict=True))
    return "; ".join(told if len(sides) > 1 else values)


def describe(name: str, value: object) -> list[str]:
    """The lines that show a value in the form that it has in JSON."""
    if isinstance(value, list):
        return _wrap(f"{name} = [", map(show, value), len(value), closing="]")
    if not isinstance(value, dict):
        return [f"{name} = {show(value)}"]
    entries = list(_entries(value))
    keys = list(zip_longest(*(key for key, _ in entries), fillvalue=""))
    return describe_array(name, keys, [item for _, item in entries])


def describe_array(name: str, keys: Columns, values: Sequence[Any], over_edges: bool = False) -> list[str]:
    """`keys` has a column for each part of a key. Only the entries that are shown are formatted."""
    count, rows = len(values), zip(*keys, strict=True)
    if 0 < count <= _MAX_GRID_ROWS and all(isinstance(item, list) for item in values):
        lists = zip(rows, values, strict=True)
        return [line for key, item in lists for line in describe(show_entry(name, key), item)]
    if count and len(keys) == 2 and not over_edges and _is_dense(*keys):
        return [f"{name} =", *_grid(keys, values)]

    def label(key: tuple[object, ...]) -> str:
        joined = ("-" if over_edges else ", ").join(map(show, key))
        return joined if over_edges or len(key) == 1 else f"({joined})"

    if set(map(type, values)) == {bool}:
        chosen = sum(values)
        opening = f"{name}: {chosen:,} of {count:,} {'edges chosen' if over_edges else 'true'}"
        return _wrap(f"{opening}: ", map(label, compress(rows, values)), chosen) if chosen else [opening]
    words = (f"{label(key)}: {show(item)}" for key, item in zip(rows, values, strict=True))
    return _wrap(f"{name} = {{", words, count, closing="}")


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Aligned lines: the first column to the left, and the others to the right."""
    columns = [_pad(list(cells), right=number > 0) for number, cells in enumerate(zip(*rows, strict=True))]
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def json_lines(fields: Mapping[str, object]) -> str:
    """A JSON object with one line for each field."""
    lines = (f'"{name}": {json.dumps(value, allow_nan=False)}' for name, value in fields.items())
    return "{" + ",\n ".join(lines) + "}\n"


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_WORD else f"{text[: _MAX_WORD - 3]}..."


def _entries(
    array: Mapping[Any, Any], prefix: tuple[object, ...] = ()
) -> Iterator[tuple[tuple[object, ...], Any]]:
    for key, item in array.items():
        if isinstance(item, dict):
            yield from _entries(item, (*prefix, key))
        else:
            yield (*prefix, key), item


def _is_dense(down: Sequence[Any], across: Sequence[Any]) -> bool:
    """Whether enough pairs of keys exist for a grid to be worth its space."""
    return 3 * len(down) >= len(set(down)) * len(set(across))


def _grid(keys: Columns, values: Sequence[Any]) -> list[str]:
    down, across = (list(dict.fromkeys(column)) for column in keys)
    rows: dict[Any, dict[Any, Any]] = {key: {} for key in down[:_MAX_GRID_ROWS]}
    for row, key, value in zip(*keys, values, strict=True):
        if row in rows:
            rows[row][key] = value

    def cell(row: Mapping[Any, Any], key: object) -> str:
        if key not in row:
            return ""
        return ".X"[row[key]] if isinstance(row[key], bool) else show(row[key])

    lines, shown = _pad(["", *map(show, rows)], right=False), 0
    for key in across:
        column = _pad([show(key), *(cell(row, key) for row in rows.values())], right=True)
        if shown and _width(f"  {lines[0]} {column[0]}") > WIDTH:
            break
        lines = [f"{line} {text}" for line, text in zip(lines, column, strict=True)]
        shown += 1
    if len(rows) < len(down) or shown < len(across):
        lines.append(f"... showing {len(rows)} of {len(down):,} rows and {shown} of {len(across):,} columns")
    return [f"  {line}".rstrip() for line in lines]


def _pad(cells: list[str], *, right: bool) -> list[str]:
    width = max(map(_width, cells))
    gaps = [" " * (width - _width(cell)) for cell in cells]
    return [gap + cell if right else cell + gap for gap, cell in zip(gaps, cells, strict=True)]


def _width(text: str) -> int:
    """Columns on a terminal: none for a combining mark, and two for a wide character."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def _wrap(opening: str, words: Iterable[str], count: int, closing: str = "") -> list[str]:
    lines = [opening]
    for shown, word in enumerate(words):
        if shown and len(lines[-1]) + len(word) >= WIDTH:
            if len(lines) == _MAX_LINES:
                lines.append(f"  ... and {count - shown:,} more")
                break
            lines.append("  ")
        lines[-1] += word if shown == count - 1 else f"{word}, "
    lines[-1] += closing
    return [line.rstrip() for line in lines]
