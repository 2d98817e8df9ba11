"""What the benchmark needs to know about a family of problems."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from numpy.random import Generator

from bench.peers.peer import Answer, Data, Peer

MODELS = Path(__file__).parent / "models"

__all__ = ["MODELS", "Answer", "Data", "Family", "Floor", "Rejected", "require", "require_values"]


class Rejected(Exception):
    """An answer that is not what its solver claims."""


@dataclass(frozen=True)
class Floor:
    """How far from the best-known value a result may be. With no allowance, it must be reached."""

    percent: float = 0
    units: int = 0

    def allowance(self, best: float) -> float:
        return self.units + abs(best) * self.percent / 100


@dataclass(frozen=True)
class Family:
    name: str
    """Also the family's name in a manifest."""
    goal: Literal["satisfy", "minimize", "maximize"]
    model: str | Path | Callable[[Data], str]
    """A bundled model's name, a file, or a choice of model by the data."""
    answer: str
    """The model's variable or output that holds the answer."""
    check: Callable[[Data, Answer], int]
    """An answer's objective, or 0 if the goal is to satisfy. Raises `Rejected` if it is no solution."""
    read: Callable[[Path, float | None], Data] | None
    """Data from a file and its best-known value; None if instances are always generated."""
    generate: Callable[[Generator, int], Data]
    sizes: Sequence[int]
    """What to generate when there are no files."""
    floors: Mapping[str, Floor]
    """By instance name, with "*" for all others."""
    peers: Sequence[Peer]
    headline: Sequence[str] = ()
    """The instances to run by default, if not those that have a floor."""

    @property
    def sign(self) -> int:
        """Turns an objective into a cost."""
        return -1 if self.goal == "maximize" else 1

    def model_for(self, data: Data) -> str | Path:
        return self.model(data) if callable(self.model) else self.model

    def floor(self, instance: str) -> Floor | None:
        return self.floors.get(instance, self.floors.get("*"))


def require(condition: object, rule: str) -> None:
    if not condition:
        raise Rejected(f"the answer breaks the rule: {rule}")


def require_values(answer: Answer, count: int, allowed: Any) -> None:
    require(len(answer) == count, f"it has {count} values")
    require(all(value in allowed for value in answer), "each value is in its domain")
