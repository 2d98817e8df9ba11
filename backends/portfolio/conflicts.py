"""Tabu search among the variables of violated constraints, as in Galinier and Hao's TabuCol."""

from lsm.backends.engine.legs import Leg, progress
from lsm.backends.engine.search import Search, force, gather_candidates
from lsm.backends.engine.worker import Worker
from lsm.backends.parts.greedy import (
    BY_ENERGY,
    Choice,
    bar_return,
    consider,
    forget,
    new_choice,
    put_on_trial,
)
from lsm.compiler.native import Struct, call, entry
from lsm.compiler.proximity.state import below

_MOST_CONSTRAINTS = 300
_MOST_VARIABLES = 16
_BREADTH = 48
_TENURE = 10  # a move is barred for as many turns as there are violations, and up to so many more


class Conflicts(Struct):
    choice: Choice
    consider: int


@entry
def search_conflicts(conflicts: Conflicts, search: Search, leg: Leg) -> None:
    choice, least = conflicts.choice, search.weighted
    while search.violated and progress(leg, search) < 1:
        search.steps += 1
        choice.turn += 1
        choice.aspiration = search.scale[0] * (least - search.weighted) - 1e-9
        forget(choice, BY_ENERGY)
        count, at = min(search.violated, _MOST_CONSTRAINTS), below(search, search.violated)
        began = search.work
        for _ in range(count):
            gather_candidates(search, search.violation[at], _MOST_VARIABLES)
            call(conflicts.consider, choice, search)
            at = at + 1 if at + 1 < search.violated else 0
            if search.work > began + 20_000 and choice.merit < 0:
                break
        if choice.variable >= 0:
            put_on_trial(choice, search)
            bar_return(choice, search, count + below(search, _TENURE))
            force(search)
            least = min(least, search.weighted)


def run_leg(worker: Worker, leg: Leg) -> None:
    conflicts = Conflicts(choice=new_choice(worker, _BREADTH), consider=consider.load())
    search_conflicts(conflicts, worker.search, leg)
