"""How a peer is described, timed and heard from."""

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

Data = dict[str, Any]
"""An instance, under the names of the plain model's parameters."""
Answer = list[Any]
"""The values of the plain model's variable, as nested lists in index order."""


@dataclass
class Attempt:
    """A peer builds its model, calls `start`, and offers each solution that it finds."""

    limit: float
    seed: int
    threads: int
    offers: list[tuple[float, Answer]] = field(default_factory=list)
    claims: list[tuple[float, int]] = field(default_factory=list)
    """Seconds and objectives from the log of a peer that hands over only its last solution."""
    began: float = 0

    def start(self) -> None:
        self.began = time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.began

    @property
    def left(self) -> float:
        return self.limit - self.elapsed

    def offer(self, answer: Answer) -> None:
        self.offers.append((self.elapsed, answer))


@dataclass(frozen=True)
class Peer:
    name: str
    needs: str
    """A module or a program."""
    solve: Callable[[Data, Attempt], None]
    parallel: bool = False
    suits: Callable[[Data], bool] = lambda _: True
    """False where the peer's model would be too large to build."""


def attempted(solve: Callable[[Data, Attempt], None], data: Data, attempt: Attempt) -> Attempt:
    solve(data, attempt)
    return attempt


def is_installed(module_or_program: str) -> bool:
    return bool(find_spec(module_or_program) or shutil.which(module_or_program))
