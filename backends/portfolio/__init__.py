"""The default search: methods race in rounds of growing length, and the leaders get the time that is left.

While rounds are short against the whole run, every arm takes part. After that each round drops some.
Threads share the arms of a round, meet at its end, and all come to the same ranking.
"""

import math
from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from lsm.backends import flips
from lsm.backends.deduction import Deduction
from lsm.backends.engine import legs
from lsm.backends.engine.worker import Worker
from lsm.backends.parts import cooling
from lsm.backends.portfolio import exhaustion
from lsm.backends.portfolio.arms import SPECIALISTS, Arm, Kit, Memory, arms_for, refine
from lsm.backends.portfolio.standings import Standings
from lsm.compiler.columns import Array

_GROWTH = 2.5
_OPEN_ROUND = 0.04  # the share of the run that a round with all arms may take
_TELLING_LEG = 3e8  # shorter ones favour greedy methods, and cannot settle a race between methods
_LONGEST_RACE = 30e9  # a longer run drops its arms as one of this much work would
_LATER_OBJECTIVES = 0.25  # their share of each round
# A space is gone through once that takes no more than a few legs.
_WORK_A_STATE, _PATIENCE = 200, 8
_TINY, _MOST_EXHAUSTED = 5000, 1e7  # states


def run(worker: Worker) -> None:
    if flips.is_best_alone(worker.problem):
        flips.run(worker, 0, probsat=True)
        return
    worker.begin()
    problem = worker.problem
    if worker.running and exhaustion.states(problem) <= min(_TINY, _affordable(worker, math.inf)):
        if worker.index == 0:
            exhaustion.exhaust(worker)
        if worker.running:
            worker.exchange(True)  # the others wait for it
    specialists = [specialist for specialist in SPECIALISTS if specialist.applies(problem)]
    alone = [specialist for specialist in specialists if specialist.is_best_alone(problem)]
    if worker.running and alone and exhaustion.states(problem) > _MOST_EXHAUSTED:
        alone[0].start(worker)(math.inf)
    elif worker.running:
        worker.try_from_nothing()
        kit = Kit(worker)
        for specialist in specialists[:1]:  # its first state is a far better start than a descent's
            kit.consult(specialist, cooling.first_work(worker))
        cooling.descend(worker, kit.walk)
        if worker.running:
            Race(kit).run()


def _affordable(worker: Worker, left: float) -> float:
    """How many states the run can go through."""
    steps = worker.run.limits.steps
    return left / 4 / _WORK_A_STATE if steps is None else steps - worker.search.steps


class Race:
    def __init__(self, kit: Kit) -> None:
        self.kit, self.worker, problem, search = kit, kit.worker, kit.worker.problem, kit.worker.search
        unknown = (math.inf,) * problem.levels
        start = Memory(search.value.copy(), kit.unit, search.scale[0], None, unknown, unknown)
        arms = arms_for(problem)
        self.refiners = [
            Arm(f"objective {level}", partial(refine, level)) for level in range(2, problem.levels)
        ]
        self.memories = dict.fromkeys([*arms, *self.refiners], start)
        self.standings = Standings(arms, self.memories, kit.worker.run.limits.threads)
        self.deduction = Deduction(kit.worker)
        self.record, self.best, self.left = [math.inf], start.values, 0.0
        self.pace = 1.0  # work done for each unit that a leg is to take

    def run(self) -> None:
        worker = self.worker
        work, states = cooling.first_work(worker), exhaustion.states(worker.problem)
        self._meet({})
        horizon = self.left
        while worker.running:
            work = self._plan_round(work, horizon)
            self._welcome()
            results = self._legs(self.standings.share_of(worker.index), work)
            due = _PATIENCE * work / _WORK_A_STATE
            if worker.index == 0 and states <= min(due, _affordable(worker, self.left)):
                exhaustion.exhaust(worker)
                states = math.inf
            self._meet(results)
            if work < math.inf:  # or else the run is over, unless the leader was idle
                self._refine(work * _LATER_OBJECTIVES / (1 - _LATER_OBJECTIVES))
                self._deduce(self.standings.turns * work)
            work, horizon = work * _GROWTH, max(horizon, self.left)

    def _plan_round(self, work: float, horizon: float) -> float:
        """Drop the arms that there is no time for. Returns a leg's work, stretched in the last round."""
        standings = self.standings
        if standings.turns * work > _OPEN_ROUND * min(horizon, _LONGEST_RACE):
            standings.thin_out(keeps_rival=work < _TELLING_LEG)
        if (1 + 1.5 * _GROWTH) * standings.turns * work <= self.left:
            return work
        standings.pick_finalists()
        if self.record[0] == 0:  # deduction, or work on a later objective, may have come further
            self._hand_over(standings.arms[0], self.best, self.record)
        # Another thread may have nothing left, while this one still has steps to use up.
        last = self.left * (1 - _LATER_OBJECTIVES * bool(self.refiners)) * (1 - self.deduction.share)
        return max(last, cooling.first_work(self.worker)) if last < self.left else math.inf

    def _welcome(self) -> None:
        """Only the winner goes on from another island's state, which would skew a race that is still open."""
        search = self.worker.search
        if len(self.standings.arms) == 1 and self.worker.welcome():
            self._hand_over(self.standings.arms[0], search.value.copy(), search.cost.tolist())

    def _hand_over(self, arm: Arm, values: Array, cost: list[float]) -> None:
        if tuple(cost) < self.memories[arm].record:
            self.memories[arm] = replace(self.memories[arm], values=values, record=tuple(cost))

    def _refine(self, work: float) -> None:
        for arm in self.refiners:
            self.memories[arm] = replace(self.memories[arm], values=self.best)
            self._meet(self._legs([arm], work / len(self.refiners)))

    def _deduce(self, raced: float) -> None:
        """Arms that have no solution of their own go on from one that deduction has found."""

        def trade() -> tuple[list[float], Array]:
            self._meet({})
            return self.record, self.best

        self.deduction.take_turn(raced, self.left, self.standings.promise, trade)
        if self.record[0] == 0 and not self.standings.is_solved:
            self.memories |= {arm: replace(memory, values=self.best) for arm, memory in self.memories.items()}

    def _legs(self, arms: list[Arm], work: float) -> dict[str, Memory]:
        """Short legs go by work, which on a slow machine or block takes far longer than was planned."""
        run, search = self.worker.run, self.worker.search
        began, before = run.seconds, search.work
        if legs.new_leg(self.worker, work).work < math.inf:
            work = max(work * self.pace, min(work, cooling.first_work(self.worker)))
        results = {
            arm.name: arm.leg(self.kit, self.memories[arm], work) for arm in arms if self.worker.running
        }
        if run.limits.steps is None:
            self.pace = float(np.clip((search.work - before) / (1e9 * (run.seconds - began) + 1), 0.1, 1))
        return results

    def _meet(self, results: dict[str, Memory]) -> None:
        """Take each arm's best outcome and the best state from all threads."""
        search = self.worker.search
        if search.finished_at >= 0:  # the others stop once this thread has left
            return
        own: tuple[list[float], Array] = search.best_cost.tolist(), search.best.copy()
        posts = [post for post in self.worker.exchange((results, own, legs.left(self.worker))) if post]
        for arm, memory in self.memories.items():
            outcomes = (post[0][arm.name] for post in posts if arm.name in post[0])
            self.memories[arm] = min(outcomes, key=attrgetter("record"), default=memory)
        self.standings.update()
        self.record, self.best = min((post[1] for post in posts), key=lambda best: best[0])
        self.left = min(post[2] for post in posts)
