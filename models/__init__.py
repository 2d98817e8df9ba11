"""The bundled models. The first line of each is a comment that says what it solves."""

from pathlib import Path

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.lsm"))


def source(name: str) -> str:
    return (_FOLDER / f"{name}.lsm").read_text(encoding="utf-8")


def summary(name: str) -> str:
    return source(name).partition("\n")[0].removeprefix("# ")


def sample(name: str) -> Path | None:
    """A file of small data to try the model on, unless it needs none."""
    path = _FOLDER / f"{name}.json"
    return path if path.exists() else None
