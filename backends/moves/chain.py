"""A change that breaks a constraint, followed by the best of some changes that mend it, and so on.

The links are made for real, to see what each breaks, then taken back and proposed as one move.
"""

from collections.abc import Iterator

from lsm.backends.engine.search import Search, change, force, gather_candidates, mark, roll_back
from lsm.backends.engine.worker import Worker
from lsm.backends.moves.change import is_free, other_value
from lsm.backends.moves.mover import Mover, Moves
from lsm.backends.parts.greedy import (
    BY_ENERGY,
    Choice,
    bar_return,
    consider,
    forget,
    new_choice,
    put_on_trial,
)
from lsm.compiler.native import Integers, call, entry
from lsm.compiler.proximity.state import below, offer

_LINKS = 4
_CANDIDATES, _BREADTH = 6, 8


class Chain(Mover):
    choice: Choice
    consider: int
    reached: Integers  # variable and value


@entry
def propose(chain: Chain, search: Search, variable: int, hint: int) -> None:
    if not is_free(search, variable):
        return
    choice, marked, violated, count = chain.choice, mark(search), search.violated, 0
    choice.turn += _LINKS + 2
    change(search, variable, hint if hint >= 0 else other_value(search, variable))
    for link in range(_LINKS):
        for index in range(search.move.count):
            chain.reached[2 * count], count = search.move.variable[index], count + 1
        bar_return(choice, search, _LINKS)
        harm = search.harm
        force(search)
        if search.harm == harm or search.violated == 0 or link == _LINKS - 1:
            break
        # What has just been broken is at the end of the list.
        fresh = max(search.violated - violated, 1)
        gather_candidates(search, search.violation[search.violated - 1 - below(search, fresh)], _CANDIDATES)
        forget(choice, BY_ENERGY)
        offered, search.candidates = search.candidates, 0
        for index in range(offered):
            if choice.moved_at[search.candidate[index]] != choice.turn and is_free(
                search, search.candidate[index]
            ):
                offer(search, search.candidate[index], search.hint[index])
        call(chain.consider, choice, search)
        if choice.variable < 0:
            break
        put_on_trial(choice, search)
    for index in range(count):
        chain.reached[2 * index + 1] = search.value[chain.reached[2 * index]]
    roll_back(search, marked)
    search.candidates = 0
    for index in range(count if count > 1 else 0):
        change(search, chain.reached[2 * index], chain.reached[2 * index + 1])


def offers(worker: Worker) -> Iterator[Moves]:
    if len(worker.search.h) and len(worker.problem.space.free):
        chain = Chain(choice=new_choice(worker, _BREADTH), consider=consider.load(), reached=2 * _LINKS)
        yield Moves("chain", propose, chain, worker.problem.space.free)
