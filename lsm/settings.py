"""Defaults and checks for what a caller may set. Light enough for `lsm --help` to import."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from lsm.dsl.errors import DataError, suggest

if TYPE_CHECKING:
    from lsm.backends.options import Backend

DEFAULT_BACKEND = "auto"
DEFAULT_SEEDS = 5
DEFAULT_TRIAL_SECONDS = 0.2
DEFAULT_MAX_TERMS = 10**8
DEFAULT_NOISE = 0.5
MAX_THREADS = 1024
MAX_STATES = 50_000
MAX_MATRIX_STATES = 5_040
MAX_SAMPLES = 10**7
_MAX_INTEGER = 2**63 - 1


def choose_backend(name: object) -> Backend[Any]:
    from lsm.backends import BACKENDS
    from lsm.backends.options import Backend

    if isinstance(name, Backend):
        return name
    if not isinstance(name, str) or name not in BACKENDS:
        hint = suggest(str(name), BACKENDS) or f"; choose from {', '.join(BACKENDS)}"
        raise DataError(f"there is no backend {name!r}{hint}")
    return BACKENDS[name]


def configure(name: object, options: Mapping[str, object], others: Iterable[str] = ()) -> Any:
    """A backend's settings. An option that it lacks may be another's, or a slip for one of `others`."""
    from lsm.backends import BACKENDS

    backend = choose_backend(name)
    everyone = [*BACKENDS.values(), backend]
    offered = {other.name: [option.name for option in other.options] for other in everyone}
    for spelling in options:
        option, own = spelling.replace("_", "-"), offered[backend.name]
        takers = [taker for taker, names in offered.items() if option in names]
        if takers and option not in own:
            raise DataError(
                f"backend {backend.name} has no option {spelling!r}; it is for {', '.join(takers)}"
            )
        if not takers and not suggest(option, own) and (hint := suggest(option, others, likeness=0.5)):
            raise DataError(f"there is no option {spelling!r}{hint}")
    return backend.configure(options)


def by_name(words: Iterable[str], usage: str) -> dict[str, Any]:
    """Values from words of the form NAME=VALUE."""
    values = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals:
            raise DataError(f"{usage}, not {word!r}")
        if name in values:
            raise DataError(f"{name!r} is given twice")
        values[name] = value
    return values


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def whole_number(name: str, value: object, least: int, most: int = _MAX_INTEGER) -> int:
    number = finite_number(name, value, least, most)
    if number != int(number):
        raise DataError(f"{name} must be a whole number, not {value}")
    return int(number)


def finite_number(name: str, value: object, least: float = -math.inf, most: float = math.inf) -> float:
    """The value as a plain number. Integers stay exact."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise DataError(f"{name} must be a number, not {value!r}")
    number = int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(number, int) and abs(number) > _MAX_INTEGER:
        raise DataError(f"{name} must fit in 64 bits")
    if not math.isfinite(number):
        raise DataError(f"{name} must be finite, not {value}")
    if number < least:
        raise DataError(f"{name} must be at least {least}, not {value}")
    if number > most:
        raise DataError(f"{name} must be at most {most}, not {value}")
    return number
