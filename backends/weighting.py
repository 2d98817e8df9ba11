"""Constraint weighting: make the best move in sight, and raise the weights of what stays violated.

With an objective the search must beat its best solution. So whenever it does not, it first lowers the
objective where that harms the constraints least, and then mends them where that costs least.
"""

from dataclasses import dataclass

import numpy as np

from lsm.backends.engine.legs import Leg, new_leg, progress
from lsm.backends.engine.search import Search, force, gather_candidates, random_violation, reweight
from lsm.backends.engine.worker import Worker
from lsm.backends.options import Backend
from lsm.backends.parts import penalty
from lsm.backends.parts.greedy import (
    BY_ENERGY,
    BY_GAIN,
    BY_HARM,
    BY_REPAIR,
    Choice,
    bar_return,
    consider,
    forget,
    new_choice,
    put_on_trial,
)
from lsm.compiler.columns import Array
from lsm.compiler.native import Indices, Reals, Struct, call, entry, kernel
from lsm.compiler.proximity.block import OBJECTIVE
from lsm.compiler.proximity.state import below, offer, uniform

_SAMPLED_CONSTRAINTS = 12
_CANDIDATES = 400
_SAMPLED_COSTLY = 100
_TENURE = 3
_MOST_RAISED = 3  # raising many at once makes for bold moves, which break yet more
_MEMORY = 10  # mends for each constraint, after which the weights lose most of what they gained
_BREADTH = 64
_RAISES_A_DECAY = 10
_LEVEL_ODDS = 0.15


class Weighting(Struct):
    choice: Choice
    consider: int
    unit: Reals  # by constraint: its first weight, which is also the step
    raised: Indices  # the constraints that weigh more than that
    raises: int
    rounds: int
    # The variables whose value costs more in the first objective than another of theirs would.
    least_cost: Reals
    costly: Indices
    costly_at: Indices  # plus 1
    costlies: int


@kernel
def note_cost(weighting: Weighting, search: Search, variable: int, value: int) -> None:
    slot = search.space.variables[variable].slot
    if slot < 0 or len(weighting.least_cost) == 0:
        return
    is_costly = search.value_costs[search.space.slots + slot + value] > weighting.least_cost[variable]
    at = weighting.costly_at[variable]
    if is_costly and not at:
        weighting.costly[weighting.costlies] = variable
        weighting.costlies += 1
        weighting.costly_at[variable] = weighting.costlies
    elif at and not is_costly:
        weighting.costlies -= 1
        last = weighting.costly[weighting.costlies]
        weighting.costly[at - 1], weighting.costly_at[last] = last, at
        weighting.costly_at[variable] = 0


@kernel
def consider_candidates(weighting: Weighting, search: Search, constraint: int, most: int) -> None:
    gather_candidates(search, constraint, most)
    call(weighting.consider, weighting.choice, search)


@kernel
def make_chosen(weighting: Weighting, search: Search, tenure: int) -> None:
    put_on_trial(weighting.choice, search)
    bar_return(weighting.choice, search, tenure)
    for index in range(search.move.count):
        note_cost(weighting, search, search.move.variable[index], search.trial[search.move.variable[index]])
    force(search)


@kernel
def raise_weights(weighting: Weighting, search: Search, most: int) -> None:
    first = below(search, search.violated)
    for index in range(first, first + min(search.violated, most)):
        constraint = search.violation[index if index < search.violated else index - search.violated]
        if search.weight[constraint] < 1.5 * weighting.unit[constraint]:
            weighting.raised[weighting.raises] = constraint
            weighting.raises += 1
        reweight(search, constraint, weighting.unit[constraint])


@kernel
def lower_weights(weighting: Weighting, search: Search, share: float) -> None:
    """Take a step off each raised weight, or a share of it if that is more."""
    kept = 0
    for index in range(weighting.raises):
        constraint = weighting.raised[index]
        unit, weight = weighting.unit[constraint], search.weight[constraint]
        reweight(search, constraint, -unit * max(1, int(share * weight / unit)))
        weighting.raised[kept] = constraint
        kept += search.weight[constraint] > 1.5 * unit
    weighting.raises = kept


@kernel
def descend_or_raise(weighting: Weighting, search: Search) -> None:
    """Thornton's PAWS: go downhill, now and then level, and otherwise raise weights, which slowly decay."""
    choice = weighting.choice
    forget(choice, BY_ENERGY)
    first = below(search, search.violated)
    for index in range(min(search.violated, _SAMPLED_CONSTRAINTS)):
        consider_candidates(weighting, search, search.violation[(first + index) % search.violated], 32)
    if choice.merit < -1e-9 or (choice.merit < 1e-9 and uniform(search) < _LEVEL_ODDS):
        make_chosen(weighting, search, 0)
        return
    raise_weights(weighting, search, search.violated)
    weighting.rounds += 1
    if weighting.rounds % _RAISES_A_DECAY == 0:
        lower_weights(weighting, search, 0.0)


@kernel
def is_ahead(search: Search) -> bool:
    """Whether the objectives, taken alone, beat those of the best solution."""
    for level in range(1, len(search.cost)):
        if abs(search.cost[level] - search.leg_cost[level]) > search.rounding[level] * abs(
            search.cost[level]
        ):
            return bool(search.cost[level] < search.leg_cost[level])
    return False


@kernel
def mend(weighting: Weighting, search: Search) -> None:
    weighting.rounds += 1
    if weighting.rounds % (_MEMORY * len(search.h)) == 0:
        lower_weights(weighting, search, 0.7)
    raise_weights(weighting, search, _MOST_RAISED)
    forget(weighting.choice, BY_REPAIR)
    consider_candidates(weighting, search, random_violation(search), _CANDIDATES)
    if weighting.choice.variable >= 0:
        make_chosen(weighting, search, below(search, _TENURE) + 1)


@kernel
def gain(weighting: Weighting, search: Search, criterion: int) -> None:
    forget(weighting.choice, criterion)
    search.candidates = 0
    for index in range(min(weighting.costlies, _SAMPLED_COSTLY)):
        at = index if weighting.costlies <= _SAMPLED_COSTLY else below(search, weighting.costlies)
        offer(search, weighting.costly[at], -1)
    call(weighting.consider, weighting.choice, search)
    for _ in range(4 if search.objective else 0):
        gather_candidates(search, OBJECTIVE, 8)
        # A hint is the value that gains most, which for a wide bound is far from the one that harms least.
        for index in range(search.candidates if criterion == BY_HARM else 0):
            search.hint[index] = -1
        call(weighting.consider, weighting.choice, search)
    if weighting.choice.variable >= 0:
        make_chosen(weighting, search, below(search, _TENURE) + 1)


@kernel
def note_costs(weighting: Weighting, search: Search) -> None:
    for variable in range(len(search.value)):
        note_cost(weighting, search, variable, search.value[variable])
    search.work += 2 * len(search.value)


@entry
def lower_ceiling(weighting: Weighting, search: Search) -> None:
    """From a solution, lower the first objective where that harms least, and let it rise no more."""
    note_costs(weighting, search)
    search.scale[1], weighting.choice.turn = 1.0, weighting.choice.turn + _TENURE + 2
    gain(weighting, search, BY_HARM)
    search.scale[1], search.ceiling[1] = 0.0, search.cost[1]


@entry
def search_by_weights(weighting: Weighting, search: Search, leg: Leg) -> None:
    note_costs(weighting, search)
    for constraint in range(len(search.h)):
        weighting.raised[weighting.raises] = constraint
        weighting.raises += search.weight[constraint] > 1.5 * weighting.unit[constraint]
    while progress(leg, search) < 1:
        search.steps += 1
        search.work += 40
        weighting.choice.turn += 1
        if len(search.cost) == 1:
            descend_or_raise(weighting, search)
        elif search.violated and (is_ahead(search) or search.leg_cost[0] > 0):
            mend(weighting, search)
        else:
            gain(weighting, search, BY_GAIN)


def new_weighting(worker: Worker, unit: Array) -> Weighting:
    problem, search = worker.problem, worker.search
    variables, slots = len(problem.sizes), problem.space.variables.columns["slot"]
    least = np.zeros(variables if len(problem.value_costs) else 0)
    if len(least):
        costs = problem.value_costs.reshape(problem.levels, -1)[1]
        least[slots >= 0] = np.minimum.reduceat(costs, slots[slots >= 0])
    weighting = Weighting(
        choice=new_choice(worker, _BREADTH),
        consider=consider.load(),
        unit=unit,
        raised=len(search.h) + 1,
        least_cost=least,
        costly=variables,
        costly_at=variables,
    )
    weighting.choice.by_age = True
    return weighting


@dataclass(frozen=True)
class Settings:
    pass


def run(worker: Worker, settings: Settings) -> None:
    worker.begin()
    penalty.calibrate(worker)
    search_by_weights(new_weighting(worker, worker.search.weight.copy()), worker.search, new_leg(worker))


BACKEND = Backend("weighting", "Raises the weights of constraints that stay violated", Settings, run)
