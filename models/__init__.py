"""The bundled models. The first line of each is a comment that says what it solves."""

import json
from collections.abc import Mapping
from datetime import date
from pathlib import Path

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.lsm"))


def source(name: str) -> str:
    return (_FOLDER / f"{name}.lsm").read_text(encoding="utf-8")


def summary(name: str) -> str:
    return source(name).partition("\n")[0].removeprefix("# ")


def with_sample(name: str, given: Mapping[str, object]) -> dict[str, object]:
    """The model's small sample data, unless the data given is more than single values, which change it."""
    path = _FOLDER / f"{name}.json"
    if not path.exists() or not all(isinstance(value, int | float | str | date) for value in given.values()):
        return dict(given)
    return {**json.loads(path.read_text(encoding="utf-8")), **given}
