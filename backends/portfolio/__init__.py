"""The default search: methods race in rounds of growing length, and the leaders get the time that is left.

While rounds are short against the whole run, every arm takes part. After that each round drops the worse
half. Threads share the arms of a round, meet at its end, and all come to the same ranking.
"""

import math
from dataclasses import replace
from functools import partial
from operator import attrgetter

import numpy as np

from lsm.backends import flips
from lsm.backends.engine import legs
from lsm.backends.engine.worker import Worker
from lsm.backends.parts import cooling
from lsm.backends.portfolio import exhaustion
from lsm.backends.portfolio.arms import SPECIALISTS, Arm, Kit, Memory, arms_for, refine
from lsm.compiler.columns import Array

_GROWTH = 2.5
_OPEN_ROUND = 0.04  # the share of the run that a round with all arms may take
_TRUST = 0.5  # how much of its last leg's gain an arm is expected to make again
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
    if exhaustion.states(problem) <= min(_TINY, _affordable(worker, legs.left(worker))):
        if worker.index == 0 and worker.running:
            exhaustion.exhaust(worker)
        worker.exchange(True)
    specialists = [specialist for specialist in SPECIALISTS if specialist.applies(problem)]
    alone = [specialist for specialist in specialists if specialist.is_best_alone(problem)]
    if worker.running and alone and exhaustion.states(problem) > _MOST_EXHAUSTED:
        alone[0].start(worker)(math.inf)
    elif worker.running:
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
        self.ranking = arms_for(problem)
        self.refiners = [
            Arm(f"objective {level}", partial(refine, level)) for level in range(2, problem.levels)
        ]
        self.memories = dict.fromkeys([*self.ranking, *self.refiners], start)
        self.best, self.left = start.values, 0.0
        self.pace = 1.0  # work done for each unit that a leg is to take

    def run(self) -> None:
        worker, threads = self.worker, self.worker.run.limits.threads
        work, states = cooling.first_work(worker), exhaustion.states(worker.problem)
        self._meet({})
        horizon = self.left
        while worker.running:
            work = self._plan_round(work, horizon)
            self._welcome()
            places = range(worker.index, self._turns * threads, threads)
            results = self._legs([self.ranking[place % len(self.ranking)] for place in places], work)
            due = _PATIENCE * work / _WORK_A_STATE
            if worker.index == 0 and states <= min(due, _affordable(worker, self.left)):
                exhaustion.exhaust(worker)
                states = math.inf
            self._meet(results)
            self._refine(work * _LATER_OBJECTIVES / (1 - _LATER_OBJECTIVES))
            work, horizon = work * _GROWTH, max(horizon, self.left)

    @property
    def _turns(self) -> int:
        """How many legs each thread runs in a round."""
        return math.ceil(len(self.ranking) / self.worker.run.limits.threads)

    def _plan_round(self, work: float, horizon: float) -> float:
        """Drop the arms that there is no time for. Returns a leg's work, stretched in the last round."""
        # Without a solution to compare, the figures say too little to settle on one arm.
        is_solved = self.memories[self.ranking[0]].record[0] == 0
        if self._turns * work > _OPEN_ROUND * min(horizon, _LONGEST_RACE):
            spared = self._challenger(self.memories[self.ranking[0]].outlook(0)) if is_solved else []
            has_rival = work < _TELLING_LEG and len({arm.method for arm in self.ranking}) > 1
            self._thin_out(2 if has_rival or not is_solved else 1)
            self.ranking += [arm for arm in spared if arm not in self.ranking]
        if (1 + 1.5 * _GROWTH) * self._turns * work <= self.left:
            return work
        if is_solved:
            self.ranking.sort(
                key=lambda arm: (self.memories[arm].record[0], self.memories[arm].outlook(_TRUST))
            )
            self.ranking[1:] = self._challenger(self.memories[self.ranking[0]].outlook(_TRUST))
        del self.ranking[self.worker.run.limits.threads :]
        # Another thread may have nothing left, while this one still has steps to use up.
        last = max(self.left * (1 - _LATER_OBJECTIVES), cooling.first_work(self.worker))
        return last if self.refiners else math.inf

    def _challenger(self, mark: tuple[float, float]) -> list[Arm]:
        """The best other method that gains fast enough to pass a mark. Annealing often starts far behind."""
        others = (arm for arm in self.ranking if arm.method != self.ranking[0].method)
        return [arm for arm in others if self.memories[arm].outlook(1) < mark][:1]

    def _welcome(self) -> None:
        """Only the winner goes on from another island's state, which would skew a race that is still open."""
        arm, search = self.ranking[0], self.worker.search
        if len(self.ranking) == 1 and self.worker.welcome():
            record = tuple(search.cost.tolist())
            self.memories[arm] = replace(self.memories[arm], values=search.value.copy(), record=record)

    def _refine(self, work: float) -> None:
        for arm in self.refiners:
            self.memories[arm] = replace(self.memories[arm], values=self.best)
            self._meet(self._legs([arm], work / len(self.refiners)))

    def _thin_out(self, fewest: int) -> None:
        """Drop the worse half. Some methods start slowly, so first each is cut down to its best variant."""
        leaders = list({arm.method: arm for arm in reversed(self.ranking)}.values())
        if fewest <= len(leaders) < len(self.ranking):
            self.ranking = [arm for arm in self.ranking if arm in leaders]
        else:
            del self.ranking[max(fewest, math.ceil(len(self.ranking) / 2)) :]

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
        own: tuple[list[float], Array] = search.best_cost.tolist(), search.best.copy()
        posts = [post for post in self.worker.exchange((results, own, legs.left(self.worker))) if post]
        for arm, memory in self.memories.items():
            outcomes = (post[0][arm.name] for post in posts if arm.name in post[0])
            self.memories[arm] = min(outcomes, key=attrgetter("record"), default=memory)
        self.ranking.sort(key=lambda arm: self.memories[arm].record)
        self.best = min((post[1] for post in posts), key=lambda best: best[0])[1]
        self.left = min(post[2] for post in posts)
