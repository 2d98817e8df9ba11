"""The default search: methods race in rounds of growing length, and the leaders get the time that is left.

While rounds are short against the whole run, every arm takes part. After that each round drops the worse
half. Threads share the arms of a round, meet at its end, and all come to the same ranking.
"""

import math

from lsm.backends import cooling, flips, legs, penalty
from lsm.backends.cooling import Range
from lsm.backends.portfolio import exhaustion
from lsm.backends.portfolio.arms import Kit, Memory, arms_for
from lsm.backends.worker import Worker

_GROWTH = 2.5
_OPEN_ROUND = 0.04  # the share of the run that a round with all arms may take
_LONGEST_RACE = 30e9  # a longer run drops its arms as one of this much work would
# A space is gone through once that takes no more than a few legs.
_WORK_A_STATE, _PATIENCE = 200, 8


def run(worker: Worker) -> None:
    problem, search, threads = worker.problem, worker.search, worker.run.limits.threads
    if flips.is_uniform(problem):
        flips.run(worker, 0, probsat=True)
        return
    worker.begin()
    if not worker.running:
        return
    kit, arms, temperatures = Kit(worker), arms_for(problem), Range.wide(penalty.calibrate(worker))
    cooling.descend(worker, kit.walk)
    start = Memory(search.value.copy(), kit.unit, search.scale[0], temperatures, (math.inf,) * problem.levels)
    memories, ranking = [start] * len(arms), list(range(len(arms)))
    states = exhaustion.states(problem)
    work, fewest, rounds = cooling.first_work(worker), 1 if problem.levels > 1 else 2, 0
    left = horizon = min(post for post in worker.exchange(legs.left(worker)) if post is not None)
    while worker.running:
        turns = math.ceil(len(ranking) / threads)
        if turns * work > _OPEN_ROUND * min(horizon, _LONGEST_RACE):
            ranking = ranking[: max(fewest, math.ceil(len(ranking) / 2))]
            turns = math.ceil(len(ranking) / threads)
        if is_last := (1 + 1.5 * _GROWTH) * turns * work > left:
            ranking, turns = ranking[:fewest] if rounds else ranking[:threads], 1
        done = {}
        for turn in range(turns):
            arm = ranking[(turn * threads + worker.index) % len(ranking)]
            if worker.running:
                done[arm] = arms[arm].leg(kit, memories[arm], math.inf if is_last else work)
                import os
                if "V" in os.environ and worker.run.limits.seed == 0: m = done[arm]; print(f"{worker.run.seconds:.2f} {work:.0e} {is_last} {arms[arm].name} {m.record} T {m.temperatures.hot:.3g} {m.temperatures.cold:.3g} pen {m.penalty:.3g} work/ns {search.work / worker.run.seconds / 1e9:.2f}")
        rounds += 1
        if worker.index == 0 and _WORK_A_STATE * states <= min(_PATIENCE * work, left / 4):
            exhaustion.exhaust(worker)
            states = math.inf
        posts = [post for post in worker.exchange((done, legs.left(worker))) if post is not None]
        for arm in ranking:
            memories[arm] = min((post[0][arm] for post in posts if arm in post[0]), key=_record, default=memories[arm])
        ranking.sort(key=lambda arm: memories[arm].record)
        left, work = min(post[1] for post in posts), work * _GROWTH
        horizon = max(horizon, left)


def _record(memory: Memory) -> tuple[float, ...]:
    return memory.record
