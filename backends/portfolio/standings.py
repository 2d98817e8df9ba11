"""Which arms are still in the race. Annealing often starts far behind, so an arm's gains count too."""

import math
from dataclasses import dataclass

from lsm.backends.portfolio.arms import Arm, Memory

_TRUST = 0.5  # how much of its last leg's gain an arm is expected to make again


@dataclass
class Standings:
    arms: list[Arm]  # the best first
    memories: dict[Arm, Memory]
    threads: int

    def __post_init__(self) -> None:
        self._entrants = self.arms.copy()

    @property
    def is_solved(self) -> bool:
        return self.memories[self.arms[0]].record[0] == 0

    @property
    def promise(self) -> float:
        """The first objective that the leader would reach by gaining as much again; infinite if unknown."""
        h, objective = self._outlook(self.arms[0], 1)
        return objective if h == 0 and objective > -math.inf else math.inf

    @property
    def turns(self) -> int:
        """How many legs each thread runs in a round."""
        return math.ceil(len(self.arms) / self.threads)

    def share_of(self, thread: int) -> list[Arm]:
        places = range(thread, self.turns * self.threads, self.threads)
        return [self.arms[place % len(self.arms)] for place in places]

    def update(self) -> None:
        """An idle arm comes last. If no other is left, the best of those that were dropped takes over."""

        def place(arm: Arm) -> tuple[bool, tuple[float, ...]]:
            return self.memories[arm].is_idle, self.memories[arm].record

        self.arms.sort(key=place)
        if self.memories[self.arms[0]].is_idle:
            self.arms = [min(self._entrants, key=place)]

    def thin_out(self, keeps_rival: bool) -> None:
        """Cut each method down to its best variant or, once that is done, drop the worse half."""
        leaders = {arm.method: arm for arm in reversed(self.arms)}.values()
        # Without a solution to compare, the figures say too little to settle on one arm.
        fewest = 2 if (keeps_rival and len(leaders) > 1) or not self.is_solved else 1
        spared = self._challenger(0) if self.is_solved else []
        if fewest <= len(leaders) < len(self.arms):
            kept = [*leaders]
        else:
            kept = self.arms[: max(fewest, math.ceil(len(self.arms) / 2))]
        self.arms = [arm for arm in self.arms if arm in kept or arm in spared]

    def pick_finalists(self) -> None:
        """At most one for each thread."""
        self.arms[1:] = [arm for arm in self.arms[1:] if not self.memories[arm].is_idle]
        self.arms.sort(key=lambda arm: (self.memories[arm].record[0] > 0, self._outlook(arm, _TRUST)))
        # Where any solution will do, a method that is not catching up only halves the leader's chances.
        if self.is_solved or len(self.memories[self.arms[0]].record) == 1:
            self.arms[1:] = self._challenger(_TRUST)
        del self.arms[self.threads :]

    def _challenger(self, trust: float) -> list[Arm]:
        """The best other method that would pass the leader's outlook if it went on gaining as it has."""
        leader, mark = self.arms[0], self._outlook(self.arms[0], trust)
        return [arm for arm in self.arms if arm.method != leader.method and self._outlook(arm, 1) < mark][:1]

    def _outlook(self, arm: Arm, trust: float) -> tuple[float, float]:
        """H and the first objective, if the next leg gains `trust` times what the last did."""
        memory = self.memories[arm]
        (h, objective), (former_h, former_objective) = (*memory.record, 0.0)[:2], (*memory.former, 0.0)[:2]
        if former_h == 0:
            return h, objective - trust * (former_objective - objective)
        if former_h < math.inf:
            h = max(h - trust * (former_h - h), 0)
        # Until an arm has improved on a solution, nothing tells how low it may go.
        return h, -math.inf if trust == 1 else objective
