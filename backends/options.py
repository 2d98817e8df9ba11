"""A backend and its options. An option is declared once, as a field of the backend's settings."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from lsm.dsl.errors import Error, suggest

if TYPE_CHECKING:
    from lsm.backends.engine.worker import Worker

Settings = TypeVar("Settings")
_TRUTHS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


@dataclass(frozen=True)
class Option:
    """A default of None means that the backend works the value out."""

    name: str
    kind: type
    default: object
    help: str
    choices: tuple[str, ...]
    low: float
    high: float

    def describe(self) -> str:
        default = "automatic" if self.default is None else str(self.default).lower()
        return f"{self.help} ({self.expected()}; default: {default})"

    def expected(self) -> str:
        if self.kind in (str, bool):
            return ", ".join(self.choices) or "true or false"
        noun = "a whole number" if self.kind is int else "a number"
        return f"{noun} from {self.low:,.12g}" + (f" to {self.high:,.12g}" if self.high < math.inf else " up")

    def parse(self, given: object) -> object:
        """The value for a Python value or for command-line text."""
        text = str(given).strip().lower()
        if given is None or (self.default is None and text in ("auto", "automatic")):
            return self.default
        if self.kind is str and text.replace("_", "-") in self.choices:
            return text.replace("_", "-")
        if self.kind is bool and text in _TRUTHS:
            return _TRUTHS[text]
        if self.kind in (int, float) and isinstance(given, str | Integral | Real):
            try:
                number = float(text)
            except ValueError:
                number = math.nan
            if self.low <= number <= self.high and math.isfinite(number) and self.kind(number) == number:
                return self.kind(number)
        expected = ("one of " if self.choices else "") + self.expected()
        raise Error(f"option {self.name} must be {expected}, not {given!r}{suggest(text, self.choices)}")


def option(default: Any, help: str, *choices: str, low: float = 0, high: float = math.inf) -> Any:
    """Declare a field of a backend's settings, which are a frozen dataclass."""
    return dataclasses.field(
        default=default, metadata={"help": help, "choices": choices, "low": low, "high": high}
    )


@dataclass(frozen=True)
class Backend(Generic[Settings]):
    """`run` is called once on each thread, and returns when its worker is stopped or has nothing to try."""

    name: str
    summary: str
    settings: type[Settings]
    run: Callable[[Worker, Settings], None]

    @property
    def options(self) -> tuple[Option, ...]:
        return tuple(
            Option(field.name.replace("_", "-"), _kind(field.type), field.default, **field.metadata)
            for field in dataclasses.fields(self.settings)  # type: ignore[arg-type]
        )

    def configure(self, given: Mapping[str, object]) -> Settings:
        options = {option.name: option for option in self.options}
        values = {}
        for spelling, value in given.items():
            name = spelling.replace("_", "-")
            if name not in options:
                known = f"its options are {', '.join(options)}" if options else "it has none"
                raise Error(
                    f"backend {self.name} has no option {spelling!r}{suggest(name, options) or f'; {known}'}"
                )
            values[name.replace("-", "_")] = options[name].parse(value)
        return self.settings(**values)


def _kind(annotation: Any) -> type:
    kind: type = getattr(annotation, "__args__", (annotation,))[0]
    return kind
