"""What the benchmark needs to know about a family of problems."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.peers.peer import Answer, Data, Peer

MODELS = Path(__file__).parent / "models"

__all__ = [
    "MODELS",
    "Answer",
    "Data",
    "Family",
    "Floor",
    "Rejected",
    "require",
    "require_table",
    "require_values",
]


class Rejected(Exception):
    """An answer that is not what its solver claims."""


@dataclass(frozen=True)
class Floor:
    """How far from the best-known value a result may be. With no allowance, it must be reached."""

    percent: float = 0
    units: int = 0
    seconds: float = math.inf
    """How long a solution may take, if the goal is to satisfy."""
    peer: str | None = None
    """The peer whose result stands in for a best-known value."""

    def allowance(self, best: float) -> float:
        return self.units + abs(best) * self.percent / 100


@dataclass(frozen=True)
class Family:
    name: str
    """Also the family's name in a manifest."""
    goal: Literal["satisfy", "minimize", "maximize"]
    model: str | Path | Callable[[Data], str]
    """A bundled model's name, a file, or a choice of model by the data."""
    answer: str | Callable[[Mapping[str, Any]], Answer]
    """The model's variable or output that holds the answer, or a way to get it from them all."""
    check: Callable[[Data, Answer], float]
    """An answer's objective, or 0 if the goal is to satisfy. Raises `Rejected` if it is no solution."""
    generate: Callable[[Generator, int], Data]
    sizes: Sequence[int]
    """What to generate when there are no files."""
    peers: Sequence[Peer]
    read: Callable[[Path, float | None], Data] | None = None
    """Data from a file and its best-known value; None if instances are always generated."""
    scale: int = 1
    """The model's units in one of the manifest's."""
    milestones: Sequence[float] = ()
    """Gaps in percent, for each of which the report gives the time that each side needs."""
    floors: Mapping[str, Floor] = field(default_factory=dict)
    """By instance name, with "*" for all others."""
    headline: Sequence[str] = ()
    """The instances to run by default, if not those that have a floor."""
    has_slack: bool = False
    """Whether the model has variables beside the answer that only the objective keeps tight."""

    @property
    def sign(self) -> int:
        """Turns an objective into a cost."""
        return -1 if self.goal == "maximize" else 1

    def model_for(self, data: Data) -> str | Path:
        return self.model(data) if callable(self.model) else self.model

    def floor(self, instance: str) -> Floor | None:
        return self.floors.get(instance, self.floors.get("*"))

    def confirms(self, claim: float, value: float) -> bool:
        """Whether a model may report this objective for an answer of that value."""
        rounding = 1e-9 * abs(value) if isinstance(value, float) else 0
        return abs(claim - value) <= rounding or (self.has_slack and self.sign * claim > self.sign * value)


def require(condition: object, rule: str) -> None:
    if not condition:
        raise Rejected(f"the answer breaks the rule: {rule}")


def require_values(answer: Answer, count: int, allowed: Any) -> None:
    require(len(answer) == count, f"it has {count} values")
    require(all(value in allowed for value in answer), "each value is in its domain")


def require_table(answer: Answer, shape: Sequence[int], allowed: Any) -> NDArray[Any]:
    rows, columns = shape
    require(len(answer) == rows, f"it has {rows} rows")
    for row in answer:
        require_values(row, columns, allowed)
    return np.array(answer)
