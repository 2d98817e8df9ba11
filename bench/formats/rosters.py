"""The shift scheduling files of Curtois and Qu, as the tables of the bundled model `rostering`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from bench.family import Data

_COLUMNS = {
    "shifts": "id minutes",
    "staff": "id max_minutes min_minutes max_run min_run min_rest max_weekends",
    "banned": "first second",
    "quota": "nurse shift most",
    "leave": "nurse day",
    "wishes": "nurse day shift weight wanted",
    "cover": "day shift need under over",
}


def tables(days: int, **rows: Iterable[Sequence[Any]]) -> Data:
    return {"days": days} | {
        name: [dict(zip(columns.split(), row, strict=True)) for row in rows[name]]
        for name, columns in _COLUMNS.items()
    }


def read(path: Path) -> Data:
    sections = {}
    for section in path.read_text().split("SECTION_")[1:]:
        name, *lines = (line for line in section.splitlines() if line.strip() and line[0] != "#")
        sections[name] = [list(map(_cell, line.split(","))) for line in lines]
    shifts, staff = sections["SHIFTS"], sections["STAFF"]
    return tables(
        sections["HORIZON"][0][0],
        shifts=(row[:2] for row in shifts),
        staff=((nurse, *limits) for nurse, _, *limits in staff),
        banned=((shift, later) for shift, _, after in shifts for later in after.split("|") if later),
        quota=(
            (nurse, *map(_cell, quota.split("=")))
            for nurse, quotas, *_ in staff
            for quota in quotas.split("|")
        ),
        leave=((nurse, day) for nurse, *days in sections["DAYS_OFF"] for day in days),
        wishes=[
            *((*row, True) for row in sections["SHIFT_ON_REQUESTS"]),
            *((*row, False) for row in sections["SHIFT_OFF_REQUESTS"]),
        ],
        cover=sections["COVER"],
    )


def _cell(text: str) -> Any:
    return int(text) if text.lstrip("-").isdigit() else text
