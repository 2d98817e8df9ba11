"""Iterated local search for fixed charges, such as the rent of a site or the use of a bin.

Throwing a *switch* pays only once many other variables have followed. So a kick throws a few, lets the others
settle, anneals briefly, and is judged as a whole.
"""

import math

from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import Search, change, discard, energy, force, price
from lsm.backends.engine.states import States, new_states, restore, save
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.swap import scored_rise
from lsm.backends.parts.heat import exponential
from lsm.backends.parts.metropolis import Walk, metropolis
from lsm.backends.parts.penalty import seek_edge
from lsm.backends.parts.repertoire import rebalance
from lsm.compiler.columns import Array
from lsm.compiler.lower import Problem
from lsm.compiler.native import Indices, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below

_FEWEST_SWITCHES, _FOLLOWERS_A_SWITCH = 4, 2
# Each stage of a repair is half as hot as the last, and twice as strict.
_STAGES, _STEPS_A_VARIABLE = 5, 8
_REPAIR_HEAT, _KICK_HEAT = 0.05, 0.1  # in typical changes of the objective, which `calibrate` makes 1
_STRICT = 100


class Kicks(Struct):
    switches: Indices
    followers: Indices
    kept: States
    walk: Walk
    metropolis: int


@kernel
def throw(kicks: Kicks, search: Search, value: int) -> None:
    for _ in range(4 * len(kicks.switches)):
        variable = kicks.switches[below(search, len(kicks.switches))]
        if search.value[variable] != value:
            change(search, variable, value)
            force(search)
            return


@kernel
def settle(kicks: Kicks, search: Search) -> None:
    """Give each follower its best value among those that the scores like."""
    offset = below(search, len(kicks.followers))
    for index in range(len(kicks.followers)):
        variable = kicks.followers[(index + offset) % len(kicks.followers)]
        domain, best, least = search.space.variables[variable], -1, -1e-9
        search.work += 3 * (domain.high - domain.low)
        for value in range(domain.low, domain.high + 1):
            if scored_rise(search, variable, value) < least:
                change(search, variable, value)
                delta = price(search, least)
                discard(search)
                if delta < least:
                    best, least = value, delta
        if best >= 0:
            change(search, variable, best)
            force(search)


@kernel
def repair(kicks: Kicks, search: Search, bound: float) -> None:
    """It gives up once the objective is too far above `bound` for the stages that are left."""
    penalty = search.scale[0]
    search.scale[0] *= _STRICT  # or a switch would be thrown back before anything followed it
    for stage in range(_STAGES):
        if stage < 2:
            settle(kicks, search)
        search.scale[0], kicks.walk.temperature = penalty * (1 << stage), _REPAIR_HEAT / (1 << stage)
        call(kicks.metropolis, kicks.walk, search, _STEPS_A_VARIABLE * len(search.space.free))
        if stage == 1:  # it is best if only a few repairs are feasible so early
            seek_edge(search, 1.002 if bound < math.inf else 1.2, 0.95)
            penalty = search.scale[0] / 2
        if search.scale[1] * search.cost[1] > bound + _STAGES - 1 - stage:
            break
    search.scale[0] = penalty
    rebalance(kicks.walk.repertoire, 0.99)


@entry
def iterate(kicks: Kicks, search: Search, leg: Leg) -> None:
    kept = math.inf if search.violated else energy(search)
    save(kicks.kept, search, 0)
    while progress(leg, search) < 1:
        heat = _KICK_HEAT * (1 - progress(leg, search))
        bound = kept + heat * exponential(kicks.walk, search)
        # Mostly one goes off and one on, and now and then either has one more or none.
        kind = below(search, 8)
        for value in range(2):
            for _ in range(1 + (kind == value) - (kind == 2 + value)):
                throw(kicks, search, value)
        repair(kicks, search, bound)
        outcome = math.inf if search.violated else energy(search)
        if outcome <= bound:
            kept = outcome
            save(kicks.kept, search, 0)
        else:
            restore(kicks.kept, search, 0)


def _roles(problem: Problem) -> tuple[Array, Array]:
    """The switches, which are Booleans with a cost of their own, and the variables with more values."""
    free, slots = problem.space.free, problem.space.variables.columns["slot"]
    scored, costs = free[slots[free] >= 0], problem.value_costs.reshape(problem.levels, -1)[1]
    booleans = scored[problem.sizes[scored] == 2]
    return booleans[costs[slots[booleans]] != costs[slots[booleans] + 1]], scored[problem.sizes[scored] > 2]


def applies(problem: Problem) -> bool:
    if problem.levels != 2 or not len(problem.value_costs):
        return False
    switches, followers = _roles(problem)
    return _FEWEST_SWITCHES <= len(switches) <= len(followers) / _FOLLOWERS_A_SWITCH


def run_leg(worker: Worker, walk: Walk, leg: Leg) -> None:
    switches, followers = _roles(worker.problem)
    kicks = Kicks(
        switches=switches,
        followers=followers,
        kept=new_states(worker, 1),
        walk=walk,
        metropolis=metropolis.load(),
    )
    iterate(kicks, worker.search, leg)
